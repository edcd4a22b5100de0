"""A run as it was decided when it started: its config, its inputs' hashes and each rule's key.

Jobs and a cluster's nodes read it from a file, so nothing that changes meanwhile can reach them.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossbf.study.plan import Plan
from crossbf.study.store.fingerprints import fingerprint

RUN_VARIABLE = "CROSSBF_RUN"
BRIEF_VARIABLE = "CROSSBF_BRIEF"  # `crossbf run` sets it, for a shorter account than Snakemake's
# In place of a key, for a rule whose jobs only plan_fits can name.
UNPLANNED = "unplanned"
RECORD = "job.json"
DOCUMENTS = ("report.html", "tables.docx", "tables.tex")


@dataclass
class Task:
    """One analysis in a run.

    `keys` names the rules that it needs, each with the fingerprint of all that the rule's result
    depends on. `inputs` has its files' hashes, and `not_run` the routes whose tool is missing.
    """

    name: str
    output: str
    settings: dict[str, Any]
    repeats: dict[str, Any]  # the config's seeds, block_size and keep_draws
    inputs: dict[str, str]
    routes: list[str]
    not_run: dict[str, str]
    cmdstan: str | None
    keys: dict[str, str]
    fingerprint: str

    def __post_init__(self) -> None:
        self._plan: Plan | None = None

    @property
    def folder(self) -> Path:
        return Path(self.output, self.name)

    @property
    def stand_in(self) -> str:
        """The key of the one job that stands for a rule's jobs, until they are planned."""
        return f"{UNPLANNED}{self.fingerprint[:8]}"

    def has_key(self, key: str) -> bool:
        """Whether any of its jobs has this key."""
        keys = [self.stand_in, *self.keys.values()]
        if self.plan:
            keys += [
                *self.plan.programs,
                *(blocks.keys["key"] for blocks in self.plan.blocks.values()),
            ]
        return key in keys

    @property
    def plan(self) -> Plan | None:
        """What plan_fits decided, once it has run."""
        if self._plan is None and "plan_fits" in self.keys:
            file = self.job_folders("plan_fits")[0] / "plan.json"
            self._plan = Plan.read(file) if file.exists() else None
        return self._plan

    def jobs(self, rule: str) -> list[dict[str, str]]:
        """The wildcards, besides the analysis, of each job that it needs of a rule."""
        if rule not in self.keys:
            return []
        if self.keys[rule] == UNPLANNED and self.plan:
            return self.plan.jobs(rule)
        if self.keys[rule] == UNPLANNED:
            return [{"key": self.stand_in, "method": "any", "block": "all"}]
        if rule == "plot_histogram" and not self.jobs("bridge_sample"):
            return []
        return [{"key": self.keys[rule]}]

    def job_folder(self, rule: str, wildcards: dict[str, str]) -> Path:
        """Where a job leaves its files."""
        return self.folder / "work" / "-".join([rule, *wildcards.values()])

    def job_folders(self, *rules: str) -> list[Path]:
        """List the folders of all the jobs that it needs of these rules."""
        return [self.job_folder(rule, job) for rule in rules for job in self.jobs(rule)]

    def log_of(self, rule: str) -> Path:
        """The log of its only job of a rule."""
        (folder,) = self.job_folders(rule)
        return self.folder / "logs" / f"{folder.name}.log"

    def rules_due(self) -> list[str]:
        """List, in their order, the rules that have not left all their files."""
        return [
            rule
            for rule in self.keys
            if not all((folder / RECORD).exists() for folder in self.job_folders(rule))
        ]


@dataclass
class Run:
    """A run of a config, as it was decided at its start.

    `command` is the command line that repeats it, and `code` the fingerprint of crossbf itself.
    `left_out` names the analyses of other configs that lie in the same results folder.
    Each of the `batches` names analyses that one job computes in turn, if the whole study is run.
    """

    config: dict[str, Any]
    output: str
    command: str
    code: str
    tasks: dict[str, Task]
    left_out: list[str]
    batches: list[list[str]]

    @property
    def fingerprint(self) -> str:
        return fingerprint([task.fingerprint for task in self.tasks.values()], self.left_out)

    @classmethod
    def current(cls) -> "Run":
        """The run that this job belongs to."""
        stored = json.loads(Path(os.environ[RUN_VARIABLE]).read_bytes())
        tasks = {name: Task(**task) for name, task in stored["tasks"].items()}
        return cls(**stored | {"tasks": tasks})
