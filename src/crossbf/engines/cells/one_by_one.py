"""The marginal likelihood of each model on its own, as an integral over all of its g's.

This holds for any design. The other methods are faster where they apply.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from crossbf.engines.cells.mixed_model import CellLikelihood, MixedModel, model_rng
from crossbf.engines.cells.unequal import Unequal
from crossbf.errors import InputError
from crossbf.model.cell_design import NO_VARIANCE, CellDesign
from crossbf.model.effects import Effects
from crossbf.model.priors import log_g_range
from crossbf.numerics.arrays import Floats
from crossbf.numerics.cubature import Integrand, log_integral_within
from crossbf.numerics.quadrature import ROUNDING

# A larger error is accepted with many groups that each add a dimension, or with so many items that
# a point is very costly.
_COSTLY_TOLERANCE = 2e-3
_MANY_SHARES, _COST_OF_MANY_ITEMS = 3, 10_000
# Stands in for the residual sum of squares where the cell means do not give it.
_SMALLEST_RESIDUAL_SS = 1e-12


def log_evidence_over_g(
    design: CellDesign, models: list[Effects], tolerance: float, tick: Callable[[], object]
) -> tuple[Floats, Floats]:
    """Each model's log marginal likelihood, up to one shared constant, and its error.

    `tick` is called after each model.
    """
    results = []
    with explained_singularity():
        mixed = checked_mixed_model(design)
        for model in models:
            results.append(_integrate(CellLikelihood(mixed, model), tolerance))
            tick()
    value, error = np.array(results).T
    return value, error


def checked_mixed_model(design: CellDesign) -> MixedModel:
    """Prepare a design, and refuse it if its full model fits the data exactly."""
    mixed = MixedModel(design)
    if design.ss_within or design.item:
        return mixed
    # With an exact fit, the residual's norm keeps falling as the root of 1 / g: here to a tenth.
    # Otherwise it has long since levelled off.
    full = CellLikelihood(mixed, design.terms)
    huge_g = np.log([[1e9], [1e11]]) * np.ones(len(full.terms))
    before, after = full.factorise(huge_g).root[:, -1, -1]
    if after < 0.2 * before:
        raise InputError(
            f"{NO_VARIANCE} With many missing cells, the cause can be that "
            "no residual degrees of freedom are left."
        )
    return mixed


@contextmanager
def explained_singularity() -> Iterator[None]:
    """Turn a failure of the linear algebra into an error that names its cause in the data."""
    try:
        with np.errstate(invalid="raise"):
            yield
    except (np.linalg.LinAlgError, FloatingPointError):
        raise InputError(
            "The response has almost no variance within groups next to its other differences, "
            "so this design cannot be computed accurately."
        ) from None


def _integrate(likelihood: CellLikelihood, tolerance: float) -> tuple[float, float]:
    """One model's log marginal likelihood and its error."""
    design, noise = likelihood.mixed.design, likelihood.mixed.noise
    if not likelihood.terms:
        if isinstance(noise, Unequal):
            return noise.log_null()
        return likelihood(np.empty((1, 0))).item(), 0.0
    if noise.n_shares > _MANY_SHARES or (design.item and likelihood.cost > _COST_OF_MANY_ITEMS):
        tolerance = max(tolerance, _COSTLY_TOLERANCE)
    integrand = Integrand(
        likelihood.log_posterior,
        likelihood.dimensions,
        cost=likelihood.cost,
        hard_to_sample=design.unequal_variances,
        fails_in_corners=bool(design.within),  # rounding makes a subject's covariance singular
        bounds=_range_of_one_g(likelihood) if likelihood.dimensions == 1 else None,
        rounding=ROUNDING * design.n,
    )
    return log_integral_within(integrand, tolerance, model_rng(likelihood.terms))


def _range_of_one_g(likelihood: CellLikelihood) -> tuple[Floats, Floats]:
    """Bounds on log g, in a model that has only one."""
    design, (scale,) = likelihood.mixed.design, likelihood.scales
    residual_ss = _SMALLEST_RESIDUAL_SS
    if design.is_plain and design.ss_within:
        residual_ss = design.ss_within
    # The standardised response has a sum of squares below n, so no squared effect exceeds this.
    return log_g_range(scale, design.n, design.n**2 / residual_ss)
