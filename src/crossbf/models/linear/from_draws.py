"""A hypothesis's Bayes factor from the draws of anova.stan, with algebra of its own.

An order is the share of draws that obey it. Equalities are a Savage-Dickey ratio: the mean over
draws of their density at zero, given g and sigma.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.bridge import diagnostics
from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.records import Diagnostics, FromDraws

_MAX_MCSE = 0.2
_NUMBERS_AT_ONCE = 2_000_000


def log_mean(terms: Floats) -> tuple[float, float]:
    """Of (chain, draw) terms, with its error. A share near 1 is uncertain by a draw or two."""
    if not terms.any():
        return np.nan, np.inf
    error = np.sqrt(np.log1p(diagnostics.relative_variance(terms)))
    return float(np.log(terms.mean())), float(max(error, 2 / terms.size))


def hypothesis_from_draws(
    draws: Mapping[str, Floats],
    sampling: Diagnostics,
    data: Any,
    *,
    equal: list[list[float]],
    greater: list[list[float]],
    log_prior: float,
) -> FromDraws:
    """The constraints are on the program's `beta`, and `log_prior` is the prior's share."""

    def stacked(name: str, count: int) -> Floats:
        return np.column_stack([draws[f"{name}[{i + 1}]"].ravel() for i in range(count)])

    beta, sigma = stacked("beta", data["n_columns"]), draws["sigma"].ravel()
    log_terms = np.zeros(sigma.size)
    if equal:
        rows, x, size = np.array(equal), np.array(data["X"]), np.array(data["size"])
        gram, score = x.T @ (size[:, None] * x), x.T @ (size * data["cell_mean"])
        precision = np.exp(-stacked("log_g", data["n_terms"]))[:, np.array(data["term"]) - 1]
        for batch in np.array_split(
            range(sigma.size), -(-sigma.size * gram.size // _NUMBERS_AT_ONCE)
        ):
            diagonal = np.eye(len(gram)) * np.pad(precision[batch], ((0, 0), (1, 0)))[:, None]
            pull = np.linalg.solve(gram + diagonal, rows.T)
            inverse, centre = (
                np.linalg.inv(rows @ pull),
                (score @ pull / sigma[batch, None])[..., None],
            )
            distance = (centre.mT @ inverse @ centre).ravel()
            log_terms[batch] = (np.linalg.slogdet(inverse)[1] - distance - len(rows) * LOG_2PI) / 2
            # This moves each draw to one from its own distribution, given the equalities.
            beta[batch] -= (pull @ inverse @ (beta[batch] @ rows.T)[..., None])[..., 0]
    obeys = (beta @ np.reshape(greater, (-1, beta.shape[1])).T > 0).all(axis=1)
    value, mcse = log_mean(
        (obeys * np.exp(log_terms - log_terms.max())).reshape(draws["sigma"].shape)
    )
    problems = ("Too few draws come near this hypothesis: try more draws.",) * (mcse > _MAX_MCSE)
    judged = replace(sampling, problems=sampling.problems + problems)
    return FromDraws(value + float(log_terms.max()) - log_prior, mcse, judged)
