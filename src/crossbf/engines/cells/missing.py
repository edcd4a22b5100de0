"""Subjects who lack a few cells, as a small correction to subjects who have them all.

With B the precision of a whole subject and M the missing cells, that of the rest is
B - B[:, M] inv(B[M, M]) B[M, :]. B is diagonal in the cells' basis, so only B[M, M] is inverted.
A missing cell is called a gap.
"""

import numpy as np

from crossbf.engines.cells.clusters import Clusters, Patterns, invert
from crossbf.engines.cells.noise import CrossProducts, loading_matrix
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis
from crossbf.model.effects import Effects
from crossbf.numerics.arrays import Bools, Floats, Ints

# The correction is a subtraction. It loses too many digits where a slope's log g is above the
# first, or the response's share of variance within subjects is below the second.
_MAX_LOG_G, _LEAST_SHARE_WITHIN = 8.0, 1e-6


def has_whole_cells(design: CellDesign) -> bool:
    """Whether a plain design has subjects, and each of their cells is either full or empty."""
    counts = design.counts
    return design.subject is not None and design.is_plain and np.ptp(counts[counts > 0]) == 0


def n_gap_pairs(patterns: Patterns) -> int:
    """The number of pairs of gaps within the same pattern, which the correction's cost follows."""
    return int(np.square((patterns.counts == 0).sum(axis=1)).sum())


def few_are_missing(design: CellDesign) -> bool:
    """Whether the correction is accurate, and quicker than the general method of `Clusters`."""
    if not has_whole_cells(design):
        return False
    patterns, seen = Patterns.of(design.group, design.counts), design.counts > 0
    is_accurate = design.means.var(axis=1, where=seen).mean() > _LEAST_SHARE_WITHIN
    return bool(is_accurate) and n_gap_pairs(patterns) <= patterns.counts.size


def with_subject_means(values: Floats, seen: Bools) -> Floats:
    """Fill each gap of (subjects, width) values with the mean of those that its subject has."""
    return np.where(seen, values, values.mean(axis=1, where=seen, keepdims=True))


class FewMissing(Clusters):
    """The same covariance as that of `Clusters`, computed faster where `few_are_missing`."""

    def __init__(
        self, design: CellDesign, terms: Effects, group: Ints, basis: Floats, cell_means: Floats
    ) -> None:
        super().__init__(design, terms, group, basis, cell_means)
        (within_basis, _), (between_basis, _) = map(cell_basis, (design.within, design.between))
        patterns = Patterns.of(group, design.counts)
        self.between = between_basis[patterns.group]
        self.rows_per_cell, self.ss_within = design.counts.max(), design.ss_within
        self.intercept = terms[0]

        # Any value may fill a gap. The subject's own mean keeps a large intercept out of the rest.
        residuals = with_subject_means(design.means - cell_means[group], design.counts > 0)
        scores = np.column_stack([np.ones(len(residuals)), residuals @ within_basis])
        # Each pattern's cross products of 1 and its subjects' residuals in the within basis.
        self.moments = np.array(
            [scores[members].T @ scores[members] for members in patterns.members]
        )

        # For each number of gaps: the patterns that have it, and the basis's rows at their gaps.
        self.gaps: list[tuple[Ints, Floats]] = []
        is_gap = patterns.counts == 0
        n_gaps = is_gap.sum(axis=1)
        for count in np.unique(n_gaps[n_gaps > 0]):
            which = np.flatnonzero(n_gaps == count)
            _, cells = np.nonzero(is_gap[which])
            self.gaps.append((which, within_basis[cells].reshape(which.size, count, -1)))

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        along, whole, per_gap_pair = self._unweighted_products(combine)
        width, size = self.moments.shape[1] - 1, combine.shape[1] - 1
        loading, rows = loading_matrix(terms, self.loading, width), self.rows_per_cell
        is_slope = loading.any(axis=1) & [term != self.intercept for term in terms]

        def corrected(log_g: Floats) -> tuple[Floats, Floats]:
            precision = rows / (1 + rows * np.exp(log_g) @ loading)  # the diagonal of B
            log_det = -self.sizes.sum() * np.log(precision / rows).sum(axis=1)
            inverses = [np.empty((0, len(log_g)))]
            for which, at_gaps in self.gaps:
                block = (at_gaps[:, :, None] * at_gaps[:, None]) @ precision.T / rows
                block_log_det, inverse = invert(block)
                log_det += self.sizes[which] @ block_log_det
                inverses.append(inverse.reshape(-1, len(log_g)) / -rows)
            by_column = precision[:, along]
            split = (np.vstack(inverses).T @ per_gap_pair).reshape(-1, *whole.shape)
            split *= by_column[:, None, :]
            split += whole
            # Apply the left factor B, and sum the response's parts again.
            gram = np.empty((len(log_g), size + 1, size + 1))
            gram[:, :size, :size] = split[:, :size, :size] * by_column[:, :size, None]
            response = (by_column[:, None, size:] @ split[:, size:])[:, 0]
            gram[:, -1, :-1] = gram[:, :-1, -1] = response[:, :size]
            gram[:, -1, -1] = response[:, size:].sum(axis=1) + self.ss_within
            return log_det, gram

        def at(log_g: Floats) -> tuple[Floats, Floats]:
            is_extreme = (log_g[:, is_slope] > _MAX_LOG_G).any(axis=1)
            if not (self.gaps and is_extreme.any()):
                return corrected(log_g)
            log_det, gram = corrected(np.where(is_extreme[:, None], 0, log_g))
            general = Clusters.cross_products(self, terms, combine)
            log_det[is_extreme], gram[is_extreme] = general.at(log_g[is_extreme])
            return log_det, gram

        return CrossProducts(at, cost=whole.size // 2)

    def _unweighted_products(self, combine: Floats) -> tuple[Ints, Floats, Floats]:
        """The parts of a model's cross products that do not depend on the g's.

        Each fixed column lies along one column of the within basis. The response is split into a
        part along each, so that B only rescales every one of the k columns that result.

        Returns the within column that each lies along, of shape (k,); the products of whole
        subjects, (k, k); and the flattened products through each pair of gaps, (pairs, k * k).
        """
        n_patterns, width = len(self.moments), self.moments.shape[1] - 1
        between_column, along = np.divmod(combine[:-1, :-1].argmax(axis=0), width)
        size, along = along.size, np.append(along, range(width))
        from_scores = np.zeros((n_patterns, along.size, width + 1))
        from_scores[:, :size, 0] = self.between[:, between_column]
        from_scores[:, size:, 0] = self.between @ combine[:-1, -1].reshape(-1, width)
        from_scores[:, size:, 1:] = np.eye(width)
        moments = from_scores @ self.moments @ from_scores.mT
        whole = np.where(along[:, None] == along, moments.sum(axis=0), 0)

        per_gap_pair = [np.empty((0, whole.size))]
        for which, at_gaps in self.gaps:
            gap_rows = at_gaps[..., along]
            pairs = (
                gap_rows[:, :, None, :, None]
                * gap_rows[:, None, :, None, :]
                * moments[which, None, None]
            )
            per_gap_pair.append(pairs.reshape(-1, whole.size))
        return along, whole, np.vstack(per_gap_pair)
