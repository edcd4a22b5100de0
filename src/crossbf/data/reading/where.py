"""The conditions of `where`. A plain one, such as `RT (ms) >= 250`, needs no quotes."""

import csv
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from crossbf.data.reading.numbers import doubtful_mark, typed_number
from crossbf.errors import InputError
from crossbf.model.expressions import Expression, parse_expression
from crossbf.numerics.arrays import Bools, Floats

_INEQUALITIES = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Beyond these limits, the patterns below could take minutes to fail.
MAX_CONDITION_LENGTH = 20_000
MAX_SPACES = 100
_QUOTED = r""""[^"]+"|'[^']+'|`[^`]+`"""
_CONDITION = re.compile(rf"({_QUOTED}|[^=<>]+?)\s*(==|!=|<=|>=|<|>|=)\s*(.+)", re.DOTALL)
_MEMBERSHIP = re.compile(rf"({_QUOTED}|[^=<>]+)\s(in)\s+(.+)", re.DOTALL)
# In a list whose values are parted by a comma and a space, a bare comma is inside a number.
_COMMA_IN_NUMBER = re.compile(r"(?<![\w\"'])\d+,\d+(?![\w\"'])")
_JOINT = re.compile(r"[&|]+|\b(?:and|or)\b")
_COMPARES = re.compile(r"[<>=(!]|\b(in|not)\b")
_CALCULATES = re.compile(r"[(*/^+&|]|\s(-|and|or)\s|^\s*(!|not\s)|[<>][^<>]+[<>]|\w-\w.*[<>=]")


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`" else text


def parse_condition(text: str, has_column: Callable[[str], bool]) -> "Condition | Expression":
    """Read a condition as a plain one if it compares a column with values, or else as a whole."""
    try:
        plain = Condition.parse(text)
    except InputError:
        if _CALCULATES.search(text[:MAX_CONDITION_LENGTH]):
            return parse_expression(text)
        raise
    if has_column(plain.column):
        # A second condition follows, and not the rest of a label such as R&D.
        _, *rest = _JOINT.split(re.sub(_QUOTED, "", text))
        is_whole = any(_COMPARES.search(part) or has_column(part) for part in rest if part.strip())
    else:
        is_whole = bool(_CALCULATES.search(text))
    return parse_expression(text) if is_whole else plain


def columns_in(condition: "Condition | Expression", has_column: Callable[[str], bool]) -> list[str]:
    """Name the columns that a condition uses."""
    if isinstance(condition, Condition):
        return [condition.column]
    return list(filter(has_column, condition.names))


def excluding(column: str, labels: list[str]) -> str:
    """Write the condition that leaves out the rows with these labels."""
    name = column if re.fullmatch(r"[\w .#]+", column) else f"`{column}`"
    if len(labels) == 1:
        return f"{name} != {labels[0]}"
    listed = ", ".join(f'"{label}"' if "," in label else label for label in labels)
    return f"{name} not in [{listed}]"


@dataclass(frozen=True)
class Condition:
    """A rule that keeps the rows whose `column` stands in `relation` to one of `values`.

    `text` is the rule as the user typed it.
    """

    text: str
    column: str
    relation: str
    values: list[str]

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Read a condition's text, or say how to write one."""
        if len(text) > MAX_CONDITION_LENGTH or re.search(rf"\s{{{MAX_SPACES + 1}}}", text):
            raise InputError(
                f"A condition in where is over the limit of {MAX_CONDITION_LENGTH:,} characters, "
                f"or of {MAX_SPACES} spaces in a row."
            )
        text = text.strip()
        if not (match := _CONDITION.fullmatch(text) or _MEMBERSHIP.fullmatch(text)):
            raise InputError(
                f"where cannot read {text!r}. Write a column, one of == != < <= > >= in, and a "
                "value: 'phase == test', 'rt >= 0.25', 'site in [Oslo, Bern]'."
            )
        column, relation, value = match.groups()
        values = [value]
        if relation == "in":
            listed = value[1:-1] if value[0] + value[-1] in ("[]", "()", "{}") else value
            if ", " in listed and (number := _COMMA_IN_NUMBER.search(listed)):
                raise InputError(
                    f"In the condition {text!r}, {number[0]} may be one number or two. Write it "
                    "without a comma, or put a space after the comma."
                )
            values = next(csv.reader([listed], skipinitialspace=True), [])
            if (column := column.strip()).endswith(" not"):
                column, relation = column.removesuffix(" not"), "!="
        condition = cls(text, _unquoted(column), relation, list(map(_unquoted, values)))
        if not values or (condition.is_numeric and math.isnan(typed_number(condition.values[0]))):
            raise InputError(
                f"where needs {'a number' if values else 'a value'} after {relation} in {text!r}. "
                "To compare two columns, put the whole condition in brackets."
            )
        if condition.is_numeric:
            condition.refuse_doubtful(",")
        return condition

    def refuse_doubtful(self, mark: str) -> None:
        """Refuse a value in which this mark may separate thousands or decimals."""
        for value in self.values:
            if doubtful_mark(value) == mark:
                # A fourth decimal shows that the mark is a decimal one.
                decimal = f"{typed_number(value):g}"
                decimal += "0" if doubtful_mark(decimal) else ""
                raise InputError(
                    f"In the condition {self.text!r}, the {mark!r} in {value} may be a decimal "
                    f"mark or separate thousands. Write {value.replace(mark, '')} or {decimal}."
                )

    @property
    def is_numeric(self) -> bool:
        """Whether it compares sizes, and so needs a column of numbers."""
        return self.relation in _INEQUALITIES

    def met_by(self, numbers: Floats) -> Bools:
        """Mark the `numbers` that meet an inequality. The result has their shape."""
        return _INEQUALITIES[self.relation](numbers, typed_number(self.values[0]))
