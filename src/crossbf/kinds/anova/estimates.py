"""The estimates that an ANOVA reports: classical or robust ones, as its guard decides."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from crossbf.core.guard import Guard
from crossbf.kinds.anova.observations import Observations
from crossbf.models.linear.covariate_tests import CovariateTests
from crossbf.models.linear.terms import Effect
from crossbf.numerics.arrays import Floats

if TYPE_CHECKING:
    from crossbf.models.linear.fit import CellFit
    from crossbf.models.robust.cells import RobustCells


@dataclass(frozen=True)
class Estimates:
    """What is estimated of a design that was `seen`. Each is computed on first use."""

    seen: Observations
    guard: Guard[Any] | None = None

    @property
    def _fit(self) -> "CellFit | RobustCells":
        source = self.guard and self.guard.for_estimates
        return (source.robust or source.observations.fit) if source else self.seen.fit

    @property
    def has_wider_priors(self) -> bool:
        """Whether they are classical ones, from wider priors than the tests had."""
        return self.seen.has_estimates and getattr(self._fit, "has_wider_priors", False)

    def means(self, weights: Floats) -> Floats:
        """Estimate weighted sums of the cell means: each one's median and 95% interval."""
        return self._fit.estimate_means(weights)

    @property
    def eta_squared(self) -> dict[Effect, Floats]:
        """The median and the 95% interval of each effect's generalised eta squared."""
        return self._fit.eta_squared if self.seen.has_estimates else {}

    @cached_property
    def covariate_tests(self) -> CovariateTests:
        """Each covariate's own Bayes factor, guarded as a follow-up is."""
        classical, guard = self.seen.fit.covariate_tests, self.guard
        if guard is None:
            return classical
        robust = (guard.trimmed.robust or guard.trimmed.observations.fit).covariate_tests
        found = dict(classical)
        for name, own in robust.items():  # only the robust fit has a slope for each within effect
            rival = classical.get(name, own)
            if (name not in classical and not math.isnan(own[0])) or guard.prefers_robust(
                rival[0], own[0]
            ):
                found[name] = own
        return found
