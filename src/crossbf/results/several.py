"""The result of one analysis of several responses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.checks.assumptions import Assumption
from crossbf.numerics.arrays import saturating_exp
from crossbf.records import Tested, is_conclusive
from crossbf.report import tables
from crossbf.report.report import Table
from crossbf.report.sizes import Size
from crossbf.results import several_passage
from crossbf.results.result import Analysed, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class SeveralResults(Result):
    """The results of several responses, side by side.

    `results` has each response's own. `log_bf10` and `error` are arrays, in the same order.
    Each response is guarded by itself, so some may have robust errors.
    """

    results: dict[str, Any]
    main_table = "responses"

    @classmethod
    def of(cls, results: dict[str, Result], analysis: Analysed, n_used: int) -> Self:
        """Gather the results, which are by response."""
        first, classical = next(iter(results.values())), None
        if any(result.classical for result in results.values()):
            each = {name: result.classical or result for name, result in results.items()}
            classical = cls.of(each, analysis, n_used)
        return cls(
            log_bf10=np.array([result.log_bf10 for result in results.values()]),
            error=np.array([result.error for result in results.values()]),
            model=first.model,
            against=first.against,
            prior="; ".join(dict.fromkeys(result.prior for result in results.values())),
            n_used=n_used,
            remarks=several_passage.by_response(
                {name: result.remarks for name, result in results.items()}
            ),
            results=results,
            classical=classical,
            analysis=analysis,
        )

    @cached_property
    def _evidence(self) -> pd.DataFrame:
        rows = [
            {
                "response": name,
                "effect": test.claim,
                "log_bf10": test.log_bf10,
                "bf10": saturating_exp(test.log_bf10),
                "error": test.error,
                "n_used": result.n_used,
                "variances": "unequal" if result.has_unequal_variances else "equal",
                "errors": "robust" if result.classical else "classical",
                "log_bf10_classical": classical.log_bf10,
                "n": result.measured.sample.used,
            }
            for name, result in self.results.items()
            for test, classical in zip(
                result.tested, (result.classical or result).tested, strict=True
            )
        ]
        return pd.DataFrame(rows)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each response and effect, with its test and the estimate that `size` names."""
        return self._evidence.join(pd.DataFrame(self.sizes).rename(columns={"name": "size"}))

    @property
    def sizes(self) -> list[Size]:
        return [size for result in self.results.values() for size in result.sizes]

    @property
    def tested(self) -> list[Tested]:
        return [test for result in self.results.values() for test in result.tested]

    @property
    def tests(self) -> pd.DataFrame:
        return self.stacked(lambda result: result.tests)

    @property
    def all_assumptions(self) -> list[Assumption]:
        return [
            assumption for result in self.results.values() for assumption in result.all_assumptions
        ]

    @property
    def assumptions(self) -> pd.DataFrame:
        return self.stacked(lambda result: result.assumptions)

    def stacked(self, table_of: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
        """Stack one table of each response's result, with the response in a first column."""
        each = {name: table_of(result) for name, result in self.results.items()}
        table = pd.concat(each.values(), ignore_index=True)
        table = table.rename(columns={"response": tables.free_name("response", table.columns)})
        table.insert(0, "response", [name for name, part in each.items() for _ in part.index])
        return table

    def means(self, *factors: str | Sequence[str]) -> pd.DataFrame:
        """Estimate each response's means."""
        return self.stacked(lambda result: result.means(*factors))

    def hypotheses(self, texts: Sequence[str]) -> pd.DataFrame:
        """Weigh each hypothesis, for each response."""
        return self.stacked(lambda result: result.hypotheses(texts))

    def posthoc(self, factor: str) -> pd.DataFrame:
        """Test each pair of a factor's levels, for each response."""
        return self.stacked(lambda result: result.posthoc(factor))

    def simple_effects(self, factor: str, by: str) -> pd.DataFrame:
        """Test `factor` at each level of `by`, for each response."""
        return self.stacked(lambda result: result.simple_effects(factor, by))

    @property
    def findings(self) -> list[str]:
        findings = []
        for effect, rows in self._evidence.groupby("effect", sort=False):
            clear = rows[rows["log_bf10"].map(is_conclusive)]
            n_for, n_against = (clear["log_bf10"] > 0).sum(), (clear["log_bf10"] < 0).sum()
            findings.append(
                f"Of {len(rows)} responses, {n_for} give at least moderate evidence for "
                f"{effect}, {n_against} against it, and {len(rows) - len(clear)} are inconclusive"
            )
        for name, result in self.results.items():
            findings += (
                f"{name}: {finding}" for i, finding in enumerate(result.findings) if result.aside(i)
            )
        return findings

    @property
    def clauses(self) -> list[str]:
        return [
            f"for {name}, {clause}{result.condition}{result.aside(place)}"
            for name, result in self.results.items()
            for place, clause in enumerate(result.clauses)
        ]

    @property
    def basis(self) -> str:
        first = next(iter(self.results.values())).basis or ""
        alone = "Each response is tested alone, so some may stand out by chance: report all."
        return f"{alone} {first}".strip()

    @property
    def facts(self) -> dict[str, str]:
        return {"Prior": self.prior}

    @property
    def tables(self) -> list[Table]:
        """The overview, and each table that all responses have, stacked."""
        overview = Table(
            "responses",
            "Each response's Bayes factors.",
            lambda: self.table,
            lambda: [tables.response_table(self.table)],
        )
        each = [{table.name: table for table in result.tables} for result in self.results.values()]
        shared = [table for table in each[0].values() if all(table.name in pairs for pairs in each)]
        return [overview, *(self._stacked_table(table) for table in shared)]

    def _stacked_table(self, first: Table) -> Table:
        def own_table(result: Result) -> Table:
            return next(table for table in result.tables if table.name == first.name)

        def show() -> Iterator[tables.TextTable]:
            for response, result in self.results.items():
                for text in own_table(result).show():
                    yield text | {"title": f"{response}: {text['title']}"}

        make = partial(self.stacked, lambda result: own_table(result).make())
        return Table(first.name, first.caption, make, show if first.requested else list)

    def values(self) -> dict[str, Any]:
        each = [{"response": name} | result.as_json() for name, result in self.results.items()]
        return {"responses": each, "remarks": self.remarks}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each response and effect."""
        return self.table

    def plot(self, name: str = "overview", ax: "Axes | None" = None) -> "Figure":
        return super().plot(name, ax)

    def passage(self, **follow_ups: Any) -> apa.Passage:
        each = {name: result.passage(**follow_ups) for name, result in self.results.items()}
        return several_passage.joined(each, self.results, self.table)
