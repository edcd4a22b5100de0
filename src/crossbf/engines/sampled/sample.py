"""A model's importance sample, and how it grows."""

import copy
from collections.abc import Sequence
from itertools import compress
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from crossbf.engines.sampled.chains import UNSETTLED, Chains, gibbs_step
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.target import ModelTarget
from crossbf.engines.sampled.working_model import Conditional
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.importance import (
    ImportanceSample,
    LogIntegral,
    Visits,
    efficiency_of,
)
from crossbf.numerics.proposals import (
    MapProposal,
    MovedProposal,
    Proposal,
    SliceProposal,
    WithScores,
    within_limits,
)
from crossbf.numerics.sobol import COPIES, SharedSobol

# The first points of each copy take about this long, within these limits.
_FIRST_SECONDS, _FIRST_POINTS = 0.02, (16, 256)
# Only thousands of levels make a point cost these seconds, and then the posterior is near normal.
COSTLY, _FEWEST_POINTS = 0.015, 4
# Below the first efficiency a better proposal pays, and below the second the error is in doubt.
_GOOD, _FAIR = 0.5, 0.2
_OF_A_MAP = 0.4  # the efficiency below which a map is fitted anew
_MOST_MOVES, _LEAST_GAIN, _MOST_REFITS = 8, 1.2, 3
# With less than this share of the working model's efficiency, the chains misplace the posterior.
_LEAST_SHARE = 0.35
# Past so many points a copy, a fall in efficiency is a stray weight, and no reason to restart.
_PILOT_POINTS = 128
# Two log densities that differ by this much have nothing in common.
_FAR = 30


