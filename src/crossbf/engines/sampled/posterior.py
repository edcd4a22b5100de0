"""Estimates from weighted draws of a model's fixed coefficients."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from crossbf.engines.sampled.assembly import group_places
from crossbf.engines.sampled.sample import ModelSample
from crossbf.engines.sampled.system import System
from crossbf.model.design import Design
from crossbf.model.specification import Term
from crossbf.model.terms import GroupTerm, group_terms
from crossbf.model.variables import Number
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

    def spreads(self) -> dict[GroupTerm, Floats]:
        """Each group term's SD between levels, with its interval, on the linear predictor's scale.

        It is that of a slope per unit, or of a difference between two levels. With more levels, it
        is the root mean square over all such differences.
        """
        design, system = self.design, self.system
        unit = system.sigma(self.points) * design.response.unit
        sds = {}
        for by, grouping, covariances in zip(
            group_places(design), system.groupings, system.covariances[:-1], strict=False
        ):
            variances = np.empty((len(unit), grouping.width))
            for covariance, place in covariances:
                inverse = np.linalg.inv(covariance.root(self.points[:, place]))
                variances[:, covariance.columns] = np.square(covariance.scale * inverse).sum(
                    axis=1
                )[:, :, None]
            for term, columns in group_places(design)[by].items():
                steps = (design.variables[name] for name in term.columns)
                per_step = math.prod(
                    1 / each.unit if isinstance(each, Number) else math.sqrt(2) for each in steps
                )
                sd = per_step * unit * np.sqrt(variances[:, columns].mean(axis=1))
                sds[term] = self.quantiles(sd[:, None])[0]
        return {term: sds[term] for term in group_terms(design.model)}

    def log_bf_change(self, term: Term, multiple: float) -> float:
        """How a Cauchy term's log Bayes factor moves when its scale is multiplied.

        It is the posterior mean of the new prior over the old, which is bounded.
        """
        coefficients = self.draws[:, self.design.places[term]]
        unit = self.system.sigma(self.points) * term.prior.scale
        squares, size = np.square(coefficients).sum(axis=1) / unit**2, coefficients.shape[1]
        log_ratio = (size + 1) / 2 * (np.log1p(squares) - np.log1p(squares / multiple**2))
        return float(logsumexp(log_ratio, b=self.mass)) - size * math.log(multiple)
