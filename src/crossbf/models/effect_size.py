"""The posterior of an effect size, tabulated."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from crossbf.models.priors import Region
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class EffectSize:
    """A posterior median with its central 95% interval."""

    median: float
    lower: float
    upper: float
    number_format: str = field(default="#.3g", repr=False)

    @classmethod
    def of_draws(cls, draws: Floats) -> "EffectSize":
        median, lower, upper = np.quantile(draws, [0.5, 0.025, 0.975])
        return cls(median, lower, upper, number_format=".3f")

    def as_json(self) -> dict[str, float]:
        return {"median": self.median, "lower": self.lower, "upper": self.upper}

    def __str__(self) -> str:
        median, lower, upper = (
            format(v, self.number_format).rstrip(".") for v in (self.median, self.lower, self.upper)
        )
        return f"{median}, 95% credible interval [{lower}, {upper}]"


@dataclass(frozen=True)
class EffectPosterior:
    """The posterior density on a grid, under the unrestricted prior whatever was tested."""

    effect: Floats
    density: Floats
    cumulative: Floats

    @classmethod
    def on_grid(cls, grid: Floats, log_density: Callable[[Floats], Floats]) -> "EffectPosterior":
        middle = (grid[1:] + grid[:-1]) / 2
        values = log_density(middle)
        density = np.exp(values - values.max())
        mass = density * np.diff(grid)
        return cls(middle, density / mass.sum(), (mass.cumsum() - mass / 2) / mass.sum())

    def quantile(self, probability: float) -> float:
        return float(np.interp(probability, self.cumulative, self.effect))

    def mass(self, region: Region) -> float:
        below, above = np.interp([region.lower, region.upper], self.effect, self.cumulative)
        return float(above - below)

    @property
    def summary(self) -> EffectSize:
        return EffectSize(self.quantile(0.5), self.quantile(0.025), self.quantile(0.975))
