"""The two-sample test with unequal variances. Given their ratio, it is the usual test."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from crossbf.engines.equivalence import Difference, GivenScales, given_g
from crossbf.engines.ttest import jzs
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.variances import Spreads
from crossbf.model.priors import Region
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quadrature import log_integrate_pieces


class TwoVariances:
    def __init__(self, spreads: Spreads) -> None:
        self.spreads, self.df = spreads, spreads.n.sum() - 2
        self.difference = spreads.means[0] - spreads.means[1]

    @property
    def welch(self) -> dict[str, float]:
        """Welch's t and degrees of freedom, and the sample size that turns t into pooled SDs."""
        parts, n = self.spreads.variances / self.spreads.n, self.spreads.n
        return {
            "t": float(self.difference / math.sqrt(parts.sum())),
            "df": float(parts.sum() ** 2 / (parts**2 / (n - 1)).sum()),
            "n_effective": float(self.spreads.ss.sum() / self.df / parts.sum()),
        }

    def _given(self, log_weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The null's log likelihood, t, and the effective sample size."""
        sizes, ss = np.exp(log_weights) * self.spreads.n, np.exp(log_weights) @ self.spreads.ss
        n = 1 / (1 / sizes).sum(axis=1)
        null = log_weights @ self.spreads.n - np.log(sizes.sum(axis=1))
        null -= (self.df + 1) * np.log(ss + n * self.difference**2)
        return null / 2, self.difference * np.sqrt(n * self.df / ss), n

    def _weighted(self, offsets: Floats) -> tuple[Floats, Floats, Floats]:
        null, t, n = self._given(self.spreads.log_weights(offsets[:, None]))
        equal = self._given(np.zeros((1, 2)))[0]
        return null - equal + self.spreads.log_prior(offsets[:, None]), t, n

    def log_evidence(self, prior: Hypotheses, regions: tuple[Region, ...]) -> tuple[float, float]:
        """Of an effect within `regions`, or of none, against the null with equal variances."""

        def integrand(offsets: Floats, _: Ints) -> Floats:
            weight, t, n = self._weighted(offsets)
            return weight + prior.log_evidence(t, n, np.full_like(t, self.df), regions)[0]

        # Without an effect, either group's variance may have to absorb the difference.
        modes = np.log1p(self.difference**2 / self.spreads.variances) * [-1, 1]
        edges = np.sort([modes[0] - 16, 0, *modes[np.abs(modes) > 1], modes[1] + 16])
        value, error = log_integrate_pieces(integrand, edges[None])
        return float(value[0]), float(error[0])

    def log_bf10(self, prior: Hypotheses) -> tuple[float, float]:
        one, zero = (
            self.log_evidence(prior, regions) for regions in (prior.alternative, prior.nulls)
        )
        return one[0] - zero[0], one[1] + zero[1]

    def in_data_units(self, scale: float, unit: float) -> Difference:
        """The difference of the means, under a Cauchy prior of that scale on the effect size."""

        def given(points: Floats) -> GivenScales:
            log_g, offsets = points.T
            weight, _, n = self._weighted(offsets)
            ss = np.exp(self.spreads.log_weights(offsets[:, None])) @ self.spreads.ss
            posterior = given_g(log_g, self.difference, n, ss, self.df, scale)
            return replace(posterior, log_density=posterior.log_density + weight)

        return Difference(given, 2, self.df + 1, scale, unit)

    def log_likelihood(self, effect: Floats) -> Floats:
        """Of each effect size, with the variances' ratio integrated out, up to a constant."""
        offsets = math.sqrt((2 / (self.spreads.n + 2)).sum()) * np.linspace(-6, 6, 21)
        return logsumexp(
            [
                weight - values[0] + values[1:]
                for weight, t, n in zip(*self._weighted(offsets), strict=True)
                for values in [jzs.log_likelihood(np.append(0, effect), t, n, self.df)]
            ],
            axis=0,
        )
