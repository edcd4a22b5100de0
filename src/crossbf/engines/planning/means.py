"""A planned t-test or one-way ANOVA, with equal groups."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ncfdtr, softmax

from crossbf.engines.planning.base import PlannedTest, Truth, t_cdf
from crossbf.engines.subsets import log_bf_of_fit
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.informed import Informed
from crossbf.numerics.arrays import Floats


def _means(truth: Truth, z: Floats) -> Floats:
    """The groups' means when the effect is `z` of its SDs from the expected one, as a row each."""
    k = len(truth.values)
    pattern = np.eye(k)[0] if k < 3 else np.divide(truth.values, truth.effect or 1)
    return (truth.effect + truth.sd * z)[:, None] * pattern


@dataclass(frozen=True)
class PlannedMeans(PlannedTest):
    """The statistic is t or, with over two `groups`, the square root of F."""

    groups: int
    prior: Hypotheses

    def log_bf10(self, statistic: Floats, n: Floats) -> Floats:
        k, scale = self.groups, self.prior.scale
        if self.prior.null and not self.prior.informed:
            # With an interval, an integral over the effect is several times as quick as one over g.
            cauchy, test = Informed(0, scale, 1, None), (statistic, n / k, k * (n - 1))
            m1, m0 = (
                cauchy.log_evidence(*test, regions)[0]
                for regions in (self.prior.alternative, self.prior.nulls)
            )
            return m1 - m0
        if k < 3:
            return self.prior.log_bf10(statistic, n / k, k * (n - 1))[0]
        # This is a regression on k - 1 contrasts, whose columns have a variance of 1 / k.
        unexplained = 1 / (1 + np.square(statistic) * (k - 1) / (k * (n - 1)))
        return log_bf_of_fit(unexplained, k * n, k - 1, scale / math.sqrt(k))[0]

    @property
    def lowest_side(self) -> int | None:
        prior = self.prior
        if prior.location or prior.original:
            return None
        if null := prior.null:
            return 0 if len(prior.alternative) == 2 and null.lower == -null.upper else None
        return -prior.alternative[0].side

    def cdf(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        k, n = self.groups, n[:, None]
        df = k * (n - 1)
        if k < 3:
            return t_cdf(critical, df, n / k, truth.effect, truth.sd)
        z = np.linspace(-6, 6, 601) if truth.sd else np.zeros(1)
        shift = (n * k * _means(truth, z).var(axis=1))[:, None]
        bound = np.square(critical.clip(0, 1e150))[..., None]
        below = ncfdtr(k - 1, df[..., None], shift, bound)
        return np.where(np.isnan(below), bound * (k - 1) > shift, below) @ softmax(-(z**2) / 2)

    def start(self, truth: Truth, studies: int, rng: np.random.Generator) -> Floats:
        true_means = _means(truth, rng.standard_normal(studies))
        return np.pad(true_means, ((0, 0), (0, self.groups + 1)))

    def observe(self, studies: Floats, n: float, added: float, rng: np.random.Generator) -> Floats:
        k = self.groups
        true_means, means, ss_within = studies[:, :k], studies[:, k:-1], studies[:, -1]
        gap = true_means + rng.standard_normal(means.shape) / math.sqrt(added) - means
        ss_within += (n - added) * added / n * np.square(gap).sum(axis=1)
        if added > 1:
            ss_within += rng.chisquare(k * (added - 1), len(studies))
        means += gap * added / n
        signal = means @ [1, -1][:k] / math.sqrt(k) if k < 3 else means.std(axis=1, ddof=1)
        return signal * np.sqrt(n * k * (n - 1) / ss_within)
