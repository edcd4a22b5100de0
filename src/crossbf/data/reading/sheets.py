"""A file as rows of cells, whatever its format."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from crossbf.errors import InputError

Row = list[str]
# The top left and the bottom right corner of some cells, each as (row, column) from 0.
Range = tuple[tuple[int, int], tuple[int, int]]
# From a sheet's first rows, the width of the header with the wanted columns, or 0 without one.
Recogniser = Callable[[list[Row]], int]

MAX_BYTES = 10**9
MAX_CELLS = 10**8
# The header is sought in this many first rows, which also show what kind each column is.
HEAD_ROWS = 200
# A float holds every whole number below this.
EXACT_IN_A_FLOAT = 2**53


@dataclass(frozen=True)
class Sheet:
    """The rows of one file or worksheet, with what the file declares about them.

    `rows` starts from the first row at each call. Only a text file has a `delimiter`, and only with
    quotes can its cells span lines. The other formats give their numbers as floats.

    By column, `value_labels` name codes, and `levels` give the order of a factor's cells. `nominal`
    has the columns that are declared as categories without an order, `ordered` the factors whose
    levels run from low to high, and `weights` the column with SPSS's case weights.

    `merged` has a workbook's merged cells, and `uncalculated` gives the places of formulas without
    a value, as (row, column) from 0.
    """

    rows: Callable[[], Iterator[Sequence[Any]]]
    delimiter: str = ""
    has_quotes: bool = False
    name: str | None = None
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    levels: dict[int, list[str]] = field(default_factory=dict)
    nominal: frozenset[int] = frozenset()
    ordered: frozenset[int] = frozenset()
    weights: int | None = None
    merged: Sequence[Range] = ()
    uncalculated: Callable[[], list[tuple[int, int]]] = list

    def head(self, count: int = HEAD_ROWS) -> list[Row]:
        """Give the first rows, as text."""
        return list(map(as_text, islice(self.rows(), count)))


def check_file(path: Path) -> None:
    """Stop unless the path is a file that can be read, and is within the limit of size."""
    if path.is_dir():
        raise InputError(
            f"This is a folder. Name its files with a pattern, such as '{path}/*.csv'."
        )
    if not path.is_file():
        raise InputError("There is no such file.")
    if not os.access(path, os.R_OK):
        raise InputError("You may not read this file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError("The file is over the limit of 1 GB. Save only the columns that you need.")


def as_text(cells: Iterable[object]) -> Row:
    """Turn cells into text. Stored numbers keep every digit, and 1.0 reads as 1."""
    return [
        (repr(cell).removesuffix(".0") if cell == cell else "")
        if type(cell) is float
        else str(cell)
        for cell in cells
    ]
