"""Models by formula: the usual mistakes, bad input, the command and the audits."""

import math
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, judged, pooled, r_verdicts, sampled_verdicts
from datasets import from_r
from scipy import stats
from scipy.special import expit

import crossbf
from crossbf import InputError
from crossbf.backends.stan import glm as in_stan
from crossbf.engines.sampled import sites


def trials(seed=0, slope_sd=0.0, effect=0.0):
    """Twenty subjects, with 30 trials at each level of `a`, and a group `g` of their own."""
    rng = np.random.default_rng(seed)
    s, a, _ = np.indices((20, 2, 30)).reshape(3, -1)
    eta = rng.normal(size=20)[s] + (a - 0.5) * rng.normal(effect, slope_sd, 20)[s]
    frame = pd.DataFrame({"s": s, "a": np.array(["easy", "hard"])[a], "g": s % 2 == 0})
    frame["x"], frame["y"] = rng.normal(size=s.size), eta + rng.normal(size=s.size)
    return frame.assign(correct=np.where(rng.random(s.size) < expit(1 + eta), "yes", "no"))


def test_an_omitted_slope_gives_no_false_evidence():
    frame = trials(11, slope_sd=1.5)
    found = crossbf.glm(frame, "y ~ a + (1 | s)")
    assert found.classical.bf10 > 100
    assert found.bf10 < 3
    assert found.model == "y ~ a + (1 | s) + (0 + a || s)"
    assert found.assumptions["kept"].tolist() == [False, True, True]
    assert "the same effect of a for every s" in found.summary()
    assert found.log_bf10 == crossbf.glm(frame, found.model).log_bf10


def test_a_working_model_that_does_not_settle_stops_the_analysis(monkeypatch):
    monkeypatch.setattr(sites, "_DAMPING", 3.0)  # each step overshoots by more than it mends
    with pytest.raises(InputError, match="do not settle"):
        crossbf.glm(trials(), "correct ~ a + (1 | s)", errors="classical")


def test_a_formula_that_fits_is_kept_unless_robust_is_asked_for():
    found = crossbf.glm(trials(), "correct ~ a + g + (1 | s)")
    assert found.classical is None
    assert found.assumptions["kept"].tolist() == [True, True]  # g cannot vary within s
    forced = crossbf.glm(trials(), "correct ~ a + (1 | s)", errors="robust")
    assert "(0 + a || s)" in forced.model
    assert "was asked for" in forced.remarks[0]


@pytest.mark.parametrize(
    ("options", "fitted"),
    [
        ({"family": "poisson"}, "negative binomial"),
        ({"out_of": "n"}, "random intercept for each observation"),
    ],
)
def test_overdispersion_gives_no_false_evidence(options, fitted):
    rng = np.random.default_rng(6)
    frame = pd.DataFrame(
        {"a": ["u", "v"] * 30, "y": rng.binomial(200, rng.beta(2, 8, 60)), "n": 200}
    )
    found = crossbf.glm(frame, "y ~ a", **options)
    assert found.classical.bf10 > 10
    assert found.bf10 < 1
    assert fitted in found.summary()


