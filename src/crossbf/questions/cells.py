"""A fit, seen as the means of its factors' cells. That is all that follow-ups need."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Fit
from crossbf.engines.hypotheses import HypothesisEvidence
from crossbf.errors import InputError
from crossbf.model.cells import check_cells, marginal_weights
from crossbf.model.constraints import Constraints, Margins
from crossbf.model.contrasts import at_cells, check_estimable
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.hypothesis_parser import ZERO
from crossbf.numerics.arrays import Bools, Floats, Value
from crossbf.questions.hypothesis import Hypothesis

Details = dict[str, int | str | bool]


@dataclass(frozen=True)
class LevelTest:
    """The evidence that some levels of a factor differ, and the first one's mean minus the last's.

    A family other than the Gaussian also has their `ratio`, of odds or of rates. `details` are
    further columns for its row of a table.
    """

    log_bf10: float
    error: float
    difference: EffectSize
    ratio: EffectSize | None = None
    details: Details = field(default_factory=dict)


class Cells:
    """Answers questions about the cells of a design, from the one `fit` of all its rows.

    Cells are averaged and compared on the linear predictor's scale, as the terms' tests are. Only
    then is a mean carried to the response's scale. `omnibus` gives the full model's log Bayes
    factor against the null. Below, `weights` have a column a cell, the last factor's level changing
    fastest. With robust errors, a Bayes factor is NaN where there is none.
    """

    def __init__(
        self,
        design: Design,
        fit: Fit,
        omnibus: Callable[[], Value],
        response: str,
        transform: str | None,
    ) -> None:
        if not design.factors:
            raise InputError("Follow-ups are about factors, and this model has none.")
        self.design, self.fit, self.omnibus = design, fit, omnibus
        self.factors, self.response, self.transform = design.factors, response, transform
        self._weighed: dict[str, HypothesisEvidence] = {}

    @property
    def adjusted(self) -> bool:
        """Whether the means hold at the means of some numbers."""
        return bool(self.design.numbers)

    @cached_property
    def coefficients(self) -> Floats:
        """Each cell's linear predictor, as weights of the coefficients."""
        check_cells(self.factors)
        return at_cells(self.design)

    def estimate(self, weights: Floats) -> Floats:
        """Estimate means of cells, on the response's scale."""
        return self.fit.means(weights @ self.coefficients)

    def weigh(self, constraints: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis about the cells."""
        hypothesis = constraints.on(lambda rows: rows @ self.coefficients)
        for cone in hypothesis.cones:
            check_estimable(np.vstack([hypothesis.equal, cone]), hypothesis.text)
        return self.fit.weigh(hypothesis)

    def evidence(self, hypothesis: Constraints | Margins) -> HypothesisEvidence:
        """Integrate a user's hypothesis, once for the tables, the paragraph and the audits."""
        if (text := hypothesis.text) not in self._weighed:
            if isinstance(hypothesis, Margins):
                self._weighed[text] = self._weigh_margins(hypothesis)
            else:
                self._weighed[text] = self.weigh(hypothesis)
        return self._weighed[text]

    def _weigh_margins(self, margins: Margins) -> HypothesisEvidence:
        contrast, region = margins.contrast @ self.coefficients, margins.region
        check_estimable(contrast[None], margins.text)
        difference = self.fit.difference(contrast)
        return HypothesisEvidence(
            difference.against_full(region), difference.against_complement(region), math.nan
        )

    def test_hypothesis(self, hypothesis: Constraints | Margins) -> Hypothesis:
        """Weigh a hypothesis against each of its rivals, and estimate any single contrast."""
        evidence, estimate = self.evidence(hypothesis), None
        (omnibus, omnibus_error), (log_bf_full, error) = self.omnibus(), evidence.full
        log_bf_complement, error_complement = evidence.complement or (None, None)
        equality = log_bf_equality = error_equality = None
        if ties := {name: self.evidence(tie).full for name, tie in hypothesis.ties.items()}:
            equality = max(ties, key=ties.__getitem__)
            log_bf_tie, tie_error = ties[equality]
            log_bf_equality, error_equality = log_bf_full - log_bf_tie, math.hypot(error, tie_error)
        # On another scale, the left side minus the right is not what was tested.
        if hypothesis.contrast is not None and self.design.family is GAUSSIAN:
            estimate = EffectSize(
                *self.fit.effects(hypothesis.contrast[None] @ self.coefficients)[0]
            )
        return Hypothesis(
            text=hypothesis.text,
            log_bf_full=log_bf_full,
            error=error,
            log_bf_null=log_bf_full + omnibus,
            error_null=math.hypot(error, omnibus_error),
            log_bf_complement=log_bf_complement,
            error_complement=error_complement,
            equality=equality,
            log_bf_equality=log_bf_equality,
            error_equality=error_equality,
            estimate=estimate,
            effects=self._effects_behind(hypothesis),
        )

    def _effects_behind(self, hypothesis: Constraints | Margins) -> list[str]:
        """Name the terms without which everything that it orders would be equal."""
        if not hypothesis.ties:
            return []
        *_, all_equal = hypothesis.ties.values()
        weights = np.abs(all_equal.equal @ self.coefficients).sum(axis=0)
        return [term.name for term, at in self.design.places.items() if weights[at].sum() > ZERO]

    def _test_means(self, weights: Floats) -> LevelTest:
        """Test the model against itself with these means (mean, cell) equal."""
        differences, none = weights[:-1] - weights[1:], weights[:0]
        log_bf, error = self.weigh(Constraints("", differences, [none], none, None)).full
        ends, ratio = weights[[0, -1]] @ self.coefficients, None
        if self.design.family is not GAUSSIAN:
            ratio = EffectSize(*self.fit.effects(ends[:1] - ends[1:])[0])
        return LevelTest(-log_bf, error, EffectSize(*self.fit.difference_of_means(ends)), ratio)

    def factor(self, name: str) -> Factor:
        """Return the factor of this name."""
        return next(factor for factor in self.factors if factor.name == name)

    def count_at(self, name: str, levels: tuple[str, str]) -> int:
        """Count the cases that have either of two levels of a factor."""
        return int(self._is_at(name, levels).sum())

    def _is_at(self, name: str, levels: tuple[str, str]) -> Bools:
        factor = self.factor(name)
        return np.isin(factor.codes, list(map(factor.levels.index, levels)))

    def test_pair(self, name: str, levels: tuple[str, str]) -> LevelTest:
        """Test two levels of a factor."""
        check_cells(self.factors)
        means, place_of = marginal_weights(self.factors, [name]), self.factor(name).levels.index
        test = self._test_means(np.array([means[place_of(level)] for level in levels]))
        return replace(test, details={"n": self.count_at(name, levels)})

    def test_at_level(self, name: str, by: str, level: str) -> LevelTest:
        """Test a factor at one level of another."""
        check_cells(self.factors)
        first, second = (factor for factor in self.factors if factor.name in (name, by))
        weights = marginal_weights(self.factors, [name, by]).reshape(len(first), len(second), -1)
        place = self.factor(by).levels.index(level)
        return self._test_means(weights[place] if first.name == by else weights[:, place])

    def how_tested(self, part: str, is_paired: bool = False) -> str:
        """Return the sentence on how each `part`, such as a "pair", was tested."""
        method = f"Each {part} was tested and estimated within the full model of all the data."
        if self.design.family is GAUSSIAN:
            return method
        return f"{method} Differences are in {self.response}."
