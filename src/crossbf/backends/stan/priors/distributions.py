"""Stan's continuous distributions of one variable, in Stan's parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Family:
    """An edge of the `support` is a number, or as a list the position of an argument.

    A symmetric family has the position of its `centre`.
    """

    frozen: Callable[..., Any]
    support: tuple[float | list[int], float | list[int]] = (-math.inf, math.inf)
    centre: int | None = None


def _positive(frozen: Callable[..., Any]) -> Family:
    return Family(frozen, (0, math.inf))


FAMILIES = {
    "normal": Family(stats.norm, centre=0),
    "std_normal": Family(stats.norm),
    "cauchy": Family(stats.cauchy, centre=0),
    "student_t": Family(stats.t, centre=1),
    "double_exponential": Family(stats.laplace, centre=0),
    "logistic": Family(stats.logistic, centre=0),
    "gumbel": Family(stats.gumbel_r),
    "skew_normal": Family(lambda xi, omega, alpha: stats.skewnorm(alpha, xi, omega)),
    "exp_mod_normal": Family(lambda mu, sd, rate: stats.exponnorm(1 / (sd * rate), mu, sd)),
    "exponential": _positive(lambda rate: stats.expon(scale=1 / rate)),
    "gamma": _positive(lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "inv_gamma": _positive(lambda shape, scale: stats.invgamma(shape, scale=scale)),
    "chi_square": _positive(stats.chi2),
    "inv_chi_square": _positive(lambda df: stats.invgamma(df / 2, scale=0.5)),
    "scaled_inv_chi_square": _positive(lambda df, s: stats.invgamma(df / 2, scale=df * s**2 / 2)),
    "lognormal": _positive(lambda mu, sd: stats.lognorm(sd, scale=np.exp(mu))),
    "weibull": _positive(lambda shape, scale: stats.weibull_min(shape, scale=scale)),
    "frechet": _positive(lambda shape, scale: stats.invweibull(shape, scale=scale)),
    "rayleigh": _positive(lambda scale: stats.rayleigh(scale=scale)),
    "loglogistic": _positive(lambda scale, shape: stats.fisk(shape, scale=scale)),
    "pareto": Family(lambda least, shape: stats.pareto(shape, scale=least), ([0], math.inf)),
    "pareto_type_2": Family(
        lambda mu, scale, shape: stats.lomax(shape, mu, scale), ([0], math.inf)
    ),
    "beta": Family(stats.beta, (0, 1)),
    "beta_proportion": Family(lambda mean, n: stats.beta(mean * n, (1 - mean) * n), (0, 1)),
    "uniform": Family(lambda low, high: stats.uniform(low, high - low), ([0], [1])),
}

# The densities that integrate to one over each of Stan's constrained types.
OF_CONSTRAINT = {
    "Simplex": ["dirichlet"],
    "StochasticRow": ["dirichlet"],
    "StochasticColumn": ["dirichlet"],
    "Correlation": ["lkj_corr"],
    "CholeskyCorr": ["lkj_corr_cholesky"],
    "Covariance": ["inv_wishart", "wishart"],
    "CholeskyCov": ["inv_wishart_cholesky", "wishart_cholesky"],
    "UnitVector": [],
}


def log_mass(distribution: Any, lower: Any, upper: Any) -> Any:
    """Each difference is taken in the tail that keeps its digits."""
    below, above = distribution.cdf(lower), distribution.sf(upper)
    return np.log(
        np.where(below < above, distribution.cdf(upper) - below, distribution.sf(lower) - above)
    )
