"""A fitted formula as the source of simulated studies."""

import numpy as np

from crossbf.engines.sampled.assembly import group_places
from crossbf.engines.sampled.fit import SampledFit
from crossbf.engines.sampled.posterior import Posterior
from crossbf.model.effects import Effect
from crossbf.model.terms import by_grouping
from crossbf.numerics.arrays import Floats
from crossbf.replicates.generating import GeneratingModel

_DRAWS = 2000


def generating_model(fit: SampledFit) -> GeneratingModel:
    """Return equally likely draws of all of a fit's parameters."""
    posterior = fit.posterior
    chosen = np.searchsorted(np.cumsum(posterior.mass), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    points = posterior.points[chosen]
    noise = posterior.system.sigma(points)
    covariances = {
        by: each * noise[:, None, None] ** 2
        for by, each in level_covariances(posterior, points).items()
    }
    if dispersion := fit.approximation.dispersion:
        noise = np.exp(dispersion.at(np.random.default_rng(0).normal(size=_DRAWS))[0])
    return GeneratingModel(fit.design, posterior.draws[chosen], covariances, noise)


def level_covariances(posterior: Posterior, points: Floats) -> dict[Effect, Floats]:
    """Return each grouping's covariance (point, coefficient, coefficient), in residual variances.

    A level's coefficients are in the order of the model's terms.
    """
    design, system, matrices = posterior.design, posterior.system, {}
    for (by, places), covariances in zip(
        group_places(design).items(), system.covariances, strict=False
    ):
        order = np.concatenate([places[term] for term in by_grouping(design.model)[by]])
        matrix = np.zeros((len(points), order.size, order.size))
        for covariance, place in covariances:
            root = covariance.scale * np.linalg.inv(covariance.root(points[:, place]))
            for copy in covariance.columns.T:
                matrix[:, copy[:, None], copy] = root.mT @ root
        matrices[by] = matrix[:, order[:, None], order]
    return matrices
