"""An ANOVA: its comparisons, its result, and the routes that audit it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.anova.cell_model import AnovaCells
from crossbf.analyses.anova.curves import anova_curves
from crossbf.analyses.anova.estimates import Estimates
from crossbf.analyses.anova.observations import Observations
from crossbf.analyses.anova.options import AnovaOptions
from crossbf.analyses.anova.plots import anova_plots
from crossbf.analyses.anova.result import AnovaResult, make_result
from crossbf.analyses.shared.analysis import Replicable
from crossbf.analyses.shared.guarded import BEYOND_LIMITS
from crossbf.analyses.shared.linear import LinearAnalysis, TermTests
from crossbf.audits.route import DirectRoute
from crossbf.audits.sampled import Bridge, SampledRoute
from crossbf.checks.guard import Guard, Method, by_subject
from crossbf.checks.remarks import single_row_levels, unequal_spreads
from crossbf.checks.robust import rules
from crossbf.checks.robust.assumptions import Assumed
from crossbf.checks.robust.cells import RobustCells, conditional_residuals, takes_robust_errors
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups, listed
from crossbf.data.source import Roles
from crossbf.engines.cells.evidence import ROUGH, expected_seconds, log_evidence, refuse_if_slow
from crossbf.engines.fit import Evidence, Fit
from crossbf.engines.variances import Spreads
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import marginal_models, term_name, tested_models
from crossbf.model.factors import make_factor, with_same_levels
from crossbf.model.specification import Comparison, Variances, term_comparison
from crossbf.numerics.arrays import Ints, Value
from crossbf.questions.curves import Curves, most_evident
from crossbf.records import Integral
from crossbf.report import wording
from crossbf.report.report import Plot
from crossbf.results import variances
from crossbf.results.linear import LinearResult

if TYPE_CHECKING:
    from crossbf.analyses.anova.hypothesis_routes import HypothesisRoutes
    from crossbf.data.simulate import Population

_MAX_FACTORS_LISTED = 3
_WITHOUT_SLOPES = (
    "Without slopes, all subjects are taken to have the very same effect. "
    "If they do not, trials make the evidence look far stronger than it is."
)
_OWN_SLOPES = (
    "The groups' slopes differ, so their differences depend on the covariate. The robust tests and "
    "the adjusted means hold at its mean."
)
_SET_INCLUSION = "JASP's inclusion factors would be slow here. To get them, set inclusion."


class Anova(LinearAnalysis, Replicable):
    """Each main effect and interaction of a design, tested against the full model without it."""

    design: CellDesign

    def __init__(self, options: AnovaOptions, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.data = options, roles, data
        self.errors, self.questions = Errors(options.errors), options.questions
        self.observations = Observations(options, roles, data)
        self.design, self.response = self.observations.design, self.observations.response
        full = self.design.model
        headline = Comparison(full.name, full, self.design.model_with(()))
        each = [term_comparison(full, term) for term in full.terms[: len(self.design.terms)]]
        self._fitted = TermTests(
            self.observations.fit, headline, each if len(each) > 1 else [headline]
        )
        if options.questions.asked:
            from crossbf.questions.follow_ups import FollowUps

            FollowUps(self.cell_model).check(options.questions)

    @property
    def groups(self) -> Groups:
        return self.observations.groups

    @property
    def fitted(self) -> TermTests:
        return self._fitted

    def claim(self, test: Comparison) -> str:
        return f"an effect of {test.name}"

    @property
    def of_effects(self) -> list[Comparison]:
        """Each effect's test, unless there is one, which is then the headline."""
        return super().comparisons[1:]

    @cached_property
    def _of_smaller_models(self) -> list[Comparison]:
        """The other models of JASP's table against the null, the largest first, if they are few."""
        design = self.design
        if len(design.factors) > _MAX_FACTORS_LISTED or not self.observations.shows_inclusion:
            return []
        _, *smaller, _ = map(design.model_with, marginal_models(design.terms))
        return [Comparison(model.name, model, self.headline.against) for model in reversed(smaller)]

    @property
    def comparisons(self) -> list[Comparison]:
        comparisons = [self.headline, *self.of_effects, *self._of_smaller_models]
        if self.options.questions.hypotheses:
            comparisons += self._hypotheses.integrals
        return comparisons

    def integrate(self, comparison: Comparison) -> Integral:
        if comparison.model.constraints:
            return self._hypotheses.integrals[comparison]
        if comparison in self.bare_result.evidence:
            return super().integrate(comparison)
        row = self.bare_result.models.set_index("model").loc[comparison.model.name]
        return Integral(row["log_bf10"], row["error"])

    def superseded(self) -> dict[Comparison, Integral | None]:
        replaced = super().superseded()
        if not self.options.questions.hypotheses:
            return replaced
        return replaced | self._hypotheses.superseded(self.result.follow_ups)

    # Robust errors

    @cached_property
    def robust(self) -> RobustCells | None:
        design = self.design
        if design.item or not self._takes_a_guard or not takes_robust_errors(design):
            return None
        return RobustCells(design, forced=self.errors is Errors.ROBUST)

    @property
    def _takes_a_guard(self) -> bool:
        """Whether no other model was asked for by name."""
        return self.options.slopes and not self.design.unequal_variances

    @property
    def is_guarded(self) -> bool:
        return self._takes_a_guard and bool(self.design.item or self.robust)

    @property
    def method(self) -> Method | None:
        return (
            by_subject(self.robust.scales) if self.robust and self.design.within else super().method
        )

    def wild_rows(self) -> Ints:
        if self.design.item and self.has_values:
            return rules.wild_rows(conditional_residuals(self.design)[:, None])
        return super().wild_rows()

    def _rows_of_frame(self) -> Ints:
        """Give each used row its subject's number or, with items or no subjects, its own."""
        design = self.design
        if design.item or self.roles.subject is None:
            return np.arange(design.n)
        labels = self.data.frame[self.roles.subject].array[design.used]
        return make_factor("", labels).codes if design.subject else pd.factorize(labels)[0]

    def arrivals(self) -> Ints:
        return np.argsort(pd.unique(self._rows_of_frame()))

    def without(self, rows: Ints) -> Self:
        frame = self.data.frame[self.design.used]
        frame = with_same_levels(frame, ~np.isin(self._rows_of_frame(), rows), self.roles.factors)
        options = self.options.changed(categorical=self.roles.factors)
        fewer = type(self)(options, self.roles, replace(self.data, frame=frame))
        if fewer.design.terms != self.design.terms or not fewer.is_guarded:
            raise InputError("Too few rows are left.")
        return fewer

    def name_rows(self, rows: Ints) -> list[str]:
        design = self.design
        if design.subject and not design.item:
            return [f"{design.subject.name} {design.subject.levels[row]}" for row in rows]
        cells = (
            ", ".join(factor.levels[factor.codes[row]] for factor in design.factors) for row in rows
        )
        return [
            f"the value {v:.6g} in {cell}"
            for v, cell in zip(design.response.observed[rows], cells, strict=True)
        ]

    def in_words(self, assumed: str) -> str:
        design = self.design
        covariates = apa.joined(design.covariates.names) if design.covariates else ""
        between, within = (
            " or ".join(f.name for f in factors) for factors in (design.between, design.within)
        )
        words: dict[str, str] = {
            Assumed.SHARED_ERROR: "one error for all within-subjects effects",
            Assumed.GROUP_SLOPES: f"no interaction of {between} with {covariates}",
            Assumed.LEVEL_SLOPES: f"no interaction of {within} with {covariates}",
            Assumed.CHANGE_SLOPES: f"one slope for {covariates} within and between subjects",
        }
        return words.get(assumed) or super().in_words(assumed)

    # The result

    def result_of(self, evidence: Evidence) -> AnovaResult:
        design = self.design
        condition, further_priors = "", []
        if covariates := design.covariates:
            condition = f", adjusted for {listed(covariates.names)}"
            names, scale = " + ".join(covariates.names), design.scales[covariates.term]
            further_priors = [f"{names} in every model, scale {scale:.3g}"]
        elif design.unequal_variances:
            condition, further_priors = wording.UNEQUAL, [variances.PRIOR]
        return make_result(
            design.terms,
            design.scales,
            design.random_terms,
            {factor.name: len(factor) for factor in design.factors},
            self._remarks_on_the_design(),
            further_priors,
            n_used=design.n_used,
            n_dropped=design.n_dropped,
            condition=condition,
            estimates=self._estimates,
            **self.result_fields(evidence),
        )

    @property
    def _estimates(self) -> Estimates:
        return Estimates(self.observations, self.guard, lambda: self.estimates)

    def _remarks_on_the_design(self) -> list[str]:
        design, seen = self.design, self.observations
        remarks = [*seen.methods, *self.data.remarks, *single_row_levels(design.factors)]
        remarks += self.remarks_on_ranks
        if not self.options.slopes and design.within and design.counts.max() > 1:
            remarks.append(_WITHOUT_SLOPES)
        if not seen.shows_inclusion:
            remarks.append(apa.Remark(fact="", advice=_SET_INCLUSION))
        return remarks

    def remarks_without_robust_errors(self) -> list[str]:
        design, slopes = self.design, self.observations.slopes
        has_groups = design.between and not design.unequal_variances
        remarks = unequal_spreads(self.groups.table["sd"]) if has_groups else []
        if self.errors is Errors.AUTO and self._takes_a_guard and not design.item:
            remarks.append(BEYOND_LIMITS)
        return [*remarks, *(slopes.remarks if slopes else ())]

    def classical_result(self) -> AnovaResult:
        result = self.result_of(self.fitted.evidence)
        if not self.design.unequal_variances:
            return result
        return replace(result, variances=self._variance_evidence(result))

    def guarded_result(self, classical: LinearResult, guard: Guard[Self]) -> LinearResult:
        result, sandwich = super().guarded_result(classical, guard), guard.trimmed.robust
        if sandwich and sandwich.has_own_slopes:
            return replace(result, remarks=(*result.remarks, _OWN_SLOPES))
        return result

    def _variance_evidence(self, unequal: AnovaResult) -> variances.VarianceEvidence:
        design = self.design
        (null, full), errors = log_evidence(
            design.with_variances(Variances.EQUAL), tested_models(design.terms)
        )
        given_no_effect, error = Spreads.of(design.y, design.cells).log_bf_under_the_null()
        return variances.VarianceEvidence(
            log_bf=float(given_no_effect + unequal.log_bf10 - (full - null)),
            error=float(unequal.error + error + errors.sum()),
            log_bf10_if_equal=float(full - null),
        )

    def cells_of(self, fit: Fit, omnibus: Callable[[], Value]) -> AnovaCells:
        return AnovaCells(self.observations, fit, omnibus)

    @cached_property
    def _hypotheses(self) -> "HypothesisRoutes":
        from crossbf.analyses.anova.hypothesis_routes import HypothesisRoutes

        return HypothesisRoutes(
            cast(AnovaCells, self.cell_model), self.options.questions.hypotheses
        )

    def exact_cost(self) -> float:
        count = self.observations.n_tested_models
        return refuse_if_slow(expected_seconds(self.design, count, ROUGH), count)

    def truths_in(self, population: "Population") -> list[tuple[str, bool]]:
        truths = []
        for term in self.design.terms:
            effect = population.means
            for axis, name in enumerate(self.roles.factors):
                mean = effect.mean(axis=axis, keepdims=True)
                effect = effect - mean if name in term else mean
            exists = bool(np.abs(effect).max() > 1e-9 * population.sd)
            truths.append((f"effect of {term_name(term)}", exists))
        return truths

    def classical_curves(self) -> Curves:
        final = most_evident(self.tested_by(self.fitted.evidence))
        return anova_curves(self.observations, self.headline, final)

    def plots(self) -> list[Plot]:
        return anova_plots(self._estimates, self.curves())

    def in_stan(self) -> list[SampledRoute]:
        from crossbf.analyses.anova.in_stan import anova_programs

        programs = anova_programs(self.design)
        bridge = Bridge(programs, [self.headline, *self.of_effects])
        return (
            [bridge, *self._hypotheses.in_stan(programs)]
            if self.options.questions.hypotheses
            else [bridge]
        )

    def in_r(self) -> list[DirectRoute]:
        from crossbf.analyses.anova.in_r import AnovaInR

        models = AnovaInR(self.design, self.headline, self.of_effects, self._of_smaller_models)
        return [models, self._hypotheses.in_r()] if self.options.questions.hypotheses else [models]
