"""The keys of many correlations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from crossbf.analyses.correlation.analysis import for_method
from crossbf.analyses.correlations.analysis import AllPairs
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey, SubjectKey
from crossbf.analyses.keys.correlation_prior import CorrelationPriorKeys
from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.checks.robust.rules import Errors
from crossbf.checks.scales import check_scale
from crossbf.checks.slopes import refuse_unknown
from crossbf.data.dataset import Dataset, UncheckedTable, with_ranks
from crossbf.data.reading.options import option
from crossbf.data.source import RequiredFile, Roles
from crossbf.engines.correlation_matrix import Method
from crossbf.errors import InputError
from crossbf.model.covariates import MAX_COLUMNS
from crossbf.model.formula import Formula
from crossbf.model.response import is_numeric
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
    categorical: Distinct[Name] = key([], "controls whose numbers name groups", Flag("Z", "+"))
    method: Method = key("pearson", "the coefficient", Flag("pearson|spearman|kendall"))
    subject: SubjectKey

    def conflicts(self) -> Iterator[str]:
        if self.controls and self.method == "kendall":
            yield "controls need method: pearson or spearman. Kendall's tau has no partial test."
        for name in set(self.categorical) - set(self.controls):
            yield f"categorical names {name!r}, which is no control."
        if self.errors == "robust" and self.method == "kendall":
            yield "errors: robust needs method: pearson."


class CorrelationsSettings(TableSettings):
    """The correlations of a file's columns."""

    test: Literal["correlations"] = "correlations"
    source: KeysOf[RequiredFile]
    options: KeysOf[CorrelationsOptions]

    @property
    def roles(self) -> Roles:
        roles = Roles.of_numbers(self.options.columns, self.options.controls, self.options.subject)
        return replace(roles, ranked=self.options.method != "pearson")

    @property
    def applicable(self) -> list[type[Route]]:
        # R has no test of ranks.
        return [Exact, Bridge] if self.options.method == "kendall" else [Exact, Bridge, InR]

    def formula_of(self, roles: Roles) -> Formula:
        """Any column that comes in clusters may be in a pair, so each one's mean is checked."""
        return super().formula_of(replace(roles, covariates=[]))

    def flags_for(self, roles: Roles, grouping: str, within: list[str]) -> list[str]:
        return ["--subject", grouping]

    def screen(self, table: UncheckedTable) -> list[str]:
        for name in table.roles.measures if table.roles.ranked else ():
            check_scale(table, name, self.source)
        table = replace(table, data=with_ranks(table.data, table.roles))
        options, frame = self.options, table.data.frame
        remarks = self.remarks_on_clusters(table)
        refuse_unknown(options.continuous, table.roles)
        for name in sorted(set(table.nominal) - {*options.continuous, *options.categorical}):
            if not 2 < frame[name].nunique() <= frame[name].count() / 2:
                continue
            if name in options.columns:
                advice = "It has no correlation, so leave it out"
            elif name in options.controls and is_numeric(frame[name]):
                advice = f"Make it a factor with {option('categorical', [name])}"
            else:
                continue
            raise InputError(
                f"The column {name!r} is declared nominal, so its numbers only name categories. "
                f"{advice} or, if they are amounts, use {option('continuous', [name])}."
            )
        return remarks

    def analysis(self, roles: Roles, data: Dataset) -> AllPairs:
        options, errors = self.options, Errors(self.options.errors)
        as_factor = dict.fromkeys(options.continuous, False) | dict.fromkeys(
            options.categorical, True
        )
        data = for_method(with_ranks(data, roles), options.method)
        return AllPairs(options.prior.rho_prior, options.method, errors, roles, data, as_factor)


KIND = Kind(CorrelationsSettings, "exact Bayes factors for many correlations", _EXAMPLES)
