"""A result always belongs to its inputs."""

import hashlib
import json
import math
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyreadstat
import pytest
from datasets import ROOT, SIMULATED
from runs import Folder

from crossbf import CrossbfError
from crossbf.analyses.keys.table import TableSettings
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
    copy.configure({"a": FILE | {"effects": "random"}}).run("results/summary.csv")
    assert (folder.exact("a"), copy.exact("a")) == pytest.approx((FIXED, RANDOM), abs=1e-8)
    assert f"BF01 = {math.exp(-RANDOM):.2f}" in copy.page()


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_what_a_change_reruns(folder):
    folder.configure({"a": SWEPT}, block_size=2).run_here()
    judged = {"aggregate_estimates", "plot_histogram", "write_report"}
    exact = {"integrate_exactly", *judged}
    refit = {"fit_models", "bridge_sample", *judged}
    assert folder.configure({"a": SWEPT}, block_size=2, seeds=3).to_do() == refit
    folder.run_here()
    assert folder.ran.count("fit_models") == 1
    assert folder.configure({"a": SWEPT | {"proposal": "normal"}}).to_do() == refit
    assert folder.configure({"a": SWEPT | {"scale": 0.6}}).to_do() == refit | exact

    folder.configure({"a": SWEPT})
    for text, expected in {
        "Title\n\n" + RECALL.replace(",", ";"): exact,
        RECALL.replace("1 s,22", "1 s,23"): refit | exact,
        RECALL.replace("1 s", "1 second"): exact,
    }.items():
        (folder.path / "d.csv").write_text(text)
        assert folder.to_do() == expected

    (folder.path / "d.csv").write_text(RECALL.replace("Rate", "Pace"))
    folder.configure({"a": SWEPT | {"between": "Pace"}}).run_here()
    assert "fit_models" not in folder.ran
    assert set(folder.table("a/estimates.csv")["model"]) == {"Pace"}


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_a_new_cmdstan_refits_and_provenance_names_what_computed_each_result(folder, monkeypatch):
    folder.configure({"a": SWEPT}).run_here()
    installed = folder.provenance()["versions"]
    monkeypatch.setattr("numpy.__version__", "2.99.0")
    folder.configure({"a": SWEPT}, seeds=3, block_size=2).run_here()
    by_rule = folder.provenance("a")["computed_with"]["a"]
    assert [own["numpy"] for own in by_rule["bridge_sample"]] == [installed["numpy"], "2.99.0"]
    assert [own["numpy"] for own in by_rule["integrate_exactly"]] == [installed["numpy"]]
    assert by_rule["bridge_sample"][0]["CmdStan"] == installed["CmdStan"]

    # Where there is no Stan at all, as on a laptop, the cluster's fits still count.
    before = tables(folder)
    with monkeypatch.context() as patch:
        patch.setattr("crossbf.backends.tools.cmdstan_folder", lambda: None)
        assert tables(folder.run_here()) == before
    monkeypatch.setattr("crossbf.backends.tools.cmdstan_version", lambda: (2, 99, 0))
    assert {"compile_model", "fit_models"} <= folder.to_do()


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_a_smaller_run_keeps_the_larger_ones_fits(folder):
    folder.configure({"a": SWEPT}, seeds=3, block_size=1).run_here()
    folder.configure({"a": SWEPT}, seeds=1, block_size=1).run_here()
    folder.configure({"a": FILE}).run_here()
    assert "fit_models" not in folder.configure({"a": SWEPT}, seeds=3, block_size=1).to_do()


@pytest.mark.stan
def test_fits_of_other_stan_data_are_never_pooled(tmp_path):
    program = str(ROOT / "src/crossbf/backends/programs/classic_m0.stan")
    data = {"m0": "m0.json", "m1": "m1.json"}
    settings = {"test": "stan", "m0": program, "m1": program, "data": data, "vouch": ["same_data"]}
    folder = Folder(tmp_path).configure({"a": settings}, block_size=1).path
    (folder / "m0.json").write_text(json.dumps({"n": 48, "y": SIMULATED.ravel().tolist()}))
    for multiple, jobs in ((2, None), (3, 3), (4, None)):
        y = (multiple * SIMULATED).ravel().tolist()
        (folder / "m1.json").write_text(json.dumps({"n": 48, "y": y}))
        Folder(folder).run_here(jobs=jobs)
    # Multiplying 48 values by 4 divides their density by 4 ** 48.
    found = Folder(folder).table("a/estimates.csv")["log_bf10"]
    assert found.tolist() == pytest.approx([-48 * 1.3862944] * 2, abs=0.01)


