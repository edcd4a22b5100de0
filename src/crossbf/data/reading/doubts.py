"""The stops at numbers that may be no observations: codes, merged cells and empty formulas."""

from bisect import bisect_left

import numpy as np

from crossbf.data.reading import codes
from crossbf.data.reading.columns import Columns
from crossbf.data.reading.numbers import typed_number
from crossbf.data.reading.options import option
from crossbf.data.reading.rules import numbers_among
from crossbf.data.reading.sheets import as_text
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats


def check_codes(
    columns: Columns, together: list[int], values: Floats, kept: Bools, counted: Bools | bool = True
) -> None:
    """Stop at a code for missing that was not named, and at a real value that was.

    The columns `together` hold one kind of measurement. `values`, of shape (columns, rows), has
    their numbers in the `kept` rows. A code that was not named matters only in a row that is
    `counted`.
    """
    if columns.stack.computed.keys() >= set(together):
        return  # the columns from which they come were checked
    labels = {k: v for j in together for k, v in columns.stack.value_labels(j).items()}
    real = [value for j in together for value in columns.rules(j).real_numbers]
    for value, reason in codes.suspects(values.ravel(), labels, real).items():
        _stop_at(columns, together, (values == value) & counted, value, reason)

    shared = frozenset().union(*(columns.rules(j).shared for j in together))
    for code in numbers_among(shared):
        dropped = np.array(
            [
                _holds(columns, j, code, kept & np.isnan(column))
                for j, column in zip(together, values, strict=True)
            ]
        )
        if (
            dropped.any()
            and codes.is_ordinary(code, values.ravel())
            and code not in codes.suspects(np.where(dropped, code, values).ravel(), labels, [])
        ):
            reason = "is given as a code for all columns, but is an ordinary value in this one"
            _stop_at(columns, together, dropped, code, reason)


def _holds(columns: Columns, column: int, code: float, candidates: Bools) -> Bools:
    """Mark the `candidates` whose cell is this code, if it is one that all columns share."""
    holds = np.zeros(candidates.size, dtype=bool)
    if code in numbers_among(columns.rules(column).shared):
        rows = np.flatnonzero(candidates)
        texts = as_text(columns.cells[column][i] for i in rows)
        spellings = {text for text in set(texts) if typed_number(text) == code}
        holds[rows] = [text in spellings for text in texts]
    return holds


def _stop_at(
    columns: Columns, together: list[int], is_wrong: Bools, value: float, reason: str
) -> None:
    """Stop at the first cell that `is_wrong` (column, row) for holding `value`."""
    if not is_wrong.any():
        return
    holding = [j for j, rows in zip(together, is_wrong, strict=True) if rows.any()]
    place = columns.place(holding[0], int(is_wrong[together.index(holding[0])].argmax()))
    names, (text,) = list(map(columns.stack.reference, holding)), as_text([value])
    count = f" ({is_wrong.sum():,} cells hold it)" if is_wrong.sum() > 1 else ""
    raise InputError(
        f"{place} holds {text}, which {reason}{count}. A code belongs to its column: leave it out "
        f"there with {option('missing', text, names)}, or keep it with "
        f"{option('real', text, names)}."
    )


def check_formulas(columns: Columns, used: list[int]) -> None:
    """Stop at a workbook's formula that has no value."""
    for part in columns.stack.parts:
        doubted = {
            part.positions[j]: j
            for j in used
            if j in part.positions and 0 not in columns.rules(j).real_numbers
        }
        end = part.last_row or np.inf
        for row, column in part.table.sheet.uncalculated():
            read = part.table.first_row <= row + 1 <= end and row + 1 not in part.skip_rows
            if read and column in doubted:
                place = part.place(row + 1, columns.stack.reference(doubted[column]))
                raise InputError(
                    f"{place} is a formula that was never calculated. Open the workbook in Excel "
                    "or LibreOffice, recalculate it and save it. To leave the row out, use "
                    f"{place.skip}; if every such value really is 0, {place.for_column('real', 0)}."
                )


def fill_merged(columns: Columns, column: int, values: Floats) -> None:
    """Stop at a number in a merged cell or, if it is real, give it to each cell that it covers.

    `values`, of shape (rows,), has the column's numbers, and is changed in place.
    """
    files = zip(columns.stack.parts, columns.rows_by_file, columns.spans, strict=True)
    for part, rows, span in files:
        position = part.positions.get(column, -1)
        cells_at = {part.positions.get(j): cells for j, cells in columns.cells.items()}
        for (top, left), (bottom, right) in part.table.sheet.merged:
            if not left <= position <= right:
                continue
            first = span.start + bisect_left(rows.numbers, top + 1)
            end = span.start + bisect_left(rows.numbers, bottom + 2)
            # The top left cell holds the number itself.
            for i in range(first + 1 if left == position else first, end):
                number = cells_at.get(left, cells_at[position])[first]
                if not columns.kept[i] or type(number) is not float:
                    continue
                if number not in columns.rules(column).real_numbers:
                    place, (text,) = columns.place(column, i), as_text([number])
                    raise InputError(
                        f"{place} is part of a merged cell, whose one number {text} may or may not "
                        f"hold for each of its rows. Unmerge it; or leave the row out with "
                        f"{place.skip}; or, if it does, use {place.for_column('real', text)}."
                    )
                values[i] = number
