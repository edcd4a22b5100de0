"""Tabulate a posterior whose place and width are not known beforehand."""

from collections.abc import Callable

import numpy as np

from crossbf.engines.effect_size import EffectPosterior
from crossbf.numerics.arrays import Floats

_SEARCH_POINTS, _GRID_POINTS = 33, 2001


def tabulate_peak(log_density: Callable[[Floats], Floats], reach: float) -> EffectPosterior:
    """Find the mode within `reach` of zero, and tabulate on a grid that is fine there."""
    lower, upper = -reach, reach
    while True:
        points = np.linspace(lower, upper, _SEARCH_POINTS)
        values = log_density(points)
        best = int(values.argmax())
        around = [max(best - 1, 0), min(best + 1, points.size - 1)]
        lower, upper = points[around]
        if values[best] - values[around].min() < 0.5:  # the peak is wider than the points' step
            break
    mode, width = points[best], (upper - lower) / 2
    stretch = np.linspace(-1, 1, _GRID_POINTS) * np.arcsinh(2 * reach / width)
    grid = np.unique(np.clip(mode + width * np.sinh(stretch), -reach, reach))
    return EffectPosterior.on_grid(grid, log_density)