@pytest.mark.parametrize(
    ("formula", "options", "said"),
    [
        ("y ~ aa + (1 | s)", {}, "no column 'aa'. Did you mean 'a'"),
        ("y ~ (1 | s)", {}, "nothing to test"),
        ("y ~ one + (1 | s)", {}, "'one' is constant"),
        ("one ~ a + (1 | s)", {}, "'one' is constant"),
        ("y ~ x + twice + (1 | s)", {}, "twice cannot be told from x"),
        ("y ~ a * third + (1 | s)", {}, "cannot be told from"),
        ("y ~ g + (g | s)", {}, "g does not vary within any level of s"),
        ("y ~ a + (1 | one)", {}, "only one level"),
        ("y ~ a + (1 | row)", {}, "cannot be told from noise"),
        ("y ~ a + (1 | s) + (1 | s:g)", {}, "group the rows alike"),
        ("y ~ factor(row) + (1 | s)", {}, r"write \(1 \| row\)"),
        ("y ~ typed + (1 | s)", {}, "as text"),
        ("twice ~ x + (1 | s)", {}, "exactly"),
        ("s ~ a + (1 | s:g)", {}, "both sides"),
        ("y ~ a + (1 | s)", {"family": "poisson"}, "must hold counts"),
        ("y ~ a + (1 | s)", {"family": "binomial"}, "out_of"),
        ("y ~ a + (1 | s)", {"family": "ordinal"}, "use family gaussian"),
        ("y ~ a + (1 | s)", {"family": "logit"}, "family"),
        ("third ~ x + (1 | s)", {}, "use family ordinal"),
        ("row ~ a + (1 | s)", {"out_of": "one"}, "only 1 trials"),
        ("y ~ a + (1 | s)", {"scale": {"b": 1}}, "not a term"),
        ("y ~ x + (1 | s)", {"priors": {"x": "cauchy(0, 1)"}}, "must read like"),
        ("y ~ third + (1 | s)", {"priors": {"third": "normal(0, 1)"}}, "has 3 levels"),
        ("y ~ a + (1 | s)", {"drop": "(a | s)"}, "not a term"),
    ],
)
def test_bad_input_gets_a_clear_error(formula, options, said):
    frame = trials().assign(one=1, row=range(1200), twice=lambda own: 2 * own["x"] + 1)
    frame["typed"] = frame["x"].round(1).astype(str)
    frame["third"] = np.where(frame["a"] == "easy", "p", np.where(frame["x"] > 0, "q", "r"))
    with pytest.raises(InputError, match=said):
        crossbf.glm(frame, formula, **options)


def test_a_model_that_is_too_large_is_refused():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4000, size=(40_000, 2)), columns=["s", "item"])
    frame["x"], frame["y"] = rng.normal(size=(2, len(frame)))
    with pytest.raises(InputError, match="too large"):
        crossbf.glm(frame, "y ~ x + (x | s) + (x | item)")


def test_two_levels_of_a_grouping_give_a_value():
    found = crossbf.glm(trials(effect=2).query("s < 2"), "y ~ a + (a | s)")
    assert 0 < found.log_bf10 < 3  # two subjects say little about all
    assert found.error < 0.03


def test_the_command_reads_labels_numbers_and_gaps(cli):
    frame = trials(effect=1).round(3).iloc[::3].copy()
    frame.loc[3, "x"] = np.nan
    frame.to_csv("d.csv", index=False)
    formula = "correct ~ a + x + (a | s)"
    found = cli(["glm", "d.csv", formula, "--means", "a", "--errors", "classical", "--json"])
    same = crossbf.glm(frame, formula, errors="classical")
    assert [test["log_bf10"] for test in found["tests"]] == same.tests["log_bf10"].tolist()
    assert found["n_dropped"] == 1
    assert found["means"][0]["median"] < found["means"][1]["median"] < 1
    assert [own["contrast"] for own in found["coefficients"]] == ["hard vs easy", "per unit of x"]


def test_a_formula_that_forgets_the_subjects_stops_with_one_that_has_them(cli):
    trials(2).drop(columns="y").to_csv("d.csv", index=False)
    message = cli(["glm", "d.csv", "correct ~ g"], status=2)
    assert f"Use {shlex.quote('correct ~ g + (1 | s)')}" in message


def test_codes_far_from_a_line_are_to_be_a_factor():
    frame = trials().assign(dose=np.arange(1200) % 3).eval("y = x + 2 * (dose == 1)")
    with pytest.raises(InputError, match=r"Write factor\(dose\)"):
        crossbf.glm(frame, "y ~ dose", independent=True)


