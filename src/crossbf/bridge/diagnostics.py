"""When draws, and an average over them, cannot be trusted; and what to try then."""

import warnings

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from crossbf.numerics.arrays import Floats
from crossbf.records import Diagnostics

# The limits on R-hat, the effective sample size and Pareto k are those that Stan and loo advise.
MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.01
MAX_PARETO_K = 0.7


def effective_size(values: Floats) -> float:
    """The effective sample size of the mean of (chain, draw) values."""
    return float(array_stats.ess(values, method="mean"))


def relative_variance(terms: Floats) -> float:
    """The squared relative error of the mean of autocorrelated (chain, draw) terms."""
    if (variance := terms.var(ddof=1)) == 0:
        return 0.0
    return float(variance / terms.mean() ** 2 / effective_size(terms))


def pareto_k(terms: Floats) -> float:
    """The shape of the right tail of positive (chain, draw) terms. Above 0.7, few carry the mean.

    ArviZ fits the tail at any scale, so it finds a heavy one even among terms that differ by a
    thousandth. Hill's estimate of the same shape sees how small that is, and serves as a cap.
    """
    tail_length = int(min(3 * np.sqrt(terms.size), terms.size / 5))  # as ArviZ takes it
    largest = np.sort(terms, axis=None)[-tail_length - 1 :]
    with warnings.catch_warnings(action="ignore"):
        hill = np.log(largest[1:] / largest[0]).mean()
        try:
            fitted = array_stats.pareto_khat(terms, r_eff=1.0, tail="right")
        except ValueError:  # the largest terms are all equal
            fitted = 0.0
    return float(np.fmin(fitted, hill))


def _rank_normalised(values: Floats) -> tuple[Floats, Floats]:
    """The normal scores of the ranks of values, and of their distances from the median.

    All have shape (parameter, chain, draw). ArviZ's R-hat and ESS can take these ranks themselves,
    with the same result, but the bridge sampler as a whole then takes half as long again. See
    benchmarks/libraries.py.
    """
    size = values[0].size
    # Blom's scores. Ties share the mean of their ranks, so ranks come in halves.
    score = ndtri((np.arange(2 * size) / 2 + 1 / 8) / (size + 1 / 4))

    def scores_of_sorted(row: Floats) -> Floats:
        if (rises := row[1:] != row[:-1]).all():
            return score[1::2]
        edges = np.flatnonzero(np.concatenate([[True], rises, [True]]))
        return np.repeat(score[edges[:-1] + edges[1:]], np.diff(edges))

    bulk, tails = np.empty((2, len(values), size))
    for i, row in enumerate(values.reshape(bulk.shape)):
        order = row.argsort()
        ordered = row[order]
        median = (ordered[size // 2 - 1] + ordered[size // 2]) / 2
        distances = np.abs(ordered - median)
        outwards = distances.argsort(kind="stable")  # which only has to merge two runs
        bulk[i, order] = scores_of_sorted(ordered)
        tails[i, order[outwards]] = scores_of_sorted(distances[outwards])
    has_nan = np.isnan(values).any(axis=(1, 2))
    bulk[has_nan] = tails[has_nan] = np.nan
    return bulk.reshape(values.shape), tails.reshape(values.shape)


def diagnose(draws: Floats, divergences: int) -> Diagnostics:
    """Judge (chain, draw, parameter) draws by their worst R-hat and bulk ESS, and divergences."""
    # Halving each chain is what lets R-hat judge a single one.
    half = draws.shape[1] // 2
    halves = np.moveaxis(np.concatenate([draws[:, :half], draws[:, -half:]]), 2, 0).copy()
    bulk, tails = _rank_normalised(halves)
    with warnings.catch_warnings(action="ignore"):
        rhat = float(np.max([array_stats.rhat(z, method="identity") for z in (bulk, tails)]))
        ess = float(np.min(array_stats.ess(bulk, method="identity")))

    problems = []
    if not rhat <= MAX_RHAT:
        problems.append(
            f"The chains disagree (R-hat above {MAX_RHAT}): try more warm-up and draws, "
            "and look at the trace for separate modes."
        )
    if not ess >= MIN_ESS:
        problems.append(f"The effective sample size is below {MIN_ESS}: try more draws.")
    if divergences > MAX_DIVERGENT_SHARE * draws.shape[0] * draws.shape[1]:
        problems.append(
            f"Over {MAX_DIVERGENT_SHARE:.0%} of transitions diverged: "
            "try a higher adapt_delta, or reparameterise the model."
        )
    return Diagnostics(
        rhat=rhat, ess=ess, divergences=divergences, pareto_k=np.nan, problems=tuple(problems)
    )


def summarise_chains(values: Floats, probabilities: list[float]) -> list[float]:
    """Mean, its MCSE, SD, quantiles, bulk ESS and R-hat of (chain, draw) values."""
    with warnings.catch_warnings(action="ignore"):
        spread = values.std(ddof=1)
        # In units of its spread, a variable of any size clears ArviZ's test for being constant.
        standard = (values - values.mean()) / spread
        worst = diagnose(standard[..., None], 0)
        mcse = spread / np.sqrt(effective_size(standard))
        quantiles = np.quantile(values, probabilities)
        return [values.mean(), mcse, spread, *quantiles, worst.ess, worst.rhat]
