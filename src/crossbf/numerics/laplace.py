"""The mode of a density over log variances, and the normal approximation there."""

from functools import cache
from itertools import combinations

import numpy as np

from crossbf.numerics.arrays import Floats, LogDensity

# The steps of the finite differences.
_GRADIENT_STEP = 1e-3
_CURVATURE_STEP = 0.05
# The search moves within a box, and the box moves on if the search ends at its wall. That keeps
# the first steep steps away from where the algebra runs out of digits.
_BOX_HALF_WIDTH = 6
_MAX_BOXES = 10
# A flatter direction is given this curvature, and so an SD of about 2.2, like log g's prior.
_LEAST_CURVATURE = 0.2
_LEAST_SCALING = 1.0
# In SDs: a mode that keeps three decimals, and one that is good enough for a proposal.
CLOSE, NEAR = 1e-5, 0.1


def find_mode(log_density: LogDensity, start: Floats, tolerance: float = CLOSE) -> Floats:
    """The density's highest point near `start`, to `tolerance` SDs. Both are (dimensions,)."""
    from scipy.optimize import minimize  # slow to import, and most exact results never need it

    if not start.size:
        return start
    steps = _GRADIENT_STEP * np.eye(start.size)
    offsets = np.vstack([np.zeros(start.size), steps, -steps])

    @cache
    def around(*x: float) -> tuple[float, Floats, Floats]:
        """The height, slopes and curvatures. One call costs far less than a point at a time."""
        values = log_density(x + offsets)
        forward, backward = values[1:].reshape(2, -1) - values[0]
        slopes, bends = (forward - backward) / 2, -(forward + backward)
        return values[0], slopes / _GRADIENT_STEP, bends / _GRADIENT_STEP**2

    def loss_and_gradient(z: Floats, origin: Floats, sds: Floats) -> tuple[float, Floats]:
        height, slopes, _ = around(*origin + sds * z)
        return around(*origin)[0] - height, -sds * slopes

    mode = start
    for _ in range(_MAX_BOXES):
        # Some coordinates are far better known than others, so each is measured in its own SDs.
        sds = np.maximum(np.abs(around(*mode)[2]), _LEAST_SCALING).round(1) ** -0.5
        move = sds * (
            minimize(
                loss_and_gradient,
                np.zeros(start.size),
                (mode, sds),
                jac=True,
                method="L-BFGS-B",
                bounds=np.outer(_BOX_HALF_WIDTH / sds, [-1, 1]),
                options={"ftol": 1e-11, "gtol": tolerance},
            ).x
        )
        mode = mode + move
        if (np.abs(move) < _BOX_HALF_WIDTH - 1e-6).all():
            break
    return mode


def normal_approximation(
    log_density: LogDensity, start: Floats, tolerance: float = CLOSE
) -> tuple[Floats, Floats]:
    """The mode, of shape (d,), and a root of the covariance there, of shape (d, d).

    The root's columns are axes along which the density is uncorrelated at the mode. Both results
    are rounded, so that the last digits, which depend on the order of the rows, move no point.
    """
    mode = find_mode(log_density, start, tolerance).round(3)
    curvatures, directions = np.linalg.eigh(_curvature(log_density, mode))
    covariance = (directions / np.maximum(curvatures, _LEAST_CURVATURE)) @ directions.T
    # In this order, the wide coordinates follow the narrow ones.
    order = np.argsort(np.diag(covariance).round(4), kind="stable")
    axes = np.empty_like(covariance)
    axes[order] = np.linalg.cholesky(covariance[np.ix_(order, order)])
    return mode, axes.round(5)


def _curvature(log_density: LogDensity, mode: Floats) -> Floats:
    """Minus the Hessian, from second differences along each axis and each sum of two axes."""
    size, axis = mode.size, np.eye(mode.size)
    pairs = list(combinations(range(size), 2))
    moves = _CURVATURE_STEP * np.vstack([axis, *(axis[i] + axis[j] for i, j in pairs)])
    values = log_density(mode + np.vstack([np.zeros(size), moves, -moves]))
    forward, backward = values[1:].reshape(2, -1)
    second_differences = (2 * values[0] - (forward + backward)) / _CURVATURE_STEP**2
    along_axes, along_sums = np.split(second_differences, [size])
    curvature = np.diag(along_axes)
    for (i, j), along_sum in zip(pairs, along_sums, strict=True):
        curvature[i, j] = curvature[j, i] = (along_sum - along_axes[i] - along_axes[j]) / 2
    return curvature
