"""Checks on the arguments of public functions. Each error names its argument."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats


def numeric_sample(values: Any, argument: str) -> Floats:
    """Convert a sample to a one-dimensional array of floats, with NaN where a value is missing."""
    array = np.asarray(values if hasattr(values, "dtype") else np.array(values, dtype=object))
    if array.ndim != 1:
        raise InputError(f"{argument} must be a one-dimensional sequence of numbers.")
    if array.dtype.kind not in "biuf":
        missing = pd.isna(array)
        for value in array[~missing]:
            if array.dtype.kind != "O" or not _is_number(value):
                raise InputError(f"{argument} must hold numbers, but holds {str(value)!r}.")
        array = np.where(missing, np.nan, array.astype(object))
    array = array.astype(float)
    if np.ma.isMaskedArray(values):
        array[np.ma.getmaskarray(values)] = np.nan
    if np.isinf(array).any():
        position = int(np.isinf(array).argmax()) + 1
        raise InputError(f"{argument} holds an infinite value, at position {position}.")
    if np.isnan(array).all():
        raise InputError(f"{argument} is empty: it has no observations.")
    return array


def _is_number(value: object) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, str | bytes)


def finite_number(value: object, argument: str) -> float:
    """The value as a float. It must be a finite number, and not True or False."""
    if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
        raise InputError(f"{argument} must be a finite number; got {value!r}.")
    return float(value)


def positive_number(value: object, argument: str) -> float:
    """The value as a float. It must be finite and above zero."""
    if (number := finite_number(value, argument)) <= 0:
        raise InputError(f"{argument} must be greater than zero; got {value!r}.")
    return number


def bounded_array(values: ArrayLike, argument: str, limit: float) -> Floats:
    """The values as floats, in any shape. None may be larger in size than `limit`."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not array.size or not (np.abs(array) <= limit).all():
        raise InputError(f"{argument} must hold finite numbers, up to {limit:g} in size.")
    return array.astype(float)


def whole_number(value: object, argument: str, minimum: int, maximum: int) -> int:
    """The value as an int. It must be whole, and may equal either limit."""
    number = finite_number(value, argument)
    if not number.is_integer() or not minimum <= number <= maximum:
        raise InputError(
            f"{argument} must be a whole number from {minimum:,} to {maximum:,}; got {value!r}."
        )
    return int(number)


def interval(ends: Iterable[float], argument: str) -> tuple[float, float]:
    """The lower and the upper end of an interval. Either may be infinite."""
    try:
        lower, upper = (float(end) for end in ends)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must be two numbers; got {ends!r}.") from None
    if not lower < upper:
        raise InputError(f"{argument} must have its lower end first; got {ends!r}.")
    return lower, upper


def is_rounding_noise(spread: float, values: Floats) -> bool:
    """Whether a standard deviation is no more than the rounding of `values` would leave."""
    return bool(spread <= 4 * np.finfo(float).eps * np.abs(values).max())


def seeded(seed: int | None, argument: str) -> np.random.Generator:
    """Make a generator from a user's seed. `argument` names that seed in a message."""
    return np.random.default_rng(None if seed is None else whole_number(seed, argument, 0, 2**63))