class ModelSample(ImportanceSample):
    """Sobol points from a proposal, which grow until an estimate is good enough."""

    target: ModelTarget

    def __init__(self, target: ModelTarget, proposal: Proposal, stream: int = 0) -> None:
        dimensions = target.approximation.system.dimensions + target.scores.size + target.n_uniforms
        sobol = SharedSobol(dimensions, np.random.default_rng([target.seed, stream]))
        count = first_count(target.seconds_per_point)
        super().__init__(target, proposal, sobol, count, target.n_uniforms)

    @classmethod
    def of(
        cls, target: ModelTarget, of_points: SliceProposal | MapProposal | None, rough: bool = False
    ) -> Self:
        """From a proposal for the working model's points, moved to where the true posterior is.

        Fixed sites claim to know the variances better than the likelihood does, and so lead it
        astray. A Gaussian working model is the model.
        """
        sample, before = cls(target, WithScores(of_points, target.scores)), 0.0
        if sample._takes_a_map:
            return sample.adapted()
        for _ in range(_MOST_MOVES if target.scores.size else 0):
            efficiency = sample.efficiency()
            is_stuck = _FAIR < efficiency < _LEAST_GAIN * before
            if efficiency > (_FAIR if rough else _GOOD) or is_stuck:
                break
            sample.move()
            before = efficiency
        return sample

    @property
    def _takes_a_map(self) -> bool:
        """A map follows any shape, but needs many points. A move needs few, but may cut off tails.

        So moves are for models with many rows, whose points are slow and posteriors near normal.
        """
        is_quick = first_count(self.target.seconds_per_point) > _FIRST_POINTS[0]
        is_separated = len(self.target.rungs) > 1
        return bool(self.target.scores.size) and (is_quick or is_separated)

    def move(self) -> None:
        """Move the proposal toward the weights, and start again."""
        weights = self.log_weights().ravel()
        self.restart(MovedProposal.toward(self.proposal, self.points, weights), self.count)

    def adapted(self) -> Self:
        for _ in range(_MOST_REFITS):
            if self._is_misplaced():
                self.grow()
        return self

    def _is_misplaced(self) -> bool:
        return self._takes_a_map and self.efficiency() < _OF_A_MAP

    def grow(self) -> None:
        if self._is_misplaced():
            self.refit(2 * 2 ** int(np.log2(self.count)), stretches=True)
        else:  # by a power of two, in which Sobol points are balanced
            self.add(2 ** int(np.log2(self.count)) // 2)

    def copy(self) -> Self:
        """A sample that grows from here, and leaves this one as it is."""
        other = copy.copy(self)
        other.target, other.sobol = copy.copy(self.target), copy.deepcopy(self.sobol)
        return other

    def under(self, restrictions: Sequence[Restriction]) -> "ModelSample":
        """A new sample from the same proposal."""
        return ModelSample(self.target.under(restrictions), self.proposal, stream=1)

    def keep(self, chosen: Sequence[bool]) -> None:
        """Forget all restrictions but the chosen ones."""
        self.target = self.target.under(list(compress(self.target.restrictions, chosen)))
        self.visits = self.visits._replace(log_target=self.visits.log_target[..., chosen])


class BridgedSample(ModelSample):
    """Half of the points are the chains', and the others come from a map that is fitted to those.

    The map's density is known, so bridging between the two gives the chains' constant. Together
    they are an importance sample with safe tails, however poor the map. A chain also tries to jump
    to each point of the map. `log_proposal` has the map's density, and then the chains'.
    """

    proposal: WithScores | MapProposal

    def __init__(
        self, target: ModelTarget, chains: Chains, proposal: WithScores | MapProposal | None = None
    ) -> None:
        self.target, self.chains = target, chains
        super().__init__(target, proposal or self._of_chains())

    def _of_chains(self) -> WithScores:
        return WithScores(self.chains.as_proposal(self.target.shear), self.target.scores)

    def under(self, restrictions: Sequence[Restriction]) -> "BridgedSample":
        return BridgedSample(self.target.under(restrictions), self.chains, self.proposal)

    def _is_misplaced(self) -> bool:
        """Whether the weights are uneven, and for another reason than the map's misfit."""
        if self.count >= _PILOT_POINTS:
            return False
        of_working_model = efficiency_of(self.visits.log_proposal[..., 1] - self._bridge()[1])
        return self.efficiency() < _LEAST_SHARE * of_working_model

    def grow(self) -> None:
        if self._is_misplaced():
            return self.refit(2 * self.count, stretches=True)
        follows_weights = isinstance(self.proposal, MapProposal)
        self.proposal = self._of_weights() if follows_weights else self._of_chains()
        return self.add(self.count // 2)

    def _of_weights(self) -> MapProposal:
        return MapProposal.of_weighted(self.points, self.log_weights().ravel(), stretches=True)

    def _visit(self, count: int) -> Visits:
        n_steps = max(count * COPIES // (2 * len(self.chains.history[0])), 4)
        steps = [self._step() for _ in range(n_steps)]
        parts = map(np.vstack, zip(*steps, strict=True))
        return Visits(*(part.reshape(-1, COPIES, part.shape[1]).swapaxes(0, 1) for part in parts))

    def _step(self) -> Visits:
        """Weigh the chains' points and as many of the map's, and move each chain on."""
        target, anchor, here = self.target, self.chains.anchor, self.chains.history[-1]
        # A step's own stream keeps two models' chains in step, whatever each has drawn before.
        rng = np.random.default_rng([target.seed, len(self.chains.history)])
        count, size = here.shape
        scores, _ = target.scores.transform(rng.random((count, target.scores.size)))
        here = np.hstack([target.shear.coordinates(here), scores])
        tried, _ = self.proposal.transform(rng.random(here.shape))
        is_lost = np.append(np.zeros(count, bool), ~within_limits(tried))
        points, parts = np.vstack([here, np.where(is_lost[count:, None], here, tried)]), []
        uniform = rng.random((2 * count, target.n_uniforms))
        for at in target.pieces(2 * count):
            conditional = Conditional(target.rungs[0], target.points(points[at]))
            moved = gibbs_step(conditional, anchor, *rng.spawn(1))
            weighed = target.weigh(points[at], uniform[at], conditional)
            parts.append((moved, conditional.log_density_under(anchor), *weighed))
        moved, log_chain, log_target, draws = map(np.concatenate, zip(*parts, strict=True))
        log_chain += target.scores.log_density(points[:, size:])
        log_chain[is_lost], log_target[is_lost] = -np.inf, -np.inf
        log_map = self.proposal.log_density(points)

        staying, leaving = (log_chain - log_map).reshape(2, -1)
        jumps = leaving - staying > -rng.standard_exponential(count)
        self.chains = self.chains.moved_to(np.where(jumps[:, None], moved[count:], moved[:count]))
        return Visits(points, log_target, np.column_stack([log_map, log_chain]), draws)

    def _bridge(self) -> tuple[Floats, Floats]:
        """The chains' share of each point, and the log density of the two sources' mixture.

        The chains' constant is the one by which each source accounts for half of the points.
        """
        log_map, log_chain = np.moveaxis(self.visits.log_proposal, 2, 0)
        log_ratio = log_chain - log_map
        ends = np.quantile(log_ratio, 0.3, method="lower") - _FAR, log_ratio.max() + _FAR
        if not ends[1] - ends[0] < 1e4:
            raise InputError(UNSETTLED)
        constant = brentq(lambda guess: expit(log_ratio - guess).mean() - 0.5, *ends)
        return expit(log_ratio - constant), np.logaddexp(log_chain - constant, log_map) - np.log(2)

    def log_weights(self, index: int = 0) -> Floats:
        return self.visits.log_target[..., index] - self._bridge()[1]

    def log_integral(self, index: int = 0) -> LogIntegral:
        """Its error includes that of the chains' constant."""
        plain, (share, _) = super().log_integral(index), self._bridge()
        of_constant = (share.mean(axis=1) - 0.5) / (share * (1 - share)).mean()
        leverage = (np.exp(self.log_weights(index) - plain.value) * share).mean()
        return LogIntegral(plain.value, plain.deviations + leverage * of_constant)


def first_count(seconds_per_point: float) -> int:
    """The points of each copy with which a sample starts: a power of two."""
    if seconds_per_point > COSTLY:
        return _FEWEST_POINTS
    return 2 ** int(np.log2(np.clip(_FIRST_SECONDS / COPIES / seconds_per_point, *_FIRST_POINTS)))
