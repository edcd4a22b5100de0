"""What the analyses of measured columns share, as against those of groups."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.model.trials import Cases
from crossbf.numerics.arrays import Floats, Ints

_MOST_VALUES_NAMED = 4


class OfColumns(ExactAnalysis):
    """An analysis of columns of numbers. Incomplete rows are dropped, and a subject's averaged.

    `rows` has the shape (n, columns), with a row for each of what is `counted`.
    """

    row_noun = "observations"

    def __init__(
        self, columns: dict[str, Floats], subjects: pd.Series | None, data: Dataset
    ) -> None:
        self.cases, self.labels = Cases.of(columns, subjects), list(columns)
        self.rows, self.n = self.cases.rows, len(self.cases.rows)
        self.data = replace(data, methods=(*data.methods, *self.cases.methods))
        self.counted = self.row_noun if subjects is None else "subjects"

    def name_rows(self, rows: Ints) -> list[str]:
        """Describe some of `rows` by their values, of which a few are enough to find them."""
        noun = "subject" if self.counted == "subjects" else "row"
        each = (
            list(zip(self.labels, row, strict=True))[-_MOST_VALUES_NAMED:]
            for row in self.rows[rows]
        )
        values = (apa.joined(f"{label} = {value:.6g}" for label, value in pairs) for pairs in each)
        return [f"the {noun} with {text}" for text in values]

    @property
    def design_in_words(self) -> str:
        """The line that says what was analysed."""
        return f"{self.n:,} {self.counted}"

    @cached_property
    def groups(self) -> Groups:
        """Each column, as a group of its own."""
        codes = np.repeat(np.arange(len(self.labels)), self.n)
        counts = self.cases.n_used, self.cases.n_dropped
        values = self.cases.rows.T.ravel()
        groups = Groups(values, codes, self.labels, *counts, self.design_in_words, "Column")
        return replace(groups, unranked=values) if self.data.is_ranked else groups
