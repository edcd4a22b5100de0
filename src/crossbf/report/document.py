"""A study as one document: its findings, method, results, references and appendix.

The page, the Word file and the LaTeX all set these same blocks.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from crossbf import apa
from crossbf.report.report import OVERVIEW_COLUMNS
from crossbf.report.tables import TextTable, text_table
from crossbf.report.wording import sentence

TITLE = "Bayes factor report"
_DISAGREES = "An audit disagrees with this value. Find out why before you report it."
_ON_FINDINGS = (
    "BF₁₀ is the evidence for an effect, and BF₀₁ that against it. Brackets hold 95% credible "
    "intervals."
)
ON_AUDITS = (
    "An audit repeats the computation by another route. It cannot tell whether the data were read "
    "as meant, or whether the model suits them."
)
_UNLESS_STATED = "The following applies wherever an analysis does not state otherwise."


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    anchor: str
    starts_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    """Running text, after any run-in heading `lead`."""

    text: str
    lead: str = ""
    role: Literal["text", "reference", "notice"] = "text"


@dataclass(frozen=True)
class NumberedTable:
    label: str
    content: TextTable


@dataclass(frozen=True)
class Image:
    """A figure's PNG file, which has a PDF beside it. `link` leads there from the document."""

    path: Path
    link: Path
    title: str
    note: str


@dataclass(frozen=True)
class NumberedFigure:
    label: str
    content: Image


@dataclass(frozen=True)
class Contribution:
    """What one analysis brings. `text` is from `Report.for_page`.

    The first of its `figures` is the main one. `checks` are the tables and figures of its audits,
    and `audits` has the route, the verdict and any reason of each.
    """

    name: str
    text: Mapping[str, Any]
    figures: Sequence[Image] = ()
    checks: Sequence[TextTable | Image] = ()
    audits: Sequence[tuple[str, str, str | None]] = ()
    audits_classical: bool = False

    @property
    def disagrees(self) -> bool:
        return any(verdict == "disagrees" for _, verdict, _ in self.audits)


@dataclass(frozen=True)
class Failed:
    """An analysis that has no results, with the reason."""

    name: str
    reason: str


@dataclass(frozen=True)
class ForAnalyst:
    """An analysis's advice, what it read, and its audits' verdicts. Only the page has these."""

    part: Contribution


@dataclass(frozen=True)
class AuditsInDetail:
    """The tables and figures of several analyses' audits. Only the page has these."""

    parts: Sequence[Contribution]


Block = Heading | Paragraph | NumberedTable | NumberedFigure | ForAnalyst | AuditsInDetail


@dataclass
class _Numbers:
    """Numbers tables and figures in the order in which they come."""

    prefix: str = ""
    counts: Counter[str] = field(default_factory=Counter)

    def __call__(self, content: TextTable | Image) -> NumberedTable | NumberedFigure:
        kind = "Figure" if isinstance(content, Image) else "Table"
        self.counts[kind] += 1
        label = f"{kind}\N{NO-BREAK SPACE}{self.prefix}{self.counts[kind]}"
        if isinstance(content, Image):
            return NumberedFigure(label, content)
        return NumberedTable(label, content)


def title_of(name: str) -> str:
    """Turn an analysis's name in the config into its heading."""
    return sentence(name.replace("_", " "))


def lay_out(analyses: Sequence[Contribution | Failed]) -> list[Block]:
    """Lay out the analyses.

    One that stands alone has its audits and its further figures in the appendix. Several share one
    table of their audits' verdicts.
    """
    in_text, in_appendix, is_alone = _Numbers(), _Numbers("A"), len(analyses) == 1
    parts = [part for part in analyses if isinstance(part, Contribution)]
    findings = in_text(_findings(analyses))
    results: list[Block] = []
    checked = [] if is_alone else [part for part in parts if part.checks]
    verdicts = [in_appendix(_verdicts(checked))] if checked else []
    appendix: list[Block] = [*verdicts]
    for part in analyses:
        results.append(Heading(title_of(part.name), 2, f"analysis-{part.name}"))
        if isinstance(part, Failed):
            first, *later = part.reason.splitlines() or [""]
            results.append(Paragraph(first, "This analysis failed.", "notice"))
            results += (Paragraph(line, role="notice") for line in later)
            continue
        further = [*part.checks, *part.figures[1:]] if is_alone else []
        main = list(map(in_text, [*part.text["tables"][:1], *part.figures[:1]]))
        rest = list(map(in_appendix, [*part.text["tables"][1:], *further]))
        results += [*_results(part, _pointer(main, rest)), *main]
        if rest and not is_alone:
            appendix.append(Heading(title_of(part.name), 2, f"appendix-{part.name}"))
        appendix += rest
    entries = sorted(
        {entry for part in parts for entry in part.text["references"]},
        key=list(apa.REFERENCES.values()).index,
    )
    return [
        findings,
        *_headed("Method", _method(parts, _pointer(verdicts, []))),
        *_headed("Results", results),
        *_headed("References", (Paragraph(entry, role="reference") for entry in entries)),
        *_headed("Appendix", appendix, starts_page=True),
        *([AuditsInDetail(checked)] if checked else ()),
    ]