def test_every_figure_is_drawn():
    found = crossbf.glm(trials(effect=1), "y ~ a * x + g + (1 | s)", errors="classical")
    figures = {plot.name: plot.draw() for plot in found.plots()}
    assert list(figures) == ["fit", "residuals", "prior_scale", "sequential", "posterior"]
    assert [axes.get_xlabel() for axes in figures["fit"].axes] == ["g", "x"]


def audited(data, formula, **keys):
    frame = from_r(*reversed(data.split())) if isinstance(data, str) else data
    sampler = {"chains": 2, "warmup": 150, "draws": 1500}
    keys |= {"test": "glm", "formula": formula, "errors": "classical", "sampler": sampler}
    return analysis_of(frame, **keys)


@pytest.mark.stan
@pytest.mark.xdist_group("glm")
@pytest.mark.parametrize(
    ("data", "formula", "keys"),
    [
        ("lme4 sleepstudy", "Reaction ~ Days + (Days | Subject)", {}),
        (
            "lme4 sleepstudy",
            "Reaction ~ Days + (1 | Subject)",
            {"priors": {"Days": "normal(5,3)>0"}},
        ),
        ("lme4 cbpp", "incidence ~ factor(period) + (1 | herd)", {"out_of": "size"}),
        ("ordinal wine", "rating ~ temp + (1 | judge) + (1 | bottle)", {"family": "ordinal"}),
        ("datasets warpbreaks", "breaks ~ wool + (1 | tension)", {"family": "poisson"}),
        ("MASS quine", "Days ~ Eth + (1 | Age)", {"family": "negative_binomial"}),
        ("MASS Insurance", "Claims ~ Age + offset(log(Holders))", {"family": "negative_binomial"}),
    ],
)
def test_stan_agrees_in_each_family(data, formula, keys):
    assert sampled_verdicts(audited(data, formula, **keys), seeds=[1]) == {"agrees"}


@pytest.mark.stan
@pytest.mark.xdist_group("glm")
@pytest.mark.parametrize("seed", [1, 9])
def test_stan_agrees_on_counts_that_run_from_many_zeros_to_thousands(seed):
    rng, (s, a, _) = np.random.default_rng(seed), np.indices((12, 2, 6)).reshape(3, -1)
    counts = rng.poisson(np.exp(rng.normal(5, 1, 12))[s] * rng.gamma(0.1, 10, s.size))
    frame = pd.DataFrame({"s": s, "a": np.array(["u", "v"])[a], "y": counts})
    analysis = audited(frame, "y ~ a + (a | s)", family="negative_binomial")
    assert sampled_verdicts(analysis, seeds=[1]) == {"agrees"}


@pytest.mark.stan
@pytest.mark.xdist_group("glm")
@pytest.mark.parametrize("of_groups", [False, True])
def test_stan_sees_a_scale_that_is_twice_too_large(monkeypatch, of_groups):
    right = in_stan.glm_program

    def wrong(design):
        return right(
            design.with_terms(
                replace(term, prior=replace(term.prior, scale=2 * term.prior.scale))
                if (term.grouping is not None) == of_groups
                else term
                for term in design.model.terms
            )
        )

    monkeypatch.setattr(in_stan, "glm_program", wrong)
    analysis = audited("ordinal wine", "rating ~ temp + (temp || judge)", family="ordinal")
    ((_, estimate),) = pooled(analysis, [1], ["bridge"])
    assert judged(analysis, [estimate])[0][0] == "disagrees"
    assert abs(estimate.log_bf10 - analysis.result.log_bf10) > math.log(1.2)


@pytest.mark.r
def test_r_agrees_where_it_has_the_model():
    frame = trials(effect=0.5).query("s < 8").groupby(["s", "a"]).head(3)
    analysis = analysis_of(frame, test="glm", formula="y ~ a + x + (a || s)", errors="classical")
    assert {verdict for verdict, _ in r_verdicts(analysis)} == {"agrees"}
    correlated = analysis_of(frame, test="glm", formula="y ~ a + (a | s)").in_r()[0]
    assert "no correlated" in correlated.declines(correlated.comparisons[0], required=True)


