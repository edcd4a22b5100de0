"""A regression's priors over models, and a covariate's own Bayes factor."""

import math

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, r_verdicts, sampled_verdicts
from datasets import factorial, from_r

from crossbf import InputError, anova, regression

RATINGS = from_r("attitude").rename(columns={"rating": "y"})
NAMES = ["learning", "complaints", "advance", "raises"]


@pytest.mark.parametrize("held", [[], ["complaints"], ["raises", "learning"]])
@pytest.mark.parametrize("model_prior", ["uniform", "beta-binomial"])
def test_the_results_are_sums_over_the_plain_table_of_models(held, model_prior):
    plain = regression(RATINGS, "y", NAMES, errors="classical").models
    has = {name: plain["model"].str.contains(name) for name in NAMES}
    free = [name for name in NAMES if name not in held]
    size = sum(has[name] for name in free)
    prior = math.prod((has[name] for name in held), start=np.ones(16))
    if model_prior == "beta-binomial":
        prior = prior / [math.comb(len(free), k) for k in size]
    weight = prior * plain["bf10"]

    def log_bf(side):
        return math.log(weight[side].sum() / prior[side].sum()) - math.log(
            weight[~side].sum() / prior[~side].sum()
        )

    found = regression(RATINGS, "y", free, held=held, model_prior=model_prior, errors="classical")
    expected = [log_bf(size > 0), *(log_bf(has[name]) for name in free)]
    assert [found.log_bf_any, *found.effects["log_bf_inclusion"]] == pytest.approx(expected)
    n_held = sum(has.values())
    without = [plain["log_bf10"][(n_held == 3) & ~has[name]].item() for name in free]
    full = plain["log_bf10"][n_held == 4].item()
    assert list(found.tests["log_bf10"][1:]) == pytest.approx([full - own for own in without])
    probabilities = np.sort(weight[prior > 0] / weight.sum())[::-1]
    for table in (found.models, found.best_models):
        assert list(table["probability"]) == pytest.approx(probabilities)
    smallest = plain["log_bf10"][(size == 0) & (prior > 0)].item()
    assert found.log_bf10 == pytest.approx(
        plain["log_bf10"][sum(has.values()) == 4].item() - smallest
    )
    assert found.summary()
    assert len(found.to_frame()) == 4


def with_held():
    keys = {"predictors": ["learning", "advance"], "held": "complaints", "errors": "classical"}
    return analysis_of(RATINGS, test="regression", **keys)


@pytest.mark.r
def test_r_agrees_on_held_predictors():
    assert {verdict for verdict, _ in r_verdicts(with_held())} == {"agrees"}


@pytest.mark.stan
def test_stan_agrees_on_held_predictors():
    assert sampled_verdicts(with_held()) == {"agrees"}


def test_robust_errors_test_the_predictors_beyond_the_held_ones():
    found = regression(RATINGS, "y", "learning", held="complaints", errors="robust")
    assert found.against == "complaints"
    assert found.log_bf10 == pytest.approx(found.tests.set_index("effect")["log_bf10"]["learning"])


def test_held_must_leave_something_to_test():
    with pytest.raises(InputError, match="no predictor to test"):
        regression(RATINGS, "y", "learning", held="learning")


def test_a_covariates_test_is_a_ratio_of_the_values_of_r():
    """lmBF gives Treat with Prewt 5.8974966 against the null."""
    frame, options = from_r("anorexia", "MASS"), {"between": "Treat", "errors": "classical"}
    found = anova(frame, "Postwt", covariates="Prewt", **options)
    expected = 5.8974966 - anova(frame, "Postwt", **options).log_bf10
    assert found.covariates["log_bf10"].item() == pytest.approx(expected, abs=1e-5)
    assert "a link with the covariate Prewt" in found.summary()


@pytest.mark.parametrize("errors", ["classical", "robust"])
@pytest.mark.parametrize("within", [(), (2,)])
def test_a_covariate_that_matters_is_told_from_one_that_does_not(errors, within):
    rng = np.random.default_rng(1)
    frame, roles = factorial(rng, between=(2,), within=within, n=40)
    frame[["real", "noise"]] = rng.normal(size=(80, 2))[frame["s"]]
    frame["y"] += frame["real"]
    found = anova(frame, "y", covariates=["real", "noise"], errors=errors, **roles).covariates
    real, noise = found.set_index("effect")["log_bf10"][["real", "noise"]]
    assert real > 10
    assert -5 < noise < 0


def test_a_covariate_that_predicts_only_the_change_has_an_interaction_and_no_link():
    rng = np.random.default_rng(2)
    age, level = rng.normal(size=(2, 40))
    change = rng.normal(age)
    frame = pd.DataFrame({"s": range(40), "age": age, "pre": level - change / 2})
    frame = frame.assign(post=level + change / 2).melt(["s", "age"], var_name="time")
    found = anova(frame, "value", within="time", subject="s", covariates="age")
    tests = found.covariates.set_index("effect")["log_bf10"]
    of_changes = regression(pd.DataFrame({"age": age, "y": change}), "y", "age", errors="classical")
    assert tests["time:age"] == pytest.approx(of_changes.log_bf10, rel=0.15)
    assert tests["age"] < 0
    assert "an interaction of time with the covariate age" in found.summary()
