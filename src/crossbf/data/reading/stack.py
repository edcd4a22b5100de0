"""The tables of one file or of several, each below the one before, with columns matched by name."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import repeat
from os.path import abspath, commonpath, dirname, relpath
from pathlib import Path
from typing import Any

from crossbf.data.reading.formats import open_sheet
from crossbf.data.reading.labels import likeness, tidy
from crossbf.data.reading.options import Place, option
from crossbf.data.reading.rules import Rules, rules_by_column
from crossbf.data.reading.sheets import MAX_BYTES, check_file
from crossbf.data.reading.table import POSITION, CellStore, RowsRead, SheetTable, header_width
from crossbf.data.source import File
from crossbf.errors import InputError, suggestion
from crossbf.model.expressions import Expression, parse_expression
from crossbf.settings import EVERYWHERE, by_name

FILE_COLUMN = "file"
_FILES_NAMED = 10


@contextmanager
def naming(source: str | None) -> Iterator[None]:
    """Start the message of an error with the file that it is about."""
    prefix = "" if source is None else f"{source}: "
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}.") from None


@dataclass(frozen=True)
class Part:
    """One file of a stack, with the rows to leave out of it.

    `positions` says where this file has each of the stack's columns that it has. A lone file has no
    `name`.
    """

    name: str | None
    table: SheetTable
    positions: dict[int, int]
    skip_rows: list[int]
    last_row: int | None

    def place(self, row: int, column: str | None = None) -> Place:
        """Name a row of this file, or one cell of it."""
        return Place(row, column, self.name)


class Stack:
    """The tables of all files, whose columns are matched by name.

    `names` are the columns of all files. Several files get one more, `file_column`, which holds
    their own names. After it come those that are `computed`. Throughout the reader, a column is
    named by its position in `names`. `file` has the settings by which they are read.
    """

    def __init__(self, file: File, wanted: Sequence[str]) -> None:
        """Open the files, and find in each the header that has the `wanted` names."""
        self.file, paths = file, file.paths()
        self.names: list[str] = []
        self.parts: list[Part] = []
        self._columns: dict[tuple[str, int], int] = {}
        wanted = [name for name in wanted if name not in file.compute]
        if file.is_several:
            wanted = [name for name in wanted if likeness(name) != FILE_COLUMN]
        labels: Sequence[str | None] = _short_names(paths) if file.is_several else [None]
        _check_sizes(paths, labels)
        skip_rows = _by_file(file.skip_rows, labels, "skip_rows")
        last_rows = _by_file(file.last_row, labels, "last_row")
        for label, table in zip(labels, _tables(paths, labels, file, wanted), strict=True):
            skipped = [*skip_rows.get(EVERYWHERE, []), *skip_rows.get(label, [])]
            last_row = last_rows.get(label, last_rows.get(EVERYWHERE))
            self.parts.append(Part(label, table, self._match(table), skipped, last_row))
        self.paths, self.first = paths, self.parts[0].table
        self.file_column = len(self.names) if file.is_several else None
        if file.is_several:
            self.names.append(FILE_COLUMN)
        self.computed: dict[int, Expression] = {}
        for place, (name, text) in enumerate(file.compute.items()):
            self._add(name, parse_expression(text), later=list(file.compute)[place:])

    def _add(self, name: str, expression: Expression, later: list[str]) -> None:
        """Add a computed column, which may use those before it. A lone name renames its column."""
        if self.has(name):
            raise InputError(f"compute makes {name!r}, which is a column already. Rename it there.")
        for used in expression.names:
            if likeness(used) in map(likeness, later):
                raise expression.error(f"{used!r} is not computed yet. Put it earlier in compute.")
        if expression.names == (expression.text.strip("`"),):
            self.names[self.find(*expression.names)] = tidy(name)
        else:
            self.computed[len(self.names)] = expression
            self.names.append(tidy(name))

    def has(self, name: str) -> bool:
        """Say whether a name is a column's, in any case or by position."""
        return bool(POSITION.fullmatch(name)) or likeness(tidy(name)) in map(likeness, self.names)

    def sources(self, columns: Iterable[int]) -> list[int]:
        """List some columns, with all those from which any of them is computed."""
        needed = dict.fromkeys(columns)
        for column, expression in reversed(self.computed.items()):
            if column in needed:
                needed |= dict.fromkeys(map(self.find, filter(self.has, expression.names)))
        return list(needed)

    def _match(self, table: SheetTable) -> dict[int, int]:
        """Add a table's new columns, and say where it has each of the stack's.

        A doubled name is matched by its turn: the second with the second.
        """
        matched, turns = {}, Counter[str]()
        for position, name in enumerate(table.names):
            turns[name] += 1
            column = self._columns.setdefault((name, turns[name]), len(self.names))
            if column == len(self.names):
                self.names.append(name)
            matched[column] = position
        return matched

    def find(self, name: str) -> int:
        """Find a name's column: as typed, else in any case, else `#3` for the third."""
        row = self.first.header_row
        matches = [j for j, label in enumerate(self.names) if label == tidy(name)] or [
            j for j, label in enumerate(self.names) if likeness(label) == likeness(tidy(name))
        ]
        if len(matches) > 1 and matches[-1] == self.file_column:
            raise InputError(
                f"The files have a column {name!r} of their own. Choose by position: "
                f"'#{matches[0] + 1}' for that one, or '#{matches[-1] + 1}' for the files' names."
            )
        if len(matches) > 1:
            raise InputError(
                f"The column name {name!r} is doubled in row {row}, as columns "
                f"{matches[0] + 1} and {matches[1] + 1}. Rename one, or choose by position: "
                f"'#{matches[0] + 1}'."
            )
        if matches:
            return matches[0]
        if (position := POSITION.fullmatch(name)) and int(position[1]) <= len(self.names):
            return int(position[1]) - 1
        raise InputError(
            f"There is no column {name!r} in row {row}. "
            f"{suggestion(name, filter(None, self.names))}"
        )

    @cached_property
    def rules(self) -> Callable[[int], Rules]:
        """The function that gives the options of a column."""
        return rules_by_column(self.file, self.find)

    def reference(self, column: int) -> str:
        """Give the name by which `find` finds this column."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 else f"#{column + 1}"

    def require(self, columns: Sequence[int]) -> None:
        """Stop at files that lack one of these columns."""
        for column in set(self.sources(columns)) - {self.file_column, *self.computed}:
            lacking = [
                str(path)
                for path, part in zip(self.paths, self.parts, strict=True)
                if column not in part.positions
            ]
            if lacking:
                raise InputError(
                    f"The column {self.reference(column)!r} is missing from {len(lacking):,} of "
                    f"{len(self.parts):,} files. Correct their headers, or leave them out with "
                    f"{option('skip_files', lacking)}."
                )

    def differences(self) -> list[str]:
        """Remark on the files whose named columns are not those that most files have."""
        sets = [frozenset(j for j in part.positions if self.names[j]) for part in self.parts]
        ((usual, _),) = Counter(sets).most_common(1)
        odd = [
            str(part.name) for part, names in zip(self.parts, sets, strict=True) if names != usual
        ]
        if not odd:
            return []
        columns = [self.names[j] for j in sorted(set().union(*(names ^ usual for names in sets)))]
        return [
            f"The columns of {_some(odd)} differ from those of the other files, in "
            f"{_some(columns)}. Check that all files come from the same experiment."
        ]

    def _having(self, column: int) -> list[tuple[Part, int]]:
        """List the files that have a column, each with its position there."""
        return [(part, part.positions[column]) for part in self.parts if column in part.positions]

    def sample(self, column: int) -> list[str]:
        """List a column's first cells, from each file."""
        return [cell for part, j in self._having(column) for cell in part.table.sample(j)]

    def value_labels(self, column: int) -> dict[str, str]:
        """Give the label that the files have for each of a column's codes."""
        merged: dict[str, str] = {}
        for part, j in self._having(column):
            for code, label in part.table.sheet.value_labels.get(j, {}).items():
                if merged.setdefault(code, label) != label:
                    raise InputError(
                        f"In {part.name}, the code {code} of {self.names[column]!r} is labelled "
                        f"{label!r}, and in an earlier file {merged[code]!r}. Make them agree."
                    )
        return merged

    def levels(self, column: int) -> list[str]:
        """List a column's cells in the order that the files declare, if they do."""
        each = (part.table.sheet.levels.get(j, []) for part, j in self._having(column))
        return list(dict.fromkeys(level for levels in each for level in levels))

    def is_nominal(self, column: int) -> bool:
        """Whether a file declares this column to hold categories."""
        return any(j in part.table.sheet.nominal for part, j in self._having(column))

    def is_ordered(self, column: int) -> bool:
        """Whether every file declares the same levels of this column, from low to high."""
        having = self._having(column)
        return len(having) == len(self.parts) and all(
            j in part.table.sheet.ordered and part.table.sheet.levels[j] == self.levels(column)
            for part, j in having
        )

    @property
    def weights(self) -> list[int]:
        """The columns by which SPSS weights the cases."""
        declared = {
            column
            for part in self.parts
            for column, position in part.positions.items()
            if position == part.table.sheet.weights
        }
        return sorted(declared)

    def read(
        self, part: Part, stores: Mapping[int, CellStore], max_rows: int | None = None
    ) -> RowsRead:
        """Give one file's cells to their columns' stores. A column that it lacks is empty."""
        last_row = part.last_row
        if max_rows is not None:
            last_row = min(part.table.first_row + max_rows - 1, last_row or sys.maxsize)
        present = {part.positions[j]: store for j, store in stores.items() if j in part.positions}
        with naming(part.name):
            rows = part.table.read(present, part.skip_rows, last_row)
        for column, store in stores.items():
            if column not in part.positions:
                filler = part.name if column == self.file_column else ""
                store.extend(repeat(filler, len(rows.numbers)))
        return rows


