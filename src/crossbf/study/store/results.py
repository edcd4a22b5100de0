"""The whole results folder, whichever version of crossbf wrote it."""

from collections.abc import Iterable
from pathlib import Path

from crossbf.study.store import version1
from crossbf.study.store.files import write_json
from crossbf.study.store.folders import PROVENANCE, ResultFolder


class Results:
    """A results folder: `top` has the study's own files, and `of` each analysis's, by its name.

    The analyses are those in `names`, and any others that have a folder there.
    """

    def __init__(self, output: str | Path, names: Iterable[str]) -> None:
        path = Path(output)
        present = sorted(folder.name for folder in path.glob("[!_.]*/") if folder.is_dir())
        self.top = ResultFolder(path, path / "_run")
        self.of = {name: ResultFolder(path / name, path / name) for name in [*names, *present]}
        self._adopted = version1.adopt(self.top, list(self.of.values()))

    def upgrade(self) -> None:
        """Store which files format 1 wrote. This must come before any of them is replaced."""
        for folder in self._adopted:
            write_json(folder.record, folder.path / PROVENANCE)
