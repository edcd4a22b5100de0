"""The covariance of a subject's rows, by which generalised least squares weigh them.

Subjects who lack a cell may be those with low scores. Their other cells then say what it would have
held, and plain least squares would be biased.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crossbf.checks.robust.evidence import NEGLIGIBLE
from crossbf.checks.robust.sandwich import ClusteredRows, inverse_root, sum_of_products
from crossbf.numerics.arrays import Bools, Floats, Ints

_MOST_STEPS, _SETTLED = 200, 1e-4


def _patterns(y: Floats) -> tuple[Bools, Ints]:
    """The different sets of cells that subjects have, and each subject's place among those."""
    patterns, places = np.unique(~np.isnan(y), axis=0, return_inverse=True)
    return patterns, places


def _inverse_roots(covariance: Floats, patterns: Bools) -> Floats:
    """For each set of cells, the matrix that whitens those and turns the others into zeros."""
    both = patterns[:, :, None] & patterns[:, None]
    roots = np.linalg.cholesky(np.where(both, covariance, np.eye(len(covariance))))
    return np.linalg.inv(roots) * both


def whiten_cells(plain: ClusteredRows, covariance: Floats) -> ClusteredRows:
    """Whiten clusters whose `y` is NaN where it is missing, by a covariance of their cells."""
    patterns, places = _patterns(plain.y)
    return _whitened(plain, _inverse_roots(covariance, patterns), patterns, places)


def _whitened(plain: ClusteredRows, roots: Floats, patterns: Bools, places: Ints) -> ClusteredRows:
    of_layouts = places
    if plain.layouts is not None:
        of_layouts = np.zeros(len(plain.x), np.int64)
        of_layouts[plain.layouts] = places
    y = np.einsum("sij,sj->si", roots[places], np.nan_to_num(plain.y))
    seen = plain.x * patterns[of_layouts, :, None]
    gram = sum_of_products(seen, plain.counts[:, None, None] * seen)
    return replace(plain, x=roots[of_layouts] @ plain.x, y=y, plain_gram=gram)


def fill_gaps(plain: ClusteredRows, strata: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Estimate the covariance of the cells by the EM algorithm, and what the missing ones held.

    So that few subjects suffice, the covariance is drawn toward one that is spherical in each of
    the `strata`, as if by one more subject for each cell.
    """
    (n, width), (patterns, places) = plain.y.shape, _patterns(plain.y)
    counts, covariance = np.bincount(places), np.eye(width)
    for _ in range(_MOST_STEPS):
        roots = _inverse_roots(covariance, patterns)
        white = _whitened(plain, roots, patterns, places)
        root = inverse_root(sum_of_products(white.x, plain.counts[:, None, None] * white.x))
        fitted = plain.by_subject(plain.x @ (root @ (white.total(white.x, white.y) @ root)))
        regressions = covariance @ roots.mT @ roots
        residuals = np.einsum("sij,sj->si", regressions[places], np.nan_to_num(plain.y - fitted))
        unknown = np.tensordot(counts, covariance - regressions @ covariance, 1)
        observed = (residuals.T @ residuals + unknown) / n
        least = NEGLIGIBLE * observed.trace() + NEGLIGIBLE**2
        spherical = sum(
            stratum
            @ stratum.T
            * max((stratum.T @ observed @ stratum).trace() / stratum.shape[1], least)
            for stratum in strata
        )
        before, covariance = covariance, (n * observed + width * spherical) / (n + width)
        if np.abs(np.linalg.solve(before, covariance) - np.eye(width)).max() < _SETTLED:
            break
    return covariance, fitted + residuals
