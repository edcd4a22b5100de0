"""The end of a run: each analysis's folder, and then the files of the whole study."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from crossbf.study.jobs import opened
from crossbf.study.page import Failed, Section, write_documents
from crossbf.study.plan import Plan
from crossbf.study.provenance import provenance
from crossbf.study.run import Run
from crossbf.study.store.files import file_hash, write_table
from crossbf.study.summary import failed_summary, read_summary


def publish(run: Run, failures: Mapping[str, str]) -> list[Section | Failed]:
    """Return each analysis's part of the page. `failures` has the reason for those that failed."""
    parts = []
    hashes: dict[str, dict[str, str]] = {}
    for name, plan in run.plans.items():
        folder, failure = run.folders[name], failures.get(name)
        key = run.fingerprint(name, failure)
        if folder.is_current(key) and str(plan.folder) not in run.worked_on:
            part = _part(plan, folder.path, failure)
        else:
            with folder.staging() as staged:
                _gather(plan, staged, failure)
                part, inputs = _part(plan, staged, failure), dict(plan.hashes)
                if (staged / "data.csv").exists():
                    inputs[str(folder.path / "data.csv")] = file_hash(staged / "data.csv")
                record = provenance(run, {name: inputs}, key)
                write_documents([part], record, [], staged)
                folder.publish(staged, record)
        if failure is None:
            folder.prune([*plan.given, *(job.output for job in plan.jobs)])
        parts.append(part)
        hashes |= folder.record["data_sha256"]

    with run.top.staging() as staged:
        each = [read_summary(plan.folder / "summary.csv") for plan in run.plans.values()]
        summary = pd.concat([table for table in each if not table.empty] or each)
        record = provenance(run, hashes, run.study_fingerprint(failures))
        write_table(summary, staged / "summary.csv")
        write_documents(parts, record, run.left_out, staged)
        run.top.publish(staged, record)
    return parts


def _gather(plan: Plan, staged: Path, failure: str | None) -> None:
    if failure is not None:
        write_table(failed_summary(plan.name, failure), staged / "summary.csv")
        return
    for path in [*plan.given, *(job.output for job in plan.jobs)]:
        with opened(path) as archive:
            archive.extractall(staged, [n for n in archive.namelist() if not n.startswith("_")])


def _part(plan: Plan, folder: Path, failure: str | None) -> Section | Failed:
    return Section(plan, folder) if failure is None else Failed(plan.name, failure)
