"""Bayesian ANOVA with default priors.

References
----------
Rouder, Morey, Speckman and Province (2012). Journal of Mathematical Psychology 56, 356-374.
van den Bergh, Wagenmakers and Aust (2023). Advances in Methods and Practices in Psychological
Science 6(2).
"""

from collections.abc import Mapping, Sequence
from typing import cast

import pandas as pd

from crossbf.analyses.anova.result import AnovaResult
from crossbf.analyses.anova.settings import AnovaSettings
from crossbf.data.source import Roles
from crossbf.errors import InputError


def anova(
    frame: pd.DataFrame,
    response: str | Sequence[str],
    *,
    between: str | Sequence[str] = (),
    within: str | Sequence[str] = (),
    subject: str | None = None,
    effects: str = "fixed",
    scale: float | str | Mapping[str, float | str] | None = None,
    slopes: bool = True,
    trials: str = "average",
    incomplete: str = "keep",
    categorical: Sequence[str] = (),
    levels: Mapping[str, Sequence[object]] | None = None,
    covariates: str | Sequence[str] = (),
    item: str | None = None,
    transform: str | None = None,
    errors: str = "auto",
    variances: str = "equal",
    inclusion: bool = False,
    counts: str | None = None,
    independent: bool = False,
    continuous: str | Sequence[str] = (),
    x_axis: str | None = None,
    looks: int | Sequence[int] = (),
) -> AnovaResult:
    """Compute a Bayes factor for each main effect and interaction of up to five factors.

    Parameters
    ----------
    frame
        A long table. Rows without a response are dropped and counted.
    response
        A column, or a list of them for the same analysis of each.
    between, within, subject
        Column names. Within factors need `subject`.
    effects
        "fixed" (default scale 0.5) or "random" (default scale 1).
    scale
        A number, "medium", "wide" or "ultrawide", or a mapping from terms such as "A:B" to those.
    slopes
        Whether subjects may differ in their within effects. False gives the model of R's anovaBF.
    trials
        With several rows in a subject's cell, "average" analyses their means. "keep" analyses the
        rows, with default and named scales that refer to a cell's mean. `slopes=False` keeps both
        the rows and R's scales.
    incomplete
        "keep" uses the cells that a subject has. "drop" leaves out a subject who lacks one.
    categorical
        Factors that are to be taken as such, although their levels look like measurements.
    levels
        The order of a factor's levels, such as {"time": ["pre", "post"]}.
    covariates
        Columns of numbers that every model holds. Rows that lack one are dropped and counted.
    item
        The column of stimuli, which then have random effects as subjects do. Trials are kept.
    transform
        "log", "sqrt" or "inverse" of the response, or "rank" for its ranks (Kruskal-Wallis).
    errors
        "auto" reports the classical test, unless the one with robust errors differs from it.
        "classical" and "robust" always report that one.
    variances
        "equal" or, for one between factor, "unequal".
    inclusion
        Print JASP's tables even if they are slow. `effects` and `models` always give them.
    counts
        The column that says how many cases each row stands for.
    independent
        The rows are different subjects, whatever another column suggests.
    continuous
        Covariates that are to have a slope, although they look like categories.
    x_axis
        The factor along the x axis of `plot("interaction")`. By default, any that is time.
    looks
        Sample sizes at which to test as well, in the order of the rows. One number is a step.

    Returns
    -------
    AnovaResult
        Each effect's Bayes factor in `tests`, with follow-ups and JASP's tables. Several responses
        give a result that has each one's in `results`.

    Examples
    --------
    >>> frame = pd.DataFrame({"dose": ["low", "mid", "high"] * 4, "y": [1, 3, 6, 2, 4, 5] * 2})
    >>> result = crossbf.anova(frame, "y", between="dose")
    >>> result.findings
    ['Extreme evidence for an effect of dose']
    >>> round(result.hypothesis("low < mid < high").log_bf_full, 2)  # at most log 6
    1.79
    """
    settings = AnovaSettings.for_frame(locals() | {"response": None})
    options, subject = settings.options, settings.source.subject
    several = pd.api.types.is_list_like(response)
    responses = list(map(str, response)) if several else [str(response)]
    if not responses:
        raise InputError("response must name at least one column.")
    roles = options.extended(Roles(responses, options.between, options.within, subject))
    for conflict in options.design_conflicts(roles):
        raise InputError(conflict)
    if roles.within and roles.subject is None:
        raise InputError("A within factor needs subject: the column that says whose row it is.")
    return cast(AnovaResult, settings.analyse_frame(frame, roles))
