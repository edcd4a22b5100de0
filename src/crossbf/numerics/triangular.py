"""The fitted proposal: each coordinate in turn, given those before it.

A coordinate's mean and log spread are regressions on the earlier ones, and what is left passes
through a Johnson SU map. That follows curved ridges, funnels, skew and heavy tails. Each piece is
kept only when the draws clearly support it, so in many dimensions the map falls back to a normal.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from crossbf.numerics.arrays import Floats, Ints

_MAX_PRODUCTS = 6
_LEAST_GAIN = 4.0  # in log likelihood
_TAIL_WIDTH = 4.0
_MAX_CURVED_DIMENSION = 64


@dataclass(frozen=True)
class _JohnsonSU:
    """`z = (asinh((r - centre) / width) - mean) / sd`. A great width makes it nearly linear."""

    centre: float
    width: float
    mean: float
    sd: float

    @classmethod
    def around(cls, residual: Floats, centre: float, width: float) -> "_JohnsonSU":
        bent = np.arcsinh((residual - centre) / width)
        return cls(centre, width, bent.mean(), bent.std())

    @classmethod
    def fit(cls, residual: Floats, n_effective: float) -> "_JohnsonSU":
        centre, spread = residual.mean(), residual.std()
        standard = (residual - centre) / spread
        square = standard * standard
        skew, kurtosis = square @ standard / square.size, square @ square / square.size - 3
        straight = cls.around(residual, centre, 1e4 * spread)
        # About what a fit would gain. It cannot lighten tails.
        if n_effective * (skew**2 / 12 + np.maximum(kurtosis, 0) ** 2 / 48) < 0.75 * _LEAST_GAIN:
            return straight

        def loss(parameters: Floats) -> tuple[float, Floats]:
            """Minus the mean log likelihood, with `mean` and `sd` at their best."""
            width = np.exp(parameters[1])
            u = (standard - parameters[0]) / width
            bent, square = np.arcsinh(u), 1 + u * u
            bent -= bent.mean()
            variance = np.mean(bent * bent)
            slope = bent / (variance * np.sqrt(square)) + u / square
            value = 0.5 * np.log(variance) + parameters[1] + 0.5 * np.log(square).mean()
            return value, np.array([-slope.mean() / width, 1 - np.mean(slope * u)])

        best = minimize(
            loss, [0.0, 0.5], jac=True, method="L-BFGS-B", bounds=[(-30, 30), (-4, 4)], tol=1e-6
        )
        if -best.fun * n_effective < _LEAST_GAIN:
            return straight
        return cls.around(residual, centre + spread * best.x[0], spread * np.exp(best.x[1]))

    def to_normal(self, residual: Floats) -> Floats:
        return (np.arcsinh((residual - self.centre) / self.width) - self.mean) / self.sd

    def from_normal(self, z: Floats) -> Floats:
        return self.centre + self.width * np.sinh(self.mean + self.sd * z)

    def log_slope(self, residual: Floats) -> Floats:
        return -np.log(self.sd) - 0.5 * np.log(self.width**2 + np.square(residual - self.centre))


@dataclass(frozen=True)
class _Regression:
    """A weighted sum of products of two rows of the table of known values."""

    pairs: Ints
    weights: Floats

    def __call__(self, known: Floats) -> Floats:
        # Past the constant, most terms are the x's alone, which need no copy of their rows.
        is_x = (self.pairs[:, 0] == 0) & (self.pairs[:, 1] % 2 == 1)
        others = ~is_x & self.pairs.any(axis=1)
        total = self.weights[0] + self.weights[others] @ _products(known, self.pairs[others])
        if is_x.any():
            dense = np.bincount(self.pairs[is_x, 1] // 2, self.weights[is_x])
            total += dense @ known[1 : 2 * dense.size : 2]
        return total


@dataclass(frozen=True)
class _Conditional:
    mean: _Regression
    log_spread: _Regression
    log_spread_range: tuple[float, float]
    shape: _JohnsonSU

    def place(self, known: Floats) -> tuple[Floats, Floats]:
        return self.mean(known), np.clip(self.log_spread(known), *self.log_spread_range)


@dataclass(frozen=True)
class TriangularMap:
    """The table of known values has the rows 1, x0, z0, x1, z1, ... and a column a point."""

    conditionals: tuple[_Conditional, ...]

    @classmethod
    def fit(cls, draws: Floats, efficiency: float) -> "TriangularMap":
        """`efficiency` is the draws' effective sample size over their number."""
        known = np.ones((1 + 2 * draws.shape[1], len(draws)))
        known[1::2] = draws.T
        rows = known[[0, *range(1, len(known), 2)]]
        gram = rows @ rows.T
        conditionals = []
        rough = np.ones((2, min(len(known), 2 * _MAX_CURVED_DIMENSION), len(draws)), np.float32)
        for j, x in enumerate(known[1::2]):
            earlier = known[: 1 + 2 * j]
            if j < _MAX_CURVED_DIMENSION:
                new = np.s_[max(2 * j - 1, 0) : 2 * j + 1]
                rough[:, new] = known[new], np.square(known[new])
            conditional = _fit_conditional(x, earlier, rough, gram, efficiency * len(draws))
            mean, log_spread = conditional.place(earlier)
            known[2 + 2 * j] = conditional.shape.to_normal((x - mean) * np.exp(-log_spread))
            conditionals.append(conditional)
        return cls(tuple(conditionals))

    def to_normal(self, x: Floats) -> tuple[Floats, Floats]:
        known, log_det = self._fill(x, forward=True)
        stretched = known[2::2] / self._tail_width
        return self._tail_width * np.arcsinh(stretched).T, log_det - _log_stretch(stretched)

    def from_normal(self, z: Floats) -> tuple[Floats, Floats]:
        stretched = np.sinh(np.divide(z.T, self._tail_width, order="C"))
        known, log_det = self._fill(self._tail_width * stretched.T, forward=False)
        return known[1::2].T, log_det - _log_stretch(stretched)

    @property
    def _tail_width(self) -> float:
        """A last sinh stretches the tails, so that no rare point gets a huge ratio.

        It widens with the dimension, so that the misfit which it adds stays the same.
        """
        return _TAIL_WIDTH * len(self.conditionals) ** 0.25

    def _fill(self, points: Floats, forward: bool) -> tuple[Floats, Floats]:
        known = np.empty((1 + 2 * points.shape[1], len(points)))
        known[0], known[1 if forward else 2 :: 2] = 1, points.T
        log_det = np.zeros(len(points))
        for j, conditional in enumerate(self.conditionals):
            mean, log_spread = conditional.place(known)
            if forward:
                residual = (known[1 + 2 * j] - mean) * np.exp(-log_spread)
                known[2 + 2 * j] = conditional.shape.to_normal(residual)
            else:
                residual = conditional.shape.from_normal(known[2 + 2 * j])
                known[1 + 2 * j] = mean + np.exp(log_spread) * residual
            log_det += conditional.shape.log_slope(residual) - log_spread
        return known, log_det


