"""A weighted linear mixed model, whose coefficients integrate in closed form at any point.

For a Gaussian response it is the model itself. For another family it stands in for the model, and
`weights` corrects it. The largest grouping is eliminated level by level, and all else (the dense
coefficients) by one Cholesky factor.
"""

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf, dtrtrs

from crossbf.engines.sampled.restrictions import Restricted, Restriction
from crossbf.engines.sampled.system import System
from crossbf.model.likelihoods import Sites
from crossbf.numerics.arrays import LOG_2PI, Floats


class WorkingModel:
    """The cross-products of a system's columns under some sites, with the response last."""

    def __init__(self, system: System, sites: Sites) -> None:
        self.system, self.sites = system, sites
        largest, dense = system.sets[0].matrix, system.dense_matrix
        weighted = sparse.diags_array(sites.precision) @ dense
        self.level_grams = [grouping.gram(sites.precision) for grouping in system.sets[:-1]]
        self.cross = np.column_stack([(largest.T @ weighted).toarray(), largest.T @ sites.shift])
        self.gram = np.pad((dense.T @ weighted).toarray(), (0, 1))
        self.gram[-1, :-1] = self.gram[:-1, -1] = dense.T @ sites.shift
        if not system.likelihood:
            self.gram[-1, -1] = sites.shift @ sites.shift

    def score(self, index: int, by_level: Floats, dense: Floats) -> Floats:
        """The log likelihood's gradient (point, level, column) for a grouping, at sigma = 1."""
        if index == 0:
            pull = (self.cross[:, -1] - dense @ self.cross[:, :-1].T).reshape(by_level.shape)
            return pull - (by_level.swapaxes(0, 1) @ self.level_grams[0]).swapaxes(0, 1)
        grouping, place = self.system.sets[index], self.system.dense_places[index - 1]
        pull = self.gram[-1, place] - dense @ self.gram[:-1, place]
        pull -= by_level.reshape(len(dense), -1) @ self.cross[:, place]
        return pull.reshape(len(dense), grouping.levels, grouping.width)


def split_dense(system: System, dense: Floats) -> list[Floats]:
    """Views of (point, coefficient) values as (point, level, column), for each dense set."""
    return [
        dense[:, place].reshape(len(dense), coefficients.levels, coefficients.width)
        for coefficients, place in zip(system.sets[1:], system.dense_places, strict=True)
    ]


