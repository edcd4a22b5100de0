"""Integrate out the coefficients of any number of groupings, crossed or nested.

The largest grouping is eliminated level by level, and the others by one Cholesky factor. Their
coefficients, followed by those of the model's own columns, are called the dense ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf, dtrtrs

from crossbf.numerics.arrays import Floats, Ints, diagonals

# Levels whose cross-products agree to this many digits have the same pattern.
_DIGITS = 11
# The most numbers in a dense and in a sparse table of products, and the latter's largest share.
_MOST_IN_TABLE, _MOST_IN_SPARSE, _SPARSE_SHARE = 10_000_000, 60_000_000, 0.1
# Nanoseconds: for a number in a dense and in a sparse table, and for a row of either to be made.
_A_NUMBER, _A_SPARSE_NUMBER, _A_ROW = 0.2, 1.5, 10_000
# A table's making is spread over about this many points.
_POINTS_A_TABLE = 1000


@dataclass(frozen=True)
class Grouping:
    """A coefficient for each of `columns` (row, column) at each level that `codes` give rows."""

    columns: Floats
    codes: Ints

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def size(self) -> int:
        return self.levels * self.width

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(row, coefficient), with the coefficients of a level side by side."""
        places = self.codes[:, None] * self.width + np.arange(self.width)
        starts = np.arange(self.codes.size + 1) * self.width
        parts = (self.columns.ravel(), places.ravel(), starts)
        return sparse.csr_array(parts, shape=(self.codes.size, self.size))

    @cached_property
    def transposed(self) -> sparse.csr_array:
        return self.matrix.T.tocsr()

    def gram(self, weights: Floats) -> Floats:
        """Each level's weighted cross-products: (level, column, column)."""
        products = self.transposed @ (weights[:, None] * self.columns)
        return products.reshape(self.levels, self.width, self.width)


class EliminationPlan(NamedTuple):
    """The quickest way to eliminate the largest grouping, and the rough cost of `Eliminated`.

    That paces the work without a clock. Either each point updates the dense products level by
    level, or it weighs a table of what each pattern of levels takes from them.
    """

    seconds_per_point: float
    method: Literal["updates", "table", "sparse table"]

    @classmethod
    def of(
        cls, largest: Grouping, n_patterns: int, nonzeros: Ints, n_others: int, size: int
    ) -> "EliminationPlan":
        """Each level has so many `nonzeros` among its products with the `size` dense columns."""
        width, making = largest.width, n_patterns * _A_ROW / _POINTS_A_TABLE
        in_dense, in_sparse = n_patterns * (width * size) ** 2, np.square(nonzeros).sum()
        a_level = (80 if width > 1 else 10) + width * size * (0.5 + 0.02 * size)
        plans = [cls(5000 + largest.levels * a_level, "updates")]
        if in_dense < _MOST_IN_TABLE:
            plans.append(cls(making + _A_NUMBER * in_dense, "table"))
        if in_sparse < min(_MOST_IN_SPARSE, _SPARSE_SHARE * in_dense):
            plans.append(cls(20 * making + _A_SPARSE_NUMBER * in_sparse, "sparse table"))
        nanoseconds, method = min(plans)
        nanoseconds += 5 * n_patterns * width**3
        nanoseconds += 3000 + size**2 * (3 + 0.008 * size) if n_others else 0
        return cls(1e-9 * nanoseconds, method)

    @classmethod
    def at_worst(cls, groupings: Sequence[Grouping], n_columns: int) -> "EliminationPlan":
        """That of some groupings and columns, before any product is computed."""
        largest, *others = groupings
        n_others, n_rows = sum(other.size for other in others), np.bincount(largest.codes)
        met = sum(other.width * np.minimum(n_rows, other.levels) for other in others)
        nonzeros = np.broadcast_to(largest.width * (met + n_columns), largest.levels)
        return cls.of(largest, largest.levels, nonzeros, n_others, n_others + n_columns)


