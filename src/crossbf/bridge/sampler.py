"""Bridge sampling: a marginal likelihood from posterior draws and the log density.

References
----------
Meng and Wong (1996). Statistica Sinica 6, 831-860.
Meng and Schilling (2002). Journal of Computational and Graphical Statistics 11, 552-586.
Micaletto and Vehtari (2025). Bridge sampling diagnostics.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logsumexp, ndtri

from crossbf.bridge import diagnostics
from crossbf.errors import InputError, suggestion
from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.numerics.sobol import (
    COPIES,
    MAX_DIMENSIONS,
    SobolCopies,
    relative_error,
    too_many_dimensions,
)
from crossbf.numerics.transport import AffineMap, Transport
from crossbf.numerics.triangular import TriangularMap
from crossbf.records import MarginalLikelihood

LogDensity = Callable[[Floats], Floats]

PROPOSALS = ("fitted", "normal", "warp3")
MIN_DRAWS = 20
_MAX_FITTING_DRAWS = 20_000
_MIN_DRAWS_A_PARAMETER = 5
_MAX_MCSE = 0.2
_MIN_SHARED_DRAWS = 20
_MIN_PROPOSAL_POINTS = 8192
# In the weights, a Sobol point counts as this many independent ones. It is often worth more, but
# leaning further on the proposal lets rare tail points spoil the error estimate.
_SOBOL_WORTH = 3
_RARE = 0.005


def bridge_sampler(
    draws: Any,
    log_density: Callable[[Floats], Any],
    *,
    rng: np.random.Generator | int | None = None,
    proposal: str = "fitted",
) -> MarginalLikelihood:
    """Estimate a log marginal likelihood from the draws of any sampler.

    Parameters
    ----------
    draws
        An array (chain, draw, parameter), best on an unconstrained scale.
    log_density
        Log prior plus log likelihood on that scale, with all constants and Jacobians, and minus
        infinity outside the support. It may take rows of points, which is fastest, or one point.
    proposal
        "fitted", "normal" or "warp3".

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 1000, 1))
    >>> result = crossbf.bridge_sampler(draws, lambda x: -0.5 * x**2, rng=1)
    >>> round(result.log_ml, 2)  # the log of the root of 2 pi
    0.92
    """
    try:
        draws = np.asarray(draws, dtype=float)
    except (TypeError, ValueError):
        raise InputError("draws must be an array of numbers (chain, draw, parameter).") from None
    if draws.ndim != 3 or not draws.size or draws.shape[1] < MIN_DRAWS:
        raise InputError(
            f"draws must have the shape (chain, draw, parameter), with at least {MIN_DRAWS} "
            f"draws a chain; got {draws.shape}."
        )
    if not np.isfinite(draws).all():
        raise InputError("draws holds a value that is not finite.")
    density = _over_rows(log_density, draws[0])
    return estimate(draws, density, np.random.default_rng(rng), proposal)


def _over_rows(log_density: Callable[[Floats], Any], chain: Floats) -> LogDensity:
    # A function of one point cannot return this many values by accident.
    probe = chain[: 3 if chain.shape[1] != 3 else 4]
    try:
        takes_rows = np.shape(log_density(probe)) in {(len(probe),), (len(probe), 1)}
    except (TypeError, ValueError, IndexError):
        takes_rows = False
    if takes_rows:
        return lambda points: np.asarray(log_density(points), dtype=float).ravel()
    return lambda points: np.array([np.asarray(log_density(p), dtype=float).item() for p in points])


def estimate(
    draws: Floats,
    log_density: LogDensity,
    rng: np.random.Generator,
    proposal: str,
    *,
    at_draws: Floats | None = None,
    divergences: int = 0,
    model: str = "model",
) -> MarginalLikelihood:
    """Fit the proposal on the first half of each chain, and bridge from the second.

    `at_draws` is the log density at each draw, when the sampler has already recorded it.
    """
    if proposal not in PROPOSALS:
        raise InputError(f"proposal cannot be {proposal!r}. {suggestion(proposal, PROPOSALS)}")
    n_chains, n_draws, dimension = draws.shape
    if dimension > MAX_DIMENSIONS:
        raise too_many_dimensions(f"The draws have {dimension:,}")
    half = n_draws // 2
    centre, spread = draws[:, :half].mean(axis=(0, 1)), draws[:, :half].std(axis=(0, 1))
    if not spread.all():
        raise InputError(f"Parameter {int(spread.argmin()) + 1} does not vary in the draws.")
    standard = (draws - centre) / spread
    sampling = diagnostics.diagnose(draws, divergences)
    transport = _fit(proposal, standard[:, :half])

    def density(x: Floats) -> Floats:
        values = np.full(len(x), -np.inf)
        finite = np.isfinite(x).all(axis=1)
        values[finite] = log_density(centre + spread * (x if finite.all() else x[finite]))
        return np.where(np.isfinite(values), values, -np.inf)

    def in_normal_space(z: Floats) -> Floats:
        x, log_det = transport.from_normal(z)
        values = density(x)
        return np.where(np.isfinite(values), values - log_det, -np.inf)

    def log_ratio(z: Floats, value: Floats) -> Floats:
        if proposal == "warp3":
            value = np.logaddexp(value, in_normal_space(-z)) - np.log(2)
        return value + 0.5 * (np.square(z).sum(axis=1) + dimension * LOG_2PI)

    held_out = standard[:, half:].reshape(-1, dimension)
    per_copy = 2 ** round(np.log2(max(len(held_out), _MIN_PROPOSAL_POINTS) / COPIES))
    normal = ndtri(SobolCopies(dimension, rng).take(per_copy)).reshape(-1, dimension)
    # Proposal points go where the posterior never does, and may overflow there.
    with np.errstate(all="ignore"):
        values = density(held_out) if at_draws is None else at_draws[:, half:].ravel()
        if not np.isfinite(values).all():
            raise InputError("log_density is not finite at some of the draws.")
        z, log_det = transport.to_normal(held_out)
        at_posterior = log_ratio(z, values - log_det).reshape(n_chains, -1)
        at_proposal = log_ratio(normal, in_normal_space(normal)).reshape(COPIES, -1)

    log_ml, mcse, pareto_k, problems = _solve(at_posterior, at_proposal)
    if n_chains * half < _MIN_DRAWS_A_PARAMETER * dimension:
        problems.append(f"There are too few draws for {dimension} parameters: try more draws.")
    return MarginalLikelihood(
        log_ml=log_ml + float(np.log(spread).sum()),
        mcse=mcse,
        rhat=sampling.rhat,
        ess=sampling.ess,
        divergences=divergences,
        pareto_k=pareto_k,
        problems=(*sampling.problems, *problems),
        model=model,
    )


def _fit(proposal: str, chains: Floats) -> Transport:
    draws = chains.reshape(-1, chains.shape[2])
    if proposal != "fitted" or len(draws) < _MIN_DRAWS_A_PARAMETER * draws.shape[1]:
        return AffineMap.fit(draws)
    thinned = draws[:: -(-len(draws) // _MAX_FITTING_DRAWS)]
    # The map is fitted to second moments too, which HMC estimates less well than means.
    some = chains[..., :: -(-chains.shape[2] // 8)]
    n_effective = min(
        np.median([diagnostics.effective_size(values) for values in np.moveaxis(moment, 2, 0)])
        for moment in (some, np.square(some))
    )
    return TriangularMap.fit(thinned, float(np.clip(n_effective / len(thinned), 1e-4, 1)))


def _solve(at_posterior: Floats, at_proposal: Floats) -> tuple[float, float, float, list[str]]:
    """From the log ratios of target to proposal: the estimate, its MCSE, Pareto k and problems."""
    advice = "try more draws, another proposal, or a reparameterised model."
    no_bridge = f"The bridge did not converge, as proposal and posterior hardly overlap: {advice}"
    if not np.isfinite(at_proposal).any() or not np.isfinite(at_posterior).all():
        return np.nan, np.inf, np.nan, [no_bridge]

    n_effective = min(diagnostics.effective_size(at_posterior), at_posterior.size)
    log_odds = np.log(n_effective / (_SOBOL_WORTH * at_proposal.size))

    def log_terms(log_ml: float) -> tuple[Floats, Floats]:
        return log_expit(at_proposal + log_odds - log_ml), log_expit(
            log_ml - log_odds - at_posterior
        )

    def imbalance(log_ml: float) -> float:
        above, below = (logsumexp(side) - np.log(side.size) for side in log_terms(log_ml))
        return float(above - below - log_odds)

    # Meng and Wong's iteration can overflow. Its imbalance is monotone, so bracket the root.
    ends = (at_posterior.min(), at_posterior.max(), at_proposal.max())
    log_ml = brentq(imbalance, min(ends) - 50, max(ends) + 50, xtol=1e-11, maxiter=2000)
    numerator, denominator = map(np.exp, log_terms(log_ml))
    if denominator.mean() < 1e-100:
        return log_ml, np.inf, np.nan, [no_bridge]

    variance = _proposal_variance(at_posterior - log_ml, at_proposal - log_ml, log_odds)
    variance += diagnostics.relative_variance(denominator)
    mcse = float(np.sqrt(np.log1p(variance)))
    pareto_k = max(diagnostics.pareto_k(numerator), diagnostics.pareto_k(denominator))
    # This is one for a perfect proposal.
    overlap = numerator.mean() + denominator.mean()
    problems = []
    if overlap * n_effective < _MIN_SHARED_DRAWS or mcse > _MAX_MCSE:
        problems.append(no_bridge)
    elif pareto_k > diagnostics.MAX_PARETO_K:
        problems.append(f"A few points carry the estimate (Pareto k above 0.7): {advice}")
    return log_ml, mcse, pareto_k, problems


def _proposal_variance(at_posterior: Floats, at_proposal: Floats, log_odds: float) -> float:
    """The squared relative error of the proposal's mean, from normalised log ratios.

    Where the proposal is too thin, a point counts for many. Most seeds draw none there, so their
    copies agree and are all too low. The posterior's draws do go there, and so show that variance.
    """
    terms = expit(at_proposal + log_odds)
    cap = max(np.quantile(terms, 1 - _RARE), terms.mean())
    both = np.append(at_posterior, at_proposal)
    # Each point's weight as a draw from the proposal, had it come from either sample.
    weight = expit(np.log(terms.size / at_posterior.size) - both) / terms.size
    rare = weight @ np.square(np.maximum(expit(both + log_odds) - cap, 0))
    seen, common = (relative_error(t.mean(axis=1)) ** 2 for t in (terms, np.minimum(terms, cap)))
    return max(seen, common + rare / terms.size / terms.mean() ** 2)
