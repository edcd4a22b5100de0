"""An analysis's jobs, as its checkpoint writes them to plan.json once its files are read.

Seeds and replicates go in blocks, a job each. No number depends on the blocks.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from crossbf.study.run import Task
from crossbf.study.store.files import write_text
from crossbf.study.store.fingerprints import fingerprint

_FIRST, _LEAST, _MOST = 25, 10, 2000
_SECONDS_A_BLOCK = 60


@dataclass
class Blocks:
    """A rule's jobs: the seeds or replicates of each block, and what each one costs.

    Beyond its `seconds_each`, a seed may spend up to `most_seconds_each` on further draws.
    """

    keys: dict[str, str]
    numbers: dict[str, list[int]]
    megabytes: int
    seconds_each: float
    most_seconds_each: float = 0


@dataclass(eq=False)
class Plan:
    """All that an analysis's later jobs need, so that a change of the config cannot reach them.

    `inputs` has the hashes of its files as they were read, and `fingerprint` covers everything.
    A rule with one job has its key in `keys`, and a rule with many its `blocks`. `programs` are by
    their key in the cache, and `models` by label, as M1. `audits` and `pairs` are those of a
    `Sweep`. Each seed gives a row for each of `rows`: a route, a model and what it is against.
    `not_run` has those and a reason, and `without_tool` the reason for a whole route.
    """

    task: Task
    inputs: dict[str, str] = field(default_factory=dict)
    fingerprint: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    blocks: dict[str, Blocks] = field(default_factory=dict)
    programs: dict[str, dict[str, str]] = field(default_factory=dict)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    audits: list[tuple[str, str, dict[str, Any]]] = field(default_factory=list)
    pairs: list[tuple[str, str]] = field(default_factory=list)
    rows: list[tuple[str, str, str]] = field(default_factory=list)
    not_run: list[tuple[str, str, str, str]] = field(default_factory=list)
    without_tool: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    calibration_seed: int = 0

    @property
    def rules(self) -> list[str]:
        """The rules that leave work in the analysis's own folder."""
        return [self.task.checkpoint, *self.keys, *self.blocks]

    def key_of_data(self, *unused: str) -> str:
        """Hash the code, the files and the settings, but for the audits' and any `unused` ones."""
        unused += ("routes", "sampler", "proposal")
        settings = {name: value for name, value in self.task.settings.items() if name not in unused}
        return fingerprint(self.task.code, settings, self.inputs)

    def jobs(self, rule: str) -> list[dict[str, str]]:
        """List the wildcards, besides the analysis, of each job that it needs of a rule."""
        if rule in self.keys:
            return [{"key": self.keys[rule]}]
        if blocks := self.blocks.get(rule):
            return [blocks.keys | {"block": block} for block in blocks.numbers]
        if rule == "compile_model":
            return [{"key": key} for key in self.programs]
        return [{}] if rule == self.task.checkpoint else []

    def job_folder(self, rule: str, wildcards: dict[str, str]) -> Path:
        """Give the folder in which a job leaves its files. All analyses share the programs."""
        owner = "_run" if rule == "compile_model" else self.task.name
        return Path(self.task.output, owner, "work", "-".join([rule, *wildcards.values()]))

    def job_folders(self, *rules: str) -> list[Path]:
        """List the folders of all the jobs that it needs of these rules."""
        return [self.job_folder(rule, job) for rule in rules for job in self.jobs(rule)]

    def write(self, file: Path) -> None:
        write_text(json.dumps(asdict(self)), file)

    @classmethod
    def read(cls, file: str | Path) -> "Plan":
        stored = json.loads(Path(file).read_bytes())
        blocks = {rule: Blocks(**blocks) for rule, blocks in stored["blocks"].items()}
        return cls(**stored | {"task": Task(**stored["task"]), "blocks": blocks})


def in_blocks(numbers: Sequence[int], size: int | None, seconds_each: float) -> list[list[int]]:
    """Divide numbers into blocks of a `size`, or else into ones that double up to a minute's work.

    A job takes seconds to start, so tiny blocks would be wasteful. Blocks do not depend on how many
    numbers follow, so a longer run keeps a shorter one's.
    """
    largest = min(max(round(_SECONDS_A_BLOCK / seconds_each), _LEAST), _MOST)
    first = max(_FIRST, largest // 10)
    blocks, start = [], 0
    while start < len(numbers):
        end = start + (size or min(max(start, first), largest))
        blocks.append(list(numbers[start:end]))
        start = end
    return blocks


def named(blocks: list[list[int]]) -> dict[str, list[int]]:
    """Name each block, as in 26to50. The first is marked, as it also feeds the figures."""
    names = [
        f"{block[0]}to{block[-1]}"
        if block == list(range(block[0], block[0] + len(block)))
        else fingerprint(block)
        for block in blocks
    ]
    return dict(zip([f"{names[0]}_first", *names[1:]], blocks, strict=True))


def is_first(block: str) -> bool:
    """Say whether this is the block that feeds the figures."""
    return block.endswith("_first")
