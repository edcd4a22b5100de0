"""Whether Stan and R can be used here."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from crossbf.errors import ToolError

_OLDEST_CMDSTAN = (2, 36)
INSTALL_COMMAND = "crossbf install-tools"
_NAMES = {"stan": "CmdStan, or the C++ compiler that it needs,", "r": "R with BayesFactor and rpy2"}


def cmdstan_folder() -> Path | None:
    """Find the CmdStan that cmdstanpy would use, if there is one."""
    named = os.environ.get("CMDSTAN")
    if named and Path(named, "makefile").exists():  # as in conda; cmdstanpy is slow to import
        return Path(os.path.normpath(named))
    from cmdstanpy import cmdstan_path

    try:
        return Path(cmdstan_path())
    except ValueError:
        return None


def cmdstan_version() -> tuple[int, ...]:
    """Read CmdStan's version, such as (2, 39, 0). It is empty without a CmdStan.

    cmdstanpy's own function leaves out the patch.
    """
    if (folder := cmdstan_folder()) is None or not (folder / "makefile").is_file():
        return ()
    match = re.search(
        rb"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", (folder / "makefile").read_bytes()
    )
    return tuple(map(int, match.groups())) if match else ()


def usable_cmdstan() -> Path:
    """Find CmdStan's folder, or stop if there is none that is new enough."""
    if (folder := cmdstan_folder()) is None or cmdstan_version() < _OLDEST_CMDSTAN:
        raise ToolError(missing_message("stan"))
    return folder


def is_installed(tool: str) -> bool:
    """Whether the `tool`, "stan" or "r", is here with all that it needs."""
    if tool == "stan":
        compiler = os.environ.get("CXX", "c++").split()[0]
        is_there = all([cmdstan_folder(), shutil.which("make"), shutil.which(compiler)])
        return is_there and cmdstan_version() >= _OLDEST_CMDSTAN
    return bool(versions("r"))


def versions(tool: str) -> dict[str, str]:
    """Give the versions of "stan", or of "r" and its BayesFactor. A missing tool has none."""
    if tool == "stan":
        return {"CmdStan": dotted(cmdstan_version())} if cmdstan_version() else {}
    return _r_versions() if find_spec("rpy2") and shutil.which("Rscript") else {}


@cache
def _r_versions() -> dict[str, str]:
    """Ask R for its own version and BayesFactor's. If either is missing, there are none."""
    description = "file.path(find.package('BayesFactor'), 'DESCRIPTION')"
    code = f"cat('', format(getRversion()), read.dcf({description}, 'Version'))"
    done = subprocess.run(
        ["Rscript", "--default-packages=NULL", "-e", code],
        env=os.environ | {"TMPDIR": plain_temporary_folder()},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        return {}
    *_, r, bayesfactor = done.stdout.split()  # a user's .Rprofile may print first
    return {"R": r, "BayesFactor": bayesfactor}


def plain_temporary_folder() -> str:
    """Give a temporary folder without spaces or the like, which make and R cannot take."""
    usual = tempfile.gettempdir()
    return usual if re.fullmatch(r"[\w/.+-]+", usual, re.ASCII) else "/tmp"


def dotted(version: tuple[int, ...]) -> str:
    """Write a version such as (2, 39, 0) as 2.39.0."""
    return ".".join(map(str, version))


def missing_message(tool: str) -> str:
    """Say why the `tool`, "stan" or "r", cannot be used, and how to install it."""
    if tool == "stan" and cmdstan_folder() and cmdstan_version() < _OLDEST_CMDSTAN:
        return (
            f"The CmdStan in {cmdstan_folder()} is version {dotted(cmdstan_version())}, and "
            f"crossbf needs {dotted(_OLDEST_CMDSTAN)} or later. Install one with: "
            f"{INSTALL_COMMAND}"
        )
    return f"{_NAMES[tool]} is not installed. Install it with: {INSTALL_COMMAND}"
