"""The columns of `compute`, and other expressions, in the rows that are kept so far.

A computed column is that of the whole file. Unless it summarises rows, only the kept ones are read.
"""

import copy
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crossbf.data.reading import doubts
from crossbf.data.reading.columns import Columns
from crossbf.data.reading.stack import Stack
from crossbf.model.evaluation import evaluate
from crossbf.numerics.arrays import Bools, Floats


@dataclass
class KeptColumns:
    """What an expression sees of a file. The numbers that it `read` are judged by `check`."""

    columns: Columns
    read: dict[int, Floats] = field(default_factory=dict)
    computed: dict[int, pd.Series] = field(default_factory=dict)

    @property
    def index(self) -> pd.Index:
        return pd.Index(np.flatnonzero(self.columns.kept))

    def __contains__(self, name: str) -> bool:
        return self.columns.stack.has(name)

    def column(self, name: str, as_labels: bool) -> pd.Series:
        columns, kept = self.columns, self.columns.kept
        column = columns.stack.find(name)
        if column in columns.stack.computed:
            return self.value_of(column)
        if as_labels or columns.example_label(column, kept, even_if_alone=True):
            rules = columns.rules(column).allowing_missing_labels()
            return pd.Series(columns.labels(column, kept, False, rules))[kept].astype(object)
        if column not in self.read:
            self.read[column] = columns.numbers([column], kept)
            doubts.fill_merged(columns, column, self.read[column][0])
        return pd.Series(self.read[column][0])[kept]

    def value_of(self, column: int) -> pd.Series:
        if column not in self.computed:
            expression, kept = self.columns.stack.computed[column], self.columns.kept
            if expression.summarises and not kept.all():
                whole = KeptColumns(copy.copy(self.columns))
                whole.columns.kept = np.ones_like(kept)
                self.computed[column] = whole.value_of(column)[kept]
                whole.check()
            else:
                self.computed[column] = evaluate(expression, self)
        return self.computed[column]

    def name_row(self, position: int) -> str:
        return str(self.columns.place(None, self.index[position])).replace("Row", "row", 1)

    def check(self, counted: Bools | bool = True) -> None:
        """Stop at a code for missing, in a row that is `counted`."""
        for column, values in self.read.items():
            doubts.check_codes(self.columns, [column], values, self.columns.kept, counted)


def compute(columns: Columns, wanted: Iterable[int]) -> None:
    """Fill the cells of the computed columns among these."""
    table = KeptColumns(columns)
    for column in columns.stack.computed.keys() & set(wanted):
        values = table.value_of(column).reindex(range(columns.kept.size))
        if values.dtype != float:
            values = values.astype(object).map(str, "ignore").fillna("")
        columns.cells[column] = values.tolist()
    table.check()


def computed_account(stack: Stack, used: Collection[int]) -> list[str]:
    """Write a sentence for a paper on each computed column that is used."""
    sentences = []
    for column, expression in stack.computed.items():
        if column in used and stack.names[column] != expression.text:
            is_partial = "row_mean" in expression.text and "at_least" not in expression.text
            of_answers = ", from the values that each row had" if is_partial else ""
            formula = expression.text.replace("`", "")
            sentences.append(f"We computed {stack.names[column]} as {formula}{of_answers}.")
    return sentences
