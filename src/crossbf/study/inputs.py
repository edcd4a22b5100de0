"""What the user gives an analysis: its settings and its files."""

from dataclasses import asdict
from pathlib import Path

from crossbf.analyses import analysis_settings
from crossbf.analyses.keys.analysis import AnalysisSettings
from crossbf.data.paths import sas_catalogue
from crossbf.errors import InputError
from crossbf.study.run import Task
from crossbf.study.store.files import file_hash, stored_json
from crossbf.study.store.fingerprints import fingerprint


def settings_of(task: Task) -> AnalysisSettings:
    """Rebuild an analysis's settings from their keys."""
    return analysis_settings(task.settings, f"analysis {task.name!r}")


def input_files(task: Task) -> list[Path]:
    """List the files that an analysis would read now."""
    files = settings_of(task).input_files()
    return list(dict.fromkeys([*files, *filter(None, map(sas_catalogue, files))]))


def hash_inputs(task: Task) -> dict[str, str]:
    """Hash those of its files that exist."""
    return {str(file): file_hash(file) for file in input_files(task) if file.is_file()}


def refuse_changed(task: Task, hashes: dict[str, str]) -> None:
    """Stop if one of its files no longer has the hash that it had."""
    for file, _ in hashes.items() ^ hash_inputs(task).items():
        raise InputError(f"{file} changed during the run. Repeat the command.")


def is_planned(task: Task) -> bool:
    """Whether the stored plan was made from these settings, and from the files as they are now."""
    stored = stored_json(task.plan_file)
    made_from = fingerprint(stored.get("task"), stored.get("inputs"))
    return made_from == fingerprint(asdict(task), hash_inputs(task))
