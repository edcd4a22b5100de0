"""Groups with unequal variances: their shares of the total precision are Dirichlet(1.5, ...).

References
----------
Maier, Bartos, Quintana, Dablander, van den Bergh, Marsman, Ly and Wagenmakers (2025). Psychonomic
Bulletin & Review 32, 1007-1031.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, log_softmax, logsumexp

from crossbf.errors import InputError
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate, log_integrate_pieces

MAX_GROUPS = 20
CONCENTRATION = 1.5
_MAX_RATIO = 1e6


@dataclass(frozen=True)
class Spreads:
    """Each group's size, mean and sum of squares, for a response in standard units."""

    n: Floats
    means: Floats
    ss: Floats

    @classmethod
    def of(cls, y: Floats, groups: Ints) -> "Spreads":
        means = means_by(y, groups)
        ss = np.bincount(groups, np.square(y - means[groups]))
        return cls(np.bincount(groups).astype(float), means, ss)

    @property
    def variances(self) -> Floats:
        return self.ss / (self.n - 1)

    def check(self) -> None:
        """Refuse groups that cannot each have a variance."""
        if self.n.size > MAX_GROUPS:
            raise InputError(f"Unequal variances take up to {MAX_GROUPS} groups.")
        if self.n.min() < 2 or self.variances.min() * _MAX_RATIO < self.variances.max():
            raise InputError(
                "Unequal variances need values that vary in every group, with SDs within a "
                "factor of 1,000."
            )

    def log_shares(self, offsets: Floats) -> Floats:
        """`offsets` are all groups' log precisions but the last's, less those of the sample."""
        return log_softmax(np.pad(offsets, ((0, 0), (0, 1))) - np.log(self.variances), axis=1)

    def log_prior(self, offsets: Floats) -> Floats:
        k, a = self.n.size, CONCENTRATION
        return gammaln(k * a) - k * gammaln(a) + a * self.log_shares(offsets).sum(axis=1)

    def log_weights(self, offsets: Floats) -> Floats:
        """Each group's precision, in units of the pooled variance."""
        shares, df = self.log_shares(offsets), self.n - 1
        return shares + logsumexp(-shares, axis=1, b=df / df.sum(), keepdims=True)

    def log_bf_under_the_null(self) -> tuple[float, float]:
        """Unequal against equal variances, with one mean. That has a mode near each group's."""
        n, total = self.n, self.n.sum()
        ss = self.ss.sum() + n @ np.square(self.means - n @ self.means / total)
        equal = gammaln((total - 1) / 2) - (total - 1) / 2 * math.log(ss / 2)
        # In this coordinate the mean's heavy tails fall quickly.
        places, unit = np.sort(self.means), math.sqrt(ss / total)
        edges = np.concatenate([[-16], np.arcsinh((places - places.mean()) / unit), [16]])

        def integrand(x: Floats, _: Ints) -> Floats:
            mean = places.mean() + unit * np.sinh(x)
            squares = self.ss + n * np.square(self.means - mean[:, None])
            return _over_precisions(n, squares) + np.log(unit * np.cosh(x))

        value, error = log_integrate_pieces(integrand, edges[None])
        return float(value[0] - equal - 0.5 * math.log(2 * math.pi / total)), float(error[0])


def _over_precisions(df: Floats, squares: Floats) -> Floats:
    """Dirichlet shares are independent gamma precisions, whose rate has the density 1 / rate."""
    a, shape, half = CONCENTRATION, CONCENTRATION + df / 2, squares / 2

    def integrand(log_rate: Floats, row: Ints) -> Floats:
        return a * df.size * log_rate - np.log1p(np.exp(log_rate)[:, None] / half[row]) @ shape

    limits = np.log(half / shape).min(axis=1) - 14, np.log(half).max(axis=1) + 4 + 70 / df.sum()
    value, _ = log_integrate(integrand, *limits, INNER_TOLERANCE)
    return value - np.log(half) @ shape + (gammaln(shape) - gammaln(a)).sum()
