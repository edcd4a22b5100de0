"""A t-test with robust errors. For two groups, its t is Welch's."""

import numpy as np

from crossbf.checks.robust.terms import IndependentRows
from crossbf.engines.ttest.samples import Samples, TStatistic


def robust_fit(samples: Samples, forced: bool) -> IndependentRows:
    """Fit the samples, end to end. The last coefficient is the effect, with a prior of scale 1."""
    count, y = len(samples.groups), np.concatenate(samples.groups)
    columns = np.column_stack([np.ones(count), samples.x])[:, :count]
    groups = np.repeat(np.arange(count), list(map(len, samples.groups)))
    return IndependentRows(columns, y, [np.array([count - 1])], [1.0], forced, groups)


def t_statistic(fit: IndependentRows) -> TStatistic | None:
    """The effect's robust t, or None if nothing varies."""
    statistic = fit.of_term(0)
    if not statistic.varies:
        return None
    return TStatistic(
        statistic.t, statistic.prior.item() / statistic.covariance.item(), statistic.df
    )
