"""crossbf as a module of a larger workflow, with a rule before it and one after."""

import os
import random
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
from datasets import ROOT
from runs import LARGER_WORKFLOW, Folder

from crossbf import CrossbfError

RAW = (ROOT / "config/recall.csv").read_text() + "pilot,99\n"
CHANGED = RAW.replace("1 s,22", "1 s,12")
EXACT = {"data": "clean.csv", "response": "Score", "between": "Rate", "routes": ["exact"]}
SWEPT = EXACT | {"routes": ["bridge"]}
FIXED, RANDOM = -1.0757327357, -1.9060746299
MODULE = ("--snakefile", "Snakefile")
pytestmark = pytest.mark.usefixtures("blank_figures")


def study(path, snakefile=LARGER_WORKFLOW, **how):
    folder = Folder(path, **how).configure({"recall": EXACT})
    (path / "Snakefile").write_text(snakefile)
    (path / "raw.csv").write_text(RAW)
    return folder


def in_paper(folder):
    return pd.read_csv(folder.path / "paper/tests.csv")["log_bf10"][0]


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize("is_plain", [False, True], ids=["crossbf run", "snakemake"])
def test_a_change_of_the_raw_data_reaches_the_paper(tmp_path, is_plain):
    folder = study(tmp_path, is_plain=is_plain).configure({"recall": SWEPT}, block_size=2)
    assert "BF10 = 0.3410" in folder.run_here(*MODULE).printed
    assert in_paper(folder) == pytest.approx(FIXED, abs=1e-8)
    assert folder.provenance()["command"].startswith("snakemake --snakefile Snakefile")
    assert "Nothing to be done" in folder.run_here(*MODULE).printed

    folder.configure({"recall": SWEPT}, block_size=2, seeds=3).run_here(*MODULE)
    assert folder.ran.count("bayes_fit_models") == 1
    (tmp_path / "raw.csv").write_text(RAW + "pilot,98\n")
    assert set(folder.run_here(*MODULE).ran) - {"bayes_write_report"} == {"bayes_read_data"}

    (tmp_path / "raw.csv").write_text(CHANGED)
    assert in_paper(folder.run_here(*MODULE)) == folder.exact("recall") > FIXED + 0.1
    assert folder.verdicts("recall")["bridge"] == "agrees"
    assert "Nothing to be done" in folder.run_here(*MODULE).printed

    # A job that only Snakemake finds due must not hide the others that are.
    folder.configure({"recall": SWEPT}, block_size=2, seeds=2)
    folder.run_here(*MODULE, "--forcerun", "bayes_compile_model")
    assert folder.table("recall/estimates.csv")["seed"].tolist() == [1, 2]
    assert "bayes_fit_models" not in folder.ran


@pytest.mark.parametrize("is_plain", [False, True], ids=["crossbf run", "snakemake"])
def test_a_users_rule_sees_a_result_that_went_back_to_an_earlier_one(tmp_path, is_plain):
    folder = study(tmp_path, is_plain=is_plain).run_here("results/report.html", *MODULE)
    folder.configure({"recall": EXACT | {"effects": "random"}})
    assert in_paper(folder.run_here("paper/tests.csv", *MODULE)) == pytest.approx(RANDOM, abs=1e-8)
    folder.configure({"recall": EXACT}).run_here("results/report.html", *MODULE)
    assert in_paper(folder.run_here("paper/tests.csv", *MODULE)) == pytest.approx(FIXED, abs=1e-8)


BEHIND_A_CHECKPOINT = """
checkpoint choose:
    output: touch("chosen")

rule drop_pilots:
    input:
        lambda _: checkpoints.choose.get() and "raw.csv",
"""


def test_data_that_lie_behind_a_users_own_checkpoint(tmp_path):
    rule = '\nrule drop_pilots:\n    input:\n        "raw.csv",\n'
    assert rule in LARGER_WORKFLOW
    folder = study(tmp_path, LARGER_WORKFLOW.replace(rule, BEHIND_A_CHECKPOINT)).run_here(*MODULE)
    (tmp_path / "raw.csv").write_text(CHANGED)
    assert in_paper(folder.run_here(*MODULE)) == folder.exact("recall") > FIXED + 0.1


def test_a_failed_analysis_leaves_the_rest_whole_and_a_users_failure_shows(tmp_path):
    folder = study(tmp_path).configure({"recall": EXACT, "slip": EXACT | {"response": "Scroe"}})
    with pytest.raises(CrossbfError, match=r"Analysis 'slip' failed\. .*Did you mean 'Score'"):
        folder.run_here(*MODULE)
    assert in_paper(folder) == folder.exact("recall") == pytest.approx(FIXED, abs=1e-8)

    before = folder.configure({"recall": EXACT}).published()
    (tmp_path / "raw.csv").write_text("pilot\n")  # grep fails when it selects no line
    with pytest.raises(CrossbfError, match="grep -v pilot"):
        folder.run_here(*MODULE)
    assert folder.published() == before


