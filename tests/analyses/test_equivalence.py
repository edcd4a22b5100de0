"""Equivalence in the data's units, for t-tests and for differences in an ANOVA."""

import math

import numpy as np
import pytest
from datasets import from_r, long, sleep
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crossbf import InputError, anova, read, ttest

X, Y = sleep()


def on_a_grid(values, lower, upper, scale=0.5**0.5):
    """One sample's log BF01, summed over the raw mean and log sigma."""
    nodes, weights = np.polynomial.legendre.leggauss(300)
    sigma = values.std() * np.exp(np.linspace(-2, 3, 400))[:, None]
    inside = np.diff(stats.cauchy.cdf([lower, upper], 0, scale * sigma))

    def evidence(start, end, prior_mass):
        mean = (start + end) / 2 + nodes * (end - start) / 2
        squares = np.square(values[:, None] - mean).sum(axis=0)
        likelihood = np.exp(-squares / 2 / sigma**2) / sigma**values.size
        prior = stats.cauchy.pdf(mean, 0, scale * sigma) / prior_mass
        return (likelihood * prior @ weights).sum() * (end - start)

    outside = evidence(-30, lower, 1 - inside) + evidence(upper, 30, 1 - inside)
    return math.log(evidence(lower, upper, inside) / outside)


@pytest.mark.parametrize("margins", [(-0.5, 0.5), (-3, 1), (-3, 3)])
def test_a_t_test_gives_the_integral_over_the_raw_mean(margins):
    found = ttest(X, Y, paired=True, equivalence=margins, errors="classical")
    assert -found.log_bf10 == pytest.approx(on_a_grid(X - Y, *margins), abs=1e-4)
    assert "in the data's units" in found.summary()
    assert found.plot().axes


@given(st.floats(-8, 8), st.floats(-3, -0.01), st.one_of(st.floats(0.01, 3), st.just(math.inf)))
def test_two_groups_give_the_anovas_hypothesis_in_any_units(log_unit, lower, upper):
    unit = math.exp(log_unit)
    found = ttest(X * unit, Y * unit, equivalence=(lower * unit, upper * unit), errors="classical")
    text = f"{lower} < g0 - g1 < {upper}" if upper < math.inf else f"g0 - g1 >= {lower}"
    hypothesis = anova(long([X, Y]), "y", between="g", errors="classical").hypothesis(text)
    assert hypothesis.log_bf_complement == pytest.approx(-found.log_bf10, abs=1e-4)
    assert np.array([*found.difference]) / unit == pytest.approx([*hypothesis.estimate], abs=1e-3)


@pytest.mark.parametrize("options", [{"variances": "unequal"}, {"errors": "robust"}])
def test_other_errors_agree_between_a_t_test_and_an_anova(options):
    found = ttest(X, 3 * Y, equivalence=(-4, 4), **options)
    hypothesis = anova(long([X, 3 * Y]), "y", between="g", **options).hypothesis("4 > g1 - g0 > -4")
    assert hypothesis.log_bf_complement == pytest.approx(-found.log_bf10, abs=0.05)


def test_in_a_large_study_it_is_the_interval_null_in_sds():
    values = np.random.default_rng(0).normal(0.1, 10, 20_000)
    in_sds = ttest(values, null_interval=np.array([-0.2, 0.2]) / values.std(), errors="classical")
    found = ttest(values, equivalence=(-0.2, 0.2), errors="classical")
    assert found.log_bf10 == pytest.approx(in_sds.log_bf10, abs=0.01)


def test_a_test_of_equivalence_leaves_out_no_value():
    values = np.append(np.random.default_rng(0).normal(0, 1, 60), 300)
    classical = ttest(values, equivalence=(-0.6, 0.6), errors="classical")
    for errors in ("auto", "robust"):
        found = ttest(values, equivalence=(-0.6, 0.6), errors=errors)
        assert found.bf01 == pytest.approx(classical.bf01)
        assert "reaches beyond the margins" in found.summary()
    frame = long([values, np.random.default_rng(1).normal(0.7, 1, 60)])
    whole, trimmed = (
        anova(own, "y", between="g", errors="robust") for own in (frame, frame.query("y < 300"))
    )
    assert whole.log_bf10 == pytest.approx(trimmed.log_bf10)
    found = [own.hypothesis("-2 < g0 - g1 < 2").log_bf_rival for own in (whole, trimmed)]
    assert found[0] < 3 < 10 < found[1]


