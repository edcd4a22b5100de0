"""The robust Bayes factor of a table of counts, from the score test of its log-linear interaction.

Gunel and Dickey's prior expects associations that a large or lopsided table seldom has, and a
sparse table can look like one of them by chance. Here the log odds ratios have a Cauchy prior.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import polygamma, xlogy

from crossbf.checks.robust.evidence import KNOWN, NEGLIGIBLE, Form, log_bf_of_forms
from crossbf.engines.equivalence import Difference
from crossbf.engines.ttest import jzs
from crossbf.model.priors import ANOVA_SCALES, Region
from crossbf.numerics.arrays import Floats, Ints, Value, log_average

# With so many degrees of freedom, a t statistic is as good as normal.
_LARGE_DF = 1e5


@dataclass(frozen=True)
class ScoreTest:
    """A table's robust fit. Counts have no wild rows and no ranks, and their spread is known."""

    counts: Floats

    def wild_rows(self) -> Ints:
        return np.zeros(0, np.int64)

    def of_ranks(self) -> None:
        return None

    def assumptions(self) -> dict[str, float]:
        return {}


def scale_of(concentration: float) -> float:
    """The Cauchy prior's scale. It narrows as the log odds do under that Dirichlet prior."""
    return ANOVA_SCALES["medium"] * math.sqrt(polygamma(1, concentration) / polygamma(1, 1))


def log_bf_of_tables(tables: Floats, concentration: float, side: int) -> tuple[Floats, Floats]:
    """Log Bayes factors for an association, and their errors, of (tables, rows, columns)."""
    scores, information = _scores(tables)
    scale = scale_of(concentration)
    if side:
        sizes, df = np.maximum(information[:, 0], NEGLIGIBLE), np.full(len(tables), KNOWN)
        return jzs.log_evidence(scores[:, 0], sizes, df, scale, (Region.on_side(side),))
    return _of_either_sign(scores, information, scale)


def log_bf_of_shares(counts: Floats, chances: Floats) -> Value:
    """The log Bayes factor against the categories' stated chances, and its error."""
    variances, axes = _axes(chances[None])
    expected, information = counts.sum() * chances, counts.sum() * variances
    scores = _standardised((counts - expected) @ axes, information, counts[None], expected[None])
    value, error = _of_either_sign(scores, information, scale_of(1))
    return value.item(), error.item()


def log_bf_of_risks(by_group: Floats, concentration: float, margins: Region) -> Value:
    """The log Bayes factor for a risk difference beyond its margins, and its error.

    The prior is that of the log odds ratio, carried to the difference at the overall risk. So it
    expects small differences of rare events. The variance is Agresti and Caffo's.
    """
    sizes = by_group.sum(axis=1)
    smoothed = (by_group[:, 0] + 1) / (sizes + 2)
    error = math.sqrt(np.sum(smoothed * (1 - smoothed) / (sizes + 2)))
    first, second = by_group[:, 0] / sizes
    overall = (by_group[:, 0].sum() + 1) / (sizes.sum() + 2)
    scale = 2 * scale_of(concentration) * overall * (1 - overall)
    difference = Difference.of_t((first - second) / error, 1, _LARGE_DF, scale / error, error)
    log_bf01, numerical_error = difference.against_complement(margins)
    return -log_bf01, numerical_error


def _of_either_sign(scores: Floats, information: Floats, scale: float) -> tuple[Floats, Floats]:
    squares, gains, used = np.square(scores), scale**2 * information, np.sign(information)
    wald = log_bf_of_forms(Form(squares, gains, used, KNOWN, KNOWN))
    if scores.shape[1] == 1:
        return wald
    total, gain, size = (axes.sum(axis=1, keepdims=True) for axes in (squares, gains, used))
    box = log_bf_of_forms(Form(total, gain / np.maximum(size, 1), size, KNOWN, KNOWN))
    return log_average(wald, box)


def _scores(tables: Floats) -> tuple[Floats, Floats]:
    """Independent standard scores of the interaction's contrasts, and the information on each."""
    totals = tables.sum(axis=(1, 2), keepdims=True)
    rows, columns = tables.sum(axis=2) / totals[:, 0], tables.sum(axis=1) / totals[:, 0]
    expected = totals * rows[:, :, None] * columns[:, None, :]
    (of_rows, row_axes), (of_columns, column_axes) = _axes(rows), _axes(columns)
    information = totals * of_rows[:, :, None] * of_columns[:, None, :]
    scores = row_axes.mT @ (tables - expected) @ column_axes
    scores, information, tables, expected = (
        each.reshape(len(tables), -1) for each in (scores, information, tables, expected)
    )
    return _standardised(scores, information, tables, expected), information


def _standardised(scores: Floats, information: Floats, counts: Floats, expected: Floats) -> Floats:
    """Scores whose squares sum to Pearson's X^2, unless that is above the likelihood ratio's G^2.

    It can be far above for a rare category, and no Bayes factor can exceed the likelihood ratio.
    Each array has a row a table.
    """
    scores = np.divide(scores, np.sqrt(information), np.zeros_like(scores), where=information > 0)
    pearson = np.square(scores).sum(axis=1, keepdims=True)
    ratio = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum(axis=1, keepdims=True)
    return scores * np.sqrt(np.clip(ratio / np.maximum(pearson, NEGLIGIBLE), 0, 1))


def _axes(shares: Floats) -> tuple[Floats, Floats]:
    """The variances and the axes of a margin's contrasts. An empty category's variance is 0."""
    contrasts = helmert(shares.shape[1]).T
    mean = shares @ contrasts
    covariance = contrasts.T * shares[:, None] @ contrasts - mean[:, :, None] * mean[:, None]
    variances, axes = np.linalg.eigh(covariance)
    return np.where(variances > NEGLIGIBLE**1.3, variances, 0), contrasts @ axes
