import math

import numpy as np
import pytest
from datasets import factorial, from_r, long
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from crossbf import InputError, anova, ttest, ttest_from_t

seeds = st.integers(0, 2**32 - 1)
WIDE_AND_NARROW = [np.array([-6, -2, 0, 4, 8, 14]), np.linspace(-1.5, 1.5, 30)]
MISLEADING = [WIDE_AND_NARROW[0] + 1.5, WIDE_AND_NARROW[1]]
OOSTERWIJK = {"prior_location": 0.35, "scale": 0.102, "prior_df": 3}


def both_ways(groups, **options):
    return ttest(*groups, **options), anova(long(groups), "y", between="g", **options)


def test_the_reference_for_two_groups():
    for result in both_ways(WIDE_AND_NARROW, variances="unequal"):
        found = result.log_bf10, result.variances.log_bf, result.variances.log_bf10_if_equal
        assert found == pytest.approx((-0.133487, 24.569354, 0.8985159), abs=1e-5)


@pytest.mark.parametrize(
    ("factor", "expected"), [("am", (3.371952, 0.476525)), ("cyl", (11.944069, 1.796394))]
)
def test_the_references_on_cars(factor, expected):
    result = anova(from_r("mtcars"), "mpg", between=factor, variances="unequal")
    assert (result.log_bf10, result.variances.log_bf) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=15)
@given(seeds, st.sampled_from([0, 1, 8]))
def test_the_t_test_and_the_anova_agree_by_different_integrals(seed, shift):
    rng = np.random.default_rng(seed)
    groups = [rng.normal(at, rng.uniform(0.2, 3), rng.integers(2, 300)) for at in (0, shift)]
    one, other = both_ways(groups, variances="unequal")
    assert abs(one.log_bf10 - other.log_bf10) < 4 * other.error + 1e-6
    assert one.t == pytest.approx(stats.ttest_ind(*groups, equal_var=False).statistic)
    sides = [
        ttest(*groups, variances="unequal", alternative=a).log_bf10 for a in ("less", "greater")
    ]
    assert np.logaddexp(*sides) - np.log(2) == pytest.approx(one.log_bf10, abs=1e-6)


def test_the_default_has_robust_errors_that_agree_with_unequal_variances():
    for result, unequal in zip(
        both_ways(MISLEADING), both_ways(MISLEADING, variances="unequal"), strict=True
    ):
        assert result.classical.bf10 > 10
        assert result.log_bf10 == pytest.approx(unequal.log_bf10, abs=0.3)
        assert unequal.classical is None
        said = f"With equal variances, the test gave BF₁₀ = {result.classical.bf10:.2f}"
        assert said in unequal.summary()


