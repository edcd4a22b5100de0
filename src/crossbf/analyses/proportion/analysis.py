"""A proportion, on each route and in the figures."""

from functools import cached_property
from typing import Any

import numpy as np

from crossbf.analyses.proportion.result import ProportionResult
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits.bayesfactor import OneCallInR, scale_limit, tail_limit
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends import r
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import listed
from crossbf.data.reading.options import option
from crossbf.data.tally import Tally, is_yes, is_yes_or_no
from crossbf.engines.proportion import Proportions, claims_about, prior_in_words
from crossbf.errors import InputError
from crossbf.model.factors import Factor, find_level
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.numerics.arrays import Floats
from crossbf.questions.curves import Curves, affordable_sizes, running_from_z, title_of
from crossbf.report.report import Plot

_MAX_TRIALS_IN_R, _MAX_LOG_BF_IN_R = 10_000, 100


def _success_among(outcome: Factor, wanted: str | None) -> str:
    """Return the label that is counted. A plain yes need not occur."""
    levels = outcome.levels
    if wanted is not None:
        if wanted in levels or not (is_yes_or_no([*levels, wanted])):
            return find_level(wanted, levels, "success")
        return wanted
    if not is_yes_or_no(levels):
        raise InputError(
            f"{outcome.name!r} holds {listed(levels)}. Say which of these to count, as in "
            f"{option('success', levels[0])}."
        )
    return next(filter(is_yes, levels), f"other than {levels[0]}")


class Successes(ExactAnalysis):
    """The cases that have one outcome, among all, with their chance under the `null`."""

    def __init__(
        self, prior: Prior, null: float, tally: Tally, success: str | None, data: Dataset
    ) -> None:
        self.prior, self.null, self.tally, self.data = prior, null, tally, data
        (self.outcome,) = tally.factors
        self.success = _success_among(self.outcome, success)
        self.is_success = np.array(self.outcome.levels) == self.success
        self.sample = self._first(None)

    def _first(self, n_rows: int | None) -> Proportions:
        counts = self.tally.table(n_rows)
        return Proportions(counts[None] @ self.is_success, counts.sum(keepdims=True), self.null)

    @cached_property
    def result(self) -> ProportionResult:
        effect = "the chance of a success"
        if self.data.columns:
            effect = f"the chance of {self.outcome.name} being {self.success}"
        return ProportionResult(**self.fields_about(effect)).with_advice()

    def fields_about(self, effect: str) -> dict[str, Any]:
        """Return the fields of a result, whose sentences call the chance by this name."""
        claims = claims_about(self.null, self.prior.side)
        log_bf10, error = self.sample.log_bf10(self.prior.scale, self.prior.side)
        return {
            "log_bf10": log_bf10.item(),
            "error": error.item(),
            "model": f"{effect} is {claims[0]}",
            "against": f"{effect} is {claims[1]}",
            "effect": effect,
            "claims": claims,
            "prior": prior_in_words(self.prior.scale),
            "n_used": int(self.sample.n.item()),
            "n_dropped": self.tally.n_dropped,
            "remarks": (*self.data.methods, *self.data.remarks),
            "analysis": self,
            "sample": self.sample,
            "scale": self.prior.scale,
            "side": self.prior.side,
            "tally": self.tally,
        }

    @property
    def headline(self) -> Comparison:
        shift = Term("shift", (self.outcome.name,), self.prior)
        model = Model(self.result.model, self.outcome.name, (shift,))
        return Comparison(self.result.effect, model, model.without(shift, name=self.result.against))

    def plots(self) -> list[Plot]:
        scale, side = self.prior.scale, self.prior.side
        by_scale, by_size = Curves(
            title=title_of(self.headline),
            at_multiple=lambda times: {"p": self.sample.log_bf10(scale * times, side)[0].item()},
            scale=scale,
            on_first=lambda n: {"p": self._first(n).log_bf10(scale, side)[0].item()},
            first=1,
            last=self.tally.rows.size,
            counted="cases",
            n_sizes=affordable_sizes(self.tally.rows.size),
            running=self._running_z,
        ).plots()
        return [by_scale, by_size] if self.tally.is_raw else [by_scale]

    def _running_z(self) -> Floats:
        n = np.arange(self.tally.rows.size) + 1
        excess = np.cumsum(self.is_success[self.outcome.codes] - self.null)
        return running_from_z(excess / np.sqrt(n * self.null * (1 - self.null)))

    def in_stan(self) -> list[Bridge]:
        return [Bridge(Programs(self._program, n_parameters=1), [self.headline])]

    def _program(self, model: Model) -> StanModel:
        successes, n = self.result.successes, self.result.n
        data = {
            "has_effect": len(model.terms),
            "side": self.prior.side,
            "prior_scale": self.prior.scale,
            "is_proportion": 1,
            "counts": [float(successes), float(n - successes)],
            "null_chance": [self.null],
            "statistic": [],
            "slope": [],
        }

        def shown(draws: Variables) -> Variables:
            return {"p": draws["effect"]} if model.terms else {}

        return StanModel(PROGRAMS / "single_parameter.stan", data, in_data_units=shown)

    def in_r(self) -> list[OneCallInR]:
        return [OneCallInR([self.headline], "proportionBF", self._ask_r, 0.002, self._r_limit)]

    def _ask_r(self, comparison: Comparison) -> float:
        session, side = r.session(), self.prior.side
        ends = session.FloatVector(sorted([self.null, max(side, 0)])) if side else session.NULL
        counts = float(self.result.successes), float(self.result.n)
        return r.first_value(
            "proportionBF", *counts, self.null, rscale=self.prior.scale, nullInterval=ends
        )

    @property
    def _r_limit(self) -> str | None:
        if self.result.n > _MAX_TRIALS_IN_R:
            return f"R's integral is accurate only for up to {_MAX_TRIALS_IN_R:,} trials."
        two_sided, _ = self.sample.log_bf10(self.prior.scale, 0)
        if two_sided > _MAX_LOG_BF_IN_R:
            return "The effect is too clear for R, whose integral can miss its peak."
        return tail_limit(self.result.log_bf10, two_sided.item()) or scale_limit([self.prior.scale])
