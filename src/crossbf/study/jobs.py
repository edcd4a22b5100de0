"""A job of the workflow: `python -m crossbf.study.jobs OUTPUT` runs one.

A job leaves one archive in its analysis's `work/`, named by its fingerprint. So an archive that
exists is current, whatever its date. Its members are copied into the analysis's folder at the end
of the run, except those whose names start with an underscore.
"""

import gc
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO
from zipfile import BadZipFile, ZipFile

from crossbf.errors import CrossbfError
from crossbf.present import progress
from crossbf.study.store.files import PathLike, replacing, write_text
from crossbf.study.store.fingerprints import code_fingerprint

# Each rule's function takes the job and an empty folder for its files, and returns its result.
STEPS = {
    "compile_program": ("crossbf.study.sweep", "compile_step"),
    "fit_first_block": ("crossbf.study.sweep", "fit_step"),
    "fit_block": ("crossbf.study.sweep", "fit_step"),
    "fit_design_block": ("crossbf.study.replicates", "fit_step"),
    "fit_calibration_block": ("crossbf.study.calibration", "fit_step"),
    "summarise_design": ("crossbf.study.replicates", "summarise_step"),
    "judge_calibration": ("crossbf.study.calibration", "judge_step"),
    "integrate": ("crossbf.study.steps", "integrate"),
    "run_bayesfactor": ("crossbf.study.steps", "run_bayesfactor"),
    "judge_routes": ("crossbf.study.summary", "judge_routes"),
    "plot_sweep": ("crossbf.study.steps", "plot_sweep"),
}
_RESULT = "_result.json"
_MARK = "Error: "


@dataclass(frozen=True)
class Job:
    """`code` has its modules' fingerprints, and `needs` the archives that it reads, by role.

    `megabytes` and `minutes` are limits. `seconds` is what it takes, where that is known.
    """

    rule: str
    folder: str
    key: str
    code: dict[str, str] = field(default_factory=dict)
    needs: dict[str, list[str]] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    megabytes: int = 0
    minutes: int = 0
    seconds: float | None = None

    @property
    def output(self) -> str:
        return f"{self.folder}/work/{self.rule}-{self.key}.zip"

    @property
    def log(self) -> Path:
        return Path(f"{self.folder}/logs/{self.rule}-{self.key}.log")

    @property
    def inputs(self) -> list[str]:
        return [path for paths in self.needs.values() for path in paths]

    @property
    def is_done(self) -> bool:
        return Path(self.output).exists()

    def read(self, role: str, member: str) -> bytes:
        with opened(self.needs[role][0]) as archive:
            return archive.read(member)

    def results(self, role: str) -> Iterator[Any]:
        return map(result_of, self.needs.get(role, ()))

    @property
    def failure(self) -> str:
        """The message that the job left when it failed."""
        if not self.log.exists():
            return "The run ended before it finished."
        _, mark, message = f"\n{self.log.read_text(errors='replace')}".partition(f"\n{_MARK}")
        stopped = "The job was stopped, perhaps for its memory or time limit."
        return f"{message.strip() if mark else stopped} (Log: {self.log})"


def write_archive(path: str, members: Mapping[str, bytes | Path], result: Any = None) -> None:
    with replacing(path) as partial, ZipFile(partial, "w") as archive:
        archive.comment = Path(path).name.encode()
        archive.writestr(_RESULT, json.dumps(result))
        for name, content in members.items():
            archive.writestr(name, content.read_bytes() if isinstance(content, Path) else content)


@contextmanager
def opened(path: str) -> Iterator[ZipFile]:
    """An archive, checked to be whole and to have been written under this very fingerprint."""
    try:
        with ZipFile(path) as archive:
            if archive.comment != Path(path).name.encode():
                raise BadZipFile
            yield archive
    except BadZipFile:
        raise CrossbfError(f"{path} is damaged. Delete it, and repeat the command.") from None


def result_of(path: str) -> Any:
    with opened(path) as archive:
        return json.loads(archive.read(_RESULT))


def save_jobs(jobs: Mapping[str, Job], path: PathLike) -> None:
    write_text(json.dumps({output: asdict(job) for output, job in jobs.items()}), path)


def load_jobs(path: PathLike) -> dict[str, Job]:
    return {output: Job(**job) for output, job in json.loads(Path(path).read_bytes()).items()}


def run_job(job: Job) -> None:
    module, function = STEPS[job.rule]
    step = getattr(import_module(module), function)
    if any(code_fingerprint(name) != planned for name, planned in job.code.items()):
        raise CrossbfError("crossbf's own code changed during the run. Repeat the command.")
    with TemporaryDirectory(prefix="crossbf-") as name:
        folder = Path(name)
        result = step(job, folder)
        files = sorted(filter(Path.is_file, folder.rglob("*")))
        write_archive(job.output, {str(f.relative_to(folder)): f for f in files}, result)


def attempt(job: Job, terminal: TextIO, log: TextIO) -> bool:
    """Whether the job succeeded. If not, its log ends in the reason."""
    progress.DESTINATION.set((terminal, f"{Path(job.folder).name}: "))
    try:
        run_job(job)
        return True
    except CrossbfError as error:
        print(f"{_MARK}{error}", file=log)
    except Exception as error:
        traceback.print_exc(file=log)
        print(f"{_MARK}An unexpected {type(error).__name__}: {error}", file=log)
    return False


def main(output: str) -> None:
    # A scheduler cancels with this signal. Leaving by an exception removes the temporary draws.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The job was cancelled."))
    # Searching the imported libraries for garbage is a tenth of a job: see benchmarks/costs.py.
    gc.set_threshold(100_000)
    # The rules open descriptor 3 on the terminal. All other output goes to the job's log.
    terminal = os.fdopen(3, "w", closefd=False)
    succeeded = attempt(load_jobs(os.environ["CROSSBF_JOBS"])[output], terminal, sys.stderr)
    gc.freeze()
    sys.exit(not succeeded)


if __name__ == "__main__":
    main(*sys.argv[1:])
