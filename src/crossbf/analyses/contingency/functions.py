"""The test of a table of counts, from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crossbf.analyses.contingency.analysis import check_tables
from crossbf.analyses.contingency.result import prior_in_words
from crossbf.analyses.contingency.settings import ContingencyOptions, ContingencySettings
from crossbf.analyses.contingency.typed import COUNT, UNNAMED, as_frame, as_rows
from crossbf.checks.robust.rules import differ
from crossbf.checks.robust.tables import log_bf_of_tables
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.data.tally import whole_counts
from crossbf.engines.contingency import log_bf10
from crossbf.errors import InputError
from crossbf.results.result import Batch


def contingency(
    table: Any,
    *,
    fixed: str = "rows",
    concentration: float = 1,
    alternative: str = "two-sided",
    paired: bool = False,
    equivalence: tuple[float, float] | None = None,
    errors: str = "auto",
    rows: str | None = None,
    columns: str | None = None,
    counts: str | None = None,
    levels: Mapping[str, Sequence[object]] | None = None,
    independent: bool = False,
    looks: int | Sequence[int] = (),
) -> Any:
    """Compute the Bayes factor for an association between a table's rows and its columns.

    Parameters
    ----------
    table
        The counts, as a list of rows, an array, a dict of dicts or the result of `pd.crosstab`.
        An array of the shape (tables, rows, columns) gives a Bayes factor for each table. With
        `rows` and `columns`, it is a DataFrame with a row a case.
    fixed
        The totals that the design set: "rows", "columns", "total", "none" or "both".
    concentration
        Of the Dirichlet prior, from 1. A higher one expects a weaker association.
    alternative
        "two-sided" or, for a 2 x 2 table, an odds ratio that is "greater" or "less" than 1.
    paired
        The rows and the columns are one yes or no on two occasions. The test is then McNemar's.
    equivalence
        Makes M0 an interval of a 2 x 2 table's risk difference. One margin may be infinite.
    errors
        "auto" reports Gunel and Dickey's Bayes factor, unless the robust one differs from it.
        "classical" and "robust" always report that one.
    rows, columns, counts
        The DataFrame's two columns of categories and, if a row is several cases, their number.
    levels
        The order of those columns' categories.
    independent
        The rows are different subjects, whatever another column suggests.
    looks
        Numbers of the DataFrame's first rows at which to test as well. One number is a step.

    Returns
    -------
    Result
        The evidence for an association in `bf10`, with `shares` and any `odds_ratio` and
        `risk_difference`. A stack of tables gives arrays.

    Examples
    --------
    >>> result = crossbf.contingency([[8, 2], [100, 0]])
    >>> round(result.bf10, 1)
    13.3
    """
    settings = ContingencySettings.for_frame(locals() | {"table": None})
    if settings.is_finished:
        raise InputError(
            "columns names one column. Pass a finished table without rows and columns."
        )
    if rows is not None and columns is not None:
        return settings.analyse_frame(table, settings.roles)
    if rows or columns or counts or levels or settings.looks:
        raise InputError("For a DataFrame with a row a case, give both rows and columns.")
    if not isinstance(table, Mapping | pd.DataFrame):
        dimensions = np.array(table, dtype=object).ndim
        if dimensions == 3:
            return _of_stack(table, settings.options)
        if dimensions != 2:
            raise InputError("table must be a list of rows, each with a count for every column.")
    frame = as_frame(table)
    names = [str(axis.name or default) for axis, default in zip(frame.axes, UNNAMED, strict=True)]
    if len({*names, COUNT}) < 3:
        names = UNNAMED
    return settings.analysis(Roles.of_cases(names, COUNT), Dataset(as_rows(frame, names))).result


def _of_stack(stack: ArrayLike, options: ContingencyOptions) -> Batch:
    if options.paired or options.equivalence:
        raise InputError("paired and equivalence take one table at a time.")
    tables = whole_counts(stack, "table")
    check_tables(tables, options.fixed, options.side)
    value, error = log_bf10(tables, options.fixed, options.concentration, options.side)
    if options.errors != "classical":
        robust = log_bf_of_tables(tables, options.concentration, options.side)
        is_robust = differ(value, robust[0]) | (options.errors == "robust")
        value, error = np.where(is_robust, robust, (value, error))
    claims = {0: "an association", 1: "an odds ratio above 1", -1: "an odds ratio below 1"}
    return Batch(
        log_bf10=value,
        error=error,
        model=claims[options.side],
        against="independence",
        prior=prior_in_words(options.fixed, options.concentration),
        n_used=tables.sum(axis=(1, 2)),
    )
