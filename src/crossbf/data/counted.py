"""Rows that each stand for as many cases as a column of counts says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crossbf.data.advice import is_in_a_file
from crossbf.data.dataset import UncheckedTable, recurring
from crossbf.data.reading.options import option
from crossbf.data.reading.totals import TOTAL, DoubtfulTotal, find_totals
from crossbf.data.reading.weights import repeated_rows
from crossbf.data.reading.where import excluding
from crossbf.data.source import File
from crossbf.data.tally import whole_counts
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.checks import numeric_sample


def without_totals(table: UncheckedTable, counts: str, file: File) -> UncheckedTable:
    """Check a table's column of `counts`, and leave out the rows that hold its totals."""
    frame = table.data.frame
    labels = frame.drop(columns=counts).reset_index(drop=True)
    values = _checked(frame[counts], labels, file)
    table = replace(table, data=replace(table.data, frame=frame.assign(**{counts: values})))
    if table.roles.across_columns:
        return table
    # A total over a column that the analysis does not use would count each case twice.
    for name, column in recurring(table.unused()).items():
        if any(TOTAL.fullmatch(str(x)) or x == "All" for x in column.unique()):
            labels[name] = column.array
    totals = find_totals(labels, values, file.real_in)
    if totals.doubt:
        raise _in_doubt(totals.doubt, file)
    return _taken(table, np.flatnonzero(~totals.rows), totals.account)


def as_cases(table: UncheckedTable, counts: str) -> UncheckedTable:
    """Repeat each row as often as its count says, and drop the column of `counts`."""
    frame, roles = table.data.frame, table.roles
    rows, account = repeated_rows(frame[counts].to_numpy(), counts)
    # Only what recurred before can group the cases.
    unused = table.unused
    table = _taken(replace(table, unused=lambda: recurring(unused())), rows, [account])
    cases = table.data.frame.drop(columns=counts)
    if roles.across_columns and roles.subject:  # each repeat of a wide row is another subject
        turns = pd.Series(rows).groupby(rows).cumcount() + 1
        names = cases[roles.subject].astype("string") + "." + turns.astype("string")
        cases[roles.subject] = names.astype(object).astype("category")
    return replace(table, data=replace(table.data, frame=cases))


def _checked(column: pd.Series, labels: pd.DataFrame, file: File) -> Floats:
    """Give a column's counts. A row without one stops, unless it lacks a label too."""
    name = str(column.name)
    counts = numeric_sample(column, f"The column {name!r}")
    is_blank = np.isnan(counts) & labels.notna().all(axis=1).to_numpy()
    if is_blank.any() and "0" not in file.real_in(name):
        row = labels.astype(object).iloc[is_blank.argmax()]
        cell = " and ".join(f"{key} = {str(x).removesuffix('.0')}" for key, x in row.items())
        flag = f", or use {option('real', 0, [name])}" if is_in_a_file(file) else ""
        raise InputError(
            f"The row with {cell} has no count in {name!r}. Fill it in, since a count that is not "
            f"known cannot be analysed. If every blank count means no cases, write 0{flag}."
        )
    return whole_counts(np.nan_to_num(counts), f"The column {name!r}")


def _in_doubt(doubt: DoubtfulTotal, file: File) -> InputError:
    name, label, reason = doubt
    advice = "Leave its rows out; or rename it, and put it between the others."
    if is_in_a_file(file):
        advice = (
            f"Leave its rows out with {option('where', excluding(name, [label]))}, or keep it as a "
            f"category with {option('real', label, [name])}."
        )
    return InputError(
        f"In {name!r}, {label!r} {reason}, so its cases may be counted twice. {advice}"
    )


def _taken(table: UncheckedTable, rows: Ints, account: Sequence[str]) -> UncheckedTable:
    """Give some rows of a table, and add the `account` of that to its methods."""

    def take(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.take(rows).reset_index(drop=True)

    data = table.data
    data = replace(data, frame=take(data.frame), methods=(*data.methods, *account))
    return replace(table, data=data, unused=lambda: take(table.unused()))
