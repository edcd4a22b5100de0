"""The evidence for many unbalanced models, by importance sampling from one shared proposal.

Every model gets a few points. More then go to the models that carry the reported Bayes factors.
A spread here is the SD of a model's log weights, which says how well the proposal fits it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from crossbf.engines.cells.anova_table import anova_table
from crossbf.engines.cells.clusters import Patterns
from crossbf.engines.cells.missing import has_whole_cells, with_subject_means
from crossbf.engines.cells.mixed_model import (
    CellLikelihood,
    MixedModel,
    log_posterior,
    model_rng,
    seconds_per_point,
)
from crossbf.engines.cells.nearly_balanced import NearlyBalanced
from crossbf.engines.cells.noise import loading_matrix
from crossbf.engines.model_comparison import Sides
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis
from crossbf.model.covariates import centred_in
from crossbf.model.effects import Effects
from crossbf.numerics.arrays import Floats
from crossbf.numerics.importance import within_limits
from crossbf.numerics.laplace import find_mode
from crossbf.numerics.sobol import COPIES, relative_error, shared_points

# The error of each Bayes factor that is reported.
TOLERANCE = 1e-3
# Above the first spread, the proposal is tilted toward the model. Above the second, a few points
# would not show their error, and the proposal is not used.
_UNTILTED_SPREAD, MAX_SPREAD = 0.5, 0.7
# A tilt may change a normal score's precision only within these limits.
_TILTED_PRECISIONS = (0.5, 1.1)
# The spread is judged on this many models.
_MODELS_JUDGED = 4
# In each round, points go to the models where they gain at least this share of the most.
_LEAST_SHARE_OF_GAIN = 0.25

# All counts of points are for each of the Sobol copies. At first the models divide a budget.
_FIRST_BUDGET, _LEAST_POINTS, _MOST_FIRST_POINTS = 12_000, 4, 128
_JUDGING_POINTS, _PILOT_POINTS = 32, 64
_POINTS_AT_ONCE, _MOST_POINTS = 512, 2**15

# The groups' means and the filled values depend on each other, so they are updated in turn.
_ROUNDS = 8


def applies_to(design: CellDesign) -> bool:
    """Whether the design has a nearest balanced one, whose posterior can be the proposal."""
    if not design.is_plain or design.has_overlapping_terms:
        return False
    return design.subject is None or has_whole_cells(design)


def expected_seconds(
    design: CellDesign, n_models: int, tolerance: float, spread: float | None = None
) -> float:
    """About how long so many models take. Without a measured `spread`, that is guessed.

    The constants are fitted to measurements, which benchmarks/exact.py repeats.
    """
    n_strata = len(design.subject_terms)
    if spread is None:
        spread = 0.2 * np.sqrt(n_strata * np.mean(design.counts == 0))
    a_model = _first_points(n_models, tolerance)
    if spread > 0.6 * _UNTILTED_SPREAD:  # then many of the models will be tilted
        a_model += _PILOT_POINTS
    a_term = (4000 + 6e5 * spread**2) * (TOLERANCE / max(tolerance, TOLERANCE)) ** 2
    points = COPIES * n_models * a_model + len(design.terms) * a_term
    setting_up = 0.05 * (1 + n_strata) + n_models * (1.5e-3 + 5e-5 * n_strata)
    # Without subjects, the cost follows a model's columns, and most have about half.
    share_of_full = 1 if n_strata else 0.35
    return float(setting_up + points * seconds_per_point(design) * share_of_full)


def _first_points(n_models: int, tolerance: float) -> int:
    """The points that every model gets: a power of two, in which Sobol points are balanced."""
    if tolerance > TOLERANCE:
        return _LEAST_POINTS
    share = 2 ** int(np.log2(_FIRST_BUDGET / n_models))
    return int(np.clip(share, _LEAST_POINTS, _MOST_FIRST_POINTS))


@dataclass(frozen=True)
class Tilt:
    """A shift and a stretch of the proposal's normal scores, which fit it to one model.

    The gaps are filled in under the full model, and another would fill them differently.
    """

    mean: Floats | float = 0.0
    scale: Floats | float = 1.0


def _spread(log_weights: Floats) -> float:
    return float(log_weights[np.isfinite(log_weights)].std())


class SharedProposal:
    """The importance sampler for all models of a design, which must pass `applies_to`."""

    def __init__(self, mixed: MixedModel) -> None:
        self.mixed, design = mixed, mixed.design
        if design.subject is None:
            self.proposal = NearlyBalanced(anova_table(design))
            return
        # Gaps are filled in at the full model's mode, rounded so that the rows' order has no say.
        full = CellLikelihood(mixed, design.terms)
        g = np.exp(find_mode(log_posterior(full), np.zeros(full.dimensions)).round(3))
        loading = loading_matrix(full.terms, mixed.noise.loading, design.counts.shape[1])
        precision = 1 / (1 / design.counts.max() + g @ loading)
        self.proposal = NearlyBalanced(anova_table(design, *filled_in(design, precision)))

    def log_evidence(
        self,
        models: list[Effects],
        sides: list[Sides],
        tolerance: float,
        tick: Callable[[], object],
    ) -> tuple[Floats, Floats]:
        """Each model's log marginal likelihood, up to one shared constant, and its error.

        Points are added until the Bayes factor between each pair of `sides` is accurate. `tick` is
        called after each model's first points.
        """
        estimates, first = [], _first_points(len(models), tolerance)
        for model in models:
            estimate = _RunningEstimate(self, model)
            if estimate.add(first) > _UNTILTED_SPREAD:
                estimate.restart_tilted(first)
            estimates.append(estimate)
            tick()
        while True:
            value, error, count = np.array([(e.value, e.error, e.count) for e in estimates]).T
            chosen = np.zeros(len(models), dtype=bool)
            for pair in sides:
                # A model's error counts by its share of its side's evidence.
                share = sum(softmax(np.where(side, value, -np.inf)) for side in pair)
                variance = np.square(share * error)
                if variance.sum() > max(tolerance, TOLERANCE) ** 2:
                    gain = np.where(count < _MOST_POINTS, variance / count, 0)
                    chosen |= gain > _LEAST_SHARE_OF_GAIN * gain.max()
            if not chosen.any():
                return value, error
            for i in np.flatnonzero(chosen):
                estimates[i].double()

    def spread(self, models: list[Effects]) -> float:
        """The largest spread, after tilting, among a few of the models."""
        judged = (models[i] for i in np.linspace(0, len(models) - 1, _MODELS_JUDGED).astype(int))
        return max(
            _spread(self.log_weights(model, self.fit_tilt(model), 0, _JUDGING_POINTS))
            for model in judged
        )

    def log_weights(self, model: Effects, tilt: Tilt, start: int, count: int) -> Floats:
        """The log weights of a model's points from `start` on, of shape (copies, count)."""
        likelihood = CellLikelihood(self.mixed, model)
        scores = _normal_scores(likelihood, model_rng(likelihood), start, count)
        return self._log_weights(likelihood, tilt, scores).reshape(COPIES, count)

    def fit_tilt(self, model: Effects) -> Tilt:
        """Fit a tilt, by regressing a pilot's log weights on its scores and their squares."""
        likelihood = CellLikelihood(self.mixed, model)
        (rng,) = model_rng(likelihood).spawn(1)
        z = _normal_scores(likelihood, rng, 0, _PILOT_POINTS)
        log_weight = self._log_weights(likelihood, Tilt(), z)
        finite = np.isfinite(log_weight)
        columns = np.column_stack([z, z * z, np.ones(len(z))])[finite]
        fitted = np.linalg.solve(columns.T @ columns, columns.T @ log_weight[finite])
        linear, quadratic = fitted[:-1].round(4).reshape(2, -1)
        variance = 1 / np.clip(1 - 2 * quadratic, *_TILTED_PRECISIONS)
        return Tilt(linear * variance, np.sqrt(variance))

    def _log_weights(self, likelihood: CellLikelihood, tilt: Tilt, scores: Floats) -> Floats:
        z = tilt.mean + tilt.scale * scores
        log_g, log_proposal = self.proposal.draw(likelihood.terms, z)
        log_proposal += (0.5 * (z * z - scores * scores) - np.log(tilt.scale)).sum(axis=1)
        inside, log_target = within_limits(log_g), np.full(len(z), -np.inf)
        log_target[inside] = log_posterior(likelihood)(log_g[inside])
        return log_target - log_proposal


