"""The keys of a kind that analyses a table, and the checks that its data must pass."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BeforeValidator

from crossbf.analyses.keys.analysis import AnalysisSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Exact
from crossbf.data.dataset import SIMULATED, Dataset, UncheckedTable, from_frame
from crossbf.data.source import MAX_LOOKS, File, Responses, Roles, Size
from crossbf.model.factors import is_nominal, with_levels
from crossbf.report.report import Report
from crossbf.settings import Flag, Listed, Name, Settings, key

# `crossbf init` has one flag for the keys of one name, and other kinds take a list under it.
OneName = Annotated[
    Name, BeforeValidator(lambda given: given[0] if _is_list_of_one(given) else given)
]


class TableOptions(Settings):
    """What a kind does with a table, whether that came from a file or from a caller."""

    independent: bool = key(
        False, "the rows are different subjects, whatever another column suggests", Flag()
    )

    @abstractmethod
    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        """Return the analysis of these columns of the data."""

    def linear_models(self, roles: Roles) -> list[Roles]:
        """State the analysis as responses on factors and covariates, for the checks of its data."""
        return [roles]

    def subject_flags(self, roles: Roles) -> list[str]:
        """Return the flags that make a command take the subject that these roles name."""
        return ["--subject", str(roles.subject)]

    @abstractmethod
    def screen(self, table: UncheckedTable) -> list[str]:
        """Run the kind's checks of a table. Each stops the analysis, or may add a remark."""

    def screened(self, table: UncheckedTable) -> Dataset:
        """Return the data, once they have passed those checks."""
        return replace(table.data, remarks=(*table.data.remarks, *self.screen(table)))

    def remarks_on_clusters(self, table: UncheckedTable) -> list[str]:
        """Stop if rows that are taken as different subjects seem not to be."""
        if table.roles.subject or self.independent:
            return []
        from crossbf.checks.independence import remarks_on_clusters

        # Rows and subjects are compared under one model, whatever each would choose.
        classical = self.model_copy(update={"errors": "classical"})
        return remarks_on_clusters(classical, table.roles, table.data, table.unused())

    def of_frame(
        self, frame: pd.DataFrame, roles: Roles, levels: Mapping[str, list[str]]
    ) -> ExactAnalysis:
        """Return the analysis of a caller's own table."""
        data, frame = from_frame(frame, roles, levels), frame.rename(columns=str)
        nominal = [name for name in roles.names if is_nominal(frame[name])]
        data = self.screened(
            UncheckedTable(roles, data, nominal, lambda: frame.drop(columns=roles.names))
        )
        return self.analysis(roles, data)


class SlopeKeys(Settings):
    """The key of a kind that fits slopes, and so stops at columns of categories."""

    continuous: Listed[Name] = key(
        [], "columns that get a slope, though they look like categories", Flag("X", "+")
    )


class TableSettings(AnalysisSettings, TableOptions, File):
    """The keys of a kind that reads a table, and has an exact route."""

    looks: Listed[Size] = key(
        [],
        "also test at these sample sizes; one number is a step",
        Flag("N", "+"),
        max_length=MAX_LOOKS,
    )

    @property
    @abstractmethod
    def roles(self) -> Roles:
        """The columns that are analysed, by the part that each plays."""

    def open(self, data: Dataset) -> ExactAnalysis:
        return self.analysis(self.roles, data)

    def report(self, analysis: ExactAnalysis, data: Dataset) -> Report:
        """Return the report of the analysis that these `data` opened, with any table of looks."""
        report = analysis.result.report
        if not self.looks:
            return report
        from crossbf.questions.looks import table_of_looks

        def tests_of(so_far: Dataset) -> pd.DataFrame:
            result = self.analysis(self.roles, so_far).result
            tests = result.tests.filter(["response", "effect", "log_bf10", "bf10", "error"])
            return tests.assign(errors="robust" if result.classical else "classical")

        looks = table_of_looks(self.looks, self.order_by, self.roles, data, tests_of)
        return replace(report, tables=[*report.tables, looks])

    def input_files(self) -> list[Path]:
        return self.paths()

    def load(self) -> Dataset:
        """Read the table, and check it."""
        from crossbf.data.reading.layouts import read_file

        reading = read_file(self, self.roles)
        data = self._in_order(reading.dataset)
        return self.screened(
            UncheckedTable(self.roles, data, reading.nominal, lambda: reading.others)
        )

    def _in_order(self, data: Dataset) -> Dataset:
        """Put the factors' levels in the order that the settings give."""
        return data

    def conflicts(self) -> Iterator[str]:
        names = self.roles.names
        for name in names:
            if names.count(name) > 1:
                yield f"{name!r} is named twice; a column can have only one role."
        if self.looks and self.data is None:
            yield "looks need a data file."


class ResponseSettings(TableSettings, Responses):
    """The keys of a kind with one response in groups or conditions, which can be simulated."""

    def conflicts(self) -> Iterator[str]:
        if self.replicates and self.routes not in (None, [Exact.name]):
            yield "replicates of a design take only the exact route."

    def load(self) -> Dataset:
        from crossbf.data.simulate import simulate

        if self.simulate is None:
            return super().load()
        return self._in_order(Dataset(simulate(self.simulate, self.roles), (SIMULATED,)))

    def _in_order(self, data: Dataset) -> Dataset:
        return replace(data, frame=with_levels(data.frame, self.levels, self.roles.factors))


def _is_list_of_one(given: object) -> bool:
    return isinstance(given, list) and len(given) == 1


class TypedOrFile(TableSettings):
    """Without `data`, the table comes from the kind's own keys, and is audited like any other."""

    @abstractmethod
    def typed(self) -> pd.DataFrame:
        """Return the table that the keys hold, with the columns that `roles` name."""

    def load(self) -> Dataset:
        return Dataset(self.typed()) if self.data is None else super().load()

    def conflicts(self) -> Iterator[str]:
        if self.transform:
            yield f"transform does not apply to the test {self.test}."
        for name, field in File.model_fields.items():
            if self.data is None and getattr(self, name) != field.default:
                yield f"{name} applies only to a file."
