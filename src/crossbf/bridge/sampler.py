"""Bridge sampling: a marginal likelihood from posterior draws and the log density.

References
----------
Meng and Wong (1996). Statistica Sinica 6, 831-860.
Meng and Schilling (2002). Journal of Computational and Graphical Statistics 11, 552-586.
Micaletto and Vehtari (2025). Bridge sampling diagnostics.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from crossbf.bridge import diagnostics
from crossbf.bridge.estimator import MAX_MCSE, solve_bridge
from crossbf.bridge.proposals import draws_needed, fit_proposal
from crossbf.errors import InputError, suggestion
from crossbf.numerics.arrays import LOG_2PI, Floats, LogDensity
from crossbf.numerics.sobol import COPIES, MAX_DIMENSIONS, SobolCopies, too_many_dimensions
from crossbf.records import USUAL_PRECISION, MarginalLikelihood

PROPOSALS = ("fitted", "normal", "warp3")
# In each chain.
MIN_DRAWS = 20
_MIN_PROPOSAL_POINTS = 8192


def bridge_sampler(
    draws: ArrayLike,
    log_density: Callable[[Floats], Any],
    *,
    rng: np.random.Generator | int | None = None,
    proposal: str = "fitted",
    gradients: ArrayLike | None = None,
) -> MarginalLikelihood:
    """Estimate a log marginal likelihood from the draws of any sampler.

    Parameters
    ----------
    draws
        An array (chain, draw, parameter), best on an unconstrained scale.
    log_density
        Log prior plus log likelihood on that scale, with all constants and Jacobians, and minus
        infinity outside the support. It may take rows of points, which is fastest, or one point.
    rng
        A random generator, or a seed for one.
    proposal
        "fitted", "normal" or "warp3".
    gradients
        Of `log_density` at each draw, in the shape of `draws`. With over 40 parameters, they make
        the estimate several times as precise.

    Returns
    -------
    MarginalLikelihood
        Its `log_ml` and `mcse`, and whether it is `reliable`.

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
    if gradients is not None:
        gradients = np.asarray(gradients, dtype=float)
        if gradients.shape != draws.shape or not np.isfinite(gradients).all():
            raise InputError("gradients must be finite, and have the shape of draws.")
    return estimate(draws, density, np.random.default_rng(rng), proposal, gradients=gradients)


def _over_rows(log_density: Callable[[Floats], Any], chain: Floats) -> LogDensity:
    """A user's density as a function of rows of points, whether it takes those or one point."""
    # Given another number of rows than of parameters, a function of one point cannot return a
    # value a row by accident.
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
    gradients: Floats | None = None,
    divergences: int = 0,
    model: str = "model",
) -> MarginalLikelihood:
    """Fit the proposal on the first half of each chain, and bridge from the second.

    Parameters
    ----------
    draws, log_density, rng, proposal
        As in `bridge_sampler`, but already checked: `log_density` takes rows of points.
    at_draws
        The log density at each (chain, draw), when the sampler has already recorded it.
    gradients
        Its gradient at each draw, in the shape of `draws`. They improve a fit to many parameters.
    divergences, model
        The sampler's count of divergent transitions, and the model's name, for the result.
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
    slopes = None if gradients is None else gradients[:, :half] * spread
    transport = fit_proposal(proposal, standard[:, :half], slopes)

    def density(x: Floats) -> Floats:
        """The log density at standardised points, with minus infinity wherever it fails."""
        values = np.full(len(x), -np.inf)
        finite = np.isfinite(x).all(axis=1)
        values[finite] = log_density(centre + spread * (x if finite.all() else x[finite]))
        return np.where(np.isfinite(values), values, -np.inf)

    def in_normal_space(z: Floats) -> Floats:
        """The log density of the posterior's normal scores, where the proposal is N(0, I)."""
        x, log_det = transport.from_normal(z)
        values = density(x)
        return np.where(np.isfinite(values), values - log_det, -np.inf)

    def log_ratio(z: Floats, value: Floats) -> Floats:
        """The log of the posterior over the proposal, where `value` is `in_normal_space(z)`."""
        if proposal == "warp3":  # which makes the posterior symmetric
            value = np.logaddexp(value, in_normal_space(-z)) - np.log(2)
        return value + 0.5 * (np.square(z).sum(axis=1) + dimension * LOG_2PI)

    held_out = standard[:, half:].reshape(-1, dimension)
    # About as many proposal points as draws. Sobol points are balanced in powers of two.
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

    solution = solve_bridge(at_posterior, at_proposal)
    problems = [*sampling.problems, *solution.problems]
    if MAX_MCSE < solution.mcse < math.inf:
        needed = float(f"{n_draws * (solution.mcse / USUAL_PRECISION) ** 2:.2g}")
        problems.append(
            f"An MCSE of {USUAL_PRECISION} would take about {needed:,.0f} draws a chain."
        )
    if n_chains * half < draws_needed(proposal, dimension):
        problems.append(f"There are too few draws for {dimension} parameters: try more draws.")
    return MarginalLikelihood(
        log_ml=solution.log_ml + float(np.log(spread).sum()),
        mcse=solution.mcse,
        rhat=sampling.rhat,
        ess=sampling.ess,
        divergences=divergences,
        pareto_k=solution.pareto_k,
        problems=tuple(problems),
        model=model,
        chains=n_chains,
        draws=n_draws,
    )
