"""Estimates of how large an effect is, in the units that a reader knows."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crossbf import apa
from crossbf.data.transforms import RANK, TRANSFORMS

# What a response is measured in after each transform.
UNITS = {key: f"{each.name}s" for key, each in TRANSFORMS.items()} | {RANK: "normal scores"}


class Size(NamedTuple):
    """A posterior median and its 95% interval. `name` says of what, and so gives its direction."""

    name: str
    median: float
    lower: float
    upper: float

    @property
    def values(self) -> tuple[float, float, float]:
        return self.median, self.lower, self.upper

    @property
    def in_a_table(self) -> str:
        """Its name and numbers, of which only the name may wrap. An observed value has no ends."""
        bounded = isinstance(self, UpToOne)
        numbers = apa.number(self.median, bounded=bounded)
        if not math.isnan(self.lower):
            numbers = apa.interval(self.values, bounded).replace(", 95% CrI", "")
        return f"{self.name.rstrip(',')} = {unbroken(numbers)}" if self.name else ""


class UpToOne(Size):
    """The size of something that cannot exceed 1, and so has no leading zero."""


NO_SIZE = Size("", math.nan, math.nan, math.nan)


def observed(name: str, value: float) -> Size:
    """Name a share or a correlation that has no interval."""
    return UpToOne(name, value, math.nan, math.nan)


def unbroken(text: str) -> str:
    """Keep a text on one line."""
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def difference(first: str, second: str, values: Iterable[float], transform: str | None) -> Size:
    """Name a difference of two means. One of logarithms becomes the ratio that it stands for."""
    if transform == "log":
        return Size(f"ratio of {first} to {second}", *np.exp(list(values)))
    unit = f" in {UNITS[transform]}" if transform else ""
    return Size(f"difference{unit} of {first} minus {second}", *values)


def interaction(
    pair: tuple[str, str], at: tuple[str, str], values: Iterable[float], transform: str | None
) -> Size:
    """Name how far the difference of a `pair` of levels changes between two other levels."""
    inner = difference(*pair, values, transform)
    compared = "divided by" if transform == "log" else "less"
    return inner._replace(name=f"{inner.name} for {at[0]}, {compared} that for {at[1]},")


def in_a_sentence(size: Size, adjusted: bool = False) -> str:
    """State a difference or a ratio."""
    how = "adjusted" if adjusted else "estimated"
    return f"The {how} {size.name} was {apa.interval(size.values)}."


def with_ratio(name: str, values: Iterable[float], transform: str | None) -> str:
    """State a slope or a contrast and, if it is one of logarithms, the ratio that it stands for."""
    values = list(values)
    if transform != "log":
        return apa.estimate(name, values) + (f" in {UNITS[transform]}" if transform else "")
    return f"{apa.estimate(name, values)}, which is a ratio of {apa.interval(np.exp(values))}"
