"""The cells of the columns that are used, as numbers and as labels, in the rows that are kept."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, compress, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.reading.labels import CodedCells, parse_labels, tidy
from crossbf.data.reading.numbers import (
    LIKE_A_NUMBER,
    NO_NUMBER,
    TRUTH_VALUES,
    NumberFormat,
)
from crossbf.data.reading.options import Place
from crossbf.data.reading.rules import Rules
from crossbf.data.reading.sheets import HEAD_ROWS, as_text
from crossbf.data.reading.stack import Stack
from crossbf.data.reading.table import CellStore
from crossbf.numerics.arrays import Bools, Floats


class Columns:
    """The cells of the columns that are used, from all files.

    A column is named by its position in the stack. `cells` has each column's cells, file after
    file, and `spans` says which of them are each file's. `kept`, of shape (rows,), marks the rows
    that meet the conditions so far. Only those are judged.
    """

    def __init__(
        self,
        stack: Stack,
        columns: Sequence[int],
        spare: Mapping[int, CellStore] | None = None,
        max_rows: int | None = None,
    ) -> None:
        """Read these columns, in up to `max_rows` of each file. The `spare` stores fill too."""
        self.stack, self.rules = stack, stack.rules
        self.cells: dict[int, list[Any]] = {column: [] for column in stack.sources(columns)}
        spare = spare or {}
        stores = self.cells | {j: store for j, store in spare.items() if j not in self.cells}
        self.rows_by_file = [stack.read(part, stores, max_rows) for part in stack.parts]
        for column in spare.keys() & self.cells.keys():
            spare[column].extend(self.cells[column])
        self._starts = list(
            accumulate((len(rows.numbers) for rows in self.rows_by_file), initial=0)
        )
        self.spans = [slice(start, end) for start, end in pairwise(self._starts)]
        self.kept = np.ones(self._starts[-1], dtype=bool)

    def place(self, column: int | None, index: int) -> Place:
        """Name the cell at this index of a column, by its row in its own file."""
        i = bisect_right(self._starts, index) - 1
        row = self.rows_by_file[i].numbers[index - self._starts[i]]
        return self.stack.parts[i].place(
            row, None if column is None else self.stack.reference(column)
        )

    def numbers(self, columns: list[int], kept: Bools, whole: bool = False) -> Floats:
        """Read some columns as numbers, of shape (columns, rows).

        A cell is NaN where it is missing, or where `kept`, of shape (rows,), is false. Within a
        file, these columns share a decimal mark. `whole` says that they should hold whole numbers.
        """
        cells = [self._without_codes(j, kept) for j in columns]
        decimal = next(filter(None, (self.rules(j).decimal for j in columns)), None)
        values = np.empty((len(columns), kept.size))
        for part, span in zip(self.stack.parts, self.spans, strict=True):

            def place(index: int, span: slice = span) -> Place:
                column, row = divmod(index, span.stop - span.start)
                return self.place(columns[column], span.start + row)

            # A single column has no delimiter, and so no hint of a locale.
            delimiter = part.table.sheet.delimiter
            delimiter = "," if delimiter and len(part.table.names) == 1 else delimiter
            delimiter = "" if self.stack.computed.keys() & columns else delimiter  # no text
            of_file = list(chain.from_iterable(column[span] for column in cells))
            parsed = NumberFormat(decimal, delimiter, whole).parse(of_file, place)
            values[:, span] = parsed.reshape(len(columns), -1)
        for row, j in zip(values, columns, strict=True):
            row[np.isin(row, self.rules(j).missing_numbers)] = np.nan
        return values

    def _without_codes(self, column: int, kept: Bools) -> list[Any]:
        """Empty the cells that are not `kept`, and those that hold a code for missing.

        A code need not be written like the numbers, so it goes before they are read.
        """
        cells, codes = self.cells[column], self.rules(column).missing
        if not kept.all():
            cells = [cell if keep else "" for cell, keep in zip(cells, kept.tolist(), strict=True)]
        if codes:
            cells = ["" if type(c) is not float and str(c).strip() in codes else c for c in cells]
        return cells

    def is_empty(self, column: int) -> Bools:
        """Mark a column's cells that hold nothing but spaces."""
        return np.array([not text.strip() for text in as_text(self.cells[column])])

    def first_cells(self, column: int, kept: Bools) -> list[str]:
        """Give the first of a column's `kept` cells that are not missing, as text."""
        missing = NO_NUMBER | self.rules(column).missing
        texts = (tidy(*as_text([cell])) for cell in compress(self.cells[column], kept))
        return list(islice((text for text in texts if text not in missing), HEAD_ROWS))

    def example_label(self, column: int, kept: Bools, even_if_alone: bool = False) -> str | None:
        """Give one of a column's labels, if it holds several and nothing like a number."""
        cells = self.first_cells(column, kept)
        if any(LIKE_A_NUMBER.match(cell) or cell.lower() in TRUTH_VALUES for cell in cells):
            return None
        return cells[0] if len(set(cells)) > 1 - even_if_alone else None

    def labels(
        self, column: int, used: Bools, are_ids: bool, rules: Rules | None = None
    ) -> pd.Categorical:
        """Read a column as labels, by its own rules unless others are given.

        Only the rows that are `used` are judged. `are_ids` says that the labels name subjects or
        items.
        """
        return parse_labels(
            self.cells[column],
            used,
            lambda index: self.place(column, index),
            self.stack.value_labels(column),
            self.stack.levels(column),
            rules or self.rules(column),
            are_ids,
        )

    def categories(self, column: int) -> pd.Categorical:
        """Give a column as text, with no judgement of it."""
        return CodedCells(self.cells[column]).categories(self.stack.value_labels(column))
