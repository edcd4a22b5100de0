"""Summary rows below the data: totals, means, SDs and the like."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from crossbf.data.reading.labels import likeness
from crossbf.data.reading.options import option
from crossbf.data.reading.table import Cells, Table
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

SUMMARY = re.compile(
    r"(?<![^\W_])(totals?|sum|means?|average|avg|median|sd|sem|st(an)?d(ard)?[ ._]?dev\w*|"
    r"variance|summe|gesamt|mittelwert|moyenne|gemiddelde)(?![^\W_])"
)
_MIN_ROWS_ABOVE = 5
_MAX_ROWS_BY_GROUP = 100_000
_NO_COINCIDENCE = 1e-5
# These are values that an observation may well have.
_OBSERVED = ("median", "minimum", "maximum", "count")


@np.errstate(over="ignore", invalid="ignore")
def check_footer(
    table: Table, cells: Cells, values: Floats, label_columns: list[int], kept: Any
) -> None:
    """Stop at the first of the last rows that is not clearly an observation.

    `values` has a row a column of measurements. A column that the analysis does not use can
    confirm a doubt, but never raises one.
    """
    n, labels = values.shape[1], [cells.columns[j] for j in label_columns]
    start, numbers = n - len(cells.last_rows), cells.row_numbers
    for i in range(max(start, 1), n):
        rows = cells.last_rows[i - start :]
        if np.isnan(values[:, i]).all() or not kept[i]:
            continue
        word = next((cell for cell in rows[0] if SUMMARY.search(likeness(cell))), None)
        steps = np.diff(numbers[max(i - _MIN_ROWS_ABOVE, 0) : i + 1])
        set_apart = steps[-1] > 1 and (steps[:-1] == 1).all()
        above = table.body[:i]
        holes = any(
            not cell.strip() and all(j < len(row) and row[j].strip() for row in above)
            for j, cell in enumerate(rows[0])
        )
        matches = list(_statistics(values, i, labels)) if i >= _MIN_ROWS_ABOVE else []
        chance = np.prod([chance for _, chance in matches])
        unusual = _is_unlike(values[:, :i], values[:, i])

        if word and any(column[i] == word and column.count(word) < 3 for column in labels):
            reason = f"is labelled {word.strip()!r}"
        elif matches and (chance < _NO_COINCIDENCE or (set_apart and len(matches) == len(rows))):
            reason = f"holds the {matches[0][0]} of the rows above it"
        elif word and (set_apart or holes or unusual or chance < 1) and not _recurs(word, above):
            reason = f"is labelled {word.strip()!r}"
        elif set_apart and holes:
            reason = "is set apart from the rows above it, and lacks their labels"
        else:
            continue
        raise InputError(
            f"Row {numbers[i]} {reason}, so it may be a summary and not an observation. Name the "
            f"last row of data with {option('last_row', numbers[i - 1])}, or {numbers[-1]} to "
            "keep all."
        )


def _recurs(word: str, rows: list[list[str]]) -> bool:
    return any(word in row for row in rows)


def _resolution(values: Floats) -> float:
    """The place of the last digit that any of these shows."""
    seen = values[~np.isnan(values)]
    exact = (10.0**-d for d in range(12) if np.allclose(seen.round(d), seen, rtol=1e-13, atol=0))
    return next(exact, 1e-12 * np.abs(seen).max(initial=0))


def _is_unlike(above: Floats, row: Floats) -> bool:
    """Whether a row has more decimals than all above it, or is far larger."""
    larger = np.abs(row) > 2 * np.nan_to_num(np.abs(above[:, -1000:])).max(axis=1)
    return bool(larger.any() or _resolution(row) < _resolution(above[:, -1000:]))


def _statistics(values: Floats, first: int, labels: list[list[str]]) -> Iterator[tuple[str, float]]:
    """While rows from `first` hold a statistic of those above: its name, and its chance."""
    above = values[:, :first]
    for i in range(first, values.shape[1]):
        row, step = values[:, i], _resolution(values[:, i])
        sources = [above]
        if labels and first <= _MAX_ROWS_BY_GROUP:
            same = [np.array(column[:first], dtype=object) == column[i] for column in labels]
            sources += [
                above[:, chosen] for chosen in (*same, np.all(same, axis=0)) if chosen.sum() > 2
            ]
        # Whole numbers often equal a rounded mean, so they must equal the mean itself.
        tolerance = 0.51 * step if step < 1 else 1e-9
        shown = ~np.isnan(row)
        for name, found, spread in (one for source in sources for one in _of(source[shown])):
            if (
                shown.any()
                and (np.abs(found - row[shown]) <= tolerance + 1e-9 * np.abs(found)).all()
            ):
                by_chance = np.minimum(step / np.maximum(spread, step), 0.5).prod()
                unlike = _is_unlike(above, row) and (step < 0.1 or name == "sum")
                yield name, 0.0 if unlike else 1.0 if name in _OBSERVED else float(by_chance)
                break
        else:
            return


def _of(columns: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """Each statistic's name and values, with the columns' SDs."""
    seen = np.ma.masked_invalid(columns) if np.isnan(columns).any() else columns
    count = (~np.isnan(columns)).sum(axis=1)
    if not count.size or count.min() < 2:
        return
    total, sd = np.array(seen.sum(axis=1)), np.array(seen.std(axis=1, ddof=1))
    found = {"mean": total / count, "sum": total, "SD": sd, "variance": sd**2}
    found |= {"standard error": sd / np.sqrt(count), "count": count}
    if count.max() <= _MAX_ROWS_BY_GROUP:
        ends = np.nanquantile(columns, [0.5, 0, 1], axis=1)
        found |= dict(zip(_OBSERVED, ends, strict=False))
    yield from ((name, value, sd) for name, value in found.items() if np.isfinite(value).all())
