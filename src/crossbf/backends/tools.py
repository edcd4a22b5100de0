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
    """The CmdStan that cmdstanpy would use."""
    from cmdstanpy import cmdstan_path

    try:
        return Path(cmdstan_path())
    except ValueError:
        return None


def cmdstan_version() -> tuple[int, ...]:
    from cmdstanpy import cmdstan_version

    return cmdstan_version() or ()


def usable_cmdstan() -> Path:
    if (folder := cmdstan_folder()) is None or cmdstan_version() < _OLDEST_CMDSTAN:
        raise ToolError(missing_message("stan"))
    return folder


def is_installed(tool: str) -> bool:
    if tool == "stan":
        compiler = os.environ.get("CXX", "c++").split()[0]
        found = all([cmdstan_folder(), shutil.which("make"), shutil.which(compiler)])
        return found and cmdstan_version() >= _OLDEST_CMDSTAN
    return all([find_spec("rpy2"), shutil.which("Rscript")]) and _has_bayesfactor()


@cache
def _has_bayesfactor() -> bool:
    command = ["Rscript", "--default-packages=NULL", "-e", "find.package('BayesFactor')"]
    environment = os.environ | {"TMPDIR": plain_temporary_folder()}
    return not subprocess.run(command, env=environment, capture_output=True).returncode


def plain_temporary_folder() -> str:
    """One whose path has no spaces or the like, which neither make nor R can take."""
    usual = tempfile.gettempdir()
    return usual if re.fullmatch(r"[\w/.+-]+", usual, re.ASCII) else "/tmp"


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def missing_message(tool: str) -> str:
    if tool == "stan" and cmdstan_folder() and cmdstan_version() < _OLDEST_CMDSTAN:
        return (
            f"The CmdStan in {cmdstan_folder()} is version {dotted(cmdstan_version())}, and "
            f"crossbf needs {dotted(_OLDEST_CMDSTAN)} or later. Install one with: "
            f"{INSTALL_COMMAND}"
        )
    return f"{_NAMES[tool]} is not installed. Install it with: {INSTALL_COMMAND}"
