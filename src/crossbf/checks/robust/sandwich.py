"""A linear model's estimates, with a covariance that assumes only that subjects are independent.

References
----------
Bell and McCaffrey (2002). Survey Methodology 28, 169-181.
Pustejovsky and Tipton (2018). Journal of Business & Economic Statistics 36, 672-683.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from crossbf.checks.robust.evidence import NEGLIGIBLE, Statistic
from crossbf.numerics.arrays import Floats, Ints, diagonals

# The sandwich replaces the pooled variance of one coefficient beyond so many standard errors.
STANDARD_ERRORS = 1.0
# The degrees of freedom leave out what pairs of subjects add, if that takes more products than
# this. Such a sample is so large that they add next to nothing.
_MOST_PRODUCTS = 2e8
_NO_LEVERAGE = 1e-3


@dataclass(frozen=True)
class ClusteredRows:
    """A linear model's rows, grouped by subject. An independent row is a subject by itself.

    Attributes
    ----------
    x, y
        The columns (layout, row, column) and the response (subject, row). Both are whitened by any
        fitted covariance, and a row that a subject lacks is zero.
    layouts
        Each subject's place in `x`, where subjects share their columns. Otherwise, None.
    within, between
        Each column is a within-subjects column times a between-subjects one. These have the places
        of those two among the columns. The first column is the intercept.
    plain_gram
        The columns' cross-products before the whitening, if there was one.
    modelled
        The degrees of freedom of each within column whose variance is the model's own, and is not
        estimated from how subjects differ in it.
    """

    x: Floats
    y: Floats
    layouts: Ints | None
    within: Ints
    between: Ints
    plain_gram: Floats | None = None
    modelled: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def of_rows(cls, columns: Floats, y: Floats, layouts: Ints | None = None) -> "ClusteredRows":
        """Independent rows. `columns` has a row for each, or for each of their `layouts`."""
        places = np.arange(columns.shape[1])
        return cls(columns[:, None], y[:, None], layouts, np.zeros_like(places), places)

    @cached_property
    def counts(self) -> Floats:
        """The number of subjects who have each layout."""
        if self.layouts is None:
            return np.ones(len(self.x))
        return np.bincount(self.layouts, minlength=len(self.x)).astype(float)

    def by_subject(self, of_layouts: Floats) -> Floats:
        return of_layouts if self.layouts is None else of_layouts[self.layouts]

    def total(self, x: Floats, values: Floats) -> Floats:
        """The sum over subjects of x' values, for x (layout, row, column) and (subject, row)."""
        if self.layouts is not None:
            values = np.transpose([np.bincount(self.layouts, row, len(x)) for row in values.T])
        return values.ravel() @ x.reshape(values.size, -1)

    def scatter(self, x: Floats, values: Floats) -> Floats:
        """The sum over subjects of the outer product of x' values with itself."""
        if self.layouts is None:
            each = np.einsum("src,sr->sc", x, values)
            return each.T @ each
        by_layout = (values[members] for members in self._members)
        return sum_of_products(x, np.array([rows.T @ rows for rows in by_layout]) @ x)

    @cached_property
    def _members(self) -> list[Ints]:
        assert self.layouts is not None
        order = np.argsort(self.layouts, kind="stable")
        return np.split(order, self.counts.cumsum()[:-1].astype(int))


