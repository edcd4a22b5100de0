"""A document as LaTeX. Users' labels stay text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from crossbf.report.columns import relative_size, shares_of_line
from crossbf.report.document import TITLE, Block, Heading, NumberedFigure, NumberedTable, Paragraph
from crossbf.report.symbols import Piece, styled_cell, styled_paragraph, styled_text
from crossbf.report.tables import TextTable

_COMMANDS = {
    "italic": "textit",
    "bold": "textbf",
    "subscript": "textsubscript",
    "superscript": "textsuperscript",
}
_IN_MATH = {
    "δ": "delta",
    "η": "eta",
    "θ": "theta",
    "κ": "kappa",
    "μ": "mu",
    "π": "pi",
    "τ": "tau",
    "\u03c1": "rho",
    "\u03c3": "sigma",
    "\u03c7": "chi",
    "Δ": "Delta",
    "\u00d7": "times",
}
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}"}
    | {mark: f"{{{mark}}}" for mark in "[*-`'<>"}  # so that they start no option and no ligature
    | {mark: f"$\\{name}$" for mark, name in _IN_MATH.items()}
    | {"\u2212": "$-$", "\N{NO-BREAK SPACE}": "~"}
)
_PREAMBLE = rf"""% Each table can be copied on its own. A figure is left out if its file is missing.
% For labels beyond Latin letters, compile with lualatex, and name a font with \setmainfont.
\documentclass{{article}}
\usepackage[a4paper,margin=2cm]{{geometry}}
\usepackage{{array,booktabs,graphicx,longtable,iftex}}
\ifPDFTeX\usepackage[T1]{{fontenc}}\usepackage{{lmodern}}\else\usepackage{{fontspec}}\fi
\setlength{{\parindent}}{{0pt}}\setlength{{\parskip}}{{6pt}}\setlength{{\tabcolsep}}{{4pt}}
\raggedright\raggedbottom
\begin{{document}}
{{\Large\bfseries {TITLE}}}"""


def write_latex(blocks: Iterable[Block], path: Path) -> None:
    """Write a document that compiles on its own."""
    parts = [_PREAMBLE]
    for block in blocks:
        match block:
            case Heading(text, level, _, starts_page):
                command = "\\clearpage" * starts_page + f"\\{'sub' * (level - 1)}section*"
                parts.append(f"{command}{{{text.translate(_ESCAPES)}}}")
            case Paragraph(text, lead, role):
                hanging = r"\hangindent=2em " * (role == "reference")
                parts.append(hanging + _set(styled_paragraph(text, lead, role)))
            case NumberedTable(label, table):
                parts.append("\n".join(_table(label, table)))
            case NumberedFigure(label, image):
                file = image.link.with_suffix(".pdf").as_posix()
                size = r"width=0.8\textwidth,height=0.75\textheight,keepaspectratio"
                picture = rf"\centerline{{\includegraphics[{size}]{{{file}}}}}"
                parts.append(
                    rf"\begin{{minipage}}{{\textwidth}}{_caption(label, image.title)}\par\medskip"
                    f"\n\\IfFileExists{{{file}}}{{{picture}}}{{}}\n"
                    rf"{{\footnotesize {_note(image.note)}\par}}\end{{minipage}}"
                )
    path.write_text("\n\n".join([*parts, "\\end{document}\n"]), encoding="utf-8")


def _set(pieces: Iterable[Piece]) -> str:
    escaped = ((text.translate(_ESCAPES), style) for text, style in pieces)
    return "".join(f"\\{_COMMANDS[style]}{{{text}}}" if style else text for text, style in escaped)


def _caption(label: str, title: str) -> str:
    return rf"\small{_set([(label, 'bold')])}\newline\textit{{{_set(styled_text(title))}}}"


def _note(text: str) -> str:
    return _set([("Note. ", "italic"), *styled_text(text)]) if text else ""


def _table(label: str, table: TextTable) -> Iterator[str]:
    def across(text: str) -> str:
        return rf"\multicolumn{{{len(table['header'])}}}{{@{{}}p{{\textwidth}}@{{}}}}{{{text}}}\\"

    columns = "".join(
        rf">{{\ragged{'right' if place < table['n_text'] else 'left'}\arraybackslash}}"
        rf"p{{\dimexpr{share - 5e-5:.4f}\textwidth-2\tabcolsep}}"
        for place, share in enumerate(shares_of_line(table))
    )
    header = " & ".join(_set(styled_text(name)) for name in table["header"])
    size = "footnotesize" if relative_size(table) == 1 else "scriptsize"
    yield rf"{{\{size}\begin{{longtable}}{{{columns}}}"
    yield across(_caption(label, table["title"]))
    yield from (rf"\toprule {header}\\\midrule\end{head}" for head in ("firsthead", "head"))
    for row in table["rows"]:
        cells = (styled_cell(cell, place >= table["n_text"]) for place, cell in enumerate(row))
        yield " & ".join(map(_set, cells)) + r"\\"
    yield r"\bottomrule"
    if "note" in table:
        yield across(_note(table["note"]))
    yield r"\end{longtable}}"
