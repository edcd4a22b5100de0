"""The one analysis behind an ANOVA, a regression and a formula: tests of a design's terms."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

from crossbf.analyses.shared.guarded import Guarded
from crossbf.checks.guard import Guard
from crossbf.checks.robust.fit import RobustFit
from crossbf.checks.robust.terms import TermSandwich
from crossbf.data.transforms import has_ranks
from crossbf.engines.fit import Evidence, Fit, Tick, models_in
from crossbf.model.design import Design
from crossbf.model.specification import Comparison
from crossbf.model.terms import SharedSlopes
from crossbf.numerics.arrays import Value
from crossbf.questions.cells import Cells
from crossbf.questions.keys import Questions
from crossbf.records import Integral, Tested
from crossbf.report.progress import progress_bar
from crossbf.results.linear import LinearResult, how_to_read

_NUMBERS_RANKED = (
    "Each numeric predictor with over two values was replaced by its normal scores too, so its "
    "unit is one such score."
)
_RANKS_ADD = (
    "Effects that add up in the data's units need not do so in ranks, where another term can then "
    "seem to matter."
)
_RANKS_INTERACT = (
    "Beside strong main effects, the ranks can interact where the values do not, and the reverse."
)


@dataclass
class TermTests:
    """A fit, with the `tests` behind its findings. The `headline` is against the null."""

    fit: Fit
    headline: Comparison
    tests: Sequence[Comparison]

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        """Integrate any comparisons of this model, as `Fit.log_bfs` does."""
        return self.fit.log_bfs(precise, rough, tick)

    @cached_property
    def evidence(self) -> Evidence:
        count = len(models_in([*self.tests, self.headline]))
        with progress_bar(f"Comparing {count:,} models", self.fit.n_steps(count)) as tick:
            return self.log_bfs(self.tests, [self.headline], tick)

    def integral(self, test: Comparison) -> Integral:
        """Return the value of any comparison of this model, which need not be one of `tests`."""
        return self.evidence.get(test) or self.log_bfs([test])[test]

    @cached_property
    def rough_evidence(self) -> Evidence:
        return self.log_bfs((), self.tests)


class LinearAnalysis(Guarded):
    """Fits a design, tests its terms, guards them, and answers follow-ups.

    A kind turns its arguments into `fitted`, and supplies its words and its audits. `response` is
    what a mean is called.
    """

    design: Design
    response: str
    questions: Questions | None = None

    # What a kind provides

    @property
    @abstractmethod
    def fitted(self) -> TermTests:
        """The model that the result follows."""

    @abstractmethod
    def claim(self, test: Comparison) -> str:
        """Say what a test asks about, in words that can follow "evidence for"."""

    @abstractmethod
    def result_of(self, evidence: Evidence) -> LinearResult:
        """Make the result that reports this evidence. `result_fields` has most of it."""

    @property
    def for_questions(self) -> TermTests:
        """The model behind the estimates and the follow-ups."""
        return self.fitted

    def errors_of_sandwich(self) -> Sequence[float]:
        """Return what each robust test's error gains from the fit of the sandwich itself."""
        return [0.0] * len(self.fitted.tests)

    def cells_of(self, fit: Fit, omnibus: Callable[[], Value]) -> Cells:
        """Return what puts the follow-ups to a classical or a robust fit."""
        return Cells(self.design, fit, omnibus, self.response, self.data.transform)

    # Tests

    @property
    def headline(self) -> Comparison:
        return self.fitted.headline

    @property
    def comparisons(self) -> list[Comparison]:
        others = (test for test in self.fitted.tests if test.names != self.headline.names)
        return [self.headline, *others]

    def integrate(self, comparison: Comparison) -> Integral:
        evidence = self.bare_result.evidence
        return evidence.get(comparison) or self.fitted.fit.log_bfs([comparison])[comparison]

    def tested_by(self, evidence: Evidence) -> list[Tested]:
        """Give each test its words."""
        return [
            Tested(test.name, self.claim(test), *evidence[test][:2]) for test in self.fitted.tests
        ]

    def how_to_read(self, evidence: Evidence) -> list[str]:
        """Word the remarks on the tests that a reader might misread."""
        log_bfs = {}
        for test in self.fitted.tests:
            first, *others = test.tested_terms
            is_one_effect = not (others or first.grouping or isinstance(first, SharedSlopes))
            log_bfs[first.columns if is_one_effect else (test.name,)] = evidence[test].log_bf10
        return how_to_read(log_bfs, {factor.name: len(factor) for factor in self.design.factors})

    @property
    def remarks_on_ranks(self) -> list[str]:
        """Say that predictors are ranked too, and that ranks can make or hide an interaction."""
        if not self.data.is_ranked:
            return []
        is_crossed = any(len(effect) > 1 for effect in self.design.fixed_effects)
        n_ranked = sum(has_ranks(number.values) for number in self.design.numbers)
        remarks = {_NUMBERS_RANKED: n_ranked, _RANKS_ADD: n_ranked > 1, _RANKS_INTERACT: is_crossed}
        return [remark for remark, applies in remarks.items() if applies]

    def roughly_tested(self) -> list[Tested]:
        return self.guarded(self.tested_by(self.fitted.rough_evidence))

    def result_fields(self, evidence: Evidence) -> dict[str, Any]:
        """Return the fields that every `LinearResult` has alike."""
        return {
            "log_bf10": evidence[self.headline].log_bf10,
            "error": evidence[self.headline].error,
            "model": self.headline.model.name,
            "against": self.headline.against.name,
            "evidence": evidence,
            "term_tests": self.tested_by(evidence),
            "analysis": self,
            "cell_model": lambda: self.cell_model,
            "questions": self.questions,
        }

    def classical_result(self) -> LinearResult:
        return self.result_of(self.fitted.evidence)

    # Robust errors

    def test_robustly(self, fit: TermSandwich, multiple: float) -> list[Value]:
        return RobustFit(self.fitted.fit.design, fit).tests(self.fitted.tests, multiple)

    def robust_or_classical(self, fitted: TermTests, test: Comparison) -> Integral:
        """Make a test of these rows with robust errors or, if there are none, classically."""
        if self.robust:
            robust = RobustFit(fitted.fit.design, self.robust).log_bfs([test])[test]
            if not math.isnan(robust.log_bf10):
                return robust
        return fitted.integral(test)

    def guarded_result(self, classical: LinearResult, guard: Guard[Self]) -> LinearResult:
        if not guard.is_robust:
            return self.result_of(classical.evidence)
        trimmed = guard.trimmed
        overall = trimmed.robust_or_classical(trimmed.fitted, trimmed.headline)
        evidence = {self.headline: Integral(overall.log_bf10, overall.error)}
        each = zip(self.fitted.tests, guard.robust, trimmed.errors_of_sandwich(), strict=True)
        for test, (log_bf10, error), further in each:
            evidence[test] = Integral(log_bf10, math.hypot(error, further))
        return self.result_of(evidence)

    # Estimates and follow-ups

    @property
    def reported(self) -> Self:
        """The analysis of the rows behind the estimates."""
        return (self.guard and self.guard.for_estimates) or self

    @property
    def estimates(self) -> Fit:
        """The fit whose estimates are reported."""
        fit = self.reported.for_questions.fit
        if self.guard and (source := self.guard.for_estimates) and source.robust:
            return RobustFit(fit.design, source.robust)
        return fit

    @cached_property
    def cell_model(self) -> Cells:
        """What answers the follow-ups with classical errors."""
        fitted = self.for_questions
        return self.cells_of(fitted.fit, lambda: fitted.evidence[fitted.headline][:2])

    @cached_property
    def robust_cells(self) -> Cells | None:
        """What answers them with robust errors, if there are any."""
        if self.robust is None:
            return None
        fitted = self.for_questions
        omnibus = cache(lambda: self.robust_or_classical(fitted, fitted.headline)[:2])
        return self.cells_of(RobustFit(fitted.fit.design, self.robust), omnibus)
