"""A costly function of many sorted points, from its values at a few and a cubic between them."""

from collections.abc import Callable

import numpy as np

from crossbf.numerics.arrays import Floats, Ints

_FIRST_NODES = 13


def tabulate(function: Callable[[Ints], Floats], x: Floats, tolerance: float) -> Floats:
    """Return the function's rows at all of `x`, where `function` takes indices into `x`.

    A gap between computed rows is filled by interpolation once that has predicted the row in its
    middle to within `tolerance`. Otherwise it is halved, so jumps and infinities are found exactly.
    """
    known = np.unique(
        np.searchsorted(x, np.linspace(x[0], x[-1], _FIRST_NODES)).clip(max=x.size - 1)
    )
    first = function(known)
    values = np.full((x.size, first.shape[1]), np.nan)
    values[known], starts, ends = first, known[:-1], known[1:]
    while (is_open := ends - starts > 1).any():
        starts, ends = starts[is_open], ends[is_open]
        middles = (starts + ends) // 2
        predicted = _cubic(x, values, known, middles)
        values[middles], known = function(middles), np.union1d(known, middles)
        missed = ~np.isclose(predicted, values[middles], rtol=0, atol=tolerance).all(axis=1)
        starts, ends = (
            np.append(a[missed], b[missed]) for a, b in ((starts, middles), (middles, ends))
        )
    rest = np.setdiff1d(np.arange(x.size), known)
    values[rest] = _cubic(x, values, known, rest)
    if (beside_a_jump := rest[np.isnan(values[rest]).any(axis=1)]).size:
        values[beside_a_jump] = function(beside_a_jump)
    return values


def _cubic(x: Floats, values: Floats, known: Ints, wanted: Ints) -> Floats:
    """Interpolate through the four nearest known rows. If they are equal, so is the result.

    It is NaN where only some of them are infinite.
    """
    count = min(4, known.size)
    first = (np.searchsorted(known, wanted) - 2).clip(0, known.size - count)
    nodes = known[first[:, None] + np.arange(count)]
    with np.errstate(invalid="ignore", divide="ignore"):
        factors = (x[wanted, None, None] - x[nodes][:, None]) / (
            x[nodes][..., None] - x[nodes][:, None]
        )
        weights = np.where(np.eye(count, dtype=bool), 1, factors).prod(axis=2)
        interpolated = np.einsum("pn,pnc->pc", weights, values[nodes])
    interpolated[~np.isfinite(interpolated)] = np.nan
    at_first = values[nodes[:, 0]]
    return np.where((values[nodes] == at_first[:, None]).all(axis=1), at_first, interpolated)