def test_a_module_takes_its_own_config_and_pathvars_but_no_prefix(tmp_path):
    def snakefile(more):
        own = f"    config:\n        { ({'analyses': {'own': EXACT}}) }\n{more}"
        return LARGER_WORKFLOW.replace("    config:\n        config\n", own)

    folder = study(tmp_path, snakefile('    pathvars:\n        results="out"\n'))
    folder.run_here("bayes_all", *MODULE)
    assert pd.read_csv(tmp_path / "out/summary.csv")["analysis"].tolist() == ["own"]
    with pytest.raises(CrossbfError, match="prefix is not supported"):
        study(tmp_path, snakefile('    prefix:\n        "out"\n')).run_here(*MODULE)


class History:
    """A study under random changes. `recall` reads a rule's output, and `files` a pattern."""

    def __init__(self, path, seed, flags):
        self.rng, self.flags, self.folder = random.Random(seed), flags, study(path / "first")
        self.state = dict.fromkeys(("raw", "file", "more", "effects", "seeds"), 0)
        self.write(self.folder)

    def write(self, folder):
        state, files = self.state, folder.path / "files"
        pattern = SWEPT | {"data": "files/*.csv", "independent": True}
        pattern["sampler"] = {"chains": 2, "draws": 200, "warmup": 100}
        recall = EXACT | {"effects": ["fixed", "random"][state["effects"]]}
        folder.configure(
            {"recall": recall, "files": pattern}, seeds=1 + state["seeds"], block_size=1
        )
        if (raw := folder.path / "raw.csv").read_text() != (text := [RAW, CHANGED][state["raw"]]):
            raw.write_text(text)
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir()
        (files / "1.csv").write_text([RAW, CHANGED][state["file"]].removesuffix("pilot,99\n"))
        if state["more"]:
            (files / "2.csv").write_text("Rate,Score\n1 s,9\n2 s,14\n5 s,19\n")
        for file in files.iterdir():
            os.utime(file, (1e9, 1e9))
        return folder

    def edit_data(self):
        self._switch("raw", "file")

    def edit_config(self):
        self._switch("effects", "seeds")

    def add_or_remove_a_file(self):
        self._switch("more")

    def _switch(self, *keys):
        self.state[self.rng.choice(keys)] ^= 1
        self.write(self.folder)

    def copy(self):
        """Leave .snakemake and the paper behind, and give the results dates in any order."""
        path = self.folder.path.with_name(f"copy{self.rng.random()}")
        shutil.copytree(
            self.folder.path, path, ignore=shutil.ignore_patterns(".snakemake", "paper")
        )
        self.folder = Folder(path)
        self._date(self.folder.result("").rglob("*"), time.time() - 1, 1)

    def backdate(self):
        self._date(self.folder.result("").glob("*/work/**/*"), 1e9, 1000)

    def _date(self, paths, start, seconds):
        for path in sorted(paths):
            os.utime(path, (start + seconds * self.rng.random(),) * 2)

    def damage(self):
        if files := sorted(filter(Path.is_file, self.folder.result("").glob("*/work/*/**/*"))):
            file = self.rng.choice(files)
            file.unlink() if self.rng.random() < 0.5 else file.write_text("cut short")

    def kill(self):
        self.folder.run_here(*self.flags, jobs=self.rng.randrange(9))

    def ask_for_a_target(self):
        targets = ["paper/tests.csv", "results/report.html", "bayes_all_fit_models"]
        targets += [f"results/files/{name}" for name in ("data.csv", "trace.png", "report.html")]
        self.folder.run_here(self.rng.choice(targets), *self.flags)

    def dry_run(self):
        before = self.folder.on_disk()
        assert self.folder.run_here("--dry-run", *self.flags).on_disk() == before


def tables(folder):
    published = {name: text for name, text in folder.published().items() if name.endswith(".csv")}
    return published | {"paper": (folder.path / "paper/tests.csv").read_bytes()}


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize(
    ("seed", "triggers"), [(1, ["mtime"]), (2, ["mtime", "params", "input", "code"])]
)
def test_any_history_ends_in_the_results_of_a_fresh_folder(tmp_path, seed, triggers):
    """CROSSBF_HISTORY sets the number of whole runs, each of which follows five random steps."""
    flags = (*MODULE, "--rerun-triggers", *triggers)
    history, fresh = History(tmp_path, seed, flags), {}
    steps = ["edit_data", "edit_config", "add_or_remove_a_file", "copy", "backdate", "damage"]
    steps += ["kill", "ask_for_a_target", "ask_for_a_target", "dry_run"]
    due = []
    for _ in range(int(os.environ.get("CROSSBF_HISTORY", 4))):
        due = due or history.rng.sample(steps, len(steps))
        for _ in range(5):
            getattr(history, due.pop())()
        if (key := str(history.state)) not in fresh:
            folder = history.write(study(tmp_path / f"fresh{len(fresh)}"))
            fresh[key] = tables(folder.run_here(*flags))
        assert tables(history.folder.run_here(*flags)) == fresh[key]
