"""The three rules that decide what is reported, with their thresholds.

1. The classical Bayes factors are reported, unless a robust one differs from its classical twin.
2. The robust ones leave out isolated wild rows.
3. A conflict between the means and the ranks is part of the finding.
"""

import math
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from crossbf.numerics.arrays import Bools, Floats, Ints

# Rule 1. Bayes factors are cut to this range, and then differ if their ratio is above this factor.
RANGE, FACTOR = (1 / 10, 100), 3
# In a test of equivalence the null is the claim, so the strength of its evidence matters too.
RANGE_OF_EQUIVALENCE = (1 / 100, 100)
# Rule 2. Up to this share of the rows can be wild, but at least one and at most so many.
SHARE_WILD, MOST_WILD = 0.02, 5
# Wild rows lie so many times as far out as the next. On a side where the others' skewness is above
# SKEWNESS, they must lie farther.
GAP, GAP_IF_SKEWED, SKEWNESS = 3, 10, 1
# Rule 3. There is a conflict if one Bayes factor is below the first, and the other above the
# second.
AGAINST, STRONG = 1 / 3, 10
# An assumption fails when the data are so many times as likely without it.
ODDS_AGAINST_ASSUMPTION = 3
# A predictor may have two slopes if chance would so rarely part the subjects' means of it as far.
CHANCE_OF_LEVEL_MEANS = 0.05
# The chance that independent rows pass for clustered, shared among all columns and responses.
CHANCE_OF_CLUSTERS = 0.005
# Clusters must be allowed for if they widen an interval by this factor, or else by the first rule.
WIDENING = 1.25
# At these odds for a mean for each code, a slope that misses most of their differences is refused.
OFF_THE_LINE = 100
# In a meta-analysis, a 2 x 2 table keeps its usual effect if each cell expects so many cases.
FULL_TABLE = 10


class Errors(StrEnum):
    """Which test is reported: the one that the first rule chooses, or always the same one."""

    AUTO = "auto"
    CLASSICAL = "classical"
    ROBUST = "robust"


def differ(classical: ArrayLike, robust: ArrayLike, of_equivalence: bool = False) -> Bools:
    """Say for each pair of log Bayes factors whether they differ by enough to matter."""
    ends = np.log(RANGE_OF_EQUIVALENCE if of_equivalence else RANGE)
    first, second = (np.clip(log_bfs, *ends) for log_bfs in (classical, robust))
    return np.abs(first - second) > math.log(FACTOR)


def conflict(of_means: float, of_ranks: float) -> bool:
    """Say whether one log Bayes factor speaks against an effect, and the other strongly for it."""
    against, strong = math.log(AGAINST), math.log(STRONG)
    return (of_means < against and of_ranks > strong) or (of_ranks < against and of_means > strong)


def fails(log_bf: float) -> bool:
    """Say whether this much evidence against an assumption refutes it."""
    return log_bf > math.log(ODDS_AGAINST_ASSUMPTION)


def most_wild(n_rows: int) -> int:
    """The number of rows that can be wild."""
    return min(max(int(SHARE_WILD * n_rows), 1), MOST_WILD, n_rows - 1)


def has_gap(sizes: Floats) -> Bools:
    """Say for each row of residuals' sizes whether it may have wild ones, as a quick screen."""
    count = most_wild(sizes.shape[1]) + 1
    largest = np.sort(np.partition(sizes, -count)[:, -count:])
    return np.any(largest[:, 1:] >= GAP * largest[:, :-1], axis=1)


def wild_rows(*residuals: Floats) -> Ints:
    """Find the rows that are wild in any set of standardised residuals, each (row, dimension)."""
    wild = [row for stratum in residuals for row in _wild_in(stratum)]
    return np.array(list(dict.fromkeys(wild))[: most_wild(len(residuals[0]))], dtype=np.int64)


def _wild_in(residuals: Floats) -> list[int]:
    sizes = np.sqrt(np.square(residuals).sum(axis=1))
    if not has_gap(sizes[None]).item():
        return []
    order = np.argsort(-sizes, kind="stable")
    for count in range(most_wild(sizes.size), 0, -1):
        wild, others = order[:count], order[count:]
        sides = residuals[others] @ residuals[wild].T
        sides -= sides.mean(axis=0)
        is_skewed = (sides**3).mean(axis=0) > SKEWNESS * sides.std(axis=0) ** 3
        least = np.where(is_skewed, GAP_IF_SKEWED, GAP) * sizes[others[0]]
        if (sizes[wild] >= least).all() and sizes[wild].all():
            return wild.tolist()
    return []
