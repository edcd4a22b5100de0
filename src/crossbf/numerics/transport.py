"""Bridge proposals. Each is a map that carries the posterior close to a standard normal."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular

from crossbf.numerics.arrays import Floats


class Transport(Protocol):
    """Both directions also return log |det dz/dx| at each point."""

    def to_normal(self, x: Floats) -> tuple[Floats, Floats]: ...

    def from_normal(self, z: Floats) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class AffineMap:
    """The normal proposal: it matches the draws' mean and covariance."""

    mean: Floats
    root: Floats

    @classmethod
    def fit(cls, draws: Floats) -> "AffineMap":
        # The ridge keeps a root defined with fewer draws than parameters; diagnostics flag that.
        covariance = np.atleast_2d(np.cov(draws.T)) + 1e-14 * len(draws.T) * np.eye(len(draws.T))
        return cls(draws.mean(axis=0), np.linalg.cholesky(covariance))

    def to_normal(self, x: Floats) -> tuple[Floats, Floats]:
        return solve_triangular(self.root, (x - self.mean).T, lower=True).T, self._log_det(x)

    def from_normal(self, z: Floats) -> tuple[Floats, Floats]:
        return self.mean + z @ self.root.T, self._log_det(z)

    def _log_det(self, points: Floats) -> Floats:
        return np.full(len(points), -np.log(np.diag(self.root)).sum())
