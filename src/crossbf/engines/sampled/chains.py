"""Markov chains over a working model's points, run side by side in arrays.

A chain alternates between coefficients and covariances, which are conjugate. Each step also tries a
point from a proposal. The proposal's density is known, so bridging between the two gives the
evidence, and together they are an importance sample with safe tails.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crossbf.engines.sampled.proposal import Proposal
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.step import Step
from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.weights import Approximation, Correction, linear_predictors
from crossbf.engines.sampled.working_model import WorkingModel
from crossbf.errors import InputError
from crossbf.model.design import EXACT_FIT
from crossbf.numerics.arrays import Floats

BATCHES = 32
UNSETTLED = (
    "The model could not be fitted, as its estimates do not settle. Its terms may be more than the "
    "data can tell apart, or one may predict the response perfectly. Try a simpler formula."
)
_SETTLING_STEPS, _FEWEST_STAGES, _MOST_STAGES = 4, 3, 60
_DRIFT_IN_STANDARD_ERRORS = 3.5
_FITTING_STEPS = 8
_NUMBERS_AT_ONCE = 2_000_000
# No coordinate is followed past this: a root is then e^25 times its prior's, or its inverse.
_FARTHEST = 25.0
_LEAST_SIGMA = 1e-6
_MOST_NODES = 64
# The variance that a level's nodes may leave in a log weight. More nodes cost more, and earn less.
_NOISE_AT_EIGHT_NODES = 0.1


@dataclass(frozen=True)
class Visits:
    """What was found at some points. Each array is (step, source, chain, ...).

    The first source is the chain, and the second is the proposal. `log_chain` is the chains'
    density without its constant. The last three are those of `Weighed`.
    """

    points: Floats
    log_proposal: Floats
    log_chain: Floats
    log_target: Floats
    fixed: Floats
    deviations: Floats


class Chains:
    """Chains for the working model under the equalities of `anchor`, warmed up and ready to sample.

    Chains of one `seed` share their random numbers, so that much of their noise cancels in a Bayes
    factor.
    """

    def __init__(self, system: System, anchor: Restriction, seed: int) -> None:
        self.system, self.anchor, self.seed = system, anchor, seed
        self.rng = np.random.default_rng(seed)
        # More chains share NumPy's overhead, but each must be warmed up.
        self.count = BATCHES * int(np.clip(3e-4 // system.seconds_per_point(), 1, 4))
        self.approximation = Approximation.first(system)
        self.points = _first_points(system, self.count)
        self.working_model = WorkingModel(system, self.approximation.sites)
        self._settle()
        self.history: list[Floats] = []
        for _ in range(_FITTING_STEPS):
            self.points = np.vstack([step.moved for step in self._steps(self.points)])
            self.history.append(self.points)
        self.n_nodes = self._choose_nodes() if system.likelihood else 0

    def copy(self) -> "Chains":
        """Chains that go on from here, and leave these as they are."""
        other = copy.copy(self)
        other.history = list(self.history)
        return other

    def typical_coefficients(self) -> tuple[Floats, Floats]:
        """Rough posterior means of the largest grouping's coefficients, and of the dense ones."""
        by_level, dense = Step(
            self.working_model, self.anchor, self.points[:8], np.random.default_rng(0)
        ).means()
        return by_level.mean(axis=0, keepdims=True), dense.mean(axis=0, keepdims=True)

    def _steps(self, points: Floats) -> Iterator[Step]:
        """A step from each point, in as many pieces as memory asks for."""
        size = len(self.working_model.gram) ** 2 + 8 * self.system.sets[0].size
        size += 4 * self.system.n_rows if self.system.likelihood else 0
        pieces = min(math.ceil(len(points) * size / _NUMBERS_AT_ONCE), len(points))
        for part in np.array_split(points, pieces):
            try:
                step = Step(self.working_model, self.anchor, part, *self.rng.spawn(1))
            except np.linalg.LinAlgError:
                raise InputError(UNSETTLED) from None
            yield step

    def _settle(self) -> None:
        """Run, and refit the sites, until the chains have stopped drifting."""
        before = np.zeros(1)
        for stage in range(1, _MOST_STAGES + 1):
            for _ in range(_SETTLING_STEPS):
                fixed = self._settling_step()
            now = np.hstack([self.points, fixed])
            moved, before = now - before, now
            allowed = _DRIFT_IN_STANDARD_ERRORS * moved.std(axis=0) / math.sqrt(self.count)
            if stage >= _FEWEST_STAGES and (np.abs(moved.mean(axis=0)) <= allowed + 1e-9).all():
                return
        raise InputError(UNSETTLED)

    def _settling_step(self) -> Floats:
        """Move the chains and the sites, and return the draws of the fixed coefficients."""
        system, moved, fixed, means, squares = self.system, [], [], [], 0.0
        for step in self._steps(self.points):
            moved.append(step.moved)
            fixed.append(step.fixed)
            if system.likelihood:
                mean = linear_predictors(system, *step.means())
                drawn = linear_predictors(system, step.by_level, step.dense)
                means.append(mean)
                squares += np.square(drawn - mean).sum(axis=1)
        self.points = np.vstack(moved)
        if system.likelihood:
            eta = np.hstack(means)
            sd = np.sqrt(squares / self.count + eta.var(axis=1))
            self.approximation = self.approximation.refitted(
                system.likelihood, eta.mean(axis=1), sd
            )
            self.working_model = WorkingModel(system, self.approximation.sites)
        elif np.median(system.sigma(self.points)) < _LEAST_SIGMA:
            raise InputError(EXACT_FIT)
        return np.vstack(fixed)

    def _choose_nodes(self) -> int:
        """The fewest nodes a level at which the weights' own noise is small."""
        step, n_nodes = next(self._steps(self.points)), 2
        while n_nodes < _MOST_NODES:
            repeats = [
                Correction(step.conditional, self.approximation, n_nodes, self.rng).log_levels(
                    step.dense, self.approximation.log_dispersion
                )
                for _ in range(3)
            ]
            noise = np.var(repeats, axis=0, ddof=1).mean()
            if noise < _NOISE_AT_EIGHT_NODES * math.sqrt(n_nodes / 8):
                break
            n_nodes *= 2
        return n_nodes

    def sample(
        self, n_steps: int, restrictions: Sequence[Restriction], proposal: Proposal
    ) -> Visits:
        visits = [self._visit(proposal, restrictions) for _ in range(n_steps)]
        return Visits(*(np.array(part) for part in zip(*visits, strict=True)))

    def _visit(self, proposal: Proposal, restrictions: Sequence[Restriction]) -> list[Floats]:
        """Weigh the chains' points and as many proposed ones, and move each chain on."""
        # A step's own stream keeps two models' chains in step, whatever each has drawn before.
        self.rng = np.random.default_rng([self.seed, len(self.history)])
        tried = proposal.draw(self.count, self.rng)
        is_lost = ~(np.abs(tried) < _FARTHEST).all(axis=1)
        tried[is_lost] = self.points[is_lost]
        points, parts = np.vstack([self.points, tried]), []
        for step in self._steps(points):
            correction = None
            if self.system.likelihood:
                correction = Correction(
                    step.conditional, self.approximation, self.n_nodes, self.rng
                )
            weights = step.weigh(restrictions, correction, proposal.shifts(step.points), self.rng)
            parts.append(
                (
                    step.moved,
                    step.log_density,
                    weights.log_target,
                    weights.fixed,
                    weights.deviations,
                )
            )
        moved, log_chain, log_target, *draws = (
            np.concatenate(part).reshape(2, self.count, *part[0].shape[1:])
            for part in zip(*parts, strict=True)
        )
        log_chain[1, is_lost], log_target[1, is_lost] = -np.inf, -np.inf
        log_proposal = proposal.log_density(points).reshape(2, -1)

        staying, leaving = log_chain - log_proposal
        accepted = leaving - staying > -self.rng.standard_exponential(self.count)
        self.points = np.where(accepted[:, None], moved[1], moved[0])
        self.history.append(self.points)
        return [points.reshape(moved.shape), log_proposal, log_chain, log_target, *draws]


def _first_points(system: System, count: int) -> Floats:
    """Variances of at least one, which is large: the chains come down faster than they climb."""
    points = np.zeros((count, system.dimensions))
    for covariance, place in system.each_covariance():
        points[:, place.start : place.start + covariance.size] = min(math.log(covariance.scale), 0)
    return points
