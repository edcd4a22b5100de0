"""A result always belongs to its inputs."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path

import pytest
from datasets import ROOT, SIMULATED
from runs import Folder

from crossbf import CrossbfError
from crossbf.study.jobs import STEPS, run_job
from crossbf.study.store import fingerprints

RECALL = (ROOT / "config/recall.csv").read_text()
FILE = {"data": "d.csv", "response": "Score", "between": "Rate", "routes": ["exact"]}
SWEPT = FILE | {"routes": ["bridge"], "sampler": {"draws": 200, "warmup": 100}}
FIXED, RANDOM = -1.0757327357, -1.9060746299
pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "first").configure({"a": FILE})
    (folder.path / "d.csv").write_text(RECALL)
    return folder


def copied(folder, name):
    """As `cp -r *` does it: without hidden folders, and with new dates."""
    (target := folder.path.with_name(name)).mkdir()
    subprocess.run(f"cp -r * ../{name}", shell=True, cwd=folder.path, check=True)
    return Folder(target)


def tables(folder):
    return {name: content for name, content in folder.published().items() if name.endswith(".csv")}


def test_a_copied_folder_reruns_what_changed_and_nothing_else(folder):
    folder.run()
    copy = copied(folder, "copy")
    assert "Nothing to be done" in copy.run()
    copy.configure({"a": FILE | {"effects": "random"}}).run("results/a/summary.csv")
    assert (folder.exact("a"), copy.exact("a")) == pytest.approx((FIXED, RANDOM), abs=1e-8)
    assert "BF10 = 0.1487" in copy.result("report.html").read_text()


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_what_a_change_reruns(folder):
    folder.configure({"a": SWEPT}, block_size=2).run_here()
    judged = {"judge_routes", "plot_sweep"}
    exact = {"integrate", *judged}
    assert folder.configure({"a": SWEPT}, block_size=2, seeds=3).to_do() == {"fit_block", *judged}
    refit = {"fit_first_block", *judged}
    assert folder.configure({"a": SWEPT | {"proposal": "normal"}}).to_do() == refit
    assert folder.configure({"a": SWEPT | {"scale": 0.6}}).to_do() == refit | exact

    folder.configure({"a": SWEPT})
    for text, expected in {
        "Title\n\n" + RECALL.replace(",", ";"): set(),
        RECALL.replace("1 s", "1 second"): exact,
        RECALL.replace("1 s,22", "1 s,23"): refit | exact,
    }.items():
        (folder.path / "d.csv").write_text(text)
        assert folder.to_do() == expected


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_a_smaller_run_keeps_the_larger_ones_fits(folder):
    folder.configure({"a": SWEPT}, seeds=3, block_size=1).run_here()
    folder.configure({"a": SWEPT}, seeds=1, block_size=1).run_here()
    folder.configure({"a": FILE}).run_here()
    assert "fit_block" not in folder.configure({"a": SWEPT}, seeds=3, block_size=1).to_do()


@pytest.mark.stan
def test_fits_of_other_stan_data_are_never_pooled(tmp_path):
    program = str(ROOT / "src/crossbf/backends/programs/classic_m0.stan")
    data = {"m0": "m0.json", "m1": "m1.json"}
    settings = {"test": "stan", "m0": program, "m1": program, "data": data}
    folder = Folder(tmp_path).configure({"a": settings}, block_size=1).path
    (folder / "m0.json").write_text(json.dumps({"n": 48, "y": SIMULATED.ravel().tolist()}))
    for multiple, jobs in ((2, None), (3, 1), (4, None)):
        y = (multiple * SIMULATED).ravel().tolist()
        (folder / "m1.json").write_text(json.dumps({"n": 48, "y": y}))
        Folder(folder).run_here(jobs)
    # Multiplying 48 values by 4 divides their density by 4 ** 48.
    found = Folder(folder).table("a/estimates.csv")["log_bf10"]
    assert found.tolist() == pytest.approx([-48 * 1.3862944] * 2, abs=0.01)


def test_a_file_counts_as_it_was_when_it_was_read(folder, monkeypatch):
    def edit_then_run(job):
        Path("d.csv").write_text(RECALL.replace("1 s,22", "1 s,21"))
        run_job(job)

    monkeypatch.setattr("runs.run_job", edit_then_run)
    assert folder.run_here().exact("a") == pytest.approx(FIXED, abs=1e-8)
    recorded = json.loads(folder.result("provenance.json").read_text())["data_sha256"]["a"]
    assert recorded["d.csv"] == hashlib.sha256(RECALL.encode()).hexdigest()
    assert "integrate" in folder.to_do()


def test_a_job_checks_its_code_and_what_it_reads(folder):
    job = next(iter(folder.run_here(jobs=0).planned().jobs.values()))
    with chdir(folder.path):
        with pytest.raises(CrossbfError, match="code changed during the run"):
            run_job(replace(job, code=dict.fromkeys(job.code, "0")))
        os.rename(job.inputs[0], "other.zip")
        with pytest.raises(CrossbfError, match=r"other\.zip is damaged"):
            run_job(replace(job, needs={"table": ["other.zip"]}))


@pytest.mark.parametrize("module", sorted({module for module, _ in STEPS.values()}))
def test_a_steps_fingerprint_covers_every_module_that_it_loads(module):
    code = f"import sys, {module}; print(*(m.__file__ for n, m in sys.modules.items() if n[:8] == 'crossbf.'))"  # noqa: E501
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert len(loaded) > 10
    assert set(map(Path, loaded)) <= set(fingerprints.imported_files(module))


def test_fits_depend_on_no_exact_integral_and_a_missing_module_is_an_error():
    names = {file.stem for file in fingerprints.imported_files(STEPS["fit_block"][0])}
    assert {"sampler", "triangular", "fit"} <= names
    assert names.isdisjoint({"balanced", "jzs", "design", "style", "sheets"})
    with pytest.raises(LookupError):
        fingerprints.imported_files("crossbf.nothing")


def test_a_change_of_kind_leaves_no_old_file(folder):
    assert "a/models.csv" in folder.run_here().published()
    folder.result("a/notes.txt").write_text("mine")
    ttest = {"test": "ttest", "data": "d.csv", "response": "Score", "routes": ["exact"]}
    names = folder.configure({"a": ttest}).run_here().published().keys()
    assert names.isdisjoint({"a/models.csv", "a/effects.csv"})
    assert "a/notes.txt" in names


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize("seed", [1, 2])
def test_any_history_ends_in_the_tables_of_an_empty_folder(folder, seed, monkeypatch):
    rng, fresh = random.Random(seed), {}
    choices = {
        "data": [RECALL, RECALL.replace("1 s,22", "1 s,30")],
        "settings": [SWEPT, SWEPT | {"scale": 1}, FILE],
        "seeds": [1, 2],
    }
    state = dict.fromkeys(choices, 0)

    def write(folder):
        data, settings, seeds = (choices[key][i] for key, i in state.items())
        folder.configure({"a": settings}, seeds=seeds, block_size=1)
        (folder.path / "d.csv").write_text(data)
        os.utime(folder.path / "d.csv", (0, 0))
        return folder

    def kill_while_publishing():
        moves, move = iter(range(rng.randrange(12))), Path.replace

        def until_killed(path, target):
            if ".staging" in path.parts and next(moves, None) is None:
                raise KeyboardInterrupt
            return move(path, target)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", until_killed)
            folder.run_here()

    write(folder).run_here()
    for step in range(7):
        for action in rng.choices(["edit", "interrupt", "kill", "copy", "delete", "damage"], k=4):
            files = sorted(filter(Path.is_file, folder.result("").rglob("*")))
            if action == "edit":
                key = rng.choice(list(choices))
                state[key] = rng.randrange(len(choices[key]))
                write(folder)
            elif action == "interrupt":
                folder.run_here(jobs=rng.randrange(4))
            elif action == "kill":
                kill_while_publishing()
            elif action == "copy":
                folder = copied(folder, f"copy{rng.random()}")
            elif action == "delete":
                rng.choice(files).unlink()
            elif archives := [file for file in files if file.suffix == ".zip"]:
                rng.choice(archives).write_bytes(b"cut short")
        if (key := str(state)) not in fresh:
            fresh[key] = tables(write(Folder(folder.path.with_name(f"fresh{step}"))).run_here())
        assert tables(folder.run_here()) == fresh[key]


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_a_folder_of_format_version_1_is_brought_up_to_date(tmp_path):
    # As commit 5881256 wrote it for two configs, with figures, draws and the page cut short.
    shutil.unpack_archive(Path(__file__).with_name("version1.zip"), tmp_path)
    folder, before = Folder(tmp_path), Folder(tmp_path).published()
    mine = folder.result("recall/effects.csv")
    mine.write_text("my own table")
    with pytest.raises(CrossbfError, match=r"would replace results/recall/effects\.csv, which"):
        folder.run_here()
    mine.write_bytes(before["recall/effects.csv"])

    settings = {"data": "recall.csv", "response": "Score", "between": "Rate", "effects": "random"}
    after = folder.configure({"recall": settings}, seeds=1).run_here().published()
    assert folder.exact("recall") == pytest.approx(RANDOM, abs=1e-8)
    for name in before.keys() & after.keys():
        if name.startswith("earlier/"):
            assert after[name] == before[name]
        elif name.endswith(".csv"):
            assert after[name].splitlines()[0] == before[name].splitlines()[0]
    assert before.keys() <= after.keys()
    assert not folder.result("recall/work/blocks").exists()
    assert "leaves out earlier" in after["report.html"].decode()

    shutil.copy(tmp_path / "other.yaml", tmp_path / "config.yaml")
    assert folder.run_here().table("summary.csv")["analysis"].tolist() == ["earlier"]


def test_light_jobs_run_in_the_runs_own_process_and_can_be_forced(tmp_path):
    light = {"test": "ttest", "routes": ["exact"], "simulate": {"effect": 0.5, "n": 24, "seed": 1}}
    many = Folder(tmp_path).configure({f"a{i}": light for i in range(5)}).planned()
    many.expect(many.jobs.values())
    assert Counter(many.jobs[job].rule for job in many.own) == {"judge_routes": 5, "integrate": 3}

    folder = Folder(tmp_path).configure({"a": light}).run_here()  # whose figures are blank
    before = folder.published()
    folder.run("--forceall")
    after = folder.published()
    assert (before["a/data.png"][1:4], after["a/data.png"][1:4]) == (b"", b"PNG")
    assert after["a/summary.csv"] == before["a/summary.csv"]
