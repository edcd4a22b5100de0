"""The evidence that the rows and the columns of a table of counts are associated.

Under M1 the cells' chances are Dirichlet, with one `concentration` for all. Under M0 they are
products of the margins' chances. What the design held `fixed` carries no evidence.

References
----------
Gunel and Dickey (1974). Biometrika 61, 545-557.
Jamil, Ly, Morey, Love, Marsman and Wagenmakers (2017). Behavior Research Methods 49, 638-652.
"""

import math
from typing import Literal

import numpy as np
from scipy.special import betaincinv, betaln, gammaln, log_expit, logsumexp

from crossbf.engines.effect_size import EffectPosterior
from crossbf.engines.peak import tabulate_peak
from crossbf.errors import InputError
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats, Ints
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate
from crossbf.numerics.signed import log_integrate_side, log_prior_share

Fixed = Literal["rows", "columns", "total", "none", "both"]
# With both margins fixed, every table that has them is visited. A direction takes an integral each.
_MAX_TABLES, _MAX_TABLES_WITH_A_DIRECTION = 1_000_000, 500
# Log odds have tails that fall at least as exp(-|x|), so they are negligible this far out.
_TAIL = 40.0


def log_bf10(
    tables: Floats, fixed: Fixed, concentration: float, side: int
) -> tuple[Floats, Floats]:
    """Log Bayes factors for an association, and their errors.

    `tables` has the shape (tables, rows, columns). With a `side` of 1 or -1, M1 says that a 2 x 2
    table's odds ratio is above or below 1.
    """
    total = tables.sum(axis=(1, 2)) + concentration * tables[0].size
    rounding = 8 * np.finfo(float).eps * (1 + total * np.log(total))
    if fixed == "both":
        log_bfs = np.array([_given_both_margins(table, concentration, side) for table in tables])
        return log_bfs[:, 0], log_bfs[:, 1] + rounding
    value = _two_sided(tables, fixed, concentration)
    if not side:
        return value, rounding
    log_share, error = log_chance_of_side(tables + concentration, side)
    return value + log_share - log_prior_share(side), error + rounding


def margin_concentration(concentration: float, cells: int) -> float:
    """Under M0, the concentration of a margin whose entries each sum that many cells.

    It is what M1's prior gives when it is conditioned on independence.
    """
    return cells * (concentration - 1) + 1


def _log_chance_of_sequence(counts: Floats, concentration: float) -> Floats:
    """The log chance of observations in a given order, whose categories' chances are Dirichlet.

    The categories are along the last axis of `counts`.
    """
    prior_total = concentration * counts.shape[-1]
    cells = (gammaln(counts + concentration) - gammaln(concentration)).sum(axis=-1)
    return cells - gammaln(counts.sum(axis=-1) + prior_total) + gammaln(prior_total)


def _two_sided(tables: Floats, fixed: Fixed, concentration: float) -> Floats:
    if fixed == "columns":
        return _two_sided(tables.mT, "rows", concentration)
    count, n_rows, n_columns = tables.shape
    row_totals, column_totals = tables.sum(axis=2), tables.sum(axis=1)
    null = _log_chance_of_sequence(column_totals, margin_concentration(concentration, n_rows))
    if fixed == "rows":
        return _log_chance_of_sequence(tables, concentration).sum(axis=1) - null

    null += _log_chance_of_sequence(row_totals, margin_concentration(concentration, n_columns))
    value = _log_chance_of_sequence(tables.reshape(count, -1), concentration) - null
    if fixed == "total":
        return value

    # The total is Poisson. Its mean has a gamma prior, whose shape is smaller under M0.
    total, shape = row_totals.sum(axis=1), concentration * n_rows * n_columns
    df = (n_rows - 1) * (n_columns - 1)
    return value + betaln(shape - df, total) - betaln(shape, total) - df * np.log1p(total / shape)


