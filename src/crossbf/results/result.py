"""The result of an analysis, from whichever route, and the report that is made of it."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.checks.assumptions import Assumption
from crossbf.checks.guard import Guard
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.errors import InputError, suggestion
from crossbf.numerics.arrays import saturating_exp
from crossbf.records import BayesFactor, Tested, error_in_words, format_bf, is_against
from crossbf.report import figures, wording
from crossbf.report.report import Plot, Report, Table
from crossbf.report.sizes import NO_SIZE, Size, unbroken
from crossbf.report.tables import NOT_TO_REPORT, TextTable, group_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from crossbf.questions.looks import Looks

_MOST_IN_OVERVIEW = 28
_IN_JSON = (
    *("model", "against", "log_bf10", "bf10", "bf01", "error"),
    *("prior", "n_used", "n_dropped", "remarks"),
)


class Analysed(Protocol):
    """What a result needs of the analysis that it came from."""

    data: Dataset

    @property
    def groups(self) -> Groups | None: ...

    def plots(self) -> list[Plot]: ...


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(BayesFactor):
    """The Bayes factors of an analysis, with its words, tables and figures.

    A kind provides `tested`, `sizes` and `passage`, and may extend `clauses`, `facts`, `tables` and
    `values`. `analysis` is None where there are no data, as for a published statistic.

    `guard` has the robust tests, where there are any. If those are reported, `classical` is the
    same analysis with errors="classical". `weighed` has the terms that a formula might have
    omitted. `interim` has the tests at earlier looks, if those were asked for. `condition` ends
    each finding, where the model is not the plain one.
    """

    main_table: ClassVar[str] = "descriptives"

    prior: str
    n_used: Any
    n_dropped: int = 0
    condition: str = ""
    analysis: Analysed | None = field(default=None, compare=False)
    weighed: tuple[Assumption, ...] = ()
    guard: Guard | None = field(default=None, compare=False)
    classical: "Result | None" = field(default=None, compare=False)
    interim: "Looks | None" = field(default=None, compare=False)

    @property
    @abstractmethod
    def tested(self) -> list[Tested]:
        """The numbers behind each of the findings."""

    @property
    def clauses(self) -> list[str]:
        """The evidence on each of `tested`, in words."""
        return [wording.evidence_about(test.log_bf10, test.claim) for test in self.tested]

    @property
    def findings(self) -> list[str]:
        """The conclusions, a sentence each. Where there are several, each has its Bayes factor."""
        numbers = (f": BF10 = {wording.either_way(test.log_bf10)}" for test in self.tested)
        return self._stated([number if self.basis else "" for number in numbers])

    def _stated(self, numbers: Sequence[str]) -> list[str]:
        return [
            wording.sentence(clause) + number + self.condition + self.aside(place)
            for place, (clause, number) in enumerate(zip(self.clauses, numbers, strict=True))
        ]

    def overview(self) -> list[list[str]]:
        """Return each test's words, Bayes factor and estimate, unless the findings count many."""
        if len(self.tested) > max(_MOST_IN_OVERVIEW, len(self.findings)):
            return []
        words = self._stated([""] * len(self.tested))
        return [
            [finding, unbroken(apa.factor(test.log_bf10)), size]
            for finding, test, size in zip(words, self.tested, self.sizes_as_text, strict=True)
        ]

    @property
    def sizes_as_text(self) -> list[str]:
        """Each test's estimate, for the `overview`."""
        return [size.in_a_table for size in self.sizes]

    @abstractmethod
    def passage(self) -> apa.Passage:
        """Write the method and the results, for a paper."""

    def aside(self, place: int) -> str:
        """Return what the sentence on one of `tested` must add, such as a row that decides it."""
        return self.guard.asides[place] if self.guard else ""

    def excluding_null(self) -> Collection[str]:
        """Name the effects in `tested` for which a stated interval leaves out the null value."""
        return ()

    @property
    def has_predictions(self) -> bool:
        """Whether a prior has a side or a place, so that a large effect too can miss it."""
        return False

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """The `remarks`, and one on evidence against an effect whose interval shows one."""
        denied = [test for test in self.tested if is_against(test.log_bf10)]
        shown = set(self.excluding_null() if denied else ())
        if not (small := [test.claim for test in denied if test.effect in shown]):
            return self.remarks
        how = "other" if self.has_predictions else "smaller"
        return (*self.remarks, wording.not_as_expected(small if self.basis else (), how))

    def with_guard(self, passage: apa.Passage) -> apa.Passage:
        """Add to a passage whether its conclusions held under the robust test."""
        effects = [test.effect for test in self.tested]
        return self.guard.completed(passage, effects) if self.guard else passage

    @property
    def _on_the_rows(self) -> list[str]:
        """The method's sentences on what was done to the rows, and on those that were left out."""
        methods = self.analysis.data.methods if self.analysis else ()
        return [*methods, *wording.left_out(self.n_dropped)]

    @property
    def _is_of_ranks(self) -> bool:
        return bool(self.analysis and self.analysis.data.is_ranked)

    def as_jasps(self, table: TextTable) -> TextTable:
        """Label a table of JASP's, which keeps classical errors when the tests do not."""
        if self.classical is None:
            return table
        title = f"{table['title']}, with classical errors"
        return table | {"title": title, "advice": NOT_TO_REPORT}

    @property
    def sizes(self) -> list[Size]:
        """The estimate that goes with each of `tested`."""
        return [NO_SIZE] * len(self.tested)

    @property
    def basis(self) -> str | None:
        """What the findings rest on, if that is not `log_bf10`."""
        return None

    @property
    def facts(self) -> dict[str, str]:
        """Short labelled lines on the models and the error."""
        models = {} if self.basis else {"M1": self.model, "M0": self.against}
        error = self.tests["error"].max() if self.basis else self.error
        robust = {"Check": self.guard.fact()} if self.guard else {}
        return models | {"Prior": self.prior, "Error": error_in_words(error)} | robust

    @property
    def tables(self) -> list[Table]:
        """The tables besides `tests`, in the order in which they are shown."""
        return []

    def show_tests(self) -> list[TextTable]:
        """Return `tests` as text, where the findings alone would not do."""
        return []

    def values(self) -> dict[str, Any]:
        """Return the numbers that JSON has beside the tables."""
        values = {name: getattr(self, name) for name in _IN_JSON}
        if self.classical:
            values["classical"] = self.classical.as_json()
        if (rows := self.measured) is None or self.groups is None:
            return values
        # These count rows of the file, also when the test counts pairs.
        values |= {"n_used": rows.n_used, "n_dropped": rows.n_dropped}
        return values | {"read": self.read, "groups": self.groups.to_dict("records")}

    def plots(self) -> list[Plot]:
        """List the figures that the result can draw."""
        return self.analysis.plots() if self.analysis else []

    @property
    def tests(self) -> pd.DataFrame:
        """A row a finding: `effect`, `log_bf10`, `bf10` and `error`.

        Where there are robust tests, it also has `log_bf10_classical` and `log_bf10_robust`.
        """
        rows = [
            (test.effect, log_bf10, saturating_exp(log_bf10), error)
            for test in self.tested
            # An array of published statistics has a value each.
            for log_bf10, error in zip(np.ravel(test.log_bf10), np.ravel(test.error), strict=True)
        ]
        table = pd.DataFrame(rows, columns=["effect", "log_bf10", "bf10", "error"])
        if self.guard is None:
            return table
        # A formula that gained a slope is already not the classical one.
        is_extended = self.classical is not None and not self.guard.is_robust
        classical = {test.effect: test.log_bf10 for test in (self.classical or self).tested}
        return table.assign(
            log_bf10_classical=table["effect"].map(classical),
            log_bf10_robust=table["log_bf10"]
            if is_extended
            else [log_bf for log_bf, _ in self.guard.robust],
        )

    @property
    def looks(self) -> pd.DataFrame:
        """A row for each look and effect: `n`, the test at that size, and its `errors`."""
        if self.interim is None:
            raise InputError("This analysis has no looks. Give it their sample sizes, as looks.")
        return self.interim.frame

    @property
    def all_assumptions(self) -> list[Assumption]:
        """Those that were weighed."""
        return [*self.weighed, *(self.guard.assumptions if self.guard else ())]

    @property
    def assumptions(self) -> pd.DataFrame:
        """A row an assumption that was weighed: `assumption`, `log_bf` against it, and `kept`."""
        rows = [
            (assumption.name, assumption.log_bf, assumption.kept)
            for assumption in self.all_assumptions
        ]
        return pd.DataFrame(rows, columns=["assumption", "log_bf", "kept"])

    @property
    def measured(self) -> Groups | None:
        """The measurements that were analysed. Counts and published statistics have none."""
        return self.analysis.groups if self.analysis else None

    @property
    def read(self) -> dict[str, str]:
        """Short labelled lines on the columns, the design and the rows that were analysed."""
        lines = {}
        if self.analysis and self.analysis.data.columns:
            lines["Read"] = self.analysis.data.columns
        if measured := self.measured:
            lines |= {"Design": measured.design, "Rows": measured.account}
        return lines

    @property
    def groups(self) -> pd.DataFrame | None:
        """Each group's n, mean, SD and range."""
        return self.measured.described.dropna(subset="group") if self.measured else None

    @property
    def descriptives(self) -> TextTable | None:
        """What was observed, as a table to read."""
        return group_table(self.measured) if self.measured else None

    @property
    def report(self) -> Report:
        """All that is shown of the result."""
        return self.report_with(self.notes)

    def report_with(self, remarks: Sequence[str]) -> Report:
        """Return that report, with these remarks."""
        caption = "The Bayes factor of each finding."
        tests = Table("tests", caption, lambda: self.tests, self.show_tests)
        caption = "The log Bayes factor against each assumption that was weighed."
        weighed = [Table("assumptions", caption, lambda: self.assumptions)]
        looks = [self.interim.table] if self.interim else []
        return Report(
            findings=self.findings,
            factors=None if self.basis else wording.both_factors(self.log_bf10),
            basis=self.basis,
            facts=self.facts,
            read=self.read,
            remarks=remarks,
            tables=[tests, *self.tables, *(weighed if self.all_assumptions else ()), *looks],
            descriptives=self.descriptives,
            main_table=self.main_table,
            overview=self.overview,
            values=self.values,
            passage=self._whole_passage,
            plots=self.plots,
        )

    def _whole_passage(self, **follow_ups: Any) -> apa.Passage:
        passage = self.passage(**follow_ups)
        return self.interim.completed(passage) if self.interim else passage

    def summary(self, **follow_ups: Any) -> str:
        """Return the method and the results in words, for a paper.

        Parameters
        ----------
        **follow_ups
            For a linear model, any of `means`, `hypotheses`, `posthoc`, `simple_effects` and `at`,
            as a config gives them.
        """
        return str(self._whole_passage(**follow_ups))

    def plot(self, name: str = "posterior", ax: "Axes | None" = None) -> "Figure":
        """Draw one of the report's figures, in any Matplotlib axes `ax`, and return its figure."""
        plots = {plot.name: plot for plot in self.plots()}
        if name not in plots:
            hint = suggestion(name, plots) if plots else ""
            raise InputError(f"This result has no figure {name!r}. {hint}".strip())
        return plots[name].draw() if ax is None else figures.in_axes(ax, plots[name].draw)

    def as_json(self) -> dict[str, Any]:
        """Return what --json prints."""
        return self.report.as_json()

    def __repr__(self) -> str:
        return self.report.as_text()

    def _repr_html_(self) -> str:
        report = self.report
        if report.findings:
            return report.as_html()
        numbers = self.to_frame().to_html(index=False, float_format="{:.4g}".format, na_rep="")
        return report.as_html() + numbers


def report_of_arrays(result: Result) -> Report:
    """Show a result whose numbers are arrays. Many tests have no one finding."""
    factors = np.array2string(result.log_bf10, formatter={"float": lambda v: format_bf(float(v))})
    facts = {"M1": result.model, "M0": result.against, "Prior": result.prior}
    return Report(findings=[], factors=f"BF10 = {factors}", facts=facts)


@dataclass(frozen=True, repr=False, kw_only=True)
class Batch(Result):
    """Bayes factors alone. `log_bf10`, `bf10` and `error` have an entry for each data set."""

    @property
    def tested(self) -> list[Tested]:
        return [Tested(self.model, self.model, self.log_bf10, self.error)]

    @property
    def findings(self) -> list[str]:
        return []

    def passage(self) -> apa.Passage:
        raise InputError("A summary needs a single data set, not an array of them.")

    @property
    def report(self) -> Report:
        return report_of_arrays(self)
