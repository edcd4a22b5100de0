"""Labels that stand in only one of a subject's rows, as REDCap saves a group or a sex."""

import numpy as np
import pandas as pd

from crossbf.data.reading.columns import Columns
from crossbf.data.reading.sheets import as_text
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Ints


def fill_from_subjects(columns: Columns, column: int, subjects: pd.Categorical) -> None:
    """Give each empty cell of a column what the same subject has in another row."""
    source, conflict = _labelled_rows(columns, column, subjects)
    if conflict is not None:
        raise InputError(
            f"{columns.place(column, conflict)} differs from an earlier row of the subject "
            f"{subjects[conflict]!r}, so the column's empty cells cannot be filled."
        )
    cells = columns.cells[column]
    for row in np.flatnonzero(columns.is_empty(column) & (source >= 0)).tolist():
        cells[row] = cells[source[row]]


def check_given_once(columns: Columns, column: int, subject_column: int, used: Bools) -> None:
    """Stop where a `used` row lacks a factor's label, and every subject has at most one."""
    has_empty_cells = not all(map(str.strip, as_text(set(columns.cells[column]))))
    if columns.rules(column).missing_labels != "stop" or not has_empty_cells:
        return
    source, conflict = _labelled_rows(columns, column, columns.categories(subject_column))
    can_be_filled = used & columns.is_empty(column) & (source >= 0)
    if conflict is None and can_be_filled.any():
        place = columns.place(column, int(can_be_filled.argmax()))
        raise InputError(
            f"{place} is empty, in a row that has a response, and the same subject has a label in "
            "another row. If a subject's label holds for all its rows, use "
            f"{place.for_column('missing_labels', 'fill')}. To leave rows without a label out, "
            f"use {place.for_column('missing_labels', 'drop')}."
        )


def _labelled_rows(
    columns: Columns, column: int, subjects: pd.Categorical
) -> tuple[Ints, int | None]:
    """Find, for each row, the first row in which its subject has a label; -1 where there is none.

    The second result is the first row whose label is not that first one, or None.
    """
    labels = columns.categories(column).codes
    labelled = np.flatnonzero((labels >= 0) & (subjects.codes >= 0))
    having, first = np.unique(subjects.codes[labelled], return_index=True)
    # The extra, last entry is for rows without a subject, whose code is -1.
    row_of_subject = np.full(len(subjects.categories) + 1, -1)
    row_of_subject[having] = labelled[first]
    source = row_of_subject[subjects.codes]
    differing = labelled[labels[labelled] != labels[source[labelled]]]
    return source, int(differing[0]) if differing.size else None
