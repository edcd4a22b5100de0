"""A document as a Word file in APA style. Users' labels stay text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from crossbf.report.columns import relative_size, shares_of_line
from crossbf.report.document import (
    TITLE,
    Block,
    Heading,
    Image,
    NumberedFigure,
    NumberedTable,
    Paragraph,
)
from crossbf.report.symbols import Piece, styled_cell, styled_paragraph, styled_text
from crossbf.report.tables import TextTable

# In centimetres.
_A4, _MARGIN, _LINE, _LARGEST_FIGURE = (21, 29.7), 2, 17, (13.5, 20)
_MOST_ROWS_KEPT_TOGETHER = 25
# Each style's size of type, and the space before and after it, in points.
_STYLES = {
    "Normal": (11, 0, 6),
    "Title": (16, 0, 0),
    "Heading 1": (13, 16, 6),
    "Heading 2": (11.5, 14, 4),
    "Caption": (10, 10, 3),
    "Table text": (9, 1, 1),
    "Note": (9, 3, 6),
    "Reference": (10, 0, 3),
}


def write_word(blocks: Iterable[Block], path: Path) -> None:
    """Write the document."""
    document = _blank()
    document.add_paragraph(TITLE, "Title")
    for block in blocks:
        match block:
            case Heading(text, level, _, starts_page):
                document.add_heading(text, level).paragraph_format.page_break_before = starts_page
            case Paragraph(text, lead, role):
                paragraph = document.add_paragraph(
                    style="Reference" if role == "reference" else None
                )
                _add(paragraph, styled_paragraph(text, lead, role))
            case NumberedTable(label, table):
                _caption(document, label, table["title"])
                _table(document, table)
                _note(document, table.get("note", ""))
            case NumberedFigure(label, image):
                _caption(document, label, image.title)
                _figure(document, image)
                _note(document, image.note)
    document.save(str(path))


def _blank() -> Any:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    section, styles = document.sections[0], document.styles
    section.page_width, section.page_height = map(Cm, _A4)
    section.left_margin = section.right_margin = Cm(_MARGIN)
    section.top_margin = section.bottom_margin = Cm(_MARGIN)
    for name, (size, before, after) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's own fonts, colours and rules would win over those that are set here.
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            inherited.getparent().remove(inherited)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        font.bold = name.startswith(("Title", "Heading"))
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing, spacing.widow_control = 1.1 if name == "Normal" else 1, True
    styles["Caption"].paragraph_format.keep_with_next = True
    hanging = styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Cm(1), Cm(-1)
    footer = section.footer.paragraphs[0]
    footer.alignment, section.footer_distance = WD_ALIGN_PARAGRAPH.CENTER, Cm(_MARGIN / 2)
    footer._p.append(_element("fldSimple", 'w:instr="PAGE"', "<w:r><w:t>1</w:t></w:r>"))
    return document


def _element(name: str, attributes: str = "", content: str = "") -> Any:
    """Make what python-docx has no method for. No user's text may come here."""
    return parse_xml(f"<w:{name} {nsdecls('w')} {attributes}>{content}</w:{name}>")


def _add(paragraph: Any, pieces: Iterable[Piece], size: Any = None) -> None:
    for text, style in pieces:
        if text:
            font = paragraph.add_run(text).font
            if size:
                font.size = size
            if style:
                setattr(font, style, True)


def _caption(document: Any, label: str, title: str) -> None:
    in_italics = ((text, style or "italic") for text, style in styled_text(title))
    _add(document.add_paragraph(style="Caption"), [(f"{label}\n", "bold"), *in_italics])


def _note(document: Any, text: str) -> None:
    if text:
        _add(document.add_paragraph(style="Note"), [("Note. ", "italic"), *styled_text(text)])


def _figure(document: Any, image: Image) -> None:
    paragraph = document.add_paragraph(style="Table text")
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = bool(image.note)
    picture, (width, height) = paragraph.add_run().add_picture(str(image.path)), _LARGEST_FIGURE
    scale = min(Cm(width) / picture.width, Cm(height) / picture.height)
    picture.width, picture.height = round(scale * picture.width), round(scale * picture.height)


def _table(document: Any, content: TextTable) -> None:
    table, rows = document.add_table(0, 0), [content["header"], *content["rows"]]
    table.autofit, style_id = False, document.styles["Table text"].style_id
    for share in shares_of_line(content):
        table.add_column(Cm(_LINE * share))
    shrunk = relative_size(content)
    size = Pt(round(shrunk * _STYLES["Table text"][0])) if shrunk < 1 else None
    n_kept = min(len(rows) - ("note" not in content), _MOST_ROWS_KEPT_TOGETHER)
    for i, texts in enumerate(rows):
        row = table.add_row()
        row._tr.get_or_add_trPr().extend(map(_element, ["cantSplit", *["tblHeader"] * (i == 0)]))
        for j, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph, is_number = cell.paragraphs[0], j >= content["n_text"]
            paragraph._p.style = style_id  # by name, each cell would search all styles
            paragraph.paragraph_format.keep_with_next = i < n_kept
            if is_number:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _add(paragraph, styled_cell(text, is_number) if i else styled_text(text), size)
            if edges := ["top"] * (i == 0) + ["bottom"] * (i in (0, len(rows) - 1)):
                rules = (f'<w:{edge} w:val="single" w:sz="6" w:color="000000"/>' for edge in edges)
                cell._tc.get_or_add_tcPr().append(_element("tcBorders", content="".join(rules)))
