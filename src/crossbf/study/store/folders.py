"""A folder of results. crossbf replaces or deletes only files that it wrote and that are unchanged.

Their hashes are in the folder's `provenance.json`. A journal in `work/` has them too, and is
written first, so that neither a killed run nor a deleted file makes them look like a user's.
"""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crossbf.errors import InputError
from crossbf.study.run import CHECKPOINTS
from crossbf.study.store.files import (
    file_hash,
    files_in,
    remove,
    replacing,
    stored_json,
    write_json,
)
from crossbf.study.store.fingerprints import fingerprint

PROVENANCE = "provenance.json"
# A job's folder or log, or an archive of format 2; and what a killed job left half written.
_OF_A_JOB = re.compile(r"([a-z_]+)-([0-9a-f]{16})[-\w]*(\.zip|\.log)?")
_HALF_WRITTEN = re.compile(r"\.[0-9a-f]{32}(\.\w+)?")


class ResultFolder:
    """The files that crossbf has published at `path`. Its `work/` and `logs/` lie in `private`."""

    def __init__(self, path: Path, private: Path) -> None:
        self.path, self.private = path, private
        self.journal = private / "work/written.json"
        record = stored_json(path / PROVENANCE)
        self.record = record if {"format_version", "data_sha256"} <= record.keys() else {}
        self.written: dict[str, list[str]] = stored_json(self.journal)
        self.claim(self.record.get("files", {}))

    def claim(self, hashes: Mapping[str, str]) -> None:
        """Record these files, with these hashes, as crossbf's own."""
        for name, digest in hashes.items():
            # The lists come from files, and must not lead out of the folder.
            if not Path(name).is_absolute() and ".." not in Path(name).parts:
                self.written[name] = sorted({*self.written.get(name, ()), digest})

    def _holds(self, name: str, hashes: Iterable[str]) -> bool:
        file = self.path / name
        inside = file.parent.resolve().is_relative_to(self.path.resolve())
        return inside and file.is_file() and not file.is_symlink() and file_hash(file) in hashes

    def intact(self) -> list[str]:
        """List the files that crossbf wrote and that are unchanged."""
        return sorted(name for name, hashes in self.written.items() if self._holds(name, hashes))

    def files_of(self, key: str) -> dict[str, str]:
        """The hashes of the files that were published under this fingerprint."""
        return self.record["files"] if self.record.get("fingerprint") == key else {}

    def is_current(self, key: str, name: str) -> bool:
        """Whether this file was published under this fingerprint, and all beside it are intact."""
        files = self.files_of(key)
        return name in files and all(self._holds(path, [digest]) for path, digest in files.items())

    def in_the_way(self, names: Iterable[str]) -> list[Path]:
        """List the user's files that writing these names, and the provenance, would destroy."""
        taken = [
            self.path / name for name in names if not self._holds(name, self.written.get(name, ()))
        ]
        taken += [] if self.record else [self.path / PROVENANCE]
        folders = (self.path, self.private, self.private / "work", self.private / "logs")
        taken += [folder for folder in folders if not folder.is_dir()]
        return [path for path in dict.fromkeys(taken) if path.exists() or path.is_symlink()]

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder on the same file system, in which the new files are gathered."""
        folder = self.private / "work/.staging"
        remove(folder)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            remove(folder)

    def publish(self, staged: Path, record: dict[str, Any], kept: Mapping[str, str]) -> None:
        """Make the staged files the folder's results, besides those whose hashes `kept` has.

        The other old ones go first, so that the two never mix.
        """
        new = {name: file_hash(staged / name) for name in files_in(staged)}
        refuse_to_replace(self.in_the_way(new))
        self.claim(new)
        write_json(self.written, self.journal)
        changed = {name for name, digest in new.items() if not self._holds(name, [digest])}
        new = {**kept, **new}
        self.withdraw(but=new.keys() - changed)
        for name in changed:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.path / name)
        self.record, self.written = record | {"files": new}, {name: [new[name]] for name in new}
        write_json(self.record, self.path / PROVENANCE)
        write_json(self.written, self.journal)

    def withdraw(self, but: Iterable[str] = ()) -> None:
        """Delete the provenance, and the files that crossbf wrote and that are unchanged."""
        write_json(self.written, self.journal)
        (self.path / PROVENANCE).unlink(missing_ok=True)
        for name in self.written.keys() - but:
            if self._holds(name, self.written[name]):
                (self.path / name).unlink()
                for parent in Path(name).parents[:-1]:
                    with suppress(OSError):  # it is not empty
                        (self.path / parent).rmdir()

    def copy_into(self, archive: Path) -> None:
        """Copy the results into a folder of the `archive` that is named by their content."""
        names = self.intact()
        with replacing(archive / fingerprint([self.written[name] for name in names])[:8]) as copy:
            for name in names + [PROVENANCE] * (self.path / PROVENANCE).exists():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.path / name, copy / name)

    def prune(self, jobs: Iterable[Path]) -> None:
        """Delete the work that these jobs supersede. A rule that did not run keeps its own."""
        matches = filter(None, (_OF_A_JOB.fullmatch(job.name) for job in jobs))
        # The first rules had a key too, in earlier releases.
        current = dict.fromkeys(CHECKPOINTS, "") | {match[1]: match[2] for match in matches}
        for path in [*self.private.glob("work/*"), *self.private.glob("logs/*")]:
            match = _OF_A_JOB.fullmatch(path.name)
            is_old = match and (match[3] == ".zip" or current.get(match[1], match[2]) != match[2])
            if is_old or _HALF_WRITTEN.fullmatch(path.name):
                remove(path)


def refuse_to_replace(files: list[Path]) -> None:
    """Stop if any of a user's files are in the way."""
    if files:
        more = f" and {len(files) - 8} more" if len(files) > 8 else ""
        raise InputError(
            f"The run would replace {', '.join(map(str, files[:8]))}{more}, which crossbf did not "
            "write or which changed since. Move what is yours, or send the results elsewhere with "
            "--output FOLDER (in a config, output: FOLDER)."
        )