def patients_and_controls(n_patients):
    """The patients differ four times as much as the 32 controls, around the same mean."""
    rng = np.random.default_rng(3)
    is_patient = np.arange(n_patients + 32) < n_patients
    means = rng.normal(0, np.where(is_patient, 2, 0.5))
    s = np.arange(means.size).repeat(12)
    frame = pd.DataFrame({"s": s, "g": np.where(is_patient, "patient", "control")[s]})
    return frame.assign(y=rng.normal(means[s]))


CROSSED = "y ~ g + (1 | s) + (1 | i)"


def with_items(frame):
    return frame.assign(i=frame.groupby("s").cumcount())


def test_a_small_group_that_varies_more_is_judged_as_by_welchs_test():
    frame = patients_and_controls(8)
    is_patient = frame["g"] == "patient"
    frame.loc[is_patient, "y"] += 2 - frame["y"][is_patient].mean()
    means = [own.groupby("s")["y"].mean() for _, own in frame.groupby("g")]
    assert stats.ttest_ind(*means, equal_var=False).pvalue > 0.05
    found = crossbf.glm(frame, "y ~ g + (1 | s)")
    assert found.bf10 < 3 < found.classical.bf10
    assert found.log_bf10 == pytest.approx(crossbf.ttest(*means).log_bf10, abs=0.01)
    found = crossbf.glm(with_items(frame), CROSSED)
    assert found.bf10 < 3 < found.classical.bf10
    assert "further variance to the random effects for g = patient" in found.summary()
    assert found.group_sds["median"].iloc[-1] == pytest.approx(means[1].std(), rel=0.3)
    assert found.plot("fit")
    assert "one variance" in found.analysis.in_r()[0].declines(found.analysis.headline, True)


def test_groups_of_about_one_size_are_not_weighed_for_their_spreads():
    found = crossbf.glm(with_items(patients_and_controls(28)), CROSSED)
    assert not found.assumptions["assumption"].str.contains("one SD").any()


@pytest.mark.stan
@pytest.mark.xdist_group("glm")
def test_stan_agrees_on_a_small_groups_own_variance():
    analysis = analysis_of(with_items(patients_and_controls(8)), test="glm", formula=CROSSED)
    assert "g = patient" in analysis.result.model
    assert sampled_verdicts(analysis) == {"agrees"}


def against_the_prediction():
    """The treatment lowers the chance, and x follows the treatment but has no effect."""
    rng, treated = np.random.default_rng(7), np.repeat([0, 1], 100)
    frame = pd.DataFrame({"g": np.where(treated, "trt", "ctl")})
    frame["x"] = 1.5 * treated + rng.normal(size=200)
    return frame.assign(y=1 * (rng.random(200) < expit(1 - 2 * treated)))


@pytest.mark.parametrize("prior", ["normal(0, 1) > 0", "normal(0.5, 0.1)"])
def test_a_failed_prediction_gives_no_evidence_for_another_term(prior):
    usual = crossbf.glm(against_the_prediction(), "y ~ g + x")
    result = crossbf.glm(against_the_prediction(), "y ~ g + x", priors={"g[trt]": prior})
    of_g, of_x = result.tests["log_bf10"]
    assert of_g < -1
    assert of_x == pytest.approx(usual.tests["log_bf10"][1], abs=0.05)
    assert "other than the prior expects" in result.summary()
    assert "in other terms' tests, a Cauchy of scale 0.5" in result.summary()


@pytest.mark.stan
@pytest.mark.xdist_group("glm")
def test_stan_agrees_on_each_test_beside_a_stated_prior():
    analysis = audited(against_the_prediction(), "y ~ g + x", priors={"g[trt]": "normal(-1, 1)"})
    assert sampled_verdicts(analysis, seeds=[1]) == {"agrees"}