class Sandwich:
    """Least squares on some clusters, with Bell and McCaffrey's covariance (HC2, or CR2).

    Unless it is `forced`, a single coefficient keeps its pooled variance while the sandwich lies
    near that. Below, `weights` always has the shape (linear functions, columns).
    """

    def __init__(self, clusters: ClusteredRows, forced: bool = False) -> None:
        self.clusters, self.forced = clusters, forced
        x, counts = clusters.x, clusters.counts[:, None, None]
        self.gram = sum_of_products(x, counts * x)
        # The coefficients are `root @ theta`, where theta belongs to the orthonormal `basis`.
        self.root = inverse_root(self.gram)
        self.basis = (x.reshape(-1, len(self.root)) @ self.root).reshape(x.shape)
        theta = clusters.total(self.basis, clusters.y)
        self.estimate = self.root @ theta
        self.residuals = clusters.y - clusters.by_subject(self.basis @ theta)
        self.hat = self.basis @ self.basis.mT
        self.adjustment = _inverse_root_of_rest(self.hat)
        self.adjusted = self.adjustment @ self.basis
        self.meat = clusters.scatter(self.adjusted, self.residuals)
        # No residual shows the variance of a group with one subject. It gets the pooled one.
        seen = sum_of_products(self.adjusted, counts * (self.adjusted - self.hat @ self.adjusted))
        self.unseen = np.eye(theta.size) - seen
        self.df = len(clusters.y) - int(np.count_nonzero(clusters.within == 0))

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        """The covariance of one subject's own estimates: as observed, and as whitening assumed."""
        clusters, n = self.clusters, len(self.clusters.y)
        within, place = np.unique(clusters.within, return_inverse=True)
        root = inverse_root(self.gram[np.ix_(within, within)])
        assumed = n * root @ root.T
        scatter = clusters.scatter(clusters.x[..., within], self.residuals)
        observed = assumed @ scatter @ assumed / self.df
        alike = clusters.between[:, None] == clusters.between
        return observed[np.ix_(place, place)] * alike, assumed[np.ix_(place, place)] * alike

    @property
    def unit(self) -> Floats:
        """The unit of the priors (column, column): the covariance of a subject's own estimates.

        For independent rows that is the residual variance.
        """
        return self._units[0]

    @property
    def standardised(self) -> Floats:
        """The residuals (subject, row), enlarged by what the fit has taken from them."""
        adjustment = self.clusters.by_subject(self.adjustment)
        return np.einsum("sij,sj->si", adjustment, self.residuals)

    def covariance(self, weights: Floats) -> tuple[Floats, float, float]:
        """The covariance of independent linear functions, with its own and its trace's df."""
        turned, (observed, assumed) = weights @ self.root, self._units
        ratio = float(np.sum(weights @ observed * weights) / np.sum(weights @ assumed * weights))
        pooled_df: float = self.df
        if (parts := self._within_parts(weights)) <= self.clusters.modelled.keys():
            ratio, pooled_df = 1.0, min(self.clusters.modelled[part] for part in parts)
        sandwich, df, trace_df = self.sandwich(weights, ratio)
        if len(weights) == 1 and not self.forced:
            pooled = ratio * turned @ turned.T
            if abs(sandwich - pooled) <= STANDARD_ERRORS * math.sqrt(2 / df) * pooled:
                return pooled, pooled_df, pooled_df
        return sandwich, df, trace_df

    def sandwich(self, weights: Floats, variance: float) -> tuple[Floats, float, float]:
        """As `covariance`, but never pooled. `variance` is that of rows which show none."""
        turned = weights @ self.root
        covariance = turned @ (self.meat + variance * self.unseen) @ turned.T
        return covariance, *self._satterthwaite(turned)

    def _within_parts(self, weights: Floats) -> set[int]:
        sizes = np.abs(weights).sum(axis=0)
        return set(self.clusters.within[sizes > NEGLIGIBLE * sizes.max()].tolist())

    @cached_property
    def _has_leverage(self) -> bool:
        """Whether pairs of subjects matter to the df. They add at most the largest leverage."""
        return bool(diagonals(self.hat).sum(axis=1).max() > _NO_LEVERAGE)

    def _satterthwaite(self, turned: Floats) -> tuple[float, float]:
        """The df of a Wishart that varies as the sandwich does, and of a chi-squared as its trace.

        Both hold under the covariance that the whitening assumed, so they need only the design.
        """
        size, counts = len(turned), self.clusters.counts
        axes = turned.T @ inverse_root(turned @ turned.T)
        loadings = (self.adjusted.reshape(-1, len(axes)) @ axes).reshape(len(counts), -1, size)
        shared = loadings @ loadings.mT
        fitted = self.hat @ shared
        of_each, of_pairs = (_traces(part) @ counts for part in (shared - fitted, fitted))
        of_entries, of_trace = of_each.sum(), of_each[0]
        if self._has_leverage:
            through_fit = sum_of_products(self.basis, counts[:, None, None] * shared @ self.basis)
            of_trace += np.square(through_fit).sum() - of_pairs[0]
            if (of_all_pairs := _over_all_pairs(self.basis, loadings, counts)) is not None:
                of_entries += of_all_pairs - of_pairs.sum()
        # What stands in for the unseen variance comes from the same residuals, so the SDs add.
        unseen = axes.T @ self.unseen @ axes / math.sqrt(self.df)
        of_entries = (math.sqrt(max(of_entries, 0)) + math.sqrt(2) * np.linalg.norm(unseen)) ** 2
        of_trace = (math.sqrt(max(of_trace, 0)) + abs(unseen.trace())) ** 2
        return max(size * (size + 1) / float(of_entries), 1.0), max(size**2 / of_trace, 1.0)

    def statistic(self, weights: Floats, prior: Floats, prior_df: float = 1.0) -> Statistic:
        """The test of independent linear functions. `prior` is the coefficients' scale matrix."""
        if len(weights) > 1:
            weights = self.whitened(weights)
        covariance, df, trace_df = self.covariance(weights)
        estimate, prior = weights @ self.estimate, weights @ prior @ weights.T
        several = len(weights) > 1 and len(self._within_parts(weights)) > 1
        return Statistic(estimate, covariance, df, trace_df, prior, prior_df, several)

    def whitened(self, weights: Floats) -> Floats:
        """Functions with the same span, which plain least squares would estimate independently.

        Those that already are so stay as they are.
        """
        axes, lengths, _ = np.linalg.svd(weights @ self._plain_root, full_matrices=False)
        return axes / lengths @ axes.T @ weights

    @cached_property
    def _plain_root(self) -> Floats:
        gram = self.clusters.plain_gram
        return self.root if gram is None else inverse_root(gram)

    def intervals(self, weights: Floats) -> Floats:
        """Each linear function's estimate and the ends of its 95% interval: (functions, 3)."""
        margins = np.zeros(len(weights))
        for place in np.flatnonzero(weights.any(axis=1)):
            variance, df, _ = self.covariance(weights[place, None])
            margins[place] = math.sqrt(max(variance.item(), 0)) * stdtrit(df, 0.975)
        return (weights @ self.estimate)[:, None] + np.outer(margins, [0, -1, 1])


