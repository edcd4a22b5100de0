"""Gather each analysis's files, and write the document of them as a page, for Word and as LaTeX."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossbf.audits import ROUTES, Calibration, Exact
from crossbf.report import tables
from crossbf.report.document import ON_AUDITS, Contribution, Failed, Image
from crossbf.study.plan import Plan
from crossbf.study.store.files import read_table, stored_json, write_text
from crossbf.study.summary import CLASSICAL, read_summary

# Each one's title and note.
_FIGURES_OF_AUDITS = {
    "histogram.png": ("The Bayes factor over the seeds", "Each seed is a fresh fit in Stan."),
    "calibration.png": (
        "The calibration",
        "Of the simulated data sets that give M1 some probability, that share should have come "
        "from M1, so the points should follow the diagonal. Bars are 95% intervals.",
    ),
    "trace.png": ("The first seed's chains", "The chains should overlap."),
}
_WORST_FIRST = ["disagrees", "unreliable", "not run", "agrees", "reference"]


class Section:
    """An analysis's part of the page, from its files in `folder`."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.name, self.rows = plan.task.name, read_summary(folder / "summary.csv")
        jobs = plan.job_folders("integrate_exactly", "summarise_design", "aggregate_estimates")
        self.text = stored_json(jobs[0] / "section.json")
        audits = self.rows[self.rows["route"] != Exact.name]
        self.is_audited = bool((audits["verdict"] != "not run").any())
        self.audits_classical = bool(audits["model"].str.endswith(CLASSICAL).any())
        self.folder, self.is_swept = folder, bool(plan.jobs("plot_histogram"))

    def part(self, document_folder: Path, is_alone: bool) -> Contribution:
        """Return what it brings to a document, which is in its own folder or in the one above."""
        text, link = self.text, Path("" if document_folder == self.folder else self.name)

        def image(file: str, title: str, note: str) -> Image:
            return Image(self.folder / file, link / file, title, note)

        figures = [
            image(file, title, text["captions"][file]) for file, title in text["titles"].items()
        ]
        of_audits = [
            image(file, *words)
            for file, words in _FIGURES_OF_AUDITS.items()
            if (self.folder / file).exists()
        ]
        checks: list[tables.TextTable | Image] = []
        if self.is_audited:
            checks.append(tables.route_table(self.rows) | {"note": ON_AUDITS})
        if self.is_swept:
            estimates = read_table(self.folder / "estimates.csv", ["model", "against"])
            checks.append(tables.diagnostic_table(estimates))
        if self.is_swept and is_alone:
            posterior = read_table(self.folder / "posterior.csv", ["model", "parameter"])
            checks.append(tables.posterior_table(posterior))
        if not figures:  # users' own programs have only the audits'
            figures, of_audits = of_audits[:1], of_audits[1:]
        checks += (each for each in of_audits if is_alone or each.path.name != "trace.png")
        is_classical = self.is_audited and self.audits_classical
        return Contribution(self.name, text, figures, checks, self.audits, is_classical)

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


def write_documents(
    sections: list[Section | Failed],
    provenance: Mapping[str, Any],
    left_out: list[str],
    folder: Path,
) -> None:
    """Write the page and, unless every analysis failed, the Word file and the LaTeX."""
    from crossbf.report import document, latex, page, word

    is_alone = len(sections) == 1
    blocks = document.lay_out(
        [each if isinstance(each, Failed) else each.part(folder, is_alone) for each in sections]
    )
    names = [section.name for section in sections]
    content = {"blocks": blocks, "names": names, "provenance": provenance, "left_out": left_out}
    write_text(page.render("report.html", document=document, **content), folder / "report.html")
    if any(isinstance(section, Section) for section in sections):
        word.write_word(blocks, folder / "tables.docx")
        latex.write_latex(blocks, folder / "tables.tex")
