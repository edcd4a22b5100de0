"""Differences of two shares, and the fit of several to given ones, under Dirichlet priors.

`shapes` are a Dirichlet's parameters: the counts plus the prior's concentration.
"""

import math

import numpy as np
from scipy.special import betainc, betaincinv, betaln, gammaln, xlog1py, xlogy

from crossbf.engines.effect_size import EffectSize
from crossbf.model.priors import Region
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats, Ints, Value
from crossbf.numerics.quadrature import log_integrate_pieces

# Two independent shares are crossed at so many quantiles each, for 0.1% of an interval's width.
_QUANTILES = (np.arange(500) + 0.5) / 500
# A smaller tail is about to underflow. Its leading term is then good to this error.
_SMALLEST_TAIL, _ERROR_OF_LEADING_TERM = 1e-280, 2e-3


def log_bf_of_fit(counts: Floats, chances: Floats) -> Value:
    """The log Bayes factor for uniform Dirichlet chances against given ones, and its rounding."""
    total = counts.sum() + counts.size
    free = gammaln(counts + 1).sum() - gammaln(total) + gammaln(counts.size)
    rounding = 8 * np.finfo(float).eps * (1 + total * math.log(total))
    return float(free - counts @ np.log(chances)), float(rounding)


def _summary(values: Floats) -> EffectSize:
    return EffectSize(*np.quantile(values, MEDIAN_AND_INTERVAL).tolist())


def risk_difference(shapes: Floats) -> EffectSize:
    """Estimate the first row's share of the first column minus the second row's."""
    first, second = (betaincinv(*row, _QUANTILES) for row in shapes)
    return _summary(first[:, None] - second)


def paired_difference(shapes: Floats) -> EffectSize:
    """Estimate a 2 x 2 table's share of its first row minus its share of its first column."""
    (same, down), (up, also_same) = shapes
    changed = betaincinv(down + up, same + also_same, _QUANTILES)
    return _summary(changed[:, None] * (2 * betaincinv(down, up, _QUANTILES) - 1))


def log_bf_of_margins(table: Floats, concentration: float, margins: Region) -> Value:
    """The log Bayes factor for a risk difference beyond the margins, against one within them."""
    (posterior, error), (prior, prior_error) = (
        _log_odds_beyond(counts + concentration, margins) for counts in (table, 0 * table)
    )
    return posterior - prior, error + prior_error


def _log_odds_beyond(shapes: Floats, margins: Region) -> Value:
    ends = margins.lower, margins.upper
    tails = [_log_below(shapes, end) for end in ends]
    tails += [_log_below(shapes[::-1], -end) for end in ends]
    (below, to_upper, from_lower, above), errors = zip(*tails, strict=True)
    # The difference of the two smaller tails keeps its digits.
    whole, part = (to_upper, below) if to_upper < from_lower else (from_lower, above)
    within = whole + math.log(-math.expm1(part - whole))
    return float(np.logaddexp(below, above)) - within, sum(errors)


def _log_below(shapes: Floats, end: float) -> Value:
    """The log chance that the risk difference is below `end`."""
    if math.isinf(end):
        return min(end, 0.0), 0.0
    (a, b), (c, d) = shapes

    def integrand(second: Floats, _: Ints) -> Floats:
        x = np.clip(second + end, 1e-300, 1)
        tail = betainc(a, b, x)
        log_tail, far = np.log(np.maximum(tail, _SMALLEST_TAIL)), tail < _SMALLEST_TAIL
        x = x[far]
        log_tail[far] = xlogy(a, x) + xlog1py(b, -x) - betaln(a, b) - np.log(a - (a + b) * x)
        second = np.clip(second, 1e-300, 1 - 1e-16)
        return log_tail + xlogy(c - 1, second) + xlog1py(d - 1, -second) - betaln(c, d)

    edges = np.clip([0, c / (c + d), a / (a + b) - end, 1 - end, 1], max(-end, 0), 1)
    (value,), (error,) = log_integrate_pieces(integrand, np.sort(edges)[None])
    return float(value), float(error) + _ERROR_OF_LEADING_TERM * (value < math.log(_SMALLEST_TAIL))
