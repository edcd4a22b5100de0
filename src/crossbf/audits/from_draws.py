"""A hypothesis's Bayes factor from the draws of anova.stan, with algebra of its own.

An order is the share of draws that obey it. Equalities are a Savage-Dickey ratio: the mean over
draws of their density at zero, given g and sigma.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.bridge import diagnostics
from crossbf.model.priors import Region
from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.records import Diagnostics, FromDraws

# An estimate with a larger error is reported as unreliable.
_MAX_MCSE = 0.2
_NUMBERS_AT_ONCE = 2_000_000


def log_mean(terms: Floats) -> tuple[float, float]:
    """The log of the mean of (chain, draw) terms, and its Monte Carlo standard error."""
    if not terms.any():
        return np.nan, np.inf
    error = np.sqrt(np.log1p(diagnostics.relative_variance(terms)))
    # Even if all draws agree, the share is uncertain by a draw or two.
    return float(np.log(terms.mean())), float(max(error, 2 / terms.size))


def hypothesis_from_draws(
    draws: Mapping[str, Floats],
    sampling: Diagnostics,
    data: Mapping[str, Any],
    *,
    equal: list[list[float]],
    greater: list[list[float]],
    log_prior: float,
) -> FromDraws:
    """Estimate a hypothesis's log Bayes factor against the full model.

    Parameters
    ----------
    draws, sampling, data
        Each variable's (chain, draw) values, their diagnostics, and the program's data.
    equal, greater
        The constraints, each as a row of weights on the program's `beta`.
    log_prior
        The log of the hypothesis's prior mass.
    """
    beta = _vector(draws, "beta", data["n_columns"])
    log_density = np.zeros(len(beta))
    if equal:
        beta, log_density = _given_equalities(beta, np.array(equal), draws, data)
    obeys = (beta @ np.reshape(greater, (-1, beta.shape[1])).T > 0).all(axis=1)
    highest = float(log_density.max())
    terms = np.where(obeys, np.exp(log_density - highest), 0)
    value, mcse = log_mean(terms.reshape(draws["sigma"].shape))
    return _unless_too_few(value + highest - log_prior, mcse, sampling)


def margins_from_draws(
    draws: Mapping[str, Floats],
    sampling: Diagnostics,
    data: Mapping[str, Any],
    *,
    weights: Mapping[str, float],
    in_sigmas: bool,
    scale: float,
    regions: list[list[float | None]],
    against: list[list[float | None]],
) -> FromDraws:
    """Estimate the log Bayes factor for a difference in some `regions`, against one in others.

    The difference is the weighted sum of the draws that `weights` name, which may be `in_sigmas`.
    Its prior is Cauchy, with sigma times that `scale`. A region is its two ends, with None for an
    open one.
    """
    sigma = draws["sigma"]
    total = np.sum([weight * draws[name] for name, weight in weights.items()], axis=0)
    difference = sigma * total if in_sigmas else total

    def terms(intervals: list[list[float | None]]) -> Floats:
        ends = np.array(intervals, dtype=float)
        lower, upper = np.where(np.isnan(ends), [-np.inf, np.inf], ends).T[..., None, None]
        prior = (np.arctan(upper / (scale * sigma)) - np.arctan(lower / (scale * sigma))) / np.pi
        return ((lower < difference) & (difference < upper)).any(axis=0) / prior.sum(axis=0)

    (value, error), (other, other_error) = log_mean(terms(regions)), log_mean(terms(against))
    # A draw that falls in one region is missing from the other, so the errors add.
    return _unless_too_few(value - other, error + other_error, sampling)


def as_ends(regions: Iterable[Region]) -> list[list[float | None]]:
    """Write regions as `margins_from_draws` takes them, in a form that JSON can store."""
    ends = ([region.lower, region.upper] for region in regions)
    return [
        [round(end, 12) if math.isfinite(end) else None for end in interval] for interval in ends
    ]


def _unless_too_few(log_bf: float, mcse: float, sampling: Diagnostics) -> FromDraws:
    if mcse > _MAX_MCSE:
        problem = "Too few draws come near this hypothesis: try more draws."
        sampling = replace(sampling, problems=(*sampling.problems, problem))
    return FromDraws(log_bf, mcse, sampling)


def _vector(draws: Mapping[str, Floats], name: str, size: int) -> Floats:
    """The draws of a vector from all chains, of shape (draws, size)."""
    return np.column_stack([draws[f"{name}[{i + 1}]"].ravel() for i in range(size)])


def _given_equalities(
    beta: Floats, equal: Floats, draws: Mapping[str, Floats], data: Mapping[str, Any]
) -> tuple[Floats, Floats]:
    """Condition each draw of `beta` on `equal @ beta = 0`, and give the log density of that event.

    Given a draw's g's and sigma, `beta` is normal, so both follow from that normal.
    """
    x, size, sigma = np.array(data["X"]), np.array(data["size"]), draws["sigma"].ravel()
    gram, score = x.T @ (size[:, None] * x), x.T @ (size * data["cell_mean"])
    log_g = _vector(draws, "log_g", data["n_terms"])[:, np.array(data["term"]) - 1]
    prior_precision = np.pad(np.exp(-log_g), ((0, 0), (1, 0)))  # the intercept's is 0

    conditioned, log_density = np.empty_like(beta), np.empty(len(beta))
    n_batches = math.ceil(len(beta) * gram.size / _NUMBERS_AT_ONCE)
    for batch in np.array_split(np.arange(len(beta)), n_batches):
        posterior_precision = gram + np.eye(len(gram)) * prior_precision[batch, None]
        covariance = np.linalg.solve(posterior_precision, equal.T)  # of beta with the contrasts
        precision = np.linalg.inv(equal @ covariance)  # of the contrasts
        mean = (score @ covariance / sigma[batch, None])[..., None]
        distance = (mean.mT @ precision @ mean).ravel()
        log_det = np.linalg.slogdet(precision).logabsdet
        log_density[batch] = (log_det - distance - len(equal) * LOG_2PI) / 2
        contrasts = (beta[batch] @ equal.T)[..., None]
        conditioned[batch] = beta[batch] - (covariance @ precision @ contrasts)[..., 0]
    return conditioned, log_density
