"""The keys of a comparison of Stan programs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from crossbf.analyses.keys.analysis import AnalysisSettings, Iterations, Kind, SamplerSettings
from crossbf.analyses.stan.analysis import OwnPrograms, Simulators
from crossbf.audits import Bridge, Calibration, Route
from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.source import source_files
from crossbf.data.source import MAX_REPLICATES
from crossbf.records import USUAL_PRECISION
from crossbf.settings import (
    BY_SHAPE,
    Distinct,
    Finite,
    Keyed,
    KeysOf,
    Name,
    One,
    Positive,
    Settings,
    Whole,
    key,
)


class StanSampler(SamplerSettings):
    """Longer chains than the built-in programs need, as nothing is known of the user's."""

    warmup: Iterations = key(1000, "warm-up iterations a chain")
    draws: Iterations = key(2000, "draws a chain")
    max_draws: Whole | None = key(
        None, "further draws end at so many a chain, and not at time_limit", ge=1
    )


class PriorCheckKeys(Settings):
    """The keys that say which of a program's priors are checked."""

    priors: Literal["check", "as_written"] = key("check", "as_written turns their check off")
    vouch: Distinct[Name] = key([], "the parameters whose priors need no check")


class _Simulate(Settings):
    m0: Name = key(..., "a program whose generated quantities are data from M0")
    m1: Name = key(..., "the same for M1")
    seed: Whole = key(1, "another gives other replicates", ge=0, lt=2**32)


class PrecisionKeys(Settings):
    """The keys that say how long to sample."""

    precision: Positive = key(USUAL_PRECISION, "draws are added until a seed's error is below this")
    time_limit: Finite = key(300, "the seconds for a model's further draws; 0 adds none", ge=0)


class StanSettings(AnalysisSettings):
    """Two or more programs with their data, and any simulators for a calibration."""

    test: Literal["stan"] = "stan"
    goal: KeysOf[PrecisionKeys]
    prior_check: KeysOf[PriorCheckKeys]
    m0: Name | None = key(None, "the null model's program")
    m1: Name | None = key(None, "the alternative's program")
    models: dict[Name, Name] = key(
        {}, "or each model's name and program; all are compared with the first", max_length=20
    )
    data: Annotated[One[Name] | Keyed[dict[Name, Name]], BY_SHAPE] | None = key(
        None, "a JSON file for all, or one for each model"
    )
    simulate: _Simulate | None = key(None, "the simulators, for calibration")
    replicates: Whole | None = key(None, "the data sets that they draw", ge=20, le=MAX_REPLICATES)
    sampler: StanSampler = key(StanSampler.model_construct(), "Stan's settings")

    @property
    def applicable(self) -> list[type[Route]]:
        return [Bridge, Calibration] if self.replicates else [Bridge]

    @property
    def programs(self) -> dict[str, str]:
        """Each model's program by its key, with M0 first."""
        return self.models or {"m0": str(self.m0), "m1": str(self.m1)}

    def conflicts(self) -> Iterator[str]:
        if (self.m0 or self.m1) if self.models else not (self.m0 and self.m1):
            yield "give either both m0 and m1, or models."
        if len(self.programs) < 2:
            yield "models must name at least two programs."
        for name in self.data if isinstance(self.data, dict) else ():
            if name not in self.programs:
                yield f"data names {name!r}, and the models are: {', '.join(self.programs)}."
        if bool(self.replicates) != bool(self.simulate):
            yield "calibration needs both replicates and simulate."
        if self.simulate and self.models:
            yield "calibration takes two programs, as m0 and m1."
        yield from super().conflicts()

    def _with_data(self, programs: dict[str, str]) -> dict[str, StanModel]:
        """Give each model's program its data file."""
        data = self.data if isinstance(self.data, dict) else dict.fromkeys(programs, self.data)
        files = {name: Path(file).expanduser() for name, file in data.items() if file}
        return {
            name: StanModel(Path(program).expanduser(), files.get(name))
            for name, program in programs.items()
        }

    @property
    def _simulators(self) -> list[StanModel]:
        programs = {"m0": self.simulate.m0, "m1": self.simulate.m1} if self.simulate else {}
        return list(self._with_data(programs).values())

    def input_files(self) -> list[Path]:
        files = []
        for model in [*self._with_data(self.programs).values(), *self._simulators]:
            files += source_files(model.source) if model.source.is_file() else [model.source]
            if isinstance(model.data, Path):
                files.append(model.data)
        return files

    def open(self, data: None) -> OwnPrograms:
        simulation, given = None, self._with_data(self.programs)
        if self.simulate and self.replicates and Calibration in self.wanted:
            simulation = Simulators(self._simulators, self.replicates, self.simulate.seed)
        if not self.models:  # they go by their files' names
            m0, m1 = (model.source.name for model in given.values())
            names = (m0, m1) if m0 != m1 else (f"{m0} (m0)", f"{m1} (m1)")
            given = dict(zip(names, given.values(), strict=True))
        return OwnPrograms(given, self.prior_check.priors, self.prior_check.vouch, simulation)


KIND = Kind(StanSettings)
