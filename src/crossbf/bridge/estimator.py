"""Meng and Wong's optimal bridge: the estimate and its error, from two samples of log ratios.

A log ratio is the log of the unnormalised posterior over the proposal, at one point.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logsumexp

from crossbf.bridge import diagnostics
from crossbf.numerics.arrays import Floats
from crossbf.numerics.sobol import relative_error

# In the weights, a Sobol point counts as this many independent ones. It is often worth more, but
# leaning further on the proposal lets rare tail points spoil the error estimate.
_SOBOL_WORTH = 3
# The bridge has failed with a larger error, or fewer effective draws where both samples lie.
MAX_MCSE = 0.2
_MIN_SHARED_DRAWS = 20
# The squares of smaller terms would come close to underflow.
_SMALLEST_MEAN_TERM = 1e-100
# This far beyond every log ratio, all terms are 0 or 1, and so the root lies within.
_BRACKET_MARGIN = 50
# The share of the proposal's largest terms whose variance its own points may not show.
_RARE_SHARE = 0.005
# Draws are not the posterior's if their mean log ratio is off by so many standard errors, and by
# so much. The estimate is then wrong by about half of that amount, or more.
_MISFIT_ERRORS, _LEAST_MISFIT = 5, 0.02
# In that test no log ratio counts as further from the estimate, so that a few cannot hide the rest.
_FARTHEST_RATIO = 5

_ADVICE = "try more draws, another proposal, or a reparameterised model."
_NO_OVERLAP = f"The bridge did not converge, as proposal and posterior hardly overlap: {_ADVICE}"
NOT_THE_POSTERIOR = (
    "The draws do not follow the model's posterior density. Variational and other approximate "
    "draws never do, nor do those of another model, or of chains that miss a part of it. "
    "Sample this model by MCMC, with longer chains or a higher adapt_delta if you already did."
)
_HEAVY_TAIL = (
    f"A few points carry the estimate (Pareto k above {diagnostics.MAX_PARETO_K}): {_ADVICE}"
)


@dataclass(frozen=True)
class BridgeEstimate:
    """A log marginal likelihood, its Monte Carlo standard error, and any reasons to doubt it."""

    log_ml: float
    mcse: float
    pareto_k: float
    problems: tuple[str, ...]


def solve_bridge(at_posterior: Floats, at_proposal: Floats) -> BridgeEstimate:
    """Estimate from the log ratios at (chain, draw) draws and at (copy, point) proposal points."""
    if not np.isfinite(at_proposal).any() or not np.isfinite(at_posterior).all():
        return BridgeEstimate(np.nan, np.inf, np.nan, (_NO_OVERLAP,))

    n_effective = min(diagnostics.effective_size(at_posterior), at_posterior.size)
    # The log odds of the two samples' sizes, which the optimal bridge function depends on.
    log_odds = np.log(n_effective / (_SOBOL_WORTH * at_proposal.size))

    def log_terms(log_ml: float) -> tuple[Floats, Floats]:
        """The terms of the estimator's numerator and denominator, each scaled to at most 1."""
        numerator = log_expit(at_proposal + log_odds - log_ml)
        denominator = log_expit(log_ml - log_odds - at_posterior)
        return numerator, denominator

    def imbalance(log_ml: float) -> float:
        above, below = (logsumexp(side) - np.log(side.size) for side in log_terms(log_ml))
        return float(above - below - log_odds)

    # Meng and Wong's iteration can overflow. Its imbalance is monotone, so bracket the root.
    extremes = (at_posterior.min(), at_posterior.max(), at_proposal.max())
    bracket = min(extremes) - _BRACKET_MARGIN, max(extremes) + _BRACKET_MARGIN
    log_ml = brentq(imbalance, *bracket, xtol=1e-11, maxiter=2000)
    numerator, denominator = map(np.exp, log_terms(log_ml))
    if denominator.mean() < _SMALLEST_MEAN_TERM:
        return BridgeEstimate(log_ml, np.inf, np.nan, (_NO_OVERLAP,))

    variance = _proposal_variance(at_posterior - log_ml, at_proposal - log_ml, log_odds)
    variance += diagnostics.relative_variance(denominator)
    mcse = float(np.sqrt(np.log1p(variance)))
    pareto_k = max(diagnostics.pareto_k(numerator), diagnostics.pareto_k(denominator))
    overlap = numerator.mean() + denominator.mean()  # 1 for a perfect proposal
    problems: tuple[str, ...] = ()
    if overlap * n_effective < _MIN_SHARED_DRAWS or mcse > MAX_MCSE:
        problems = (_NO_OVERLAP,)
    elif _is_misfit(at_posterior - log_ml, at_proposal - log_ml, denominator, numerator):
        problems = (NOT_THE_POSTERIOR,)
    elif pareto_k > diagnostics.MAX_PARETO_K:
        problems = (_HEAVY_TAIL,)
    return BridgeEstimate(log_ml, mcse, pareto_k, problems)


def _is_misfit(
    at_posterior: Floats, at_proposal: Floats, denominator: Floats, numerator: Floats
) -> bool:
    """Whether normalised log ratios show that the draws come from another distribution.

    Weighted by the estimator's terms, both samples follow the same bridge density, and so have the
    same mean log ratio. If the proposal has copied wrong draws, its own mean is the higher.
    """

    def mean_and_influence(ratios: Floats, weights: Floats) -> tuple[float, Floats]:
        ratios = np.clip(ratios, -_FARTHEST_RATIO, _FARTHEST_RATIO)
        mean = float(np.average(ratios, weights=weights))
        return mean, weights * (ratios - mean) / weights.mean()

    of_draws, by_draw = mean_and_influence(at_posterior, denominator)
    of_points, by_point = mean_and_influence(at_proposal, numerator)
    if (gap := abs(of_points - of_draws)) < _LEAST_MISFIT:
        return False
    variance = by_draw.var() / diagnostics.effective_size(by_draw) + by_point.var() / by_point.size
    return bool(gap > _MISFIT_ERRORS * np.sqrt(variance))


def _proposal_variance(at_posterior: Floats, at_proposal: Floats, log_odds: float) -> float:
    """The squared relative error of the proposal's mean, from normalised log ratios.

    Where the proposal is too thin, a point counts for many. Most seeds draw none there, so their
    copies agree and are all too low. The posterior's draws do go there, and so show that variance.
    """
    terms = expit(at_proposal + log_odds)
    between_copies = relative_error(terms.mean(axis=1)) ** 2

    cap = max(np.quantile(terms, 1 - _RARE_SHARE), terms.mean())
    below_cap = relative_error(np.minimum(terms, cap).mean(axis=1)) ** 2
    both = np.append(at_posterior, at_proposal)
    # Each point's weight as a draw from the proposal, had it come from either sample.
    weight = expit(np.log(terms.size / at_posterior.size) - both) / terms.size
    squared_excess = weight @ np.square(np.maximum(expit(both + log_odds) - cap, 0))
    return max(between_copies, below_cap + squared_excess / terms.size / terms.mean() ** 2)
