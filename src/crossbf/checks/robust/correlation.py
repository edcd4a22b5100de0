"""Robust errors for Pearson's correlation: the jackknife's variance, as a smaller sample size."""

import math
from collections.abc import Iterator

import numpy as np

from crossbf.checks.robust import assumptions, rules, sandwich
from crossbf.checks.robust.evidence import NEGLIGIBLE
from crossbf.data.transforms import normal_scores
from crossbf.engines.correlation import PERFECT, Correlation
from crossbf.engines.correlation_matrix import pairs_of
from crossbf.numerics.arrays import Bools, Floats, Ints, standard_columns

# For normal data, the jackknife's variance of Fisher's z has about this variance, relative to its
# square and times n: that of x^2 y^2.
_RELATIVE_VARIANCE = 8
_NUMBERS_AT_ONCE = 50_000


class PartialledColumns:
    """Complete columns, less what the controls explain. `columns` (column, row) have length 1."""

    def __init__(self, columns: Floats, controls: Floats) -> None:
        design = np.column_stack([np.ones(len(columns)), standard_columns(controls)])
        basis, heights, _ = np.linalg.svd(design, full_matrices=False)
        basis, standard = basis[:, heights > NEGLIGIBLE * heights[0]], standard_columns(columns)
        left = standard - basis @ (basis.T @ standard)
        self.columns = (left / np.maximum(np.linalg.norm(left, axis=0), NEGLIGIBLE)).T.copy()
        self.rest = np.maximum(1 - np.square(basis).sum(axis=1), NEGLIGIBLE)
        self.n = len(columns) - controls.shape[1]

    def effective_sizes(self, first: Ints, second: Ints, forced: bool) -> Floats:
        """For each pair of columns, the number of normal pairs that would be as precise.

        Unless it is `forced`, a pair keeps its own number while the jackknife lies near that.
        """
        x, y, rows = self.columns[first], self.columns[second], self.rest.size
        if self.n <= 3:
            return np.full(first.size, float(self.n))
        shares = x * y
        left = (1 - np.square(x) / self.rest) * (1 - np.square(y) / self.rest)
        without_each = shares.sum(axis=1, keepdims=True) - shares / self.rest
        without_each /= np.sqrt(np.maximum(left, NEGLIGIBLE**2))
        variance = (rows - 1) * np.arctanh(without_each.clip(-PERFECT, PERFECT)).var(axis=1)
        error = math.sqrt(_RELATIVE_VARIANCE / rows)
        margin = 0 if forced else sandwich.STANDARD_ERRORS * error
        is_larger = variance * (self.n - 3) > 1 + margin
        return np.where(is_larger, 3 + 1 / np.maximum(variance, NEGLIGIBLE), self.n)

    def off_the_line(self, responses: Ints, predictors: Ints) -> Floats:
        """The standardised residuals (pair, row) of some columns' regressions on others."""
        y, x = self.columns[responses], self.columns[predictors]
        left = y - (x * y).sum(axis=1, keepdims=True) * x
        return left / np.sqrt(np.maximum(self.rest - np.square(x), NEGLIGIBLE))


class RobustPair:
    """Two complete columns (row, 2), whose `sample` is their correlation and effective size."""

    def __init__(self, columns: Floats, controls: Floats, forced: bool) -> None:
        self.columns, self.controls, self.forced = columns, controls, forced
        self.residuals = PartialledColumns(columns, controls)
        r = np.clip(np.dot(*self.residuals.columns), -PERFECT, PERFECT)
        (size,) = self.residuals.effective_sizes(np.array([0]), np.array([1]), forced)
        self.sample = Correlation(float(r), float(size))

    @property
    def _off_the_lines(self) -> Floats:
        return self.residuals.off_the_line(np.array([0, 1]), np.array([1, 0]))[..., None]

    def wild_rows(self) -> Ints:
        """The rows that are wild in either column's regression on the other."""
        return rules.wild_rows(*self._off_the_lines)

    def of_ranks(self) -> "RobustPair":
        """The same of all columns' normal scores."""
        every = np.hstack([self.columns, self.controls])
        scores = np.apply_along_axis(normal_scores, 0, every)
        return RobustPair(scores[:, :2], scores[:, 2:], self.forced)

    def assumptions(self) -> dict[str, float]:
        """The log Bayes factor against each assumption, in both regressions together."""
        columns = self.residuals.columns[::-1, :, None] * math.sqrt(len(self.columns))
        groups = np.zeros(len(self.columns), np.int64)
        first, second = (
            assumptions.of_residuals([left], groups, predictor)
            for left, predictor in zip(self._off_the_lines, columns, strict=True)
        )
        return assumptions.log_bfs_against(
            {name: scores + second[name] for name, scores in first.items()}
        )


def screen_pairs(columns: Floats, controls: Floats, forced: bool) -> tuple[Floats, Bools]:
    """Each pair's effective size, and whether it may have wild rows.

    `columns` has the shape (rows, columns), with NaN where a value is missing.
    """
    count = columns.shape[1]
    sizes, has_gap = np.zeros((count, count)), np.zeros((count, count), dtype=bool)
    for places, rows, one, other in _sets_of_pairs(~np.isnan(columns)):
        residuals = PartialledColumns(columns[:, places][rows], controls[rows])
        n_batches = min(math.ceil(one.size * residuals.rest.size / _NUMBERS_AT_ONCE), one.size)
        for x, y in zip(*(np.array_split(side, n_batches) for side in (one, other)), strict=True):
            at = np.minimum(places[x], places[y]), np.maximum(places[x], places[y])
            sizes[at] = residuals.effective_sizes(x, y, forced)
            has_gap[at] = rules.has_gap(np.abs(residuals.off_the_line(x, y)))
            has_gap[at] |= rules.has_gap(np.abs(residuals.off_the_line(y, x)))
    return sizes[pairs_of(count)], has_gap[pairs_of(count)]


def _sets_of_pairs(present: Bools) -> Iterator[tuple[Ints, Bools, Ints, Ints]]:
    """Give the pairs that have the same rows: their columns, those rows, and each pair's places."""
    alike: dict[bytes, list[int]] = {}
    for place, rows in enumerate(present.T):
        alike.setdefault(rows.tobytes(), []).append(place)
    sets = list(alike.values())
    for i, group in enumerate(sets):
        if len(group) > 1:
            yield np.array(group), present[:, group[0]], *pairs_of(len(group))
        for other in sets[:i]:
            first, second = np.indices((len(group), len(other))).reshape(2, -1)
            rows = present[:, group[0]] & present[:, other[0]]
            yield np.array(group + other), rows, first, len(group) + second
