"""The files that an entry of `data` stands for: one path, or those that match a pattern."""

import glob
import os
import re
from pathlib import Path

from crossbf.errors import InputError

# Numbers in names are padded to this width, so that they sort by value.
_DIGITS = 20


def is_pattern(entry: str) -> bool:
    """Whether an entry has a wildcard, and is not a file with that character in its own name."""
    return bool(re.search(r"[*?[]", entry)) and not os.path.exists(os.path.expanduser(entry))


def matching_files(entry: str) -> list[Path]:
    """List an entry's files by their names, with subject-2 before subject-10."""
    if not is_pattern(entry):
        return [Path(os.path.expanduser(entry))]
    matches = map(Path, glob.iglob(os.path.expanduser(entry), recursive=True))
    # Excel keeps a file that starts with ~$ beside each workbook that is open.
    paths = [path for path in matches if path.is_file() and not path.name.startswith("~$")]
    if not paths:
        raise InputError(f"No file matches {entry}.")
    return sorted(paths, key=lambda path: (_with_padded_numbers(str(path)), path))


def sas_catalogue(path: Path) -> Path | None:
    """Find the catalogue that has a SAS file's value labels, if one lies beside it."""
    if path.suffix.lower() not in (".sas7bdat", ".xpt"):
        return None
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    return next(filter(Path.is_file, beside), None)


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(_DIGITS), name)
