"""Integrals and quantiles of a parameter whose null value is zero, for many data sets at once."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats, Ints, log_sum
from crossbf.numerics.quadrature import LogIntegrand, log_integrate
from crossbf.numerics.quantiles import SCORES, grid_over_mass, quantile_tables

# Here u - exp(-u) is -40, so nothing is left out between zero and the first point.
_NEAREST = -3.6


def log_integrate_side(
    log_integrand: LogIntegrand,
    side: int,
    width: ArrayLike,
    reach: ArrayLike,
    tolerance: float = 1e-9,
) -> tuple[Floats, Floats]:
    """Integrate each row over the positive or the negative numbers, or over all if `side` is 0.

    Each half-line is integrated on its own, so that a far tail keeps its relative error.

    Parameters
    ----------
    log_integrand
        Takes points, and the row that each belongs to.
    width
        For each row, about the width of the integrand's narrowest feature near zero.
    reach
        For each row, a distance from zero beyond which the integrand is negligible.

    Returns
    -------
    The log of each row's integral, and its error.
    """
    widths, reaches = np.broadcast_arrays(np.atleast_1d(width), np.atleast_1d(reach))
    signs = np.array([side] if side else [-1, 1])

    def stretched(u: Floats, half_line: Ints) -> Floats:
        # Points are even in log |x| far out, and crowd doubly exponentially toward zero.
        row, which = np.divmod(half_line, signs.size)
        crowding = np.exp(-u)
        log_size = np.log(widths)[row] + u - crowding
        return log_integrand(signs[which] * np.exp(log_size), row) + log_size + np.log1p(crowding)

    farthest = np.repeat(np.log(reaches / widths + math.e), signs.size)
    values, errors = log_integrate(stretched, _NEAREST, farthest, tolerance)
    return log_sum(values.reshape(-1, signs.size).T, errors.reshape(-1, signs.size).T)


def log_prior_share(side: int) -> float:
    """The log of what a prior that is symmetric about zero gives to that side."""
    return math.log(0.5) if side else 0.0


def medians_and_intervals(
    log_density: Callable[[Floats], Floats], centre: Floats, width: Floats, reach: float
) -> Floats:
    """The median and the ends of the central 95% interval, as a row for each density.

    `log_density` takes an array of shape (densities, points), and may lack its constant. Each has
    its mass within `reach` of its `centre`, and a peak that is roughly `width` wide.
    """

    def at(stretch: Floats) -> Floats:
        return centre[:, None] + width[:, None] * np.sinh(stretch)

    end = np.arcsinh(reach / width)
    grid = grid_over_mass(lambda u: log_density(at(u)) + np.log(np.cosh(u)), -end, end)
    _, tables = quantile_tables(*grid)
    wanted = ndtri(MEDIAN_AND_INTERVAL)
    return at(np.array([np.interp(wanted, SCORES, table) for table in tables]))
