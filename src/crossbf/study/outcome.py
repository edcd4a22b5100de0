"""The end of a run: print its findings, and put any analysis's failure into the report."""

import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from crossbf.audits import Calibration
from crossbf.errors import CrossbfError
from crossbf.report.tables import verdict_table
from crossbf.report.terminal import Terminal
from crossbf.study.jobs import reason_for_failure
from crossbf.study.page import Section
from crossbf.study.plan import Plan
from crossbf.study.publish import outdated_notice, write_report
from crossbf.study.run import CHECKPOINTS, PUBLISHING, Run, Task, rule_of
from crossbf.study.start import cannot_start
from crossbf.study.summary import disagreements, read_summary

_INTERRUPTED = 130
_signals: list[int] = []


def watch_signals() -> None:
    """Note each signal that stops the run. Only the first Ctrl-C interrupts Snakemake."""

    def stop(number: int, frame: FrameType | None) -> None:
        _signals.append(number)
        if number == signal.SIGTERM and callable(on_terminate):
            on_terminate(number, frame)
        elif len(_signals) == 1:
            raise KeyboardInterrupt

    on_terminate = signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)


def conclude(run: Run, workflow: Any) -> None:
    """Say how the run went, and exit with an error if anything went wrong."""
    if _signals:  # the jobs that this ended are no failures of their analyses
        sys.exit(_INTERRUPTED)
    groups = (one if one.is_group() else [one] for one in workflow.scheduler.failed)
    failed = _logs(run, [job for group in groups for job in group])
    due, wanted = _logs(run, workflow.dag.needrun_jobs()), _logs(run, workflow.dag.jobs)
    try:
        faults = _report(run, failed, due, "write_report" in map(rule_of, wanted))
    except (CrossbfError, OSError) as error:
        faults = [str(error)]
    if faults:
        sys.exit("\n".join(f"crossbf: {fault}" for fault in faults))


def _logs(run: Run, jobs: Any) -> list[Path]:
    """List the logs of those jobs that are crossbf's, and not of a user's own rules."""
    logs = (Path(log) for job in jobs for log in job.log)
    return sorted(log for log in logs if log.parent.parent.parent == Path(run.output))


def _of_analysis(task: Task, logs: list[Path]) -> list[Path]:
    """Choose the logs of the jobs that compute an analysis."""
    inside = [
        log for log in logs if log.parents[1] == task.folder and rule_of(log) not in PUBLISHING
    ]
    if inside or not task.plan_file.exists():
        return inside
    programs = {folder.name for folder in Plan.read(task.plan_file).job_folders("compile_model")}
    return [log for log in logs if log.stem in programs]


def _report(run: Run, failed: list[Path], due: list[Path], is_whole_study: bool) -> list[str]:
    """Print the findings, and return a message for each fault."""
    steps = {name: _of_analysis(task, failed) for name, task in run.tasks.items()}
    failures = {name: reason_for_failure(logs) for name, logs in steps.items() if logs}
    if all(logs and rule_of(logs[0]) in CHECKPOINTS for logs in steps.values()):
        return [cannot_start(run, failures)]
    sound = [task for name, task in run.tasks.items() if name not in failures]
    is_reported = is_whole_study and not any(_of_analysis(task, due) for task in sound)
    if failures and is_reported:
        write_report(run, failures)  # the rule itself waits for every analysis
        failures = {n: why + outdated_notice(run.tasks[n]) for n, why in failures.items()}
    faults = [f"Analysis {name!r} failed. {reason}" for name, reason in failures.items()]
    faults += [reason_for_failure([log]) for log in failed if rule_of(log) in PUBLISHING]
    if not is_reported or (not failures and "write_report" in map(rule_of, due)):
        return faults

    for task in sound:
        _print_section(Section(Plan.read(task.plan_file), task.folder))
    if run.left_out:
        names = ", ".join(run.left_out)
        print(f"This report leaves out {names}, from other configs; their folders are kept.")
    print(f"\nThe report is {Path(run.output, 'report.html')}", flush=True)
    return faults + disagreements(read_summary(Path(run.output, "summary.csv")))


def _print_section(section: Section) -> None:
    terminal, text, rows = Terminal(), section.text, section.rows
    terminal.line()
    terminal.line(section.name, "bold underline")
    terminal.headline(text["factors"], text["findings"], text["basis"])
    terminal.facts({}, text["remarks"])
    if section.is_audited:
        terminal.table(verdict_table(rows))
    elif rows.empty:
        terminal.table(text["tables"][0])
    explained = rows["verdict"].isin(["not run", "unreliable"]) | (
        rows["route"] == Calibration.name
    )
    for row in rows[explained].drop_duplicates("route").itertuples():
        terminal.line(f"{row.route} ({row.verdict}): {row.note}")
