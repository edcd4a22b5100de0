"""Whether a column that an analysis leaves unused shows that its rows come in clusters."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from crossbf.model.covariates import NEGLIGIBLE, centred_in
from crossbf.model.trials import means_by, subject_cells
from crossbf.numerics.arrays import Floats, Ints, standard_columns

# The chance that independent rows pass for clustered, shared among all columns and responses.
_FALSE_ALARM = 0.005
# A column needs the first number of values. From the second, it could name subjects in any layout.
_FEWEST_CLUSTERS, _MANY_CLUSTERS = 5, 15
# The share of rows that must have a value, and the share of values that may occur only once.
_LEAST_SHARE_KNOWN, _MAX_SHARE_SINGLE = 0.9, 0.2
# The SD of clusters' sizes over their mean, up to which they look planned.
_EVEN_SIZES = 0.05
# A column of numbers is a measurement if a polynomial of this degree explains over this share of
# the differences between its values.
_MAX_TREND_DEGREE, _MAX_TREND_SHARE = 3, 0.8
# The design effect is sought among the contrasts of this many cells.
_MAX_CONTRASTS = 32
# It keeps F finite where the rows of every cluster are identical.
_LEAST_VARIANCE = 1e-12


class ClusterTest(NamedTuple):
    """The result of a test for clusters. The clearest of several results sorts first.

    P-values can underflow, so minus the sum of squares between the clusters breaks ties.
    """

    p: float
    minus_ss: float


@dataclass(frozen=True)
class Grouping:
    """A column as a grouping of the `rows` in which it has a value.

    `codes` and `cells` have each such row's cluster and cell of the design. `numbers` has each
    cluster's value, if all are numbers.
    """

    name: str
    rows: Ints
    codes: Ints
    cells: Ints
    numbers: Floats | None

    @property
    def n_clusters(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def units(self) -> Ints:
        """Each row's pair of cluster and cell."""
        return subject_cells(self.codes, self.cells)

    @cached_property
    def is_pairing(self) -> bool:
        """Whether each cluster has exactly one row in each of several cells."""
        n_cells = _n_distinct(self.cells)
        return n_cells > 1 and self.units.max() + 1 == self.rows.size == self.n_clusters * n_cells

    @property
    def is_in_runs(self) -> bool:
        """Whether a cluster's rows follow each other, overall or within each cell."""
        return bool(np.count_nonzero(np.diff(self.codes)) <= self.units.max())

    def could_be_subjects(self, predictors: Floats) -> bool:
        """Whether it is laid out as subjects or schools are, and not as a few kinds of people."""
        if self.numbers is not None and (self.numbers % 1).any():
            return False
        sizes = np.bincount(self.codes)
        is_even = sizes.std() < _EVEN_SIZES * sizes.mean()
        if self.n_clusters >= _MANY_CLUSTERS or self.is_in_runs or is_even:
            return True
        # Whole clusters were given a condition, or share a predictor's value.
        columns = np.column_stack([self.cells, predictors[self.rows]])
        within = centred_in(columns, self.codes).var(axis=0)
        return bool((within < NEGLIGIBLE * columns.var(axis=0)).any())

    def test(self, scores: Floats) -> ClusterTest:
        """Test whether the scores, one for each row of the table, are alike within the clusters.

        They may be alike overall, or only within a cell, as when subjects differ in an effect.
        """
        scores = scores[self.rows]
        overall = self._f_test(scores, self.codes, np.zeros_like(self.cells))
        clearer = min(overall, self._f_test(scores, self.units, self.cells))
        # Bonferroni's correction for two tests. With one row a unit, only the first is possible.
        return clearer if self.is_pairing else clearer._replace(p=2 * clearer.p)

    def _f_test(self, scores: Floats, units: Ints, strata: Ints) -> ClusterTest:
        """Test the units' means within strata, beyond a smooth trend in the column's numbers."""
        sizes, means = np.bincount(units), means_by(scores, units)
        within, df_within = np.square(scores - means[units]).sum(), scores.size - sizes.size
        # The residuals have lost a degree of freedom for each cell that the strata do not cover.
        df_within -= _n_distinct(self.cells) - _n_distinct(strata)
        row_of_unit = np.empty(sizes.size, dtype=int)
        row_of_unit[units] = np.arange(units.size)
        stratum_of_unit = strata[row_of_unit]
        between = beyond_trend = df = 0.0
        for members in pd.Series(stratum_of_unit).groupby(stratum_of_unit).indices.values():
            x, degree = np.zeros(members.size), 0
            if self.numbers is not None and not self.is_pairing:
                x = _ranks(self.numbers[self.codes[row_of_unit[members]]])
                degree = min(_MAX_TREND_DEGREE, (members.size - 1) // 2)
            between += _ss_beyond_polynomial(means[members], sizes[members], x, 0)
            beyond_trend += _ss_beyond_polynomial(means[members], sizes[members], x, degree)
            df += members.size - 1 - degree
        if min(df, df_within) < 1 or beyond_trend <= (1 - _MAX_TREND_SHARE) * between:
            return ClusterTest(1.0, 0.0)
        f = beyond_trend / df / max(within / df_within, _LEAST_VARIANCE)
        return ClusterTest(float(fdtrc(df, df_within, f)), -beyond_trend)


def _n_distinct(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _ranks(values: Floats) -> Floats:
    """The ranks, scaled to end at 1. Unlike the values, they make no cluster out of one outlier."""
    # Ties share their mean rank. On a million values, pandas' rank takes three times as long.
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position] / values.size


def _ss_beyond_polynomial(means: Floats, sizes: Ints, x: Floats, degree: int) -> float:
    """The sum of squares that a polynomial in x leaves of means, weighted by their sizes."""
    weights = np.sqrt(sizes)
    columns, target = np.vander(x, degree + 1) * weights[:, None], means * weights
    return float(np.square(target - columns @ np.linalg.lstsq(columns, target)[0]).sum())


def _grouping(name: str, column: pd.Series, cells: Ints) -> Grouping | None:
    """The column as a grouping, or None if it is too empty, or has too few values or repeats."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # a column of lists, say
        return None
    (rows,) = np.nonzero(codes >= 0)
    if rows.size < _LEAST_SHARE_KNOWN * codes.size:
        return None
    # A measurement repeats only by chance, and so has many values that do not.
    if len(values) < _FEWEST_CLUSTERS or np.mean(np.bincount(codes[rows]) == 1) > _MAX_SHARE_SINGLE:
        return None
    # A file's cells come as text, and a decimal comma makes no ID.
    texts = pd.Series(np.asarray(values, dtype=object)).astype(str).str.replace(",", ".")
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    return Grouping(
        name, rows, codes[rows], cells[rows], numbers if np.isfinite(numbers).all() else None
    )


@dataclass(frozen=True)
class Clustering:
    """The finding that `n_rows` rows come in the clusters of the named column.

    `design_effect` is the most by which that multiplies the variance of one of the estimates.
    """

    name: str
    n_rows: int
    n_clusters: int
    design_effect: float


@dataclass(frozen=True)
class Residuals:
    """The residuals of least squares on the design's `cells` and on the `predictors`.

    `values` has shape (rows, responses), and `predictors` (rows, predictors).
    """

    values: Floats
    predictors: Floats
    cells: Ints

    @classmethod
    def of(cls, responses: Floats, predictors: Floats, cells: Ints) -> "Residuals":
        """Fit the (rows, responses) `responses`, in which NaN marks a missing value."""
        known = pd.DataFrame(responses / (np.nanmax(np.abs(responses)) or 1))  # against overflow
        # A response that a row lacks gets its cell's mean, which can make no cluster.
        values = (known - known.groupby(cells).transform("mean")).fillna(0).to_numpy()
        if predictors.size:
            predictors = standard_columns(predictors)
            centred = centred_in(predictors, cells)
            values = values - centred @ np.linalg.lstsq(centred, values)[0]
        return cls(values, predictors, cells)

    def clearest(self, candidates: list[Grouping]) -> Clustering | None:
        """The clustering in which the residuals are most alike, if that is beyond chance."""
        if not candidates:
            return None
        scores = centred_in(np.column_stack(list(map(_ranks, self.values.T))), self.cells)
        level = _FALSE_ALARM / len(candidates) / scores.shape[1]
        tested = [(candidate, min(map(candidate.test, scores.T))) for candidate in candidates]
        clear = [(candidate, test) for candidate, test in tested if test.p < level]
        if not clear:
            return None
        # Stimuli make clusters too, but it is a subject's rows that follow each other.
        in_runs = [(candidate, test) for candidate, test in clear if candidate.is_in_runs]
        best, _ = min(in_runs or clear, key=lambda pair: pair[1])
        return Clustering(best.name, best.rows.size, best.n_clusters, self._design_effect(best))

    def _design_effect(self, grouping: Grouping) -> float:
        """The largest ratio of an estimate's cluster-robust variance to its usual robust one.

        The estimates are the slopes and each cell's contrast with the rest or, without any, the
        mean.
        """
        columns, n_cells = list(self.predictors.T), int(self.cells.max()) + 1
        if n_cells > 1:
            indicators = (self.cells == cell for cell in range(min(n_cells, _MAX_CONTRASTS)))
            columns += [indicator - indicator.mean() for indicator in indicators]
        effects = [1.0]
        for column, residuals in product(columns or [np.ones(self.cells.size)], self.values.T):
            scores = (column * residuals)[grouping.rows]
            if if_independent := np.square(scores).sum():
                if_clustered = np.square(np.bincount(grouping.codes, scores)).sum()
                effects.append(if_clustered / if_independent)
        return float(max(effects))


def groupings(others: pd.DataFrame, residuals: Residuals) -> list[Grouping]:
    """The unused columns that could name subjects."""
    candidates = (_grouping(str(name), column, residuals.cells) for name, column in others.items())
    return [
        candidate
        for candidate in candidates
        if candidate and candidate.could_be_subjects(residuals.predictors)
    ]
