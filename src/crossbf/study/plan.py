"""One analysis as jobs. Its inputs are read and its routes decided once, where a run starts."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crossbf import kinds
from crossbf.backends import tools
from crossbf.backends.stan.model import DrawAudit, data_as_json
from crossbf.backends.stan.source import source_hash
from crossbf.data.reading.sheets import check_file
from crossbf.errors import CrossbfError, InputError, ToolError
from crossbf.kinds.base import Analysis, Output
from crossbf.routes import BAYESFACTOR, BRIDGE, EXACT
from crossbf.study import resources
from crossbf.study.config import Config
from crossbf.study.jobs import STEPS, Job
from crossbf.study.steps import SWEEP_OUTPUTS
from crossbf.study.store.files import file_hash, table_bytes
from crossbf.study.store.fingerprints import code_fingerprint, fingerprint

RUN_ID = uuid.uuid4().hex[:8]
DOCUMENTS = ("report.html", "tables.docx", "tables.tex")
Needs = dict[str, list[str]]


class Plan:
    """`jobs` are in an order in which they can run. `given` has the archives that no job makes.

    `failure` is the reason why the analysis cannot start, and then it has no jobs.
    """

    def __init__(self, name: str, config: Config) -> None:
        self.name, self.config, self.settings = name, config, config.analyses[name]
        self.folder = config.folder / name
        self.jobs: list[Job] = []
        self.given: dict[str, tuple[dict[str, bytes], Any]] = {}
        self.captions = {"summary.csv": "Each route's Bayes factor, and its verdict."}
        self.headings: dict[str, str] = {}
        self.failure: str | None = None
        self.hashes = self._hash_inputs()
        try:
            self._add_jobs()
        except CrossbfError as error:
            self.jobs, self.given, self.failure = [], {}, str(error)
        if self._hash_inputs() != self.hashes:
            raise InputError("A file changed while it was being read. Repeat the command.")

    @property
    def files(self) -> list[str]:
        """What it publishes, besides its provenance and any draws that are kept."""
        return [*self.captions, *DOCUMENTS]

    def archives(self, *rules: str) -> list[str]:
        return [job.output for job in self.jobs if job.rule in rules]

    def _hash_inputs(self) -> dict[str, str]:
        hashes = {}
        for file in self.settings.input_files():
            try:
                check_file(file)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            hashes[str(file)] = file_hash(file)
        return hashes

    def _declare(self, outputs: Sequence[Output]) -> None:
        for output in outputs:
            self.captions |= dict.fromkeys(output.files, output.caption)
            self.headings |= {output.files[0]: output.heading} if output.heading else {}

    def _give(self, rule: str, members: dict[str, bytes], result: Any = None) -> list[str]:
        output = Job(rule, str(self.folder), fingerprint(members, result)).output
        self.given[output] = members, result
        return [output]

    def _job(
        self,
        rule: str,
        needs: Needs,
        params: dict[str, Any],
        request: tuple[int, int],
        modules: Sequence[str] = (),
        part: str = "",
        **unseen: Any,
    ) -> Job:
        """`modules` are loaded by name. `unseen` change no result, or `part` stands for them."""
        code = {module: code_fingerprint(module) for module in (STEPS[rule][0], *modules)}
        key = fingerprint(code, params, [Path(p).name for paths in needs.values() for p in paths])
        return Job(rule, str(self.folder), key + part, code, needs, params | unseen, *request)

    def _add(self, job: Job) -> list[str]:
        self.jobs.append(job)
        return [job.output]

    def _add_jobs(self) -> None:
        settings, data = self.settings, self.settings.load()
        analysis, table = settings.open(data), []
        if data is not None:
            about = {k: v for k, v in vars(data).items() if k != "frame"} | {"levels": data.levels}
            table = self._give("prepare_data", {"data.csv": table_bytes(data.frame)}, about)
            self.captions["data.csv"] = "The long table that was analysed."
        self.captions["estimates.csv"] = "A row for each seed and sampled route."
        self._declare(analysis.outputs())

        def on_table(rule: str, needs: Needs, **params: Any) -> Job:
            # Where the table came from and how Stan samples change nothing that comes from it.
            model = settings.model_dump(exclude={"data", "routes", "sampler", "proposal"})
            request = resources.for_table(0 if data is None else len(data.frame))
            needs, kind = {"table": table, **needs}, [kinds.MODULES[settings.test]]
            return self._job(
                rule, needs, params | model, request, kind, settings=settings.as_dict()
            )

        found: Needs = {}
        not_run = {} if settings.required else analysis.out_of_reach()
        if EXACT in settings.wanted:
            found["exact"] = self._add(on_table("integrate", {}))
        if BAYESFACTOR in settings.wanted:
            job = on_table("run_bayesfactor", {}, required=settings.required)
            if job.is_done or tools.is_installed("r"):
                found["bayesfactor"] = self._add(job)
            else:
                not_run[BAYESFACTOR.name] = self._without("r")
        swept: list[tuple[str, ...]] = []
        sampled = [
            route for route in settings.wanted if route.sampled and route.name not in not_run
        ]
        audits = [a for a in (analysis.draw_audits() if sampled else ()) if a.route in sampled]
        beyond = [
            (audit.route.name, *audit.compared, audit.limit) for audit in audits if audit.limit
        ]
        audits = [audit for audit in audits if not audit.limit]
        if audits or BRIDGE in sampled:
            if sweep := self._add_sweep(analysis, audits, BRIDGE in sampled):
                found["blocks"], swept = sweep
            else:
                not_run |= {route.name: self._without("stan") for route in sampled}

        beyond += [(route, *analysis.compared, reason) for route, reason in not_run.items()]
        params: dict[str, Any] = {"name": self.name, "swept": swept}
        params |= {"routes": [route.name for route in settings.wanted], "not_run": beyond}
        request = resources.for_seeds(sum(map(len, self.config.blocks)))
        judged = self._add(self._job("judge_routes", found, params, request))
        if swept:
            self._add(on_table("plot_sweep", {"judged": judged, "first": found["blocks"][:1]}))
            self._declare(SWEEP_OUTPUTS)

    def _without(self, tool: str) -> str:
        if self.settings.required:
            raise ToolError(tools.missing_message(tool))
        return tools.missing_message(tool)

    def _add_sweep(
        self, analysis: Analysis, audits: list[DrawAudit], bridged: bool
    ) -> tuple[list[str], list[tuple[str, ...]]] | None:
        """The blocks' archives, and the route and comparison of a seed's rows. None without Stan.

        A fit sees only the programs and Stan's own data, so nothing else can make it run again.
        """
        from crossbf.backends.stan.compile import is_compiled

        names = ("M1", "M0") if bridged else ("M1",)
        models = {name: analysis.stan_model(name == "M1") for name in names}
        sources = {name: source_hash(model.source) for name, model in models.items()}
        data = {f"_{name}.json": data_as_json(model) for name, model in models.items()}
        needs = {"data": self._give("prepare_fits", data)}
        params = {
            "audits": [(a.estimate.__module__, a.estimate.__name__, a.arguments) for a in audits],
            "models": {n: (sources[n], m.log_constant, m.max_variables) for n, m in models.items()},
            "sampler": self.settings.sampler.as_dict(),
            "proposal": self.settings.proposal,
            "keep_draws": self.config.keep_draws,
        }
        fits = [
            self._job(
                "fit_block" if i else "fit_first_block",
                needs,
                params,
                resources.for_fits(self.settings.sampler.sampler, analysis.stan_cost(), len(seeds)),
                [audit.estimate.__module__ for audit in audits],
                f"-{_span(seeds)}",
                seeds=seeds,
                places={name: (str(m.source), m.data_name) for name, m in models.items()},
            )
            for i, seeds in enumerate(self.config.blocks)
        ]
        if not all(fit.is_done for fit in fits):
            unbuilt = {
                sources[n]: m.source for n, m in models.items() if not is_compiled(sources[n])
            }
            if unbuilt and not tools.is_installed("stan"):
                return None
            # The fits wait for these, which are no part of their fingerprint.
            self.jobs += (builds := [self._compile_job(*program) for program in unbuilt.items()])
            needs["programs"] = [job.output for job in builds]
        self.jobs += fits
        rows = [(audit.route.name, *audit.compared) for audit in audits]
        rows += [(BRIDGE.name, *analysis.compared)] * bridged
        return [fit.output for fit in fits], list(rows)

    def _compile_job(self, digest: str, source: Path) -> Job:
        """Analyses share it. Its archive says only that the cache was filled during this run."""
        folder, key = str(self.config.folder / "_run"), f"{digest[:16]}-{RUN_ID}"
        params = {"source": str(source), "digest": digest}
        return Job("compile_program", folder, key, {}, {}, params, *resources.FOR_COMPILING)


def _span(seeds: Sequence[int]) -> str:
    consecutive = list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]}-{seeds[-1]}" if consecutive else fingerprint(seeds)
