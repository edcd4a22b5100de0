"""The Bayes factor of a published F."""

import math

from crossbf.analyses.anova.result import AnovaResult, make_result
from crossbf.engines.cells import balanced
from crossbf.errors import InputError
from crossbf.model.effects import NULL_NAME
from crossbf.model.priors import ANOVA_SCALES, resolve_scale
from crossbf.numerics.checks import finite_number, whole_number
from crossbf.records import Tested


def anova_from_f(
    f: float, n_per_group: int, groups: int, *, scale: float | str = "medium"
) -> AnovaResult:
    """Compute the Bayes factor for a published F from a one-way design with equal groups.

    Parameters
    ----------
    f, n_per_group, groups
        The statistic, the size of each group, and the number of groups.
    scale
        Of the prior: "medium" (0.5), "wide", "ultrawide" or a number.

    Returns
    -------
    AnovaResult
        The evidence that the groups differ, in `bf10`.

    Examples
    --------
    >>> round(crossbf.anova_from_f(3, n_per_group=10, groups=3).bf10, 3)
    1.353
    """
    if not 0 <= finite_number(f, "f") <= 1e30:
        raise InputError(f"f must be a number from 0 to 1e30; got {f!r}.")
    size = whole_number(n_per_group, "n_per_group", 2, 10**8)
    levels = whole_number(groups, "groups", 2, 10**6)
    term, number = ("group",), resolve_scale(scale, ANOVA_SCALES)
    source = balanced.Source(f * (levels - 1), levels - 1, size, number)
    table = balanced.AnovaTable(size * levels, levels * (size - 1), {term: source}, {None: (term,)})
    (null, full), errors = balanced.log_evidence(table, [(), (term,)])
    test = Tested("group", "an effect of group", float(full - null), math.hypot(*errors))
    names = {"model": "group", "against": NULL_NAME}
    return make_result(
        (term,),
        {term: number},
        (),
        {"group": levels},
        (),
        term_tests=[test],
        log_bf10=test.log_bf10,
        error=test.error,
        n_used=table.n,
        **names,
    )
