"""Posterior draws for an ANOVA's full model, without MCMC."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from crossbf.models.linear.design import Design, n_cells
from crossbf.models.linear.evidence import log_posterior
from crossbf.models.linear.mixed_model import Likelihood, MixedModel
from crossbf.models.linear.terms import Term
from crossbf.numerics.arrays import Floats
from crossbf.numerics.importance import SliceProposal, weighted_points
from crossbf.numerics.sobol import SobolCopies

MAX_CELLS = 200
_G_DRAWS = 400
_DRAWS_PER_G = 50


@dataclass(frozen=True)
class AnovaPosterior:
    """Draws of the cell means, in the data's units, and of each effect's generalised eta squared.

    That is the variance of the effect over itself plus the residual's and the subjects'.
    """

    cell_means: Floats
    eta_squared: dict[Term, Floats]


def draw_posterior(design: Design, rng: np.random.Generator) -> AnovaPosterior | None:
    """Resample g by importance weight; sigma and the effects follow from it in closed form."""
    if n_cells(design.factors) > MAX_CELLS:
        return None
    mixed = MixedModel(design, keep_effects=True)
    likelihood = Likelihood(mixed, design.terms)
    density = log_posterior(likelihood)
    proposal = SliceProposal.fit(density, np.zeros(len(likelihood.terms)))
    uniform = SobolCopies(len(likelihood.terms), rng).take(128)
    points, log_weight = weighted_points(density, proposal, uniform)
    log_g = rng.choice(points, _G_DRAWS, p=softmax(log_weight))

    coefficients, variances = [], []
    for row in log_g:
        _, (root,), (origin,) = likelihood.factorise(row[None])
        sigma = root[-1, -1] / np.sqrt(rng.chisquare(design.n - 1, _DRAWS_PER_G))
        noise = sigma * rng.standard_normal((len(root) - 1, _DRAWS_PER_G))
        moved = solve_triangular(root[:-1, :-1].T, root[-1, :-1, None] + noise)
        coefficients.append(origin + moved.T)
        g = dict(zip(likelihood.terms, np.exp(row), strict=True))
        subjects = sum(g[term] * loading.mean() for term, loading in mixed.cluster_loading.items())
        variances.append(np.square(sigma) * (1 + subjects))
    theta, rest = np.concatenate(coefficients), np.concatenate(variances)

    eta_squared = {}
    for term in design.terms:
        columns = [varying == set(term) for varying in mixed.varying]
        explained = np.square(theta[:, columns]).sum(axis=1) / len(columns)
        eta_squared[term] = explained / (explained + rest)
    return AnovaPosterior(design.centre + design.unit * theta @ mixed.basis.T, eta_squared)
