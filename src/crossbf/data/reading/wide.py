"""Which columns of a wide file are levels, when the user has not listed them."""

import re

from crossbf.data.reading.labels import likeness
from crossbf.data.reading.numbers import MISSING, is_number
from crossbf.data.reading.options import option
from crossbf.data.reading.table import SUMMARY, Table
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.models.remarks import ID_NAME

_REMARKS = re.compile(r"notes?|remarks?|comments?")
_LIKE_A_NUMBER = re.compile(r"\W{0,2}\d")
_ROW_NAMES = re.compile(r"|unnamed: 0|\.\.\.1")


def level_columns(
    table: Table, label_columns: list[int], roles: Roles, header_row: int | None
) -> list[int]:
    row = table.header_row
    looks_like_data = all(is_number(name) or name in MISSING for name in table.names)
    if looks_like_data and header_row is None:
        raise InputError(
            f"Row {row} holds only numbers, so it may be data and not names. "
            f"Add a row of names, or confirm it with {option('header_row', row)}."
        )
    for factor in () if roles.within else roles.between:
        if likeness(factor) in map(likeness, table.names):
            raise InputError(
                f"{factor!r} is a column of a wide file, so each row is one subject's. Name "
                f"the other columns' factor with {option('within', 'NAME')}."
            )
    others = (column for column in range(len(table.names)) if column not in label_columns)
    levels = [column for column in others if _is_level(table, column, roles.subject is not None)]
    if len(levels) < 2:
        raise InputError(f"A wide file needs at least two columns of numbers under row {row}.")
    return levels


def _is_level(table: Table, column: int, has_subjects: bool) -> bool:
    """Row names and remarks are not. A column that may or may not be stops the reading."""
    name = likeness(table.names[column])
    cells = [row[column].strip() if column < len(row) else "" for row in table.body]
    is_text = any(cell not in MISSING for cell in cells) and not any(map(is_number, cells))
    if (column == 0 and _ROW_NAMES.fullmatch(name)) or not (name or any(map(is_number, cells))):
        return False
    if is_text and _REMARKS.fullmatch(name):
        return False
    if is_text and (has_subjects or not all(cells) or len(set(cells)) == 1):
        # Values such as "12 ms" are a level's, and reading them will name the cell at fault.
        return any(map(_LIKE_A_NUMBER.match, cells))

    list_them = f"list the levels with {option('columns', 'NAMES')}."
    place = f"The column {table.names[column]!r} (row {table.header_row})"
    counts_rows = any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))
    if is_text or ID_NAME.fullmatch(name) or (column == 0 and counts_rows and len(cells) > 5):
        raise InputError(
            f"{place} looks like labels, not responses. "
            f"If it names subjects, use {option('subject', 'NAME')}; otherwise {list_them}"
        )
    if not name:
        raise InputError(f"Column {column + 1} has numbers and no name. Name it, or {list_them}")
    # "Average" is also a common name for a middle level, so only a last column is doubted.
    if SUMMARY.fullmatch(name) and not any(table.names[column + 1 :]):
        raise InputError(f"{place} may summarise the others. To settle it, {list_them}")
    table.find(table.names[column])  # a doubled name would merge two levels
    return True
