"""A planned test of Pearson's correlation.

With x and e standard normal, y = slope * x + e has the correlation slope / sqrt(1 + slope^2). Given
x, the test's t is then that of one sample, whose size is x's sum of squares.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtr, roots_hermitenorm

from crossbf.engines.correlation import Pearson
from crossbf.engines.planning.base import PlannedTest, Truth, t_cdf
from crossbf.numerics.arrays import Floats

_NODES = 20


def _slope(truth: Truth) -> tuple[float, float]:
    """The mean and SD of a normal slope that gives about the assumed correlation and its SD."""
    unexplained = 1 - truth.effect**2
    return truth.effect / math.sqrt(unexplained), truth.sd / unexplained**1.5


@dataclass(frozen=True)
class PlannedCorrelation(PlannedTest):
    """The statistic is the t of r, with n - 2 degrees of freedom."""

    scale: float
    side: int

    def log_bf10(self, statistic: Floats, n: Floats) -> Floats:
        r = statistic / np.sqrt(n - 2 + np.square(statistic))
        return Pearson(r, n).log_bf10(self.scale, self.side)[0]

    @property
    def lowest_side(self) -> int:
        return -self.side

    def cdf(self, truth: Truth, n: Floats, critical: Floats) -> Floats:
        scores, weights = roots_hermitenorm(_NODES)
        n = n[:, None, None]
        ss_x = chdtri(n - 1, ndtr(scores))
        return t_cdf(critical[..., None], n - 2, ss_x, *_slope(truth)) @ weights / weights.sum()

    def start(self, truth: Truth, studies: int, rng: np.random.Generator) -> Floats:
        return np.pad(rng.normal(*_slope(truth), (studies, 1)), ((0, 0), (0, 3)))

    def observe(self, studies: Floats, n: float, added: float, rng: np.random.Generator) -> Floats:
        slope, ss_x, products, ss_e = studies.T
        # The centred sums of x and e grow by a Wishart matrix, drawn by Bartlett's decomposition.
        df = min(added, n - 1)
        along_x, shared = rng.chisquare(df, slope.size), rng.standard_normal(slope.size)
        ss_x += along_x
        products += np.sqrt(along_x) * shared
        ss_e += np.square(shared) + 2 * rng.standard_gamma((df - 1) / 2, slope.size)
        variance = (ss_e - np.square(products) / ss_x) / (n - 2)
        return (slope + products / ss_x) * np.sqrt(ss_x / variance)
