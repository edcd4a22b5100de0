"""Which columns of a wide file are levels, when the user has not listed them."""

import re
import shlex

import numpy as np

from crossbf.data.reading.footers import SUMMARY
from crossbf.data.reading.labels import likeness
from crossbf.data.reading.numbers import LIKE_A_NUMBER, MISSING, is_number, typed_number
from crossbf.data.reading.options import option
from crossbf.data.reading.stack import Stack
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

ID_NAME = re.compile(
    r"(subj(ect)?|participant|person|patient|row|case(?=.))[ _.]?(id|no|nr|number)?|[ps]?id|nr"
)
_REMARKS = re.compile(r"notes?|remarks?|comments?")
_ABOUT_A_PERSON = re.compile(r"(age|alter|sex|gender|date|datum|birth|yob|dob|year$)(?![^\W_]).*")
# What R, pandas and readr call a column of row names.
ROW_NAMES = re.compile(r"|unnamed: 0|\.\.\.1")
DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(\D.*)?|\d{1,2}:\d\d(:\d\d.*)?")
# Fewer numbers than this do not show what kind a column is.
_MIN_ROWS = 6
_LONGEST_RATING_SCALE = 10
# Columns have decimals if this share of their numbers do.
_MOSTLY_DECIMALS = 0.6


def check_header(stack: Stack, roles: Roles) -> None:
    """Stop at a header that may be data, or that has a column for the levels' own factor."""
    row = stack.first.header_row
    only_numbers = all(is_number(name) or name in MISSING for name in stack.first.names)
    if only_numbers and stack.file.header_row is None:
        raise InputError(
            f"Row {row} holds only numbers, so it may be data and not names. "
            f"Add a row of names, or confirm it with {option('header_row', row)}."
        )
    for factor in () if roles.within else roles.between:
        if likeness(factor) in map(likeness, stack.names):
            raise InputError(
                f"{factor!r} is a column of a wide file, so each row is one subject's. Name "
                f"the other columns' factor with {option('within', 'NAME')}."
            )


def level_columns(stack: Stack, levels: list[int]) -> list[int]:
    """Take these columns as the levels of one response, and stop at one of another kind."""
    row = stack.first.header_row
    if odd := _odd_columns(stack, levels):
        column, reason = next(iter(odd.items()))
        names = [stack.names[j] for j in levels if j not in odd]
        flag = shlex.join(["--columns", *names]) if len(names) > 1 else "--columns NAMES"
        raise InputError(
            f"The column {stack.names[column] or column + 1!r} (row {row}) {reason}, so it may not "
            f"be a level. If it names subjects, use {option('subject', 'NAME')}. Otherwise list "
            f"the levels, with it or without: {flag} (in a config, columns)."
        )
    if len(levels) < 2:
        raise InputError(f"A wide file needs at least two columns of numbers under row {row}.")
    return [stack.find(stack.names[j]) for j in levels]  # a doubled name would merge two levels


def possible_levels(stack: Stack, taken: list[int], has_subjects: bool) -> list[int]:
    """List the columns that may be levels, of those that are not `taken` for another role."""
    free = [j for j in range(len(stack.names)) if j not in (*taken, stack.file_column)]
    return [j for j in free if may_be_a_level(stack, j, has_subjects)]


def may_be_a_level(stack: Stack, column: int, has_subjects: bool) -> bool:
    """Whether a column may be a level. Row names, remarks and empty columns are not."""
    name, cells = likeness(stack.names[column]), stack.sample(column)
    if column == 0 and ROW_NAMES.fullmatch(name):
        return False
    if any(map(is_number, cells)) or (name and MISSING.issuperset(cells)):
        return True
    if not name or _REMARKS.fullmatch(name):
        return False
    labels_rows = not has_subjects and all(cells) and len(set(cells)) > 1
    # Values such as "12 ms" are a level's, and reading them will name the cell at fault.
    return labels_rows or any(map(LIKE_A_NUMBER.match, cells))


def _numbers_in(stack: Stack, column: int) -> Floats:
    """Read the numbers among a column's first cells, without its codes for missing."""
    values = np.array([typed_number(cell.removesuffix("%")) for cell in stack.sample(column)])
    return values[~np.isnan(values) & ~np.isin(values, stack.rules(column).missing_numbers)]


def is_counter(values: Floats) -> bool:
    """Whether values of shape (rows,) number the rows.

    They do if they are whole numbers, each there once, that fill a range but for a few that have
    dropped out.
    """
    if values.size < _MIN_ROWS or (values % 1).any():
        return False
    # A few ratings fill a range by chance, but seldom in order.
    steps = np.diff(values if values.size < 2 * _MIN_ROWS else np.sort(values))
    return bool(steps.min() == 1 and (steps > 1).sum() <= (values.size - _MIN_ROWS) / 4)


def _odd_columns(stack: Stack, columns: list[int]) -> dict[int, str]:
    """Find the columns that differ in kind from the rest, each with the reason."""
    numbers = {j: _numbers_in(stack, j) for j in columns}
    odd = {}
    for j in columns:
        name, cells = likeness(stack.names[j]), [cell for cell in stack.sample(j) if cell]
        if not name:
            odd[j] = "has no name"
        elif cells and all(map(DATE.fullmatch, cells)):
            odd[j] = "holds dates or times"
        elif ID_NAME.fullmatch(name) or is_counter(numbers[j]):
            odd[j] = "looks like a numbering"
        elif not MISSING.issuperset(cells) and not any(map(LIKE_A_NUMBER.match, cells)):
            odd[j] = "holds labels"
        elif _ABOUT_A_PERSON.fullmatch(name):
            odd[j] = "seems to describe the subjects"
        # "Average" is also a common name for a middle level, so only a last column is doubted.
        elif SUMMARY.fullmatch(name) and not any(stack.first.names[j + 1 :]):
            odd[j] = "may summarise the others"
        elif name in ("n", "freq", "count") and not any(stack.first.names[j + 1 :]):
            odd[j] = "is named like frequencies"
    judged = {j: v for j, v in numbers.items() if j not in odd and v.size >= _MIN_ROWS}
    for j, column in judged.items():
        if reason := _difference(column, [values for k, values in judged.items() if k != j]):
            odd[j] = reason
    return odd


def _difference(column: Floats, others: list[Floats]) -> str | None:
    """Say how one column's numbers are unlike those of the other columns, if they are."""
    if not others:
        return None
    rest = np.concatenate(others)
    levels, counts = np.unique(column, return_counts=True)
    is_whole, gap = (
        not (column % 1).any(),
        max(column.min() - rest.max(), rest.min() - column.max()),
    )
    # A level at the end of its scale also has a few whole numbers, but mostly one of them.
    if is_whole and levels.size > 2 and (rest % 1 > 0).mean() > _MOSTLY_DECIMALS:
        return "holds whole numbers, where the others have decimals"
    is_code = is_whole and levels.size == 2 and (gap > 0 or counts.min() >= max(column.size / 4, 4))
    if is_code and all(len(set(values)) > 5 for values in others):
        return "holds only two different values"
    together = max(map(min, others)) <= min(map(max, others))
    on_one_scale = np.ptp(np.concatenate([column, rest])) <= _LONGEST_RATING_SCALE
    if len(others) > 1 and together and gap > np.ptp(rest) and not on_one_scale:
        return "lies far outside the others' range"
    return None
