"""The fitted proposal: a map that takes each coordinate in turn to a normal, given those before it.

A coordinate's mean and log spread are regressions on the earlier ones, and what is left passes
through a Johnson SU map. That follows curved ridges, funnels, skew and heavy tails. Each piece is
kept only when the draws clearly support it, so in many dimensions the map falls back to a normal.

The regressions take their predictors from a table called `known`, of shape (1 + 2 d, points). Its
rows are 1, x0, z0, x1, z1 and so on: a constant, then each coordinate and its normal score.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from crossbf.numerics.arrays import Bools, Floats, Ints

# The rows of `known` that hold the coordinates, and those that hold their normal scores.
_X_ROWS, _Z_ROWS = np.s_[1::2], np.s_[2::2]
# The most products that a search adds to one regression.
_MAX_PRODUCTS = 6
# Later coordinates get only a linear mean, since the search grows with the square of their number.
_MAX_CURVED_DIMENSION = 64
# The log likelihood that a Johnson SU map must gain over a normal.
_LEAST_GAIN = 4.0
# With this width, in SDs, a Johnson SU map is linear to about eight digits.
_LINEAR_WIDTH = 1e4
# In one dimension, the normal score from which the tails are stretched.
_TAIL_WIDTH = 4.0
# Added where a logarithm or a quotient could meet an exact zero, in double and single precision.
_TINY, _TINY_SINGLE = 1e-300, 1e-30


@dataclass(frozen=True)
class _JohnsonSU:
    """The map `z = (asinh((residual - centre) / width) - mean) / sd`, for skew and heavy tails."""

    centre: float
    width: float
    mean: float
    sd: float

    @classmethod
    def around(cls, residual: Floats, centre: float, width: float) -> "_JohnsonSU":
        """The map with this centre and width that gives the residuals mean 0 and SD 1."""
        bent = np.arcsinh((residual - centre) / width)
        return cls(centre, width, bent.mean(), bent.std())

    @classmethod
    def fit(cls, residual: Floats, n_effective: float) -> "_JohnsonSU":
        """The map of greatest likelihood, or a linear one if that gains little."""
        centre, spread = residual.mean(), residual.std()
        standard = (residual - centre) / spread
        square = standard * standard
        skew, kurtosis = square @ standard / square.size, square @ square / square.size - 3
        linear = cls.around(residual, centre, _LINEAR_WIDTH * spread)
        # Half the Jarque-Bera statistic is about what a fit would gain, but for light tails, which
        # it cannot follow. A fit is tried from somewhat below the gain that it needs.
        expected_gain = n_effective * (skew**2 / 12 + np.maximum(kurtosis, 0) ** 2 / 48)
        if expected_gain < 0.75 * _LEAST_GAIN:
            return linear

        # The parameters are the centre and the log of the width, both in the residuals' SDs.
        best = minimize(
            _johnson_loss,
            [0.0, 0.5],
            args=(standard,),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-30, 30), (-4, 4)],
            tol=1e-6,
        )
        if -best.fun * n_effective < _LEAST_GAIN:
            return linear
        offset, log_width = best.x
        return cls.around(residual, centre + spread * offset, spread * np.exp(log_width))

    def to_normal(self, residual: Floats) -> Floats:
        return (np.arcsinh((residual - self.centre) / self.width) - self.mean) / self.sd

    def from_normal(self, z: Floats) -> Floats:
        return self.centre + self.width * np.sinh(self.mean + self.sd * z)

    def log_slope(self, residual: Floats) -> Floats:
        """The log of the derivative of `to_normal`."""
        return -np.log(self.sd) - 0.5 * np.log(self.width**2 + np.square(residual - self.centre))


def _johnson_loss(parameters: Floats, standard: Floats) -> tuple[float, Floats]:
    """What a Johnson SU map loses to a normal in mean log likelihood, and its gradient.

    The map's `mean` and `sd` are at their best.
    """
    centre, log_width = parameters
    width = np.exp(log_width)
    u = (standard - centre) / width
    bent, square = np.arcsinh(u), 1 + u * u
    bent -= bent.mean()
    variance = np.mean(bent * bent)
    slope = bent / (variance * np.sqrt(square)) + u / square
    value = 0.5 * np.log(variance) + log_width + 0.5 * np.log(square).mean()
    return value, np.array([-slope.mean() / width, 1 - np.mean(slope * u)])


@dataclass(frozen=True)
class _Polynomial:
    """A weighted sum of products of two rows of `known`.

    `pairs` has the rows' indices, with shape (terms, 2). The first term is the constant, (0, 0).
    """

    pairs: Ints
    weights: Floats

    def __call__(self, known: Floats) -> Floats:
        # Past the constant, most terms are the x's alone, which need no copy of their rows.
        is_x = (self.pairs[:, 0] == 0) & (self.pairs[:, 1] % 2 == 1)
        others = ~is_x & self.pairs.any(axis=1)
        total = self.weights[0] + self.weights[others] @ _products(known, self.pairs[others])
        if is_x.any():
            slopes = np.bincount(self.pairs[is_x, 1] // 2, self.weights[is_x])
            total += slopes @ known[_X_ROWS][: slopes.size]
        return total


@dataclass(frozen=True)
class _Coordinate:
    """The distribution of one coordinate, given the earlier ones.

    Its log spread is kept within the range that it had among the draws.
    """

    mean: _Polynomial
    log_spread: _Polynomial
    log_spread_range: tuple[float, float]
    shape: _JohnsonSU

    def mean_and_log_spread(self, known: Floats) -> tuple[Floats, Floats]:
        return self.mean(known), np.clip(self.log_spread(known), *self.log_spread_range)


@dataclass(frozen=True)
class TriangularMap:
    """A `Transport` with one conditional distribution for each coordinate."""

    conditionals: tuple[_Coordinate, ...]

    @classmethod
    def fit(cls, draws: Floats, efficiency: float) -> "TriangularMap":
        """Fit the map to standardised draws, of shape (draws, dimensions).

        `efficiency` is their effective sample size over their number.
        """
        n_draws, dimensions = draws.shape
        known = np.ones((1 + 2 * dimensions, n_draws))
        known[_X_ROWS] = draws.T
        constant_and_x = known[_linear_rows(known)]
        gram = constant_and_x @ constant_and_x.T
        # The table and its squares in single precision, which does for a search and is quicker.
        single = np.ones((2, min(len(known), 2 * _MAX_CURVED_DIMENSION), n_draws), np.float32)
        conditionals = []
        for j, x in enumerate(known[_X_ROWS]):
            earlier = known[: 1 + 2 * j]
            if j < _MAX_CURVED_DIMENSION:
                newest = np.s_[max(2 * j - 1, 0) : 2 * j + 1]
                single[:, newest] = known[newest], np.square(known[newest])
            conditional = _fit_conditional(x, earlier, single, gram, efficiency * n_draws)
            mean, log_spread = conditional.mean_and_log_spread(earlier)
            known[_Z_ROWS][j] = conditional.shape.to_normal((x - mean) * np.exp(-log_spread))
            conditionals.append(conditional)
        return cls(tuple(conditionals))

    def to_normal(self, x: Floats) -> tuple[Floats, Floats]:
        known, log_det = self._fill(x, forward=True)
        stretched = known[_Z_ROWS] / self._tail_width
        return self._tail_width * np.arcsinh(stretched).T, log_det - _log_stretch(stretched)

    def from_normal(self, z: Floats) -> tuple[Floats, Floats]:
        stretched = np.sinh(np.divide(z.T, self._tail_width, order="C"))
        known, log_det = self._fill(self._tail_width * stretched.T, forward=False)
        return known[_X_ROWS].T, log_det - _log_stretch(stretched)

    @property
    def _tail_width(self) -> float:
        """The width of a last sinh, which stretches the tails so that no point gets a huge ratio.

        Each dimension's misfit falls as the width's fourth power, so their sum stays the same.
        """
        return _TAIL_WIDTH * len(self.conditionals) ** 0.25

    def _fill(self, points: Floats, forward: bool) -> tuple[Floats, Floats]:
        """Complete `known` from the x's or, if not `forward`, the z's. Also give log |dz/dx|."""
        known = np.empty((1 + 2 * points.shape[1], len(points)))
        known[0] = 1
        known[_X_ROWS if forward else _Z_ROWS] = points.T
        x, z, log_det = known[_X_ROWS], known[_Z_ROWS], np.zeros(len(points))
        for j, conditional in enumerate(self.conditionals):
            mean, log_spread = conditional.mean_and_log_spread(known)
            if forward:
                residual = (x[j] - mean) * np.exp(-log_spread)
                z[j] = conditional.shape.to_normal(residual)
            else:
                residual = conditional.shape.from_normal(z[j])
                x[j] = mean + np.exp(log_spread) * residual
            log_det += conditional.shape.log_slope(residual) - log_spread
        return known, log_det


def _log_stretch(sinh: Floats) -> Floats:
    """The log slope of sinh, summed over dimensions, from its (dimensions, points) values."""
    return 0.5 * np.log(math.prod(1 + row * row for row in sinh))


def _linear_rows(known: Floats) -> Ints:
    """The indices of the constant and of the coordinates."""
    return np.array([0, *range(1, len(known), 2)])


def _products(known: Floats, pairs: Ints) -> Floats:
    return known[pairs[:, 0]] * known[pairs[:, 1]]


def _fit_conditional(
    x: Floats, known: Floats, single: NDArray[np.float32], gram: Floats, n_effective: float
) -> _Coordinate:
    """Fit one coordinate to the rows that are `known` before it."""
    linear, residual = _fit_linear(x, known, gram, n_effective)
    constant = _Polynomial(np.zeros((1, 2), dtype=np.int64), np.zeros(1))
    mean, log_spread = linear, constant
    if 1 < len(known) <= 2 * _MAX_CURVED_DIMENSION:
        for_mean, for_spread = _candidate_products(len(known))
        extend = partial(_add_products, known, single[:, : len(known)], n_effective)
        # The spread comes first, since a funnel's wide end would drown out the mean elsewhere.
        log_spread = extend(constant, _log_size(residual), for_spread)
        mean = extend(linear, x, for_mean, np.exp(-log_spread(known)))
        if mean is not linear:
            residual = x - mean(known)
            log_spread = extend(constant, _log_size(residual), for_spread)

    fitted = log_spread(known)
    shape = _JohnsonSU.fit(residual * np.exp(-fitted), n_effective)
    return _Coordinate(mean, log_spread, (fitted.min(), fitted.max()), shape)


def _candidate_products(n_rows: int) -> tuple[Bools, Bools]:
    """Mark the pairs of rows whose product may enter a mean, and those for a log spread.

    One factor is always a normal score, so that the mean grows no faster than x. The spread
    follows only each score and its square.
    """
    first, second = np.ogrid[:n_rows, :n_rows]
    first_is_z, second_is_z = (first > 0) & (first % 2 == 0), (second > 0) & (second % 2 == 0)
    z_alone = (first == 0) & second_is_z
    z_by_x = first_is_z & (second % 2 == 1)
    z_by_z = first_is_z & second_is_z & (first <= second)
    return z_alone | z_by_x | z_by_z, z_alone | (z_by_z & (first == second))


def _log_size(residual: Floats) -> Floats:
    """The centred log of each residual's size. A small floor keeps a near zero from dominating."""
    size = np.log(np.abs(residual) + 1e-3 * np.median(np.abs(residual)) + _TINY)
    return size - size.mean()


