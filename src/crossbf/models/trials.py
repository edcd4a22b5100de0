"""Several rows in a subject's cell, and what is done with them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossbf.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Trials:
    """`counts` has the number of rows in each of the subjects' cells that holds any."""

    counts: Ints
    n_subjects: int

    @classmethod
    def of(cls, subjects: Ints, cells: Ints) -> "Trials":
        return cls(np.bincount(subject_cells(subjects, cells)), len(pd.unique(subjects)))

    @property
    def repeat(self) -> bool:
        return bool(self.counts.max() > 1)

    @property
    def averaged(self) -> str:
        return f"{self._counted} were averaged to {self.counts.size:,} cell means ({self._a_cell})."

    @property
    def kept(self) -> str:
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
        return f"{several.size:,} cell{'s' * (several.size > 1)} had {span} rows, the others one"


def subject_cells(subjects: Ints, cells: Ints) -> Ints:
    """Number the pairs of subject and cell in the order in which they first appear."""
    return pd.factorize(subjects * (cells.max(initial=0) + 1) + cells)[0]


def means_by(values: Floats, codes: Ints, size: int = 0) -> Floats:
    """The mean of each code's values, or 0 where it has none."""
    counts = np.maximum(np.bincount(codes, minlength=size), 1)
    means = np.bincount(codes, values, size) / counts
    # A second pass removes the rounding of a long running sum.
    return means + np.bincount(codes, values - means[codes], size) / counts


def average_trials(values: Floats, subjects: Ints, cells: Ints) -> tuple[Floats, Ints]:
    """Each subject's cell means, and the first row of each."""
    codes = subject_cells(subjects, cells)
    return means_by(values, codes), np.unique(codes, return_index=True)[1]
