"""An analysis that is guarded against broken assumptions, by a robust twin of each of its tests."""

import copy
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.checks.assumptions import Assumption
from crossbf.checks.guard import SANDWICH, Guard, Method
from crossbf.checks.robust import rules
from crossbf.checks.robust.assumptions import Assumed
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.terms import MAX_COEFFICIENTS
from crossbf.errors import InputError
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Bools, Ints, Value
from crossbf.questions.curves import Curves, LogBfs, most_evident
from crossbf.records import Integral, Tested
from crossbf.results.result import Result

_BEYOND = (
    "Robust errors cannot be computed here. They need more subjects than groups and slopes, and "
    f"take up to {MAX_COEFFICIENTS:,} coefficients. Set errors to auto."
)
BEYOND_LIMITS = "The design was too small or too large, so it was not checked with robust errors."
_MOST_SIZES = 100


class Robust(Protocol):
    """A model's fit with robust errors."""

    def wild_rows(self) -> Ints: ...
    def of_ranks(self) -> "Self | None": ...
    def assumptions(self) -> dict[str, float]: ...


class Guarded(ExactAnalysis):
    """An analysis whose `result` is its classical one, or the robust one where the two differ.

    A kind gives its `classical_result` and its `robust` fit, and says how to test that. Its audits
    know only the classical model. Below, a row is whatever the kind takes to be independent.
    """

    errors: Errors
    is_of_equivalence = False

    # What a kind provides

    @abstractmethod
    def classical_result(self) -> Result:
        """Compute the result with classical errors."""

    @abstractmethod
    def guarded_result(self, classical: Any, guard: Guard[Self]) -> Result:
        """Give the classical result the tests that are reported, and the way to their estimates."""

    @property
    @abstractmethod
    def robust(self) -> Any:
        """The `Robust` fit of all rows, or None if the model has none."""

    @abstractmethod
    def test_robustly(self, fit: Any, multiple: float) -> list[Value]:
        """Return each of the result's tests under a robust fit, with its prior scale multiplied."""

    def without(self, rows: Ints) -> Self:
        """Return the same analysis without some rows. Its factors keep their levels."""
        raise InputError("Counts leave out no case.")

    def name_rows(self, rows: Ints) -> list[str]:
        """Describe some rows, so that a reader can find them. Counts have none."""
        return []

    @property
    def is_guarded(self) -> bool:
        """Whether the rules apply. They need no robust fit to leave out wild rows."""
        return self.robust is not None

    @property
    def method(self) -> Method | None:
        """How a paper names the robust errors, if there are any."""
        return None if self.robust is None else SANDWICH

    @property
    def name_of_classical(self) -> str:
        """What a sentence calls the test that the robust one is compared with."""
        return "The classical test"

    def remarks_without_robust_errors(self) -> list[str]:
        """Tell of the failures that robust errors would have allowed for."""
        return []

    def in_words(self, assumed: str) -> str:
        """State an assumption in the terms of these data, to follow "the assumption of"."""
        return "normal errors without outliers" if assumed == Assumed.TAILS else assumed

    # What the rules ask

    @property
    def classical_tests(self) -> list[Value]:
        return [(test.log_bf10, test.error) for test in self.bare_result.tested]

    def robust_tests(self, multiple: float = 1.0) -> list[Value]:
        """Return each test with robust errors. It is NaN where there are none."""
        if self.robust is None:
            return [(math.nan, math.nan)] * len(self.classical_tests)
        return self.test_robustly(self.robust, multiple)

    @property
    def has_values(self) -> bool:
        """Whether rows are analysed by their values, and not by their ranks or in summary."""
        return self.data.has_rows and not self.data.is_ranked

    def rank_tests(self) -> list[Value]:
        """Return each test of the data's normal scores, or none if they have no ranks."""
        ranks = self.robust.of_ranks() if self.robust and self.has_values else None
        return self.test_robustly(ranks, 1.0) if ranks else []

    def wild_rows(self) -> Ints:
        """Find the isolated rows that the robust test leaves out."""
        return self.robust.wild_rows() if self.has_values else np.zeros(0, np.int64)

    def without_if_possible(self, rows: Ints) -> Self | None:
        """Leave out some rows, unless nothing would be left to test."""
        try:
            return self.without(rows)
        except InputError:
            return None

    def weigh_assumptions(self) -> list[Assumption]:
        """Weigh each assumption that applies."""
        log_bfs = self.robust.assumptions() if self.robust else {}
        return [
            Assumption(name, log_bf, not rules.fails(log_bf), self.in_words(name))
            for name, log_bf in log_bfs.items()
            if self.has_values or name != Assumed.TAILS
        ]

    # The result

    @cached_property
    def classical(self) -> Self:
        """The same analysis with classical errors. The two share what they have computed so far."""
        if self.errors is Errors.CLASSICAL:
            return self
        twin = copy.copy(self)
        twin.errors = Errors.CLASSICAL
        return twin

    def _guard_of(self, classical: Callable[[], list[Value]]) -> Guard[Self] | None:
        _ = self.classical  # made before anything that depends on the errors is cached
        if self.errors is Errors.CLASSICAL:
            return None
        if self.is_guarded:
            return Guard(self, classical())
        if self.errors is Errors.ROBUST:
            self.refuse_robust()
        return None

    def refuse_robust(self) -> None:
        """Say that robust errors, which were asked for, do not exist here."""
        raise InputError(_BEYOND)

    @cached_property
    def guard(self) -> Guard[Self] | None:
        """What the rules find, if they apply."""
        return self._guard_of(lambda: self.classical_tests)

    @cached_property
    def bare_result(self) -> Any:
        """The classical result, with no word on robust errors. The audits check this one."""
        return self.classical_result() if self.classical is self else self.classical.bare_result

    @cached_property
    def result(self) -> Any:
        guard, result = self.guard, self.bare_result
        unchecked = [] if guard and self.method else self.remarks_without_robust_errors()
        if guard is None:
            return replace(result, analysis=self, remarks=(*result.remarks, *unchecked))
        result = self.guarded_result(result, guard)
        remarks = guard.remarks([test.effect for test in result.tested])
        return replace(
            result,
            analysis=self,
            guard=guard,
            classical=self.classical.result if guard.is_robust else result.classical,
            remarks=(*remarks, *result.remarks, *unchecked),
        )

    def guarded(self, classical: list[Tested]) -> list[Tested]:
        """Apply the rules to classical tests that were computed some quicker way."""
        guard = self._guard_of(lambda: [(test.log_bf10, test.error) for test in classical])
        if not (guard and guard.is_robust):
            return classical
        pairs = zip(classical, guard.robust, strict=True)
        return [test._replace(log_bf10=value, error=error) for test, (value, error) in pairs]

    def integrate(self, comparison: Comparison) -> Integral:
        result = self.bare_result
        return Integral(result.log_bf10, result.error, result.note)

    def is_a_test(self, comparison: Comparison) -> bool:
        """Whether it is a test of the full model, and so may be among the result's."""
        return comparison.model == self.headline.model

    def superseded(self) -> dict[Comparison, Integral | None]:
        if not (self.guard and self.guard.is_robust):
            return {}
        result = self.result
        tests = {test.effect: Integral(test.log_bf10, test.error) for test in result.tested}
        replaced = {
            comparison: tests.get(comparison.name) if self.is_a_test(comparison) else None
            for comparison in self.comparisons
        }
        return replaced | {self.headline: Integral(result.log_bf10, result.error)}

    # Curves

    def classical_curves(self) -> Curves:
        """Return the classical evidence as the prior widens, and as the rows come in."""
        raise NotImplementedError

    def arrivals(self) -> Ints:
        """Return each row's turn, from 0, among what those curves count."""
        raise NotImplementedError

    def curves(self) -> Curves:
        """Return the curves of the tests that are reported."""
        if not (self.guard and self.guard.is_robust):
            return self.classical_curves()
        trimmed, tested, wild = self.guard.trimmed, self.result.tested, self.guard.wild
        each = zip(tested, trimmed.robust_tests(), strict=True)
        shown = most_evident(test for test, (robust, _) in each if not math.isnan(robust))
        if not shown:  # they differ from the classical tests only by the wild rows
            return trimmed.classical_curves()

        def evidence(analysis: Self, multiple: float) -> LogBfs:
            if analysis.robust is None:
                raise InputError(_BEYOND)
            each = zip(tested, analysis.robust_tests(multiple), strict=True)
            return {test.effect: log_bf for test, (log_bf, _) in each if test.effect in shown}

        def on_first(size: int) -> LogBfs:
            is_left_out: Bools = self.arrivals() >= size
            is_left_out[wild] = True
            return evidence(self.without(np.flatnonzero(is_left_out)), 1)

        classical = self.classical_curves()
        return replace(
            classical,
            at_multiple=lambda multiple: evidence(trimmed, multiple),
            on_first=on_first,
            n_scales=17,
            n_sizes=min(classical.n_sizes, _MOST_SIZES),
            one_at_a_time=False,
            running=lambda: None,
        )
