"""A fit, seen as the means and slopes in its factors' cells, which is all that follow-ups need."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from crossbf.data.transforms import refuse_margins
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Fit
from crossbf.engines.hypotheses import HypothesisEvidence
from crossbf.errors import InputError
from crossbf.model.cells import cell_codes, check_cells, contrasts, marginal_weights
from crossbf.model.constraints import Constraints, Margins
from crossbf.model.contrasts import (
    at_cells,
    at_values,
    check_estimable,
    columns_at,
    of_cells,
    slope_at,
)
from crossbf.model.design import Design
from crossbf.model.effects import Effect, Effects
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.hypothesis_parser import ZERO
from crossbf.model.variables import Number, Power
from crossbf.numerics.arrays import Bools, Floats, Value, log_quotient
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

    @property
    def numbers(self) -> dict[str, Number]:
        """The numbers that follow-ups can ask about, by name. A power follows its base."""
        return {each.name: each for each in self.design.numbers if not isinstance(each, Power)}

    @cached_property
    def slopes(self) -> Effects:
        """The effects that a hypothesis can name: those numbers, and their products."""
        parts = (part for part in self._of_numbers if part and self.numbers.keys() >= set(part))
        return tuple(dict.fromkeys(parts))

    @cached_property
    def _of_numbers(self) -> list[Effect]:
        """The numbers in each of the design's effects."""
        names = {number.name for number in self.design.numbers}
        return [tuple(sorted(filter(names.__contains__, e))) for e in self.design.fixed_effects]

    @cached_property
    def _quantities(self) -> Floats:
        """What a hypothesis weighs: each cell's mean, and then each of `slopes` in each cell."""
        design, blocks = self.design, [self.coefficients]
        widths = list(map(design.width, design.fixed_effects))
        for slope in self.slopes:
            units = {
                name: np.full((len(blocks[0]), 1), 1 / self.numbers[name].unit) for name in slope
            }
            is_its = np.repeat([each == slope for each in self._of_numbers], widths)
            kept = np.pad(is_its, (design.n_intercepts, 0))
            blocks.append(kept * at_values(design, of_cells(design) | units))
        return np.vstack(blocks)

    def estimate(self, weights: Floats) -> Floats:
        """Estimate means of cells, on the response's scale."""
        return self.fit.means(weights @ self.coefficients)

    def weigh(self, constraints: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis about the cells' means and slopes."""
        return self._weigh(constraints.on(lambda rows: rows @ self._quantities))

    def _weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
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
        refuse_margins(self.transform)
        if margins.of_ratio != (self.transform == "log"):
            raise InputError(
                f"{margins.text!r} does not suit the response's scale. With transform log, margins "
                f"are ratios, as in 0.8 < exp({margins.difference}) < 1.25. For margins in the "
                "data's units, leave out both the transform and exp."
            )
        contrast, region = margins.contrast @ self._quantities, margins.region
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
            log_bf_equality, error_equality = log_quotient(evidence.full, ties[equality])
        # On another scale, the left side minus the right is not what was tested.
        if hypothesis.contrast is not None and self.design.family is GAUSSIAN:
            estimate = EffectSize(
                *self.fit.effects(hypothesis.contrast[None] @ self._quantities)[0]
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
        weights = np.abs(all_equal.equal @ self._quantities).sum(axis=0)
        return [term.name for term, at in self.design.places.items() if weights[at].sum() > ZERO]

    def _test_zero(self, rows: Floats, name: str) -> Value:
        """Test the model against itself with these functions of the coefficients at zero."""
        log_bf, error = self._weigh(Constraints(name, rows, [rows[:0]], rows[:0], None)).full
        return -log_bf, error

    def _test_means(self, means: Floats) -> LevelTest:
        """Test whether some means (mean, coefficient) differ."""
        ends, ratio = means[[0, -1]], None
        if self.design.family is not GAUSSIAN:
            ratio = EffectSize(*self.fit.effects(ends[:1] - ends[1:])[0])
        difference = EffectSize(*self.fit.difference_of_means(ends))
        return LevelTest(*self._test_zero(means[:-1] - means[1:], ""), difference, ratio)

    def test_at_value(self, name: str, by: str, value: str | float) -> LevelTest:
        """Test a slope at a level or a value of `by`, or a factor at a value of it."""
        variables = self.design.variables
        there = columns_at(variables[by], value)
        if isinstance(factor := variables[name], Factor):
            values = {name: contrasts(factor), by: there.repeat(len(factor), axis=0)}
            return self._test_means(at_values(self.design, values))
        slope = slope_at(self.design, name, {by: there})
        return LevelTest(*self._test_zero(slope, name), EffectSize(*self.fit.effects(slope)[0]))

    def test_cells(self, names: Sequence[str], pair: tuple[int, int]) -> LevelTest:
        """Test two of the cells of some factors, by their places."""
        means = marginal_weights(self.factors, names)[list(pair)] @ self.coefficients
        codes = cell_codes(list(map(self.factor, names)), self.design.n)
        return replace(self._test_means(means), details={"n": self._count(np.isin(codes, pair))})

    def predict(self, values: Mapping[str, ArrayLike]) -> Floats:
        """Estimate the response's mean at some values of all predictors."""
        variables = self.design.variables
        columns = {name: columns_at(variables[name], each) for name, each in values.items()}
        return self.fit.means(at_values(self.design, columns))

    def factor(self, name: str) -> Factor:
        """Return the factor of this name."""
        return next(factor for factor in self.factors if factor.name == name)

    def _count(self, rows: Bools) -> int:
        """Count the cases that have these rows."""
        return int(rows.sum())

    def test_pair(self, name: str, levels: tuple[str, str]) -> LevelTest:
        """Test two levels of a factor."""
        first, second = map(self.factor(name).levels.index, levels)
        return self.test_cells([name], (first, second))

    def test_at_level(self, name: str, by: str, level: str) -> LevelTest:
        """Test a factor at one level of another."""
        check_cells(self.factors)
        first, second = (factor for factor in self.factors if factor.name in (name, by))
        weights = marginal_weights(self.factors, [name, by]).reshape(len(first), len(second), -1)
        place = self.factor(by).levels.index(level)
        means = weights[place] if first.name == by else weights[:, place]
        return self._test_means(means @ self.coefficients)

    def how_tested(self, part: str, paired: str | None = None) -> str:
        """Say how each `part`, such as a "pair", was tested. `paired` names a within factor."""
        return self.in_full_model(part)

    def in_full_model(self, part: str) -> str:
        """Return that sentence for the tests that never take a part's rows alone."""
        method = f"Each {part} was tested and estimated within the full model of all the data."
        if self.design.family is GAUSSIAN:
            return method
        return f"{method} Differences are in {self.response}."
