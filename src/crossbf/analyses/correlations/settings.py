"""The keys of many correlations."""

from collections.abc import Iterator
from typing import Literal

from crossbf.analyses.correlations.analysis import AllPairs
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey, SubjectKey
from crossbf.analyses.keys.correlation_prior import CorrelationPriorKeys
from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.checks.robust.rules import Errors
from crossbf.checks.slopes import refuse_categories
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.reading.options import option
from crossbf.data.source import RequiredFile, Roles
from crossbf.engines.correlation_matrix import Method
from crossbf.errors import InputError
from crossbf.model.covariates import MAX_COLUMNS
from crossbf.settings import Distinct, Flag, KeysOf, Name, Settings, key

_MAX_CORRELATED = 300
_EXAMPLES = """\
examples:
  crossbf correlations data.csv --columns Sleep Mood Stress Income
  crossbf correlations data.csv --columns Sleep Mood --controls Age      a partial correlation
  crossbf correlations data.csv --columns Q1 Q2 Q3 --method kendall      of ranks
"""


class CorrelationsOptions(Settings):
    """The columns to correlate, those to hold constant, and the coefficient."""

    continuous: ContinuousKey
    prior: KeysOf[CorrelationPriorKeys]
    errors: ErrorsKey
    columns: Distinct[Name] = key(
        ..., "the columns to correlate", Flag("X", "+"), min_length=2, max_length=_MAX_CORRELATED
    )
    controls: Distinct[Name] = key(
        [], "columns to take out of all the others", Flag("Z", "+"), max_length=MAX_COLUMNS
    )
    method: Method = key("pearson", "the coefficient", Flag("pearson|kendall"))
    subject: SubjectKey

    def conflicts(self) -> Iterator[str]:
        if self.controls and self.method == "kendall":
            yield "controls need method: pearson. Kendall's tau has no partial test."
        if self.errors == "robust" and self.method == "kendall":
            yield "errors: robust needs method: pearson."


class CorrelationsSettings(TableSettings):
    """The correlations of a file's columns."""

    test: Literal["correlations"] = "correlations"
    source: KeysOf[RequiredFile]
    options: KeysOf[CorrelationsOptions]

    @property
    def roles(self) -> Roles:
        return Roles.of_numbers(self.options.columns, self.options.controls, self.options.subject)

    @property
    def applicable(self) -> list[type[Route]]:
        # R has no test of ranks.
        return [Exact, Bridge] if self.options.method == "kendall" else [Exact, Bridge, InR]

    def screen(self, table: UncheckedTable) -> list[str]:
        remarks, data = self.remarks_on_clusters(table), table.data
        continuous = self.options.continuous
        refuse_categories(table, continuous)
        for name in set(table.nominal) & set(table.roles.measures) - set(continuous):
            if 2 < data.frame[name].nunique() <= data.frame[name].count() / 2:
                raise InputError(
                    f"The column {name!r} is declared nominal, so its numbers only name "
                    "categories, and it has no correlation. Leave it out or, if they are amounts, "
                    f"use {option('continuous', [name])}."
                )
        return remarks

    def analysis(self, roles: Roles, data: Dataset) -> AllPairs:
        options = self.options
        return AllPairs(
            options.prior.rho_prior, options.method, Errors(options.errors), roles, data
        )


KIND = Kind(CorrelationsSettings, "exact Bayes factors for many correlations", _EXAMPLES)
