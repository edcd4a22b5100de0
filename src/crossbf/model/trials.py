"""Several rows in a subject's cell, and what is done with them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints

# Subjects' means that span less than this share of the rows' range differ only by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Trials:
    """How many rows the subjects have in their cells, with sentences that say so.

    `counts` has the number of rows in each of the subjects' cells that holds any.
    """

    counts: Ints
    n_subjects: int

    @classmethod
    def of(cls, subjects: Ints, cells: Ints) -> "Trials":
        """Count the trials, from each row's subject and cell."""
        return cls(np.bincount(subject_cells(subjects, cells)), len(pd.unique(subjects)))

    @property
    def repeat(self) -> bool:
        """Whether any subject has several rows in a cell."""
        return bool(self.counts.max() > 1)

    @property
    def averaged(self) -> str:
        """The sentence for trials that were averaged."""
        return f"{self._counted} were averaged to {self.counts.size:,} cell means ({self._a_cell})."

    @property
    def kept(self) -> str:
        """The start of a sentence for trials that were kept as single rows."""
        return f"{self._counted} were analysed as single rows ({self._a_cell})"

    @property
    def _counted(self) -> str:
        return f"The {self.counts.sum():,} trials of {self.n_subjects:,} subjects"

    @property
    def _a_cell(self) -> str:
        several = self.counts[self.counts > 1]
        span = " to ".join(f"{n:,}" for n in np.unique([several.min(), several.max()]))
        if several.size == self.counts.size:
            return f"{span} trials a cell"
        cells = "cell" if several.size == 1 else "cells"
        return f"{several.size:,} {cells} had {span} rows, the others one"


@dataclass(frozen=True)
class Cases:
    """The complete rows of some columns or, where a subject is named, each subject's means.

    `rows` has shape (cases, columns). The counts are of the table's rows, and `methods` are
    sentences that say what was done.
    """

    rows: Floats
    n_used: int
    n_dropped: int
    methods: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Mapping[str, Floats], subjects: pd.Series | None) -> "Cases":
        """Drop the incomplete rows, and average the rest over any `subjects`."""
        rows = np.column_stack(list(columns.values()))
        complete = ~np.isnan(rows).any(axis=1)
        rows, n_used = rows[complete], int(complete.sum())
        as_they_are = cls(rows, n_used, complete.size - n_used)
        if subjects is None:
            return as_they_are
        codes = subject_codes(subjects[complete])
        if (n_subjects := int(codes.max(initial=-1)) + 1) == n_used:
            return as_they_are
        means = np.column_stack([means_by(column, codes) for column in rows.T])
        for name, of_rows, of_subjects in zip(columns, rows.T, means.T, strict=True):
            refuse_if_averaged_away(name, of_rows, of_subjects)
        method = averaged_to_subjects(n_used, n_subjects)
        return replace(as_they_are, rows=means, methods=(method,))


def subject_codes(subjects: pd.Series) -> Ints:
    """Number the subjects of rows that have measurements, and refuse a row without one."""
    codes, _ = pd.factorize(subjects)
    if (codes < 0).any():
        row = subjects.index[codes.argmin()]
        raise InputError(f"The subject has no value in row {row}, which has measurements.")
    return codes


def averaged_to_subjects(n_rows: int, n_subjects: int) -> str:
    """The sentence on columns whose rows were averaged for each subject."""
    return (
        f"The {n_rows:,} rows were averaged to the means of {n_subjects:,} subjects, so the "
        "result is about differences between subjects, and not about changes within one."
    )


def subject_cells(subjects: Ints, cells: Ints) -> Ints:
    """Number the pairs of subject and cell in the order in which they first appear."""
    codes, _ = pd.factorize(subjects * (cells.max(initial=0) + 1) + cells)
    return codes


def means_by(values: Floats, codes: Ints, size: int = 0) -> Floats:
    """The mean of the values that have each code, or 0 for none. It has at least `size` codes."""
    counts = np.maximum(np.bincount(codes, minlength=size), 1)
    means = np.bincount(codes, values, size) / counts
    # A second pass removes the rounding of a long running sum.
    return means + np.bincount(codes, values - means[codes], size) / counts


def average_trials(values: Floats, subjects: Ints, cells: Ints) -> tuple[Floats, Ints]:
    """The mean of each subject's cell, and the index of each such cell's first row."""
    codes = subject_cells(subjects, cells)
    _, first_rows = np.unique(codes, return_index=True)
    return means_by(values, codes), first_rows


def refuse_if_averaged_away(name: str, of_rows: Floats, means: Floats) -> None:
    """Refuse a column that varied in the rows, but does not in the subjects' means."""
    if np.ptp(means) < _ROUNDING * np.ptp(of_rows):
        raise InputError(
            f"Every subject has the same mean of {name!r}, so averaging leaves nothing of it. For "
            "an effect within subjects, make it a factor: crossbf anova with --within."
        )
