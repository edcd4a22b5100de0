"""A column of labels as a factor, with its levels in a canonical order."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crossbf.inference.arrays import Ints


@dataclass(frozen=True)
class Factor:
    name: str
    levels: tuple[str, ...]
    codes: Ints

    def __len__(self) -> int:
        return len(self.levels)


def level_order(label: str) -> tuple[float, str, str]:
    """A sort key: numbers by value, then words alphabetically."""
    try:
        number = float(label)
    except ValueError:
        number = math.inf
    return number if math.isfinite(number) else math.inf, label.casefold(), label


def sorted_levels(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=level_order)


def make_factor(name: str, values: Any) -> Factor:
    """Only the labels that occur become levels."""
    codes, found = pd.factorize(values)
    labels = [str(label) for label in found]
    levels = sorted_levels(labels)
    rank = {level: position for position, level in enumerate(levels)}
    return Factor(name, tuple(levels), np.array([rank[label] for label in labels])[codes])
