"""An ANOVA's data as a design, and what can be said of them whatever the result."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf.core import variances
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups, Sample, listed
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.kinds.anova.options import AnovaKeys
from crossbf.kinds.anova.slopes import Slopes
from crossbf.models.factors import refuse_measurement
from crossbf.models.linear.cells import n_cells
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.design import Design, make_design
from crossbf.models.linear.evidence import (
    compare_all_models,
    compare_effects,
    expected_seconds,
    has_strata,
    log_evidence,
)
from crossbf.models.linear.terms import (
    count_marginal_models,
    marginal_models,
    tested_models,
)
from crossbf.models.trials import means_by
from crossbf.models.variances import Spreads
from crossbf.numerics.arrays import Floats
from crossbf.present.progress import progress_bar

if TYPE_CHECKING:
    from crossbf.models.linear.fit import CellFit

_MAX_CELLS_NAMED = 200
# Inclusion factors that would take longer than this must be asked for.
_CHEAP_SECONDS = 3


class Observations:
    """A table as an ANOVA's design, with its models' evidence and the full model's posterior."""

    def __init__(self, options: AnovaKeys, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.data = options, roles, data
        self.design = self.design_of(data.frame, roles, options.scale)
        for factor in self.design.factors:
            if factor.name not in options.categorical:
                refuse_measurement(factor)
        self.response = data.label(roles.response)
        self.methods = [*data.methods, *self.design.methods]
        self.n_tested_models = len(tested_models(self.design.terms))

    def design_of(self, frame: pd.DataFrame, roles: Roles, scale: Any) -> Design:
        """Make the design of any rows, as the options ask."""
        design = make_design(
            frame,
            roles.response,
            between=roles.between,
            within=roles.within,
            subject=roles.subject,
            effects=self.options.effects,
            scale=scale,
            slopes=self.options.slopes,
            trials=self.options.trials,
            incomplete=self.options.incomplete,
            covariates=roles.covariates,
            item=roles.item,
        )
        if self.options.variances == "equal":
            return design
        if design.subject:
            raise InputError("Unequal variances take one row a subject. Set trials to average.")
        variances.require(Spreads.of(design.y, design.cells))
        return design.with_errors("unequal")

    def _progress(self, n_models: int) -> AbstractContextManager[Callable[[], object]]:
        steps = None if has_strata(self.design) else n_models
        return progress_bar(f"Comparing {n_models:,} models", steps)

    @cached_property
    def _of_strata(self) -> ModelEvidence:
        """Both sets of models at once, since they are products of the same inner integrals."""
        terms = self.design.terms
        models = list(dict.fromkeys([*tested_models(terms), *marginal_models(terms)]))
        with self._progress(len(models)) as tick:
            return ModelEvidence(models, *log_evidence(self.design, models, tick=tick))

    @cached_property
    def evidence(self) -> ModelEvidence:
        """The evidence for the null, the full model, and the full model without each term."""
        if has_strata(self.design):
            return self._of_strata.among(tested_models(self.design.terms))
        with self._progress(self.n_tested_models) as tick:
            return compare_effects(self.design, tick=tick)

    @cached_property
    def all_models(self) -> ModelEvidence:
        """The evidence for every model that respects marginality."""
        if has_strata(self.design):
            return self._of_strata.among(marginal_models(self.design.terms))
        with self._progress(count_marginal_models(len(self.design.factors))) as tick:
            return compare_all_models(self.design, tick)

    @cached_property
    def shows_inclusion(self) -> bool:
        """Whether JASP's tables are printed and written. In Python, they are there on first use."""
        n_models = count_marginal_models(len(self.design.factors))
        # With strata, or with no more models than the tests have, they cost what the tests do.
        if self.options.inclusion or has_strata(self.design) or n_models <= self.n_tested_models:
            return True
        return expected_seconds(self.design, n_models) <= _CHEAP_SECONDS

    @cached_property
    def slopes(self) -> Slopes | None:
        """The covariates' slopes in each group, if there are covariates."""
        covariates = self.design.covariates
        return Slopes(covariates, self.design, self.groups, self.response) if covariates else None

    @cached_property
    def groups(self) -> Groups:
        """The observations by cell, for the descriptive statistics."""
        design, factors = self.design, self.design.factors
        named = range(min(n_cells(factors), _MAX_CELLS_NAMED))
        cells = zip(*np.unravel_index(named, list(map(len, factors))), strict=True)
        return Groups(
            design.values,
            design.cells,
            [", ".join(f.levels[i] for f, i in zip(factors, at, strict=True)) for at in cells],
            design.n_used,
            design.n_dropped,
            self._design_in_words(),
            ", ".join(factor.name for factor in factors),
            design.subject.codes if design.subject and design.counts.max() == 1 else None,
            self.data.transform,
            Sample.of(design.used, self.data.frame.get(self.roles.subject)),
        )

    def _design_in_words(self) -> str:
        design = self.design
        parts = [f"{own.name} ({listed(own.levels)}) between" for own in design.between]
        parts += [f"{own.name} ({listed(own.levels)}) within" for own in design.within]
        if design.covariates:
            parts.append(f"adjusted for {listed(design.covariates.names)}")
        if design.item:
            parts.append(f"{len(design.item):,} items")
        counted = "subjects" if self.roles.subject else "observations"
        return "; ".join([*parts, f"{design.n_subjects:,} {counted}"])

    def residuals(self) -> Floats:
        """Return what the covariates and the means of cells, subjects and items leave."""
        design, left = self.design, self.design.y
        if design.covariates:
            left = design.covariates.residuals(left, design.cells)
        for codes in [
            design.cells,
            *(unit.codes for unit in (design.subject, design.item) if unit),
        ]:
            left = left - means_by(left, codes)[codes]
        if design.unequal_variances:
            return left / np.sqrt(Spreads.of(left, design.cells).variances)[design.cells]
        return left

    @property
    def has_estimates(self) -> bool:
        """Whether the cells are few enough for their means to be estimated."""
        from crossbf.models.linear.cell_means import MAX_CELLS

        return n_cells(self.design.factors) <= MAX_CELLS

    @cached_property
    def fit(self) -> "CellFit":
        """The classical posterior of the full model."""
        from crossbf.models.linear.fit import CellFit

        return CellFit(self.design)

    @property
    def shows_covariates(self) -> bool:
        """Whether those are printed and written. In Python, they are there on first use."""
        covariates = self.design.covariates
        if covariates is None:
            return False
        n_models = len(covariates.names) + 1
        return (
            self.options.inclusion or n_models * expected_seconds(self.design, 1) <= _CHEAP_SECONDS
        )
