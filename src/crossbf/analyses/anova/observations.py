"""An ANOVA's data as a design, and what can be said of them whatever the result."""

from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np
import pandas as pd

from crossbf.analyses.anova.covariates import Slopes
from crossbf.analyses.anova.options import AnovaOptions
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups, Sample, listed
from crossbf.data.source import Roles
from crossbf.engines import choice
from crossbf.engines.cells.covariate_tests import CovariateTests, covariate_tests
from crossbf.engines.cells.evidence import expected_seconds, has_strata
from crossbf.engines.cells.fit import CellFit
from crossbf.engines.model_comparison import ModelEvidence
from crossbf.engines.variances import Spreads
from crossbf.errors import InputError
from crossbf.model.anova_rows import AnovaRows, select_rows, treat_trials
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import MAX_CELLS, cell_names, n_cells
from crossbf.model.effects import count_marginal_models, tested_models
from crossbf.model.factors import refuse_measurement
from crossbf.model.from_factors import design_of_factors
from crossbf.model.priors import TermScales
from crossbf.model.specification import Variances
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats
from crossbf.report.progress import progress_bar

_MAX_CELLS_NAMED = 200
# Inclusion factors that would take longer than this must be asked for.
_CHEAP_SECONDS = 3


class Observations:
    """A table as an ANOVA's design, with its models' evidence and the full model's posterior."""

    def __init__(self, options: AnovaOptions, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.data = options, roles, data
        rows = self._rows_of(data.frame, roles)
        self.design = self._design_of(rows, options.scale)
        self._unranked = rows.values if data.is_ranked else None
        for factor in self.design.factors:
            if factor.name not in options.categorical:
                refuse_measurement(factor)
        self.fit = cast(CellFit, choice.fit(self.design))
        self.response = data.label(roles.response)
        self.methods = [*data.methods, *self.design.methods]
        self.n_tested_models = len(tested_models(self.design.terms))

    def design_of(self, frame: pd.DataFrame, roles: Roles, scale: TermScales) -> CellDesign:
        """Make the design of any rows, as the options ask."""
        return self._design_of(self._rows_of(frame, roles), scale)

    def _rows_of(self, frame: pd.DataFrame, roles: Roles) -> AnovaRows:
        options = self.options
        rows = select_rows(
            frame,
            roles.response,
            between=roles.between,
            within=roles.within,
            subject=roles.subject,
            item=roles.item,
            covariates=roles.covariates,
            incomplete=options.incomplete,
        )
        return treat_trials(
            rows, slopes=options.slopes, keep=options.trials == "keep" or roles.item is not None
        )

    def _design_of(self, rows: AnovaRows, scale: TermScales) -> CellDesign:
        options, data = self.options, self.data
        covariates = {name: data.scored_predictor(x) for name, x in rows.covariates.items()}
        rows = replace(rows, values=data.scored(rows.values), covariates=covariates)
        design = design_of_factors(
            rows, effects=options.effects, scale=scale, slopes=options.slopes
        )
        if self.options.variances == "equal":
            return design
        if design.subject:
            raise InputError("Unequal variances take one row a subject. Set trials to average.")
        Spreads.of(design.y, design.cells).check()
        return design.with_variances(Variances.UNEQUAL)

    @cached_property
    def all_models(self) -> ModelEvidence:
        """The evidence for every model that respects marginality."""
        count = count_marginal_models(len(self.design.factors))
        with progress_bar(f"Comparing {count:,} models", self.fit.n_steps(count)) as tick:
            return self.fit.all_models(tick)

    @cached_property
    def covariate_tests(self) -> CovariateTests:
        """Each covariate's own Bayes factor, with classical errors."""
        return covariate_tests(self.design)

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
        return Groups(
            design.response.observed,
            design.cells,
            list(islice(cell_names(factors), _MAX_CELLS_NAMED)),
            design.n_used,
            design.n_dropped,
            self._design_in_words(),
            ", ".join(factor.name for factor in factors),
            design.subject.codes if design.subject and design.counts.max() == 1 else None,
            self.data.transform,
            Sample.of(design.used, self.data.frame.get(self.roles.subject)),
            self._unranked,
        )

    def _design_in_words(self) -> str:
        design = self.design
        parts = [f"{factor.name} ({listed(factor.levels)}) between" for factor in design.between]
        parts += [f"{factor.name} ({listed(factor.levels)}) within" for factor in design.within]
        if design.covariates:
            parts.append(f"adjusted for {listed(design.covariates.names)}")
        if design.item:
            parts.append(f"{len(design.item):,} items")
        counted = "subjects" if self.roles.subject else "observations"
        return "; ".join([*parts, f"{design.n_subjects:,} {counted}"])

    def residuals(self) -> Floats:
        """Return what the covariates and the means of cells, subjects and items leave."""
        design, left = self.design, self.design.cell_residuals()
        for codes in (grouping.codes for grouping in design.groupings):
            left = left - means_by(left, codes)[codes]
        if design.unequal_variances:
            return left / np.sqrt(Spreads.of(left, design.cells).variances)[design.cells]
        return left

    @property
    def has_estimates(self) -> bool:
        """Whether the cells are few enough for their means to be estimated."""
        return n_cells(self.design.factors) <= MAX_CELLS

    @property
    def shows_covariates(self) -> bool:
        """Whether the covariates' tests are printed. In Python, they are there on first use."""
        covariates = self.design.covariates
        if covariates is None:
            return False
        n_models = len(covariates.names) + 1
        return (
            self.options.inclusion or n_models * expected_seconds(self.design, 1) <= _CHEAP_SECONDS
        )
