"""The reading of numbers as people write them, with decimal commas and thousands marks."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from crossbf.data.reading.options import Place
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

# These mean a missing value in any column.
MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "#NULL!", ".", "null", "undefined"}
)
# These may name a level, but among numbers they are what programs write for no response.
NO_NUMBER = MISSING | {"NULL", "None", "[]"}
TRUTH_VALUES = {"true": "1", "false": "0"}
LIKE_A_NUMBER = re.compile(r"\W{0,2}\d")
# The typographic minus signs, points, apostrophes and spaces, with their plain forms.
_LOOKALIKES = {"\u2212": "-", "\u2013": "-", "\uff0d": "-", "\uff0e": ".", "\u2019": "'"}
_LOOKALIKES |= dict.fromkeys("\u00a0\u202f\u2009", " ")
# A message quotes this many characters of a cell.
_QUOTED_LENGTH = 60
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    """Write the regular expression for a number with this decimal mark."""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]} ']\d{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


# These search a whole column at once, as text with a value a line. By decimal mark, they find a
# value that is no number, and one that is a number only with that mark.
_INVALID = {mark: re.compile(rf"^(?!{_pattern(mark)}$).*", re.MULTILINE) for mark in _OTHER_MARK}
_SHOWS = {
    mark: re.compile(rf"^(?!{_pattern(other)}$){_pattern(mark)}$", re.MULTILINE)
    for mark, other in _OTHER_MARK.items()
}
# PsychoPy saves a time as a list. A comma in one parts its values, and is no decimal mark.
_LIST_OF_ONE = re.compile(r"^\[([^,\s]+)\]$", re.MULTILINE)
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_PERCENT = re.compile(r"\d ?%$", re.MULTILINE)
_HUNDREDS = re.compile(r"^-?\d{3}$", re.MULTILINE)
_NUMBER = re.compile(f"(?:{_pattern('.')}|{_pattern(',')})(?: ?%)?")
_WITHOUT_PERCENT = re.compile(rf"^(?!0$)(?:{_pattern('.')}|{_pattern(',')})$", re.MULTILINE)


def _plain(text: str) -> str:
    for lookalike, plain in _LOOKALIKES.items():
        text = text.replace(lookalike, plain)
    return text


def is_number(cell: str) -> bool:
    """Whether a cell is a number or a percentage, with either decimal mark."""
    return bool(_NUMBER.fullmatch(_plain(cell.strip())))


@dataclass(frozen=True)
class NumberFormat:
    """What is known of a column's numbers before it is read.

    `decimal` is the mark that the user gave, if any. `delimiter` is empty unless the file is text.
    Counts are `whole`.
    """

    decimal: str | None
    delimiter: str
    whole: bool = False

    def parse(self, cells: Sequence[Any], place: Callable[[int], Place]) -> Floats:
        """Read cells as numbers, of shape (cells,), with NaN where one is missing.

        `place` names a cell by its index, for a message.
        """
        values = np.full(len(cells), np.nan)
        typed = np.arange(len(cells))
        if not self.delimiter:
            # What a file stores as a number has no decimal mark to guess.
            stored = np.array([type(cell) is float for cell in cells])
            values[stored] = list(compress(cells, stored.tolist()))
            typed = np.flatnonzero(~stored)
            cells = [str(cells[i]) for i in typed.tolist()]
        texts = list(map(str.strip, cells))
        words = NO_NUMBER.intersection(texts)
        where, numerals = typed, texts
        if words:
            is_numeral = [text not in words for text in texts]
            where, numerals = typed[is_numeral], list(compress(texts, is_numeral))
        if not self.delimiter and np.nan_to_num(values).any():
            for index, text in zip(where.tolist(), numerals, strict=True):
                if _PERCENT.search(text):
                    raise InputError(
                        f"{_holds(place(index), text)} as text, among stored numbers, where 0.5 "
                        "may stand for 50%. Store all of them as numbers."
                    )
        if numerals:
            values[where] = self._from_text(numerals, lambda i: place(where[i]))
        if np.isinf(values).any():
            raise InputError(f"{place(int(np.isinf(values).argmax()))} is not finite.")
        if "None" in words and numerals and not np.nansum(values % 1):
            cell = place(typed[texts.index("None")])
            raise InputError(
                f"{cell} holds 'None' among whole numbers, where it may mean 0. If it does, write "
                f"0. If it marks a missing value, use {cell.for_column('missing', 'None')}."
            )
        return values

    def _from_text(self, cells: list[str], place: Callable[[int], Place]) -> Floats:
        """Read cells of text, of which none is missing."""
        if cells[0].lower() in {*TRUTH_VALUES, "0", "1"}:
            truths = {cell: TRUTH_VALUES.get(cell.lower(), cell) for cell in set(cells)}
            if set(truths.values()) <= {"0", "1"}:
                return np.array([truths[cell] for cell in cells], dtype=float)
        # A cell a line, so that one search covers the column.
        typed = "\0".join(cells).replace("\n", "\r").replace("\0", "\n")
        text = _plain(typed)
        if "[" in text:
            text = _LIST_OF_ONE.sub(r"\1", text)

        def cell_at(position: int) -> tuple[Place, str]:
            index = text.count("\n", 0, position)
            return place(index), cells[index]

        if "%" in text and _PERCENT.search(text):
            if bare := _WITHOUT_PERCENT.search(text):
                raise InputError(
                    f"{_holds(*cell_at(bare.start()))}, among percentages. Give all of them the % "
                    "sign, or none."
                )
            text = re.sub(" ?%$", "", text, flags=re.MULTILINE)
        mark = self.decimal or self._decimal_mark(text, cell_at)
        if not text.translate(str.maketrans("", "", f"0123456789{mark}eE+-\n")):
            with suppress(ValueError):  # the usual case, which needs no closer look
                plain = text.replace(mark, ".")
                numerals = cells if plain == typed else plain.split("\n")
                return np.fromiter(map(float, numerals), dtype=float, count=len(numerals))
        if invalid := _INVALID[mark].search(text):
            raise _no_number(*cell_at(invalid.start()), mark)
        for separator in (_OTHER_MARK[mark], " ", "'"):
            text = text.replace(separator, "")
        return np.array(text.replace(mark, ".").split("\n"), dtype=float)

    def _decimal_mark(self, text: str, cell_at: Callable[[int], tuple[Place, str]]) -> str:
        """Find the mark that the column shows, or else the one that goes with the delimiter."""
        present = [mark for mark in _OTHER_MARK if mark in text]
        if not present:
            return "."
        shown = [(others.start(), mark) for mark in _OTHER_MARK if (others := _shows(mark, text))]
        if shown:
            _, first_shown = min(shown)
            return first_shown
        # Every value with a mark now looks like 1,234 or 1.234, or is no number at all.
        if _INVALID["."].search(text):
            return "."
        # Semicolons suggest a European file, and so do tabs when 1.234 stands beside 987.
        european = self.delimiter == ";" or (self.delimiter == "\t" and _HUNDREDS.search(text))
        if present == ["."] and not european:
            return "."
        mark = present[-1]
        if self.whole and _HUNDREDS.search(text):  # as in 1,030 beside 910
            return _OTHER_MARK[mark]
        place, cell = cell_at(text.index(mark))
        raise InputError(
            f"{_holds(place, cell)}, and the column does not show whether {mark!r} is the decimal "
            f"mark or separates thousands. If it is the decimal mark, use "
            f"{place.for_column('decimal', mark)}; if not, "
            f"{place.for_column('decimal', _OTHER_MARK[mark])}."
        )


def _holds(place: Place, cell: str) -> str:
    return f"{place} holds {cell[:_QUOTED_LENGTH]!r}"


def _no_number(place: Place, cell: str, mark: str) -> InputError:
    """Make the error for a cell that is no number, with the advice that fits it."""
    if is_number(cell):
        problem = f"but the decimal mark is {mark!r}. Use one mark throughout the column."
    elif _plain(cell).lstrip("+-").lower() in {"inf", "infinity"}:
        problem = "which is not finite."
    elif cell.startswith("[") and "," in cell:
        problem = f"which lists several values. Keep one, or leave the row out with {place.skip}."
    elif LIKE_A_NUMBER.match(cell):
        # Calling "12 ms" missing would lose an observation.
        problem = (
            f"which is text and not a number. Correct it, or leave the row out with {place.skip}."
        )
    else:
        code = cell if len(cell) <= _QUOTED_LENGTH else "TEXT"
        problem = (
            "which is text and not a number. If it marks a missing value, use "
            f"{place.for_column('missing', code)}; to leave the row out, {place.skip}."
        )
    return InputError(f"{_holds(place, cell)}, {problem}")


def has_decimal_commas(cells: list[str]) -> bool:
    """Whether one of the cells is a number only if its comma is a decimal mark."""
    return bool(_shows(",", _plain("\n".join(cells))))


def doubtful_mark(text: str) -> str | None:
    """Give the mark in a number such as 1,000 or 1.250, where it might separate thousands."""
    match = _THOUSANDS_OR_DECIMALS.fullmatch(_plain(text.strip()))
    return match[1] if match else None


def option_number(text: str) -> float:
    """Read a number in an option. It is NaN for 1,000, which may be one or a thousand."""
    return np.nan if doubtful_mark(text) == "," else typed_number(text)


def _shows(mark: str, text: str) -> re.Match[str] | None:
    """Find the first value that is a number only if `mark` is the decimal mark."""
    # Without the mark itself, only two thousands marks in one number can show it.
    other = re.escape(_OTHER_MARK[mark])
    if mark not in text and not re.search(rf"{other}\d{{3}}{other}", text):
        return None
    return _SHOWS[mark].search(text)


def typed_number(text: str) -> float:
    """Read a number with either decimal mark and none for thousands; or else give NaN."""
    plain = _plain(text.strip()).replace(",", ".")
    return float(plain) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", plain) else np.nan
