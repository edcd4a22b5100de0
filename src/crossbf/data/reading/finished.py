"""A finished table of counts, with a row a group and the categories across its top."""

import re

import numpy as np
import pandas as pd

from crossbf.data.dataset import Dataset
from crossbf.data.reading.columns import Columns
from crossbf.data.reading.conditions import conditions_of, select
from crossbf.data.reading.doubts import check_formulas
from crossbf.data.reading.labels import likeness
from crossbf.data.reading.numbers import is_number, typed_number
from crossbf.data.reading.options import option
from crossbf.data.reading.stack import Stack
from crossbf.data.reading.totals import TOTAL, DoubtfulTotal, find_totals
from crossbf.data.reading.where import excluding
from crossbf.data.reading.wide import ID_NAME, ROW_NAMES, may_be_a_level, possible_levels
from crossbf.data.source import File, Roles
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats

# A column with such a name holds shares of the counts, or describes the rows.
_NO_CATEGORY = re.compile(
    r".*(%|percent|pct|prozent).*|props?|proportions?|shares?|rates?|year|age|dose"
)


def read_finished(file: File, roles: Roles) -> Dataset:
    """Read a finished table as a row a cell, without its totals.

    The roles' two factors name its rows and its columns. Both keep the order of the file.
    """
    stack = Stack(file, [*(roles.columns or ()), *roles.columns_with_labels])
    side = stack.find(roles.between[0]) if roles.columns_with_labels else _side(stack)
    conditions, tested = conditions_of(stack)
    counted = list(map(stack.find, roles.columns or _categories(stack, [side, *tested])))
    stack.require([side, *counted, *tested])
    columns = Columns(stack, [side, *counted, *tested])
    check_formulas(columns, counted)
    methods = select(columns, conditions)
    counts = columns.numbers(counted, columns.kept, whole=True)
    used = ~np.isnan(counts).all(axis=0)
    groups = columns.labels(side, used, are_ids=False)
    used &= groups.notna()
    _check_counts(columns, counted, counts, used)

    names = [stack.names[j] for j in counted]
    cells = np.repeat(np.asarray(groups)[used], len(names)), np.tile(names, used.sum())
    frame = pd.DataFrame(
        {
            factor: pd.Categorical(labels, pd.unique(labels), ordered=True)
            for factor, labels in zip(roles.between, cells, strict=True)
        }
    )
    values = np.nan_to_num(counts[:, used].T.ravel())
    totals = find_totals(frame, values, lambda _: columns.rules(side).real)
    if totals.doubt:
        raise _in_doubt(totals.doubt, roles, stack.reference(side), names)
    frame[roles.counts] = values
    read = ", ".join(filter(None, [stack.names[side], *names]))
    return Dataset(frame[~totals.rows], (*methods, *totals.account), columns=read)


def _side(stack: Stack) -> int:
    """Find the column that labels the rows: one of words, or else a first one that numbers them."""
    filled = [j for j in range(len(stack.names)) if any(stack.sample(j))]
    for column in filled:
        labels = [cell for cell in stack.sample(column) if cell and not TOTAL.fullmatch(cell)]
        are_words = 2 * sum(map(is_number, labels)) < len(labels)
        if are_words and (column == filled[0] or may_be_a_level(stack, column, False)):
            return column
    numbers = np.array([typed_number(cell) for cell in stack.sample(filled[0]) if is_number(cell)])
    if ROW_NAMES.fullmatch(likeness(stack.names[filled[0]])) or (np.diff(numbers) == 1).all():
        return filled[0]
    raise InputError(
        f"No column has words that label the table's rows. Name the one that does with "
        f"{option('rows', 'NAME')}."
    )


def _categories(stack: Stack, taken: list[int]) -> list[str]:
    """Name the columns of counts, and stop at one that may be something else."""
    free = [j for j in possible_levels(stack, taken, has_subjects=False) if any(stack.sample(j))]
    names, row = [stack.names[j] for j in free], stack.first.header_row
    numbers = np.array(list(map(typed_number, names)))
    may_be_counts = not np.isnan(numbers).any() and (np.diff(numbers) != 1).any()
    if may_be_counts and stack.file.header_row is None:
        raise InputError(
            f"Row {row} has numbers above the counts, so it may hold counts too. Add a row that "
            f"names the categories, or confirm it with {option('header_row', row)}."
        )
    odd = [j for j in free if not _may_be_counts(likeness(stack.names[j]), stack.sample(j))]
    if odd or len(free) < 2:
        others = [stack.names[j] for j in free if j not in odd]
        problem = "A finished table needs at least two columns of counts"
        if odd:
            problem = f"The column {stack.reference(odd[0])!r} does not seem to hold counts"
        raise InputError(
            f"{problem}. List those that do, under the names that they have in row {row}: "
            f"{option('columns', others if len(others) > 1 else 'NAMES')}."
        )
    return names


def _may_be_counts(name: str, cells: list[str]) -> bool:
    is_named_so = name and not _NO_CATEGORY.fullmatch(name) and not ID_NAME.fullmatch(name)
    return bool(is_named_so and any(cell[:1].isdigit() and cell[-1] != "%" for cell in cells))


def _check_counts(columns: Columns, counted: list[int], counts: Floats, used: Bools) -> None:
    """Stop at a cell that holds no count. `counts` has the shape (columns, rows)."""
    for column, values in zip(counted, counts, strict=True):
        is_share = np.array([str(cell).strip().endswith("%") for cell in columns.cells[column]])
        if (wrong := used & (is_share | (values < 0) | (values % 1 > 0))).any():
            raise InputError(
                f"{columns.place(column, int(wrong.argmax()))} is no count. Percentages and "
                "weights will not do: give the numbers of cases."
            )
        if (blank := used & np.isnan(values)).any() and 0 not in columns.rules(column).real_numbers:
            raise InputError(
                f"{columns.place(column, int(blank.argmax()))} has no count. Fill it in, since a "
                "count that is not known cannot be analysed. If every blank count means no cases, "
                f"use {option('real', 0)}."
            )


def _in_doubt(doubt: DoubtfulTotal, roles: Roles, side: str, names: list[str]) -> InputError:
    factor, label, reason = doubt
    what, leave_out = "row", option("where", excluding(side, [label]))
    if factor in roles.across_columns:
        what, leave_out = "column", option("columns", [name for name in names if name != label])
    return InputError(
        f"The {what} {label!r} {reason}, so its cases may be counted twice. Leave it out with "
        f"{leave_out}, or keep it as a category with {option('real', label)}."
    )
