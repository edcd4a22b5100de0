"""The start of a run: describe it from the config, and check it against the results folder."""

import atexit
from collections.abc import Callable
from pathlib import Path

from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import InR
from crossbf.backends import tools
from crossbf.backends.locks import locked
from crossbf.data.reading.sheets import check_file
from crossbf.errors import CrossbfError, InputError
from crossbf.study.config import Config
from crossbf.study.inputs import input_files
from crossbf.study.run import DOCUMENTS, Run, Task
from crossbf.study.store.files import check_writable, stored_json
from crossbf.study.store.fingerprints import package_fingerprint
from crossbf.study.store.folders import PROVENANCE, refuse_to_replace
from crossbf.study.store.results import Results

_STUDY_FILES = ("summary.csv", *DOCUMENTS)
_VERSIONED = {"stan": ["CmdStan"], "r": ["R", "BayesFactor"]}


def describe_run(config: Config, output: str, command: str) -> Run:
    """Describe the run of a config into a folder. Nothing is written, and no table is read."""
    tasks = {name: _task(name, config, output) for name in config.analyses}
    others = Results(output, []).of.items()
    left_out = [name for name, result in others if result.record and name not in tasks]
    return Run(config.as_dict(), output, command, tasks, left_out)


def check_results(run: Run) -> None:
    """Stop before any work if a user's file has the name of a usual result."""
    results = Results(run.output, run.tasks)
    taken = results.top.in_the_way(_STUDY_FILES)
    for name in run.tasks:
        taken += results.of[name].in_the_way([*_STUDY_FILES, "data.csv", "estimates.csv"])
    refuse_to_replace(taken)


def _task(name: str, config: Config, output: str) -> Task:
    settings = config.analyses[name]
    given, is_table = settings.as_dict(), isinstance(settings, TableSettings)
    checkpoint = "simulate_data" if "simulate" in given else "read_data"
    wanted = ["stan"] * any(route.sampled for route in settings.wanted)
    wanted += ["r"] * (InR in settings.wanted)
    if is_table and "replicates" in given:  # a design, which has no audits
        is_table, wanted = False, []
    # Where a tool is missing, the results that it computed elsewhere still count.
    versions = stored_json(Path(output, name, PROVENANCE)).get("versions", {})
    for tool in wanted:
        versions |= tools.versions(tool)
    return Task(
        name=name,
        output=output,
        checkpoint=checkpoint if is_table else "plan_fits",
        settings=given,
        repeats=config.model_dump(include={"seeds", "block_size", "keep_draws"}),
        routes=[route.name for route in settings.wanted],
        code=package_fingerprint(),
        installed=list(filter(tools.is_installed, wanted)),
        versions={part: versions.get(part) for tool in wanted for part in _VERSIONED[tool]},
    )


def checked_inputs(run: Run, name: str, is_made: Callable[[str], bool]) -> list[Path]:
    """List an analysis's files, and stop at one that cannot serve. A rule may have yet to make it.

    Snakemake itself would take an absent file's earlier results for current ones.
    """
    written = [*run.tasks, *_STUDY_FILES, PROVENANCE, "_run"]
    places = [Path(run.output, place).resolve() for place in written]
    try:
        files = input_files(run.tasks[name])
        for file in files:
            if any(map(file.resolve().is_relative_to, places)):
                raise InputError(
                    f"It reads {file}, which is where this run writes its results. "
                    f"Copy the file out of {run.tasks[name].folder}, and name the copy."
                )
            if not is_made(str(file)):
                _check(file)
    except CrossbfError as error:
        raise InputError(cannot_start(run, {name: str(error)})) from None
    return files


def _check(file: Path) -> None:
    try:
        check_file(file)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def cannot_start(run: Run, reasons: dict[str, str]) -> str:
    """Word why these analyses stopped the run, and say that any earlier results stand."""
    lines = [f"Analysis {name!r} cannot start. {reason}" for name, reason in reasons.items()]
    if Path(run.output, PROVENANCE).exists():
        lines.append(f"Nothing in {run.output} was changed, so its results may be outdated.")
    return "\n".join(lines)


def take_folder(run: Run) -> None:
    """Lock the results folder until this process ends, however it ends."""
    check_writable(Path(run.output))
    try:
        held = locked(Path(run.output, "_run/lock"), wait=False)
    except TimeoutError:
        raise CrossbfError(
            f"Another run is writing to {run.output}. Let it finish, or use --output FOLDER."
        ) from None
    atexit.register(held.lock.release)
