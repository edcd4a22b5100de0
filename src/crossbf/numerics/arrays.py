"""Array types, and the arithmetic that several integrals share."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy  # which loads scipy.special on first use: many jobs never need it
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# A log value and its error.
Value = tuple[float, float]
# Takes points of shape (points, dimensions), and returns a value for each.
LogDensity = Callable[[Floats], Floats]
LOG_2PI = float(np.log(2 * np.pi))
# The probabilities of a posterior's median, and of the ends of its central 95% interval.
MEDIAN_AND_INTERVAL = (0.5, 0.025, 0.975)


def log_sum(values: ArrayLike, errors: ArrayLike) -> tuple[Floats, Floats]:
    """Add log values along their first axis. Each one's error counts by its share of the sum."""
    total = np.logaddexp.reduce(values)
    shares = np.exp(np.subtract(values, total))
    return total, (shares * np.asarray(errors, dtype=float)).sum(axis=0)


def log_average(*terms: tuple[ArrayLike, ArrayLike]) -> tuple[Floats, Floats]:
    """The log of the mean of some terms, each of which is log values and their errors."""
    total, error = log_sum(*zip(*terms, strict=True))
    return total - math.log(len(terms)), error


def log_total(terms: Iterable[Value]) -> Value:
    """The log of a sum, with an error that allows for its terms' errors having the same sign."""
    total, error = log_sum(*zip(*terms, strict=True))
    return float(total), float(error)


def log_quotient(numerator: Value, denominator: Value) -> Value:
    """The log of one value over another, whose errors are independent."""
    return float(numerator[0] - denominator[0]), math.hypot(numerator[1], denominator[1])


def log_normal_mass(lower: ArrayLike, upper: ArrayLike) -> Floats:
    """The log of the standard normal's mass between two points, accurate in both tails."""
    # Mirror into the left tail, where the CDF is small and keeps its digits.
    near = scipy.special.log_ndtr(np.minimum(upper, np.negative(lower)))
    far = scipy.special.log_ndtr(np.minimum(lower, np.negative(upper)))
    with np.errstate(divide="ignore"):
        return near + np.log(-np.expm1(far - near))


def standardise(values: Floats) -> tuple[Floats, float, float]:
    """Return `(values - centre) / unit` with mean 0 and SD 1, then the centre and the unit."""
    # Dividing by a power of two is exact, and keeps the squares of 1e200 or 1e-200 finite.
    _, exponent = np.frexp(np.abs(values).max())
    magnitude = np.ldexp(1.0, int(exponent) - 1)
    scaled = values / magnitude
    centre = scaled.mean()
    unit = (scaled - centre).std(ddof=1)
    return (scaled - centre) / unit, float(centre * magnitude), float(unit * magnitude)


def standard_columns(columns: Floats) -> Floats:
    """Standardise each column of a (rows, columns) array. A constant one becomes zeros."""
    standard = np.zeros(columns.shape)
    for j, column in enumerate(columns.T):
        if column.size and np.ptp(column):
            standard[:, j], _, _ = standardise(column)
    return standard


def saturating_exp(log_value: Any) -> Any:
    """`exp` of a number or an array, which is infinite without a warning past a double's range."""
    with np.errstate(over="ignore"):
        value = np.exp(log_value)
    return value if value.ndim else float(value)


def diagonals(matrices: Floats) -> Floats:
    """The diagonals of a stack of matrices: from shape (..., k, k) to (..., k)."""
    return np.diagonal(matrices, axis1=-2, axis2=-1)
