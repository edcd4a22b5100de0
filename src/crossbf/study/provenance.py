"""What a run was made from, in enough detail to repeat it."""

import os
import platform
import shlex
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import crossbf
from crossbf.study.files import file_hash, read_json
from crossbf.study.layout import RESULTS, Study

FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "scipy", "pandas", "arviz-stats", "cmdstanpy", "snakemake")


def rerun_command(config_files: Iterable[str | Path], overrides: Iterable[str]) -> str:
    words = ["crossbf", "run", *(os.path.relpath(file) for file in config_files)]
    if len(words) > 3:
        words.insert(2, "--configfile")
    return shlex.join([*words, *(["--config", *overrides] if overrides else [])])


def provenance(study: Study, command: str, failures: Mapping[str, str]) -> dict[str, Any]:
    """A tool that this run did not use has no version."""
    versions = {"crossbf": crossbf.__version__, "CmdStan": None, "R": None, "BayesFactor": None}
    hashes = {}
    for name in study.analyses:
        hashes[name] = study.input_hashes(name)
        if name in failures:
            continue
        if name not in study.named("stan"):
            data = RESULTS / name / "data.csv"
            hashes[name][str(data)] = file_hash(data)
        for key in study.program_keys(name):
            versions |= read_json(RESULTS / "_run/programs" / f"{key}.json")["versions"]
        if "bayesfactor" in study.audits[name]:
            versions |= read_json(RESULTS / name / "work/bayesfactor.json")["versions"]
    versions["Python"] = platform.python_version()
    return {
        "format_version": FORMAT_VERSION,
        "command": command,
        "config": study.config,
        "data_sha256": hashes,
        "versions": versions | {library: version(library) for library in _LIBRARIES},
    }
