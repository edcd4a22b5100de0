"""The fixed coefficients' normal posterior, from cross-products and a diagonal prior."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crossbf.numerics.arrays import Floats, diagonals


class Factorised(NamedTuple):
    """The normal equations of k coefficients, solved at each of some points.

    Everything is NaN at a point where the equations have run out of digits.

    Attributes
    ----------
    log_det
        The log determinant of the rows' covariance, with the coefficients integrated: (points,).
    root
        The Cholesky factor of the equations bordered by the response: (points, k + 1, k + 1). Its
        last element is the root of the residual sum of squares. The rest of its last row leads to
        the coefficients' posterior mean, measured from the origin.
    origin
        Roughly the coefficients' posterior mean, or zero: (points, k).
    """

    log_det: Floats
    root: Floats
    origin: Floats

    @property
    def ss(self) -> Floats:
        return np.square(self.root[:, -1, -1])

    def log_likelihood(self, df: int) -> Floats:
        """With sigma integrated too, and without the constant that all models of the rows share."""
        return -self.log_det / 2 - df * np.log(self.root[:, -1, -1])

    def functions(self, rows: Floats) -> tuple[Floats, Floats]:
        """Linear functions (function, k) of the coefficients, as `mean + sigma * spread @ z`.

        The mean is (points, function), the spread (points, function, k), and z is standard normal.
        """
        spread = np.linalg.solve(self.root[:, :-1, :-1], rows.T).mT
        return self.origin @ rows.T + (spread @ self.root[:, -1, :-1, None])[..., 0], spread


def factorise(
    log_det: Floats | float, gram: Floats, precision: Floats, estimate: Floats | None = None
) -> Factorised:
    """Add a prior around zero to the normal equations at each point, and solve them.

    Parameters
    ----------
    log_det, gram
        For rows with the covariance V, and the k columns and the response C: log det V, and
        C' V^-1 C, of shape (points, k + 1, k + 1). Either may be the same for all points.
    precision
        The prior's, of shape (points, k). It is zero for a flat prior.
    estimate
        Any coefficients (k,) whose fitted values have been taken out of the response.
    """
    count, size = precision.shape
    gram = np.broadcast_to(gram, (count, size + 1, size + 1)).copy()
    diagonal, origin = (slice(None), range(size), range(size)), np.zeros_like(precision)
    if estimate is not None:
        # The data are centred on the estimates, and the prior on zero. Measured from each estimate
        # after its shrinkage, neither of them cancels digits.
        share = estimate / (gram[diagonal] + precision)
        origin, shrinkage = share * gram[diagonal], share * precision
        cross = (gram[:, :-1, :-1] @ shrinkage[:, :, None])[:, :, 0]
        added_ss = shrinkage * (2 * gram[:, -1, :-1] + cross) + precision * origin**2
        gram[:, -1, -1] += added_ss.sum(axis=1)
        gram[:, -1, :-1] += cross - precision * origin  # Cholesky reads only the lower triangle
    gram[diagonal] += precision
    root = _cholesky(gram)
    ratios = diagonals(root)[:, :-1] / np.sqrt(np.where(precision > 0, precision, 1))
    return Factorised(log_det + 2 * np.log(ratios).sum(axis=1), root, origin)


def _cholesky(matrices: Floats) -> Floats:
    """NumPy refuses a whole stack for one matrix that is not positive definite. That gets NaN."""
    with suppress(np.linalg.LinAlgError):
        return np.linalg.cholesky(matrices)
    if len(matrices) == 1:
        return np.full_like(matrices, np.nan)
    return np.concatenate([_cholesky(half) for half in np.array_split(matrices, 2)])
