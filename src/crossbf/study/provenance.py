"""What a run was made from, in enough detail to repeat it."""

import os
import platform
import shlex
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import crossbf
from crossbf.study.jobs import result_of
from crossbf.study.run import Run

FORMAT_VERSION = 2
_LIBRARIES = ("numpy", "scipy", "pandas", "arviz-stats", "cmdstanpy", "snakemake")


def rerun_command(config_files: Iterable[str | Path], overrides: Iterable[str]) -> str:
    words = ["crossbf", "run", *(os.path.relpath(file) for file in config_files)]
    if len(words) > 3:
        words.insert(2, "--configfile")
    return shlex.join([*words, *(["--config", *overrides] if overrides else [])])


def provenance(run: Run, hashes: Mapping[str, Mapping[str, str]], key: str) -> dict[str, Any]:
    """Of the analyses that `hashes` names. A tool that they did not use has no version."""
    versions = {"crossbf": crossbf.__version__, "CmdStan": None, "R": None, "BayesFactor": None}
    for name in hashes:
        for archive in filter(
            os.path.exists, run.plans[name].archives("fit_first_block", "run_bayesfactor")
        ):
            versions |= result_of(archive)["versions"]
    versions["Python"] = platform.python_version()
    return {
        "format_version": FORMAT_VERSION,
        "fingerprint": key,
        "command": run.command,
        "config": run.config.as_dict()
        | {"analyses": {name: run.plans[name].settings.as_dict() for name in hashes}},
        "data_sha256": hashes,
        "versions": versions | {library: version(library) for library in _LIBRARIES},
    }
