import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.interpolate import CubicSpline

from crossbf import InputError, anova_from_f, correlation_from_r, plan, proportion, ttest_from_t

INFORMED = {"prior_location": 0.4, "scale": 0.15, "prior_df": math.inf}


def chances(found):
    return [found.effect.for_m1, found.effect.for_m0, found.null.for_m1, found.null.for_m0]


@pytest.mark.parametrize(
    ("means", "n", "threshold", "expected", "needed"),
    [
        ([0, 0.5], 100, 6, [0.763080, 0.000859, 0.005359, 0.320294], 120),
        ([0, 0.25, 0.5], 80, 10, [0.428186, 0.020323, 0.002531, 0.600875], 149),
    ],
)
def test_fixed_references(means, n, threshold, expected, needed):
    assert chances(plan(means, n=n, threshold=threshold)) == pytest.approx(expected, abs=1e-6)
    assert plan(means, power=0.8).n == needed


def test_the_sequential_reference():
    found = plan([0, 0.5], n=(20, 200), threshold=6)
    # The references are rounded to 0.001, and have an error of their own.
    assert chances(found) == pytest.approx(
        [0.990, 0.003, 0.055, 0.819], abs=3 * found.null.error + 0.0005
    )
    assert (found.effect.mean_n, found.null.mean_n) == pytest.approx((59.7, 118.5), abs=0.6)
    assert found.null.final_n.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("means", "options"),
    [
        ([0.3], {"alternative": "greater"}),
        ([0, 0.4], {"alternative": "less"}),
        ([0.2, 0], INFORMED),
        ([0.1], {"original": (2.9, 20)}),
        ([0.2], {"null_interval": (-0.1, 0.3)}),
        ([0.3], {"null_interval": (-0.2, 0.2), "alternative": "greater"}),
    ],
)
def test_the_chances_are_those_of_the_analysis_over_the_statistics_quantiles(means, options):
    n, k = 60, len(means)
    found = plan(means, n=n, threshold=(4, 3), **options).effect
    shift = (means[0] - sum(means[1:])) * math.sqrt(n / k)
    t = stats.nct.ppf((np.arange(150) + 0.5) / 150, k * (n - 1), shift)
    bf10 = ttest_from_t(t, *[n] * k, **options).bf10
    expected = np.mean(bf10 >= 4), np.mean(bf10 <= 1 / 3)
    assert min(expected) > 0
    assert (found.for_m1, found.for_m0) == pytest.approx(expected, abs=1 / 150)


@settings(max_examples=12)
@given(
    st.lists(st.floats(-0.6, 0.6), min_size=1, max_size=4, unique=True),
    st.integers(2, 90),
    st.sampled_from([0, 0.3]),
)
def test_one_simulated_look_is_the_fixed_design(means, n, effect_sd):
    options = {"threshold": 3, "effect_sd": effect_sd}
    fixed, simulated = plan(means, n=n, **options), plan(means, n=(n, n), studies=20_000, **options)
    assert chances(simulated) == pytest.approx(chances(fixed), abs=4.5 * math.sqrt(0.25 / 20_000))


def test_running_sums_stop_as_the_analysis_of_raw_data_does():
    rows = np.random.default_rng(0).normal(np.array([0, 0.3, 0.8])[:, None], 1, (400, 3, 23))
    ended = np.full(len(rows), 23)
    for n in (19, 12, 5):
        f = stats.f_oneway(*rows[..., :n].swapaxes(0, 1), axis=1).statistic
        grid = np.linspace(0, 3, 25)
        log_bf = np.interp(np.sqrt(f), grid, [anova_from_f(x**2, n, 3).log_bf10 for x in grid])
        ended[np.abs(log_bf) > math.log(3)] = n
    found = plan([0, 0.3, 0.8], n=(5, 23), step=7, threshold=3).effect.final_n
    assert list(found.index) == [5, 12, 19, 23]
    assert list(found) == pytest.approx([np.mean(ended == n) for n in found.index], abs=0.075)


def test_without_an_effect_the_target_is_evidence_for_m0():
    found = plan(0, power=0.5, threshold=6)
    assert found.effect.for_m0 >= 0.5 > plan(0, n=found.n - 1, threshold=6).effect.for_m0


