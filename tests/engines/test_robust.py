"""The sandwich, its degrees of freedom, and the Bayes factor that is made of them."""

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import crossbf
from crossbf.checks.robust.sandwich import ClusteredRows, Sandwich


def helmert_in_r(codes):
    """R's contr.helmert."""
    level, column = np.indices((codes.max() + 1, codes.max() + 1))[:, :, 1:]
    return np.where(level < column, -1, column * (level == column))[codes]


def cars():
    frame = from_r("mtcars")
    cylinders = helmert_in_r(pd.factorize(frame["cyl"], sort=True)[0])
    columns = np.column_stack([np.ones(32), frame[["wt", "hp"]], cylinders])
    return ClusteredRows.of_rows(columns, frame["mpg"].to_numpy())


def chicks():
    """Each chick is a cluster, and the weighings that it lacks are rows of zeros."""
    frame = from_r("ChickWeight")
    time, diet = frame[["Time"]].to_numpy(), helmert_in_r(frame["Diet"].to_numpy() - 1)
    rows = np.column_stack([np.ones(len(frame)), time, diet, time * diet, frame["weight"]])
    both = np.zeros((50, 12, 9))
    both[frame["Chick"] - 1, frame.groupby("Chick").cumcount()] = rows
    within, between = np.array([[0, 1, 0, 0, 0, 1, 1, 1], [0, 0, 2, 3, 4, 2, 3, 4]])
    return ClusteredRows(both[..., :-1], both[..., -1], None, within, between)


# From clubSandwich 0.5.8, with vcovCR(type = "CR2") and Wald_test: the chi-squared statistic, the
# Wishart's df of the HTZ test, and the trace of the tested coefficients' covariance.
@pytest.mark.parametrize(
    ("clusters", "tested", "expected"),
    [
        (cars, [1], (19.69996590570, 8.73526082158, 0.51377407233)),
        (cars, [1, 2], (19.99324894947, 8.21498500152, 0.51388698256)),
        (cars, [3, 4], (8.91935229293, 14.05220902723, 0.75791969314)),
        (chicks, [1], (342.93414021157, 35.75881611721, 0.24397800272)),
        (chicks, [2, 3, 4], (7.2856852188, 25.9004222498, 11.3618823738)),
        (chicks, [5, 6, 7], (14.00520478989, 25.85992664182, 0.80539459706)),
    ],
)
def test_the_covariance_and_its_df_are_those_of_clubsandwich(clusters, tested, expected):
    fit = Sandwich(clusters(), forced=True)
    covariance, df, _ = fit.covariance(np.eye(fit.estimate.size)[tested])
    wald = fit.estimate[tested] @ np.linalg.solve(covariance, fit.estimate[tested])
    assert (wald, df, covariance.trace()) == pytest.approx(expected, rel=1e-7)


def test_the_reference_values():
    """These come from a prototype that shares no code with crossbf."""
    mtcars, sprays, small = (
        from_r("mtcars"),
        from_r("InsectSprays"),
        [-4.5, -0.5, 1.5, 5.5, 9.5, 15.5],
    )
    keys = {"errors": "robust"}
    for result, classical, robust in [
        (crossbf.anova(mtcars[["mpg", "am"]], "mpg", between="am", **keys), 4.4612, 3.5358),
        (crossbf.anova(mtcars[["mpg", "cyl"]], "mpg", between="cyl", **keys), 14.6371, 11.0245),
        (crossbf.anova(sprays, "count", between="spray", **keys), 32.6461, 24.9299),
        (crossbf.regression(from_r("cars"), "dist", "speed", **keys), 21.9722, 13.9537),
        (crossbf.ttest(small, np.linspace(-1.5, 1.5, 30), **keys), 3.0421, 0.0064),
    ]:
        (row,) = result.tests.itertuples()
        assert (row.log_bf10_classical, row.log_bf10) == pytest.approx(
            (classical, robust), abs=1e-3
        )


@pytest.mark.r
def test_the_reference_values_of_a_mixed_design():
    keys = {"between": "Type", "within": "conc", "subject": "Plant", "errors": "robust"}
    tests = crossbf.anova(from_r("CO2"), "uptake", **keys).tests
    assert tests["log_bf10"][1:].tolist() == pytest.approx([21.645, 3.268], abs=1e-3)


