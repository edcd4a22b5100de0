"""A design's chances of compelling and of misleading evidence, from its replicates."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf import __version__, apa
from crossbf.errors import InputError
from crossbf.replicates.studies import PlannedStudies
from crossbf.report import figures, tables
from crossbf.report.report import Plot, Report, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CITED = "Schönbrodt & Wagenmakers, 2018"
_OUTCOMES = ("compelling", "misleading", "inconclusive")


class Chances:
    """Each effect's chances at each size, from the `replicates` of some planned studies.

    `threshold` has the Bayes factor that counts as evidence, or one for an effect and one against.
    """

    def __init__(
        self, studies: PlannedStudies, replicates: pd.DataFrame, threshold: Sequence[float]
    ) -> None:
        self.studies, self.replicates = studies, replicates
        self.count = replicates["replicate"].nunique()
        self.threshold_for, self.threshold_against = threshold[0], threshold[-1]
        self._truths = {truth.claim: truth for truth in studies.truths}

    def to_frame(self) -> pd.DataFrame:
        """Return a row an effect and size: whether the effect exists, and each outcome's chance.

        The outcomes are `compelling`, `misleading`, `inconclusive` and `stopped`, and add up to 1.
        """
        return self._table.copy()

    def summary(self) -> str:
        """Return the design and its chances at the largest size in words, for a preregistration."""
        return str(self._passage())

    def plot(self, name: str = "chances", ax: "Axes | None" = None) -> "Figure":
        """Draw the chances against the size, in any Matplotlib axes `ax`, and return the figure."""
        if name != "chances":
            raise InputError(f"A plan has no figure {name!r}, but only 'chances'.")
        return self._draw() if ax is None else figures.in_axes(ax, self._draw)

    def __repr__(self) -> str:
        return self.report.as_text()

    def _repr_html_(self) -> str:
        return self.report.as_html()

    @cached_property
    def report(self) -> Report:
        """All that is shown of the design."""
        account = self.studies.account
        every_row = "A row a replicate, size and effect."
        each_size = "Each effect's chances at each size."
        caption = (
            "Evidence is compelling if it reaches the threshold on the true side, and "
            "misleading if on the other. Bars are two Monte Carlo errors."
        )
        return Report(
            findings=self._findings(),
            basis=self._rule,
            read={"Design": account.design},
            remarks=self._remarks,
            tables=[
                Table("replicates", every_row, lambda: self.replicates),
                Table("chances", each_size, self.to_frame, self._show_chances),
            ],
            descriptives=account.true_values,
            passage=self._passage,
            plots=lambda: [Plot("chances", "The design", caption, self._draw)],
        )

    @cached_property
    def _table(self) -> pd.DataFrame:
        log_bf10 = self.replicates["log_bf10"]
        exists = self.replicates["effect"].map(lambda claim: self._truths[claim].exists)
        for_m1 = log_bf10 >= math.log(self.threshold_for)
        for_m0 = log_bf10 <= -math.log(self.threshold_against)
        outcomes = self.replicates[["effect", "n"]].assign(
            exists=exists,
            compelling=for_m1.where(exists, for_m0),
            misleading=for_m0.where(exists, for_m1),
            inconclusive=log_bf10.notna() & ~(for_m1 | for_m0),
            stopped=log_bf10.isna(),
        )
        shares = outcomes.groupby(["effect", "n", "exists"], sort=False).mean().reset_index()
        table = shares.set_index("effect").loc[list(self._truths)].reset_index()
        for outcome in ("compelling", "misleading"):
            # A chance of zero is uncertain by about one replicate.
            variance = np.maximum(table[outcome] * (1 - table[outcome]), 1 / self.count)
            place = list(table).index(outcome) + 1
            table.insert(place, f"error_{outcome}", np.sqrt(variance / self.count))
        return table

    @property
    def _sides(self) -> pd.Series:
        """Each row's effect, named with the side that is true."""
        return np.where(self._table["exists"], "For ", "Against ") + self._table["effect"]

    def _percent(self, chance: float) -> str:
        """Word a chance. What never happened gets its upper bound, with 95% confidence."""
        bound = math.ceil(1000 * (1 - 0.05 ** (1 / self.count))) / 1000
        if 1e-9 < chance < 1 - 1e-9:
            return f"{chance:.1%}"
        return f"under {bound:.1%}" if chance < 0.5 else f"over {1 - bound:.1%}"

    def _findings(self, names_size: bool = True) -> list[str]:
        """Write a sentence for each effect, at the largest size."""
        largest, findings = self.studies.sizes[-1], []
        opening = f"With {largest.words}, if" if names_size else "If"
        for row in self._table[self._table["n"] == largest.label].itertuples():
            truth = self._truths[row.effect]
            article = "an" if truth.effect.startswith(("effect", "interaction")) else "a"
            there, side = (article, "for") if truth.exists else ("no", "against")
            findings.append(
                f"{opening} there is {there} {truth.effect}, the chance of compelling evidence "
                f"{side} it is {self._percent(row.compelling)}, and of misleading evidence "
                f"{self._percent(row.misleading)}"
            )
            opening = "If"
        return findings

    @property
    def _rule(self) -> str:
        return (
            f"Evidence counts from a Bayes factor of {self.threshold_for:g} for an effect, or "
            f"{self.threshold_against:g} against."
        )

    @property
    def _remarks(self) -> list[str]:
        studies = self.replicates.drop_duplicates(["replicate", "n"])
        reasons = studies["stopped"][studies["log_bf10"].isna()]
        if reasons.empty:
            return list(self.studies.account.remarks)
        stopped = apa.Remark(
            f"Of all {len(studies):,} simulated studies, {len(reasons):,} could not be analysed, "
            "and count as giving no evidence.",
            f"The commonest reason was this: {reasons.mode()[0]}",
        )
        return [stopped, *self.studies.account.remarks]

    def _show_chances(self) -> list[tables.TextTable]:
        table = self._table
        outcomes = [*_OUTCOMES, "stopped"] if table["stopped"].any() else _OUTCOMES
        columns: dict[str, Any] = {"Evidence": self._sides, "n": table["n"]}
        columns |= {name.capitalize(): table[name].map(self._percent) for name in outcomes}
        errors = table[["error_compelling", "error_misleading"]].max(axis=1)
        columns["Error"] = errors.map("{:.1%}".format)
        return [tables.text_table("The chances at each size", columns)]

    def _draw(self) -> "Figure":
        by_label = {size.label: size for size in self.studies.sizes}
        sizes = [by_label[label] for label in self._table["n"]]
        curves = self._table.assign(
            n=[size.x for size in sizes], series=[size.series for size in sizes], effect=self._sides
        )
        return figures.design_chances(curves, self.studies.account.counted)

    def _passage(self) -> apa.Passage:
        account, (*others, largest) = self.studies.account, self.studies.sizes
        studies = "studies of each size" if others else "such studies"
        error = self._table[["error_compelling", "error_misleading"]].max(axis=None)
        points = math.ceil(1000 * error) / 10
        method = [
            *([] if others else [f"Our study will have {largest.words}."]),
            f"We simulated {self.count:,} {studies} ({_CITED}), with {account.design}.",
            *account.assumed,
            f"Each study was analysed in crossbf {__version__} ({account.prior}).",
            *filter(None, [account.basis]),
            self._rule,
            f"Monte Carlo errors are at most {points:g} percentage points.",
        ]
        results = [f"{finding}." for finding in self._findings(names_size=bool(others))]
        results += [fact for remark in self._remarks for fact in apa.facts_of(remark)]
        return apa.PlainPassage(method, [" ".join(results)], (), error, [_CITED])
