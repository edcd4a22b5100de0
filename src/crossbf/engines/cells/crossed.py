"""The rows' covariance where subjects are crossed with items, as groupings for the kernel."""

import numpy as np

from crossbf.engines.cells.noise import CrossProducts, Noise, loading_matrix
from crossbf.engines.kernel.groupings import Eliminated, EliminationPlan, GroupedRows, Grouping
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, cell_codes, n_cells, term_loading
from crossbf.model.effects import Effect, Effects
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats

# Past this the kernel's subtractions run out of digits, and the likelihood falls as a power of g.
_MAX_LOG_G = 18.0
# The least share of the response's variance that all effects together must leave.
_LEAST_RESIDUAL = 1e-5


def _grouping(
    design: CellDesign, by: Factor, terms: Effects
) -> tuple[Grouping, dict[Effect, Floats]]:
    """The columns of the subjects' or the items' terms, and each term's loading on them."""
    factors = [f for f in design.factors if any(f.name in term for term in terms)]
    basis, varying = cell_basis(factors)
    loading = {t: term_loading(t, factors, varying, design.model.random_factors) for t in terms}
    used = np.any([*loading.values()], axis=0)
    grouping = Grouping(basis[:, used][cell_codes(factors, design.n)], by.codes)
    return grouping, {term: of_term[used] for term, of_term in loading.items()}


def _groupings(design: CellDesign) -> list[tuple[Grouping, dict[Effect, Floats]]]:
    """Those of the items and of any subjects, the larger first."""
    both = ((design.item, design.item_terms), (design.subject, design.subject_terms))
    each = (_grouping(design, by, terms) for by, terms in both if by)
    return sorted(each, key=lambda pair: -pair[0].size)


def seconds_per_point(design: CellDesign) -> float:
    """The rough cost of one evaluation of the full model."""
    groupings = [grouping for grouping, _ in _groupings(design)]
    return 2e-5 + EliminationPlan.at_worst(groupings, n_cells(design.factors)).seconds_per_point


class Crossed(Noise):
    """The covariance from items and subjects. `basis` and `cell_means` are as in `Clusters`."""

    def __init__(self, design: CellDesign, basis: Floats, cell_means: Floats) -> None:
        self.groupings, self.loadings = zip(*_groupings(design), strict=True)
        self.loading = {term: load for each in self.loadings for term, load in each.items()}
        covariates = design.covariates.whitened()[:1] if design.covariates else ()
        residuals = design.y - cell_means.ravel()[design.cells]
        columns = np.column_stack([basis[design.cells], *covariates, residuals])
        self.rows = GroupedRows(self.groupings, columns, np.ones(design.n))
        self._require_residual_variance(design.n)

    def _require_residual_variance(self, n: int) -> None:
        terms, all_columns = tuple(self.loading), np.eye(len(self.rows.gram) - self.rows.n_others)
        unshrunk = np.full((1, len(terms)), _MAX_LOG_G)
        _, (gram,) = self.cross_products(terms, all_columns).at(unshrunk)
        if not np.linalg.cholesky(gram)[-1, -1] ** 2 >= _LEAST_RESIDUAL * n:
            raise InputError(
                "Subjects, items and factors explain the response almost exactly, which leaves no "
                "residual variance. There may be too few rows for so many effects."
            )

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        levels = np.array([grouping.levels for grouping in self.groupings])
        loadings = [
            loading_matrix(terms, loading, grouping.width)
            for grouping, loading in zip(self.groupings, self.loadings, strict=True)
        ]
        # Beyond the largest g, the determinant is taken to grow as this power of each.
        power = (levels - 1) @ [loading.any(axis=1) for loading in loadings]

        def at(log_g: Floats) -> tuple[Floats, Floats]:
            variances = [np.exp(np.minimum(log_g, _MAX_LOG_G)) @ loading for loading in loadings]
            precisions = [np.eye(each.shape[1]) / each[:, None] for each in variances]
            log_prior_det = levels @ [np.log(each).sum(axis=1) for each in variances]
            left = Eliminated(self.rows, precisions, log_prior_det)
            beyond = np.maximum(log_g - _MAX_LOG_G, 0) @ power
            return left.log_det + beyond, combine.T @ left.gram @ combine

        size = self.rows.n_others + combine.shape[1]
        return CrossProducts(at, cost=size * (self.groupings[0].size + 2 * size))
