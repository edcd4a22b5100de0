"""Whether two runs of a sampler lie in separate modes, of which each has mass that matters."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crossbf.numerics.arrays import Floats, LogDensity

# A mode with less mass than this share of the main one's changes no conclusion.
MIN_RELATIVE_MASS = 0.05
# How far the log density must dip between two modes.
_MIN_DIP = 3.0
# The dip is sought on this many paths, with so many points on each straight leg.
_N_PATHS = 9
_POINTS_A_LEG = 17
# A short run gives a standard deviation only to within this, on the log scale.
_LOG_SPREAD_NOISE = 0.4
# With fewer, the parameters' correlations are too noisy to use.
_MIN_DRAWS_A_PARAMETER = 10


class Chain(NamedTuple):
    """One chain's (draw, parameter) points, and the log density at each, up to a constant."""

    points: Floats
    log_densities: Floats


def has_another_mode(
    chains: list[Chain], searches: Iterable[Chain], log_density: LogDensity
) -> bool:
    """Whether a chain or a search has found a mode beside the one that most chains are in."""
    by_height = sorted(chains, key=lambda chain: chain.log_densities.mean())
    main = by_height.pop(len(chains) // 2)
    with np.errstate(all="ignore"):
        return any(
            _is_another_mode(run, main, log_density)
            for runs in (by_height, searches)
            for run in runs
        )


def _is_another_mode(run: Chain, main: Chain, log_density: LogDensity) -> bool:
    """Whether a run has mass that matters, lies apart from the main one, and has a dip between."""
    main_spread = main.points.std(axis=0)
    log_spread_ratios = np.log(run.points.std(axis=0) / main_spread)
    log_spread_ratios[np.abs(log_spread_ratios) < _LOG_SPREAD_NOISE] = 0
    # A mode's mass is its typical density times its volume.
    log_mass = run.log_densities.mean() - main.log_densities.mean() + log_spread_ratios.sum()
    if not (log_mass > math.log(MIN_RELATIVE_MASS) and _lies_apart(run.points, main.points)):
        return False

    # Each path leads from a point of the run to the corresponding place in the main mode.
    starts = run.points[np.linspace(0, len(run.points) - 1, _N_PATHS).astype(int)]
    offsets = (starts - run.points.mean(axis=0)) / np.exp(log_spread_ratios)
    ends = main.points.mean(axis=0) + offsets
    # A straight path dips between a funnel's neck and its mouth too. One that first moves the
    # parameter which differs most, there the scale, does not.
    farthest = np.abs((ends - starts).mean(axis=0) / main_spread).argmax()
    corners = starts.copy()
    corners[:, farthest] = ends[:, farthest]
    straight, bent = _dips([starts, ends], log_density), _dips([starts, corners, ends], log_density)
    return bool(np.mean(np.minimum(straight, bent) > _MIN_DIP) > 0.5)


def _dips(corners: list[Floats], log_density: LogDensity) -> Floats:
    """How far the log density falls below both ends of each path.

    Each of the `corners` has shape (paths, parameters).
    """
    points = np.concatenate([np.linspace(a, b, _POINTS_A_LEG) for a, b in pairwise(corners)])
    heights = log_density(points.reshape(-1, points.shape[2])).reshape(points.shape[:2])
    return np.minimum(heights[0], heights[-1]) - heights.min(axis=0)


def _lies_apart(points: Floats, main: Floats) -> bool:
    """Whether most points lie beyond all the main run's, along Fisher's linear discriminant."""
    spread = main.std(axis=0)
    direction = (points.mean(axis=0) - main.mean(axis=0)) / spread
    if len(main) >= _MIN_DRAWS_A_PARAMETER * len(spread):
        direction = np.linalg.lstsq(np.atleast_2d(np.corrcoef(main.T)), direction)[0]
    direction /= spread
    return bool(np.median(points @ direction) > np.max(main @ direction))
