"""An ANOVA's post hoc tests and simple effects.

With complete data, each is the usual test of its own rows. Where subjects lack a cell, those rows
would be only of the people who stayed, and each comes from the model of all the data.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crossbf.analyses.anova.observations import Observations
from crossbf.checks.robust.cells import RobustCells, takes_robust_errors
from crossbf.checks.robust.evidence import log_bayes_factors
from crossbf.checks.robust.fit import RobustFit
from crossbf.engines.cells import pairs
from crossbf.engines.cells.fit import CellFit
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Fit
from crossbf.model.cell_design import CellDesign
from crossbf.model.factors import make_factor
from crossbf.model.variables import Number
from crossbf.numerics.arrays import Bools, Value
from crossbf.questions.cells import Cells, Details, LevelTest


class AnovaCells(Cells):
    """The cells of what was `seen`, under the errors of a classical or a robust `fit`."""

    design: CellDesign

    def __init__(self, seen: Observations, fit: Fit, omnibus: Callable[[], Value]) -> None:
        super().__init__(seen.design, fit, omnibus, seen.response, seen.data.transform)
        self.seen, self.is_complete = seen, bool(seen.design.counts.all())

    def test_pair(self, name: str, levels: tuple[str, str]) -> LevelTest:
        design, factor = self.design, self.factor(name)
        paired = self.is_complete and pairs.takes_paired_test(design, factor)
        if not self.is_complete:
            test = super().test_pair(name, levels)
        elif paired and not isinstance(self.fit, RobustFit):
            (log_bf10, error), difference = pairs.paired_test(design, factor, levels)
            test = LevelTest(log_bf10, error, difference)
        else:
            # The paired test's scale is an ANOVA's times the root of 2.
            part = self._design_of_part(name, levels)
            test = self._test_in(part, name, levels, math.sqrt(2) if paired else 1)
            design = part
        variances = "unequal" if design.unequal_variances else "equal"
        details: Details = {
            "n": self._count(np.isin(factor.codes, list(map(factor.levels.index, levels)))),
            "variances": variances,
            "paired": paired,
        }
        return replace(test, details=details | self._left_out(design))

    def test_at_level(self, name: str, by: str, level: str) -> LevelTest:
        if not self.is_complete:
            test = super().test_at_level(name, by, level)
            return replace(test, details=self._left_out(self.design))
        part, (first, *_, last) = self._design_of_part(by, [level]), self.factor(name).levels
        return replace(self._test_in(part, name, (first, last)), details=self._left_out(part))

    @property
    def numbers(self) -> dict[str, Number]:
        """None: a covariate only adjusts the means, which hold at its own mean."""
        return {}

    def _count(self, rows: Bools) -> int:
        subject = self.design.subject
        return np.unique(subject.codes[rows]).size if subject else super()._count(rows)

    def how_tested(self, part: str, paired: str | None = None) -> str:
        if not self.is_complete:
            return super().how_tested(part)
        if paired:
            groups = ", in which all groups counted equally" if self.design.between else ""
            return (
                f"Each {part} had a paired t test{groups}, under a Cauchy prior with scale "
                f"{pairs.paired_scale(self.design, paired):.3g}."
            )
        return (
            f"Each {part}'s Bayes factor and difference came from the same model and priors, on "
            "its rows alone."
        )

    def _test_in(
        self, part: CellDesign, name: str, levels: tuple[str, str], robust_multiple: float = 1
    ) -> LevelTest:
        """Test a factor's main effect in a part's design, and estimate the difference of levels."""
        if not isinstance(self.fit, RobustFit):
            difference = pairs.difference(CellFit(part), name, levels)
            return LevelTest(*pairs.term_test(part, (name,)), difference)
        if not takes_robust_errors(part):
            return LevelTest(math.nan, math.nan, EffectSize(math.nan, math.nan, math.nan))
        sandwich = RobustCells(part, self.fit.sandwich.forced)
        statistic = sandwich.of_term(part.terms.index((name,))).rescaled(robust_multiple)
        difference = pairs.difference(RobustFit(part, sandwich), name, levels)
        return LevelTest(*log_bayes_factors([statistic])[0], difference)

    def _rows_at(self, name: str, levels: Sequence[str]) -> pd.DataFrame:
        frame = self.seen.data.frame[self.design.used]
        of_rows = make_factor(name, frame[name].array)
        return frame[np.isin(of_rows.codes, list(map(of_rows.levels.index, levels)))]

    def _design_of_part(self, name: str, levels: Sequence[str]) -> CellDesign:
        """Make the design of the rows at some levels of a factor, with the whole's priors."""
        whole, roles, rows = self.design, self.seen.roles, self._rows_at(name, levels)
        constant = name if len(levels) == 1 else None
        roles = replace(
            roles,
            between=[factor for factor in roles.between if factor != constant],
            within=[factor for factor in roles.within if factor != constant],
            covariates=[column for column in roles.covariates if rows[column].nunique() > 1],
        )
        part = self.seen.design_of(rows, roles, scale=None)
        scales = {term: whole.scales.get(term, scale) for term, scale in part.scales.items()}
        if part.covariates and whole.covariates:
            scales[part.covariates.term] = whole.scales[whole.covariates.term]
        return part.with_scales(scales)

    def _left_out(self, part: CellDesign) -> Details:
        """In an ANCOVA, name the covariates that are constant in a part."""
        names, kept = self.seen.roles.covariates, part.covariates.names if part.covariates else []
        return {"left_out": ", ".join(name for name in names if name not in kept)} if names else {}
