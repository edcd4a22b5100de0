"""A run's progress as a person reads it, in place of the scheduler's own account."""

import logging
import sys
import time
from collections.abc import Mapping

_SECONDS_BETWEEN_SEEDS = 2
_SECONDS_BETWEEN_STEPS = 10


class Progress(logging.Filter):
    """A filter for the scheduler's console. Its log file still gets every record.

    It passes warnings and errors, except the scheduler's account of a failed job, which the
    end of the run replaces with the job's own message.
    """

    def __init__(self, hides_scheduler: bool) -> None:
        super().__init__()
        self.hides_scheduler = hides_scheduler
        self.failed: set[int] = set()
        self._seeds_of_job: Mapping[int, int] = {}
        self._done = self._wanted = 0
        self._last_line = time.monotonic()

    def start(self, seeds_of_job: Mapping[int, int], wanted: int, compiles: bool) -> None:
        self._seeds_of_job, self._wanted = seeds_of_job, wanted
        self._done = wanted - sum(seeds_of_job.values())
        if compiles:
            _say("Preparing the Stan programs. The first time, this takes a minute or two.")
        _say(self._count() if seeds_of_job else "Working ...")

    def filter(self, record: logging.LogRecord) -> bool:
        return self._follow(record) or not self.hides_scheduler

    def _follow(self, record: logging.LogRecord) -> bool:
        """Take note of a record, and say whether a person needs to see it."""
        event, text = str(getattr(record, "event", "")), str(record.msg)
        if event == "job_finished":
            self._finish(record.__dict__["job_id"])
        elif (
            event == "progress" and not self._seeds_of_job and self._is_due(_SECONDS_BETWEEN_STEPS)
        ):
            _say("{done} of {total} steps done".format(**record.__dict__))
        elif event == "job_error":
            job = record.__dict__
            self.failed.add(job["jobid"])
            _say(f"A job of the rule {job['rule_name']} failed. Its log: {', '.join(job['log'])}")
            return False
        if "cannot be locked" in text:
            _say(
                "This folder is locked. Either a run is still going, or one was killed. If none is "
                "going, repeat your command with --unlock, then without. Finished work is kept."
            )
            return False
        echoes = (
            "CalledProcessError",
            "At least one job did not",
            "Exiting because a job",
            "Exiting below",
        )
        if any(echo in text for echo in echoes):
            return False
        return record.levelno >= logging.WARNING or text.startswith("Nothing to be done")

    def _finish(self, job: int) -> None:
        self.failed.discard(job)
        if job in self._seeds_of_job:
            self._done += self._seeds_of_job[job]
            if self._done == self._wanted or self._is_due(_SECONDS_BETWEEN_SEEDS):
                _say(self._count())

    def _is_due(self, seconds: float) -> bool:
        due = time.monotonic() - self._last_line > seconds
        if due:
            self._last_line = time.monotonic()
        return due

    def _count(self) -> str:
        return f"{self._done:,} of {self._wanted:,} seeds done"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
