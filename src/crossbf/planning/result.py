"""A plan: the chances of each outcome, with the effect and without."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf import __version__, apa
from crossbf.numerics.arrays import Floats
from crossbf.planning.designs import StudyDesign
from crossbf.planning.settings import PlanSettings
from crossbf.records import Printable
from crossbf.report import figures, tables
from crossbf.report.wording import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVES = ["effect_for_m1", "effect_for_m0", "null_for_m1", "null_for_m0"]
_CITED = "Schönbrodt & Wagenmakers, 2018"
_ROOT_ACCURACY = 1e-6


@dataclass(frozen=True)
class SideChances:
    """The chances of evidence for M1 and for M0. `error` is the largest standard error of a chance.

    `final_n` has the chance of ending at each n.
    """

    for_m1: float
    for_m0: float
    error: float
    final_n: pd.Series

    @classmethod
    def of(cls, looks: list[int], stops: Floats, studies: int | None) -> "SideChances":
        """Sum up the chances of stopping for M1 and for M0, which have a row for each look.

        `studies` is the number that were simulated, or None if the chances are exact.
        """
        chances = np.append(stops.sum(axis=0), max(1 - stops.sum(), 0))
        error = (
            math.sqrt(max(*chances * (1 - chances), 1 / studies) / studies)
            if studies
            else _ROOT_ACCURACY
        )
        ending = stops.sum(axis=1) + chances[2] * (np.array(looks) == looks[-1])
        return cls(
            float(chances[0]),
            float(chances[1]),
            error,
            pd.Series(ending, pd.Index(looks, name="n")),
        )

    @property
    def inconclusive(self) -> float:
        return max(1 - self.for_m1 - self.for_m0, 0.0)

    @property
    def mean_n(self) -> float:
        return float(np.average(self.final_n.index, weights=self.final_n))

    def n_at(self, share: float) -> int:
        """The n by which this share of studies has ended."""
        return int((self.final_n.cumsum() >= share).idxmax())

    def as_json(self) -> dict[str, float]:
        names = ("for_m1", "for_m0", "inconclusive", "mean_n", "error")
        sizes = {"median_n": self.n_at(0.5), "n_80": self.n_at(0.8)}
        return {name: getattr(self, name) for name in names} | sizes


@dataclass(frozen=True, repr=False)
class StudyPlan(Printable):
    """A study's `n`, with the chances if there is the assumed `effect`, and under the `null`.

    `n` is a group's size or, for a sequential design, the first and the last.
    """

    n: int | tuple[int, int]
    effect: SideChances
    null: SideChances
    settings: PlanSettings
    design: StudyDesign
    curves: Callable[[], pd.DataFrame]

    @property
    def truths(self) -> dict[str, SideChances]:
        """Each outcome, by what it assumes."""
        return {self.design.assumed: self.effect, "there is no effect": self.null}

    @property
    def _sampling(self) -> str:
        if isinstance(self.n, int):
            return f"{self.n:,} {self.design.counted}"
        step = self.settings.step
        more = f"{step:,} more" if step > 1 else "further one"
        if self.design.has_groups:
            more += " a group"
        return (
            f"{self.n[0]:,} {self.design.counted}, then test after every {more}, and stop at the "
            f"first evidence or at {self.n[1]:,}"
        )

    @property
    def _rule(self) -> str:
        one, zero = self.settings.threshold[0], self.settings.threshold[-1]
        for_m1, for_m0 = self.design.claims
        return (
            f"BF₁₀ ≥ {one:g} will count as evidence that {for_m1}, and BF₀₁ ≥ {zero:g} as evidence "
            f"that {for_m0}."
        )

    def summary(self) -> str:
        """Return the design in words, for a preregistration."""
        sentences = [
            f"We will collect {self._sampling}. We will use a Bayesian {self.design.analysis} "
            f"with a {self.design.prior}.",
            self._rule,
        ]
        for truth, chances in self.truths.items():
            sizes = ""
            if self.settings.is_sequential:
                each = " per group" if self.design.has_groups else ""
                sizes = (
                    f"; the mean final n{each} is {chances.mean_n:,.0f}, "
                    f"and 80% end by {chances.n_at(0.8):,}"
                )
            sentences.append(
                f"If {truth}, the chance of evidence for an effect is {percent(chances.for_m1)}, "
                f"against one {percent(chances.for_m0)}, and for neither "
                f"{percent(chances.inconclusive)}{sizes}."
            )
        how = "were computed exactly"
        if self.settings.is_sequential:
            error = 100 * max(self.effect.error, self.null.error)
            how = (
                f"were estimated from {self.settings.studies:,} simulated studies each (standard "
                f"error at most {error:.2g} percentage points)"
            )
        sentences.append(
            f"The chances assume {self.design.assumptions}, and {how} with crossbf "
            f"{__version__} ({_CITED})."
        )
        return f"{' '.join(sentences)}\n\nReferences\n{apa.REFERENCES[_CITED]}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row with the effect, and one without."""
        return pd.DataFrame(
            [{"truth": name} | chances.as_json() for name, chances in self.truths.items()]
        )

    @property
    def table(self) -> tables.TextTable:
        frame = self.to_frame()
        names = {"For M1": "for_m1", "For M0": "for_m0", "Neither": "inconclusive"}
        columns = {"If": frame["truth"]} | {k: frame[v].map(percent) for k, v in names.items()}
        if self.settings.is_sequential:
            columns |= {"Mean n": frame["mean_n"].map("{:,.1f}".format)}
            columns |= {"Median n": frame["median_n"], "80% end by": frame["n_80"]}
        return tables.text_table("The chances of evidence", columns)

    def plot(self, name: str = "chances") -> "Figure":
        """Draw the chances against n, as a Matplotlib figure."""
        if name != "chances":
            return super().plot(name)
        marked = self.n if isinstance(self.n, int) else None
        return figures.chances(self.curves(), list(self.truths), marked, self.design.has_groups)

    def as_json(self) -> dict[str, Any]:
        outcomes = {"effect": self.effect, "null": self.null}
        return {"n": self.n} | {
            name: chances.as_json() | {"final_n": chances.final_n.to_dict()}
            for name, chances in outcomes.items()
        }

    def _lines(self) -> list[str]:
        return [f"Collect {self._sampling}.", self._rule, self.design.prior]

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), tables.as_text(self.table)])
