"""One analysis as jobs. Its inputs are read and its routes decided once, where a run starts."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossbf.backends import tools
from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.source import source_files, source_hash
from crossbf.data.reading.sheets import check_file
from crossbf.data.roles import Settings
from crossbf.errors import CrossbfError, InputError, ToolError
from crossbf.kinds import Case, StanCase, load_data, make_case
from crossbf.study import resources, routes
from crossbf.study.jobs import STEPS, Job
from crossbf.study.store.files import file_hash, table_bytes
from crossbf.study.store.fingerprints import code_fingerprint, fingerprint

RUN_ID = uuid.uuid4().hex[:8]
_SWEEP_FILES = ("posterior.csv", "histogram.png", "histogram.pdf", "trace.png", "trace.pdf")


def input_files(settings: Settings) -> list[Path]:
    """Every file that an analysis reads. One that cannot be read is an error."""

    def checked(name: str) -> Path:
        try:
            check_file(path := Path(name).expanduser())
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return path

    data = settings.get("data", {})
    programs = [checked(settings[model]) for model in ("m1", "m0") if model in settings]
    files = list(map(checked, data.values() if isinstance(data, dict) else [data]))
    return files + [file for program in programs for file in source_files(program)]


class Plan:
    """`jobs` are in an order in which they can run. `given` has the archives that no job makes.

    `failure` is the reason why the analysis cannot start, and then it has no jobs.
    """

    def __init__(self, name: str, config: Mapping[str, Any], blocks: list[list[int]]) -> None:
        self.name, self.settings = name, config["analyses"][name]
        self.folder = Path(config["output"]) / name
        self.blocks, self.keep_draws = blocks, config["keep_draws"]
        self.jobs: list[Job] = []
        self.given: dict[str, tuple[dict[str, bytes], Any]] = {}
        self.files = ["summary.csv", "report.html"]
        self.failure: str | None = None
        self.hashes = self._hash_inputs()
        try:
            self._add_jobs()
        except CrossbfError as error:
            self.jobs, self.given, self.failure = [], {}, str(error)
        if self._hash_inputs() != self.hashes:
            raise InputError("A file changed while it was being read. Repeat the command.")

    def _hash_inputs(self) -> dict[str, str]:
        return {str(file): file_hash(file) for file in input_files(self.settings)}

    def outputs(self, *rules: str) -> list[str]:
        return [job.output for job in self.jobs if job.rule in rules]

    def _give(self, rule: str, members: dict[str, bytes], result: Any = None) -> list[str]:
        output = Job(rule, str(self.folder), fingerprint(members, result)).output
        self.given[output] = members, result
        return [output]

    def _job(
        self,
        rule: str,
        needs: dict[str, list[str]],
        params: dict[str, Any],
        request: tuple[int, int],
        part: str = "",
        **unseen: Any,
    ) -> Job:
        """`unseen` are further parameters that change no result, or that `part` stands for."""
        code = code_fingerprint(STEPS[rule][0])
        key = fingerprint(code, params, [Path(p).name for paths in needs.values() for p in paths])
        return Job(rule, str(self.folder), key + part, code, needs, params | unseen, *request)

    def _add(self, job: Job) -> list[str]:
        self.jobs.append(job)
        return [job.output]

    def _add_jobs(self) -> None:
        settings, case, table = self.settings, *self._read()
        # Where the table came from, and how Stan samples, change nothing that is computed from it.
        ignored = ("data", "routes", "sampler", "proposal")
        model = {key: value for key, value in sorted(settings.items()) if key not in ignored}
        request = resources.for_table(self.rows)
        wanted = routes.wanted_routes(settings)
        not_run = routes.left_out(case)
        self.files += ["estimates.csv", *case.files]

        def on_table(rule: str, needs: dict[str, list[str]], **params: Any) -> Job:
            needs = {"table": table, **needs}
            return self._job(rule, needs, {"model": model, **params}, request, settings=settings)

        found: dict[str, list[str]] = {}
        if "exact" in wanted:
            found["exact"] = self._add(on_table("integrate", {}))
            self._add(on_table("describe_analysis", dict(found)))
        if "bayesfactor" in wanted:
            job = on_table("run_bayesfactor", {}, required=routes.is_required(settings))
            if job.is_done or tools.is_installed("r"):
                found["bayesfactor"] = self._add(job)
            else:
                not_run["bayesfactor"] = self._without("r")
        if sampled := [r for r in wanted if r in routes.SAMPLED and r not in not_run]:
            if blocks := self._add_sweep(case, sampled):
                found["blocks"] = blocks
            else:
                not_run |= dict.fromkeys(sampled, self._without("stan"))

        params = {"name": self.name, "compared": case.hypotheses, "routes": wanted}
        seeds = sum(map(len, self.blocks))
        judged = self._add(
            self._job(
                "judge_routes", found, params | {"not_run": not_run}, resources.for_seeds(seeds)
            )
        )
        if "blocks" in found:
            self._add(on_table("plot_sweep", {"judged": judged, "first": found["blocks"][:1]}))
            self.files += _SWEEP_FILES

    def _read(self) -> tuple[Case, list[str]]:
        self.rows = 0
        if self.settings["test"] == "stan":
            return StanCase(self.settings), []
        data = load_data(self.settings)
        self.rows = len(data.frame)
        about = {"levels": data.levels, "remarks": data.remarks}
        case = make_case(self.settings, data)
        return case, self._give("prepare_data", {"data.csv": table_bytes(data.frame)}, about)

    def _without(self, tool: str) -> str:
        if routes.is_required(self.settings):
            raise ToolError(tools.missing_message(tool))
        return tools.missing_message(tool)

    def _add_sweep(self, case: Case, sampled: list[str]) -> list[str]:
        """The blocks' archives, or none if Stan is needed and missing.

        A fit sees only the programs and Stan's own data, so nothing else can make it run again.
        """
        from crossbf.backends.stan.compile import is_compiled
        from crossbf.backends.stan.fit import data_as_json

        names = ("M1", "M0") if "bridge" in sampled else ("M1",)
        models: dict[str, StanModel] = {name: case.stan_model(name == "M1") for name in names}
        sources = {name: source_hash(model.source) for name, model in models.items()}
        data = self._give(
            "prepare_fits", {f"_{n}.json": data_as_json(m) for n, m in models.items()}
        )
        params = {
            "routes": sampled,
            "sampler": dict(sorted(self.settings["sampler"].items())),
            "proposal": self.settings["proposal"],
            "keep_draws": self.keep_draws,
            "models": {n: [sources[n], m.log_jacobian, m.max_variables] for n, m in models.items()},
        }
        places = {name: [str(m.source), m.data_name] for name, m in models.items()}
        cost, needs = case.stan_cost(), {"data": data}
        fits = [
            self._job(
                "fit_block" if i else "fit_first_block",
                needs,
                params,
                resources.for_fits(self.settings["sampler"], cost, len(seeds)),
                f"-{_span(seeds)}",
                seeds=seeds,
                places=places,
            )
            for i, seeds in enumerate(self.blocks)
        ]
        if not all(fit.is_done for fit in fits):
            unbuilt = {
                sources[n]: m.source for n, m in models.items() if not is_compiled(sources[n])
            }
            if unbuilt and not tools.is_installed("stan"):
                return []
            # The fits wait for these, which are no part of their fingerprint.
            self.jobs += (builds := [self._compile_job(*program) for program in unbuilt.items()])
            needs["programs"] = [job.output for job in builds]
        self.jobs += fits
        return [fit.output for fit in fits]

    def _compile_job(self, digest: str, source: Path) -> Job:
        """Analyses share it. Its archive says only that the cache was filled during this run."""
        code, folder = code_fingerprint(STEPS["compile_program"][0]), self.folder.parent / "_run"
        params = {"source": str(source), "digest": digest}
        key = f"{digest[:16]}-{RUN_ID}"
        return Job("compile_program", str(folder), key, code, {}, params, *resources.FOR_COMPILING)


def _span(seeds: Sequence[int]) -> str:
    consecutive = list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]}-{seeds[-1]}" if consecutive else fingerprint(seeds)
