"""What a job asks a scheduler for, in MB and minutes: measured needs, with room to spare."""

import math
from collections.abc import Mapping
from typing import Any

from crossbf.study.roles import Settings
from crossbf.study.routes import sweep_too_slow

COMPILE_MEMORY = 4000
COMPILE_MINUTES = 15
SUMMARY_MINUTES = 10
_INTERPRETER_MEMORY = 500
# Bytes held for each number that Stan draws, over all the copies that a bridge makes.
_BYTES_A_DRAW = 150


def table_memory(input_megabytes: float) -> int:
    return _INTERPRETER_MEMORY + math.ceil(30 * input_megabytes)


def table_minutes(input_megabytes: float) -> int:
    """An unbalanced design at its limit can take this long, however small its file."""
    return 60 + math.ceil(input_megabytes / 5)


def summary_memory(n_seeds: int) -> int:
    return _INTERPRETER_MEMORY + n_seeds // 200


def _iterations(settings: Settings, plan: Mapping[str, Any]) -> int:
    sampler = settings["sampler"]
    if sweep_too_slow(settings, plan):
        return 0
    return sampler["chains"] * (sampler["warmup"] + sampler["draws"])


def fit_memory(settings: Settings, plan: Mapping[str, Any]) -> int:
    numbers = _iterations(settings, plan) * plan["parameters"]
    return _INTERPRETER_MEMORY + math.ceil((_BYTES_A_DRAW * numbers + 200 * plan["rows"]) / 1e6)


def fit_minutes(settings: Settings, plan: Mapping[str, Any], n_seeds: int) -> int:
    seconds = n_seeds * _iterations(settings, plan) * plan["seconds_per_iteration"]
    # Three times the expected cost allows for slower nodes; five minutes, for a cold file system.
    return 5 + math.ceil(3 * seconds / 60)
