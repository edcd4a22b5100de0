"""Integrals over a few log variances, on a grid that is fine around the mode."""

import numpy as np
from scipy.special import logsumexp

from crossbf.numerics.arrays import Floats
from crossbf.numerics.importance import LogDensity, SliceProposal, within_limits

MAX_DIMENSIONS = 3
_REACH = 3.6


def grid_rule(log_density: LogDensity, start: Floats, half: int) -> tuple[Floats, Floats, Floats]:
    """Points, the log volume of each, and 1 for those of the rule with twice the step.

    Each axis has `2 * half + 1` points, spaced as sinh so that they reach 36 SDs.
    """
    shape = SliceProposal.fit(log_density, start)
    index = np.indices([2 * half + 1] * start.size).reshape(start.size, -1).T - half
    step = _REACH / half
    points = shape.mode + 2 * np.sinh(step * index) @ shape.axes.T
    log_volume = np.log(2 * step * np.cosh(step * index)).sum(axis=1)
    inside = within_limits(points)
    coarse = (index % 2 == 0).all(axis=1).astype(float)
    return points[inside], log_volume[inside] + np.linalg.slogdet(shape.axes)[1], coarse[inside]


def log_sum_on_grid(log_terms: Floats, coarse: Floats, dimensions: int) -> tuple[float, float]:
    """The log integral, and its error. Halving the step about squares that of the coarse rule."""
    value = logsumexp(log_terms)
    moved = abs(logsumexp(log_terms, b=coarse) + dimensions * np.log(2) - value)
    return float(value), float(min(moved, moved**1.5) + 1e-8)
