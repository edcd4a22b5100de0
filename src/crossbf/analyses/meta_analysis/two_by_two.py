"""Each study's effect and error from its 2 x 2 table, also where events are rare.

The usual effect of a sparse table needs a half in every cell, and its variance depends on how its
few events fell. Both bias a pooled effect. So the effect is linearised around fitted counts: the
observed ones for a full table, which gives the usual effect, and for a sparse table those that all
studies together predict for it. That is penalised quasi-likelihood (Breslow and Clayton 1993).

Counts have the shape (2 groups, meta-analyses, studies).
"""

import numpy as np

from crossbf.checks.robust.rules import FULL_TABLE
from crossbf.engines.meta_analysis import Studies
from crossbf.numerics.arrays import Bools, Floats

# A table without events is fitted with so few, which leaves it a finite error and no weight.
_NEXT_TO_NONE = 0.01
_SCORING_STEPS = 10
SPARSE_TABLES = (
    "Tables with few events were pooled by linearising their likelihood at the counts that the "
    "studies together predict, and not by adding a half to each cell."
)


def studies_of_tables(events: Floats, sizes: Floats, measure: str) -> Studies:
    """Return the first group against the second, and any usual values that differ as `shown`."""
    half = 0.5 * ((events == 0) | (events == sizes)).any(axis=0)
    usual = (events + half) / (sizes + 2 * half)
    shown = _linearised(usual, usual, sizes + 2 * half, measure)

    totals, in_all = events.sum(axis=0), sizes.sum(axis=0)
    rarer = np.minimum(totals, in_all - totals)
    fullness = np.minimum(rarer * sizes.min(axis=0) / in_all / FULL_TABLE, 1) ** 2
    if (fullness == 1).all():
        return shown
    if measure == "difference":
        totals = _predicted_totals(totals, in_all)
    if measure == "log_risk_ratio":  # with nothing but events, a table would know it exactly
        totals = np.minimum(totals, in_all - 1)
    predicted = _risks_under(_predicted_log_odds_ratios(events, sizes), totals, sizes)
    events, sizes = events + fullness * half, sizes + 2 * fullness * half
    fitted = fullness * events / sizes + (1 - fullness) * predicted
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


def _predicted_log_odds_ratios(events: Floats, sizes: Floats) -> Floats:
    """Mantel and Haenszel's, drawn toward each study's own as far as the studies differ."""
    totals, in_all = events.sum(axis=0), sizes.sum(axis=0)
    # Half an event in all keeps the ratio finite if a group has none.
    least = _over_studies(sizes.prod(axis=0) / in_all**2) / totals.shape[-1]
    first, second = _over_studies(events * (sizes - events)[::-1] / in_all) + least
    common = predicted = np.log(first / second)
    df = _over_studies((totals > 0) & (totals < in_all)) - 1
    for _ in range(_SCORING_STEPS):
        fitted = _risks_under(predicted, totals, sizes)
        studies = _linearised(events / sizes, fitted, sizes, "log_odds_ratio")
        weights = studies.errors**-2
        # The variance of the true effects, by DerSimonian and Laird's moments.
        total = _over_studies(weights)
        mean = _over_studies(weights * studies.effects) / total
        excess = _over_studies(weights * (studies.effects - mean) ** 2) - df
        information = total - _over_studies(weights**2) / total
        variance = np.where((excess > 0) & (df > 0), excess, 0) / (information + _NEXT_TO_NONE)
        weights = 1 / (variance + 1 / weights)
        centre = common + _over_studies(weights * studies.effects) / _over_studies(weights) - mean
        target = centre + (studies.effects - centre) * variance * weights
        predicted = predicted + np.clip(target - predicted, -1, 1)
    return predicted


def _predicted_totals(totals: Floats, in_all: Floats) -> Floats:
    """Each table's events at the overall risk, drawn toward its own as far as the risks differ.

    That is done only where it raises the variance. Otherwise the tables with the fewest events
    would take the weight, and they have the smallest differences.
    """
    risk = (_over_studies(totals) + 0.5) / (_over_studies(in_all) + 1)
    deviations, noise = totals / in_all - risk, risk * (1 - risk) / in_all
    variance = np.maximum((deviations**2 - noise).mean(axis=-1, keepdims=True), 0)
    drawn = risk + deviations * variance / (variance + noise)
    return in_all * np.where(drawn * (1 - drawn) > risk * (1 - risk), drawn, risk)


def _risks_under(log_odds_ratio: Floats, totals: Floats, sizes: Floats) -> Floats:
    """The two groups' risks that have this odds ratio, and give each table its total of events."""
    (n1, n2), ratio = sizes, np.exp(log_odds_ratio)
    totals = np.clip(totals, _NEXT_TO_NONE, n1 + n2 - _NEXT_TO_NONE)
    linear, constant = n2 - totals + ratio * (n1 + totals), ratio * n1 * totals
    in_first = 2 * constant / (linear + np.sqrt(linear**2 - 4 * (ratio - 1) * constant))
    return np.array([in_first, totals - in_first]) / sizes


def _over_studies(values: Floats | Bools) -> Floats:
    return np.sum(values, axis=-1, keepdims=True, dtype=float)
