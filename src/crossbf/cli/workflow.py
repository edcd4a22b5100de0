"""`crossbf run`: start Snakemake on the bundled workflow, in the current folder."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from crossbf.backends import tools
from crossbf.cli.install import tools_launcher
from crossbf.errors import InputError
from crossbf.study.bundle import ROOT

_CONFIGS = (".yaml", ".yml", ".json")
_CONFIG_FLAGS = ("--configfile", "--configfiles")
_DATA = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".sav")


def run(flags: list[str]) -> NoReturn:
    command = ["-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *_for_snakemake(flags)]
    launcher = tools_launcher()
    if launcher and not (tools.is_installed("r") and tools.is_installed("stan")):
        os.execv(launcher[0], [*launcher, "python", *command])
    os.execv(sys.executable, [sys.executable, *command])


def _for_snakemake(words: list[str]) -> list[str]:
    """Turn CONFIG into Snakemake's flag. What lies in results is a target, and stays as it is."""
    flags, configs = [], []
    for before, word in pairwise(["", *words]):
        plain = not word.startswith(("-", "results/")) and "=" not in word
        if before == "--profile":
            flags.append(_bundled_profile(word))
        elif before in _CONFIG_FLAGS or (
            plain
            and word.lower().endswith(_CONFIGS)
            and not before.endswith(("profile", "-config"))
        ):
            configs.append(word)
        elif plain and word.lower().endswith(_DATA) and not before:
            raise InputError(
                f"run takes a config. Write one for this file with: crossbf init {word}"
            )
        elif word not in _CONFIG_FLAGS:
            flags.append(word)
    if not configs:
        return flags

    from crossbf.study.config import read_config

    for config in configs:
        read_config(Path(config))
    end = flags.index("--") if "--" in flags else len(flags)
    return [*flags[:end], "--configfile", *configs, *flags[end:]]


def _bundled_profile(name: str) -> str:
    """`profiles/slurm` works without a clone too."""
    return str(ROOT / name) if not Path(name).exists() and (ROOT / name).is_dir() else name
