"""Run the workflow as a user does, in a folder of its own."""

import html
import json
import logging
import os
import re
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import docx
import pandas as pd
import yaml
from datasets import ROOT, SIMULATE

from crossbf import InputError
from crossbf.cli import main

ONE_WAY = {"simulate": SIMULATE, "effects": "random"}
# The manual's two Snakefiles.
OWN_RULE, LARGER_WORKFLOW = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.DOTALL
)


@dataclass
class Folder:
    path: Path
    environment: dict = field(default_factory=dict)
    launcher: tuple = (sys.executable, "-m", "crossbf")
    is_plain: bool = False  # run_here then calls Snakemake itself, without crossbf's profile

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

    def page(self, analysis=""):
        """The words of a page, as its reader sees them."""
        source = self.result(Path(analysis, "report.html")).read_text().split("</style>")[1]
        return " ".join(html.unescape(re.sub("<[^>]*>", "", source)).split())

    def paper(self):
        """The running text of the Word file."""
        paragraphs = docx.Document(self.result("tables.docx")).paragraphs
        return " ".join(" ".join(paragraph.text for paragraph in paragraphs).split())

    def table(self, name):
        return pd.read_csv(self.result(name))

    def verdicts(self, analysis):
        rows = self.table("summary.csv").query("analysis == @analysis")
        return dict(zip(rows["route"], rows["verdict"], strict=True))

    def block_times(self, analysis):
        work = self.result(f"{analysis}/work")
        blocks = [*work.glob("bridge_sample-*/job.json"), *work.glob("fit_*_block-*/job.json")]
        return {block.parent.name: block.stat().st_mtime_ns for block in blocks}

    def exact(self, analysis):
        return self.table(f"{analysis}/summary.csv")["log_bf10"][0]

    def published(self):
        """Every file that a reader sees, with its content."""
        files = filter(Path.is_file, self.result("").rglob("*"))
        hidden = {"work", "logs", "_run"}
        names = (file.relative_to(self.result("")) for file in files)
        return {str(n): self.result(n).read_bytes() for n in names if hidden.isdisjoint(n.parts)}

    def on_disk(self):
        """Every file and folder but Snakemake's own, with its date."""
        paths = (path for path in self.path.rglob("*") if ".snakemake" not in path.parts)
        return {str(path.relative_to(self.path)): path.stat().st_mtime_ns for path in paths}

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

    def to_do(self, *flags):
        """The rules that a run would start, once its fits are planned."""
        self.run_here("--until", "plan_fits")
        status, printed = self._fork(("--dry-run", *flags))
        assert status == 0, printed
        return set(re.findall(r"^ *(?:local)?rule (\w+):", printed, re.MULTILINE)) - {"all"}

    def run_here(self, *flags, jobs=None, before=None, after=None):
        """A quick run, which is killed after `jobs` jobs. A failure raises what it printed.

        `before(rule)` and `after(rule)` surround each job. `self.ran` then lists the jobs' rules.
        """
        status, self.printed = self._fork(flags, jobs, before, after)
        if status and status != -signal.SIGKILL:
            raise InputError(self.printed)
        return self

    def _fork(self, flags, jobs=None, before=None, after=None):
        """Snakemake and each job are forks of this process, with its imports and its patches."""
        for module in ("snakemake.cli", "snakemake.workflow", *PRELOADED):
            import_module(module)
        with tempfile.TemporaryDirectory() as name:
            printed, ran = Path(name, "printed"), Path(name, "ran")
            ran.touch()

            def run_script(script, file, edit=False):
                if len(ran.read_text().split()) == jobs:
                    os.kill(os.getpid(), signal.SIGKILL)
                ran.write_text(f"{ran.read_text()} {script.rulename}")
                if before:
                    before(script.rulename)
                if script.rulename == "run_bayesfactor":  # an R that is running cannot be forked
                    subprocess.run([sys.executable, file], check=True)
                elif status := in_a_fork(lambda: run_as_a_job(file)):
                    raise subprocess.CalledProcessError(status, file)
                if after:
                    after(script.rulename)

            def run():
                os.chdir(self.path)
                os.environ.update(self.environment)
                with printed.open("w") as file:
                    os.dup2(file.fileno(), 1)
                    os.dup2(file.fileno(), 2)
                open_streams_anew()
                sys.modules["snakemake.shell"].STDOUT = None
                sys.modules["snakemake.script"].PythonScript.execute_script = run_script
                if self.is_plain:
                    words = [*flags, "--configfile", "config.yaml", "--cores", "1"]
                    return sys.modules["snakemake.cli"].main(words)
                return main(["run", "config.yaml", "--cores", "1", *flags])

            status = in_a_fork(run)
            self.ran = ran.read_text().split()
            return status, printed.read_text()

    def provenance(self, name=""):
        return json.loads(self.result(f"{name}/provenance.json".lstrip("/")).read_text())


PRELOADED = [f"crossbf.study.{name}" for name in ("console", "checkpoints", "outcome", "plots")]
PRELOADED += [f"crossbf.study.{name}" for name in ("calibration", "sweep", "config")]
PRELOADED += [f"crossbf.report.figures.{name}" for name in ("data", "evidence", "sweep")]
PRELOADED += ["snakemake.script", "crossbf.analyses.anova.analysis", "crossbf.report.word"]


FORKING = threading.Lock()  # filelock refuses two forks at once


REPLACED_STREAMS = []  # closing one would wait for its lock


def open_streams_anew():
    REPLACED_STREAMS.extend([sys.stdout, sys.stderr])
    sys.stdout, sys.stderr = (open(n, "w", 1, closefd=False) for n in (1, 2))  # noqa: SIM115


def run_as_a_job(script):
    """A fork keeps the locks that other threads held, so it must write to none of their streams."""
    open_streams_anew()
    REPLACED_STREAMS.extend(logging.root.handlers)
    logging.root.handlers.clear()
    runpy.run_path(script)


def in_a_fork(work):
    """The exit status of a child process that calls `work`."""
    with FORKING, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 1
    signal.alarm(800)  # a deadlock then fails its test, and does not hold up the rest
    try:
        status = work()
    except SystemExit as stop:
        status = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        if isinstance(status, str):
            print(status, file=sys.stderr)
        os._exit(int(bool(status)))


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value
