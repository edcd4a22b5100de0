"""Separation: values of a predictor at which the response is always at one end of its range."""

import numpy as np
import pandas as pd

from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import BINOMIAL, ORDINAL, Outcome
from crossbf.model.specification import Term
from crossbf.model.terms import fixed_terms
from crossbf.model.variables import Number, combinations_of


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
        codes = [own.codes for own in variables if isinstance(own, Factor)]
        if len(codes) == len(variables):
            return bool(ends.groupby(combinations_of(codes, design.n)).all().any(axis=None))
        if len(variables) > 1 or not isinstance(number := variables[0], Number):
            return False
        above, below = number.values[~ends["low"]], number.values[~ends["high"]]
        return bool(np.min(above) >= np.max(below) or np.max(above) <= np.min(below))

    return list(filter(separates, fixed_terms(design.model)))
