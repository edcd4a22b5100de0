"""How an ANOVA answers follow-up questions about its cells."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.core.follow_ups.hypothesis import Hypothesis
from crossbf.errors import InputError
from crossbf.kinds.anova.observations import Observations
from crossbf.models.effect_size import EffectSize
from crossbf.models.factors import Factor, make_factor
from crossbf.models.linear import pairs
from crossbf.models.linear.cell_means import marginal_weights
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.design import Design
from crossbf.models.linear.fit import CellFit
from crossbf.models.linear.hypotheses import HypothesisEvidence
from crossbf.models.linear.margins import Margins
from crossbf.models.robust.cells import RobustCells, takes_robust_errors
from crossbf.numerics.arrays import Floats, Value


class AnovaCells:
    """The classical `CellModel` of an ANOVA.

    `omnibus` gives the full model's log Bayes factor against the null, with its error.
    """

    def __init__(self, seen: Observations, omnibus: Callable[[], Value]) -> None:
        self.seen, self.design, self.omnibus = seen, seen.design, omnibus
        self.factors: Sequence[Factor] = seen.design.factors
        self.response, self.adjusted = seen.response, seen.design.covariates is not None
        self.observed, self.transform = seen.design.values, seen.data.transform
        self._evidence: dict[str, HypothesisEvidence] = {}
        self._of_margins: dict[str, Hypothesis] = {}

    @property
    def fit(self) -> CellFit | RobustCells:
        return self.seen.fit

    def estimate(self, weights: Floats) -> Floats:
        return self.fit.estimate_means(weights)

    def evidence(self, constraints: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis, once for the tables, the paragraph and the audits."""
        if constraints.text not in self._evidence:
            self._evidence[constraints.text] = self.fit.test_hypothesis(constraints)
        return self._evidence[constraints.text]

    def test_hypothesis(self, constraints: Constraints) -> Hypothesis:
        found = self.evidence(constraints)
        return self._hypothesis(
            constraints.text, found.full, found.complement, constraints.contrast
        )

    def test_margins(self, margins: Margins) -> Hypothesis:
        """Weigh a difference's margins, once for the tables, the paragraph and the audits."""
        if margins.text not in self._of_margins:
            difference, region = self.fit.difference_of(margins.contrast), margins.region
            evidence = difference.against_full(region), difference.against_complement(region)
            self._of_margins[margins.text] = self._hypothesis(
                margins.text, *evidence, margins.contrast
            )
        return self._of_margins[margins.text]

    def _hypothesis(
        self, text: str, full: Value, complement: Value | None, contrast: Floats | None
    ) -> Hypothesis:
        (omnibus, omnibus_error), (log_bf_full, error) = self.omnibus(), full
        log_bf_complement, error_complement = complement or (None, None)
        return Hypothesis(
            text=text,
            log_bf_full=log_bf_full,
            error=error,
            log_bf_null=log_bf_full + omnibus,
            error_null=math.hypot(error, omnibus_error),
            log_bf_complement=log_bf_complement,
            error_complement=error_complement,
            estimate=None if contrast is None else EffectSize(*self.estimate(contrast[None])[0]),
        )

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any] | None:
        if pairs.takes_paired_test(self.design, factor):
            return self._row(pairs.paired_test(self.design, factor, levels), self.design, True)
        part = self._design_of_part(self._rows_at(factor, levels))
        return self._row(pairs.modelled_pair(part, factor.name, levels), part, False)

    def _row(self, found: pairs.Pair, part: Design, paired: bool) -> dict[str, Any]:
        variances = "unequal" if part.unequal_variances else "equal"
        return asdict(found) | {"variances": variances, "paired": paired} | self._left_out(part)

    def how_pairs_were_tested(self, posthoc: pd.DataFrame) -> str:
        if not posthoc["paired"].all():
            return (
                "Each pair's Bayes factor and difference came from the same model on its rows "
                "alone."
            )
        groups = ", in which all groups counted equally" if self.design.between else ""
        return f"Each pair had a paired t test of the subjects with both levels{groups}."

    def test_at_level(self, factor: Factor, by: Factor, level: str) -> dict[str, Any] | None:
        part = self._design_of_part(self._rows_at(by, [level]), by.name)
        log_bf10, error = pairs.term_test(part, (factor.name,))
        return {"log_bf10": log_bf10, "error": error} | self._left_out(part)

    def _rows_at(self, factor: Factor, levels: Sequence[str]) -> pd.DataFrame:
        frame = self.seen.data.frame[self.design.used]
        of_rows = make_factor(factor.name, frame[factor.name].array)
        return frame[np.isin(of_rows.codes, list(map(of_rows.levels.index, levels)))]

    def _design_of_part(self, rows: pd.DataFrame, fixed: str | None = None) -> Design:
        """Make the design of rows with one level of `fixed`, and give it the whole's priors."""
        whole, roles = self.design, self.seen.roles
        roles = replace(
            roles,
            between=[name for name in roles.between if name != fixed],
            within=[name for name in roles.within if name != fixed],
            covariates=[name for name in roles.covariates if rows[name].nunique() > 1],
        )
        part = self.seen.design_of(rows, roles, scale=None)
        scales = {term: whole.scales.get(term, scale) for term, scale in part.scales.items()}
        if part.covariates and whole.covariates:
            scales[part.covariates.term] = whole.scales[whole.covariates.term]
        return part.with_scales(scales)

    def _left_out(self, part: Design) -> dict[str, str]:
        """In an ANCOVA, name the covariates that are constant in a part."""
        names, kept = self.seen.roles.covariates, part.covariates.names if part.covariates else []
        return {"left_out": ", ".join(name for name in names if name not in kept)} if names else {}


