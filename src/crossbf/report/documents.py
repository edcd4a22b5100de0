"""The results as a Word file, and their tables as LaTeX. Users' labels stay text in both."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossbf.report.symbols import POWER, Style, styled_number, styled_text
from crossbf.report.tables import TextTable
from crossbf.report.wording import printable

_IN_LATEX = {
    None: "{}",
    "italic": r"\textit{{{}}}",
    "subscript": "$_{{{}}}$",
    "superscript": "$^{{{}}}$",
}
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {mark: f"{{{mark}}}" for mark in "[*-`'"}  # so that they start no option and no ligature
    | {"δ": r"$\delta$", "η": r"$\eta$", "τ": r"$\tau$", "²": "$^2$"}
)
_PREAMBLE = r"""% Each table can be copied on its own. For labels beyond Latin letters, compile with
% lualatex, and name a font that has them with \setmainfont.
\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{array,booktabs,longtable,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\else\usepackage{fontspec}\fi
\setlength{\LTcapwidth}{\textwidth}
\begin{document}
\footnotesize
"""
_CHARACTERS_A_LINE = 105
_NO_VALUE = "\N{EM DASH}"


def _widths(table: TextTable) -> list[float]:
    """Each column's share of the page. Numbers get what they need, and words wrap."""
    needs = [
        2 + max(*map(len, name.split()), *(len(row[j]) for row in table["rows"]))
        for j, name in enumerate(table["header"])
    ]
    kept = [min(need, 16) if j < table["n_text"] else need for j, need in enumerate(needs)]
    spare = max(_CHARACTERS_A_LINE - 3 * len(needs) - sum(kept), 0) / max(sum(needs) - sum(kept), 1)
    fitted = [name + (need - name) * min(spare, 1) for name, need in zip(kept, needs, strict=True)]
    return [width / max(_CHARACTERS_A_LINE, sum(fitted) + 3 * len(needs)) for width in fitted]


def _latex_number(cell: str) -> str:
    number = POWER.sub(lambda power: rf"\times10^{{{int(power[1])}}}", cell).replace("%", r"\%")
    return f"${{{number}}}$".replace(",", "{,}").replace(" ", r"\ ")


def _latex_header(name: str) -> str:
    pieces = styled_text(printable(name))
    return "".join(_IN_LATEX[style].format(text.translate(_LATEX)) for text, style in pieces)


def _latex_column(width: float, is_text: bool) -> str:
    alignment = r"\raggedright" if is_text else r"\raggedleft"
    return rf">{{{alignment}\arraybackslash}}p{{{width:.3f}\textwidth}}"


def write_latex(tables: Iterable[TextTable], path: Path) -> None:
    """Write the tables as a LaTeX document that compiles on its own."""

    def line(cells: list[str], n_text: int) -> str:
        words = [printable(cell).translate(_LATEX) for cell in cells[:n_text]]
        return " & ".join([*words, *map(_latex_number, cells[n_text:])]) + r" \\"

    parts = [_PREAMBLE]
    for table in tables:
        columns = "".join(
            _latex_column(width, is_text=place < table["n_text"])
            for place, width in enumerate(_widths(table))
        )
        header = " & ".join(map(_latex_header, table["header"])) + r" \\"
        parts += [
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{printable(table['title']).translate(_LATEX)}}} \\",
            *(r"\toprule", header, r"\midrule\endfirsthead"),
            *(
                r"\toprule",
                header,
                r"\midrule\endhead",
                *(line(row, table["n_text"]) for row in table["rows"]),
                r"\bottomrule",
            ),
            "\\end{longtable}\n",
        ]
    path.write_text("\n".join([*parts, "\\end{document}\n"]), encoding="utf-8")


def write_word(paragraphs: Iterable[str], tables: Iterable[TextTable], path: Path) -> None:
    """Write the text for a paper, and then the tables in APA style."""
    import docx
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Cm, Pt

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    section, normal = document.sections[0], document.styles["Normal"]
    section.left_margin = section.right_margin = Cm(2)
    normal.font.name, normal.font.size = "Times New Roman", Pt(10)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = Pt(2)
    for text in paragraphs:
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.space_after = Pt(8)
        _add_text(paragraph, styled_text(text), Pt(11))
    for number, content in enumerate(tables, start=1):
        heading = document.add_paragraph()
        heading.paragraph_format.keep_with_next = True
        heading.paragraph_format.space_before = Pt(18)
        heading.add_run(f"Table {number}\n").bold = True
        heading.add_run(printable(content["title"])).italic = True
        table, rows = document.add_table(0, 0), [content["header"], *content["rows"]]
        table.autofit = False
        # A narrow table gets room and the full size of type, whatever font stands in for ours.
        widths = [width + 3 / _CHARACTERS_A_LINE for width in _widths(content)]
        stretch = min(1.3, 1 / sum(widths))
        for width in widths:
            table.add_column(Cm(17.5 * stretch * width))
        for i, texts in enumerate(rows):
            for j, (cell, text) in enumerate(zip(table.add_row().cells, texts, strict=True)):
                paragraph, is_number = cell.paragraphs[0], j >= content["n_text"]
                paragraph.paragraph_format.keep_with_next = i < min(len(rows) - 1, 25)
                if is_number:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                pieces: Iterable[tuple[str, Style]] = [(text, None)]
                if i == 0:
                    pieces = styled_text(text)
                elif is_number:
                    pieces = styled_number(text or _NO_VALUE)
                _add_text(paragraph, pieces, Pt(round(10 * stretch / 1.3)))
                if i == 0:
                    _rule(cell, ["top", "bottom"])
                elif i == len(rows) - 1:
                    _rule(cell, ["bottom"])
    document.save(str(path))


def _add_text(paragraph: Any, pieces: Iterable[tuple[str, Style]], size: Any) -> None:
    for text, style in pieces:
        if text:
            font = paragraph.add_run(printable(text)).font
            font.size = size
            if style:
                setattr(font, style, True)


def _rule(cell: Any, edges: list[str]) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    lines = "".join(f'<w:{edge} w:val="single" w:sz="6" w:color="000000"/>' for edge in edges)
    borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{lines}</w:tcBorders>")
    cell._tc.get_or_add_tcPr().append(borders)
