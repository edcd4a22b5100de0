"""Each audit against the exact route."""

import audits
import numpy as np
import pytest
from audits import classical_analysis_of, fit_seeds, r_verdicts, sampled_verdicts
from datasets import SIMULATED, factorial, from_r, long

from crossbf.audits.verdicts import judge
from crossbf.engines.ttest.samples import make_samples
from crossbf.study.plots import posterior_table

UNEQUAL = long([SIMULATED[0, :9], SIMULATED[1]])
ONE_WAY = {"between": "g", "effects": "random"}
TWO_GROUPS = {"test": "ttest", "group": "g"}


@pytest.mark.stan
@pytest.mark.r
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize(("unit", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
@pytest.mark.parametrize("settings", [ONE_WAY, TWO_GROUPS])
def test_units_trouble_no_route(settings, unit, shift):
    analysis = classical_analysis_of(UNEQUAL.assign(y=UNEQUAL["y"] * unit + shift), **settings)
    assert analysis.result.log_bf10 == pytest.approx(
        classical_analysis_of(UNEQUAL, **settings).result.log_bf10, abs=1e-9
    )
    assert sampled_verdicts(analysis, seeds=[1]) == {"agrees"}
    assert r_verdicts(analysis)[0][0] == "agrees"


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize(
    ("shape", "options", "settings"),
    [
        (((2, 3), ()), {"keep": 0.8}, {"scale": {"B1:B0": 1.5}}),
        (((2, 3), ()), {}, {"effects": "random"}),
        (((2,), (3,)), {"keep": 0.8, "trials": 2, "n": 4}, {"trials": "keep"}),
        (((), (2, 2)), {}, {"effects": "random"}),
    ],
)
def test_stan_agrees_on_factorial_designs(shape, options, settings):
    frame, roles = factorial(np.random.default_rng(3), *shape, **options)
    assert sampled_verdicts(classical_analysis_of(frame, **roles, **settings), seeds=[1]) == {
        "agrees"
    }


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_stan_copes_with_a_huge_effect():
    analysis = classical_analysis_of(
        long([[1, 2, 3], [1001, 1002, 1003, 1004], [2001, 2003]]), **ONE_WAY
    )
    assert sampled_verdicts(analysis) == {"agrees"}


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_the_posterior_matches_bayesfactors_gibbs_sampler():
    _, draws = fit_seeds(classical_analysis_of(long(SIMULATED), **ONE_WAY), [1], ["bridge"])
    table = posterior_table(draws).set_index(["model", "parameter"])
    assert table.loc[("M1", "mu"), ["q25", "q75"]].tolist() == pytest.approx([84.5, 105.9], abs=1.5)
    assert table.at[("M1", "g"), "median"] == pytest.approx(1.031, rel=0.1)
    assert np.square(draws["M1"]["sigma"]).mean() == pytest.approx(468.7, abs=7)
    assert table.at[("M0", "mu"), "mean"] == pytest.approx(SIMULATED.mean(), abs=0.3)


@pytest.mark.stan
@pytest.mark.parametrize(
    "settings",
    [
        TWO_GROUPS | {"alternative": "greater", "mu": 4},
        TWO_GROUPS | {"alternative": "less"},
        TWO_GROUPS | {"prior": "half_normal", "sigma_scale": 10, "beta_0_range": [80, 92]},
        {"test": "ttest", "mu": 85, "scale": "ultrawide"},
    ],
)
def test_both_sampled_routes_agree_on_t_tests(settings):
    assert sampled_verdicts(
        classical_analysis_of(UNEQUAL, **settings), ["savage_dickey", "bridge"]
    ) == {"agrees"}


@pytest.mark.r
@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "agrees"),
        ({"alternative": "less", "scale": "wide", "mu": 3}, "agrees"),
        ({"null_interval": [-0.1, 0.2]}, "agrees"),
        ({"null_interval": [-0.1, 0.2], "alternative": "greater"}, "agrees"),
        ({"alternative": "greater", "mu": 90}, "not run"),
        ({"mu": 300}, "not run"),
        ({"scale": 0.001}, "not run"),
    ],
)
def test_r_is_judged_only_where_it_is_trusted(settings, verdict):
    assert r_verdicts(classical_analysis_of(UNEQUAL, **TWO_GROUPS, **settings))[0][0] == verdict


@pytest.mark.r
@pytest.mark.parametrize(("slopes", "function"), [(True, "lmBF"), (False, "anovaBF")])
def test_r_agrees_on_puzzles(slopes, function):
    frame = from_r("puzzles", "BayesFactor").rename(columns={"RT": "y", "color": 'a"); q("'})
    analysis = classical_analysis_of(
        frame, within=["shape", 'a"); q("'], subject="ID", slopes=slopes
    )
    verdicts = r_verdicts(analysis)
    assert [verdict for verdict, _ in verdicts] == ["agrees"] * 7
    assert function in verdicts[0][1]


