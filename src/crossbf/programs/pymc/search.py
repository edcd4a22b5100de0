"""Run the searches for other modes with PyMC's own sampler."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
from pymc.blocking import DictToArrayBijection, RaveledVars
from pymc.exceptions import SamplingError
from pymc.step_methods.hmc.quadpotential import QuadPotentialDiag
from pytensor.gradient import NullTypeGradError

from crossbf.bridge import search
from crossbf.bridge.modes import Chain
from crossbf.numerics.arrays import Floats
from crossbf.programs.pymc.posterior import PymcPosterior

# As in Stan: the starts that are tried, and the share of the old metric that a new one keeps.
_STARTS_TRIED, _OLD_SHARE = 100, 1e-3


@dataclass(frozen=True)
class PymcSearch:
    """The searches of one posterior."""

    posterior: PymcPosterior
    rng: np.random.Generator

    def __call__(self, radius: int, variances: Floats) -> Chain | None:
        """Run the next search."""
        try:
            if (start := self._start(radius)) is None:
                return None
            warmup = self._chain(start, variances, search.APPROACH + search.MEASURE, 0)
            measured = warmup[search.APPROACH :].var(axis=0) + _OLD_SHARE * variances
            points = self._chain(warmup[-1], measured, search.TUNE, search.N_DRAWS)[search.TUNE :]
        except (NotImplementedError, NullTypeGradError):
            raise search.Unfinished("the model has no gradient") from None
        except (ArithmeticError, ValueError, SamplingError):
            raise search.Unfinished("the model's density failed on the way") from None
        return Chain(points, self.posterior.log_density(points))

    def _start(self, radius: int) -> Floats | None:
        """Find a point where the density and its gradient are finite."""
        for _ in range(_STARTS_TRIED):
            point = self.rng.uniform(-radius, radius, (1, self.posterior.dimensions))
            is_inside = np.isfinite(self.posterior.log_density(point)).all()
            if is_inside and np.isfinite(self.posterior.gradients(point)).all():
                return point[0]
        return None

    def _chain(self, start: Floats, variances: Floats, tune: int, draws: int) -> Floats:
        """Take steps with a fixed metric. The result has the shape (tune + draws, dimensions)."""
        posterior = self.posterior
        step = pm.NUTS(
            posterior.model.value_vars,
            model=posterior.model,
            logp_dlogp_func=posterior.with_gradient,
            initial_point=posterior.start,
            potential=QuadPotentialDiag(variances, rng=self.rng),
            max_treedepth=search.MAX_DEPTH,
            early_max_treedepth=search.MAX_DEPTH,
            rng=self.rng,
        )
        layout, points = DictToArrayBijection.map(posterior.start).point_map_info, [start]
        for turn in range(tune + draws):
            step.tune = turn < tune
            points.append(step.astep(RaveledVars(points[-1], layout))[0].data)
        return np.array(points[1:])
