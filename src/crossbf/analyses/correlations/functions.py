"""Many correlations, from Python."""

from collections.abc import Sequence
from typing import cast

import pandas as pd

from crossbf.analyses.correlations.result import CorrelationsResult
from crossbf.analyses.correlations.settings import CorrelationsSettings


def correlations(
    frame: pd.DataFrame,
    columns: Sequence[str],
    *,
    controls: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    method: str = "pearson",
    subject: str | None = None,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    errors: str = "auto",
    counts: str | None = None,
    independent: bool = False,
    continuous: str | Sequence[str] = (),
    looks: int | Sequence[int] = (),
) -> CorrelationsResult:
    """Compute the Bayes factor for the correlation of each pair of columns.

    Parameters
    ----------
    frame
        A row a case. Each pair uses the rows that have both of its values, and all controls.
    columns
        Up to 300 columns of numbers or, for a test of ranks, of ordered Categoricals.
    controls
        Columns to take out of the others, which gives partial correlations. Labels make a factor.
    categorical
        Controls whose numbers name groups.
    method
        "pearson", or "spearman" or "kendall" for a test of ranks.
    subject
        The column that says whose row it is. Each subject's rows are averaged.
    alternative, scale, errors
        As for `correlation`.
    counts
        The column that says how many cases each row stands for.
    independent
        The rows are different subjects, whatever another column suggests.
    continuous
        Columns that hold amounts, although they look like categories.
    looks
        Sample sizes at which to test as well, in the order of the rows. One number is a step.

    Returns
    -------
    CorrelationsResult
        Each pair's Bayes factor and estimate, in `tests`.

    Examples
    --------
    >>> frame = pd.DataFrame({"x": range(9), "z": [1, 0, 0] * 3, "y": [1, 3, 2, 5, 4, 7, 6, 8, 9]})
    >>> crossbf.correlations(frame, ["x", "y", "z"]).tests["effect"].tolist()
    ['x with y', 'x with z', 'y with z']
    """
    settings = CorrelationsSettings.for_frame(locals())
    return cast(CorrelationsResult, settings.analyse_frame(frame, settings.roles))
