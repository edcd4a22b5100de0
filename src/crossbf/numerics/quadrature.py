"""Many one-dimensional integrals at once, in log space.

On a smooth integrand that vanishes at both ends, the trapezoid rule converges geometrically.
The step is halved until the result stops changing, and each halving visits only the cells that
hold mass, so a narrow peak in a wide range costs no more than a broad one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossbf.numerics.arrays import Floats, Ints

LogIntegrand = Callable[[Floats, Ints], Floats]

# Halving the step squares the error, so an inner integral that moved this little is exact.
INNER_TOLERANCE = 3e-7
_FIRST_CELLS = 32
_MAX_HALVINGS = 60
_NEGLIGIBLE = 33.0
_ROUNDING = 1e-14
_ROWS_AT_ONCE = 400
_REACH = 3.2


def log_integrate(
    log_integrand: LogIntegrand, lower: ArrayLike, upper: ArrayLike, tolerance: float = 1e-9
) -> tuple[Floats, Floats]:
    """Return the log of each row's integral, and how far the last halving moved it.

    `log_integrand(x, row)` gets points with the row that each belongs to. It returns a value a
    point, or a column for each of several integrands that share the points.
    """
    start, end = np.broadcast_arrays(np.atleast_1d(lower), np.atleast_1d(upper))
    batches = np.array_split(np.arange(start.size), -(-start.size // _ROWS_AT_ONCE))
    parts = [_refine(log_integrand, rows, start[rows], end[rows], tolerance) for rows in batches]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def log_integrate_pieces(log_integrand: LogIntegrand, edges: Floats) -> tuple[Floats, Floats]:
    """As `log_integrate`, between each row's sorted `edges`, where the integrand need not vanish.

    Points crowd toward each edge, by the tanh-sinh rule, so a peak there is never missed.
    """
    rows, piece = np.nonzero(np.diff(edges) > 0)
    start, end = edges[rows, piece], edges[rows, piece + 1]

    def integrand(u: Floats, i: Ints) -> Floats:
        nearness = np.pi * np.sinh(np.abs(u))
        gap = (end[i] - start[i]) / (1 + np.exp(nearness))
        log_slope = np.log(gap * np.pi * np.cosh(u)) - np.log1p(np.exp(-nearness))
        return log_integrand(np.where(u < 0, start[i] + gap, end[i] - gap), rows[i]) + log_slope

    parts, errors = log_integrate(integrand, np.full(rows.size, -_REACH), _REACH, INNER_TOLERANCE)
    first = np.searchsorted(rows, np.arange(len(edges)))
    total = np.logaddexp.reduceat(parts, first)
    return total, np.add.reduceat(errors * np.exp(parts - total[rows]), first)


def _refine(
    log_integrand: LogIntegrand, rows: Ints, lower: Floats, upper: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    step = (upper - lower) / _FIRST_CELLS
    row, cell = np.divmod(np.arange(rows.size * _FIRST_CELLS), _FIRST_CELLS)
    first = log_integrand(lower[row] + cell * step[row], rows[row])
    # The error is about the square of the tolerance, and what is left out must be less.
    negligible = min(3 - 2 * np.log(tolerance), _NEGLIGIBLE)
    _, total, _, live = _sum_by_row(first, row, step, negligible)
    error = np.full_like(total, np.inf)
    row, cell = row[live], cell[live]

    for _ in range(_MAX_HALVINGS):
        values = log_integrand(lower[row] + (cell + 0.5) * step[row], rows[row])
        active, midpoints, width, live = _sum_by_row(values, row, step, negligible)
        halved = np.logaddexp(total[active], midpoints) - np.log(2)
        error[active] = np.abs(halved - total[active])
        total[active] = halved

        # Two rules can agree by chance around a peak that neither resolves. At the other extreme,
        # what still changes with dozens of points across the peak is rounding.
        settled = ((error[active] < tolerance) & (width > 1.5)) | (width > 60)
        finished = np.zeros(rows.size, dtype=bool)
        finished[active] = settled.all(axis=1)
        live &= ~finished[row]
        if not live.any():
            break
        row, cell = np.repeat(row[live], 2), (2 * cell[live, None] + [0, 1]).ravel()
        step = step / 2
    error += _ROUNDING * (100 + np.abs(total))
    shape = (rows.size, *first.shape[1:])
    return total.reshape(shape), error.reshape(shape)


def _sum_by_row(
    values: Floats, row: Ints, step: Floats, negligible: float
) -> tuple[Ints, Floats, Floats, NDArray[np.bool_]]:
    """The rows present, their log sums, their peaks' widths in points, and the points to refine."""
    values = values.reshape(row.size, -1)
    starts = np.flatnonzero(np.diff(row, prepend=-1))
    peak = np.maximum.reduceat(values, starts)
    depth = values - np.repeat(peak, np.diff(starts, append=row.size), axis=0)
    matters = (depth > -negligible).any(axis=1)
    width = np.add.reduceat(np.exp(depth, out=depth), starts)

    # A peak may hide on either side of the highest point.
    live = matters.copy()
    live[1:] |= matters[:-1]
    live[:-1] |= matters[1:]
    active = row[starts]
    return active, peak + np.log(width * step[active, None]), width, live
