"""Gibbs chains over a working model's points, run side by side in arrays.

A posterior may be too far from normal for its mode to show where it lies. A chain finds it anyway,
by alternating between coefficients and covariances, which are conjugate.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from crossbf.engines.sampled.covariances import Shear
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.sites import Approximation
from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.working_model import Conditional, WorkingModel
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.proposals import MapProposal

UNSETTLED = (
    "The model could not be fitted, as its estimates do not settle. Its terms may be more than the "
    "data can tell apart, or one may predict the response perfectly. Try a simpler formula."
)
_SETTLING_STEPS, _FEWEST_STAGES, _MOST_STAGES = 4, 3, 60
_DRIFT_IN_STANDARD_ERRORS = 3.5
_FITTING_STEPS = 8
# A chain's draws are worth about this share of independent ones.
_EFFICIENCY = 0.7
_CHAINS, _SECONDS_A_STEP = (32, 128), 0.005


@dataclass(frozen=True)
class Chains:
    """Chains under the equalities of `anchor`. `history` has their points, step by step."""

    anchor: Restriction
    history: tuple[Floats, ...]

    @staticmethod
    def count_for(model: WorkingModel) -> int:
        """More chains share NumPy's overhead, but each must be warmed up."""
        fewest, most = _CHAINS
        return 2 ** int(np.log2(np.clip(_SECONDS_A_STEP / model.seconds_per_point, fewest, most)))

    @classmethod
    def warmed_up(
        cls, approximation: Approximation, anchor: Restriction, points: Floats, seed: int
    ) -> tuple["Chains", Approximation]:
        """Run from anywhere, and refit any sites, until the chains have stopped drifting."""
        rng = np.random.default_rng([seed, 1, 0])
        for stage in range(1, _MOST_STAGES + 1):
            before = points
            for _ in range(_SETTLING_STEPS):
                if approximation.system.likelihood:
                    approximation, _ = approximation.refitted(points.mean(axis=0), anchor)
                points = _stepped(approximation.model, anchor, points, rng)
            approximation.system.require_noise(points.mean(axis=0))
            moved = points - before
            allowed = _DRIFT_IN_STANDARD_ERRORS * moved.std(axis=0) / math.sqrt(len(points))
            if stage >= _FEWEST_STAGES and (np.abs(moved.mean(axis=0)) <= allowed).all():
                return cls.from_draws(approximation.model, anchor, points, seed), approximation
        raise InputError(UNSETTLED)

    @classmethod
    def from_draws(
        cls, model: WorkingModel, anchor: Restriction, points: Floats, seed: int
    ) -> "Chains":
        """Run a few steps from rough draws of the posterior, so that a map can be fitted.

        Chains of one seed share their random numbers, so much of their noise cancels in a ratio.
        """
        history, rng = [points], np.random.default_rng([seed, 1, 1])
        for _ in range(_FITTING_STEPS):
            history.append(_stepped(model, anchor, history[-1], rng))
        return cls(anchor, tuple(history[1:]))

    def as_proposal(self, shear: Shear) -> MapProposal:
        return MapProposal.of_draws(shear.coordinates(np.vstack(self.history)), _EFFICIENCY)

    def moved_to(self, points: Floats) -> "Chains":
        return replace(self, history=(*self.history, points))


def _stepped(
    model: WorkingModel, anchor: Restriction, points: Floats, rng: np.random.Generator
) -> Floats:
    each = (Conditional(model, points[piece]) for piece in model.pieces(len(points)))
    return np.vstack([gibbs_step(conditional, anchor, rng) for conditional in each])


@np.errstate(all="ignore")
def gibbs_step(conditional: Conditional, anchor: Restriction, rng: np.random.Generator) -> Floats:
    """Draw the coefficients given each point, and then a new point given those."""
    system, rows, count = conditional.model.system, conditional.model.rows, len(conditional.sigma)
    z = rng.standard_normal((count, system.n_coefficients))
    by_level, dense = conditional.coefficients(anchor, z)
    moved = np.empty((count, system.dimensions))
    if not system.likelihood:
        of_groups = np.square(z[:, : -system.fixed.width]).sum(axis=1)
        fixed = dense[:, -system.fixed.width :]
        moved[:, -1] = _draw_log_sigma(system, conditional, anchor, fixed, of_groups, rng)
    sigma = system.sigma(moved)[:, None, None]
    sets = [by_level, *system.split(dense)][-len(system.sets) :]
    for index, (effects, covariances) in enumerate(zip(sets, system.covariances, strict=True)):
        standardised, is_grouping = effects / sigma, index < len(system.groupings)
        if is_grouping:
            score = rows.score(index, by_level, dense) / sigma
        for covariance, place in covariances:
            try:
                root = covariance.draw_root(standardised, rng)
            except np.linalg.LinAlgError:
                raise InputError(UNSETTLED) from None
            if is_grouping:
                covariance.interweave(root, standardised, score, rows.level_grams[index], rng)
            moved[:, place] = covariance.coordinates(root)
        effects[:] = standardised * sigma
    return moved


def _draw_log_sigma(
    system: System,
    conditional: Conditional,
    anchor: Restriction,
    fixed: Floats,
    of_groups: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Given the `fixed` coefficients, and the groups' squared whitened distance from their mean."""
    squares = of_groups + np.square(conditional.scores(fixed)).sum(axis=1)
    of_normal_priors = np.square(fixed - system.location) @ system.precision
    total = conditional.ss + np.square(conditional.sigma) * (squares - of_normal_priors)
    df = system.n_rows + system.n_scaled - len(anchor.equal) + anchor.in_own_units
    return np.log(np.maximum(total, 1e-300) / rng.chisquare(df, len(total))) / 2