def _headed(title: str, blocks: Iterable[Block], starts_page: bool = False) -> list[Block]:
    listed = list(blocks)
    return [Heading(title, 1, title.lower(), starts_page), *listed] if listed else []


def _findings(analyses: Sequence[Contribution | Failed]) -> TextTable:
    """Tabulate every finding. An analysis is named in its first row."""
    rows: list[list[str]] = []
    for part in analyses:
        findings = [["This analysis failed", "", ""]]
        if isinstance(part, Contribution):
            warning = [[_DISAGREES.rstrip("."), "", ""]] if part.disagrees else []
            findings = [*part.text["overview"], *warning]
        rows += ([title_of(part.name) * (i == 0), *row] for i, row in enumerate(findings))
    names = ("Analysis", *OVERVIEW_COLUMNS)
    columns = {name: cells for name, *cells in zip(names, *rows, strict=True) if any(cells)}
    table = text_table("Summary of findings", columns, len(columns))
    return table | {"note": _ON_FINDINGS} if "Bayes factor" in columns else table


def _verdicts(parts: Sequence[Contribution]) -> TextTable:
    """Tabulate each analysis's worst verdict by each route."""
    by_route: dict[str, dict[str, str]] = {}
    for part in parts:
        for route, verdict, _ in part.audits:
            by_route.setdefault(route, {})[part.name] = verdict
    columns = {"Analysis": [title_of(part.name) for part in parts]} | {
        route: [verdicts.get(part.name, "not run") for part in parts]
        for route, verdicts in by_route.items()
    }
    return text_table("The audits' verdicts", columns, len(columns)) | {"note": ON_AUDITS}


def _method(parts: Sequence[Contribution], to_verdicts: str) -> Iterator[Paragraph]:
    """Give each analysis's design and priors, and then once whatever several have in common."""
    uses = Counter(text for part in parts for text in part.text["general"])
    names: dict[str, list[str]] = {}
    for part in parts:
        alone = [text for text in part.text["general"] if uses[text] == 1]
        names.setdefault(" ".join([*part.text["method"], *alone]), []).append(title_of(part.name))
    for text, of_text in names.items():
        if text:
            yield Paragraph(text, f"{apa.joined(of_text)}." if len(parts) > 1 else "")
    # Each analysis lists them in one order, and so the latest place of each keeps to that.
    places = sorted(pair for part in parts for pair in enumerate(part.text["general"]))
    latest = {text: place for place, text in places if uses[text] > 1}
    if shared := sorted(latest, key=latest.__getitem__):
        yield Paragraph(" ".join([_UNLESS_STATED, *shared]), "Shared assumptions.")
    closing = _on_audits(parts, to_verdicts)
    if errors := [part.text["error"] for part in parts if part.text["error"] is not None]:
        software = apa.software(max(errors), is_of_all=len(errors) == len(parts))
        closing = [software, *closing, apa.CONVENTIONS]
    if closing:
        yield Paragraph(" ".join(closing), "Software and reporting." if len(parts) > 1 else "")


def _on_audits(parts: Sequence[Contribution], pointer: str) -> list[str]:
    """Say how many of the exact analyses were computed again, and by which routes."""
    exact = [part for part in parts if part.text["error"] is not None]
    audits = [
        (part.name, route)
        for part in exact
        for route, verdict, _ in part.audits
        if verdict in ("agrees", "disagrees")
    ]
    if not audits:
        return []
    names, routes = (dict.fromkeys(column) for column in zip(*audits, strict=True))
    which = f" of {len(names)} of the {len(parts)} analyses" if len(names) < len(parts) else ""
    said = f"The classical Bayes factors{which} were audited by other routes: {apa.joined(routes)}."
    return [f"{said} {pointer}".strip()]


def _results(part: Contribution, pointer: str) -> Iterator[Block]:
    if part.disagrees:
        yield Paragraph(_DISAGREES, role="notice")
    text = part.text
    # What may not be reported has no text for a paper, and its remarks say why.
    *earlier, last = text["results"] or [f"{'. '.join(text['findings'])}."]
    yield from map(Paragraph, [*earlier, f"{last} {pointer}".strip()])
    yield ForAnalyst(part)


def _pointer(*places: Sequence[NumberedTable | NumberedFigure]) -> str:
    """Refer to the tables and figures of the text, and to those of the appendix."""
    main, rest = map(_labels, places)
    if main and rest:
        return f"See {main}. The appendix adds {rest}."
    return f"See {main or rest}." if main or rest else ""


def _labels(blocks: Sequence[NumberedTable | NumberedFigure]) -> str:
    by_kind: dict[str, list[str]] = {}
    for kind, number in (block.label.split() for block in blocks):
        by_kind.setdefault(kind, []).append(number)
    return (", and " if any(numbers[1:] for numbers in by_kind.values()) else " and ").join(
        f"{kind}s\N{NO-BREAK SPACE}{first} {'to' if later[1:] else 'and'} {later[-1]}"
        if later
        else f"{kind}\N{NO-BREAK SPACE}{first}"
        for kind, (first, *later) in by_kind.items()
    )
