"""What is shown of a result. The terminal, Python, JSON, the page and Word all show this."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crossbf.apa import INCONCLUSIVE, Passage, Remark, facts_of
from crossbf.report import figures
from crossbf.report.tables import NOT_TO_REPORT, TextTable, as_text, text_table

OVERVIEW_COLUMNS = ("Finding", "Bayes factor", "Estimate")


@dataclass(frozen=True)
class Table:
    """A table of results. `name` is its key in JSON, and its file is that name with .csv.

    `make` computes it, and `show` gives it as text, where a reader should see it too. It is
    `requested` if it answers a question that the user asked on top of the main one.
    """

    name: str
    caption: str
    make: Callable[[], pd.DataFrame]
    show: Callable[[], Iterable[TextTable]] = list
    requested: bool = False


@dataclass(frozen=True)
class Plot:
    """A figure, which `draw` makes on demand. A document sets `caption` as its note."""

    name: str
    title: str
    caption: str
    draw: Callable[[], Any]


@dataclass(frozen=True, kw_only=True)
class Report:
    """All that is said of one analysis.

    Parameters
    ----------
    findings
        The conclusions, a sentence each.
    factors
        BF10 and BF01 as text, where one Bayes factor sums up the analysis.
    basis
        What the findings rest on, where it does not.
    facts, read
        Short labelled lines on the models, and on the data that were read.
    remarks
        What a reader must know before quoting a finding.
    descriptives
        The table of what was observed.
    main_table
        The name of the table that goes with the results, or "descriptives". If there is none of
        that name, it is the first.
    overview
        For each finding, a row of its words, its Bayes factor and its estimate.
    values, passage, plots
        The numbers that JSON has beside the tables, the method and results for a paper, and the
        figures, the main one first. Like `overview`, they are made only when they are needed.
    """

    findings: Sequence[str]
    factors: str | None = None
    basis: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    read: Mapping[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    tables: Sequence[Table] = ()
    descriptives: TextTable | None = None
    main_table: str = ""
    overview: Callable[[], Sequence[Sequence[str]]] = list
    values: Callable[[], Mapping[str, Any]] = dict
    passage: Callable[[], Passage] | None = None
    plots: Callable[[], Sequence[Plot]] = list

    @property
    def text_tables(self) -> list[TextTable]:
        """The results' tables that a reader sees, followed by the descriptive statistics."""
        shown = [text for table in self.tables for text in table.show()]
        return [*shown, self.descriptives] if self.descriptives else shown

    @property
    def _tables_beside_overview(self) -> list[TextTable]:
        """The main table and the others, but none that repeats the tests or contradicts them."""
        by_name = {"descriptives": [self.descriptives] if self.descriptives else []}
        by_name = {table.name: list(table.show()) for table in self.tables} | by_name
        main = by_name.pop(self.main_table, [])
        by_name.pop("tests", None)
        others = (text for texts in by_name.values() for text in texts)
        return [*main, *(text for text in others if text["advice"] != NOT_TO_REPORT)]

    @property
    def _headline(self) -> list[str]:
        factors = [self.factors] if self.factors else []
        return [*factors, *(f"{finding}." for finding in self.findings)]

    @property
    def _details(self) -> list[str]:
        facts = (f"{name}: {text}" for name, text in {**self.facts, **self.read}.items())
        return [self.basis, *facts] if self.basis else list(facts)

    def as_text(self) -> str:
        """Return what Python prints."""
        notes = (f"Note: {remark}" for remark in self.remarks)
        return "\n".join([*self._headline, *self._details, *notes, *map(as_text, self.text_tables)])

    def as_html(self) -> str:
        """Return what a notebook shows: the findings, the main table and the main figure."""
        from crossbf.report.page import render

        tables, overview = self._tables_beside_overview, list(zip(*self.overview(), strict=True))
        columns = dict(zip(OVERVIEW_COLUMNS, overview, strict=False))
        findings = [text_table("Findings", columns, len(columns))] if columns else []
        plot, png = next(iter(self.plots()), None), io.BytesIO()
        if plot:
            figures.save_png(plot.draw(), png)
        return render(
            "notebook.html",
            report=self,
            headline=[] if findings else self._headline,
            tables=[*findings, *tables[:1]],
            plot=plot,
            png=png.getvalue(),
            details=self._details,
            further_tables=tables[1:],
        )

    def as_json(self) -> dict[str, Any]:
        """Return what --json prints: the values, and each table as a list of rows."""
        content = dict(self.values())
        for table in self.tables:
            content.setdefault(table.name, table.make().to_dict("records"))
        return content

    def for_page(self) -> dict[str, Any]:
        """Return the text of the page and the documents, in a form that JSON can store."""
        text: dict[str, Any] = {
            "factors": self.factors,
            "findings": self.findings,
            "basis": self.basis,
            "remarks": self.remarks,
            "advice": self.remarks,
            "read": self.read,
            "overview": self.overview() or [[finding, "", ""] for finding in self.findings],
            "tables": self._tables_beside_overview,
        }
        if self.passage is None:
            return text | {
                "method": [],
                "general": [],
                "results": [],
                "references": [],
                "error": None,
            }
        passage = self.passage()
        results, closing = list(passage.results), [*passage.on_assumptions, *passage.unsaid]
        if closing:  # after follow-ups it needs a paragraph of its own, as it is not about the last
            results.append(" ".join(closing if results[1:] else [results.pop(), *closing]))
        return text | {
            "advice": list(_beyond(" ".join(passage.paragraphs), self.remarks)),
            "method": passage.own_method,
            "general": passage.general,
            "results": results,
            "references": passage.references,
            "error": passage.error if passage.conventions else None,
        }


def _beyond(said: str, remarks: Sequence[str]) -> Iterator[str]:
    """Give what each remark adds to a text. Advice keeps the first fact that it is about."""
    for remark in remarks:
        if isinstance(remark, Remark) and remark.advice:
            yield f"{remark.sentences[0]} {remark.advice}".strip()
        elif any(fact not in f"{said} {INCONCLUSIVE}" for fact in facts_of(remark)):
            yield remark
