"""The curves of the report, against the noncentral t and published values."""

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import RECALL, SIMULATED, factorial, from_r, long
from scipy import integrate, stats


def by_noncentral_t(x, y, scale):
    t, df = stats.ttest_ind(x, y).statistic, len(x) + len(y) - 2
    effect = np.linspace(-1, 1, 2001) * 7 + t * (root := (1 / len(x) + 1 / len(y)) ** 0.5)
    density = stats.nct.pdf(t, df, effect / root) * stats.cauchy.pdf(effect, scale=scale)
    return np.log(integrate.trapezoid(density, effect) / stats.t.pdf(t, df))


@pytest.mark.parametrize("keys", [{"test": "ttest", "group": "g"}, {"between": "g"}])
def test_both_curves_of_two_groups(keys):
    frame = long(SIMULATED).sample(frac=1, random_state=0)
    curves = analysis_of(frame, **keys).curves()
    for multiple, found in curves.by_prior_scale().iloc[::4, 0].items():
        assert found == pytest.approx(by_noncentral_t(*SIMULATED, multiple * 0.5**0.5), abs=1e-5)
    sequence = curves.by_sample_size().iloc[:, 0]
    assert sequence.index[-1] == 48
    for size, found in sequence.iloc[10::6].items():
        groups = frame.head(size).groupby("g")["y"].agg(list)
        assert found == pytest.approx(by_noncentral_t(*groups, 0.5**0.5), abs=1e-5)


def test_twice_the_fixed_scale_is_the_random_one():
    curve = analysis_of(long(RECALL), between="g").curves().by_prior_scale()["g"]
    assert curve.iloc[[8, 12]].tolist() == pytest.approx([-1.0757327357, -1.9060746299], abs=1e-8)


@pytest.mark.r
def test_each_effect_follows_its_test_as_subjects_come_in(monkeypatch):
    puzzles = from_r("puzzles", "BayesFactor").rename(columns={"RT": "y"})
    later = puzzles.query("ID <= 5").assign(
        ID=lambda rows: rows["ID"] + 100, y=lambda rows: -rows["y"]
    )
    keys = {"within": ["shape", "color"], "subject": "ID", "errors": "classical"}
    analysis = analysis_of(pd.concat([puzzles, later]), **keys)
    in_a_hurry = analysis.curves().by_sample_size().loc[12]
    monkeypatch.setattr("crossbf.analyses.anova.curves._CURVE_SECONDS", 60)
    found = analysis.curves().by_sample_size().loc[12]
    assert in_a_hurry.tolist() == pytest.approx(found.tolist(), abs=1e-4)
    alone = analysis_of(puzzles, **keys).result.tests
    assert found.tolist() == pytest.approx(alone["log_bf10"].tolist(), abs=1e-6)
    assert found["shape:color"] == pytest.approx(-0.9857328, abs=1e-6)


def test_of_many_effects_the_curves_show_those_with_most_evidence():
    frame, roles = factorial(np.random.default_rng(0), between=(2,) * 4)
    analysis = analysis_of(frame, **roles, errors="classical")
    curves, best = analysis.curves().by_prior_scale(), analysis.result.tests.nlargest(7, "log_bf10")
    assert set(curves) == set(best["effect"])
    wider = analysis_of(frame, **roles, errors="classical", scale=2).result.tests
    expected = wider.set_index("effect")["log_bf10"][list(curves)]
    assert curves.iloc[-1].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3)


@pytest.mark.parametrize(
    "design", [{"between": (6,), "within": (2, 2)}, {"between": (2,), "within": (3, 2)}]
)
def test_a_reweighted_curve_is_the_test_at_each_scale(design, monkeypatch):
    monkeypatch.setattr("crossbf.analyses.anova.curves._REWEIGHTED_FROM_SECONDS", 0)
    frame, roles = factorial(np.random.default_rng(0), **design)
    curves = analysis_of(frame, **roles, errors="classical").curves().by_prior_scale()
    for effect in curves:
        for multiple in (0.25, 4):
            again = analysis_of(frame, **roles, errors="classical", scale={effect: multiple / 2})
            expected = again.result.tests.set_index("effect")["log_bf10"][effect]
            assert curves.at[multiple, effect] == pytest.approx(expected, abs=0.03)
