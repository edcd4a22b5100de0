"""The correlation of every pair of some columns, each from the rows that have both."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from crossbf.engines.correlation import PERFECT, ObservedCorrelations, Pearson
from crossbf.engines.kendall import Kendall, kendall_matrices
from crossbf.errors import InputError
from crossbf.model.covariates import NEGLIGIBLE
from crossbf.numerics.arrays import Floats, Ints, standard_columns

Method = Literal["pearson", "spearman", "kendall"]


def pairs_of(count: int) -> tuple[Ints, Ints]:
    """The positions of each pair's first and second column, in the order that results have."""
    first, second = np.triu_indices(count, 1)
    return first, second


def residuals_of(columns: Floats, controls: Floats) -> Floats:
    """What least squares on the controls leaves of standardised columns, which have no gaps."""
    standard, held = standard_columns(columns), standard_columns(controls)
    return standard - held @ np.linalg.lstsq(held, standard)[0]


def pairwise(
    columns: Floats, names: Sequence[str], controls: Floats, method: Method
) -> tuple[ObservedCorrelations, Ints]:
    """Each pair's coefficient, and the number of rows that it is from.

    `columns` has the shape (rows, columns), with NaN where a value is missing. `controls` has the
    shape (rows, controls), with none missing. `names` are used in error messages.
    """
    present, pairs = ~np.isnan(columns), pairs_of(len(names))
    n = (present.T.astype(float) @ present)[pairs]
    fewest = 3 + controls.shape[1]

    def refuse(faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            first, second = (names[side[faulty.argmax()]] for side in pairs)
            raise InputError(f"{first!r} and {second!r} {problem}")

    refuse(n < fewest, f"have fewer than {fewest} rows with both values. Leave one of them out.")
    standard = np.zeros(columns.shape)
    for j, name in enumerate(names):
        standard[present[:, j], j] = standard_columns(columns[present[:, j], j, None])[:, 0]
        if not standard[:, j].any():
            raise InputError(f"{name!r} is constant, so it has no correlation. Leave it out.")

    coefficients: ObservedCorrelations
    if method == "kendall":
        tau, variance = kendall_matrices(columns)
        coefficients = Kendall(tau[pairs], n, variance[pairs])
    else:
        r = _partial_correlations(standard, present, standard_columns(controls))
        coefficients = Pearson(r, n - controls.shape[1])
    given = ", once the controls are taken out" if controls.size else ""
    refuse(
        np.isnan(coefficients.r),
        f"have no correlation: one is constant in the rows that have both{given}. Leave it out.",
    )
    if method == "pearson":
        refuse(
            np.abs(coefficients.r) > PERFECT,
            f"lie exactly on a line{given}, so there is nothing to test. Leave one of them out.",
        )
    return coefficients, n.astype(int)


def _partial_correlations(standard: Floats, present: np.ndarray, controls: Floats) -> Floats:
    """Each pair's correlation of residuals, in its own rows. It is NaN if one has no residual.

    `standard` holds standardised columns, with 0 where `present` is false.
    """
    first, second = pairs_of(standard.shape[1])
    design, weights = np.column_stack([np.ones(len(standard)), controls]), present.astype(float)
    # Sums over a pair's rows. Entry (i, j) sums something of column i over the rows that j has.
    squares = np.square(standard).T @ weights
    with_design = np.stack([(standard.T * x) @ weights for x in design.T], axis=-1)
    of_design = np.array([[((weights.T * (x * y)) @ weights) for x in design.T] for y in design.T])
    inverse = np.linalg.pinv(of_design[:, :, first, second].T, rtol=NEGLIGIBLE, hermitian=True)

    def explained(left: Floats, right: Floats) -> Floats:
        return np.einsum("pi,pij,pj->p", left, inverse, right)

    x, y = with_design[first, second], with_design[second, first]
    totals = np.array([squares[first, second], squares[second, first]])
    residuals = totals - [explained(x, x), explained(y, y)]
    residuals[residuals <= NEGLIGIBLE * totals] = np.nan
    products = (standard.T @ standard)[first, second] - explained(x, y)
    return products / np.sqrt(residuals.prod(axis=0))
