"""Sequential monitoring: the Bayes factors that the analysis would have given at earlier looks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from crossbf.data.dataset import Dataset
from crossbf.data.source import MAX_LOOKS, Roles
from crossbf.errors import InputError
from crossbf.records import format_bf
from crossbf.report import tables, wording
from crossbf.report.progress import progress_bar
from crossbf.report.report import Table

_IN_FILE_ORDER = "The rows were taken in the order of the file. To sort them, set order_by."


def table_of_looks(
    looks: Sequence[int],
    order_by: str | None,
    roles: Roles,
    data: Dataset,
    tests_of: Callable[[Dataset], pd.DataFrame],
) -> Table:
    """Make the table with each effect's test at each look. One number in `looks` is a step.

    Each look is a whole analysis of the data so far, and so is guarded anew. `tests_of` gives its
    tests, with the `errors` that they have.
    """
    frame, counted = data.frame, "Cases" if roles.subject is None else "Subjects"
    has_values = frame[roles.covariates].notna().all(axis=1)
    if roles.measures:
        has_values &= frame[roles.measures].notna().any(axis=1)
    frame = frame[has_values]
    arrival = pd.factorize(frame[roles.subject])[0] if roles.subject else np.arange(len(frame))
    sizes = _sizes(looks, int(arrival.max()) + 1)

    @cache
    def make() -> pd.DataFrame:
        parts = []
        with progress_bar("Looks", len(sizes)) as tick:
            for size in sizes:
                try:
                    parts.append(
                        tests_of(replace(data, frame=frame[arrival < size])).assign(n=size, note="")
                    )
                except InputError as error:  # too few rows so far
                    parts.append(pd.DataFrame({"n": [size], "note": str(error)}))
                tick()
        table = pd.concat(parts, ignore_index=True)
        return table[["n", *parts[-1].columns.drop("n")]]

    def show() -> list[tables.TextTable]:
        table = make()
        effects = table.filter(["response", "effect"]).fillna("").agg(": ".join, axis=1)
        evidence = table["log_bf10"].map(_in_words) + table["errors"].map(
            {"robust": " (robust)", "classical": ""}
        )
        columns = {
            counted: table["n"].map("{:,}".format),
            "Effect": effects,
            "Evidence": evidence.fillna("too few data for a test"),
            "BF10": table["log_bf10"].map(format_bf),
            "BF01": (-table["log_bf10"]).map(format_bf),
        }
        title = "The evidence at each look" + (f", in the order of {order_by}" if order_by else "")
        return [tables.text_table(title, columns, 3, advice="" if order_by else _IN_FILE_ORDER)]

    return Table("looks", "The Bayes factors at each look.", make, show, requested=True)


def _sizes(looks: Sequence[int], total: int) -> list[int]:
    """List the sample sizes that have been reached, and end with the whole sample."""
    planned = range(looks[0], total, looks[0]) if len(looks) == 1 else sorted(looks)
    if len(planned) > MAX_LOOKS:
        raise InputError(
            f"A look after every {looks[0]:,} of {total:,} gives over {MAX_LOOKS} looks. "
            "Give looks a larger step."
        )
    return [*(size for size in planned if size < total), total]


def _in_words(log_bf10: float) -> str:
    return wording.for_or_against(log_bf10) if np.isfinite(log_bf10) else ""
