"""The t-test of a published t statistic."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.analyses.keys.effect_prior import EffectPriorKeys
from crossbf.analyses.ttest.result import TTestResult, make_result
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import bounded_array

_MAX_T = 1e15
_MAX_N = 1e10


def ttest_from_t(
    t: Any,
    n1: Any,
    n2: Any = None,
    *,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
    prior_location: float = 0,
    prior_df: float = 1,
    original: Sequence[float | None] | None = None,
) -> TTestResult:
    """Compute the Bayes factor for a published t statistic, or for arrays of them.

    Parameters
    ----------
    t, n1, n2
        The statistic and the samples' sizes. Give `n1` alone for a one-sample or paired test; in a
        table, leave `n2` missing in its row.
    alternative, scale, null_interval, prior_location, prior_df, original
        The hypotheses and the prior, as in `ttest`.

    Returns
    -------
    TTestResult
        The evidence for an effect in `bf10`. Arrays of statistics give arrays.

    Examples
    --------
    >>> crossbf.ttest_from_t([2.5, 3], n1=[20, 40], n2=[24, None]).bf10.round(2)
    array([3.36, 7.84])
    """
    hypotheses = EffectPriorKeys.of_call(locals()).hypotheses
    sizes = [_sizes(n1, "n1")]
    if not (alone := np.asarray(pd.isna(n2))).all():
        given = np.where(alone, 1, np.array(n2, dtype=object)).tolist()
        sizes.append(_sizes(given, "n2") * ~alone)
    statistic = bounded_array(t, "t", _MAX_T)
    try:
        statistic, *sizes = np.broadcast_arrays(statistic, *sizes)
    except ValueError:
        raise InputError("t, n1 and n2 must have matching shapes.") from None
    if np.any(sum(np.maximum(size - 1, 0) for size in sizes) < 1):
        raise InputError("n1 must be at least 2, or with two samples n1 + n2 at least 3.")
    present = np.greater(sizes, 0)
    n_effective = 1 / np.sum(present / np.maximum(sizes, 1), axis=0)
    df = np.sum(sizes, axis=0) - present.sum(axis=0)
    return make_result(hypotheses, "the effect", (statistic, n_effective, df), sizes)


def _sizes(values: ArrayLike, argument: str) -> Floats:
    array = bounded_array(values, argument, _MAX_N)
    if (array < 1).any() or (array % 1).any():
        raise InputError(f"{argument} must hold positive whole numbers.")
    return array
