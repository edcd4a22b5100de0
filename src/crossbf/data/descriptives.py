"""Descriptive statistics: what the data look like before any model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from crossbf.numerics.arrays import Bools, Floats, Ints, standardise

_NUMBER = re.compile(r"[-+]?[\d.,]+")
_MOST_LISTED = 8


@dataclass(frozen=True)
class Sample:
    """The numbers of subjects that were `used` and `lost`. `noun` is what they are called.

    `gaps` counts the missing measurements of those who were used.
    """

    used: int
    lost: int
    noun: str
    gaps: int = 0

    @classmethod
    def of(cls, used: Bools, subjects: pd.Series | None, noun: str = "subjects") -> Self:
        """Count from the rows that were used. Without `subjects`, each row is a case."""
        if subjects is None:
            return cls(int(used.sum()), int((~used).sum()), "cases")
        kept = subjects[used].unique()
        gaps = int((subjects.isin(kept).to_numpy() & ~used).sum())
        return cls(len(kept), subjects.nunique() - len(kept), noun, gaps)


@dataclass(frozen=True)
class Groups:
    """The observations, after any averaging of trials, and the groups that they are in.

    `values`, their groups' `codes` and their `subjects` have the shape (observations,). `n_used`
    and `n_dropped` count the rows before averaging.

    `names` may cover the first groups only, as a design can have thousands. `design` describes the
    factors with their levels, and `noun` names them. `transform` was applied to the values.
    For a test of ranks, `unranked` has them in their own units.
    """

    values: Floats
    codes: Ints
    names: list[str]
    n_used: int
    n_dropped: int
    design: str
    noun: str = "Group"
    subjects: Ints | None = None
    transform: str | None = None
    sample: Sample | None = None
    unranked: Floats | None = None

    @cached_property
    def described(self) -> pd.DataFrame:
        """The `table` for a reader. That of a test of ranks is in own units, and has quartiles."""
        if self.unranked is None:
            return self.table
        by_group = pd.Series(self.unranked).groupby(self.codes)
        quartiles = {"median": 0.5, "q1": 0.25, "q3": 0.75}
        table = replace(self, values=self.unranked).table
        return table.assign(**{name: by_group.quantile(p) for name, p in quartiles.items()})

    @property
    def account(self) -> str:
        """The words for how many rows were used, and how many were not."""
        rows = f"{self.n_used:,} used, {self.n_dropped:,} left out as missing or unpaired"
        if (sample := self.sample) and sample.lost and sample.lost != self.n_dropped:
            return (
                f"{rows}, which lost {sample.lost:,} of {sample.used + sample.lost:,} {sample.noun}"
            )
        return rows

    def levels_of(self, group: int) -> dict[str, str]:
        """Give a group's level of each factor. If a name holds a comma, they stay together."""
        factors, levels = self.noun.split(", "), self.names[group].split(", ")
        if len(factors) != len(levels):
            return {self.noun: self.names[group]}
        return dict(zip(factors, levels, strict=True))

    def in_words(self, group: int) -> str:
        """Name a group in a sentence."""
        return ", ".join(named_level(*pair) for pair in self.levels_of(group).items())

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each group, with the columns group, n, mean, sd, min and max."""
        # In the data's own units, the squares of huge or tiny values would overflow or vanish.
        _, _, unit = standardise(self.values)
        by_group = pd.Series(self.values / unit).groupby(self.codes)
        table = by_group.agg(n="size", mean="mean", sd="std")
        table[["mean", "sd"]] *= unit
        table[["min", "max"]] = pd.Series(self.values).groupby(self.codes).agg(["min", "max"])
        table.insert(0, "group", pd.Series(self.names))
        return table


def named_level(factor: str, level: str) -> str:
    """Put the factor's name before a level that is a number."""
    return f"{factor} {level}" if _NUMBER.fullmatch(level) else level


def listed(names: Sequence[str]) -> str:
    """Join names with commas. Of many, give the first ones and the count."""
    if len(names) <= _MOST_LISTED:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_LISTED])}, ... ({len(names):,} in all)"
