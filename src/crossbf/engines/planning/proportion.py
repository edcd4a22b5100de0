"""A planned test of a proportion. An uncertain chance of success has a beta distribution."""

from dataclasses import dataclass

import numpy as np

from crossbf.engines.planning.base import PlannedTest, Truth
from crossbf.engines.proportion import Proportions
from crossbf.numerics.arrays import Floats


def _beta_shapes(truth: Truth) -> tuple[float, float]:
    mean = truth.effect
    total = mean * (1 - mean) / truth.sd**2 - 1
    return mean * total, (1 - mean) * total


@dataclass(frozen=True)
class PlannedProportion(PlannedTest):
    """The statistic is the number of successes, standardised as under the `null` chance."""

    null: float
    scale: float
    side: int

    def _spread(self, n: Floats | float) -> Floats:
        return np.sqrt(n * self.null * (1 - self.null))

    def _successes(self, statistic: Floats, n: Floats) -> Floats:
        return n * self.null + statistic * self._spread(n)

    def log_bf10(self, statistic: Floats, n: Floats) -> Floats:
        successes = self._successes(statistic, n).clip(0, n)
        return Proportions(successes, n, self.null).log_bf10(self.scale, self.side)[0]

    @property
    def lowest_side(self) -> int | None:
        return -self.side if self.side or self.null == 0.5 else None

    def cdf(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        from scipy.stats import betabinom, binom  # slow to import

        n = n[:, None]
        most = np.floor(self._successes(critical, n))
        if truth.sd:
            return betabinom.cdf(most, n, *_beta_shapes(truth))
        return binom.cdf(most, n, truth.effect)

    def start(self, truth: Truth, studies: int, rng: np.random.Generator) -> Floats:
        chance = rng.beta(*_beta_shapes(truth), studies) if truth.sd else truth.effect
        return np.column_stack(np.broadcast_arrays(chance, np.zeros(studies)))

    def observe(self, studies: Floats, n: float, added: float, rng: np.random.Generator) -> Floats:
        chance, successes = studies.T
        successes += rng.binomial(int(added), chance)
        return (successes - n * self.null) / self._spread(n)
