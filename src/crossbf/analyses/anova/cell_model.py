"""An ANOVA's post hoc tests and simple effects, each of which is fitted to its own rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.analyses.anova.observations import Observations
from crossbf.checks.robust.cells import RobustCells, takes_robust_errors
from crossbf.checks.robust.evidence import log_bayes_factors
from crossbf.checks.robust.fit import RobustFit
from crossbf.engines.cells import pairs
from crossbf.engines.fit import Fit
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.factors import Factor, make_factor
from crossbf.numerics.arrays import Value
from crossbf.questions.cells import Cells


class AnovaCells(Cells):
    """The cells of what was `seen`, under classical errors."""

    design: CellDesign

    def __init__(self, seen: Observations, fit: Fit, omnibus: Callable[[], Value]) -> None:
        super().__init__(seen.design, fit, omnibus, seen.response, seen.data.transform)
        self.seen = seen

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any] | None:
        if pairs.takes_paired_test(self.design, factor):
            return self._row(pairs.paired_test(self.design, factor, levels), self.design, True)
        part = self._design_of_part(self._rows_at(factor, levels))
        return self._row(pairs.modelled_pair(part, factor.name, levels), part, False)

    def _row(self, pair: pairs.Pair, part: CellDesign, paired: bool) -> dict[str, Any]:
        variances = "unequal" if part.unequal_variances else "equal"
        return asdict(pair) | {"variances": variances, "paired": paired} | self._left_out(part)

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

    def _design_of_part(self, rows: pd.DataFrame, fixed: str | None = None) -> CellDesign:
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

    def _left_out(self, part: CellDesign) -> dict[str, str]:
        """In an ANCOVA, name the covariates that are constant in a part."""
        names, kept = self.seen.roles.covariates, part.covariates.names if part.covariates else []
        return {"left_out": ", ".join(name for name in names if name not in kept)} if names else {}


class RobustAnovaCells(AnovaCells):
    """The same questions of the same rows, put to their robust fit."""

    fit: RobustFit

    def _sandwich_of(self, rows: pd.DataFrame, fixed: str | None = None) -> RobustCells | None:
        try:
            part = self._design_of_part(rows, fixed)
        except InputError:  # such as too few rows, of which the classical test tells
            return None
        return RobustCells(part, self.fit.sandwich.forced) if takes_robust_errors(part) else None

    def test_pair(self, factor: Factor, levels: tuple[str, str]) -> dict[str, Any] | None:
        paired, rows = pairs.takes_paired_test(self.design, factor), self._rows_at(factor, levels)
        if (sandwich := self._sandwich_of(self._whole_subjects(rows) if paired else rows)) is None:
            return None
        part = sandwich.design
        # The paired test's scale is an ANOVA's times the root of 2.
        log_bf10, error = _main_effect(sandwich, factor, math.sqrt(2) if paired else 1)
        estimate = pairs.difference(RobustFit(part, sandwich), factor.name, levels)
        return self._row(pairs.Pair(log_bf10, error, *estimate, part.n_subjects), part, paired)

    def _whole_subjects(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Keep the subjects who have every cell that these rows hold."""
        roles = self.seen.roles
        cells = rows.groupby(list(roles.within), observed=True).ngroup()
        return rows[
            cells.groupby(rows[roles.subject], observed=True).transform("nunique") > cells.max()
        ]

    def test_at_level(self, factor: Factor, by: Factor, level: str) -> dict[str, Any] | None:
        if (sandwich := self._sandwich_of(self._rows_at(by, [level]), by.name)) is None:
            return None
        log_bf10, error = _main_effect(sandwich, factor, 1)
        return {"log_bf10": log_bf10, "error": error} | self._left_out(sandwich.design)


def _main_effect(sandwich: RobustCells, factor: Factor, multiple: float) -> Value:
    statistic = sandwich.of_term(sandwich.design.terms.index((factor.name,)))
    return log_bayes_factors([statistic.rescaled(multiple)])[0]
