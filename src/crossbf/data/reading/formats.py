"""Open a file, in the format that its name ends in, or else as text."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crossbf.data.reading import stored
from crossbf.data.reading.numbers import is_number
from crossbf.data.reading.options import option
from crossbf.data.reading.r_frames import open_r
from crossbf.data.reading.sheets import MAX_BYTES, Recogniser, Row, Sheet
from crossbf.data.reading.workbooks import open_workbook
from crossbf.data.source import File
from crossbf.errors import InputError, suggestion

_ONE_TABLE = {
    ".sav": stored.open_spss,
    ".zsav": stored.open_spss,
    ".dta": stored.open_stata,
    ".sas7bdat": stored.open_sas,
    ".xpt": stored.open_sas,
    ".parquet": stored.open_parquet,
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_R_FILES = (".rds", ".rdata", ".rda")
_EXPORTS = {
    ".jasp": "JASP's own format. Open it in JASP, and choose Export Data in the main menu",
    ".omv": "jamovi's own format. Open it in jamovi, and choose Export in the main menu",
}
_ENCODINGS = ["utf-8", "windows-1252"]
# In order of preference: a comma comes late, since it may also be a decimal mark.
_DELIMITERS = ";\t,|"
# Control characters that no text file has.
_BINARY = re.compile("[\x00-\x08]")
# It warns of bytes that it cannot read. Those matter only in a label, which then says so itself.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def open_sheet(path: Path, file: File, recognise: Recogniser) -> Sheet:
    """Open the one sheet of a file that holds the data.

    `file` may name the sheet and the encoding. `recognise` finds the wanted columns' header, which
    decides between sheets and between delimiters.
    """
    ending = path.suffix.lower()
    if ending in _EXPORTS:
        raise InputError(f"This is {_EXPORTS[ending]} to save the data as CSV.")
    if ending in _WORKBOOKS:
        sheets = open_workbook(path, lambda names: _asked_for(names, file.sheet))
        return _with_data(sheets, recognise)
    if ending in _R_FILES:
        frames = open_r(path)
        return _with_data({n: frames[n] for n in _asked_for(list(frames), file.sheet)}, recognise)
    if file.sheet is not None:
        raise InputError("A sheet is named, but the file is not a workbook.")
    if ending in _ONE_TABLE:
        return _ONE_TABLE[ending](path)
    return _delimited(_text(path.read_bytes(), file.encoding).encode(), recognise)


def _asked_for(names: list[str], wanted: str | None) -> list[str]:
    """Pick the sheet that is `wanted`, by its name or number. If none is named, keep them all."""
    if wanted is None:
        return names
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return [name]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise InputError(f"There is no sheet {wanted!r}. {suggestion(wanted, names)}")


def _with_data(sheets: dict[str, Sheet], recognise: Recogniser) -> Sheet:
    """Pick the one sheet that has the wanted columns, or else numbers, or else anything."""
    filled = [name for name, sheet in sheets.items() if any(map(any, sheet.head()))]
    candidates = (
        [name for name in filled if recognise(sheets[name].head())]
        or [name for name in filled if _has_numbers(sheets[name])]
        or filled
    )
    if len(candidates) > 1:
        raise InputError(
            f"The file has several tables of data: {', '.join(map(repr, candidates))}. "
            f"Choose one with {option('sheet', 'NAME')}."
        )
    return sheets[candidates[0]] if candidates else Sheet(lambda: iter(()))


def _has_numbers(sheet: Sheet) -> bool:
    """Whether several rows hold a number. A sheet of notes has at most a stray one."""
    return sum(any(map(is_number, row)) for row in sheet.head()) > 1


def _text(content: bytes, encoding: str | None) -> str:
    """Decode a text file, and refuse a binary one."""
    from bs4.dammit import UnicodeDammit

    try:
        text = (
            content.decode(encoding)
            if encoding
            else UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
        )
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    except UnicodeError:
        raise InputError(f"The file is not in the encoding {encoding!r}.") from None
    if _BINARY.search(text, 0, 200):
        raise InputError(
            "This is a binary file that crossbf does not read. Save it as CSV or xlsx. "
            f"If it is text after all, name its encoding with {option('encoding', 'NAME')}."
        )
    return text


def _delimited(content: bytes, recognise: Recogniser) -> Sheet:
    """Split text at the delimiter that shows the wanted columns, or else most regularly."""
    csv.field_size_limit(MAX_BYTES)
    has_quotes = b'"' in content

    def split_at(delimiter: str) -> Sheet:
        def rows() -> Iterator[Row]:
            lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
            return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

        return Sheet(rows, delimiter, has_quotes)

    readings = [split_at(delimiter) for delimiter in _DELIMITERS]
    for candidates in (readings, [split_at(" ")]):
        widths = [recognise(sheet.head()) for sheet in candidates]
        if any(widths):
            return candidates[widths.index(max(widths))]
    likeliest, by_spaces = max(readings, key=_regularity), split_at(" ")
    # Decimal commas split some rows, but never the header.
    header = next(filter(any, likeliest.head()), [])
    return by_spaces if len(header) < 2 and _is_table(by_spaces) else likeliest


def _is_table(sheet: Sheet) -> bool:
    """Whether all rows have the same several cells. R leaves its quoted row names unnamed."""
    header, *widths = [width for row in sheet.head() if (width := sum(map(bool, row)))] or [0]
    return header > 1 and set(widths) in ({header}, {header + sheet.has_quotes})


def _regularity(sheet: Sheet) -> tuple[bool, int]:
    """Rate a delimiter: whether it leaves no better one in the cells, and how many rows agree.

    Decimal commas split rows as regularly as a delimiter does, but leave that inside the cells.
    """
    rows = [row for row in sheet.head() if len(row) > 1]
    others = re.compile(f"[{_DELIMITERS[: _DELIMITERS.index(sheet.delimiter)]}\0]")
    clean = any(not others.search("".join(row)) for row in rows[-20:] + rows[:1])
    return clean, max(Counter(map(len, rows)).values(), default=0)
