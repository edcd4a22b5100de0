import dataclasses
from functools import partial

import numpy as np
import pandas as pd
import pytest
from datasets import SIMULATED, long, sleep
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import crossbf
from crossbf import InputError, ttest, ttest_from_t

seeds = st.integers(0, 2**32 - 1)
scales = st.floats(0.01, 10)
classical = partial(ttest, errors="classical")


def samples(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(rng.normal(0, 2), size=rng.integers(2, 40)) for _ in range(2)]


@pytest.mark.parametrize(
    ("statistics", "options", "expected"),
    [
        ((0.5, 20), {"alternative": "greater"}, -1.0398453789),
        ((0.5, 20), {"alternative": "less"}, -1.7930246728),
        ((10, 100), {"alternative": "less"}, -4.3788405452),
        ((20, 1000), {"alternative": "greater"}, 165.1521714631),
        ((1000, 10), {}, 44.9726719842),
        ((60, 2000), {}, 1024.7359140603),
        ((3, 1, 20), {}, 1.5144569894),
        ((0, 1_000_000), {}, -6.7869750413),
        ((8, 100), {"scale": 0.001}, 16.0033494906),
    ],
)
def test_reference_statistics(statistics, options, expected):
    result = ttest_from_t(*statistics, **options)
    assert result.log_bf10 == pytest.approx(expected, abs=1e-8)
    assert 0 < result.error < 1e-8


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"paired": True}, 2.8483268091),
        ({"paired": True, "alternative": "less"}, 3.5385487680),
        ({"paired": True, "alternative": "greater"}, -2.2943732601),
        ({"paired": True, "null_interval": (-0.1, 0.1)}, 2.8484402976),
        ({}, 0.2358031985),
    ],
)
def test_reference_sleep(options, expected):
    assert ttest(*sleep(), **options).log_bf10 == pytest.approx(expected, abs=1e-8)


@given(st.floats(-200, 200), st.integers(2, 10**6), scales)
def test_the_one_sided_factors_average_to_the_two_sided(t, n, scale):
    greater, less, both = (
        ttest_from_t(t, n, alternative=side, scale=scale).log_bf10
        for side in ("greater", "less", "two-sided")
    )
    assert np.logaddexp(greater, less) - np.log(2) == pytest.approx(both, abs=1e-8)


@given(seeds)
def test_swapping_groups_swaps_the_sides(seed):
    x, y = samples(seed)
    forward, backward = classical(x, y, alternative="greater"), classical(y, x, alternative="less")
    assert forward.log_bf10 == pytest.approx(backward.log_bf10, abs=1e-9)
    assert forward.effect_size.lower == pytest.approx(-backward.effect_size.upper, abs=1e-6)


@given(seeds, st.sampled_from([1e-200, 1e-6, 1e6, 1e200]), st.floats(-1e3, 1e3))
def test_units_do_not_matter(seed, unit, shift):
    x, y = samples(seed)
    moved = classical((x + shift) * unit, (y + shift) * unit)
    assert moved.log_bf10 == pytest.approx(classical(x, y).log_bf10, abs=1e-8)
    moved = classical((x + shift) * unit, mu=shift * unit)
    assert moved.log_bf10 == pytest.approx(classical(x).log_bf10, abs=1e-7)


@pytest.mark.parametrize("n", [3, 10, 10**6])
@pytest.mark.parametrize(("alternative", "sign"), [("two-sided", 1), ("greater", 1), ("less", -1)])
def test_the_value_is_smooth_in_t(n, alternative, sign):
    t = np.sinh(np.linspace(0, np.arcsinh(3000), 200))
    value = ttest_from_t(t, n, alternative=alternative).log_bf10
    assert (sign * np.diff(value) > 0).all()
    # A switch of method would show as a jump, which sixth differences magnify.
    size = 1 + np.maximum.accumulate(np.abs(value))
    assert (np.abs(np.diff(value, 6)) < 2e-6 * size[6:]).all()


@given(seeds, scales)
def test_a_two_group_anova_is_the_t_test(seed, scale):
    groups = samples(seed)
    anova = crossbf.anova(long(groups), "y", between="g", scale=scale, errors="classical")
    assert anova.log_bf10 == pytest.approx(
        classical(*groups, scale=scale * 2**0.5).log_bf10, abs=1e-8
    )


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_effect_size_matches_the_noncentral_t(alternative):
    result = ttest_from_t(2.2, 12, 15, alternative=alternative)
    root = np.sqrt(12 * 15 / 27)
    grid = np.linspace(-3, 4, 20001)
    density = stats.nct.pdf(2.2, 25, grid * root) * stats.cauchy.pdf(grid, scale=0.5**0.5)
    cdf = integrate.cumulative_trapezoid(density, grid, initial=0)
    size = result.effect_size
    expected = np.interp([0.5, 0.025, 0.975], cdf / cdf[-1], grid)
    assert [size.median, size.lower, size.upper] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(("alternative", "lower"), [("two-sided", -3), ("greater", 0.4)])
