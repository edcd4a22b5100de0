"""The evidence in a correlation, under a beta prior on rho that is stretched to (-1, 1).

Everything is a function of Fisher's z = atanh(rho), in which a correlation near 1 keeps its digits.

References
----------
Ly, Verhagen and Wagenmakers (2016). Journal of Mathematical Psychology 72, 19-32.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, hyp2f1

from crossbf.engines.effect_size import EffectPosterior
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise
from crossbf.numerics.signed import log_integrate_side, log_prior_share, medians_and_intervals

SCALES = {"medium": 1 / 3, "wide": 1 / math.sqrt(3), "ultrawide": 1.0}
# A correlation beyond this is 1 but for rounding.
PERFECT = 1 - 1e-13
# From this c on, the hypergeometric series has converged within as many terms.
_SERIES_TERMS = 30
# Pearson's likelihood is negligible this far out in z, even for three pairs.
_REACH = 60.0
_ROWS_AT_ONCE = 200


def pearson(x: Floats, y: Floats, names: list[str]) -> float:
    """Pearson's r of complete pairs. `names` are used in error messages."""
    if x.size < 3:
        raise InputError(f"A correlation needs at least three complete pairs; got {x.size}.")
    for name, values in zip(names, (x, y), strict=True):
        if is_rounding_noise(np.ptp(values), values):
            raise InputError(f"{name} is constant, so it has no correlation with anything.")
    r = float(standardise(x)[0] @ standardise(y)[0]) / (x.size - 1)
    if abs(r) > PERFECT:
        raise InputError(
            f"{' and '.join(names)} lie exactly on a line (r = {r:.0f}): "
            "one is computed from the other, and there is nothing to test."
        )
    return r


def _log_cosh(z: ArrayLike) -> Floats:
    # This form keeps its digits near 0. From 20 on, log cosh rises as |z| does.
    size = np.abs(z)
    curved = np.minimum(size, 20)
    return np.log1p(2 * np.square(np.sinh(curved / 2))) + (size - curved)


def _hypergeometric(c: Floats, x: Floats) -> Floats:
    """2F1(1/2, 1/2; c; x). SciPy's overflows near 1 for a large c, where the series is short."""
    k = np.arange(_SERIES_TERMS)
    largest_terms = np.cumprod((k + 0.5) ** 2 / ((max(c.min(), _SERIES_TERMS) + k) * (k + 1)))
    total = np.ones_like(x)
    for j in k[largest_terms > 1e-17][::-1]:
        total = 1 + total * x * ((j + 0.5) ** 2 / (j + 1) / (c + j))
    small = np.broadcast_to(c < _SERIES_TERMS, x.shape)
    total[small] = hyp2f1(0.5, 0.5, np.broadcast_to(c, x.shape)[small], x[small])
    return total


def log_stretched_beta(z: ArrayLike, scale: float) -> Floats:
    """The log density of rho, at rho = tanh(z)."""
    return -2 * (1 / scale - 1) * _log_cosh(z) - betaln(0.5, 1 / scale)


@dataclass(frozen=True)
class ObservedCorrelations(ABC):
    """Observed correlations `r`, each of `n` pairs. Both have the shape (correlations,)."""

    r: Floats
    n: Floats

    @abstractmethod
    def log_likelihood(self, z: Floats, row: Ints) -> Floats:
        """The log likelihood of each z for the correlation in its row, less that of z = 0."""

    @abstractmethod
    def coefficient(self, z: Floats) -> Floats:
        """The population's coefficient, where rho is tanh(z)."""

    def _reach(self, scale: float) -> float:
        return _REACH

    def _log_posterior(self, z: Floats, row: Ints, scale: float) -> Floats:
        return self.log_likelihood(z, row) + log_stretched_beta(z, scale) - 2 * _log_cosh(z)

    def log_bf10(self, scale: float, side: int) -> tuple[Floats, Floats]:
        """Log Bayes factors and errors, for that sign or for either if `side` is 0."""
        value, error = log_integrate_side(
            lambda z, row: self._log_posterior(z, row, scale),
            side,
            width=(self.n + 2 / scale) ** -0.5,
            reach=self._reach(scale),
        )
        return value - log_prior_share(side), error

    def estimates(self, scale: float) -> Floats:
        """Each coefficient's posterior median and 95% interval, under the two-sided prior."""
        # Prior and likelihood are both close to normal in z, which places the grid.
        precision = self.n + 2 / scale
        centre = np.arctanh(np.clip(self.r, -PERFECT, PERFECT)) * self.n / precision

        def of_rows(rows: Ints) -> Floats:
            log_density = partial(self._log_posterior, row=rows[:, None], scale=scale)
            return medians_and_intervals(log_density, centre[rows], precision[rows] ** -0.5, _REACH)

        batches = np.array_split(np.arange(self.r.size), math.ceil(self.r.size / _ROWS_AT_ONCE))
        return self.coefficient(np.vstack(list(map(of_rows, batches))))


class Pearson(ObservedCorrelations):
    """Pearson's correlations. For a partial correlation, `n` is less by the number of controls.

    References
    ----------
    Kucharsky, Wagenmakers, van den Bergh and Ly (2023). Analytic posterior distribution and Bayes
    factor for Pearson partial correlations.
    """

    @cached_property
    def _observed(self) -> tuple[Floats, Floats]:
        z = np.arctanh(self.r)
        return z, _log_cosh(z)

    @cached_property
    def _at_zero(self) -> Floats:
        return _hypergeometric(self.n - 0.5, np.full(self.n.shape, 0.5))

    def log_likelihood(self, z: Floats, row: Ints) -> Floats:
        r, n = self.r[row], self.n[row]
        series = _hypergeometric(n - 0.5, (1 + r * np.tanh(z)) / 2) / self._at_zero[row]
        observed, log_cosh = self._observed
        gain = log_cosh[row] - _log_cosh(z - observed[row])
        return (n - 1.5) * gain - 0.5 * _log_cosh(z) + np.log(series)

    def coefficient(self, z: Floats) -> Floats:
        return np.tanh(z)


@dataclass(frozen=True)
class Correlation:
    """One Pearson correlation, of `n` pairs. An effective size need not be whole."""

    r: float
    n: float

    @cached_property
    def _alone(self) -> Pearson:
        return Pearson(np.array([self.r]), np.array([self.n], dtype=float))

    def log_likelihood(self, z: Floats) -> Floats:
        """The log density of r given rho = tanh(z), less that given 0."""
        return self._alone.log_likelihood(z, np.zeros(1, dtype=int))

    def log_bf10(self, scale: float, side: int) -> tuple[float, float]:
        """The log Bayes factor and its error, for rho of that sign, or of either if `side` is 0."""
        value, error = self._alone.log_bf10(scale, side)
        return value.item(), error.item()

    def posterior(self, scale: float) -> EffectPosterior:
        """The posterior of rho, under the unrestricted prior."""
        # Prior and likelihood are both close to normal in z, which places the grid.
        precision = self.n + 2 / scale
        centre, stretch = math.atanh(self.r) * self.n / precision, np.linspace(-1, 1, 2001)
        widths = np.sinh(stretch * np.arcsinh(20 * precision**0.5)) / precision**0.5
        z = np.clip([centre + widths, math.atanh(self.r) + widths], -17, 17)

        def log_density(rho: Floats) -> Floats:
            return self.log_likelihood(np.arctanh(rho)) + log_stretched_beta(np.arctanh(rho), scale)

        return EffectPosterior.on_grid(np.unique(np.tanh(z)), log_density)
