"""The evidence in Pearson's r, under a beta prior on rho that is stretched to (-1, 1).

Everything is a function of z = atanh(rho), in which a correlation near 1 keeps its digits.

References
----------
Ly, Verhagen and Wagenmakers (2016). Journal of Mathematical Psychology 72, 19-32.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, hyp2f1

from crossbf.errors import InputError
from crossbf.models.effect_size import EffectPosterior
from crossbf.numerics.arrays import Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise
from crossbf.numerics.quadrature import log_integrate

SCALES = {"medium": 1 / 3, "wide": 1 / math.sqrt(3), "ultrawide": 1.0}
_SERIES_TERMS = 30


def pearson(x: Floats, y: Floats, names: list[str]) -> float:
    """Of complete pairs. `names` are used in error messages."""
    if x.size < 3:
        raise InputError(f"A correlation needs at least three complete pairs; got {x.size}.")
    for name, values in zip(names, (x, y), strict=True):
        if is_rounding_noise(np.ptp(values), values):
            raise InputError(f"{name} is constant, so it has no correlation with anything.")
    r = float(standardise(x)[0] @ standardise(y)[0]) / (x.size - 1)
    if abs(r) > 1 - 1e-13:
        raise InputError(
            f"{' and '.join(names)} lie exactly on a line (r = {r:.0f}): "
            "one is computed from the other, and there is nothing to test."
        )
    return r


def _log_cosh(z: ArrayLike) -> Floats:
    size = np.abs(z)
    small = np.log1p(2 * np.square(np.sinh(np.minimum(size, 1) / 2)))
    return np.where(size < 1, small, np.logaddexp(size, -size) - math.log(2))


def _hypergeometric(c: float, x: ArrayLike) -> Floats:
    """2F1(1/2, 1/2; c; x). SciPy's overflows near 1 for a large c, where the series is short."""
    if c < _SERIES_TERMS:
        return hyp2f1(0.5, 0.5, c, x)
    k = np.arange(_SERIES_TERMS)
    coefficients = np.cumprod([1, *((k + 0.5) ** 2 / ((c + k) * (k + 1)))])
    return np.polynomial.polynomial.polyval(np.asarray(x, dtype=float), coefficients)


def log_prior(z: ArrayLike, scale: float) -> Floats:
    """The density of rho, at tanh(z)."""
    return -2 * (1 / scale - 1) * _log_cosh(z) - betaln(0.5, 1 / scale)


@dataclass(frozen=True)
class Correlation:
    r: float
    n: int

    def log_likelihood(self, z: Floats) -> Floats:
        """The density of r given rho, over that given 0."""
        observed, c = math.atanh(self.r), self.n - 0.5
        series = _hypergeometric(c, (1 + self.r * np.tanh(z)) / 2) / _hypergeometric(c, 0.5)
        gain = _log_cosh(observed) - _log_cosh(z - observed)
        return (self.n - 1.5) * gain - 0.5 * _log_cosh(z) + np.log(series)

    def log_bf10(self, scale: float, side: int) -> tuple[float, float]:
        """For rho of one sign, or of either if `side` is 0, against rho = 0; and its error."""
        signs = np.array([side] if side else [-1, 1])

        def integrand(log_size: Floats, row: Ints) -> Floats:
            z = signs[row] * np.exp(log_size)
            return self.log_likelihood(z) + log_prior(z, scale) - 2 * _log_cosh(z) + log_size

        nearest = np.full(signs.size, -34 - math.log(self.n + 1 / scale))
        values, errors = log_integrate(integrand, nearest, math.log(60))
        return float(np.logaddexp.reduce(values) + abs(side) * math.log(2)), float(errors.max())

    def posterior(self, scale: float) -> EffectPosterior:
        """Of rho, under the unrestricted prior."""
        # Prior and likelihood are both close to normal in z, which places the grid.
        precision = self.n + 2 / scale
        centre, stretch = math.atanh(self.r) * self.n / precision, np.linspace(-1, 1, 2001)
        widths = np.sinh(stretch * np.arcsinh(20 * precision**0.5)) / precision**0.5
        z = np.clip([centre + widths, math.atanh(self.r) + widths], -17, 17)

        def log_density(rho: Floats) -> Floats:
            return self.log_likelihood(np.arctanh(rho)) + log_prior(np.arctanh(rho), scale)

        return EffectPosterior.on_grid(np.unique(np.tanh(z)), log_density)
