"""PyMC and bambi models, against closed forms, the exact route and their twins in Stan."""

import math
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT, from_r
from scipy import special, stats

import crossbf
from crossbf import InputError
from crossbf.records import ANOTHER_MODE

pytestmark = [pytest.mark.pymc, pytest.mark.xdist_group("pymc")]

with suppress(ImportError):  # the marker then leaves these tests out, or fails them
    import arviz
    import pymc as pm
    import pytensor

SHORT = {"warmup": 400, "draws": 1000, "seed": 1}
SLEEP = from_r("sleep")["extra"].to_numpy()
GAINS = SLEEP[10:] - SLEEP[:10]


@pytest.fixture
def without_compiling():
    """For a small model, PyTensor's plain Python is quicker than compiling it."""
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def fit_of(**draws):
    """Exact draws of shape (chain, draw, ...), which save running a sampler."""
    return arviz.from_dict({"posterior": draws})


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

    def model(weight, scale=1):
        with pm.Model() as built:
            x = pm.Normal("x", 0, scale, transform=pm.distributions.transforms.log, initval=1)
            pm.Uniform("u", 0, 9, transform=pm.distributions.transforms.Interval(1, 2), initval=1.5)
            pm.CustomDist("own", logp=lambda value: -(value**2))
            pm.Potential("penalty", -weight * x)
        return built

    first, same, other = (review(model(weight), []).doubts for weight in (2.0, 2.0, 3.0))
    assert list(first) == ["x", "u", "own", "penalty"]
    assert first == same
    assert [name for name in first if first[name] != other[name]] == ["penalty"]
    # What a potential lacks depends on the priors of its variables.
    assert review(model(2.0, scale=3), []).doubts["penalty"] != first["penalty"]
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
    assert in_pymc.observations.digest == in_stan.observations.digest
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


def test_a_car_prior_gives_the_closed_form(without_compiling):
    rng, neighbours = np.random.default_rng(0), np.eye(10, k=1) + np.eye(10, k=-1)
    y, precision = rng.normal(size=10), 2 * (np.diag(neighbours.sum(axis=0)) - 0.8 * neighbours)
    with pm.Model() as model:
        pm.Normal("y", pm.CAR("phi", np.zeros(10), neighbours, alpha=0.8, tau=2), 1, observed=y)
    spread = np.linalg.inv(precision + np.eye(10))
    fit = fit_of(phi=rng.multivariate_normal(spread @ y, spread, (2, 1000)))
    found = crossbf.marginal_likelihood_from_fit(fit, model, seed=1)
    expected = stats.multivariate_normal.logpdf(y, cov=np.linalg.inv(precision) + np.eye(10))
    assert found.reliable
    assert abs(found.log_ml - expected) < 4 * found.mcse < 0.02
    assert "phi was given the constant that PyMC leaves out" in found.note


@pytest.mark.parametrize("y", [[0.3, -2.0], [3.0, -2.9, 2.7, -3.1]], ids=["wide", "around pi"])
def test_an_angle_is_integrated_over_one_turn(without_compiling, y):
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("direction", 0, 0.5), 1.5, observed=y)
    pull = 0.5 + 1.5 * np.exp(1j * np.array(y)).sum()
    draws = np.random.default_rng(0).vonmises(np.angle(pull), abs(pull), (2, 1000))
    found = crossbf.marginal_likelihood_from_fit(fit_of(direction=draws), model, seed=1)
    expected = np.log(special.i0(abs(pull)) / special.i0(0.5))
    expected -= len(y) * np.log(2 * np.pi * special.i0(1.5))
    assert found.reliable
    assert abs(found.log_ml - expected) < 4 * found.mcse < 0.04


def test_variational_draws_stop(without_compiling):
    x = np.linspace(4, 6, 10)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("a", 0, 3) + pm.Normal("b", 0, 3) * x, 1, observed=GAINS)
    fit = pm.fit(3000, model=model, random_seed=1, progressbar=False).sample(2000, random_seed=1)
    with pytest.raises(InputError, match="variational draws"):
        crossbf.marginal_likelihood_from_fit(fit, model, seed=1)


def test_bambi_models_that_dropped_other_rows_are_not_compared(without_compiling):
    import bambi

    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=30), "y": rng.normal(size=30)})
    frame.loc[:5, "x"] = np.nan
    m1, m0 = (
        crossbf.marginal_likelihood(
            bambi.Model(formula, frame, priors={"sigma": 1.0}, dropna=True),
            chains=1,
            warmup=50,
            draws=100,
            time_limit=0,
            seed=1,
        )
        for formula in ("y ~ x", "y ~ 1")
    )
    for compare in (crossbf.bayes_factor, crossbf.posterior_probabilities):
        with pytest.raises(InputError, match=r"y ~ x has 24 values of y, and y ~ 1 has 30 "):
            compare(m1, m0)


def test_a_mode_that_every_chain_missed_is_found(without_compiling):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("x", 0, 3) ** 2, 0.5, observed=[9.0])
    rng, grid = np.random.default_rng(0), np.linspace(2, 4, 10**5)
    weights = stats.norm.pdf(grid, 0, 3) * stats.norm.pdf(9, grid**2, 0.5)
    fit = fit_of(x=rng.choice(grid, (2, 1000), p=weights / weights.sum()))
    found = crossbf.marginal_likelihood_from_fit(fit, model, seed=1)
    assert found.rhat < 1.01
    assert found.problems == (ANOTHER_MODE,)


def test_a_model_without_a_gradient_says_that_it_was_not_searched(without_compiling):
    scalar = pytensor.tensor.dscalar
    outside = pytensor.compile.ops.wrap_py([scalar], [scalar])(lambda x: np.asarray(2 * x))
    with pm.Model() as model:
        pm.Normal("y", outside(pm.Normal("x")), 1, observed=1.0)
    draws = np.random.default_rng(0).normal(0.4, 0.2**0.5, (2, 1000))
    found = crossbf.marginal_likelihood_from_fit(fit_of(x=draws), model, seed=1)
    assert abs(found.log_ml - stats.norm.logpdf(1, 0, 5**0.5)) < 4 * found.mcse
    assert "16 did not run to their end, because the model has no gradient" in found.note
