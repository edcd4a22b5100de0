"""Short hashes that name a result by everything that it depends on."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from crossbf.bundle import PACKAGE

_IMPORT = re.compile(
    r"^\s*(?:from|import) ((?:crossbf|\.)[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)


def fingerprint(*parts: Any) -> str:
    """Of bytes, and of anything that JSON can hold."""

    def of_bytes(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()

    return of_bytes(json.dumps(parts, default=of_bytes).encode())[:16]


@cache
def _source(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    # A package that loads lazily says in its stub what it imports.
    return next(
        filter(
            Path.is_file, (stem / "__init__.pyi", stem / "__init__.py", stem.with_suffix(".py"))
        ),
        None,
    )


def imported_files(module: str) -> list[Path]:
    """A module's source, and that of all it imports from the package, inside functions too."""
    if _source(module) is None:
        raise LookupError(f"There is no module {module}.")
    names, files = [module], set()
    for name in names:
        # The package's root only lists the public names, which would draw everything in.
        if name != "crossbf" and (file := _source(name)) and file not in files:
            files |= {file, file.with_suffix(".py")}
            names.append(name.rpartition(".")[0])
            for parent, members in _IMPORT.findall(file.read_text(encoding="utf-8")):
                parent = name + parent if parent[0] == "." else parent
                names += [parent, *(f"{parent}.{word}" for word in re.findall(r"\w+", members))]
    return sorted(files)


@cache
def code_fingerprint(module: str) -> str:
    return fingerprint(*map(Path.read_bytes, imported_files(module)))


@cache
def package_fingerprint() -> str:
    files = (file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".html", ".css"))
    return fingerprint(*map(Path.read_bytes, sorted(files)))
