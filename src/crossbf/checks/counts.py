"""The stops for counted rows that are no independent cases: clusters, or a table's cells."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from crossbf.checks.dependence import Residuals, groupings
from crossbf.checks.frequencies import frequencies_among, lists_each_cell_once, recurring
from crossbf.checks.independence import IF_INDEPENDENT
from crossbf.data.dataset import UncheckedTable
from crossbf.data.reading.options import option
from crossbf.data.tally import Tally
from crossbf.errors import InputError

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
    return list(_remarks_on_clusters(tally, others.iloc[tally.rows], command_for))


def _remarks_on_clusters(
    tally: Tally, others: pd.DataFrame, command_for: ClusteredCommand
) -> Iterator[str]:
    """Stop if an unused column groups the cases into clusters that are alike."""
    if others.empty or tally.weights.sum() > _MAX_CASES_CHECKED:
        return
    cases = np.repeat(np.arange(tally.rows.size), tally.weights.astype(int))
    *groups, outcome = (factor.codes[cases] for factor in tally.factors)
    commonest = np.argsort(-np.bincount(outcome), kind="stable")[:-1][:_MAX_CATEGORIES_CHECKED]
    if not commonest.size:
        return
    indicators = (outcome[:, None] == commonest).astype(float)
    cells = pd.factorize(groups[0])[0] if groups else np.zeros_like(outcome)
    residuals = Residuals.of(indicators, np.empty((cases.size, 0)), cells)
    candidates = groupings(others.iloc[cases], residuals)
    if clustering := residuals.clearest(candidates):
        raise InputError(
            f"Cases with the same {clustering.name!r} are alike, so these "
            f"{clustering.n_rows:,} seem to come from only {clustering.n_clusters:,} subjects "
            "or clusters. This test takes every case to be independent. Use: "
            f"{command_for(tally, clustering.name)} {IF_INDEPENDENT}"
        )
    if paired := next((candidate.name for candidate in candidates if candidate.is_pairing), None):
        yield (
            f"Each value of {paired} occurs once in every group, yet the cases were analysed "
            "as independent. If it names subjects, use: "
            f"{command_for(tally, paired)}"
        )


def _refuse_frequencies(labels: pd.DataFrame, others: pd.DataFrame) -> None:
    name = frequencies_among(others, labels, lambda: others)
    if name or lists_each_cell_once(labels, others):
        raise InputError(
            "The rows seem to be the cells of a table, and not single cases. Name the column of "
            f"frequencies with {option('counts', name or 'NAME')}. {IF_INDEPENDENT}"
        )
