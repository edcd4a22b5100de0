"""A design's predictors, and the columns that they give each effect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import Polynomial, polyfit

from crossbf.errors import InputError
from crossbf.model.cells import contrasts
from crossbf.model.factors import Factor, is_ordered, make_factor
from crossbf.model.formula import written
from crossbf.model.response import is_numeric
from crossbf.numerics.arrays import Floats, standardise
from crossbf.numerics.checks import is_rounding_noise, numeric_sample

MAX_COLUMNS = 200
# With more different numbers than this, a column of text may be a measurement that was misread.
_MOST_CODES = 12


@dataclass(frozen=True)
class Number:
    """A numeric predictor, which is `centre + unit * values`. Its SD divides by n."""

    name: str
    values: Floats
    centre: float
    unit: float

    @classmethod
    def of(cls, name: str, observed: Floats) -> "Number":
        """Standardise a column that varies."""
        standard, centre, unit = standardise(observed)
        return cls(name, standard / standard.std(), centre, unit * float(standard.std()))


Variable = Factor | Number


@dataclass(frozen=True)
class Power(Number):
    """A power of the number `base`, less what its lower powers explain, as in R's poly.

    So each power has a test of its own, which does not depend on where the number's zero lies.
    `polynomial` gives the `values` from the base's.
    """

    base: str
    polynomial: Polynomial

    @classmethod
    def of_number(cls, name: str, base: Variable, degree: int) -> "Power":
        if isinstance(base, Factor) or len(pd.unique(base.values)) <= degree:
            raise InputError(f"{name} needs {base.name} to be numbers, with over {degree} values.")
        lower = polyfit(base.values, base.values**degree, degree - 1)
        polynomial = Polynomial([*-lower, 1])
        sd = float(polynomial(base.values).std())
        values = polynomial(base.values) / sd
        return cls(name, values, 0, sd * base.unit**degree, base.name, polynomial / sd)


def make_variable(column: pd.Series, as_factor: bool) -> Variable:
    """A column of numbers is a number, and any other is a factor."""
    name = str(column.name)
    constant = InputError(
        f"{name!r} is constant in the rows that are used, so it explains nothing."
    )
    if is_numeric(column) and not as_factor:
        values = numeric_sample(column, f"The predictor {name!r}")
        if is_rounding_noise(np.ptp(values), values):
            raise constant
        return Number.of(name, values)
    factor = make_factor(name, column.array)
    if len(factor) < 2:
        raise constant
    n_numbers = pd.to_numeric(pd.Series(factor.levels), "coerce").count()
    if n_numbers > _MOST_CODES and not (as_factor or is_ordered(column)):
        raise InputError(
            f"{name!r} holds {n_numbers:,} different numbers, but as text, or mixed with it. If it "
            "is a measurement, make it a column of numbers. If the numbers name groups, write "
            f"{written((name,), [name])}."
        )
    if len(factor) > MAX_COLUMNS:
        raise InputError(
            f"The factor {name!r} has {len(factor):,} levels, and a fixed factor takes up to "
            f"{MAX_COLUMNS}. If they are subjects or items, write (1 | {written((name,))})."
        )
    return factor


def own_columns(variable: Variable) -> Floats:
    """(row, column)."""
    if isinstance(variable, Number):
        return variable.values[:, None]
    return contrasts(variable)[variable.codes]


def width(variable: Variable) -> int:
    return 1 if isinstance(variable, Number) else len(variable) - 1


def effect_columns(effect: Sequence[str], columns: Mapping[str, Floats], n_rows: int) -> Floats:
    """Every product of one column of each of the effect's variables. No variable gives ones."""

    def products(left: Floats, right: Floats) -> Floats:
        return (left[:, :, None] * right[:, None, :]).reshape(n_rows, -1)

    return reduce(products, (columns[name] for name in effect), np.ones((n_rows, 1)))
