"""Whether a column that a model leaves unused groups its rows into clusters, and to what effect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from crossbf.checks.groupings import IdColumn, ranks
from crossbf.checks.robust import rules
from crossbf.engines.subsets import log_bf_of_fit
from crossbf.model.covariates import centred_in
from crossbf.model.effects import Effect
from crossbf.model.factors import cells_of, is_nested
from crossbf.model.formula import INTERCEPT, Formula
from crossbf.model.priors import SLOPE_SCALES
from crossbf.model.trials import means_by, subject_cells
from crossbf.model.variables import effect_columns
from crossbf.numerics.arrays import Floats, Ints, standard_columns

# A column of numbers is a measurement if a polynomial of this degree explains over this share of
# the differences between its values.
_MAX_TREND_DEGREE, _MAX_TREND_SHARE = 3, 0.8
# The check follows this many of a model's columns, and seeks slopes that differ among the first.
_MAX_COLUMNS, _MAX_SLOPES = 48, 4
# It keeps F finite where the rows of every cluster are identical.
_LEAST_VARIANCE = 1e-12
# It keeps a sandwich finite where one cluster settles an estimate.
_LEAST_SHARE_LEFT = 0.1


class ClusterTest(NamedTuple):
    """The result of a test for clusters. The clearest of several results sorts first.

    P-values can underflow, so minus the sum of squares between the clusters breaks ties.
    """

    p: float
    minus_ss: float


def alike_within(
    values: Floats, codes: Ints, numbers: Floats | None = None, n_fitted: int = 0
) -> ClusterTest:
    """Test whether values are alike within clusters, beyond a trend in the clusters' `numbers`.

    The values may be what is left by `n_fitted` means that run across the clusters.
    """
    sizes, means = np.bincount(codes), means_by(values, codes)
    within = np.square(values - means[codes]).sum()
    df_within = values.size - sizes.size - n_fitted
    x, degree = np.zeros(sizes.size), 0
    if numbers is not None:
        x, degree = ranks(numbers), min(_MAX_TREND_DEGREE, (sizes.size - 1) // 4)
    between, beyond_trend = (_ss_beyond_polynomial(means, sizes, x, each) for each in (0, degree))
    df = sizes.size - 1 - degree
    if min(df, df_within) < 1 or beyond_trend <= (1 - _MAX_TREND_SHARE) * between:
        return ClusterTest(1.0, 0.0)
    f = beyond_trend / df / max(within / df_within, _LEAST_VARIANCE)
    return ClusterTest(float(fdtrc(df, df_within, f)), -beyond_trend)


def _ss_beyond_polynomial(means: Floats, sizes: Ints, x: Floats, degree: int) -> float:
    """The sum of squares that a polynomial in x leaves of means, weighted by their sizes."""
    weights = np.sqrt(sizes)
    columns, target = np.vander(x, degree + 1) * weights[:, None], means * weights
    return float(np.square(target - columns @ np.linalg.lstsq(columns, target)[0]).sum())


class DesignEffect(NamedTuple):
    """What clusters do to an effect: they multiply its standard error by `widening`."""

    effect: Effect
    widening: float
    changes_conclusion: bool

    @property
    def matters(self) -> bool:
        return self.changes_conclusion or self.widening > rules.WIDENING


@dataclass(frozen=True)
class LinearModel:
    """Least squares for any analysis, with the `formula`'s terms for each of the `responses`.

    `rows` has every predictor, and `responses` is (row, response), with NaN for a missing value.
    """

    rows: pd.DataFrame
    responses: Floats
    formula: Formula

    @cached_property
    def cells(self) -> Ints:
        """Each row's combination of the factors' levels."""
        return cells_of(self.rows, sorted(self.formula.factors))

    @cached_property
    def known(self) -> list[Ints]:
        """Each row's level of each grouping that the model has."""
        return [cells_of(self.rows, group.by) for group in self.formula.groups]

    @cached_property
    def predictors(self) -> dict[str, Floats]:
        """Each predictor's standard columns."""

        def columns(name: str) -> Floats:
            if name not in self.formula.factors:
                return self.rows[[name]].to_numpy(float)
            codes = cells_of(self.rows, [name])
            return (codes[:, None] == np.arange(codes.max())[:_MAX_COLUMNS]).astype(float)

        each = {name: columns(name) for name in self.formula.predictors}
        return {name: standard_columns(raw) for name, raw in each.items() if raw.size}

    @cached_property
    def _columns(self) -> dict[Effect, Floats]:
        """The intercept's column, and those of as many effects as the check follows."""
        columns, room = {INTERCEPT: np.ones((len(self.rows), 1))}, _MAX_COLUMNS
        for effect in self.formula.fixed:
            if self.predictors.keys() >= set(effect):
                room -= math.prod(self.predictors[name].shape[1] for name in effect)
                if room >= 0:
                    columns[effect] = effect_columns(effect, self.predictors, len(self.rows))
        return columns

    @cached_property
    def _values(self) -> Floats:
        """The responses. One that a row lacks gets its cell's mean, which can make no cluster."""
        known = pd.DataFrame(self.responses / (np.nanmax(np.abs(self.responses)) or 1))
        if known.isna().any(axis=None):
            known = known.fillna(known.groupby(self.cells).transform("mean")).fillna(known.mean())
        return known.fillna(0).to_numpy()

    @cached_property
    def _fit(self) -> tuple[dict[Effect, Floats], Floats]:
        """What each row adds to each tested effect's estimates, and the residuals."""
        x = np.hstack(list(self._columns.values()))
        influence = x @ np.linalg.pinv(x.T @ x, hermitian=True)
        ends = np.cumsum([columns.shape[1] for columns in self._columns.values()])
        by_effect = dict(zip(self._columns, np.hsplit(influence, ends[:-1]), strict=True))
        if len(by_effect) > 1:
            del by_effect[INTERCEPT]
        return by_effect, self._values - x @ (influence.T @ self._values)

    @cached_property
    def ranked_residuals(self) -> Floats:
        """(row, response), centred in the cells."""
        return centred_in(np.column_stack(list(map(ranks, self._fit[1].T))), self.cells)

    def _crossed_with(self, grouping: IdColumn) -> list[Ints]:
        """List the known groupings that run across this one."""
        return [codes for codes in self.known if not is_nested(codes, grouping.codes)]

    def _units(self, grouping: IdColumn) -> Ints:
        """Number the parts of the clusters that the model takes to be independent."""
        parts = [subject_cells(codes, grouping.codes) for codes in self.known]
        return min(parts, key=np.max) if parts else np.arange(len(self.rows))

    def test(self, grouping: IdColumn) -> ClusterTest:
        """Test whether a cluster's units are alike, in their residuals or in an effect."""
        crossed, units = self._crossed_with(grouping), self._units(grouping)
        residuals = reduce(centred_in, crossed, self.ranked_residuals)
        n_fitted = sum(int(codes.max()) for codes in crossed if is_nested(units, codes))
        clusters = np.zeros(units.max() + 1, dtype=int)
        clusters[units] = grouping.codes
        numbers, signs = None, np.ones((units.size, 1))
        if self.known or not grouping.is_pairing:
            numbers, influence = grouping.numbers, [x for e, x in self._fit[0].items() if e]
            signs = np.sign(np.hstack([signs, *influence])[:, : 1 + _MAX_SLOPES])
        tests = [
            alike_within(means_by(sign * column, units), clusters, numbers, n_fitted)
            for sign in signs.T
            for column in residuals.T
        ]
        return min(tests)._replace(p=min(tests).p * len(tests))

    def design_effects(self, grouping: IdColumn) -> list[DesignEffect]:
        """Compare each effect's sandwich errors, with and without these clusters."""
        (influence, residuals), n = self._fit, len(self.rows)
        beyond = reduce(centred_in, self._crossed_with(grouping), residuals)
        units = self._units(grouping)
        effects = []
        for effect, x in influence.items():
            for y, raw, left in zip(self._values.T, residuals.T, beyond.T, strict=True):
                each = (_sandwich(x, raw, codes) for codes in self.known or [units])
                variance = reduce(np.maximum, each) + _LEAST_VARIANCE / n
                added = _sandwich(x, left, grouping.codes) - _sandwich(x, left, units)
                ratio = max(1 + added.sum() / variance.sum(), 1 if self.known else _LEAST_VARIANCE)
                chi2 = np.sum(np.square(x.T @ y) / variance) if effect else 0
                unexplained = 1 / (1 + chi2 / np.array([1, ratio]) / n)
                log_bfs, _ = log_bf_of_fit(unexplained, n, x.shape[1], SLOPE_SCALES["medium"])
                effects.append(DesignEffect(effect, math.sqrt(ratio), bool(rules.differ(*log_bfs))))
        return effects

    def clusters_among(self, candidates: Sequence[IdColumn]) -> list[IdColumn]:
        """List those whose units are alike beyond chance, the likeliest to be subjects first."""
        level = rules.CHANCE_OF_CLUSTERS / max(len(candidates), 1)
        tested = [(self.test(candidate), candidate) for candidate in candidates]
        # Stimuli make clusters too, but it is a subject's rows that follow each other.
        tested.sort(key=lambda pair: (not pair[1].is_in_runs, pair[0]))
        return [candidate for test, candidate in tested if test.p < level]


def _sandwich(influence: Floats, residuals: Floats, codes: Ints) -> Floats:
    """The variance of each column's estimate, if the rows with different codes are independent.

    The estimate follows a cluster by its leverage, so that cluster's residuals are enlarged.
    """

    def variance(x: Floats) -> float:
        leverages = np.bincount(codes, np.square(x)) / (x @ x or 1)
        squares = np.square(np.bincount(codes, x * residuals))
        return float(np.sum(squares / np.maximum(1 - leverages, _LEAST_SHARE_LEFT)))

    return np.array(list(map(variance, influence.T)))
