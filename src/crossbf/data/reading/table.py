"""The table within a sheet: its header, and the cells of the columns that are asked for."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any, Protocol

from crossbf.data.reading.labels import likeness, tidy
from crossbf.data.reading.numbers import is_number
from crossbf.data.reading.options import option
from crossbf.data.reading.sheets import HEAD_ROWS, Row, Sheet, as_text
from crossbf.errors import InputError

_ROWS_AT_ONCE = 500
# So many of a file's last rows are checked for a summary.
_LAST_ROWS = 12
# A column can be named by its position, such as #3.
POSITION = re.compile(r"#([1-9]\d*)")


def named_header(head: list[Row], names: Sequence[str]) -> int | None:
    """Find the index of the row that holds all of `names`.

    A title can also hold one name, so a row with several cells goes first.
    """
    wanted = {likeness(tidy(name)) for name in names if not POSITION.fullmatch(name)}
    alone = None
    for i, row in enumerate(head if wanted else []):
        if wanted <= {likeness(tidy(cell)) for cell in row}:
            if _filled(row) > 1:
                return i
            alone = i if alone is None else alone
    return alone


def header_width(head: list[Row], names: Sequence[str]) -> int:
    """Count the names in the row that holds all of `names`; 0 when no row does."""
    index = named_header(head, names)
    return 0 if index is None else _filled(head[index])


def likely_header(head: list[Row]) -> int:
    """Find the index of the first row above the numbers that names each of their columns."""
    numeric = [{j for j, cell in enumerate(row) if is_number(cell)} for row in head]
    most = min(max(map(len, numeric)), 2)
    first_data = next(i for i, columns in enumerate(numeric) if len(columns) >= most)
    # R leaves the column of row names unnamed, and write.table leaves its place out too.
    if first_data == 1 < len(head[0]) and {len(row) for row in head[1:]} == {len(head[0]) + 1}:
        return 0
    needed = set().union(*numeric[first_data:]) - {0}
    full = [
        i
        for i, row in enumerate(head)
        if _filled(row) >= max(most, 1) and all(j < len(row) and row[j].strip() for j in needed)
    ]
    # An empty row separates a title from the table.
    gaps = [i for i in range(first_data) if not _filled(head[i])]
    for start in (*reversed(gaps), 0):
        for i in full:
            if start <= i < first_data or (i == first_data and len(numeric[i]) < _filled(head[i])):
                return i
    return next(i for i in (*full, *range(len(head))) if _filled(head[i]))


def _filled(row: Row) -> int:
    """Count the cells that hold anything."""
    return sum(bool(cell.strip()) for cell in row)


def _holds_anything(row: Sequence[Any]) -> bool:
    return any(cell == cell if type(cell) is float else str(cell).strip() for cell in row)


class CellStore(Protocol):
    """What takes a column's cells as they are read, such as a list."""

    def extend(self, cells: Iterable[Any], /) -> None: ...


@dataclass(frozen=True)
class RowsRead:
    """The `numbers` that the rows of data have in their file, and the `last` few as text."""

    numbers: list[int]
    last: list[Row]