def sum_of_products(left: Floats, right: Floats) -> Floats:
    """The sum of left' right over a stack of matrices."""
    return left.reshape(-1, left.shape[-1]).T @ right.reshape(-1, right.shape[-1])


def inverse_root(gram: Floats) -> Floats:
    """A matrix R for which R R' is the inverse. What the data leave open gets a huge variance."""
    if len(gram) == 1:
        return gram**-0.5
    lengths = np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
    heights, axes = np.linalg.eigh(gram / lengths / lengths[:, None])
    return axes / np.sqrt(np.maximum(heights, NEGLIGIBLE**1.3)) / lengths[:, None]


def _inverse_root_of_rest(hat: Floats) -> Floats:
    """(I - hat)^(-1/2) for each of a stack, with zero where the fit leaves nothing."""
    leverages, axes = np.linalg.eigh(hat) if hat.shape[1] > 1 else (hat[:, 0], np.ones_like(hat))
    rest = 1 - leverages
    scales = np.where(rest > NEGLIGIBLE, np.maximum(rest, NEGLIGIBLE) ** -0.5, 0)
    return axes * scales[:, None] @ axes.mT


def _traces(matrices: Floats) -> Floats:
    """tr(M M) and tr(M)^2 for each of a stack, along a new first axis."""
    of_square = (matrices * matrices.mT).sum(axis=(-2, -1))
    return np.array([of_square, np.square(diagonals(matrices).sum(axis=-1))])


def _over_all_pairs(basis: Floats, loadings: Floats, counts: Floats) -> float | None:
    """The sum of both `_traces` of B_i' B_j over all pairs of subjects, for B = basis' loadings."""
    (layouts, rows, columns), size = basis.shape, loadings.shape[2]
    by_pairs, by_moments = (layouts * rows) ** 2 * (columns + rows), layouts * (columns * size) ** 2
    if min(by_pairs, by_moments) > _MOST_PRODUCTS:
        return None
    if by_pairs < by_moments:
        hat, shared = (
            (flat @ flat.T).reshape(layouts, rows, layouts, rows).swapaxes(1, 2)
            for flat in (basis.reshape(-1, columns), loadings.reshape(-1, size))
        )
        return float(counts @ _traces(hat @ shared.mT).sum(axis=0) @ counts)
    flat = (basis.mT @ loadings).reshape(layouts, -1)
    moments = (flat.T @ (counts[:, None] * flat)).reshape(columns, size, columns, size)
    return float((moments * (moments + moments.swapaxes(1, 3))).sum())
