"""Proportions and contingency tables, against closed forms, R and JASP."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.special import betaln, logit

from crossbf.engines import contingency
from crossbf.engines.proportion import Proportions

SCHEMES = ("rows", "columns", "total", "none", "both")
two_by_two = arrays(float, (2, 2), elements=st.integers(1, 40).map(float))


def of_proportion(successes, n, null=0.5, scale=0.5, side=0):
    sample = Proportions(np.array([successes], float), np.array([n], float), null)
    return sample.log_bf10(scale, side)[0].item()


def of_table(table, fixed="rows", concentration=1, side=0):
    return contingency.log_bf10(np.array([table], float), fixed, concentration, side)[0].item()


@given(st.integers(1, 10**9), st.floats(0, 1))
def test_a_scale_of_one_is_the_uniform_prior(n, share):
    successes = round(n * share)
    expected = betaln(successes + 1, n - successes + 1) + n * math.log(2)
    assert of_proportion(successes, n, scale=1) == pytest.approx(expected, abs=1e-8 + 1e-14 * n)


@given(st.integers(0, 50), st.integers(1, 50), st.floats(0.001, 0.999), st.floats(0.05, 20))
def test_successes_mirror_failures_and_the_sides_average_to_the_whole(hits, misses, null, scale):
    n = hits + misses
    above, below = (of_proportion(hits, n, null, scale, side) for side in (1, -1))
    assert of_proportion(misses, n, 1 - null, scale, -1) == pytest.approx(above, abs=1e-8)
    whole = np.logaddexp(above, below) - math.log(2)
    assert of_proportion(hits, n, null, scale) == pytest.approx(whole, abs=1e-8)


@pytest.mark.parametrize(("successes", "n"), [(0, 1), (19, 20), (0, 10**9), (9 * 10**8, 10**9)])
def test_the_uniform_priors_posterior_is_a_beta(successes, n):
    found = Proportions(np.array([successes], float), np.array([n], float), 0.5).posterior(1)
    expected = logit(stats.beta.ppf([0.5, 0.025, 0.975], successes + 1, n - successes + 1))
    assert list(found.summary) == pytest.approx(expected, abs=1e-4 * np.ptp(expected))


@pytest.mark.parametrize(
    ("table", "concentration", "expected"),
    [  # From contingencyTableBF of BayesFactor 0.9.12-4.8, in the order of SCHEMES.
        ([[8, 2], [100, 0]], 1, [2.588533, 3.811589, 1.947422, 2.226293, 3.793406]),
        ([[8, 2], [100, 0]], 2.5, [3.826015, 4.599205, 3.063733, 3.160725, 3.519786]),
        ([[3, 1, 4], [7, 9, 6]], 2.5, [-0.1427226, -0.4288604, -0.2647175, -0.120559]),
        ([[3, 9, 2, 5], [7, 4, 0, 5], [1, 6, 11, 8]], 1, [5.144908, 4.899216, 6.404375, 8.30239]),
    ],
)
def test_each_sampling_scheme_gives_the_value_of_r(table, concentration, expected):
    found = [of_table(table, fixed, concentration) for fixed in SCHEMES[: len(expected)]]
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_direction_gives_the_value_of_jasp():
    """From the tests of jaspFrequencies, where a direction is estimated from 10,000 draws."""
    found = [of_table([[27, 23], [31, 19]], "rows", 1.5, side) for side in (0, 1, -1)]
    assert math.exp(found[0]) == pytest.approx(0.35545254779504)
    assert np.exp(found[1:]) == pytest.approx([0.149361, 0.560762], abs=0.006)


@given(two_by_two)
def test_the_chance_of_a_direction_is_a_hypergeometric_tail(table):
    """Altham (1969) showed this of two uniform priors."""
    (a, b), (c, d) = table
    expected = stats.hypergeom.logcdf(a, a + b + c + d + 2, a + b + 1, a + c + 1)
    found = of_table(table, side=1) - of_table(table) - math.log(2)
    assert found == pytest.approx(expected, abs=1e-7)


def test_a_direction_with_both_margins_fixed_is_a_distribution_over_their_tables():
    bf10 = np.exp([of_table([[k, 4 - k], [5 - k, 1 + k]], "both", 2, 1) for k in range(5)])
    assert stats.hypergeom.pmf(range(5), 10, 4, 5) @ bf10 == pytest.approx(1)
    assert list(bf10) == sorted(bf10)


def test_the_odds_ratios_interval_is_that_of_draws():
    table = np.array([[8.0, 2], [100, 0]])
    draws = np.log(np.random.default_rng(0).gamma(table.ravel() + 1, size=(400_000, 4)))
    expected = np.quantile(draws @ [1, -1, -1, 1], [0.5, 0.025, 0.975])
    found = contingency.log_odds_ratio_posterior(table, 1).summary
    assert list(found) == pytest.approx(expected, abs=0.03)


def test_a_billion_counts_give_the_normal_limit():
    table = np.array([[3e8, 3e8], [2e8, 2.001e8]])
    z = math.log(2.001 / 2) / math.sqrt((1 / table).sum())
    found = of_table(table, side=-1) - of_table(table) - math.log(2)
    assert found == pytest.approx(stats.norm.logsf(z), abs=1e-4)
