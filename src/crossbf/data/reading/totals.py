"""The totals among a table's counts, told by their labels and by their values."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbf.model.factors import cells_of
from crossbf.numerics.arrays import Bools, Floats

# Such as Sum, Row total or Total (N); but not Total hip replacement.
TOTAL = re.compile(
    r"(.*[\W_])?((sub)?totals?|totaal|totale|sum|summe|(ins)?gesamt|overall|\u03a3)(\W+n)?\W*",
    re.IGNORECASE,
)
# This is pandas' name for a margin, and also an answer beside Some and None.
_ALL = re.compile(r"\(?all\)?", re.IGNORECASE)
# Counts add up beyond chance if real categories would do so less often than this.
_NO_COINCIDENCE = 1e-3


class DoubtfulTotal(NamedTuple):
    """A column's label that may be a total or a category, and the reason for thinking so."""

    column: str
    label: str
    reason: str


class Totals(NamedTuple):
    """The `rows` that are totals for certain, a sentence on them, and any label in `doubt`."""

    rows: Bools
    account: tuple[str, ...] = ()
    doubt: DoubtfulTotal | None = None


def find_totals(
    labels: pd.DataFrame, counts: Floats, real: Callable[[str], Collection[str]]
) -> Totals:
    """Find the rows that are labelled as totals, and are the sums of the others.

    `labels` has the columns that tell the cells apart, and `counts` the shape (rows,). `real` gives
    the labels of a column that the user vouches for. One sign without the other is a doubt.
    """
    labels = labels.loc[:, labels.nunique(dropna=False) > 1].astype("string")
    open_labels = {
        name: [label for label in labels[name].dropna().unique() if label not in real(name)]
        for name in labels.columns
    }

    def matching(pattern: re.Pattern[str]) -> list[tuple[str, str]]:
        return [(n, x) for n, each in open_labels.items() for x in each if pattern.fullmatch(x)]

    named, alls, no_rows = matching(TOTAL), matching(_ALL), np.zeros(len(labels), dtype=bool)
    rows, chance = _adding_up(labels, counts, named + alls)
    if rows.any() and (named or chance < _NO_COINCIDENCE):
        words = ", ".join(dict.fromkeys(label for _, label in named + alls))
        return Totals(rows, (f"The table's totals ({words}) were left out.",))
    if named:
        return Totals(no_rows, doubt=DoubtfulTotal(*named[0], "is named like a total"))
    ends = [(name, x) for name, each in open_labels.items() for x in each[-1:] + each[:1]]
    sums = [end for end in ends if _adding_up(labels, counts, [end])[1] < _NO_COINCIDENCE]
    for name, label in alls if rows.any() else sums:
        return Totals(
            no_rows, doubt=DoubtfulTotal(name, label, "holds the sums of the other counts")
        )
    return Totals(no_rows)


def _adding_up(
    labels: pd.DataFrame, counts: Floats, totals: list[tuple[str, str]]
) -> tuple[Bools, float]:
    """Mark the rows with these labels, if each is the sum of the rows that share its other labels.

    The second result is roughly the chance of that, and 1 if they do not add up.
    """
    marked = pd.DataFrame(False, labels.index, labels.columns)
    for name, label in totals:
        marked[name] |= labels[name].isin([label])
    rows, chance = marked.any(axis=1).to_numpy(), 1.0
    for pattern in np.unique(marked[rows], axis=0) if totals else ():
        cells = cells_of(labels, list(labels.columns[~pattern]))
        is_total = (marked == pattern).all(axis=1)
        sums, parts = (np.bincount(cells, counts * chosen) for chosen in (is_total, ~rows))
        given = np.unique(cells[is_total])
        has_parts = (labels.loc[~rows, pattern].nunique() > 1).all()
        if not has_parts or (sums[given] != parts[given]).any():
            return np.zeros_like(rows), 1.0
        chance *= np.prod(1 / np.maximum(sums[given], 1))
    return rows, chance