def _log_stretch(sinh: Floats) -> Floats:
    """The log slope of sinh, summed over rows, from its values."""
    return 0.5 * np.log(math.prod(1 + row * row for row in sinh))


def _products(known: Floats, pairs: Ints) -> Floats:
    return known[pairs[:, 0]] * known[pairs[:, 1]]


def _fit_conditional(
    x: Floats, known: Floats, rough: Any, gram: Floats, n_effective: float
) -> _Conditional:
    """`rough` has the table and its squares in single precision, which does for a search."""
    mean, residual = _fit_linear(x, known, gram, n_effective)
    log_spread = constant = _Regression(np.zeros((1, 2), dtype=np.int64), np.zeros(1))
    if 1 < len(known) <= 2 * _MAX_CURVED_DIMENSION:
        is_z = np.arange(len(known)) % 2 == 0
        # One factor of every product is a normal score, so the mean grows no faster than x.
        curves = is_z[:, None] & (~is_z | np.triu(np.ones_like(is_z[:, None] & is_z)))
        curves[0] &= is_z
        curves[0, 0] = False
        # The spread follows each normal score and its square.
        funnels = (
            curves & is_z & (np.eye(len(known), dtype=bool) | (np.arange(len(known)) == 0)[:, None])
        )
        # The spread comes first, since a funnel's wide end would drown out the mean elsewhere.
        extend = partial(_extend, known, rough[:, : len(known)], n_effective)
        log_spread = extend(constant, _log_size(residual), funnels)
        linear = mean
        mean = extend(linear, x, curves, np.exp(-log_spread(known)))
        if mean is not linear:
            residual = x - mean(known)
            log_spread = extend(constant, _log_size(residual), funnels)

    fitted = log_spread(known)
    shape = _JohnsonSU.fit(residual * np.exp(-fitted), n_effective)
    return _Conditional(mean, log_spread, (fitted.min(), fitted.max()), shape)


def _log_size(residual: Floats) -> Floats:
    size = np.log(np.abs(residual) + 1e-3 * np.median(np.abs(residual)) + 1e-300)
    return size - size.mean()


def _fit_linear(
    x: Floats, known: Floats, gram: Floats, n_effective: float
) -> tuple[_Regression, Floats]:
    """Least squares on all earlier coordinates, dropped when it explains no more than chance."""
    rows = np.array([0, *range(1, len(known), 2)])
    normal_matrix = gram[: rows.size, : rows.size] + 1e-13 * x.size * np.eye(rows.size)
    weights = np.linalg.solve(normal_matrix, gram[: rows.size, rows.size])
    full = _Regression(np.column_stack([np.zeros_like(rows), rows]), weights)
    residual = x - full(known)
    if n_effective * np.log(x.var() / max(residual.var(), 1e-300)) > 2 * (rows.size - 1):
        return full, residual
    return _Regression(full.pairs[:1], np.array([x.mean()])), x - x.mean()


def _extend(
    known: Floats,
    rough: Any,
    n_effective: float,
    regression: _Regression,
    target: Floats,
    allowed: NDArray[np.bool_],
    weight: Floats | float = 1.0,
) -> _Regression:
    """Add products one at a time, for as long as the best of them stands out from chance."""
    threshold = (2 * np.log(allowed.sum()) + 6) * target.size / n_effective
    table, squares = rough
    step = 1 if allowed[:, 1::2].any() else 2  # past the columns that hold only x's
    for _ in range(_MAX_PRODUCTS):
        pull = (target - regression(known)) * np.square(weight)
        # A score test whose variance does not assume an even spread.
        pulled = table[::2] * (pull / (np.abs(pull).max() + 1e-300)).astype(np.float32)
        score = np.square(pulled @ table[::step].T)
        score /= np.square(pulled, out=pulled) @ squares[::step].T + 1e-30
        score[~allowed[::2, ::step]] = 0
        if not score.max() > threshold:
            break
        first, second = np.unravel_index(score.argmax(), score.shape)
        pairs = np.vstack([regression.pairs, [2 * first, step * second]])
        if (regression.pairs == pairs[-1]).all(axis=1).any():
            break
        columns = (_products(known, pairs) * weight).T
        regression = _Regression(pairs, np.linalg.lstsq(columns, target * weight)[0])
    return regression
