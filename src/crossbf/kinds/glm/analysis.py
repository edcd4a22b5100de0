"""A formula's analysis: the model that the data allow, on each route and in the report."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.backends.stan.model import StanModel
from crossbf.core.assumptions import Assumption, against_assumptions, named_factors
from crossbf.core.curves import multiples_of_scale
from crossbf.core.follow_ups.questions import Questions
from crossbf.core.guard import Guard, Method, by_subject
from crossbf.core.guarded import Guarded
from crossbf.core.result import Tested
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.errors import InputError
from crossbf.kinds.glm import words
from crossbf.kinds.glm.cell_model import FormulaCells, RobustFormulaCells
from crossbf.kinds.glm.fitted import Fitted
from crossbf.kinds.glm.result import GlmResult
from crossbf.models.factors import with_same_levels
from crossbf.models.glm.assumptions import Weighed, weigh
from crossbf.models.glm.design import Design
from crossbf.models.glm.evidence import Fit
from crossbf.models.glm.posterior import Estimates
from crossbf.models.linear.cell_means import MAX_CELLS
from crossbf.models.linear.cells import cell_codes, n_cells
from crossbf.models.robust import formula, rules
from crossbf.models.robust.fit import IndependentRows, RobustFit
from crossbf.models.robust.formula import Grouped
from crossbf.models.robust.posterior import RobustEstimates
from crossbf.models.specification import Comparison, Model
from crossbf.numerics.arrays import Floats, Ints, Value
from crossbf.present.progress import progress_bar
from crossbf.present.report import Plot
from crossbf.present.wording import conclusion
from crossbf.records import inconclusive
from crossbf.routes.exact import Integral
from crossbf.routes.route import DirectRoute
from crossbf.routes.sampled import Bridge, Programs


class ByFormula(Guarded):
    """A formula, and the rows of some `data`, of which `design_of` makes the design as `written`.

    Unless the errors are classical, that first gains any slope or dispersion that the data call
    for. The guard then applies to the model that is `fitted`.
    """

    def __init__(
        self,
        design_of: Callable[[Dataset], Design],
        data: Dataset,
        errors: str,
        drop: Sequence[str],
        questions: Questions,
    ) -> None:
        self.design_of, self.written, self.data = design_of, design_of(data), data
        self.errors, self.drop, self.questions = errors, drop, questions
        self.as_written = Fitted(Fit(self.written), drop)

    @cached_property
    def _weighing(self) -> tuple[list[Weighed], Fit]:
        if self.errors == "classical":
            return [], self.as_written.fit
        with progress_bar("Assumptions", None) as tick:
            return weigh(self.as_written.fit, tick)

    @cached_property
    def fitted(self) -> Fitted:
        """The model that the result follows."""
        _ = self.classical  # made before it could inherit this
        weighed, favoured = self._weighing
        if self.errors == "robust" and weighed:
            widest = reduce(lambda own, each: each.widening.applied_to(own), weighed, self.written)
            return Fitted(Fit(widest), self.drop)
        if favoured is self.as_written.fit:
            return self.as_written
        widened = Fitted(favoured, self.drop)
        if rules.fails(max(own.log_bf for own in weighed)):
            return widened
        return (
            self.as_written if _conclusions(widened) == _conclusions(self.as_written) else widened
        )

    @property
    def headline(self) -> Comparison:
        return self.fitted.headline

    @property
    def comparisons(self) -> list[Comparison]:
        return list(dict.fromkeys([self.headline, *self.fitted.tests]))

    def integrate(self, comparison: Comparison) -> Integral:
        return self.fitted.evidence[comparison]

    def roughly_tested(self) -> list[Tested]:
        fitted = self.fitted
        return self.guarded(words.tested(fitted.design, fitted.tests, fitted.rough_evidence))

    # Robust errors

    @cached_property
    def robust(self) -> IndependentRows | Grouped | None:
        return formula.robust_fit(self.fitted.fit, forced=self.errors == "robust")

    @property
    def is_guarded(self) -> bool:
        return self.robust is not None or self.written.model.family not in ("binomial", "ordinal")

    def refuse_robust(self) -> None:
        """Single successes and ratings have the variance that their family gives them."""

    @property
    def method(self) -> Method | None:
        design = self.fitted.design
        has_subjects = design.model.family == "gaussian" and design.has_clusters
        return by_subject(self.robust.scales) if self.robust and has_subjects else super().method

    @property
    def name_of_classical(self) -> str:
        if self.fitted is self.as_written:
            return super().name_of_classical
        return "With classical errors, the fitted model"

    def test_robustly(self, fit: RobustFit, multiple: float) -> list[Value]:
        design, tests = self.fitted.design, self.fitted.tests
        return [formula.test_terms(fit, design, own.tested_terms, multiple) for own in tests]

    def wild_rows(self) -> Ints:
        if isinstance(self.robust, IndependentRows):
            return self.robust.wild_rows()
        return formula.wild_rows(self.fitted.fit)

    def without(self, rows: Ints) -> Self:
        design = self.written
        kept = np.isin(np.arange(design.n), rows, invert=True)
        factors = [factor.name for factor in design.factors]
        data = replace(
            self.data, frame=with_same_levels(self.data.frame[design.used], kept, factors)
        )
        family = design.model.family  # two values may be left, and must not make it binomial
        fewer = type(self)(self.design_of, data, self.errors, self.drop, self.questions)
        if fewer.written.model.family != family:
            raise InputError("Too few values are left.")
        return fewer

    def name_rows(self, rows: Ints) -> list[str]:
        return words.named_rows(self.written, rows)

    def _robustly(self, comparison: Comparison) -> Value:
        """Test some terms of these rows with robust errors or, if there are none, classically."""
        fitted, terms = self.fitted, comparison.tested_terms
        if self.robust:
            found = formula.test_terms(self.robust, fitted.design, terms, 1.0)
            if not math.isnan(found[0]):
                return found
        own = fitted.comparison_named(comparison.name)
        return (fitted.evidence.get(own) or fitted.log_bfs([own])[own])[:2]

    def further_tests(self, comparisons: Sequence[Comparison]) -> dict[Comparison, Integral]:
        """Integrate further comparisons, which are guarded as follow-ups are."""
        found, guard = self.fitted.log_bfs(comparisons), self.guard
        if guard is None:
            return found
        for own, classical in found.items():
            robust = guard.trimmed._robustly(own)
            if guard.prefers_robust(classical.log_bf10, robust[0]):
                found[own] = Integral(*robust)
        return found

    @property
    def reported(self) -> Self:
        """The analysis of the rows behind the estimates."""
        return (self.guard and self.guard.for_estimates) or self

    @cached_property
    def estimates(self) -> Estimates:
        """Those that are reported."""
        if self.guard and (source := self.guard.for_estimates) and source.robust:
            return RobustEstimates(source.robust, source.fitted.design)
        return self.reported.fitted.posterior

    # The result

    @cached_property
    def _weighed(self) -> tuple[Assumption, ...]:
        return tuple(
            Assumption(
                own.widening.assumption,
                own.log_bf,
                kept=self.fitted is self.as_written or own.log_bf <= 0,
                words="equally variable random effects in all groups" if own.widening.mark else "",
            )
            for own in self._weighing[0]
        )

    @property
    def why_widened(self) -> apa.Remark:
        """Say why the model that was fitted is not the one that was written, and how it differs."""
        tested = self.classical.result.tested
        sentences = against_assumptions(self._weighed)
        sentences.append(words.widened(self.written, self.fitted.design))
        as_written = named_factors([own.effect for own in tested], [own.log_bf10 for own in tested])
        sentences.append(f"The formula as it was written gave {as_written}.")
        return apa.Remark(sentences, "To fit only that, set errors to classical.")

    def _result_of(self, evidence: Mapping[Comparison, Integral]) -> GlmResult:
        fitted, is_widened = self.fitted, self.fitted is not self.as_written
        remarks = [self.why_widened] if is_widened else []
        others = [*self.data.methods, *self.data.remarks, *words.separation(self.written)]
        others += inconclusive(*(evidence[test].log_bf10 for test in fitted.tests))
        return GlmResult(
            log_bf10=evidence[fitted.headline].log_bf10,
            error=evidence[fitted.headline].error,
            model=fitted.model.name,
            against=fitted.headline.against.name,
            prior=words.priors(fitted.design),
            n_used=self.groups.n_used,
            n_dropped=self.groups.n_dropped,
            remarks=(*remarks, *others),
            analysis=self,
            weighed=self._weighed,
            classical=self.classical.result if is_widened else None,
            cell_model=lambda: self.cell_model,
            questions=self.questions,
            fitted=fitted,
            evidence=evidence,
            response=self.response,
        )

    def classical_result(self) -> GlmResult:
        with progress_bar("Bayes factors", None):
            return self._result_of(self.fitted.evidence)

    @cached_property
    def bare_result(self) -> GlmResult:
        """That of the model that is fitted, which need not be the one that was written."""
        return self.classical_result()

    def guarded_result(self, classical: GlmResult, guard: Guard[Self]) -> GlmResult:
        if not guard.is_robust:
            return classical
        evidence = {self.headline: Integral(*guard.trimmed._robustly(self.headline))}
        each = zip(self.fitted.tests, guard.robust, guard.trimmed._noise_of_tests(), strict=True)
        for test, (log_bf10, error), noise in each:
            evidence[test] = Integral(log_bf10, math.hypot(error, noise))
        return self._result_of(evidence)

    def _noise_of_tests(self) -> Floats:
        """The SD of each robust test between seeds, since chains fit the covariances behind it."""
        if not isinstance(self.robust, Grouped):
            return np.zeros(len(self.fitted.tests))
        fits = (
            type(self.robust)(Fit(self.fitted.design, seed), self.robust.forced) for seed in (1, 2)
        )
        values = np.array([self.test_robustly(fit, 1.0) for fit in (self.robust, *fits)])[..., 0]
        return np.nan_to_num(values.std(axis=0, ddof=1))

    @property
    def response(self) -> str:
        """What a mean of the response is called."""
        return words.mean_of(self.written.response, self.data.label(self.written.response.name))

    @cached_property
    def cell_model(self) -> FormulaCells:
        """The classical model that answers the follow-ups."""
        return FormulaCells(self.fitted, self.response, self.data.transform)

    @cached_property
    def robust_cells(self) -> FormulaCells | None:
        """The one that answers them with robust errors, if there are any."""
        if self.robust is None:
            return None
        return RobustFormulaCells(self.cell_model, RobustEstimates(self.robust, self.fitted.design))

    @cached_property
    def groups(self) -> Groups:
        design = self.written
        factors = design.factors if n_cells(design.factors) <= MAX_CELLS else ()
        cells = np.ndindex(*map(len, factors))
        names = [", ".join(f.levels[i] for f, i in zip(factors, at, strict=True)) for at in cells]
        return Groups(
            design.response.observed,
            cell_codes(factors, design.n),
            names if factors else ["all"],
            design.n,
            design.used.size - design.n,
            words.design(design),
            ", ".join(factor.name for factor in factors) or "Rows",
            transform=self.data.transform,
        )

    def plots(self) -> list[Plot]:
        from crossbf.kinds.glm.plots import plots

        found = lambda: self.estimates, self.by_prior_scale
        return plots(self.fitted, *found, self.response, self.data.transform)

    def by_prior_scale(self) -> pd.DataFrame:
        """Return each term's reported evidence, with a row for each multiple of its own scale."""
        if not (self.guard and self.guard.is_robust):
            return self.fitted.by_prior_scale()
        own = self.guard.trimmed
        multiples, names = (
            multiples_of_scale(own.fitted.n_scales),
            [t.name for t in own.fitted.terms],
        )
        values = np.array([own.robust_tests(each) for each in multiples])[:, : len(names), 0]
        table = pd.DataFrame(values, multiples, names)
        return table.fillna(own.fitted.by_prior_scale()) if np.isnan(values).any() else table

    def in_stan(self) -> list[Bridge]:
        from crossbf.backends.stan.glm import glm_program, seconds_an_iteration

        design, system = self.fitted.design, self.fitted.fit.system

        def program(model: Model) -> StanModel:
            return glm_program(design.with_model(model))

        n_models = len(self.comparisons) + 1
        size = system.dimensions + sum(own.size for own in system.sets)
        programs = Programs(program, n_models * seconds_an_iteration(design), size)
        return [Bridge(programs, self.comparisons)]

    def in_r(self) -> list[DirectRoute]:
        from crossbf.kinds.glm.in_r import FormulaInR

        return [FormulaInR(self.fitted.design, self.comparisons)]


def _conclusions(fitted: Fitted) -> list[tuple[str, bool]]:
    return [conclusion(fitted.evidence[test].log_bf10) for test in fitted.tests]
