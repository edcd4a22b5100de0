"""The start of a run: decide it from the config, and check it against the results folder."""

import atexit
import json
import math
import os
import shlex
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Calibration, InR
from crossbf.backends import tools
from crossbf.backends.locks import locked
from crossbf.data.reading.sheets import check_file
from crossbf.errors import CrossbfError, InputError
from crossbf.study.config import Config, load_config
from crossbf.study.jobs import drop_damaged_work
from crossbf.study.run import DOCUMENTS, RUN_VARIABLE, UNPLANNED, Run, Task
from crossbf.study.store.files import check_writable, file_hash, stored_json, write_text
from crossbf.study.store.fingerprints import fingerprint, package_fingerprint
from crossbf.study.store.folders import PROVENANCE, refuse_to_replace
from crossbf.study.store.results import Results

_STUDY_FILES = ("summary.csv", *DOCUMENTS)
_IN_A_BATCH = {"simulate_data", "read_data", "integrate_exactly", "aggregate_estimates"}
_FEWEST_IN_A_BATCH, _MOST_IN_A_BATCH = 3, 50


def decide_run(config_files: Sequence[str | Path], overrides: Sequence[str], cores: int) -> Run:
    """Decide a run, and store it for its jobs. No table is read here, and no result is replaced."""
    config = load_config(config_files, overrides)
    words = ["crossbf", "run", *map(os.path.relpath, config_files)]
    if len(config_files) > 1:
        words.insert(2, "--configfile")
    command = shlex.join([*words, "--config", *overrides] if overrides else words)

    tasks, faults = {}, []
    for name in config.analyses:
        try:
            tasks[name] = _task(name, config, command)
        except CrossbfError as error:
            faults.append(f"Analysis {name!r} cannot start. {error}")
    if faults:
        raise InputError(nothing_changed(faults, config.folder))

    results = Results(config.folder, tasks)
    taken = results.top.in_the_way(_STUDY_FILES)
    for name in tasks:
        taken += results.of[name].in_the_way([*_STUDY_FILES, "data.csv", "estimates.csv"])
    refuse_to_replace(taken)
    drop_damaged_work([results.top.private, *(task.folder for task in tasks.values())])

    left_out = [name for name, result in results.of.items() if result.record and name not in tasks]
    batches = _batches(tasks.values(), cores)
    code = package_fingerprint()
    run = Run(config.as_dict(), str(config.folder), command, code, tasks, left_out, batches)
    file = Path(".snakemake/crossbf", f"run-{uuid.uuid4().hex}.json").absolute()
    write_text(json.dumps(asdict(run)), file)
    atexit.register(file.unlink, missing_ok=True)
    os.environ[RUN_VARIABLE] = str(file)
    return run


def _batches(tasks: Iterable[Task], cores: int) -> list[list[str]]:
    """Deal the unfinished analyses that have no audit evenly to the cores, if they are many."""
    due = [task.name for task in tasks if task.keys.keys() <= _IN_A_BATCH and task.rules_due()]
    if len(due) <= _FEWEST_IN_A_BATCH * cores:
        return []
    count = cores * math.ceil(len(due) / (cores * _MOST_IN_A_BATCH))
    return [due[first::count] for first in range(count)]


def nothing_changed(faults: list[str], output: Path) -> str:
    """Word the faults that stopped a run, and say that any earlier results stand."""
    if (output / PROVENANCE).exists():
        faults = [*faults, f"Nothing in {output} was changed."]
    return "\n".join(faults)


def _task(name: str, config: Config, command: str) -> Task:
    """Decide which rules an analysis needs, and give each its key."""
    settings, inputs = config.analyses[name], _hash_inputs(name, config)
    given, sampled = settings.as_dict(), any(route.sampled for route in settings.wanted)
    repeats = config.model_dump(include={"seeds", "block_size", "keep_draws"})
    is_design = isinstance(settings, TableSettings) and "replicates" in given
    # Where a tool is missing, the results that it computed elsewhere still count.
    versions = stored_json(config.folder / name / PROVENANCE).get("versions", {})
    keys, not_run, cmdstan, can_compile = {}, {}, None, False

    model = {key: given[key] for key in given if key not in ("routes", "sampler", "proposal")}
    of_data = fingerprint(package_fingerprint(), model, inputs)
    if isinstance(settings, TableSettings) and not is_design:
        keys["simulate_data" if "simulate" in given else "read_data"] = of_data
        keys["integrate_exactly"] = of_data
    if InR in settings.wanted and not is_design:
        versions |= tools.versions("r")
        key = fingerprint(of_data, settings.required, *map(versions.get, ("R", "BayesFactor")))
        is_done = (config.folder / name / f"work/run_bayesfactor-{key}/estimates.csv").exists()
        if is_done or settings.required or tools.is_installed("r"):
            keys["run_bayesfactor"] = key
        else:
            not_run[InR.name] = tools.missing_message("r")
    if sampled and not is_design:
        cmdstan = (versions | tools.versions("stan")).get("CmdStan")
        can_compile = tools.is_installed("stan")

    whole = fingerprint(name, of_data, keys, given, repeats, cmdstan, can_compile)
    if is_design:
        keys = {"plan_fits": whole, "fit_design_block": UNPLANNED, "summarise_design": whole}
    else:
        keys["aggregate_estimates"] = whole
    if sampled and not is_design:
        keys |= dict.fromkeys(("plan_fits", "plot_histogram"), whole)
        keys |= dict.fromkeys(("compile_model", "fit_models", "bridge_sample"), UNPLANNED)
    if Calibration in settings.wanted:
        keys |= {"fit_calibration_block": UNPLANNED, "judge_calibration": whole}
    return Task(
        name=name,
        output=str(config.folder),
        settings=given,
        repeats=repeats,
        inputs=inputs,
        routes=[route.name for route in settings.wanted],
        not_run=not_run,
        cmdstan=cmdstan,
        keys=keys,
        fingerprint=fingerprint(whole, command),
    )


def _hash_inputs(name: str, config: Config) -> dict[str, str]:
    written = [*config.analyses, *_STUDY_FILES, PROVENANCE, "_run"]
    places = [(config.folder / place).resolve() for place in written]
    hashes = {}
    for file in config.analyses[name].input_files():
        try:
            check_file(file)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        if any(map(file.resolve().is_relative_to, places)):
            raise InputError(
                f"It reads {file}, which is where this run writes its results. "
                f"Copy the file out of {config.folder / name}, and name the copy."
            )
        hashes[str(file)] = file_hash(file)
    return hashes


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
