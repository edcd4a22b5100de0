"""A hypothesis as linear constraints on the cell means, checked for contradictions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossbf.errors import InputError
from crossbf.models.factors import Factor
from crossbf.models.linear.cell_means import check_cells
from crossbf.models.linear.cells import n_cells
from crossbf.models.linear.relations import ZERO, Parser
from crossbf.numerics.arrays import Floats
from crossbf.numerics.orthants import simple_cones

MAX_LENGTH, _MAX_INEQUALITIES = 2000, 20


@dataclass(frozen=True)
class Constraints:
    """The hypothesis that `equal @ means = 0` and `greater @ means > 0`.

    Each matrix has a row for each constraint and a column for each cell.

    Attributes
    ----------
    equal
        Its rows are orthonormal.
    cones
        The inequalities once more, given the equalities, as disjoint sets with independent rows.
    contrast
        With a single relation, the weights of its left side minus its right.
    """

    text: str
    equal: Floats
    cones: list[Floats]
    greater: Floats
    contrast: Floats | None

    @property
    def difference(self) -> str:
        """The `contrast` in the hypothesis's own words, such as "a minus (b + c) / 2"."""
        left, *others = map(str.strip, re.split("[<>=]+", self.text))
        if len(others) != 1:  # a level's own name has such a sign
            return "the contrast"
        (right,) = others
        if right == "0":
            return left
        return " minus ".join(
            f"({side})" if re.search("[-+\N{MINUS SIGN}]", re.sub(r"\(.*\)", "", side)) else side
            for side in (left, right)
        )

    @property
    def complement(self) -> list[Floats]:
        """Disjoint cones that cover the rest: in each, another inequality is the first to fail."""
        failing = (np.vstack([self.greater[:i], -row]) for i, row in enumerate(self.greater))
        return [cone for rows in failing for cone in simple_cones(rows)]


def parse(text: str, factors: Sequence[Factor]) -> Constraints:
    """Read a hypothesis about the levels of these factors, such as "low < medium < high"."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(f"A hypothesis must be text of up to {MAX_LENGTH:,} characters.")
    check_cells(factors)
    text = text.strip()
    parser = Parser(text, factors)
    relations = parser.relations()
    equal = greater = np.zeros((0, n_cells(factors)))
    # The constraints are checked after each relation, so that an error can point to it.
    for position, sign, weights in relations:
        row = weights / np.linalg.norm(weights)
        if sign != "=":
            greater = np.vstack([greater, row if sign == ">" else -row])
        elif np.linalg.norm(new_part := row - row @ equal.T @ equal) > ZERO:
            equal = np.vstack([equal, new_part / np.linalg.norm(new_part)])
        if len(greater) > _MAX_INEQUALITIES:
            parser.fail(f"it has over {_MAX_INEQUALITIES} inequalities.", position)
        try:
            cones = simple_cones(greater - greater @ equal.T @ equal)
        except InputError as error:
            parser.fail(str(error), position)
        if not cones:
            parser.fail("this contradicts the constraints before it.", position)
    contrast = relations[0].weights if len(relations) == 1 else None
    return Constraints(text, equal, cones, greater, contrast)
