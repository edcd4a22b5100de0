"""A contingency table's keys."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal

import pandas as pd

from crossbf.analyses.contingency.analysis import CrossTable, RiskMargins
from crossbf.analyses.contingency.paired import Paired, refuse_occasions
from crossbf.analyses.contingency.typed import COUNT, UNNAMED, TypedTable, as_frame, as_rows
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.common import ErrorsKey, OneName
from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Bridge, Exact, InR, Route
from crossbf.checks.counts import screen_cases
from crossbf.checks.frequencies import IF_SINGLE_CASES
from crossbf.checks.robust.rules import Errors
from crossbf.data.advice import command, in_formula, is_in_a_file
from crossbf.data.dataset import Dataset, UncheckedTable
from crossbf.data.source import Roles
from crossbf.data.tally import Tally
from crossbf.engines.contingency import Fixed
from crossbf.errors import InputError
from crossbf.model.priors import Alternative, Region
from crossbf.settings import (
    Distinct,
    Finite,
    Flag,
    KeysOf,
    Listed,
    Name,
    Number,
    Pair,
    Settings,
    key,
)

_EXAMPLES = """\
The rows are the groups, and the columns the outcomes. With --alternative greater, M1 says that the
first row has the higher share of the first column.

examples:
  crossbf contingency data.csv --rows Arm --columns Outcome             a row a case
  crossbf contingency cells.csv --rows Arm --columns Outcome --counts n a row a cell
  crossbf contingency table.csv --wide                                  a finished table
  crossbf contingency --table 30,10 15,25                               a word a row
  crossbf contingency data.csv --rows Before --columns After --paired   McNemar's question
