"""Equalities and inequalities among the fixed coefficients: a dropped term, or a hypothesis."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from crossbf.numerics.arrays import LOG_2PI, Floats, diagonals


@dataclass(frozen=True)
class Restriction:
    """`equal @ coefficients = 0` and `greater @ coefficients > 0`. All rows are independent.

    The equalities' density is that of coefficients in units of sigma, but for `in_own_units` of
    them, whose prior is in the response's units.
    """

    equal: Floats
    greater: Floats
    in_own_units: int = 0

    @classmethod
    def none(cls, width: int) -> "Restriction":
        return cls(np.zeros((0, width)), np.zeros((0, width)))

    @property
    def rows(self) -> Floats:
        return np.vstack([self.equal, self.greater])


class Restricted:
    """A normal distribution of fixed coefficients, at each of some points, under a restriction.

    The coefficients are sigma (centre + z) @ spread, for standard normal z. `spread` is (point,
    column, column), and `centre` is (point, column).
    """

    def __init__(self, restriction: Restriction, spread: Floats, centre: Floats, sigma: Floats):
        self.n_equal, self.centre = len(restriction.equal), centre
        # Along these axes, each row in turn depends on one more coordinate.
        self.axes, self.triangle = _orthonormalised(restriction.rows @ spread.mT)
        self.mean = np.matvec(self.axes, centre)
        sds, means = diagonals(self.triangle)[:, : self.n_equal], self.mean[:, : self.n_equal]
        at_zero = -(np.square(means) + LOG_2PI) / 2 - np.log(sds)
        self.log_density = at_zero.sum(axis=1) - restriction.in_own_units * np.log(sigma)

    def draw(self, z: Floats) -> tuple[Floats, Floats]:
        """`centre + z` made to meet the restriction, and the log weight of its inequalities.

        Each inequality is drawn given those before it, so the weight's mean is their probability.
        """
        scores, log_mass = np.matvec(self.axes, z), np.zeros(len(z))
        along = np.zeros_like(scores)
        for k in range(self.n_equal, along.shape[1]):
            edge = -np.vecdot(along, self.triangle[:, k]) / self.triangle[:, k, k]
            above = log_ndtr(self.mean[:, k] - edge)
            along[:, k] = self.mean[:, k] - ndtri_exp(above + log_ndtr(-scores[:, k]))
            log_mass += above
        return self.centre + z + np.vecmat(along - self.mean - scores, self.axes), log_mass


def _orthonormalised(rows: Floats) -> tuple[Floats, Floats]:
    """Orthonormal axes and a lower triangle whose product is `rows` (point, row, column).

    For thousands of tiny matrices, Gram and Schmidt's method across all is faster than LAPACK's.
    """
    axes, triangle = rows.copy(), np.zeros((*rows.shape[:2], rows.shape[1]))
    for k in range(rows.shape[1]):
        triangle[:, k, k] = np.sqrt(np.vecdot(axes[:, k], axes[:, k]))
        axes[:, k] /= triangle[:, k, k, None]
        triangle[:, k + 1 :, k] = np.matvec(axes[:, k + 1 :], axes[:, k])
        axes[:, k + 1 :] -= triangle[:, k + 1 :, k, None] * axes[:, k, None]
    return axes, triangle
