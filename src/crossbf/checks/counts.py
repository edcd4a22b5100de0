"""The stops for counted rows that are no independent cases: clusters, or a table's cells."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crossbf.checks.dependence import LinearModel
from crossbf.checks.frequencies import frequencies_among, lists_each_cell_once, recurring
from crossbf.checks.independence import IF_INDEPENDENT, remarks_on_clusters
from crossbf.data.dataset import UncheckedTable
from crossbf.data.reading.options import option
from crossbf.data.tally import Tally
from crossbf.errors import InputError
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
    if tally.is_raw:
        _refuse_frequencies(frame[roles.factors], others)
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


def _refuse_frequencies(labels: pd.DataFrame, others: pd.DataFrame) -> None:
    name = frequencies_among(others, labels, lambda: others)
    if name or lists_each_cell_once(labels, others):
        raise InputError(
            "The rows seem to be the cells of a table, and not single cases. Name the column of "
            f"frequencies with {option('counts', name or 'NAME')}. {IF_INDEPENDENT}"
        )
