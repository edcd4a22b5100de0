"""Run the workflow as a user does, in a folder of its own."""

import os
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import yaml
from datasets import SIMULATE

from crossbf.study.config import load_config
from crossbf.study.jobs import run_job
from crossbf.study.publish import publish
from crossbf.study.run import Run, lock_file

ONE_WAY = {"simulate": SIMULATE, "effects": "random"}


@dataclass
class Folder:
    path: Path
    environment: dict = field(default_factory=dict)
    launcher: tuple = (sys.executable, "-m", "crossbf")

    def command(self, *flags):
        return [*self.launcher, "run", "config.yaml", *map(str, flags)]

    def configure(self, analyses, **top):
        self.path.mkdir(exist_ok=True)
        config = {"seeds": 2, **top, "analyses": analyses}
        (self.path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return self

    def run(self, *flags, succeeds=True):
        """Everything that the run printed, which never holds a traceback."""
        done = subprocess.run(
            self.command(*flags),
            cwd=self.path,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=800,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    def result(self, name):
        return self.path / "results" / name

    def table(self, name):
        return pd.read_csv(self.result(name))

    def verdicts(self, analysis):
        rows = self.table("summary.csv").query("analysis == @analysis")
        return dict(zip(rows["route"], rows["verdict"], strict=True))

    def block_times(self, analysis):
        blocks = self.result(f"{analysis}/work").glob("fit_*.zip")
        return {block.name: block.stat().st_mtime_ns for block in blocks}

    def exact(self, analysis):
        return self.table(f"{analysis}/summary.csv")["log_bf10"][0]

    def published(self):
        """Every file that a reader sees, with its content."""
        files = filter(Path.is_file, self.result("").rglob("*"))
        hidden = {"work", "logs", "_run"}
        names = (file.relative_to(self.result("")) for file in files)
        return {str(n): self.result(n).read_bytes() for n in names if hidden.isdisjoint(n.parts)}

    def start(self, *flags):
        """A run under way, in a process group of its own. It prints to printed.txt."""
        with (self.path / "printed.txt").open("w") as printed:
            return subprocess.Popen(
                self.command(*flags),
                cwd=self.path,
                env=os.environ | self.environment,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )

    def planned(self):
        with chdir(self.path):
            return Run(load_config(["config.yaml"]), "crossbf run config.yaml")

    def to_do(self):
        """The rules that a run would start."""
        return {j.rule for j in self.planned().jobs.values() if not (self.path / j.output).exists()}

    def run_here(self, jobs=None):
        """A run in this process, without the scheduler. It is cut off after `jobs` jobs."""
        run = self.planned()
        with chdir(self.path):
            run.check_folder()
            run.start()
            lock_file(run.config).unlink()
            for job in [job for job in run.jobs.values() if not job.is_done][:jobs]:
                run_job(job)
            if jobs is None:
                publish(run, run.failures())
        return self


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value