def _fit_linear(
    x: Floats, known: Floats, gram: Floats, n_effective: float
) -> tuple[_Polynomial, Floats]:
    """Least squares on all earlier coordinates, or on none if AIC prefers that; and residuals."""
    rows = _linear_rows(known)
    ridge = 1e-13 * x.size * np.eye(rows.size)  # for coordinates that follow from others
    weights = np.linalg.solve(gram[: rows.size, : rows.size] + ridge, gram[: rows.size, rows.size])
    full = _Polynomial(np.column_stack([np.zeros_like(rows), rows]), weights)
    residual = x - full(known)
    deviance_explained = n_effective * np.log(x.var() / max(residual.var(), _TINY))
    if deviance_explained > 2 * (rows.size - 1):
        return full, residual
    return _Polynomial(full.pairs[:1], np.array([x.mean()])), x - x.mean()


def _add_products(
    known: Floats,
    single: NDArray[np.float32],
    n_effective: float,
    regression: _Polynomial,
    target: Floats,
    candidates: Bools,
    weight: Floats | float = 1.0,
) -> _Polynomial:
    """Add products one at a time, for as long as the best of them stands out from chance."""
    # The largest of m chi-squares is about 2 log m. Chance exceeds that by 6 about once in 100.
    threshold = (2 * np.log(candidates.sum()) + 6) * target.size / n_effective
    table, squares = single
    # A product's first factor is never an x. If its second is not either, skip those rows too.
    stride = 1 if candidates[:, _X_ROWS].any() else 2
    for _ in range(_MAX_PRODUCTS):
        residual = (target - regression(known)) * np.square(weight)
        scaled = table[::2] * (residual / (np.abs(residual).max() + _TINY)).astype(np.float32)
        # A score test whose variance does not assume an even spread.
        score = np.square(scaled @ table[::stride].T)
        score /= np.square(scaled, out=scaled) @ squares[::stride].T + _TINY_SINGLE
        score[~candidates[::2, ::stride]] = 0
        if not score.max() > threshold:
            break
        first, second = np.unravel_index(score.argmax(), score.shape)
        best = [2 * first, stride * second]
        if (regression.pairs == best).all(axis=1).any():
            break
        pairs = np.vstack([regression.pairs, best])
        columns = (_products(known, pairs) * weight).T
        regression = _Polynomial(pairs, np.linalg.lstsq(columns, target * weight)[0])
    return regression
