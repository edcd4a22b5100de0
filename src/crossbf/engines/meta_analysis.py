"""The evidence in several studies of one effect.

The studies' true effects are normal around a mean. That mean is 0 or has a Cauchy prior. Their SD,
the heterogeneity, is 0 (a fixed effect) or has an inverse gamma prior of shape 1 (random effects).

References
----------
Gronau, Heck, Berkhout, Haaf and Wagenmakers (2021). Advances in Methods and Practices in
Psychological Science 4(3).
Rouder and Morey (2011). Psychonomic Bulletin & Review 18, 682-689.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from crossbf.engines.effect_size import EffectPosterior
from crossbf.engines.peak import tabulate_peak
from crossbf.engines.ttest.jzs import observed_effect
from crossbf.engines.ttest.noncentral import NoncentralT
from crossbf.model.priors import log_cauchy
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints, log_average
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate
from crossbf.numerics.signed import log_integrate_side, log_prior_share

HETEROGENEITY_SCALE = 0.15
Pooling = Literal["averaged", "fixed", "random"]
# Log values with their errors, each of shape (meta-analyses,).
ModelAverage = tuple[Floats, Floats]
# How many standard errors beyond the studies the mean's likelihood is negligible.
_TAIL = 40.0
_KNOT_STEP = 0.25


class Studies:
    """Effects with normal errors. Both arrays have the shape (meta-analyses, studies).

    `shown` has what each study says alone, where that is not what is pooled.
    """

    def __init__(self, effects: Floats, errors: Floats, *, shown: "Studies | None" = None) -> None:
        self.effects, self.errors, self.shown = effects, errors, shown
        self.count = effects.shape[1]
        self.likelihood_error = 0.0

    def first(self, count: int) -> "Studies":
        """The first so many studies."""
        return Studies(self.effects[:, :count], self.errors[:, :count])

    def log_likelihood(self, mean: Floats, sd: Floats | float, row: Ints | int) -> Floats:
        """The log likelihood of each mean and SD of the true effects, in that row's studies."""
        row = row if len(self.effects) > 1 else 0  # a number spares a look-up for each point
        each = (self._log_density(mean, sd, (row, study)) for study in range(self.count))
        return reduce(np.add, each)

    def _log_density(self, mean: Floats, sd: Floats | float, at: tuple[Ints | int, int]) -> Floats:
        variance = np.square(self.errors[at]) + np.square(sd)
        return -0.5 * (np.square(self.effects[at] - mean) / variance + np.log(variance) + LOG_2PI)


class StudiesOfT(Studies):
    """t statistics, with an array of `sizes` for the one sample or for each of the two groups.

    `effects` and `errors` are then Cohen's d and its approximate standard error. They place the
    integrals and draw the forest plot, and the likelihood is exact.
    """

    def __init__(self, t: Floats, sizes: Floats) -> None:
        self.t, self.sizes = t, sizes
        self.n, self.df = 1 / (1 / sizes).sum(axis=0), (sizes - 1).sum(axis=0)
        super().__init__(*observed_effect(t, self.n, self.df))
        self._noncentral = NoncentralT(self.df)
        self.likelihood_error = self.count * self._noncentral.error

    def first(self, count: int) -> "StudiesOfT":
        return StudiesOfT(self.t[:, :count], self.sizes[..., :count])

    def _log_density(self, mean: Floats, sd: Floats | float, at: tuple[Ints | int, int]) -> Floats:
        # A normal true effect only widens the numerator of t, which leaves a scaled noncentral t.
        widening = np.sqrt(1 + self.n[at] * np.square(sd))
        noncentrality = np.sqrt(self.n[at]) * mean / widening
        return self._noncentral.log_density(self.t[at] / widening, noncentrality, at) - np.log(
            widening
        )


def log_heterogeneity_prior(log_sd: ArrayLike, scale: float) -> Floats:
    """The density of the log of the heterogeneity, which itself is InvGamma(1, scale)."""
    log_ratio = math.log(scale) - np.asarray(log_sd)
    return log_ratio - np.exp(log_ratio)


