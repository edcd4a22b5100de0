"""A run as a person reads it, in place of the scheduler's own account, which its log file keeps."""

import atexit
import logging
import signal
import sys
from collections.abc import Mapping
from types import FrameType

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from crossbf.errors import CrossbfError
from crossbf.present.tables import verdict_table
from crossbf.present.terminal import Terminal
from crossbf.routes import CALIBRATION
from crossbf.study.page import Section
from crossbf.study.publish import publish
from crossbf.study.run import Run
from crossbf.study.summary import disagreements, read_summary

_COUNTED = dict.fromkeys(("fit_design_block", "fit_calibration_block"), "replicates")


class Console(logging.Handler):
    """Follows the scheduler's events from the start of a run, and concludes it."""

    def __init__(self, run: Run, waiting: Mapping[int, str], relays: bool) -> None:
        """`waiting` has the output of each job to run, by the scheduler's number for it.

        `relays` says whether the scheduler's own warnings and errors reach people only from here.
        """
        super().__init__()
        self.run, self.relays = run, relays
        jobs = {number: run.jobs[path] for number, path in waiting.items() if path in run.jobs}
        seeds = {n: len(job.params["seeds"]) for n, job in jobs.items() if "seeds" in job.params}
        run.expect(jobs.values())
        self._stopped = False
        # Most of the scheduler's errors echo a failed job, whose own message says more.
        self._unexplained: list[str] = []
        atexit.register(self._say_unexplained)
        self._on_terminate = signal.signal(signal.SIGTERM, self._stop)
        signal.signal(signal.SIGINT, self._stop)

        if any(job.rule == "compile_program" for job in jobs.values()):
            _say("Compiling the Stan programs. This takes a minute or two, once.")
        total = sum(len(job.params.get("seeds", ())) for job in run.jobs.values())
        # It counts seeds if any are to be fitted, and otherwise jobs.
        self._worth = seeds or dict.fromkeys(jobs, 1)
        nouns = {_COUNTED.get(jobs[number].rule, "seeds") for number in seeds} or {"steps"}
        self._bar = tqdm(
            initial=total - sum(seeds.values()) if seeds else 0,
            total=total if seeds else len(jobs),
            bar_format=f"{{n:,}} of {{total:,}} {' and '.join(sorted(nouns))} done",
            mininterval=1 if sys.stderr.isatty() else 30,
            miniters=1,
            disable=not jobs,
        )

    def _say_unexplained(self) -> None:
        for error in self._unexplained:
            _say(error)

    def _stop(self, number: int, frame: FrameType | None) -> None:
        first, self._stopped = not self._stopped, True
        if number == signal.SIGTERM and callable(self._on_terminate):
            self._on_terminate(number, frame)
        elif first:
            raise KeyboardInterrupt

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if self._stopped:
            return
        if event == LogEvent.JOB_FINISHED:
            self._bar.update(self._worth.get(fields["job_id"], 0))
        elif event == LogEvent.JOB_ERROR:
            _say("A job of the rule {rule_name} failed. Its log: {log[0]}".format(**fields))
        elif record.levelno >= logging.ERROR and self.relays:
            self._unexplained.append(record.getMessage())
        elif record.levelno == logging.WARNING and self.relays:
            _say(record.getMessage())

    def conclude(self, succeeded: bool) -> int:
        """Publish what the jobs made, say how it went, and return the exit status."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # publishing is short, and best left whole
        self._bar.close()
        run = self.run
        undone = [job for job in run.jobs.values() if not job.is_done]
        if self._stopped:
            self._unexplained.clear()
            _say("Stopped. The last results are unchanged. Repeat the command to go on from here.")
            return 130
        if undone and (succeeded or not any(job.log.exists() for job in undone)):
            return int(not succeeded)  # only some rules were asked for, or none could start
        self._unexplained.clear()
        try:
            failures = run.failures()
            parts = publish(run, failures)
        except (CrossbfError, OSError) as error:
            _say(f"crossbf: {error}")
            return 1
        finally:
            run.tidy()
        summary = read_summary(run.output / "summary.csv")
        for part in parts:
            if isinstance(part, Section):
                _print_section(part)
        if run.left_out:
            names = ", ".join(run.left_out)
            print(f"This report leaves out {names}, from other configs; their folders are kept.")
        print(f"\nThe report is {run.output / 'report.html'}", flush=True)
        faults = [f"Analysis {name!r} failed. {reason}" for name, reason in failures.items()]
        for fault in (faults := faults + disagreements(summary)):
            _say(f"crossbf: {fault}")
        return int(bool(faults))


def _print_section(section: Section) -> None:
    terminal, text, rows = Terminal(), section.text, section.rows
    terminal.line()
    terminal.line(section.name, "bold underline")
    terminal.headline(text["factors"], text["findings"], text["basis"])
    terminal.facts({}, text["remarks"])
    terminal.table(text["tables"][0] if rows.empty else verdict_table(rows))
    explained = rows["verdict"].isin(["not run", "unreliable"]) | (
        rows["route"] == CALIBRATION.name
    )
    for row in rows[explained].drop_duplicates("route").itertuples():
        terminal.line(f"{row.route} ({row.verdict}): {row.note}")


def _say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
