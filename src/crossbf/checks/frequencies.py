"""The stop for rows that are a table's cells with their frequencies, and not single cases."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from crossbf.data.dataset import UncheckedTable, recurring
from crossbf.data.reading.options import option
from crossbf.data.reading.spare import FREQUENCY_NAME, MAX_ROWS_OF_A_TABLE
from crossbf.data.reading.wide import is_counter
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.model.factors import cells_of, combinations_of

# A column with more values than this may name subjects, whose rows differ by design.
_MOST_CATEGORIES = 12
# If single cases would give this many pairs of equal rows, it is no chance that there are none.
_EQUAL_PAIRS = 5
IF_SINGLE_CASES = (
    "If each row is a single case after all, use --independent (in a config or in Python, set "
    "independent to true)."
)


def refuse_frequencies(table: UncheckedTable) -> None:
    """Stop where each combination of values has one row, as single cases would hardly have."""
    roles, others = table.roles, table.unused().reset_index(drop=True)
    used = table.data.frame[roles.names].reset_index(drop=True)
    named = [n for n in others if FREQUENCY_NAME.fullmatch(str(n)) and _may_be_counts(others[n])]
    if not named and (roles.across_columns or len(used) > MAX_ROWS_OF_A_TABLE):
        return
    numbers = roles.measures + roles.covariates
    if roles.across_columns and roles.subject:
        used, others = _by_subject(used, others, roles)
        numbers = list(used.select_dtypes("number"))
    complete = used.notna().all(axis=1)
    used, others = used[complete], others[complete]
    if len(used) < 2 or not all(_is_coarse(used[name]) for name in numbers):
        return
    if (cells := _told_apart(used, recurring(others.drop(columns=named)))) is None:
        return
    sizes = cells.nunique(dropna=False)
    filled = len(cells) / math.prod(map(float, sizes))
    are_categories = roles.subject not in cells and sizes.max() <= _MOST_CATEGORIES
    if named:
        is_no_chance = cells.shape == used.shape or filled * len(cells) / 2 > _EQUAL_PAIRS
        is_table = filled > 0.5 or (are_categories and is_no_chance)
    else:
        named = [name for name in others if name not in cells and _may_be_counts(others[name])]
        if numbers or not are_categories:
            are_few = used[numbers].nunique().le(_MOST_CATEGORIES).all()
            is_table = filled == 1 and (sizes > 1).sum() > 1 and bool(named) and are_few
        else:
            is_table = filled == 1 or (filled > 0.5 and cells.shape == used.shape)
    if is_table:
        raise InputError(
            "The rows seem to be the cells of a table, and not single cases. Name the column of "
            f"frequencies with {option('counts', named[0] if len(named) == 1 else 'NAME')}. "
            f"{IF_SINGLE_CASES}"
        )


def frequencies_among(
    candidates: pd.DataFrame, labels: pd.DataFrame, others: Callable[[], pd.DataFrame]
) -> str | None:
    """Find a response that is named like frequencies, holds counts, and has a row for each cell.

    The cells are the combinations of the analysis's `labels` and of the `others`, unused columns
    in which some value recurs. All three tables have the same rows.
    """
    for name in filter(FREQUENCY_NAME.fullmatch, map(str, candidates.columns)):
        cells = pd.concat([part.reset_index(drop=True) for part in (labels, others())], axis=1)
        if _may_be_counts(candidates[name]) and cells.size and not cells.duplicated().any():
            return name
    return None


def _by_subject(
    used: pd.DataFrame, others: pd.DataFrame, roles: Roles
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a wide file's rows again, with the first response in a column for each cell."""
    subjects, cells = used[roles.subject], cells_of(used, roles.across_columns)
    wide = used[roles.response].groupby([subjects, cells], observed=True).first().unstack()
    described = used[roles.between + roles.covariates].groupby(subjects, observed=True).first()
    return wide.join(described), others.groupby(subjects, observed=True).first()


def _as_numbers(column: pd.Series) -> np.ndarray:
    return pd.to_numeric(column.dropna().astype(object), errors="coerce").to_numpy(float)


def _may_be_counts(column: pd.Series) -> bool:
    """Whether a column holds whole numbers that differ, and that do not just number the rows."""
    if not isinstance(column, pd.Series) or column.dtype.kind in "mMc":
        return False
    values = _as_numbers(column)
    are_whole = np.isfinite(values).all() and ((values >= 0) & (values % 1 == 0)).all()
    return bool(
        are_whole and np.unique(values).size > 1 and values.max() > 1 and not is_counter(values)
    )


@np.errstate(over="ignore")
def _is_coarse(column: pd.Series) -> bool:
    """Whether values recur, or else are most of the steps of a scale."""
    if column.nunique() <= 2 / 3 * len(column):
        return True
    distinct = np.unique(_as_numbers(column))
    is_finite = distinct.size > 2 and np.isfinite(distinct).all()
    return bool(is_finite and np.ptp(distinct) < 1.5 * distinct.size * np.diff(distinct).min())


def _told_apart(used: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame | None:
    """Add `others` to the `used` columns, the coarsest first, until no two rows are equal."""
    cells, codes = used.copy(deep=False), cells_of(used, list(used))
    for name in others.nunique().sort_values(kind="stable").index:
        finer = combinations_of([codes, others[name]], codes.size)
        if finer.max() > codes.max():
            cells[name], codes = others[name], finer
    return cells if codes.max() + 1 == len(cells) else None
