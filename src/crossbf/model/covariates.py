"""Continuous predictors. They share one g, on columns that are centred and made orthonormal.

References
----------
Rouder and Morey (2012). Multivariate Behavioral Research 47, 877-903.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from crossbf.errors import InputError
from crossbf.model.trials import means_by
from crossbf.model.variables import Number
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.checks import is_rounding_noise

MAX_COLUMNS = 20
# A share of a column's variance that is only rounding.
NEGLIGIBLE = 1e-9
# A column with a smaller standardised weight is not named as part of a collinearity.
_LEAST_WEIGHT_NAMED = 1e-3


@dataclass(frozen=True)
class Covariates:
    """Checked continuous predictors, with `values` of shape (rows, covariates).

    `standard` is `values`, centred and divided by each column's SD, which is in `units`.
    """

    names: list[str]
    values: Floats
    standard: Floats
    units: Floats

    @classmethod
    def of(cls, numbers: Sequence[Number]) -> "Covariates":
        """Put some numeric predictors side by side."""
        columns = np.array([number.values for number in numbers]).T
        centres, units = np.transpose([(number.centre, number.unit) for number in numbers])
        correction = math.sqrt(1 - 1 / len(columns))  # from the SD with n to that with n - 1
        names = [number.name for number in numbers]
        return cls(names, centres + units * columns, columns * correction, units / correction)

    @property
    def term(self) -> tuple[str, ...]:
        """Their key among a design's terms. A column has one role, so no other term has it."""
        return tuple(self.names)

    def whitened(self) -> tuple[Floats, Floats]:
        """Uncorrelated columns with mean square 1, and the map from their slopes to the data's.

        The shapes are (rows, covariates) and (covariates, covariates).
        """
        white, root = np.linalg.qr(self.standard)
        size = math.sqrt(len(white))
        return white * size, np.linalg.inv(root / size) / self.units[:, None]

    def explained(self, y: Floats, cells: Ints) -> Floats:
        """The covariates' part of each fitted value, by least squares with a mean for each cell."""
        return self.standard @ np.linalg.lstsq(centred_in(self.standard, cells), y)[0]

    def residuals(self, y: Floats, cells: Ints) -> Floats:
        """The residuals of least squares on the covariates and a mean for each cell."""
        return centred_in((y - self.explained(y, cells))[:, None], cells)[:, 0]

    def slopes_in(self, rows: Ints, y: Floats) -> Floats:
        """The least-squares slopes in some rows, or NaN where those do not determine them.

        The result has shape (covariates, 3): the slope, and the ends of its 95% interval.
        """
        x = self.standard[rows] - self.standard[rows].mean(axis=0)
        df = len(rows) - 1 - len(self.names)
        if df < 1 or np.linalg.eigvalsh(x.T @ x).min() < NEGLIGIBLE:
            return np.full((len(self.names), 3), np.nan)
        inverse = np.linalg.inv(x.T @ x)
        slopes = inverse @ x.T @ y[rows]
        variance = np.var(y[rows] - x @ slopes) * len(rows) / df
        margin = stdtrit(df, 0.975) * np.sqrt(variance * np.diag(inverse))
        return np.column_stack([slopes, slopes - margin, slopes + margin]) / self.units[:, None]


def checked_numbers(names: list[str], values: Floats, cells: Ints, noun: str) -> list[Number]:
    """Standardise columns, and check that each varies apart from the others and the cells.

    `cells` has each row's cell of the design. `noun` is what errors call a column.
    """
    needed = len(names) + int(cells.max(initial=0)) + 2
    if len(values) < needed:
        raise InputError(
            f"The {noun}s {', '.join(names)} need at least {needed} complete rows, and there "
            f"are {len(values)}. Use fewer of them."
        )
    for name, column in zip(names, values.T, strict=True):
        if is_rounding_noise(np.ptp(column), column):
            raise InputError(f"The {noun} {name!r} is constant.")
    numbers = list(map(Number.of, names, values.T))
    standard = np.array([number.values for number in numbers]).T
    _refuse_collinear(names, centred_in(standard, cells), noun, has_groups=bool(cells.any()))
    return numbers


class LeastSquares(NamedTuple):
    """A least-squares fit's residual sum of squares, and the rank of its predictors."""

    ss: float
    rank: int


def least_squares(rows: Floats) -> LeastSquares:
    """Regress the first column on the others, which may be collinear."""
    response, predictors = rows[:, 0], rows[:, 1:]
    basis, singular_values, _ = np.linalg.svd(predictors, full_matrices=False)
    basis = basis[:, np.square(singular_values) > NEGLIGIBLE]
    residuals = response - basis @ (basis.T @ response)
    return LeastSquares(float(np.square(residuals).sum()), basis.shape[1])


def centred_in(columns: Floats, cells: Ints) -> Floats:
    """Subtract its cell's mean from each value of a (rows, columns) array."""
    return np.column_stack([column - means_by(column, cells)[cells] for column in columns.T])


def _refuse_collinear(names: list[str], columns: Floats, noun: str, has_groups: bool) -> None:
    """Refuse the first column that follows from those before it, and name those."""
    root = np.linalg.qr(columns, mode="r") / math.sqrt(len(columns))
    dependent = np.flatnonzero(np.square(np.diag(root)) < NEGLIGIBLE)
    if not dependent.size:
        return
    j = dependent[0]
    weights = np.linalg.solve(root[:j, :j], root[:j, j])
    others = [repr(names[i]) for i in np.flatnonzero(np.abs(weights) > _LEAST_WEIGHT_NAMED)]
    if has_groups:
        others.append("the factors")
    raise InputError(
        f"The {noun} {names[j]!r} is collinear with {' and '.join(others)}: it follows from them, "
        "so their effects cannot be told apart. Leave one out."
    )
