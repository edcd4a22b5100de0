"""A contingency table's keys."""

from collections.abc import Iterator, Mapping
from typing import Literal

import pandas as pd

from crossbf.analyses.contingency.analysis import CrossTable
from crossbf.analyses.contingency.typed import COUNT, UNNAMED, TypedTable, as_frame, as_rows
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import CountsKey, ErrorsKey, OneName
from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.checks.counts import screen_cases
from crossbf.checks.robust.rules import Errors
from crossbf.data.advice import command, in_formula
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.data.tally import Tally
from crossbf.engines.contingency import Fixed
from crossbf.model.priors import Alternative, Region
from crossbf.settings import Finite, Flag, KeysOf, Listed, Name, Settings, key

_EXAMPLES = """\
The rows are the groups, and the columns the outcomes. With --alternative greater, M1 says that the
first row has the higher share of the first column.

examples:
  crossbf contingency data.csv --rows Arm --columns Outcome             a row a case
  crossbf contingency cells.csv --rows Arm --columns Outcome --counts n a row a cell
  crossbf contingency --table 30,10 15,25                               a word a row
"""


class ContingencyOptions(Settings):
    """The sampling scheme, the prior, and the two columns of categories."""

    counts: CountsKey
    errors: ErrorsKey
    rows: OneName | None = key(None, "the column whose values are the table's rows", Flag("A"))
    columns: OneName | None = key(None, "the one whose values are its columns", Flag("B"))
    fixed: Fixed = key(
        "rows", "the totals that the design set", Flag("rows|columns|total|none|both")
    )
    concentration: Finite = key(
        1, "of the prior: a higher one expects a weaker association", Flag("A"), ge=1, le=1e6
    )
    alternative: Alternative = key(
        "two-sided", "a 2 x 2 table's odds ratio, compared with 1", Flag("two-sided|greater|less")
    )
    levels: dict[Name, Listed[Name]] = key(
        {}, "the order of the categories: Arm=drug,placebo", Flag("A=a,b", "+", pairs=list)
    )

    @property
    def side(self) -> int:
        return Region.of(self.alternative).side


class ContingencySettings(TableSettings):
    """A table of two of a file's columns, or a typed one."""

    test: Literal["contingency"] = "contingency"
    options: KeysOf[ContingencyOptions]
    table: TypedTable | None = key(
        None, "the counts, row by row", Flag("N,N", "+", group="from counts, without FILE")
    )

    @property
    def roles(self) -> Roles:
        row, column = UNNAMED
        factors = [self.options.rows or row, self.options.columns or column]
        return Roles.of_cases(factors, self.options.counts if self.table is None else COUNT)

    def typed(self) -> pd.DataFrame:
        return as_rows(as_frame(self.table), self.roles.factors)

    @property
    def level_orders(self) -> Mapping[str, list[str]]:
        return self.options.levels

    @property
    def applicable(self) -> list[type[Route]]:
        # With both margins fixed there is only a finite sum, and nothing for Stan to integrate.
        return [Exact, InR] if self.options.fixed == "both" else [Exact, Bridge, InR]

    def conflicts(self) -> Iterator[str]:
        if (self.source.data is None) == (self.table is None):
            yield "give either a file with its rows and columns, or a table."
        if self.source.data and not (self.options.rows and self.options.columns):
            yield "rows and columns must each name a column of categories."
        if self.table is not None and (self.options.counts or self.options.levels):
            yield "counts and levels apply only to a file."
        yield from self.typed_conflicts()
        yield from super().conflicts()

    def screen(self, table: UncheckedTable) -> list[str]:
        if self.independent:
            return []
        self.analysis(table.roles, table.data)  # a column of no categories is the plainer fault
        return screen_cases(table, self._command_for_clusters)

    def analysis(self, roles: Roles, data: Dataset) -> CrossTable:
        options, tally = self.options, Tally.of(data.frame, roles)
        return CrossTable(
            tally, options.fixed, options.concentration, options.side, Errors(options.errors), data
        )

    def _command_for_clusters(self, tally: Tally, subject: str) -> str:
        groups, outcome = tally.factors
        formula = "{} ~ factor({}) + (1 | {})".format(
            *map(in_formula, (outcome.name, groups.name, subject))
        )
        words = command("glm", self.source, [formula])
        if tally.is_raw and len(outcome) == 2:
            return f"{words} (a model of the log odds)."
        return f"{words} (once each case has a row, and the outcome has two values)."


KIND = Kind(ContingencySettings, "the exact Bayes factor for a table of counts", _EXAMPLES)
