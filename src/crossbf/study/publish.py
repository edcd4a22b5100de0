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
from crossbf.report.document import Failed
from crossbf.study.jobs import LIBRARIES, RECORD, check_code
from crossbf.study.page import Section, write_documents
from crossbf.study.plan import Plan
from crossbf.study.run import DOCUMENTS, Run, Task
from crossbf.study.store.files import file_hash, files_in, stored_json, write_table
from crossbf.study.store.fingerprints import fingerprint
from crossbf.study.store.folders import PROVENANCE, ResultFolder, refuse_to_replace
from crossbf.study.store.results import Results
from crossbf.study.summary import disagreements, failed_summary, read_summary

FORMAT_VERSION = 2
_VERSIONED = ("crossbf", "CmdStan", "R", "BayesFactor", "Python", *LIBRARIES)
_OF_A_FAILURE = {"summary.csv", "report.html"}


def is_reported(run: Run, plans: list[Plan]) -> bool:
    """Whether the results are this run's, with no failure or disagreement to report again."""
    results = Results(run.output, run.tasks)
    expected = [(results.of[plan.task.name], _key(run, plan)) for plan in plans]
    expected.append((results.top, _key(run, *plans, left_out=run.left_out)))
    if not all(folder.is_current(key, "report.html") for folder, key in expected):
        return False
    return not disagreements(read_summary(results.top.path / "summary.csv"))


def is_published(run: Run, plan: Plan) -> bool:
    """Whether the files in an analysis's folder, however few, came from this plan."""
    return bool(_folder_of(plan.task).files_of(_key(run, plan)))


def is_outdated(run: Run, plan: Plan, name: str) -> bool:
    """Whether crossbf wrote an analysis's file, and it is not this run's."""
    folder, key = Results(run.output, [plan.task.name]).of[plan.task.name], _key(run, plan)
    if name == PROVENANCE:
        return not folder.is_current(key, "report.html")
    return name in folder.written and not folder.is_current(key, name)


def published_files(task: Task) -> list[Path]:
    """List an analysis's published files, without any that the user has changed."""
    folder = _folder_of(task)
    return [task.folder / name for name in folder.intact() + [PROVENANCE] * bool(folder.record)]


def outdated_notice(task: Task) -> str:
    """Say where a failed analysis's earlier results are, if it had any."""
    archive = _archive_of(task)
    return f" Its earlier results, now outdated, are in {archive}." if archive.exists() else ""


def write_report(run: Run, failures: Mapping[str, str]) -> None:
    """Publish every analysis, and the study's own files. `failures` has reasons, by analysis."""
    # A failed analysis gets an empty plan, which names no work.
    plans = {n: Plan(task) if n in failures else _plan_of(task) for n, task in run.tasks.items()}
    with _publishing(run) as stack:
        results = Results(run.output, run.tasks)
        for name in failures:
            if set(results.of[name].intact()) - _OF_A_FAILURE:
                results.of[name].copy_into(_archive_of(run.tasks[name]))
        staged = {name: stack.enter_context(results.of[name].staging()) for name in run.tasks}
        parts = [_stage(run, plans[name], staged[name], failures.get(name)) for name in run.tasks]

        whole = stack.enter_context(results.top.staging())
        each = [read_summary(folder / "summary.csv") for folder in staged.values()]
        write_table(pd.concat([t for t in each if not t.empty] or each), whole / "summary.csv")
        record = _provenance(run, *plans.values(), left_out=run.left_out)
        write_documents(parts, record, run.left_out, whole)

        places = [(results.of[name], staged[name]) for name in run.tasks] + [(results.top, whole)]
        refuse_to_replace([f for place, new in places for f in place.in_the_way(files_in(new))])
        results.upgrade()
        results.top.withdraw()
        for name, plan in plans.items():
            results.of[name].publish(staged[name], _provenance(run, plan), kept={})
            if name not in failures:
                results.of[name].prune(plan.job_folders(*plan.rules))
        results.top.publish(whole, record, kept={})


