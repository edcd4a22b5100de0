"""Snakemake's own commands do what its users expect."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT
from runs import ONE_WAY, OWN_RULE, Folder

from crossbf import CrossbfError

SWEPT = ONE_WAY | {"routes": ["bridge"]}
EXACT = ONE_WAY | {"routes": ["exact"]}
pytestmark = [
    pytest.mark.stan,
    pytest.mark.xdist_group("anova"),
    pytest.mark.usefixtures("blank_figures"),
]


def edges(graph):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    return {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}


@pytest.mark.r
def test_the_manuals_rule_graph_is_the_demos(tmp_path):
    (tmp_path / "config.yaml").write_text("seeds: 50")
    found = edges(Folder(tmp_path).run_here("--until", "plan_fits").run_here("--rulegraph").printed)
    drawn = re.findall(r"<title>(\d+)&#45;&gt;(\d+)<", svg := (ROOT / "docs/rules.svg").read_text())
    names = dict(re.findall(r"<title>(\d+)</title>.*?>(\w+)</text>", svg, re.DOTALL))
    assert found == {(names[a], names[b]) for a, b in drawn}
    assert {("compile_model", "fit_models"), ("fit_models", "bridge_sample")} < found


def test_a_file_as_the_target_builds_only_what_it_needs(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT, "b": SWEPT})
    folder.run_here("results/a/models.csv")
    assert folder.ran == ["simulate_data", "integrate_exactly", "publish_file"]
    folder.run_here("results/a/histogram.png")
    assert {"a/histogram.png", "a/models.csv"} < folder.published().keys()
    assert {path.name for path in folder.result("").iterdir()} == {"a", "_run"}
    assert folder.run_here("results/a/histogram.png").ran == []
    with pytest.raises(CrossbfError, match=r"has no file modles\.csv\. Did you mean 'models"):
        folder.run_here("results/a/modles.csv")
    folder.run_here("results/a/report.html")
    assert "BF10 = 15.58" in folder.page("a")


def test_a_new_file_never_lies_beside_outdated_ones(tmp_path):
    folder = Folder(tmp_path).configure({"a": EXACT, "b": EXACT}).run_here()
    other = {name for name in folder.published() if name.startswith("b/")}
    folder.configure({"a": EXACT | {"effects": "fixed"}, "b": EXACT})
    folder.run_here("results/a/summary.csv")
    assert folder.exact("a") != folder.exact("b")
    new = {"a/summary.csv", "a/estimates.csv", "a/provenance.json"}
    assert folder.published().keys() == other | new
    assert folder.run_here().ran == ["write_report"]


def test_until_stops_after_a_rule_and_its_work_is_kept(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT}, block_size=1)
    folder.run_here("--until", "fit_models")
    assert len(list(folder.result("a/work").glob("fit_models-*/draws/seed-?/M?.npz"))) == 4
    assert (folder.block_times("a"), folder.published()) == ({}, {})
    assert "fit_models" not in folder.run_here().ran
    assert folder.verdicts("a")["bridge"] == "agrees"


def test_a_forced_rule_reruns_with_what_follows_it(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT}).run_here()
    before, after = folder.published(), ["aggregate_estimates", "plot_histogram", "write_report"]
    assert folder.run_here("--forcerun", "plot_histogram").ran == after[1:]
    assert folder.run_here("--forcerun", "integrate_exactly").ran == ["integrate_exactly", *after]
    refitted = folder.run_here("--forcerun", "fit_models").ran
    assert refitted == ["fit_models", "bridge_sample", *after]
    assert set(folder.run_here("--forceall").ran) > {"simulate_data", "compile_model", *refitted}
    assert folder.published()["a/estimates.csv"] == before["a/estimates.csv"]
    assert "rule write_report" in folder.run_here("--verbose", "-R", "write_report").printed


def test_with_kept_draws_another_proposal_is_bridged_without_fitting(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT}, keep_draws=True).run_here()
    before = folder.table("a/estimates.csv")["log_bf10"]
    folder.configure({"a": SWEPT | {"proposal": "normal"}}, keep_draws=True).run_here()
    assert "bridge_sample" in folder.ran
    assert "fit_models" not in folder.ran
    assert 0 < np.abs(folder.table("a/estimates.csv")["log_bf10"] - before).max() < 0.2
    assert folder.result("a/draws/seed-2/M0-chain-4.csv").exists()


@pytest.mark.parametrize("others", [{}, {"broken": SWEPT | {"simulate": {"means": [0], "n": 1}}}])
def test_draws_do_not_pile_up_even_beside_a_failed_analysis(tmp_path, others):
    folder = Folder(tmp_path).configure({"a": SWEPT} | others, seeds=4, block_size=1)

    def count(rule):
        with (tmp_path / "counts").open("a") as file:
            print(len(list(folder.result("a").rglob("seed-*"))), file=file)

    folder._fork((), before=count)
    assert folder.ran.count("bridge_sample") == 4
    assert max(map(int, (tmp_path / "counts").read_text().split())) == 1
    assert not list(folder.result("a").rglob("seed-*"))


def test_the_manuals_own_rule_gets_the_current_estimates(tmp_path):
    (tmp_path / "mine.smk").write_text(OWN_RULE)
    folder = Folder(tmp_path)
    for seeds in (2, 3):
        folder.configure({"simulated": SWEPT}, seeds=seeds).run("--snakefile", "mine.smk")
        assert pd.read_csv(tmp_path / "spread/simulated.csv")["count"].tolist() == [seeds]


def test_a_dry_run_changes_nothing_and_names_a_damaged_job(tmp_path):
    folder = Folder(tmp_path).configure({"a": EXACT})
    assert folder.run_here("--dry-run").on_disk().keys() == {"config.yaml"}
    (estimates,) = folder.run_here().result("a/work").glob("integrate_exactly-*/estimates.csv")
    estimates.write_text("edited")
    before = folder.on_disk()
    assert "rule integrate_exactly" in folder.run_here("--dry-run").printed
    assert folder.on_disk() == before
    assert folder.run_here().ran[0] == "integrate_exactly"


def test_touch_runs_nothing_and_makes_no_old_result_current(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT})
    assert folder.run_here("--touch").published() == {}
    before = folder.run_here().published()
    folder.configure({"a": SWEPT | {"effects": "fixed"}})
    for flags in (["--touch"], ["--touch", "--forceall"]):
        assert (folder.run_here(*flags).ran, folder.published()) == ([], before)
        assert "BF10" not in folder.printed
    assert "fit_models" in folder.run_here().ran


def test_delete_all_output_leaves_only_the_users_files(tmp_path):
    folder = Folder(tmp_path).configure({"a": SWEPT}, keep_draws=True).run_here()
    before = folder.published()
    folder.result("a/notes.csv").write_text("mine")
    assert folder.run_here("--delete-all-output").published() == {"a/notes.csv": b"mine"}
    assert not list(folder.result("").rglob("estimates.csv"))
    assert folder.run_here().published()["a/estimates.csv"] == before["a/estimates.csv"]


def test_a_json_target_in_another_folder_is_no_config(tmp_path):
    Folder(tmp_path).configure({"a": EXACT}).run_here("--output", "o", "o/a/provenance.json")
    assert (tmp_path / "o/a/provenance.json").exists()


def test_folders_of_the_user_change_no_profile(tmp_path):
    (tmp_path / "default").mkdir()
    (tmp_path / "profiles/default").mkdir(parents=True)
    (tmp_path / "profiles/default/config.yaml").write_text("dry-run: true")
    assert "report.html" in Folder(tmp_path).configure({"a": EXACT}).run_here().published()


def test_a_python_whose_path_has_a_space(tmp_path):
    (tmp_path / "my env").symlink_to(sys.prefix)
    folder = Folder(tmp_path, launcher=(tmp_path / "my env/bin/python", "-m", "crossbf"))
    assert "BF10 = 15.58" in folder.configure({"a": EXACT}).run("--output", "my results")