def edit_before(rule):
    def edit(starting):
        if starting == rule:
            Path("d.csv").write_text(RECALL.replace("1 s,22", "1 s,21"))

    return edit


def test_a_file_counts_as_it_was_when_it_was_read(folder):
    folder.run_here(before=edit_before("integrate_exactly"))
    assert folder.exact("a") == pytest.approx(FIXED, abs=1e-8)
    recorded = folder.provenance()["data_sha256"]["a"]
    assert recorded["d.csv"] == hashlib.sha256(RECALL.encode()).hexdigest()
    assert "integrate_exactly" in folder.to_do()


def test_a_job_checks_its_code_and_what_it_reads(folder, monkeypatch):
    def change_the_code(rule):
        sys.modules["crossbf.study.jobs"].package_fingerprint = lambda: "another"

    with pytest.raises(CrossbfError, match="code changed during the run"):
        folder.run_here(before=change_the_code)
    load, edit = TableSettings.load, edit_before("reading")
    with monkeypatch.context() as patch:
        patch.setattr(TableSettings, "load", lambda self: edit("reading") or load(self))
        with pytest.raises(CrossbfError, match=r"d\.csv changed during the run"):
            folder.run_here()
    with pytest.raises(CrossbfError, match="is not of this config"):
        folder.run_here(f"results/a/work/integrate_exactly-{'0' * 16}/estimates.csv")


def test_results_from_a_clock_that_is_ahead_do_not_pass_for_current(folder):
    folder.run_here()
    for name in folder.published():
        os.utime(folder.result(name), (4e9, 4e9))
    folder.configure({"a": FILE | {"effects": "random"}}).run_here()
    assert folder.exact("a") == pytest.approx(RANDOM, abs=1e-8)


@pytest.mark.parametrize(
    ("old", "same", "other"),
    [
        (
            "model { x ~ normal(0, 1); }",
            "// Why\nmodel {\n  x ~ normal(0,1); /* a\nb */\n}",
            "model { x ~ normal(0, 1.5); }",
        ),
        ('print("//"); x = 1;', 'print("//");\nx = 1;', 'print("//"); x = 2;'),
    ],
)
def test_comments_and_layout_are_no_part_of_a_program(tmp_path, old, same, other):
    def of(text):
        (tmp_path / "a.stan").write_text(text)
        return fingerprints.program_fingerprint([tmp_path / "a.stan"])

    assert of(same) == of(old) != of(other)


def test_a_file_that_arrives_after_the_start_is_in_the_key(folder):
    (raw := folder.path / "raw").mkdir()
    (raw / "1.csv").write_text(RECALL)

    def arrive(rule):
        if rule == "read_data":
            (raw / "2.csv").write_text("Rate,Score\n" + "5 s,40\n5 s,43\n5 s,38\n")

    folder.configure(
        {"a": FILE | {"data": "raw/*.csv", "errors": "classical", "independent": True}}
    )
    assert folder.run_here(before=arrive).exact("a") > FIXED + 1
    assert "raw/2.csv" in folder.provenance()["data_sha256"]["a"]
    (raw / "2.csv").unlink()
    assert folder.run_here().exact("a") == pytest.approx(FIXED, abs=1e-8)


def test_a_sas_catalogue_is_an_input(folder, monkeypatch):
    """No library writes a catalogue, so its reader is given the labels as JSON."""
    frame = pd.read_csv(folder.path / "d.csv")
    frame["Rate"] = frame["Rate"].str[0].astype(float)
    pyreadstat.write_xport(frame, str(folder.path / "d.xpt"), variable_format={"Rate": "RATE"})
    read = pyreadstat.read_xport

    def with_format(*arguments, **options):
        frame, meta = read(*arguments, **options)
        meta.variable_to_label = {"Rate": "RATE"}
        return frame, meta

    def read_catalogue(path, **_):
        labels = dict(zip((1.0, 2.0, 5.0), json.loads(Path(path).read_text()), strict=True))
        return None, SimpleNamespace(value_labels={"RATE": labels})

    monkeypatch.setattr(pyreadstat, "read_xport", with_format)
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", read_catalogue)
    folder.configure({"a": FILE | {"data": "d.xpt"}}).run_here()
    for labels in (["fast", "even", "slow"], ["quick", "even", "slow"]):
        (folder.path / "formats.sas7bcat").write_text(json.dumps(labels))
        os.utime(folder.path / "formats.sas7bcat", (0, 0))
        assert set(folder.run_here().table("a/data.csv")["Rate"]) == set(labels)


