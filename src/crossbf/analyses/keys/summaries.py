"""Analyses of published means, SDs and sizes.

Those are all that a normal model, or a sandwich, sees of its data. So rows that have exactly these
summaries give the very result of the real ones, and only what is shown of single rows has to be
left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Annotated, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field

from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.numerics.arrays import standardise
from crossbf.report.report import Plot
from crossbf.results.result import Analysed, Result
from crossbf.settings import Distinct, Finite, Flag, Listed, Name, Positive, Settings, Whole, key

RESPONSE, GROUP = "the response", "group"
FLAGS = Flag("X", "+", group="from published means, without FILE")
_MAX_GROUPS, _MAX_N = 200, 2_000_000
_FIGURES = ("prior_scale", "posterior")
_METHOD = "The analysis used only the published means, SDs and sample sizes."
AnyResult = TypeVar("AnyResult", bound=Result)
# The key of the groups' means, whose name differs between the commands.
MeansKey = Annotated[
    Listed[Finite], key(..., "each group's mean", FLAGS, min_length=1, max_length=_MAX_GROUPS)
]


class Summaries(Settings):
    """Each group's SD, size and name."""

    sds: Listed[Positive] = key(..., "each one's SD, not its standard error", FLAGS)
    ns: Listed[Annotated[Whole, Field(ge=2)]] = key(..., "each one's size", FLAGS)
    names: Distinct[Name] | None = key(None, "each one's name", FLAGS)

    def conflicts_with(self, means: list[float]) -> Iterator[str]:
        """Say what is wrong with these summaries of groups that have these `means`."""
        if {len(means), len(self.sds), len(self.names or self.ns)} != {len(self.ns)}:
            yield "the means, sds, ns and any names must each have a value for every group."
        if sum(self.ns) > _MAX_N:
            yield f"ns can sum to at most {_MAX_N:,}. For more, give the published t or F."

    def stand_in(self, means: list[float]) -> Dataset:
        """Return rows that have exactly these summaries, in the columns RESPONSE and GROUP."""
        each = zip(means, self.sds, self.ns, strict=True)
        values = [mean + sd * standardise(np.arange(n, dtype=float))[0] for mean, sd, n in each]
        names = self.names or [f"group {i + 1}" for i in range(len(self.ns))]
        codes = np.repeat(np.arange(len(names)), self.ns)
        groups = pd.Categorical.from_codes(codes, pd.Index(names), ordered=True)
        frame = pd.DataFrame({RESPONSE: np.concatenate(values), GROUP: groups})
        return Dataset(frame, (_METHOD,), has_rows=False)


class _WithoutRange(Groups):
    @cached_property
    def table(self) -> pd.DataFrame:
        return super().table.assign(min=np.nan, max=np.nan)


@dataclass
class _Summarised:
    """An analysis of stand-in rows, with only what does not depend on them."""

    analysis: Analysed
    data: Dataset

    @property
    def groups(self) -> Groups | None:
        groups = self.analysis.groups
        return groups and _WithoutRange(*(getattr(groups, f.name) for f in fields(groups)))

    def plots(self) -> list[Plot]:
        return [plot for plot in self.analysis.plots() if plot.name in _FIGURES]


def without_rows(result: AnyResult) -> AnyResult:
    """Return the result of stand-in rows, without what would show those."""
    assert result.analysis
    analysis = _Summarised(result.analysis, result.analysis.data)
    classical = result.classical and without_rows(result.classical)
    return replace(result, analysis=analysis, classical=classical)