"""


class ContingencyOptions(Settings):
    """The sampling scheme, the prior, and the two columns of categories."""

    errors: ErrorsKey
    rows: OneName | None = key(None, "the column whose values are the table's rows", Flag("A"))
    columns: Distinct[Name] = key(
        [], "the one whose values are its columns; or several that hold counts", Flag("B", "+")
    )
    fixed: Fixed = key(
        "rows", "the totals that the design set", Flag("rows|columns|total|none|both")
    )
    concentration: Finite = key(
        1,
        "the prior's concentration: a higher one expects a weaker association",
        Flag("A"),
        ge=1,
        le=1e6,
    )
    alternative: Alternative = key(
        "two-sided", "a 2 x 2 table's odds ratio, compared with 1", Flag("two-sided|greater|less")
    )
    paired: bool = key(False, "rows and columns are two occasions: did the share change?", Flag())
    equivalence: Pair[Number] | None = key(
        None, "an interval null for the risk difference, as shares", Flag(("LOW", "HIGH"), 2)
    )
    levels: dict[Name, Listed[Name]] = key(
        {}, "the order of the categories: Arm=drug,placebo", Flag("A=a,b", "+", pairs=list)
    )

    @property
    def side(self) -> int:
        return Region.of(self.alternative).side

    def conflicts(self) -> Iterator[str]:
        if self.paired and (self.equivalence or self.fixed != "rows" or self.concentration != 1):
            yield "paired takes no equivalence, fixed or concentration."
        if self.paired and self.errors == "robust":
            yield "paired has no robust errors."
        if self.equivalence:
            ends = [end for end in self.equivalence if not math.isinf(end)]
            if not (self.equivalence[0] < self.equivalence[1] and ends and max(map(abs, ends)) < 1):
                yield (
                    "equivalence must be a lower margin and then a higher one, as shares: -0.1 for "
                    "ten points. One may be inf."
                )
            if self.side or self.fixed == "both":
                yield "equivalence takes no alternative, and not fixed: both."


class ContingencySettings(TableSettings):
    """A table of two of a file's columns, or a typed one."""

    test: Literal["contingency"] = "contingency"
    options: KeysOf[ContingencyOptions]
    wide: bool = key(False, "the file is a finished table, with a column a category", Flag())
    table: TypedTable | None = key(
        None, "the counts, row by row", Flag("N,N", "+", group="from counts, without FILE")
    )

    @property
    def roles(self) -> Roles:
        rows, columns = self.options.rows, self.options.columns
        factors = [rows or UNNAMED[0], columns[0] if len(columns) == 1 else UNNAMED[1]]
        if not self.is_finished:
            return Roles.of_cases(factors, self.source.counts if self.table is None else COUNT)
        return Roles(
            [],
            between=factors,
            columns_with_labels=[rows] if rows else [],
            across_columns=factors[1:],
            columns=columns if len(columns) > 1 else None,
            counts=COUNT,
        )

    @property
    def is_finished(self) -> bool:
        """Whether the file has a column of counts for each category."""
        return self.wide or len(self.options.columns) > 1

    def typed(self) -> pd.DataFrame:
        return as_rows(as_frame(self.table), self.roles.factors)

    @property
    def level_orders(self) -> Mapping[str, list[str]]:
        return self.options.levels

    @property
    def applicable(self) -> list[type[Route]]:
        if self.options.equivalence:
            return [Exact]
        # With both margins fixed there is only a finite sum, and nothing for Stan to integrate.
        return [Exact, InR] if self.options.fixed == "both" else [Exact, Bridge, InR]

    def conflicts(self) -> Iterator[str]:
        if (self.source.data is None) == (self.table is None):
            yield "give either a file with its rows and columns, or a table."
        if self.source.data and not (
            self.is_finished or (self.options.rows and self.options.columns)
        ):
            yield (
                "rows and columns must each name a column of categories. For a finished table, "
                "with the categories across its top, use --wide (in a config, wide: true)."
            )
        if self.is_finished and (self.source.counts or self.source.order_by or self.looks):
            yield "a finished table takes no counts, order_by or looks."
        if self.table is not None and (self.options.levels or self.is_finished):
            yield "levels and wide apply only to a file."
        yield from self.typed_conflicts()
        yield from super().conflicts()

    def screen(self, table: UncheckedTable) -> list[str]:
        if self.independent or self.is_finished:
            return []
        self.analysis(table.roles, table.data)  # a column of no categories is the plainer fault
        self._refuse_finished(table)
        return screen_cases(table, self._command_for_clusters)

    def _refuse_finished(self, table: UncheckedTable) -> None:
        """Stop where a finished table's counts were named as if they were categories."""
        labels = table.data.frame[table.roles.factors].dropna().astype(str)
        are_counts = [column.str.fullmatch(r"\d+(\.0)?").all() for _, column in labels.items()]
        if any(are_counts) and any(column.is_unique for _, column in labels.items()):
            fitting = "pass the table itself, with the groups as its index."
            if is_in_a_file(self.source):
                fitting = (
                    f"use: {command('contingency', self.source.changed(counts=None), ['--wide'])}"
                )
            raise InputError(
                "Each row has a category of its own, so this seems to be a finished table, with "
                f"the categories across its top. {IF_SINGLE_CASES} Otherwise {fitting}"
            )

    def analysis(self, roles: Roles, data: Dataset) -> CrossTable | Paired:
        options, tally = self.options, Tally.of(data.frame, roles)
        if options.paired:
            return Paired(tally, options.side, data)
        if not self.independent:
            refuse_occasions(tally)
        if options.equivalence:
            margins = Region(*options.equivalence)
            return RiskMargins(
                tally, options.fixed, options.concentration, margins, Errors(options.errors), data
            )
        return CrossTable(
            tally, options.fixed, options.concentration, options.side, Errors(options.errors), data
        )

    def _command_for_clusters(self, tally: Tally, subject: str) -> str:
        groups, outcome = tally.factors
        formula = "{} ~ factor({}) + (1 | {})".format(
            *map(in_formula, (outcome.name, groups.name, subject))
        )
        words = command("glm", self.source, [formula])
        if len(outcome) == 2:
            return f"{words} (a model of the log odds)."
        return f"{words} (once the outcome has two values)."


KIND = Kind(ContingencySettings, "the exact Bayes factor for a table of counts", _EXAMPLES)
