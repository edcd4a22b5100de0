"""The value of an expression in each row of a table.

A value is a Series of floats, of pandas' booleans, or of labels. Whatever is computed from a
missing value is missing too.
"""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Protocol

import numpy as np
import pandas as pd

from crossbf.errors import InputError, suggestion
from crossbf.model.expressions import OF_A_NUMBER, OF_A_ROW, Expression

_OPERATORS: dict[type, Callable[..., pd.Series]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# Two numbers that differ by less than this share are equal, but for rounding.
_ROUNDING = 1e-12


class NamedColumns(Protocol):
    """The rows in which an expression is evaluated."""

    @property
    def index(self) -> pd.Index: ...

    def __contains__(self, name: str) -> bool: ...

    def column(self, name: str, as_labels: bool) -> pd.Series:
        """Give a column: as labels if those are asked for or it has no numbers."""

    def name_row(self, position: int) -> str: ...


@dataclass(frozen=True)
class FrameColumns:
    """The columns of a caller's own table."""

    frame: pd.DataFrame

    @property
    def index(self) -> pd.Index:
        return self.frame.index

    def __contains__(self, name: str) -> bool:
        return name in self.frame

    def column(self, name: str, as_labels: bool) -> pd.Series:
        if list(self.frame).count(name) != 1:
            hint = "It is doubled." if name in self else suggestion(name, self.frame)
            raise InputError(f"There is no one column {name!r}. {hint}")
        column = self.frame[name]
        is_numeric = pd.api.types.is_numeric_dtype(column) and not as_labels
        return column.astype(float if is_numeric else object)

    def name_row(self, position: int) -> str:
        return f"row {self.index[position]}"


def evaluate(expression: Expression, table: NamedColumns) -> pd.Series:
    """Return the expression's value in each of the table's rows."""
    with np.errstate(all="ignore"):
        return _Evaluation(expression, table).value(expression.tree)


def _is_text(values: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(values)


def _truth(is_true: pd.Series, *operands: pd.Series) -> pd.Series:
    return is_true.astype("boolean").mask(reduce(operator.or_, map(pd.isna, operands)))


@dataclass(frozen=True)
class _Evaluation:
    expression: Expression
    table: NamedColumns

    def value(self, node: ast.expr, as_labels: bool = False) -> pd.Series:
        match node:
            case ast.Name(name):
                return self.table.column(name, as_labels)
            case ast.Constant(constant):
                dtype = {bool: "boolean", float: float, str: object}[type(constant)]
                return pd.Series(constant, self.table.index, dtype)
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.truth(operand)
            case ast.UnaryOp(sign, operand):
                return self.computed(_OPERATORS[type(sign)], operand)
            case ast.BinOp(left, sign, right):
                return self.computed(_OPERATORS[type(sign)], left, right)
            case ast.BoolOp(joint, parts):
                return reduce(_OPERATORS[type(joint)], map(self.truth, parts))
            case ast.Compare(left, relations, others):
                pairs = zip(relations, pairwise([left, *others]), strict=True)
                return reduce(operator.and_, (self.compared(each, *pair) for each, pair in pairs))
            case ast.Call(ast.Name(name), arguments, keywords):
                return self.called(name, arguments, *(keyword.value for keyword in keywords))
        raise self.expression.error("a list can only follow in or by=.")

    def numbers(self, node: ast.expr) -> pd.Series:
        if _is_text(values := self.value(node)):
            example = next(iter(values.dropna()), "")
            raise self.expression.error(f"a number is needed where there is the text {example!r}.")
        return values.astype(float)

    def truth(self, node: ast.expr) -> pd.Series:
        if not (numbers := self.numbers(node)).dropna().isin([0, 1]).all():
            raise self.expression.error("a condition such as x > 0 is needed in place of numbers.")
        return _truth(numbers == 1, numbers)

    def computed(self, function: Callable[..., pd.Series], *nodes: ast.expr) -> pd.Series:
        """Apply a function of numbers, and stop at a row for which it has no value."""
        operands = list(map(self.numbers, nodes))
        values = function(*operands)
        lacks = _truth(~np.isfinite(values), *operands)
        if lacks.any():
            first = int(lacks.fillna(False).argmax())
            given = " and ".join(f"{operand.iloc[first]:g}" for operand in operands)
            raise self.expression.error(
                f"{self.table.name_row(first)} has no value, as {function.__name__} gets {given}. "
                "Leave such rows out with where or, in a summary, write ifelse(x > 0, x) for x."
            )
        return values.mask(lacks.isna())

    def compared(self, relation: ast.cmpop, left: ast.expr, right: ast.expr) -> pd.Series:
        if isinstance(relation, ast.In | ast.NotIn | ast.Eq | ast.NotEq):
            is_listed = isinstance(relation, ast.In | ast.NotIn) and isinstance(right, ast.List)
            choices = right.elts if is_listed else [right]  # type: ignore[attr-defined]
            among = reduce(operator.or_, (self.equal(left, choice) for choice in choices))
            return among if isinstance(relation, ast.In | ast.Eq) else ~among
        first, second = self.numbers(left), self.numbers(right)
        first = first.mask(np.isclose(first, second, _ROUNDING, 0), second)
        return _truth(_OPERATORS[type(relation)](first, second), first, second)

    def equal(self, left: ast.expr, right: ast.expr) -> pd.Series:
        """Compare numbers or labels. On the right, a word that names no column is a label."""
        if isinstance(right, ast.Name) and right.id not in self.table:
            right = ast.Constant(right.id)
        label = right.value if isinstance(right, ast.Constant) else None
        first, second = self.value(left, isinstance(label, str)), self.value(right)
        if not (_is_text(first) or _is_text(second)):
            is_equal = np.isclose(first.astype(float), second.astype(float), _ROUNDING, 0)
            return _truth(pd.Series(is_equal, first.index), first, second)
        first, second = (
            each.map(
                lambda value: f"{value:.15g}" if type(value) is float else str(value), "ignore"
            )
            for each in (first.astype(object), second.astype(object))
        )
        if label is not None and not (first == second).any():  # most often a slip
            hint = suggestion(second.iloc[0], first.dropna().unique())
            raise self.expression.error(f"no row has {second.iloc[0]!r}. {hint}")
        return _truth(first == second, first, second)

    def called(
        self, name: str, arguments: list[ast.expr], named: ast.expr | None = None
    ) -> pd.Series:
        first, *others = arguments
        if name == "I":
            return self.value(first)
        if name in OF_A_NUMBER:
            return self.computed(getattr(np, name), first)
        if name == "is_missing":
            return self.value(first).isna().astype("boolean")
        if name == "ifelse":
            return self.chosen(self.truth(first), *map(self.value, others))
        if name in OF_A_ROW:
            return self.of_rows(name.removeprefix("row_"), arguments, named)
        return self.of_column(name, self.numbers(first), named)

    def chosen(
        self, condition: pd.Series, yes: pd.Series, no: pd.Series | None = None
    ) -> pd.Series:
        no = pd.Series(np.nan, yes.index) if no is None else no
        dtype = object if _is_text(yes) or _is_text(no) else float
        is_true = condition.fillna(False).to_numpy(bool)
        return yes.astype(dtype).where(is_true, no.astype(dtype)).mask(condition.isna())

    def of_rows(self, summary: str, arguments: list[ast.expr], least: ast.expr | None) -> pd.Series:
        """Summarise the values that each row has. A sum needs all, unless `least` says so."""
        each = pd.concat(list(map(self.numbers, arguments)), axis=1, ignore_index=True)
        needed = self.numbers(least) if least else len(arguments) if summary == "sum" else 1
        return getattr(each, summary)(axis=1).where(each.count(axis=1) >= needed)

    def of_column(self, name: str, values: pd.Series, by: ast.expr | None) -> pd.Series:
        """Give each row a summary of all rows, or of those in its group."""
        nodes = [] if by is None else by.elts if isinstance(by, ast.List) else [by]
        keys = [self.value(node, as_labels=True).to_numpy() for node in nodes]
        groups = values.groupby(keys or np.zeros(values.size))
        if name not in ("z", "scale", "centre"):
            return groups.transform({"sd": "std"}.get(name, name)).astype(float)
        centred, sd = values - groups.transform("mean"), groups.transform("std")
        # Values that do not vary all lie at their mean.
        return centred if name == "centre" else centred / sd.where(sd > 0, np.inf)
