"""The cells of crossed factors, and a basis in which each term has columns of its own."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

import numpy as np

from crossbf.errors import InputError
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats, Ints

MAX_CELLS = 200


def cell_codes(factors: Sequence[Factor], n: int) -> Ints:
    """The cell of each of `n` rows in the crossing of `factors`. The last factor varies fastest."""
    codes = np.zeros(n, dtype=np.int64)
    for factor in factors:
        codes = codes * len(factor) + factor.codes
    return codes


def n_cells(factors: Sequence[Factor]) -> int:
    """The number of cells in the crossing of `factors`."""
    return math.prod(map(len, factors))


def cell_names(factors: Sequence[Factor]) -> Iterator[str]:
    """Each cell's levels, such as "low, young", in the order of `cell_codes`."""
    for levels in product(*(factor.levels for factor in factors)):
        yield ", ".join(levels) if levels else "all"


def contrasts(factor: Factor) -> Floats:
    """Helmert's contrasts (level, column), orthonormal. Of two levels, the second is positive."""
    level, column = np.arange(len(factor))[:, None], np.arange(1, len(factor))
    return np.where(level < column, -1, column * (level == column)) / np.sqrt(column * (column + 1))


def cell_basis(factors: Sequence[Factor]) -> tuple[Floats, list[frozenset[str]]]:
    """An orthonormal basis of shape (cells, cells), and the factors along which each column varies.

    The first column is constant. The others are products of the factors' Helmert contrasts.
    """
    basis: Floats = np.ones((1, 1))
    for factor in factors:
        basis = np.kron(basis, np.insert(-contrasts(factor), 0, len(factor) ** -0.5, 1)).astype(
            float
        )
    return basis, varying_factors(factors)


def varying_factors(factors: Sequence[Factor]) -> list[frozenset[str]]:
    """For each product of the factors' constants and contrasts, those along which it varies."""
    return [
        frozenset(factor.name for factor, level in zip(factors, cell, strict=True) if level)
        for cell in product(*(range(len(factor)) for factor in factors))
    ]


def term_loading(
    names: Effect, factors: Sequence[Factor], varying: list[frozenset[str]], indicators: bool
) -> Floats:
    """The variance that a term with g = 1 adds to each column of the factors' `cell_basis`.

    A term coded by contrasts has the columns that vary along exactly its factors. One coded by
    `indicators`, as random factors are, also has those of the lower terms that it contains.
    """
    in_term = {factor.name for factor in factors if factor.name in names}
    cells_an_effect = n_cells([factor for factor in factors if factor.name not in in_term])
    has_column = [along <= in_term if indicators else along == in_term for along in varying]
    return np.where(has_column, float(cells_an_effect), 0.0)


def marginal_weights(factors: Sequence[Factor], names: Sequence[str]) -> Floats:
    """The weights that give the marginal means of the named factors, averaging over all others.

    The shape is (cells of the named factors, cells of all), both in the order of `factors`.
    """
    parts = [
        np.eye(len(factor)) if factor.name in names else np.full((1, len(factor)), 1 / len(factor))
        for factor in factors
    ]
    return reduce(np.kron, parts or [np.ones((1, 1))])


def check_cells(factors: Sequence[Factor]) -> None:
    """Refuse a design that has too many cells for their joint posterior."""
    if n_cells(factors) > MAX_CELLS:
        raise InputError(f"Estimates and hypotheses take designs of up to {MAX_CELLS} cells.")
