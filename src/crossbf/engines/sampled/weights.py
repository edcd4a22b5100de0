"""From the working model to the true likelihood: fitting the sites, and the importance weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, roots_hermitenorm, softmax

from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.working_model import Conditional
from crossbf.model.likelihoods import Likelihood, Sites
from crossbf.numerics.arrays import LOG_2PI, Floats

_NODES, _NODE_WEIGHTS = roots_hermitenorm(13)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()
_VARIANCES_SEEN = (0.25, 4.0)
# All sites move at once, so each goes only part of the way, and by no more than it can see.
_DAMPING = 0.7
_LEAST_PRECISION_KEPT = 0.3
_LOG_DISPERSIONS = (-12.0, 5.0)
# A grouping with one column is integrated on a lattice that reaches this many SDs from the mean.
_REACH = 6.0
# Single precision keeps a row's log likelihood to 1e-4 for counts up to this.
_LARGEST_COUNT_IN_SINGLE = 200


@dataclass(frozen=True)
class Dispersion:
    """The proposal for the log dispersion: Student's t with four degrees of freedom."""

    mode: float = 0.0
    spread: float = 1.0

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Values, and the proposal's log density at them."""
        t = rng.standard_t(4, count)
        values = np.clip(self.mode + self.spread * t, *_LOG_DISPERSIONS)
        return values, math.log(3 / 8 / self.spread) - 2.5 * np.log1p(t**2 / 4)


@dataclass(frozen=True)
class Approximation:
    """The sites, with the linear predictors at which they were fitted, and any dispersion."""

    sites: Sites
    eta: Floats
    dispersion: Dispersion | None

    @classmethod
    def first(cls, system: System) -> "Approximation":
        likelihood, zeros = system.response, np.zeros(system.n_rows)
        if not isinstance(likelihood, Likelihood):
            return cls(Sites(np.ones(system.n_rows), likelihood), zeros, None)
        dispersion = Dispersion() if likelihood.has_dispersion else None
        return cls(likelihood.first_sites(), zeros, dispersion)

    @property
    def log_dispersion(self) -> Floats | None:
        return np.array([self.dispersion.mode]) if self.dispersion else None

    def refitted(self, likelihood: Likelihood, mean: Floats, sd: Floats) -> "Approximation":
        """A step of expectation propagation, from each linear predictor's posterior mean and SD."""
        eta = mean[:, None] + sd[:, None] * _NODES
        log_sites = self.sites.log_value(eta)
        dispersion, log_dispersion = None, None
        if self.dispersion:
            dispersion = _fit_dispersion(likelihood, eta, np.log(_NODE_WEIGHTS) - log_sites)
            log_dispersion = np.array([dispersion.mode])
        slope, bend = _quadratic_fit(likelihood.log_rows(eta, log_dispersion) - log_sites)

        old = self.sites
        precision = old.precision + _DAMPING * bend / sd**2
        precision = np.maximum(precision, _LEAST_PRECISION_KEPT * old.precision)
        shift = old.shift + (precision - old.precision) * mean + _DAMPING * slope / sd
        return Approximation(Sites(precision, shift), mean, dispersion)


def _quadratic_fit(log_ratios: Floats) -> tuple[Floats, Floats]:
    """The quadratic, slope z - bend z^2 / 2, that stands for each row of values at the nodes z.

    It gives a standard normal the same mean and variance as the ratios do. Where they would carry
    it away from the nodes, it is their least-squares fit instead.
    """
    tilted = softmax(np.log(_NODE_WEIGHTS) + log_ratios, axis=1)
    mean = tilted @ _NODES
    variance = np.clip(tilted @ _NODES**2 - mean**2, *_VARIANCES_SEEN)
    is_near = np.abs(mean) < 1
    slope = np.where(is_near, mean / variance, log_ratios @ (_NODE_WEIGHTS * _NODES))
    bend = np.where(is_near, 1 / variance - 1, log_ratios @ (_NODE_WEIGHTS * (1 - _NODES**2)))
    return slope, bend


