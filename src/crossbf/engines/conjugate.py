"""The posterior of a Gaussian model whose terms each have a g, without MCMC.

Given the g's, any linear function of the coefficients is Student t with N - 1 degrees of freedom.
Estimates, hypotheses and margins are all mixtures of that over the g's.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from crossbf.engines.equivalence import Difference, GivenScales
from crossbf.engines.fit import Fit
from crossbf.engines.hypotheses import HypothesisEvidence, HypothesisTests, log_prior_mass
from crossbf.model.constraints import Constraints
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats, Value
from crossbf.numerics.mixtures import t_mixture_quantiles


class ConjugateFit(Fit, HypothesisTests):
    """An engine gives `log_density`, and `given` in columns on which the prior is diagonal."""

    @abstractmethod
    def own_columns(self, weights: Floats) -> Floats:
        """Turn weights of the design's coefficients into weights of the engine's."""

    @property
    @abstractmethod
    def prior(self) -> tuple[Floats, Floats]:
        """The variance that each fixed term gives each column at g = 1, and its prior's scale."""

    @property
    def df(self) -> int:
        return self.design.n - 1

    @property
    @abstractmethod
    def nodes(self) -> tuple[Floats, Floats]:
        """Points that stand for the posterior of the log g's, with weights that sum to 1."""

    def _given_scales(self, points: Floats, functions: Floats) -> GivenScales:
        parts = [
            (part.log_density, part.mean, np.linalg.norm(part.spread, axis=2), part.ss)
            for part in self.given(points, functions)
        ]
        return GivenScales(*map(np.concatenate, zip(*parts, strict=True)))

    def quantiles(
        self, weights: Floats, probabilities: Sequence[float] = MEDIAN_AND_INTERVAL
    ) -> Floats:
        """Quantiles under the tests' priors, of the shape (quantity, probability)."""
        points, mass = self.nodes
        distinct, places = np.unique(weights, axis=0, return_inverse=True)
        given = self._given_scales(points, self.own_columns(distinct))
        scales = given.spread * np.sqrt(given.ss / self.df)[:, None]
        return t_mixture_quantiles(given.mean, scales, mass, self.df, probabilities)[places]

    def predictors(self, weights: Floats) -> Floats:
        return self.quantiles(weights)

    def prior_mass(self, equal: Floats, greater: Floats) -> Value:
        return log_prior_mass(equal, greater, *self.prior)

    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        return self.evidence(hypothesis.on(self.own_columns))

    def difference(self, contrast: Floats) -> Difference:
        function, (loadings, scales) = self.own_columns(contrast[None]), self.prior

        def given(points: Floats) -> GivenScales:
            each = self._given_scales(points, function)
            return GivenScales(each.log_density, each.mean[:, 0], each.spread[:, 0], each.ss)

        # Each term adds a Cauchy to the contrast's prior, and their scales add.
        scale = math.fsum(scales * np.sqrt(loadings @ np.square(function[0])))
        return Difference(given, self.dimensions, self.df, scale, self.design.response.unit)
