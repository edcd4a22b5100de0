"""A model by formula, from Python."""

from collections.abc import Mapping, Sequence
from typing import cast

import pandas as pd

from crossbf.analyses.glm.result import GlmResult
from crossbf.analyses.glm.settings import GlmSettings


def glm(
    frame: pd.DataFrame,
    formula: str,
    *,
    family: str | None = None,
    out_of: str | None = None,
    scale: float | str | Mapping[str, float | str] | None = None,
    priors: Mapping[str, str] | None = None,
    drop: str | Sequence[str] = (),
    errors: str = "auto",
    levels: Mapping[str, Sequence[str]] | None = None,
    counts: str | None = None,
    independent: bool = False,
    continuous: str | Sequence[str] = (),
    looks: int | Sequence[int] = (),
) -> GlmResult:
    """Compute a Bayes factor for each term of a mixed or generalised linear model.

    Parameters
    ----------
    frame
        A row an observation. Rows that lack the response or a predictor are dropped and counted.
    formula
        As in lme4, such as "rt ~ load * age + (load | id) + (1 | word)". A column of numbers gets
        a slope, unless it is written as factor(name). log(), I(), poly(), scale() and cbind()
        work as in R.
    family
        "gaussian", "binomial", "ordinal", "poisson" or "negative_binomial". Left unset, it is
        binomial for a response with two values or with `out_of`, and otherwise Gaussian.
    out_of
        The column of trials, if the response counts successes.
    scale
        Of the Cauchy priors: "medium", "wide", "ultrawide" or a number. A mapping sets each term's.
    priors
        Normal priors in the data's units, such as {"load[high]": "normal(20, 10) > 0"}.
    drop
        Further tests, of terms together or of a group's slope: "age + sex", "(load | id)".
    errors
        "auto" adds omitted slopes and overdispersion where the data ask for them, and reports
        robust errors where those change the result. "classical" fits the formula as it is, and
        "robust" always does both.
    levels
        The order of a factor's levels, or of the response's.
    counts
        The column that says how many cases each row stands for.
    independent
        No other column groups the rows, whatever it suggests.
    continuous
        Predictors that are to have a slope, although they look like categories.
    looks
        Sample sizes at which to test as well, in the order of the rows. One number is a step.

    Returns
    -------
    GlmResult
        Each term's Bayes factor in `tests`, with `coefficients`, `group_sds` and follow-ups.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [1, 2, 3, 4, 5, 6] * 2, "load": ["low"] * 6 + ["high"] * 6})
    >>> frame["hits"], frame["n"] = [18, 16, 19, 15, 17, 18, 12, 11, 15, 9, 13, 12], 20
    >>> crossbf.glm(frame, "hits ~ load + (1 | id)", out_of="n").tests["bf10"][0] > 10
    np.True_
    """
    settings = GlmSettings.for_frame(locals())
    return cast(GlmResult, settings.analyse_frame(frame, settings.roles_in_frame(frame)))
