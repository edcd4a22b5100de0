"""A formula's analysis: the model that the data allow, on each route and in the report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.glm import priors, words
from crossbf.analyses.glm.icc import intraclass_correlations
from crossbf.analyses.glm.result import GlmResult
from crossbf.analyses.glm.term_tests import FormulaTests
from crossbf.analyses.shared.linear import LinearAnalysis
from crossbf.audits.route import DirectRoute
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends.stan.model import StanModel
from crossbf.checks.assumptions import Assumption, against_assumptions, named_factors
from crossbf.checks.guard import Method, by_subject
from crossbf.checks.omitted_terms import Addition, AdditionEvidence, additions_to, splits_of, weigh
from crossbf.checks.robust import formula, rules
from crossbf.checks.robust.formula import Grouped
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.terms import IndependentRows
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.data.transforms import has_ranks
from crossbf.engines.fit import Evidence
from crossbf.engines.sampled.fit import ROUGH, SampledFit, refine
from crossbf.errors import InputError
from crossbf.model.cells import MAX_CELLS, cell_codes, cell_names, n_cells
from crossbf.model.design import Design
from crossbf.model.factors import with_same_levels
from crossbf.model.families import GAUSSIAN
from crossbf.model.specification import Comparison, Model, Term
from crossbf.model.terms import EACH_ROW, GroupTerm, by_grouping, group_terms
from crossbf.model.variables import Power
from crossbf.model.within_between import Split, splits_in
from crossbf.numerics.arrays import Floats, Ints
from crossbf.questions.curves import Curves, LogBfs, most_evident, title_of_terms
from crossbf.questions.keys import Questions
from crossbf.report.progress import progress_bar
from crossbf.report.report import Plot
from crossbf.report.wording import conclusion
from crossbf.results.linear import LinearResult

# Each size of a sequential curve is a new fit. With points that cost more, that takes seconds.
_SLOW_POINT_SECONDS = 1e-4
_SECONDS_A_FIT, _POINTS_A_FIT = 0.05, 1000


class ByFormula(LinearAnalysis):
    """A formula, and the rows of some `data`, of which `design_of` makes the `design` as written.

    Unless the errors are classical, that first gains any slope or dispersion that the data call
    for. The guard then applies to the model that is `fitted`. Where the `splits` of its predictors
    are given, they are made and not weighed.
    """

    def __init__(
        self,
        design_of: Callable[[Dataset], Design],
        data: Dataset,
        errors: Errors,
        drop: Sequence[str],
        questions: Questions | None,
        splits: Sequence[Split] | None = None,
    ) -> None:
        self.design_of, self.data, self.splits = design_of, data, splits
        design, self._unranked = design_of(data), None
        if data.is_ranked and design.family is GAUSSIAN:
            self._unranked, design = design.response.observed, design_of(_scored(data, design))
        self.design = _with(design, splits or ())
        self.errors, self.drop, self.questions = errors, drop, questions
        priors.refuse_other_units(design, data)
        self.as_written = FormulaTests(SampledFit(self.design), drop)
        self.response = words.mean_of(self.design, data.label(self.design.response.name))

    @cached_property
    def _weighing(self) -> tuple[list[AdditionEvidence], SampledFit]:
        if self.errors is Errors.CLASSICAL:
            return [], self.as_written.sampled
        splits = splits_of(self.design) if self.splits is None else []
        additions: list[Addition | Split] = [*splits, *additions_to(self.design)]
        with progress_bar("Weighing assumptions", len(additions)) as tick:
            return weigh(self.as_written.sampled, additions, tick)

    @cached_property
    def fitted(self) -> FormulaTests:
        """The model that the result follows."""
        _ = self.classical  # made before it could inherit this
        weighed, favoured = self._weighing
        if self.errors is Errors.ROBUST and weighed:
            largest = _with(self.design, [each.addition for each in weighed])
            return FormulaTests(SampledFit(largest), self.drop)
        if favoured is self.as_written.sampled:
            return self.as_written
        extended = FormulaTests(favoured, self.drop)
        if rules.fails(max(each.log_bf for each in weighed)):
            return extended
        is_the_same = _conclusions(self.as_written).items() <= _conclusions(extended).items()
        return self.as_written if is_the_same else extended

    @cached_property
    def for_questions(self) -> FormulaTests:
        design = self.fitted.design.with_default_priors()
        return (
            self.fitted
            if design.model == self.fitted.design.model
            else FormulaTests(SampledFit(design))
        )

    def claim(self, test: Comparison) -> str:
        return words.claim(test.tested_terms, self.fitted.design)

    def is_a_test(self, comparison: Comparison) -> bool:
        return comparison in self.fitted.tests

    def further_tests(self, texts: Sequence[str]) -> Evidence:
        """Test the terms that each text names. They are guarded as follow-ups are."""
        comparisons = list(map(self.fitted.comparison_named, texts))
        evidence, guard = self.fitted.log_bfs(comparisons), self.guard
        if guard is None or not (guard.trimmed.robust or guard.wild.size):
            return evidence
        fitted = guard.trimmed.fitted
        for text, comparison in zip(texts, comparisons, strict=True):
            robust = guard.trimmed.robust_or_classical(fitted, fitted.comparison_named(text))
            if guard.prefers_robust(evidence[comparison].log_bf10, robust.log_bf10):
                evidence[comparison] = robust
        return evidence

    # Robust errors

    @cached_property
    def robust(self) -> IndependentRows | Grouped | None:
        return formula.robust_fit(self.fitted.sampled, forced=self.errors is Errors.ROBUST)

    @property
    def is_guarded(self) -> bool:
        return self.robust is not None or not self.design.family.is_bounded

    def refuse_robust(self) -> None:
        """Single successes and ratings have the variance that their family gives them."""

    @property
    def method(self) -> Method | None:
        design = self.fitted.design
        has_subjects = design.family is GAUSSIAN and design.has_clusters
        return by_subject(self.robust.scales) if self.robust and has_subjects else super().method

    @property
    def name_of_classical(self) -> str:
        if self.fitted is self.as_written:
            return super().name_of_classical
        return "With classical errors, the fitted model"

    def wild_rows(self) -> Ints:
        if self.robust is None and self.has_values:
            return formula.wild_rows(self.fitted.sampled)
        return super().wild_rows()

    def without(self, rows: Ints) -> Self:
        design = self.design
        kept = np.isin(np.arange(design.n), rows, invert=True)
        factors = [factor.name for factor in design.factors]
        data = replace(
            self.data, frame=with_same_levels(self.data.frame[design.used], kept, factors)
        )
        family = design.family  # two values may be left, and must not make it binomial
        splits = splits_in(self.fitted.design)  # both must have the same terms to test
        fewer = type(self)(self.design_of, data, self.errors, self.drop, self.questions, splits)
        if fewer.design.family != family:
            raise InputError("Too few values are left.")
        return fewer

    def name_rows(self, rows: Ints) -> list[str]:
        return words.named_rows(self.design, rows)

    # Planning

    def of_table(self, frame: pd.DataFrame) -> Self:
        """The same analysis of another study, whose `frame` has what the formula derives."""
        data = Dataset(frame, transform=self.data.transform)
        return type(self)(self.design_of, data, self.errors, self.drop, None)

    def exact_cost(self) -> float:
        """Roughly the seconds that `roughly_tested` takes."""
        n_fits = 1 + (0 if self.errors is Errors.CLASSICAL else len(additions_to(self.design)))
        return n_fits * (
            _SECONDS_A_FIT + _POINTS_A_FIT * self.as_written.sampled.system.seconds_per_point()
        )

    # The result

    @cached_property
    def _weighed(self) -> tuple[Assumption, ...]:
        return tuple(
            Assumption(
                evidence.addition.assumption,
                evidence.log_bf,
                kept=self.fitted is self.as_written or not evidence.is_needed,
                words="equally variable random effects in all groups"
                if isinstance(evidence.addition, Addition) and evidence.addition.mark
                else "",
            )
            for evidence in self._weighing[0]
        )

    @property
    def additions(self) -> list[Addition | Split]:
        """Those that were weighed."""
        return [each.addition for each in self._weighing[0]]

    @property
    def why_extended(self) -> apa.Remark:
        """Say why the model that was fitted is not the one that was written, and how it differs."""
        tested = self.classical.result.tested
        sentences = against_assumptions([each for each in self._weighed if each.log_bf > 0])
        sentences += (
            words.rested_on_level_means(each.addition)
            for each in self._weighing[0]
            if each.is_needed and each.log_bf <= 0 and isinstance(each.addition, Split)
        )
        sentences.append(words.extended(self.design, self.fitted.design))
        as_written = named_factors(
            [test.effect for test in tested], [test.log_bf10 for test in tested]
        )
        sentences.append(f"The formula as it was written gave {as_written}.")
        return apa.Remark(sentences, "To fit only that, set errors to classical.")

    def result_of(self, evidence: Evidence) -> GlmResult:
        fitted, is_extended = self.fitted, self.fitted is not self.as_written
        remarks = [self.why_extended] if is_extended else []
        others = [*self.data.methods, *self.data.remarks, *words.separation(self.design)]
        others += [*self.remarks_on_ranks, *self.how_to_read(evidence)]
        return GlmResult(
            prior=priors.of_fixed_effects(fitted.design, self.data),
            n_used=self.design.n,
            n_dropped=self.design.n_dropped,
            remarks=(*remarks, *others),
            weighed=self._weighed,
            classical=self.classical.result if is_extended else None,
            design=fitted.design,
            **self.result_fields(evidence),
        )

    def group_sds(self) -> dict[GroupTerm, Floats]:
        """Estimate each group term's SD between levels."""
        return self.reported.for_questions.sampled.posterior.spreads()

    def icc(self) -> dict[str, Floats]:
        """Estimate each grouping's intraclass correlation."""
        return intraclass_correlations(self.reported.for_questions.sampled)

    @cached_property
    def bare_result(self) -> LinearResult:
        """That of the model that is fitted, which need not be the one that was written."""
        return self.classical_result()

    def errors_of_sandwich(self) -> Sequence[float]:
        """The SD of each robust test between seeds, since chains fit the covariances behind it."""
        if not isinstance(self.robust, Grouped):
            return super().errors_of_sandwich()
        fits = (
            type(self.robust)(SampledFit(self.fitted.design, seed), self.robust.forced)
            for seed in (1, 2)
        )
        values = np.array([self.test_robustly(fit, 1.0) for fit in (self.robust, *fits)])[..., 0]
        return np.nan_to_num(values.std(axis=0, ddof=1)).tolist()

    @cached_property
    def groups(self) -> Groups:
        design = self.design
        factors = design.factors if n_cells(design.factors) <= MAX_CELLS else ()
        return Groups(
            design.response.observed,
            cell_codes(factors, design.n),
            list(cell_names(factors)),
            design.n,
            design.n_dropped,
            words.design(design),
            ", ".join(factor.name for factor in factors) or "Rows",
            transform=self.data.transform,
            unranked=self._unranked,
        )

    def plots(self) -> list[Plot]:
        from crossbf.analyses.glm.plots import plots

        curves, transform = self.curves(), self.data.transform
        return plots(self.fitted.sampled, lambda: self.estimates, curves, self.response, transform)

    # Curves

    def arrivals(self) -> Ints:
        """They count the levels of the first grouping or, without one, the rows."""
        by = next(iter(by_grouping(self.design.model)), EACH_ROW)
        return pd.factorize(self.design.codes(by))[0]

    def classical_curves(self) -> Curves:
        fitted, arrivals = self.fitted, self.arrivals()
        terms = {term.name: term for term in fitted.design.places}
        final = most_evident(t for t in self.tested_by(fitted.evidence) if t.effect in terms)
        is_reweighted, last = self.for_questions is fitted, int(arrivals.max()) + 1

        def at_multiple(term: Term, multiple: float) -> float:
            if is_reweighted:
                change = fitted.sampled.posterior_of_tests.log_bf_change(term, multiple)
                return final[term.name] + change
            # A normal prior cannot be reweighted, so each point is a new fit.
            scale = multiple * term.prior.scale
            design = fitted.design.with_default_priors(but=[term])
            fit = SampledFit(design.with_prior_scales({term: scale}))
            return refine(fit.rough.log_bayes_factors([[term.with_scale(scale)]]), ROUGH)[0].value

        def on_first(size: int) -> LogBfs:
            if size == last:
                return final
            part = self.without(np.flatnonzero(arrivals >= size)).fitted
            tests = [test for test in part.tests if test.name in final]
            return {test.name: v.log_bf10 for test, v in part.log_bfs((), tests).items()}

        is_slow = fitted.sampled.system.seconds_per_point() > _SLOW_POINT_SECONDS
        n_sizes, groups = 3 if is_slow else 8, group_terms(self.design.model)
        return Curves(
            title=title_of_terms(len(terms)),
            at_multiple=lambda multiple: {
                name: at_multiple(terms[name], multiple) for name in final
            },
            scale=None,
            on_first=on_first,
            first=math.ceil(last / n_sizes),
            last=last,
            counted=f"levels of {groups[0].grouping}" if groups else "observations",
            n_scales=17 if is_reweighted else 5,
            n_sizes=n_sizes,
            one_at_a_time=len(terms) > 1,
        )

    def in_stan(self) -> list[Bridge]:
        from crossbf.backends.stan.glm import glm_program, seconds_an_iteration

        design, system = self.fitted.design, self.fitted.sampled.system

        def program(model: Model) -> StanModel:
            return glm_program(design.with_model(model))

        n_models = len(self.comparisons) + 1
        size = system.dimensions + system.n_coefficients
        programs = Programs(program, n_models * seconds_an_iteration(design), size)
        return [Bridge(programs, self.comparisons)]

    def in_r(self) -> list[DirectRoute]:
        from crossbf.analyses.glm.in_r import FormulaInR

        return [FormulaInR(self.fitted.design, self.comparisons)]


def _scored(data: Dataset, design: Design) -> Dataset:
    """Give the response and the numeric predictors their normal scores among a design's rows."""
    frame, numbers = data.frame.copy(deep=False), design.numbers
    columns = {
        x.name: x.values for x in numbers if not isinstance(x, Power) and has_ranks(x.values)
    }
    for name, values in (columns | {design.response.name: design.response.observed}).items():
        frame[name] = math.nan
        frame.loc[design.used, name] = data.scored(values)
    return replace(data, frame=frame)


def _with(design: Design, additions: Sequence[Addition | Split]) -> Design:
    return reduce(lambda so_far, addition: addition.applied_to(so_far), additions, design)


def _conclusions(fitted: FormulaTests) -> dict[str, tuple[str, bool]]:
    return {test.name: conclusion(value.log_bf10) for test, value in fitted.rough_evidence.items()}
