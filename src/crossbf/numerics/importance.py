"""Integrals over several log g by quasi-Monte Carlo importance sampling.

The proposal is a product of slices through the posterior's mode, along axes that are uncorrelated
there. It is exact for independent g's, and Sobol points integrate most of what it misses. With
few subjects, an effect's g and its slope's g trade off along a bent ridge; then it is refitted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import exprel, logsumexp, ndtri, softmax

from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.numerics.sobol import COPIES, SobolCopies, relative_error
from crossbf.numerics.transport import Transport

LogDensity = Callable[[Floats], Floats]

_LOG_G_LIMITS = (-40.0, 60.0)
_NODES = np.sinh(np.linspace(-1, 1, 49) * np.arcsinh(30 / 1.5)) * 1.5
_FAITHFUL_DEPTH = 3.0
_FIRST_POINTS = 128
_REFIT_AT = (512, 2048)
_MAX_POINTS = 2**15


@dataclass(frozen=True)
class SliceProposal:
    """`mode + axes @ w`, where each w has the piecewise exponential density `log_height`."""

    mode: Floats
    axes: Floats
    log_height: Floats

    @classmethod
    def fit(cls, log_density: LogDensity, start: Floats) -> "SliceProposal":
        # Rounding keeps the order of the rows from reaching the choice of points.
        mode = find_mode(log_density, start).round(3)
        axes = _find_axes(log_density, mode).round(5)
        points = mode + _NODES[None, :, None] * axes.T[:, None, :]
        values = log_density(np.clip(points, *_LOG_G_LIMITS).reshape(-1, mode.size))
        values = values.reshape(mode.size, -1)
        depth = values.max(axis=1, keepdims=True) - values
        # Away from the mode a slice misses the ridge, so let its tails fall only as a power.
        excess = np.maximum(depth - _FAITHFUL_DEPTH, 0)
        return cls(
            mode, axes, excess - depth - _FAITHFUL_DEPTH * np.log1p(excess / _FAITHFUL_DEPTH)
        )

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        """Points for rows of uniforms, with the proposal's log density at each."""
        width, rise = np.diff(_NODES), np.diff(self.log_height, axis=1)
        rise = np.where(np.abs(rise) < 1e-12, 1e-12, rise)
        mass = np.exp(self.log_height[:, :-1]) * width * exprel(rise)
        total = mass.sum(axis=1, keepdims=True)
        below = (mass.cumsum(axis=1) - mass) / total

        w = np.empty_like(uniform)
        log_density = np.full(len(uniform), -np.log(total).sum() - np.linalg.slogdet(self.axes)[1])
        for axis, u in enumerate(uniform.T):
            piece = np.searchsorted(below[axis], u, side="right") - 1
            share = np.minimum((u - below[axis, piece]) * total[axis] / mass[axis, piece], 1)
            climbed = np.log1p(share * np.expm1(rise[axis])[piece])
            w[:, axis] = _NODES[piece] + width[piece] * climbed / rise[axis, piece]
            log_density += self.log_height[axis, piece] + climbed
        return self.mode + w @ self.axes.T, log_density


@dataclass(frozen=True)
class _RefittedProposal:
    """The bridge's triangular map, fitted to weighted points. It follows a bent ridge."""

    transport: Transport

    @classmethod
    def fit(cls, points: Floats, log_weight: Floats) -> "_RefittedProposal":
        from crossbf.numerics.triangular import TriangularMap  # slow to import, and seldom needed

        weight = softmax(log_weight)
        evenly = (np.arange(len(points)) + 0.5) / len(points)
        resampled = points[np.searchsorted(weight.cumsum(), evenly)]
        return cls(TriangularMap.fit(resampled, 1 / (len(points) * np.square(weight).sum())))

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        z = ndtri(uniform)
        with np.errstate(all="ignore"):
            points, log_det = self.transport.from_normal(z)
        return points, log_det - 0.5 * (np.square(z) + LOG_2PI).sum(axis=1)


def within_limits(points: Floats) -> Any:
    return ((_LOG_G_LIMITS[0] < points) & (points < _LOG_G_LIMITS[1])).all(axis=1)


