"""The reading of long or wide files into one long table."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.dataset import PERCENTAGES, Dataset
from crossbf.data.reading import doubts
from crossbf.data.reading.columns import Columns
from crossbf.data.reading.computed import computed_account
from crossbf.data.reading.conditions import conditions_of, select
from crossbf.data.reading.finished import read_finished
from crossbf.data.reading.footers import check_footer, check_pooled
from crossbf.data.reading.grid import find_grid
from crossbf.data.reading.numbers import TRUTH_VALUES
from crossbf.data.reading.ordering import sorted_rows
from crossbf.data.reading.sheets import as_text
from crossbf.data.reading.spare import recurring_labels, spare_columns
from crossbf.data.reading.stack import Stack, naming
from crossbf.data.reading.subject_labels import check_given_once, fill_from_subjects
from crossbf.data.reading.totals import TOTAL
from crossbf.data.reading.weights import weighted_rows
from crossbf.data.source import File, Roles
from crossbf.data.transforms import transform_account, transformed
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats, Ints
from crossbf.settings import EVERYWHERE, by_name

_MOST_LABELS_LISTED = 30


@dataclass(frozen=True)
class Reading:
    """A dataset, with what else its file can tell an analysis.

    `nominal` names the dataset's columns that the file declares to be categories.
    """

    dataset: Dataset
    nominal: tuple[str, ...]
    read_others: Callable[[], pd.DataFrame]

    @cached_property
    def others(self) -> pd.DataFrame:
        """The unused columns that may name clusters, as Categoricals on the dataset's index.

        Measurements with decimals are left out, and so are most columns in which no value recurs.
        A wide file of independent groups has only those that are named like frequencies.
        """
        return self.read_others()


def read_file(file: File, roles: Roles) -> Reading:
    """Read the columns that `roles` name from a `file`, as a row an observation.

    A missing measurement is NaN. The roles of a long file may be labels alone, for counting.
    """
    with naming(file.name):
        if roles.across_columns and not roles.measures:
            return Reading(read_finished(file, roles), (), pd.DataFrame)
        return Reader(file, roles).read()


class Reader:
    """One reading of a file, or of several, for the given roles.

    Columns are named by their positions in the `stack`. `measured` has a list of them for each
    response: one column, or in a wide file several. `described` gives the column of every other
    name, and `used` lists them all. Among those, `scales` are responses of ordered categories.
    After `read`, `rows` has the file's row for each of the table's.
    """

    def __init__(self, file: File, roles: Roles) -> None:
        self.file, self.roles, self.wide = file, roles, bool(roles.across_columns)
        values = list(roles.columns or ()) if self.wide else roles.measures
        self.stack = stack = Stack(file, [*values, *roles.columns_with_labels, *roles.covariates])

        self.labelled = {name: stack.find(name) for name in roles.columns_with_labels}
        self.covariates = {name: stack.find(name) for name in roles.covariates}
        self.counts = {name: stack.find(name) for name in [roles.counts] if name}
        ranked = {name: stack.find(name) for name in values if roles.ranked}
        self.scales = {name: column for name, column in ranked.items() if stack.is_ordered(column)}
        values = [name for name in values if name not in self.scales]
        self.measures = [name for name in roles.measures if name not in self.scales]
        self.described = self.scales | self.labelled | self.covariates | self.counts
        described = list(self.described.values())
        self.ordering = [stack.find(file.order_by)] if file.order_by else []
        if self.wide:
            self.grid = find_grid(stack, described + stack.weights + self.ordering, roles)
        self.measured = self.grid.columns if self.wide else [[stack.find(n)] for n in values]
        self.used = [j for together in self.measured for j in together] + described
        for column in self.used:
            if self.used.count(column) > 1:
                name = stack.names[column]
                raise InputError(f"The column {name!r} is named twice; it can have only one role.")
        self.conditions, tested = conditions_of(stack)
        needed = self.used + tested + self.ordering
        stack.require(needed)
        spare = sorted({*self.unused} - {*stack.computed})
        self.spare = spare_columns(stack, spare, only_counts=self.wide and not roles.subject)
        self.columns = Columns(stack, needed + stack.weights, self.spare)
        doubts.check_formulas(self.columns, stack.sources(needed))
        self.subject_column = self.labelled.get(roles.subject or "")

    def fill_labels(self, columns: Columns) -> list[str]:
        """Fill the empty cells of the columns whose `missing_labels` is fill, and say so."""
        methods = []
        for column in columns.cells:
            if columns.rules(column).missing_labels != "fill":
                continue
            for_all_columns = by_name(self.file.missing_labels).get(EVERYWHERE) == "fill"
            if self.subject_column is None or for_all_columns:
                raise InputError(
                    "To fill empty labels, name their column and the subjects', as in "
                    "--missing-labels sex=fill --subject ID."
                )
            fill_from_subjects(columns, column, self.columns.categories(self.subject_column))
            name = self.stack.names[column]
            methods.append(f"Where {name} was empty, it was taken from the subject's other rows.")
        return methods

    def read(self) -> Reading:
        """Select the rows, check and convert the cells, and build the long table."""
        columns, roles, stack = self.columns, self.roles, self.stack
        predictors = {*roles.factors} - {roles.outcome}
        factors = [j for name, j in self.labelled.items() if name in predictors]
        methods = self.fill_labels(columns)
        methods += computed_account(stack, columns.cells)
        methods += select(columns, self.conditions, factors, self.subject_column)
        if self.counts:
            methods += self._leave_out_bare_totals()
        values = self._values()
        if self.file.transform:
            methods.append(transform_account(self.file.transform, roles.measures))
        described: dict[str, Any] = {name: self._scale(j) for name, j in self.scales.items()}
        present = [~np.isnan(values).all(axis=(0, 1)), *map(pd.notna, described.values())]
        used = np.any(present, axis=0) if roles.measures else columns.kept
        for name, column in self.counts.items():
            described[name] = _counts(columns, column)
            used = used & ~np.isnan(described[name])
        if self.subject_column is not None:
            for column in factors:
                check_given_once(columns, column, self.subject_column, used)
        for name, column in self.labelled.items():
            described[name] = columns.labels(column, used, name in (roles.subject, roles.item))
            values[..., described[name].isna()] = np.nan
            for scale in self.scales:
                described[scale][described[name].isna()] = np.nan
        for name, column in self.covariates.items():
            is_text = columns.example_label(column, used)  # the analysis says if it needs numbers
            described[name] = (
                columns.labels(column, used, False)
                if is_text
                else observations(columns, column, used)
            )
        self.rows, weighted = weighted_rows(columns, has_subjects=self.subject_column is not None)
        for column in self.ordering:
            self.rows = sorted_rows(columns, column, self.rows)

        if self.wide:
            frame, self.rows = self._melt(values, described)
        else:
            frame = pd.DataFrame(described | dict(zip(self.measures, values[:, 0], strict=True)))
            if not np.array_equal(self.rows, frame.index):
                frame = frame.take(self.rows).reset_index(drop=True)
        dataset = Dataset(
            frame, (*methods, *weighted), self._remarks(), self._account(), self.file.transform
        )
        measures = {} if self.wide else zip(self.measures, self.used, strict=False)
        named = dict(measures) | self.covariates | self.labelled
        nominal = tuple(name for name, column in named.items() if stack.is_nominal(column))
        others = partial(recurring_labels, stack, self.spare, self.rows)
        return Reading(dataset, nominal, others)

    @property
    def unused(self) -> list[int]:
        """The named columns that have no role."""
        return [j for j, name in enumerate(self.stack.names) if name and j not in self.used]

    def _leave_out_bare_totals(self) -> list[str]:
        """Leave out totals that could be no cell, as they lack a label or stand among numbers."""
        columns, labels = self.columns, [*self.labelled.values(), *self.scales.values()]
        cells = {j: columns.categories(j) for j in self.used if j not in self.counts.values()}
        is_bare = np.any([texts.isna() for texts in cells.values()], axis=0)
        totals = np.zeros_like(columns.kept)
        for column, texts in cells.items():
            words = set(filter(TOTAL.fullmatch, texts.categories)) - columns.rules(column).real
            totals |= texts.isin(words) & (is_bare if column in labels else True)
        before, columns.kept = columns.kept, columns.kept & ~totals
        return ["The rows of totals were left out."] if (before & totals).any() else []

    def _scale(self, column: int) -> pd.Categorical:
        """Read a response of ordered categories. As with numbers, an empty one is just missing."""
        rules = replace(self.columns.rules(column), missing_labels="drop")
        return self.columns.labels(column, self.columns.kept, False, rules).copy()

    def _values(self) -> Floats:
        """Read, check and transform the measurements, of shape (responses, columns, rows)."""
        columns = self.columns
        if not self.measured:
            return np.empty((0, 1, columns.kept.size))
        for together in self.measured:
            if label := columns.example_label(together[0], columns.kept):
                raise _labels_as_response(self.stack, together[0], label)
        values = np.array([columns.numbers(together, columns.kept) for together in self.measured])
        self._check_footers(values)
        for together, of_measure in zip(self.measured, values, strict=True):
            doubts.check_codes(columns, together, of_measure, columns.kept)
            for column, numbers in zip(together, of_measure, strict=True):
                doubts.fill_merged(columns, column, numbers)
                if self.file.transform:
                    place = partial(columns.place, column)
                    numbers[:] = transformed(numbers, self.file.transform, place)
        return values

    def _check_footers(self, values: Floats) -> None:
        """Stop at a summary below any file's data."""
        columns = self.columns
        if self.conditions:
            # A summary is of all rows, and a condition may keep it.
            with suppress(InputError):
                every_row = np.ones_like(columns.kept)
                values = np.array(
                    [columns.numbers(of_measure, every_row) for of_measure in self.measured]
                )
        values = values.reshape(-1, columns.kept.size)
        files = zip(self.stack.parts, columns.rows_by_file, columns.spans, strict=True)
        for part, rows, span in files:
            if part.last_row is None and self.roles.of_studies:
                check_pooled(part, rows, values[:, span], columns.kept[span])
            if part.last_row is None:
                labels = [columns.cells[column][span] for column in self.labelled.values()]
                check_footer(part, rows, values[:, span], labels, columns.kept[span])

    def _remarks(self) -> tuple[str, ...]:
        """Say what a reader of the result should know about how the cells were read."""
        measured = [j for together in self.measured for j in together]
        cells = {j: self.columns.first_cells(j, self.columns.kept) for j in measured}
        remarks = [
            f"In {self.stack.names[j]}, true was read as 1 and false as 0."
            for j in measured
            if any(cell.lower() in TRUTH_VALUES for cell in cells[j])
        ]
        if any(cell.endswith("%") for column in cells.values() for cell in column):
            remarks.append(PERCENTAGES)
        for j in measured:
            if labels := self.stack.value_labels(j):
                remarks += _meaning_of_codes(self.columns, j, labels)
        return (*remarks, *self.stack.differences())

    def _account(self) -> str:
        """Name the columns that were read, and their sheet or the number of files."""
        stack = self.stack
        account = ", ".join(stack.names[j] for j in self.used)
        if self.file.is_several:
            return f"{account} of {len(stack.parts):,} file{'s' if len(stack.parts) > 1 else ''}"
        return f"{account} of the sheet {name}" if (name := stack.first.sheet.name) else account

    def _melt(self, values: Floats, described: dict[str, Any]) -> tuple[pd.DataFrame, Ints]:
        """Turn a wide file's columns into rows, and give the file's row for each.

        `values` has the shape (responses, cells of the design, rows). `described` has the columns
        of labels and covariates, whose values each of a row's cells gets.
        """
        roles, rows = self.roles, self.rows
        present = np.ones(values.shape, dtype=bool)
        for response, cell in np.ndindex(values.shape[:2]):
            column = self.measured[response][cell]
            if np.isnan(values[response, cell]).all() and roles.columns:
                raise InputError(f"The column {self.stack.names[column]!r} has no values.")
            if not roles.within:
                # Empty cells below a column's last entry only mean that its group is smaller.
                filled = ~self.columns.is_empty(column)
                present[response, cell] = np.logical_or.accumulate(filled[::-1])[::-1]
        # Row by row, which is the order in which the observations came in.
        case, cells = np.nonzero(present.any(axis=0).T[rows])
        frame = {name: column[rows[case]] for name, column in described.items()}
        if roles.subject is not None and roles.subject not in frame:
            frame[roles.subject] = pd.Categorical(list(map(str, range(1, rows.size + 1))))[case]
        by_factor = zip(*self.grid.cells, strict=True)
        for factor, levels in zip(roles.across_columns, by_factor, strict=True):
            given = list(dict.fromkeys(levels))
            frame[factor] = pd.Categorical(levels, given, ordered=bool(roles.columns))[cells]
        frame |= dict(zip(roles.measures, values[:, cells, rows[case]], strict=True))
        return pd.DataFrame(frame), rows[case]


