"""What the options say about one column."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from crossbf.data.reading.numbers import option_number
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.settings import EVERYWHERE, by_name


@dataclass(frozen=True)
class Rules:
    """The options that hold for one column.

    `missing` has all its codes for missing, and `shared` those of them that were given for all
    columns. `real` has the values that the user vouches for.
    """

    missing: frozenset[str]
    shared: frozenset[str]
    real: frozenset[str]
    decimal: str | None
    missing_labels: str
    similar_labels: str

    @property
    def missing_numbers(self) -> list[float]:
        return numbers_among(self.missing)

    @property
    def real_numbers(self) -> list[float]:
        return numbers_among(self.real)

    def allowing_missing_labels(self) -> "Rules":
        """Give rules by which a label that is empty or NA is just missing, and no stop."""
        return replace(self, missing_labels="drop") if self.missing_labels == "stop" else self


def numbers_among(codes: frozenset[str]) -> list[float]:
    """List the codes that are numbers, in rising order."""
    return sorted(number for number in map(option_number, codes) if not math.isnan(number))


def rules_by_column(file: File, find: Callable[[str], int]) -> Callable[[int], Rules]:
    """Make the function that gives a column's rules. `find` gives the column of a name.

    A column's own setting goes before one for all columns.
    """

    def by_column(key: str) -> list[tuple[int | None, Any]]:
        try:
            given = by_name(getattr(file, key)).items()
            return [(None if name == EVERYWHERE else find(name), value) for name, value in given]
        except InputError as error:
            raise InputError(f"{key} names a column that cannot be found. {error}") from None

    keys = ("missing", "real", "decimal", "missing_labels", "similar_labels")
    given = {key: by_column(key) for key in keys}

    def codes(key: str, column: int | None) -> frozenset[str]:
        return frozenset(code.strip() for j, codes in given[key] if j == column for code in codes)

    def choice(key: str, column: int, default: Any) -> Any:
        values = dict(given[key])
        return values.get(column, values.get(None, default))

    @cache
    def rules(column: int) -> Rules:
        missing, real = codes("missing", column), codes("real", column)
        shared = _without(codes("missing", None), missing | real)
        return Rules(
            missing=missing | shared,
            shared=shared,
            real=real | codes("real", None),
            decimal=choice("decimal", column, None),
            missing_labels=choice("missing_labels", column, "stop"),
            similar_labels=choice("similar_labels", column, "stop"),
        )

    return rules


def _without(codes: frozenset[str], others: frozenset[str]) -> frozenset[str]:
    """Remove the `others` from some codes, also where one number is written in two ways."""
    numbers = numbers_among(others)
    return frozenset(code for code in codes - others if option_number(code) not in numbers)
