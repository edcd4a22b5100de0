"""Exact evidence for every model of a balanced design.

The covariance is diagonal in the classical ANOVA strata. Given sigma the strata are independent,
and given a stratum's own g so are its terms. Three nested one-dimensional integrals therefore
cover any number of terms, and every model is a product of the same tables.
"""

from collections.abc import Callable

import numpy as np

from crossbf.engines.cells.anova_table import AnovaTable, Source
from crossbf.model.effects import Effect, Effects
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quadrature import INNER_TOLERANCE, ROUNDING, log_integrate

# How far an inner integral may move in its last halving, and the error that it may then keep, which
# halving the outer step cannot see.
_EXACT, _ROUGH = (INNER_TOLERANCE, 1e-10), (0.01, 2e-4)
# The outer integral's tolerance is this multiple of the inner errors, so that they cannot keep it
# from converging. Unless it is rough, it is never above the second number.
_OUTER_MULTIPLE, _MAX_OUTER_TOLERANCE = 30, 1e-6


def log_evidence(
    table: AnovaTable,
    models: list[Effects],
    rough: bool = False,
    tick: Callable[[], object] = lambda: None,
) -> tuple[Floats, Floats]:
    """Each model's log marginal likelihood, up to one shared constant, and its error.

    The outer integral, which is here, is over the log precision. `tick` is called after each step.
    """
    tolerance, error_a_source = _ROUGH if rough else _EXACT
    inner_error = error_a_source * len(table.sources)
    included = {stratum: _included(terms, models) for stratum, terms in table.strata.items()}
    # Models that agree on a stratum's terms share its integral.
    distinct = {
        stratum: np.unique(has_term, axis=1, return_inverse=True)
        for stratum, has_term in included.items()
        if stratum is not None
    }

    def integrand(log_precision: Floats, _: Ints) -> Floats:
        precision, variance = np.exp(log_precision), np.ones_like(log_precision)
        total = _log_terms(table, None, included[None], precision, variance, tolerance)
        total += table.log_residual_likelihood(log_precision)[:, None]
        for stratum, (choices, choice_of_model) in distinct.items():
            by_choice = _log_stratum(table, stratum, choices, precision, tolerance)
            total += by_choice[:, choice_of_model.ravel()]
            tick()
        return total

    outer_tolerance = min(_OUTER_MULTIPLE * inner_error, max(tolerance, _MAX_OUTER_TOLERANCE))
    outer_tolerance += ROUNDING * table.n
    (value,), (error,) = log_integrate(integrand, *table.log_precision_range(), outer_tolerance)
    return value, error + inner_error


def _included(terms: Effects, models: list[Effects]) -> Floats:
    """An array of shape (terms, models), with 1 where the model has the term and 0 elsewhere."""
    has_term = [[term in model for model in models] for term in terms]
    return np.array(has_term, dtype=float).reshape(len(terms), len(models))


def _log_stratum(
    table: AnovaTable, stratum: Effect, included: Floats, precision: Floats, tolerance: float
) -> Floats:
    """A stratum's log likelihood, integrated over its subject term's g.

    `included` has shape (terms, choices), and the result has shape (precisions, choices).
    """
    error = table.sources[stratum]

    def integrand(log_g: Floats, row: Ints) -> Floats:
        variance = error.variance_with(log_g)
        of_error = log_prior(log_g, error.scale) + error.log_likelihood(precision[row], variance)
        of_terms = _log_terms(table, stratum, included, precision[row], variance, tolerance)
        return of_error[:, None] + of_terms

    bounds = table.log_g_range(error, table.stratum_ss(stratum) * precision)
    value, _ = log_integrate(integrand, *bounds, tolerance)
    return value


def _log_terms(
    table: AnovaTable,
    stratum: Effect | None,
    included: Floats,
    precision: Floats,
    variance: Floats,
    tolerance: float,
) -> Floats:
    """The log likelihood of a stratum's terms, each with or without its effect as `included` says.

    A point is a `precision` and the stratum's `variance`. The result has shape (points, choices).
    """
    absent = np.zeros((precision.size, len(included)))
    present = np.zeros_like(absent)
    for i, term in enumerate(table.strata[stratum]):
        source = table.sources[term]
        absent[:, i] = source.log_likelihood(precision, variance)
        if included[i].any():
            present[:, i] = _log_effect(table, source, precision, variance, tolerance)
    return present @ included + absent @ (1 - included)


def _log_effect(
    table: AnovaTable, source: Source, precision: Floats, variance: Floats, tolerance: float
) -> Floats:
    """A tested term's log likelihood at each point, integrated over its own g."""

    def integrand(log_g: Floats, row: Ints) -> Floats:
        with_effect = source.variance_with(log_g, variance[row])
        return log_prior(log_g, source.scale) + source.log_likelihood(precision[row], with_effect)

    bounds = table.log_g_range(source, variance + source.ss * precision)
    value, _ = log_integrate(integrand, *bounds, tolerance)
    return value
