"""Data as the wider model sees them: subjects' scores, to be regressed on the between design.

A subject's cells are multiplied by each within term's orthonormal contrasts. That gives a stratum
of scores for each within term, and one for the subjects' means. Without within factors there is
only that last stratum, and its score is the response itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from crossbf.models.covariates import NEGLIGIBLE
from crossbf.models.factors import Factor
from crossbf.models.linear.cells import cell_codes, n_cells
from crossbf.models.linear.design import Design
from crossbf.models.linear.terms import Effect, all_terms
from crossbf.models.specification import Prior
from crossbf.models.trials import means_by
from crossbf.numerics.arrays import Bools, Floats, Ints

# The prior SD of the slope of log SD on one standardised column. Several columns share 0.7.
_SPREAD_SCALE, _TOTAL_SPREAD_SCALE = 0.5, 0.7
_CLEAR_TREND, _CLEAR_BEND = 4.0, 2.5  # standard errors
# A pile is this share of the subjects, and so many more, near an end. Near is a share of the
# range between the outer deciles.
_PILED_UP, _AT_AN_END_BY_CHANCE, _NEAR_AN_END = 0.1, 2, 0.1
_MAX_SPREAD_COLUMNS = 20
_MAX_CELLS, _MAX_NUMBERS = 200, 20_000_000


@dataclass(frozen=True)
class Columns:
    """Columns of the between design whose coefficients share a prior: (subject, column).

    A tested `term` gets its prior from the model that holds it.
    Other columns are in every model, with their own `prior`, or without that a flat one.
    `at_groups` has the columns' values for each between cell, at the covariates' means.
    """

    values: Floats
    term: Effect | None = None
    prior: Prior | None = None
    at_groups: Floats | None = None


@dataclass(frozen=True)
class Stratum:
    """One within term's `scores`, (subject, score), with their regressors and their errors' model.

    `contrasts`, (cell, score), made the scores. `covariates` has the same scores of each
    covariate. `own_slopes` are the columns that would give each group its own
    slopes. The errors may have a `free_covariance`, `heavy_tails`, and `unequal_spreads`.
    """

    within: Effect
    scores: Floats
    columns: tuple[Columns, ...]
    contrasts: Floats = field(default_factory=lambda: np.ones((1, 1)))
    covariates: tuple[Floats, ...] = ()
    own_slopes: Columns | None = None
    free_covariance: bool = True
    heavy_tails: bool = False
    unequal_spreads: bool = False

    @property
    def width(self) -> int:
        return self.scores.shape[1]

    @cached_property
    def design(self) -> Floats:
        """All the columns side by side."""
        return np.hstack([self.scores[:, :0], *(own.values for own in self.columns)])

    @property
    def tests_a_mean(self) -> bool:
        """Whether the scores' own mean is under test, and not only differences between subjects."""
        return self.columns[0].term is not None

    @cached_property
    def changing(self) -> list[Floats]:
        """The scores of the covariates that vary along this within term. Each gets one slope."""
        varies = (own for own in self.covariates if np.square(own).mean() > NEGLIGIBLE)
        return list(varies) if self.within else []

    @cached_property
    def changing_slopes(self) -> Floats:
        """The least-squares slope of each covariate that varies within subjects."""
        if not self.changing:
            return np.empty(0)
        basis = orthonormal(self.design)
        scores, *covariates = (left_by(basis, own).ravel() for own in (self.scores, *self.changing))
        # The ridge gives no slope to a covariate that changes alike in all subjects.
        gram = np.inner(covariates, covariates) + NEGLIGIBLE * np.eye(len(covariates))
        return np.linalg.solve(gram, np.dot(covariates, scores))

    @property
    def adjusted(self) -> Floats:
        """The scores, less what the covariates that vary within subjects explain."""
        if not self.changing:
            return self.scores
        parts = zip(self.changing_slopes, self.changing, strict=True)
        return self.scores - sum(slope * covariate for slope, covariate in parts)

    def n_parameters(self, scores: "Scores") -> int:
        """At most, in any model of this stratum of those scores."""
        covariance = self.width * (self.width + 1) // 2 if self.free_covariance else 1
        return covariance + self.width * self.design.shape[1] + scores.spread_columns.shape[1]

    def of_subjects(self, kept: Bools) -> "Stratum":
        def cut(columns: Columns) -> Columns:
            return replace(columns, values=columns.values[kept])

        return replace(
            self,
            scores=self.scores[kept],
            columns=tuple(own for own in map(cut, self.columns) if own.term or own.values.any()),
            covariates=tuple(covariate[kept] for covariate in self.covariates),
            own_slopes=self.own_slopes and cut(self.own_slopes),
        )


