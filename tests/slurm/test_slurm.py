import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from datasets import ROOT, SIMULATE
from runs import LARGER_WORKFLOW, Folder, wait_for

pytestmark = [pytest.mark.slurm, pytest.mark.stan, pytest.mark.xdist_group("slurm")]

SCRIPT = Path(__file__).with_name("private_slurm.sh")
ANALYSES = {"a": {"test": "ttest", "simulate": SIMULATE, "routes": ["bridge"]}}
MEANS = {"drug": {"pre": 0, "post": 1}, "placebo": {"pre": 0, "post": 0}}
DESIGN = {"between": "group", "within": "time", "replicates": 6}
DESIGN["simulate"] = {"n": 10, "correlation": 0.5, "means": MEANS}
SWEEP = {"seeds": 9, "block_size": 3}
ON_SLURM = ("--profile", "profiles/slurm", "--jobs", 2)


@pytest.fixture(scope="module")
def slurm():
    """The words that run a command where it can reach the private Slurm."""
    state = tempfile.mkdtemp(prefix="crossbf-slurm-", dir="/tmp")
    try:
        subprocess.run([SCRIPT, "start", state], check=True)
        yield (str(SCRIPT), "exec", state)
    finally:
        subprocess.run([SCRIPT, "stop", state])
        shutil.rmtree(state)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("local"))
    folder.configure(ANALYSES | {"d": DESIGN}, seeds=SWEEP["seeds"])
    folder.run()
    return folder


@pytest.fixture
def started(slurm, tmp_path, request):
    """A run on Slurm that is under way."""
    # A MinJobAge of 0, for "never forget", misleads the plugin. This Slurm is too old to take it.
    (tmp_path / "bin").mkdir()
    shim = f'{shutil.which("scontrol")} "$@" | sed "s/^MinJobAge.*/MinJobAge = 0 sec/"'
    (tmp_path / "bin/scontrol").write_text(f"#!/bin/sh\n{shim}\n")
    (tmp_path / "bin/scontrol").chmod(0o755)
    environment = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    folder = Folder(tmp_path, environment, (*slurm, sys.executable, "-m", "crossbf"))
    folder.configure(ANALYSES | getattr(request, "param", {}), **SWEEP)
    process = folder.start(*ON_SLURM)
    yield folder, process
    process.kill()
    process.wait()


def queue(slurm, *flags):
    command = [*slurm, "squeue", "--noheader", "--format=%i", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def assert_same_tables(folder, local):
    for name in ("a/estimates.csv", "a/summary.csv", "a/posterior.csv"):
        assert folder.result(name).read_bytes() == local.result(name).read_bytes()


def test_a_cancelled_job_is_retried_and_the_tables_match_a_local_run(slurm, local, started):
    folder, process = started
    victim = wait_for(lambda: queue(slurm, "--states=RUNNING"))[0]
    # The nodes read the Snakefile again, and must not plan again.
    folder.configure({"a": ANALYSES["a"] | {"scale": 3}}, **SWEEP)
    subprocess.run([*slurm, "scancel", victim], check=True)
    assert process.wait(timeout=600) == 0, (folder.path / "printed.txt").read_text()
    assert_same_tables(folder, local)

    # Three blocks and one retry, which asked for twice the memory.
    memory = queue(slurm, "--states=all", "--format=%m")[-4:]
    assert len(memory) == 4
    assert len(set(memory)) == 2
    assert queue(slurm, "--states=CANCELLED") == [victim]


@pytest.mark.parametrize("started", [{"d": DESIGN}], indirect=True, ids=["with replicates"])
def test_a_killed_run_resumes_without_refitting(slurm, local, started):
    folder, process = started
    wait_for(lambda: folder.block_times("a"))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    # Jobs that were already submitted outlive the run, and their work counts.
    wait_for(lambda: not queue(slurm))
    finished = folder.block_times("a") | folder.block_times("d")
    assert 0 < len(finished) < 5

    folder.run(*ON_SLURM)
    assert finished.items() <= (folder.block_times("a") | folder.block_times("d")).items()
    assert_same_tables(folder, local)
    assert folder.published()["d/replicates.csv"] == local.published()["d/replicates.csv"]
    assert any("fit_design_block" in job for job in queue(slurm, "--states=all", "--format=%k"))


def test_the_manuals_command_asks_for_its_resources(slurm, tmp_path):
    page = (ROOT / "docs/cluster.md").read_text().replace("\\\n", "")
    (flags,) = re.findall(r"\./run my\.yaml (.*--set-resources.*)", page)
    folder = Folder(tmp_path, launcher=(*slurm, sys.executable, "-m", "crossbf"))
    folder.configure(ANALYSES, seeds=1).run(*shlex.split(flags))
    assert folder.verdicts("a")["bridge"] == "agrees"
    assert "8000M|5:00:00" in queue(slurm, "--states=all", "--format=%m|%l")


def test_the_manuals_larger_workflow_follows_its_raw_data(slurm, tmp_path):
    recall = {"data": "clean.csv", "response": "Score", "between": "Rate", "routes": ["bridge"]}
    folder = Folder(tmp_path, launcher=(*slurm, sys.executable, "-m", "crossbf"))
    folder.configure({"recall": recall}, seeds=1)
    (tmp_path / "Snakefile").write_text(LARGER_WORKFLOW)
    raw, tables = (ROOT / "config/recall.csv").read_text() + "pilot,99\n", set()
    for text in (raw, raw.replace("1 s,22", "1 s,12")):
        (tmp_path / "raw.csv").write_text(text)
        folder.run("--snakefile", "Snakefile", *ON_SLURM)
        assert folder.verdicts("recall")["bridge"] == "agrees"
        tables.add(table := (tmp_path / "paper/tests.csv").read_bytes())
        assert table == folder.published()["recall/tests.csv"]
    assert len(tables) == 2
    submitted = " ".join(queue(slurm, "--states=all", "--format=%k"))
    assert all(rule in submitted for rule in ("drop_pilots", "table_for_paper"))
