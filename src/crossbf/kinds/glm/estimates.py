"""A formula's estimates, as sentences for a paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.kinds.glm import words
from crossbf.models.glm.design import Design
from crossbf.models.glm.variables import Number
from crossbf.models.specification import Term

_MOST_IN_A_SENTENCE = 6
_INTERVAL = ["median", "lower", "upper"]


def of_term(
    term: Term, design: Design, coefficients: pd.DataFrame, transform: str | None
) -> list[str]:
    """State a term's estimates. A number's interaction has `by_group` instead."""
    own = coefficients[coefficients["effect"] == term.name]
    has_number = any(isinstance(design.variables[name], Number) for name in term.columns)
    if has_number and len(term.columns) > 1:
        return []
    if len(own) > _MOST_IN_A_SENTENCE:
        return ["The table gives its estimates."]
    size, values = _as_stated(own, design, transform, "slope" if has_number else "difference")
    if has_number:
        return [f"The estimated {_per_unit(size, term.name)} was {values[0]}."]
    if len(term.columns) > 1:
        size = f"{'difference' if size == 'difference' else 'ratio'} of {size}s"
    # "2 vs 1" needs its factor's name.
    labels = own["contrast"].str.replace(r"^(?=[\d.]+ vs)", lambda _: f"{term.name} ", regex=True)
    return [f"The estimated {size} was {_each(values, labels)}."]


def by_group(design: Design, slopes: pd.DataFrame, transform: str | None) -> Iterator[str]:
    """State each slope at each value of what it interacts with."""
    for name, own in slopes.groupby("effect", sort=False):
        size, values = _as_stated(own, design, transform, "slope")
        yield f"The estimated {_per_unit(size, name)} was {_each(values, own['at'])}."


def _as_stated(
    rows: pd.DataFrame, design: Design, transform: str | None, if_gaussian: str
) -> tuple[str, list[str]]:
    """Name the quantity, and format its values. Those of logarithms become ratios."""
    size, values = words.EFFECT_SIZES[design.model.family], rows[_INTERVAL].to_numpy()
    if design.model.family == "gaussian":
        size, values = ("ratio", np.exp(values)) if transform == "log" else (if_gaussian, values)
    return size, list(map(apa.interval, values))


def _per_unit(size: str, number: str) -> str:
    return f"slope of {number}" if size == "slope" else f"{size} per unit of {number}"


def _each(values: list[str], labels: pd.Series) -> str:
    return "; ".join(f"{value}, for {label}" for value, label in zip(values, labels, strict=True))
