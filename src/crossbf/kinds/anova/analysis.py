"""An ANOVA on each route."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.backends.stan.model import StanModel
from crossbf.data.dataset import Dataset
from crossbf.data.roles import Roles, Settings
from crossbf.kinds.anova.result import AnovaResult, anova_design
from crossbf.kinds.base import (
    EXACT_NOTE,
    FIGURES,
    MAX_R_SECONDS,
    figure_files,
    r_scale_limit,
    too_slow,
)
from crossbf.models.bounded import classic_evidence
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.design import Design, make_design
from crossbf.models.linear.terms import NULL_NAME, Model, marginal_models, model_name
from crossbf.records import format_bf
from crossbf.study.verdicts import Estimate, pool_r_runs

_MAX_FACTORS_LISTED = 3
_R_RUNS = 10
# Where R is right, and precise enough to see a 25% error: benchmarks/r_region.py maps it.
_R_MAX_VARIANCES = 6
_R_ONE_WAY = {"groups": 100, "rows": 100_000, "F": 500}


class AnovaCase:
    def __init__(self, settings: Settings, data: Dataset) -> None:
        self.settings, self.data, self.roles = settings, data, Roles.of(settings)
        self.frame = data.frame
        self.design = self.design_of(self.frame)
        self.on_trials = self.design.on_trials

    def design_of(self, frame: pd.DataFrame) -> Design:
        return make_design(
            frame,
            self.roles.response,
            between=self.roles.between,
            within=self.roles.within,
            subject=self.roles.subject,
            effects=self.settings["effects"],
            scale=self.settings.get("scale"),
            slopes=self.settings["slopes"],
            trials=self.settings["trials"],
        )

    @property
    def hypotheses(self) -> tuple[str, str]:
        return model_name(self.design.terms), NULL_NAME

    @property
    def files(self) -> list[str]:
        figures = FIGURES + ["interaction"] * (len(self.design.factors) > 1)
        return ["data.csv", "models.csv", "effects.csv", *figure_files(figures)]

    @property
    def listed_models(self) -> list[Model]:
        """The models in the summary, the full one first."""
        if len(self.design.factors) > _MAX_FACTORS_LISTED:
            return [self.design.terms]
        return marginal_models(self.design.terms)[:0:-1]

    @cached_property
    def flat(self) -> AnovaResult:
        result = anova_design(self.design)
        return replace(result, remarks=(*self.data.remarks, *result.remarks))

    @cached_property
    def result(self) -> AnovaResult:
        return self.flat

    def exact(self) -> list[Estimate]:
        table = self.result.models.set_index("model")
        note = self.result.note or EXACT_NOTE
        return [
            Estimate(
                name, NULL_NAME, table.at[name, "log_bf10"], table.at[name, "error"], note=note
            )
            for name in map(model_name, self.listed_models)
        ]

    def stan_model(self, has_effect: bool) -> StanModel:
        from crossbf.kinds.anova.in_stan import anova_model

        return anova_model(self.design, self.design.terms if has_effect else ())

    def stan_cost(self) -> tuple[float, int]:
        from crossbf.kinds.anova.in_stan import anova_cost

        return anova_cost(self.design)

    def out_of_reach(self) -> dict[str, str]:
        return {}

    def bayesfactor(self, required: bool) -> list[Estimate]:
        from crossbf.backends import r

        limits = {model: self._r_limit(model) for model in self.listed_models}
        models = [model for model, limit in limits.items() if required or not limit]
        runs = _R_RUNS if len(self.design.scales) > 1 else 1
        if runs * r.anova_seconds(self.design, len(models)) > MAX_R_SECONDS:
            models = models[:1]
        seconds = runs * r.anova_seconds(self.design, len(models))
        if models and seconds > MAX_R_SECONDS and not required:
            return [Estimate(*self.hypotheses, note=too_slow(seconds, "in R"))]

        rows = [
            Estimate(model_name(model), NULL_NAME, note=limit)
            for model, limit in limits.items()
            if limit and not required
        ]
        if not models:
            return rows[:1]
        all_models = len(models) == len(marginal_models(self.design.terms)) - 1
        function = r.anova_function(self.design, all_models)
        values, errors = r.anova_bf(self.design, models, function, range(1, runs + 1))
        for model, value, error in zip(models, values.T, errors.T, strict=True):
            row = pool_r_runs(value, error, model_name(model), NULL_NAME, limits[model])
            rows.append(replace(row, note=f"R's {function}. {row.note}".strip()))
        return rows

    def _r_limit(self, model: Model) -> str:
        """Why R cannot audit this model, or nothing."""
        design = self.design
        if len(model + design.subject_terms) > _R_MAX_VARIANCES:
            return f"R's sampler is precise enough for models of up to {_R_MAX_VARIANCES} terms."
        groups = design.counts.size
        if design.subject is None:
            between = (design.n - 1 - design.ss_within) / (groups - 1)
            f = between / (design.ss_within / (design.n - groups))
            for name, value in (("groups", groups), ("rows", design.n), ("F", f)):
                if value > _R_ONE_WAY[name]:
                    return f"R's integral is accurate only for {name} up to {_R_ONE_WAY[name]:,}."
        return r_scale_limit(design.scales.values())


class ClassicCase(AnovaCase):
    """The one-way model with mu bounded. R computes the model with a flat mu."""

    @cached_property
    def result(self) -> AnovaResult:
        design = self.design
        scale = design.scales[design.terms[0]]
        found = classic_evidence(design.counts[:, 0], design.means[:, 0], design.ss_within, scale)
        log_ml = np.array([found.log_ml0, found.log_ml1]) - design.n * math.log(design.unit)
        comparison = Comparison(self.flat.comparison.models, log_ml, np.array([0, found.error]))
        note = (
            "The classic recipe, with mu bounded at 6 SDs. "
            f"Log marginal likelihoods: {log_ml[1]:.6f} (M1) and {log_ml[0]:.6f} (M0)."
        )
        return replace(
            self.flat, log_bf10=found.log_bf10, error=found.error, comparison=comparison, note=note
        )

    def stan_model(self, has_effect: bool) -> StanModel:
        from crossbf.kinds.anova.in_stan import classic_model

        return classic_model(self.design, has_effect)

    def stan_cost(self) -> tuple[float, int]:
        return 1e-4 + 1e-6 * self.design.n, 3 + len(self.design.counts)

    def bayesfactor(self, required: bool) -> list[Estimate]:
        flat = self.flat.log_bf10
        note = f"Judged against the exact BF10 with a flat mu, {format_bf(flat, 6)}: R's model."
        (row,) = super().bayesfactor(required)
        ran = not math.isnan(row.log_bf10)
        return [replace(row, target=flat, note=f"{row.note} {note}") if ran else row]