def _fit_dispersion(likelihood: Likelihood, eta: Floats, log_cavity: Floats) -> Dispersion:
    """From the product of each row's likelihood, as the other rows predict it."""

    def cost(log_dispersion: float) -> float:
        at = np.array([log_dispersion])
        rows = logsumexp(log_cavity + likelihood.log_rows(eta, at), axis=1)
        return -float(np.sum(rows.sum() + likelihood.log_rest(at)))

    best = minimize_scalar(cost, bounds=_LOG_DISPERSIONS, options={"xatol": 2e-3})
    step = 0.1
    curvature = (cost(best.x - step) + cost(best.x + step) - 2 * best.fun) / step**2
    return Dispersion(best.x, 1.1 / math.sqrt(max(curvature, 1)))


def linear_predictors(system: System, by_level: Floats, dense: Floats) -> Floats:
    """(row, point), from the largest grouping's coefficients and the dense ones."""
    flat = by_level.reshape(len(dense), -1)
    return system.sets[0].matrix @ flat.T + system.dense_matrix @ dense.T


class Correction:
    """Unbiased estimates of the true likelihood over the working model's, at each of some points.

    Given the dense coefficients, the ratio is a product over the largest grouping's levels. Each
    level's factor is averaged over `n_nodes` values of its own coefficients, which takes out most
    of the noise. One object uses the same random nodes throughout, so that noise cancels in ratios.
    """

    def __init__(
        self,
        conditional: Conditional,
        approximation: Approximation,
        n_nodes: int,
        rng: np.random.Generator,
    ) -> None:
        self.conditional, self.sites = conditional, approximation.sites
        system, count = conditional.system, len(conditional.sigma)
        assert system.likelihood
        self.likelihood, self.largest = system.likelihood, system.sets[0]
        is_small = self.likelihood.largest_count <= _LARGEST_COUNT_IN_SINGLE
        self.dtype: Any = np.float32 if is_small else np.float64

        z, log_weights = _nodes(conditional.level_shape, n_nodes, rng)
        self.log_node_weights: Floats = log_weights.mT.astype(self.dtype)
        self.deviations = np.array(
            [conditional.level_deviations(each).reshape(count, -1).T for each in z],
            self.dtype,
            order="C",
        )
        self.matrix = self.largest.matrix.astype(self.dtype)

        self.log_dispersion, log_proposal = None, np.zeros(count)
        if approximation.dispersion:
            self.log_dispersion, log_proposal = approximation.dispersion.draw(count, rng)
        # Measured from its typical value, each row adds little, so a level's sum keeps its digits.
        typical = self._log_ratios(approximation.eta[:, None], approximation.log_dispersion)
        self.typical: Floats = typical.astype(self.dtype)
        rest = self.likelihood.log_rest(self.log_dispersion) - log_proposal
        self.log_rest = rest + self.typical.sum(dtype=float)

    def _log_ratios(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        return self.likelihood.log_rows(eta, log_dispersion) - self.sites.log_value(eta)

    def log_weight(self, dense: Floats) -> Floats:
        """Given each point's dense coefficients (point, column)."""
        return self.log_levels(dense, self.log_dispersion) + self.log_rest

    def log_levels(self, dense: Floats, log_dispersion: Floats | None) -> Floats:
        """The part of the log weight that the nodes estimate."""
        means = self.conditional.level_means(dense)
        centre = linear_predictors(self.conditional.system, means, dense).astype(self.dtype)
        by_node = self.log_node_weights.copy()
        for node, deviation in zip(by_node, self.deviations, strict=True):
            ratios = self._log_ratios(centre + self.matrix @ deviation, log_dispersion)
            node += self.largest.members @ (ratios - self.typical)
        top = by_node.max(axis=0)
        by_level = top + np.log(np.exp(by_node - top).sum(axis=0))
        return by_level.sum(axis=0, dtype=float)


def _nodes(shape: tuple[int, ...], count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A random rule for a standard normal: nodes (node, point, level, column) and log weights."""
    if shape[2] == 0:
        return np.zeros((1, *shape)), np.zeros((1, *shape[:2]))
    if shape[2] == 1 and count > 4:
        step = 2 * _REACH / count
        z = step * (np.arange(count)[:, None, None, None] + rng.random(shape)) - _REACH
        return z, math.log(step) - (np.square(z[..., 0]) + LOG_2PI) / 2
    z = rng.standard_normal((count // 2, *shape))
    return np.concatenate([z, -z]), np.full((count, *shape[:2]), -math.log(count))
