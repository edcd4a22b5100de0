"""Exact marginal likelihoods when the mean's prior is uniform between two bounds.

This covers the classic one-way recipe and the half-normal t-test. Given g and sigma everything
else is Gaussian, and the bounds only keep part of the mean's conditional posterior.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crossbf.model.priors import log_g_range, log_prior, log_sigma_prior
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints, log_normal_mass
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate

# The classic recipe's mean lies within this many SDs of the sample's.
CLASSIC_BOUND = 6.0


@dataclass(frozen=True)
class Nuisance:
    """The priors on the mean, which is uniform between two bounds, and on sigma, a half-normal.

    Infinite values give the flat, improper priors.
    """

    lower: float = -math.inf
    upper: float = math.inf
    sigma_scale: float = math.inf


@dataclass(frozen=True)
class ConditionalFit:
    """Generalised least squares for the mean at each value of g, with the effects integrated out.

    `log_det` is that of the rows' covariance, and `residual` is their weighted sum of squares. The
    mean's estimate is `centre`, with the variance `sigma**2 / precision`.
    """

    log_det: Floats
    residual: Floats
    centre: Floats
    precision: Floats


@dataclass(frozen=True)
class BoundedEvidence:
    """The log marginal likelihoods with and without the effect, and the error of the first."""

    log_ml1: float
    log_ml0: float
    error: float

    @property
    def log_bf10(self) -> float:
        return self.log_ml1 - self.log_ml0


def classic_evidence(
    sizes: Floats, means: Floats, ss_within: float, scale: float
) -> BoundedEvidence:
    """The evidence in the classic one-way recipe, for a response with mean 0 and SD 1.

    `sizes` and `means` have shape (groups,).
    """

    def given(g: Floats) -> ConditionalFit:
        inflation = 1 + np.outer(g, sizes)
        weight = sizes / inflation
        centre = weight @ means / weight.sum(axis=1)
        residual = ss_within + (weight * np.square(means - centre[:, None])).sum(axis=1)
        return ConditionalFit(np.log(inflation).sum(axis=1), residual, centre, weight.sum(axis=1))

    nuisance = Nuisance(-CLASSIC_BOUND, CLASSIC_BOUND)
    n = sizes.sum()
    return bounded_evidence(given, n, nuisance, scale, squared_effect=n**2 / ss_within)


def log_sigma_range(
    n: float, smallest: Floats, largest: Floats, scale: float
) -> tuple[Floats, Floats]:
    """Bounds that hold log sigma's posterior, if the residual sum of squares is between two values.

    Below its estimate the density falls exponentially, though a half-normal prior can pull it down
    to that prior's `scale`. Above, it falls as a power of sigma, here by 40 on the log scale.
    """
    lower = np.minimum(0.5 * np.log(smallest / (n + 100)), math.log(scale)) - 2
    return lower, 0.5 * np.log(largest) + 40 / max(n - 2, 1)


def bounded_evidence(
    given: Callable[[Floats], ConditionalFit],
    n: float,
    nuisance: Nuisance,
    scale: float,
    squared_effect: float,
) -> BoundedEvidence:
    """Integrate over sigma and g, for a model of `n` rows whose fit is `given` as a function of g.

    `scale` is that of g's prior, and `squared_effect` bounds the square of the standardised effect.
    """

    def log_ml(g: Floats) -> Floats:
        """The log marginal likelihood given each g. At g = 0, it is the null model's."""
        fit = given(g)
        root = np.sqrt(fit.precision)
        below, above = (nuisance.lower - fit.centre) * root, (nuisance.upper - fit.centre) * root

        def integrand(log_sigma: Floats, row: Ints) -> Floats:
            inverse = np.exp(-log_sigma)
            return (
                log_sigma_prior(log_sigma, nuisance.sigma_scale)
                - (n - 1) * log_sigma
                - 0.5 * fit.residual[row] * np.square(inverse)
                + log_normal_mass(below[row] * inverse, above[row] * inverse)
            )

        # A mean that the bounds keep from its estimate adds to the residual.
        largest = fit.residual + np.square(np.clip(0, below, above))
        bounds = log_sigma_range(n, fit.residual, largest, nuisance.sigma_scale)
        constant = 0.5 * (n - 1) * LOG_2PI + math.log(nuisance.upper - nuisance.lower)
        value, _ = log_integrate(integrand, *bounds, INNER_TOLERANCE)
        return value - 0.5 * fit.log_det - np.log(root) - constant

    (value,), (error,) = log_integrate(
        lambda log_g, _: log_prior(log_g, scale) + log_ml(np.exp(log_g)),
        *log_g_range(scale, n, squared_effect),
    )
    return BoundedEvidence(float(value), log_ml(np.zeros(1)).item(), float(error))
