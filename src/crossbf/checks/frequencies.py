"""Recognise a file whose rows are cells with their frequencies, and not single cases."""

import math
import re
from collections.abc import Callable, Sequence

import pandas as pd

_NAME = re.compile(
    r"n|n[ _.]?(obs|cases|people)|counts?|freqs?|frequenc(y|ies)|cases|tally|number", re.IGNORECASE
)


def frequencies_among(
    candidates: pd.DataFrame, labels: pd.DataFrame, others: Callable[[], pd.DataFrame]
) -> str | None:
    """Find a column that is named like frequencies, holds counts, and has a row for each cell.

    The cells are the combinations of the analysis's `labels` and of the `others`, unused columns
    in which some value recurs. All three tables have the same rows.
    """
    for name in filter(_NAME.fullmatch, map(str, candidates.columns)):
        values = pd.to_numeric(candidates[name].dropna().astype(object), errors="coerce")
        cells = _side_by_side([labels, others().drop(columns=name, errors="ignore")])
        if ((values >= 0) & (values % 1 == 0)).all() and cells.size and _are_distinct(cells):
            return name
    return None


def lists_each_cell_once(labels: pd.DataFrame, others: pd.DataFrame) -> bool:
    """Whether no two rows have the same labels, alone or fully crossed with some other columns.

    Single cases would almost never be so even.
    """
    if _are_distinct(labels):
        return True
    even = [column for _, column in others.items() if column.value_counts().nunique() == 1]
    cells = _side_by_side([labels, *even])
    return math.prod(cells.nunique()) == len(cells) and _are_distinct(cells)


def recurring(others: pd.DataFrame) -> pd.DataFrame:
    """Keep the columns in which some value recurs, as the reader does of a file's unused ones."""
    plain = [pd.api.types.infer_dtype(column) != "mixed" for _, column in others.items()]
    others = others.loc[:, plain]
    return others.loc[:, (others.nunique() < others.count()).to_numpy()]


def _side_by_side(parts: Sequence[pd.DataFrame | pd.Series]) -> pd.DataFrame:
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1, ignore_index=True)


def _are_distinct(cells: pd.DataFrame) -> bool:
    return not cells.duplicated().any()
