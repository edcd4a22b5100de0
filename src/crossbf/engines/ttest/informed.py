"""A prior on the effect size that says where it lies: a shifted t or normal, or an earlier study.

References
----------
Gronau, Ly and Wagenmakers (2020). The American Statistician 74, 137-143.
Ly, Etz, Marsman and Wagenmakers (2019). Behavior Research Methods 51, 2498-2508.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from crossbf.engines.ttest import jzs
from crossbf.errors import InputError
from crossbf.model.priors import Region
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints, log_normal_mass
from crossbf.numerics.mixtures import log_t_density
from crossbf.numerics.quadrature import log_integrate_pieces

_MAX_T, _MAX_SIZE = 1e6, 1e10
# An integral reaches this many of the likelihood's standard errors past the outermost peak.
_MARGIN = 40


@dataclass(frozen=True)
class Study:
    """A published t, of one sample or of two."""

    t: float
    sizes: tuple[float, ...]

    @classmethod
    def of(cls, numbers: list[float]) -> "Study":
        """Check a user's t, which is followed by one or two sample sizes."""
        t, *sizes = numbers
        whole = all(1 <= size <= _MAX_SIZE and size % 1 == 0 for size in sizes)
        if not (whole and sum(sizes) > len(sizes) and abs(t) <= _MAX_T):
            raise InputError(
                "original must be a study's t and then its sample size, or its two groups' sizes; "
                f"got {numbers}."
            )
        return cls(t, tuple(sizes))

    @property
    def statistics(self) -> tuple[float, float, float]:
        """The study's t, its effective sample size, and its degrees of freedom."""
        return self.t, 1 / sum(1 / n for n in self.sizes), sum(self.sizes) - len(self.sizes)

    def __str__(self) -> str:
        return f"t = {self.t:g}, n = {' and '.join(f'{size:,.0f}' for size in self.sizes)}"


@dataclass(frozen=True)
class Informed:
    """A t prior on the effect size, which is normal for an infinite `df`.

    With an `original` study, the prior is the posterior that this t gives with that study's data.
    """

    location: float
    scale: float
    df: float
    original: Study | None

    def __str__(self) -> str:
        family = {1: "Cauchy", math.inf: "normal"}.get(self.df, f"t({self.df:g})")
        width = "SD" if math.isinf(self.df) else "scale"
        text = f"{family} prior on the effect size, location {self.location:g}"
        text += f", {width} {self.scale:.3g}"
        if self.original:
            text += f", updated by the original study ({self.original})"
        return text

    @property
    def peaks(self) -> list[tuple[float, float]]:
        """The place and the width of the t's peak, and of any original study's likelihood."""
        peaks = [(self.location, self.scale)]
        if self.original:
            peaks.append(jzs.observed_effect(*self.original.statistics))
        return peaks

    def log_density(self, effect: Floats) -> Floats:
        """The log prior density of each effect size."""
        values = self._log_kernel(np.atleast_1d(effect)) - self._log_mass(Region())
        return values.reshape(np.shape(effect))

    def log_evidence(
        self, t: Floats, n: Floats, df: Floats, regions: tuple[Region, ...]
    ) -> tuple[Floats, Floats]:
        """The log Bayes factor of an effect within `regions` against no effect, and its error.

        The arrays are as in `jzs.log_evidence`.
        """

        def integrand(effect: Floats, row: Ints) -> Floats:
            return self._log_kernel(effect) + jzs.log_likelihood(effect, t[row], n[row], df[row])

        edges = [self._edges(region, *jzs.observed_effect(t, n, df)) for region in regions]
        values, errors = zip(
            *(log_integrate_pieces(integrand, edge) for edge in edges), strict=True
        )
        mass = np.logaddexp.reduce([self._log_mass(region) for region in regions])
        null = jzs.log_likelihood(np.zeros_like(t), t, n, df)
        return np.logaddexp.reduce(values) - mass - null, np.max(errors, axis=0)

    def _log_kernel(self, effect: Floats) -> Floats:
        """The log density, which with an original study is not normalised."""
        squared = np.square((effect - self.location) / self.scale)
        if math.isinf(self.df):
            value = -0.5 * (squared + LOG_2PI)
        else:
            value = log_t_density(squared, self.df)
        if self.original:
            value += jzs.log_likelihood(effect, *self.original.statistics)
        return value - math.log(self.scale)

    def _log_mass(self, region: Region) -> float:
        """The log of the kernel's integral over a region."""
        if self.original:
            edges = self._edges(region, *jzs.observed_effect(*self.original.statistics))
            (value,), _ = log_integrate_pieces(lambda effect, _: self._log_kernel(effect), edges)
            return float(value)
        low, high = (np.array([region.lower, region.upper]) - self.location) / self.scale
        if math.isinf(self.df):
            return float(log_normal_mass(low, high))
        # Mirror into the left tail, where the CDF is small and keeps its digits.
        return float(np.log(stdtr(self.df, min(high, -low)) - stdtr(self.df, min(low, -high))))

    def _edges(
        self, region: Region, observed: Floats | float, standard_error: Floats | float
    ) -> Floats:
        """The (tests, pieces + 1) edges that cut a region at each observed effect and each peak."""
        places = np.broadcast_arrays(np.atleast_1d(observed), *(place for place, _ in self.peaks))
        inner = np.sort(np.column_stack(places)).clip(region.lower, region.upper)
        margin = _MARGIN * standard_error
        edges = np.column_stack([inner[:, 0] - margin, inner, inner[:, -1] + margin])
        return edges.clip(region.lower, region.upper)
