"""A formula's estimates under robust errors: the least-squares ones, with t intervals."""

from dataclasses import dataclass

import numpy as np

from crossbf.models.glm.assembly import n_intercepts
from crossbf.models.glm.design import Design
from crossbf.models.glm.posterior import Estimates
from crossbf.models.robust.fit import RobustFit
from crossbf.numerics.arrays import Floats

_STEP = 1e-5


@dataclass(frozen=True)
class RobustEstimates(Estimates):
    """The estimates of a design's `robust` fit."""

    robust: RobustFit
    of: Design

    @property
    def design(self) -> Design:
        return self.of

    def predictors(self, weights: Floats) -> Floats:
        return self.robust.intervals(weights)

    def _on_response_scale(self, eta: Floats) -> Floats:
        return self.response_means(eta, self.robust.estimate[None, : n_intercepts(self.design)])

    def means(self, weights: Floats) -> Floats:
        return self._on_response_scale(self.predictors(weights))

    def difference_of_means(self, both: Floats) -> Floats:
        """By the delta method, which is exact for a Gaussian response."""
        eta = both @ self.robust.estimate + np.array([[0], [-_STEP], [_STEP]])
        means, below, above = self._on_response_scale(eta)
        (found,) = self.predictors((np.array([1, -1]) * (above - below) / (2 * _STEP) @ both)[None])
        return found - found[0] + means[0] - means[1]
