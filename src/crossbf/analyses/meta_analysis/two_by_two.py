"""Each study's effect and error from its 2 x 2 table, also where events are rare.

The usual effect of a sparse table needs a half in every cell, and its variance depends on how its
few events fell. Both bias a pooled effect. So the effect is linearised around fitted counts: those
of a common odds ratio for a sparse table, and the observed ones for a full table. That is a step
of Fisher scoring, and for full tables it gives the usual effect.

Counts have the shape (2 groups, meta-analyses, studies).
"""

import numpy as np

from crossbf.checks.robust.rules import FULL_TABLE
from crossbf.engines.meta_analysis import Studies
from crossbf.numerics.arrays import Floats

# A table without events is fitted with so few, which leaves it a finite error and no weight.
_NEXT_TO_NONE = 0.01
SPARSE_TABLES = (
    "Tables with few events were pooled by linearising their likelihood at the counts that the "
    "studies together predict, and not by adding a half to each cell."
)


def studies_of_tables(events: Floats, sizes: Floats, measure: str) -> Studies:
    """Return the first group against the second, and any usual values that differ as `shown`."""
    half = 0.5 * ((events == 0) | (events == sizes)).any(axis=0)
    usual = (events + half) / (sizes + 2 * half)
    shown = _linearised(usual, usual, sizes + 2 * half, measure)

    in_all = sizes.sum(axis=0)
    rarer = np.minimum(events.sum(axis=0), in_all - events.sum(axis=0))
    fullness = np.minimum(rarer * sizes.min(axis=0) / in_all / FULL_TABLE, 1) ** 2
    if (fullness == 1).all():
        return shown
    if measure == "difference":  # a study without events still says that it is small
        common = _risks_of_sparse_tables(events, sizes, 1 - fullness)
    else:
        common = _risks_under(_mantel_haenszel(events, sizes), events, sizes)
    events, sizes = events + fullness * half, sizes + 2 * fullness * half
    fitted = fullness * events / sizes + (1 - fullness) * common
    pooled = _linearised(events / sizes, fitted, sizes, measure)
    return Studies(pooled.effects, pooled.errors, shown=shown)


def _linearised(observed: Floats, fitted: Floats, sizes: Floats, measure: str) -> Studies:
    """The effects of the `observed` risks, by the measure's tangent at the `fitted` ones."""
    if measure == "log_odds_ratio":
        value, slope = np.log(fitted / (1 - fitted)), 1 / (fitted * (1 - fitted))
    elif measure == "log_risk_ratio":
        value, slope = np.log(fitted), 1 / fitted
    else:
        value, slope = fitted, np.ones_like(fitted)
    first, second = value + slope * (observed - fitted)
    return Studies(first - second, np.sqrt((slope**2 * fitted * (1 - fitted) / sizes).sum(axis=0)))


def _mantel_haenszel(events: Floats, sizes: Floats) -> Floats:
    """The common odds ratio. Half an event in all keeps it finite if a group has none."""
    products = events * (sizes - events)[::-1] / sizes.sum(axis=0)
    first, second = products.sum(axis=-1, keepdims=True) + 0.25
    return first / second


def _risks_under(odds_ratio: Floats, events: Floats, sizes: Floats) -> Floats:
    """The two groups' risks that have this odds ratio, and give each table its total of events."""
    n1, n2 = sizes
    total = np.clip(events.sum(axis=0), _NEXT_TO_NONE, n1 + n2 - _NEXT_TO_NONE)
    linear = n2 - total + odds_ratio * (n1 + total)
    constant = odds_ratio * n1 * total
    in_first = 2 * constant / (linear + np.sqrt(linear**2 - 4 * (odds_ratio - 1) * constant))
    return np.array([in_first, total - in_first]) / sizes


def _risks_of_sparse_tables(events: Floats, sizes: Floats, sparseness: Floats) -> Floats:
    """Each group's risk over all tables, weighted by how sparse they are."""
    n_events, n_cases = ((sparseness * n).sum(axis=-1, keepdims=True) for n in (events, sizes))
    return (n_events + 0.5) / (n_cases + 1)
