"""How a model by formula answers follow-up questions about the cells of its factors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from crossbf.core.follow_ups.hypothesis import Hypothesis
from crossbf.errors import InputError
from crossbf.kinds.glm.fitted import Fitted
from crossbf.models.effect_size import EffectSize
from crossbf.models.factors import Factor
from crossbf.models.glm.contrasts import at_cells, check_estimable
from crossbf.models.glm.posterior import Estimates
from crossbf.models.glm.variables import contrasts
from crossbf.models.linear.cell_means import check_cells, marginal_weights
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.hypotheses import HypothesisEvidence
from crossbf.models.robust.posterior import RobustEstimates
from crossbf.numerics.arrays import Floats, Value


class FormulaCells:
    """The `CellModel` of a formula. Every answer comes from the one model of all rows.

    Cells are averaged and compared on the linear predictor's scale, as the terms' tests are. Only
    then is a mean carried to the response's scale.
    """

    def __init__(self, fitted: Fitted, response: str, transform: str | None) -> None:
        self.fitted, self.design = fitted, fitted.design
        self.factors: Sequence[Factor] = self.design.factors
        self.response, self.adjusted = response, bool(self.design.numbers)
        self.observed, self.transform = self.design.response.observed, transform
        if not self.factors:
            raise InputError("Follow-ups are about factors, and the formula has none.")
        check_cells(self.factors)
        self._cells = at_cells(self.design)
        self._hypotheses: dict[str, Hypothesis] = {}

    @property
    def estimates(self) -> Estimates:
        return self.fitted.posterior

    def evidence(self, constraints: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis about the cells."""
        return self.fitted.weigh(constraints)

    def omnibus(self) -> Value:
        """Return the full model's log Bayes factor against the null, under the default priors."""
        default = self.fitted.with_default_priors
        return default.evidence[default.headline][:2]

    def estimate(self, weights: Floats) -> Floats:
        return self.estimates.means(weights @ self._cells)

    def test_hypothesis(self, constraints: Constraints) -> Hypothesis:
        if constraints.text not in self._hypotheses:
            self._hypotheses[constraints.text] = self._weigh(constraints)
        return self._hypotheses[constraints.text]

    def _weigh(self, constraints: Constraints) -> Hypothesis:
        found = self.evidence(constraints)
        (omnibus, omnibus_error), (log_bf, error) = self.omnibus(), found.full
        log_bf_complement, error_complement = found.complement or (None, None)
        estimate = None
        # On another scale, the left side minus the right is not what was tested.
        if constraints.contrast is not None and self.design.model.family == "gaussian":
            estimate = EffectSize(
                *self.estimates.effects(constraints.contrast[None] @ self._cells)[0]
            )
        return Hypothesis(
            text=constraints.text,
            log_bf_full=log_bf,
            error=error,
            log_bf_null=log_bf + omnibus,
            error_null=math.hypot(error, omnibus_error),
            log_bf_complement=log_bf_complement,
            error_complement=error_complement,
            estimate=estimate,
        )

    def _against_equal(self, differences: Floats) -> dict[str, Any]:
        """Test the model against itself with these differences (difference, cell) at zero."""
        none = differences[:0]
        log_bf, error = self.evidence(Constraints("", differences, [none], none, None)).full
        return {"log_bf10": -log_bf, "error": error}

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any]:
        places = list(map(factor.levels.index, levels))
        weights = marginal_weights(self.factors, [factor.name])[places]
        both, first_minus_second = weights @ self._cells, np.array([[1.0, -1.0]])
        row = self._against_equal(first_minus_second @ weights)
        difference = self.estimates.difference_of_means(both)
        row |= zip(("median", "lower", "upper"), difference, strict=True)
        row["n"] = int(np.isin(factor.codes, places).sum())
        if self.design.model.family != "gaussian":
            (ratio,) = self.estimates.effects(first_minus_second @ both)
            row |= zip(("ratio", "ratio_lower", "ratio_upper"), ratio, strict=True)
        return row

    def how_pairs_were_tested(self, posthoc: pd.DataFrame) -> str:
        method = "Each pair was tested within the full model, against its two levels being equal."
        if self.design.model.family == "gaussian":
            return method
        return f"{method} Differences are in {self.response}."

    def test_at_level(self, factor: Factor, by: Factor, level: str) -> dict[str, Any]:
        weights = marginal_weights(self.factors, [factor.name, by.name])
        first, second = (own for own in self.factors if own.name in (factor.name, by.name))
        by_level = weights.reshape(len(first), len(second), -1)
        there = by_level.take(by.levels.index(level), axis=0 if first is by else 1)
        return self._against_equal(contrasts(factor).T @ there)


class RobustFormulaCells(FormulaCells):
    """The same questions of the same rows, put to their `robust` fit."""

    def __init__(self, classical: FormulaCells, robust: RobustEstimates) -> None:
        super().__init__(classical.fitted, classical.response, classical.transform)
        self.robust = robust

    @property
    def estimates(self) -> Estimates:
        return self.robust

    def evidence(self, constraints: Constraints) -> HypothesisEvidence:
        for cone in constraints.cones:
            check_estimable(np.vstack([constraints.equal, cone]) @ self._cells, constraints.text)
        return self.robust.robust.weigh(constraints, self._cells)

    def omnibus(self) -> Value:
        together = self.robust.robust.test_together(range(len(self.fitted.terms)))
        return super().omnibus() if math.isnan(together[0]) else together
