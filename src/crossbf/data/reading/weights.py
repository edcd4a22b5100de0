"""SPSS's case weights, by which one row can stand for several equal cases."""

import numpy as np

from crossbf.data.reading.columns import Columns
from crossbf.data.reading.options import option
from crossbf.data.source import MAX_SIMULATED_ROWS
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints


def repeated_rows(counts: Floats, name: str) -> tuple[Ints, str]:
    """List each row as often as the column `name` counts it, and say so for a paper."""
    if not 0 < counts.sum() <= MAX_SIMULATED_ROWS:
        raise InputError(
            f"The column {name!r} counts {counts.sum():,.0f} cases, and this analysis takes 1 to "
            f"{MAX_SIMULATED_ROWS:,}."
        )
    rows = np.repeat(np.arange(counts.size), counts.astype(int))
    return rows, f"Each row was counted as often as {name} says, which gave {rows.size:,} cases."


def weighted_rows(columns: Columns, has_subjects: bool) -> tuple[Ints, list[str]]:
    """List the rows that are kept, each as often as it counts, and say what was done for a paper.

    Weights stop the reading unless the user said what to do with them. A subject's rows cannot
    be repeated, so `has_subjects` leaves only the choice to ignore them.
    """
    stack, choice, counted = columns.stack, columns.stack.file.weights, columns.stack.file.counts
    are_the_counts = counted is not None and stack.weights == [stack.find(counted)]
    if not stack.weights or choice == "ignore" or are_the_counts:
        return np.flatnonzero(columns.kept), []
    column = stack.weights[0]
    name, ignore = stack.names[column], option("weights", "ignore")
    files_differ = any(
        part.table.sheet.weights != part.positions.get(column, -1) for part in stack.parts
    )
    if has_subjects or files_differ:
        raise InputError(
            f"The cases are weighted by {name!r}. To count each row once, use {ignore}."
        )
    if choice == "stop":
        raise InputError(
            f"The cases are weighted by {name!r}. If they count equal cases, use "
            f"{option('weights', 'expand')}. To count each row once, use {ignore}."
        )
    counts = np.nan_to_num(columns.numbers([column], columns.kept)[0])
    if (wrong := (counts < 0) | (counts % 1 > 0)).any():
        place = columns.place(column, int(wrong.argmax()))
        raise InputError(f"{place} is no whole number of cases, so it cannot be expanded.")
    rows, account = repeated_rows(counts, name)
    return rows, [account]
