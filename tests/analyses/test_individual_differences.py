"""People who differ far more than their own rows do, as in growth curves and reaction times."""

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from scipy import stats

import crossbf

GROWTH = "y ~ time * group + (time | id)"
IS_TREATED = np.arange(40) >= 20


def growth(slope_sd, seed=0):
    """Forty people at six times, and each one's least-squares slope."""
    rng, time = np.random.default_rng(seed), np.arange(6) - 2.5
    slopes = slope_sd * (rng.normal(size=40) + IS_TREATED)
    y = rng.normal(0, 2, (40, 1)) + np.outer(slopes, time) + rng.normal(size=(40, 6))
    labels = {"id": np.arange(40).repeat(6), "group": IS_TREATED.repeat(6)}
    frame = pd.DataFrame({**labels, "time": np.tile(time, 40), "y": y.ravel()})
    return frame, y @ time / (time @ time)


def classical_interval(values):
    return stats.ttest_ind(values[IS_TREATED], values[~IS_TREATED]).confidence_interval()


@pytest.mark.parametrize("slope_sd", [1.5, 10])
def test_a_growth_curve_agrees_with_the_t_test_of_peoples_own_slopes(slope_sd):
    frame, slopes = growth(slope_sd)
    found = crossbf.glm(frame, GROWTH)
    peer = crossbf.ttest(slopes[IS_TREATED], slopes[~IS_TREATED])
    assert found.tests["log_bf10_robust"].iloc[-1] == pytest.approx(peer.log_bf10, abs=0.5)
    low, high = classical_interval(slopes)
    ends = found.coefficients[["lower", "upper"]].iloc[-1].tolist()
    assert ends == pytest.approx([low, high], abs=0.1 * (high - low))
    assert "wider priors" in crossbf.glm(frame, GROWTH, errors="classical").summary()


def test_the_tests_depend_on_no_order_unit_or_omitted_slope():
    frame, _ = growth(3)
    moved = frame.assign(time=7 * frame["time"] + 100, y=-5 * frame["y"])
    expected = crossbf.glm(frame, GROWTH).tests["log_bf10_robust"].tolist()
    for rows, formula in [
        (moved.sample(frac=1, random_state=0), GROWTH),
        (frame, "y ~ time * group + (1 | id)"),
    ]:
        found = crossbf.glm(rows, formula).tests["log_bf10_robust"]
        assert found.tolist() == pytest.approx(expected, abs=1e-6)


def test_the_chicks_diets_differ_in_their_growth():
    """lmerTest gives p = .002, and a prototype of the robust test a log Bayes factor of 2.4."""
    found = crossbf.glm(from_r("ChickWeight"), "weight ~ Time * factor(Diet) + (Time | Chick)")
    assert found.tests["log_bf10"].iloc[-1] == pytest.approx(2.4, abs=0.1)
    assert 1e-6 < found.tests["error"].iloc[-1] < 0.05


def test_a_scale_that_is_a_number_is_kept():
    assert crossbf.glm(growth(3)[0], GROWTH, scale=0.2).prior.endswith("scale 0.2")


def test_chicks_diets_are_estimated_near_their_observed_slopes():
    chicks = from_r("ChickWeight", "datasets")
    found = crossbf.glm(chicks, "weight ~ Time * factor(Diet) + (Time | Chick)").slopes
    whole = chicks.groupby("Chick").filter(lambda own: len(own) == 12)
    for (_, own), row in zip(whole.groupby("Diet"), found.itertuples(), strict=True):
        assert row.lower < stats.linregress(own["Time"], own["weight"]).slope < row.upper


@pytest.mark.parametrize("errors", ["classical", "robust"])
def test_groups_reaction_times_are_not_drawn_together(errors):
    rng = np.random.default_rng(4)
    means = 500 + 80 * IS_TREATED + rng.normal(0, 100, 40)
    y = means[:, None] + [0, 20] + rng.normal(0, 15, (40, 2))
    group = np.where(IS_TREATED, "old", "young").repeat(2)
    frame = pd.DataFrame({"id": np.arange(40).repeat(2), "age": group, "load": ["a", "b"] * 40})
    frame["rt"] = y.ravel()
    found = crossbf.anova(frame, "rt", between="age", within="load", subject="id", errors=errors)
    by_formula = crossbf.glm(frame, "rt ~ age * load + (1 | id)", errors=errors)
    low, high = classical_interval(y.mean(axis=1))
    for result in (found, by_formula):
        estimate = result.hypothesis("old > young").estimate
        assert estimate.median == pytest.approx((low + high) / 2, abs=0.15 * (high - low))
    if errors == "classical":
        assert by_formula.tests["log_bf10"].tolist() == pytest.approx(found.tests["log_bf10"])
        assert found.posthoc("age")["median"].abs().item() == pytest.approx(estimate.median, 0.03)
