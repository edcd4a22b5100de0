"""The data of the Gaussian linear model in Stan, which ANOVAs and regressions share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.model.specification import Term
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class WeightedRows:
    """Weighted rows with the same sums of squares and products as `n` observations.

    `columns` has the shape (rows, coefficients), and its first column is the mean's. `y` is the
    standardised response, and `sizes` the observations behind each row: both have the shape
    (rows,). `ss_within` is the sum of squares that averaging those observations removed.
    """

    n: int
    columns: Floats
    y: Floats
    sizes: Floats
    ss_within: float = 0

    @classmethod
    def of_observations(cls, columns: Floats, y: Floats) -> Self:
        """Reduce one row an observation to their triangular root, which has far fewer rows."""
        root = np.linalg.qr(np.column_stack([columns, y]), mode="r")
        return cls(y.size, root[:, :-1], root[:, -1], np.ones(len(root)))


def linear_program(
    rows: WeightedRows,
    terms: Sequence[Term],
    term_of_column: Sequence[int],
    n_orthogonal: int,
    unit: float,
    in_data_units: Callable[[Variables], Variables],
) -> StanModel:
    """State a linear model for Stan.

    Parameters
    ----------
    terms
        Each has a g of its own.
    term_of_column
        For each column but the mean's, its place among `terms`, counted from 1.
    n_orthogonal
        How many of the last columns are orthogonal to each other.
    unit
        What the response was divided by, when it was standardised.
    """
    n_rows, n_columns = rows.columns.shape
    data = {
        "n": rows.n,
        "n_cells": n_rows,
        "size": rows.sizes,
        "cell_mean": rows.y,
        "ss_within": rows.ss_within,
        "n_terms": len(terms),
        "prior_scale": [term.prior.scale for term in terms],
        "n_columns": n_columns,
        "n_orthogonal": n_orthogonal,
        "X": rows.columns,
        "term": term_of_column,
    }
    # Both programs state the same model. The first is quicker, where it applies.
    program = "orthogonal.stan" if n_orthogonal == n_columns - 1 else "anova.stan"
    return StanModel(PROGRAMS / program, data, log_jacobian(rows.n, unit), in_data_units)


def log_jacobian(n: int, unit: float) -> float:
    """Return what standardising adds to a log marginal likelihood whose mean has a flat prior."""
    return -(n - 1) * math.log(unit)
