"""Estimates from weighted draws of a model's fixed coefficients."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from crossbf.models.glm.assembly import group_places, n_intercepts
from crossbf.models.glm.design import Design
from crossbf.models.glm.evidence import Fit
from crossbf.models.glm.sample import Sample
from crossbf.models.glm.terms import GroupTerm, group_terms
from crossbf.models.glm.variables import Number
from crossbf.models.specification import Term
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats

# With so many effective draws, an end of a 95% interval has an error of about 1% of its width.
_EFFECTIVE_DRAWS, _MOST_SECONDS = 4000, 3.0


class Estimates(ABC):
    """Estimates of a design's fixed coefficients.

    `weights` have the shape (quantity, coefficient). A result has a row for each quantity, with its
    median and the ends of its 95% interval.
    """

    @property
    @abstractmethod
    def design(self) -> Design:
        """The rows and the model that were fitted."""

    @abstractmethod
    def predictors(self, weights: Floats) -> Floats:
        """Estimate linear functions of the coefficients."""

    @abstractmethod
    def means(self, weights: Floats) -> Floats:
        """Estimate the response's mean, for a typical subject and item, at some predictors."""

    @abstractmethod
    def difference_of_means(self, both: Floats) -> Floats:
        """Estimate the first of two such means minus the second. The result is one row."""

    def effects(self, weights: Floats) -> Floats:
        """Estimate contrasts: differences if Gaussian, and else ratios of odds or of rates."""
        if self.design.model.family == "gaussian":
            return self.design.response.unit * self.predictors(weights)
        with np.errstate(over="ignore"):
            return np.exp(self.predictors(weights))

    def response_means(self, eta: Floats, thresholds: Floats) -> Floats:
        """The response's means at linear predictors (draw, point), given (draw, threshold)."""
        response = self.design.response
        match self.design.model.family:
            case "gaussian":
                return response.centre + response.unit * eta
            case "binomial":
                return expit(eta)
            case "ordinal":
                from_mean = (thresholds - thresholds.mean(axis=1, keepdims=True)).T
                steps = zip(np.diff(response.scores), from_mean, strict=True)
                return response.scores[0] + sum(s * expit(eta - at[:, None]) for s, at in steps)
        with np.errstate(over="ignore"):
            return np.exp(eta)


@dataclass(frozen=True)
class Posterior(Estimates):
    """`draws` (draw, coefficient) have the weights `mass`, and `points` are their covariances."""

    fit: Fit
    draws: Floats
    points: Floats
    mass: Floats

    @classmethod
    def of(cls, fit: Fit) -> "Posterior":
        sample = Sample(fit.chains.copy(), [fit.unrestricted])
        while sample.effective_size < _EFFECTIVE_DRAWS and sample.seconds < _MOST_SECONDS:
            sample.grow()
        return cls(fit, sample.flat("fixed"), sample.flat("points"), sample.mass)

    @property
    def design(self) -> Design:
        return self.fit.design

    def quantiles(self, values: Floats) -> Floats:
        """The median and the 95% interval (quantity, 3), of values (draw, quantity)."""
        return np.quantile(
            values, MEDIAN_AND_INTERVAL, 0, weights=self.mass, method="inverted_cdf"
        ).T

    def predictors(self, weights: Floats) -> Floats:
        return self.quantiles(self.draws @ weights.T)

    def _draws_of_means(self, weights: Floats) -> Floats:
        return self.response_means(
            self.draws @ weights.T, self.draws[:, : n_intercepts(self.design)]
        )

    def means(self, weights: Floats) -> Floats:
        return self.quantiles(self._draws_of_means(weights))

    def difference_of_means(self, both: Floats) -> Floats:
        return self.quantiles(self._draws_of_means(both) @ np.array([[1.0], [-1.0]]))[0]

    def spreads(self) -> dict[GroupTerm, Floats]:
        """Each group term's SD between levels, with its interval, on the linear predictor's scale.

        It is that of a slope per unit, or of a difference between two levels. With more levels, it
        is the root mean square over all such differences.
        """
        design, system = self.design, self.fit.system
        unit = system.sigma(self.points) * design.response.unit
        found = {}
        for by, own, covariances in zip(
            group_places(design), system.groupings, system.covariances[:-1], strict=False
        ):
            variances = np.empty((len(unit), own.width))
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
                found[term] = self.quantiles(sd[:, None])[0]
        return {term: found[term] for term in group_terms(design.model)}

    def log_bf_change(self, term: Term, multiple: float) -> float:
        """How a Cauchy term's log Bayes factor moves when its scale is multiplied.

        It is the posterior mean of the new prior over the old, which is bounded.
        """
        own = self.draws[:, self.fit.places[term]]
        unit = self.fit.system.sigma(self.points) * term.prior.scale
        squares, size = np.square(own).sum(axis=1) / unit**2, own.shape[1]
        log_ratio = (size + 1) / 2 * (np.log1p(squares) - np.log1p(squares / multiple**2))
        return float(logsumexp(log_ratio, b=self.mass)) - size * math.log(multiple)
