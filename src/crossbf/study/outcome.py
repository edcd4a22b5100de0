"""The end of a run: print its findings, and put any analysis's failure into the report."""

from pathlib import Path
from typing import Any

from crossbf.audits import Calibration
from crossbf.report.tables import verdict_table
from crossbf.report.terminal import Terminal
from crossbf.study.jobs import reason_for_failure
from crossbf.study.page import Section
from crossbf.study.publish import write_report
from crossbf.study.run import Run, Task
from crossbf.study.start import nothing_changed
from crossbf.study.summary import disagreements, read_summary

_BATCH_RULE = "analyse_batch"
_FIRST_RULES = {"simulate_data", "read_data", "plan_fits"}
_PUBLISHING_RULES = ("write_report", "publish_file")


def _serves(job: Any, task: Task) -> bool:
    if job.name == "compile_model":
        return task.has_key(job.wildcards.key)
    return job.name in task.keys and job.wildcards.analysis == task.name


def is_ours(job: Any, run: Run) -> bool:
    """Whether a job is of one of crossbf's rules, and not of a user's own."""
    is_shared = job.name in (*_PUBLISHING_RULES, _BATCH_RULE)
    return is_shared or any(_serves(job, task) for task in run.tasks.values())


def _failed_steps(run: Run, task: Task, failed: list[Any]) -> dict[Path, str]:
    """Return the rule of each of an analysis's failed steps, by its log."""
    for job in failed:
        if job.name == _BATCH_RULE and task.name in run.batches[int(job.wildcards.batch)]:
            return {task.log_of(rule): rule for rule in task.rules_due()[:1]}
    return {Path(job.log[0]): job.name for job in failed if _serves(job, task)}


def report_outcome(run: Run, dag: Any, failed: list[Any]) -> list[str]:
    """Print the findings, and return a message for each fault.

    `dag` is Snakemake's graph of jobs, and `failed` are some of them.
    """
    steps = {name: _failed_steps(run, task, failed) for name, task in run.tasks.items()}
    failures = {name: reason_for_failure(sorted(logs)) for name, logs in steps.items() if logs}
    if all(_FIRST_RULES.intersection(step.values()) for step in steps.values()):
        reasons = [f"Analysis {name!r} cannot start. {why}" for name, why in failures.items()]
        return [nothing_changed(reasons, Path(run.output))]
    faults = [f"Analysis {name!r} failed. {reason}" for name, reason in failures.items()]
    unpublished = [Path(job.log[0]) for job in failed if job.name in _PUBLISHING_RULES]
    faults += [reason_for_failure([log]) for log in unpublished]

    report = next((job for job in dag.jobs if job.name == "write_report"), None)
    sound = [task for name, task in run.tasks.items() if name not in failures]
    if report is None or any(_serves(job, task) for job in dag.needrun_jobs() for task in sound):
        return faults
    in_batches = {name for batch in run.batches for name in batch}
    if any(task.rules_due() for task in sound if task.name in in_batches):
        return faults
    if failures:
        write_report(run, failures)  # the rule itself waits for every analysis
    elif not dag.finished(report):
        return faults
    for task in sound:
        _print_section(Section(task, task.folder))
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
