import numpy as np
import pandas as pd
import pytest
from datasets import RECALL, SIMULATED, factorial, from_r, long
from hypothesis import given, settings
from hypothesis import strategies as st

from crossbf import InputError, anova, anova_from_f

seeds = st.integers(0, 2**32 - 1)
PUZZLES = {"within": ["shape", "color"], "subject": "ID"}


def by_terms(result, column="log_bf10"):
    """Keyed so that the order of factors does not show."""
    names = result.models["model"]
    keys = [frozenset(frozenset(term.split(":")) for term in name.split(" + ")) for name in names]
    return dict(zip(keys, result.models[column], strict=True))


def in_order(result, first, second):
    table = result.models.set_index("model")["log_bf10"]
    both = f"{first} + {second}"
    return table[[first, second, both, f"{both} + {first}:{second}"]].tolist()


@pytest.mark.parametrize(
    ("groups", "fixed", "random"),
    [
        (SIMULATED, 2.8664662480, 2.7457552216),
        (RECALL, -1.0757327357, -1.9060746299),
        ([[1, 2, 3], [1001, 1002, 1003, 1004], [2001, 2003]], 30.0745628981, 30.7677083911),
        ([[9], [1, 2, 3, 4, 5]], 0.9391632444, 1.2137490658),
    ],
)
def test_one_way_references(groups, fixed, random):
    found = [anova(long(groups), "y", between="g", effects=e).log_bf10 for e in ("fixed", "random")]
    assert found == pytest.approx([fixed, random], abs=1e-8)


@pytest.mark.parametrize(
    ("name", "response", "factor", "expected"),
    [
        ("PlantGrowth", "weight", "group", [1.3602056309, 1.1187043891]),
        ("mtcars", "mpg", "cyl", [14.6371413833, 15.1417277474]),
    ],
)
def test_one_way_references_from_r(name, response, factor, expected):
    found = [
        anova(from_r(name), response, between=factor, scale=s, errors="classical").log_bf10
        for s in (0.5, 1)
    ]
    assert found == pytest.approx(expected, abs=1e-8)


def test_published_f():
    assert anova_from_f(3, 10, 3).log_bf10 == pytest.approx(0.3022664596, abs=1e-8)
    assert anova_from_f(1000, 10, 200).log_bf10 == pytest.approx(3914.7927284177, abs=1e-8)


def test_tooth_growth():
    result = anova(from_r("ToothGrowth"), "len", between=["supp", "dose"])
    expected = [0.1812850, 29.2371809, 33.2921423, 34.2950992]
    assert in_order(result, "supp", "dose") == pytest.approx(expected, abs=1e-6)
    inclusion, matched = result.effects["log_bf_inclusion"], result.effects["log_bf_matched"]
    assert inclusion.tolist() == pytest.approx([4.9649205, 33.4188509, 2.3720637], abs=1e-6)
    assert matched.tolist() == pytest.approx([4.0549614, 32.5214378, 1.0029569], abs=1e-6)


@pytest.mark.r
def test_puzzles():
    puzzles = from_r("puzzles", "BayesFactor")
    result = anova(puzzles, "RT", **PUZZLES)
    expected = [0.5145549, 0.6805175, 1.3069850, 0.3212522]
    assert in_order(result, "shape", "color") == pytest.approx(expected, abs=1e-6)
    inclusion, matched = result.effects["log_bf_inclusion"], result.effects["log_bf_matched"]
    assert inclusion.tolist() == pytest.approx([0.4133876, 0.5642262, -0.4138535], abs=1e-6)
    assert matched.tolist() == pytest.approx([0.5902284, 0.7520126, -0.9857328], abs=1e-6)

    best, full = result.models.iloc[0], result.models.set_index("model").loc[result.model]
    assert (best["model"], best["log_bf_best"]) == ("shape + color", 0)
    assert full["log_bf_best"] == pytest.approx(0.3212522 - 1.3069850, abs=1e-6)
    assert best["probability"] == pytest.approx(np.exp(1.3069850) / np.exp([0, *expected]).sum())

    plain = anova(puzzles, "RT", **PUZZLES, slopes=False)
    expected = [1.0525127, 1.0525127, 2.4755333, 1.4898005]
    assert in_order(plain, "shape", "color") == pytest.approx(expected, abs=1e-6)


