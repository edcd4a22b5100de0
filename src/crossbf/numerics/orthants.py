"""The probability that a normal vector lies in a cone, with a relative error however small it is.

References
----------
Genz and Bretz (2009). Computation of Multivariate Normal and t Probabilities. Springer.
Botev (2017). Journal of the Royal Statistical Society B 79, 125-148.
"""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri_exp

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

_MAX_SPLITS = 200
_NEWTON_STEPS = 40
_ZERO = 1e-9


def simple_cones(rows: Floats) -> list[Floats]:
    """Split the set where all `rows @ x > 0` into disjoint ones whose rows are independent.

    There are none if the rows contradict each other.
    """
    waiting = [rows]
    done: list[Floats] = []
    for _ in range(_MAX_SPLITS):
        if not waiting:
            return done
        rows = waiting.pop()
        ranks = (np.linalg.matrix_rank(rows[:count], _ZERO) for count in range(1, len(rows) + 1))
        last = next((i for i, rank in enumerate(ranks) if rank <= i), None)
        if last is None:
            done.append(rows)
            continue
        # These weights sum the rows to zero, so the positive ones balance the negative ones.
        weights = np.append(np.linalg.lstsq(rows[:last].T, rows[last])[0], -1)
        sides = np.flatnonzero(weights > _ZERO), np.flatnonzero(weights < -_ZERO)
        fewer = min(sides, key=len)
        if len(fewer) == 1:
            waiting.append(np.delete(rows, fewer, axis=0))  # the others imply it
        elif len(fewer):
            i, j = sides[0][0], sides[1][0]
            cut = weights[i] * rows[i] + weights[j] * rows[j]
            for replaced, sign in ((i, 1), (j, -1)):
                waiting.append(rows.copy())
                waiting[-1][replaced] = sign * cut
    raise InputError("its inequalities are too entangled. State fewer of them at once.")


def _hazard(x: Floats) -> Floats:
    return math.sqrt(2 / math.pi) / erfcx(x / math.sqrt(2))


def log_orthant(mean: Floats, root: Floats, uniform: Floats | None = None) -> Floats:
    """For each row, the log of an unbiased estimate that `mean + root @ z > 0` throughout.

    `root` is lower triangular. Each z is drawn in turn, by its column of `uniform`, from a normal
    that is shifted toward the cone. Without `uniform`, this is a smooth upper bound.
    """
    diagonal = np.diagonal(root, axis1=1, axis2=2)
    bound, unit_root, eye = -mean / diagonal, root / diagonal[:, :, None], np.eye(mean.shape[1])
    # The shifts that make the estimate flattest solve edge + coupling @ hazard(edge) = bound.
    coupling, edge = unit_root @ unit_root.mT - eye, bound.copy()
    active = np.arange(len(edge))
    for _ in range(_NEWTON_STEPS):
        at, tied = edge[active], coupling[active]
        hazard = _hazard(at)
        miss = at + (tied @ hazard[..., None])[..., 0] - bound[active]
        slope = np.clip(hazard * (hazard - at), 0, 1 - 1e-9)
        step = np.linalg.solve(eye + tied * slope[:, None, :], miss[..., None])[..., 0]
        edge[active] -= step
        if not (active := active[(np.abs(step) > 1e-5 * (1 + np.abs(at))).any(axis=1)]).size:
            break
    hazard = _hazard(edge)
    shift = (hazard[:, None, :] @ (unit_root - eye))[:, 0]

    z, total = shift + hazard, np.zeros(len(mean))
    for k in range(len(eye)):
        log_mass = log_ndtr(
            (unit_root[:, k, :k] * z[:, :k]).sum(axis=1) + shift[:, k] - bound[:, k]
        )
        if uniform is not None and k < len(eye) - 1:
            z[:, k] = shift[:, k] - ndtri_exp(log_mass + np.log(uniform[:, k]))
        total += log_mass + shift[:, k] * (shift[:, k] / 2 - z[:, k])
    return total