class Conditional:
    """The normal posterior of the coefficients at each of some points.

    `log_density` is each point's prior times its marginal likelihood. The dense coefficients are
    sigma solve(root', centre + z), for standard normal z.
    """

    def __init__(self, working_model: WorkingModel, points: Floats) -> None:
        self.working_model, self.system = working_model, working_model.system
        system, self.sigma = self.system, self.system.sigma(points)
        (of_largest, *of_dense), log_prior = precisions(system, points)

        blocks = working_model.level_grams[0].transpose(1, 2, 0)[:, :, None, :]
        self.level_roots = _inverse_roots(blocks + of_largest.transpose(1, 2, 0)[..., None])
        log_det = -np.log(np.diagonal(self.level_roots)).sum(axis=(1, 2))

        normal = self._eliminated()
        for coefficients, place, precision in zip(
            system.sets[1:], system.dense_places, of_dense, strict=True
        ):
            index = np.arange(place.start, place.stop).reshape(
                coefficients.levels, coefficients.width
            )
            normal[:, index[:, :, None], index[:, None, :]] += precision[:, None]
        self._add_normal_priors(normal)
        self.roots, self.centre, self.ss, solved = _factorise(normal)
        self.centre /= self.sigma[:, None]
        log_det += np.log(np.diagonal(self.roots, axis1=1, axis2=2)[:, :-1]).sum(axis=1)

        value = log_prior - log_det - self.ss / 2 / self.sigma**2 + self._log_units()
        self.log_density = np.where(solved, value, -np.inf)

    def _eliminated(self) -> Floats:
        """The dense normal equations once the largest grouping is integrated out."""
        largest, gram = self.system.sets[0], self.working_model.gram
        cross = self.working_model.cross.reshape(largest.levels, largest.width, len(gram))
        normal = np.tile(gram, (len(self.sigma), 1, 1))
        if not largest.width:
            return normal
        for roots, matrix in zip(
            self.level_roots.transpose(2, 3, 0, 1).copy(), normal, strict=True
        ):
            taken = roots * cross if largest.width == 1 else roots @ cross
            # This updates the lower triangle alone, which is all that is read.
            dsyrk(-1, taken.reshape(largest.size, -1).T, 1, matrix.T, overwrite_c=True)
        return normal

    def _add_normal_priors(self, normal: Floats) -> None:
        system, place = self.system, self.system.dense_places[-1]
        precision = np.square(self.sigma)[:, None] * system.precision
        index = np.arange(place.start, place.stop)
        normal[:, index, index] += precision
        normal[:, -1, place] += precision * system.location
        normal[:, -1, -1] += precision @ np.square(system.location)

    def _log_units(self) -> Floats:
        """The normalising constants of the normal priors and of a Gaussian likelihood."""
        system, log_sigma = self.system, np.log(self.sigma)
        proper = system.precision[system.precision > 0]
        value = np.log(proper).sum() / 2 + proper.size * log_sigma
        if system.likelihood:
            return value
        # The flat intercept takes up one row.
        return value - (system.n_rows - 1) * (log_sigma + LOG_2PI / 2)

    def restricted(self, restriction: Restriction) -> Restricted:
        fixed = self.system.dense_places[-1]
        return Restricted(
            restriction, self.roots[:, fixed, fixed], self.centre[:, fixed], self.sigma
        )

    def dense(self, whitened: Floats) -> Floats:
        """The dense coefficients, from values of `centre + z`. Both are (point, draw, column)."""
        padded = np.zeros((*whitened.shape[:2], whitened.shape[2] + 1))
        padded[:, :, :-1] = whitened * self.sigma[:, None, None]
        for root, values in zip(self.roots, padded, strict=True):
            dtrtrs(root.T, values.T, overwrite_b=True)
        return padded[:, :, :-1]

    def level_means(self, dense: Floats) -> Floats:
        """The largest grouping's means (point, level, column), given dense (point, column)."""
        cross = self.working_model.cross
        pull = (cross[:, -1] - dense @ cross[:, :-1].T).reshape(self.level_shape)
        whitened = np.einsum("cdpj,dpj->cpj", self.level_roots, pull.transpose(2, 0, 1).copy())
        return np.einsum("cdpj,cpj->dpj", self.level_roots, whitened).transpose(1, 2, 0).copy()

    def level_deviations(self, z: Floats) -> Floats:
        """Deviations from `level_means`, for standard normal z (point, level, column)."""
        scaled = np.multiply(z.transpose(2, 0, 1), self.sigma[:, None], order="C")
        return np.einsum("cdpj,cpj->dpj", self.level_roots, scaled).transpose(1, 2, 0)

    @property
    def level_shape(self) -> tuple[int, int, int]:
        return len(self.sigma), self.system.sets[0].levels, self.system.sets[0].width


def precisions(system: System, points: Floats) -> tuple[list[Floats], Floats]:
    """Each set's prior precision (point, column, column), and the log of all that they contribute.

    That is the points' prior density, and the determinants of the coefficients' priors.
    """
    each, log_value = [], np.zeros(len(points))
    for coefficients, covariances in zip(system.sets, system.covariances, strict=True):
        precision = np.zeros((len(points), coefficients.width, coefficients.width))
        for covariance, place in covariances:
            root, copies = (
                covariance.root(points[:, place]) / covariance.scale,
                covariance.columns.T,
            )
            precision[:, copies[:, :, None], copies[:, None, :]] = (root @ root.mT)[:, None]
            log_root = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
            log_value += covariance.log_prior(points[:, place])
            log_value += coefficients.levels * len(copies) * log_root
        each.append(precision)
    return each, log_value


def _inverse_roots(matrices: Floats) -> Floats:
    """The inverse Cholesky factors of matrices (row, column, point, level).

    For thousands of tiny matrices, eliminating across all is far faster than LAPACK on each.
    """
    size = len(matrices)
    both = np.zeros((size, 2 * size, *matrices.shape[2:]))
    both[:, :size] = matrices
    for i in range(size):
        both[i, size + i] = 1
        live = slice(i, size + i + 1)
        both[i, live] /= np.sqrt(both[i, i])
        both[i + 1 :, live] -= both[i, i + 1 : size, None] * both[i, None, live]
    return both[:, size:]


def _factorise(normal: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Factorise bordered normal equations in place, and mark those that kept enough digits.

    It returns the lower triangular roots, the whitened estimates, and the residual sums of squares.
    The roots' borders become those of the identity.
    """
    total = normal[:, -1, -1].copy()
    # A working model's sum of squares lacks a constant, and may be negative.
    normal[:, -1, -1] = np.finfo(float).max
    failures = [dpotrf(matrix.T, clean=True, overwrite_a=True)[1] for matrix in normal]
    solved = (np.array(failures) == 0) & np.isfinite(normal[:, -1, -1])
    normal[~solved] = np.eye(normal.shape[1])
    centre = normal[:, -1, :-1].copy()
    normal[:, -1, :-1], normal[:, -1, -1] = 0, 1
    return normal, centre, total - np.square(centre).sum(axis=1), solved
