"""Stan's continuous distributions, computed by SciPy from Stan's own arguments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class Distribution:
    """A distribution of one variable. A symmetric one has the position of its `centre`.

    `translated` turns Stan's arguments into SciPy's: any shapes, the location and the scale.
    """

    scipy: Any
    translated: Callable[..., tuple[Any, ...]] = lambda *same: same
    centre: int | None = None

    def compute(self, method: str, x: Any, arguments: Sequence[Any]) -> Floats:
        """Call a method of SciPy's, such as "logpdf". `x` and the arguments broadcast."""
        return getattr(self.scipy, method)(x, *self.translated(*arguments))

    def support(self, arguments: Sequence[Any]) -> tuple[Floats, Floats]:
        """Give the lowest and the highest value, in the arguments' shape."""
        return self.scipy.support(*self.translated(*arguments))

    def log_mass(self, lower: Any, upper: Any, arguments: Sequence[Any]) -> Floats:
        """Compute the log probability of an interval, in the tail that keeps its digits.

        The ends and the arguments broadcast.
        """
        below = [self.compute("logcdf", end, arguments) for end in (upper, lower)]
        above = [self.compute("logsf", end, arguments) for end in (lower, upper)]
        larger, smaller = np.where(below[1] < above[1], below, above)
        return larger + np.log(-np.expm1(smaller - larger))


def _shape_and_scale(shape: Any, scale: Any) -> tuple[Any, ...]:
    return shape, 0, scale


DISTRIBUTIONS = {
    "normal": Distribution(stats.norm, centre=0),
    "std_normal": Distribution(stats.norm),
    "cauchy": Distribution(stats.cauchy, centre=0),
    "student_t": Distribution(stats.t, centre=1),
    "double_exponential": Distribution(stats.laplace, centre=0),
    "logistic": Distribution(stats.logistic, centre=0),
    "gumbel": Distribution(stats.gumbel_r),
    "skew_normal": Distribution(stats.skewnorm, lambda xi, omega, alpha: (alpha, xi, omega)),
    "exp_mod_normal": Distribution(stats.exponnorm, lambda mu, sd, rate: (1 / (sd * rate), mu, sd)),
    "exponential": Distribution(stats.expon, lambda rate: (0, 1 / rate)),
    "gamma": Distribution(stats.gamma, lambda shape, rate: (shape, 0, 1 / rate)),
    "inv_gamma": Distribution(stats.invgamma, _shape_and_scale),
    "chi_square": Distribution(stats.chi2),
    "inv_chi_square": Distribution(stats.invgamma, lambda df: (df / 2, 0, 0.5)),
    "scaled_inv_chi_square": Distribution(stats.invgamma, lambda df, s: (df / 2, 0, df * s**2 / 2)),
    "lognormal": Distribution(stats.lognorm, lambda mu, sd: (sd, 0, np.exp(mu))),
    "weibull": Distribution(stats.weibull_min, _shape_and_scale),
    "frechet": Distribution(stats.invweibull, _shape_and_scale),
    "rayleigh": Distribution(stats.rayleigh, lambda scale: (0, scale)),
    "loglogistic": Distribution(stats.fisk, lambda scale, shape: (shape, 0, scale)),
    "pareto": Distribution(stats.pareto, lambda least, shape: (shape, 0, least)),
    "pareto_type_2": Distribution(stats.lomax, lambda mu, scale, shape: (shape, mu, scale)),
    "beta": Distribution(stats.beta),
    "beta_proportion": Distribution(stats.beta, lambda mean, n: (mean * n, (1 - mean) * n)),
    "uniform": Distribution(stats.uniform, lambda low, high: (low, high - low)),
    # It repeats itself, so that each full turn has a mass of one.
    "von_mises": Distribution(stats.vonmises, lambda mu, kappa: (kappa, mu)),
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
# The other densities that integrate to one over variables without bounds, by how their names begin.
OF_THE_WHOLE_SPACE = (
    *("multi_normal", "multi_student_t", "multi_gp", "matrix_normal"),
    *("normal_id_glm", "skew_double_exponential"),
)
# The distributions of whole numbers, which no parameter can have, by how their names begin.
DISCRETE = (
    *("bernoulli", "binomial", "beta_binomial", "beta_neg", "neg_binomial", "poisson", "yule"),
    *("categorical", "ordered_", "multinomial", "dirichlet_multi", "hypergeometric", "discrete_"),
)

# The grid has each prior's quantiles at these normal scores, which leave out 1e-12 in each tail.
_NORMAL_SCORES = np.linspace(-7, 7, 4001)
# A smaller probability would be mostly the error of that grid.
_SMALLEST_PROBABILITY = 1e-8


def log_probability_of_order(priors: Sequence[tuple[Distribution, Any]], lower: float) -> float:
    """Compute the log probability that independent draws above `lower` rise in turn.

    Each of `priors` is a distribution with its arguments. The result is NaN if it is too small to
    find.
    """
    shares = stats.norm.cdf(_NORMAL_SCORES)
    grid = np.unique(
        np.maximum(
            lower, [distribution.compute("ppf", shares, prior) for distribution, prior in priors]
        )
    )
    in_order_below = np.ones(len(grid))
    for distribution, arguments in priors:
        masses = np.diff(distribution.compute("cdf", grid, arguments))
        steps = masses / masses.sum() * (in_order_below[1:] + in_order_below[:-1]) / 2
        in_order_below = np.append(0, np.cumsum(steps))
    return math.log(in_order_below[-1]) if in_order_below[-1] > _SMALLEST_PROBABILITY else math.nan
