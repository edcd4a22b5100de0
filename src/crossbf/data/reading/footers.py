"""The stops at summary rows, below the data or among them: totals, means, pooled effects."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.reading.labels import likeness
from crossbf.data.reading.options import option
from crossbf.data.reading.sheets import Row, as_text
from crossbf.data.reading.stack import Part
from crossbf.data.reading.table import RowsRead
from crossbf.data.reading.where import excluding
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats, Ints

# The words that label a summary, in English, German, French and Dutch.
SUMMARY = re.compile(
    r"(?<![^\W_])((sub)?totals?|sum|means?|average|avg|median|sd|sem|st(an)?d(ard)?[ ._]?dev\w*|"
    r"variance|summe|gesamt|mittelwert|moyenne|gemiddelde)(?![^\W_])"
)
# What metafor, meta, RevMan and people call the pooled result of some studies.
_POOLED = re.compile(
    r"\W*((grand |sub)?total|overall|pooled|combined|summary|gesamt|[rfec]e[ -]model|"
    r"(random|fixed|common|equal)([ -]effects?|$))(?![^\W_]).*",
    re.IGNORECASE,
)
# Of fewer rows, a statistic equals an observation too often to mean anything.
_MIN_ROWS_ABOVE = 5
_MAX_WORDS_IN_A_LABEL = 4
# In a longer file, the statistics of each group would take too long to compare.
_MAX_ROWS_BY_GROUP = 100_000
# So many rows above a doubtful one show the usual decimals, and whether the rows are sorted.
_ROWS_FOR_DECIMALS = 1000
_ROWS_FOR_ORDER = 20
_MAX_DECIMALS = 9
# So many labelled rows are compared with their blocks, and so many last rows with the studies.
_SUBTOTALS_JUDGED, _POOLED_ROWS = 20, 2
_REML_STEPS = 30
# Rows that match statistics are a summary if observations would do so less often than this.
_NO_COINCIDENCE = 1e-5
# A rounded statistic is off by half of its last digit at most. This leaves a little to spare.
_ROUNDING = 0.51


@np.errstate(over="ignore", invalid="ignore")
def check_footer(
    part: Part, rows: RowsRead, values: Floats, labels: list[list[Any]], kept: Bools
) -> None:
    """Stop at the first of a file's last rows that is not clearly an observation.

    `values` has the file's measurements, of shape (columns, rows), and `labels` the cells of each
    column of labels. `kept`, of shape (rows,), marks the rows that meet `where`. A word such as
    Total in a column that the analysis does not use needs a second sign, such as a cell that only
    this row leaves empty.
    """
    n, numbers = values.shape[1], rows.numbers
    start = n - len(rows.last)
    _check_subtotals(part, rows, values, kept)
    by_group = labels if n <= _MAX_ROWS_BY_GROUP else []
    groups = [pd.factorize(np.fromiter(column, dtype=object))[0] for column in by_group]
    for i in range(max(start, 1), n):
        if np.isnan(values[:, i]).all() or not kept[i]:
            continue
        row, above = rows.last[i - start], part.table.body[:i]
        steps = np.diff(numbers[max(i - _MIN_ROWS_ABOVE, 0) : i + 1])
        set_apart = steps[-1] > 1 and (steps[:-1] == 1).all()
        matches = list(_matches(values, i, groups, set_apart)) if i >= _MIN_ROWS_ABOVE else []
        chance = np.prod([chance for _, chance in matches])
        word = next(filter(_is_summary_label, row), "")
        # "SD" may be someone's initials.
        is_level = len(word.strip()) > 3 and any(c[i] == word and c.count(word) < 3 for c in labels)

        # Either no chance explains the match, or a whole block below an empty row matches.
        holds_statistic = chance < _NO_COINCIDENCE or (set_apart and len(matches) == n - i)

        if is_level:
            reason = f"is labelled {word.strip()!r}"
        elif holds_statistic:
            statistic, _ = matches[0]
            reason = f"holds the {statistic} of the rows above it"
        elif (
            word
            and not any(word in earlier for earlier in above)
            and (set_apart or chance < 1 or _has_holes(row, above) or _is_unlike(values, i, i))
        ):
            reason = f"is labelled {word.strip()!r}"
        elif set_apart and _has_holes(row, above):
            reason = "is set apart from the rows above it, and lacks their labels"
        else:
            continue
        place = part.place(numbers[i])
        raise InputError(
            f"{place} {reason}, so it may be a summary and not an observation. End the data above "
            f"it with {place.for_file('last_row', numbers[i - 1])}, or keep all rows with "
            f"{place.for_file('last_row', numbers[-1])}."
        )


def _check_subtotals(part: Part, rows: RowsRead, values: Floats, kept: Bools) -> None:
    """Stop where each block of rows ends in a summary of it, which no last row can cut off."""
    words = {j for row in rows.last for j, cell in enumerate(row) if _is_summary_label(cell)}
    for column, cells in _read_again(part, sorted(words)).items():
        labels = [cell for cell in dict.fromkeys(cells) if _is_summary_label(cell)]
        marked = np.isin(cells, labels)
        blocks = np.cumsum(np.append(False, marked[:-1] & ~marked[1:]))
        doubted = np.flatnonzero(marked & kept & ~np.isnan(values).all(axis=0))
        if np.unique(blocks[doubted]).size < 2 or doubted.size > marked.size / 2:
            continue
        judged = doubted[:_SUBTOTALS_JUDGED]
        matching = [i for i in judged if _summarises(values, i, ~marked & (blocks == blocks[i]))]
        if len(matching) > max(judged.size / 2, 1):
            place, name = part.place(rows.numbers[matching[0]]), part.table.names[column]
            condition = excluding(name or f"#{column + 1}", [label.strip() for label in labels])
            raise InputError(
                f"{place} is labelled {cells[matching[0]].strip()!r} and holds a statistic of the "
                f"rows above it, as later rows do. Leave all such rows out with "
                f"{option('where', condition)}, or keep them with "
                f"{place.for_file('last_row', rows.numbers[-1])}."
            )


def _summarises(values: Floats, i: int, block: Bools) -> bool:
    shown = ~np.isnan(values[:, i])
    row = values[shown, i]
    above = values[shown][:, block]
    return bool(block.sum() > 2 and _equal_statistic(row, _resolution(row), [above], False))


@np.errstate(all="ignore")
def check_pooled(part: Part, rows: RowsRead, values: Floats, kept: Bools) -> None:
    """Stop at the rows of a file of studies that are labelled as pooled results, or that hold one.

    `values` has the shape (columns, rows). Two may be effects and their errors or variances.
    """
    cells = _read_again(part, range(len(part.table.names))).values()
    # A word that most rows have describes the studies' own designs or outcomes.
    marks = [[bool(_POOLED.fullmatch(cell)) for cell in column] for column in cells]
    names = [
        (column, mark)
        for column, mark in zip(cells, marks, strict=True)
        if len(set(column)) > len(column) / 2 or sum(mark) == 1
    ]
    reasons: dict[int, str] = {}
    studies: list[int] = []
    for i in np.flatnonzero(kept & ~np.isnan(values).any(axis=0)).tolist():
        if label := next((column[i] for column, mark in names if mark[i]), None):
            reasons[i] = f"is labelled {label.strip()!r}"
        elif i >= kept.size - _POOLED_ROWS and _is_pooled(values[:, i], values[:, studies]):
            reasons[i] = "holds the pooled effect of the rows above it"
        else:
            studies.append(i)
    for i, reason in reasons.items():
        place, numbers = part.place(rows.numbers[i]), [rows.numbers[j] for j in reasons]
        skip = place.for_file("skip_rows", numbers)
        raise InputError(
            f"{place} {reason}, so it may be a summary and not a study. Leave "
            f"{'it' if len(numbers) == 1 else 'all such rows'} out with {skip}, or keep all rows "
            f"with {place.for_file('last_row', rows.numbers[-1])}."
        )


def _is_pooled(row: Floats, studies: Floats) -> bool:
    """Whether an effect and its error or variance are those of the studies together."""
    steps = np.array([_resolution(column) for column in np.column_stack([studies, row])])
    if len(row) != 2 or studies.shape[1] < 3 or steps.max() > 0.01:
        return False
    # The studies' own rounding moves the result too.
    tolerance = np.maximum(_ROUNDING * steps, 1e-4) + [0.2, 0.1] * steps
    return any(
        (np.abs([mean, variance ** (1 / power)] - row) <= tolerance).all()
        for power in (1, 2)
        for mean, variance in _pooled(studies[0], studies[1] ** power)
    )


def _pooled(effects: Floats, variances: Floats) -> Iterator[tuple[Any, Any]]:
    """Give the mean effect and its variance: fixed, by DerSimonian and Laird, and by REML."""
    weights = 1 / variances
    q = weights @ np.square(effects - weights @ effects / weights.sum())
    by_moments = (q - effects.size + 1) / (weights.sum() - weights @ weights / weights.sum())
    reml = by_moments = np.maximum(by_moments, 0)
    for _ in range(_REML_STEPS):
        weights = 1 / (variances + reml)
        excess = np.square(effects - weights @ effects / weights.sum()) - variances
        reml = np.maximum(weights**2 @ excess / (weights @ weights) + 1 / weights.sum(), 0)
    for heterogeneity in (0, by_moments, reml):
        weights = 1 / (variances + heterogeneity)
        yield weights @ effects / weights.sum(), 1 / weights.sum()


def _read_again(part: Part, columns: Iterable[int]) -> dict[int, Row]:
    """Read some of a file's columns as text, whether or not the analysis uses them."""
    cells: dict[int, list[Any]] = {column: [] for column in columns}
    if cells:
        part.table.read(cells, part.skip_rows, part.last_row)
    return {column: as_text(cells[column]) for column in cells}


