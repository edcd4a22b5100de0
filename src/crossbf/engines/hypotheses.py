"""Bayes factors for equalities and inequalities among means, under the full model's own prior.

Against the full model, that is the posterior over the prior value of one quantity, called the
hypothesis's mass here: the density of the equalities at zero, times the probability of the
inequalities given them.

References
----------
Klugkist, Laudy and Hoijtink (2005). Psychological Methods 10, 477-493.
Wetzels, Grasman and Wagenmakers (2010). Computational Statistics & Data Analysis 54, 2094-2102.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, stdtr

from crossbf.model.constraints import Constraints
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import LOG_2PI, Floats, Value, diagonals, log_quotient, log_total
from crossbf.numerics.cubature import log_integral
from crossbf.numerics.orthants import log_orthant

# Takes a cone's equalities and inequalities, each of shape (constraints, cells).
ConeMass = Callable[[Floats, Floats], Value]
# Below this, a t tail is about to underflow. That is harmless at a point whose log density is so
# far below the highest.
_SMALLEST_TAIL, _HARMLESS_DEPTH = 1e-250, 50
# A smaller weight on a coefficient is the rounding of a zero.
_ZERO_WEIGHT = 1e-12
# The log precision is scaled to an SD of about 1, like that of a log g, but by no more than this:
# a far tail can move it by many SDs, and it must stay within the limits of a log g.
_MAX_STRETCH = 4


@dataclass(frozen=True)
class ConditionalPosterior:
    """The posterior of some linear functions of the coefficients, given the g's at each point.

    The functions are `mean + sigma * spread @ z` for standard normal z, and `ss / sigma**2` is
    chi-squared. `mean` has shape (points, functions), and `spread` (points, functions, columns).
    `log_density` is each point's own unnormalised log posterior.
    """

    log_density: Floats
    mean: Floats
    spread: Floats
    ss: Floats


@dataclass(frozen=True)
class HypothesisEvidence:
    """A hypothesis's log Bayes factors against the `full` model and against its `complement`.

    One with an equality has no complement. `log_prior` is the log of its prior mass.
    """

    full: Value
    complement: Value | None
    log_prior: float


def hypothesis_evidence(
    hypothesis: Constraints, prior_mass: ConeMass, joint_mass: ConeMass, full_model: Value
) -> HypothesisEvidence:
    """A hypothesis's Bayes factors, in any model that can give the log mass of a cone.

    `joint_mass` is the posterior mass times the full model's marginal likelihood, whose log is
    `full_model`.
    """
    equal = hypothesis.equal
    prior, prior_error = log_total(prior_mass(equal, cone) for cone in hypothesis.cones)
    inside = log_total(joint_mass(equal, cone) for cone in hypothesis.cones)
    posterior, error = log_quotient(inside, full_model)
    if len(equal):
        full = posterior - prior, math.hypot(error, prior_error)
        return HypothesisEvidence(full, None, prior)

    if posterior < math.log(0.5):
        posterior_outside = -math.expm1(posterior)
        log_odds = posterior - math.log(posterior_outside)
        odds_error = error / posterior_outside
    else:
        # One minus a probability near 1 has no digits left, so the other side is integrated.
        outside = log_total(joint_mass(equal, cone) for cone in hypothesis.complement)
        log_odds, odds_error = log_quotient(inside, outside)
    posterior = float(-np.logaddexp(0, -log_odds))
    posterior_outside, prior_outside = -math.expm1(posterior), -math.expm1(prior)
    full = posterior - prior, math.hypot(odds_error * posterior_outside, prior_error)
    complement = (
        log_odds - prior + math.log(prior_outside),
        math.hypot(odds_error, prior_error / prior_outside),
    )
    return HypothesisEvidence(full, complement, prior)


def log_prior_mass(equal: Floats, greater: Floats, loadings: Floats, scales: Floats) -> Value:
    """The log prior mass of one cone, integrated over the g's of the terms that it involves.

    `equal` and `greater` have shape (constraints, coefficients). `loadings`, of shape (terms,
    coefficients), has the variance that each term gives at g = 1, and `scales` its prior's scale.
    """
    n_equal, n_greater = len(equal), len(greater)
    if n_equal == 0 and n_greater == 1:
        return math.log(0.5), 0.0
    rows = np.vstack([equal, greater])
    rows[np.abs(rows) < _ZERO_WEIGHT] = 0
    involved = loadings @ np.abs(rows).sum(axis=0) > 0
    loadings, scales = loadings[involved], scales[involved]

    def density(log_g: Floats, uniform: Floats | None = None) -> Floats:
        root = _root(rows * np.sqrt(np.exp(log_g) @ loadings)[:, None, :])
        value = log_prior(log_g, scales).sum(axis=1) + _log_density_at_mean(root, n_equal)
        if n_greater < 2:
            return value - n_greater * math.log(2)
        mean = np.zeros((len(root), n_greater))
        return value + log_orthant(mean, root[:, n_equal:, n_equal:], uniform)

    return log_integral(density, len(scales), extra=max(n_greater - 1, 0))


class _GivenEqualities(NamedTuple):
    """The posterior at each point, given that a hypothesis's equalities hold.

    `log_density` includes their density at zero. The k inequalities' left sides are then t, with a
    `mean` of shape (points, k) and a Cholesky `root` of shape (points, k, k).
    """

    log_density: Floats
    mean: Floats
    root: Floats


class HypothesisTests(ABC):
    """Tests hypotheses about coefficients whose posterior, given some g's, is Student's t.

    That has `df` degrees of freedom, and there are `dimensions` g's. Below, `equal` and `greater`
    have a row for each constraint.
    """

    @property
    @abstractmethod
    def df(self) -> float: ...

    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @abstractmethod
    def log_density(self, points: Floats) -> Floats:
        """The unnormalised log posterior of the log g's."""

    @abstractmethod
    def given(self, points: Floats, rows: Floats) -> Iterable[ConditionalPosterior]:
        """The posterior of the constraints' left sides, a batch of points at a time."""

    @abstractmethod
    def prior_mass(self, equal: Floats, greater: Floats) -> Value:
        """The log prior mass of one cone."""

    def evidence(self, hypothesis: Constraints) -> HypothesisEvidence:
        """The hypothesis's Bayes factors, with their errors."""
        return hypothesis_evidence(hypothesis, self.prior_mass, self._joint_mass, self._full_model)

    @cached_property
    def _full_model(self) -> Value:
        """The full model's log marginal likelihood."""
        return log_integral(self.log_density, self.dimensions)

    def _joint_mass(self, equal: Floats, greater: Floats) -> Value:
        """The log of one cone's posterior mass times the full model's marginal likelihood."""
        rows, n_equal = np.vstack([equal, greater]), len(equal)
        if len(greater) < 2:
            try:
                return self._mass_from_t_tail(rows, n_equal)
            except FloatingPointError:
                pass
        return self._mass_from_orthant(rows, n_equal)

    def _mass_from_t_tail(self, rows: Floats, n_equal: int) -> Value:
        """Integrate over the g's, with at most one inequality. It raises if the tail underflows."""

        def density(points: Floats) -> Floats:
            value, mean, root = self._given_equalities(points, rows, n_equal)
            if len(rows) == n_equal:
                return value
            tail = stdtr(self.df, mean[:, 0] / root[:, 0, 0])
            if (tail[value > value.max() - _HARMLESS_DEPTH] < _SMALLEST_TAIL).any():
                raise FloatingPointError
            return value + np.log(np.maximum(tail, _SMALLEST_TAIL))

        return log_integral(density, self.dimensions)

    def _mass_from_orthant(self, rows: Floats, n_equal: int) -> Value:
        """Integrate over the g's and the precision, given which the inequalities are normal."""
        shape = self.df / 2
        stretch = min(math.sqrt(shape), _MAX_STRETCH)

        def density(points: Floats, uniform: Floats | None = None) -> Floats:
            value, mean, root = self._given_equalities(points[:, :-1], rows, n_equal)
            # The precision, relative to its mean, is Gamma(shape).
            log_precision = points[:, -1] / stretch
            log_kernel = shape * (math.log(shape) + log_precision - np.exp(log_precision))
            value += log_kernel - gammaln(shape)
            scaled = mean * np.exp(log_precision / 2)[:, None]
            return value - math.log(stretch) + log_orthant(scaled, root, uniform)

        return log_integral(density, self.dimensions + 1, extra=len(rows) - n_equal - 1)

    def _given_equalities(self, points: Floats, rows: Floats, n_equal: int) -> _GivenEqualities:
        """Condition on the first `n_equal` of the (constraints, columns) `rows` being zero."""
        parts = [
            (part.log_density, part.mean, _root(part.spread), part.ss)
            for part in self.given(points, rows)
        ]
        value, mean, root, ss = map(np.concatenate, zip(*parts, strict=True))
        equal, greater = slice(n_equal), slice(n_equal, None)
        distance = np.linalg.solve(root[:, equal, equal], mean[:, equal, None])
        added_ss = np.square(distance).sum(axis=(1, 2))
        value += _log_density_at_mean(root, n_equal) - self.df / 2 * np.log1p(added_ss / ss)
        mean = mean[:, greater] - (root[:, greater, equal] @ distance)[..., 0]
        in_sigmas = mean * np.sqrt(self.df / (ss + added_ss))[:, None]
        return _GivenEqualities(value, in_sigmas, root[:, greater, greater])


def _root(spread: Floats) -> Floats:
    """The Cholesky factor of each `spread @ spread.T`. It stays accurate when g's differ widely."""
    root = np.linalg.qr(spread.mT, mode="r").mT
    return root * np.sign(diagonals(root))[:, None, :]


def _log_density_at_mean(root: Floats, count: int) -> Floats:
    """The highest log density of the first `count` elements of normals with these roots."""
    return -np.log(diagonals(root)[:, :count]).sum(axis=1) - count * LOG_2PI / 2