@dataclass(frozen=True)
class Scores:
    """All strata of a design, the subjects' means first.

    `groups` is each subject's between cell. `measured` has the subjects' covariates or predictors.
    `missing`, (subject, cell), marks cells whose values in the scores only fill a gap.
    The error of a subject's mean may then be `linked` to its other errors, so that the cells that
    it has say more about those that it lacks.
    """

    strata: tuple[Stratum, ...]
    groups: Ints
    measured: Floats
    missing: Bools
    linked: bool = False

    @property
    def n(self) -> int:
        return self.groups.size

    @property
    def has_own_slopes(self) -> bool:
        """Whether any stratum gives each group its own slopes."""
        return any(stratum.columns[-1] is stratum.own_slopes for stratum in self.strata)

    @cached_property
    def _measured_axes(self) -> Floats:
        """An orthonormal basis of the centred measurements, their prediction of the means first."""
        basis = orthonormal(self.measured - self.measured.mean(axis=0))
        return basis @ np.linalg.qr(basis.T @ self.strata[0].scores, mode="complete")[0]

    @cached_property
    def is_bent(self) -> bool:
        """Whether the subjects' means clearly follow the measurements along a curve.

        The prediction and its square, as in Ramsey's test, must both stand out from their sandwich
        errors (HC3). So neither unequal spreads nor one remote row can pose as a curve. A response
        that piles up at a floor or a ceiling needs no test, since no line can stop there.
        """
        if not self.measured.size or not self._measured_axes.size:
            return False
        means, basis = self.strata[0].scores[:, 0], orthonormal(self.strata[0].design)
        reach = _NEAR_AN_END * np.ptp(np.quantile(means, [0.1, 0.9]))  # an outlier inflates an SD
        at_an_end = max((means <= means.min() + reach).sum(), (means >= means.max() - reach).sum())
        if at_an_end > _PILED_UP * self.n + _AT_AN_END_BY_CHANCE:
            return True
        trend = self._measured_axes[:, 0]
        square = np.square(trend)
        bend = left_by(basis, square)
        if bend @ bend <= NEGLIGIBLE * (square @ square):
            return False
        bend /= np.linalg.norm(bend)
        residuals = left_by(basis, means) - bend * (bend @ means)
        freedom = np.maximum(1 - np.square(basis).sum(axis=1) - np.square(bend), NEGLIGIBLE)
        return all(
            abs(axis @ means) > errors * np.linalg.norm(axis * residuals / freedom)
            for axis, errors in ((trend, _CLEAR_TREND), (bend, _CLEAR_BEND))
        )

    @cached_property
    def spread_columns(self) -> Floats:
        """What a log SD may follow: the groups and the measurements, (subject, column).

        Along a curve it may not follow the prediction. The slopes would then be those of the rows
        with least spread, which lie at a floor or a ceiling.

        The columns are centred, uncorrelated, and scaled so that their slopes' prior is N(0, 1).
        There are none if they would be too many.
        """
        measured = self._measured_axes[:, 1:] if self.is_bent else self.measured
        if not 0 < self.groups.max() + measured.shape[1] <= _MAX_SPREAD_COLUMNS:
            return self.measured[:, :0]
        indicators = self.groups[:, None] == np.arange(1, self.groups.max() + 1)
        columns = np.hstack([indicators, measured])
        basis = orthonormal(columns - columns.mean(axis=0))
        scale = min(_SPREAD_SCALE, _TOTAL_SPREAD_SCALE / math.sqrt(max(basis.shape[1], 1)))
        return basis * math.sqrt(self.n) * scale

    def of_subjects(self, kept: Bools) -> "Scores":
        strata = tuple(stratum.of_subjects(kept) for stratum in self.strata)
        groups, measured, missing = self.groups[kept], self.measured[kept], self.missing[kept]
        return Scores(strata, groups, measured, missing, self.linked and bool(missing.any()))


def left_by(basis: Floats, values: Floats) -> Floats:
    """The residuals of least squares on an orthonormal basis."""
    return values - basis @ (basis.T @ values)


def orthonormal(columns: Floats) -> Floats:
    """A basis of what the columns span."""
    squares, directions = np.linalg.eigh(columns.T @ columns)
    kept = squares > NEGLIGIBLE * 1e-3 * squares.max(initial=0)
    return columns @ (directions[:, kept] / np.sqrt(squares[kept]))


def _one_stratum(y: Floats, columns: Sequence[Columns], groups: Ints, measured: Floats) -> Scores:
    stratum = Stratum((), y[:, None], tuple(columns))
    return Scores((stratum,), groups, measured, np.zeros((y.size, 1), dtype=bool))