class SheetTable:
    """A sheet's header and the rows of data below it. Rows are counted from 1.

    `names` are the columns' names, from the `header_row`. The data start in `first_row`, and `body`
    has their first rows as text.
    """

    def __init__(self, sheet: Sheet, names: Sequence[str], header_row: int | None) -> None:
        self.sheet = sheet
        self.head = sheet.head((header_row or 0) + HEAD_ROWS)
        if not any(map(_filled, self.head)):
            raise InputError("The file is empty.")
        if header_row is not None and header_row > len(self.head):
            raise InputError(f"There is no row {header_row} to be the header.")
        index = named_header(self.head, names) if header_row is None else header_row - 1
        self.header_row = 1 + (likely_header(self.head) if index is None else index)
        self.names = [tidy(cell) for cell in self.head[self.header_row - 1]]
        self.first_row = self.header_row + 1 + self._further_header_rows()
        self.body = [row for row in self.head[self.first_row - 1 :] if _filled(row)]
        if not self.body:
            raise InputError(f"There are no data below the header in row {self.header_row}.")
        if self._has_row_names():
            self.names.insert(0, "")

    def sample(self, column: int) -> list[str]:
        """List a column's first cells."""
        return [row[column].strip() if column < len(row) else "" for row in self.body]

    def _further_header_rows(self) -> int:
        """Count Qualtrics's extra rows: one of questions and, except in workbooks, one of IDs."""
        below: list[Row] = [*self.head[self.header_row : self.header_row + 2], [], []]
        questions, ids = below[:2]
        if 2 * sum(cell.startswith('{"ImportId"') for cell in ids) > max(_filled(ids), 1):
            return 2
        return 1 if ("StartDate", "Start Date") in zip(self.names, questions, strict=False) else 0

    def _has_row_names(self) -> bool:
        """Whether each row starts with a label that has no name, as R's write.table saves it."""
        if self.sheet.delimiter == "," and any(row[-1].isdecimal() for row in self.body):
            return False  # an unquoted decimal comma looks the same
        quoted = self.sheet.has_quotes and len({row[0] for row in self.body}) == len(self.body)
        return all(
            len(row) == len(self.names) + 1 and row[-1].strip() and (quoted or row[0].isdecimal())
            for row in self.body
        )

    def read(
        self, stores: Mapping[int, CellStore], skip_rows: Collection[int], last_row: int | None
    ) -> RowsRead:
        """Go through the rows that hold anything, and give each column's cells to its store."""
        row_numbers: list[int] = []
        likely_filled = next(iter(stores), 0)
        skipped, start = set(skip_rows), self.first_row
        last_rows: deque[Sequence[Any]] = deque(maxlen=_LAST_ROWS)
        rows = islice(self.sheet.rows(), self.first_row - 1, last_row)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            numbers: Sequence[int] = range(start, start + len(batch))
            start += len(batch)
            has_skipped = bool(skipped) and not skipped.isdisjoint(numbers)
            if has_skipped or not self._is_regular(batch, likely_filled):
                kept = {
                    number: self._fitted(row, number)
                    for number, row in zip(numbers, batch, strict=True)
                    if number not in skipped and _holds_anything(row)
                }
                numbers, batch = list(kept), list(kept.values())
            row_numbers.extend(numbers)
            for column, store in stores.items():
                store.extend(map(itemgetter(column), batch))
            last_rows.extend(batch[-_LAST_ROWS:])
        if not row_numbers:
            raise InputError("No rows of data are left.")
        return RowsRead(row_numbers, list(map(as_text, last_rows)))

    def _is_regular(self, rows: list[Sequence[Any]], likely_filled: int) -> bool:
        """Whether every row is whole and holds something, which spares a look at each."""
        if set(map(len, rows)) != {len(self.names)}:
            return False
        if self.sheet.has_quotes and "\n" in "".join(map("".join, rows)):
            return False
        cells = map(itemgetter(likely_filled), rows)
        if self.sheet.delimiter:
            return all(map(str.strip, cells)) or all(map(str.strip, map("".join, rows)))
        numbers = all(type(cell) is float and cell == cell for cell in cells)
        return numbers or all(map(_holds_anything, rows))

    def _fitted(self, row: Sequence[Any], number: int) -> Sequence[Any]:
        """Bring a row to the header's width, or stop at one that cannot be."""
        width, delimiter = len(self.names), self.sheet.delimiter
        if _filled(as_text(row[width:])):
            raise InputError(
                f"Row {number} has {len(row)} fields, and the header in row {self.header_row} has "
                f"{width}. A value that holds {delimiter!r} needs quotes around it. "
                f"If the header is another row, use {option('header_row', 'ROW')}."
            )
        for cell in row if delimiter and width > 1 else ():
            # A quote that is never closed swallows the rows after it into one cell.
            lines = cell.strip().splitlines()[1:]
            if lines and all(line.count(delimiter) == width - 1 for line in lines[:-1] or lines):
                raise InputError(f"Row {number} opens a quote that runs on over the next rows.")
        return [*row[:width], *[""] * (width - len(row))]
