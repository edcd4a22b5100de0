"""Signs that a column should not have a slope: it holds categories, or is a product of others."""

import math
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbf.engines.subsets import log_bf_of_fit
from crossbf.model.cell_design import CellDesign
from crossbf.model.covariates import NEGLIGIBLE, LeastSquares, centred_in, least_squares
from crossbf.model.priors import SLOPE_SCALES
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Ints, standard_columns

# A column may hold categories if it has so few values, each in so many rows on average.
_MAX_CODES, _LEAST_ROWS_A_CODE = 12, 3
# What rounding may leave of a product, as a share of what its two parts do not explain.
_ROUNDING = 0.01
# Products are sought in at most the first number of rows. Below the second, chance fits too well.
_ROWS_FOR_PRODUCTS, _LEAST_ROWS_FOR_PRODUCTS = 1000, 10


class LineOrFactor(NamedTuple):
    """How a column of codes fares as a slope, and as a factor.

    `line` is the log Bayes factor of the slope against nothing, and `off_the_line` that of the
    factor against the slope. `share` is the slope's part in what the factor explains.
    """

    line: float
    off_the_line: float
    share: float


def line_or_factor(y: Floats, x: Floats, others: Floats, cells: Ints) -> LineOrFactor | None:
    """Weigh the two ways to take `x`, if it has a few whole codes.

    Both are adjusted for the cells, and for the `others`, of shape (rows, predictors).
    """
    codes, values = pd.factorize(x)
    if not 3 <= len(values) <= min(_MAX_CODES, x.size / _LEAST_ROWS_A_CODE) or (values % 1).any():
        return None

    columns = [y, *others.T, x, *(codes == code for code in range(len(values)))]
    standard = standard_columns(np.column_stack(columns))
    # The triangular root has the same sums of squares and products as the rows.
    root = np.linalg.qr(centred_in(standard, cells), mode="r")
    shared, slope, indicators = np.hsplit(root, [1 + others.shape[1], 2 + others.shape[1]])
    neither = least_squares(shared)
    line = least_squares(np.hstack([shared, slope]))
    factor = least_squares(np.hstack([shared, indicators]))
    log_bf = partial(log_bf_nested, df=x.size - len(pd.unique(cells)), scale=SLOPE_SCALES["medium"])
    share = (neither.ss - line.ss) / max(neither.ss - factor.ss, NEGLIGIBLE)
    return LineOrFactor(log_bf(neither, line), log_bf(line, factor), share)


def find_products(columns: Floats) -> list[tuple[int, int, int]]:
    """Find the columns that are the product of two others, the clearest first.

    Each is given by its index and those of its two parts, which may be the same. The parts may have
    been centred or rescaled first, and the product rounded.
    """
    if len(columns) < _LEAST_ROWS_FOR_PRODUCTS:
        return []
    some = columns[:: math.ceil(len(columns) / _ROWS_FOR_PRODUCTS)]
    standard = standard_columns(some)

    def unexplained_by(*parts: Floats) -> Floats:
        """Each column's residual variance, after a regression on these parts."""
        basis = np.column_stack([np.ones(len(standard)), *parts])
        return np.square(standard - basis @ np.linalg.lstsq(basis, standard)[0]).mean(axis=0)

    products = []
    for i, j in combinations_with_replacement(range(standard.shape[1]), 2):
        first, second = standard[:, i], standard[:, j]
        by_sum = unexplained_by(first, second)
        by_product = unexplained_by(first, second, first * second)
        for k in np.flatnonzero((by_sum > NEGLIGIBLE) & (by_product < _ROUNDING * by_sum)):
            products.append((by_product[k] / by_sum[k], int(k), i, j))
    # In a narrow range, x is also nearly a product of xz and z. The true one fits best.
    return [(k, i, j) for _, k, i, j in sorted(products)]


def log_bf_nested(smaller: LeastSquares, larger: LeastSquares, df: int, scale: float) -> float:
    """The log Bayes factor for what a larger fit adds to a smaller one, or 0 if it has no test.

    The smaller one's slopes have flat priors, so this is a regression of what it leaves. `df` is
    the degrees of freedom before either fit: the number of rows less that of the cells.
    """
    residual_df, n_added = df - smaller.rank, larger.rank - smaller.rank
    if n_added < 1 or residual_df - n_added < 1 or smaller.ss < NEGLIGIBLE:
        return 0.0
    unexplained = np.clip([larger.ss / smaller.ss], NEGLIGIBLE, 1)
    (log_bf,), _ = log_bf_of_fit(unexplained, residual_df + 1, n_added, scale)
    return float(log_bf)


def log_bf_own_slopes(design: CellDesign) -> float | None:
    """The evidence that the groups differ in their covariates' slopes, if they could.

    It is judged on each subject's means.
    """
    covariates, subject = design.covariates, design.subject
    if not (covariates and design.between) or (design.item and not subject):
        return None
    whose, groups = (
        (subject.codes, design.group) if subject else (np.arange(design.n), design.cells)
    )
    means = np.column_stack(
        [means_by(values, whose) for values in (design.y, *covariates.standard.T)]
    )
    rows = centred_in(means, groups)
    by_group = [least_squares(rows[groups == group]) for group in np.unique(groups)]
    separate = LeastSquares(sum(fit.ss for fit in by_group), sum(fit.rank for fit in by_group))
    df, scale = len(rows) - len(by_group), design.scales[covariates.term]
    return log_bf_nested(least_squares(rows), separate, df, scale)