def test_an_interval_null_matches_the_noncentral_t(alternative, lower):
    prior = stats.cauchy(scale=0.5**0.5)

    def evidence(low, high):
        return integrate.quad(lambda d: stats.nct.pdf(2.5, 15, 4 * d) * prior.pdf(d), low, high)[0]

    outside = evidence(0.4, 4) + (evidence(lower, -0.2) if lower < 0 else 0)
    mass = prior.sf(0.4) + (prior.cdf(-0.2) if lower < 0 else 0)
    expected = outside / mass / (evidence(-0.2, 0.4) / (prior.cdf(0.4) - prior.cdf(-0.2)))
    result = ttest_from_t(2.5, 16, alternative=alternative, null_interval=(-0.2, 0.4))
    assert result.bf10 == pytest.approx(expected, rel=1e-7)
    assert "effect-size units" in result.against


@pytest.mark.parametrize("t", [1e5, 1e9, 1e14])
def test_a_huge_effect_size_follows_the_chi_distribution(t):
    # The prior's tail takes two powers of the effect from the likelihood's.
    size = ttest_from_t(t, 10).effect_size
    expected = t / 10**0.5 * stats.chi.ppf([0.5, 0.025, 0.975], 8) / 3
    assert [size.median, size.lower, size.upper] == pytest.approx(expected, rel=1e-3)


def test_arrays_broadcast():
    result = ttest_from_t([[0.5], [3.0]], [10, 20, 30], 15)
    assert result.log_bf10.shape == result.error.shape == (2, 3)
    assert result.log_bf10[1, 2] == pytest.approx(ttest_from_t(3.0, 30, 15).log_bf10, abs=1e-10)
    assert "BF10 = [[0.4" in repr(result)


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series])
def test_containers_work_and_nan_is_dropped_in_pairs(container):
    x, y = [1, np.nan, 4, 6, 9, 3], [2, 3, np.nan, 4, 5, 3]
    result = ttest(container(x), container(y), paired=True)
    assert result.log_bf10 == ttest([1, 6, 9, 3], [2, 4, 5, 3], paired=True).log_bf10
    assert (result.n, result.n_dropped, result.means) == ((4,), 2, (4.75, 3.5))
    assert ttest(container(x), container(y)).n == (5, 5)


def test_other_spellings_of_missing_are_dropped_too():
    expected = ttest([1, 2, 5]).log_bf10
    assert ttest([1, None, 2, 5]).log_bf10 == expected
    assert ttest(pd.Series([1, pd.NA, 2, 5], dtype="Int64")).log_bf10 == expected
    assert ttest(np.ma.masked_equal([1, -99, 2, 5], -99)).log_bf10 == expected


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2, "three"],), {}, "x must hold numbers, but holds 'three'"),
        (([1, 2], ["1", "2"]), {}, "y must hold numbers"),
        (([1, 2], []), {}, "y is empty"),
        (([1, np.inf, 2],), {}, "x holds an infinite value"),
        (([[1, 2], [3, 4]],), {}, "x must be a one-dimensional"),
        (([1, 2, 3], [1, 2]), {"paired": True}, "x and y must have the same length"),
        (([1, 2, 3],), {"paired": True}, "paired needs both"),
        (([0.1] * 7,), {}, "in x are constant"),
        (([1, 1], [2, 2]), {}, "x and y are constant"),
        (([0.1, 0.2, 0.7], [1.1, 1.2, 1.7]), {"paired": True}, "differences of x and y"),
        (([1],), {}, "Too few observations in x"),
        (([1, 2],), {"scale": 0}, "scale must be a positive"),
        (([1, 2],), {"scale": "huge"}, "scale must be"),
        (([1, 2],), {"mu": np.nan}, "mu must be"),
        (([1, 2],), {"alternative": "two.sided"}, "Did you mean 'two-sided'"),
        (([1, 2],), {"null_interval": (0.1, -0.1)}, "null_interval must have its lower end"),
    ],
)
def test_bad_input_names_its_argument(arguments, options, message):
    with pytest.raises(InputError, match=message):
        ttest(*arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.nan, 9), "t must"),
        ((1, 1), "n1 must"),
        ((1, 9, 2.5), "n2 must"),
        (([1, 2], [9] * 3), "shapes"),
    ],
)
def test_bad_statistics_name_their_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        ttest_from_t(*arguments)


def test_a_result_is_frozen_and_prints_what_it_compares():
    result = ttest(*SIMULATED)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.log_bf10 = 0
    assert "BF10 = 17.57, BF01 = 0.05690\nStrong evidence for a difference" in repr(result)
    assert "the mean of x minus y is nonzero" in result._repr_html_()
    assert "BF10 = 1.089e+445" in repr(ttest_from_t(60, 2000))
