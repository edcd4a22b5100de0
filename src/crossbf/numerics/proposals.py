"""What an importance sample is drawn from.

The first proposal is a product of slices through the posterior's mode, along axes that are
uncorrelated there. It is exact for independent g's, and Sobol points integrate most of what it
misses. With few subjects, an effect's g and its slope's g trade off along a bent ridge. Then a map
is fitted to the points so far.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import exprel, ndtri, softmax

from crossbf.numerics.arrays import LOG_2PI, Bools, Floats, Ints, LogDensity
from crossbf.numerics.laplace import CLOSE, NEAR, normal_approximation
from crossbf.numerics.transport import Transport

# Beyond these, a density is taken to be zero.
_LOG_G_LIMITS = (-40.0, 60.0)
# Where a slice is evaluated, in SDs from the mode: evenly up to about 1.5, then ever wider to 30.
_NODES = np.sinh(np.linspace(-1, 1, 49) * np.arcsinh(30 / 1.5)) * 1.5
_ROUGH_NODES = 24 + np.array([-24, -14, -9, -6, -3, 0, 3, 6, 9, 14, 24])
# A slice is followed until the log density has fallen by this much.
_FAITHFUL_DEPTH = 3.0
_MOST_FITTING_POINTS = 3000
# A fit to log weights trusts each point by this power of its weight, down to this depth. It has a
# ridge on all but its constant, and moves a proposal by no more than it can have seen, in SDs.
_TEMPERING, _DEEPEST, _RIDGE, _FLAT = 0.4, 30.0, 50.0, 1e6
_PRECISIONS_A_MOVE, _LONGEST_STEP = (0.25, 2.0), 3.0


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
    def fit(cls, log_density: LogDensity, start: Floats, rough: bool = False) -> "SliceProposal":
        """Find the mode from `start`, and evaluate the density along each axis through it."""
        mode, axes = normal_approximation(log_density, start, NEAR if rough else CLOSE)
        nodes = _NODES[_ROUGH_NODES] if rough else _NODES
        points = mode + nodes[None, :, None] * axes.T[:, None, :]
        values = log_density(np.clip(points, *_LOG_G_LIMITS).reshape(-1, mode.size))
        values = values.reshape(mode.size, -1)
        depth = values.max(axis=1, keepdims=True) - values
        # Away from the mode a slice misses the ridge, so let its tails fall only as a power.
        excess = np.maximum(depth - _FAITHFUL_DEPTH, 0)
        log_height = excess - depth - _FAITHFUL_DEPTH * np.log1p(excess / _FAITHFUL_DEPTH)
        return cls(mode, axes, np.array([np.interp(_NODES, nodes, row) for row in log_height]))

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
class StretchedNormal:
    """So many nearly standard normal scores, whose tails a sinh has stretched.

    A single score is stretched from `start` on. Each one's misfit falls as the fourth power of
    that, so with more of them it moves out, and their sum stays the same.
    """

    size: int
    start: float = 2.0

    @property
    def _width(self) -> float:
        return self.start * max(self.size, 1) ** 0.25

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        scores = self._width * np.sinh(ndtri(uniform) / self._width)
        return scores, self.log_density(scores)

    def log_density(self, scores: Floats) -> Floats:
        stretched = scores / self._width
        z = self._width * np.arcsinh(stretched)
        return -(np.square(z) + LOG_2PI + np.log1p(np.square(stretched))).sum(axis=1) / 2


@dataclass(frozen=True)
class MapProposal:
    """The bridge's triangular map, of points less their `centre` and over their `spread`.

    A map of weighted points has not seen the tails that they missed, so it `stretches` its own.
    """

    centre: Floats
    spread: Floats
    transport: Transport
    stretches: bool = False

    @classmethod
    def of_draws(cls, draws: Floats, efficiency: float) -> "MapProposal":
        """Fit it to the latest of some draws, each worth this share of an independent one."""
        from crossbf.numerics.triangular import TriangularMap  # slow to import, and seldom needed

        draws = draws[-_MOST_FITTING_POINTS:]
        centre, spread = draws.mean(axis=0), draws.std(axis=0)
        return cls(centre, spread, TriangularMap.fit((draws - centre) / spread, efficiency))

    @classmethod
    def of_weighted(cls, points: Floats, log_weights: Floats, stretches: bool) -> "MapProposal":
        """Fit it to a systematic resample, in which no few points outweigh all the others."""
        capped = np.minimum(log_weights, _highest_weight(log_weights))
        count, weights = min(capped.size, _MOST_FITTING_POINTS), softmax(capped)
        chosen = resampled(weights, count)
        fitted = cls.of_draws(points[chosen], min(1 / np.square(weights).sum() / count, 1))
        return replace(fitted, stretches=stretches)

    @np.errstate(all="ignore")
    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        scores = StretchedNormal(self.centre.size)
        z = scores.transform(uniform)[0] if self.stretches else ndtri(uniform)
        standard, log_det = self.transport.from_normal(z)
        return self.centre + self.spread * standard, self._log_density(z, log_det)

    def log_density(self, points: Floats) -> Floats:
        return self._log_density(*self.transport.to_normal((points - self.centre) / self.spread))

    def _log_density(self, z: Floats, log_det: Floats) -> Floats:
        log_det = log_det - np.log(self.spread).sum()
        if self.stretches:
            return log_det + StretchedNormal(self.centre.size).log_density(z)
        return log_det - (np.square(z) + LOG_2PI).sum(axis=1) / 2


@dataclass(frozen=True)
class WithScores:
    """The coordinates of a `first` proposal, if there is one, and then independent `scores`."""

    first: SliceProposal | MapProposal | None
    scores: StretchedNormal

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        for_first, for_scores = np.hsplit(uniform, [uniform.shape[1] - self.scores.size])
        points, of_points = self.first.transform(for_first) if self.first else (for_first, 0)
        scores, of_scores = self.scores.transform(for_scores)
        return np.hstack([points, scores]), of_points + of_scores

    def log_density(self, points: Floats) -> Floats:
        assert isinstance(self.first, MapProposal)
        first, scores = np.hsplit(points, [self.first.centre.size])
        return self.first.log_density(first) + self.scores.log_density(scores)


@dataclass(frozen=True)
class MovedProposal:
    """The distribution of `shift + x @ matrix`, where x comes from an `earlier` proposal."""

    earlier: Proposal
    shift: Floats
    matrix: Floats

    @classmethod
    def toward(cls, earlier: Proposal, points: Floats, log_weights: Floats) -> "MovedProposal":
        """Move a proposal as a normal one would be moved by a quadratic fit to its log weights.

        A fit learns from every point, and so needs far fewer than the weighted moments do.
        """
        is_seen = np.isfinite(log_weights)
        points, log_weights = points[is_seen], log_weights[is_seen]
        centre, root = points.mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(points.T)))
        z = np.linalg.solve(root, (points - centre).T).T
        heights = np.maximum(log_weights - _highest_weight(log_weights), -_DEEPEST)
        trust = len(z) * softmax(_TEMPERING * np.minimum(heights, 0))
        # In its dual form, ridge regression costs the same for any number of squares and products.
        inner = z @ z.T
        kernel = _FLAT + inner + np.square(inner) / 2
        pull = np.linalg.solve(kernel + np.diag(_RIDGE / trust), heights)
        precisions, axes = np.linalg.eigh(np.eye(len(root)) - z.T * pull @ z)
        stretch = axes / np.sqrt(np.clip(precisions, *_PRECISIONS_A_MOVE)) @ axes.T
        step = pull @ z @ stretch @ stretch
        step *= _LONGEST_STEP / max(float(np.linalg.norm(step)), _LONGEST_STEP)
        matrix = np.linalg.solve(root.T, stretch @ root.T)
        return cls(earlier, centre + root @ step - centre @ matrix, matrix)

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        points, log_density = self.earlier.transform(uniform)
        return self.shift + points @ self.matrix, log_density - np.linalg.slogdet(self.matrix)[1]


def resampled(mass: Floats, count: int) -> Ints:
    """The indices of a systematic resample, by weights that sum to 1."""
    return np.searchsorted(mass.cumsum(), (np.arange(count) + 0.5) / count)


def _highest_weight(log_weights: Floats) -> float:
    """Of n log weights, the one at the place root n from the top."""
    finite = np.sort(log_weights[np.isfinite(log_weights)])
    return float(finite[-int(np.sqrt(finite.size))])


def within_limits(points: Floats) -> Bools:
    """Mark the rows of (points, dimensions) log g at which a density can be evaluated."""
    lowest, highest = _LOG_G_LIMITS
    return ((lowest < points) & (points < highest)).all(axis=1)