def _is_summary_label(cell: str) -> bool:
    """Whether a cell names a statistic in a few words, and not in a comment's sentence."""
    return len(cell.split()) <= _MAX_WORDS_IN_A_LABEL and bool(SUMMARY.search(likeness(cell)))


def _has_holes(row: Row, above: list[Row]) -> bool:
    """Whether a row is empty in a column that is filled in all rows above."""
    return any(
        not cell.strip() and all(j < len(other) and other[j].strip() for other in above)
        for j, cell in enumerate(row)
    )


def _resolution(values: Floats) -> float:
    """Find the place of the last digit that any of these shows. Thirds show every digit."""
    seen = values[~np.isnan(values)]
    for decimals in range(_MAX_DECIMALS):
        if (np.abs(seen.round(decimals) - seen) <= 1e-13 * np.abs(seen)).all():
            return 10.0**-decimals
    return 10.0**-_MAX_DECIMALS


def _is_unlike(values: Floats, first: int, i: int) -> bool:
    """Whether row `i` has more decimals than the rows before `first`, or is far larger."""
    above, row = values[:, max(first - _ROWS_FOR_DECIMALS, 0) : first], values[:, i]
    larger = np.abs(row) > 2 * np.nan_to_num(np.abs(above)).max(axis=1)
    return bool(larger.any() or _resolution(row) < _resolution(above))


