"""Exact Bayesian t-tests, from Python."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from crossbf.analyses.ttest.equivalence import open_test
from crossbf.analyses.ttest.observations import from_arrays
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.analyses.ttest.result import TTestResult
from crossbf.analyses.ttest.settings import TTestSettings
from crossbf.checks.measurements import refuse_two_valued_samples
from crossbf.data.advice import ANY_FILE
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.model.factors import is_ordered, make_factor


def ttest(
    x: Any,
    y: Any = None,
    *,
    group: str | None = None,
    subject: str | None = None,
    order: Sequence[object] | None = None,
    counts: str | None = None,
    independent: bool = False,
    paired: bool = False,
    mu: float = 0,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
    equivalence: tuple[float, float] | None = None,
    transform: str | None = None,
    errors: str = "auto",
    variances: str = "equal",
    prior_location: float = 0,
    prior_df: float = 1,
    original: Sequence[float | None] | None = None,
    looks: int | Sequence[int] = (),
) -> TTestResult:
    """Compute the Bayes factor for a one-sample, paired or two-sample t-test.

    Parameters
    ----------
    x, y
        The samples. The effect is `x - y - mu`. NaN is dropped, pairwise when paired. Paired Series
        are matched by their index, and anything else by position. Or `x` is a long DataFrame, and
        `y` names its column of measurements, or several.
    group, subject, order, independent
        For a DataFrame: the column with the two groups or conditions, and that of the subjects,
        which pairs the rows. `order` has the first group and the second. `independent` says that
        the rows are different subjects, whatever another column suggests.
    counts
        For a DataFrame: the column that says how many cases each row stands for.
    paired
        Whether `x` and `y` are the same subjects' values.
    mu
        The mean, or the difference, under the null.
    alternative
        "two-sided", "greater" or "less".
    scale
        Of the Cauchy prior on the effect size: a number, "medium", "wide" or "ultrawide".
    null_interval
        Makes M0 an interval, in effect-size units. M1 is then what lies outside it.
    equivalence
        The same, with margins in the data's units.
    transform
        "log", "sqrt" or "inverse" of the response, or "rank" for a test of its ranks (Mann-Whitney,
        or Wilcoxon's signed ranks).
    errors
        "auto" reports the classical test, unless the one with robust errors differs from it.
        "classical" and "robust" always report that one.
    variances
        "equal" or, for two independent samples, "unequal".
    prior_location, prior_df
        With `scale`, they give an informed t prior. It is normal if `prior_df` is infinite.
    original
        `(t, n1, n2)` or `(t, n)` of a study that this one replicates. Its posterior is the prior.
    looks
        For a DataFrame: sample sizes at which to test as well. One number is a step.

    Returns
    -------
    TTestResult
        The evidence for a difference in `bf10`, with its estimates in `difference` and
        `effect_size`.

    Examples
    --------
    >>> result = crossbf.ttest([3, 4, 5, 6, 7, 9], [1, 2, 3, 4, 5, 6])
    >>> round(result.bf10, 3)
    1.256
    """
    options = TTestOptions.of_call(locals())
    of_frame = {"group": group, "subject": subject, "order": order, "counts": counts}
    if isinstance(x, pd.DataFrame):
        keys = of_frame | {"independent": independent, "looks": looks, "transform": transform}
        return _of_frame(x, y, options.as_dict() | keys)
    if group or subject or order or counts is not None or independent:
        raise InputError("group, subject, order, counts and independent need a DataFrame as x.")
    if np.size(looks):
        raise InputError("looks need a DataFrame as x, whose rows say who came first.")
    observations = from_arrays(
        x, y, options.paired, ("x", "y"), File.of_call({"transform": transform}).transform
    )
    if options.errors != "classical":
        refuse_two_valued_samples(observations.by_group(), options.paired, options.mu)
    return cast(TTestResult, open_test(options, observations).result)


def _of_frame(frame: pd.DataFrame, response: object, keys: dict[str, object]) -> TTestResult:
    if not isinstance(response, str | list | tuple):
        raise InputError(
            'With a DataFrame, name its column of measurements: ttest(frame, "score", group="arm").'
        )
    settings = TTestSettings.checked({"data": ANY_FILE, "response": response} | keys)
    if (group := settings.group) in frame.columns and frame.columns.is_unique:
        frame = frame.assign(**{str(group): _as_labels(frame[group])})
    return cast(TTestResult, settings.analyse_frame(frame, settings.roles))


def _as_labels(column: pd.Series) -> pd.Categorical:
    """Make a column's values text, as those of a file are."""
    present, codes = column.notna().to_numpy(), np.full(len(column), -1)
    factor = make_factor(str(column.name), column.array[present])
    codes[present] = factor.codes
    return pd.Categorical.from_codes(codes, pd.Index(factor.levels), ordered=is_ordered(column))
