"""Exact Bayesian t-tests, from Python."""

from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.kinds.ttest.analysis import TTest
from crossbf.kinds.ttest.observations import from_arrays
from crossbf.kinds.ttest.result import TTestResult, make_result
from crossbf.kinds.ttest.settings import Prior, TTestOptions
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import bounded_array

_MAX_T = 1e15
_MAX_N = 1e10


def ttest(
    x: Any,
    y: Any = None,
    *,
    paired: bool = False,
    mu: float = 0,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
) -> TTestResult:
    """The Bayes factor for a one-sample, paired or two-sample t-test.

    Parameters
    ----------
    x, y
        The samples. The effect is `x - y - mu`. NaN is dropped, pairwise when paired. Paired Series
        are matched by their index, and anything else by position.
    alternative
        "two-sided", "greater" or "less".
    scale
        Of the Cauchy prior on the effect size: a number, "medium", "wide" or "ultrawide".
    null_interval
        Makes M0 an interval, in effect-size units. M1 is then what lies outside it.
    """
    options = TTestOptions.of_call(locals())
    return TTest(options, from_arrays(x, y, options.paired, ("x", "y"))).result


def ttest_from_t(
    t: Any,
    n1: Any,
    n2: Any = None,
    *,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
) -> TTestResult:
    """The Bayes factor for a published t statistic, or for arrays of them.

    Give `n1` alone for a one-sample or paired test. The other arguments are those of `ttest`.
    """
    hypotheses = Prior.of_call(locals()).hypotheses
    sizes = [_sizes(n1, "n1"), *([] if n2 is None else [_sizes(n2, "n2")])]
    statistic = bounded_array(t, "t", _MAX_T)
    try:
        statistic, *sizes = np.broadcast_arrays(statistic, *sizes)
    except ValueError:
        raise InputError("t, n1 and n2 must have matching shapes.") from None
    if np.any(sum(sizes) <= len(sizes)):
        raise InputError(f"{'n1' if n2 is None else 'n1 + n2'} must be at least {len(sizes) + 1}.")
    return make_result(hypotheses, "the effect", statistic, sizes)


def _sizes(values: Any, argument: str) -> Floats:
    array = bounded_array(values, argument, _MAX_N)
    if (array < 1).any() or (array % 1).any():
        raise InputError(f"{argument} must hold positive whole numbers.")
    return array
