"""The Savage-Dickey ratio for a t-test: the effect size's prior over its posterior density at 0.

Nothing is smoothed. The prior density is the Cauchy's formula, and the posterior's is the mean
over draws of a term: the density at 0 given g and beta_0 (Gelfand and Smith 1990).

That mean is carried by the g and beta_0 that go with an effect of 0, whose distribution is known.
So one can tell how much of it a sampler has missed, which the draws alone never show.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_ndtr, logsumexp, softmax

from crossbf.bridge import diagnostics
from crossbf.engines.bounded import Nuisance, log_sigma_range
from crossbf.model.priors import log_cauchy, log_sigma_prior
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints
from crossbf.numerics.quadrature import log_integrate
from crossbf.records import Diagnostics, FromDraws

# An estimate is unreliable with a larger error, or if the draws missed a larger share of the mean.
_MAX_MCSE = 0.1
_MAX_UNSEEN = 0.05
# With this relative variance of its terms, a seed of the default length has an MCSE near 0.035.
_MAX_TERM_VARIANCE = 4.0
# The grid over g and beta_0, which reaches this many standard errors to each side of the mean.
_G_POINTS, _MEAN_POINTS, _MEAN_MARGIN = 40, 15, 5
# The tolerance of each draw's integral over sigma. Its error is about the square of this.
_SIGMA_TOLERANCE = 1e-2


@dataclass(frozen=True)
class DensityRatio:
    """The Savage-Dickey estimator for a t-test's groups, in units of their pooled SD.

    `sizes`, `means` and `x` have an element for each group, and `x` is the multiple of the effect
    in its mean. `scale` and `side` describe the effect's Cauchy prior, as `Region.side` does.
    """

    sizes: Floats
    means: Floats
    x: Floats
    scale: float
    side: int
    nuisance: Nuisance

    def estimate(self, g: Floats, beta_0: Floats, sampling: Diagnostics) -> FromDraws:
        """Estimate log BF10 from the (chain, draw) values of g and beta_0."""
        log_terms = self._log_terms(g.ravel(), beta_0.ravel())
        terms = np.exp(log_terms - log_terms.max()).reshape(g.shape)
        log_posterior = log_terms.max() + np.log(terms.mean())
        mcse = float(np.sqrt(np.log1p(diagnostics.relative_variance(terms))))
        pareto_k = diagnostics.pareto_k(terms)
        at_zero, weight = self._given_no_effect
        unseen = weight[at_zero > log_terms.max()].sum()

        problems = sampling.problems
        if mcse > _MAX_MCSE or pareto_k > diagnostics.MAX_PARETO_K or unseen > _MAX_UNSEEN:
            problems += ("Zero lies so far in the posterior's tail that the draws miss it.",)
        judged = replace(sampling, pareto_k=pareto_k, problems=problems)
        return FromDraws(float(self._log_prior - log_posterior), mcse, judged)

    def reaches(self, log_bf10: float) -> bool:
        """Whether draws can estimate a Bayes factor of this size."""
        at_zero, weight = self._given_no_effect
        second_moment = logsumexp(at_zero, b=weight) + log_bf10 - self._log_prior
        return bool(second_moment <= math.log1p(_MAX_TERM_VARIANCE))

    @property
    def _log_prior(self) -> float:
        """The log prior density at zero, which is doubled for a prior on one side."""
        return float(log_cauchy(0.0, self.scale) + abs(self.side) * np.log(2))

    @property
    def _df(self) -> float:
        return self.sizes.sum() - self.sizes.size

    @cached_property
    def _given_no_effect(self) -> tuple[Floats, Floats]:
        """The log terms on a grid over g and beta_0, and its weights given an effect of 0."""
        # Given an effect of 0, 1 / g is exponential. These are its evenly spaced quantiles.
        g = -0.5 * self.scale**2 / np.log((np.arange(_G_POINTS) + 0.5) / _G_POINTS)
        beta_0, n = np.zeros(1), self.sizes.sum()
        if self.sizes.size == 2:
            bounds = self.nuisance.lower, self.nuisance.upper
            centre = np.clip([self.sizes @ self.means / n], *bounds)
            margin = _MEAN_MARGIN * np.sqrt(self._ss_null(centre) / (n * (n - 1)))
            low, high = np.clip(np.concatenate([centre - margin, centre + margin]), *bounds)
            beta_0 = np.linspace(low, high, _MEAN_POINTS)
        ss = self._ss_null(beta_0)
        weight = softmax(self._over_sigma(ss, ss))
        log_terms = self._log_terms(np.tile(g, beta_0.size), np.repeat(beta_0, g.size))
        return log_terms, np.repeat(weight / g.size, g.size)

    def _ss_null(self, beta_0: Floats) -> Floats:
        """The residual sum of squares without an effect, at each beta_0."""
        return self._df + np.square(self.means - beta_0[:, None]) @ self.sizes

    def _log_terms(self, g: Floats, beta_0: Floats) -> Floats:
        """The log posterior density of an effect of 0, given each pair of g and beta_0."""
        precision = self.sizes @ np.square(self.x) + 1 / g
        # Given sigma too, the effect is normal with this precision and mean `shift / sigma` SDs.
        shift = (self.means - beta_0[:, None]) @ (self.sizes * self.x) / np.sqrt(precision)
        ss_null = self._ss_null(beta_0)
        ss_effect = np.maximum(ss_null - np.square(shift), self._df)
        return (
            0.5 * (np.log(precision) - LOG_2PI)
            + self._over_sigma(ss_null, ss_null)
            - self._over_sigma(ss_effect, ss_null, self.side * shift if self.side else None)
        )

    def _over_sigma(self, ss: Floats, largest: Floats, shift: Floats | None = None) -> Floats:
        """The log likelihood of each residual sum of squares `ss`, with sigma integrated out.

        `largest` bounds the sums of squares. A `shift` keeps only the effects of one sign.
        """
        n, sigma_scale = self.sizes.sum(), self.nuisance.sigma_scale

        def integrand(log_sigma: Floats, row: Ints) -> Floats:
            inverse = np.exp(-log_sigma)
            value = log_sigma_prior(log_sigma, sigma_scale) - n * log_sigma
            value -= 0.5 * ss[row] * np.square(inverse)
            return value if shift is None else value + log_ndtr(shift[row] * inverse)

        bounds = log_sigma_range(n, ss, largest, sigma_scale)
        value, _ = log_integrate(integrand, *bounds, _SIGMA_TOLERANCE)
        return value


def ratio_of(data: Any) -> DensityRatio:
    """The estimator for the data that were given to ttest.stan."""
    sizes, means, x = (np.array(data[name], dtype=float) for name in ("size", "group_mean", "x"))
    nuisance = Nuisance(data["beta_0_lower"], data["beta_0_upper"], data["sigma_scale"])
    return DensityRatio(sizes, means, x, data["prior_scale"], data["side"], nuisance)


def from_draws(draws: Mapping[str, Floats], sampling: Diagnostics, data: Any) -> FromDraws:
    """Estimate log BF10 from the draws of ttest.stan, their diagnostics and its data."""
    return ratio_of(data).estimate(draws["g[1]"], draws["beta_0"], sampling)