class GroupedRows:
    """The cross-products of `groupings`, the largest first, and of `columns`, the response last.

    Attributes
    ----------
    gram, cross
        The dense columns' products with themselves, and with those of the largest grouping.
    level_grams
        For each grouping, its levels' own products.
    places
        Where each grouping but the first lies among the dense columns.
    pattern, patterns
        Levels of the largest grouping with the same products are eliminated together. These are
        each level's place among the different products, and those products.
    """

    def __init__(self, groupings: Sequence[Grouping], columns: Floats, weights: Floats) -> None:
        self.groupings, self._n_points = groupings, 0
        self.largest = groupings[0] if groupings else Grouping(columns[:, :0], np.zeros(1, int))
        others, weighted = groupings[1:], weights[:, None] * columns
        ends = list(accumulate((grouping.size for grouping in others), initial=0))
        self.places, self.n_others = [slice(*pair) for pair in pairwise(ends)], ends[-1]

        def products(grouping: Grouping) -> Floats:
            parts = [(grouping.transposed * weights @ other.matrix).toarray() for other in others]
            return np.hstack([*parts, grouping.transposed @ weighted])

        of_others = np.vstack([np.zeros((0, ends[-1] + columns.shape[1])), *map(products, others)])
        of_columns = np.hstack([of_others[:, self.n_others :].T, columns.T @ weighted])
        self.gram = np.vstack([of_others, of_columns])
        self.cross = products(self.largest) if groupings else self.gram[:0]
        self.level_grams = [grouping.gram(weights) for grouping in groupings]

        grams = self.level_grams[0] if groupings else np.zeros((1, 0, 0))
        keys = (grams / np.abs(grams).max(initial=1e-300)).round(_DIGITS).reshape(len(grams), -1)
        _, first, self.pattern = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        self.patterns, self.pattern_sizes = grams[first], np.bincount(self.pattern)

    @cached_property
    def plan(self) -> EliminationPlan:
        by_level = np.count_nonzero(self.cross.reshape(self.largest.levels, -1), axis=1)
        return EliminationPlan.of(
            self.largest, len(self.patterns), by_level, self.n_others, len(self.gram)
        )

    @property
    def numbers_per_point(self) -> int:
        return self.gram.size + 4 * self.patterns.size

    @cached_property
    def _table(self) -> Floats | sparse.csr_array:
        """For each pattern and pair of its columns, what its levels take from `gram`, flattened."""
        width, size = self.largest.width, len(self.gram)
        is_sparse = self.plan.method == "sparse table"
        cross = self.cross.reshape(self.largest.levels, -1)[self.pattern.argsort(kind="stable")]
        rows = []
        for of_pattern in np.split(cross, self.pattern_sizes.cumsum()[:-1]):
            levels = sparse.csr_array(of_pattern) if is_sparse else of_pattern
            products = sparse.coo_array(levels.T @ levels) if is_sparse else levels.T @ levels
            products = products.reshape(width, size, width, size).transpose((0, 2, 1, 3))
            rows.append(products.reshape(width**2, size**2))
        return sparse.vstack(rows, "csr") if is_sparse else np.vstack(rows)

    def without_largest(self, roots: Floats) -> Floats:
        """The lower triangles of `gram` once the largest grouping is integrated out.

        `roots` (column, column, point, pattern) are those of `Eliminated`.
        """
        largest, count = self.largest, roots.shape[2]
        self._n_points += count
        if self.plan.method != "updates" and self._n_points > 1:  # a table does not pay for one
            inverses = np.einsum("ecpj,edpj->pjcd", roots, roots).reshape(count, -1)
            taken = (inverses @ self._table).reshape(count, *self.gram.shape)
            return np.subtract(self.gram, taken, order="C")
        left = np.tile(self.gram, (count, 1, 1))
        cross = self.cross.reshape(largest.levels, largest.width, len(self.gram))
        for by_pattern, matrix in zip(roots.transpose(2, 3, 0, 1), left, strict=True):
            by_level = by_pattern[self.pattern]
            taken = by_level * cross if largest.width == 1 else by_level @ cross
            dsyrk(-1, taken.reshape(largest.size, -1).T, 1, matrix.T, overwrite_c=True)
        return left

    def score(self, index: int, by_level: Floats, dense: Floats) -> Floats:
        """The log likelihood's gradient (point, level, column) for one grouping's coefficients.

        `by_level` has those of the largest grouping, and `dense` (point, column) the rest.
        """
        if index == 0:
            pull = (self.cross[:, -1] - dense @ self.cross[:, :-1].T).reshape(by_level.shape)
            return pull - (by_level.swapaxes(0, 1) @ self.level_grams[0]).swapaxes(0, 1)
        place = self.places[index - 1]
        pull = self.gram[-1, place] - dense @ self.gram[:-1, place]
        pull -= by_level.reshape(len(dense), -1) @ self.cross[:, place]
        return pull.reshape(len(dense), -1, self.groupings[index].width)


