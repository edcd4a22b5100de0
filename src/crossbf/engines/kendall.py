"""The evidence in Kendall's tau, which asks only which of two observations is the larger.

Ranks have no likelihood, so the normal limit of the test statistic stands in for it. The prior is
that of Pearson's rho, carried over by rho = sin(pi tau / 2).

References
----------
van Doorn, Ly, Marsman and Wagenmakers (2018). The American Statistician 72, 303-308.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from crossbf.engines.correlation import ObservedCorrelations
from crossbf.numerics.arrays import Floats, Ints

# Up to this many rows for each column, comparing all pairs of rows is quicker than sorting.
_ROWS_PER_COLUMN = 30


def untied_variance(n: Floats) -> Floats:
    """The variance of tau between independent columns that have no ties."""
    return 2 * (2 * n + 5) / (9 * n * (n - 1))


@dataclass(frozen=True)
class Kendall(ObservedCorrelations):
    """Values of tau-b, each with its `variance` between independent columns that have its ties.

    Ties widen tau's distribution, by half for two-valued columns. Ignoring that would overstate the
    evidence in ratings, so both the statistic and its expectation are scaled by it.
    """

    variance: Floats

    @property
    def statistic(self) -> Floats:
        """The test statistic, which is standard normal under the null."""
        return self.r / np.sqrt(self.variance)

    @property
    def slope(self) -> Floats:
        """The statistic's expectation, as a multiple of the population's tau."""
        return 1.5 * np.sqrt(self.n * untied_variance(self.n) / self.variance)

    def log_likelihood(self, z: Floats, row: Ints) -> Floats:
        expected = self.slope[row] * self.coefficient(z)
        return expected * (self.statistic[row] - expected / 2)

    def coefficient(self, z: Floats) -> Floats:
        return 4 / math.pi * np.arctan(np.tanh(z / 2))

    def _reach(self, scale: float) -> float:
        # The likelihood levels off at tau = 1, so only the prior's tail ends the integral.
        return super()._reach(scale) * max(scale, 1)


def kendall_matrices(columns: Floats) -> tuple[Floats, Floats]:
    """Tau-b of each pair of columns, and its variance under independence, as square matrices.

    A pair uses the rows in which neither is NaN. Both are NaN if one is constant in those rows.
    """
    present = ~np.isnan(columns)
    n = present.T.astype(float) @ present
    # Entry (i, j) counts the ordered pairs of rows that differ in column i, among those with both.
    pairs, triples = np.empty((2, *n.shape))
    for i, column in enumerate(columns.T):
        order = np.argsort(column)[: present[:, i].sum()]
        _, starts = np.unique(column[order], return_index=True)
        tied = np.add.reduceat(present[order], starts, dtype=float)
        pairs[i] = (tied * (n[i] - tied)).sum(axis=0)
        triples[i] = (tied * (n[i] - tied) * (n[i] + tied)).sum(axis=0) / 3 - pairs[i]

    with np.errstate(divide="ignore", invalid="ignore"):
        # The variance over all permutations of one column (Daniels 1944).
        by_triples = triples * triples.T / (pairs * pairs.T) / (n - 2)
        variance = (2 + 4 * by_triples) / (n * (n - 1))
        if len(columns) > _ROWS_PER_COLUMN * columns.shape[1]:
            return _tau_by_sorting(columns, pairs * pairs.T > 0), variance
        return 2 * _concordance(columns) / np.sqrt(pairs * pairs.T), variance


def _concordance(columns: Floats) -> Floats:
    """For each pair of columns, the concordant pairs of rows less the discordant ones."""
    total = np.zeros((columns.shape[1],) * 2)
    for i, row in enumerate(columns):
        later = columns[i + 1 :]
        signs = np.subtract(later > row, later < row, dtype=np.float32)  # 0 where one is missing
        total += signs.T @ signs
    return total


def _tau_by_sorting(columns: Floats, both_vary: np.ndarray) -> Floats:
    from scipy.stats import kendalltau  # slow to import

    tau = np.where(both_vary, 1.0, np.nan)
    for i, j in combinations(range(len(tau)), 2):
        if both_vary[i, j]:
            both = ~(np.isnan(columns[:, i]) | np.isnan(columns[:, j]))
            computed = kendalltau(columns[both, i], columns[both, j], method="asymptotic")
            tau[i, j] = tau[j, i] = computed.statistic
    return tau