def test_three_factors():
    result = anova(from_r("npk"), "yield", between=["N", "P", "K"])
    nitrogen = result.effects.set_index("effect").loc["N"]
    found = [result.log_bf10, nitrogen["log_bf_inclusion"], nitrogen["log_bf_matched"]]
    assert found == pytest.approx([-1.5217978, 0.6927549, 1.1927642], abs=1e-6)


@pytest.mark.r
def test_unbalanced_references():
    cars = anova(from_r("mtcars"), "mpg", between=["cyl", "am"])
    with_gaps = from_r("puzzles", "BayesFactor").drop([0, 13, 30])
    puzzles = anova(with_gaps, "RT", **PUZZLES, errors="classical")
    found = [*in_order(cars, "cyl", "am")[2:], puzzles.log_bf10]
    assert found == pytest.approx([15.31343, 14.97147, -0.02769], abs=0.003)
    assert max(cars.models["error"].max(), puzzles.models["error"].max()) <= 0.001


def test_five_factors_give_every_model():
    frame, roles = factorial(np.random.default_rng(1), between=(2,) * 5, n=3)
    result = anova(frame, "y", **roles)
    assert (len(result.models), len(result.effects)) == (7579 + 1, 31)
    assert result.models["probability"].sum() == pytest.approx(1)


@settings(max_examples=8)
@given(
    seeds, st.sampled_from([1.0, 0.8]), st.sampled_from([((2, 3), ()), ((2,), (3,)), ((), (3, 2))])
)
def test_order_and_names_do_not_matter(seed, keep, shape):
    rng = np.random.default_rng(seed)
    frame, roles = factorial(rng, *shape, keep=keep)
    result = anova(frame, "y", **roles)
    assert anova(frame, "y", **roles).models.equals(result.models)

    changed = frame.sample(frac=1, random_state=rng)
    for name in changed.columns.drop("y"):
        changed[name] = [f"level {code}" for code in rng.permutation(99)[changed[name]]]
    swapped = roles | {role: roles[role][::-1] for role in ("between", "within")}
    other, errors = by_terms(anova(changed, "y", **swapped)), by_terms(result, "error")
    for model, value in by_terms(result).items():
        assert abs(other[model] - value) <= (1e-9 if keep == 1 else max(errors[model], 1e-9))


@pytest.mark.parametrize(
    ("unit", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6), (1e200, 0), (1e-200, 0)]
)
@pytest.mark.parametrize("groups", [SIMULATED, [SIMULATED[0, :9], SIMULATED[1]]])
def test_units_do_not_matter(groups, unit, shift):
    moved = anova(long([group * unit + shift for group in groups]), "y", between="g")
    assert moved.log_bf10 == pytest.approx(anova(long(groups), "y", between="g").log_bf10, abs=1e-9)


def test_scales_by_term():
    frame, roles = factorial(np.random.default_rng(2), between=(2, 3))
    result = anova(frame, "y", **roles, scale={"B1:B0": 2, "B0": "wide"})
    assert result.scales == {("B0",): 0.5**0.5, ("B1",): 0.5, ("B0", "B1"): 2}
    default = by_terms(anova(frame, "y", **roles))
    moved = [
        model for model, value in by_terms(result).items() if abs(value - default[model]) > 1e-8
    ]
    assert all(frozenset({"B0"}) in model for model in moved)
    assert len(moved) == 3
    with pytest.raises(InputError, match="'B2', which is not a term"):
        anova(frame, "y", **roles, scale={"B2": 1})
    with pytest.raises(InputError, match="twice"):
        anova(frame, "y", **roles, scale={"B0:B1": 1, "B1:B0": 2})


def test_missing_responses_are_counted_and_unused_categories_ignored():
    frame = long(RECALL)
    frame.loc[len(frame)] = [np.nan, "only missing"]
    frame["g"] = pd.Categorical(frame["g"], ["unused", *frame["g"].unique()])
    result = anova(frame, "y", between="g")
    assert result.log_bf10 == pytest.approx(-1.0757327357, abs=1e-8)
    assert (result.n_used, result.n_dropped) == (30, 1)


def test_a_subject_column_with_one_row_each_changes_nothing():
    frame = long(RECALL).assign(s=range(30))
    found = anova(frame, "y", between="g", subject="s").log_bf10
    assert found == pytest.approx(-1.0757327357, abs=1e-8)


def test_a_level_with_one_row_is_pointed_out():
    frame = long(RECALL)
    assert not any("single row" in remark for remark in anova(frame, "y", between="g").remarks)
    frame.loc[0, "g"] = "g 0"
    assert "'g 0' of g has a single row" in anova(frame, "y", between="g").remarks[0]
