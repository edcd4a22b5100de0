"""The settings of a kind that analyses a table, and the steps that they all take with it."""

import shlex
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from crossbf.analyses.keys.analysis import AnalysisSettings
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits import Exact
from crossbf.checks.frequencies import refuse_frequencies
from crossbf.checks.groupings import IdColumn
from crossbf.checks.independence import (
    linear_model,
    refuse_paired_columns,
    remarks_on_clusters,
    with_grouping,
)
from crossbf.data.advice import ANY_FILE, command, layout_flags
from crossbf.data.counted import as_cases, without_totals
from crossbf.data.dataset import SIMULATED, Dataset, UncheckedTable, from_frame, with_transform
from crossbf.data.source import MAX_LOOKS, File, ReplicatedFile, Responses, Roles, Size
from crossbf.errors import InputError
from crossbf.model.effects import all_terms
from crossbf.model.factors import is_nominal, is_ordered, with_levels
from crossbf.model.formula import INTERCEPT, Formula, Group
from crossbf.report.report import Report
from crossbf.results.result import Result
from crossbf.settings import Flag, KeysOf, Listed, Settings, key

if TYPE_CHECKING:
    from crossbf.replicates.studies import PlannedStudies


class TableSettings(AnalysisSettings):
    """The settings of a kind that analyses a table, and has an exact route.

    `source` says where the table comes from, and `options` what is asked of it. A kind names the
    class of each, and supplies `roles`, `screen` and `analysis`.
    """

    source: KeysOf[File]
    options: KeysOf[Settings]
    independent: bool = key(False, "no other column groups the rows, whatever it suggests", Flag())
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

    @abstractmethod
    def screen(self, table: UncheckedTable) -> list[str]:
        """Run the kind's checks of a table. Each stops the analysis, or may add a remark."""

    @abstractmethod
    def analysis(self, roles: Roles, data: Dataset) -> ExactAnalysis:
        """Return the analysis of these columns of the data."""

    @property
    def level_orders(self) -> Mapping[str, list[str]]:
        """The order of the levels, for each factor whose order the user gave."""
        return self.source.levels if isinstance(self.source, Responses) else {}

    def roles_in_file(self) -> Roles:
        """Return the roles by which to read the file. A formula's depend on what that holds."""
        return self.roles

    def typed(self) -> pd.DataFrame:
        """Return the table that the keys themselves hold, for a kind that takes one."""
        raise NotImplementedError

    def formula_of(self, roles: Roles) -> Formula:
        """State the analysis as a formula, for the check of its rows and for its advice."""
        fixed = (*all_terms(roles.factors), *((name,) for name in roles.covariates))
        groups = (Group((name,), (INTERCEPT,)) for name in (roles.subject, roles.item) if name)
        return Formula(roles.response, fixed, tuple(groups), frozenset(roles.factors))

    def flags_for(self, roles: Roles, grouping: str, within: list[str]) -> list[str]:
        """Return the flags that allow for a grouping, if the kind has any.

        `within` are the predictors that vary in its clusters, which averaging would lose.
        """
        return [] if roles.subject or within else ["--subject", grouping]

    def advice_for(self, roles: Roles, grouping: IdColumn, within: list[str]) -> str:
        """Say how to allow for a grouping: by the kind's own flags, or else by a formula."""
        if grouping.is_complete and (flags := self.flags_for(roles, grouping.name, within)):
            instead = " in place of the present --between" if "--within" in flags else ""
            advice = f"Use {shlex.join(flags)}{instead} (the same in a config or Python)."
        else:
            words = [with_grouping(self.formula_of(roles), grouping.name).text]
            words += layout_flags(self.source)
            advice = f"Use {command('glm', self.source, words)} (the same in a config or Python)."
        if grouping.is_complete and set(within) & set(roles.between):
            advice += " If each group numbers its own people, first give each an ID of their own."
        return advice

    def remarks_on_clusters(self, table: UncheckedTable) -> list[str]:
        """Stop if an unused column shows that rows or subjects are not independent."""
        if self.independent:
            return []
        roles, others = table.roles, table.unused()
        if roles.across_columns and not roles.subject:
            refuse_paired_columns(table.data.frame, roles)
        formula = self.formula_of(roles)
        if others.empty and len(formula.groups) < 2:
            return []
        responses = [name for name in roles.measures if name not in formula.predictors]
        model, used = linear_model(table.data.frame, responses, formula)
        is_averaged = bool(roles.subject) and not (roles.within or roles.item)
        others = others if others.empty else others[used]
        return remarks_on_clusters(model, others, partial(self.advice_for, roles), is_averaged)

    def input_files(self) -> list[Path]:
        return self.source.paths()

    def load(self) -> Dataset:
        """Simulate the table, take it from the keys, or read it and screen it."""
        if isinstance(self.source, Responses) and self.source.simulate:
            from crossbf.data.simulate import simulate

            simulated = Dataset(simulate(self.source.simulate, self.roles), (SIMULATED,))
            return self.in_order(simulated, self.roles)
        if self.source.data is None:
            return Dataset(self.typed())
        from crossbf.data.reading.layouts import read_file

        roles = self.roles_in_file()
        reading = read_file(self.source, self._with_counts(roles))
        table = UncheckedTable(roles, reading.dataset, reading.nominal, lambda: reading.others)
        return self._screened(table)

    def planned_studies(self) -> "PlannedStudies":
        """Return the studies that `replicates` are drawn from."""
        from crossbf.analyses.shared.cell_studies import CellStudies

        assert isinstance(self.source, Responses)
        assert self.source.simulate is not None
        return CellStudies(
            self.source.simulate,
            self.roles,
            lambda frame: self.open(self.in_order(Dataset(frame), self.roles)),
        )

    def _with_counts(self, roles: Roles) -> Roles:
        return replace(roles, counts=roles.counts or self.source.counts)

    def in_order(self, data: Dataset, roles: Roles) -> Dataset:
        """Put the factors' levels in the order that the settings give."""
        return replace(data, frame=with_levels(data.frame, self.level_orders, roles.factors))

    def _screened(self, table: UncheckedTable) -> Dataset:
        """A kind whose roles name the counts takes them as they are. Any other gets the cases."""
        roles, counts = table.roles, self._with_counts(table.roles).counts
        if counts and self.looks and not self.source.order_by:
            raise InputError(
                "looks need a row a case or order_by: counts do not say who came first."
            )
        if counts:
            table = without_totals(table, counts, self.source)
            table = table if roles.counts else as_cases(table, counts)
        elif not (self.independent or roles.of_studies or self.source.weights != "stop"):
            refuse_frequencies(table)
        table = replace(table, data=self.in_order(table.data, roles))
        return replace(table.data, remarks=(*table.data.remarks, *self.screen(table)))

    def open(self, data: Dataset) -> ExactAnalysis:
        return self.analysis(self.roles, data)

    def report(self, analysis: ExactAnalysis, data: Dataset) -> Report:
        """Return the report of the analysis that these `data` opened, with any looks."""
        return self._with_looks(analysis.result, self.roles, data, self.open).report

    def analyse_frame(self, frame: pd.DataFrame, roles: Roles) -> Result:
        """Return the result for a caller's own table, with any looks."""
        data, open_data = self.load_frame(frame, roles), partial(self.analysis, roles)
        return self._with_looks(open_data(data).result, roles, data, open_data)

    def _with_looks(
        self,
        result: Result,
        roles: Roles,
        data: Dataset,
        open_data: Callable[[Dataset], ExactAnalysis],
    ) -> Result:
        if not self.looks:
            return result
        from crossbf.questions.looks import Looks

        def tests_of(so_far: Dataset) -> pd.DataFrame:
            then = result if so_far is data else open_data(so_far).result
            tests = then.tests.filter(["response", "effect", "log_bf10", "bf10", "error"])
            claims = [test.claim for test in then.tested]
            return tests.assign(claim=claims, errors="robust" if then.classical else "classical")

        looks = Looks(self.looks, self.source.order_by, roles, data, tests_of)
        return replace(result, interim=looks)

    @classmethod
    def for_frame(cls, arguments: Mapping[str, object]) -> Self:
        """Make settings from the `locals()` of a function that is handed its table.

        There is no file to check the keys against, so only the options can conflict.
        """
        settings = cls.parsed(cls.keys_among(arguments) | {"data": ANY_FILE})
        for conflict in settings.options.all_conflicts():
            raise InputError(conflict)
        return settings

    def load_frame(self, frame: pd.DataFrame, roles: Roles) -> Dataset:
        """Take a caller's own table, and screen it."""
        read = self._with_counts(roles)
        data, frame = from_frame(frame, read), frame.rename(columns=str)
        data = with_transform(data, roles.measures, self.source.transform)
        nominal = [name for name in roles.names if is_nominal(frame[name])]
        unordered = frame.attrs.get("nominal", ())  # as crossbf.read found them in the file
        nominal += [name for name in roles.names if name in unordered and is_ordered(frame[name])]
        table = UncheckedTable(roles, data, nominal, lambda: frame.drop(columns=read.names))
        return self._screened(table)

    def conflicts(self) -> Iterator[str]:
        source, names = self.source, self._with_counts(self.roles).names
        is_design = isinstance(source, ReplicatedFile) and source.replicates
        if is_design and self.routes not in (None, [Exact.name]):
            yield "replicates of a design take only the exact route."
        for name in names:
            if names.count(name) > 1:
                yield f"{name!r} is named twice; a column can have only one role."
        if self.looks and source.data is None:
            yield "looks need a data file."
        if source.counts and self.roles.of_studies:
            yield "counts does not apply to studies."
        yield from super().conflicts()

    def typed_conflicts(self) -> Iterator[str]:
        """Say which keys of a file do not apply, for a kind whose table can be `typed`."""
        if self.source.transform:
            yield f"transform does not apply to the test {self.test}."
        yield from self.conflicts_without_file()

    def conflicts_without_file(self) -> Iterator[str]:
        """Name the keys of a file that were given although there is none."""
        for name, field in File.flat_keys().items():
            if self.source.data is None and getattr(self.source, name) != field.default:
                yield f"{name} applies only to a file."
