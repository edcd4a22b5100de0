"""A run: every analysis's plan, checked against the results folder before anything is touched."""

import os
import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from crossbf.errors import CrossbfError, InputError
from crossbf.study.config import Config
from crossbf.study.jobs import Job, attempt, opened, save_jobs, write_archive
from crossbf.study.plan import DOCUMENTS, RUN_ID, Plan
from crossbf.study.store import lock, version1
from crossbf.study.store.files import check_writable
from crossbf.study.store.fingerprints import fingerprint, package_fingerprint
from crossbf.study.store.folders import PROVENANCE, ResultFolder, refuse_to_replace
from crossbf.study.summary import disagreements, read_summary

_STUDY_FILES = ("summary.csv", *DOCUMENTS)
# About what one light job takes in a process of its own, which must first load its libraries.
_SECONDS_OF_OWN_WORK = 3.0


def lock_file(config: Config) -> Path:
    return config.folder / "_run/lock"


class Run:
    """`command` repeats it."""

    def __init__(self, config: Config, command: str) -> None:
        self.config, self.command, self.output = config, command, config.folder
        self.plans = dict(self._plans())
        self.jobs = {job.output: job for plan in self.plans.values() for job in plan.jobs}
        self.jobs_file = self.output / "_run/work/jobs.json"
        # Asking for this file makes the scheduler start, and so end by publishing.
        self.request = self.output / f"_run/work/request-{RUN_ID}"

        # Where jobs run. Under --forceall, results there change and keep their names.
        self.worked_on: set[str] = set()
        self.own: set[str] = set()
        self._drawing = threading.Lock()  # Matplotlib's settings are global

        self.top = ResultFolder(self.output, self.output / "_run")
        present = [path.name for path in self.output.glob("[!_.]*/") if path.is_dir()]
        self.folders = {
            name: ResultFolder(self.output / name, self.output / name)
            for name in [*self.plans, *sorted(present)]
        }
        self._adopted = version1.adopt(self.top, list(self.folders.values()))
        self.left_out = [n for n, f in self.folders.items() if f.record and n not in self.plans]

    def _plans(self) -> Iterator[tuple[str, Plan]]:
        """A missing file stops the run, and so does having no analysis that can start."""
        written = [*self.config.analyses, *_STUDY_FILES, PROVENANCE, "_run"]
        places = [(self.output / name).resolve() for name in written]
        faults: list[str] = []
        fatal = False
        for name in self.config.analyses:
            try:
                plan = Plan(name, self.config)
                for file in plan.hashes:
                    if any(map(Path(file).resolve().is_relative_to, places)):
                        raise InputError(
                            f"It reads {file}, which is where this run writes its results. "
                            f"Copy the file out of {self.output / name}, and name the copy."
                        )
            except CrossbfError as error:
                faults, fatal = [*faults, f"Analysis {name!r} cannot start. {error}"], True
                continue
            if plan.failure:
                faults.append(f"Analysis {name!r} cannot start. {plan.failure}")
            yield name, plan
        if fatal or len(faults) == len(self.config.analyses):
            kept = f"\nNothing in {self.output} was changed." * (self.output / PROVENANCE).exists()
            raise InputError("\n".join(faults) + kept)

    def fingerprint(self, name: str, failure: str | None = None) -> str:
        """Of all that an analysis's folder shows."""
        plan = self.plans[name]
        jobs = [job.key for job in plan.jobs if job.rule != "compile_program"]
        shared = self.config.model_dump(exclude={"analyses"})
        shown = (
            self.command,
            shared,
            plan.settings.as_dict(),
            plan.hashes,
            failure or plan.failure,
        )
        return fingerprint(package_fingerprint(), jobs, shown)

    def study_fingerprint(self, failures: Mapping[str, str]) -> str:
        parts = {name: self.fingerprint(name, failures.get(name)) for name in self.plans}
        return fingerprint(parts, self.left_out)

    def is_published(self) -> bool:
        return self.top.is_current(self.study_fingerprint({})) and all(
            self.folders[name].is_current(self.fingerprint(name)) for name in self.plans
        )

    def targets(self) -> list[str]:
        """What the scheduler must make. A failure or a disagreement is reported on every run."""
        settled = (
            not any(plan.failure for plan in self.plans.values())
            and self.is_published()
            and not disagreements(read_summary(self.output / "summary.csv"))
        )
        return [*self.jobs, *([] if settled else [str(self.request)])]

    def captions(self) -> dict[str, str]:
        plans = self.plans.values()
        return {str(p.folder / file): text for p in plans for file, text in p.captions.items()}

    def published_files(self) -> list[Path]:
        own = [plan.folder / file for plan in self.plans.values() for file in plan.files]
        return [*own, *(self.output / name for name in (*_STUDY_FILES, PROVENANCE))]

    def check_folder(self) -> None:
        """Stop if a user's file is in the way. Damaged work is deleted, to be done again."""
        taken = self.top.in_the_way(_STUDY_FILES)
        for name, plan in self.plans.items():
            taken += self.folders[name].in_the_way(plan.files)
        refuse_to_replace(taken)
        for output in filter(os.path.exists, self.jobs):
            try:
                with opened(output):
                    pass
            except CrossbfError:
                Path(output).unlink()

    def start(self) -> None:
        """Take the folder, and store the inputs as they were read, for the jobs."""
        check_writable(self.output)
        lock.hold(lock_file(self.config))
        version1.save(self._adopted)
        for plan in self.plans.values():
            for path, (members, result) in plan.given.items():
                write_archive(path, members, result)
                members.clear()
        save_jobs(self.jobs, self.jobs_file)

    def expect(self, jobs: Collection[Job]) -> None:
        """Of the jobs to be run, keep the lightest, which end no later in this process."""
        self.worked_on = {job.folder for job in jobs}
        left = _SECONDS_OF_OWN_WORK
        for seconds, output in sorted((j.seconds, j.output) for j in jobs if j.seconds is not None):
            if (left := left - seconds) >= 0:
                self.own.add(output)

    def do(self, output: str) -> None:
        job = self.jobs[output]
        with self._drawing, job.log.open("w") as log:
            if not attempt(job, sys.stderr, log):
                raise CrossbfError(f"{output} was not made.")

    def failures(self) -> dict[str, str]:
        """Why each analysis without a whole set of results has none."""
        reasons = {
            name: plan.failure or next((job.failure for job in plan.jobs if not job.is_done), None)
            for name, plan in self.plans.items()
        }
        return {name: reason for name, reason in reasons.items() if reason}

    def tidy(self) -> None:
        """Delete what served only a run that has ended."""
        for pattern in ("work/request-*", "work/compile_program-*.zip"):
            for file in self.top.private.glob(pattern):
                file.unlink()
