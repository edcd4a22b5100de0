"""The stop for counted cases that come in clusters."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crossbf.checks.dependence import LinearModel
from crossbf.checks.independence import remarks_on_clusters
from crossbf.data.dataset import UncheckedTable, recurring
from crossbf.data.tally import Tally
from crossbf.model.effects import all_terms
from crossbf.model.formula import Formula

# The check for clusters looks at this many cases, and at this many of the outcome's categories.
_MAX_CASES_CHECKED, _MAX_CATEGORIES_CHECKED = 1_000_000, 5
# Gives the command that fits when each value of the named column has several cases.
ClusteredCommand = Callable[[Tally, str], str]


def screen_cases(table: UncheckedTable, command_for: ClusteredCommand) -> list[str]:
    """Stop, or give any remarks. The last factor is the outcome, and any other the groups."""
    roles, frame = table.roles, table.data.frame
    tally, others = Tally.of(frame, roles), recurring(table.unused())
    return _remarks_on_clusters(tally, others.iloc[tally.rows], command_for)


def _remarks_on_clusters(
    tally: Tally, others: pd.DataFrame, command_for: ClusteredCommand
) -> list[str]:
    """Stop if an unused column groups the cases into clusters that are alike."""
    if others.empty or tally.weights.sum() > _MAX_CASES_CHECKED:
        return []
    cases = np.repeat(np.arange(tally.rows.size), tally.weights.astype(int))
    *groups, outcome = tally.factors
    commonest = np.argsort(-np.bincount(outcome.codes[cases]), kind="stable")[:-1]
    if not commonest.size:
        return []
    indicators = outcome.codes[cases, None] == commonest[:_MAX_CATEGORIES_CHECKED]
    rows = pd.DataFrame({each.name: each.codes[cases] for each in groups}, range(cases.size))
    formula = Formula(outcome.name, all_terms(list(rows)), factors=frozenset(rows))
    return remarks_on_clusters(
        LinearModel(rows, indicators.astype(float), formula),
        others.iloc[cases],
        lambda grouping, _: f"Use: {command_for(tally, grouping.name)}",
    )
