"""The posterior of a t-test's standardised effect size, tabulated."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from crossbf.models.priors import Region, log_cauchy
from crossbf.numerics.arrays import Floats

_POINTS = 601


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

    def quantile(self, probability: float) -> float:
        return float(np.interp(probability, self.cumulative, self.effect))

    def mass(self, region: Region) -> float:
        below, above = np.interp([region.lower, region.upper], self.effect, self.cumulative)
        return float(above - below)

    @property
    def summary(self) -> EffectSize:
        return EffectSize(self.quantile(0.5), self.quantile(0.025), self.quantile(0.975))


def tabulate_posterior(
    log_likelihood: Callable[[Floats], Floats],
    t: float,
    n: float,
    df: float,
    scale: float,
) -> EffectPosterior:
    """Multiply a likelihood by the Cauchy prior, on a grid that is fine wherever mass can sit."""
    observed = t / math.sqrt(n)
    spread = math.sqrt(1 / n + observed**2 / (2 * df))
    # Mass gathers at the observed effect and at the prior's peak.
    centres = [(observed, spread), (0.0, min(scale, spread))]
    stretch = np.linspace(-1, 1, _POINTS)
    reach = abs(observed) + 12 * spread
    # A tight prior on sigma can carry the likelihood's peak far from the observed effect.
    scan = observed * np.geomspace(1e-3, 1e4, 800)
    if abs((peak := scan[log_likelihood(scan).argmax()]) - observed) > 3 * spread:
        centres.append((peak, spread))
        reach += abs(peak)
    grid = np.unique(
        [at + width * np.sinh(stretch * np.arcsinh(reach / width)) for at, width in centres]
    )
    middle = (grid[1:] + grid[:-1]) / 2
    log_density = log_likelihood(middle) + log_cauchy(middle, scale)
    density = np.exp(log_density - log_density.max())
    mass = density * np.diff(grid)
    return EffectPosterior(middle, density / mass.sum(), (mass.cumsum() - mass / 2) / mass.sum())
