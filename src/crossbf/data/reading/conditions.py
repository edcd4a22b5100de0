"""Keep the rows that meet `where`, and say how many each condition removed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossbf.data.reading.columns import Columns
from crossbf.data.reading.computed import KeptColumns, compute
from crossbf.data.reading.doubts import check_codes
from crossbf.data.reading.labels import likeness, similar_labels_error, tidy
from crossbf.data.reading.numbers import TRUTH_VALUES, has_decimal_commas, option_number
from crossbf.data.reading.sheets import as_text
from crossbf.data.reading.stack import Stack
from crossbf.data.reading.where import Condition, columns_in, parse_condition
from crossbf.errors import InputError, suggestion
from crossbf.model.evaluation import evaluate
from crossbf.model.expressions import Expression
from crossbf.numerics.arrays import Bools

# With more groups, the account gives only the range of their losses.
_GROUPS_LISTED = 12


def conditions_of(stack: Stack) -> tuple[list[Condition | Expression], list[int]]:
    """Read the conditions of `where`, and list the columns that they use."""
    conditions = [parse_condition(text, stack.has) for text in stack.file.where]
    return conditions, [stack.find(n) for each in conditions for n in columns_in(each, stack.has)]


def select(
    columns: Columns,
    conditions: Sequence[Condition | Expression],
    factors: Sequence[int] = (),
    subject: int | None = None,
) -> list[str]:
    """Narrow `columns.kept` to the rows that meet the conditions in turn, and compute the columns.

    The result has a sentence for each condition, with the rows that it removed from each group, and
    the subjects. The columns `factors` make the groups.
    """
    subjects = None if subject is None else columns.categories(subject).codes
    groups = _groups(columns, factors) if conditions and factors else None
    accounts = []
    for condition in conditions:
        before = columns.kept
        met, is_unknown = _meets(columns, condition)
        columns.kept = before & met
        if not columns.kept.any():
            raise InputError(f"No row is left that meets the condition {condition.text!r}.")
        removed = before & ~columns.kept
        account = f"Requiring {condition.text} removed {_share(removed.sum(), before.sum())} rows"
        if groups is not None and removed.any():
            account += _by_group(groups, removed, before)
        if subjects is not None:
            had, left = (
                len(pd.unique(subjects[rows & (subjects >= 0)])) for rows in (before, columns.kept)
            )
            account += f", and with them {_share(had - left, had)} subjects" if left < had else ""
        if n_unknown := (removed & is_unknown).sum():
            account += f"; {n_unknown:,} of those rows lacked a value that it needs"
        accounts.append(f"{account}.")
    compute(columns, columns.cells)
    return accounts


def _is_true(columns: Columns, condition: Expression) -> tuple[Bools, Bools]:
    """Mark the rows in which an expression holds, and those in which it has no value."""
    table = KeptColumns(columns)
    values = evaluate(condition, table)
    if not values.dropna().isin([0, 1]).all():
        raise condition.error("there is no condition. Compare it with something, as in x > 0.")
    values = values.reindex(range(columns.kept.size))
    met = values.isin([1]).to_numpy(bool)
    table.check(counted=met)
    return met, values.isna().to_numpy(bool)


def _meets(columns: Columns, condition: Condition | Expression) -> tuple[Bools, Bools]:
    """Mark the rows that meet a condition, and those that fail it for want of a number."""
    if isinstance(condition, Expression):
        return _is_true(columns, condition)
    column = columns.stack.find(condition.column)
    compute(columns, [column])
    decimal = columns.rules(column).decimal
    if decimal == "," or has_decimal_commas(columns.first_cells(column, columns.kept)):
        condition.refuse_doubtful(".")  # there, 1.000 may be a thousand
    if not condition.is_numeric:
        met = _among(columns, condition, column) != (condition.relation == "!=")
        return met, np.zeros_like(met)
    values = columns.numbers([column], columns.kept)
    met = condition.met_by(values[0])
    check_codes(columns, [column], values, columns.kept, counted=met)
    return met, np.isnan(values[0])


def _among(columns: Columns, condition: Condition, column: int) -> Bools:
    """Mark the rows whose cell is one of the condition's values, as a label or as a number."""
    codes, distinct = pd.factorize(np.array(as_text(columns.cells[column]), dtype=object))
    names, similar = columns.stack.value_labels(column), columns.rules(column).similar_labels
    labels = np.array([tidy(names.get(cell, cell)) for cell in distinct], dtype=object)
    numbers = np.array(list(map(_as_number, distinct)))
    likenesses = np.array(list(map(likeness, labels)), dtype=object)
    chosen = np.zeros(len(distinct), dtype=bool)
    for value in condition.values:
        as_label, as_number = labels == tidy(value), numbers == _as_number(value)
        if (as_label & ~as_number).any() and (as_number & ~as_label).any():
            raise InputError(
                f"In the condition {condition.text!r}, {value} is one value's code and another's "
                f"label. Give the codes that you mean, in brackets: ({condition.column} == CODE)."
            )
        same = as_label | as_number
        alike = ~same & (likenesses == likeness(tidy(value)))
        if not same.any():
            hint = suggestion(value, filter(None, labels))
            raise InputError(f"In the condition {condition.text!r}, no row has {value!r}. {hint}")
        if alike.any() and similar == "stop":
            place = columns.place(column, int(alike[codes].argmax()))
            named = f"a condition names {value!r}"
            raise similar_labels_error(place, labels[alike.argmax()], named)
        chosen |= same | (alike & (similar == "merge"))
    return chosen[codes]


def _as_number(text: str) -> float:
    """Read a value as a response is read, so that TRUE, True and 1 are the same."""
    return option_number(TRUTH_VALUES.get(text.strip().lower(), text))


def _groups(columns: Columns, factors: Sequence[int]) -> pd.DataFrame:
    """Tabulate each row's level of each factor, leniently: removed rows are not judged."""
    levels = {}
    for j in factors:
        level = pd.Series(columns.categories(j))
        if columns.rules(j).similar_labels == "merge":
            first: dict[str, str] = {}
            level = level.map(
                {
                    category: first.setdefault(likeness(category), category)
                    for category in level.cat.categories
                }
            )
        levels[j] = level
    return pd.DataFrame(levels)


def _by_group(groups: pd.DataFrame, removed: Bools, before: Bools) -> str:
    """Word how many of the rows that each group had `before` were `removed`."""
    by = [levels[before] for _, levels in groups.items()]
    counts = pd.Series(removed)[before].groupby(by, observed=True).agg(["sum", "size"])
    if counts.empty:
        return ""
    if len(counts) > _GROUPS_LISTED:
        shares = counts["sum"] / counts["size"]
        return f": from {shares.min():.0%} to {shares.max():.0%} in each of {len(counts):,} groups"
    names = counts.index.to_frame().astype(str).agg(":".join, axis=1)
    each = [
        f"{_share(lost, size)} in group {name}"
        for name, lost, size in zip(names, counts["sum"], counts["size"], strict=True)
    ]
    if outside := removed.sum() - counts["sum"].sum():
        each.append(f"{outside:,} in no group")
    return f" ({', '.join(each)})"


def _share(part: int | np.integer, whole: int | np.integer) -> str:
    return f"{part:,} of {whole:,}"
