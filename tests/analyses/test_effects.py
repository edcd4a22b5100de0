"""Each effect as the full model against the full model without it."""

import math

import audits
import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, judged, pooled
from datasets import SIMULATED, crossover, factorial, from_r, unequal_cells
from hypothesis import given, settings
from hypothesis import strategies as st

import crossbf
from crossbf import anova
from crossbf.analyses.anova import observations

seeds = st.integers(0, 2**32 - 1)
TEETH = [4.57995, 35.05035, 1.00296]


def test_the_reference():
    tests = anova(from_r("ToothGrowth"), "len", between=["supp", "dose"]).tests
    assert list(tests) == [
        *("effect", "log_bf10", "bf10", "error"),
        *("log_bf10_classical", "log_bf10_robust"),
    ]
    assert tests["effect"].tolist() == ["supp", "dose", "supp:dose"]
    assert tests["log_bf10"].tolist() == pytest.approx(TEETH, abs=1e-5)


def test_unequal_cells_make_no_main_effect_out_of_an_interaction():
    frame = unequal_cells(np.random.default_rng(0))
    frame["y"] -= frame.groupby(["A", "B"])["y"].transform("mean")
    frame["y"] += np.where(frame["A"] == frame["B"], 0.6, -0.6)
    result = anova(frame, "y", between=["A", "B"])
    assert result.effects["log_bf_matched"][0] > math.log(10)
    assert result.findings[0].startswith("Moderate evidence against a main effect of A")
    assert "moderate evidence against a main effect of A" in result.summary()
    at_one = result.analysis.curves().by_prior_scale().iloc[3:6].loc[1.0]
    assert at_one.tolist() == result.tests["log_bf10"].tolist()
    assert result.posthoc("A")["log_bf10"][0] == pytest.approx(at_one["A"], abs=1e-3)


def test_an_interaction_hides_no_main_effect():
    rng = np.random.default_rng(0)
    results = [anova(crossover(rng), "y", within=["A", "B"], subject="s") for _ in range(5)]
    assert np.median([result.tests["bf10"][0] for result in results]) > 10
    assert np.median([result.effects["log_bf_matched"][0] for result in results]) < math.log(10)


@settings(max_examples=5)
@given(seeds, st.sampled_from([((2, 3), ()), ((2,), (2,)), ((2, 2, 2), ())]), st.floats(0.7, 1))
def test_a_main_effect_is_the_hypothesis_of_equal_marginal_means(seed, shape, keep):
    """The Savage-Dickey ratio reaches the same number by another integral."""
    frame, roles = factorial(np.random.default_rng(seed), *shape, keep=keep)
    result = anova(frame, "y", **roles)
    equal, test = result.hypothesis("B0[0] = B0[1]"), result.tests.iloc[0]
    assert abs(test["log_bf10"] + equal.log_bf_full) < 4 * math.hypot(test["error"], equal.error)


@pytest.mark.parametrize(
    "make",
    [
        lambda: crossbf.ttest(*SIMULATED),
        lambda: crossbf.correlation(*SIMULATED),
        lambda: crossbf.anova_from_f(3, 10, 3),
        lambda: crossbf.regression(pd.DataFrame(SIMULATED.T), "0", "1"),
    ],
)
def test_a_single_finding_is_the_only_row_of_tests(make):
    result = make()
    assert result.tests["log_bf10"].tolist() == pytest.approx([result.log_bf10])
    assert result.as_json()["tests"] == result.tests.to_dict("records")


def test_slow_inclusion_factors_wait_until_they_are_asked_for(monkeypatch):
    monkeypatch.setattr(observations, "_CHEAP_SECONDS", 0)
    frame, roles = factorial(np.random.default_rng(0), between=(2, 2, 2), keep=0.8)
    for asked in (False, True):
        analysis = analysis_of(frame, **roles, inclusion=asked, errors="classical")
        assert ("effects" in [table.name for table in analysis.result.report.tables]) == asked
        assert "all_models" not in vars(analysis.observations)
        assert ("effects" in analysis.result.as_json()) == asked
        assert ("matched models" in repr(analysis.result)) == asked
        assert ("set inclusion" in repr(analysis.result)) != asked
        assert "inclusion" not in analysis.result.summary()
        assert len(audits.exact(analysis)) == (25 if asked else 8)
        assert ("all_models" in vars(analysis.observations)) == asked
        assert len(analysis.result.effects) == 7


@pytest.mark.parametrize(
    "route",
    [
        pytest.param("bridge", marks=[pytest.mark.stan, pytest.mark.xdist_group("anova")]),
        pytest.param("bayesfactor", marks=pytest.mark.r),
    ],
)
def test_each_audit_catches_an_error_of_30_percent_in_one_effect(route, monkeypatch):
    analysis = analysis_of(unequal_cells(np.random.default_rng(0)), between=["A", "B"])
    if route == "bridge":
        estimates = [estimate for _, estimate in pooled(analysis, [1], [route])]
    else:
        estimates = audits.in_r(analysis)
    assert {verdict for verdict, _ in judged(analysis, estimates)} == {"agrees"}

    result = analysis.bare_result
    first = analysis.fitted.tests[0]
    wrong = result.evidence[first]._replace(
        log_bf10=result.evidence[first].log_bf10 + math.log(1.3)
    )
    planted = analysis.result_of(result.evidence | {first: wrong})
    assert planted.tests["bf10"][0] == pytest.approx(1.3 * result.tests["bf10"][0])
    monkeypatch.setattr(analysis, "bare_result", planted)
    verdicts = zip(estimates, judged(analysis, estimates), strict=True)
    caught = [estimate.against for estimate, (verdict, _) in verdicts if verdict == "disagrees"]
    assert caught == ["the full model without A"]
