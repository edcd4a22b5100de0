"""The fitted proposal for many parameters: a few hubs, and the rest nearly normal given those.

The hubs get a `TriangularMap`. Each other parameter has a mean and a spread that follow the hubs,
and a skew. What is left is normal, with a sparse precision.

Every part is fitted by matching a moment. Gradients remove most of the sampling error from that,
by Stein's identity: under any density, `f(y) * gradient + f'(y)` has a mean of zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from crossbf.bridge.hubs import HubBasis, find_hubs
from crossbf.bridge.precision import precision_root
from crossbf.bridge.shrinkage import shrunk
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.triangular import TriangularMap

# Skew is removed by a hyperbola of this width in SDs, whose tails stay straight.
_WIDTH = 3.0
_MEAN_BEND = 3.155  # of sqrt(width² + y²), for standard normal y
# With a bend of 1 the map could not be inverted.
_MOST_BEND = 0.9
_ROUNDS = 2
# A step divides by the precision, whose smallest eigenvalues are noisy. So they get this floor.
_DAMPING = 0.3
# A draw counts for no more than this in a step, in SDs, so that a far one cannot derail it.
_MOST_MISFIT = 10.0


@dataclass(frozen=True)
class _Marginals:
    """Makes each parameter about standard normal, given the hubs.

    `means` and `log_spreads` have the shape (functions of the hubs, parameters), and `bends` is
    about each parameter's skewness.
    """

    means: Floats
    log_spreads: Floats
    bends: Floats

    @classmethod
    def rough(cls, x: Floats, basis: Floats, n: float) -> "_Marginals":
        """Regress the parameters on the basis, and then the logs of their residuals' sizes."""
        means = _stepped(np.zeros((basis.shape[1], x.shape[1])), basis, x, n)
        sizes = np.abs(x - basis @ means)
        log_sizes = np.log(sizes + 0.05 * sizes.mean(axis=0))
        log_spreads = _stepped(np.zeros_like(means), basis, log_sizes, n)
        log_spreads[0] += np.log(np.square(sizes * np.exp(-basis @ log_spreads)).mean(axis=0)) / 2
        return cls(means, log_spreads, np.zeros(x.shape[1]))

    def to_normal(self, x: Floats, basis: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the scores y, the slopes dy/dx, and those slopes' logs' derivatives by y."""
        precision = np.exp(-basis @ self.log_spreads)
        standard = (x - basis @ self.means) * precision
        root = np.sqrt(_WIDTH**2 + np.square(standard))
        slope = 1 - self.bends * standard / root
        curvature = -self.bends * _WIDTH**2 / (root * np.square(root * slope))
        return standard - self.bends * (root - _MEAN_BEND), slope * precision, curvature

    def from_normal(self, y: Floats, basis: Floats) -> tuple[Floats, Floats]:
        """Return x, and the sum of the logs of the slopes dy/dx at each point."""
        shifted, flat = y - self.bends * _MEAN_BEND, 1 - np.square(self.bends)
        standard = (shifted + self.bends * np.sqrt(np.square(shifted) + flat * _WIDTH**2)) / flat
        slope = 1 - self.bends * standard / np.sqrt(_WIDTH**2 + np.square(standard))
        log_spread = basis @ self.log_spreads
        x = basis @ self.means + standard * np.exp(log_spread)
        return x, (np.log(slope) - log_spread).sum(axis=1)

    def scores(
        self, x: Floats, basis: Floats, gradients: Floats | None
    ) -> tuple[Floats, Floats, Floats | None]:
        """Return y, the slopes dy/dx, and the gradients of y's own log density."""
        y, slope, curvature = self.to_normal(x, basis)
        return y, slope, None if gradients is None else gradients / slope - curvature

    def improved(
        self, x: Floats, basis: Floats, gradients: Floats | None, root: Floats | None, n: float
    ) -> "_Marginals":
        """Take a Newton step for each part. `root` is that of y's precision, and `n` effective."""
        y, slope, of_y = self.scores(x, basis, gradients)
        squares = np.square(y) - 1
        if of_y is None or root is None:
            shift, stretch, skew = y, squares, y * (squares - 2)
        else:
            # This is zero at every draw where the fit is perfect.
            shift = y + cho_solve((root, True), of_y.T, check_finite=False).T
            stretch, skew = y * shift, squares * shift

        shift, stretch, skew = (
            part.clip(-_MOST_MISFIT, _MOST_MISFIT) for part in (shift, stretch, skew)
        )
        bends = shrunk(self.bends + skew.mean(axis=0), skew.var(axis=0) / n)
        return _Marginals(
            _stepped(self.means, basis, shift / slope, n),
            _stepped(self.log_spreads, basis, stretch / 2, n),
            bends.clip(-_MOST_BEND, _MOST_BEND),
        )


def _stepped(weights: Floats, basis: Floats, misfit: Floats, n: float) -> Floats:
    """Add the regression of a misfit on the basis to its weights, and shrink all but the first."""
    step = basis.T @ misfit / len(basis)
    noise = np.square(misfit).mean(axis=0) - np.square(step).sum(axis=0)
    return np.vstack([weights[0] + step[0], shrunk(weights[1:] + step[1:], noise / n)])


@dataclass(frozen=True)
class HierarchicalMap:
    """A `Transport`. The normal scores have the hubs' first, where Sobol points are most even."""

    hubs: Ints
    others: Ints
    of_hubs: TriangularMap | None
    basis: HubBasis
    marginals: _Marginals
    root: Floats

    @classmethod
    def fit(cls, draws: Floats, gradients: Floats | None, efficiency: float) -> "HierarchicalMap":
        """Fit the map to standardised (draws, dimensions), with the log density's `gradients`.

        `efficiency` is the draws' effective number over their number.
        """
        hubs = find_hubs(draws, gradients, efficiency)
        others = np.setdiff1d(np.arange(draws.shape[1]), hubs)
        of_hubs = TriangularMap.fit(draws[:, hubs], efficiency) if hubs.size else None
        functions = HubBasis.fit(draws[:, hubs])
        x, basis, n = draws[:, others], functions(draws[:, hubs]), efficiency * len(draws)
        gradients = None if gradients is None else gradients[:, others]

        def root_for(marginals: _Marginals) -> Floats:
            y, _, of_y = marginals.scores(x, basis, gradients)
            return precision_root(y, of_y, efficiency)

        # The draws alone give a rough fit. A step that uses gradients is safe only from there.
        marginals = _Marginals.rough(x, basis, n)
        for _ in range(_ROUNDS):
            marginals = marginals.improved(x, basis, None, None, n)
        root = root_for(marginals)
        if gradients is not None:
            damped = cholesky(
                (1 - _DAMPING) * root @ root.T + _DAMPING * np.eye(others.size), lower=True
            )
            for _ in range(_ROUNDS):
                marginals = marginals.improved(x, basis, gradients, damped, n)
            root = root_for(marginals)
        return cls(hubs, others, of_hubs, functions, marginals, root)

    def to_normal(self, x: Floats) -> tuple[Floats, Floats]:
        hubs, z = x[:, self.hubs], np.empty_like(x)
        y, slope, _ = self.marginals.to_normal(x[:, self.others], self.basis(hubs))
        z[:, self.hubs.size :] = y @ self.root
        log_det = np.log(slope).sum(axis=1) + np.log(np.diag(self.root)).sum()
        if self.of_hubs:
            z[:, : self.hubs.size], of_hubs = self.of_hubs.to_normal(hubs)
            log_det += of_hubs
        return z, log_det

    def from_normal(self, z: Floats) -> tuple[Floats, Floats]:
        x, log_det = np.empty_like(z), np.full(len(z), np.log(np.diag(self.root)).sum())
        if self.of_hubs:
            x[:, self.hubs], of_hubs = self.of_hubs.from_normal(z[:, : self.hubs.size])
            log_det += of_hubs
        white = z[:, self.hubs.size :].T
        y = solve_triangular(self.root, white, trans="T", lower=True, check_finite=False).T
        x[:, self.others], of_others = self.marginals.from_normal(y, self.basis(x[:, self.hubs]))
        return x, log_det + of_others