@pytest.mark.parametrize(
    ("means", "options", "message"),
    [
        (0.3, {"power": 0.9, "effect_sd": 0.5, "alternative": "greater"}, "No n up to.*is 72"),
        ([0, 0.5], {"n": 9, "alternative": "greater"}, "-0.5, which contradicts"),
        ([0, 0, 1], {"n": 9, "prior_location": 1}, "only a scale"),
        (1, {"n": 9, "correlation": 0.3}, "one of means, correlation and proportion"),
        (None, {"n": 2, "correlation": 0.3}, "at least 3"),
        (None, {"n": 9, "proportion": 0.3, "alternative": "greater"}, "-0.2, which contradicts"),
        (None, {"n": 9, "proportion": 0.1, "effect_sd": 0.4}, "below 0.3"),
        (None, {"n": 9, "correlation": 0.3, "prior_df": 3}, "only a scale and a side"),
        (1, {}, "either n or power"),
        (1, {"n": (9, 5)}, "first size and then the last"),
        (1, {"n": (2, 9999)}, "Raise step"),
        (1, {"n": 9, "threshold": 0.05}, "greater than 1"),
    ],
)
def test_what_cannot_be_planned_says_why(means, options, message):
    with pytest.raises(InputError, match=message):
        plan(means, **options)


def test_the_command_gives_a_paragraph_and_a_figure(cli):
    words = " ".join(cli("plan --means 0.5 0 --power 0.8 --figure power0.8").split())
    assert "We will collect 120 observations in each of 2 groups" in words
    assert Path("power0.8.png").read_bytes().startswith(b"\x89PNG")
    found = cli("plan --means 0.5 --n 10 30 --step 15 --json")
    assert list(found["effect"]["final_n"]) == ["10", "25", "30"]


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_a_correlations_chances_are_those_of_raw_data(alternative):
    x, e = np.random.default_rng(0).normal(size=(2, 20_000, 30))
    y = 0.4 * x + math.sqrt(1 - 0.4**2) * e
    grid, ended = np.linspace(-0.99, 0.99, 41), np.full(len(x), 30)
    for n in (30, 17, 4):
        r = stats.pearsonr(x[:, :n], y[:, :n], axis=1).statistic
        on_grid = [correlation_from_r(value, n, alternative=alternative).log_bf10 for value in grid]
        log_bf = CubicSpline(grid, on_grid)(r)
        ended[np.abs(log_bf) > math.log(2)] = n
        fixed = plan(correlation=0.4, n=n, threshold=2, alternative=alternative).effect
        expected = np.mean(log_bf > math.log(2)), np.mean(log_bf < -math.log(2))
        assert (fixed.for_m1, fixed.for_m0) == pytest.approx(expected, abs=0.012)
    found = plan(correlation=0.4, n=(4, 30), step=13, threshold=2, alternative=alternative)
    assert list(found.effect.final_n) == pytest.approx(
        [np.mean(ended == n) for n in (4, 17, 30)], abs=0.012
    )


@given(
    st.integers(2, 300),
    st.sampled_from([0.02, 0.25, 0.5]),
    st.sampled_from(["two-sided", "greater"]),
    st.sampled_from([0, 0.1]),
)
def test_a_proportions_chances_are_sums_over_every_count(n, p, alternative, effect_sd):
    options, counts = {"p": p, "alternative": alternative}, np.arange(n + 1)
    bf10 = proportion(counts, n, **options).bf10
    # That beta distribution has a mean of 0.6 and an SD of 0.1.
    truth = stats.betabinom(n, 13.8, 9.2) if effect_sd else stats.binom(n, 0.6)
    expected = [
        own.pmf(counts) @ outcome
        for own in (truth, stats.binom(n, p))
        for outcome in (bf10 >= 4.1, bf10 <= 1 / 1.3)
    ]
    found = plan(proportion=0.6, n=n, threshold=(4.1, 1.3), effect_sd=effect_sd, **options)
    assert chances(found) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("effect", [{"correlation": 0.3}, {"proportion": 0.35, "p": 0.2}])
def test_the_n_for_a_correlation_or_a_proportion(effect):
    options = {"effect_sd": 0.05, **effect}
    found = plan(power=0.8, **options)
    assert found.effect.for_m1 >= 0.8 > plan(n=found.n - 1, **options).effect.for_m1
    simulated = plan(n=(found.n, found.n), studies=20_000, **options)
    assert chances(simulated) == pytest.approx(chances(found), abs=0.012)
    assert "normal errors" not in found.summary()
