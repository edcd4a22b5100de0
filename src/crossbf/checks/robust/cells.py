"""An ANOVA with robust errors. Each subject's cell means are one cluster."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.checks.linearity import log_bf_own_slopes
from crossbf.checks.robust import assumptions, rules
from crossbf.checks.robust.assumptions import Assumed, Score
from crossbf.checks.robust.evidence import NEGLIGIBLE, log_bayes_factors
from crossbf.checks.robust.hypotheses import Shrinkage
from crossbf.checks.robust.sandwich import ClusteredRows
from crossbf.checks.robust.terms import MAX_COEFFICIENTS, MAX_NUMBERS, TermSandwich
from crossbf.checks.robust.whitening import fill_gaps, whiten_cells
from crossbf.data.transforms import normal_scores
from crossbf.engines.cells.covariate_tests import CovariateTests
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_codes, contrasts, n_cells, varying_factors
from crossbf.model.contrasts import cell_weights
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats, Ints

_DRAWS = 40_000


def coded_cells(factors: Sequence[Factor]) -> tuple[Floats, list[frozenset[str]]]:
    """The columns (cell, column) of all terms of some factors, and each column's factors.

    The first is the intercept. The others are products of the factors' orthonormal contrasts.
    """
    columns: Floats = np.ones((1, 1))
    for factor in factors:
        columns = np.kron(columns, np.insert(contrasts(factor), 0, 1, axis=1)).astype(float)
    return columns, varying_factors(factors)


@dataclass(frozen=True)
class SubjectRows:
    """A design's data as a row a subject: `y` (subject, within cell), with NaN where it is missing.

    `groups` has each subject's cell of the between factors. `covariates` (subject, within cell,
    covariate) are standardised.
    """

    y: Floats
    groups: Ints
    covariates: Floats

    @classmethod
    def of(cls, design: CellDesign) -> "SubjectRows":
        columns = design.covariates.standard if design.covariates else np.empty((design.n, 0))
        if design.subject is None:
            return cls(design.y[:, None], design.cells, columns[:, None])
        y = np.where(design.counts > 0, design.means, np.nan)
        cells = design.subject.codes * y.shape[1] + cell_codes(design.within, design.n)
        means = np.transpose([means_by(column, cells, y.size) for column in columns.T])
        covariates = np.where(np.isnan(y)[..., None], np.nan, means.reshape(*y.shape, -1))
        return cls(y, design.group, covariates)

    def ranked(self) -> "SubjectRows":
        """The normal scores of the response and of each covariate."""
        covariates = self.covariates.copy()
        for place in range(covariates.shape[2]):
            covariates[..., place] = normal_scores(covariates[..., place])
        return replace(self, y=normal_scores(self.y), covariates=covariates)

    @cached_property
    def levels(self) -> Floats:
        """Each subject's mean of each covariate, less the mean over subjects."""
        means = (
            np.nanmean(self.covariates, axis=1) if self.covariates.size else self.covariates[:, 0]
        )
        return means - means.mean(axis=0)

    @cached_property
    def changes(self) -> Floats:
        """How far each covariate lies from the subject's own mean, in each cell."""
        if not self.covariates.size:
            return self.covariates
        return np.nan_to_num(self.covariates - np.nanmean(self.covariates, axis=1, keepdims=True))


def takes_robust_errors(design: CellDesign) -> bool:
    """Whether the design has subjects to spare, and is within the limits of robust errors."""
    width, count = n_cells(design.within), len(design.covariates.names if design.covariates else [])
    n_between = n_cells(design.between) * (1 + count)
    layouts = design.n_subjects if count or (design.counts == 0).any() else n_between
    is_small = (
        n_between * width <= MAX_COEFFICIENTS and layouts * n_between * width**2 <= MAX_NUMBERS
    )
    return is_small and design.n_subjects > n_cells(design.between) + 2 * count


def conditional_residuals(design: CellDesign) -> Floats:
    """What the cells, the covariates and the effects of subjects and items leave of each row.

    A grouping's means are shrunk by their share of noise, so that one wild row does not spread.
    """
    left = design.cell_residuals()
    for codes in (grouping.codes for grouping in design.groupings):
        means, count = means_by(left, codes)[codes], codes.max() + 1
        noise = np.square(left - means).sum() * count / (design.n - count)
        left = left - means * (1 - noise / max(np.square(means).sum(), noise, NEGLIGIBLE))
    return left


