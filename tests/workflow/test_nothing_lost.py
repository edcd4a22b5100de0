"""A run never destroys anything."""

import json
import os
import signal

import pytest
from datasets import ROOT
from filelock import FileLock
from runs import ONE_WAY, Folder, wait_for

from crossbf import InputError

FILE = {"data": "d.csv", "response": "Score", "between": "Rate", "routes": ["exact"]}
EXACT = ONE_WAY | {"routes": ["exact"]}
pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "d.csv").write_bytes((ROOT / "config/recall.csv").read_bytes())
    return Folder(tmp_path).configure({"a": FILE})


@pytest.mark.parametrize(
    "name", ["summary.csv", "report.html", "provenance.json", "a/data.csv", "a/posterior.png", "a"]
)
def test_a_users_file_stops_the_run(folder, name):
    folder.result(name).parent.mkdir(parents=True)
    folder.result(name).write_text("mine")
    with pytest.raises(InputError, match=f"would replace results/{name}, which .* --output"):
        folder.run_here()
    assert folder.published() == {name: b"mine"}


def test_a_result_that_was_edited_is_the_users(folder):
    folder.run_here().result("a/summary.csv").write_text("with my notes")
    assert "would replace results/a/summary.csv" in folder.run(succeeds=False)
    folder.run("--config", "seeds=3", "--output", "my other folder")
    assert folder.result("a/summary.csv").read_text() == "with my notes"
    record = json.loads((folder.path / "my other folder/provenance.json").read_text())
    assert record["config"]["seeds"] == 3


def test_a_file_that_appears_during_the_run_is_kept(folder):
    def write(rule):
        if rule == "write_report":
            folder.result("a/data.csv").write_text("mine")

    with pytest.raises(InputError, match=r"would replace results/a/data\.csv"):
        folder.run_here(before=write)
    assert folder.published() == {"a/data.csv": b"mine"}


def test_a_users_folder_among_the_work_is_not_taken_for_a_damaged_job(folder):
    notes = folder.result("a/work/my-notes/today.txt")
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    folder.run_here()
    assert notes.read_text() == "mine"


def test_an_input_among_the_results_is_refused(folder):
    folder.run_here().configure({"a": FILE | {"data": "results/../results/a/data.csv"}})
    with pytest.raises(InputError, match="Copy the file out of results"):
        folder.run_here()


def test_an_absent_file_or_a_slip_in_the_config_touches_nothing(folder):
    before = folder.configure({"a": FILE, "b": EXACT}).run_here().published()
    (folder.path / "d.csv").rename(folder.path / "away.csv")
    assert "d.csv: There is no such file.\nNothing in results" in folder.run(succeeds=False)
    (folder.path / "away.csv").rename(folder.path / "d.csv")
    assert folder.to_do() == set()
    with pytest.raises(InputError, match="Did you mean 'Score'"):
        folder.configure({"a": FILE | {"response": "Scroe"}}).run_here()
    assert folder.published() == before


def test_a_second_config_leaves_the_first_ones_folders_complete(folder):
    before = folder.run_here().published()
    printed = folder.configure({"b": EXACT}).run()
    after = folder.published()
    assert all(after[name] == content for name, content in before.items() if name[:2] == "a/")
    assert json.loads(after["a/provenance.json"])["config"]["analyses"]["a"]["data"] == "d.csv"
    assert "BF01 = 2.93" in folder.page("a")
    assert "This report leaves out a," in printed
    assert b"This report leaves out a," in after["report.html"]


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_ctrl_c_and_a_kill_keep_the_last_report_and_the_finished_blocks(folder):
    before = folder.run_here().published()
    folder.configure({"a": FILE | {"routes": ["bridge"]}}, seeds=5, block_size=1)
    finished = {}
    for stop in (signal.SIGINT, signal.SIGKILL):
        process = folder.start("--cores", 1)
        wait_for(lambda: len(folder.block_times("a")) > len(finished))  # noqa: B023
        wait_for(lambda: list(folder.result("a/work").glob(".*/draws")))  # a fit is under way
        os.killpg(process.pid, stop)
        process.wait()
        finished = folder.block_times("a")
        assert folder.published() == before
        if stop == signal.SIGINT:
            lines = (folder.path / "printed.txt").read_text().splitlines()
            assert (process.returncode, lines[-1][:8]) == (130, "Stopped.")
            assert all("done" in line or "profile" in line for line in lines[:-1] if line)
    folder.run()
    assert finished.items() <= folder.block_times("a").items()
    assert folder.table("a/estimates.csv")["seed"].tolist() == [1, 2, 3, 4, 5]


def test_a_lock_stands_only_while_its_owner_is_alive(folder):
    with FileLock(folder.result("_run/lock")):
        assert "Another run is writing to results" in folder.run(succeeds=False)
    folder.run_here(jobs=1)
    assert "a/summary.csv" in folder.run_here().published()
