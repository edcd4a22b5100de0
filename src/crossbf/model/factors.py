"""A column of labels as a factor, and the order of its levels."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.errors import InputError, suggestion
from crossbf.numerics.arrays import Bools, Floats, Ints

# With more levels than this, a factor of numbers may be a measurement that was misnamed.
_MAX_UNQUESTIONED_LEVELS = 6
# In a design, the smallest group has at least two rows, and this share of the largest one's.
_LEAST_SHARE_OF_LARGEST = 0.6
# Groups that are numbered 1, 2, 3 and so on may be uneven, but typically have this many rows.
_LEAST_TYPICAL_ROWS = 3
# The words by which a factor or its levels show that they are points in time.
_OF_TIME = re.compile(
    r"(?<![a-z])(time|visit|session|wave|phase|day|week|month|year|pre|post|before|after|baseline)"
    r"(point|test|s)?(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Factor:
    """A categorical column. `codes` has each row's index in `levels`, which `len` counts."""

    name: str
    levels: tuple[str, ...]
    codes: Ints

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, rows: Ints) -> "Factor":
        """The factor in some of its rows, with all of its levels."""
        return replace(self, codes=self.codes[rows])


def _as_number(label: str) -> float:
    """A label's value, or infinity for text, which then sorts last."""
    try:
        number = float(label)
    except ValueError:
        return math.inf
    return math.inf if math.isnan(number) else number


def is_ordered(values: Any) -> bool:
    """Whether a column is a Categorical whose levels have a stated order."""
    return bool(getattr(values.dtype, "ordered", False))


def is_nominal(values: Any) -> bool:
    """Whether a column is a Categorical whose levels have no order."""
    return isinstance(values.dtype, pd.CategoricalDtype) and not is_ordered(values)


def _as_labels(distinct: Any) -> list[str]:
    """Values as text. A float keeps its own precision, so that 0.1 in 32 bits still reads 0.1."""
    values = np.asarray(distinct)
    return list(map(str, values if values.dtype.kind == "f" else distinct.tolist()))


def make_factor(name: str, values: Any) -> Factor:
    """Make a factor from a column of labels. Only those that occur become levels.

    An ordered Categorical keeps its order. Otherwise numbers go by value, and then text by its
    first appearance.
    """
    codes, distinct = pd.factorize(values)
    # Values that read alike, such as 1 and "1", are one level.
    merged, labels = pd.factorize(np.array(_as_labels(distinct), dtype=object))
    rank = np.empty(len(labels))
    if is_ordered(values):
        rank[merged] = distinct.codes
    else:
        rank[:] = list(map(_as_number, labels))
    order = np.argsort(rank, kind="stable")
    return Factor(name, tuple(labels[order]), np.argsort(order)[merged][codes])


def sorted_labels(labels: Sequence[str]) -> list[str]:
    """Sort labels: numbers by value, then words alphabetically."""
    return sorted(labels, key=lambda label: (_as_number(label), label.casefold(), label))


def find_level(wanted: object, levels: Sequence[str], argument: str) -> str:
    """The level that a user's label means: as typed, or else the one with that number's value."""
    if (label := str(wanted)) in levels:
        return label
    equal = [level for level in levels if _as_number(level) == _as_number(label) < math.inf]
    if len(equal) != 1:
        hint = suggestion(label, levels)
        raise InputError(f"{argument} names {label!r}, which is not a level. {hint}")
    return equal[0]


def with_levels(
    frame: pd.DataFrame, levels: Mapping[str, Sequence[str]], factors: Sequence[str]
) -> pd.DataFrame:
    """The table with each factor that `levels` names as a Categorical in that order."""
    frame = frame.copy(deep=False)
    for name, wanted in levels.items():
        if name not in factors:
            hint = suggestion(name, factors)
            raise InputError(f"levels names {name!r}, which is not a factor. {hint}")
        argument = f"levels of {name!r}"
        codes, distinct = pd.factorize(frame[name].array)
        labels = pd.Series(_as_labels(distinct), dtype=object).reindex(codes)
        present = list(labels.dropna().unique())
        order = [find_level(label, present, argument) for label in wanted]
        for level in present:
            if (count := order.count(level)) != 1:
                fault = "twice" if count else "nowhere"
                raise InputError(f"{argument} must list each once, and has {level!r} {fault}.")
        frame[name] = pd.Categorical(labels, order, ordered=True)
    return frame


def with_same_levels(frame: pd.DataFrame, kept: Bools, factors: Sequence[str]) -> pd.DataFrame:
    """Some rows of a table, whose factors keep their levels in their order, or else an error."""
    part = frame[kept].copy(deep=False)
    for name in factors:
        factor = make_factor(name, frame[name].array)
        if np.unique(factor.codes[kept]).size < len(factor):
            raise InputError(f"A level of {name!r} has no rows.")
        part[name] = pd.Categorical.from_codes(factor.codes[kept], pd.Index(factor.levels), True)
    return part


def refuse_measurement(factor: Factor) -> None:
    """Refuse a factor of many numbers, unless they look like a design's levels or a numbering."""
    values, counts = np.array(list(map(_as_number, factor.levels))), np.bincount(factor.codes)
    if len(factor) <= _MAX_UNQUESTIONED_LEVELS or np.isinf(values).any():
        return
    is_designed = counts.min() >= max(2, _LEAST_SHARE_OF_LARGEST * counts.max())
    is_consecutive = values.min() in (0, 1) and np.ptp(values) == len(factor) - 1
    is_numbering = is_consecutive and np.median(counts) >= _LEAST_TYPICAL_ROWS
    if not (is_designed or is_numbering):
        raise InputError(
            f"The factor {factor.name!r} has {len(factor):,} different numbers in {counts.sum():,} "
            "rows, so it looks like a measurement. As a factor, each number would be a group of "
            f"its own. To adjust for it, use --covariates {factor.name}; to test it, see crossbf "
            f"regression. If the numbers do name groups, use --categorical {factor.name} (in a "
            "config, categorical)."
        )


def combinations_of(columns: Sequence[Floats | Ints | pd.Series], n_rows: int) -> Ints:
    """Each row's combination of values, numbered as they first appear."""
    codes = np.zeros(n_rows, dtype=np.int64)
    for column in columns:
        of_column, values = pd.factorize(column, use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(values) + of_column)
    return codes


def cells_of(frame: pd.DataFrame, factors: Sequence[str]) -> Ints:
    """Each row's combination of the levels of a table's `factors`."""
    return combinations_of([frame[name] for name in factors], len(frame))


def is_nested(inner: Ints, outer: Ints) -> bool:
    """Whether each of the `inner` codes goes with just one of the `outer` ones."""
    of_inner = np.zeros(inner.max() + 1, dtype=outer.dtype)
    of_inner[inner] = outer
    return bool((of_inner[inner] == outer).all())


def along_the_axis(factors: Sequence[Factor], within: Collection[Factor] = ()) -> Factor:
    """Choose the factor for a figure's x axis: time, or else a within one, or else the longest."""

    def priority(factor: Factor) -> tuple[bool, bool, int]:
        is_time = any(_OF_TIME.search(text) for text in (factor.name, *factor.levels))
        return is_time, any(factor is other for other in within), len(factor)

    return max(factors, key=priority)
