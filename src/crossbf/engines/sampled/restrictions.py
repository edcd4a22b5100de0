"""Equalities and inequalities among the fixed coefficients: a dropped term, or a hypothesis."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from crossbf.numerics.arrays import LOG_2PI, Floats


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

    The coefficients are sigma solve(root', centre + z) for standard normal z. `root` is lower
    triangular (point, column, column), and `centre` is (point, column).
    """

    def __init__(self, restriction: Restriction, root: Floats, centre: Floats, sigma: Floats):
        self.n_equal, rows = len(restriction.equal), restriction.rows
        self.centre, self.log_density = centre, np.zeros(len(root))
        self.axes = np.zeros((*centre.shape, 0))
        if not len(rows):
            return
        # Along these axes, each row in turn depends on one more coordinate.
        axes, triangle = np.linalg.qr(np.linalg.solve(root, rows.T))
        signs = np.sign(np.diagonal(triangle, axis1=1, axis2=2))
        self.axes, self.triangle = axes * signs[:, None, :], triangle * signs[:, :, None]
        self.mean = np.einsum("pc,pck->pk", centre, self.axes)
        spread = np.diagonal(self.triangle, axis1=1, axis2=2)[:, : self.n_equal]
        at_zero = -(np.square(self.mean[:, : self.n_equal]) + LOG_2PI) / 2 - np.log(spread)
        self.log_density = at_zero.sum(axis=1) - restriction.in_own_units * np.log(sigma)

    def free(self, z: Floats) -> Floats:
        """The part of `z` (point, column) that the restriction leaves alone."""
        return z - np.einsum("pk,pck->pc", np.einsum("pc,pck->pk", z, self.axes), self.axes)

    def draw(self, z: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """`centre + z` made to meet the restriction, and the log weight of its inequalities.

        Each inequality is drawn given those before it, so the weight's mean is their probability.
        """
        along = np.zeros((len(z), self.axes.shape[2]))
        log_mass = np.zeros(len(z))
        for k in range(self.n_equal, along.shape[1]):
            edge = -(along * self.triangle[:, :, k]).sum(axis=1) / self.triangle[:, k, k]
            above = log_ndtr(self.mean[:, k] - edge)
            along[:, k] = self.mean[:, k] - ndtri_exp(above - rng.standard_exponential(len(z)))
            log_mass += above
        return self.free(self.centre + z) + np.einsum("pk,pck->pc", along, self.axes), log_mass
