"""One model gives the same numbers through every function, and by every engine that takes it."""

import numpy as np
import pytest
from datasets import factorial, from_r
from hypothesis import given, settings
from hypothesis import strategies as st

import crossbf
from crossbf.engines import choice
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model.constraints import parse
from crossbf.model.contrasts import at_cells

ESTIMATE = ["median", "lower", "upper"]


@settings(max_examples=4)
@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 0.9]))
def test_a_formula_gives_the_anovas_numbers_in_any_order_of_its_factors(seed, keep):
    frame, roles = factorial(np.random.default_rng(seed), (2,), (3,), n=8, keep=keep)
    anova = crossbf.anova(frame, "y", **roles, errors="classical")
    formula = crossbf.glm(frame, "y ~ factor(W0) * factor(B0) + (1 | s)", errors="classical")
    assert formula.tests["log_bf10"][[1, 0, 2]].tolist() == pytest.approx(
        anova.tests["log_bf10"].tolist(), abs=1e-6
    )
    means = (
        result.means("W0", "B0").sort_values(["B0", "W0"])[ESTIMATE] for result in (formula, anova)
    )
    np.testing.assert_allclose(*means, atol=1e-6)
    for text in ("B0[0]:W0[2] > B0[1]:W0[0]", "-1 < W0[0] - W0[1] < 1"):
        assert formula.hypothesis(text).log_bf_full == pytest.approx(
            anova.hypothesis(text).log_bf_full, abs=5e-3
        )


def test_a_formula_gives_the_numbers_of_a_regression_with_interactions():
    cars = from_r("mtcars")
    regression = crossbf.regression(cars, "mpg", ["wt", "hp"], interactions="wt:hp")
    formula = crossbf.glm(cars, "mpg ~ wt * hp")
    columns = ["log_bf10_classical", "log_bf10_robust"]
    np.testing.assert_allclose(formula.tests[columns], regression.tests[columns], atol=1e-9)
    np.testing.assert_allclose(formula.coefficients[ESTIMATE], regression.slopes[ESTIMATE], 1e-9)


@pytest.mark.parametrize(
    ("shape", "formula", "engine"),
    [
        (((3,), ()), "y ~ factor(B0) * x", "DenseFit"),
        (((3, 2), ()), "y ~ factor(B0) + factor(B1)", "DenseFit"),
        (((3,), (2,)), "y ~ factor(W0) * factor(B0) + (1 | s)", "CellFit"),
        (((), (3, 2)), "y ~ factor(W0) * factor(W1) + (factor(W1) || s)", "CellFit"),
    ],
)
def test_the_exact_engines_agree_with_the_sampled_one(shape, formula, engine):
    frame, _ = factorial(np.random.default_rng(3), *shape, n=10, keep=0.95)
    frame["x"] = np.sin(frame.index) + frame.get("B0", 0)
    result = crossbf.glm(frame, formula, errors="classical", independent=True)
    design, tests = result.design, list(result.evidence)
    sampled = SampledFit(design)
    exact = choice.fit(design, sampled)
    assert type(exact).__name__ == engine
    for test, (value, error, _) in sampled.log_bfs(tests).items():
        assert abs(result.evidence[test].log_bf10 - value) < 4 * error + 0.002

    cells, (three,) = (
        at_cells(design),
        (factor.name for factor in design.factors if len(factor) == 3),
    )
    expected = sampled.posterior_of_tests.quantiles(sampled.posterior_of_tests.draws @ cells.T)
    np.testing.assert_allclose(
        exact.quantiles(cells), expected, atol=0.05 * np.ptp(expected, axis=1).mean()
    )
    order = parse(f"{three}[0] < {three}[1] = {three}[2]", design.factors).on(
        lambda rows: rows @ cells
    )
    (value, error), (other, other_error) = (fit.weigh(order).full for fit in (exact, sampled))
    assert abs(value - other) < 4 * (error + other_error)


def test_a_test_of_one_term_alone_is_that_of_its_t():
    frame = from_r("ToothGrowth")
    ttest, formula = crossbf.ttest(frame, "len", group="supp"), crossbf.glm(frame, "len ~ supp")
    assert formula.log_bf10 == pytest.approx(ttest.log_bf10, abs=1e-6)
    margins = formula.hypothesis("-5 < OJ - VC < 5").log_bf_complement
    assert margins == pytest.approx(
        -crossbf.ttest(frame, "len", group="supp", equivalence=(-5, 5)).log_bf10, abs=1e-4
    )
