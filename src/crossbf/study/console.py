"""The short account of `crossbf run`: a Snakemake logger plugin that counts the seeds.

Snakemake's own log file keeps the whole account.
"""

import sys
from logging import ERROR, WARNING, LogRecord
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from crossbf.study.jobs import RECORD
from crossbf.study.plan import Plan
from crossbf.study.run import CHECKPOINTS, PLANNED, PUBLISHING, rule_of

_COUNTED = {
    "bridge_sample": "seeds",
    "fit_design_block": "replicates",
    "fit_calibration_block": "replicates",
}
# Snakemake opens with one of these when it is to run jobs, and not to lint or list them.
_OPENING_WORDS = ("Assuming unrestricted", "Workflow has started")
_LAST_ERROR = "Exiting because a job execution failed"
_STOPPING_WORDS = ("Terminating processes on user request", "Will exit after finishing")


class LogHandler(LogHandlerBase):
    """Prints warnings, failures and a count. A dry or verbose run gets Snakemake's own account."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._is_brief = self._has_started = self._is_stopped = False
        self._count = _SeedCount()
        self._failed_rules: set[str] = set()
        self._withheld: list[str] = []

    def emit(self, record: LogRecord) -> None:
        event, text, shown = vars(record).get("event"), record.getMessage(), self.common_settings
        self._is_brief |= text.startswith(_OPENING_WORDS) and not (shown.verbose or shown.dryrun)
        self._is_stopped |= text.startswith(_STOPPING_WORDS)
        self._has_started |= event == LogEvent.JOB_STARTED
        if not self._is_brief or "Nothing to be done" in text:
            if (formatted := self.format(record)) not in (None, "", "None"):
                print(formatted, file=sys.stdout if shown.stdout else sys.stderr, flush=True)
        elif self._is_stopped:
            return
        elif event == LogEvent.JOB_INFO:
            self._count.start(**vars(record))
        elif event == LogEvent.JOB_FINISHED:
            self._count.finish(vars(record)["job_id"])
        elif event == LogEvent.JOB_ERROR:
            logs = vars(record)["log"]
            self._failed_rules.add(rule_of(logs[0]) if logs else "")
            _say(f"A job failed. Its log: {logs[0]}" if logs else text)
        elif record.levelno >= ERROR and self._has_started:
            self._withheld.append(self.format(record))
            if text.startswith(_LAST_ERROR):
                self._count.close()
        # A refusal to publish makes Snakemake put back files that nothing has touched.
        elif record.levelno >= WARNING and "restore" not in text.lower():
            _say(self.format(record))

    def close(self) -> None:
        self._count.close()
        # Snakemake's errors only echo a failed job of crossbf's, whose own message says more.
        ours = {*CHECKPOINTS, *PLANNED, *PUBLISHING}
        is_explained = self._failed_rules and self._failed_rules <= ours
        if self._is_stopped:
            _say("Stopped. The last results are unchanged. Repeat the command to go on from here.")
        elif self._withheld and not is_explained:
            _say("\n".join(self._withheld))
        self._is_stopped, self._withheld = False, []  # Python closes every handler again at exit
        super().close()


class _SeedCount:
    """A progress bar over the blocks of all the plans that the jobs so far have read."""

    def __init__(self) -> None:
        self._plans: set[str] = set()
        self._sizes: dict[Path, int] = {}  # by the block's log
        self._done: set[Path] = set()
        self._running: dict[int, Path] = {}
        self._nouns: set[str] = set()
        self._bar: tqdm | None = None

    def start(self, jobid: int, log: list[str], input: list[str], **_: object) -> None:
        rule = rule_of(log[0]) if log else ""
        if rule == "write_report":
            self.close()
        elif rule in PLANNED:
            for file in {file for file in input if file.endswith("/plan.json")} - self._plans:
                self._add(file)
        if rule in (*_COUNTED, "fit_models"):
            self._running[jobid] = Path(log[0])
            self._done.discard(Path(log[0]))
            self._show()

    def finish(self, jobid: int) -> None:
        if (log := self._running.pop(jobid, None)) in self._sizes:
            self._done.add(log)
            self._show()

    def _add(self, file: str) -> None:
        self._plans.add(file)
        plan = Plan.read(file)
        for rule in plan.blocks.keys() & _COUNTED.keys():
            self._nouns.add(_COUNTED[rule])
            blocks = zip(plan.job_folders(rule), plan.blocks[rule].numbers.values(), strict=True)
            for folder, numbers in blocks:
                log = plan.task.folder / "logs" / f"{folder.name}.log"
                self._sizes[log] = len(numbers)
                if (folder / RECORD).exists():
                    self._done.add(log)

    def _show(self) -> None:
        done, total = sum(map(self._sizes.__getitem__, self._done)), sum(self._sizes.values())
        unit = " and ".join(sorted(self._nouns))
        if self._bar is None:
            self._bar = tqdm(
                initial=done,
                total=total,
                unit=unit,
                bar_format="{n:,} of {total:,} {unit} done",
                mininterval=1 if sys.stderr.isatty() else 30,
                miniters=0,
            )
        self._bar.total, self._bar.unit = total, unit
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
