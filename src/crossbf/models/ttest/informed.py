"""A prior on the effect size that says where it lies: a shifted t or normal, or an earlier study.

References
----------
Gronau, Ly and Wagenmakers (2020). The American Statistician 74, 137-143.
Ly, Etz, Marsman and Wagenmakers (2019). Behavior Research Methods 51, 2498-2508.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln, stdtr

from crossbf.errors import InputError
from crossbf.models.priors import Region
from crossbf.models.ttest import jzs
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints, log_normal_mass
from crossbf.numerics.quadrature import log_integrate_pieces


@dataclass(frozen=True)
class Study:
    """A published t, of one sample or of two."""

    t: float
    sizes: tuple[float, ...]

    @classmethod
    def of(cls, numbers: list[float]) -> "Study":
        t, *sizes = numbers
        whole = all(1 <= size <= 1e10 and size % 1 == 0 for size in sizes)
        if not (whole and sum(sizes) > len(sizes) and abs(t) <= 1e6):
            raise InputError(
                "original must be a study's t and then its sample size, or its two groups' sizes; "
                f"got {numbers}."
            )
        return cls(t, tuple(sizes))

    @property
    def statistics(self) -> tuple[float, float, float]:
        """t, the effective sample size, and the degrees of freedom."""
        return self.t, 1 / sum(1 / n for n in self.sizes), sum(self.sizes) - len(self.sizes)

    def __str__(self) -> str:
        return f"t = {self.t:g}, n = {' and '.join(f'{size:,.0f}' for size in self.sizes)}"


@dataclass(frozen=True)
class Informed:
    """With an `original`, the prior is that study's posterior under the rest."""

    location: float
    scale: float
    df: float
    original: Study | None

    def __str__(self) -> str:
        family = {1: "Cauchy", math.inf: "normal"}.get(self.df, f"t({self.df:g})")
        width = "SD" if math.isinf(self.df) else "scale"
        text = f"{family} prior on the effect size, location {self.location:g}"
        text += f", {width} {self.scale:.3g}"
        return text + (f", updated by the original study ({self.original})" * bool(self.original))

    @property
    def peaks(self) -> list[tuple[Any, Any]]:
        """Where each of its factors has mass, and how widely."""
        earlier = [jzs.observed_effect(*self.original.statistics)] if self.original else []
        return [(self.location, self.scale), *earlier]

    def _log_height(self, effect: Floats) -> Floats:
        """The density, but for the constant that an original study brings."""
        squares, df = np.square((effect - self.location) / self.scale), self.df
        if math.isinf(df):
            value = -0.5 * (squares + LOG_2PI)
        else:
            value = -(df + 1) / 2 * np.log1p(squares / df) - betaln(0.5, df / 2) - math.log(df) / 2
        if self.original:
            value += jzs.log_likelihood(effect, *self.original.statistics)
        return value - math.log(self.scale)

    def log_density(self, effect: Any) -> Floats:
        values = self._log_height(np.atleast_1d(effect)) - self._log_mass(Region())
        return values.reshape(np.shape(effect))

    def _log_mass(self, region: Region) -> float:
        if self.original:
            edges = self._edges(region, *self.peaks[1])
            return float(log_integrate_pieces(lambda x, _: self._log_height(x), edges)[0][0])
        low, high = (np.array([region.lower, region.upper]) - self.location) / self.scale
        if math.isinf(self.df):
            return float(log_normal_mass(low, high))
        return float(np.log(stdtr(self.df, min(high, -low)) - stdtr(self.df, min(low, -high))))

    def _edges(self, region: Region, observed: Any, spread: Any) -> Floats:
        places = np.broadcast_arrays(np.atleast_1d(observed), *(place for place, _ in self.peaks))
        inner = np.sort(np.column_stack(places)).clip(region.lower, region.upper)
        edges = np.column_stack([inner[:, 0] - 40 * spread, inner, inner[:, -1] + 40 * spread])
        return edges.clip(region.lower, region.upper)

    def log_evidence(
        self, t: Floats, n: Floats, df: Floats, regions: tuple[Region, ...]
    ) -> tuple[Floats, Floats]:
        """As `jzs.log_evidence`."""

        def integrand(effect: Floats, row: Ints) -> Floats:
            return self._log_height(effect) + jzs.log_likelihood(effect, t[row], n[row], df[row])

        edges = [self._edges(region, *jzs.observed_effect(t, n, df)) for region in regions]
        values, errors = zip(*(log_integrate_pieces(integrand, own) for own in edges), strict=True)
        mass = np.logaddexp.reduce([self._log_mass(region) for region in regions])
        null = jzs.log_likelihood(np.zeros_like(t), t, n, df)
        return np.logaddexp.reduce(values) - mass - null, np.max(errors, axis=0)