def _normal_scores(
    likelihood: CellLikelihood, rng: np.random.Generator, start: int, count: int
) -> Floats:
    """Scores for a model's g's and the precision, of shape (copies * count, dimensions + 1)."""
    size = likelihood.dimensions + 1
    return ndtri(shared_points(size, rng, start, count)).reshape(-1, size)


class _RunningEstimate:
    """One model's log marginal likelihood (`value`) and its `error`, from `count` points so far."""

    def __init__(self, sampler: SharedProposal, model: Effects) -> None:
        self.sampler, self.model = sampler, model
        self.tilt: Tilt | None = None
        self.log_sums, self.count = np.full(COPIES, -np.inf), 0
        self.value = self.error = np.nan

    def add(self, count: int) -> float:
        """Add so many points, and return the spread of the last of them."""
        for start in range(self.count, self.count + count, _POINTS_AT_ONCE):
            batch = min(count, _POINTS_AT_ONCE)
            log_weights = self.sampler.log_weights(self.model, self.tilt or Tilt(), start, batch)
            self.log_sums = np.logaddexp(self.log_sums, np.logaddexp.reduce(log_weights, axis=1))
        self.count += count
        log_total = np.logaddexp.reduce(self.log_sums)
        self.value = log_total - np.log(COPIES * self.count)
        self.error = relative_error(np.exp(self.log_sums - log_total))
        return _spread(log_weights)

    def restart_tilted(self, count: int) -> None:
        """Drop the points so far, and take `count` from a proposal that is tilted to the model."""
        self.tilt = self.sampler.fit_tilt(self.model)
        self.log_sums, self.count = np.full(COPIES, -np.inf), 0
        self.add(count)

    def double(self) -> None:
        """Double the points. Once they are as many as a pilot takes, a tilt is worth its cost."""
        if self.tilt is None and self.count >= _PILOT_POINTS:
            self.restart_tilted(2 * self.count)
        else:
            self.add(self.count)


def filled_in(design: CellDesign, precision: Floats) -> tuple[Floats, Floats]:
    """The design's means with each gap's expected value, and the degrees of freedom so lost.

    `precision` and the lost degrees of freedom have an element for each column of the within basis.
    """
    basis, _ = cell_basis(design.within)
    of_cells, patterns = (basis * precision) @ basis.T, Patterns.of(design.group, design.counts)
    lost_df, regressions = np.zeros(len(basis)), []
    for counts, members in zip(patterns.counts, patterns.members, strict=True):
        gaps = np.flatnonzero(counts == 0)
        covariance = np.linalg.inv(of_cells[np.ix_(gaps, gaps)])  # of the gaps, given the rest
        lost_df += members.size * precision * (basis[gaps] * (covariance @ basis[gaps])).sum(axis=0)
        regressions.append((members, gaps, of_cells[:, gaps] @ covariance))

    means = with_subject_means(design.means, design.counts > 0)
    for _ in range(_ROUNDS):
        residuals = centred_in(means, design.group)
        for members, gaps, slopes in regressions:
            means[np.ix_(members, gaps)] -= residuals[members] @ slopes
    return means, lost_df
