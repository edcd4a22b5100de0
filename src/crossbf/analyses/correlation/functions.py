"""Tests of a correlation, from Python."""

from typing import Any

import pandas as pd

from crossbf.analyses.correlation.analysis import Pairs, for_method
from crossbf.analyses.correlation.result import CorrelationResult
from crossbf.analyses.correlation.settings import CorrelationOptions, PublishedR
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset, beside
from crossbf.data.reading.weights import repeated_rows
from crossbf.data.tally import whole_counts
from crossbf.engines.ttest.samples import given_samples
from crossbf.errors import InputError
from crossbf.model.factors import is_nominal


def correlation(
    x: Any,
    y: Any,
    *,
    method: str = "pearson",
    subject: Any = None,
    counts: Any = None,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    errors: str = "auto",
) -> CorrelationResult:
    """Compute the Bayes factor for Pearson's or Spearman's correlation.

    Parameters
    ----------
    x, y
        The pairs' values. A pair with a NaN is dropped. Series are matched by their index.
    method
        "pearson", or "spearman" for a test of ranks.
    subject
        Whose each pair is, in the order of `x`. Each subject's pairs are averaged.
    counts
        How many cases each pair stands for.
    alternative
        "two-sided", "greater" or "less".
    scale
        Of the stretched beta prior: "medium" (1/3), "wide", "ultrawide" (1, uniform) or a number.
    errors
        "auto" reports the classical test, unless the one with robust errors differs from it.
        "classical" and "robust" always report that one.

    Returns
    -------
    CorrelationResult
        The evidence for a correlation in `bf10`, with its estimate in `effect_size`.

    Examples
    --------
    >>> crossbf.correlation([1, 2, 3, 4, 5, 6, 7, 8], [2, 1, 4, 3, 7, 8, 5, 9]).findings
    ['Moderate evidence that the correlation of x with y differs from 0']
    """
    options = CorrelationOptions.of_call(locals())
    for name, values in (("x", x), ("y", y)):
        if hasattr(values, "dtype") and is_nominal(values) and pd.Series(values).nunique() > 2:
            raise InputError(
                f"{name} holds unordered categories, so a line through them means nothing. Make it "
                "a factor of crossbf.anova or, if its values are amounts, pass them as numbers."
            )
    columns = dict(zip("xy", given_samples(x, y, True, ("x", "y")), strict=True))
    subjects = None if subject is None else beside(x, subject, "subject")
    data = Dataset(pd.DataFrame())
    if counts is not None:
        weights = whole_counts(beside(x, counts, "counts").tolist(), "counts")
        rows, account = repeated_rows(weights, "counts")
        columns = {name: values[rows] for name, values in columns.items()}
        subjects = None if subjects is None else subjects.iloc[rows]
        data = Dataset(data.frame, (account,))
    data = for_method(data, options.method)
    return Pairs(options.prior.rho_prior, Errors(options.errors), columns, subjects, data).result


def correlation_from_r(
    r: float, n: int, *, alternative: str = "two-sided", scale: float | str = "medium"
) -> CorrelationResult:
    """Compute the Bayes factor for a published correlation `r` of `n` pairs.

    Parameters
    ----------
    r, n
        Pearson's correlation, and the number of pairs.
    alternative, scale
        The hypothesis and the prior, as in `correlation`.

    Returns
    -------
    CorrelationResult
        The evidence for a correlation in `bf10`, with its estimate in `effect_size`.

    Examples
    --------
    >>> round(crossbf.correlation_from_r(0.31, 80, alternative="greater").bf10, 1)
    19.9
    """
    return PublishedR.of_call(locals()).result()
