"""The evidence against each assumption of the classical model, from a score statistic.

It explains why robust errors differ, and says when intervals need them. It chooses no test.
"""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from crossbf.checks.robust.evidence import KNOWN, NEGLIGIBLE, Form, Statistic, log_bf_of_forms
from crossbf.model.covariates import centred_in, least_squares
from crossbf.model.priors import ANOVA_SCALES
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Ints


class Assumed(StrEnum):
    """What the classical model assumes, under the names that `result.assumptions` shows."""

    SPREADS = "equal spreads"
    TAILS = "normal tails"
    SPHERICITY = "sphericity"
    SHARED_ERROR = "shared error"
    GROUP_SLOPES = "same slopes in all groups"
    LEVEL_SLOPES = "same slopes at all within levels"
    CHANGE_SLOPES = "same slopes within and between subjects"


class Score(NamedTuple):
    """A statistic from `n` cases, which is chi-squared on `df` if its assumption holds."""

    statistic: float
    df: int
    n: float


def log_bfs_against(scores: Mapping[Assumed, Sequence[Score]]) -> dict[str, float]:
    """The log Bayes factor against each assumption that has scores: the mean of their own."""
    named = [
        (str(name), score) for name in Assumed for score in scores.get(name, ()) if score.df > 0
    ]
    if not named:
        return {}
    names = np.array([name for name, _ in named])
    statistic, df, n = np.array([score for _, score in named]).T[..., None]
    gains = ANOVA_SCALES["medium"] ** 2 * n / (df + 1)
    values, _ = log_bf_of_forms(Form(statistic, gains, df, KNOWN, KNOWN))
    return {
        name: float(np.logaddexp.reduce(log_bfs) - math.log(log_bfs.size))
        for name in dict.fromkeys(names.tolist())
        for log_bfs in [values[names == name]]
    }


def of_residuals(
    residuals: Sequence[Floats], groups: Ints, numbers: Floats
) -> dict[Assumed, list[Score]]:
    """Score sets of standardised residuals (row, dimension) for their spreads and their tails.

    The spread may follow the `groups`, and the standardised `numbers` (row, column) or their
    squares.
    """
    varying = [stratum for stratum in residuals if np.square(stratum).sum() > NEGLIGIBLE**2]
    return {
        Assumed.SPREADS: [_spreads(stratum, groups, numbers) for stratum in varying],
        Assumed.TAILS: [_tails(stratum, groups) for stratum in varying],
    }


def _spreads(residuals: Floats, groups: Ints, numbers: Floats) -> Score:
    """Levene's test: the regression of the residuals' sizes."""
    sizes = np.sqrt(np.square(residuals).sum(axis=1))
    if not sizes.std() > NEGLIGIBLE * sizes.mean():
        return Score(0, 0, sizes.size)
    columns = np.column_stack([sizes / sizes.std(), numbers, np.square(numbers)])
    left, rank = least_squares(centred_in(columns, groups))
    return Score(max(sizes.size - left, 0), np.unique(groups).size - 1 + rank, sizes.size)


def _tails(residuals: Floats, groups: Ints) -> Score:
    """The excess kurtosis, once each group's residuals have one spread."""
    variances = np.column_stack(
        [means_by(squares, groups)[groups] for squares in np.square(residuals).T]
    )
    varies = variances > NEGLIGIBLE * variances.max()
    excess = np.mean(residuals[varies] ** 4 / np.square(variances[varies])) - 3
    count = int(varies.sum())
    return Score(count * max(excess, 0) ** 2 / 24, 1, count)


def of_sphericity(effect: Statistic) -> Score:
    """John's test that an effect's contrasts are uncorrelated, and have one variance."""
    size = effect.estimate.size
    statistic = effect.df * size / 2 * (size / effect.dimensions - 1)
    return Score(max(statistic, 0), size * (size + 1) // 2 - 1, effect.df)


def of_shared_error(residuals: Sequence[Floats]) -> Score:
    """Score how far the last stratum's variance exceeds that of the quietest other one.

    The classical model gives the others the last one's variance, and then some of their own.
    """
    *others, last = residuals
    quietest = min(others, key=lambda stratum: stratum.var())
    log_ratio = math.log((last.var() + NEGLIGIBLE**2) / (quietest.var() + NEGLIGIBLE**2))
    return Score(max(log_ratio, 0) ** 2 / (2 / last.size + 2 / quietest.size), 1, len(last))
