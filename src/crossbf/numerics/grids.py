"""The trapezoid rule in a few dimensions, on a grid that is finest around a density's mode."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from crossbf.numerics.arrays import Bools, Floats, LogDensity
from crossbf.numerics.laplace import normal_approximation
from crossbf.numerics.proposals import within_limits

# A point lies 2 sinh(u) SDs from the mode, for evenly spaced u up to this: the last is 36 SDs out.
_MAX_U = 3.6
# Halving the step raises a trapezoid rule's error to a power, which approaches 2 as the step
# shrinks. A lower one is assumed, since these grids are too coarse to be sure of that limit. The
# estimate is still too small if the coarse rule is nearly right by chance: in tests with 16 steps,
# about once in 30, with true errors below 1e-5.
_ERROR_POWER = 1.5
# What comparing two rules cannot see: rounding, and the mass beyond the last point.
_LEAST_ERROR = 1e-8


@dataclass(frozen=True)
class Grid:
    """`points` of shape (points, dimensions), and the log of the volume that each stands for.

    `is_coarse` marks the points of the rule that has twice the step.
    """

    points: Floats
    log_volume: Floats
    is_coarse: Bools

    @classmethod
    def around_mode(cls, log_density: LogDensity, dimensions: int, steps: int) -> "Grid":
        """The grid that takes this many `steps` from the mode, both ways along every axis."""
        mode, axes = normal_approximation(log_density, np.zeros(dimensions))
        index = np.indices([2 * steps + 1] * dimensions).reshape(dimensions, -1).T - steps
        step = _MAX_U / steps
        points = mode + 2 * np.sinh(step * index) @ axes.T
        log_volume = np.log(2 * step * np.cosh(step * index)).sum(axis=1)
        log_volume += np.linalg.slogdet(axes).logabsdet
        return cls(points, log_volume, (index % 2 == 0).all(axis=1)).only(within_limits(points))

    def only(self, kept: Bools) -> "Grid":
        """The same rule without the points that add nothing."""
        return Grid(self.points[kept], self.log_volume[kept], self.is_coarse[kept])

    def log_integral(self, log_values: Floats) -> tuple[float, float]:
        """The log integral of a density with these values at the points, and its error."""
        log_terms, dimensions = log_values + self.log_volume, self.points.shape[1]
        fine = logsumexp(log_terms)
        coarse = logsumexp(log_terms[self.is_coarse]) + dimensions * np.log(2)
        coarse_error = abs(coarse - fine)
        return float(fine), float(min(coarse_error, coarse_error**_ERROR_POWER) + _LEAST_ERROR)
