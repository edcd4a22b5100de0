"""From a long or a wide file to one long table."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.dataset import Dataset
from crossbf.data.reading.labels import likeness, parse_labels
from crossbf.data.reading.numbers import NumberFormat
from crossbf.data.reading.sheets import as_text, open_sheet
from crossbf.data.reading.table import Cells, Table, header_width, summary_row_message
from crossbf.data.reading.wide import level_columns
from crossbf.data.source import File, Roles
from crossbf.errors import InputError
from crossbf.models.remarks import ID_NAME, ignored_subjects
from crossbf.numerics.arrays import Floats


def read_file(settings: File, roles: Roles) -> Dataset:
    """The columns that an analysis uses, a row an observation. A dropped row's response is NaN."""
    try:
        return _Reader(settings, roles).read()
    except InputError as error:
        raise InputError(f"{settings.data}: {error}") from None
    except OSError as error:
        raise InputError(f"{settings.data}: {error.strerror or error}.") from None


class _Reader:
    def __init__(self, settings: File, roles: Roles) -> None:
        self.settings, self.roles = settings, roles
        self.label_names = self.roles.columns_with_labels
        values = list(roles.columns or ()) if roles.across_columns else roles.measures
        names = [*values, *self.label_names]

        path = Path(str(settings.data)).expanduser()
        sheet = open_sheet(
            path,
            settings.sheet,
            settings.encoding,
            partial(header_width, names=names),
        )
        self.table = Table(sheet, names, settings.header_row)
        self.label_columns = [self.table.find(name) for name in self.label_names]
        self.value_columns = [self.table.find(name) for name in values] or level_columns(
            self.table, self.label_columns, roles, settings.header_row
        )
        columns = self.value_columns + self.label_columns
        for column in columns:
            if columns.count(column) > 1:
                name = self.table.names[column]
                raise InputError(f"The column {name!r} is named twice; it can have only one role.")
        self.id_columns = self._possible_ids(columns)
        self.cells: Cells = self.table.read(
            columns + self.id_columns, settings.skip_rows, settings.last_row
        )

    def _possible_ids(self, used: list[int]) -> list[int]:
        """Unused columns that may name subjects: by their name, or as the file's first column."""
        if self.roles.subject is not None or self.roles.across_columns:
            return []
        named = [j for j, name in enumerate(self.table.names) if name]
        likely = [j for j in named if ID_NAME.fullmatch(likeness(self.table.names[j]))]
        return [j for j in likely[:2] or named[:1] if j not in used]

    def read(self) -> Dataset:
        values = self._values()
        used = ~np.isnan(values).all(axis=0)
        labels = {
            name: parse_labels(
                self.cells.columns[column],
                used,
                self._place([column]),
                self.table.sheet.value_labels.get(column, {}),
                self.settings.missing_labels,
                self.settings.similar_labels,
            )
            for name, column in zip(self.label_names, self.label_columns, strict=True)
        }
        for column in labels.values():
            values[:, column.isna()] = np.nan
        if self.roles.across_columns:
            return Dataset(self._melt(values, labels))
        values[:, np.isnan(values).any(axis=0)] = np.nan
        frame = pd.DataFrame(labels | dict(zip(self.roles.measures, values, strict=True)))
        kept = ~np.isnan(values[0])
        ids = {self.table.names[j]: self.cells.columns[j] for j in self.id_columns}
        others = pd.DataFrame(ids, frame.index, dtype=object)[kept]
        ignored = ignored_subjects(others.mask(others == ""), frame.loc[kept, self.roles.factors])
        return Dataset(frame, tuple(ignored))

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
            self.settings.decimal,
            self.settings.missing,
            "," if delimiter and len(self.table.names) == 1 else delimiter,
            [cell for row in self.table.body for cell in row],
        )
        cells = list(chain.from_iterable(self.cells.columns[j] for j in self.value_columns))
        values = number_format.parse(cells, self._place(self.value_columns))
        values = values.reshape(len(self.value_columns), -1)
        # With labels, a row of totals gives itself away by lacking one.
        if not self.label_columns and self.settings.last_row is None and values.shape[1] > 5:
            self._check_last_row(values[:, :-1], values[:, -1])
        return values

    def _check_last_row(self, above: Floats, last: Floats) -> None:
        """Small whole numbers can be a sum or a mean by chance, so those pass."""
        sums, counts = np.nansum(above, axis=1), np.maximum((~np.isnan(above)).sum(axis=1), 1)
        *_, before, number = self.cells.row_numbers
        large = (np.abs(sums) > 2 * np.nan_to_num(np.abs(above)).max(axis=1)).all()
        if large and np.allclose(last, sums, rtol=1e-4, atol=0):
            raise InputError(summary_row_message(number, "holds the sum of the rows above it"))
        set_apart = number > before + 1
        is_mean = np.allclose(last, sums / counts, rtol=5e-3 if set_apart else 1e-8, atol=0)
        if is_mean and (set_apart or (last * 20 % 1 > 1e-6).any()):
            raise InputError(summary_row_message(number, "holds the mean of the rows above it"))

    def _melt(self, values: Floats, labels: dict[str, pd.Categorical]) -> pd.DataFrame:
        kept = np.ones(values.shape, dtype=bool)
        if not self.roles.within:
            # Empty cells below a column's last entry only mean that its group is smaller.
            for i, column in enumerate(self.value_columns):
                filled = [bool(cell.strip()) for cell in as_text(self.cells.columns[column])]
                kept[i] = np.logical_or.accumulate(filled[::-1])[::-1]
        for i, column in enumerate(self.value_columns):
            if np.isnan(values[i]).all() and self.roles.columns:
                raise InputError(f"The column {self.table.names[column]!r} has no values.")
        # Row by row, which is the order in which the observations came in.
        row, level = np.nonzero(kept.T)
        frame = {name: column[row] for name, column in labels.items()}
        if self.roles.subject is not None and self.roles.subject not in frame:
            numbers = pd.Categorical(list(map(str, range(1, values.shape[1] + 1))))
            frame[self.roles.subject] = numbers[row]
        cells: Any = self.roles.columns
        if not isinstance(cells, dict):
            cells = {j: [self.table.names[j]] for j in self.value_columns}
        for factor, levels in zip(
            self.roles.across_columns, zip(*cells.values(), strict=True), strict=True
        ):
            given = list(dict.fromkeys(levels))
            frame[factor] = pd.Categorical(levels, given, ordered=bool(self.roles.columns))[level]
        return pd.DataFrame({**frame, self.roles.response: values[level, row]})