def observations(columns: Columns, column: int, kept: Bools) -> Floats:
    """Read one column's numbers, of shape (rows,), and stop if a `kept` one is in doubt."""
    values = columns.numbers([column], kept)
    doubts.check_codes(columns, [column], values, kept)
    doubts.fill_merged(columns, column, values[0])
    return values[0]


def _counts(columns: Columns, column: int) -> Floats:
    """Read a column of counts. Any small number is ordinary there, so only 999 or so is doubted."""
    values = columns.numbers([column], columns.kept, whole=True)
    doubts.check_codes(columns, [column], values, columns.kept, (values < 0) | (values > 900))
    return values[0]


def _meaning_of_codes(columns: Columns, column: int, labels: dict[str, str]) -> list[str]:
    """Say what the numbers that were analysed stand for, so that a stray answer is seen."""
    values = np.unique(columns.numbers([column], columns.kept))
    meanings = [f"{code} = {labels[code]}" for code in as_text(values.tolist()) if code in labels]
    if not 0 < len(meanings) <= _MOST_LABELS_LISTED:
        return []
    return [f"The codes of {columns.stack.names[column]} were {'; '.join(meanings)}."]


def _labels_as_response(stack: Stack, column: int, label: str) -> InputError:
    advice = (
        "If they are the points of a scale, export the data again with numbers in place of the "
        "labels."
    )
    if stack.is_ordered(column):
        advice = (
            "Their order is enough for crossbf glm with --family ordinal, and for crossbf "
            "correlations with --method kendall."
        )
    return InputError(
        f"The column {stack.names[column]!r} holds labels such as {label!r}, and a response needs "
        f"numbers. {advice}"
    )
