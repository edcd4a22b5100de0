"""What a reader must be told about the data, whatever the test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossbf.apa import Remark
from crossbf.model.design import Design
from crossbf.model.factors import Factor, combinations_of
from crossbf.model.families import BINOMIAL, ORDINAL, Outcome
from crossbf.model.specification import Term
from crossbf.model.terms import fixed_terms
from crossbf.model.variables import Number

_WIDE_SD_RATIO = 2.0


def unequal_spreads(sds: Sequence[float]) -> list[str]:
    """Tell of groups whose SDs differ widely, for a model that cannot let them differ."""
    known = np.array(sds)[~np.isnan(sds)]
    if not known.size or not known.max() > _WIDE_SD_RATIO * known.min():
        return []
    return [
        f"The groups' SDs run from {known.min():.3g} to {known.max():.3g}, while this model has "
        "one variance for all of them."
    ]


def single_row_levels(factors: Sequence[Factor]) -> list[str]:
    """A level with a single row, among well-filled ones, is most often a mistyped label."""
    return [
        Remark(
            f"The level {factor.levels[counts.argmin()]!r} of {factor.name} has a single row, and "
            "was analysed as a group of its own.",
            "If it is a mistyped label, correct it.",
        )
        for factor in factors
        for counts in [np.bincount(factor.codes)]
        if counts.min() == 1 and np.median(counts) >= 5
    ]


def separating_terms(design: Design) -> list[Term]:
    """The terms of factors that have such a cell, and the numbers that split the outcomes."""
    response = design.response
    if design.family.outcome is Outcome.MEASUREMENTS:
        return []
    highest = {BINOMIAL: response.trials, ORDINAL: len(response.categories) - 1}
    ends = pd.DataFrame(
        {"low": response.values == 0, "high": response.values == highest.get(design.family, -1)}
    )

    def separates(term: Term) -> bool:
        variables = [design.variables[name] for name in term.columns]
        codes = [variable.codes for variable in variables if isinstance(variable, Factor)]
        if len(codes) == len(variables):
            return bool(ends.groupby(combinations_of(codes, design.n)).all().any(axis=None))
        if len(variables) > 1 or not isinstance(number := variables[0], Number):
            return False
        above, below = number.values[~ends["low"]], number.values[~ends["high"]]
        return bool(np.min(above) >= np.max(below) or np.max(above) <= np.min(below))

    return list(filter(separates, fixed_terms(design.model)))
