"""The likelihood of any design given its g's, with the effects and sigma integrated out.

In an orthonormal basis of the cells, each term only adds variance to some columns. The clusters'
own effects are eliminated one by one, and clusters with the same pattern of cells are pooled,
so the cost depends on the number of patterns and not on the number of subjects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from crossbf.models.factors import Factor
from crossbf.models.linear.design import Design, n_cells
from crossbf.models.linear.terms import Model, Term
from crossbf.models.priors import log_prior
from crossbf.numerics.arrays import Floats, Ints

_NUMBERS_AT_ONCE = 200_000


def cell_basis(factors: Sequence[Factor]) -> tuple[Floats, list[frozenset[str]]]:
    """A basis of the cells, and the factors along which each column varies."""
    from scipy.linalg import helmert  # a balanced design starts without it

    basis: Floats = np.ones((1, 1))
    for factor in factors:
        basis = np.kron(basis, helmert(len(factor), full=True).T).astype(float)
    varying = [
        frozenset(factor.name for factor, level in zip(factors, cell, strict=True) if level)
        for cell in product(*(range(len(factor)) for factor in factors))
    ]
    return basis, varying


def _loading(
    names: Term, factors: Sequence[Factor], varying: list[frozenset[str]], indicators: bool
) -> Floats:
    """The variance that a term with g = 1 adds to each column."""
    own = {factor.name for factor in factors if factor.name in names}
    weight = math.prod(len(factor) for factor in factors if factor.name not in own)
    return weight * np.array([v <= own if indicators else v == own for v in varying], dtype=float)


@dataclass(frozen=True)
class Patterns:
    """The clusters grouped by between cell and by how many rows they have in each within cell."""

    group: Ints
    counts: Floats
    members: list[Ints]

    @classmethod
    def of(cls, group: Ints, counts: Floats) -> "Patterns":
        keys = np.column_stack([group, counts])
        order = np.lexsort(keys.T[::-1])
        starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
        return cls(group[order[starts]], counts[order[starts]], np.split(order, starts[1:]))


def seconds_per_point(design: Design) -> float:
    """The rough cost of one evaluation of the full model, known before anything is built.

    The constants are nanoseconds for the likelihood's operations. benchmarks/costs.py checks them.
    """
    if design.subject is None and len(design.factors) == 1:
        return 0.0
    columns, width = n_cells(design.factors), n_cells(design.within)
    cost = 3e3 + 8 * columns**2 + 0.03 * columns**3
    if design.subject is not None:
        patterns = len(Patterns.of(design.group, design.counts).members)
        cost += patterns * width * (1.5 * width**2 + 10 * width + 0.1 * columns**2)
    return cost * 1e-9


class MixedModel:
    """A design, prepared for the likelihood of any of its models.

    The levels of a lone between factor are eliminated as subjects are, so there can be any number
    of them. `keep_effects` prevents that, for callers who want the effects themselves.
    """

    def __init__(self, design: Design, keep_effects: bool = False) -> None:
        self.design = design
        lone = design.subject is None and len(design.factors) == 1 and not keep_effects
        between = () if lone else design.between
        group = np.zeros_like(design.group) if lone else design.group
        cluster_basis, cluster_varying = cell_basis(design.within)
        self.basis, self.varying = cell_basis(between + design.within)

        indicators = design.random_effects
        self.cluster_loading = {
            term: _loading(term, design.within, cluster_varying, indicators)
            for term in (design.terms if lone else design.subject_terms)
        }
        self.loading = {
            term: _loading(term, design.factors, self.varying, indicators)
            for term in (() if lone else design.terms)
        }

        # Centring on the cell means keeps large effects out of the sums of squares.
        width = cluster_basis.shape[0]
        totals, seen = np.zeros((2, group.max() + 1, width))
        np.add.at(totals, group, design.means)
        np.add.at(seen, group, design.counts > 0)
        cell_means = totals / seen
        self.estimate = self.basis.T @ cell_means.ravel()

        patterns = Patterns.of(group, design.counts)
        weights = np.sqrt(patterns.counts)
        # With a triangular root, a huge subject variance stays in one element of the covariance.
        rotation, self.root = np.linalg.qr(weights[:, :, None] * cluster_basis)
        whiten = rotation.mT * weights[:, None, :]
        self.sizes = np.array([members.size for members in patterns.members], dtype=float)
        self.scatter = np.empty_like(whiten)
        residual = np.empty_like(weights)
        for i, members in enumerate(patterns.members):
            rows = (design.means[members] - cell_means[patterns.group[i]]) @ whiten[i].T
            residual[i] = rows.mean(axis=0)
            self.scatter[i] = (rows - residual[i]).T @ (rows - residual[i])
        cells = self.basis.reshape(-1, width, self.basis.shape[1])[patterns.group]
        self.columns = np.sqrt(self.sizes)[:, None, None] * (whiten @ cells)
        self.residual = np.sqrt(self.sizes)[:, None] * residual


class Likelihood:
    """One model's likelihood as a function of log g, with a column for each of `terms`."""

    def __init__(self, mixed: MixedModel, model: Model) -> None:
        self.mixed = mixed
        # The order does not depend on the order in which the factors were listed.
        self.terms = tuple(sorted(mixed.design.subject_terms + model, key=sorted))
        self.scales = np.array([mixed.design.scales[term] for term in self.terms])
        width, n_columns = mixed.root.shape[1], mixed.basis.shape[1]
        cluster_loading, loading = (
            np.zeros((len(self.terms), width)),
            np.zeros((len(self.terms), n_columns)),
        )
        for i, term in enumerate(self.terms):
            cluster_loading[i] = mixed.cluster_loading.get(term, 0)
            loading[i] = mixed.loading.get(term, 0)
        self.kept = loading.any(axis=0) | (np.arange(n_columns) == 0)
        self._loading = loading[:, self.kept][:, 1:]

        left_out = mixed.columns[:, :, ~self.kept] @ mixed.estimate[~self.kept]
        self._columns = np.dstack([mixed.columns[:, :, self.kept], mixed.residual + left_out])
        self._spread = (mixed.root[:, :, None, :] * mixed.root[:, None, :, :]) @ cluster_loading.T
        self._constant = None
        if not cluster_loading.any():
            self._constant = self._eliminate_clusters(np.zeros((1, len(self.terms))))

    @property
    def numbers_a_point(self) -> int:
        return self._columns.shape[2] ** 2 + (self._columns.size if self._constant is None else 0)

    def __call__(self, log_g: Floats) -> Floats:
        at_once = max(_NUMBERS_AT_ONCE // self.numbers_a_point, 16)
        batches = (log_g[start : start + at_once] for start in range(0, len(log_g), at_once))
        return np.concatenate([self.log_value(*self.factorise(batch)[:2]) for batch in batches])

    def log_value(self, log_det: Floats, root: Floats) -> Floats:
        log_diagonal = np.log(np.diagonal(root, axis1=1, axis2=2))
        return (
            -0.5 * log_det
            - log_diagonal[:, :-1].sum(axis=1)
            - (self.mixed.design.n - 1) * log_diagonal[:, -1]
        )

    def log_prior(self, log_g: Floats) -> Floats:
        return log_prior(log_g, self.scales).sum(axis=1)

    def factorise(self, log_g: Floats) -> tuple[Floats, Floats, Floats]:
        """The prior's log determinant, the root of the bordered normal equations, and an origin.

        The root's last element is that of the residual sum of squares. The rest of its last row
        leads to the coefficients, measured from the origin.
        """
        g = np.exp(log_g)
        log_det, gram = self._constant or self._eliminate_clusters(g)
        gram = np.broadcast_to(gram, (len(g), *gram.shape[1:])).copy()
        size = gram.shape[1] - 1
        precision = np.zeros((len(g), size))
        precision[:, 1:] = 1 / (g @ self._loading)

        # Measured from each estimate after shrinkage, neither data nor prior cancels digits.
        estimate, diagonal = self.mixed.estimate[self.kept], (slice(None), range(size), range(size))
        share = estimate / (gram[diagonal] + precision)
        origin, moved = share * gram[diagonal], share * precision
        pull = (gram[:, :-1, :-1] @ moved[:, :, None])[:, :, 0]
        gram[:, -1, -1] += (moved * (2 * gram[:, -1, :-1] + pull) + precision * origin**2).sum(
            axis=1
        )
        gram[:, -1, :-1] += pull - precision * origin
        gram[diagonal] += precision
        return log_det - np.log(precision[:, 1:]).sum(axis=1), np.linalg.cholesky(gram), origin

    def _eliminate_clusters(self, g: Floats) -> tuple[Floats, Floats]:
        n_patterns, width, size = self._columns.shape
        # Points lie along the last axis, so that each step below is one long vector operation.
        covariance = self._spread.reshape(n_patterns * width**2, -1) @ g.T
        covariance = covariance.reshape(n_patterns, width, width, len(g))
        covariance[:, range(width), range(width)] += 1
        log_det, inverse = _invert(covariance)
        weighted = self._columns.mT[:, None] @ inverse
        gram = self._columns.reshape(-1, size).T @ weighted.reshape(n_patterns * width, -1)
        gram = gram.reshape(size, size, len(g))
        gram[-1, -1] += self.mixed.scatter.ravel() @ inverse.reshape(-1, len(g))
        gram[-1, -1] += self.mixed.design.ss_within
        return self.mixed.sizes @ log_det, np.moveaxis(gram, 2, 0)


def _invert(matrices: Floats) -> tuple[Floats, Floats]:
    """Log determinants and inverses by the sweep operator, 4 times as fast as LAPACK at 4 x 4."""
    log_det = np.zeros_like(matrices[:, 0, 0])
    for k in range(matrices.shape[1]):
        pivot, column = matrices[:, k, k].copy(), matrices[:, k].copy()
        scaled = column / pivot[:, None]
        log_det += np.log(pivot)
        matrices -= column[:, :, None] * scaled[:, None]
        matrices[:, k] = matrices[:, :, k] = scaled
        matrices[:, k, k] = -1 / pivot
    return log_det, np.negative(matrices, out=matrices)
