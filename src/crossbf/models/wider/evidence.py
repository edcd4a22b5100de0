"""Marginal likelihoods under the wider model."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import expit, log_expit, logit, stdtr

from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.terms import Effect, Effects
from crossbf.models.priors import Region
from crossbf.models.specification import Prior
from crossbf.models.wider.conjugate import Collapsed, is_worth_collapsing
from crossbf.models.wider.density import Block, ReplicationPrior
from crossbf.models.wider.scores import Scores, Stratum
from crossbf.numerics.adaptive import Integral, Peak, integrate
from crossbf.numerics.arrays import Floats, LogDensity, log_sum

# Of one model's log evidence. A Bayes factor compares two, so its error is below 0.02.
TOLERANCE = 0.013
_POSTERIOR_POINTS = 8192

Priors = Mapping[Effect, Prior]


class WiderModel:
    """The models of some scores that differ in which tested terms they hold, and in their priors.

    Without missing cells the strata are independent. Each is then integrated by itself, and only
    once for all the models that agree in it.
    """

    def __init__(self, scores: Scores, tolerance: float = TOLERANCE) -> None:
        self.scores = scores
        is_complete = not scores.missing.any()
        self.parts = [(own,) for own in scores.strata] if is_complete else [scores.strata]
        self.tolerance = tolerance / math.sqrt(len(self.parts))
        self._known: dict[tuple, tuple[float, float]] = {}

    @property
    def seconds(self) -> float:
        """Roughly, what one model takes. The constants are as measured."""
        seconds = 0.0
        for strata in self.parts:
            size = sum(stratum.n_parameters(self.scores) for stratum in strata)
            n_points = 1000 + 20 * size**2
            seconds += 0.005 + 1e-8 * n_points * self.scores.n * sum(own.width for own in strata)
        return seconds

    def blocks(self, priors: Priors) -> list[Block]:
        return [Block(self.scores, strata, priors) for strata in self.parts]

    def _by_part(self, priors: Priors) -> Floats:
        """The log evidence and its error: a row for each independent part."""
        found = []
        for index, strata in enumerate(self.parts):
            held = _held_in(strata, priors)
            key = (index, *held.items())
            if key not in self._known:
                self._known[key] = log_evidence(Block(self.scores, strata, held), self.tolerance)
            found.append(self._known[key])
        return np.array(found)

    def log_bf(self, priors: Priors, against: Priors) -> tuple[float, float]:
        """One model against another, with the error. The parts that they share cancel."""
        differ = [_held_in(own, priors) != _held_in(own, against) for own in self.parts]
        (one, error), (other, other_error) = (self._by_part(m)[differ].T for m in (priors, against))
        return float(one.sum() - other.sum()), math.hypot(*error, *other_error)

    def log_bf_against(self, other: Stratum, priors: Priors) -> tuple[float, float]:
        """A model against itself with `other` in the place of the same within term's stratum."""
        index = next(
            index
            for index, strata in enumerate(self.parts)
            if any(own.within == other.within for own in strata)
        )
        strata = [other if own.within == other.within else own for own in self.parts[index]]
        value, error = self._by_part(priors)[index]
        other_value, other_error = log_evidence(Block(self.scores, strata, priors), self.tolerance)
        return float(value - other_value), math.hypot(error, other_error)

    def comparison(self, models: list[Effects], priors: Priors) -> ModelEvidence:
        """Each of `models`, whose terms have these priors."""
        found = np.array([self._by_part({t: priors[t] for t in model}) for model in models])
        return ModelEvidence(models, found[..., 0].sum(axis=1), np.hypot.reduce(found[..., 1], 1))

    def posterior(self, priors: Priors, rng: np.random.Generator) -> list[tuple[Block, Integral]]:
        """Weighted draws of each independent part. The priors must not be cut to regions."""
        return [(block, weighted_draws(block, rng)) for block in self.blocks(priors)]


