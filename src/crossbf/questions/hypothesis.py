"""The evidence for one hypothesis about the means of a design's cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.engines.effect_size import INTERVAL, EffectSize
from crossbf.numerics.arrays import saturating_exp
from crossbf.records import Printable
from crossbf.report import sizes, wording


@dataclass(frozen=True, repr=False)
class Hypothesis(Printable):
    """A hypothesis's `verdict`, and its evidence against each rival.

    An order's `equality` is the strongest rival in which its means are equal, and `effects` names
    the terms that would make them differ.
    `estimate` is that of a single contrast, in the data's units after any `transform`.
    `estimated` names it. `errors` says whether the evidence is "classical" or "robust".
    """

    text: str
    log_bf_full: float
    error: float
    log_bf_null: float
    error_null: float
    log_bf_complement: float | None
    error_complement: float | None
    equality: str | None
    log_bf_equality: float | None
    error_equality: float | None
    estimate: EffectSize | None
    effects: Sequence[str] = ()
    estimated: str = "the contrast"
    transform: str | None = None
    errors: str = "classical"

    @property
    def _weakest(self) -> tuple[str, float]:
        """The rival that it beats by least. Never the null, which any other effect would beat."""
        rivals = [("the unconstrained model", self.log_bf_full)]
        if self.log_bf_complement is not None:
            rivals = [("its complement", self.log_bf_complement)]
        # A complement excludes "no difference", so without any effect one of the two would win.
        if self.log_bf_equality is not None:
            rivals.append((f"the equality {self.equality}", self.log_bf_equality))
        return rivals[np.argmin([log_bf for _, log_bf in rivals])]

    @property
    def rival(self) -> str:
        """What the verdict compares it with."""
        return self._weakest[0]

    @property
    def log_bf_rival(self) -> float:
        """The log Bayes factor behind the verdict."""
        return self._weakest[1]

    @property
    def verdict(self) -> str:
        scale = " about the reciprocals" if self.transform == "inverse" else ""  # they swap signs
        evidence = wording.evidence_about(self.log_bf_rival, f"the hypothesis {self.text}{scale}")
        return f"{evidence}, compared with {self.rival}"

    @property
    def in_overview(self) -> list[str]:
        """Its row among a study's findings."""
        name = f"contrast ({self.transform} scale)" if self.transform else "contrast"
        size = sizes.Size(name, *self.estimate) if self.estimate else sizes.NO_SIZE
        factor = sizes.unbroken(apa.factor(self.log_bf_rival))
        return [wording.sentence(self.verdict), factor, size.in_a_table]

    def summary(self) -> str:
        """Return the verdict in words, for a paper."""
        how = " with robust errors" if self.errors == "robust" else ""
        sentence = f"There was {self.verdict}, {apa.factor(self.log_bf_rival)}{how}"
        if estimate := self.estimate:
            sentence += f"; {sizes.with_ratio(self.estimated, estimate, self.transform)}"
        return f"{sentence}."

    def to_frame(self) -> pd.DataFrame:
        """Return one row, with every comparison."""
        log_bfs = {
            "full": self.log_bf_full,
            "null": self.log_bf_null,
            "complement": self.log_bf_complement,
            "equality": self.log_bf_equality,
        }
        row = {f"bf_{rival}": saturating_exp(np.float64(value)) for rival, value in log_bfs.items()}
        numbers = {name: value for name, value in vars(self).items() if name != "errors"}
        row |= {name: v for name, v in numbers.items() if name.startswith(("log_bf", "error"))}
        estimate = self.estimate or (None, None, None)
        row |= dict(zip(INTERVAL, estimate, strict=True))
        row["log_bf_verdict"] = self.log_bf_rival
        table = pd.DataFrame([row], dtype=float)
        table.insert(0, "hypothesis", self.text)
        table.insert(1, "verdict", self.verdict)
        return table.assign(errors=self.errors)

    def _lines(self) -> list[str]:
        lines = [f"{wording.sentence(self.verdict)}: BF = {wording.either_way(self.log_bf_rival)}"]
        if estimate := self.estimate:
            lines.append(f"Estimate of {self.estimated}: {estimate}")
        return lines
