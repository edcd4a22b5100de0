"""The result of users' own programs, from the summary of their sweep over seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.audits import Bridge, Calibration
from crossbf.bridge.diagnostics import MAX_RHAT, MIN_ESS
from crossbf.engines.model_comparison import model_table
from crossbf.records import Tested
from crossbf.report import tables, wording
from crossbf.report.report import Table
from crossbf.results.sampled import SampledResult


@dataclass(frozen=True, repr=False, kw_only=True)
class SeveralPrograms(SampledResult):
    """The evidence among over two models. `compared` has each one's row against the first."""

    compared: pd.DataFrame

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a model, the best first. All are equally likely beforehand."""
        names = [self.against, *self.compared["model"]]
        log_bf10, error = (np.append(0, self.compared[name]) for name in ("log_bf10", "error"))
        table = model_table(names, log_bf10, error).assign(against=self.against)
        return table.sort_values("log_bf10", ascending=False, kind="stable", ignore_index=True)

    @property
    def tested(self) -> list[Tested]:
        return [Tested(r.model, r.model, r.log_bf10, r.error) for r in self.compared.itertuples()]

    @property
    def _against_the_rest(self) -> list[tuple[str, float]]:
        """The words for the best model against each other one, with that log Bayes factor."""
        return [
            (wording.evidence_for(-row.log_bf_best, row.best, row.model), -row.log_bf_best)
            for row in self.models.iloc[1:].itertuples()
        ]

    @property
    def findings(self) -> list[str]:
        if not self.is_reportable:
            return super().findings
        return [
            f"{wording.sentence(words)}: BF = {wording.either_way(log_bf)}"
            for words, log_bf in self._against_the_rest
        ]

    @property
    def basis(self) -> str:
        return "Each BF compares the best model with one of the others."

    @property
    def tables(self) -> list[Table]:
        def show() -> list[tables.TextTable]:
            text = tables.model_table(self.models)
            text["header"][1] = f"BF against {self.against}"
            return [text | {"advice": ""}]

        caption = "Each model against the first and the best, with its probability."
        return [Table("models", caption, lambda: self.models, show)] if self.is_reportable else []

    @property
    def _results(self) -> str:
        each = (
            f"There was {words}, BF = {apa.ratio(log_bf)}."
            for words, log_bf in self._against_the_rest
        )
        shares = (
            f"{apa.number(row.probability, bounded=True)} for {row.model}"
            if row.probability >= 0.005
            else f"below .01 for {row.model}"
            for row in self.models.itertuples()
        )
        return " ".join(
            [
                *each,
                f"From equal prior probabilities, the posterior ones were {apa.joined(shares)}.",
            ]
        )


def of_sweep(
    summary: pd.DataFrame,
    seeds: pd.DataFrame,
    settings: Mapping[str, Any],
    cmdstan: str | None,
    remarks: Sequence[str],
) -> SampledResult:
    """Make the result from the `summary` of the routes, and the table of all `seeds`."""
    compared = summary[summary["route"] == Bridge.name]
    first = next(compared.itertuples())
    calibrated = summary[summary["route"] == Calibration.name]
    fields: dict[str, Any] = {
        "log_bf10": first.log_bf10,
        "error": first.error,
        "model": first.model,
        "against": first.against,
        "reliable": bool((compared["verdict"] == "reference").all()),
        "remarks": tuple(remarks),
        "sampling": _on_sampling(seeds, settings, cmdstan),
        "checks": tuple(_on_calibration(row, settings) for row in calibrated.itertuples()),
    }
    return (
        SeveralPrograms(**fields, compared=compared)
        if len(compared) > 1
        else SampledResult(**fields)
    )


def _on_sampling(
    seeds: pd.DataFrame, settings: Mapping[str, Any], cmdstan: str | None
) -> tuple[str, ...]:
    sampler, passed = settings["sampler"], seeds.groupby("seed")["reliable"].all()
    software, further = f"CmdStan {cmdstan}" if cmdstan else "Stan", ""
    if settings["time_limit"]:
        further = (
            f", and more wherever the error would have been above {100 * settings['precision']:g}%"
        )
    fitted = (
        f"Each model was fitted in {software} with the No-U-Turn "
        f"sampler (Hoffman & Gelman, 2014), in {sampler['chains']} chains of {sampler['draws']:,} "
        f"draws after {sampler['warmup']:,} of warm-up{further}."
    )
    if passed.size < 2:
        return (fitted,)
    return fitted, (
        f"We repeated this with {passed.size:,} seeds, and averaged the log Bayes factors of the "
        f"{passed.sum():,} that passed the diagnostics, which included an R-hat below {MAX_RHAT} "
        f"and an effective sample size above {MIN_ESS}."
    )


def _on_calibration(row: Any, settings: Mapping[str, Any]) -> str:
    outcome = {"agrees": "showed no bias", "disagrees": "showed that they are biased"}
    return (
        f"A calibration of the Bayes factors on {settings['replicates']:,} data sets, simulated "
        f"from both models (Schad et al., 2023), {outcome.get(row.verdict, 'was inconclusive')}."
    )
