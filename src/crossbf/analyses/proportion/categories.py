"""Goodness of fit: do the categories of one outcome have the chances that were stated?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.shared.guarded import Guarded
from crossbf.checks.guard import Guard, Method
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.tables import ScoreTest, log_bf_of_shares, scale_of
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import listed
from crossbf.data.tally import Tally
from crossbf.engines.contingency import shares_of_rows
from crossbf.engines.effect_size import INTERVAL
from crossbf.engines.shares import log_bf_of_fit
from crossbf.errors import InputError
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.numerics.arrays import Value, log_average
from crossbf.records import Tested, inconclusive
from crossbf.report import figures, tables, wording
from crossbf.report.plots import posterior_plot
from crossbf.report.report import Plot, Table
from crossbf.results.result import Result

_MOST_IN_WORDS = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class GoodnessOfFitResult(Result):
    """The evidence against the stated chances.

    `shares` has a row a category: its `outcome`, `count`, `expected` chance and estimated one.
    """

    claim: str
    shares: pd.DataFrame

    @property
    def tested(self) -> list[Tested]:
        return [Tested("fit", self.claim, self.log_bf10, self.error)]

    def excluding_null(self) -> list[str]:
        lower, upper = self.shares["lower"], self.shares["upper"]
        return [] if self.shares["expected"].between(lower, upper).all() else ["fit"]

    @property
    def tables(self) -> list[Table]:
        def show() -> list[tables.TextTable]:
            columns = {
                "Outcome": self.shares["outcome"],
                "Count": self.shares["count"].map("{:,}".format),
                "Under M0": self.shares["expected"].map("{:.3g}".format),
            }
            return [tables.text_table("Chances", columns | tables.interval_columns(self.shares))]

        return [Table("shares", "Each category's count and chance.", lambda: self.shares, show)]

    def passage(self) -> apa.Passage:
        method = [
            f"We ran a Bayesian multinomial test of goodness of fit (N = {self.n_used:,}), with a "
            f"{self.prior}.",
            *self._on_the_rows,
        ]
        each = "; ".join(
            f"{apa.interval(estimate, bounded=True)}, for {outcome} ({count:,} observed, "
            f"{expected * self.n_used:,.1f} expected)"
            for outcome, count, expected, *estimate in self.shares.itertuples(index=False)
        )
        each = "those in the table" if len(self.shares) > _MOST_IN_WORDS else each
        results = (
            f"There was {wording.evidence_about(self.log_bf10, self.claim)}, "
            f"{apa.factor(self.log_bf10)}. The estimated chances were {each}."
        )
        return self.with_guard(apa.Passage(method, [results], self.notes, self.error))


class Categories(Guarded):
    """An outcome's counts, with chances in the `stated` ratios. A named category may not occur."""

    def __init__(
        self,
        stated: Sequence[float] | Mapping[str, float],
        tally: Tally,
        errors: Errors,
        data: Dataset,
    ) -> None:
        self.errors = errors
        self.tally, self.data, (self.outcome,) = tally, data, tally.factors
        levels = self.outcome.levels
        if not isinstance(stated, Mapping):
            # A file does not say in which order the user thinks of its categories.
            if len(stated) != len(levels) or (data.columns and len(set(stated)) > 1):
                raise InputError(
                    f"p needs a number for each of {listed(levels)}. For a column, name them, as "
                    f"in --p {levels[0]}=3 ... (in a config or Python, a mapping)."
                )
            stated = dict(zip(levels, stated, strict=True))
        if unstated := [level for level in levels if level not in stated]:
            raise InputError(f"p gives no chance to {listed(unstated)}.")
        self.chances = pd.Series(stated) / sum(stated.values())
        self.counts = pd.Series(tally.table(), levels).reindex(list(stated), fill_value=0)

    def classical_result(self) -> GoodnessOfFitResult:
        return self._result_of(*log_bf_of_fit(self.counts.to_numpy(), self.chances.to_numpy()))

    def guarded_result(self, classical: Result, guard: Guard[Self]) -> Result:
        return self._result_of(*guard.robust[0]) if guard.is_robust else classical

    @property
    def robust(self) -> ScoreTest:
        return ScoreTest(self.counts.to_numpy())

    @property
    def method(self) -> Method:
        scale = math.sqrt(2) * scale_of(1)  # the length of a difference of two logs
        return Method(
            "a prior that also expects small departures",
            ("Johnson, 2005",),
            "The robust test of goodness of fit works from Pearson's \u03c7²",
            (
                "The robust test had an even mixture of that prior and a Cauchy prior with scale "
                f"{scale:.3g} on each log odds.",
            ),
        )

    def test_robustly(self, fit: ScoreTest, multiple: float) -> list[Value]:
        """Under an even mixture of the two priors, since the score test is weak in sparse data."""
        chances = self.chances.to_numpy()
        both = (test(fit.counts, chances) for test in (log_bf_of_fit, log_bf_of_shares))
        value, error = log_average(*both)
        return [(float(value), float(error))]

    def _result_of(self, log_bf10: float, error: float) -> GoodnessOfFitResult:
        counts, chances = self.counts.to_numpy(), self.chances.to_numpy()
        table = pd.DataFrame(
            {"outcome": self.counts.index, "count": counts.astype(int), "expected": chances}
        )
        table[INTERVAL] = shares_of_rows(counts[None], 1)[0]
        null = "the stated chances" if np.ptp(chances) else "equal chances"
        of = f" in {self.outcome.name}" if self.data.columns else ""
        return GoodnessOfFitResult(
            log_bf10=log_bf10,
            error=error,
            model="any chances",
            against=null,
            claim=f"a departure from {null}{of}",
            prior="uniform Dirichlet prior on the chances, concentration 1",
            n_used=int(counts.sum()),
            n_dropped=self.tally.n_dropped,
            remarks=(*self.data.methods, *self.data.remarks, *inconclusive(log_bf10)),
            analysis=self,
            shares=table,
        )

    @property
    def headline(self) -> Comparison:
        chances = Term("chances", (self.outcome.name,), Prior(1.0))
        model = Model(self.bare_result.model, self.outcome.name, (chances,))
        return Comparison("fit", model, model.without(chances, name=self.bare_result.against))

    def plots(self) -> list[Plot]:
        table = self.result.shares
        names = [f"{row.outcome} ({row.expected:.1%} expected)" for row in table.itertuples()]
        shown = (
            table[["count"]].to_numpy(),
            table[INTERVAL].to_numpy()[:, None],
            names,
            ["all cases"],
        )
        return [
            posterior_plot(lambda: figures.shares(*shown), title="Each category's estimated chance")
        ]
