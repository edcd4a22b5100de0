"""An analysis's fits, as plan_fits writes them to plan.json once the data are known."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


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


@dataclass
class Plan:
    """All that the sampled routes' jobs need, so that they do not open the analysis again.

    `blocks` is by rule, `programs` by their key in the cache, and `models` by label, as M1.
    `audits` and `pairs` are those of a `Sweep`. Each seed gives a row for each of `rows`: a route,
    a model and what it is against. `not_run` has those, and a reason.
    """

    blocks: dict[str, Blocks] = field(default_factory=dict)
    programs: dict[str, dict[str, str]] = field(default_factory=dict)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    audits: list[tuple[str, str, dict[str, Any]]] = field(default_factory=list)
    pairs: list[tuple[str, str]] = field(default_factory=list)
    rows: list[tuple[str, str, str]] = field(default_factory=list)
    not_run: list[tuple[str, str, str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    calibration_seed: int = 0

    def jobs(self, rule: str) -> list[dict[str, str]]:
        """List the wildcards of each of a rule's jobs."""
        if rule == "compile_model":
            return [{"key": key} for key in self.programs]
        if (blocks := self.blocks.get(rule)) is None:
            return []
        return [blocks.keys | {"block": block} for block in blocks.numbers]

    @classmethod
    def read(cls, file: str | Path) -> "Plan":
        stored = json.loads(Path(file).read_bytes())
        blocks = {rule: Blocks(**blocks) for rule, blocks in stored["blocks"].items()}
        return cls(**stored | {"blocks": blocks})
