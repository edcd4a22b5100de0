"""The estimates that an ANOVA reports: classical or robust ones, as its guard decides."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from crossbf.analyses.anova.observations import Observations
from crossbf.checks.guard import Guard
from crossbf.checks.robust.cells import RobustCells
from crossbf.checks.robust.fit import RobustFit
from crossbf.engines.cells.covariate_tests import CovariateTests
from crossbf.engines.cells.eta_squared import eta_squared
from crossbf.engines.cells.fit import CellFit
from crossbf.engines.fit import Fit
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import marginal_weights
from crossbf.model.contrasts import at_cells
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats
from crossbf.report import sizes
from crossbf.report.sizes import Size
from crossbf.report.wording import named_levels

# Observed means cannot show an ANCOVA's differences, so it states them for up to so many levels.
_MOST_LEVELS_ADJUSTED = 4


@dataclass(frozen=True)
class Estimates:
    """What is estimated of a design that was `seen`. Each is computed on first use."""

    seen: Observations
    guard: Guard[Any] | None
    reported: Callable[[], Fit]

    @property
    def wider_scales(self) -> dict[Effect, float]:
        """The scales behind classical estimates, where those are wider than the tests had."""
        return self.reported().wider_scales if self.seen.has_estimates else {}

    def means(self) -> Floats | None:
        """Estimate each cell's mean, in the shape (cells, 3), unless the cells are too many."""
        return (
            self.reported().means(at_cells(self.seen.design)) if self.seen.has_estimates else None
        )

    def differences(self, weights: Floats) -> Floats:
        """Estimate contrasts of the cell means: each one's median and 95% interval."""
        return self.reported().effects(weights @ at_cells(self.seen.design))

    @cached_property
    def stated(self) -> dict[Effect, list[Size]]:
        """The differences that a paper states for each term."""
        return _differences_of(self.seen.design.terms, self)

    @cached_property
    def eta_squared(self) -> dict[Effect, Floats]:
        """The median and the 95% interval of each effect's generalised eta squared."""
        if not self.seen.has_estimates:
            return {}
        if isinstance(fit := self.reported(), RobustFit):
            return cast(RobustCells, fit.sandwich).eta_squared
        return eta_squared(cast(CellFit, fit))

    @cached_property
    def covariate_tests(self) -> CovariateTests:
        """Each covariate's own Bayes factor, guarded as a follow-up is."""
        classical, guard = self.seen.covariate_tests, self.guard
        if guard is None:
            return classical
        robust = (guard.trimmed.robust or guard.trimmed.observations).covariate_tests
        tests = dict(classical)
        for name, test in robust.items():  # only the robust fit has a slope for each within effect
            rival = classical.get(name, test)
            if (name not in classical and not math.isnan(test[0])) or guard.prefers_robust(
                rival[0], test[0]
            ):
                tests[name] = test
        return tests


def _differences_of(terms: Sequence[Effect], reported: Estimates) -> dict[Effect, list[Size]]:
    """Estimate a main effect as each level against the first, or a 2 x 2 interaction as one change.

    Other terms have no short summary, and get none.
    """
    seen, design = reported.seen, reported.seen.design
    short = [term for term in terms if _is_short(term, design)]
    if not (short and seen.has_estimates):
        return {}
    # All are estimated at once, since each call solves the model anew.
    estimates = iter(reported.differences(np.vstack([_weights(term, design) for term in short])))
    of_terms = {}
    for term in short:
        (first, *later), *inner = (named_levels(f.name, f.levels) for f in _factors(term, design))
        if inner:
            ((before, after),) = inner
            pairs = (after, before), (later[0], first)
            of_terms[term] = [sizes.interaction(*pairs, next(estimates), seen.data.transform)]
        else:
            of_terms[term] = [
                sizes.difference(level, first, next(estimates), seen.data.transform)
                for level in later
            ]
    return of_terms


def _factors(term: Effect, design: CellDesign) -> list[Factor]:
    return [factor for factor in design.factors if factor.name in term]


def _is_short(term: Effect, design: CellDesign) -> bool:
    most = _MOST_LEVELS_ADJUSTED if design.covariates and len(term) == 1 else 2
    return len(term) <= 2 and max(map(len, _factors(term, design))) <= most


def _weights(term: Effect, design: CellDesign) -> Floats:
    means = marginal_weights(design.factors, term)
    return means[1:] - means[0] if len(term) == 1 else np.array([[1, -1, -1, 1]]) @ means
