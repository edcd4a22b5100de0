"""A table of counts as people type it, turned into a row for each cell."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from crossbf.data.tally import whole_counts
from crossbf.errors import InputError
from crossbf.settings import BY_SHAPE, Finite, Keyed, Listed, Many, Name

COUNT = "count"
UNNAMED = ["row", "column"]
# In 1,000 or 12,050, a comma may be part of one number.
_THOUSANDS = re.compile(r"\d,0\d\d(,|$)")
_TOTAL = re.compile(r"(grand )?totals?|sum|all", re.IGNORECASE)


def _cells(row: object) -> object:
    """Split a row that was typed as one word."""
    if not isinstance(row, str):
        return row
    if _THOUSANDS.search(row):
        raise InputError(f"Commas part a row's counts, so write {row} without any in its numbers.")
    return re.split(r"[,\s]+", row.strip(", "))


TypedTable = Annotated[
    Many[list[Annotated[Listed[Finite], BeforeValidator(_cells)]]]
    | Keyed[dict[Name, dict[Name, Finite]]],
    BY_SHAPE,
]


def as_frame(table: Any) -> pd.DataFrame:
    """Label a list of rows by their numbers, or a mapping of mappings by its keys."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        return pd.DataFrame(list(table.values()), index=list(table))
    frame = pd.DataFrame(list(table))
    return frame.set_axis(frame.index + 1).set_axis(frame.columns + 1, axis="columns")


def as_rows(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return a row a cell, with its count and with its two labels under these `names`."""
    if table.isna().any(axis=None):
        raise InputError("Each row of table needs a count for every column. Write 0 for none.")
    counts = whole_counts(table.to_numpy().tolist(), "table")
    labels = [list(map(str, axis)) for axis in (table.index, table.columns)]
    _refuse_totals(counts, labels)
    cells = {}
    for name, levels, codes in zip(names, labels, np.indices(counts.shape), strict=True):
        if len(set(levels)) < len(levels):
            raise InputError(f"Each {name} of table needs a label of its own.")
        cells[name] = pd.Categorical.from_codes(codes.ravel(), levels, ordered=True)
    return pd.DataFrame(cells | {COUNT: counts.ravel()})


def _refuse_totals(counts: np.ndarray, labels: list[list[str]]) -> None:
    are_sums = [
        len(lines) > 2 and (lines[-1] == lines[:-1].sum(axis=0)).all()
        for lines in (counts, counts.T)
    ]
    are_named = [bool(_TOTAL.fullmatch(levels[-1])) for levels in labels]
    if all(are_sums) or np.logical_and(are_sums, are_named).any():
        raise InputError(
            "The table ends in its totals, which would be counted again. Leave them out or, if "
            "they are categories of their own, put them first."
        )
