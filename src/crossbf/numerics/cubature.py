"""Integrals over log variances, and the one place that chooses between a grid and sampling.

A grid is far more accurate than sampling, but its size grows as a power of the dimensions. So
`grid_steps` allows one in up to three, if a point is cheap enough. Everything else is sampled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logsumexp, ndtr, roots_hermitenorm, softmax

from crossbf.numerics.arrays import Floats, LogDensity
from crossbf.numerics.grids import Grid
from crossbf.numerics.importance import ImportanceSample, target_of
from crossbf.numerics.proposals import SliceProposal
from crossbf.numerics.quadrature import log_integrate
from crossbf.numerics.sobol import SobolCopies

# What is wanted: a posterior's quantiles, the best integral that is practical, or an integral that
# meets a tolerance. That is "fine" below `ROUGH`, and a "sketch" above `_SKETCH`.
Goal = Literal["quantiles", "best", "fine", "rough", "sketch"]

# An error that is enough to say on which side of a threshold a Bayes factor lies.
ROUGH = 5e-3
# An error above this is for drawing a curve.
_SKETCH = 0.01
# The error that sampling aims at, where no tolerance is given.
_SAMPLED_ERROR = 1e-3
_MAX_GRID_DIMENSIONS = 3
# The numbers computed for a point, below which it is cheap and from which it is costly.
_CHEAP, _COSTLY = 100, 1000
# The Sobol points of each copy that stand for a posterior.
_NODES, _COSTLY_NODES = 1024, 256
# The points of each copy: at first, when the proposal may be refitted, and at most.
_FIRST_POINTS, _REFIT_AT, _MOST_POINTS = 128, (512, 2048), 2**15
# The Gauss-Hermite points that take the place of an integrand's one uniform.
_HERMITE_POINTS = 20
# How far a point's log weight may lie below the highest, and still matter to the result.
_INTEGRAL_DEPTH, _QUANTILE_DEPTH = 30, 22


@dataclass(frozen=True)
class Integrand:
    """A log density over log variances, with what decides how it is best integrated.

    Attributes
    ----------
    log_density
        Takes points of shape (points, dimensions), and returns a value for each.
    extra
        A density that is itself an estimate takes (points, extra) uniforms as a second argument.
    cost
        About how many numbers are computed for one point.
    hard_to_sample
        Sampling converges so slowly that a grid wins even in three dimensions.
    fails_in_corners
        The density cannot be evaluated where three coordinates are all extreme, as on a grid.
    bounds
        In one dimension, an interval that holds all the mass. It allows adaptive quadrature.
    rounding
        The error with which the log density is computed, which no quadrature can get below.
    """

    log_density: Callable[..., Floats]
    dimensions: int
    extra: int = 0
    cost: int = 0
    hard_to_sample: bool = False
    fails_in_corners: bool = False
    bounds: tuple[Floats, Floats] | None = None
    rounding: float = 0.0


def grid_steps(integrand: Integrand, goal: Goal) -> int | None:
    """The steps that a grid takes each way from the mode, or None where sampling is better."""
    dimensions, is_costly = integrand.dimensions, integrand.cost >= _COSTLY
    if dimensions + integrand.extra > _MAX_GRID_DIMENSIONS or integrand.extra > 1:
        return None
    if dimensions == 1:
        return 24 if goal == "quantiles" else 48
    if goal == "best":
        return 24
    if goal == "quantiles":
        return None if dimensions == 3 and is_costly else 16
    # Sampling stops as soon as it meets a tolerance, so here a grid must be cheap to win.
    if is_costly:
        return None
    if dimensions == 2 or integrand.hard_to_sample:
        return 8 if goal == "sketch" else 24
    if goal == "fine" and integrand.cost < _CHEAP and not integrand.fails_in_corners:
        return 16
    return None


def log_integral(
    density: Callable[..., Floats], dimensions: int, extra: int = 0
) -> tuple[float, float]:
    """The log integral of a log density and its error, as accurately as is practical.

    The arguments are those of an `Integrand`. Any sampling has a fixed seed.
    """
    integrand = Integrand(density, dimensions, extra)
    if steps := grid_steps(integrand, "best"):
        return _on_a_grid(integrand, steps)
    return _sampled(integrand, _SAMPLED_ERROR, np.random.default_rng(0))


def log_integral_within(
    integrand: Integrand, tolerance: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The log integral and its error, by the quickest method that meets the `tolerance`."""
    if integrand.bounds is not None:
        (value,), (error,) = log_integrate(
            lambda x, _: integrand.log_density(x[:, None]),
            *integrand.bounds,
            tolerance=1e-9 + integrand.rounding,
        )
        return float(value), float(error)
    goal: Goal = "fine"
    if tolerance >= ROUGH:
        goal = "sketch" if tolerance > _SKETCH else "rough"
    if steps := grid_steps(integrand, goal):
        value, error = _on_a_grid(integrand, steps)
        if error < tolerance:
            return value, error
    return _sampled(integrand, tolerance, rng)


def posterior_nodes(
    log_density: LogDensity, dimensions: int, rng: np.random.Generator, *, cost: int = 0
) -> tuple[Floats, Floats]:
    """Points of shape (points, dimensions) that stand for a posterior, and weights that sum to 1.

    `cost` is that of an `Integrand`. A costly density gets fewer points.
    """
    if steps := grid_steps(Integrand(log_density, dimensions, cost=cost), "quantiles"):
        grid = Grid.around_mode(log_density, dimensions, steps)
        points, log_weight = grid.points, grid.log_volume + log_density(grid.points)
    else:
        count = _COSTLY_NODES if cost >= _COSTLY else _NODES
        sample = _first_sample(Integrand(log_density, dimensions), count, rng)
        points, log_weight = sample.points, sample.log_weights().ravel()
    matters = log_weight > log_weight.max() - _QUANTILE_DEPTH
    return points[matters], softmax(log_weight[matters])


def _on_a_grid(integrand: Integrand, steps: int) -> tuple[float, float]:
    density = integrand.log_density
    grid = Grid.around_mode(density, integrand.dimensions, steps)
    values = density(grid.points)
    if integrand.extra:
        # Without its uniform the density is an upper bound, which shows the points that matter.
        log_terms = values + grid.log_volume
        grid = grid.only(log_terms > log_terms.max() - _INTEGRAL_DEPTH)
        nodes, weights = roots_hermitenorm(_HERMITE_POINTS)
        at_nodes = [density(grid.points, np.full((len(grid.points), 1), u)) for u in ndtr(nodes)]
        values = logsumexp(at_nodes, axis=0, b=weights[:, None] / weights.sum())
    return grid.log_integral(values)


def _first_sample(integrand: Integrand, count: int, rng: np.random.Generator) -> ImportanceSample:
    density, dimensions, extra = integrand.log_density, integrand.dimensions, integrand.extra
    proposal = SliceProposal.fit(density, np.zeros(dimensions))
    sobol = SobolCopies(dimensions + extra, rng)
    return ImportanceSample(target_of(density), proposal, sobol, count, extra)


def _sampled(
    integrand: Integrand, tolerance: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Double the points until the error meets the tolerance."""
    sample, refits = _first_sample(integrand, _FIRST_POINTS, rng), list(_REFIT_AT)
    while (integral := sample.log_integral()).error > tolerance and sample.count < _MOST_POINTS:
        # This far from the tolerance, a better proposal is cheaper than more points.
        if refits and sample.count >= refits[0] and integral.error > 2 * tolerance:
            refits.pop(0)
            sample.refit(_FIRST_POINTS)
        else:
            sample.add(sample.count)
    return integral.value, integral.error
