"""Randomised Sobol points, in independent copies whose spread gives an estimate's error."""

from functools import cache

import numpy as np

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints

COPIES = 16
MAX_DIMENSIONS = 21_201  # of the direction numbers that SciPy has
_BITS = 30
_SHARED_AXES = 64
# The spread of so few copies is itself uncertain: Student's 97.7% point, over the normal's 2.
_SMALL_SAMPLE_FACTOR = 1.1


def too_many_dimensions(who_has: str) -> InputError:
    return InputError(
        f"{who_has} parameters, and bridge sampling takes at most {MAX_DIMENSIONS:,}. "
        "Integrate some out, such as normal random effects."
    )


class SobolCopies:
    """One scrambled sequence under several random digital shifts."""

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        from scipy.stats import qmc  # 0.9 s to import, and most exact results never need it

        self._engine = qmc.Sobol(dimension, bits=_BITS, rng=rng)
        self._shifts = rng.integers(2**_BITS, size=(COPIES, 1, dimension))

    def take(self, count: int) -> Floats:
        """The next `count` points of every copy, inside the open unit cube: (copy, point, axis)."""
        digits = (self._engine.random(count) * 2**_BITS).astype(np.int64)
        return ((digits ^ self._shifts) + 0.5) / 2**_BITS


@cache
def _digits(log_count: int) -> Ints:
    from scipy.stats import qmc

    return (qmc.Sobol(_SHARED_AXES, bits=_BITS, rng=0).random_base2(log_count) * 2**_BITS).astype(
        np.int32
    )


def shared_points(dimension: int, rng: np.random.Generator, start: int, count: int) -> Floats:
    """As `SobolCopies.take`, for thousands of integrals: only the shifts are each one's own."""
    digits = _digits(int(start + count - 1).bit_length())[start : start + count, :dimension]
    return ((digits ^ rng.integers(2**_BITS, size=(COPIES, 1, dimension))) + 0.5) / 2**_BITS


def relative_error(estimates: Floats) -> float:
    """The standard error of the mean of the copies' estimates, over that mean."""
    return float(_SMALL_SAMPLE_FACTOR * estimates.std(ddof=1) / estimates.mean() / np.sqrt(COPIES))
