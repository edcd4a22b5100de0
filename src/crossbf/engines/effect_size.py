"""The posterior of an effect size, tabulated."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.model.priors import Region
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats

# The columns in which a table has an estimate.
INTERVAL = ["median", "lower", "upper"]


def estimate_table(estimates: ArrayLike, **labels: list[str]) -> pd.DataFrame:
    """A row for each median and 95% interval, after the columns of its `labels`."""
    table = pd.DataFrame(np.reshape(estimates, (-1, 3)), columns=INTERVAL)
    for place, (name, column) in enumerate(labels.items()):
        table.insert(place, name, column)
    return table


@dataclass(frozen=True)
class EffectSize:
    """A posterior median with its central 95% interval."""

    median: float
    lower: float
    upper: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.median, self.lower, self.upper))

    def as_json(self) -> dict[str, float]:
        return {"median": self.median, "lower": self.lower, "upper": self.upper}

    def __str__(self) -> str:
        # Three digits, and more where they are needed to tell the ends apart.
        digits = 3 + int(np.log10(max(abs(self.median) / (self.upper - self.lower), 1)))
        median, lower, upper = (f"{value:#.{digits}g}".rstrip(".") for value in self)
        return f"{median}, 95% credible interval [{lower}, {upper}]"


@dataclass(frozen=True)
class EffectPosterior:
    """An effect size's posterior, under the unrestricted prior whatever was tested.

    `density` and the distribution function, `cumulative`, are given at each value of `effect`.
    """

    effect: Floats
    density: Floats
    cumulative: Floats

    @classmethod
    def on_grid(cls, grid: Floats, log_density: Callable[[Floats], Floats]) -> "EffectPosterior":
        """Normalise a log density by the midpoint rule, between the sorted points of a grid."""
        middle = (grid[1:] + grid[:-1]) / 2
        values = log_density(middle)
        density = np.exp(values - values.max())
        mass = density * np.diff(grid)
        return cls(middle, density / mass.sum(), (mass.cumsum() - mass / 2) / mass.sum())

    def quantile(self, probability: float) -> float:
        """The effect size below which the posterior has this probability."""
        return float(np.interp(probability, self.cumulative, self.effect))

    def mass(self, region: Region) -> float:
        """The posterior probability of a region."""
        below, above = np.interp([region.lower, region.upper], self.effect, self.cumulative)
        return float(above - below)

    @property
    def summary(self) -> EffectSize:
        """The median and the central 95% interval."""
        return EffectSize(*map(self.quantile, MEDIAN_AND_INTERVAL))
