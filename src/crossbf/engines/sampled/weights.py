"""From a working model to the true likelihood: unbiased estimates of their ratio."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from crossbf.engines.sampled.system import System
from crossbf.engines.sampled.working_model import Conditional
from crossbf.numerics.arrays import LOG_2PI, Floats

# A lattice reaches this many SDs from a level's mean, with at least so many nodes to a side.
_REACH, _LEAST_SIDE = 6.0, 8
# Single precision keeps a level's log likelihood to 1e-3 while its counts add up to less than this.
_MOST_IN_SINGLE = 2000


class Levels:
    """The rows of each level of a system's largest grouping, in the precision that they need."""

    def __init__(self, system: System) -> None:
        assert system.likelihood
        largest = system.groupings[0]
        is_small = np.bincount(largest.codes, system.likelihood.sizes).max() < _MOST_IN_SINGLE
        self.dtype: Any = np.float32 if is_small else np.float64
        self.matrix = largest.matrix.astype(self.dtype)
        ones = np.ones(system.n_rows, self.dtype)
        self.members = sparse.csr_array((ones, (largest.codes, np.arange(system.n_rows))))


class Correction:
    """The log of the true likelihood over the working model's, at each of some points.

    Given the dense coefficients, the ratio is a product over the largest grouping's levels. Each
    level's factor is averaged over `n_nodes` values of its own coefficients, which takes out most
    of the noise. One object uses the same random nodes throughout, so that noise cancels in ratios.
    """

    def __init__(
        self,
        conditional: Conditional,
        levels: Levels | None,
        n_nodes: int,
        rng: np.random.Generator,
    ) -> None:
        self.conditional, self.levels, self.model = conditional, levels, conditional.model
        if not levels:
            return
        rows, count = self.model.rows, len(conditional.sigma)
        shape = (rows.largest.width, count, rows.largest.levels)
        z, log_weights = _nodes(shape, n_nodes, rng, levels.dtype)
        roots = conditional.groups.by_level.astype(levels.dtype)
        # Of shape (node, level, column, point), in which each row can take its level's at once.
        self.deviations = np.einsum("cdpj,ncpj->ndpj", roots, z).transpose(0, 3, 1, 2).copy()
        pushed = rows.level_grams[0].astype(levels.dtype) @ self.deviations
        self.log_nodes = log_weights + np.einsum("njcp,njcp->njp", pushed, self.deviations) / 2

    def log_ratio(self, dense: Floats, log_dispersion: Floats | None) -> Floats:
        """Given each point's dense coefficients (point, coefficient)."""
        system, sites, levels = self.model.system, self.model.sites, self.levels
        likelihood = system.likelihood
        assert likelihood
        eta = system.linear_predictors(self.conditional.groups.level_means(dense), dense)
        # Only the cumulants need each row at each node. The rest is quadratic in a level's values.
        linear, bent = likelihood.counts - sites.shift, sites.precision[:, None] * eta
        total = linear @ eta + np.einsum("rp,rp->p", bent, eta) / 2
        total += likelihood.log_rest(log_dispersion)
        if not levels:
            return total - likelihood.cumulants(eta, log_dispersion).sum(axis=0)

        bent += linear[:, None]
        slopes = (system.groupings[0].transposed @ bent).reshape(self.deviations.shape[1:])
        by_node = np.einsum("njcp,jcp->njp", self.deviations, slopes.astype(levels.dtype))
        by_node += self.log_nodes
        centre = eta.astype(levels.dtype)
        for node, deviations in zip(by_node, self.deviations, strict=True):
            moved = levels.matrix @ deviations.reshape(-1, len(dense))
            moved += centre
            node -= levels.members @ likelihood.cumulants(moved, log_dispersion)
        top = by_node.max(axis=0)
        by_level = top + np.log(np.exp(by_node - top).sum(axis=0))
        return total + by_level.sum(axis=0, dtype=float)


def _nodes(
    shape: tuple[int, int, int], count: int, rng: np.random.Generator, dtype: Any
) -> tuple[Floats, Floats | float]:
    """A random rule for a standard normal: nodes (node, column, point, level) and log weights.

    Enough nodes make a shifted lattice, which also follows a level whose outcomes are all alike.
    The weights are the same for all, or have the shape (node, level, point).
    """
    width = shape[0]
    if (side := round(count ** (1 / width))) >= _LEAST_SIDE:
        step = 2 * _REACH / side
        lattice = (step * np.indices([side] * width).reshape(width, -1).T - _REACH).astype(dtype)
        z = lattice[:, :, None, None] + step * rng.random(shape, dtype)
        return z, width * (math.log(step) - LOG_2PI / 2) - np.einsum("ncpj,ncpj->njp", z, z) / 2
    z = rng.standard_normal((count // 2, *shape), dtype)
    return np.concatenate([z, -z]), -math.log(count)
