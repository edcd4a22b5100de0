"""The self-contained HTML report, and its tables as Word and LaTeX."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from crossbf.audits import ROUTES, Calibration, Exact
from crossbf.report import documents, tables
from crossbf.report.symbols import styled_text
from crossbf.study.plan import Plan
from crossbf.study.store.files import read_table, stored_json, write_text
from crossbf.study.summary import CLASSICAL, read_summary

_LEAD, _CROSS_CHECK = "The main figure", "The cross-check"
# The page of more analyses has only their findings, and links to their own pages.
_MOST_IN_FULL = 6
_CAPTIONS = {
    "histogram.png": "Each seed is a fresh fit in Stan.",
    "trace.png": "The first seed's chains, which should overlap.",
    "calibration.png": "Of the simulated data sets that give M1 some probability, that share "
    "should have come from M1, so the points should follow the diagonal. Bars are 95% intervals.",
}
_DISAGREES = "An audit disagrees with this value. Find out why before you report it."
_WORST_FIRST = ["disagrees", "unreliable", "not run", "agrees", "reference"]


@dataclass(frozen=True)
class Failed:
    """The page's part for an analysis that failed."""

    name: str
    reason: str


@dataclass(frozen=True)
class Figure:
    """A figure's file, with its caption."""

    path: Path
    caption: str

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.path.read_bytes()).decode()


class Section:
    """An analysis's part of the page, from its files in `folder`."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.name, self.rows = plan.task.name, read_summary(folder / "summary.csv")
        jobs = plan.job_folders("integrate_exactly", "summarise_design", "aggregate_estimates")
        self.text = stored_json(jobs[0] / "section.json")
        audits = self.rows[self.rows["route"] != Exact.name]
        self.is_audited = bool((audits["verdict"] != "not run").any())
        self.audits_classical = bool(audits["model"].str.endswith(CLASSICAL).any())
        self.checks = [tables.route_table(self.rows)] if self.is_audited else []
        headings = dict(self.text.get("headings", {}))
        captions = self.text.get("captions", {}) | _CAPTIONS
        if plan.jobs("plot_histogram"):
            estimates = read_table(folder / "estimates.csv", ["model", "against"])
            posterior = read_table(folder / "posterior.csv", ["model", "parameter"])
            self.checks += [tables.diagnostic_table(estimates), tables.posterior_table(posterior)]
            headings |= dict.fromkeys(("histogram.png", "trace.png"), _CROSS_CHECK)
        if plan.jobs("judge_calibration"):
            headings["calibration.png"] = _CROSS_CHECK
        # A kind's first figure is its main one. The histogram of the seeds stands beside it.
        leading = {*list(headings)[:1], "histogram.png"}
        self.figures: dict[str, list[Figure]] = {}
        for file, heading in headings.items():
            figure = Figure(folder / file, captions[file])
            self.figures.setdefault(_LEAD if file in leading else heading, []).append(figure)

    @property
    def tables(self) -> list[tables.TextTable]:
        groups = [self.text["groups"]] if self.text["groups"] else []
        return [*groups, *self.text["tables"], *self.checks]

    @property
    def disagrees(self) -> bool:
        return bool((self.rows["verdict"] == "disagrees").any())

    @property
    def audits(self) -> list[tuple[str, str, str | None]]:
        """Each audit's worst verdict over the comparisons that it covers, with any reason."""
        audits = []
        for route, of_route in self.rows[self.rows["route"] != Exact.name].groupby(
            "route", sort=False
        ):
            row = min(of_route.itertuples(), key=lambda r: _WORST_FIRST.index(r.verdict))
            reason = (
                row.note if row.verdict in _WORST_FIRST[:3] or route == Calibration.name else None
            )
            if reason and of_route["verdict"].nunique() > 1:
                reason = f"for {row.model}. {reason} Its other comparisons are below."
            audits.append((ROUTES[route].title, row.verdict, reason))
        return audits


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("crossbf.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["failed"] = lambda part: isinstance(part, Failed)
    templates.globals |= {"LEAD": _LEAD, "CROSS_CHECK": _CROSS_CHECK, "DISAGREES": _DISAGREES}
    templates.filters["styled"] = styled_text
    return templates.get_template("report.html")


def write_documents(
    parts: list[Section | Failed], provenance: Mapping[str, Any], left_out: list[str], folder: Path
) -> None:
    """Write the page, the Word file and the LaTeX tables."""
    in_full = len(parts) <= _MOST_IN_FULL
    page = _template().render(
        analyses=parts, provenance=provenance, left_out=left_out, in_full=in_full
    )
    write_text(page, folder / "report.html")
    sections = [part for part in parts if isinstance(part, Section)]
    paragraphs, named = [], []
    for part in sections:
        if len(parts) > 1:
            paragraphs.append(part.name)
        if part.disagrees:
            paragraphs.append(_DISAGREES)
        paragraphs += part.text["sentences"]
        if references := part.text["references"]:
            paragraphs += ["References", *references]
        prefix = f"{part.name}: " if len(parts) > 1 else ""
        named += [table | {"title": prefix + table["title"]} for table in part.tables]
    if sections:
        documents.write_word(paragraphs, named, folder / "tables.docx")
        documents.write_latex(named, folder / "tables.tex")
