"""A file as rows of cells, whatever its format."""

import codecs
import csv
import io
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from crossbf.data.reading.numbers import is_number
from crossbf.data.reading.options import option
from crossbf.errors import InputError, suggestion

Row = list[str]
# From a sheet's first rows, the width of the header with the wanted columns, or 0 without one.
Recogniser = Callable[[list[Row]], int]

MAX_BYTES = 10**9
HEAD_ROWS = 200
_WORKBOOKS = {".xlsx", ".xlsm", ".xls"}
_ENCODINGS = ["utf-8", "windows-1252"]
_DELIMITERS = ";\t,|"


@dataclass(frozen=True)
class Sheet:
    """`rows` starts from the first row at each call.

    Only a text file has a `delimiter`. The other formats give their numbers as floats.
    """

    rows: Callable[[], Iterator[Sequence[Any]]]
    delimiter: str = ""
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)

    def head(self, count: int = HEAD_ROWS) -> list[Row]:
        return list(map(as_text, islice(self.rows(), count)))


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("There is no such file.")
    if not os.access(path, os.R_OK):
        raise InputError("You may not read this file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError("The file is over the limit of 1 GB. Save only the columns that you need.")


def open_sheet(path: Path, sheet: Any, encoding: str | None, recognise: Recogniser) -> Sheet:
    check_file(path)
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook(path, sheet, recognise)
    if sheet is not None:
        raise InputError("A sheet is named, but the file is not a workbook.")
    if path.suffix.lower() == ".sav":
        return _spss(path)
    return _delimited(path, encoding, recognise)


def _delimited(path: Path, encoding: str | None, recognise: Recogniser) -> Sheet:
    from bs4.dammit import UnicodeDammit

    try:
        named = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    text = UnicodeDammit(path.read_bytes(), named, user_encodings=_ENCODINGS).unicode_markup
    content = (text or "").replace("\0", "").encode()
    csv.field_size_limit(MAX_BYTES)

    def split_at(delimiter: str) -> Sheet:
        def rows() -> Iterator[Row]:
            lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
            return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

        return Sheet(rows, delimiter)

    readings = [split_at(delimiter) for delimiter in _DELIMITERS]
    for candidates in (readings, [split_at(" ")]):
        widths = [recognise(sheet.head()) for sheet in candidates]
        if any(widths):
            return candidates[widths.index(max(widths))]
    return max(readings, key=_regularity)


def _regularity(sheet: Sheet) -> tuple[bool, int]:
    """Decimal commas split rows as regularly as a delimiter does, but leave it inside the cells."""
    rows = [row for row in sheet.head() if len(row) > 1]
    others = re.compile(f"[{_DELIMITERS[: _DELIMITERS.index(sheet.delimiter)]}\0]")
    clean = any(not others.search("".join(row)) for row in rows[-20:] + rows[:1])
    return clean, max(Counter(map(len, rows)).values(), default=0)


def _workbook(path: Path, wanted: Any, recognise: Recogniser) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise InputError("The workbook unpacks to more than the limit of 1 GB.")
        book = CalamineWorkbook.from_path(path)
        names = book.sheet_names if wanted is None else [_sheet_name(book.sheet_names, wanted)]
        sheets = {
            name: _worksheet(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"The workbook cannot be opened: {error}.") from None
    filled = [name for name, sheet in sheets.items() if any(map(any, sheet.head()))]
    candidates = (
        [name for name in filled if recognise(sheets[name].head())]
        or [name for name in filled if _has_numbers(sheets[name])]
        or filled
    )
    if len(candidates) > 1:
        raise InputError(
            f"The workbook has data in several sheets: {', '.join(map(repr, candidates))}. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    return sheets[candidates[0]] if candidates else Sheet(lambda: iter(()))


def _has_numbers(sheet: Sheet) -> bool:
    """A sheet of notes has at most a stray one."""
    return sum(any(map(is_number, row)) for row in sheet.head()) > 1


def _sheet_name(names: list[str], wanted: Any) -> str:
    for name in names:
        if name.strip().casefold() == str(wanted).strip().casefold():
            return name
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"There is no sheet {wanted!r}. {suggestion(wanted, names)}")


def _worksheet(worksheet: Any) -> Sheet:
    # A label in a merged cell is stored once, in its top row, and holds for the rows below.
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in range(top + 1, min(bottom, worksheet.total_height) + 1):
            merged.setdefault(row, []).append(left)

    def rows() -> Iterator[list[Any]]:
        if worksheet.start is None:
            return
        above: list[Any] = []
        width = worksheet.end[1] + 1
        for number, cells in enumerate(worksheet.iter_rows()):
            row = cells if len(cells) == width else [""] * (width - len(cells)) + cells
            for column in merged.get(number, ()):
                if column < len(row):
                    row[column] = above[column]
            yield row
            above = row

    return Sheet(rows)


def _spss(path: Path) -> Sheet:
    import pyreadstat

    try:
        frame, meta = pyreadstat.read_sav(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"The SPSS file cannot be opened: {error}.") from None

    columns = [frame[name].tolist() for name in frame]

    def rows() -> Iterator[Sequence[Any]]:
        yield list(frame.columns)
        yield from zip(*columns, strict=True)

    labels = {
        frame.columns.get_loc(name): dict(zip(as_text(coded), coded.values(), strict=True))
        for name, coded in meta.variable_value_labels.items()
    }
    return Sheet(rows, value_labels=labels)


def as_text(cells: Iterable[Any]) -> Row:
    """Stored numbers keep every digit, and whole ones read as they were typed: 1, not 1.0."""
    return [
        (repr(cell).removesuffix(".0") if cell == cell else "")
        if type(cell) is float
        else str(cell)
        for cell in cells
    ]
