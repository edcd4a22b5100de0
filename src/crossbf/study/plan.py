"""An analysis's fits, as plan_fits writes them to plan.json once the data are known.

Seeds and replicates go in blocks, a job each. No number depends on the blocks.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
