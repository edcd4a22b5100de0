"""A fit, seen as the means of its factors' cells. That is all that follow-ups need."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Fit
from crossbf.engines.hypotheses import HypothesisEvidence
from crossbf.errors import InputError
from crossbf.model.cells import check_cells, contrasts, marginal_weights
from crossbf.model.constraints import Constraints, Margins
from crossbf.model.contrasts import at_cells, check_estimable
from crossbf.model.design import Design
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.numerics.arrays import Floats, Value
from crossbf.questions.hypothesis import Hypothesis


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
        if hypothesis.text not in self._weighed:
            is_margins = isinstance(hypothesis, Margins)
            weigh: Any = self._weigh_margins if is_margins else self.weigh
            self._weighed[hypothesis.text] = weigh(hypothesis)
        return self._weighed[hypothesis.text]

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
            estimate=estimate,
        )

    def _against_equal(self, differences: Floats) -> dict[str, Any]:
        """Test the model against itself with these differences (difference, cell) at zero."""
        none = differences[:0]
        log_bf, error = self.weigh(Constraints("", differences, [none], none, None)).full
        return {"log_bf10": -log_bf, "error": error}

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any] | None:
        """Test two levels, and estimate the first minus the second from the same rows and model.

        Return `log_bf10`, `error`, `median`, `lower`, `upper` and `n`, then any further columns.
        """
        coefficients, places = self.coefficients, list(map(factor.levels.index, levels))
        weights = marginal_weights(self.factors, [factor.name])[places]
        both, first_minus_second = weights @ coefficients, np.array([[1.0, -1.0]])
        row = self._against_equal(first_minus_second @ weights)
        row |= zip(("median", "lower", "upper"), self.fit.difference_of_means(both), strict=True)
        row["n"] = int(np.isin(factor.codes, places).sum())
        if self.design.family is not GAUSSIAN:
            (ratio,) = self.fit.effects(first_minus_second @ both)
            row |= zip(("ratio", "ratio_lower", "ratio_upper"), ratio, strict=True)
        return row

    def how_pairs_were_tested(self, posthoc: pd.DataFrame) -> str:
        """Return the sentence on the method behind a table of such pairs."""
        method = "Each pair was tested within the full model, against its two levels being equal."
        if self.design.family is GAUSSIAN:
            return method
        return f"{method} Differences are in {self.response}."

    def test_at_level(self, factor: Factor, by: Factor, level: str) -> dict[str, Any] | None:
        """Test a factor at a level of another. Return `log_bf10`, `error` and further columns."""
        check_cells(self.factors)
        weights = marginal_weights(self.factors, [factor.name, by.name])
        first, second = (each for each in self.factors if each.name in (factor.name, by.name))
        by_level = weights.reshape(len(first), len(second), -1)
        there = by_level.take(by.levels.index(level), axis=0 if first is by else 1)
        return self._against_equal(contrasts(factor).T @ there)
