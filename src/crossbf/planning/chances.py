"""A design's chances of compelling and of misleading evidence, from its replicates."""

import math
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from crossbf import __version__, apa
from crossbf.data.descriptives import listed
from crossbf.planning.replicates import DesignSweep, size_label
from crossbf.report import figures, tables
from crossbf.report.report import Plot, Report, Table

_CITED = "Schönbrodt & Wagenmakers, 2018"
_OUTCOMES = ("compelling", "misleading", "inconclusive")


class Chances:
    """The summary of a design's `replicates`, which have the sweep's `COLUMNS`."""

    def __init__(self, sweep: DesignSweep, replicates: pd.DataFrame) -> None:
        self.sweep, self.replicates, self.population = sweep, replicates, sweep.population
        self.count = replicates["replicate"].nunique()
        self.threshold_for, self.threshold_against = np.broadcast_to(sweep.source.threshold, 2)
        example = sweep.analysis(1, sweep.sizes[0])
        self.example = example.result
        claims = (test.claim for test in self.example.tested)
        self.truths = dict(zip(claims, example.truths_in(self.population), strict=True))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row an effect and size: whether the effect exists, and each outcome's chance."""
        log_bf10 = self.replicates["log_bf10"]
        sides = self.replicates.assign(
            for_m1=log_bf10 >= math.log(self.threshold_for),
            for_m0=log_bf10 <= -math.log(self.threshold_against),
        )
        cells = sides.groupby(["effect", "n"], sort=False)
        shares = cells[["for_m1", "for_m0"]].mean().loc[list(self.truths)].reset_index()
        exists = shares["effect"].map(lambda claim: self.truths[claim].exists)
        for_m1, for_m0 = shares["for_m1"], shares["for_m0"]
        table = shares[["effect", "n"]].assign(exists=exists)
        for outcome, chance in (
            ("compelling", for_m1.where(exists, for_m0)),
            ("misleading", for_m0.where(exists, for_m1)),
        ):
            # A chance of zero is uncertain by about one replicate.
            variance = np.maximum(chance * (1 - chance), 1 / self.count) / self.count
            table[outcome], table[f"error_{outcome}"] = chance, np.sqrt(variance)
        return table.assign(inconclusive=1 - (for_m1 + for_m0))

    @property
    def curves(self) -> pd.DataFrame:
        """The table with n as a number, and each effect named with the side that is true."""
        sizes = {size_label(size): np.mean(size) for size in self.sweep.sizes}
        table = self.table
        names = np.where(table["exists"], "For ", "Against ") + table["effect"]
        return table.assign(n=table["n"].map(sizes), effect=names)

    @property
    def report(self) -> Report:
        """All that is shown of the design."""
        cells, means = self._true_means
        factors = ", ".join(self.population.roles.factors)
        every_row = "A row a replicate, size and effect."
        each_size = "Each effect's chances at each size."
        return Report(
            findings=self._findings,
            basis=self._rule,
            read={"Design": self._design},
            tables=[
                Table("replicates", every_row, lambda: self.replicates),
                Table("chances", each_size, lambda: self.table, self._show_chances),
            ],
            descriptives=tables.text_table("The true means", {f"{factors} ": cells, "Mean": means}),
            passage=self._passage,
            plots=self._plots,
        )

    @property
    def _n_groups(self) -> int:
        return self.population.shape[0]

    def _percent(self, chance: float) -> str:
        """Word a chance. What never happened is below three in so many, with 95% confidence."""
        bound = min(math.ceil(3000 / self.count) / 1000, 1)
        if 1e-9 < chance < 1 - 1e-9:
            return f"{chance:.1%}"
        return f"under {bound:.1%}" if chance < 0.5 else f"over {1 - bound:.1%}"

    def _size_in_words(self, size: int | list[int]) -> str:
        if np.size(size) > 1:
            return f"groups of {size_label(size)}"
        subjects = f"{np.ravel(size)[0]:,} subjects"
        return f"{subjects} in each of {self._n_groups} groups" if self._n_groups > 1 else subjects

    @property
    def _findings(self) -> list[str]:
        """A sentence for each effect, at the largest size."""
        largest, findings = self.sweep.sizes[-1], []
        for row in self.table[self.table["n"] == size_label(largest)].itertuples():
            truth = self.truths[row.effect]
            there, side = ("an", "for") if truth.exists else ("no", "against")
            findings.append(
                f"With {self._size_in_words(largest)}, if there is {there} {truth.effect}, the "
                f"chance of compelling evidence {side} it is {self._percent(row.compelling)}, "
                f"and of misleading evidence {self._percent(row.misleading)}"
            )
        return findings

    @property
    def _rule(self) -> str:
        return (
            f"Evidence counts from a Bayes factor of {self.threshold_for:g} for an effect, or "
            f"{self.threshold_against:g} against."
        )

    @property
    def _design(self) -> str:
        population, roles = self.population, self.population.roles
        factors = "; ".join(
            f"{name} ({listed(levels)}) {'within' if name in roles.within else 'between'} subjects"
            for name, levels in zip(roles.factors, population.levels, strict=True)
        )
        design = f"{factors}; normal data with an SD of {population.sd:g}"
        if roles.within:
            design += f" and a correlation of {population.correlation:g} between a subject's cells"
        return design

    @property
    def _true_means(self) -> tuple[list[str], list[str]]:
        """Each cell's name, and its mean as text."""
        cells = [", ".join(cell) for cell in product(*self.population.levels)]
        return cells, [f"{mean:g}" for mean in self.population.means.flat]

    def _show_chances(self) -> list[tables.TextTable]:
        columns: dict[str, Any] = {"Evidence": self.curves["effect"], "n": self.table["n"]}
        columns |= {name.capitalize(): self.table[name].map(self._percent) for name in _OUTCOMES}
        return [tables.text_table("The chances at each size", columns)]

    def _plots(self) -> list[Plot]:
        caption = (
            "Evidence is compelling if it reaches the threshold on the true side, and "
            "misleading if on the other. Bars are two Monte Carlo errors."
        )

        def draw() -> Any:
            return figures.design_chances(self.curves, self._n_groups > 1)

        return [Plot("chances", "The design", caption, draw)]

    def _passage(self) -> apa.Passage:
        means = "; ".join(
            f"{mean} for {cell if self.population.is_named else f'level {cell}'}"
            for cell, mean in zip(*self._true_means, strict=True)
        )
        method = [
            f"We simulated {self.count:,} studies of each size ({_CITED}), with {self._design}.",
            f"The cell means were {means}.",
            f"Each was analysed in crossbf {__version__} ({self.example.prior}).",
        ]
        if len(self.truths) > 1 and self.example.basis:
            method.append(self.example.basis)
        error = self.table["error_compelling"].max()
        points = math.ceil(1000 * error) / 10
        method += [self._rule, f"Monte Carlo errors are at most {points:g} percentage points."]
        results = " ".join(f"{finding}." for finding in self._findings)
        return apa.PlainPassage(method, [results], (), error, [_CITED])
