"""Each threshold of the guard, with a case just to each side of it."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import crossbf
from crossbf.checks.robust import rules


def noise(n):
    return stats.norm.ppf((np.arange(n) + 0.5) / n)


@pytest.mark.parametrize(
    ("classical", "robust", "differs"),
    [
        (1, 3.1, True),
        (1, 2.9, False),
        (32, 1e9, True),
        (34, 1e9, False),
        (0.31, 1e-9, True),
        (0.29, 1e-9, False),
    ],
)
def test_two_values_differ_by_a_factor_of_3_within_a_tenth_to_a_hundred(classical, robust, differs):
    assert rules.differ(np.log(classical), np.log(robust)) == differs
    assert rules.differ(np.log(robust), np.log(classical)) == differs


@pytest.mark.parametrize(
    ("weaker", "stronger", "conflicts"),
    [(0.32, 10.1, True), (0.34, 1e9, False), (1e-9, 9.9, False)],
)
def test_a_conflict_is_moderate_evidence_against_beside_strong_evidence_for(
    weaker, stronger, conflicts
):
    assert rules.conflict(np.log(weaker), np.log(stronger)) == conflicts
    assert rules.conflict(np.log(stronger), np.log(weaker)) == conflicts


def test_an_assumption_fails_at_3_to_1():
    assert [rules.fails(np.log(odds)) for odds in (2.9, 3.1)] == [False, True]


def n_wild(others, multiples):
    residuals = np.append(others, np.multiply(multiples, np.abs(others).max()))
    return rules.wild_rows(residuals[:, None]).size


def test_wild_rows_lie_three_times_as_far_out_as_the_next():
    assert [n_wild(noise(40), [multiple]) for multiple in (2.9, 3.1, -3.1)] == [0, 1, 1]


def test_on_a_side_with_a_skewness_above_1_they_lie_ten_times_as_far():
    mild, marked = (
        stats.gamma.ppf(stats.norm.cdf(noise(400)), shape) - shape for shape in (4.5, 3)
    )
    assert 0.8 < stats.skew(mild) < 1 < stats.skew(marked) < 1.2
    assert n_wild(mild, [3.1]) == n_wild(marked, [-3.1]) == 1
    assert [n_wild(marked, [multiple]) for multiple in (9.9, 10.1)] == [0, 1]


@pytest.mark.parametrize(("n", "most"), [(20, 1), (99, 1), (100, 2), (200, 4), (2000, 5)])
def test_up_to_2_percent_of_the_rows_are_wild_but_one_to_five(n, most):
    assert n_wild(noise(n - most), [9] * most) == most
    assert n_wild(noise(n - most - 1), [9] * (most + 1)) == 0


def test_the_pooled_variance_stays_within_one_standard_error():
    def ratio_and_whether_kept(sd):
        x, y = 1 + sd * noise(15), noise(45)
        (row,) = crossbf.ttest(x, y).tests.itertuples()
        pooled, welch = (stats.ttest_ind(x, y, equal_var=own).statistic for own in (True, False))
        standard_error = np.sqrt(2 / crossbf.ttest(x, y, errors="robust").df)
        is_kept = row.log_bf10_robust == pytest.approx(row.log_bf10_classical)
        return ((pooled / welch) ** 2 - 1) / standard_error, is_kept

    (near, is_kept), (far, is_also_kept) = map(ratio_and_whether_kept, (1.28, 1.34))
    assert 0.8 < near < 1 < far < 1.2
    assert (is_kept, is_also_kept) == (True, False)


def test_a_correlation_keeps_its_size_within_one_standard_error():
    def ratio_and_whether_kept(fanning):
        x = noise(100)
        y = 0.3 * x + np.random.default_rng(0).permutation(x) * (1 + fanning * x**2)
        z = np.arctanh([np.corrcoef(np.delete([x, y], row, axis=1))[0, 1] for row in range(100)])
        (row,) = crossbf.correlation(x, y).tests.itertuples()
        is_kept = row.log_bf10_robust == pytest.approx(row.log_bf10_classical)
        return (99 * 97 * z.var() - 1) / np.sqrt(8 / 100), is_kept

    found = [ratio_and_whether_kept(fanning) for fanning in np.linspace(0, 0.6, 40)]
    assert 0.8 < max(ratio for ratio, is_kept in found if is_kept) < 1
    assert 1 < min(ratio for ratio, is_kept in found if not is_kept) < 1.2


@pytest.mark.parametrize(("chance", "is_weighed"), [(0.04, True), (0.06, False)])
def test_two_slopes_are_weighed_if_people_differ_in_the_predictor_beyond_chance(chance, is_weighed):
    change, usual = np.tile([-1, 1], 30), noise(30).repeat(2)
    x = change + usual * np.sqrt(stats.f.isf(chance, 29, 30) / noise(30).var(ddof=1))
    frame = pd.DataFrame({"x": x, "id": np.arange(30).repeat(2)})
    assert stats.f_oneway(*x.reshape(30, 2)).pvalue == pytest.approx(chance)
    result = crossbf.glm(frame.assign(y=np.random.default_rng(0).normal(size=60)), "y ~ x + (1|id)")
    assert result.assumptions["assumption"].str.contains("within and between").any() == is_weighed


@pytest.mark.parametrize(("n_sites", "has_sandwich"), [(4, False), (5, True)])
def test_a_sandwich_needs_five_levels_of_a_grouping(n_sites, has_sandwich):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"])
    result = crossbf.glm(frame.assign(site=np.arange(60) % n_sites), "y ~ x + (1 | site)")
    assert ("McCaffrey" in result.summary()) == has_sandwich


def stops(analyse, *arguments, **keys):
    try:
        analyse(*arguments, **keys)
    except crossbf.InputError:
        return True
    return False


@pytest.mark.parametrize(("widening", "is_stopped"), [(1.2, False), (1.3, True)])
def test_clusters_stop_an_analysis_if_they_widen_an_interval_by_a_quarter(widening, is_stopped):
    # In pairs of rows, the variance of the mean grows by their correlation.
    shared = widening**2 - 1
    y = np.sqrt(1 + shared) * noise(400).repeat(2)
    y += np.sqrt(1 - shared) * np.tile([-1, 1], 400)
    frame = pd.DataFrame({"y": y, "pair": [f"p{row // 2}" for row in range(800)]})
    assert stops(crossbf.ttest, frame, "y") == is_stopped


@pytest.mark.parametrize(("chance", "is_stopped"), [(0.004, True), (0.006, False)])
def test_rows_are_alike_if_chance_would_make_them_so_once_in_200(chance, is_stopped):
    names = np.repeat(list("abcdefghij"), 40)
    within, between = np.tile(noise(40), 10), noise(10).repeat(40)

    def p(size):
        return stats.f_oneway(*stats.rankdata(within + size * between).reshape(10, 40)).pvalue

    size = min(np.linspace(0.2, 0.35, 150), key=lambda size: abs(p(size) - chance))
    frame = pd.DataFrame({"y": within + size * between, "site": names})
    assert stops(crossbf.ttest, frame, "y") == is_stopped


@pytest.mark.parametrize(("odds", "is_stopped"), [(80, False), (125, True)])
def test_a_slope_that_misses_most_is_refused_at_100_to_1(odds, is_stopped):
    x = np.repeat([-1, 0, 1], 40)

    def frame_with(bend):
        return pd.DataFrame({"x": x, "y": np.tile(noise(40), 3) + 0.25 * x + bend * (x == 0)})

    def log_bf(bend):
        """A regression of what the line leaves, which has spent one degree of freedom."""
        left = frame_with(bend)["y"] - 0.25 * x
        return crossbf.regression_from_r2(np.corrcoef(left, x == 0)[0, 1] ** 2, 119, 1).log_bf10

    bend = optimize.brentq(lambda bend: log_bf(bend) - np.log(odds), 0.3, 2)
    assert stops(crossbf.regression, frame_with(bend), "y", "x") == is_stopped


@pytest.mark.parametrize(("n_events", "is_usual"), [(19, False), (20, True)])
def test_a_table_keeps_its_usual_effect_if_each_cell_expects_ten_cases(n_events, is_usual):
    events = [[5, 40], [n_events - 5, 30]]
    result = crossbf.meta_analysis(events=events, n1=100, n2=100, measure="log_odds_ratio")
    usual = np.sqrt(np.sum(1 / np.array([5, 95, n_events - 5, 105 - n_events])))
    assert (result.studies["error"][0] == pytest.approx(usual)) == is_usual


@pytest.mark.parametrize(("robust", "differs"), [(1 / 32, True), (1 / 34, False)])
def test_the_range_of_a_test_of_equivalence_starts_at_a_hundredth(robust, differs):
    assert rules.differ(np.log(1e-9), np.log(robust), of_equivalence=True) == differs
    table = crossbf.contingency([[12, 4988], [4, 4996]], equivalence=(-0.002, 0.002))
    assert table.classical.bf10 < 1 / 100 < 1 / 10 < table.bf10
