"""The keys of a formula's planned studies."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated

from pydantic import Field

from crossbf.data.source import MAX_SIZES, CellMeans, Names, Size
from crossbf.settings import (
    BY_SHAPE,
    Distinct,
    Finite,
    Keyed,
    Listed,
    Many,
    Name,
    One,
    Positive,
    Probability,
    Settings,
    Whole,
    key,
)

# What is counted beside the levels of groupings. No formula can name a column so.
ROWS, TRIALS = "`rows`", "`trials`"
# One size of study.
Counts = dict[str, int]
_Counts = Annotated[Distinct[Size], Field(min_length=1)]
_NotNegative = Annotated[Finite, Field(ge=0, le=1e12)]
_ByCell = Annotated[One[Finite] | Keyed[CellMeans], BY_SHAPE]


class StatedTruth(Settings):
    """What a user states in place of a pilot."""

    means: _ByCell | None = key(None, "by each factor's levels, where all numbers are 0")
    slopes: dict[Name, _ByCell] = key({}, "of each number, for all cells or by cell", max_length=10)
    values: dict[Name, Annotated[Distinct[Finite], Field(min_length=2, max_length=1000)]] = key(
        {}, "those of a number that is planned; any other is standard normal"
    )
    sds: dict[Name, _NotNegative] = key({}, "of each group term, such as '(load | subject)'")
    sd: Positive | None = key(None, "the residual SD of the gaussian family")
    dispersion: Positive | None = key(None, "of the negative binomial family", le=100)
    categories: Listed[Probability] | None = key(
        None, "each rating's share, for the ordinal family", min_length=2, max_length=30
    )
    between: dict[Name, Names] = key({}, "for a grouping, the predictors that its levels differ in")
    within: Distinct[Name] = key([], "the predictors that vary within every grouping")
    counterbalanced: Distinct[Name] = key([], "those that rotate over subjects and items")

    @property
    def stated(self) -> list[str]:
        """The names of those keys that have a value."""
        keys = StatedTruth.model_fields
        return [name for name in keys if getattr(self, name) not in (None, [], {})]


class FormulaSimulation(StatedTruth):
    """The sizes of a formula's planned studies, and what is true in them."""

    n: Annotated[One[_Counts] | Many[_Counts] | Keyed[dict[Name, _Counts]], BY_SHAPE] = key(
        {}, "the numbers of each grouping's levels to compare or, without groupings, of rows"
    )
    trials: _Counts | None = key(None, "the numbers of trials in a cell to compare")
    effects: dict[Name, Annotated[Finite, Field(ge=0, le=100)]] = key(
        {}, "for a term, the share of its effect that is true"
    )
    uncertain: bool = key(True, "draw each study's true values from the pilot's posterior")
    equal_groups: bool = key(False, "make groups equal, whatever their shares in the pilot")
    seed: Whole = key(1, "of the simulation", ge=0, le=2**31 - 1)

    @property
    def numbers(self) -> dict[str, list[int]]:
        """The numbers to compare, by what they count: a grouping, `ROWS` or `TRIALS`."""
        levels = self.n if isinstance(self.n, dict) else {ROWS: self.n}
        return levels | ({TRIALS: self.trials} if self.trials else {})

    @property
    def sizes(self) -> list[Counts]:
        """Every combination of the numbers."""
        numbers = self.numbers
        return [dict(zip(numbers, each, strict=True)) for each in product(*numbers.values())]

    def conflicts(self) -> Iterator[str]:
        if math.prod(map(len, self.numbers.values())) > MAX_SIZES:
            yield f"n and trials combine to over {MAX_SIZES} sizes of study."
