"""The rows' covariance where subjects are crossed with items.

The larger set of random effects is eliminated level by level, and the smaller by one Cholesky
factor.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from crossbf.engines.cells.noise import CrossProducts, Noise, loading_matrix
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, cell_codes, n_cells, term_loading
from crossbf.model.effects import Effects
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats, diagonals

# Past this the subtractions below run out of digits, and the likelihood falls as a power of g.
_MAX_LOG_G = 18.0
# The least share of the response's variance that all effects together must leave.
_LEAST_RESIDUAL = 1e-5


class _RandomEffects:
    """The columns of the subjects' or the items' terms: `width` for each of their `levels`.

    `matrix` is sparse, with shape (rows, levels * width).
    """

    def __init__(self, design: CellDesign, grouping: Factor, terms: Effects) -> None:
        factors = [f for f in design.factors if any(f.name in term for term in terms)]
        basis, varying = cell_basis(factors)
        loading = {t: term_loading(t, factors, varying, design.model.random_factors) for t in terms}
        used = np.any([*loading.values()], axis=0)
        self.loading = {term: of_term[used] for term, of_term in loading.items()}
        self.levels, self.width = len(grouping), int(used.sum())
        values = basis[:, used][cell_codes(factors, design.n)]
        columns = grouping.codes[:, None] * self.width + np.arange(self.width)
        row_starts = np.arange(design.n + 1) * self.width
        self.matrix = sparse.csr_array((values.ravel(), columns.ravel(), row_starts))


def _random_effects(design: CellDesign) -> list[_RandomEffects]:
    """The items' effects and any subjects', with the larger set first."""
    groupings = ((design.item, design.item_terms), (design.subject, design.subject_terms))
    each = (_RandomEffects(design, grouping, terms) for grouping, terms in groupings if grouping)
    return sorted(each, key=lambda effects: -effects.matrix.shape[1])


def seconds_per_point(design: CellDesign) -> float:
    """The rough cost of one evaluation of the full model.

    The constants are nanoseconds for the operations of `Crossed`: see benchmarks/models.py.
    """
    large, *small = (effects.matrix.shape[1] for effects in _random_effects(design))
    dense = sum(small) + n_cells(design.factors)
    return 1e-9 * (2e4 + large * dense * (5 + 0.03 * dense) + dense**2 * (10 + 0.015 * dense))


class Crossed(Noise):
    """The covariance from items and subjects. `basis` and `cell_means` are as in `Clusters`.

    `small` is a list, which is empty in a design that has items but no subjects.
    """

    def __init__(self, design: CellDesign, basis: Floats, cell_means: Floats) -> None:
        self.large, *self.small = effects = _random_effects(design)
        self.loading = {term: load for effect in effects for term, load in effect.loading.items()}
        self.basis, self.n_small = basis, sum(grouping.matrix.shape[1] for grouping in self.small)

        cells = design.cells
        measured = (design.y - cell_means.ravel()[cells])[:, None]
        if design.covariates:
            whitened, _ = design.covariates.whitened()
            measured = np.hstack([whitened, measured])
        indicators = sparse.csr_array((np.ones(design.n), cells, np.arange(design.n + 1)))
        rest = sparse.hstack(
            [*(grouping.matrix for grouping in self.small), indicators, measured], "csr"
        )
        large, width = self.large.matrix, self.large.width
        # The products of the rest with itself, with the large set, and of each level of that.
        self.gram, self.cross = (rest.T @ rest).toarray(), (large.T @ rest).toarray()
        self.blocks = sparse.bsr_array(large.T @ large, blocksize=(width, width)).data
        self._require_residual_variance(design.n)

    def _require_residual_variance(self, n: int) -> None:
        terms, all_columns = tuple(self.loading), np.eye(len(self.gram) - self.n_small)
        unshrunk = np.full((1, len(terms)), _MAX_LOG_G)
        _, (gram,) = self.cross_products(terms, all_columns).at(unshrunk)
        residual_ss = np.linalg.cholesky(gram)[-1, -1] ** 2
        if residual_ss < _LEAST_RESIDUAL * n:
            raise InputError(
                "Subjects, items and factors explain the response almost exactly, which leaves no "
                "residual variance. There may be too few rows for so many effects."
            )

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        large, n_small, effects = self.large, self.n_small, [self.large, *self.small]
        fixed = block_diag(self.basis, np.eye(len(combine) - len(self.basis))) @ combine
        combine = block_diag(np.eye(n_small), fixed)
        gram, size = combine.T @ self.gram @ combine, combine.shape[1]
        cross = (self.cross @ combine).reshape(large.levels, large.width, size)
        loadings = [loading_matrix(terms, effect.loading, effect.width) for effect in effects]
        # Beyond the largest g, the determinant is taken to grow as this power of each.
        df = np.array([effect.levels - 1 for effect in effects])
        power = df @ [loading.any(axis=1) for loading in loadings]

        def at(log_g: Floats) -> tuple[Floats, Floats]:
            g = np.exp(np.minimum(log_g, _MAX_LOG_G))
            large_variance, *small_variances = (g @ loading for loading in loadings)
            precision = np.eye(large.width) / large_variance[:, None]
            roots = np.linalg.cholesky(self.blocks + precision[:, None])
            explained = (np.linalg.inv(roots) @ cross).reshape(len(g), -1, size)
            left = gram - explained.mT @ explained
            log_det = large.levels * np.log(large_variance).sum(axis=1)
            log_det += _log_det(roots).sum(axis=1)

            for grouping, variance in zip(self.small, small_variances, strict=True):
                left[:, range(n_small), range(n_small)] += np.tile(1 / variance, grouping.levels)
                log_det += grouping.levels * np.log(variance).sum(axis=1)
            root = np.linalg.cholesky(left)
            log_det += _log_det(root[:, :n_small, :n_small])
            log_det += np.maximum(log_g - _MAX_LOG_G, 0) @ power
            of_fixed = root[:, n_small:, n_small:]
            return log_det, of_fixed @ of_fixed.mT

        return CrossProducts(at, cost=cross.size + 2 * size**2)


def _log_det(roots: Floats) -> Floats:
    """The log determinants of matrices, from their Cholesky factors."""
    return 2 * np.log(diagonals(roots)).sum(axis=-1)
