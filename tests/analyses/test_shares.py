"""Risk differences, paired yes or no, and goodness of fit, against scipy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import crossbf

QUANTILES = [0.5, 0.025, 0.975]


def chance_below(table, end):
    first, second = (stats.beta(*row) for row in np.add(table, 1))
    ends = second.ppf([1e-13, 1 - 1e-13])
    return integrate.quad(lambda p: second.pdf(p) * first.cdf(p + end), *ends, limit=200)[0]


@pytest.mark.parametrize(
    "table", [[[80, 20], [78, 22]], [[0, 12], [3, 9]], [[30, 14970], [12, 14988]]]
)
def test_a_risk_difference_has_its_posteriors_quantiles(table):
    found = [chance_below(table, end) for end in crossbf.contingency(table).risk_difference]
    assert found == pytest.approx(QUANTILES, abs=5e-4)


@pytest.mark.parametrize("margins", [(-0.1, 0.1), (-0.1, np.inf), (-np.inf, 0.05), (0.1, 0.3)])
@pytest.mark.parametrize("table", [[[80, 20], [78, 22]], [[0, 12], [3, 9]]])
def test_margins_of_a_risk_difference_compare_posterior_with_prior_odds(table, margins):
    after = chance_below(table, margins[1]) - chance_below(table, margins[0])
    before = np.diff(stats.triang(0.5, -1, 2).cdf(margins)).item()
    result = crossbf.contingency(table, equivalence=margins)
    assert result.bf01 == pytest.approx(after / (1 - after) * (1 - before) / before, rel=1e-4)


def test_margins_hold_in_a_huge_trial_and_are_not_taken_in_percent():
    result = crossbf.contingency([[50_000, 50_000], [50_000, 50_000]], equivalence=(-0.1, np.inf))
    assert -result.log_bf10 == pytest.approx(-stats.norm.logsf(0.1 / np.sqrt(5e-6)), rel=0.01)
    assert "above -0.1 rather than below -0.1" in result.findings[0]
    with pytest.raises(crossbf.InputError, match="as shares"):
        crossbf.contingency([[80, 20], [78, 22]], equivalence=(-10, 10))


def occasions(table, names=("before", "after")):
    cells = [(a, b) for a in ("yes", "no") for b in ("yes", "no")]
    return pd.DataFrame(np.repeat(cells, np.ravel(table), axis=0), columns=list(names))


@pytest.mark.parametrize("table", [[[40, 6], [6, 38]], [[30, 3], [17, 50]], [[0, 0], [9, 4]]])
def test_paired_shares_rest_on_those_who_changed(table):
    (same, down), (up, also) = table
    expected = 1 / (down + up + 1) / stats.binom.pmf(down, down + up, 0.5)
    result = crossbf.contingency(occasions(table), rows="before", columns="after", paired=True)
    assert result.bf10 == pytest.approx(expected) == crossbf.contingency(table, paired=True).bf10
    less = crossbf.contingency(table, paired=True, alternative="less")
    assert less.bf10 == pytest.approx(2 * expected * stats.beta.cdf(0.5, down + 1, up + 1))
    draws = np.random.default_rng(0).dirichlet([down + 1, up + 1, same + also + 2], 400_000)
    estimate = np.quantile(draws[:, 0] - draws[:, 1], QUANTILES)
    assert list(result.risk_difference) == pytest.approx(estimate, abs=3e-3)
    assert "McNemar" in result.summary()
    assert result.n_used == np.sum(table)


def test_paired_labels_are_matched_by_name():
    table = pd.DataFrame([[3, 30], [50, 17]], ["yes", "no"], ["no", "yes"])
    expected = crossbf.contingency([[30, 3], [17, 50]], paired=True)
    assert crossbf.contingency(table, paired=True).bf10 == pytest.approx(expected.bf10)


@pytest.mark.parametrize(
    "names", [("before", "after"), ("smokes_pre", "smokes_post"), ("T1", "T2")]
)
def test_two_occasions_stop_a_test_of_association(names):
    frame, keys = (
        occasions([[40, 6], [6, 38]], names),
        dict(zip(("rows", "columns"), names, strict=True)),
    )
    with pytest.raises(crossbf.InputError, match="set paired"):
        crossbf.contingency(frame, **keys)
    assert crossbf.contingency(frame, independent=True, **keys).bf10 > 1e9


@pytest.mark.parametrize(
    "names", [("smokes_pre", "ill_post"), ("preterm", "postnatal"), ("q1", "q2")]
)
def test_two_different_questions_do_not_stop(names):
    frame = occasions([[40, 6], [6, 38]], names)
    assert crossbf.contingency(frame, rows=names[0], columns=names[1]).bf10 > 1e9


@pytest.mark.parametrize(
    ("counts", "p"), [([20, 35, 65], [1, 1, 1]), ([315, 108, 101, 32], [9, 3, 3, 1])]
)
def test_goodness_of_fit_is_a_ratio_of_two_distributions(counts, p):
    n = sum(counts)
    free = stats.dirichlet_multinomial.pmf(counts, np.ones(len(p)), n)
    expected = free / stats.multinomial.pmf(counts, n, np.divide(p, sum(p)))
    assert crossbf.proportion(counts, p=p).bf10 == pytest.approx(expected)


def test_rare_categories_give_no_evidence_for_a_null_that_is_plainly_false():
    counts, expected = [99700, 200, 60, 20, 20], [99780, 150, 40, 15, 15]
    assert stats.chisquare(counts, expected).pvalue < 1e-5
    result = crossbf.proportion(counts, p=expected)
    assert result.bf10 > 100
    assert result.classical.bf10 == crossbf.proportion(counts, p=expected, errors="classical").bf10
    assert result.classical.bf10 < 1e-7
    assert "we report the robust results" in result.summary()


def test_the_robust_fit_of_two_categories_is_near_the_exact_value_under_its_prior():
    log_odds = np.linspace(-3, 3, 6001)
    ratios = stats.binom.pmf(230, 1000, stats.logistic.cdf(log_odds - np.log(4)))
    ratios /= stats.binom.pmf(230, 1000, 0.2)
    exact = np.trapezoid(ratios * stats.cauchy.pdf(log_odds, 0, 0.5**0.5), log_odds)
    uniform = stats.betabinom.pmf(230, 1000, 1, 1) / stats.binom.pmf(230, 1000, 0.2)
    result = crossbf.proportion([230, 770], p=[1, 4], errors="robust")
    assert result.bf10 == pytest.approx((exact + uniform) / 2, rel=0.05)


def test_a_heap_among_sparse_categories_keeps_its_evidence():
    assert crossbf.proportion([5, 5] + [0] * 98, p=[1] * 100).bf10 > 1000


def test_a_tripled_rare_risk_is_not_found_equivalent():
    """The difference is 0.004. The Dirichlet prior expects ones that are a hundred times that."""
    result = crossbf.contingency([[30, 4970], [10, 4990]], equivalence=(-0.002, 0.002))
    assert result.classical.bf10 < 1 / 10
    inside = np.diff(stats.cauchy.cdf([-0.002, 0.002], 0, 0.0041)).item()
    grid = np.linspace(-0.02, 0.02, 4001)
    heights = stats.norm.pdf(grid, 0.004, 0.0013) * stats.cauchy.pdf(grid, 0, 0.0041)
    odds = heights[abs(grid) > 0.002].sum() / heights[abs(grid) <= 0.002].sum()
    assert result.bf10 == pytest.approx(odds * inside / (1 - inside), rel=0.05)
    same = crossbf.contingency([[10, 19990], [10, 19990]], equivalence=(-0.002, 0.002))
    assert same.bf10 < 1 / 100


def test_the_chances_of_a_columns_categories_go_by_name():
    column = pd.Series(np.repeat(["red", "green", "blue"], [20, 35, 65]), name="colour")
    assert crossbf.proportion(column, p=[1, 1, 1]).bf10 == pytest.approx(7546, abs=1)
    p, expected = {"red": 1, "green": 2, "blue": 3}, crossbf.proportion([20, 35, 65], p=[1, 2, 3])
    for given in (column, column.value_counts()):
        assert crossbf.proportion(given, p=p).bf10 == pytest.approx(expected.bf10)
        with pytest.raises(crossbf.InputError, match="mapping"):
            crossbf.proportion(given, p=[1, 2, 3])
    assert crossbf.proportion(column, p=p | {"grey": 1}).shares["count"].tolist() == [20, 35, 65, 0]
    with pytest.raises(crossbf.InputError, match="no chance to blue"):
        crossbf.proportion(column, p={"red": 1, "green": 2})
