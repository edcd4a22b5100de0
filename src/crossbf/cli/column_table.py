"""The lines in which `crossbf init` describes a file's columns."""

import textwrap
from collections.abc import Iterator

import numpy as np

from crossbf.data.reading.survey import ColumnKind, ColumnProfile, Survey
from crossbf.model.factors import sorted_labels

_LEVELS_LISTED = 6
_LEVEL_WIDTH = 24
_NAME_WIDTH = 44
_LINE_WIDTH = 96


def description(survey: Survey) -> Iterator[str]:
    """Write the lines of a table with a row for each column that varies, and list the others."""
    subject, n_files = survey.subject, len(survey.stack.parts)
    rows = f"{survey.n_rows:,} rows" if survey.is_whole else f"first {survey.n_rows:,} rows"
    yield f"The columns, in the {rows}" + (f" of {n_files:,} files:" if n_files > 1 else ":")
    heading = f"within {subject.name}" if subject and survey.has_trials else ""
    table = [("column", "kind", "filled", heading, "values")]
    for column in survey.columns.values():
        if column.kind not in (ColumnKind.EMPTY, ColumnKind.CONSTANT):
            within = ""
            if survey.has_trials and column is not subject:
                within = "varies" if survey.is_within(column) else "constant"
            holds = "subjects" if column is subject else column.kind
            filled = f"{column.counts.sum():,}"
            table.append((column.name, holds, filled, within, _values(column, column is subject)))
    widths = [min(max(map(len, cells)), _NAME_WIDTH) for cells in zip(*table, strict=True)]
    for row in table:
        yield "  " + "  ".join(
            cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width
        )
    for kind, title in ((ColumnKind.CONSTANT, "With one value only"), (ColumnKind.EMPTY, "Empty")):
        if names := [column.name for column in survey.of_kind(kind)]:
            yield from textwrap.wrap(
                f"{title}: {', '.join(names)}.",
                _LINE_WIDTH,
                subsequent_indent="  ",
                break_on_hyphens=False,
            )
    yield from survey.stack.differences()


def _values(column: ColumnProfile, is_subject: bool) -> str:
    """Show a column's range, or the number of its values with the first of them."""
    if column.kind in (ColumnKind.MEASUREMENTS, ColumnKind.NUMBERING) and not is_subject:
        numbers = column.numbers[~np.isnan(column.numbers)]
        if numbers.size:
            return f"{numbers.min():.8g} to {numbers.max():.8g}"
    few = column.kind in (ColumnKind.LEVELS, ColumnKind.FEW_NUMBERS)
    values = sorted_labels(column.values) if few else column.values[:_LEVELS_LISTED]
    shown = [
        value if len(value) <= _LEVEL_WIDTH else f"{value[:_LEVEL_WIDTH]}..." for value in values
    ]
    return f"{len(column.values):,}: {first_of(shown, _LEVELS_LISTED if few else 2)}"


def first_of(names: list[str], most: int) -> str:
    """Join the first names with commas, and mark it if there are more."""
    return ", ".join(names[:most] + (["..."] if len(names) > most else []))