def _matches(
    values: Floats, first: int, groups: list[Ints], set_apart: bool
) -> Iterator[tuple[str, float]]:
    """Go through the rows from `first` on, for as long as they hold a statistic of those above.

    Each gives the statistic's name, and the chance that an observation would equal it. `values` has
    the shape (columns, rows), and each of `groups` has a factor's codes, of shape (rows,).
    """
    given = set()
    for i in range(first, values.shape[1]):
        shown = ~np.isnan(values[:, i])
        above, row, step = values[shown, :first], values[shown, i], _resolution(values[:, i])
        same = [codes[:first] == codes[i] for codes in groups]
        same += [np.all(same, axis=0)] if len(same) > 1 else []
        sources = [above, *(above[:, chosen] for chosen in same if chosen.sum() > 2)]
        if not shown.any() or not (match := _equal_statistic(row, step, sources, set_apart)):
            return
        name, source = match
        if i == first and name != "sum" and _continues_an_order(values, i):
            return
        # Tied observations may each equal the mean, but a summary gives it once for a group.
        if (entry := (name, *(codes[i] for codes in groups))) in given:
            return
        given.add(entry)
        is_sum = name == "sum" and np.count_nonzero(source) > _MIN_ROWS_ABOVE * len(row)
        if (step < 0.1 or is_sum) and _is_unlike(values, first, i):
            yield name, 0.0
        else:
            grain = np.maximum(list(map(_grain, above, row)), step)
            spread = np.maximum(np.nanstd(source, axis=1), grain)
            yield name, float(np.minimum(grain / spread, 0.5).prod())


def _continues_an_order(values: Floats, i: int) -> bool:
    """Whether the rows up to `i` are sorted by a column, which a mean below them would upset."""
    steps = np.diff(values[:, max(i - _ROWS_FOR_ORDER, 0) : i + 1])
    return bool(((steps > 0).any(axis=1) != (steps < 0).any(axis=1)).any())


def _equal_statistic(
    row: Floats, step: float, sources: list[Floats], set_apart: bool
) -> tuple[str, Floats] | None:
    """Find the first statistic that a row equals, and the one of the `sources` that it is of.

    `row` has the shape (columns,), and each source (columns, rows). `step` is the place of the
    row's last digit.
    """
    # Whole numbers often equal a rounded mean, so they must equal the mean itself.
    tolerance = _ROUNDING * step if step < 1 else 1e-9
    for source in sources:
        for name, values in _statistics(source, set_apart):
            if (np.abs(values - row) <= tolerance + 1e-9 * np.abs(values)).all():
                return name, source
    return None


def _grain(above: Floats, value: float) -> float:
    """Find the step between the values above, such as a third; 0 if `value` is off it."""
    distinct = np.unique(above[~np.isnan(above)].round(_MAX_DECIMALS))
    grain = np.diff(distinct).min() if distinct.size > 1 else 1.0
    steps = (value - distinct[0]) / grain
    return float(grain) if abs(steps - np.round(steps)) < 1e-4 else 0.0


def _statistics(columns: Floats, set_apart: bool) -> Iterator[tuple[str, Floats]]:
    """Give each statistic's name, and its value in each of `columns`, of shape (columns, rows)."""
    present = ~np.isnan(columns)
    count = present.sum(axis=1)
    if count.min() < 2:
        return
    total = columns.sum(axis=1, where=present)
    mean = total / count
    variance = np.square(columns - mean[:, None]).sum(axis=1, where=present) / (count - 1)
    by_name = {"mean": mean, "sum": total, "SD": np.sqrt(variance), "variance": variance}
    by_name["standard error"] = np.sqrt(variance / count)
    # An observation often equals one of these, so they count only below an empty row.
    if set_apart:
        median, least, most = np.nanquantile(columns, [0.5, 0, 1], axis=1)
        by_name |= {"median": median, "minimum": least, "maximum": most, "count": count}
    yield from ((name, value) for name, value in by_name.items() if np.isfinite(value).all())
