"""Where a text needs italics, subscripts and superscripts, as APA style sets statistics."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, cast

Style = Literal["italic", "subscript", "superscript"] | None

# A Latin letter is a symbol where a value follows it, or where it heads a column alone.
_SYMBOLS = "M|SD|N|n|r|t|b|V|R"
_STYLED = re.compile(
    rf"(?P<italic>(?<![\w'])(?:{_SYMBOLS})(?= = |\(\d|²| test| ran )|^(?:{_SYMBOLS})$)"
    r"|(?P<subscript>(?<=\bBF)(?:10|01)\b|[₀₁]+)"
    r"|(?P<superscript>[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)"
)
# The exponent of a number such as 1e+5.
POWER = re.compile(r"(?<=\d)e([-+]\d+)")


def styled_text(text: str) -> Iterator[tuple[str, Style]]:
    """Split a sentence or a column's header into pieces, each with its style."""
    end = 0
    for match in _STYLED.finditer(text):
        yield text[end : match.start()], None
        # Not every font has raised and lowered digits, so ordinary ones take their place.
        yield unicodedata.normalize("NFKC", match[0]), cast(Style, match.lastgroup)
        end = match.end()
    yield text[end:], None


def styled_number(cell: str) -> Iterator[tuple[str, Style]]:
    """Split a cell of numbers likewise, with true minus signs and with 1e+5 as a power of ten."""
    for place, piece in enumerate(POWER.split(cell)):
        if place % 2:
            yield " \u00d7 10", None
            yield str(int(piece)).replace("-", "\u2212"), "superscript"
        else:
            yield piece.replace("-", "\u2212"), None
