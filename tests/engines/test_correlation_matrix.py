import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import beta, hyp2f1

from crossbf.engines.correlation import Correlation, Pearson
from crossbf.engines.correlation_matrix import pairwise
from crossbf.engines.kendall import Kendall, untied_variance


def with_gaps(rng, rows, columns):
    values = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))
    return np.where(rng.random(values.shape) < 0.15, np.nan, values)


@pytest.mark.parametrize(
    ("tau", "scale", "bf10"),
    [(0.503030303030303, 1.5, 78878934747.8062), (-0.0896993701844904, 1, 0.309897604337613)],
)
def test_kendalls_tau_gives_the_value_of_jasp(tau, scale, bf10):
    """From the tests of jaspRegression. JASP takes no account of ties."""
    n = np.array([100.0])
    found, _ = Kendall(np.array([tau]), n, untied_variance(n)).log_bf10(scale, 0)
    assert np.exp(found) == pytest.approx(bf10, rel=1e-5)


def test_kendalls_interval_is_that_of_jasp():
    n = np.array([100.0])
    found = Kendall(np.array([0.503030303030303]), n, untied_variance(n)).estimates(1.5)
    # JASP's grid has a step of 0.001.
    assert found[0, 1:] == pytest.approx([0.361681, 0.621811], abs=0.001)


@pytest.mark.parametrize("rows", [40, 400])  # compared row by row, and by sorting
def test_kendalls_statistic_is_scipys_with_ties_and_gaps(rows):
    columns = with_gaps(np.random.default_rng(rows), rows, 4)
    columns[:, :3] = np.round(columns[:, :3] / [1, 2, 4])
    found, n = pairwise(columns, list("abcd"), np.empty((rows, 0)), "kendall")
    for i, (x, y) in enumerate(itertools.combinations(columns.T, 2)):
        expected = stats.kendalltau(x, y, nan_policy="omit", method="asymptotic")
        assert n[i] == np.isfinite(x + y).sum()
        assert found.r[i] == pytest.approx(expected.statistic)
        assert 2 * stats.norm.sf(abs(found.statistic[i])) == pytest.approx(expected.pvalue)


def test_ties_give_no_false_evidence():
    columns = np.random.default_rng(0).integers(0, 2, (80, 60)).astype(float)
    found, n = pairwise(columns, list(map(str, range(60))), np.empty((80, 0)), "kendall")
    ignoring_ties = Kendall(found.r, found.n, untied_variance(n))
    shares = [np.mean(own.log_bf10(1 / 3, 0)[0] > math.log(10)) for own in (found, ignoring_ties)]
    assert shares[0] < 0.01 < 0.04 < shares[1]


@given(st.integers(0, 100), st.integers(0, 3))
def test_partial_correlations_are_those_of_each_pairs_own_residuals(seed, k):
    rng = np.random.default_rng(seed)
    controls = rng.normal(size=(30, k))
    columns = 1e6 + with_gaps(rng, 30, 3) + controls.sum(axis=1, keepdims=True)
    found, _ = pairwise(columns, list("abc"), controls, "pearson")
    for i, pair in enumerate(itertools.combinations(columns.T, 2)):
        rows = np.column_stack([*pair, controls])
        rows = rows[np.isfinite(rows).all(axis=1)]
        precision = np.linalg.inv(np.cov(rows.T))
        r = -precision[0, 1] / math.sqrt(precision[0, 0] * precision[1, 1])
        assert (found.r[i], found.n[i]) == pytest.approx((r, len(rows) - k))


@given(st.floats(-0.9, 0.9), st.integers(6, 150), st.integers(0, 3), st.floats(0.5, 5))
def test_a_partial_correlation_gives_the_closed_form(r, n, k, alpha):
    """That of Kucharsky, Wagenmakers, van den Bergh and Ly, for a beta(alpha, alpha) prior."""
    half = (n - k - 1) / 2
    ratio = beta(0.5, alpha + half) / beta(0.5, alpha)
    expected = math.log(ratio * hyp2f1(half, half, alpha + half + 0.5, r**2))
    found, _ = Pearson(np.array([r]), np.array([n - k], float)).log_bf10(1 / alpha, 0)
    assert found == pytest.approx(expected, abs=1e-8)


def test_the_estimates_of_many_are_those_of_each_alone():
    cases = list(itertools.product([-0.999, 0, 0.4], [3, 12, 10**6]))
    found = Pearson(*np.array(cases).T).estimates(1 / 3)
    for (r, n), row in zip(cases, found, strict=True):
        expected = list(Correlation(r, n).posterior(1 / 3).summary)
        assert row == pytest.approx(expected, abs=5e-4 * np.ptp(expected))
