"""The likelihood of any design given its g's, with the effects and sigma integrated out.

In an orthonormal basis of the cells, each term only adds variance to some columns. How much it adds
to each at g = 1 is called its loading.
"""

import zlib

import numpy as np

from crossbf.engines.cells.clusters import Clusters, Patterns
from crossbf.engines.cells.missing import FewMissing, few_are_missing, n_gap_pairs
from crossbf.engines.cells.noise import Noise, loading_matrix
from crossbf.engines.cells.unequal import Unequal
from crossbf.engines.kernel.fixed import Factorised, factorise
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, n_cells, term_loading
from crossbf.model.effects import Effects
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import Floats

# A batch of points is sized to stay in the processor's cache. It has some points however costly
# they are, except with items, where one point's matrices are large enough.
_NUMBERS_AT_ONCE, _LEAST_POINTS_AT_ONCE = 200_000, 16


def _has_lone_factor(design: CellDesign) -> bool:
    """Whether the design is one between factor, with one variance and no random terms."""
    return len(design.factors) == 1 and not (design.random_terms or design.unequal_variances)


def seconds_per_point(design: CellDesign) -> float:
    """The rough cost of one evaluation of the full model, known before anything is built.

    The constants are nanoseconds for the likelihood's operations. benchmarks/costs.py checks them.
    """
    if _has_lone_factor(design):
        return 0.0
    if design.item:
        from crossbf.engines.cells import crossed

        return crossed.seconds_per_point(design)
    columns, width = n_cells(design.factors), n_cells(design.within)
    cost = 3e3 + 8 * columns**2 + 0.03 * columns**3
    if design.subject is not None:
        patterns = Patterns.of(design.group, design.counts)
        if few_are_missing(design):
            cost += (columns + width) ** 2 * (4 + 0.06 * n_gap_pairs(patterns))
        else:
            cost += len(patterns.members) * width * (1.5 * width**2 + 10 * width + 0.1 * columns**2)
    return cost * 1e-9


class MixedModel:
    """A design, prepared for the likelihood of any of its models.

    The levels of a lone between factor are eliminated as subjects are, so there can be any number
    of them. `keep_effects` prevents that, for callers who want the effects themselves.

    Attributes
    ----------
    basis, varying
        The cells' basis, as from `cell_basis`. The fixed columns are these and the covariates.
    loading
        For each fixed term, its loading on the fixed columns, of shape (columns,).
    estimate
        The coefficients that give the observed cell means, of shape (columns,).
    noise
        The covariance that the other terms give the rows.
    """

    def __init__(self, design: CellDesign, keep_effects: bool = False) -> None:
        self.design = design
        if _has_lone_factor(design) and not keep_effects:
            self.basis, self.varying = cell_basis(())
            fixed: Effects = ()
            eliminated, group = design.terms, np.zeros_like(design.group)
        else:
            self.basis, self.varying = cell_basis(design.factors)
            fixed, eliminated, group = design.terms, design.subject_terms, design.group

        n_covariates = len(design.covariates.names) if design.covariates else 0
        self.loading = {}
        for term in fixed:
            on_cells = term_loading(term, design.factors, self.varying, design.model.random_factors)
            self.loading[term] = np.pad(on_cells, (0, n_covariates))
        if design.covariates:
            on_covariates = np.ones(n_covariates)
            self.loading[design.covariates.term] = np.pad(on_covariates, (len(self.basis), 0))

        # Centring on the cell means keeps large effects out of the sums of squares.
        totals, n_clusters = np.zeros((2, group.max() + 1, design.counts.shape[1]))
        np.add.at(totals, group, design.means)
        np.add.at(n_clusters, group, design.counts > 0)
        cell_means = totals / n_clusters
        self.estimate = np.pad(self.basis.T @ cell_means.ravel(), (0, n_covariates))

        self.noise: Noise
        if design.item:
            from crossbf.engines.cells.crossed import Crossed  # scipy.sparse is slow to import

            self.noise = Crossed(design, self.basis, cell_means)
        elif design.unequal_variances:
            self.noise = Unequal(design, self.basis)
        elif few_are_missing(design):
            self.noise = FewMissing(design, eliminated, group, self.basis, cell_means)
        else:
            self.noise = Clusters(design, eliminated, group, self.basis, cell_means)

    def terms_of(self, model: Effects) -> Effects:
        """Those that have a g, in an order that does not depend on that of the factors."""
        return tuple(sorted(self.design.shared_terms + model, key=sorted))

    def in_columns(self, weights: Floats) -> Floats:
        """Turn (functions, cells) weights of cell means into (functions, columns) of coefficients.

        The cell means are those at the covariates' means.
        """
        n_covariates = self.estimate.size - len(self.basis)
        return np.pad(weights @ self.basis, ((0, 0), (0, n_covariates)))


class CellLikelihood:
    """One model's likelihood, up to a constant that all models of the design share.

    It is called with points of shape (points, dimensions), and returns the log likelihood of each.
    A point has the log g of each of `terms`, and then any shares of the precision. `cost` is about
    how many numbers are computed for one point.
    """

    def __init__(self, mixed: MixedModel, model: Effects) -> None:
        self.mixed, size = mixed, mixed.estimate.size
        self.terms = mixed.terms_of(model)
        self.dimensions = len(self.terms) + mixed.noise.n_shares
        self.scales = np.array([mixed.design.scales[term] for term in self.terms])
        loading = loading_matrix(self.terms, mixed.loading, size)
        # The first column is the intercept, which every model has, with a flat prior.
        self._kept = loading.any(axis=0) | (np.arange(size) == 0)
        self._loading = loading[:, self._kept][:, 1:]

        # What the model has no column for goes back into the response.
        combine = np.eye(size + 1)[:, np.append(self._kept, True)]
        combine[:-1, -1] = np.where(self._kept, 0, mixed.estimate)
        self._cross_products = mixed.noise.cross_products(self.terms, combine)
        self.cost = combine.shape[1] ** 2 + self._cross_products.cost

    def __call__(self, points: Floats) -> Floats:
        least = 1 if self.mixed.design.item else _LEAST_POINTS_AT_ONCE
        at_once = max(_NUMBERS_AT_ONCE // self.cost, least)
        batches = (points[start : start + at_once] for start in range(0, len(points), at_once))
        df = self.mixed.design.n - 1
        return np.concatenate([self.factorise(batch).log_likelihood(df) for batch in batches])

    def log_prior(self, points: Floats) -> Floats:
        """The log prior density of each point."""
        log_g, shares = np.hsplit(points, [len(self.terms)])
        return log_prior(log_g, self.scales).sum(axis=1) + self.mixed.noise.log_prior(shares)

    def log_posterior(self, points: Floats) -> Floats:
        """The log of prior times likelihood, whose integral is the model's marginal likelihood."""
        return self(points) + self.log_prior(points)

    def factorise(self, points: Floats) -> Factorised:
        """Add the prior to the normal equations at each point, and solve them."""
        variance = np.exp(points[:, : len(self.terms)]) @ self._loading
        precision = np.column_stack([np.zeros(len(points)), 1 / variance])
        estimate = self.mixed.estimate[self._kept]
        factorised = factorise(*self._cross_products.at(points), precision, estimate)
        if np.isnan(factorised.log_det).any():
            raise np.linalg.LinAlgError("The normal equations have run out of digits.")
        return factorised


def model_rng(terms: Effects) -> np.random.Generator:
    """A random stream that is fixed by the model's terms, so two runs give identical numbers."""
    return np.random.default_rng(zlib.crc32(repr(list(map(sorted, terms))).encode()))
