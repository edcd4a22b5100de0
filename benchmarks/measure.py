"""What the benchmarks share: clocks, memory, R with rstan, and tables."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
from tabulate import tabulate

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
sys.path.append(str(ROOT / "tests"))  # for its helpers that open an analysis in this process
CROSSBF = [sys.executable, "-m", "crossbf"]


def cpu_seconds(own: bool = True) -> float:
    """Of this process's finished children and, with `own`, of the process itself."""
    usages = map(resource.getrusage, [resource.RUSAGE_CHILDREN, *[resource.RUSAGE_SELF] * own])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work: Callable[[], object], repeats: int = 1) -> tuple[float, object]:
    """The median CPU time, and the last result."""
    times = []
    for _ in range(repeats):
        start = cpu_seconds()
        result = work()
        times.append(cpu_seconds() - start)
    return sorted(times)[repeats // 2], result


@dataclass
class Usage:
    wall: float
    cpu: float
    megabytes: float
    job_megabytes: float


def watch(command: list, folder: Path, succeeds: bool = True) -> Usage:
    """Run a command. Its memory is that of its own process, and a job's includes Stan's."""
    # Watching memory costs CPU too, which is not the command's.
    start, cpu = time.perf_counter(), cpu_seconds(own=False)
    own = job = 0
    with (folder / "printed.txt").open("w") as printed:
        process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=printed, stderr=printed)
        while process.poll() is None:
            with suppress(psutil.Error):
                own = max(own, process.memory_info().rss)
                for child in process.children():
                    family = [child, *child.children(recursive=True)]
                    # Until it starts its own program, a forked child shares its parent's pages.
                    programs = {member.exe(): member.memory_info().rss for member in family}
                    job = max(job, sum(programs.values()))
            time.sleep(0.05)
    if (process.returncode == 0) != succeeds:
        sys.exit((folder / "printed.txt").read_text())
    return Usage(time.perf_counter() - start, cpu_seconds(own=False) - cpu, own / 1e6, job / 1e6)


@contextmanager
def checkouts(commits: list[str]) -> Iterator[dict[str, Path]]:
    """The files of earlier commits, and lastly of this checkout."""
    with TemporaryDirectory() as name:
        folders = {commit: Path(name, str(i)) for i, commit in enumerate(commits)}
        for commit, folder in folders.items():
            folder.mkdir()
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield folders | {"this checkout": ROOT}


def using(checkout: Path, work: Callable[[], dict]) -> dict:
    """Do some work whose new processes import crossbf from a checkout."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPATH"] = str(checkout / "src")
    return work()


def rstan(program: Path, data: dict, **job: object) -> pd.DataFrame:
    """Fit a Stan program in rstan, and bridge it there."""
    return run_r("rstan_bridge.R", program=str(program), data=data, **job)


def run_r(script: str, **job: object) -> pd.DataFrame:
    """Run an R script in its own environment, which is created on first use."""
    manager = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    prefix = HERE / ".conda"
    # The active environment's compiler flags and libraries must not leak in.
    clean = {"HOME": os.environ["HOME"], "PATH": os.defpath, "OPENBLAS_NUM_THREADS": "1"}
    clean["R_MAKEVARS_USER"] = str(HERE / "Makevars")
    if not prefix.exists():
        create = [manager, "env", "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run([*create, "--file", HERE / "environment.yml"], check=True)
    with TemporaryDirectory() as folder:
        request, answer = Path(folder) / "job.json", Path(folder) / "result.json"
        request.write_text(json.dumps(job))
        command = [manager, "run", "--prefix", prefix, "Rscript", HERE / script]
        subprocess.run([*command, request, answer], env=clean, check=True)
        return pd.read_json(answer, precise_float=True)


def example_data(name: str) -> dict:
    return json.loads((ROOT / "example-data" / f"{name}.json").read_text())


def show(title: str, rows: list[dict]) -> None:
    def text(value: object) -> object:
        return f"{float(f'{value:.3g}'):,g}" if isinstance(value, float) else value

    cells = [{name: text(value) for name, value in row.items()} for row in rows]
    print(f"\n{title}\n\n{tabulate(cells, 'keys', 'github', disable_numparse=True)}", flush=True)