def _short_names(paths: list[Path]) -> list[str]:
    """Write each path from the folder that holds them all."""
    folder = commonpath([dirname(abspath(path)) for path in paths])
    return [Path(relpath(path, folder)).as_posix() for path in paths]


def _check_sizes(paths: list[Path], labels: Sequence[str | None]) -> None:
    for path, label in zip(paths, labels, strict=True):
        with naming(label):
            check_file(path)
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError("Together, the files are over the limit of 1 GB.")


def _by_file(given: Any, labels: Sequence[str | None], key: str) -> dict[Any, Any]:
    """Give an option's value by file, and stop at a file that is not among the `labels`."""
    values = by_name(given)
    for name in values.keys() - {EVERYWHERE, *labels}:
        hint = suggestion(name, labels) if labels != [None] else "For one file, give the row alone."
        raise InputError(f"{key} names {name!r}, which is not among the files. {hint}")
    return values


def _tables(
    paths: list[Path], labels: Sequence[str | None], file: File, wanted: Sequence[str]
) -> list[SheetTable]:
    """Open each file's table, and name all the files that fail in the same way.

    Sessions that were broken off leave files without a table, often many.
    """
    tables: list[SheetTable] = []
    failures: dict[str, list[tuple[Path, str]]] = {}
    for path, label in zip(paths, labels, strict=True):
        try:
            sheet = open_sheet(path, file, partial(header_width, names=wanted))
            tables.append(SheetTable(sheet, wanted, file.header_row))
        except InputError as error:
            if len(paths) == 1:
                raise
            failures.setdefault(str(error), []).append((path, str(label)))
        else:
            # The first file's names lead to the others' headers, far quicker than a search does.
            wanted = wanted or [name for name in tables[0].names if name][:2]
    for message, files in failures.items():
        skip = option("skip_files", [str(path) for path, _ in files])
        names = _some([label for _, label in files])
        raise InputError(f"{names}: {message} To read only the other files, use {skip}.")
    return tables


def _some(names: list[str]) -> str:
    more = len(names) - _FILES_NAMED
    return ", ".join(names[:_FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
