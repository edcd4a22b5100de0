"""The evidence that a difference lies between two margins that are given in the data's units.

The default prior is on the difference over sigma, and sigma's own prior is improper, so no interval
of raw differences has a prior probability. It has one for each sigma. Both hypotheses therefore
keep sigma's prior, and for each sigma cut the Cauchy prior to their own side of the margins. No
prior depends on the data, as it would if the margins were divided by the sample's SD.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from crossbf.engines.effect_size import EffectSize
from crossbf.model.priors import Region, log_bf_given_g, log_cauchy_mass, log_prior
from crossbf.numerics.arrays import (
    MEDIAN_AND_INTERVAL,
    Floats,
    Value,
    log_normal_mass,
    log_quotient,
    log_total,
)
from crossbf.numerics.cubature import log_integral, posterior_nodes
from crossbf.numerics.mixtures import t_mixture_quantile


def outside(margins: Region) -> tuple[Region, ...]:
    """The one or two regions that an interval leaves."""
    sides = Region(upper=margins.lower), Region(lower=margins.upper)
    return tuple(side for side in sides if side.lower < side.upper)


@dataclass(frozen=True)
class GivenScales:
    """A difference's posterior at each of some points of the g's, whose `log_density` is given.

    The difference is normal with that `mean` and the SD `sigma * spread`, and `ss / sigma**2` is
    chi-squared.
    """

    log_density: Floats
    mean: Floats
    spread: Floats
    ss: Floats

    def quantiles(self, mass: Floats, df: int) -> Floats:
        """The median and the 95% interval, if the points have this `mass`."""
        scales = self.spread * np.sqrt(self.ss / df)
        return np.array(
            [t_mixture_quantile(self.mean, scales, mass, df, p) for p in MEDIAN_AND_INTERVAL]
        )


def given_g(
    log_g: Floats, mean: float, n: Floats | float, ss: Floats | float, df: float, scale: float
) -> GivenScales:
    """The posterior of a t-test's difference, whose observed value is `mean`.

    `n` is the effective sample size, and `ss` the sum of squares within groups.
    """
    inflation, explained = n * np.exp(log_g), n * mean**2
    shrinkage = inflation / (1 + inflation)
    return GivenScales(
        log_prior(log_g, scale) + log_bf_given_g(inflation, explained / ss, df + 1, 1),
        shrinkage * mean,
        np.sqrt(shrinkage / n),
        ss + explained / (1 + inflation),
    )


@dataclass(frozen=True)
class Difference:
    """A difference between means with normal errors, and the evidence for bounds on it.

    Parameters
    ----------
    given
        Its posterior at points of the shape (points, `dimensions`).
    df
        The degrees of freedom of sigma's posterior.
    prior_scale
        The scale of its Cauchy prior, in units of sigma.
    unit
        The unit of `given`, in the data's units.
    """

    given: Callable[[Floats], GivenScales]
    dimensions: int
    df: float
    prior_scale: float
    unit: float

    @classmethod
    def of_t(cls, t: float, n: float, df: float, scale: float, sd: float) -> "Difference":
        """The difference that a t-test is about. `n` is the effective sample size."""
        mean = t / math.sqrt(n)
        return cls(lambda at: given_g(at[:, 0], mean, n, df, df, scale), 1, df + 1, scale, sd)

    def against_complement(self, margins: Region) -> Value:
        """The log Bayes factor for a difference within the margins, against one beyond them."""
        return log_quotient(self._log_evidence((margins,)), self._log_evidence(outside(margins)))

    def against_full(self, margins: Region) -> Value:
        """The log Bayes factor for a difference within the margins, against any difference."""
        full = log_integral(lambda points: self.given(points).log_density, self.dimensions)
        return log_quotient(self._log_evidence((margins,)), full)

    def _log_evidence(self, allowed: tuple[Region, ...]) -> Value:
        return log_total(self._log_part(region, allowed) for region in allowed)

    def _log_part(self, region: Region, allowed: tuple[Region, ...]) -> Value:
        """The log of one region's part of the evidence, if the prior is cut to the `allowed`."""
        shape = self.df / 2
        constant = shape * (math.log(shape) - 1) - gammaln(shape)
        ends = np.array([[region.lower], [region.upper]]) / self.unit

        def log_density(points: Floats) -> Floats:
            given, log_precision = self.given(points[:, :-1]), points[:, -1]
            of_sigma = constant + shape * (log_precision - np.expm1(log_precision))
            sigma = np.sqrt(given.ss / self.df) * np.exp(-log_precision / 2)
            in_posterior = log_normal_mass(*(ends - given.mean) / (sigma * given.spread))
            in_prior = log_cauchy_mass(allowed, self.prior_scale * sigma * self.unit)
            return given.log_density + of_sigma + in_posterior - in_prior

        return log_integral(log_density, self.dimensions + 1)

    def estimate(self) -> EffectSize:
        """The posterior median and 95% interval, in the data's units."""
        points, mass = posterior_nodes(
            lambda at: self.given(at).log_density, self.dimensions, np.random.default_rng(0)
        )
        return EffectSize(*(self.unit * self.given(points).quantiles(mass, int(self.df))).tolist())
