"""The estimates that an ANOVA reports: classical or robust ones, as its guard decides."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from crossbf.checks.robust.cells import RobustCells
from crossbf.checks.robust.fit import RobustFit
from crossbf.core.guard import Guard
from crossbf.engines.cells.covariate_tests import CovariateTests
from crossbf.engines.cells.eta_squared import eta_squared
from crossbf.engines.cells.fit import CellFit
from crossbf.engines.fit import Fit
from crossbf.kinds.anova.observations import Observations
from crossbf.model.contrasts import at_cells
from crossbf.model.effects import Effect
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class Estimates:
    """What is estimated of a design that was `seen`. Each is computed on first use."""

    seen: Observations
    guard: Guard[Any] | None
    reported: Callable[[], Fit]

    @property
    def has_wider_priors(self) -> bool:
        """Whether they are classical ones, from wider priors than the tests had."""
        return self.seen.has_estimates and self.reported().has_wider_priors

    def means(self) -> Floats | None:
        """Estimate each cell's mean, in the shape (cells, 3), unless the cells are too many."""
        return (
            self.reported().means(at_cells(self.seen.design)) if self.seen.has_estimates else None
        )

    def differences(self, weights: Floats) -> Floats:
        """Estimate contrasts of the cell means: each one's median and 95% interval."""
        return self.reported().effects(weights @ at_cells(self.seen.design))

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
        found = dict(classical)
        for name, own in robust.items():  # only the robust fit has a slope for each within effect
            rival = classical.get(name, own)
            if (name not in classical and not math.isnan(own[0])) or guard.prefers_robust(
                rival[0], own[0]
            ):
                found[name] = own
        return found
