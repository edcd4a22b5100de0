"""What each of a file's columns holds, and the roles that follow from that beyond doubt."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.data.reading.columns import Columns
from crossbf.data.reading.conditions import conditions_of, select
from crossbf.data.reading.numbers import NO_NUMBER, TRUTH_VALUES, is_number, typed_number
from crossbf.data.reading.stack import Stack
from crossbf.data.reading.totals import TOTAL
from crossbf.data.reading.wide import DATE, is_counter
from crossbf.data.source import File
from crossbf.numerics.arrays import Floats, Ints

# Of a larger file only the first rows are described, so that `crossbf init` stays quick.
MAX_CELLS_SEEN = 2_000_000
# So many of a column's different values decide whether it holds numbers or dates.
_VALUES_JUDGED = 200
_MAX_LEVELS = 12
_MAX_CERTAIN_FACTORS = 3
# A column holds numbers if this share of its cells do.
_MOSTLY_NUMBERS = 0.8
# It is a numbering if this share of its changes are steps of one.
_MOSTLY_STEPS = 0.75
# It rises if it falls in less than this share of the rows, as a clock does at each new subject.
_SELDOM_FALLS = 0.1
# A column with more levels than this may be the subjects, under a name that does not say so.
_MAX_LEVELS_OF_NO_SUBJECTS = 5
# As a number, such a text would lose its leading zeros or its last digits.
_DIGITS_OF_AN_ID = re.compile(r"0\d+|\d{16,}")
_SUBJECT = re.compile(
    r"(subj(ect)?|sub|participant|person|patient|respondent|worker|prolific|pseudonym|pp|vpn?)"
    r"([ _.]?(private|public))?[ _.]?(p?id|no|nr|num(ber)?|code)?"
    r"|(record|study|response)[ _.]?id|[ps]?id|pno",
    re.IGNORECASE,
)


class ColumnKind(StrEnum):
    """What a column holds. FEW_NUMBERS may be ratings, or codes for levels."""

    EMPTY = "empty"
    CONSTANT = "constant"
    DATES = "dates"
    NUMBERING = "numbering"
    MEASUREMENTS = "numbers"
    FEW_NUMBERS = "few numbers"
    LEVELS = "levels"
    TEXT = "text"


@dataclass(frozen=True)
class ColumnProfile:
    """One column of a file, and what its cells show about it.

    `cells` has its text in each row. `is_labelled` says that the file has a label for each value.
    """

    name: str
    cells: pd.Categorical
    is_labelled: bool

    @cached_property
    def values(self) -> list[str]:
        """The different cells, in the order in which they appear."""
        return list(self.cells.categories)

    @cached_property
    def counts(self) -> Ints:
        """How often each of `values` occurs."""
        return np.bincount(self.cells.codes[self.cells.codes >= 0])

    @cached_property
    def numbers(self) -> Floats:
        """Each of `values` as a number, or NaN."""
        texts = pd.Series(self.values, dtype=object).str.strip("[]%").str.replace(",", ".")
        return pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers. A few words do not make it text, but 007 is a label."""
        judged = zip(self.values[:_VALUES_JUDGED], self.counts, strict=False)
        counts = {v: n for v, n in judged if v not in NO_NUMBER and not TOTAL.fullmatch(v)}
        if self.is_labelled or any(_DIGITS_OF_AN_ID.fullmatch(value) for value in counts):
            return False
        numbers = sum(count for value, count in counts.items() if is_number(_unlisted(value)))
        return bool(numbers > _MOSTLY_NUMBERS * sum(counts.values()))

    @property
    def is_true_or_false(self) -> bool:
        """Whether it has both truth values, in any case, and nothing else."""
        return len(self.values) <= 4 and {v.lower() for v in self.values} == TRUTH_VALUES.keys()

    @cached_property
    def kind(self) -> ColumnKind:
        """What the column holds, judged by how many values it has and how they recur."""
        if len(self.values) < 2:
            return ColumnKind.CONSTANT if self.values else ColumnKind.EMPTY
        if all(map(DATE.fullmatch, self.values[:_VALUES_JUDGED])):
            return ColumnKind.DATES
        recur = np.median(self.counts) >= 2
        few = recur and len(self.values) <= _MAX_LEVELS
        if not self.is_numeric:
            return ColumnKind.LEVELS if few else ColumnKind.TEXT
        # Exactly equal counts come from a design, not from measuring.
        if few and self.counts.min() == self.counts.max() > 2:
            return ColumnKind.LEVELS
        if few:
            return ColumnKind.FEW_NUMBERS
        return ColumnKind.NUMBERING if self._counts_up else ColumnKind.MEASUREMENTS

    @cached_property
    def _in_rows(self) -> Floats:
        """The numbers in the order of the rows, without the missing ones."""
        return self.numbers[self.cells.codes[self.cells.codes >= 0]]

    @property
    def _counts_up(self) -> bool:
        """Whether it numbers rows, trials or subjects: most changes are steps of one."""
        steps = np.diff(self._in_rows)
        mostly_by_one = np.mean(steps == 1) > _MOSTLY_STEPS * np.mean(steps != 0)
        return is_counter(self._in_rows) or bool(mostly_by_one)

    @property
    def rises(self) -> bool:
        """Whether it seldom falls, like a clock or a measurement by which rows are sorted."""
        return bool(np.mean(np.diff(self._in_rows) < 0) < _SELDOM_FALLS)

    def varies_within(self, other: "ColumnProfile") -> bool:
        """Whether it has two different values in the rows of one of `other`'s."""
        both = (self.cells.codes >= 0) & (other.cells.codes >= 0)
        codes, others = self.cells.codes[both], other.cells.codes[both]
        one_of_each = np.zeros(len(other.values), dtype=codes.dtype)
        one_of_each[others] = codes
        return bool((one_of_each[others] != codes).any())