class RobustCells(TermSandwich):
    """The robust fit of an ANOVA's design.

    A covariate has a slope for each within effect, and another for its changes within a subject. If
    the data call for it, it also has one for each group. The cells' means hold at its mean.
    """

    def __init__(
        self, design: CellDesign, forced: bool, subjects: SubjectRows | None = None
    ) -> None:
        self.design, self.subjects = design, subjects or SubjectRows.of(design)
        self._log_bf_own_slopes = log_bf_own_slopes(design)
        self.of_groups, of_between = coded_cells(design.between)
        self.of_cells, self.of_within = coded_cells(design.within)
        self.varies = np.square(self.subjects.levels).mean(axis=0) > NEGLIGIBLE
        self.changes = np.square(self.subjects.changes).mean(axis=(0, 1)) > NEGLIGIBLE
        names = [one | other for one in of_between for other in self.of_within]
        terms = [
            np.flatnonzero([factors == set(term) for factors in names]) for term in design.terms
        ]
        scales = [design.scales[term] / design.model.unit for term in design.terms]
        super().__init__(self._clusters(), terms, scales, forced)
        self.cells = np.kron(self.of_groups, self.of_cells) @ self.each[: len(names)]

    @property
    def has_own_slopes(self) -> bool:
        n_columns = len(self.of_groups) * (1 + self.varies.sum()) + self.changes.sum()
        return rules.fails(self._log_bf_own_slopes or 0) and bool(n_columns < len(self.subjects.y))

    def _clusters(self) -> ClusteredRows:
        subjects, width = self.subjects, len(self.of_cells)
        is_seen = ~np.isnan(subjects.y)
        layouts, first = None, np.arange(len(is_seen))
        if not subjects.covariates.size:
            layouts = subjects.groups
            for column in is_seen.T[~is_seen.all(axis=0)]:
                layouts = pd.factorize(2 * layouts + column)[0]
            _, first, layouts = np.unique(layouts, return_index=True, return_inverse=True)
        groups, levels = (
            self.of_groups[subjects.groups[first]],
            subjects.levels[first][:, self.varies],
        )
        slopes = groups if self.has_own_slopes else groups[:, :1]
        between = np.hstack(
            [groups, (slopes[:, :, None] * levels[:, None]).reshape(len(first), -1)]
        )
        x = (between[:, None, :, None] * self.of_cells[:, None]).reshape(len(first), width, -1)
        places = np.arange(x.shape[2] + self.changes.sum())
        within = np.where(places < x.shape[2], places % width, 0)
        x = np.concatenate([x, subjects.changes[first][..., self.changes]], axis=2)
        plain = ClusteredRows(x, subjects.y, layouts, within, places - within)
        self._plain, self.filled = plain, subjects.y
        if is_seen.all() and not self.changes.any():
            return plain  # least squares are then the same under any covariance of the cells
        covariance, self.filled = fill_gaps(plain, self._strata_of_cells)
        return whiten_cells(plain, covariance)

    @cached_property
    def _strata_of_cells(self) -> list[Floats]:
        """For the subjects' means and for each within effect, its orthonormal columns."""
        unit_length = self.of_cells / np.linalg.norm(self.of_cells, axis=0)
        parts = dict.fromkeys(self.of_within)
        return [unit_length[:, [factors == part for factors in self.of_within]] for part in parts]

    @cached_property
    def _plain_residuals(self) -> Floats:
        """Each subject's residuals in the response's own units, with any gaps filled."""
        if self.clusters.plain_gram is None:
            return self.standardised
        return self.filled - self._plain.by_subject(self._plain.x @ self.estimate)

    @cached_property
    def strata(self) -> list[Floats]:
        """The residuals (subject, contrast) of the subjects' means, and of each within effect."""
        return [self._plain_residuals @ columns for columns in self._strata_of_cells]

    def own_columns(self, weights: Floats) -> Floats:
        return cell_weights(self.design, weights) @ self.cells

    def wild_rows(self) -> Ints:
        """The subjects who are wild in their mean or in some within effect."""
        return rules.wild_rows(*self.strata)

    def of_ranks(self) -> "RobustCells":
        return RobustCells(self.design, self.forced, self.subjects.ranked())

    @cached_property
    def eta_squared(self) -> dict[Effect, Floats]:
        """The median and the 95% interval of each effect's generalised eta squared."""
        rng, design = np.random.default_rng(0), self.design
        rest = np.square(self._plain_residuals).mean() + self._variance_of_covariates()
        rest += design.ss_within / design.n if design.subject else 0  # that of single trials
        rests = rest * self.df / rng.chisquare(self.df, _DRAWS)
        intervals = {}
        for place, term in enumerate(design.terms):
            places, statistic = self.terms[place], self.of_term(place)
            draws = np.tile(statistic.estimate, (_DRAWS, 1))
            if statistic.varies:
                draws = Shrinkage(statistic).draws(_DRAWS, rng)
            if places.size > 1:
                draws = draws @ np.linalg.inv(self.whitened(self.each[places])[:, places]).T
            explained = np.square(draws) @ np.square(self.cells[:, places]).mean(axis=0)
            intervals[term] = np.quantile(explained / (explained + rests), MEDIAN_AND_INTERVAL)
        return intervals

    def _variance_of_covariates(self) -> float:
        x, count = self._plain.x, len(self.cells)
        return float(np.square(x[..., count:] @ self.estimate[count:]).mean())

    def _slope_places(self) -> tuple[Ints, Ints]:
        """Where each covariate's slope between subjects lies, and where that within them."""
        width, size = len(self.of_cells), self.estimate.size
        between = len(self.cells) + width * (self.varies.cumsum() - 1)
        return between, size - self.changes.sum() + self.changes.cumsum() - 1

    @cached_property
    def _prior_of_slopes(self) -> Floats:
        assert self.design.covariates is not None
        return (
            self.unit
            * (self.design.scales[self.design.covariates.term] / self.design.model.unit) ** 2
        )

    @cached_property
    def covariate_tests(self) -> CovariateTests:
        """Each covariate's own Bayes factor, and those of its interactions with within effects."""
        assert self.design.covariates is not None
        places: dict[Effect, Ints] = {}
        each = zip(self.design.covariates.names, *self._slope_places(), strict=True)
        for (name, between, within), varies, changes in zip(
            each, self.varies, self.changes, strict=True
        ):
            places[name,] = np.array([between, within])[[varies, changes]]
            for term in self.design.terms if varies else ():
                if (columns := np.flatnonzero([part == set(term) for part in self.of_within])).size:
                    places[*term, name] = between + columns
        tests = [
            self.statistic(self.each[columns], self._prior_of_slopes) for columns in places.values()
        ]
        return dict(zip(places, log_bayes_factors(tests), strict=True))

    def assumptions(self) -> dict[str, float]:
        """The log Bayes factor against each assumption that applies."""
        subjects = self.subjects
        is_whole = ~np.isnan(subjects.y).any(axis=1)
        strata = [stratum[is_whole] for stratum in self.strata]
        scores: dict[Assumed, list[Score]] = {}
        if is_whole.sum() > 2:
            groups = pd.factorize(subjects.groups[is_whole])[0]
            scores = assumptions.of_residuals(strata, groups, subjects.levels[is_whole])
            if len(strata) > 1 and self.design.counts.max() == 1:
                scores[Assumed.SHARED_ERROR] = [assumptions.of_shared_error(strata)]
        scores[Assumed.SPHERICITY] = self.sphericity_scores()
        return assumptions.log_bfs_against(scores) | self._log_bfs_against_slopes()

    def _log_bfs_against_slopes(self) -> dict[str, float]:
        if self.design.covariates is None:
            return {}
        (between, within), each = self._slope_places(), self.each
        by_level = (between[self.varies, None] + np.arange(1, len(self.of_cells))).ravel()
        both = self.varies & self.changes
        functions = {
            str(Assumed.LEVEL_SLOPES): each[by_level],
            str(Assumed.CHANGE_SLOPES): each[between[both]] - each[within[both]],
        }
        log_bfs = {str(Assumed.GROUP_SLOPES): self._log_bf_own_slopes}
        for name, weights in functions.items():
            if len(weights):
                ((log_bfs[name], _),) = log_bayes_factors(
                    [self.statistic(weights, self._prior_of_slopes)]
                )
        return {
            name: log_bf
            for name, log_bf in log_bfs.items()
            if log_bf is not None and math.isfinite(log_bf)
        }
