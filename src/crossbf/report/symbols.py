"""Where a text needs italics, subscripts and superscripts, as APA style sets statistics."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, cast

from crossbf.report.wording import printable

Style = Literal["italic", "bold", "subscript", "superscript"] | None
Piece = tuple[str, Style]

# A Latin letter is a symbol where a value follows it, or where it heads a column alone.
_SYMBOLS = "M|Mdn|SD|N|n|r|t|b|V|R"
_STYLED = re.compile(
    rf"(?P<italic>(?<![\w'])(?:{_SYMBOLS})(?=\s=\s|\(\d|²| test| ran )|^(?:{_SYMBOLS})$)"
    r"|(?P<subscript>(?<=\bBF)(?:10|01)\b|[₀₁]+)"
    r"|(?P<superscript>[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)"
)
# The exponent of a number such as 1e+5.
_POWER = re.compile(r"(?<=\d)e([-+]\d+)")
_OPERATOR = re.compile(r" (=|\u00d7(?= 10)) ")  # no line may break there
# In a reference: a journal with its volume or, without one, the title.
_ITALIC_IN_REFERENCE = re.compile(r"(?<=\. )[^.]+, \d+(?=, \d+-\d+\.$|\(\d+\)\.$)")
_TITLE_IN_REFERENCE = re.compile(r"(?<=\d\)\. )[^.(\[]+")


def styled_text(text: str) -> Iterator[Piece]:
    """Split a sentence or a column's header into pieces, each with its style."""
    text, end = printable(text), 0
    for match in _STYLED.finditer(text):
        yield text[end : match.start()], None
        # Not every font has raised and lowered digits, so ordinary ones take their place.
        yield unicodedata.normalize("NFKC", match[0]), cast(Style, match.lastgroup)
        end = match.end()
    yield text[end:], None


def styled_cell(cell: str, is_number: bool) -> Iterator[Piece]:
    """Split a table's cell. Numbers get true minus signs, and 1e+5 becomes a power of ten."""
    if not is_number:  # a label such as M is no symbol
        yield from styled_text(cell) if " " in cell or not cell.isalpha() else [(cell, None)]
        return
    for place, piece in enumerate(_POWER.split(printable(cell) or "\N{EM DASH}")):
        if place % 2:
            yield "\N{NO-BREAK SPACE}\u00d7\N{NO-BREAK SPACE}10", None
            yield str(int(piece)).replace("-", "\u2212"), "superscript"
        else:
            yield piece.replace("-", "\u2212"), None


def styled_paragraph(text: str, lead: str, role: str) -> Iterator[Piece]:
    """Split a paragraph, after its run-in heading, or an entry of the references."""
    if lead:
        yield f"{printable(lead)} ", "bold"
    if role == "reference":
        italic = _ITALIC_IN_REFERENCE.search(text) or _TITLE_IN_REFERENCE.search(text)
        assert italic
        after = re.sub(r"(?<=, )(\d+)-", "\\1\N{EN DASH}", text[italic.end() :])
        yield text[: italic.start()], None
        yield italic[0], "italic"
        yield after, None
    else:
        yield from styled_text(_OPERATOR.sub("\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text))
