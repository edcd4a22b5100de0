"""The sites that stand in for a family's likelihood, fitted by expectation propagation."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import roots_hermitenorm

from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.working_model import Conditional, WorkingModel
from crossbf.model.likelihoods import Likelihood, Sites
from crossbf.numerics.arrays import Floats

_NODES, _NODE_WEIGHTS = roots_hermitenorm(13)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()
_VARIANCES_SEEN = (0.25, 4.0)
# All sites move at once, so each goes only part of the way, and by no more than it can see.
_DAMPING = 0.7
_LEAST_PRECISION_KEPT, _LEAST_PRECISION = 0.3, 1e-6
# A site peaks at most so far from its predictor. A straighter one, as of a zero among overdispersed
# counts, would reward ever larger variances.
_FARTHEST_PEAK = 10
_LOG_DISPERSIONS = (-12.0, 5.0)
# The draws from which each linear predictor's SD is taken.
_DRAWS = 32


@dataclass(frozen=True)
class Dispersion:
    """The rough posterior of the log dispersion, whose tails are heavier than a normal's."""

    mode: float = 0.0
    spread: float = 1.0

    def at(self, scores: Floats) -> tuple[Floats, Floats]:
        """The values that some scores stand for, and the log slope of that map."""
        values = self.mode + self.spread * scores
        inside = np.clip(values, *_LOG_DISPERSIONS)
        return inside, np.where(inside == values, math.log(self.spread), -np.inf)


@dataclass(frozen=True)
class Approximation:
    """A system's sites, with the linear predictors where they were fitted, and any dispersion."""

    system: System
    sites: Sites
    eta: Floats
    dispersion: Dispersion | None

    @classmethod
    def first(cls, system: System) -> "Approximation":
        likelihood, zeros = system.response, np.zeros(system.n_rows)
        if not isinstance(likelihood, Likelihood):
            return cls(system, Sites(np.ones(system.n_rows), likelihood), zeros, None)
        dispersion = Dispersion() if likelihood.has_dispersion else None
        return cls(system, likelihood.first_sites(), zeros, dispersion)

    @cached_property
    def model(self) -> WorkingModel:
        return WorkingModel(self.system, self.sites)

    @property
    def log_dispersion(self) -> Floats | None:
        return np.array([self.dispersion.mode]) if self.dispersion else None

    def refitted(self, point: Floats, anchor: Restriction) -> tuple["Approximation", float]:
        """Take a step at one point. Also give its size: the log density that the sites lacked."""
        system, likelihood, old = self.system, self.system.likelihood, self.sites
        assert likelihood
        z = _standard_normals(system.n_coefficients)
        drawn = system.linear_predictors(
            *Conditional(self.model, point[None]).coefficients(anchor, z)
        )
        mean = drawn[:, 0].copy()
        drawn -= mean[:, None]
        sd = np.sqrt(np.vecdot(drawn, drawn) / _DRAWS) + 1e-9

        eta = mean[:, None] + sd[:, None] * _NODES
        log_sites = old.log_value(eta)
        dispersion, log_dispersion = None, None
        if self.dispersion:
            dispersion = _fit_dispersion(likelihood, eta, np.log(_NODE_WEIGHTS) - log_sites)
            log_dispersion = np.array([dispersion.mode])
        slope, bend = _quadratic_fit(likelihood.log_rows(eta, log_dispersion) - log_sites)

        gradient = old.shift - old.precision * mean + _DAMPING * slope / sd
        least = np.maximum(_LEAST_PRECISION_KEPT * old.precision, _LEAST_PRECISION)
        least = np.maximum(least, np.abs(gradient) / _FARTHEST_PEAK)
        precision = np.maximum(old.precision + _DAMPING * bend / sd**2, least)
        shift = gradient + precision * mean
        size = float(np.sum(slope**2 + np.square((precision - old.precision) * sd**2)))
        return Approximation(system, Sites(precision, shift), mean, dispersion), size


@lru_cache(1)
def _standard_normals(size: int) -> Floats:
    """A row of zeros, and then the same draws for every step, so that the steps converge."""
    return np.pad(np.random.default_rng(0).standard_normal((_DRAWS, size)), ((1, 0), (0, 0)))


def _relative(log_values: Floats) -> tuple[Floats, Floats]:
    """Each row's values over its highest, and the log of that."""
    top = log_values.max(axis=1)
    return np.exp(log_values - top[:, None]), top


def _quadratic_fit(log_ratios: Floats) -> tuple[Floats, Floats]:
    """The quadratic, slope z - bend z^2 / 2, that stands for each row of values at the nodes z.

    It gives a standard normal the same mean and variance as the ratios do. Where they would carry
    it away from the nodes, it is their least-squares fit instead.
    """
    mass, first, second = _NODE_WEIGHTS * _NODES ** np.c_[:3] @ _relative(log_ratios)[0].T
    mean = first / mass
    variance = np.clip(second / mass - mean**2, *_VARIANCES_SEEN)
    is_near = np.abs(mean) < 1
    slope = np.where(is_near, mean / variance, log_ratios @ (_NODE_WEIGHTS * _NODES))
    bend = np.where(is_near, 1 / variance - 1, log_ratios @ (_NODE_WEIGHTS * (1 - _NODES**2)))
    return slope, bend


def _fit_dispersion(likelihood: Likelihood, eta: Floats, log_cavity: Floats) -> Dispersion:
    """From the product of each row's likelihood, as the other rows predict it."""

    def cost(log_dispersion: float) -> float:
        at = np.array([log_dispersion])
        values, top = _relative(log_cavity + likelihood.log_rows(eta, at))
        rows = top + np.log(values.sum(axis=1))
        return -float(np.sum(rows.sum() + likelihood.log_rest(at)))

    best = minimize_scalar(cost, bounds=_LOG_DISPERSIONS, options={"xatol": 2e-3})
    step = 0.1
    curvature = (cost(best.x - step) + cost(best.x + step) - 2 * best.fun) / step**2
    return Dispersion(best.x, 1.1 / math.sqrt(max(curvature, 1)))
