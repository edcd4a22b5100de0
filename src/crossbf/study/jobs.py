"""What surrounds every job: its log, and a folder in work/ that is whole or absent.

The folder is named by the fingerprint of all that the job depends on, so one that is whole is
current, whatever its date. What lies in its publish/ is copied among the results.
"""

import atexit
import gc
import os
import platform
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import crossbf
from crossbf.errors import CrossbfError
from crossbf.report import progress
from crossbf.study.plan import Plan
from crossbf.study.run import Task, rule_of
from crossbf.study.store.files import file_hash, files_in, replacing, stored_json, write_json
from crossbf.study.store.fingerprints import package_fingerprint

RECORD = "job.json"
LIBRARIES = ("numpy", "scipy", "pandas", "arviz-stats", "cmdstanpy")
_MARK = "Error: "


@contextmanager
def job(snakemake: Any, tool: str | None = None) -> Iterator[SimpleNamespace]:
    """Run a rule's script. It gets where to write each `output`, and any `plan` among its inputs.

    `tool` is "stan" or "r", if its version belongs in the record of the job.
    """
    log, plan = Path(snakemake.log[0]), None
    folder = log.parents[1] / "work" / log.stem
    with logged(snakemake):
        if "plan" in snakemake.input.keys():  # noqa: SIM118
            plan = Plan.read(snakemake.input.plan)
            if folder not in plan.job_folders(rule_of(log)):
                raise CrossbfError(f"{folder} is not of this config and its files.")
        check_code(plan.task if plan else snakemake.params.task)
        with replacing(folder) as partial:
            paths = {n: partial / Path(f).relative_to(folder) for n, f in snakemake.output.items()}
            for path in paths.values():
                (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
            yield SimpleNamespace(plan=plan, output=SimpleNamespace(**paths))
            hashes = {name: file_hash(partial / name) for name in files_in(partial)}
            write_json({"versions": _versions(tool), "files": hashes}, partial / RECORD)


def check_code(task: Task) -> None:
    """Stop if crossbf is no longer the one that the run started with."""
    if package_fingerprint() != task.code:
        raise CrossbfError("crossbf's own code changed during the run. Repeat the command.")


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """Send all of a job's output to its log, Stan's and R's too. A failure's reason comes last."""
    collect_garbage_seldom()
    log, analysis = Path(snakemake.log[0]), snakemake.wildcards.get("analysis")
    progress.DESTINATION.set((os.fdopen(os.dup(2), "w"), f"{analysis}: "))
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    # A scheduler cancels with this signal. Leaving by an exception removes what is half written.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The job was cancelled."))
    try:
        yield
    except CrossbfError as error:
        sys.stdout.flush()
        sys.exit(f"{_MARK}{error}")
    except Exception as error:
        sys.stdout.flush()
        traceback.print_exc()
        sys.exit(f"{_MARK}An unexpected {type(error).__name__}: {error} (Log: {log})")


def collect_garbage_seldom() -> None:
    """Keep Python from searching the imported libraries for garbage, as they load and at its exit.

    That is a quarter of a short job's time. Young objects are still collected.
    """
    gc.set_threshold(2000, 20, 50)
    atexit.register(gc.freeze)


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


def is_whole(folder: Path) -> bool:
    """Whether a job's folder is as the job left it, but for draws that are bridged and gone."""
    hashes = stored_json(folder / RECORD).get("files", {})
    has_draws = (folder / "draws").exists()
    needed = (name for name in hashes if has_draws or not name.startswith("draws/"))
    if not all((folder / n).is_file() and file_hash(folder / n) == hashes[n] for n in needed):
        return False
    # compile_model's result lies in the cache, which may have been emptied.
    executable = stored_json(folder / "program.json").get("executable")
    return bool(hashes) and (executable is None or Path(executable).exists())