seeds, sizes = st.integers(0, 10_000), st.integers(8, 40)


@given(seeds, sizes, sizes)
def test_two_groups_get_welchs_t(seed, n1, n2):
    x, y = np.split(np.random.default_rng(seed).uniform(0, [1] * n1 + [4] * n2), [n1])
    result = crossbf.ttest(x, y, errors="robust")
    if "left out" not in " ".join(result.remarks):
        assert result.t == pytest.approx(stats.ttest_ind(x, y, equal_var=False).statistic)


@given(seeds, sizes)
def test_two_levels_within_subjects_get_the_paired_test(seed, n):
    cells = np.column_stack(
        [np.arange(n), np.arange(n) + np.random.default_rng(seed).permutation(n) - n / 3]
    )
    frame = pd.DataFrame({"id": np.arange(n).repeat(2), "t": ["a", "b"] * n, "y": cells.ravel()})
    result = crossbf.anova(frame, "y", within="t", subject="id", errors="robust")
    paired = crossbf.ttest(*cells.T, paired=True, scale=0.5, errors="classical")
    assert result.log_bf10 == pytest.approx(paired.log_bf10, abs=1e-6)


@given(seeds, st.floats(1e-6, 1e6))
def test_units_and_the_order_of_rows_and_levels_change_nothing(seed, unit):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": np.repeat(list("abc"), [6, 15, 20]), "x": rng.normal(size=41)})
    frame["y"] = rng.normal(frame["x"], np.repeat([4, 1, 1], [6, 15, 20]))
    other = frame.assign(y=unit * (100 - frame["y"]), x=frame["x"] / unit).sample(
        frac=1, random_state=rng
    )
    ours, theirs = (
        crossbf.anova(own, "y", between="g", covariates="x").tests for own in (frame, other)
    )
    assert ours["log_bf10_robust"][0] == pytest.approx(theirs["log_bf10_robust"][0], abs=1e-6)


def test_a_group_of_one_gets_the_pooled_variance():
    robust, classical = (
        crossbf.ttest([9], [1, 2, 3, 4, 5], errors=own) for own in ("robust", "classical")
    )
    assert (robust.t, robust.df) == pytest.approx((classical.t, classical.df))


def test_a_correlations_size_is_that_of_a_plain_jackknife():
    x = np.random.default_rng(0).normal(size=40)
    y = np.random.default_rng(1).normal(x / 2, np.abs(x))
    z = np.arctanh([np.corrcoef(np.delete([x, y], row, axis=1))[0, 1] for row in range(40)])
    size, r = 3 + 1 / (39 * z.var()), np.corrcoef(x, y)[0, 1]
    below, above = (crossbf.correlation_from_r(r, int(size) + more).log_bf10 for more in (0, 1))
    expected = below + size % 1 * (above - below)
    assert size < 30
    assert crossbf.correlation(x, y, errors="robust").log_bf10 == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("table", [[[30, 14970], [12, 14988]], [[8, 2], [100, 0]]])
def test_a_table_is_a_z_test_of_the_smaller_of_pearsons_and_the_likelihood_ratio(table):
    each = (stats.chi2_contingency(table, False, own) for own in ("pearson", "log-likelihood"))
    z, total = min(own.statistic for own in each) ** 0.5, np.sum(table)
    information = (
        4 * np.prod([*np.sum(table, axis=0), *np.sum(table, axis=1)], dtype=float) / total**3
    )
    effect = np.linspace(-300, 300, 600_001)
    ratio = stats.norm.pdf(z - effect * information**0.5) / stats.norm.pdf(z)
    expected = np.trapezoid(ratio * stats.cauchy.pdf(effect, 0, 0.5), effect)
    assert crossbf.contingency(table, errors="robust").bf10 == pytest.approx(expected, rel=1e-5)
    greater, less = (
        crossbf.contingency(table, errors="robust", alternative=own).bf10
        for own in ("greater", "less")
    )
    assert (greater + less) / 2 == pytest.approx(expected, rel=1e-5)
    assert (greater > less) == (table[0][0] * table[1][1] > table[0][1] * table[1][0])
