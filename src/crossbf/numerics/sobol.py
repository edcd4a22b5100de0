"""Randomised Sobol points, in independent copies whose spread gives an estimate's error."""

from functools import cache

import numpy as np

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints

COPIES = 16
MAX_DIMENSIONS = 21_201  # of the direction numbers that SciPy has
# A coordinate is a whole number of this many bits, until it is scaled to the unit interval.
_BITS = 30
# Integrals in up to this many dimensions share a sequence. A five-factor design needs them all.
_SHARED_AXES = 64
# The spread of so few copies is itself uncertain: Student's 97.7% point, over the normal's 2.
_SMALL_SAMPLE_FACTOR = 1.1


def too_many_dimensions(who_has: str) -> InputError:
    """The error for too large a model. `who_has` is a phrase such as "The draws have 30,000"."""
    return InputError(
        f"{who_has} parameters, and bridge sampling takes at most {MAX_DIMENSIONS:,}. "
        "Integrate some out, such as normal random effects."
    )


class SobolCopies:
    """One scrambled sequence under several random digital shifts."""

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        from scipy.stats import qmc  # 0.9 s to import, and most exact results never need it

        self.dimension, self.rng = dimension, rng
        self._engine = qmc.Sobol(dimension, bits=_BITS, rng=rng)
        self._shifts = rng.integers(2**_BITS, size=(COPIES, 1, dimension))

    def take(self, count: int) -> Floats:
        """The next points of every copy, of shape (copies, count, dimension)."""
        digits = (self._engine.random(count) * 2**_BITS).astype(np.int64)
        return _shifted(digits, self._shifts)


class SharedSobol:
    """The same for one of many integrals, which all share a sequence that is slow to set up."""

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        self.dimension, self.rng = dimension, rng
        self._shifts, self._taken = rng.integers(2**_BITS, size=(COPIES, 1, dimension)), 0

    def take(self, count: int) -> Floats:
        """The next points of every copy, of shape (copies, count, dimension)."""
        dimension, start, self._taken = self.dimension, self._taken, self._taken + count
        sequence = _shared_digits(max(dimension, _SHARED_AXES), int(self._taken - 1).bit_length())
        return _shifted(sequence[start : self._taken, :dimension], self._shifts)


def relative_error(estimates: Floats) -> float:
    """The standard error of the mean of the copies' estimates, over that mean."""
    return standard_error(estimates / estimates.mean())


def standard_error(estimates: Floats) -> float:
    """That of the mean of the copies' estimates."""
    return float(_SMALL_SAMPLE_FACTOR * estimates.std(ddof=1) / np.sqrt(COPIES))


@cache
def _shared_digits(dimension: int, log2_count: int) -> Ints:
    from scipy.stats import qmc

    points = qmc.Sobol(dimension, bits=_BITS, rng=0).random_base2(log2_count)
    return (points * 2**_BITS).astype(np.int32)


def _shifted(digits: Ints, shifts: Ints) -> Floats:
    """Apply digital shifts. A point is the middle of its cell, and so is never 0 or 1."""
    return ((digits ^ shifts) + 0.5) / 2**_BITS
