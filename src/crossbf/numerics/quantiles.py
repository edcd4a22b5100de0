"""Many one-dimensional densities as tables, each of which carries a normal to its density."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from crossbf.numerics.arrays import LOG_2PI, Floats, Ints

_STEP, _REACH = 1 / 16, 6.25
SCORES = np.arange(-_REACH, _REACH + _STEP / 2, _STEP)
_DEPTH = 23.0
_ZOOMS, _FINE = (48, 48), 256


def on_a_grid(
    log_density: Callable[[Floats], Floats], lower: Floats, upper: Floats
) -> tuple[Floats, Floats]:
    """Even points over each row's mass, and the values of `log_density` at them."""
    rows = np.arange(len(lower))
    for count in _ZOOMS:
        x = np.linspace(lower, upper, count, axis=1)
        values = log_density(x)
        matters = values > values.max(axis=1, keepdims=True) - _DEPTH
        lower = x[rows, np.maximum(matters.argmax(axis=1) - 1, 0)]
        upper = x[rows, np.minimum(count - matters[:, ::-1].argmax(axis=1), count - 1)]
    x = np.linspace(lower, upper, _FINE, axis=1)
    return x, log_density(x)


def tabulated(x: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each row's log integral, and its quantiles at `SCORES`."""
    peak = values.max(axis=1, keepdims=True)
    mass = np.exp(np.maximum(values - peak, -2 * _DEPTH))
    total = mass.sum(axis=1, keepdims=True)
    below, above = mass.cumsum(axis=1), mass[:, ::-1].cumsum(axis=1)[:, ::-1]
    scores = ndtri((np.minimum(below, above) - mass / 2) / total) * np.where(below < above, 1, -1)
    # The last term keeps each table rising, so that it has a density.
    quantiles = [np.interp(SCORES, *row) + 1e-7 * SCORES for row in zip(scores, x, strict=True)]
    return (peak[:, 0] + np.log(total[:, 0] * (x[:, 1] - x[:, 0]))), np.array(quantiles)


def carried(
    tables: Floats, rows: Ints, z: Floats, beyond: Floats | None = None
) -> tuple[Floats, Floats]:
    """Points for the normal scores `z`, with their log density.

    A point's table is that of its row, or lies the fraction `beyond` toward the next row's.
    """
    place = (z + _REACH) / _STEP
    cell = np.clip(place.astype(np.int64), 0, SCORES.size - 2)
    low, high = tables[rows, cell], tables[rows, cell + 1]
    if beyond is not None:
        low = low + beyond * (tables[rows + 1, cell] - low)
        high = high + beyond * (tables[rows + 1, cell + 1] - high)
    log_density = -0.5 * (z * z + LOG_2PI) - np.log((high - low) / _STEP)
    return low + (place - cell) * (high - low), log_density


def between_nodes(nodes: Floats, values: Floats, x: Floats) -> Floats:
    """The cubic through the four nearest of evenly spaced nodes. It needs no setting up."""
    place = (x - nodes[0]) / (nodes[1] - nodes[0])
    i = np.minimum(np.maximum(place.astype(np.int64), 1), nodes.size - 3)
    t, (a, b, c, d) = place - i, (values[i + shift] for shift in (-1, 0, 1, 2))
    return b + t * (c - b + (t - 1) * ((a - 2 * b + c) / 2 + (t + 1) * (d - a + 3 * (b - c)) / 6))
