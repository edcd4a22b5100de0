"""The size of each effect of an ANOVA, under the full model."""

import numpy as np

from crossbf.engines.cells.fit import CellFit
from crossbf.model.effects import Effect
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats
from crossbf.numerics.proposals import resampled

# Each value of the g's costs a factorisation, so it serves for several draws of the rest.
_G_DRAWS = 1000
_DRAWS_PER_G = 40


def eta_squared(cells: CellFit) -> dict[Effect, Floats]:
    """The median and the 95% interval of each effect's generalised eta squared.

    That is the effect's variance, over itself plus all that is not another tested effect's: the
    residual's, the random terms' and the covariates'.
    """
    cells, rng = cells.for_estimates, np.random.default_rng(0)
    design, mixed, (nodes, mass) = cells.design, cells.mixed, cells.nodes
    points = nodes[resampled(mass, _G_DRAWS)]
    squared, residual = _draws_given_g(cells, points, rng)
    of_cells, of_covariates = np.split(squared, [len(mixed.basis)], axis=1)

    relative_variance = np.ones(_G_DRAWS)
    for term, loading in mixed.noise.loading.items():
        g = np.exp(points[:, cells.likelihood.terms.index(term)])
        relative_variance += g * loading.mean()
    rest = residual * relative_variance[:, None] + of_covariates.sum(axis=1)

    sizes = {}
    for term in design.terms:
        is_own = [varying == set(term) for varying in mixed.varying]
        explained = of_cells[:, is_own].sum(axis=1) / len(mixed.basis)
        sizes[term] = np.quantile(explained / (explained + rest), MEDIAN_AND_INTERVAL)
    return sizes


def _draws_given_g(
    cells: CellFit, points: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws of the squared coefficients and of the residual variance, given the g's at each point.

    Their shapes are (points, columns, draws) and (points, draws).
    """
    squares, variances, df = [], [], cells.design.n - 1
    for part in cells.given(points, np.eye(cells.mixed.estimate.size)):
        variance = part.ss[:, None] / rng.chisquare(df, (len(part.ss), _DRAWS_PER_G))
        noise = part.spread @ rng.standard_normal((*part.mean.shape, _DRAWS_PER_G))
        squares.append(np.square(part.mean[..., None] + np.sqrt(variance)[:, None] * noise))
        variances.append(variance)
    return np.concatenate(squares), np.concatenate(variances)
