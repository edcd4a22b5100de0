"""A fitted formula as the source of simulated studies."""

import numpy as np

from crossbf.engines.sampled.fit import SampledFit
from crossbf.numerics.proposals import resampled
from crossbf.replicates.generating import GeneratingModel

_DRAWS = 2000


def generating_model(fit: SampledFit) -> GeneratingModel:
    """Return equally likely draws of all of a fit's parameters."""
    posterior = fit.posterior
    chosen = resampled(posterior.mass, _DRAWS)
    points = posterior.points[chosen]
    noise = posterior.system.sigma(points)
    covariances = {
        by: each * noise[:, None, None] ** 2
        for by, each in posterior.level_covariances(points).items()
    }
    if dispersion := fit.approximation.dispersion:
        noise = np.exp(dispersion.at(np.random.default_rng(0).normal(size=_DRAWS))[0])
    return GeneratingModel(fit.design, posterior.draws[chosen], covariances, noise)