@pytest.mark.r
def test_r_agrees_where_subjects_differ_far_more_than_their_rows():
    # R's default sampler falls up to 20% short here, with a stated error of 5%.
    rng = np.random.default_rng(0)
    frame, roles = factorial(rng, between=(2,), within=(3,), n=7)
    frame["y"] = rng.normal(rng.normal(0, 2.5, 99)[frame["s"]] + frame["W0"] * frame["B0"])
    verdicts = r_verdicts(classical_analysis_of(frame, **roles))
    assert [verdict for verdict, _ in verdicts] == ["agrees"] * 7
    assert not any("median" in note for _, note in verdicts)


@pytest.mark.r
def test_r_takes_each_terms_own_scale():
    frame = from_r("ToothGrowth").rename(columns={"len": "y"})
    analysis = classical_analysis_of(
        frame, between=["supp", "dose"], scale={"dose:supp": 3, "supp": 0.1}
    )
    assert [verdict for verdict, _ in r_verdicts(analysis)] == ["agrees"] * 7


@pytest.mark.r
def test_a_slow_audit_in_r_is_left_out_with_the_reason():
    frame, roles = factorial(np.random.default_rng(0), within=(2, 2), n=300)
    ((verdict, note),) = r_verdicts(classical_analysis_of(frame, **roles))
    assert verdict == "not run"
    assert "name it under routes" in note


def with_t(t, n):
    noise = np.random.default_rng(0).normal(size=n)
    return long([(noise - noise.mean()) / noise.std(ddof=1) + t / n**0.5])


@pytest.mark.r
@pytest.mark.parametrize(
    ("t", "n", "settings", "verdict"),
    [
        (5, 200_000, {"alternative": "greater"}, "agrees"),
        (3.5, 2500, {"null_interval": [-0.1, 0.1]}, "agrees"),
        (3.5, 5000, {"null_interval": [-0.1, 0.1]}, "not run"),
        (20, 1000, {}, "agrees"),
        (20, 1000, {"alternative": "greater"}, "not run"),
    ],
)
def test_r_raises_no_false_alarm_in_large_samples(t, n, settings, verdict):
    assert (
        r_verdicts(classical_analysis_of(with_t(t, n), test="ttest", **settings))[0][0] == verdict
    )


@pytest.mark.r
def test_outside_its_region_r_runs_only_when_named_and_is_not_judged():
    analysis = classical_analysis_of(with_t(10, 100), test="ttest", alternative="less")
    (row,) = audits.in_r(analysis, required=True)
    assert judge(row, audits.exact(analysis)[0])[0] == "unreliable"
    assert row.log_bf10 > 0


@pytest.mark.r
def test_r_averages_pairs_and_shifts_for_itself(monkeypatch):
    frame, _ = factorial(np.random.default_rng(1), within=(2,), n=20, trials=2, keep=0.6)
    settings = {"test": "ttest", "group": "W0", "subject": "s", "mu": 0.4}
    frame = frame.astype({"W0": str}).sample(frac=1, random_state=0)
    assert r_verdicts(classical_analysis_of(frame, **settings))[0][0] == "agrees"
    for slip in (lambda x, y: [x, y[::-1]], lambda x, y: [x + 0.4, y]):
        analysis = classical_analysis_of(frame, **settings)
        pairs = slip(*analysis.observations.by_group())
        monkeypatch.setattr(analysis, "samples", make_samples(pairs, True, 0.4, "x and y"))
        assert r_verdicts(analysis)[0][0] == "disagrees"


@pytest.mark.stan
@pytest.mark.xdist_group("interval")
@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (UNEQUAL, TWO_GROUPS | {"null_interval": [-0.1, 0.2]}),
        (UNEQUAL, TWO_GROUPS | {"null_interval": [-0.1, 0.2], "alternative": "less"}),
        (UNEQUAL, TWO_GROUPS | {"null_interval": ["-inf", 0.2]}),
        (with_t(0.3, 200_000), {"test": "ttest", "null_interval": [-0.1, 0.1]}),
        (with_t(50, 10_000), {"test": "ttest", "null_interval": [0.3, 0.7]}),
    ],
)
def test_stan_audits_an_interval_null(frame, settings):
    assert sampled_verdicts(classical_analysis_of(frame, **settings)) == {"agrees"}


@pytest.mark.stan
def test_a_savage_dickey_seed_that_misses_zero_is_known_beforehand_and_afterwards():
    analysis = classical_analysis_of(
        from_r("PlantGrowth").rename(columns={"weight": "y"}), test="ttest"
    )
    assert [route for route, _ in audits.declined(analysis)] == ["savage_dickey"]
    assert not fit_seeds(analysis, [1, 2, 3], ["savage_dickey"])[0]["reliable"].any()
    assert audits.declined(classical_analysis_of(long(SIMULATED), **TWO_GROUPS)) == []
