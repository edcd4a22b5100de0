"""Means, differences and slopes, as weights on the fixed coefficients."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from crossbf.errors import InputError
from crossbf.model.cells import contrasts
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import ORDINAL
from crossbf.model.terms import fixed_terms
from crossbf.model.variables import Number, Power, Variable, effect_columns, width
from crossbf.numerics.arrays import Floats

# A moderator that is a number is looked at so many SDs from its mean.
SDS_FROM_MEAN = (-1, 0, 1)
_NEGLIGIBLE = 1e-9
_HALF_STEPS = np.full((1, 1), -0.5), np.full((1, 1), 0.5)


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
    factors = design.factors
    cells = np.array(list(product(*(range(len(factor)) for factor in factors))), dtype=np.int64)
    values = {f.name: contrasts(f)[codes] for f, codes in zip(factors, cells.T, strict=True)}
    return at_values(design, values)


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


def places_to_look(variable: Variable) -> list[tuple[str, Floats]]:
    """A moderator's levels, or three values of it, each with its columns (1, column)."""
    if isinstance(variable, Factor):
        rows = zip(variable.levels, contrasts(variable), strict=True)
        return [(f"{variable.name} = {level}", row[None]) for level, row in rows]
    return [
        (f"{variable.name} = {variable.centre + sds * variable.unit:.4g}", np.full((1, 1), sds))
        for sds in SDS_FROM_MEAN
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
    for term in fixed_terms(design.model):
        for number in design.numbers:
            others = [name for name in term.columns if name != number.name]
            if len(others) in (0, len(term.columns)):
                continue
            for places in product(*(places_to_look(design.variables[name]) for name in others)):
                labels, columns = zip(*places, strict=True)
                values = dict(zip(others, columns, strict=True))
                # Steps to both sides give a curve's slope at the mean.
                low, high = (at_values(design, {**values, number.name: at}) for at in _HALF_STEPS)
                weights = (high - low)[0] / number.unit
                yield Contrast(number.name, ", ".join(labels), weights)
