"""No name of a column, and no type of a factor, changes a result."""

import audits
import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import factorial
from hypothesis import example, given, settings
from hypothesis import strategies as st

import crossbf

AWKWARD = [
    *("error", "median", "lower", "effect", "bf10", "log_bf10", "response", "factor", "a", "n"),
    *("index", "Index", "level_0", "variances", "left_out", "Median", "BF10", "error (factor)"),
    *("null", "x", "z", "x + z", "x:z", "`x`", "+", "{}", "0", "é 1"),
]


def names(count):
    return st.lists(st.sampled_from(AWKWARD), min_size=count, max_size=count, unique=True)


def numbers(table):
    return table.select_dtypes("number").to_numpy()


def all_tables(frame, first, second, response, covariates=()):
    asked = {"means": [first, second], "posthoc": first, "simple_effects": {first: second}}
    keys = {"response": response, "between": [first, second], "covariates": list(covariates)}
    analysis = analysis_of(frame, **keys, **asked)
    compared = [estimate.names for estimate in audits.exact(analysis)]
    assert len(set(compared)) == len(compared)
    assert first in analysis.result.summary()
    assert first in repr(analysis.result)
    tables = [table.make() for table in analysis.result.report.tables]
    assert all(table.columns.is_unique for table in tables)
    return tables


@settings(max_examples=4)
@given(names(4), st.just(False))
@example(["error", "median", "x", "z"], False)
@example(["null", "x + z", "x", "z"], True)
@example(["x", "response", "x:z", "z"], False)
def test_an_anova_of_two_responses_or_covariates(chosen, as_covariates):
    rng = np.random.default_rng(0)
    frame = factorial(rng, between=(2, 2))[0][["B0", "B1", "y"]]
    frame = frame.assign(u=rng.normal(frame["y"]), v=rng.normal(frame["y"]))
    found = []
    for first, second, *measures in (chosen, ["B0", "B1", "u", "v"]):
        named = frame.set_axis([first, second, "y", *measures], axis=1)
        roles = ("y", measures) if as_covariates else (measures,)
        found.append(all_tables(named, first, second, *roles))
    for awkward, plain in zip(*found, strict=True):
        np.testing.assert_allclose(numbers(awkward), numbers(plain), rtol=0.01, atol=0.005)


@settings(max_examples=15)
@given(names(4))
@example(["x", "z", "x + z", "null"])
def test_a_regressions_models_are_distinct(chosen):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)), columns=[*"pqrs", "y"])
    plain = crossbf.regression(frame, "y", list("pqrs"))
    awkward = crossbf.regression(frame.set_axis([*chosen, "y"], axis=1), "y", chosen)
    assert awkward.models["model"].is_unique
    assert awkward.tests["effect"].is_unique
    np.testing.assert_array_equal(numbers(awkward.to_frame()), numbers(plain.to_frame()))
    assert all(name in awkward.summary() for name in chosen)


def test_a_factor_keeps_its_name_as_a_column_unless_a_result_has_it():
    frame = pd.DataFrame({"median": [*"ab"] * 4, "y": np.sin(np.arange(8))})
    means = crossbf.anova(frame, "y", between="median").means("median")
    assert list(means) == ["median (factor)", "median", "lower", "upper", "observed"]


@pytest.mark.parametrize("types", [["float32"], ["Float32"], ["float32", "category"]])
def test_levels_in_32_bits(types):
    frame = pd.DataFrame({"dose": [0.1, 0.2, 0.7] * 5, "y": np.sin(np.arange(15))})
    options = {"between": "dose", "levels": {"dose": [0.7, 0.1, 0.2]}}
    expected = crossbf.anova(frame, "y", **options).posthoc("dose")
    for dtype in types:
        frame = frame.astype({"dose": dtype})
    pd.testing.assert_frame_equal(crossbf.anova(frame, "y", **options).posthoc("dose"), expected)
    assert crossbf.anova(frame, "y", between="dose").posthoc("dose")["a"][0] == "0.1"
