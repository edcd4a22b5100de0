"""What an ANCOVA reports of its covariates: their own Bayes factors, and each group's slopes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.checks.linearity import log_bf_own_slopes
from crossbf.checks.robust.rules import fails
from crossbf.data.descriptives import Groups, listed
from crossbf.engines.cells.covariate_tests import CovariateTests
from crossbf.model.cell_design import CellDesign
from crossbf.model.covariates import Covariates
from crossbf.model.effects import Effect, term_name
from crossbf.numerics.arrays import saturating_exp
from crossbf.report import figures, tables, wording
from crossbf.report.report import Plot, Table
from crossbf.report.tables import TextTable


def covariate_table(tests: CovariateTests) -> pd.DataFrame:
    """Tabulate each test of a covariate, as `tests` does for the factors."""
    log_bf10, error = np.reshape(list(tests.values()), (-1, 2)).T
    columns = {"effect": list(map(term_name, tests)), "log_bf10": log_bf10}
    return pd.DataFrame(columns | {"bf10": saturating_exp(log_bf10), "error": error})


def for_report(table: pd.DataFrame) -> Table:
    """Give that table its name and its text."""

    def show() -> list[TextTable]:
        text = tables.effect_table(table)
        text["title"] = "Bayes factors for each covariate"
        return [] if table.empty else [text]

    return Table("covariates", "Each covariate's own Bayes factor.", lambda: table, show)


def sentences(tests: CovariateTests) -> list[str]:
    """Word each test's evidence, for a paper."""
    return [
        f"There was {wording.evidence_about(log_bf10, _in_words(term))}, {apa.factor(log_bf10)}."
        for term, (log_bf10, _) in tests.items()
    ]


def _in_words(term: Effect) -> str:
    *within, covariate = term
    if within:
        return f"an interaction of {apa.joined(within)} with the covariate {covariate}"
    return f"a link with the covariate {covariate}"


@dataclass(frozen=True)
class Slopes:
    """The slopes of a design's covariates, group by group."""

    covariates: Covariates
    design: CellDesign
    groups: Groups
    response: str

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each covariate's least-squares slope in each cell. Repeated rows give no interval."""
        design, groups = self.design, self.groups
        slopes = np.concatenate(
            [
                self.covariates.slopes_in(
                    np.flatnonzero(groups.codes == i), design.response.observed
                )
                for i in range(len(groups.names))
            ]
        )
        if design.item or (design.subject and design.counts.max() > 1):
            slopes[:, 1:] = np.nan
        cells = pd.DataFrame(
            product(groups.names, self.covariates.names), columns=["group", "covariate"]
        )
        return cells.join(pd.DataFrame(slopes, columns=["slope", "lower", "upper"]))

    def _show(self) -> list[tables.TextTable]:
        table = self.table.sort_values("covariate", kind="stable")
        by_covariate = table.rename(columns={"slope": "median"}).groupby("covariate")
        texts = pd.concat(pd.DataFrame(tables.interval_columns(rows)) for _, rows in by_covariate)
        columns = {
            "Covariate": table["covariate"],
            "Group": table["group"],
            "Slope": texts["Estimate"],
            "95% interval": texts["95% credible interval"],
        }
        title = "Least-squares slopes in each group"
        return [tables.text_table(title, columns, 2)]

    @cached_property
    def remarks(self) -> list[str]:
        """What readers must know, if a model with one slope for all groups had to be kept."""
        covariates, log_bf = self.covariates, log_bf_own_slopes(self.design)
        if log_bf is None or not fails(log_bf):
            return []
        return [
            f"The data were {apa.ratio(log_bf)} times as likely if each group had its own slope "
            f"for {listed(covariates.names)} as under the common slope of these models. So the "
            "groups' differences seem to depend on the covariate, and no single adjusted "
            "difference describes them."
        ]

    @property
    def for_report(self) -> Table:
        return Table(
            "slopes", "Each covariate's slope in each group.", lambda: self.table, self._show
        )

    @property
    def plot(self) -> Plot:
        values = self.design.response.observed
        return Plot(
            "covariates",
            f"{self.response} against the covariates, in each group",
            "If all groups have the same slope, their lines should be about parallel.",
            lambda: figures.scatter(
                self.covariates, values, self.response, self.groups.transform, self.groups
            ),
        )
