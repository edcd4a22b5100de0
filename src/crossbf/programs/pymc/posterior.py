"""A PyMC model's posterior on the unconstrained scale: its density, its gradient and its draws."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.logprob.transforms import CircularTransform
from pymc.pytensorf import join_nonshared_inputs

from crossbf.backends.draws import Draws
from crossbf.backends.stan.model import Sampler
from crossbf.bridge import MOST_CURVED
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.sobol import MAX_DIMENSIONS, too_many_dimensions
from crossbf.programs.pymc.distributions import evaluated, unconstrained
from crossbf.records import ObservedValues


def statistics_of(fit: Any) -> Any:
    """Give what a fit's sampler recorded for each draw, by name. Some record nothing."""
    return fit.children.get("sample_stats", {})


class PymcPosterior:
    """A model, with its free variables laid end to end as one point.

    `angles` has the places of the coordinates whose density repeats with every turn.
    """

    def __init__(self, model: pm.Model) -> None:
        if discrete := [variable.name for variable in model.discrete_value_vars]:
            raise InputError(
                f"Bridge sampling needs continuous parameters, and {', '.join(discrete)} is not. "
                "Sum it out, for example with pm.Mixture."
            )
        if not all(isinstance(v, pytensor.tensor.TensorVariable) for v in model.basic_RVs):
            raise InputError("crossbf cannot read pymc.dims. Use pm.Normal and the like.")
        if not model.free_RVs:
            raise InputError("The model has no parameters, so its logp is its marginal likelihood.")
        self.model, point = model, model.initial_point()
        self.start = {value.name: point[value.name] for value in model.value_vars}
        sizes = [value.size for value in self.start.values()]
        self.dimensions = sum(sizes)
        if self.dimensions > MAX_DIMENSIONS:
            raise too_many_dimensions(f"The model has {self.dimensions:,}")
        are_angles = [
            isinstance(model.rvs_to_transforms[variable], CircularTransform)
            for variable in model.free_RVs
        ]
        self.angles = np.flatnonzero(np.repeat(are_angles, sizes))

    @cached_property
    def _density(self) -> Any:
        model = self.model
        (logp,), point = join_nonshared_inputs(self.start, [model.logp()], model.value_vars)
        return pm.compile([point], logp)

    @cached_property
    def with_gradient(self) -> Any:
        """The function from a point to its log density and gradient, as PyMC's sampler takes it."""
        function = self.model.logp_dlogp_function(ravel_inputs=True, initial_point=self.start)
        function.set_extra_values({})
        return function

    @cached_property
    def _unconstrain(self) -> Any:
        """The function from the variables' values to a point. A bound may be another variable."""
        parts = [unconstrained(self.model, variable).ravel() for variable in self.model.free_RVs]
        return pytensor.function(self.model.free_RVs, pytensor.tensor.concatenate(parts))

    def log_density(self, points: Floats) -> Floats:
        """Evaluate the log density with its constants and Jacobians, at (points, dimensions)."""
        values = np.full(len(points), -np.inf)
        for i, point in enumerate(np.ascontiguousarray(points)):
            with suppress(np.linalg.LinAlgError):  # the sampler too rejects such a point
                values[i] = self._density(point)
        return values

    def gradients(self, points: Floats) -> Floats:
        """Evaluate the gradient of the log density, in the shape of the points."""
        return np.array([self.with_gradient(point)[1] for point in np.ascontiguousarray(points)])

    def observations(self) -> ObservedValues | None:
        """Record the observed values. None means that a potential may hold them all."""
        observed = self.model.observed_RVs
        if self.model.potentials and not observed:
            return None
        values = [evaluated(self.model.rvs_to_values[variable]) for variable in observed]
        return ObservedValues.of([variable.name for variable in observed], values)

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
            gradients = self.gradients(points).reshape(*shape, -1)
        densities, statistics = self.log_density(points).reshape(shape), statistics_of(fit)
        divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else 0
        return Draws(points.reshape(*shape, -1), densities, divergences, gradients)
