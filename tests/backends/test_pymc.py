"""PyMC and bambi models, against closed forms, the exact route and their twins in Stan."""

import math
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT, from_r
from scipy import stats

import crossbf
from crossbf import InputError

pytestmark = [pytest.mark.pymc, pytest.mark.xdist_group("pymc")]

with suppress(ImportError):  # the marker then leaves these tests out, or fails them
    import arviz
    import pymc as pm

SHORT = {"warmup": 400, "draws": 1000, "seed": 1}
SLEEP = from_r("sleep")["extra"].to_numpy()
GAINS = SLEEP[10:] - SLEEP[:10]


def t_test(has_effect):
    """Its prior on log sigma is flat, which is Jeffreys's on sigma."""
    with pm.Model() as model:
        sigma = pm.math.exp(pm.Flat("log_sigma"))
        delta = pm.Cauchy("delta", 0, 0.5**0.5) if has_effect else 0
        pm.Normal("y", delta * sigma, sigma, observed=GAINS)
    return model


def test_the_t_test_gives_the_exact_value_and_needs_its_flat_prior_in_both_models():
    m1, m0 = (crossbf.marginal_likelihood(t_test(own), **SHORT) for own in (True, False))
    found, exact = crossbf.bayes_factor(m1, m0), crossbf.ttest(GAINS, errors="classical")
    assert found.reliable
    assert abs(found.log_bf10 - exact.log_bf10) < 4 * found.error < 0.02
    assert "log_sigma" in m1.note

    with pm.Model() as proper:
        pm.Normal("y", 0, pm.HalfNormal("sigma", 2), observed=GAINS)
    with pytest.raises(InputError, match="log_sigma has an improper prior"):
        crossbf.bayes_factor(m1, crossbf.marginal_likelihood(proper, **SHORT))


def test_priors_alone_have_a_mass_of_one_under_every_transform():
    with pm.Model() as model:
        top = pm.Gamma("top", 4, 2)
        pm.Uniform("below", 0, top)
        pm.Beta("share", 2, 3)
        pm.TruncatedNormal("cut", 0, 1, lower=-0.5)
        pm.Dirichlet("shares", np.array([2.0, 3, 4]))
        pm.ZeroSumNormal("contrast", 2, shape=4)
        pm.LKJCholeskyCov("root", n=3, eta=2, sd_dist=pm.Exponential.dist(1.0, shape=3))
        pm.LKJCorr("correlations", n=3, eta=3)
        order = pm.distributions.transforms.ordered
        pm.Normal("ordered", 0, 1, shape=3, transform=order, initval=[-1, 0, 1])
    # Draws from the prior save compiling the gradients.
    values = pm.draw(model.free_RVs, 6000, random_seed=1)
    draws = {
        v.name: own.reshape(2, 3000, *own.shape[1:])
        for v, own in zip(model.free_RVs, values, strict=True)
    }
    draws["ordered"].sort()
    fit = arviz.from_dict({"posterior": draws, "sample_stats": {"diverging": np.zeros((2, 3000))}})
    found = crossbf.marginal_likelihood_from_fit(fit, model, seed=1)
    assert not found.doubts
    assert f"adds {math.log(6):.4g}" in found.note
    assert abs(found.log_ml) < 4 * found.mcse < 0.1


def test_what_may_cut_a_prior_is_doubted_until_the_author_vouches():
    from crossbf.programs.pymc.priors import review

    def model(weight):
        with pm.Model() as built:
            x = pm.Normal("x", transform=pm.distributions.transforms.log, initval=1)
            pm.Uniform("u", 0, 9, transform=pm.distributions.transforms.Interval(1, 2), initval=1.5)
            pm.CustomDist("own", logp=lambda value: -(value**2))
            pm.Potential("penalty", -weight * x)
        return built

    first, same, other = (review(model(weight), []).doubts for weight in (2.0, 2.0, 3.0))
    assert list(first) == ["x", "u", "own", "penalty"]
    assert first == same
    assert [name for name in first if first[name] != other[name]] == ["penalty"]
    assert list(review(model(2.0), ["x", "u", "own"]).doubts) == ["penalty"]
    with pm.Model() as discrete:
        pm.Bernoulli("z", 0.5)
    with pytest.raises(InputError, match="Sum it out"):
        crossbf.marginal_likelihood(discrete)


def test_existing_draws_of_many_groups_give_the_closed_form():
    y = np.random.default_rng(0).normal(1, 2, 60)

    def model(observed):
        with pm.Model() as built:
            theta = pm.Normal("theta", pm.Normal("mu", 0, 3), 1.5, shape=60)
            pm.Normal("y", theta, 1, observed=observed)
        return built

    fit = pm.sample(1000, tune=300, chains=2, cores=1, random_seed=1, quiet=True, model=model(y))
    found = crossbf.marginal_likelihood_from_fit(fit, model(y), seed=1)
    expected = stats.multivariate_normal.logpdf(y, cov=9 + 3.25 * np.eye(60))
    assert abs(found.log_ml - expected) < 4 * found.mcse < 0.02
    with pytest.raises(InputError, match="does not give the densities"):
        crossbf.marginal_likelihood_from_fit(fit, model(y + 1))


@pytest.mark.stan
def test_a_model_agrees_with_its_twin_in_stan():
    with pm.Model() as model:
        sigma, delta = pm.HalfNormal("sigma", 2), pm.HalfNormal("delta", 0.5)
        pm.Normal("y", delta * sigma, sigma, observed=GAINS)
    program = ROOT / "config/examples/calibration/effect.stan"
    in_stan = crossbf.marginal_likelihood(program, {"N": 10, "y": GAINS}, **SHORT)
    in_pymc = crossbf.marginal_likelihood(model, **SHORT)
    assert abs(in_pymc.log_ml - in_stan.log_ml) < 4 * math.hypot(in_pymc.mcse, in_stan.mcse) < 0.02


def test_a_bambi_model_gives_the_closed_form():
    import bambi

    x = np.linspace(0, 3, 20)
    y = x + np.random.default_rng(0).normal(size=20)
    normal = bambi.Prior("Normal", mu=0, sigma=2)
    priors = {"Intercept": normal, "x": normal, "sigma": 1.0}
    model = bambi.Model("y ~ x", pd.DataFrame({"x": x, "y": y}), priors=priors)
    found, centred = crossbf.marginal_likelihood(model, **SHORT), x - x.mean()
    covariance = 4 + 4 * np.outer(centred, centred) + np.eye(20)
    assert abs(found.log_ml - stats.multivariate_normal.logpdf(y, cov=covariance)) < 4 * found.mcse
