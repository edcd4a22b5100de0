"""The noncentral t density, quick enough to stand inside other integrals.

Its one hard factor is H(x), the integral of s^df exp(-s^2 / 2 + x s) over positive s. Laplace's
method gives most of log H in closed form. What it misses is small and smooth, and is interpolated
from exact integrals, once for each number of degrees of freedom.
"""

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import betaln

from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate

_DEGREES = (12, 24, 48, 96)
ACCURACY = 1e-10
_MOST_KEPT = 100_000


def _missed_by_laplace(place: Floats, power: Floats) -> Floats:
    """The log of H over Laplace's value, but for a constant. `power` is df + 1.

    `place` is x / sqrt(x^2 + 4 power), which runs from -1 to 1.
    """
    squared_mode = power * (1 + place) / (1 - place)
    width = 1 / np.sqrt(power + squared_mode)

    def integrand(steps: Floats, i: Ints) -> Floats:
        log_ratio = steps * width[i]  # of s to its mode
        growth = np.expm1(log_ratio)
        return power[i] * (log_ratio - growth) - 0.5 * squared_mode[i] * np.square(growth)

    # To the left the integrand falls as slowly as s^power.
    lower = -np.minimum(10 + 40 / (power * width), 10 + 300 / np.sqrt(power))
    return log_integrate(integrand, lower, 10.0, INNER_TOLERANCE)[0]


# Each number of degrees of freedom that has been met, with its Chebyshev series of that remainder.
_SERIES: dict[float, Floats] = {}


def series_for(distinct: Floats) -> Floats:
    """The series of each of these degrees of freedom, in the shape (terms, degrees of freedom)."""
    if len(_SERIES) > _MOST_KEPT:
        _SERIES.clear()
    new = np.array([df for df in distinct.tolist() if df not in _SERIES])
    for degree in _DEGREES:
        if not new.size:
            break
        nodes = chebyshev.chebpts1(degree + 1)
        place, power = np.meshgrid(nodes, new + 1, indexing="ij")
        missed = _missed_by_laplace(place.ravel(), power.ravel()).reshape(place.shape)
        fitted = chebyshev.chebfit(nodes, missed, degree)
        _SERIES.update(zip(new.tolist(), fitted.T, strict=True))
        new = new[4 * np.abs(fitted[-2:]).max(axis=0) > ACCURACY]
    each = [_SERIES[df] for df in distinct.tolist()]
    series = np.zeros((max(map(len, each)), len(each)))
    for column, integrals in zip(series.T, each, strict=True):
        column[: integrals.size] = integrals
    return series


def log_beyond_peak(squared_mode: Floats, df: Floats) -> Floats:
    """The log of H's integral over log s, less the log of its integrand at the mode."""
    distinct, positions = np.unique(df, return_inverse=True)
    place = (squared_mode - df - 1) / (squared_mode + df + 1)
    missed = chebyshev.chebval(place, series_for(distinct)[:, positions], tensor=False)
    return missed - 0.5 * np.log(df + 1 + squared_mode)


class NoncentralT:
    """Noncentral t distributions, one for each entry of `df`. `error` bounds a log density's."""

    error = ACCURACY

    def __init__(self, df: Floats) -> None:
        distinct, positions = np.unique(df, return_inverse=True)
        self.df, self._series_of, self._series = (
            df,
            positions.reshape(df.shape),
            series_for(distinct),
        )
        # With this, the density is the central one where the noncentrality is 0.
        central = -betaln(0.5, distinct / 2) - 0.5 * np.log(distinct) + 0.5 * np.log(2)
        self._series[0] += central - chebyshev.chebval(0.0, self._series)

    def log_density(self, t: Floats, noncentrality: Floats, at: tuple[Ints | int, int]) -> Floats:
        """The log density of each `t`, in the distributions that `at` picks from `df`."""
        df = self.df[at]
        power = df + 1
        x = noncentrality * t / np.sqrt(df + np.square(t))
        # The integrand's mode is at s = sqrt(power) exp(angle).
        angle = np.arcsinh(x / (2 * np.sqrt(power)))
        growth = np.exp(angle)
        laplace = power * angle + 0.5 * (x * np.sqrt(power) * growth - np.log1p(np.square(growth)))
        series = self._series[:, self._series_of[at]]
        rest = chebyshev.chebval(np.tanh(angle), series, tensor=False)
        return laplace + rest - 0.5 * (np.square(noncentrality) + power * np.log1p(t * t / df))
