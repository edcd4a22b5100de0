"""Working models for outcomes that the predictors separate.

The likelihood then never falls along some direction of the coefficients, so there the posterior has
the tail of its prior, which may be Cauchy. No one normal working model follows that. A ladder of
them does, on which the separated rows' sites are stretched ever further.
"""

import numpy as np
from scipy.optimize import nnls

from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.working_model import WorkingModel
from crossbf.model.likelihoods import Sites
from crossbf.numerics.arrays import Bools, Floats
from crossbf.numerics.laplace import find_mode

# Each rung stretches the sites by this factor. The ladder ends where the evidence has fallen by so
# much, which under a Cauchy prior is at a stretch of about 1,000.
_STRETCH, _DEPTH, _MOST_RUNGS = 2.5, 7.0, 10
_ZERO = 1e-7


def separated_rows(system: System, anchor: Restriction) -> Bools:
    """The rows whose likelihood rises along some direction in which that of no row falls."""
    is_separated = np.zeros(system.n_rows, bool)
    if not system.likelihood:
        return is_separated
    (may_rise, may_fall), columns = system.likelihood.open_ends, system.fixed.columns
    while True:
        # A direction must have no negative product with any of these.
        up, down = columns[~may_fall & ~is_separated], columns[~may_rise & ~is_separated]
        bounds = np.vstack([up, -down, anchor.equal, -anchor.equal])
        if not len(bounds):
            return is_separated
        # Their shortest sum with weights of at least 1 is such a direction. By Stiemke's theorem,
        # it is zero only if there is none.
        total = bounds.sum(axis=0)
        direction = total + nnls(bounds.T, -total)[0] @ bounds
        moves = np.abs(columns @ direction) > _ZERO * np.abs(bounds).sum()
        if not (is_new := moves & ~is_separated & (may_rise | may_fall)).any():
            return is_separated
        is_separated |= is_new


def ladder(model: WorkingModel, anchor: Restriction, point: Floats) -> list[WorkingModel]:
    """A working model whose posterior is around `point`, and any further rungs that it needs."""
    system, rungs = model.system, [model]
    is_separated = separated_rows(system, anchor)
    if not is_separated.any():
        return rungs
    # The g's of the fixed terms come last, and only they need to follow a stretch.
    held, log_g = np.split(point, [point.size - len(system.fixed.covariances)])

    def log_density(of_fixed: Floats) -> Floats:
        points = np.hstack([np.tile(held, (len(of_fixed), 1)), of_fixed])
        return rungs[-1].log_density(points, anchor)

    highest = log_density(log_g[None])[0]
    for rung in range(1, _MOST_RUNGS):
        stretch = np.where(is_separated, _STRETCH**rung, 1)
        sites = Sites(model.sites.precision / stretch**2, model.sites.shift / stretch)
        rungs.append(WorkingModel(system, sites))
        log_g = find_mode(log_density, log_g)
        highest = max(height := log_density(log_g[None])[0], highest)
        if height < highest - _DEPTH:
            break
    return rungs
