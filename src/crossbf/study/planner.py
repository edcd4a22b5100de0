"""Plan an analysis's fits. Whether they are in reach, their blocks and their keys need its data.

A fit's key holds only the programs, Stan's own data, the sampler, and the versions of CmdStan and
of the method. So new labels, another layout of the file or another wording never refit anything.
"""

from collections.abc import Sequence
from pathlib import Path

from crossbf.analyses.keys.table import TableSettings
from crossbf.audits import Calibration, Route
from crossbf.audits.fits import Fits
from crossbf.audits.sampled import Programs
from crossbf.backends import tools
from crossbf.backends.stan.compile import executable_of, is_compiled
from crossbf.backends.stan.model import StanModel, data_as_json
from crossbf.backends.stan.source import source_files, source_hash
from crossbf.errors import ToolError
from crossbf.records import ANOTHER_MODE
from crossbf.study import resources
from crossbf.study.inputs import settings_of
from crossbf.study.plan import Blocks, Plan, in_blocks, named
from crossbf.study.store.fingerprints import fingerprint, program_fingerprint

# Raise a version whenever a change gives its rule other numbers, or files of another form. Stored
# results are then computed again. tests/workflow/test_methods.py holds each one to fixed numbers.
METHODS = {"fit_models": 1, "bridge_sample": 1, "fit_calibration_block": 1}


class Planner:
    """Adds the blocks of seeds or replicates to a plan, and writes each Stan program's data."""

    def __init__(self, plan: Plan, stan_data: Path) -> None:
        self.plan, self.stan_data = plan, stan_data
        self.task, self.settings = plan.task, settings_of(plan.task)

    def add_design(self) -> None:
        """Plan a design's replicates. Each is a whole exact analysis, so all the code counts."""
        assert isinstance(self.settings, TableSettings)
        studies, count = self.settings.planned_studies(), self.task.settings["replicates"]
        seconds = studies.seconds_a_replicate(count)
        key = self.plan.key_of_data("replicates", "threshold")
        numbers = self._in_blocks(range(1, count + 1), seconds)
        megabytes = resources.megabytes(rows=studies.sizes[-1].rows)
        self.plan.blocks["fit_design_block"] = Blocks({"key": key}, numbers, megabytes, seconds)

    def add_routes(self, routes: Sequence[Route]) -> None:
        """Plan the routes through Stan."""
        self._add_sweep(routes)
        for route in routes:
            if isinstance(route, Calibration):
                self._add_calibration(route)

    def _add_sweep(self, routes: Sequence[Route]) -> None:
        plan, repeats = self.plan, self.task.repeats
        fits = Fits.of(routes, self.task.routes, self.settings.required)
        plan.not_run += [(route, *row.names, row.note) for route, row in fits.declined]
        if not fits.rows:
            return

        models, audits, programs = fits.stan_models(), fits.audits, fits.programs
        calls = [(a.estimate.__module__, a.estimate.__name__, a.arguments()) for a in audits]
        constants = [model.log_constant for model in models.values()]
        # Audits need all of M1's variables to be kept, and the bridge needs none.
        keys = {"key": fingerprint(self._fit_key(models), repeats["keep_draws"], bool(audits))}
        # Seeds that found another mode are later known by those very words.
        goal = {name: self.task.settings.get(name, 0) for name in ("precision", "time_limit")}
        bridging = [METHODS["bridge_sample"], self.settings.proposal, goal, ANOTHER_MODE]
        method = fingerprint(bridging, fits.pairs, calls, constants)
        seeds = repeats["seeds"]
        seeds = range(1, seeds + 1) if isinstance(seeds, int) else seeds
        blocks = {
            "fit_models": self._blocks_of_fits(programs, keys, seeds),
            "bridge_sample": self._blocks_of_fits(programs, keys | {"method": method}, seeds),
        }
        # A scheduler must allow the time that further draws may take.
        blocks["bridge_sample"].most_seconds_each = len(models) * goal["time_limit"]
        if not self._can_fit(models, Plan(self.task, blocks=blocks)):
            if self.settings.required:
                raise ToolError(tools.missing_message("stan"))
            # One row a route says so: that of its first comparison.
            first_rows = {row[0]: row for row in reversed(fits.rows)}
            plan.not_run += [(*row, tools.missing_message("stan")) for row in first_rows.values()]
            return
        self._add_models(models)
        plan.blocks, plan.audits, plan.pairs, plan.rows = blocks, calls, fits.pairs, fits.rows
        plan.remarks = list(dict.fromkeys(r for model in models.values() for r in model.remarks))

    def _add_calibration(self, route: Calibration) -> None:
        compared = {"M1": route.comparison.model, "M0": route.comparison.against}
        models = {label: route.programs.of(model) for label, model in compared.items()}
        models |= {
            f"simulate_{label}": route.simulators[comparison]
            for label, comparison in compared.items()
        }
        key = fingerprint(
            self._fit_key(models),
            [model.log_constant for model in models.values()],
            [self.settings.proposal, route.seed],
            [METHODS["bridge_sample"], METHODS["fit_calibration_block"]],
        )
        self._add_models(models)
        self.plan.calibration_seed = route.seed
        self.plan.blocks["fit_calibration_block"] = self._blocks_of_fits(
            route.programs, {"key": key}, range(1, route.replicates + 1)
        )

    def _fit_key(self, models: dict[str, StanModel]) -> str:
        programs = {n: program_fingerprint(source_files(m.source)) for n, m in models.items()}
        data = [data_as_json(model) for model in models.values()]
        sampler = self.settings.sampler.as_dict()
        versions = [self.task.versions["CmdStan"], METHODS["fit_models"]]
        return fingerprint(programs, data, sampler, versions)

    def _blocks_of_fits(
        self, programs: Programs, keys: dict[str, str], numbers: Sequence[int]
    ) -> Blocks:
        iterations = self.settings.sampler.sampler.iterations
        megabytes = resources.megabytes(draws=iterations * programs.n_parameters)
        seconds_each = iterations * programs.seconds
        return Blocks(keys, self._in_blocks(numbers, seconds_each), megabytes, seconds_each)

    def _in_blocks(self, numbers: Sequence[int], seconds_each: float) -> dict[str, list[int]]:
        return named(in_blocks(numbers, self.task.repeats["block_size"], seconds_each))

    def _can_fit(self, models: dict[str, StanModel], sweep: Plan) -> bool:
        """Say whether the sweep can run. Cached programs and finished fits need no compiler."""
        if "stan" in self.task.installed:
            return True
        done = sweep.job_folders("bridge_sample")
        compiled = (is_compiled(source_hash(model.source)) for model in models.values())
        return all((folder / "estimates.csv").exists() for folder in done) or all(compiled)

    def _add_models(self, models: dict[str, StanModel]) -> None:
        for name, model in models.items():
            program = {"source": str(model.source), "digest": source_hash(model.source)}
            executable = executable_of(program["digest"])
            self.plan.programs[executable.parent.name] = program | {"executable": str(executable)}
            self.plan.models[name] = program | {
                "log_constant": model.log_constant,
                "max_variables": model.max_variables,
                "label": model.data_name,
            }
            (self.stan_data / f"{name}.json").write_bytes(data_as_json(model))