class Eliminated:
    """Some rows with their groupings' coefficients integrated out, at each of some points.

    `precisions` has each grouping's prior precision (point, column, column), and `log_prior_det`
    the log determinant of all those coefficients' prior covariance.

    Attributes
    ----------
    log_det, gram
        For the rows' covariance V and their own columns C: log det V, and C' V^-1 C.
    level_roots
        The inverse Cholesky factors of the largest grouping's posterior precisions, given the dense
        coefficients: (column, column, point, pattern).
    """

    def __init__(
        self, rows: GroupedRows, precisions: Sequence[Floats], log_prior_det: Floats
    ) -> None:
        self.rows, self.log_det, self.gram = rows, log_prior_det, rows.gram[None]
        self.level_roots = np.zeros((0, 0, len(log_prior_det), 1))
        if not precisions:
            return
        blocks = rows.patterns.transpose(1, 2, 0)[:, :, None, :]
        self.level_roots = _inverse_roots(blocks + precisions[0].transpose(1, 2, 0)[..., None])
        by_pattern = np.log(np.diagonal(self.level_roots)).sum(axis=2)
        self.log_det = self.log_det - 2 * by_pattern @ rows.pattern_sizes
        self.gram = rows.without_largest(self.level_roots)
        if rows.n_others:
            self._eliminate_others(precisions[1:])
        self.gram = np.tril(self.gram) + np.tril(self.gram, -1).mT

    def _eliminate_others(self, precisions: Sequence[Floats]) -> None:
        """Keep a root of the dense equations, in which the own columns' block is the identity."""
        self._roots, fixed = self.gram, slice(self.rows.n_others, None)
        for place, precision in zip(self.rows.places, precisions, strict=True):
            index = np.arange(place.start, place.stop).reshape(-1, precision.shape[1])
            self._roots[:, index[:, :, None], index[:, None, :]] += precision[:, None]
        self.gram = self._roots[:, fixed, fixed].copy()
        # With a huge block in their place, the factor goes through whatever the own columns are.
        self._roots[:, fixed, fixed] = 1e300 * np.eye(self.gram.shape[1])
        for matrix in self._roots:
            if dpotrf(matrix.T, overwrite_a=True, clean=False)[1]:
                matrix[:] = np.nan
        self._roots[:, fixed, fixed] = np.eye(self.gram.shape[1])
        taken = self._roots[:, fixed, : fixed.start]
        self.gram -= taken @ taken.mT
        self.log_det += 2 * np.log(diagonals(self._roots)).sum(axis=1)

    def dense(self, fixed: Floats, noise: Floats) -> Floats:
        """The dense coefficients, given the `fixed` ones. All are (draw, coefficient).

        There is a draw for each point, or any number for a single point. The other groupings'
        coefficients are drawn with `noise`, which is sigma times standard normal.
        """
        values = np.hstack([noise, fixed, np.full((len(fixed), 1), -1.0)])
        if self.rows.n_others:
            by_point = values.reshape(len(self._roots), -1, values.shape[1])
            for root, of_point in zip(self._roots, by_point, strict=True):
                dtrtrs(root.T, of_point.T, overwrite_b=True)
        return values[:, :-1]

    @cached_property
    def by_level(self) -> Floats:
        return self.level_roots[..., self.rows.pattern]

    def level_means(self, dense: Floats) -> Floats:
        """The largest grouping's means (draw, level, column), given the `dense` coefficients."""
        cross, largest = self.rows.cross, self.rows.largest
        pull = cross[:, -1] - dense @ cross[:, :-1].T
        pull = pull.reshape(len(dense), largest.levels, largest.width).transpose(2, 0, 1).copy()
        return self.level_deviations(np.einsum("cdpj,dpj->pjc", self.by_level, pull))

    def level_deviations(self, noise: Floats) -> Floats:
        """Deviations from `level_means`, for `noise` (draw, level, column) as in `dense`."""
        by_column = np.ascontiguousarray(noise.transpose(2, 0, 1))
        return np.einsum("cdpj,cpj->dpj", self.by_level, by_column).transpose(1, 2, 0)


def _inverse_roots(matrices: Floats) -> Floats:
    """The inverse Cholesky factors of matrices (row, column, point, pattern).

    For thousands of tiny matrices, eliminating across all is far faster than LAPACK on each.
    """
    size = len(matrices)
    both = np.zeros((size, 2 * size, *matrices.shape[2:]))
    both[:, :size] = matrices
    for i in range(size):
        both[i, size + i] = 1
        live = slice(i, size + i + 1)
        both[i, live] /= np.sqrt(both[i, i])
        both[i + 1 :, live] -= both[i, i + 1 : size, None] * both[i, None, live]
    return both[:, size:]
