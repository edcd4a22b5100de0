"""Estimates from weighted draws of a model's fixed coefficients."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from crossbf.engines.sampled.assembly import group_places
from crossbf.engines.sampled.sample import ModelSample
from crossbf.engines.sampled.system import System
from crossbf.model.contrasts import sd_per_step
from crossbf.model.design import Design
from crossbf.model.effects import Effect
from crossbf.model.specification import Term
from crossbf.model.terms import GroupTerm, by_grouping, group_terms
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats

# With so many effective draws, an end of a 95% interval has an error of about 1% of its width.
_EFFECTIVE_DRAWS, _MOST_SECONDS = 4000, 3.0


@dataclass(frozen=True)
class Posterior:
    """`draws` (draw, coefficient) have the weights `mass`, and `points` are their covariances."""

    design: Design
    system: System
    draws: Floats
    points: Floats
    mass: Floats

    @classmethod
    def of(cls, design: Design, sample: ModelSample) -> "Posterior":
        target = sample.target
        while (
            1 / np.square(sample.mass).sum() < _EFFECTIVE_DRAWS and target.seconds < _MOST_SECONDS
        ):
            sample.grow()
        system, points = target.approximation.system, target.points(sample.points)
        return cls(design, system, sample.draws, points, sample.mass)

    def quantiles(self, values: Floats) -> Floats:
        """The median and the 95% interval (quantity, 3), of values (draw, quantity)."""
        return np.quantile(
            values, MEDIAN_AND_INTERVAL, 0, weights=self.mass, method="inverted_cdf"
        ).T

    def level_covariances(self, points: Floats) -> dict[Effect, Floats]:
        """Each grouping's covariance (point, coefficient, coefficient), in residual variances.

        A level's coefficients are in the order of the model's terms.
        """
        design, matrices = self.design, {}
        for (by, places), covariances in zip(
            group_places(design).items(), self.system.covariances, strict=False
        ):
            order = np.concatenate([places[term] for term in by_grouping(design.model)[by]])
            matrix = np.zeros((len(points), order.size, order.size))
            for covariance, place in covariances:
                root = covariance.scale * np.linalg.inv(covariance.root(points[:, place]))
                for copy in covariance.columns.T:
                    matrix[:, copy[:, None], copy] = root.mT @ root
            matrices[by] = matrix[:, order[:, None], order]
        return matrices

    def variances(self) -> dict[GroupTerm, Floats]:
        """Those of each group term's coefficients (draw, column), in residual variances."""
        covariances, places = self.level_covariances(self.points), self.design.places_in_levels
        return {
            term: covariances[term.by][:, places[term], places[term]]
            for term in group_terms(self.design.model)
        }

    def spreads(self) -> dict[GroupTerm, Floats]:
        """Each group term's SD between levels, with its interval, on the linear predictor's scale.

        It is that of a slope per unit, or of a difference between two levels. With more levels, it
        is the root mean square over all such differences.
        """
        unit, sds = self.system.sigma(self.points) * self.design.response.unit, {}
        for term, variances in self.variances().items():
            sd = sd_per_step(self.design, term) * unit * np.sqrt(variances.mean(axis=1))
            (sds[term],) = self.quantiles(sd[:, None])
        return sds

    def log_bf_change(self, term: Term, multiple: float) -> float:
        """How a Cauchy term's log Bayes factor moves when its scale is multiplied.

        It is the posterior mean of the new prior over the old, which is bounded.
        """
        coefficients = self.draws[:, self.design.places[term]]
        unit = self.system.sigma(self.points) * term.prior.scale
        squares, size = np.square(coefficients).sum(axis=1) / unit**2, coefficients.shape[1]
        log_ratio = (size + 1) / 2 * (np.log1p(squares) - np.log1p(squares / multiple**2))
        return float(logsumexp(log_ratio, b=self.mass)) - size * math.log(multiple)
