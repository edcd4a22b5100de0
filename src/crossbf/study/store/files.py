"""Result files: each is written whole or not at all, and text in a table stays text."""

import hashlib
import json
import math
import re
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from crossbf.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | Path

# A spreadsheet runs a cell that starts like a formula, and shows it as text after an apostrophe.
# Text that starts with one gets another, so that reading can always take one off.
_NEEDS_APOSTROPHE = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)(\s*[-+=@]|['\t\r])")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path beside `path`. The file or folder made there then takes its place."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield partial
        if partial.is_dir():
            remove(target)
        partial.replace(target)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_text(text: str, path: PathLike) -> None:
    """Write a text file, whole or not at all."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(content: object, path: PathLike) -> None:
    """Write strict JSON, whole or not at all."""
    write_text(strict_json(content) + "\n", path)


def stored_json(path: Path) -> dict[str, Any]:
    """Read the object in a file. One that is absent or holds something else gives an empty one."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def check_writable(folder: Path) -> None:
    """Stop unless files can be made in a folder, or in the nearest one above it that exists."""
    nearest = next(filter(Path.exists, [folder, *folder.absolute().parents]))
    try:
        TemporaryFile(dir=nearest).close()
    except OSError:
        raise InputError(
            f"Cannot write in {nearest.absolute()}. A run writes both in the current folder and "
            "in its output folder: start it from one of your own, or change --output."
        ) from None


def strict_json(content: object) -> str:
    """Write JSON in which a number that is not finite is null."""

    def finite(value: object) -> object:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(finite(content), indent=2, allow_nan=False)


def _protect(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_APOSTROPHE.match(cell) else cell


def _restore(cell: object) -> object:
    return cell.removeprefix("'") if isinstance(cell, str) else cell


def write_table(table: "DataFrame", path: PathLike) -> None:
    """Write a CSV file in which a spreadsheet will take no text for a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_protect, na_action="ignore")
    content = safe.rename(columns=_protect).to_csv(index=False, lineterminator="\n")
    with replacing(path) as partial:
        # With a byte-order mark, Excel too reads accents correctly.
        partial.write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def read_table(path: PathLike, text: Collection[str] = ()) -> "DataFrame":
    """Read back what `write_table` wrote. The `text` columns stay as typed."""
    import pandas as pd  # starting a run needs the rest of this module alone

    table = pd.read_csv(
        path,
        dtype={_protect(name): str for name in text},
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        float_precision="round_trip",
    ).rename(columns=_restore)
    for name in text:
        table[name] = table[name].astype("category").cat.rename_categories(_restore)
    return table


def files_in(folder: Path) -> list[str]:
    """List all the files below a folder, by their paths from it."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    return [file.relative_to(folder).as_posix() for file in files]


def file_hash(path: PathLike) -> str:
    """Return the SHA-256 of a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
