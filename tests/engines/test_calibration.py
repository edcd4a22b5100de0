"""The calibration check, on Bayes factors that are known to be right or known to be wrong."""

import math

import numpy as np
import pandas as pd
import pytest
from from_priors import CASES, SLOW, replicated

from crossbf.audits.calibration import judge
from crossbf.engines.calibration import CalibrationScores, reliability


def normal_mean(seed, count=200, n=10):
    """A normal prior on a normal mean, whose Bayes factor has a closed form."""
    from_m1 = np.arange(count) % 2 == 0
    z = np.random.default_rng(seed).normal(size=count) * np.sqrt(np.where(from_m1, 1 + n, 1))
    return 0.5 * (z**2 * n / (1 + n) - math.log(1 + n)), from_m1


def table(log_bf10, from_m1, unreliable=0):
    doubted = np.arange(len(from_m1)) < unreliable
    columns = {"log_bf10": log_bf10, "truth": np.where(from_m1, "M1", "M0"), "reliable": ~doubted}
    return pd.DataFrame(columns | {"note": np.where(doubted, "Try more draws.", "")})


@pytest.mark.parametrize("count", [61, 200])
def test_the_stated_error_is_the_spread_and_false_alarms_are_rare(count):
    found = [CalibrationScores.of(*normal_mean(seed, count)) for seed in range(1000)]
    z = np.array([one.bias / one.error for one in found])
    assert z.std() == pytest.approx(1, abs=0.1)
    assert sum(one.is_biased or one.is_misjudged for one in found) <= 8


def test_the_visible_bias_is_seen_about_four_times_in_five():
    runs = [normal_mean(seed) for seed in range(300)]
    visible = np.mean([CalibrationScores.of(*run).visible for run in runs])
    seen = [CalibrationScores.of(value + visible, truth).is_biased for value, truth in runs]
    assert np.mean(seen) == pytest.approx(0.8, abs=0.08)


def test_verdicts():
    value, truth = normal_mean(1)
    assert judge(table(value, truth))[0] == "agrees"
    assert "too high by a factor of" in judge(table(value + math.log(2), truth))[1]
    for wrong in (value - math.log(2), value + 900, -value, 6 * value):
        assert judge(table(wrong, truth))[0] == "disagrees"
    assert "cannot rule out" in judge(table(np.where(truth, 30.0, -30.0), truth))[1]


def test_unreliable_fits_are_counted():
    value, truth = normal_mean(1)
    assert "7 failed their diagnostics and none is left out" in judge(table(value, truth, 7))[1]
    assert judge(table(value, truth, 41))[0] == "unreliable"
    value[:3] = np.nan
    assert "3 of those gave no value" in judge(table(value, truth, 7))[1]
    verdict, note = judge(table(value * np.nan, truth, 200))
    assert verdict == "unreliable"
    assert note.endswith("Try more draws.")


def test_right_bayes_factors_follow_the_diagonal():
    bins = reliability(*normal_mean(0, 20_000))
    np.testing.assert_allclose(bins["share"], bins["probability"], atol=0.025)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_exact_route_is_calibrated_against_its_own_prior(name):
    found = CalibrationScores.of(*replicated(name, 30 if name in SLOW else 60))
    assert not found.is_biased
    assert not found.is_misjudged
    assert found.error < 0.45
