"""What a prior lacks to integrate to one, for each way in which it can be written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from crossbf.numerics.arrays import LOG_2PI, Floats, Ints
from crossbf.programs.priors.distributions import (
    OF_CONSTRAINT,
    Distribution,
    log_probability_of_order,
)
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.probes import N_PROBES, Probes, Sections, constrained, varies
from crossbf.programs.priors.tape import Marks, Tape
from crossbf.programs.priors.target import Summand

# The amount of a gap that crossbf cannot compute.
NOT_KNOWN = np.full(N_PROBES, np.nan)
# Authors round their constants, so theirs need only be this near. crossbf's own are exact.
TOLERANCE = 1e-3
NEGLIGIBLE = 1e-6
BOUND_FROM_DATA = (
    " But if its bound from the data belongs to the likelihood, the prior must integrate to one "
    "without that bound."
)
# An amount counts as constant only if this many probes show it.
_MIN_PROBES = 3
# The probability of an order is integrated for vectors up to this length.
_MAX_ORDERED = 30
_SIMPLEX_AXIS = {"Simplex": -1, "StochasticRow": -1, "StochasticColumn": -2}
# On the unconstrained scale: where a transformation is checked to be monotone, and where a formula
# is integrated.
_COARSE_GRID = np.linspace(-6, 6, 25)
_FINE_GRID = np.linspace(-30, 30, 3001)
# This far out, a bounded variable is within rounding of its bound.
_FAR_OUT = 35
# The step of a central difference, as a share of the room that the point has.
_RELATIVE_STEP = 1e-5
# An integrand has faded if the ends of the grid hold less than exp(-10) of its integral.
_LOG_FADED = 10
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(eq=False)
class Gap:
    """What the prior of `name` lacks to integrate to one.

    The target must gain `amount`, of shape (probes,). If that is a constant, and no other reading
    exists, crossbf adds it and says what was `done`. Otherwise the author reads the `problem`. A
    gap that `is_fault` is surely a mistake, and any other is only not known. One that `may_cancel`
    is harmless if both models have it.
    """

    name: str
    place: str
    problem: str
    amount: Floats
    marks: Marks = frozenset()
    done: str = ""
    is_fault: bool = False
    may_cancel: bool = True
    summands: Sequence[Summand] = ()  # the terms that it is about, if they are no prior of it
    improper: Ints | None = None  # the elements whose prior no constant can complete

    @property
    def constant(self) -> float:
        """The amount, or NaN if it varies or is not known."""
        return constant_in(self.amount, NEGLIGIBLE if self.done else TOLERANCE)

    @property
    def varies(self) -> bool:
        """Whether the amount is known, and changes with the parameters."""
        return math.isnan(self.constant) and bool(np.isfinite(self.amount).any())

    @property
    def is_closed(self) -> bool:
        """Whether nothing is lacking."""
        return abs(self.constant) < (NEGLIGIBLE if self.done else TOLERANCE)


def constant_in(amounts: Floats, tolerance: float = NEGLIGIBLE) -> float:
    """Give the value that all probes share, or NaN. `amounts` has the shape (probes,).

    Probes at which Stan would reject do not count.
    """
    finite = amounts[np.isfinite(amounts)]
    if len(finite) < _MIN_PROBES or np.ptp(finite) > tolerance:
        return math.nan
    return float(np.median(finite))


def of_bounds(
    distribution: Distribution,
    arguments: Sequence[Floats],
    truncation: Sequence[Floats],
    ends: Sequence[Floats],
) -> tuple[Floats, list[bool]]:
    """Compute what densities lose outside the two `ends` of their variates.

    Each argument, each end and each end of any truncation has the shape (elements, probes). The
    results are the gap's amount, of shape (probes,), and whether each end cuts the densities.
    """
    limits: Any = truncation or (-np.inf, np.inf)
    lowest, highest = distribution.support(arguments)
    edges = np.fmax(lowest, limits[0]), np.fmin(highest, limits[1])
    cutting = []
    for inward, end, edge in zip((1, -1), ends, edges, strict=True):
        end, edge = np.broadcast_arrays(end, edge)
        apart = np.isfinite(end) & ~np.isnan(lowest) & ~np.isclose(end, edge, rtol=1e-9, atol=1e-12)
        # Where either moves, the probes may have missed the places at which it cuts.
        may_cross = varies(end) | varies(np.where(np.isnan(lowest), edge[:, :1], edge))
        cutting.append(bool((apart & ((inward * (end - edge) > 0) | may_cross[:, None])).any()))
    if not any(cutting):
        return np.zeros(N_PROBES), cutting
    inside = np.maximum(ends[0], limits[0]), np.minimum(ends[1], limits[1])
    lost = (
        distribution.log_mass(limits[0], limits[1], arguments) if truncation else 0
    ) - distribution.log_mass(*inside, arguments)
    moves = any(varies(numbers).any() for numbers in (*arguments, *ends))
    is_unseen = moves and abs(constant_in(lost.sum(axis=0))) < NEGLIGIBLE
    return NOT_KNOWN if is_unseen else lost.sum(axis=0), cutting


def of_a_transformation(probes: Probes, variates: Sections) -> tuple[Floats, Floats, Floats] | None:
    """Compute each variate's log Jacobian, and the two ends of its range.

    Each has the shape (variates, probes). The result is None unless all variates are monotone.
    """
    log_slopes, lowest, highest = np.empty((3, len(variates.moving), N_PROBES))
    for probe in range(N_PROBES):
        lower, upper, point = (
            numbers[variates.elements, probe, None]
            for numbers in (probes.lower, probes.upper, probes.points)
        )
        step = _RELATIVE_STEP * np.minimum(
            np.minimum(point - lower, upper - point), 1 + np.abs(point)
        )
        grid, _ = constrained(np.array([-_FAR_OUT, *_COARSE_GRID, _FAR_OUT]), lower, upper)
        values = variates.along(probe, np.hstack([point - step, point + step, lower, upper, grid]))
        before, after, ends, along = values[:, 0], values[:, 1], values[:, 2:4], values[:, 4:]
        rises = (after > before)[:, None]
        in_order = np.where(rises, along[:, 1:] >= along[:, :-1], along[:, 1:] <= along[:, :-1])
        if not (in_order.all() and (before != after).all()):
            return None
        its_step = step[np.searchsorted(variates.elements, variates.moving), 0]
        log_slopes[:, probe] = np.log(np.abs(after - before) / (2 * its_step))
        ends = np.where(np.isnan(ends), along[:, [0, -1]], ends)
        lowest[:, probe], highest[:, probe] = ends.min(axis=1), ends.max(axis=1)
    return log_slopes, lowest, highest


def of_a_formula(probes: Probes, terms: Sections, weights: Floats) -> Floats:
    """Compute what terms written by hand lack to integrate to one, each over its own element.

    `weights` has the shape (terms,), and the result (probes,). It is minus infinity if they do not
    fade at both ends of a range, and NaN if it is not found.
    """
    bounds_move = varies(np.stack([probes.lower[terms.moving], probes.upper[terms.moving]])).any()
    n_probes = 1 if terms.is_the_same_at_all_probes and not bounds_move else N_PROBES
    log_masses = [_log_integrals(probes, terms, weights, probe).sum() for probe in range(n_probes)]
    return -np.resize(log_masses, N_PROBES)


def _log_integrals(probes: Probes, terms: Sections, weights: Floats, probe: int) -> Floats:
    """Integrate the exponential of the terms over each moving element, at one probe."""
    owners, rows = np.unique(terms.moving, return_inverse=True)
    lower, upper = (ends[terms.elements, probe, None] for ends in (probes.lower, probes.upper))
    at_owners = np.searchsorted(terms.elements, owners)
    odd, even, at_ends = np.full((3, len(owners)), -np.inf)
    n_parts = min(len(_FINE_GRID), 1 + len(terms.ids) * len(_FINE_GRID) // _NUMBERS_AT_ONCE)
    for part in np.array_split(np.arange(len(_FINE_GRID)), n_parts):
        points, log_slopes = constrained(_FINE_GRID[part], lower, upper)
        logs = log_slopes[at_owners]
        np.add.at(logs, rows, weights[:, None] * terms.along(probe, points))
        logs[np.isnan(logs)] = -np.inf  # Stan rejects such a point
        for total, chosen in (
            (odd, part % 2 == 1),
            (even, part % 2 == 0),
            (at_ends, np.isin(part, (0, len(_FINE_GRID) - 1))),
        ):
            np.logaddexp(total, logsumexp(np.where(chosen, logs, -np.inf), axis=1), out=total)
    # This is Simpson's rule, whose two halves must agree.
    log_step = math.log(_FINE_GRID[1] - _FINE_GRID[0])
    total = log_step + np.logaddexp(odd + math.log(4 / 3), even + math.log(2 / 3))
    integrals = np.where(np.abs(odd - even) < TOLERANCE, total, np.nan)
    return np.where(at_ends > total - _LOG_FADED, np.inf, integrals)


def of_an_order(priors: Sequence[tuple[Distribution, Floats]], lower: float, tape: Tape) -> Floats:
    """Compute what the independent priors of an ordered vector lose, of shape (probes,).

    Each element has a distribution, and arguments of shape (arguments, probes).
    """
    distribution, arguments = priors[0]
    if all(
        other is distribution and np.array_equal(prior, arguments, equal_nan=True)
        for other, prior in priors
    ):
        return np.full(N_PROBES, math.lgamma(len(priors) + 1))
    if len(priors) > _MAX_ORDERED or any(varies(prior).any() for _, prior in priors):
        return NOT_KNOWN
    tape.spend(50 * len(priors) ** 2)
    fixed = [(distribution, prior[:, 0]) for distribution, prior in priors]
    return np.full(N_PROBES, -log_probability_of_order(fixed, lower))


def of_a_zero_sum(parameter: Parameter, means: Floats, scales: Floats) -> Floats:
    """Compute what normal densities lack, being more than the parameter has dimensions.

    `means` and `scales` have the shape (elements, probes), and the result (probes,).
    """
    size = math.prod(parameter.elements.shape[-parameter.own_axes :])
    scales = scales.reshape(-1, size, N_PROBES)
    if means.any() or (scales != scales[:, :1]).any():
        return NOT_KNOWN
    surplus = (parameter.elements.size - parameter.dimensions) / len(scales)
    return surplus * (np.log(scales[:, 0]) + LOG_2PI / 2).sum(axis=0)


def of_no_prior(parameter: Parameter, elements: Ints, probes: Probes) -> tuple[Floats, str]:
    """Give the log density of a uniform prior, of shape (probes,), and the statement for it.

    It is minus infinity if the range has no end.
    """
    kind, name, shape = parameter.constraint, parameter.name, parameter.elements.shape
    if kind in ("Correlation", "CholeskyCorr"):
        return NOT_KNOWN, f"{name} ~ {OF_CONSTRAINT[kind][0]}(1);"
    if kind in _SIMPLEX_AXIS:
        size = shape[_SIMPLEX_AXIS[kind]]
        amount = elements.size / size * math.lgamma(size)
    elif kind == "UnitVector":
        half = shape[-1] / 2
        amount = elements.size / shape[-1] * (math.lgamma(half) - math.log(2 * math.pi**half))
    else:
        amounts = -np.log(probes.upper[elements] - probes.lower[elements]).sum(axis=0)
        return amounts, f"{name} ~ uniform({', '.join(parameter.bound_texts)});"
    return np.full(N_PROBES, amount), f"target += {amount:.6g};"
