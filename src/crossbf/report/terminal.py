"""Results for a person at a terminal."""

import sys
from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crossbf.apa import Passage
from crossbf.report.report import Report
from crossbf.report.tables import TextTable
from crossbf.report.wording import printable

_PIPE_WIDTH = 110


class Terminal:
    """Prints to standard output. Labels are never read as markup, and a pipe gets whole lines."""

    def __init__(self) -> None:
        width = None if sys.stdout.isatty() else _PIPE_WIDTH
        self.console = Console(markup=False, emoji=False, highlight=False, width=width)

    def line(self, text: str = "", style: str = "") -> None:
        """Print a line as plain text, in a style such as bold."""
        self.console.print(Text(printable(text), style), soft_wrap=True)

    def report(self, report: Report) -> None:
        """Print a whole report, but for its figures and its passage."""
        self.headline(report.factors, report.findings, report.basis)
        self.line()
        self.facts({**report.facts, **report.read}, report.remarks)
        for table in report.text_tables:
            self.table(table)

    def passage(self, passage: Passage) -> None:
        """Print the text for a paper, with each paragraph on one line, so that it can be pasted."""
        self.line()
        self.line("For a paper", "bold")
        for line in str(passage).split("\n"):
            self.line(line)

    def headline(self, factors: str | None, findings: Iterable[str], basis: str | None) -> None:
        """Print the Bayes factors, the findings and what they rest on."""
        if factors:
            self.line(factors, "bold")
        for finding in findings:
            self.line(f"{finding}.", "" if factors else "bold")
        if basis:
            self.line(basis)

    def facts(self, facts: Mapping[str, str], remarks: Iterable[str]) -> None:
        """Print labelled lines, and then the remarks."""
        for name, text in facts.items():
            self.line(f"{name + ':':8}{text}")
        for remark in remarks:
            self.line(f"Note:   {remark}", "yellow")

    def table(self, content: TextTable) -> None:
        """Print a table under its title."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for i, name in enumerate(content["header"]):
            side = "left" if i < content["n_text"] else "right"
            table.add_column(name, justify=side, overflow="fold")  # type: ignore[arg-type]
        for row in content["rows"]:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self.line()
        self.line(content["title"], "bold")
        self.console.print(table)
        if content["advice"]:
            self.line(content["advice"], "dim")
