"""From a long or a wide file to one long table."""

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.inference.arrays import Floats
from crossbf.study.reading.labels import likeness, parse_labels
from crossbf.study.reading.numbers import MISSING, NumberFormat, is_number
from crossbf.study.reading.options import option
from crossbf.study.reading.sheets import Row, as_text, open_sheet
from crossbf.study.reading.table import Cells, Table, named_header, summary_row_message
from crossbf.study.roles import Roles, Settings

ID_NAME = re.compile(r"((subj(ect)?|participant|person|case|row)[ _.]?(id|no|nr|number)?|id|nr)")
_REMARKS = re.compile(r"notes?|remarks?|comments?")
_LIKE_A_NUMBER = re.compile(r"\W{0,2}\d")
_ROW_NAMES = re.compile(r"unnamed: 0|\.\.\.1")


def read_file(settings: Settings) -> pd.DataFrame:
    """The columns that an analysis uses, a row an observation. A dropped row's response is NaN."""
    try:
        return _Reader(settings).read()
    except InputError as error:
        raise InputError(f"{settings['data']}: {error}") from None
    except OSError as error:
        raise InputError(f"{settings['data']}: {error.strerror or error}.") from None


class _Reader:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.roles = settings, Roles.of(settings)
        self.label_names = self.roles.columns_with_labels
        values = list(settings.get("columns", ())) if settings["wide"] else [self.roles.response]
        names = [*values, *self.label_names]

        def recognise(head: list[Row]) -> bool:
            return named_header(head, names) is not None

        path = Path(settings["data"]).expanduser()
        sheet = open_sheet(path, settings.get("sheet"), settings.get("encoding"), recognise)
        self.table = Table(sheet, names, settings.get("header_row"))
        self.label_columns = [self.table.find(name) for name in self.label_names]
        self.value_columns = [self.table.find(name) for name in values] or self._remaining_columns()
        columns = self.value_columns + self.label_columns
        for column in columns:
            if columns.count(column) > 1:
                name = self.table.names[column]
                raise InputError(f"The column {name!r} is named twice; it can have only one role.")
        self.cells: Cells = self.table.read(
            columns, settings["skip_rows"], settings.get("last_row")
        )

    def read(self) -> pd.DataFrame:
        values = self._values()
        used = ~np.isnan(values).all(axis=0)
        labels = {
            name: parse_labels(
                self.cells.columns[column],
                used,
                self._place([column]),
                self.table.sheet.value_labels.get(column, {}),
                self.settings["missing_labels"],
                self.settings["similar_labels"],
            )
            for name, column in zip(self.label_names, self.label_columns, strict=True)
        }
        for column in labels.values():
            values[:, column.isna()] = np.nan
        if not self.settings["wide"]:
            return pd.DataFrame({**labels, self.roles.response: values[0]})
        return self._melt(values, labels)

    def _place(self, columns: list[int]) -> Callable[[int], str]:
        def place(index: int) -> str:
            column, row = divmod(index, len(self.cells.row_numbers))
            return f"Row {self.cells.row_numbers[row]} of {self.table.names[columns[column]]!r}"

        return place

    def _values(self) -> Floats:
        """The responses, a row a column of the file."""
        # A single column has no delimiter, and so no hint of a locale.
        delimiter = self.table.sheet.delimiter
        number_format = NumberFormat(
            self.settings.get("decimal"),
            self.settings["missing"],
            "," if delimiter and len(self.table.names) == 1 else delimiter,
            [cell for row in self.table.body for cell in row],
        )
        cells = list(chain.from_iterable(self.cells.columns[j] for j in self.value_columns))
        values = number_format.parse(cells, self._place(self.value_columns))
        values = values.reshape(len(self.value_columns), -1)
        # With labels, a row of totals gives itself away by lacking one.
        if not self.label_columns and "last_row" not in self.settings and values.shape[1] > 5:
            totals = np.nansum(values[:, :-1], axis=1)
            stands_out = np.abs(totals) > 2 * np.nan_to_num(np.abs(values[:, :-1])).max(axis=1)
            if stands_out.all() and np.allclose(values[:, -1], totals, rtol=1e-4, atol=0):
                last = self.cells.row_numbers[-1]
                raise InputError(summary_row_message(last, "holds the sum of the rows above it"))
        return values

    def _remaining_columns(self) -> list[int]:
        """In a wide file, every named column that is not a label's is a level."""
        table = self.table
        columns = [j for j, name in enumerate(table.names) if name and j not in self.label_columns]
        named = "header_row" in self.settings or self.label_columns
        if not named and all(is_number(table.names[j]) for j in columns):
            raise InputError(
                f"Row {table.header_row} holds only numbers, so it may be data and not names. "
                f"Add a row of names, or confirm it with {option('header_row', table.header_row)}."
            )
        for factor in self.roles.across_columns if self.settings.get("between") else ():
            if likeness(factor) in map(likeness, table.names) and not self.roles.within:
                raise InputError(
                    f"{factor!r} is a column of a wide file, so each row is one subject's. Name "
                    f"the other columns' factor with {option('within', 'NAME')}."
                )
        levels = [j for j in columns if self._is_level(j)]
        if len(levels) < 2:
            raise InputError(
                f"A wide file needs at least two columns of numbers under row {table.header_row}."
            )
        return levels

    def _is_level(self, column: int) -> bool:
        """Row names and remarks are not. A column that may name subjects stops the reading."""
        table = self.table
        name = likeness(table.names[column])
        cells = [row[column].strip() if column < len(row) else "" for row in table.body]
        counts_rows = column == 0 and any(
            cells == [str(first + i) for i in range(len(cells))] for first in (0, 1)
        )
        is_text = any(cell not in MISSING for cell in cells) and not any(map(is_number, cells))
        if counts_rows and _ROW_NAMES.fullmatch(name):
            return False
        names_rows = all(cells) and len(set(cells)) > 1 and not _REMARKS.fullmatch(name)
        if is_text and (self.roles.subject is not None or not names_rows):
            # Values such as "12 ms" are a level's, and reading them will name the cell at fault.
            return any(map(_LIKE_A_NUMBER.match, cells)) and not _REMARKS.fullmatch(name)
        if is_text or ID_NAME.fullmatch(name) or (counts_rows and len(cells) > 5):
            raise InputError(
                f"The column {table.names[column]!r} (row {table.header_row}) looks like labels, "
                f"not responses. If it names subjects, use {option('subject', 'NAME')}; "
                f"otherwise list the levels with {option('columns', 'NAMES')}."
            )
        table.find(table.names[column])  # a doubled name would merge two levels
        return True

    def _melt(self, values: Floats, labels: dict[str, pd.Categorical]) -> pd.DataFrame:
        kept = np.ones(values.shape, dtype=bool)
        if not self.roles.within:
            # Empty cells below a column's last entry only mean that its group is smaller.
            for i, column in enumerate(self.value_columns):
                filled = [bool(cell.strip()) for cell in as_text(self.cells.columns[column])]
                kept[i] = np.logical_or.accumulate(filled[::-1])[::-1]
        for i, column in enumerate(self.value_columns):
            if np.isnan(values[i]).all() and "columns" in self.settings:
                raise InputError(f"The column {self.table.names[column]!r} has no values.")
        # Row by row, which is the order in which the observations came in.
        row, level = np.nonzero(kept.T)
        frame = {name: column[row] for name, column in labels.items()}
        if self.roles.subject is not None and self.roles.subject not in frame:
            numbers = pd.Categorical(list(map(str, range(1, values.shape[1] + 1))))
            frame[self.roles.subject] = numbers[row]
        cells = self.settings.get("columns")
        if not isinstance(cells, dict):
            cells = {j: [self.table.names[j]] for j in self.value_columns}
        for factor, levels in zip(
            self.roles.across_columns, zip(*cells.values(), strict=True), strict=True
        ):
            frame[factor] = pd.Categorical(levels)[level]
        return pd.DataFrame({**frame, self.roles.response: values[level, row]})
