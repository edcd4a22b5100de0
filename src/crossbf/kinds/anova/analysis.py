"""An ANOVA on each route, and in the report."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crossbf.backends.stan.model import StanModel
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups, listed
from crossbf.data.source import Roles
from crossbf.kinds.anova import in_r
from crossbf.kinds.anova.result import AnovaResult, make_result
from crossbf.kinds.anova.settings import AnovaOptions
from crossbf.kinds.base import ExactAnalysis, Output, exact_estimate
from crossbf.kinds.curves import DATA, Curves, data_outputs, posterior_output
from crossbf.models.effect_size import EffectSize
from crossbf.models.factors import refuse_measurement
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.design import Design, cell_codes, make_design, n_cells
from crossbf.models.linear.evidence import expected_seconds, has_strata, log_evidence
from crossbf.models.linear.terms import NULL_NAME, Model, marginal_models, model_name
from crossbf.models.remarks import unequal_spreads
from crossbf.models.trials import means_by
from crossbf.numerics.arrays import Floats
from crossbf.present import figures, wording
from crossbf.present.progress import progress_bar
from crossbf.routes import ROUTES, Compared, Estimate, too_slow

if TYPE_CHECKING:
    from crossbf.models.linear.posterior import AnovaPosterior

_MAX_FACTORS_LISTED = 3
_MAX_CELLS_NAMED = 200
# Finer than a plot can show.
_CURVE_TOLERANCE = 0.02
_SLOW_CURVE_SECONDS = 30
# A sweep is left out if a seed of about the default length would take longer than this.
_MAX_SECONDS_A_SEED, _ITERATIONS_A_SEED = 15, 5000


class Anova(ExactAnalysis):
    def __init__(self, options: AnovaOptions, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.data = options, roles, data
        self.design = self.design_of(data.frame)
        for factor in self.design.factors:
            if factor.name not in options.categorical:
                refuse_measurement(factor)
        self.response, self.methods = (
            data.label(roles.response),
            [*data.methods, *self.design.methods],
        )
        self.models = marginal_models(self.design.terms)

    def design_of(self, frame: pd.DataFrame) -> Design:
        roles, options = self.roles, self.options
        return make_design(
            frame,
            roles.response,
            between=roles.between,
            within=roles.within,
            subject=roles.subject,
            effects=options.effects,
            scale=options.scale,
            slopes=options.slopes,
            trials=options.trials,
            incomplete=options.incomplete,
        )

    def compare(self) -> AnovaResult:
        design, models = self.design, self.models
        steps = None if has_strata(design) else len(models)
        with progress_bar(f"Comparing {len(models):,} models", steps) as tick:
            comparison = Comparison(models, *log_evidence(design, models, tick=tick))
        remarks = [*self.methods, *self.data.remarks]
        if not self.options.slopes and design.within and design.counts.max() > 1:
            remarks.append(
                "Without slopes, all subjects are taken to have the very same effect. "
                "If they do not, trials make the evidence look far stronger than it is."
            )
        return make_result(
            comparison,
            design.scales,
            design.subject_terms,
            {factor.name: len(factor) for factor in design.factors},
            remarks + unequal_spreads(self.groups.table["sd"]),
            n_used=design.n_used,
            n_dropped=design.n_dropped,
            analysis=self,
        )

    @cached_property
    def result(self) -> AnovaResult:
        return self.compare()

    @property
    def compared(self) -> Compared:
        return model_name(self.design.terms), NULL_NAME

    @property
    def listed_models(self) -> list[Model]:
        """The models in the summary, the full one first."""
        few = len(self.design.factors) <= _MAX_FACTORS_LISTED
        return self.models[:0:-1] if few else self.models[-1:]

    def exact(self) -> list[Estimate]:
        log_bf10, error = self.result.comparison.against(0)
        return [
            exact_estimate((model_name(model), NULL_NAME), log_bf10[i], error[i], self.result.note)
            for model in self.listed_models
            for i in [self.models.index(model)]
        ]

    @cached_property
    def groups(self) -> Groups:
        design, factors = self.design, self.design.factors
        named = range(min(n_cells(factors), _MAX_CELLS_NAMED))
        cells = zip(*np.unravel_index(named, list(map(len, factors))), strict=True)
        names = [", ".join(f.levels[i] for f, i in zip(factors, at, strict=True)) for at in cells]
        codes = cell_codes(factors, design.n)
        return Groups(
            design.values, codes, names, design.n_used, design.n_dropped, self._design_in_words()
        )

    def _design_in_words(self) -> str:
        design = self.design
        kinds = ["between"] * len(design.between) + ["within"] * len(design.within)
        parts = [
            f"{f.name} ({listed(f.levels)}) {k}" for f, k in zip(design.factors, kinds, strict=True)
        ]
        subjects = len(design.subject) if design.subject else design.n
        return "; ".join(
            [*parts, f"{subjects:,} {'subjects' if self.roles.subject else 'observations'}"]
        )

    def residuals(self) -> Floats:
        left, subject = self.design.y, self.design.subject
        for codes in [self.groups.codes, *([subject.codes] if subject else [])]:
            left = left - means_by(left, codes)[codes]
        return left

    @cached_property
    def posterior(self) -> "AnovaPosterior | None":
        from crossbf.models.linear.posterior import draw_posterior

        return draw_posterior(self.design, np.random.default_rng(0))

    def paragraph(self) -> list[str]:
        result, draws = self.result, self.posterior
        sizes = [draws and EffectSize.of_draws(draws.eta_squared[t]) for t in self.design.terms]
        method = f"A Bayesian ANOVA of {self.response} ({result.prior})"
        first = self.methods
        if not result.is_factorial:
            size = wording.median_clause("generalised eta squared", sizes[0])
            values = (result.log_bf10, result.error)
            return [*first, wording.paper_sentence(method, result.evidence[0], *values, size)]
        effects = zip(result.evidence, result.effects["error_matched"], sizes, strict=True)
        return [*first, f"{method} was run. {result.basis}"] + [
            f"There was {evidence}, numerical error {wording.error_in_words(error)}"
            f"{wording.median_clause('its generalised eta squared', size)}."
            for evidence, error, size in effects
        ]

    def curves(self) -> Curves:
        def matched(design: Design) -> dict[str, float]:
            found = log_evidence(design, self.models, _CURVE_TOLERANCE)
            table = Comparison(self.models, *found).effect_table
            return dict(zip(table["effect"], table["log_bf_matched"], strict=True))

        design, frame, subject = self.design, self.data.frame.dropna(), self.roles.subject
        arrival = np.arange(len(frame)) if subject is None else pd.factorize(frame[subject])[0]
        cells = [frame[factor].to_numpy() for factor in self.roles.factors]
        start = pd.Series(arrival).groupby(cells, sort=False).min().max()
        scales, several = {design.scales[term] for term in design.terms}, len(design.terms) > 1
        slow = expected_seconds(design, len(self.models)) > _SLOW_CURVE_SECONDS
        slow |= len(design.subject_terms) > 8
        return Curves(
            "Each effect, across matched models"
            if several
            else "M1: {}; M0: {}".format(*self.compared),
            lambda multiple: matched(design.rescaled(multiple)),
            scales.pop() if len(scales) == 1 else None,
            lambda size: matched(self.design_of(frame[arrival < size])),
            (start + 1, arrival.max() + 1),
            "observations" if subject is None else "subjects",
            (3, 6) if slow else (17 if len(design.scales) == 1 else 9, 30),
        )

    def outputs(self) -> list[Output]:
        response = self.response
        interaction = Output(
            "interaction",
            "Lines that are not parallel would suggest an interaction.",
            lambda: figures.interaction(self.design.factors, self.groups, response),
            DATA,
        )
        return [
            Output(
                "models.csv",
                "Each model against the null and the best.",
                lambda: self.result.models,
            ),
            Output("effects.csv", "Each effect's inclusion factors.", lambda: self.result.effects),
            *data_outputs(lambda: self.groups, self.residuals, response),
            *[interaction] * (len(self.design.factors) > 1),
            *self.curves().outputs(),
            posterior_output(
                lambda: figures.cell_posteriors(self.posterior, self.groups.names, response)
            ),
        ]

    def stan_model(self, has_effect: bool) -> StanModel:
        from crossbf.kinds.anova.in_stan import anova_model

        return anova_model(self.design, self.design.terms if has_effect else ())

    @cached_property
    def _stan_cost(self) -> tuple[float, int]:
        from crossbf.kinds.anova.in_stan import anova_cost

        return anova_cost(self.design)

    def stan_cost(self) -> tuple[float, int]:
        return self._stan_cost

    def out_of_reach(self) -> dict[str, str]:
        seconds = _ITERATIONS_A_SEED * self.stan_cost()[0]
        sampled = [name for name, route in ROUTES.items() if route.sampled]
        reason = too_slow(seconds, "a seed in Stan")
        return dict.fromkeys(sampled, reason) if seconds > _MAX_SECONDS_A_SEED else {}

    def bayesfactor(self, required: bool) -> list[Estimate]:
        return in_r.audit(self.design, self.listed_models, required)
