"""Run the workflow as a user does, in a folder of its own."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import yaml
from datasets import SIMULATE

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
        blocks = self.result(f"{analysis}/work/blocks").glob("[0-9]*.csv")
        return {block.name: block.stat().st_mtime_ns for block in blocks}
