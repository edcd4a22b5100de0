"""McNemar's question: is an outcome as common on one occasion as on another, in the same people?

Those who answered alike say nothing about that. Among those who changed, it is the test of a
proportion against one half, with a uniform prior.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from crossbf import apa
from crossbf.analyses.contingency.typed import UNNAMED
from crossbf.analyses.proportion.analysis import Successes
from crossbf.analyses.proportion.result import ProportionResult
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import listed
from crossbf.data.tally import Tally, is_yes
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.shares import paired_difference
from crossbf.errors import InputError
from crossbf.model.priors import CLAIMS, Region
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import Floats
from crossbf.records import Tested
from crossbf.report import wording
from crossbf.report.sizes import Size, UpToOne

_OCCASION = re.compile(r"before|after|pre|post|baseline|follow ?up|(t|time|wave|visit) ?\d+")


def refuse_occasions(tally: Tally) -> None:
    """Stop at two columns with the same two categories, whose names differ only in their time."""
    names = [re.sub(r"[\W_]+", " ", factor.name.casefold()) for factor in tally.factors]
    (first, second), (rows, columns) = (_OCCASION.subn("", name) for name in names), tally.factors
    if first == second and first[1] and len(rows) == 2 and {*rows.levels} == {*columns.levels}:
        raise InputError(
            f"{rows.name!r} and {columns.name!r} seem to be the same people on two occasions. They "
            "are then associated even if nothing changed. To test for a change, set paired. To "
            "test whether the one predicts the other, set independent."
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class PairedResult(ProportionResult):
    """The evidence that a share changed, with its `risk_difference`: the rows' minus the columns'.

    `successes`, `n` and `effect_size` are about those who changed. `table` has everyone.
    """

    table: Floats
    outcome: str
    occasions: tuple[str, str]

    @cached_property
    def risk_difference(self) -> EffectSize:
        return paired_difference(self.table + 1)

    @property
    def _difference(self) -> str:
        return "the share of {} in {} minus that in {}".format(self.outcome, *self.occasions)

    @property
    def tested(self) -> list[Tested]:
        claim = (
            f"a difference between {' and '.join(self.occasions)} in the share of {self.outcome}"
        )
        return [Tested(self.effect, claim, self.log_bf10, self.error)]

    @property
    def evidence(self) -> str:
        if not self.side:
            return wording.evidence_about(self.log_bf10, self.tested[0].claim)
        claims = CLAIMS[self.side], "0"
        return wording.evidence_that(
            self.log_bf10, self._difference, claims, self.log_bf_other_side
        )

    @property
    def sizes(self) -> list[Size]:
        return [UpToOne(" minus ".join(self.occasions), *self.risk_difference)]

    @property
    def _observed(self) -> str:
        (first, second), counts = self.occasions, self.table
        shares = counts[0].sum() / counts.sum(), counts[:, 0].sum() / counts.sum()
        return (
            f"{shares[0]:.1%} in {first} and {shares[1]:.1%} in {second}; {counts[0, 1]:,.0f} "
            f"pairs had it only in {first}, and {counts[1, 0]:,.0f} only in {second}"
        )

    @property
    def facts(self) -> dict[str, str]:
        facts = {name: text for name, text in super().facts.items() if name != "Chance"}
        return facts | {"RD": f"{self.risk_difference}: {self._difference}", "Seen": self._observed}

    def values(self) -> dict[str, Any]:
        return super().values() | {"risk_difference": self.risk_difference.as_json()}

    def passage(self) -> apa.Passage:
        method = [
            f"We ran a {'one' if self.side else 'two'}-sided Bayesian McNemar test (N = "
            f"{self.n_used:,} pairs), with a {self.prior}.",
            "The estimate had a Dirichlet prior on the four cells, with concentration 1.",
            *self._on_the_rows,
        ]
        estimate = f"{self._difference} was estimated as {apa.interval(self.risk_difference, True)}"
        results = (
            f"The observed share of {self.outcome} was {self._observed}. There was "
            f"{self.evidence}, {apa.factor(self.log_bf10)}. "
            f"{wording.unrestricted(estimate, self.side)}"
        )
        return apa.Passage(method, [results], self.notes, self.error)


class Paired(Successes):
    """The pairs that differ. A success has the first outcome in the rows alone."""

    def __init__(self, pairs: Tally, side: int, data: Dataset) -> None:
        rows, columns = pairs.factors
        levels = tuple(
            sorted(dict.fromkeys([*rows.levels, *columns.levels]), key=is_yes, reverse=True)
        )
        if len(levels) != 2:
            raise InputError(
                "paired needs the same two outcomes in the rows and in the columns. These have "
                f"{listed(rows.levels)}; and {listed(columns.levels)}."
            )
        first, second = (
            replace(f, levels=levels, codes=np.array(list(map(levels.index, f.levels)))[f.codes])
            for f in pairs.factors
        )
        self.pairs, differ = replace(pairs, factors=(first, second)), first.codes != second.codes
        if not pairs.weights[differ].any():
            raise InputError("No pair differs, so there is no change whose direction to test.")
        changed: dict[str, Any] = {"weights": pairs.weights[differ], "rows": pairs.rows[differ]}
        tally = replace(pairs, factors=(first.take(np.flatnonzero(differ)),), **changed)
        super().__init__(Prior(1.0, (Region.on_side(side),)), 0.5, tally, levels[0], data)

    @cached_property
    def result(self) -> PairedResult:
        first, second = (factor.name for factor in self.pairs.factors)
        outcome = self.success
        if [first, second] == UNNAMED:
            first, second = "the rows", "the columns"
            outcome = "the first outcome" if outcome.isdigit() else outcome
        fields = self.fields_about(f"the chance that a pair that differs has {outcome} in {first}")
        fields |= {
            "prior": "uniform beta(1, 1) prior on the chance that a change has one direction",
            "n_used": int(self.pairs.weights.sum()),
            "tally": self.pairs,
        }
        return PairedResult(
            **fields, table=self.pairs.table(), outcome=outcome, occasions=(first, second)
        ).with_advice()
