"""The evidence for many unbalanced models, by importance sampling from one shared proposal.

Every model gets a few points. More then go to the models that carry the reported Bayes factors.
A spread here is the SD of a model's log weights, which says how well the proposal fits it.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from crossbf.engines.cells.anova_table import anova_table
from crossbf.engines.cells.clusters import Patterns
from crossbf.engines.cells.missing import has_whole_cells, with_subject_means
from crossbf.engines.cells.mixed_model import (
    CellLikelihood,
    MixedModel,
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
from crossbf.numerics.importance import ImportanceSample, target_of
from crossbf.numerics.laplace import find_mode
from crossbf.numerics.sobol import COPIES, SharedSobol

# The error of each Bayes factor that is reported.
TOLERANCE = 1e-3
# Above the first spread, the proposal is tilted toward the model. Above the second, a few points
# would not show their error, and the proposal is not used.
_UNTILTED_SPREAD, MAX_SPREAD = 0.5, 0.7
# A tilt may change a normal score's precision only within these limits.
_TILTED_PRECISIONS = (0.5, 1.1)
_NO_TILT = np.array([0.0, 1.0])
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
class Tilted:
    """The shared proposal for one model's `terms`, whose `tilt` shifts and stretches its scores.

    The gaps are filled in under the full model, and another would fill them differently.
    """

    balanced: NearlyBalanced
    terms: Effects
    tilt: Floats

    def transform(self, uniform: Floats) -> tuple[Floats, Floats]:
        """There is a uniform for each g, and one for the precision."""
        (mean, scale), scores = self.tilt, ndtri(uniform)
        z = mean + scale * scores
        log_g, log_density = self.balanced.draw(self.terms, z)
        return log_g, log_density + ((z * z - scores**2) / 2 - np.log(scale)).sum(axis=1)


def _spread(sample: ImportanceSample) -> float:
    log_weights = sample.log_weights()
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
        g = np.exp(find_mode(full.log_posterior, np.zeros(full.dimensions)).round(3))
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
        samples, first = [], _first_points(len(models), tolerance)
        for model in models:
            sample = self._sample(model, first)
            is_misplaced = _spread(sample) > _UNTILTED_SPREAD
            samples.append(self._tilted_sample(model, first) if is_misplaced else sample)
            tick()
        value, error, count = np.zeros((3, len(models)))
        chosen = np.ones(len(models), dtype=bool)
        while True:
            for i in np.flatnonzero(chosen):
                integral = samples[i].log_integral()
                value[i], error[i], count[i] = integral.value, integral.error, samples[i].count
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
                samples[i] = self._doubled(models[i], samples[i])

    def spread(self, models: list[Effects]) -> float:
        """The largest spread, after tilting, among a few of the models."""
        judged = (models[i] for i in np.linspace(0, len(models) - 1, _MODELS_JUDGED).astype(int))
        return max(_spread(self._tilted_sample(model, _JUDGING_POINTS)) for model in judged)

    def _sample(
        self, model: Effects, count: int, tilt: Floats = _NO_TILT, sobol: SharedSobol | None = None
    ) -> ImportanceSample:
        terms = self.mixed.terms_of(model)
        # Thousands of models could not all keep their likelihoods, or their points.
        target = target_of(lambda log_g: CellLikelihood(self.mixed, model).log_posterior(log_g))
        sobol = sobol or SharedSobol(len(terms) + 1, model_rng(terms))
        proposal = Tilted(self.proposal, terms, tilt)
        sample = ImportanceSample(
            target, proposal, sobol, min(count, _POINTS_AT_ONCE), keeps_points=False
        )
        return _grown(sample, count)

    def _tilted_sample(self, model: Effects, count: int) -> ImportanceSample:
        """Tilt the proposal, by regressing a pilot's log weights on its scores and squares."""
        terms = self.mixed.terms_of(model)
        sobol = SharedSobol(len(terms) + 1, *model_rng(terms).spawn(1))
        z = ndtri(copy(sobol).take(_PILOT_POINTS)).reshape(-1, sobol.dimension)
        log_weight = self._sample(model, _PILOT_POINTS, sobol=sobol).log_weights().ravel()
        finite = np.isfinite(log_weight)
        columns = np.column_stack([z, z * z, np.ones(len(z))])[finite]
        fitted = np.linalg.solve(columns.T @ columns, columns.T @ log_weight[finite])
        linear, quadratic = fitted[:-1].round(4).reshape(2, -1)
        variance = 1 / np.clip(1 - 2 * quadratic, *_TILTED_PRECISIONS)
        return self._sample(model, count, np.array([linear * variance, np.sqrt(variance)]))

    def _doubled(self, model: Effects, sample: ImportanceSample) -> ImportanceSample:
        """Once the points are as many as a pilot takes, a tilt is worth its cost."""
        assert isinstance(sample.proposal, Tilted)
        if sample.count >= _PILOT_POINTS and sample.proposal.tilt is _NO_TILT:
            return self._tilted_sample(model, 2 * sample.count)
        return _grown(sample, 2 * sample.count)


def _grown(sample: ImportanceSample, count: int) -> ImportanceSample:
    while sample.count < count:
        sample.add(min(count - sample.count, _POINTS_AT_ONCE))
    return sample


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
