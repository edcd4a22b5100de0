"""The rows' covariance from subjects' random effects, which are eliminated one subject at a time.

Those with the same pattern of cells are pooled, so the cost depends on the number of patterns and
not on the number of subjects. In array shapes, the width is the number of within cells, and the
measurements are the covariates and then the response.
"""

from dataclasses import dataclass

import numpy as np

from crossbf.engines.cells.noise import CrossProducts, Noise, loading_matrix
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, cell_codes, term_loading
from crossbf.model.effects import Effects
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Patterns:
    """The clusters grouped by between cell and by how many rows they have in each within cell.

    `group` has shape (patterns,) and `counts` (patterns, width). `members` has each one's clusters.
    """

    group: Ints
    counts: Floats
    members: list[Ints]

    @classmethod
    def of(cls, group: Ints, counts: Floats) -> "Patterns":
        """Find the patterns in a design's `group` and `counts`, which have a row a cluster."""
        keys = np.column_stack([group, counts])
        order = np.lexsort(keys.T[::-1])
        starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
        return cls(group[order[starts]], counts[order[starts]], np.split(order, starts[1:]))


class Clusters(Noise):
    """The covariance of independent clusters, with any number of rows in each of their cells.

    Parameters
    ----------
    terms
        The terms whose effects each cluster has for itself.
    group
        Each cluster's cell of the fixed between factors, of shape (clusters,).
    basis, cell_means
        The fixed cells' basis, and their means of shape (groups, width).
    """

    def __init__(
        self, design: CellDesign, terms: Effects, group: Ints, basis: Floats, cell_means: Floats
    ) -> None:
        within_basis, varying = cell_basis(design.within)
        self.loading = {
            term: term_loading(term, design.within, varying, design.model.random_factors)
            for term in terms
        }
        means, self.scatter_within = _means_and_scatter(design)
        means[..., -1] -= cell_means[group]

        # After whitening, a cluster's cell means have the covariance I + root diag(variance) root'.
        # With a triangular root, a huge subject variance stays in one element of that.
        patterns, width = Patterns.of(group, design.counts), len(within_basis)
        weights = np.sqrt(patterns.counts)
        rotation, self.root = np.linalg.qr(weights[:, :, None] * within_basis)
        whiten = rotation.mT * weights[:, None, :]

        # A pattern's clusters are summarised by their mean, and their scatter around it.
        self.sizes = np.array([members.size for members in patterns.members], dtype=float)
        centres = np.empty((len(whiten), *means.shape[1:]))
        scatter = np.empty((*centres.shape, *means.shape[1:]))
        for i, members in enumerate(patterns.members):
            rows = whiten[i] @ means[members]
            centres[i] = rows.mean(axis=0)
            scatter[i] = np.tensordot(rows - centres[i], rows - centres[i], (0, 0))
        # Of shape (measurements squared, patterns times width squared).
        self.scatter = scatter.transpose(2, 4, 0, 1, 3).reshape(self.scatter_within.size, -1)
        cells = basis.reshape(-1, width, basis.shape[1])[patterns.group]
        # Of shape (patterns, width, the design's columns).
        self.columns = np.sqrt(self.sizes)[:, None, None] * np.dstack([whiten @ cells, centres])

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        columns, n_measured = self.columns @ combine, len(self.scatter_within)
        n_patterns, width, size = columns.shape
        loading = loading_matrix(terms, self.loading, width)
        per_g = (self.root[:, :, None, :] * self.root[:, None, :, :]) @ loading.T

        def at(log_g: Floats) -> tuple[Floats, Floats]:
            # Points lie along the last axis, so that each step below is one long vector operation.
            covariance = per_g.reshape(n_patterns * width**2, -1) @ np.exp(log_g).T
            covariance = covariance.reshape(n_patterns, width, width, len(log_g))
            covariance[:, range(width), range(width)] += 1
            log_det, inverse = invert(covariance)
            weighted = columns.mT[:, None] @ inverse
            gram = columns.reshape(-1, size).T @ weighted.reshape(n_patterns * width, -1)
            gram = gram.reshape(size, size, len(log_g))
            scatter = self.scatter @ inverse.reshape(-1, len(log_g))
            scatter += self.scatter_within.reshape(-1, 1)
            gram[-n_measured:, -n_measured:] += scatter.reshape(n_measured, n_measured, -1)
            return self.sizes @ log_det, np.moveaxis(gram, 2, 0)

        if loading.any():
            return CrossProducts(at, cost=columns.size)
        constant = at(np.zeros((1, len(terms))))
        return CrossProducts(lambda _: constant, cost=0)


def _means_and_scatter(design: CellDesign) -> tuple[Floats, Floats]:
    """The measurements' means in each cluster's cells, and the rows' cross products around them.

    The shapes are (clusters, width, measurements) and (measurements, measurements).
    """
    if design.covariates is None:
        return design.means[..., None].copy(), np.array([[design.ss_within]])
    clusters = (design.subject,) if design.subject else design.between
    cell = cell_codes(clusters + design.within, design.n)
    whitened, _ = design.covariates.whitened()
    rows = np.column_stack([whitened, design.y])
    means = np.column_stack([means_by(column, cell, design.counts.size) for column in rows.T])
    rows -= means[cell]
    return means.reshape(*design.counts.shape, -1), rows.T @ rows


def invert(matrices: Floats) -> tuple[Floats, Floats]:
    """The log determinants and inverses of positive definite matrices, which are overwritten.

    They have shape (patterns, k, k, points). The sweep operator works on all at once, and is four
    times as fast as LAPACK at k = 4.
    """
    log_det = np.zeros_like(matrices[:, 0, 0])
    for k in range(matrices.shape[1]):
        pivot, column = matrices[:, k, k].copy(), matrices[:, k].copy()
        scaled = column / pivot[:, None]
        log_det += np.log(pivot)
        matrices -= column[:, :, None] * scaled[:, None]
        matrices[:, k] = matrices[:, :, k] = scaled
        matrices[:, k, k] = -1 / pivot
    return log_det, np.negative(matrices, out=matrices)
