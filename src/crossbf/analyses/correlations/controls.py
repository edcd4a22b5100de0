"""A control of a partial correlation, which has a slope or is a factor."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbf.checks.linearity import line_or_factor
from crossbf.checks.robust import rules
from crossbf.errors import InputError
from crossbf.model.covariates import MAX_COLUMNS
from crossbf.model.factors import is_nominal, make_factor
from crossbf.numerics.checks import numeric_sample


class Control(NamedTuple):
    """The `columns` that are taken out for a control, and its `name` in a sentence."""

    name: str
    columns: pd.DataFrame


def columns_of_control(
    control: pd.Series, correlated: pd.DataFrame, as_factor: bool | None
) -> Control:
    """Give a control its slope, or a column for each level but the first.

    Unless the user said which, labels make it a factor. So do a few codes whose means lie off a
    line, since a slope would leave some of their differences in the correlation.
    """
    name = str(control.name)
    if as_factor is None:
        has_labels = pd.to_numeric(control.astype(object), errors="coerce").isna().all()
        as_factor = is_nominal(control) or has_labels or _lies_off_a_line(control, correlated)
    if not as_factor:
        return Control(name, pd.DataFrame({name: numeric_sample(control, f"The column {name!r}")}))
    factor = make_factor(name, control.array)
    if not 1 < len(factor) <= MAX_COLUMNS:
        raise InputError(
            f"As a factor, a control needs 2 to {MAX_COLUMNS} levels, and {name!r} has "
            f"{len(factor):,}."
        )
    levels = [f"{name} = {level}" for level in factor.levels[1:]]
    indicators = pd.DataFrame(factor.codes[:, None] == np.arange(1, len(factor)), columns=levels)
    return Control(f"{name} (a factor of {len(factor)} levels)", indicators.astype(float))


def _lies_off_a_line(control: pd.Series, correlated: pd.DataFrame) -> bool:
    x = numeric_sample(control, f"The column {control.name!r}")
    for y in correlated.to_numpy().T:
        n = (known := ~np.isnan(y)).sum()
        ways = line_or_factor(y[known], x[known], np.empty((n, 0)), np.zeros(n, dtype=int))
        if ways and rules.fails(ways.off_the_line):
            return True
    return False
