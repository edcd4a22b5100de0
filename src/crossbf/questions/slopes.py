"""A fit's coefficients and simple slopes, as tables and as sentences for a paper."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.engines.effect_size import INTERVAL, estimate_table
from crossbf.engines.fit import Fit
from crossbf.model.contrasts import Contrast, of_terms, slopes_by_group
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.specification import Term
from crossbf.model.variables import Number
from crossbf.numerics.arrays import Floats
from crossbf.report.sizes import NO_SIZE, Size

_MOST_IN_A_SENTENCE = 6


def of_term(
    term: Term, design: Design, coefficients: pd.DataFrame, transform: str | None
) -> list[str]:
    """State a term's estimates. A number's interaction has `by_group` instead."""
    rows = coefficients[coefficients["effect"] == term.name]
    has_number = any(isinstance(design.variables[name], Number) for name in term.columns)
    if has_number and len(term.columns) > 1:
        return []
    if len(rows) > _MOST_IN_A_SENTENCE:
        return ["The table gives its estimates."]
    size, values = as_stated(rows, design, transform, "slope" if has_number else "difference")
    if has_number:
        return [f"The estimated {per_unit(size, term.name)} was {apa.interval(values[0])}."]
    if len(term.columns) > 1:
        size = f"{'difference' if size == 'difference' else 'ratio'} of {size}s"
    # "2 vs 1" needs its factor's name.
    labels = rows["contrast"].str.replace(r"^(?=[\d.]+ vs)", lambda _: f"{term.name} ", regex=True)
    return [f"The estimated {size} was {_each(values, labels)}."]


def size_of(effect: str, design: Design, coefficients: pd.DataFrame, transform: str | None) -> Size:
    """Name the estimate of a term that has just one."""
    rows = coefficients[coefficients["effect"] == effect]
    if len(rows) != 1:
        return NO_SIZE
    (contrast,) = rows["contrast"]
    size, (values,) = as_stated(
        rows, design, transform, "b" if "per " in contrast else "difference"
    )
    return Size(f"{size} ({contrast})" if " vs " in contrast else size, *values)


def range_of(effect: str, design: Design, coefficients: pd.DataFrame, transform: str | None) -> str:
    """State the range of a factor's estimates, which compare each later level with the first."""
    if not isinstance(factor := design.variables.get(effect), Factor):
        return ""
    rows = coefficients[coefficients["effect"] == effect]
    size, values = as_stated(rows, design, transform, "difference")
    low, high = (apa.number(end(values[:, 0]), np.ptp(values)) for end in (min, max))
    return f"{size}s vs {factor.levels[0]}: {low} to {high}"


def by_group(design: Design, slopes: pd.DataFrame, transform: str | None) -> Iterator[str]:
    """State each slope at each value of what it interacts with."""
    for name, rows in slopes.groupby("effect", sort=False):
        size, values = as_stated(rows, design, transform, "slope")
        yield f"The estimated {per_unit(size, name)} was {_each(values, rows['at'])}."


def as_stated(
    rows: pd.DataFrame, design: Design, transform: str | None, if_gaussian: str
) -> tuple[str, Floats]:
    """Name the quantity, and give its values. Those of logarithms become ratios."""
    size, values = design.family.link.effect, rows[INTERVAL].to_numpy()
    if design.family is GAUSSIAN:
        size, values = ("ratio", np.exp(values)) if transform == "log" else (if_gaussian, values)
    return size, values


def per_unit(size: str, number: str) -> str:
    return f"slope of {number}" if size == "slope" else f"{size} per unit of {number}"


def _each(values: Floats, labels: pd.Series) -> str:
    return "; ".join(
        f"{apa.interval(value)}, for {label}" for value, label in zip(values, labels, strict=True)
    )


def coefficients(fit: Fit, per_sd: bool = False) -> pd.DataFrame:
    """Return a row for each difference and slope. A slope is per unit, or else `per_sd`."""
    return _table(fit, of_terms(fit.design, per_sd), "contrast")


def simple_slopes(fit: Fit) -> pd.DataFrame:
    """Return a row for each slope at each value of what it interacts with."""
    return _table(fit, slopes_by_group(fit.design), "at").drop_duplicates(
        ["effect", "at"], ignore_index=True
    )


def _table(fit: Fit, contrasts: Iterable[Contrast], label: str) -> pd.DataFrame:
    listed = list(contrasts)
    return estimate_table(
        fit.effects(np.array([contrast.weights for contrast in listed])) if listed else [],
        effect=[contrast.effect for contrast in listed],
        **{label: [contrast.label for contrast in listed]},
    )
