"""A regression's keys."""

from dataclasses import replace
from typing import Literal

from crossbf.analyses.keys.analysis import Kind, LinearSampler
from crossbf.analyses.keys.table import TableSettings
from crossbf.analyses.regression.options import RegressionOptions
from crossbf.analyses.regression.published import PublishedFit
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.checks.measurements import MeasurementCheck
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import RequiredFile, Roles
from crossbf.model.formula import Formula
from crossbf.settings import KeysOf, key

_EXAMPLES = """\
examples:
  crossbf regression data.csv --response Mood --predictors Sleep Age Income
  crossbf regression data.csv --response Mood --predictors Sleep Age --interactions Sleep:Age
  crossbf regression data.csv --response Mood --predictors Sleep Income --held Age
  crossbf regression --r-squared 0.2 --n 80 --n-predictors 3
"""


class RegressionSettings(TableSettings):
    """A regression of a file's columns."""

    test: Literal["regression"] = "regression"
    source: KeysOf[RequiredFile]
    options: KeysOf[RegressionOptions]
    sampler: LinearSampler = key(LinearSampler.model_construct(), "Stan's settings")

    @property
    def roles(self) -> Roles:
        return self.options.roles

    @property
    def applicable(self) -> list[type[Route]]:
        # R has no model with a g for each slope.
        return [Exact, Bridge] if self.options.interactions else [Exact, Bridge, InR]

    def formula_of(self, roles: Roles) -> Formula:
        formula = super().formula_of(roles)
        return replace(formula, fixed=(*formula.fixed, *self.options.products))

    def screen(self, table: UncheckedTable) -> list[str]:
        from crossbf.checks.slopes import refuse_categories, refuse_products

        options = self.options
        if options.errors != "classical":
            MeasurementCheck(self.source, products=options.products).run(table)
        remarks = self.remarks_on_clusters(table)
        # A curve is asked for, so the means need not lie on a line.
        curved = [first for first, second, *_ in options.products if first == second]
        refuse_categories(table, [*options.continuous, *curved])
        refuse_products(table.data.frame, table.roles, options.continuous)
        return remarks

    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        from crossbf.analyses.regression.analysis import Moderated, Regression

        return (Moderated if self.options.interactions else Regression)(self.options, roles, data)


KIND = Kind(RegressionSettings, "exact Bayes factors for a regression", _EXAMPLES, (PublishedFit,))
