"""Many analyses without an audit share jobs, and nothing else about them changes."""

import shutil

import pytest
from runs import Folder

from crossbf import InputError


def analyses(count):
    return {
        f"a{i}": {
            "test": "ttest",
            "routes": ["exact"],
            "simulate": {"n": 9, "effect": 1, "seed": i},
        }
        for i in range(count)
    }


def work_of(folder, name):
    work = folder.result(f"{name}/work")
    return {file.relative_to(work): file.read_bytes() for file in work.glob("*-*/**/?*.*")}


def without_records(files):
    return {name: content for name, content in files.items() if name.name != "job.json"}


def test_a_batch_leaves_the_files_that_each_rule_would(tmp_path):
    together = Folder(tmp_path / "together").configure(analyses(4)).run_here()
    assert together.ran == ["analyse_batch", "write_report"]
    apart = Folder(tmp_path / "apart").configure(analyses(4)).run_here("results/a2/summary.csv")
    assert apart.ran == [
        "simulate_data",
        "integrate_exactly",
        "aggregate_estimates",
        "publish_file",
    ]
    assert work_of(together, "a2").keys() == work_of(apart, "a2").keys()
    assert without_records(work_of(together, "a2")) == without_records(work_of(apart, "a2"))

    assert together.run_here().ran == []
    shutil.rmtree(together.result("a1"))
    assert together.run_here().ran[0] == "simulate_data"


def test_a_failure_in_a_batch_is_named_and_leaves_the_others_complete(tmp_path, blank_figures):
    (tmp_path / "bad.csv").write_text("g,y\na,1\na,1\nb,1\n")
    bad = {"bad": {"data": "bad.csv", "response": "y", "between": "g", "routes": ["exact"]}}
    folder = Folder(tmp_path).configure(bad | analyses(4))
    with pytest.raises(InputError, match=r"Analysis 'bad' failed. .* is constant"):
        folder.run_here()
    assert folder.ran == ["analyse_batch"]
    found = folder.table("summary.csv").set_index("analysis")["log_bf10"]
    assert found.isna().to_dict() == {name: name == "bad" for name in bad | analyses(4)}


def test_the_mark_of_an_earlier_batch_skips_no_later_one(tmp_path, blank_figures):
    folder = Folder(tmp_path).configure(analyses(4)).run_here(jobs=1)
    assert folder.result("_run/work/analyse_batch-0.done").exists()
    folder.configure(analyses(8)).run_here()
    assert folder.ran == ["analyse_batch", "write_report"]
    assert folder.table("summary.csv")["log_bf10"].count() == 8