def weighted_points(
    log_density: Callable[..., Floats],
    proposal: SliceProposal | _RefittedProposal,
    uniform: Floats,
    extra: int = 0,
) -> tuple[Floats, Floats]:
    """Points and their log importance weights. The `extra` last uniforms go to the density."""
    uniform = uniform.reshape(-1, uniform.shape[-1])
    own = uniform.shape[1] - extra
    points, log_proposal = proposal.transform(uniform[:, :own])
    inside = within_limits(points)
    log_weight = np.full(len(points), -np.inf)
    values = log_density(points[inside], *[uniform[inside, own:]] * bool(extra))
    log_weight[inside] = values - log_proposal[inside]
    return points, log_weight


def log_integrate_qmc(
    log_density: Callable[..., Floats],
    start: Floats,
    tolerance: float,
    rng: np.random.Generator,
    extra: int = 0,
) -> tuple[float, float]:
    """The log integral and its standard error. Points double until the error meets `tolerance`.

    A density that is itself an estimate takes `extra` uniforms a point, and is smooth without them.
    """
    proposal: SliceProposal | _RefittedProposal = SliceProposal.fit(log_density, start)
    refits = list(_REFIT_AT)
    while True:
        sobol = SobolCopies(start.size + extra, rng)
        sums, count = np.full(COPIES, -np.inf), 0
        while True:
            more = max(count, _FIRST_POINTS)
            points, log_weight = weighted_points(log_density, proposal, sobol.take(more), extra)
            sums = np.logaddexp(sums, logsumexp(log_weight.reshape(COPIES, more), axis=1))
            count += more
            error = relative_error(softmax(sums))
            if error <= tolerance or count >= _MAX_POINTS:
                return float(logsumexp(sums) - np.log(COPIES * count)), error
            if refits and count >= refits[0] and error > 2 * tolerance:
                break
        # This far from the tolerance, a better proposal is cheaper than more points.
        proposal = _RefittedProposal.fit(points, log_weight)
        refits.pop(0)


def find_mode(log_density: LogDensity, start: Floats) -> Floats:
    from scipy.optimize import minimize  # slow to import, and most exact results never need it

    step = 1e-3
    offsets = step * np.vstack([np.zeros(start.size), np.eye(start.size), -np.eye(start.size)])
    height = log_density(start[None])[0]

    def objective(x: Floats) -> tuple[float, Floats]:
        values = height - log_density(x + offsets)
        forward, backward = values[1:].reshape(2, -1)
        return values[0], (forward - backward) / (2 * step)

    # Short leashes keep the first steep steps away from where the algebra runs out of digits.
    mode = start
    for _ in range(10):
        leash = np.column_stack([mode - 6, mode + 6])
        mode = minimize(
            objective, mode, jac=True, method="L-BFGS-B", bounds=leash, options={"ftol": 1e-11}
        ).x
        if (np.abs(mode[:, None] - leash) > 1e-6).all():
            break
    return mode


def _find_axes(log_density: LogDensity, mode: Floats) -> Floats:
    """A root of the covariance at the mode, in which wide coordinates follow narrow ones."""
    step, axis = 0.05, np.eye(mode.size)
    pairs = list(combinations(range(mode.size), 2))
    moves = step * np.vstack([axis, *(axis[i] + axis[j] for i, j in pairs)])
    values = log_density(mode + np.vstack([np.zeros(mode.size), moves, -moves]))
    bends = (2 * values[0] - values[1:].reshape(2, -1).sum(axis=0)) / step**2
    curvature = np.diag(bends[: mode.size])
    for (i, j), bend in zip(pairs, bends[mode.size :], strict=True):
        curvature[i, j] = curvature[j, i] = (bend - bends[i] - bends[j]) / 2

    heights, directions = np.linalg.eigh(curvature)
    covariance = (directions / np.maximum(heights, 0.2)) @ directions.T
    order = np.argsort(np.diag(covariance).round(4), kind="stable")
    axes = np.empty_like(covariance)
    axes[order] = np.linalg.cholesky(covariance[np.ix_(order, order)])
    return axes