def weighted_draws(block: Block, rng: np.random.Generator) -> Integral:
    """Draw all of a block's parameters. Its priors must not be cut to regions."""
    if is_worth_collapsing(block):
        collapsed = Collapsed(block)
        return collapsed.completed(collapsed.integral(TOLERANCE, 2 * _POSTERIOR_POINTS), rng)
    return integrate(block.log_density, block.guesses(), TOLERANCE, _POSTERIOR_POINTS)


def _held_in(strata: Iterable[Stratum], priors: Priors) -> dict[Effect, Prior]:
    terms = (columns.term for stratum in strata for columns in stratum.columns)
    return {term: priors[term] for term in terms if term and term in priors}


def cut_prior(block: Block) -> tuple[Prior, int] | None:
    """The prior that is cut to regions, if one is, and the place of its one effect."""
    cut = ((prior, at.item()) for prior, at in block.priors if prior.regions != (Region(),))
    return next(cut, None)


def integrals_of(block: Block, tolerance: float) -> list[Integral]:
    """The block's integral over each region of its cut prior, or else its one integral."""
    if is_worth_collapsing(block):
        return [Collapsed(block).integral(tolerance)]
    guesses = block.guesses()
    if (cut := cut_prior(block)) is None:
        return [integrate(block.log_density, guesses, tolerance)]
    prior, place = cut
    return [
        integral_within(region, place, block.log_density, guesses, tolerance)
        for region in prior.regions
    ]


def log_evidence(block: Block, tolerance: float) -> tuple[float, float]:
    """A block's log marginal likelihood, and its error."""
    parts = integrals_of(block, tolerance)
    values, errors = np.array([(part.log_value, part.error) for part in parts]).T
    log_constant = sum(_log_constant(prior) for prior, _ in block.priors)
    total, error = log_sum(values, errors)
    return float(total - log_constant), float(error)


def _log_constant(prior: Prior) -> float:
    """The log of what the prior's density, as the block has it, integrates to over its regions."""
    updated = prior.log_original_bf if isinstance(prior, ReplicationPrior) else 0.0
    if prior.regions == (Region(),):
        return updated
    ends = np.array([(region.lower, region.upper) for region in prior.regions])
    lower, upper = ((ends - prior.location) / prior.scale).T
    # Mirrored into the left tail, where a small mass keeps its digits.
    near, far = np.minimum(upper, -lower), np.minimum(lower, -upper)
    return updated + math.log((stdtr(prior.df, near) - stdtr(prior.df, far)).sum())


def edge_of(region: Region) -> tuple[float, int, float]:
    """A region's finite edge, the side of it on which the region lies, and its length."""
    edge, side = (region.lower, 1) if math.isfinite(region.lower) else (region.upper, -1)
    return edge, side, region.upper - region.lower


def integral_within(
    region: Region, place: int, density: LogDensity, guesses: list[Peak], tolerance: float
) -> Integral:
    """The integral over one region of the effect at `place`, in a coordinate without edges."""
    unit, (edge, side, span) = guesses[0].conditional_sd(place), edge_of(region)

    def log_density(points: Floats) -> Floats:
        free, points = points[:, place], points.copy()
        if math.isfinite(span):
            points[:, place] = edge + span * expit(free)
            log_slope = math.log(span) + log_expit(free) + log_expit(-free)
        else:
            points[:, place] = edge + side * unit * np.logaddexp(0, free)
            log_slope = math.log(unit) + log_expit(free)
        return density(points) + log_slope

    def moved_inside(guess: Peak) -> Peak:
        centre, root = guess.centre.copy(), guess.root.copy()
        depth = side * (centre[place] - edge)
        if math.isfinite(span):
            centre[place] = logit(np.clip(depth / span, 0.05, 0.95))
            root[place] *= min(4 / span, 1.5 / np.linalg.norm(root[place]))
        else:
            centre[place] = max(depth / unit, -1)
            root[place] *= side / unit
        return Peak(centre, root)

    return integrate(log_density, list(map(moved_inside, guesses)), tolerance)
