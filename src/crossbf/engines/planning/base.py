"""What the plan of any test shares: its critical values, and the simulation of sequential studies.

A Bayes factor rises with its statistic away from one lowest point, so two critical values on each
side settle every outcome. A fixed design then needs only the statistic's distribution.

References
----------
Schönbrodt and Wagenmakers (2018). Psychonomic Bulletin & Review 25, 128-142.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.optimize.elementwise import find_minimum, find_root
from scipy.special import nctdtr

from crossbf.numerics.arrays import Floats

# Statistics are searched by their inverse hyperbolic sine, up to this.
_REACH = 10.0
# The lowest point is found to within this.
_NEAR = 0.025
_STUDIES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Truth:
    """What a plan assumes: groups' means in SDs, or one correlation, or one chance of success.

    `sd` is the uncertainty of the effect.
    """

    values: tuple[float, ...]
    sd: float = 0.0

    @property
    def effect(self) -> float:
        """The one value, the first minus the second, or the highest minus the lowest."""
        first, *others = self.values
        return first - sum(others) if len(others) < 2 else float(np.ptp(self.values))


@dataclass(frozen=True)
class PlannedTest(ABC):
    """A test whose `thresholds` are the logs of the BF10 and the BF01 that count as evidence."""

    thresholds: tuple[float, float]

    @abstractmethod
    def log_bf10(self, statistic: Floats, n: Floats) -> Floats:
        """The log Bayes factor for each statistic and its sample size."""

    @property
    @abstractmethod
    def lowest_side(self) -> int | None:
        """Where the Bayes factor is lowest: 0 if it is symmetric about a statistic of 0.

        It is -1 or 1 if it falls all the way to that side, and None if it has to be searched for.
        """

    @abstractmethod
    def cdf(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        """The chance that the statistic is at most each `critical` value, which has a row an n."""

    @abstractmethod
    def start(self, truth: Truth, studies: int, rng: np.random.Generator) -> Floats:
        """Simulated studies without observations yet: a row each, with its truth and its sums."""

    @abstractmethod
    def observe(self, studies: Floats, n: float, added: float, rng: np.random.Generator) -> Floats:
        """Add observations to those rows in place, which makes n, and return their statistics."""

    def _lowest(self, n: Floats) -> Floats:
        """The inverse hyperbolic sine of the statistic with the lowest Bayes factor, for each n."""
        if self.lowest_side is not None:
            return np.full_like(n, _REACH * self.lowest_side)
        # A point close to each end shows whether the Bayes factor falls all the way there.
        points = np.array([-_REACH, _NEAR - _REACH, 0, _REACH - _NEAR, _REACH])
        best = np.argmin([self.log_bf10(np.full_like(n, np.sinh(x)), n) for x in points], axis=0)
        lowest, inside = points[best], (best > 0) & (best < points.size - 1)
        if inside.any():
            lowest[inside] = find_minimum(
                lambda x, n: self.log_bf10(np.sinh(x), n),
                [points[best[inside] + shift] for shift in (-1, 0, 1)],
                args=(n[inside],),
                tolerances={"xatol": _NEAR},
            ).x
        return lowest

    def critical(self, n: Floats) -> Floats:
        """Four statistics for each n. M1 wins outside the first two, and M0 inside the others."""
        lowest = self._lowest(n)
        floor = self.log_bf10(np.sinh(lowest), n)

        def crossing(target: float, side: int) -> Floats:
            def miss(x: Floats, n: Floats) -> Floats:
                return np.arcsinh(self.log_bf10(np.sinh(x), n) - target)

            edge = np.full_like(n, side * _REACH)
            crossing = np.where(floor >= target, np.sinh(lowest), side * np.inf)
            if (crosses := (floor < target) & (miss(edge, n) > 0)).any():
                bracket = np.sort([lowest[crosses], edge[crosses]], axis=0)
                root = find_root(miss, bracket, args=(n[crosses],), tolerances={"xatol": 1e-8})
                crossing[crosses] = np.sinh(root.x)
            return crossing

        columns = []
        for target in (self.thresholds[0], -self.thresholds[1]):
            above = crossing(target, 1)
            columns += [-above if self.lowest_side == 0 else crossing(target, -1), above]
        return np.column_stack(columns)

    def chances(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        """The chances of evidence for M1 and for M0, as a row for each fixed n."""
        below = self.cdf(truth, n, critical)
        between = below[:, 1::2] - below[:, ::2]
        return np.column_stack([1 - between[:, 0], between[:, 1]]).clip(0, 1)

    def stops(
        self, truth: Truth, looks: Floats, critical: Floats, studies: int, rng: np.random.Generator
    ) -> Floats:
        """The shares of simulated studies that stop for M1 and for M0, as a row for each look."""
        counts = np.zeros((looks.size, 2))
        for done in range(0, studies, _STUDIES_AT_ONCE):
            running = self.start(truth, min(_STUDIES_AT_ONCE, studies - done), rng)
            for i, (n, added) in enumerate(zip(looks, np.diff(looks, prepend=0), strict=True)):
                above = self.observe(running, n, added, rng)[:, None] > critical[i]
                for_m1, for_m0 = above[:, 0] == above[:, 1], above[:, 2] != above[:, 3]
                counts[i] += for_m1.sum(), for_m0.sum()
                running = running[~(for_m1 | for_m0)]
        return counts / studies


def t_cdf(bound: Floats, df: Floats, n: Floats, effect: float, sd: float) -> Floats:
    """The chance that t is at most `bound`, when the effect size is normal with that mean and SD.

    `n` is the effective sample size.
    """
    widened = np.sqrt(1 + n * sd**2)
    shift, bound = effect * np.sqrt(n) / widened, bound / widened
    below = nctdtr(df, shift, bound)
    return np.where(np.isnan(below), bound > shift, below)  # a tail that underflows
