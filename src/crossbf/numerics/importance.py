"""The importance sampler: Sobol points through a proposal, in copies that give the error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from crossbf.numerics.arrays import Floats
from crossbf.numerics.proposals import MapProposal, Proposal, within_limits
from crossbf.numerics.sobol import COPIES, SharedSobol, SobolCopies, standard_error

# Takes points (point, coordinate) and any further uniforms (point, extra). It gives the log of each
# integrand (point, integral), and whatever it has drawn with the first of them (point, column).
Target = Callable[[Floats, Floats], tuple[Floats, Floats]]


def target_of(log_density: Callable[..., Floats]) -> Target:
    """One log density as a target. It takes further uniforms only if there are any."""

    def target(points: Floats, uniform: Floats) -> tuple[Floats, Floats]:
        values = log_density(points, uniform) if uniform.shape[1] else log_density(points)
        return values[:, None], points[:, :0]

    return target


@dataclass(frozen=True)
class LogIntegral:
    """A log integral, with each copy's own deviation from it.

    Copies are independent, so their spread gives the error, also of a difference.
    """

    value: float
    deviations: Floats

    @property
    def error(self) -> float:
        return standard_error(self.deviations)


class Visits(NamedTuple):
    """Points, and what the target gave there. Each array is (copy, point, column)."""

    points: Floats
    log_target: Floats
    log_proposal: Floats
    draws: Floats

    def joined(self, later: "Visits") -> "Visits":
        return Visits(*(np.hstack(pair) for pair in zip(self, later, strict=True)))


class ImportanceSample:
    """A growing sample of a `target`, which starts with `count` points in each copy.

    The last `extra` uniforms of `sobol` go to the target, and the others to the `proposal`. Without
    `keeps_points` it holds only the weights.
    """

    def __init__(
        self,
        target: Target,
        proposal: Proposal,
        sobol: SobolCopies | SharedSobol,
        count: int,
        extra: int = 0,
        keeps_points: bool = True,
    ) -> None:
        self.target, self.proposal, self.sobol = target, proposal, sobol
        self.extra, self.keeps_points = extra, keeps_points
        self.visits = self._visit(count)

    def _visit(self, count: int) -> Visits:
        uniform = self.sobol.take(count).reshape(COPIES * count, -1)
        for_proposal, for_target = np.hsplit(uniform, [uniform.shape[1] - self.extra])
        points, log_proposal = self.proposal.transform(for_proposal)
        inside = within_limits(points)
        values, drawn = self.target(points[inside], for_target[inside])
        log_target = np.full((len(points), values.shape[1]), -np.inf)
        draws = np.zeros((len(points), drawn.shape[1]))
        log_target[inside], draws[inside] = values, drawn
        points[~inside], log_proposal[~inside] = 0, 0
        kept = points if self.keeps_points else np.empty((len(points), 0))
        parts = (kept, log_target, log_proposal[:, None], draws)
        return Visits(*(part.reshape(COPIES, count, part.shape[1]) for part in parts))

    def add(self, count: int) -> None:
        """Add so many points to each copy."""
        self.visits = self.visits.joined(self._visit(count))

    def refit(self, count: int, stretches: bool = False) -> None:
        """Fit the proposal to the points so far, and start again with so many in each copy."""
        weights = self.log_weights().ravel()
        self.restart(MapProposal.of_weighted(self.points, weights, stretches), count)

    def restart(self, proposal: Proposal, count: int) -> None:
        self.proposal, self.sobol = proposal, SharedSobol(self.sobol.dimension, self.sobol.rng)
        self.visits = self._visit(count)

    @property
    def count(self) -> int:
        """The points in each copy."""
        return self.visits.log_target.shape[1]

    @property
    def points(self) -> Floats:
        return np.vstack(list(self.visits.points))

    @property
    def draws(self) -> Floats:
        return np.vstack(list(self.visits.draws))

    @property
    def mass(self) -> Floats:
        """The weights of `points` and `draws` in the first integral, which sum to 1."""
        return softmax(self.log_weights()).ravel()

    def log_weights(self, index: int = 0) -> Floats:
        """Those of one integral: (copy, point)."""
        return self.visits.log_target[..., index] - self.visits.log_proposal[..., 0]

    def efficiency(self) -> float:
        return efficiency_of(self.log_weights())

    def overlap(self, index: int) -> float:
        """The efficiency that exact draws from the first integrand would have for another."""
        is_inside = np.isfinite(first := self.log_weights())
        first, other = first[is_inside], self.log_weights(index)[is_inside]
        if not np.isfinite(other).any():
            return 0.0
        return float(np.exp(2 * logsumexp(other) - logsumexp(first) - logsumexp(2 * other - first)))

    def log_integral(self, index: int = 0) -> LogIntegral:
        log_weights = self.log_weights(index)
        top = log_weights.max()
        by_copy = np.exp(log_weights - top).mean(axis=1)
        return LogIntegral(float(top + np.log(by_copy.mean())), by_copy / by_copy.mean() - 1)


def efficiency_of(log_weights: Floats) -> float:
    """The effective sample size of some weights, over their number."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.mean() ** 2 / np.square(weights).mean())