def _given_both_margins(table: Floats, concentration: float, side: int) -> tuple[float, float]:
    """Compare a 2 x 2 table's chances among all tables with its margins, under M1 and M0."""
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    log_null = (
        gammaln(np.append(rows, columns) + 1).sum()
        - gammaln(table.sum() + 1)
        - gammaln(table + 1).sum()
    )
    lowest, highest = -table.diagonal().min(), np.fliplr(table).diagonal().min()
    n_tables = highest - lowest + 1
    if concentration == 1 and not side:  # then all of those tables are equally likely under M1
        return -math.log(n_tables) - log_null, 0.0

    limit = _MAX_TABLES_WITH_A_DIRECTION if side else _MAX_TABLES
    if n_tables > limit:
        raise InputError(
            f"With both margins fixed, this test needs a row or column total below {limit:,}. "
            "A design seldom fixes both: if it fixed only the groups' sizes, use fixed: rows."
        )
    others = table + np.arange(lowest, highest + 1)[:, None, None] * np.array([[1, -1], [-1, 1]])
    log_weights = (gammaln(others + concentration) - gammaln(others + 1)).sum(axis=(1, 2))
    error = 0.0
    if side:
        log_shares, errors = log_chance_of_side(others + concentration, side)
        log_weights, error = log_weights + log_shares, 2 * errors.max()
    return log_weights[int(-lowest)] - logsumexp(log_weights) - log_null, error


def log_odds_ratio_density(log_ratio: Floats, shapes: Floats) -> Floats:
    """The log density of a 2 x 2 table's log odds ratio, when its cells' chances are Dirichlet.

    `shapes` holds the Dirichlet's parameters, as (points, 2, 2) or as (2, 2) for all points. The
    two rows' log odds are then independent, and this integrates over the first row's.
    """
    a, b, c, d = np.broadcast_to(shapes, (log_ratio.size, 2, 2)).reshape(-1, 4).T

    def integrand(first: Floats, i: Ints) -> Floats:
        second = first - log_ratio[i]
        of_first = (a + b)[i] * log_expit(first) - b[i] * first
        return of_first + (c + d)[i] * log_expit(second) - d[i] * second

    peaks = np.array([np.log(a / b), np.log(c / d) + log_ratio])
    # Larger counts make the tails steeper.
    margin = _TAIL / np.sqrt(np.min([a, b, c, d], axis=0))
    ends = peaks.min(axis=0) - margin, peaks.max(axis=0) + margin
    return log_integrate(integrand, *ends, INNER_TOLERANCE)[0] - betaln(a, b) - betaln(c, d)


def _reach(shapes: Floats) -> Floats:
    return np.abs(np.log(shapes)).sum(axis=(-2, -1)) + 1.2 * _TAIL


def log_chance_of_side(shapes: Floats, side: int) -> tuple[Floats, Floats]:
    """The log chance that the log odds ratio has that sign, and its error.

    `shapes` holds Dirichlet parameters, as (tables, 2, 2).
    """
    return log_integrate_side(
        lambda log_ratio, row: log_odds_ratio_density(log_ratio, shapes[row]),
        side,
        width=np.sqrt((1 / shapes).sum(axis=(1, 2))) / 4,
        reach=_reach(shapes),
        tolerance=INNER_TOLERANCE,
    )


def log_odds_ratio_posterior(table: Floats, concentration: float) -> EffectPosterior:
    """The posterior of a 2 x 2 table's log odds ratio, under the two-sided prior."""
    shapes = table + concentration
    return tabulate_peak(
        lambda log_ratio: log_odds_ratio_density(log_ratio, shapes), float(_reach(shapes))
    )


def shares_of_rows(table: Floats, concentration: float) -> Floats:
    """The median and 95% interval of each cell's share of its row under M1: (rows, columns, 3)."""
    shapes = (table + concentration)[..., None]
    return betaincinv(shapes, shapes.sum(axis=1, keepdims=True) - shapes, MEDIAN_AND_INTERVAL)


def cramers_v(table: Floats) -> float:
    """The observed strength of the association, from 0 to 1, without empty rows and columns."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chi_squared = (np.square(table - expected) / expected).sum()
    return math.sqrt(chi_squared / table.sum() / max(min(table.shape) - 1, 1))