def test_where_spreads_cannot_differ_there_is_a_remark_or_an_error():
    assert "SDs run from 0 to 1.83" in repr(ttest([5, 5, 5, 5], [1, 2, 4, 5], errors="classical"))
    frame, roles = factorial(np.random.default_rng(0), between=(2, 2))
    for call, message in [
        (lambda: anova(frame, "y", **roles, variances="unequal"), "one between factor"),
        (lambda: ttest([5, 5, 5], [1, 2, 4], variances="unequal"), "vary in every group"),
        (lambda: ttest([5, 6, 9], [1, 2, 4], paired=True, variances="unequal"), "two independent"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_follow_ups_with_unequal_variances():
    rng = np.random.default_rng(0)
    groups = [rng.normal(at, sd, n) for at, sd, n in ((0, 4, 8), (1, 1, 20), (2, 0.5, 12))]
    result = anova(long(groups), "y", between="g", variances="unequal")
    found = result.hypothesis("g0 = g1 = g2")
    assert abs(found.log_bf_null) < 4 * found.error_null + 1e-6
    widths = result.means("g").eval("upper - lower")
    assert widths[0] > 2 * widths[1]
    expected = ttest(*groups[:2], variances="unequal").log_bf10
    assert result.posthoc("g")["log_bf10"][0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("study", "options", "expected"),
    [
        ((-0.9, 53, 57), OOSTERWIJK | {"alternative": "greater"}, -2.4467416),
        ((2.5, 20, 24), OOSTERWIJK, 2.1283720),
        ((2.5, 20, 24), {"prior_location": 0.5, "scale": 0.2, "prior_df": math.inf}, 2.5299657),
        ((2.5, 30), {"scale": 0.4, "prior_df": math.inf, "alternative": "greater"}, 2.1791484),
        ((0.8, 60, 60), {"original": (2.9, 20, 20)}, -1.8178011),
        ((2.4, 60, 60), {"original": (2.9, 20, 20)}, 1.7209412),
    ],
)
def test_informed_references(study, options, expected):
    assert ttest_from_t(*study, **options).log_bf10 == pytest.approx(expected, abs=1e-6)


@settings(max_examples=25)
@given(
    st.floats(-40, 40),
    st.sampled_from([3, 25, 10**5]),
    st.sampled_from(["two-sided", "greater"]),
    st.sampled_from([None, (-0.1, 0.2)]),
)
def test_an_informed_prior_next_to_the_default_gives_its_value(t, n, alternative, null):
    options = {"alternative": alternative, "null_interval": null}
    found = ttest_from_t(t, n, prior_location=1e-13, **options).log_bf10
    assert found == pytest.approx(ttest_from_t(t, n, **options).log_bf10, abs=1e-6)


def test_an_informed_posterior_matches_the_noncentral_t():
    grid = np.linspace(-1, 2.5, 7001)
    density = stats.nct.pdf(-1, 49, grid * 50**0.5) * stats.norm.pdf(grid, 0.8, 0.1)
    cumulative = integrate.cumulative_trapezoid(density, grid, initial=0)
    expected = np.interp([0.5, 0.025, 0.975], cumulative / cumulative[-1], grid)
    result = ttest_from_t(-1, 50, prior_location=0.8, scale=0.1, prior_df=math.inf)
    assert list(result.effect_size) == pytest.approx(expected, abs=3e-4)


def test_a_failed_prediction_is_not_called_no_effect(cli):
    words = " ".join(
        cli("ttest --t -4 --n 50 --prior-location 0.5 --scale 0.1 --prior-df inf").split()
    )
    assert "as the informed prior predicts: the data point elsewhere" in words
    assert "not evidence that there is no effect" in words
    found = cli("ttest --t 2.4 --n1 60 --n2 60 --original 2.9 20 20 --json")
    assert found["log_bf10"] == pytest.approx(1.7209412, abs=1e-6)
    assert (
        ttest_from_t(2, 9, original=(3, 20, None)).bf10 == ttest_from_t(2, 9, original=(3, 20)).bf10
    )
    with pytest.raises(InputError, match="original must be a study's t and then"):
        ttest_from_t(2, 9, original=(20, 2.9))


def spread_out(mean, sd, n):
    scores = stats.norm.ppf((np.arange(n) + 0.5) / n)
    return mean + sd * scores / scores.std()


def test_a_pair_is_weighed_by_itself_where_all_groups_together_favour_equal_variances():
    groups = [spread_out(1.1, 1.65, 12), spread_out(0, 1, 60)]
    others = [spread_out(3 + i, 1.1, 30) for i in range(3)]
    result, alone = anova(long(groups + others), "y", between="g"), ttest(*groups)
    assert result.classical is None
    assert alone.classical.bf10 > 10 > 3 > alone.bf10
    table = result.posthoc("g")
    assert table["errors"].iloc[[0, -1]].tolist() == ["robust", "classical"]
    assert table["log_bf10"][0] == pytest.approx(alone.log_bf10, abs=0.03)
    welch = stats.ttest_ind(*groups, equal_var=False).confidence_interval()
    assert table.loc[0, "upper"] - table.loc[0, "lower"] == pytest.approx(np.ptp(welch), rel=0.15)
    assert "of g0 minus g1, with robust errors, was" in result.summary(posthoc="g")
