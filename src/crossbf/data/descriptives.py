"""What the data look like before any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crossbf.numerics.arrays import Floats, Ints, standardise


@dataclass(frozen=True)
class Groups:
    """The observations, after any averaging, each with its group's index. Counts are of rows.

    `names` may cover the first groups only, as a design can have thousands. `design` gives
    the factors with their levels, and `noun` names them. `subjects` says whose each value is.
    """

    values: Floats
    codes: Ints
    names: list[str]
    n_used: int
    n_dropped: int
    design: str
    noun: str = "Group"
    subjects: Ints | None = None

    @property
    def account(self) -> str:
        return f"{self.n_used:,} used, {self.n_dropped:,} left out as missing or unpaired"

    @cached_property
    def table(self) -> pd.DataFrame:
        unit = standardise(self.values)[2]
        by_group = pd.Series(self.values / unit).groupby(self.codes)
        table = by_group.agg(n="size", mean="mean", sd="std")
        table[["mean", "sd"]] *= unit
        table[["min", "max"]] = pd.Series(self.values).groupby(self.codes).agg(["min", "max"])
        table.insert(0, "group", pd.Series(self.names))
        return table


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f", ... ({len(names):,} in all)" if len(names) > most else "")
