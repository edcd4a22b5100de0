"""The models with a bounded mean, against their dense likelihood summed over a plain grid."""

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import RECALL, SIMULATED, long, sleep
from scipy import stats
from scipy.special import logsumexp

from crossbf.engines.bounded import classic_evidence


def log_ml_given_g(y, columns, g, bounds, log_sigma_prior):
    """For y ~ N(mu, sigma^2 (I + g X X')), with mu uniform within the bounds."""
    # In the eigenvectors of X X', the covariance is diagonal whatever g is.
    eigenvalues, vectors = np.linalg.eigh(columns @ columns.T)
    variance = 1 + g * np.where(eigenvalues > 1e-9, eigenvalues, 0)
    rotated, ones = y @ vectors, vectors.sum(axis=0)
    precision = (ones**2 / variance).sum()
    mean = (ones * rotated / variance).sum() / precision
    ss = ((rotated - mean * ones) ** 2 / variance).sum()

    log_sigma, step = np.linspace(-2, 3, 200, retstep=True)
    sigma = y.std() * np.exp(log_sigma)
    below, above = stats.norm.cdf(np.reshape(bounds, (2, 1)), mean, sigma / np.sqrt(precision))
    log_terms = (
        -(y.size - 1) / 2 * np.log(2 * np.pi * sigma**2)
        - (np.log(variance).sum() + np.log(precision) + ss / sigma**2) / 2
        + np.log((above - below) / np.ptp(bounds))
    )
    return logsumexp(log_terms + log_sigma_prior(sigma) + np.log(sigma * step))


def dense_log_mls(y, columns, bounds, log_sigma_prior):
    """Of the model whose effects have the prior scale 1, and of the model without them."""
    log_g, step = np.linspace(-6, 30, 145, retstep=True)
    g = np.exp(log_g)
    given_g = [log_ml_given_g(y, columns, own, bounds, log_sigma_prior) for own in g]
    log_weights = stats.invgamma.logpdf(g, 0.5, scale=0.5) + np.log(g * step)
    return logsumexp(given_g + log_weights), log_ml_given_g(y, columns, 0, bounds, log_sigma_prior)


def half_normal(x, y, sigma_scale=None, beta_0_range=None):
    priors = {"prior": "half_normal", "sigma_scale": sigma_scale, "beta_0_range": beta_0_range}
    return analysis_of(long([x, y]), test="ttest", group="g", **priors).result


@pytest.mark.parametrize("groups", [SIMULATED, RECALL])
def test_the_classic_recipe(groups):
    frame = long(groups)
    y, indicators = frame["y"].to_numpy(), pd.get_dummies(frame["g"]).to_numpy(float)
    bounds = y.mean() + np.array([-6, 6]) * y.std(ddof=1)
    expected = dense_log_mls(y, indicators, bounds, lambda sigma: -np.log(sigma))

    design = analysis_of(frame, between="g").design
    found = classic_evidence(design.counts[:, 0], design.means[:, 0], design.ss_within, 1.0)
    in_data_units = np.array([found.log_ml1, found.log_ml0]) - design.n * np.log(
        design.response.unit
    )
    assert in_data_units == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("sigma_scale", [10, None])
@pytest.mark.parametrize(
    "groups", [lambda: SIMULATED, sleep, lambda: (SIMULATED[0, :9], SIMULATED[1])]
)
def test_the_half_normal_model(groups, sigma_scale):
    first, second = groups()
    y = np.concatenate([first, second])
    effect = np.repeat([0.5, -0.5], [first.size, second.size])[:, None]
    sigma_prior = stats.halfnorm(scale=sigma_scale or 10 * y.std(ddof=1))
    m1, m0 = dense_log_mls(y, effect, (y.min(), y.max()), sigma_prior.logpdf)
    assert half_normal(first, second, sigma_scale).log_bf10 == pytest.approx(m1 - m0, abs=1e-6)


def test_the_default_half_normal_model_has_no_units():
    expected = half_normal(*SIMULATED).log_bf10
    assert half_normal(*(SIMULATED * 100 + 7)).log_bf10 == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "priors", [{}, {"sigma_scale": 0.5}, {"beta_0_range": (0, 60)}, {"beta_0_range": (90, 91)}]
)
def test_the_posterior_density_at_zero_gives_the_same_factor(priors):
    result = half_normal(SIMULATED[0, :9], SIMULATED[1], **priors)
    posterior = result.posterior
    median = np.array([posterior.quantile(0.5), 0.0])
    at_median, at_zero = result.log_likelihood(median) + stats.cauchy.logpdf(median)
    height = np.log(np.interp(median[0], posterior.effect, posterior.density))
    ratio = stats.cauchy.logpdf(0) - (height + at_zero - at_median)
    assert ratio == pytest.approx(result.log_bf10, abs=1e-3)
