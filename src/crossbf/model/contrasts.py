"""Means, differences and slopes, as weights on the fixed coefficients."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from crossbf import apa
from crossbf.errors import InputError
from crossbf.model.cells import contrasts
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import ORDINAL
from crossbf.model.specification import Term
from crossbf.model.variables import Number, Power, Variable, effect_columns, width
from crossbf.numerics.arrays import Floats

# A moderator that is a number is looked at so many SDs from its mean.
_SDS_FROM_MEAN = np.array([-1, 0, 1])
# In SDs. A central difference is exact up to a square, and good to six digits for a cube.
_STEP = 2.0**-10
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Contrast:
    """A difference or a slope of the linear predictor: that of `effect` which `label` describes."""

    effect: str
    label: str
    weights: Floats


def at_values(design: Design, values: Mapping[str, Floats]) -> Floats:
    """The linear predictor (point, coefficient), where variables' columns have these values.

    Each value is (point, column). Any other number is at its mean, and any other factor is averaged
    over its levels. An ordinal predictor is measured from the mean of the thresholds.
    """
    count = max(map(len, values.values()), default=1)
    columns = {
        name: np.zeros((count, width(variable))) for name, variable in design.variables.items()
    }
    columns |= values
    for name, power in design.variables.items():
        if isinstance(power, Power) and name not in values:
            columns[name] = power.polynomial(columns[power.base])
    first = design.n_intercepts
    intercepts = np.full((count, first), -1 / first if design.family is ORDINAL else 1.0)
    effects = (effect_columns(effect, columns, count) for effect in design.fixed_effects)
    return np.hstack([intercepts, *effects])


def at_cells(design: Design) -> Floats:
    """The linear predictor (cell, coefficient). The last factor's level changes fastest."""
    return at_values(design, of_cells(design))


def of_cells(design: Design) -> dict[str, Floats]:
    """Each factor's columns (cell, column)."""
    factors = design.factors
    cells = np.array(list(product(*(range(len(factor)) for factor in factors))), dtype=np.int64)
    return {f.name: contrasts(f)[codes] for f, codes in zip(factors, cells.T, strict=True)}


def slope_at(design: Design, name: str, values: Mapping[str, Floats]) -> Floats:
    """A number's slope per unit (point, coefficient), at values as `at_values` takes them."""
    number = design.variables[name]
    assert isinstance(number, Number)
    here = values.get(name, np.zeros((max(map(len, values.values()), default=1), 1)))
    above, below = (at_values(design, {**values, name: here + step}) for step in (_STEP, -_STEP))
    return (above - below) / (2 * _STEP * number.unit)


def columns_at(variable: Variable, values: ArrayLike) -> Floats:
    """A variable's columns (point, column), at some of its levels or values in the data's units."""
    if isinstance(variable, Number):
        return (np.reshape(values, (-1, 1)) - variable.centre) / variable.unit
    return contrasts(variable)[list(map(variable.levels.index, np.ravel(values)))]


def usual_values(number: Number) -> Floats:
    """The mean and an SD to each side of it or, of a number that has just two values, those."""
    distinct = np.unique(number.values)
    values = number.centre + number.unit * (distinct if distinct.size == 2 else _SDS_FROM_MEAN)
    return np.where(np.abs(values) < _NEGLIGIBLE * number.unit, 0, values)


def cell_weights(design: Design, weights: Floats) -> Floats:
    """Turn weights of the factors' coefficients into weights of the cells' means.

    The design must have every interaction of its factors, before any other term.
    """
    cells = at_cells(design)
    cells = cells[:, : len(cells)]
    # The columns are orthogonal.
    return weights[:, : len(cells)] / np.square(cells).sum(axis=0) @ cells.T


def check_estimable(rows: Floats, hypothesis: str) -> None:
    """Refuse constraints (constraint, coefficient) of which the formula already fixes some."""
    if np.linalg.matrix_rank(rows, tol=_NEGLIGIBLE) < len(rows):
        raise InputError(
            f"The hypothesis {hypothesis!r} is about an interaction that the formula leaves out. "
            "Add it to the formula."
        )


def _steps(variable: Variable, per_sd: bool) -> list[tuple[str, Floats]]:
    """How a variable's columns move: from the first level to each other, or for one unit."""
    if isinstance(variable, Number) and per_sd:
        return [(f"per SD of {variable.name}", np.ones((1, 1)))]
    if isinstance(variable, Number):
        return [(f"per unit of {variable.name}", np.array([[1 / variable.unit]]))]
    first, *others = variable.levels
    moves = contrasts(variable)[1:] - contrasts(variable)[0]
    return [(f"{level} vs {first}", move[None]) for level, move in zip(others, moves, strict=True)]


def sd_per_step(design: Design, term: Term) -> float:
    """What turns the SD of a term's coefficients into that of a slope per unit or a difference."""
    variables = (design.variables[name] for name in term.columns)
    return math.prod(1 / x.unit if isinstance(x, Number) else math.sqrt(2) for x in variables)


def places_to_look(variable: Variable) -> list[tuple[str, Floats]]:
    """A moderator's levels, or its usual values, each with its columns (1, column)."""
    if isinstance(variable, Factor):
        rows = zip(variable.levels, contrasts(variable), strict=True)
        return [(f"{variable.name} = {level}", row[None]) for level, row in rows]
    return [
        (f"{variable.name} = {apa.four_digits(value)}", columns_at(variable, value))
        for value in usual_values(variable)
    ]


def of_terms(design: Design, per_sd: bool) -> Iterator[Contrast]:
    """What each term's coefficients say, one contrast for each of its columns."""
    size = at_values(design, {}).size
    for term, place in design.places.items():
        for steps in product(*(_steps(design.variables[name], per_sd) for name in term.columns)):
            labels, moves = zip(*steps, strict=True)
            weights = np.zeros(size)
            weights[place] = effect_columns(
                term.columns, dict(zip(term.columns, moves, strict=True)), 1
            )
            label = (
                labels[0]
                if len(labels) == 1
                else " \u00d7 ".join(f"({levels})" for levels in labels)
            )
            yield Contrast(term.name, label, weights)


def slopes_by_group(design: Design) -> Iterator[Contrast]:
    """The slope of each number in an interaction, at each value of what it interacts with."""
    for effect in design.fixed_effects:
        for number in design.numbers:
            if len(effect) < 2 or number.name not in effect:
                continue
            others = list(effect)
            others.remove(number.name)  # a curve's slope depends on the number itself
            moderators = dict.fromkeys(others)
            for places in product(*(places_to_look(design.variables[name]) for name in moderators)):
                labels, columns = zip(*places, strict=True)
                (weights,) = slope_at(
                    design, number.name, dict(zip(moderators, columns, strict=True))
                )
                yield Contrast(number.name, ", ".join(labels), weights)