def of_samples(samples: Sequence[Floats], term: Effect) -> Scores:
    """A t-test's one or two samples. The term is the mean, or the first minus the second."""
    y = np.concatenate(samples)
    groups = np.repeat(np.arange(len(samples)), [sample.size for sample in samples])
    ones = np.ones((y.size, 1))
    if len(samples) == 1:
        return _one_stratum(y, [Columns(ones, term, at_groups=ones[:1])], groups, ones[:, :0])
    halves = np.array([[0.5], [-0.5]])
    columns = [Columns(ones), Columns(halves[groups], term, at_groups=halves)]
    return _one_stratum(y, columns, groups, ones[:, :0])


def of_regression(y: Floats, terms: Sequence[Effect], columns: Floats) -> Scores:
    """A regression, with a centred column for each term. The spread may follow each predictor."""
    slopes = [Columns(columns[:, [j]], term) for j, term in enumerate(terms)]
    predictors = columns[:, [len(term) == 1 for term in terms]]
    intercept = Columns(np.ones((y.size, 1)))
    return _one_stratum(y, [intercept, *slopes], np.zeros(y.size, dtype=np.int64), predictors)


def fits_in_memory(design: Design) -> bool:
    """Whether an ANOVA is small enough for its scores and their design to be written out."""
    n_columns = n_cells(design.between) + n_cells(design.within)
    return n_cells(design.factors) <= _MAX_CELLS and design.n_subjects * n_columns <= _MAX_NUMBERS


def of_design(design: Design) -> Scores:
    """An ANOVA's scores, from each subject's cell means."""
    between, within = design.between, design.within
    subjects = design.subject.codes if design.subject else np.arange(design.n)
    groups = design.group if design.subject else design.cells
    shape = design.n_subjects, n_cells(within)
    places = subjects * shape[1] + cell_codes(within, design.n)
    missing = np.bincount(places, minlength=math.prod(shape)).reshape(shape) == 0

    def by_cell(values: Floats) -> Floats:
        return means_by(values, places, missing.size).reshape(shape)

    cells = _filled(by_cell(design.y), missing, groups)
    covariates, slope_prior = [], None
    if design.covariates:
        slope_prior = Prior(design.scales[design.covariates.term] / design.shrink)
        for column in design.covariates.standard.T:
            level = means_by(column, subjects)[:, None]
            covariates.append(np.where(missing, level, by_cell(column)))
    levels = np.array([own.mean(axis=1) for own in covariates]).reshape(-1, len(cells)).T
    # Covariates' slopes share a prior on uncorrelated columns, as in the classical model.
    varies = levels.var(axis=0) > NEGLIGIBLE
    measured = orthonormal(levels[:, varies] - levels[:, varies].mean(axis=0)) * len(cells) ** 0.5
    slopes = [Columns(measured, prior=slope_prior)] if measured.size else []
    own_slopes = None
    if measured.size and between:
        by_group = _helmert(int(groups.max()) + 1)[groups]
        products = (by_group[:, :, None] * measured[:, None, :]).reshape(len(cells), -1)
        own_slopes = Columns(products, prior=slope_prior)

    strata = []
    for inner in ((), *all_terms([factor.name for factor in within])):
        contrasts = _term_columns(within, inner)
        contrasts = contrasts / np.linalg.norm(contrasts, axis=0)
        columns = []
        for outer in ((), *all_terms([factor.name for factor in between])):
            at_groups, term = _term_columns(between, outer), outer + inner
            columns.append(Columns(at_groups[groups], term or None, None, at_groups))
        of_covariates = tuple(own @ contrasts for own in covariates)
        scores = cells @ contrasts
        strata.append(
            Stratum(inner, scores, (*columns, *slopes), contrasts, of_covariates, own_slopes)
        )
    return Scores(tuple(strata), groups, measured, missing)


def _helmert(size: int) -> Floats:
    """Orthonormal sum-to-zero contrasts: (level, contrast)."""
    level, contrast = np.arange(size)[:, None], np.arange(1, size)
    return ((level < contrast) - contrast * (level == contrast)) / np.sqrt(
        contrast * (contrast + 1)
    )


def _term_columns(factors: Sequence[Factor], term: Effect) -> Floats:
    """A term's columns at each cell of the factors."""
    columns: Floats = np.ones((1, 1))
    for factor in factors:
        own = _helmert(len(factor)) if factor.name in term else np.ones((len(factor), 1))
        columns = np.kron(columns, own).astype(float)
    return columns


def _filled(cells: Floats, missing: Bools, groups: Ints) -> Floats:
    """With each gap at its subject's level plus its cell's. Only starting values depend on that."""
    if not missing.any():
        return cells
    members = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
    of_cells = (members @ cells / np.maximum(members @ ~missing, 1))[groups]
    of_subjects = (cells - of_cells).mean(axis=1, where=~missing, keepdims=True)
    return np.where(missing, of_cells + of_subjects, cells)
