"""A regression, from Python."""

from collections.abc import Sequence
from typing import cast

import pandas as pd

from crossbf.analyses.regression.result import RegressionResult
from crossbf.analyses.regression.settings import RegressionSettings


def regression(
    frame: pd.DataFrame,
    response: str,
    predictors: str | Sequence[str],
    *,
    interactions: str | Sequence[str] = (),
    held: str | Sequence[str] = (),
    model_prior: str = "uniform",
    subject: str | None = None,
    scale: float | str = "medium",
    transform: str | None = None,
    errors: str = "auto",
    counts: str | None = None,
    independent: bool = False,
    continuous: str | Sequence[str] = (),
    looks: int | Sequence[int] = (),
) -> RegressionResult:
    """Compute a Bayes factor for each of up to 20 predictors, with all the others in the model.

    Parameters
    ----------
    frame
        A row an observation. Rows that lack any of these columns are dropped and counted.
    response, predictors
        Columns of numbers.
    interactions
        Products of predictors, such as "x:z". Each term is then tested against the full model
        without it.
    held
        Predictors that every model holds, so that the others are tested beyond them.
    model_prior
        "uniform" makes all subsets equally likely, and "beta-binomial" all their sizes, as in JASP.
    subject
        The column that says whose row it is. Each subject's rows are averaged.
    scale
        Of the prior on standardised slopes: "medium" (0.354), "wide", "ultrawide" or a number.
    transform
        "log", "sqrt" or "inverse" of the response, or "rank" for a test of its ranks.
    errors
        "auto" reports the classical test, unless the one with robust errors differs from it.
        "classical" and "robust" always report that one.
    counts
        The column that says how many cases each row stands for.
    independent
        The rows are different subjects, whatever another column suggests.
    continuous
        Predictors that are to have a slope, although they look like categories or products.
    looks
        Sample sizes at which to test as well, in the order of the rows. One number is a step.

    Returns
    -------
    RegressionResult
        Each term's Bayes factor in `tests`, with its estimate in `slopes`. Without interactions, it
        also has JASP's `models` and `effects`.

    Examples
    --------
    >>> frame = pd.DataFrame({"x": range(9), "z": [1, 0, 0] * 3, "y": [1, 3, 2, 5, 4, 7, 6, 8, 9]})
    >>> crossbf.regression(frame, "y", ["x", "z"]).models["model"][0]
    'x'
    """
    settings = RegressionSettings.for_frame(locals())
    return cast(RegressionResult, settings.analyse_frame(frame, settings.roles))
