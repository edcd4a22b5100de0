"""`crossbf run`: start Snakemake on the bundled workflow, in the current folder."""

import os
import sys
from argparse import ArgumentParser
from itertools import pairwise
from pathlib import Path

from crossbf.backends import tools
from crossbf.bundle import ROOT, SNAKEFILE
from crossbf.cli.install import tools_launcher
from crossbf.errors import InputError
from crossbf.study.jobs import collect_garbage_seldom
from crossbf.study.run import CHECKPOINTS, PLANNED
from crossbf.study.store.files import check_writable
from crossbf.study.store.folders import PROVENANCE
from crossbf.study.yaml_text import read_config

_CONFIG_ENDINGS = (".yaml", ".yml", ".json")
_CONFIG_FLAGS = ("--configfile", "--configfiles")
_DATA_ENDINGS = (
    ".csv",
    ".tsv",
    ".txt",
    ".xlsx",
    ".xls",
    ".ods",
    ".sav",
    ".dta",
    ".rds",
    ".parquet",
)


def run(flags: list[str]) -> int:
    """Run Snakemake with the user's `flags`, and give its exit status.

    Where Stan or R is missing here and `crossbf install-tools` has them, it runs among those tools.
    """
    # Named here, since Snakemake would first look for a profile in the user's own folder.
    ours = ["--snakefile", str(SNAKEFILE), "--workflow-profile", str(ROOT / "profiles/default")]
    words = ["--logger", "crossbf", *ours, *_for_snakemake(_output_as_config(flags))]
    check_writable(Path())
    launcher = tools_launcher()
    if launcher and not (tools.is_installed("r") and tools.is_installed("stan")):
        os.execv(launcher[0], [*launcher, "python", "-Pm", __name__, *words])
    return _snakemake(words)


def _snakemake(words: list[str]) -> int:
    """Run Snakemake, with crossbf's short account among its logger plugins."""
    collect_garbage_seldom()
    from snakemake.cli import main
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from crossbf.study import console

    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_crossbf", console)
    return main(words)


def _output_as_config(words: list[str]) -> list[str]:
    """Move `--output FOLDER` into `--config`, of which Snakemake heeds only one."""
    parser = ArgumentParser("crossbf run", add_help=False, allow_abbrev=False)
    parser.add_argument("--output")
    known, rest = parser.parse_known_args(words)
    if known.output is None:
        return words
    if not (flags := {"--config", "-C"}.intersection(rest)):
        return _with_flag(rest, "--config", f"output={known.output}")
    place = rest.index(flags.pop()) + 1
    return [*rest[:place], f"output={known.output}", *rest[place:]]


def _for_snakemake(words: list[str]) -> list[str]:
    """Turn CONFIG into Snakemake's flag, and leave the targets as they are."""
    flags, configs, last_flag = [], [], ""
    for before, word in pairwise(["", *words]):
        last_flag = word if word.startswith("-") else last_flag
        is_target = last_flag == "--" or _is_result(Path(word))
        plain = not (is_target or word.startswith("-") or "=" in word)
        if before == "--profile":
            flags.append(_bundled_profile(word))
        elif last_flag in ("--until", "-U") and word in (*PLANNED, "plan_fits"):
            flags.append(f"all_{word}")  # Snakemake's --until cannot see past a checkpoint
        elif before in _CONFIG_FLAGS or (
            plain
            and word.lower().endswith(_CONFIG_ENDINGS)
            and not before.endswith(("profile", "-config"))
        ):
            configs.append(word)
        elif plain and word.lower().endswith(_DATA_ENDINGS) and not before:
            raise InputError(
                f"run takes a config. Write one for this file with: crossbf init {word}"
            )
        elif word not in _CONFIG_FLAGS:
            flags.append(word)
    if not configs:
        return flags

    for config in configs:
        read_config(Path(config))
    return _with_flag(flags, "--configfile", *configs)


def _with_flag(words: list[str], *flag: str) -> list[str]:
    """Add a flag and its values as the last, but before any `--` that the targets follow."""
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *flag, *words[end:]]


def _is_result(path: Path) -> bool:
    """Whether a run writes this file, whichever its output folder."""
    is_work = any(path.match(f"work/{rule}*/*") for rule in (*CHECKPOINTS, *PLANNED))
    return path.parts[:1] == ("results",) or path.name == PROVENANCE or is_work


def _bundled_profile(name: str) -> str:
    """Find a profile such as `profiles/slurm` in the package, unless it is here too."""
    return str(ROOT / name) if not Path(name).exists() and (ROOT / name).is_dir() else name


if __name__ == "__main__":
    sys.exit(_snakemake(sys.argv[1:]))
