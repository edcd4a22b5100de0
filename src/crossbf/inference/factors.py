"""A column of labels as a factor, with its levels in a canonical order."""

import math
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


def _as_number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return math.inf


def make_factor(name: str, values: Any) -> Factor:
    """Only the labels that occur become levels: numbers by value, then words alphabetically."""
    codes, found = pd.factorize(values)
    # Values that read alike, such as 1 and "1", are one level.
    merged, labels = pd.factorize(np.array(list(map(str, found.tolist())), dtype=object))
    keys = [labels, np.array([label.casefold() for label in labels], dtype=object)]
    numbers = np.array(list(map(_as_number, labels)))
    order = np.lexsort([numbers] if pd.Index(numbers).is_unique else [*keys, numbers])
    return Factor(name, tuple(labels[order]), np.argsort(order)[merged][codes])
