"""Put finished work among the results, with the pages that show it and its provenance."""

import shutil
import signal
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import crossbf
from crossbf.backends.locks import locked
from crossbf.errors import InputError, suggestion
from crossbf.study.jobs import LIBRARIES
from crossbf.study.page import Failed, Section, write_documents
from crossbf.study.run import DOCUMENTS, RECORD, Run, Task
from crossbf.study.store.files import file_hash, stored_json, write_table
from crossbf.study.store.folders import PROVENANCE, refuse_to_replace
from crossbf.study.store.results import Results
from crossbf.study.summary import disagreements, failed_summary, read_summary

FORMAT_VERSION = 2
_VERSIONED = ("crossbf", "CmdStan", "R", "BayesFactor", "Python", *LIBRARIES)


def is_reported(run: Run) -> bool:
    """Whether the results are this run's, with no failure or disagreement to report again."""
    results = Results(run.output, run.tasks)
    expected = [(results.of[name], task.fingerprint) for name, task in run.tasks.items()]
    expected.append((results.top, run.fingerprint))
    if not all(folder.is_current(key, "report.html") for folder, key in expected):
        return False
    return not disagreements(read_summary(results.top.path / "summary.csv"))


def is_outdated(task: Task, name: str) -> bool:
    """Whether crossbf wrote an analysis's file, and it is not this run's."""
    folder = Results(task.output, [task.name]).of[task.name]
    if name == PROVENANCE:
        return not folder.is_current(task.fingerprint, "report.html")
    return name in folder.own and not folder.is_current(task.fingerprint, name)


def write_report(run: Run, failures: Mapping[str, str]) -> None:
    """Publish every analysis, and the study's own files. `failures` has reasons, by analysis."""
    with _publishing(run) as stack:
        results = Results(run.output, run.tasks)
        staged = {name: stack.enter_context(results.of[name].staging()) for name in run.tasks}
        parts = [_stage(run, run.tasks[name], staged[name], failures) for name in run.tasks]

        whole = stack.enter_context(results.top.staging())
        each = [read_summary(folder / "summary.csv") for folder in staged.values()]
        write_table(pd.concat([t for t in each if not t.empty] or each), whole / "summary.csv")
        record = _provenance(run, run.tasks.values(), failures, run.fingerprint)
        write_documents(parts, record, run.left_out, whole)

        places = [(results.of[name], staged[name]) for name in run.tasks] + [(results.top, whole)]
        refuse_to_replace([f for place, new in places for f in place.in_the_way(_names(new))])
        results.upgrade()
        results.top.withdraw()
        for name, task in run.tasks.items():
            its_record = _provenance(run, [task], failures, task.fingerprint)
            results.of[name].publish(staged[name], its_record, kept={})
            if name not in failures:
                results.of[name].prune(task.job_folders(*task.keys))
        results.top.publish(whole, record, kept={})


def publish_file(run: Run, task: Task, name: str, sources: Iterable[str]) -> None:
    """Publish one file, with the others of its job. Results that it outdates are withdrawn."""
    with _publishing(run) as stack:
        results = Results(run.output, [task.name])
        folder = results.of[task.name]
        staged = stack.enter_context(folder.staging())
        if name in (*DOCUMENTS, PROVENANCE):
            _stage(run, task, staged, {})
        else:
            parents = {parent for source in sources for parent in Path(source).parents}
            _copy(parents.intersection(task.job_folders(*task.keys)), staged)
            if not (staged / name).exists():
                hint = suggestion(name, _names(staged), or_list=False)
                raise InputError(f"Analysis {task.name!r} has no file {name}. {hint}")
        refuse_to_replace(folder.in_the_way(_names(staged)))
        results.upgrade()
        kept = folder.files_of(task.fingerprint)
        if not kept and task.name in results.top.record.get("data_sha256", ()):
            results.top.withdraw()
        folder.publish(staged, _provenance(run, [task], {}, task.fingerprint), kept)


def _publishing(run: Run) -> ExitStack:
    """Take the lock that lets one job publish at a time. That is short, so Ctrl-C must wait."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    stack = ExitStack()
    stack.enter_context(locked(Path(run.output, "_run/work/publishing")))
    return stack


def _names(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]


def _copy(jobs: Iterable[Path], staged: Path) -> None:
    for files in filter(Path.is_dir, (job / "publish" for job in jobs)):
        shutil.copytree(files, staged, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)


def _stage(run: Run, task: Task, staged: Path, failures: Mapping[str, str]) -> Section | Failed:
    """Gather all of an analysis's files, and return its part of the page."""
    part: Section | Failed
    if task.name in failures:
        part = Failed(task.name, failures[task.name])
        write_table(failed_summary(task.name, part.reason), staged / "summary.csv")
    else:
        _copy(task.job_folders(*task.keys), staged)
        part = Section(task, staged)
    write_documents([part], _provenance(run, [task], failures, task.fingerprint), [], staged)
    return part


def _provenance(
    run: Run, tasks: Iterable[Task], failures: Mapping[str, str], fingerprint: str
) -> dict[str, Any]:
    """What these analyses were made from, in enough detail to repeat them."""
    settings, hashes, computed_with = {}, {}, {}
    for task in tasks:
        settings[task.name], hashes[task.name] = task.settings, dict(task.inputs)
        computed_with[task.name] = {} if task.name in failures else _versions_by_rule(task)
        for job in task.job_folders("simulate_data", "read_data"):
            if task.name not in failures and (table := job / "publish/data.csv").exists():
                hashes[task.name][str(task.folder / "data.csv")] = file_hash(table)
    used = [
        one for versions in computed_with.values() for rule in versions.values() for one in rule
    ]
    used.append({"crossbf": crossbf.__version__})
    versions = {name: sorted({one[name] for one in used if name in one}) for name in _VERSIONED}
    return {
        "format_version": FORMAT_VERSION,
        "fingerprint": None if failures.keys() & settings.keys() else fingerprint,
        "command": run.command,
        "config": run.config | {"analyses": settings},
        "data_sha256": hashes,
        "versions": {name: " and ".join(version) or None for name, version in versions.items()}
        | {"snakemake": version("snakemake")},
        "computed_with": computed_with,
    }


def _versions_by_rule(task: Task) -> dict[str, list[dict[str, str]]]:
    """List each rule's versions: several, if its blocks lie before and after an upgrade."""
    by_rule: dict[str, list[dict[str, str]]] = {}
    for rule in task.keys:
        for job in task.job_folders(rule):
            versions = stored_json(job / RECORD).get("versions")
            if versions and versions not in by_rule.setdefault(rule, []):
                by_rule[rule].append(versions)
    return by_rule
