"""Rows of categories, counted into a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.data.reading.labels import EMPTY
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.model.factors import Factor, is_ordered, make_factor, sorted_labels
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.checks import bounded_array

# Up to here, rounding leaves a log Bayes factor good to a percent.
MAX_COUNT = 10**11
MAX_CATEGORIES = 1000
_YES = {"1", "1.0", "true", "yes", "y", "correct", "hit", "success"}
_NO = {"0", "0.0", "false", "no", "n", "incorrect", "wrong", "error", "miss", "failure", EMPTY}


def whole_counts(values: ArrayLike, argument: str) -> Floats:
    """Check a caller's array of counts."""
    counts = bounded_array(values, argument, MAX_COUNT)
    if (wrong := (counts < 0) | (counts % 1 > 0)).any():
        raise InputError(
            f"{argument} must hold counts, which are whole and not negative, but holds "
            f"{counts[wrong][0]:g}. Percentages and weights will not do: give the numbers of cases."
        )
    return counts


def is_yes(label: str) -> bool:
    """Whether a label plainly means that something happened."""
    return label.casefold() in _YES


def is_yes_or_no(labels: Sequence[str]) -> bool:
    """Whether these labels are a plain yes and a plain no, or one of them."""
    yes, no = (sum(label.casefold() in words for label in labels) for words in (_YES, _NO))
    return yes <= 1 and no <= 1 and yes + no == len(labels)


def _categories(name: str, column: pd.Series) -> Factor:
    """Unless the user ordered them, the categories are sorted, with a yes before its no."""
    factor = make_factor(name, column.array)
    if len(factor) > MAX_CATEGORIES:
        raise InputError(
            f"{name!r} has {len(factor):,} different values, and the limit is "
            f"{MAX_CATEGORIES:,} categories. Is it a measurement, or an ID?"
        )
    if is_ordered(column):
        return factor
    levels = sorted_labels(factor.levels)
    if is_yes_or_no(levels):
        levels.sort(key=is_yes, reverse=True)
    places = np.array([levels.index(level) for level in factor.levels])
    return replace(factor, levels=tuple(levels), codes=places[factor.codes])


@dataclass(frozen=True)
class Tally:
    """The complete rows of some columns of categories.

    `rows` has their positions in the table that they came from. Each stands for as many cases as
    its entry of `weights` says. `is_raw` says that each is one case, in the order of arrival.
    """

    factors: tuple[Factor, ...]
    weights: Floats
    rows: Ints
    n_dropped: int
    is_raw: bool

    @classmethod
    def of(cls, frame: pd.DataFrame, roles: Roles) -> "Tally":
        """Count the roles' factors, by their column of counts if they have one."""
        weights = frame[roles.counts].to_numpy(float) if roles.counts else np.ones(len(frame))
        complete = frame[roles.factors].notna().all(axis=1).to_numpy()
        if not weights[complete].any():
            raise InputError("There is nothing to count: no case has all of its values.")
        factors = tuple(_categories(name, frame.loc[complete, name]) for name in roles.factors)
        dropped = int((~complete).sum())
        return cls(factors, weights[complete], np.flatnonzero(complete), dropped, not roles.counts)

    def table(self, first: int | None = None) -> Floats:
        """Return the counts of all rows or of the `first` ones, with an axis for each factor."""
        shape = tuple(map(len, self.factors))
        cells = np.ravel_multi_index([factor.codes[:first] for factor in self.factors], shape)
        return np.bincount(cells, self.weights[:first], int(np.prod(shape))).reshape(shape)

    @property
    def account(self) -> str:
        """The line that says how many rows were used."""
        return f"{self.rows.size:,} used, {self.n_dropped:,} left out as missing"
