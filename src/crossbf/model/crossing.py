"""Checks that factors are crossed with each other, and with subjects, as they are said to be."""

from itertools import combinations

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.model.cells import cell_codes, n_cells
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Bools


def check_factors(
    between: tuple[Factor, ...], within: tuple[Factor, ...], subject: Factor | None
) -> None:
    """Refuse factors that do not form a complete crossing, or are listed in the wrong role."""
    factors = between + within
    for factor in factors:
        if len(factor) < 2:
            raise InputError(
                f"The factor {factor.name!r} has only one level, {factor.levels[0]!r}: "
                "a comparison needs at least two groups."
            )
    if subject is not None:
        _check_roles(between, within, subject)
    for first, second in combinations(factors, 2):
        if not (varies(first, second).any() and varies(second, first).any()):
            raise InputError(
                f"The factors {first.name!r} and {second.name!r} are confounded: one determines "
                "the other, which leaves cells of the design empty. Use only one of them or, if "
                "one holds stimuli such as words, name it as item."
            )
    if len(factors) > 1:
        _check_crossed(factors)


def varies(factor: Factor, inside: Factor) -> Bools:
    """Mark rows that show `factor` varying within a level of `inside`, such as within a subject.

    No row is marked if each level of `inside` has only one level of `factor`.
    """
    one_each = np.zeros(len(inside), dtype=np.int64)
    one_each[inside.codes] = factor.codes
    return one_each[inside.codes] != factor.codes


def _check_roles(between: tuple[Factor, ...], within: tuple[Factor, ...], subject: Factor) -> None:
    """Refuse a within factor that never varies within a subject, or a between factor that does."""
    for factor in within:
        if not varies(factor, subject).any():
            raise InputError(
                f"The within factor {factor.name!r} never varies within a subject. "
                "List it under between."
            )
    for factor in between:
        if (mixed := varies(factor, subject)).any():
            raise InputError(
                f"Subject {subject.levels[subject.codes[mixed.argmax()]]!r} is in two groups "
                f"of the between factor {factor.name!r}. IDs may be reused across groups: "
                "give each person their own, or list the factor under within."
            )


def _check_crossed(factors: tuple[Factor, ...]) -> None:
    """Refuse a design with an empty cell, and name the first."""
    n = factors[0].codes.size
    # Each factor is added to a complete crossing, so the codes stay below n squared.
    for count in range(2, len(factors) + 1):
        crossed = factors[:count]
        seen = np.sort(pd.unique(cell_codes(crossed, n)))
        if seen.size < n_cells(crossed):
            first_empty = int((seen == np.arange(seen.size)).sum())
            levels = np.unravel_index(first_empty, [len(factor) for factor in crossed])
            cell = ", ".join(
                f"{f.name} = {f.levels[i]!r}" for f, i in zip(crossed, levels, strict=True)
            )
            raise InputError(
                f"The design has an empty cell: no row has {cell}. "
                "Leave out a level or a factor, or combine the factors into one. If one holds "
                "stimuli such as words, name it as item."
            )