class RobustAnovaCells(AnovaCells):
    """The same questions of the same rows, put to their `robust` fit."""

    def __init__(
        self, seen: Observations, omnibus: Callable[[], Value], robust: RobustCells
    ) -> None:
        super().__init__(seen, omnibus)
        self.robust = robust

    @property
    def fit(self) -> RobustCells:
        return self.robust

    def _fit_part(self, rows: pd.DataFrame, fixed: str | None = None) -> RobustCells | None:
        try:
            part = self._design_of_part(rows, fixed)
        except InputError:  # such as too few rows, of which the classical test tells
            return None
        return RobustCells(part, self.robust.forced) if takes_robust_errors(part) else None

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any] | None:
        paired, rows = pairs.takes_paired_test(self.design, factor), self._rows_at(factor, levels)
        if (fit := self._fit_part(self._whole_subjects(rows) if paired else rows)) is None:
            return None
        part = fit.design
        # The paired test's scale is an ANOVA's times the root of 2.
        test = fit.test_together([part.terms.index((factor.name,))], math.sqrt(2) if paired else 1)
        (own,) = (own for own in part.factors if own.name == factor.name)
        first, second = marginal_weights(part.factors, [own.name])[
            list(map(own.levels.index, levels))
        ]
        ((median, lower, upper),) = fit.estimate_means((first - second)[None])
        return self._row(pairs.Pair(*test, median, lower, upper, part.n_subjects), part, paired)

    def _whole_subjects(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Keep the subjects who have every cell that these rows hold."""
        roles = self.seen.roles
        cells = rows.groupby(list(roles.within), observed=True).ngroup()
        return rows[
            cells.groupby(rows[roles.subject], observed=True).transform("nunique") > cells.max()
        ]

    def test_at_level(self, factor: Factor, by: Factor, level: str) -> dict[str, Any] | None:
        if (fit := self._fit_part(self._rows_at(by, [level]), by.name)) is None:
            return None
        log_bf10, error = fit.test_together([fit.design.terms.index((factor.name,))])
        return {"log_bf10": log_bf10, "error": error} | self._left_out(fit.design)
