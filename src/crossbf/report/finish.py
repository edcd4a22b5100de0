"""The files that cover a whole study. They are written even when some analyses failed."""

from collections.abc import Mapping

import pandas as pd

from crossbf.report.page import write_page
from crossbf.study.files import write_json, write_table
from crossbf.study.layout import RESULTS, Study
from crossbf.study.provenance import provenance
from crossbf.study.summary import failed_summary, read_summary


def finish_study(study: Study, command: str, failures: Mapping[str, str]) -> None:
    """`failures` gives the reason for each analysis that has no current results."""
    summary = pd.concat(
        failed_summary(name, failures[name])
        if name in failures
        else read_summary(RESULTS / name / "summary.csv")
        for name in study.analyses
    )
    record = provenance(study, command, failures)
    write_table(summary, RESULTS / "summary.csv")
    write_json(record, RESULTS / "provenance.json")
    write_page(study, summary, record)