HEARTS = from_r("cats", "MASS")[["Sex", "Hwt"]]


@pytest.mark.parametrize("ratios", [(0.8, 1.25), (0, 1.25), (0.8, np.inf)])
def test_after_a_log_the_margins_are_ratios(ratios):
    lower, upper = ratios
    logs = HEARTS.assign(Hwt=np.log(HEARTS["Hwt"]))
    margins = (np.log(lower) if lower else -np.inf, np.log(upper))
    expected = ttest(logs, "Hwt", group="Sex", equivalence=margins)
    result = ttest(HEARTS, "Hwt", group="Sex", transform="log", equivalence=ratios)
    assert result.log_bf10 == pytest.approx(expected.log_bf10)
    assert "the ratio of F to M is" in result.findings[0]
    assert "data's units, and" not in result.summary()
    assert "ratio = 0.82" in result.overview()[0][2]


def test_a_hypothesis_about_a_ratio_is_the_t_test_of_equivalence():
    keys = {"transform": "log", "errors": "classical"}
    means = anova(HEARTS, "Hwt", between="Sex", **keys)
    pair = ttest(HEARTS, "Hwt", group="Sex", equivalence=(0.8, 1.25), **keys)
    ratio = means.hypothesis("0.8 < exp(F - M) < 1.25")
    assert ratio.log_bf_complement == pytest.approx(-pair.log_bf10, abs=1e-4)
    with pytest.raises(InputError, match="does not suit"):
        anova(HEARTS, "Hwt", between="Sex").hypothesis("0.8 < exp(F - M) < 1.25")


@pytest.mark.parametrize("transform", ["log", "sqrt", "inverse", "rank"])
def test_margins_in_the_datas_units_are_never_put_on_another_scale(transform):
    """The hearts differ by 2 g, which is far less than 1 on each of these scales but the ranks'."""
    with pytest.raises(InputError, match="margins"):
        ttest(HEARTS, "Hwt", group="Sex", transform=transform, equivalence=(-1, 1))
    means = anova(HEARTS, "Hwt", between="Sex", transform=transform)
    with pytest.raises(InputError, match="margins"):
        means.hypothesis("-1 < F - M < 1")


def test_a_null_value_in_the_datas_units_stops_after_a_transform():
    with pytest.raises(InputError, match=r"set mu to 2\.302585"):
        ttest(HEARTS["Hwt"], mu=10, transform="log")
    result = ttest(HEARTS["Hwt"], mu=2.3025851, transform="log")
    assert "the mean of log(Hwt) minus 2.3" in result.findings[0]


def test_columns_that_were_read_with_a_log_keep_it(tmp_path):
    HEARTS.to_csv(tmp_path / "d.csv", index=False)
    logs = read(tmp_path / "d.csv", response="Hwt", between="Sex", transform="log")
    of_frame = ttest(logs, "Hwt", group="Sex", equivalence=(0.8, 1.25))
    samples = (logs["Hwt"][logs["Sex"] == sex] for sex in "FM")
    assert ttest(*samples, equivalence=(0.8, 1.25)).log_bf10 == pytest.approx(of_frame.log_bf10)


def test_margins_around_mu_stop_as_they_are_measured_from_it():
    with pytest.raises(InputError, match="measured from mu"):
        ttest(HEARTS["Hwt"], mu=10, equivalence=(9, 11))


def test_unequal_variances_are_set_beside_the_same_test_with_equal_ones():
    keys = {"group": "Sex", "equivalence": (-3, 3)}
    unequal = ttest(HEARTS, "Hwt", variances="unequal", **keys)
    equal = ttest(HEARTS, "Hwt", errors="classical", **keys)
    assert f"equal variances, the test gave BF₀₁ = {1 / equal.bf10:.2f}" in unequal.summary()
