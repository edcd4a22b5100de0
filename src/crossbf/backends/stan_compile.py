"""Compile a Stan program once, into a cache that concurrent jobs can share."""

import hashlib
import json
import logging
import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cmdstanpy
from filelock import FileLock
from platformdirs import user_cache_path

from crossbf.backends import stan_source, tools
from crossbf.errors import InputError, ToolError

# cmdstanpy logs every chain's start and end, unless its logger already has a handler.
_LOGGER = logging.getLogger("cmdstanpy")
_LOGGER.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Program:
    source: Path
    executable: Path


def cmdstan_version() -> str:
    return ".".join(map(str, cmdstanpy.cmdstan_version() or ()))


def compile_program(source: Path) -> Program:
    """Check a program and return it compiled, from the cache when it is there."""
    if not source.is_file():
        raise InputError(f"There is no Stan program {str(source)!r}.")
    if not tools.is_installed("stan"):
        raise ToolError(tools.missing_message("stan"))
    # An executable is linked against the libraries of one installation.
    toolchain = f"{cmdstanpy.cmdstan_path()} {cmdstan_version()} {platform.machine()}"
    key = hashlib.sha256(f"{stan_source.source_hash(source)} {toolchain}".encode()).hexdigest()
    cache = Path(os.environ.get("CROSSBF_CACHE") or user_cache_path("crossbf")).absolute()
    executable = cache / key[:24] / "model"
    if not executable.exists():
        check_program(source)
        executable.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(executable.with_name("lock")):
            if not executable.exists():
                _build(source, executable)
    return Program(source, executable)


def check_program(source: Path) -> None:
    """Refuse a program that Stan rejects, or that drops constants."""
    info = json.loads(_stanc(source, "--info"))
    if any(name.endswith(("_lupdf", "_lupmf")) for name in info["distributions"]):
        raise InputError(
            f"{source} drops normalising constants, which a marginal likelihood needs. "
            "Write each density as target += ..._lpdf or ..._lpmf:\n  "
            + "\n  ".join(stan_source.rewrites(source, info["distributions"]))
        )


def _stanc(source: Path, *options: str) -> str:
    stanc = Path(cmdstanpy.cmdstan_path()) / "bin" / "stanc"
    done = subprocess.run(
        [stanc, *options, "--include-paths=.", f"./{source.name}"],
        cwd=source.parent,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise InputError(f"Stan cannot compile {source}:\n{done.stderr.strip()}")
    return done.stdout


def _build(source: Path, executable: Path) -> None:
    with TemporaryDirectory(prefix="crossbf-") as folder:
        # make cannot take the spaces that users' paths hold, so it sees only these plain names.
        copy = Path(shutil.copy(source, Path(folder) / "program.stan"))
        (includes := Path(folder) / "includes").symlink_to(source.parent.absolute())
        done = subprocess.run(
            ["make", f"STANCFLAGS=--include-paths={includes}", copy.with_suffix("")],
            cwd=cmdstanpy.cmdstan_path(),
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            lines = done.stderr.strip().splitlines()
            errors = [line for line in lines if "error" in line.lower()] or lines
            raise ToolError(f"The C++ compiler failed on {source}:\n" + "\n".join(errors[-5:]))
        Path(shutil.copy(copy.with_suffix(""), executable.with_suffix(".part"))).replace(executable)
