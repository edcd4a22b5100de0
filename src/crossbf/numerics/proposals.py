"""What an importance sample is drawn from.

The first proposal is a product of slices through the posterior's mode, along axes that are
uncorrelated there. It is exact for independent g's, and Sobol points integrate most of what it
misses. With few subjects, an effect's g and its slope's g trade off along a bent ridge. Then a map
is fitted to the points so far.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import exprel, ndtri, softmax

from crossbf.numerics.arrays import LOG_2PI, Bools, Floats, LogDensity
from crossbf.numerics.laplace import normal_approximation
from crossbf.numerics.transport import Transport

# Beyond these, a density is taken to be zero.
_LOG_G_LIMITS = (-40.0, 60.0)
# Where a slice is evaluated, in SDs from the mode: evenly up to about 1.5, then ever wider to 30.
_NODES = np.sinh(np.linspace(-1, 1, 49) * np.arcsinh(30 / 1.5)) * 1.5
# A slice is followed until the log density has fallen by this much.
_FAITHFUL_DEPTH = 3.0
_MOST_FITTING_POINTS = 6000


class Proposal(Protocol):
    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        """Turn (points, dimensions) uniforms into points, with the log density of each."""


@dataclass(frozen=True)
class SliceProposal:
    """The distribution of `mode + axes @ w`, where the coordinates of w are independent.

    Each has a piecewise exponential density. `log_height` has its log at the nodes, with shape
    (dimensions, nodes).
    """

    mode: Floats
    axes: Floats
    log_height: Floats

    @classmethod
    def fit(cls, log_density: LogDensity, start: Floats) -> "SliceProposal":
        """Find the mode from `start`, and evaluate the density along each axis through it."""
        mode, axes = normal_approximation(log_density, start)
        points = mode + _NODES[None, :, None] * axes.T[:, None, :]
        values = log_density(np.clip(points, *_LOG_G_LIMITS).reshape(-1, mode.size))
        values = values.reshape(mode.size, -1)
        depth = values.max(axis=1, keepdims=True) - values
        # Away from the mode a slice misses the ridge, so let its tails fall only as a power.
        excess = np.maximum(depth - _FAITHFUL_DEPTH, 0)
        log_height = excess - depth - _FAITHFUL_DEPTH * np.log1p(excess / _FAITHFUL_DEPTH)
        return cls(mode, axes, log_height)

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        """Turn (points, dimensions) uniforms into points, with the log density of each."""
        width, rise = np.diff(_NODES), np.diff(self.log_height, axis=1)
        rise = np.where(np.abs(rise) < 1e-12, 1e-12, rise)  # it is a divisor below
        mass = np.exp(self.log_height[:, :-1]) * width * exprel(rise)
        total = mass.sum(axis=1, keepdims=True)
        mass_below = (mass.cumsum(axis=1) - mass) / total

        w = np.empty_like(uniform)
        log_constant = -np.log(total).sum() - np.linalg.slogdet(self.axes).logabsdet
        log_density = np.full(len(uniform), log_constant)
        for axis, u in enumerate(uniform.T):
            # Invert the distribution function: find each uniform's piece, then its place in that.
            piece = np.searchsorted(mass_below[axis], u, side="right") - 1
            share = np.minimum((u - mass_below[axis, piece]) * total[axis] / mass[axis, piece], 1)
            risen = np.log1p(share * np.expm1(rise[axis])[piece])
            w[:, axis] = _NODES[piece] + width[piece] * risen / rise[axis, piece]
            log_density += self.log_height[axis, piece] + risen
        return self.mode + w @ self.axes.T, log_density


@dataclass(frozen=True)
class MapProposal:
    """The bridge's triangular map, of points less their `centre` and over their `spread`."""

    centre: Floats
    spread: Floats
    transport: Transport

    @classmethod
    def of_draws(cls, draws: Floats, efficiency: float) -> "MapProposal":
        """Fit it to the latest of some draws, each worth this share of an independent one."""
        from crossbf.numerics.triangular import TriangularMap  # slow to import, and seldom needed

        draws = draws[-_MOST_FITTING_POINTS:]
        centre, spread = draws.mean(axis=0), draws.std(axis=0)
        return cls(centre, spread, TriangularMap.fit((draws - centre) / spread, efficiency))

    @classmethod
    def of_weighted(cls, points: Floats, log_weights: Floats) -> "MapProposal":
        """Fit it to a systematic resample, in which no few points outweigh all the others."""
        weights = softmax(np.minimum(log_weights, _highest_weight(log_weights)))
        count = min(weights.size, _MOST_FITTING_POINTS)
        chosen = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count)
        return cls.of_draws(points[chosen], min(1 / np.square(weights).sum() / count, 1))

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        z = ndtri(uniform)
        with np.errstate(all="ignore"):
            standard, log_det = self.transport.from_normal(z)
        return self.centre + self.spread * standard, self._log_density(z, log_det)

    def log_density(self, points: Floats) -> Floats:
        return self._log_density(*self.transport.to_normal((points - self.centre) / self.spread))

    def _log_density(self, z: Floats, log_det: Floats) -> Floats:
        return log_det - (np.square(z) + LOG_2PI).sum(axis=1) / 2 - np.log(self.spread).sum()


def _highest_weight(log_weights: Floats) -> float:
    """Of n log weights, the one at the place root n from the top."""
    finite = np.sort(log_weights[np.isfinite(log_weights)])
    return float(finite[-int(np.sqrt(finite.size))])


def within_limits(points: Floats) -> Bools:
    """Mark the rows of (points, dimensions) log g at which a density can be evaluated."""
    lowest, highest = _LOG_G_LIMITS
    return ((lowest < points) & (points < highest)).all(axis=1)
