"""The workbooks of Excel and of OpenDocument."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from crossbf.data.reading.sheets import MAX_BYTES, Range, Sheet
from crossbf.errors import InputError

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def open_workbook(path: Path, choose: Callable[[list[str]], list[str]]) -> dict[str, Sheet]:
    """Open the sheets that `choose` picks from their names."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise InputError("The workbook unpacks to more than the limit of 1 GB.")
        book = CalamineWorkbook.from_path(path)
        names = choose(book.sheet_names)
        if path.suffix.lower() == ".ods":
            merged = _merged_in_ods(path)
            candidates = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            return {
                candidate.name: _worksheet(candidate, merged.get(candidate.name, []))
                for candidate in candidates
            }
        candidates = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        return {
            candidate.name: replace(
                _worksheet(candidate, candidate.merged_cell_ranges or []),
                uncalculated=partial(_uncalculated, path, candidate.name),
            )
            for candidate in candidates
        }
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"The workbook cannot be opened: {error}.") from None


def _worksheet(worksheet: Any, ranges: list[Range]) -> Sheet:
    """Present a worksheet as a sheet, with merged labels repeated in each of their rows."""
    # A label in a merged cell is stored once, in its top row, and holds for the rows below.
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in ranges:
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
                # pandas writes ranges that run on over the next label.
                if column < len(row) and row[column] == "":
                    row[column] = above[column]
            yield row
            above = row

    return Sheet(rows, name=worksheet.name, merged=ranges)


def _contains(archive: zipfile.ZipFile, member: str, text: bytes) -> bool:
    """Whether a member of an archive has this text, which is far faster to see than to parse."""
    with archive.open(member) as xml:
        chunks = pairwise(chain([b""], iter(partial(xml.read, 2**20), b"")))
        return any(text in before[-len(text) :] + chunk for before, chunk in chunks)


def _merged_in_ods(path: Path) -> dict[str, list[Range]]:
    """Find each sheet's merged cells, which calamine reads only from Excel's files."""

    def count(element: ElementTree.Element, what: str) -> int:
        return max(int(element.get(f"{_ODS_TABLE}number-{what}", 1)), 1)

    merged: dict[str, list[Range]] = {}
    ranges: list[Range] = []
    top = 0
    with zipfile.ZipFile(path) as archive:
        if not _contains(archive, "content.xml", b"-spanned"):
            return {}
        for _, element in ElementTree.iterparse(archive.open("content.xml")):
            if element.tag == f"{_ODS_TABLE}table":
                merged[element.attrib[f"{_ODS_TABLE}name"]], ranges, top = ranges, [], 0
            elif element.tag == f"{_ODS_TABLE}table-row":
                left = 0
                for cell in element:
                    height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                    if height * width > 1:
                        ranges.append(((top, left), (top + height - 1, left + width - 1)))
                    left += count(cell, "columns-repeated")
                top += count(element, "rows-repeated")
                element.clear()
    return merged


def _uncalculated(path: Path, name: str) -> list[tuple[int, int]]:
    """Find the formulas that were never calculated, as (row, column) from 0.

    Programs that write workbooks store no value for a formula, or 0 for every one.
    """
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        (sheet,) = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
        ids = [value for key, value in sheet.items() if key.endswith("}id")]
        (target,) = (link.attrib["Target"] for link in links if link.get("Id") in ids)
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        if not _contains(archive, member, b"f>"):
            return []
        stored = {}
        with archive.open(member) as xml:
            for _, row in ElementTree.iterparse(xml):
                if row.tag.endswith("}row"):
                    for cell in row.iterfind("{*}c[{*}f][@r]"):
                        stored[cell.attrib["r"]] = cell.findtext("{*}v") or cell.get("t") == "str"
                    row.clear()
    awaits_calculation = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    pending = awaits_calculation and all(value in ("0", False) for value in stored.values())
    return [_place(cell) for cell, value in stored.items() if pending or not value]


def _place(reference: str) -> tuple[int, int]:
    """Turn a reference such as B3 into (row, column) from 0."""
    letters, row = re.split(r"(?<=[A-Z])(?=\d)", reference)
    column = 0
    for letter in letters:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(row) - 1, column - 1
