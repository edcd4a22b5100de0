"""A PyMC model's posterior on the unconstrained scale: its density, its gradient and its draws."""

from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import join_nonshared_inputs

from crossbf.backends.draws import Draws
from crossbf.backends.stan.model import Sampler
from crossbf.bridge import MOST_CURVED
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.sobol import MAX_DIMENSIONS, too_many_dimensions


class PymcPosterior:
    """A model, with its free variables laid end to end as one point."""

    def __init__(self, model: pm.Model) -> None:
        if discrete := [variable.name for variable in model.discrete_value_vars]:
            raise InputError(
                f"Bridge sampling needs continuous parameters, and {', '.join(discrete)} is not. "
                "Sum it out, for example with pm.Mixture."
            )
        if not model.free_RVs:
            raise InputError("The model has no parameters, so its logp is its marginal likelihood.")
        self.model, start = model, model.initial_point()
        self.dimensions = sum(value.size for value in start.values())
        if self.dimensions > MAX_DIMENSIONS:
            raise too_many_dimensions(f"The model has {self.dimensions:,}")
        (self._logp,), self._point = join_nonshared_inputs(start, [model.logp()], model.value_vars)

    @cached_property
    def _density(self) -> Any:
        return pm.compile([self._point], self._logp)

    @cached_property
    def _gradient(self) -> Any:
        return pm.compile([self._point], pytensor.grad(self._logp, self._point))

    @cached_property
    def _unconstrain(self) -> Any:
        """The function from the variables' values to a point. A bound may be another variable."""
        parts = []
        for variable in self.model.free_RVs:
            transform = self.model.rvs_to_transforms[variable]
            free = transform.forward(variable, *variable.owner.inputs) if transform else variable
            parts.append(free.ravel())
        return pytensor.function(self.model.free_RVs, pytensor.tensor.concatenate(parts))

    def log_density(self, points: Floats) -> Floats:
        """Evaluate the log density with its constants and Jacobians, at (points, dimensions)."""
        return np.array([self._density(point) for point in np.ascontiguousarray(points)])

    def sample(self, sampler: Sampler, rng: np.random.Generator) -> Draws:
        """Run PyMC's own sampler, one chain after another."""
        step = {"target_accept": sampler.adapt_delta, "max_treedepth": sampler.max_treedepth}
        fit = pm.sample(
            sampler.draws,
            tune=sampler.warmup,
            chains=sampler.chains,
            cores=1,
            random_seed=int(rng.integers(2**31)),
            quiet=True,
            progressbar=False,
            compute_convergence_checks=False,
            var_names=[variable.name for variable in self.model.free_RVs],
            nuts_sampler="pymc",
            nuts=step,
            model=self.model,
        )
        return self.draws_of(fit)

    def draws_of(self, fit: Any) -> Draws:
        """Carry the draws of a fit to the unconstrained scale."""
        names = [variable.name for variable in self.model.free_RVs]
        if missing := [name for name in names if name not in fit["posterior"]]:
            raise InputError(f"The fit has no draws of {', '.join(missing)}. Is it of this model?")
        values = [fit["posterior"][name].transpose("chain", "draw", ...).values for name in names]
        shape = values[0].shape[:2]
        points = np.array([self._unconstrain(*(v[at] for v in values)) for at in np.ndindex(shape)])
        gradients = None
        if self.dimensions > MOST_CURVED:
            gradients = np.array(list(map(self._gradient, points))).reshape(*shape, -1)
        densities, statistics = self.log_density(points).reshape(shape), fit["sample_stats"]
        divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else 0
        return Draws(points.reshape(*shape, -1), densities, divergences, gradients)
