"""Store a report as files, from which the page is later put together."""

from pathlib import Path
from typing import TYPE_CHECKING

from crossbf.study.store.files import write_json, write_table

if TYPE_CHECKING:
    from crossbf.report.report import Report


def store_report(report: "Report", section: Path, files: Path) -> None:
    """Write a report's tables and figures into `files`, and its text to `section`, for the page."""
    from crossbf.report import figures

    captions, titles = {}, {}
    for table in report.tables:
        write_table(table.make(), files / f"{table.name}.csv")
        captions[f"{table.name}.csv"] = table.caption
    for plot in report.plots():
        figures.save(plot.draw(), files / plot.name)
        captions[f"{plot.name}.png"], titles[f"{plot.name}.png"] = plot.caption, plot.title
    write_json(report.for_page() | {"captions": captions, "titles": titles}, section)
