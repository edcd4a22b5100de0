"""The mode of a density over log variances, and the normal approximation there."""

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


def find_mode(log_density: LogDensity, start: Floats) -> Floats:
    """The density's highest point near `start`. Both have shape (dimensions,)."""
    from scipy.optimize import minimize  # slow to import, and most exact results never need it

    if not start.size:
        return start
    steps = _GRADIENT_STEP * np.eye(start.size)
    offsets = np.vstack([np.zeros(start.size), steps, -steps])
    (height,) = log_density(start[None])

    def loss_and_gradient(x: Floats) -> tuple[float, Floats]:
        # One call for all offsets costs far less than SciPy's own differences, a point at a time.
        values = height - log_density(x + offsets)
        forward, backward = values[1:].reshape(2, -1)
        return values[0], (forward - backward) / (2 * _GRADIENT_STEP)

    mode = start
    for _ in range(_MAX_BOXES):
        box = np.column_stack([mode - _BOX_HALF_WIDTH, mode + _BOX_HALF_WIDTH])
        mode = minimize(
            loss_and_gradient,
            mode,
            jac=True,
            method="L-BFGS-B",
            bounds=box,
            options={"ftol": 1e-11},
        ).x
        is_inside = (np.abs(mode[:, None] - box) > 1e-6).all()
        if is_inside:
            break
    return mode


def normal_approximation(log_density: LogDensity, start: Floats) -> tuple[Floats, Floats]:
    """The mode, of shape (d,), and a root of the covariance there, of shape (d, d).

    The root's columns are axes along which the density is uncorrelated at the mode. Both results
    are rounded, so that the last digits, which depend on the order of the rows, move no point.
    """
    mode = find_mode(log_density, start).round(3)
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
