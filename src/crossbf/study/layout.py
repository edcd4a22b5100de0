"""What a run is made of, as the Snakefile asks before any job starts."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from crossbf.backends.stan_source import source_files, source_hash
from crossbf.errors import InputError
from crossbf.study import routes
from crossbf.study.bundle import PACKAGE
from crossbf.study.files import file_hash
from crossbf.study.reading.sheets import MAX_BYTES
from crossbf.study.roles import Roles, Settings

RESULTS = Path("results")
_SHARED_OUTPUTS = ("summary.csv", "provenance.json", "report.html", "_run")

# Snakemake cannot see imported code, so each stage's source is hashed into its parameters.
_MODEL_CODE = ("inference/*.py", "study/cases/*.py", "study/roles.py", "study/files.py")
_STAGE_CODE = {
    "data": (*_MODEL_CODE, "study/reading/*.py", "study/simulate.py", "study/steps.py"),
    "fit": (
        *_MODEL_CODE,
        "backends/stan_*.py",
        "backends/marginal.py",
        "study/sweep.py",
        "study/draws.py",
    ),
    "exact": _MODEL_CODE,
    "r": (*_MODEL_CODE, "backends/r.py", "study/verdicts.py"),
    "summary": ("__init__.py", "study/*.py"),
    "report": ("report/*.py", "report/templates/*", "study/curves.py", "study/descriptives.py"),
}


@cache
def code_hash(stage: str) -> str:
    files = sorted(file for pattern in _STAGE_CODE[stage] for file in PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def data_files(settings: Settings) -> list[Path]:
    data = settings.get("data", {})
    return [
        Path(name).expanduser() for name in (data.values() if isinstance(data, dict) else [data])
    ]


def input_files(settings: Settings) -> list[Path]:
    programs = routes.stan_programs(settings) if settings["test"] == "stan" else []
    return data_files(settings) + [file for program in programs for file in source_files(program)]


def without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}


class Study:
    """A checked config, with its seeds in blocks."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.analyses: dict[str, Settings] = config["analyses"]
        seeds, size = config["seeds"], config["block_size"]
        self.seeds = list(range(1, seeds + 1)) if isinstance(seeds, int) else seeds
        self.blocks = [self.seeds[i : i + size] for i in range(0, len(self.seeds), size)]
        self.audits = {name: routes.audits(settings) for name, settings in self.analyses.items()}
        self.programs = {
            self.program_key(program): program
            for name, settings in self.analyses.items()
            if self.sampled_routes(name)
            for program in routes.stan_programs(settings)
        }
        self._check_inputs_are_safe()

    def sampled_routes(self, name: str) -> list[str]:
        return [route for route in self.audits[name] if route in routes.SAMPLED]

    def model_settings(self, name: str) -> Settings:
        """The settings that define the models, so that a change to the others spares a rerun."""
        return without(self.analyses[name], "routes", "sampler", "proposal")

    @staticmethod
    def program_key(program: Path) -> str:
        return (
            source_hash(program)[:16] if program.is_file() else f"missing-{_digest(str(program))}"
        )

    def program_keys(self, name: str) -> list[str]:
        programs = routes.stan_programs(self.analyses[name]) if self.sampled_routes(name) else []
        return list(dict.fromkeys(map(self.program_key, programs)))

    def input_hashes(self, name: str) -> dict[str, str]:
        """By content, since a file that is moved into place can carry an old date."""
        files = filter(Path.is_file, input_files(self.analyses[name]))
        return {str(f): file_hash(f) for f in files if f.stat().st_size <= MAX_BYTES}

    def input_megabytes(self, name: str) -> float:
        """Of text, roughly: a workbook unpacks to several times its size."""
        settings = self.analyses[name]
        files = filter(Path.is_file, data_files(settings))
        size = sum(
            f.stat().st_size * (1 if f.suffix in (".csv", ".tsv", ".txt") else 3) for f in files
        )
        rows = settings.get("simulate", {}).get("n", 0)
        return (size + 20 * (sum(rows) if isinstance(rows, list) else 2 * rows)) / 1e6

    def named(self, *tests: str) -> list[str]:
        return [name for name, settings in self.analyses.items() if settings["test"] in tests]

    def has_interactions(self, name: str) -> bool:
        settings = self.analyses[name]
        return settings["test"] == "anova" and len(Roles.of(settings).factors) > 1

    def _check_inputs_are_safe(self) -> None:
        written = [(RESULTS / name).resolve() for name in (*self.analyses, *_SHARED_OUTPUTS)]
        for name, settings in self.analyses.items():
            for file in input_files(settings):
                if _is_inside(file.resolve(), written):
                    raise InputError(
                        f"Analysis {name!r} reads {file}, which is where this run writes its "
                        "results. Copy the file out of results, and name the copy."
                    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _is_inside(path: Path, places: Iterable[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)
