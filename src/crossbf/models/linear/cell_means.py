"""The posterior of an ANOVA's cell means under the full model, without MCMC.

Given the g's, any linear function of the cell means is Student t with N - 1 degrees of freedom.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.special import ndtri

from crossbf.errors import InputError
from crossbf.models.factors import Factor
from crossbf.models.linear.cells import n_cells
from crossbf.models.linear.design import Design
from crossbf.models.linear.mixed_model import Likelihood, MixedModel, log_posterior, model_rng
from crossbf.models.priors import SPREAD_CONFIDENCE, scale_for_estimates
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats
from crossbf.numerics.cubature import posterior_nodes
from crossbf.numerics.mixtures import t_mixture_quantiles

MAX_CELLS = 200
_NUMBERS_AT_ONCE = 1_000_000


def marginal_weights(factors: Sequence[Factor], names: Sequence[str]) -> Floats:
    """The weights that give the marginal means of the named factors, averaging over all others.

    The shape is (cells of the named factors, cells of all), both in the order of `factors`.
    """
    parts = [
        np.eye(len(factor)) if factor.name in names else np.full((1, len(factor)), 1 / len(factor))
        for factor in factors
    ]
    return reduce(np.kron, parts)


def check_cells(factors: Sequence[Factor]) -> None:
    """Refuse a design that has too many cells for their joint posterior."""
    if n_cells(factors) > MAX_CELLS:
        raise InputError(f"Estimates and hypotheses take designs of up to {MAX_CELLS} cells.")


@dataclass(frozen=True)
class ConditionalPosterior:
    """The posterior of some linear functions of the coefficients, given the g's at each point.

    The functions are `mean + sigma * spread @ z` for standard normal z, and `ss / sigma**2` is
    chi-squared. `mean` has shape (points, functions), and `spread` (points, functions, columns).
    `log_density` is each point's own unnormalised log posterior.
    """

    log_density: Floats
    mean: Floats
    spread: Floats
    ss: Floats


class CellMeans:
    """The posterior of a design's cell means under its full model."""

    def __init__(self, design: Design) -> None:
        check_cells(design.factors)
        self.design, self.mixed = design, MixedModel(design, keep_effects=True)
        self.likelihood = Likelihood(self.mixed, design.terms)
        self.log_density = log_posterior(self.likelihood)

    def given(self, points: Floats, functions: Floats) -> Iterator[ConditionalPosterior]:
        """The posterior of (functions, columns) linear functions, a batch of points at a time."""
        likelihood = self.likelihood
        n_batches = math.ceil(len(points) * likelihood.cost / _NUMBERS_AT_ONCE)
        for batch in np.array_split(points, min(n_batches, len(points))):
            factorised = likelihood.factorise(batch)
            root = factorised.root
            spread = np.linalg.solve(root[:, :-1, :-1], functions.T).mT
            mean = factorised.origin @ functions.T + (spread @ root[:, -1, :-1, None])[..., 0]
            log_density = likelihood.log_value(factorised) + likelihood.log_prior(batch)
            yield ConditionalPosterior(log_density, mean, spread, np.square(root[:, -1, -1]))

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        """Points that stand for the posterior of the log g's, with weights that sum to 1."""
        likelihood = self.likelihood
        rng = model_rng(likelihood)
        return posterior_nodes(self.log_density, likelihood.dimensions, rng, cost=likelihood.cost)

    @cached_property
    def for_estimates(self) -> "CellMeans":
        """Itself, or the same with wider priors where people differ far more than their noise."""
        design, (points, mass) = self.design, self.nodes
        mean = mass @ points
        least_log_g = mean - ndtri(SPREAD_CONFIDENCE) * np.sqrt(mass @ np.square(points - mean))
        spreads = dict(zip(self.likelihood.terms, np.exp(least_log_g / 2), strict=False))
        scales = dict(design.scales)
        for term in design.terms:
            spread = max((spreads[own] for own in design.error_terms(term)), default=0)
            scales[term] = scale_for_estimates(scales[term], design.shrink, spread)
        return self if scales == design.scales else CellMeans(design.with_scales(scales))

    def quantiles(
        self, weights: Floats, probabilities: Sequence[float] = MEDIAN_AND_INTERVAL
    ) -> Floats:
        """The posterior quantiles of weighted sums of the cell means, in the data's units.

        `weights` has shape (functions, cells), and the result (functions, probabilities).
        """
        (points, mass), df = self.nodes, self.design.n - 1
        centres, scales = [], []
        for part in self.given(points, self.mixed.in_columns(weights)):
            centres.append(part.mean)
            scales.append(np.linalg.norm(part.spread, axis=2) * np.sqrt(part.ss / df)[:, None])
        found = t_mixture_quantiles(np.vstack(centres), np.vstack(scales), mass, df, probabilities)
        # A contrast's weights must sum to exactly 0, or a huge centre would leak into it.
        total_weight = weights.sum(axis=1, keepdims=True).round(9)
        return self.design.centre * total_weight + self.design.unit * found
