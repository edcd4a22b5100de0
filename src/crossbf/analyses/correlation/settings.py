"""A correlation's keys."""

from dataclasses import replace
from itertools import permutations
from typing import Literal

from crossbf.analyses.correlation.analysis import Pairs, for_method
from crossbf.analyses.correlation.result import CorrelationResult, make_result
from crossbf.analyses.keys.analysis import Kind, Published
from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey, SubjectKey
from crossbf.analyses.keys.correlation_prior import CorrelationPriorKeys
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.checks.robust.rules import Errors
from crossbf.checks.slopes import refuse_categories
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import RequiredFile, Roles
from crossbf.engines.correlation import Correlation
from crossbf.model.formula import Formula
from crossbf.settings import Finite, Flag, KeysOf, Name, Pair, Settings, Whole, key

_PUBLISHED = Flag(group="from a published r, without FILE")
_EXAMPLES = """\
examples:
  crossbf correlation data.csv --columns Sleep Mood
  crossbf correlation --r 0.31 --n 80 --alternative greater         a published r
"""


class CorrelationOptions(Settings):
    """The keys of a test of data: its prior, and the model of its errors."""

    prior: KeysOf[CorrelationPriorKeys]
    errors: ErrorsKey
    method: Literal["pearson", "spearman"] = key(
        "pearson", "the coefficient", Flag("pearson|spearman")
    )


class CorrelationSettings(TableSettings):
    test: Literal["correlation"] = "correlation"
    source: KeysOf[RequiredFile]
    options: KeysOf[CorrelationOptions]
    columns: Pair[Name] = key(..., "the two columns of measurements", Flag(("X", "Y"), 2))
    subject: SubjectKey
    continuous: ContinuousKey

    @property
    def roles(self) -> Roles:
        return Roles.of_numbers(self.columns, [], self.subject)

    def formula_of(self, roles: Roles) -> Formula:
        x, y = roles.measures
        return super().formula_of(replace(roles, measures=[y], covariates=[x]))

    def screen(self, table: UncheckedTable) -> list[str]:
        remarks = self.remarks_on_clusters(table)
        for x, y in permutations(table.roles.measures):
            roles = replace(table.roles, measures=[y], covariates=[x])
            refuse_categories(replace(table, roles=roles), self.continuous)
        return remarks

    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        data = for_method(data, self.options.method)
        columns = {data.label(name): data.frame[name].to_numpy() for name in roles.measures}
        subjects = data.frame[roles.subject] if roles.subject else None
        return Pairs(
            self.options.prior.rho_prior, Errors(self.options.errors), columns, subjects, data
        )


class PublishedR(Published):
    prior: KeysOf[CorrelationPriorKeys]
    r: Finite = key(..., "the correlation", _PUBLISHED, gt=-1, lt=1)
    n: Whole = key(..., "the number of pairs", _PUBLISHED, ge=3, le=10**9)

    def result(self) -> CorrelationResult:
        return make_result(
            Correlation(self.r, self.n), self.prior.rho_prior, "the correlation", self.r, self.n
        )


KIND = Kind(
    CorrelationSettings, "the exact Bayes factor for a correlation", _EXAMPLES, (PublishedR,)
)
