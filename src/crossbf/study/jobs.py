"""What surrounds every job: its log, and a folder in work/ that is whole or absent.

The folder is named by the fingerprint of all that the job depends on, so one that exists is
current, whatever its date. What lies in its publish/ is copied among the results.
"""

import os
import platform
import re
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import crossbf
from crossbf.errors import CrossbfError
from crossbf.report import progress
from crossbf.study.run import RECORD, UNPLANNED, Run
from crossbf.study.store.files import file_hash, remove, replacing, stored_json, write_json
from crossbf.study.store.fingerprints import package_fingerprint

LIBRARIES = ("numpy", "scipy", "pandas", "arviz-stats", "cmdstanpy")
_MARK = "Error: "
_JOB_NAME = re.compile(f"[a-z_]+-([0-9a-f]{{16}}|{UNPLANNED})")


@contextmanager
def job(snakemake: Any, tool: str | None = None) -> Iterator[SimpleNamespace]:
    """Run a rule's script. It gets `run`, its analysis as `task`, and where to write each `output`.

    `tool` is "stan" or "r", if its version belongs in the record of the job.
    """
    if snakemake.wildcards.get("key", "").startswith(UNPLANNED):
        _skip(snakemake.output)
    log, analysis = Path(snakemake.log[0]), snakemake.wildcards.get("analysis")
    with _logging_to(log, analysis):
        run = Run.current()
        if package_fingerprint() != run.code:
            raise CrossbfError("crossbf's own code changed during the run. Repeat the command.")
        given = SimpleNamespace(run=run, task=run.tasks.get(analysis))
        folder = log.parents[1] / "work" / log.stem
        if not Path(snakemake.output[0]).is_relative_to(folder):
            yield given  # it publishes, and keeps no work of its own
            return
        with whole_folder(folder, tool) as partial:
            paths = {n: partial / Path(f).relative_to(folder) for n, f in snakemake.output.items()}
            for path in paths.values():
                (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
            given.output = SimpleNamespace(**paths)
            yield given


@contextmanager
def whole_folder(folder: Path, tool: str | None = None) -> Iterator[Path]:
    """Yield a place to write in. It becomes a job's folder, with the record of its files."""
    with replacing(folder) as partial:
        yield partial
        files = filter(Path.is_file, partial.rglob("*"))
        hashes = {file.relative_to(partial).as_posix(): file_hash(file) for file in files}
        write_json({"versions": _versions(tool), "files": hashes}, partial / RECORD)


def _skip(outputs: Iterable[str]) -> None:
    """End a stand-in's job, which runs only under --until. Its inputs have done what is asked."""
    for output in map(Path, outputs):
        output.touch() if output.suffix else output.mkdir(parents=True)
    sys.exit()


@contextmanager
def _logging_to(log: Path, analysis: str | None) -> Iterator[None]:
    """Send all output to the log, Stan's and R's too. A failure's reason comes last."""
    progress.DESTINATION.set((os.fdopen(os.dup(2), "w"), f"{analysis}: "))
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    # A scheduler cancels with this signal. Leaving by an exception removes what is half written.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The job was cancelled."))
    try:
        yield
    except Exception as error:
        sys.stdout.flush()
        sys.exit(account_of(error, log))


def account_of(error: Exception, log: Path) -> str:
    """Word the end of a failed job's log. Only an unexpected error has its traceback there."""
    if isinstance(error, CrossbfError):
        return f"{_MARK}{error}"
    trace = "".join(traceback.format_exception(error))
    return f"{trace}{_MARK}An unexpected {type(error).__name__}: {error} (Log: {log})"


def reason_for_failure(logs: list[Path]) -> str:
    """The message of the first of these jobs that left one."""
    for log in filter(Path.exists, logs):
        _, mark, message = f"\n{log.read_text(errors='replace')}".rpartition(f"\n{_MARK}")
        if mark:
            return message.strip()
    return f"The job was stopped, perhaps for its memory or time limit. (Log: {logs[0]})"


def _versions(tool: str | None) -> dict[str, str]:
    """Return the versions of the libraries and the tool that this job has computed with."""
    versions = {"crossbf": crossbf.__version__, "Python": platform.python_version()}
    for library in LIBRARIES:
        if module := sys.modules.get(library.replace("-", "_")):
            versions[library] = getattr(module, "__version__", None) or metadata.version(library)
    if tool is not None:
        from crossbf.backends import tools

        versions |= tools.versions(tool)
    return versions


def drop_damaged_work(places: Iterable[Path]) -> None:
    """Delete each job's folder that is no longer as the job left it, so that it is made again."""
    for place in places:
        for folder in place.glob("work/*/"):
            is_a_jobs = folder.is_dir() and _JOB_NAME.match(folder.name)
            if is_a_jobs and any(folder.rglob("*.*")) and not _is_whole(folder):
                remove(folder)


def _is_whole(folder: Path) -> bool:
    hashes = stored_json(folder / RECORD).get("files", {})
    files = {folder / name: digest for name, digest in hashes.items()}
    if not files or not all(f.is_file() and file_hash(f) == digest for f, digest in files.items()):
        return False
    # compile_model's result lies in the cache, which may have been emptied.
    executable = stored_json(folder / "program.json").get("executable")
    return executable is None or Path(executable).exists()
