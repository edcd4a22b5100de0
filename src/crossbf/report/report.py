"""What is shown of a result. The terminal, Python, JSON, the page and Word all show this."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from crossbf.apa import Passage
from crossbf.report.tables import TextTable, as_frame, as_text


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
    """A figure, which `draw` makes on demand. The page shows it under `heading`."""

    name: str
    heading: str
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
    values, passage, plots
        The numbers that JSON has beside the tables, the method and results for a paper, and the
        figures. They are made only when they are needed.
    """

    findings: Sequence[str]
    factors: str | None = None
    basis: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    read: Mapping[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    tables: Sequence[Table] = ()
    descriptives: TextTable | None = None
    values: Callable[[], Mapping[str, Any]] = dict
    passage: Callable[[], Passage] | None = None
    plots: Callable[[], Sequence[Plot]] = list

    @property
    def text_tables(self) -> list[TextTable]:
        """The results' tables that a reader sees, followed by the descriptive statistics."""
        shown = self._result_tables
        return [*shown, self.descriptives] if self.descriptives else shown

    @property
    def _result_tables(self) -> list[TextTable]:
        return [text for table in self.tables for text in table.show()]

    def _lines(self) -> list[str]:
        lines = [self.factors] if self.factors else []
        lines += [f"{finding}." for finding in self.findings]
        if self.basis:
            lines.append(self.basis)
        lines += [f"{name}: {text}" for name, text in {**self.facts, **self.read}.items()]
        return lines + [f"Note: {remark}" for remark in self.remarks]

    def as_text(self) -> str:
        """Return what Python prints."""
        return "\n".join([*self._lines(), *map(as_text, self.text_tables)])

    def as_html(self) -> str:
        """Return what a notebook shows."""
        parts = [f"<p>{html.escape(line)}</p>" for line in self._lines()]
        for table in self.text_tables:
            parts.append(f"<h4>{html.escape(table['title'])}</h4>")
            parts.append(as_frame(table).to_html(index=False))
        return "".join(parts)

    def as_json(self) -> dict[str, Any]:
        """Return what --json prints: the values, and each table as a list of rows."""
        content = dict(self.values())
        for table in self.tables:
            content.setdefault(table.name, table.make().to_dict("records"))
        return content

    def for_page(self) -> dict[str, Any]:
        """Return the text of the page and the documents, in a form that JSON can store."""
        passage = self.passage() if self.passage else None
        return {
            "factors": self.factors,
            "findings": self.findings,
            "basis": self.basis,
            "remarks": self.remarks,
            "read": self.read,
            "sentences": passage.paragraphs if passage else [],
            "references": passage.references if passage else [],
            "tables": self._result_tables,
            "groups": self.descriptives,
        }