def publish_file(run: Run, analysis: str, name: str, sources: Iterable[str]) -> None:
    """Publish one file, with the others of its job. Results that it outdates are withdrawn."""
    plan = _plan_of(run.tasks[analysis])
    with _publishing(run) as stack:
        results = Results(run.output, [analysis])
        folder = results.of[analysis]
        staged = stack.enter_context(folder.staging())
        if name in (*DOCUMENTS, PROVENANCE):
            _stage(run, plan, staged, None)
        else:
            parents = {parent for source in sources for parent in Path(source).parents}
            _copy(parents.intersection(plan.job_folders(*plan.rules)), staged)
            if not (staged / name).exists():
                hint = suggestion(name, files_in(staged), or_list=False)
                raise InputError(f"Analysis {analysis!r} has no file {name}. {hint}")
        refuse_to_replace(folder.in_the_way(files_in(staged)))
        results.upgrade()
        kept = folder.files_of(_key(run, plan))
        if not kept and analysis in results.top.record.get("data_sha256", ()):
            results.top.withdraw()
        folder.publish(staged, _provenance(run, plan), kept)


def _plan_of(task: Task) -> Plan:
    check_code(task)
    plan = Plan.read(task.plan_file)
    if fingerprint(vars(plan.task)) != fingerprint(vars(task)):
        raise InputError(f"Analysis {task.name!r} cannot be updated, as a file of it is missing.")
    return plan


def _key(run: Run, *plans: Plan, left_out: Iterable[str] = ()) -> str:
    return fingerprint([plan.fingerprint for plan in plans], run.command, list(left_out))


def _folder_of(task: Task) -> ResultFolder:
    return ResultFolder(task.folder, task.folder)


def _archive_of(task: Task) -> Path:
    return Path(task.output, "_outdated", task.name)


def _publishing(run: Run) -> ExitStack:
    """Take the lock that lets one job publish at a time. That is short, so Ctrl-C must wait."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    stack = ExitStack()
    stack.enter_context(locked(Path(run.output, "_run/work/publishing")))
    return stack


def _copy(jobs: Iterable[Path], staged: Path) -> None:
    """Gather the jobs' results. The copies get today's date, by which a user's own rules go."""
    hidden = shutil.ignore_patterns(".*")
    for files in filter(Path.is_dir, (job / "publish" for job in jobs)):
        shutil.copytree(files, staged, ignore=hidden, copy_function=shutil.copy, dirs_exist_ok=True)


def _stage(run: Run, plan: Plan, staged: Path, failure: str | None) -> Section | Failed:
    """Gather all of an analysis's files, and return its part of the page."""
    part: Section | Failed
    if failure:
        part = Failed(plan.task.name, failure + outdated_notice(plan.task))
        write_table(failed_summary(part.name, part.reason), staged / "summary.csv")
    else:
        _copy(plan.job_folders(*plan.rules), staged)
        part = Section(plan, staged)
    write_documents([part], _provenance(run, plan), [], staged)
    return part


def _provenance(run: Run, *plans: Plan, left_out: Iterable[str] = ()) -> dict[str, Any]:
    """What these analyses were made from, in enough detail to repeat them."""
    settings, hashes, computed_with = {}, {}, {}
    for plan in plans:
        task = plan.task
        settings[task.name], hashes[task.name] = task.settings, dict(plan.inputs)
        computed_with[task.name] = _versions_by_rule(plan) if plan.fingerprint else {}
        if plan.fingerprint and (table := task.plan_file.parent / "publish/data.csv").exists():
            hashes[task.name][str(task.folder / "data.csv")] = file_hash(table)
    is_complete = all(plan.fingerprint for plan in plans)
    used = [
        one for versions in computed_with.values() for rule in versions.values() for one in rule
    ]
    used.append({"crossbf": crossbf.__version__})
    versions = {name: sorted({one[name] for one in used if name in one}) for name in _VERSIONED}
    return {
        "format_version": FORMAT_VERSION,
        "fingerprint": _key(run, *plans, left_out=left_out) if is_complete else None,
        "command": run.command,
        "config": run.config | {"analyses": settings},
        "data_sha256": hashes,
        "versions": {name: " and ".join(version) or None for name, version in versions.items()}
        | {"snakemake": version("snakemake")},
        "computed_with": computed_with,
    }


def _versions_by_rule(plan: Plan) -> dict[str, list[dict[str, str]]]:
    """List each rule's versions: several, if its blocks lie before and after an upgrade."""
    by_rule: dict[str, list[dict[str, str]]] = {}
    for rule in plan.rules:
        for job in plan.job_folders(rule):
            versions = stored_json(job / RECORD).get("versions")
            if versions and versions not in by_rule.setdefault(rule, []):
                by_rule[rule].append(versions)
    return by_rule