@dataclass(frozen=True)
class MetaAnalysis:
    """The four models of some studies. A `side` of 1 or -1 is the sign of a nonzero mean."""

    studies: Studies
    scale: float
    heterogeneity_scale: float = HETEROGENEITY_SCALE
    side: int = 0

    def log_marginal_likelihood(self, has_effect: bool, pooling: Pooling) -> ModelAverage:
        """The evidence for one model or, if "averaged", for an even mixture of fixed and random."""
        if pooling == "averaged":
            return log_average(
                self.log_marginal_likelihood(has_effect, "fixed"),
                self.log_marginal_likelihood(has_effect, "random"),
            )
        if pooling == "fixed":
            return self._fixed_effect if has_effect else self._fixed_null
        return self._random_effect if has_effect else self._random_null

    def log_bf10(self, pooling: Pooling) -> ModelAverage:
        """The log Bayes factor for a mean effect against none."""
        return self._ratio(*(self.log_marginal_likelihood(has, pooling) for has in (True, False)))

    def log_bf_heterogeneity(self) -> ModelAverage:
        """The log Bayes factor for the two random-effects models against the two fixed ones.

        The mean may have either sign here. Otherwise heterogeneity would stand in for a mean on
        the side that was not predicted.
        """
        models = self.two_sided
        return self._ratio(
            log_average(models._random_effect, self._random_null),
            log_average(models._fixed_effect, self._fixed_null),
        )

    @cached_property
    def two_sided(self) -> "MetaAnalysis":
        """The same models, with a mean of either sign."""
        return replace(self, side=0) if self.side else self

    def _ratio(self, model: ModelAverage, against: ModelAverage) -> ModelAverage:
        return model[0] - against[0], model[1] + against[1] + self.studies.likelihood_error

    def mean_posterior(self, pooling: Pooling) -> EffectPosterior:
        """The first meta-analysis's posterior of the mean, under the two-sided prior."""

        def log_density(mean: Floats) -> Floats:
            parts = []
            if pooling != "random":
                parts.append(self.studies.log_likelihood(mean, 0.0, 0))
            if pooling != "fixed":
                parts.append(self._random_likelihood(mean))
            return np.logaddexp.reduce(parts) + log_cauchy(mean, self.scale)

        return tabulate_peak(log_density, self._reach_of_mean)

    @property
    def _reach_of_mean(self) -> float:
        """With one or two studies, random effects leave the mean tails that fall as a power."""
        return float(100 * (self._reach[0] + self.scale))

    @cached_property
    def _random_likelihood(self) -> Callable[[Floats], Floats]:
        """The mean's log likelihood under random effects. It bends only near the fixed effect."""
        weights = self.studies.errors[0] ** -2
        centre, width = np.average(self.studies.effects[0], weights=weights), weights.sum() ** -0.5

        def stretched(mean: Floats) -> Floats:
            return np.arcsinh((mean - centre) / width)

        def log_likelihood(knots: Floats) -> Floats:
            means = centre + width * np.sinh(knots)
            return self._over_heterogeneity(means, np.zeros(knots.size, dtype=int))[0]

        ends = stretched(np.array([-1, 1]) * self._reach_of_mean)
        spline = _interpolated(log_likelihood, *ends)
        return lambda mean: spline(stretched(mean))

    def heterogeneity_posterior(self) -> EffectPosterior:
        """The first meta-analysis's posterior of the log SD, under random effects with a mean."""

        def log_likelihood(log_sd: Floats) -> Floats:
            return self._over_mean(np.exp(log_sd), np.zeros(log_sd.size, dtype=int), side=0)[0]

        lower, (upper,) = self.log_sd_range(np.zeros(1, dtype=int))
        spline = _interpolated(log_likelihood, lower, upper)

        def log_density(log_sd: Floats) -> Floats:
            beyond = np.maximum(log_sd - upper, 0) * self.studies.count
            evidence = spline(np.clip(log_sd, lower, upper)) - beyond
            return evidence + log_heterogeneity_prior(log_sd, self.heterogeneity_scale)

        return tabulate_peak(log_density, max(-lower, upper))

    @cached_property
    def _rows(self) -> Ints:
        return np.arange(len(self.studies.effects))

    @cached_property
    def _reach(self) -> Floats:
        return (np.abs(self.studies.effects) + _TAIL * self.studies.errors).max(axis=1)

    @cached_property
    def _fixed_null(self) -> ModelAverage:
        zeros = np.zeros(self._rows.size)
        return self.studies.log_likelihood(zeros, 0.0, self._rows), zeros

    @cached_property
    def _fixed_effect(self) -> ModelAverage:
        return self._over_mean(np.zeros(self._rows.size), self._rows, self.side)

    @cached_property
    def _random_null(self) -> ModelAverage:
        return self._over_heterogeneity(np.zeros(self._rows.size), self._rows)

    @cached_property
    def _random_effect(self) -> ModelAverage:
        def integrand(log_sd: Floats, row: Ints) -> Floats:
            evidence, _ = self._over_mean(np.exp(log_sd), row, self.side)
            return evidence + log_heterogeneity_prior(log_sd, self.heterogeneity_scale)

        return log_integrate(integrand, *self.log_sd_range(self._rows), INNER_TOLERANCE)

    def _over_mean(self, sd: Floats, row: Ints, side: int) -> ModelAverage:
        """Integrate the mean out, for each SD and the row of studies that goes with it."""

        def integrand(mean: Floats, i: Ints) -> Floats:
            return self.studies.log_likelihood(mean, sd[i], row[i]) + log_cauchy(mean, self.scale)

        smallest_error = np.hypot(self.studies.errors.min(axis=1)[row], sd)
        width = np.minimum(self.scale, smallest_error / math.sqrt(self.studies.count))
        reach = self._reach[row] + _TAIL * sd
        value, error = log_integrate_side(integrand, side, width, reach, INNER_TOLERANCE)
        return value - log_prior_share(side), error

    def _over_heterogeneity(self, mean: Floats, row: Ints) -> ModelAverage:
        """Integrate the SD out, for each mean and the row of studies that goes with it."""

        def integrand(log_sd: Floats, i: Ints) -> Floats:
            likelihood = self.studies.log_likelihood(mean[i], np.exp(log_sd), row[i])
            return likelihood + log_heterogeneity_prior(log_sd, self.heterogeneity_scale)

        return log_integrate(integrand, *self.log_sd_range(row, mean), INNER_TOLERANCE)

    def log_sd_range(self, row: Ints, mean: Floats | float = 0.0) -> tuple[float, Floats]:
        """Bounds that hold all of the log SD's posterior.

        To the left, the prior falls as exp(-scale / SD), and each study gains at most 1 / SD. To
        the right of the data and the priors' scales, the posterior falls as SD^-(studies + 1).
        """
        count = self.studies.count
        widest = self._reach[row] + np.abs(mean) + self.scale + self.heterogeneity_scale
        lower = math.log(self.heterogeneity_scale / (40 + 4 * count))
        return lower, np.log(widest) + 25 / (count + 1)


def _interpolated(
    function: Callable[[Floats], Floats], lower: float, upper: float
) -> Callable[[Floats], Floats]:
    """Replace a function that is slow, and smooth on the scale of 1, by a spline."""
    from scipy.interpolate import make_interp_spline

    knots = np.linspace(lower, upper, math.ceil((upper - lower) / _KNOT_STEP))
    return make_interp_spline(knots, function(knots), k=7)
