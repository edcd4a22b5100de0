"""An ANOVA on each route."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.backends.stan_model import StanModel
from crossbf.inference.anova import AnovaResult, anova_design
from crossbf.inference.bounded import classic_evidence
from crossbf.inference.comparison import Comparison
from crossbf.inference.design import Design, make_design
from crossbf.inference.records import format_bf
from crossbf.inference.terms import NULL_NAME, Model, marginal_models, model_name
from crossbf.study import routes
from crossbf.study.cases.base import EXACT_NOTE, R_SCALES
from crossbf.study.roles import Roles, Settings
from crossbf.study.verdicts import Estimate, pool_r_runs

_MAX_FACTORS_LISTED = 3
_R_RUNS = 10
_R_ONE_WAY = {"groups": 100, "rows": 100_000, "F": 500}


class AnovaCase:
    def __init__(self, settings: Settings, frame: pd.DataFrame) -> None:
        self.settings, self.frame, self.roles = settings, frame, Roles.of(settings)
        self.design = self.design_of(frame)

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
        )

    @property
    def hypotheses(self) -> tuple[str, str]:
        return model_name(self.design.terms), NULL_NAME

    @property
    def listed_models(self) -> list[Model]:
        """The models in the summary, the full one first."""
        if len(self.design.factors) > _MAX_FACTORS_LISTED:
            return [self.design.terms]
        return marginal_models(self.design.terms)[:0:-1]

    @cached_property
    def result(self) -> AnovaResult:
        return anova_design(self.design)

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
        from crossbf.backends.stan_builtin import anova_model

        return anova_model(self.design, self.design.terms if has_effect else ())

    def stan_cost(self) -> tuple[float, int]:
        from crossbf.backends.stan_builtin import anova_cost

        return anova_cost(self.design)

    def bayesfactor(self, required: bool) -> list[Estimate]:
        from crossbf.backends import r

        runs = _R_RUNS if len(self.design.scales) > 1 else 1
        models = self.listed_models
        if runs * r.anova_seconds(self.design, len(models)) > routes.MAX_R_SECONDS:
            models = models[:1]
        seconds = runs * r.anova_seconds(self.design, len(models))
        if seconds > routes.MAX_R_SECONDS and not required:
            return [Estimate(*self.hypotheses, note=routes.too_slow(seconds, "in R"))]

        all_models = len(models) == len(marginal_models(self.design.terms)) - 1
        function = r.anova_function(self.design, all_models)
        values, errors = r.anova_bf(self.design, models, function, range(1, runs + 1))
        pooled = [
            pool_r_runs(values[:, i], errors[:, i], model_name(model), NULL_NAME, self._r_doubt())
            for i, model in enumerate(models)
        ]
        return [replace(row, note=f"R's {function}. {row.note}".strip()) for row in pooled]

    def _r_doubt(self) -> str:
        design = self.design
        low, high = R_SCALES
        if not all(low <= scale <= high for scale in design.scales.values()):
            return f"R is trusted only for prior scales from {low:g} to {high:g}."
        groups = design.counts.size
        if design.subject is None:
            between = (design.n - 1 - design.ss_within) / (groups - 1)
            f = between / (design.ss_within / (design.n - groups))
            for name, value in (("groups", groups), ("rows", design.n), ("F", f)):
                if value > _R_ONE_WAY[name]:
                    return f"R's integration is trusted only for {name} up to {_R_ONE_WAY[name]:,}."
        return ""


class ClassicCase(AnovaCase):
    """The one-way model with mu bounded. R computes the model with a flat mu."""

    @cached_property
    def flat(self) -> AnovaResult:
        return anova_design(self.design)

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
        from crossbf.backends.stan_builtin import classic_model

        return classic_model(self.design, has_effect)

    def stan_cost(self) -> tuple[float, int]:
        return 1e-4 + 1e-6 * self.design.n, 3 + len(self.design.counts)

    def bayesfactor(self, required: bool) -> list[Estimate]:
        flat = self.flat.log_bf10
        note = f"Judged against the exact BF10 with a flat mu, {format_bf(flat, 6)}: R's model."
        (row,) = super().bayesfactor(required)
        return [replace(row, target=flat, note=f"{row.note} {note}")]
