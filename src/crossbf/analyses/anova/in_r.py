"""An ANOVA's route through R's BayesFactor, and the region in which R is right."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from crossbf.analyses.anova.r_calls import GIBBS_DRAWS, anova_bf, anova_function, anova_seconds
from crossbf.analyses.shared.lm_bf import DRAWS_A_RUN, MAX_SECONDS, terms_limit
from crossbf.audits.bayesfactor import InR, pool_runs, scale_limit
from crossbf.audits.route import Estimate, too_slow
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effects
from crossbf.model.specification import Comparison, Model

_RUNS = 10
# Of a pilot run's draws from the prior, and of the run that follows it.
_PILOT_ERROR, _WANTED_ERROR = 0.16, 0.033
# Where R is right, and precise enough to see a 25% error: benchmarks/r_region.py maps it.
_WITHOUT_SUBJECTS = {"groups": 100, "rows": 100_000, "F": 500}


class AnovaInR(InR):
    """Audits the `headline`, each of the `effects` and, if there is time, the `smaller` models."""

    def __init__(
        self,
        design: CellDesign,
        headline: Comparison,
        effects: list[Comparison],
        smaller: list[Comparison],
    ) -> None:
        self.design, self.effects = design, effects
        # With one g, R integrates, and gives the same value every time.
        self.runs = _RUNS if len(design.scales) > 1 else 1
        self.comparisons = [headline, *effects, *smaller]
        if self._seconds() > MAX_SECONDS:
            # Of the smaller models, those beyond R cost nothing, and keep the row that says so.
            first = next((test for test in self.comparisons if not self._limit(test.model)), None)
            kept = [test for test in smaller if test == first or self._limit(test.model)]
            self.comparisons = [headline, *effects, *kept]

    def _seconds(self) -> float:
        count = sum(self._limit(comparison.model) is None for comparison in self.comparisons)
        return self.runs * anova_seconds(self.design, count)

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        if required:
            return None
        seconds = self._seconds()
        slow = too_slow(seconds, "in R") if seconds > MAX_SECONDS else None
        return self._limit(comparison.model) or slow

    def _limit(self, model: Model) -> str | None:
        """Say why R cannot audit this model."""
        design = self.design
        if reason := terms_limit(model):
            return reason
        if design.subject is None:
            groups = design.counts.size
            between = (design.n - 1 - design.ss_within) / (groups - 1)
            f = between / (design.ss_within / (design.n - groups))
            for name, value in (("groups", groups), ("rows", design.n), ("F", f)):
                if value > (most := _WITHOUT_SUBJECTS[name]):
                    return f"R's integral is accurate only for {name} up to {most:,}."
        return scale_limit(design.scales.values())

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        effects_of = self.design.effects_of
        of_models = {
            effects_of(comparison.model): comparison
            for comparison in comparisons
            if comparison not in self.effects
        }
        estimates = self._against((), of_models)
        # R gives each reduced model against the full one, which is the effect's test upside down.
        reduced = {
            effects_of(comparison.against): comparison
            for comparison in comparisons
            if comparison in self.effects
        }
        for comparison, row in self._against(self.design.terms, reduced).items():
            estimates[comparison] = replace(row, log_bf10=-row.log_bf10)
        return [estimates[comparison] for comparison in comparisons]

    def _against(
        self, against: Effects, models: dict[Effects, Comparison]
    ) -> dict[Comparison, Estimate]:
        """Get R's value for each of some models against one, by the better of its samplers."""

        def rows(
            chosen: list[Effects], runs: int, **options: Any
        ) -> Iterator[tuple[Comparison, Estimate]]:
            if not chosen:
                return
            values, errors = anova_bf(self.design, chosen, range(1, runs + 1), against, **options)
            function = anova_function(self.design, chosen, against)
            for model, value, error in zip(chosen, values.T, errors.T, strict=True):
                comparison = models[model]
                row = pool_runs(value, error, comparison, self._limit(comparison.model))
                yield comparison, replace(row, note=f"R's {function}. {row.note}".strip())

        # Draws from the prior have bounded weights, and so an honest error. R's default sampler can
        # fall 20% short, and serves only where they are too imprecise.
        estimates = {}
        if self.runs > 1 and models:
            _, (errors,) = anova_bf(self.design, list(models), range(1), against, method="simple")
            from_prior = [
                m for m, error in zip(models, errors, strict=True) if error < _PILOT_ERROR
            ]
            worst = errors[errors < _PILOT_ERROR].max(initial=0)
            iterations = DRAWS_A_RUN * max(self.runs, math.ceil((worst / _WANTED_ERROR) ** 2))
            estimates = dict(rows(from_prior, 1, method="simple", iterations=iterations))
        others = [model for model, comparison in models.items() if comparison not in estimates]
        return estimates | dict(rows(others, self.runs))


def can_draw(design: CellDesign) -> bool:
    """Say whether R's Gibbs sampler would take only a small part of the time that R is given."""
    return GIBBS_DRAWS / DRAWS_A_RUN * anova_seconds(design, 1) <= MAX_SECONDS / 4
