"""The columns that an analysis does not use, but that may show which rows belong together.

A large file can have many of them, so they are never held as lists of text. Each is reduced, as
its rows are read, to one number a row.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.reading.labels import CodedCells
from crossbf.data.reading.numbers import typed_number
from crossbf.data.reading.stack import Stack
from crossbf.numerics.arrays import Ints

FREQUENCY_NAME = re.compile(
    r"n|n[ _.]?(obs|cases|people)|counts?|freqs?|frequenc(y|ies)|cases|tally|number|anzahl|aantal",
    re.IGNORECASE,
)
# In a file this short, a column of any name may hold frequencies.
MAX_ROWS_OF_A_TABLE = 200


class HashedCells:
    """The hashes of a column's cells, which show at little cost that no cell is repeated."""

    def __init__(self) -> None:
        self._batches: list[Ints] = []

    def extend(self, cells: Iterable[Any]) -> None:
        self._batches.append(np.fromiter(map(hash, cells), dtype=np.int64))

    @property
    def has_repeats(self) -> bool:
        """Whether two cells have the same hash, as any two equal cells do."""
        hashes = np.sort(np.concatenate(self._batches))
        return bool((hashes[1:] == hashes[:-1]).any())


SpareColumns = dict[int, CodedCells | HashedCells]


def spare_columns(stack: Stack, unused: list[int], only_counts: bool) -> SpareColumns:
    """Make an empty store for each of the `unused` columns that may hold labels or counts."""
    stores: SpareColumns = {}
    for column in unused:
        if only_counts and not FREQUENCY_NAME.fullmatch(stack.names[column]):
            continue
        cells = stack.sample(column)
        if not _has_decimals(cells):
            # A column that starts without a repeat is nearly always a numbering of the rows.
            stores[column] = CodedCells() if len(set(cells)) < len(cells) else HashedCells()
    return stores


def recurring_labels(stack: Stack, spare: SpareColumns, rows: Ints) -> pd.DataFrame:
    """Tabulate these rows of the spare columns in which a value recurs, or that may be counts."""
    recurring = {}
    for column, store in spare.items():
        is_named = FREQUENCY_NAME.fullmatch(stack.names[column])
        if store.has_repeats or is_named or rows.size <= MAX_ROWS_OF_A_TABLE:
            coded = store if isinstance(store, CodedCells) else _read_again(stack, column)
            recurring[stack.reference(column)] = coded.categories(stack.value_labels(column))[rows]
    return pd.DataFrame(recurring, index=range(rows.size))


def _read_again(stack: Stack, column: int) -> CodedCells:
    coded = CodedCells()
    for part in stack.parts:
        stack.read(part, {column: coded})
    return coded


def _has_decimals(cells: list[str]) -> bool:
    """Whether most of these are different numbers with decimals, and so no labels."""
    return 2 * sum(typed_number(cell) % 1 > 0 for cell in set(cells)) > len(cells)
