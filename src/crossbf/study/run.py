"""A run as its config describes it, before any file is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each analysis starts with one of these rules, which reads its files and writes its plan.
CHECKPOINTS = ("simulate_data", "read_data", "plan_fits")
# The rules whose jobs a plan names.
PLANNED = (
    *("integrate_exactly", "run_bayesfactor", "compile_model", "fit_models", "bridge_sample"),
    *("fit_design_block", "summarise_design", "fit_calibration_block", "judge_calibration"),
    *("aggregate_estimates", "plot_histogram"),
)
PUBLISHING = ("write_report", "publish_file")
DOCUMENTS = ("report.html", "tables.docx", "tables.tex")


@dataclass
class Task:
    """One analysis: all that its results depend on, besides the content of its files.

    `code` is the fingerprint of crossbf itself. `installed` lists which of "stan" and "r" it wants
    and has, and `versions` has theirs, or else those that computed its stored results.
    """

    name: str
    output: str
    checkpoint: str
    settings: dict[str, Any]
    repeats: dict[str, Any]  # the config's seeds, block_size and keep_draws
    routes: list[str]
    code: str
    installed: list[str]
    versions: dict[str, str | None]

    @property
    def folder(self) -> Path:
        return Path(self.output, self.name)

    @property
    def plan_file(self) -> Path:
        return self.folder / "work" / self.checkpoint / "plan.json"


@dataclass
class Run:
    """A config's analyses, and the `command` that repeats them.

    `left_out` names the analyses of other configs that lie in the same results folder.
    """

    config: dict[str, Any]
    output: str
    command: str
    tasks: dict[str, Task]
    left_out: list[str]


def rule_of(log: str | Path) -> str:
    """Name the rule that writes a log. Unlike a job's name, this holds in a renamed module too."""
    return Path(log).stem.partition("-")[0]