def _unlisted(value: str) -> str:
    """Take a single value out of PsychoPy's brackets."""
    listed = value.startswith("[") and value.endswith("]") and "," not in value
    return value[1:-1] if listed else value


def describe(columns: Columns, column: int) -> ColumnProfile:
    """Profile a column in the rows that are kept, without its codes for missing."""
    stack, rules = columns.stack, columns.rules(column)
    cells = columns.categories(column)[columns.kept].remove_unused_categories()
    if rules.missing:
        numbers = rules.missing_numbers
        codes = [c for c in cells.categories if c in rules.missing or typed_number(c) in numbers]
        cells = cells.remove_categories(codes)
    labelled = set(stack.value_labels(column).values()) | set(stack.levels(column))
    is_labelled = bool(labelled) and labelled.issuperset(cells.categories)
    return ColumnProfile(stack.reference(column), cells, is_labelled)


class Survey:
    """A profile of each of a file's columns, in the rows that meet `where`.

    Of a large file only the first rows are seen, and then `is_whole` is false. `subjects` has the
    columns that may name the subjects, with the likeliest first. `tested` are those of `where`.
    """

    def __init__(self, file: File, named: list[str], subject: str | None) -> None:
        """Read the file. `named` are columns that its header has, and `subject` is the user's."""
        self.stack = stack = Stack(file, named)
        wanted = [j for j, name in enumerate(stack.names) if name]
        conditions, tested = conditions_of(stack)
        wanted += tested
        self.tested = list(map(stack.reference, tested))
        max_rows = max(MAX_CELLS_SEEN // (max(len(wanted), 1) * len(stack.parts)), _VALUES_JUDGED)
        columns = Columns(stack, wanted, max_rows=max_rows)
        self.is_whole = all(
            rows.numbers[-1] < part.table.first_row + max_rows - 1
            for part, rows in zip(stack.parts, columns.rows_by_file, strict=True)
        )
        if self.is_whole:
            select(columns, conditions)
        self.n_rows = int(columns.kept.sum())
        self.columns = {j: describe(columns, j) for j in columns.cells}
        self.subjects = [self.columns[stack.find(subject)]] if subject else self._likely_subjects()

    def _likely_subjects(self) -> list[ColumnProfile]:
        """List the columns that are named for subjects, or else the column of files."""
        named = [
            column
            for column in self.columns.values()
            if _SUBJECT.fullmatch(column.name) and len(column.values) > 1
        ]
        if not named and self.stack.file_column is not None and len(self.stack.parts) > 1:
            return [self.columns[self.stack.file_column]]
        return sorted(named, key=lambda column: (-column.counts.sum(), len(column.values)))

    @property
    def subject(self) -> ColumnProfile | None:
        """The likeliest column of subjects, if there is any."""
        return next(iter(self.subjects), None)

    @property
    def has_trials(self) -> bool:
        """Whether a subject has several rows."""
        return self.subject is not None and bool(self.subject.counts.max(initial=0) > 1)

    def is_within(self, column: ColumnProfile) -> bool:
        """Whether a column varies within the likely subjects."""
        return self.subject is not None and column.varies_within(self.subject)

    def of_kind(self, *kinds: ColumnKind) -> list[ColumnProfile]:
        """List the columns of these kinds, but for those that name subjects or files."""
        taken = [column.name for column in self.subjects]
        taken += [c.name for j, c in self.columns.items() if j == self.stack.file_column]
        return [c for c in self.columns.values() if c.kind in kinds and c.name not in taken]

    @property
    def certain_subject(self) -> str | None:
        """The likely subject, if it is named for that, and no other such column disagrees."""
        if (subject := self.subject) is None or not _SUBJECT.fullmatch(subject.name):
            return None
        others = self.subjects[1:]
        disagree = any(subject.varies_within(c) or c.varies_within(subject) for c in others)
        return None if disagree else subject.name

    @property
    def certain_response(self) -> str | None:
        """The one column that can hold measurements."""
        candidates = self.of_kind(ColumnKind.MEASUREMENTS, ColumnKind.FEW_NUMBERS)
        # Sorted scores count up too, but with uneven ties.
        candidates += [
            column for column in self.of_kind(ColumnKind.NUMBERING) if np.ptp(column.counts)
        ]
        is_certain = (
            len(candidates) == 1 and candidates[0].kind != ColumnKind.NUMBERING and self.is_whole
        )
        return candidates[0].name if is_certain else None

    @property
    def likely_responses(self) -> list[ColumnProfile]:
        """The columns of numbers, with codes, clocks and what is constant in a subject last."""

        def rank(column: ColumnProfile) -> tuple[bool, ...]:
            constant = self.has_trials and not self.is_within(column)
            return constant, column.rises, column.kind == ColumnKind.FEW_NUMBERS

        return sorted(self.of_kind(ColumnKind.MEASUREMENTS, ColumnKind.FEW_NUMBERS), key=rank)

    def certain_factors(self, taken: list[str]) -> list[ColumnProfile]:
        """List all columns of levels, if they are few and the file has no other candidates.

        `taken` names the columns that have another role.
        """
        names = {self.stack.reference(self.stack.find(name)) for name in taken}
        factors = [column for column in self.of_kind(ColumnKind.LEVELS) if column.name not in names]
        doubtful = [
            column
            for column in self.of_kind(
                ColumnKind.FEW_NUMBERS, ColumnKind.TEXT, ColumnKind.NUMBERING
            )
            if column.name not in names and np.median(column.counts) >= 2
        ]
        if self.subject is None:
            doubtful += [
                factor for factor in factors if len(factor.values) > _MAX_LEVELS_OF_NO_SUBJECTS
            ]
        doubtful += [
            factor for factor in factors if factor.is_true_or_false or factor.cells.isna().any()
        ]
        few = len(factors) <= _MAX_CERTAIN_FACTORS
        return factors if few and not doubtful and self.is_whole else []