def test_without_its_work_a_folder_still_follows_its_config(folder):
    shutil.rmtree(folder.run_here().result("a/work"))
    folder.configure({"a": FILE | {"effects": "random"}}).run_here()
    assert folder.exact("a") == pytest.approx(RANDOM, abs=1e-8)


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_a_resumed_run_has_the_provenance_of_an_unbroken_one(folder):
    whole = copied(folder.configure({"a": SWEPT}), "whole").run_here()
    folder.run_here(jobs=whole.ran.index("aggregate_estimates"))
    assert "fit_models" not in folder.run_here().ran
    assert "fit_models" in folder.provenance()["computed_with"]["a"]
    assert folder.provenance()["computed_with"] == whole.provenance()["computed_with"]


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
            if ".staging" in path.parts and ".staging" not in target.parts and next(moves, -1) < 0:
                os.kill(os.getppid(), signal.SIGKILL)
                os.kill(os.getpid(), signal.SIGKILL)
            return move(path, target)

        with monkeypatch.context() as patch:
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
                folder.run_here(jobs=rng.randrange(7))
            elif action == "kill":
                kill_while_publishing()
            elif action == "copy":
                folder = copied(folder, f"copy{rng.random()}")
            elif action == "delete":
                rng.choice(files).unlink()
            elif work := [file for file in files if "work" in file.parent.parts[:-1]]:
                rng.choice(work).write_bytes(b"cut short")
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


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize("archive", ["version2.zip", "version2-4afce1c.zip"])
def test_a_folder_of_format_version_2_is_taken_up(tmp_path, archive):
    # As commits 9b003d5 and 4afce1c wrote it for two configs, with blank figures.
    shutil.unpack_archive(Path(__file__).with_name(archive), tmp_path)
    folder, before = Folder(tmp_path), Folder(tmp_path).published()
    after = folder.run_here().published()
    assert before.keys() <= after.keys()
    for name, content in before.items():
        if name.startswith("earlier/") or name.endswith("data.csv"):
            assert after[name] == content
        elif name == "recall/tests.csv":  # it has gained columns
            assert after[name].startswith(content.splitlines()[0])
        elif name.endswith(".csv") and "draws/" not in name:
            assert after[name].splitlines()[0] == content.splitlines()[0]
    assert folder.exact("recall") == pytest.approx(RANDOM, abs=1e-8)
    assert "leaves out earlier" in after["report.html"].decode()
    assert not list(folder.result("recall").rglob("*.zip"))
    assert not list(folder.result("recall").rglob("read_data-*"))


@pytest.mark.parametrize("archive", ["version1.zip", "version2.zip", "version2-4afce1c.zip"])
def test_an_earlier_releases_results_are_kept_when_their_analysis_now_stops(tmp_path, archive):
    shutil.unpack_archive(Path(__file__).with_name(archive), tmp_path)
    folder, good = Folder(tmp_path), FILE | {"data": "recall.csv"}
    before = {n: content for n, content in folder.published().items() if n.startswith("recall/")}
    stopped = good | {"response": "Scroe"}
    with pytest.raises(CrossbfError, match="was changed, so its results may be outdated"):
        folder.configure({"recall": stopped}).run_here()
    with pytest.raises(CrossbfError, match="now outdated, are in results/_outdated/recall"):
        folder.configure({"recall": stopped, "good": good}).run_here()
    (kept,) = folder.result("_outdated/recall").iterdir()
    for name, content in before.items():
        assert (kept / name.removeprefix("recall/")).read_bytes() == content
    assert "recall/models.csv" in before.keys() - folder.published().keys()
