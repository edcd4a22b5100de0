import json
import shutil

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT, SIMULATE
from runs import ONE_WAY, Folder

from crossbf.study.yaml_text import read_config

pytestmark = pytest.mark.stan
BRIDGE = ONE_WAY | {"routes": ["bridge"]}


@pytest.mark.r
@pytest.mark.xdist_group("anova")
def test_fifty_seeds_of_the_demo_meet_their_targets(tmp_path):
    demo = read_config(ROOT / "config/config.yaml")
    folder = Folder(tmp_path).configure({"simulated": demo["analyses"]["simulated"]}, seeds=50)
    printed = folder.run()
    assert "50 of 50 seeds done" in printed
    # How often progress is shown depends on the machine's speed.
    assert sum("seeds done" not in line for line in printed.splitlines()) <= 16
    assert folder.verdicts("simulated") == {
        "exact": "reference",
        "bridge": "agrees",
        "bayesfactor": "agrees",
    }
    assert "Nothing to be done" in folder.run()

    seeds = folder.table("simulated/estimates.csv")
    spread = seeds["log_bf10"].std()
    assert seeds["seed"].tolist() == list(range(1, 51))
    assert seeds["reliable"].all()
    assert spread <= 0.0005
    assert abs(seeds["log_bf10"].mean() - 2.7457552216) < 4 * spread / 50**0.5
    assert 0.7 < seeds["mcse"].median() / spread < 1.5
    np.testing.assert_allclose(seeds["log_ml1"] - seeds["log_ml0"], seeds["log_bf10"], atol=1e-10)

    provenance = json.loads(folder.result("provenance.json").read_text())
    assert provenance["format_version"] == 2
    assert all(provenance["versions"][tool] for tool in ("crossbf", "CmdStan", "R", "BayesFactor"))
    assert provenance["config"]["analyses"]["simulated"]["sampler"]["chains"] == 4


@pytest.mark.xdist_group("anova")
def test_a_seed_gives_the_same_numbers_however_the_work_is_split(tmp_path):
    target = "results/summary.csv"
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    whole = Folder(tmp_path / "whole", {"TMPDIR": str(scratch)}).configure({"a": BRIDGE}, seeds=3)
    whole.run(target, "--cores", 1)
    assert not list(scratch.rglob("*.csv"))

    split = Folder(tmp_path / "split").configure(
        {"a": BRIDGE}, seeds=[3, 2], block_size=1, keep_draws=True
    )
    split.run(target, "--cores", 2)
    header, _, second, third = whole.result("a/estimates.csv").read_text().splitlines()
    assert split.result("a/estimates.csv").read_text().splitlines() == [header, third, second]
    assert len(list(split.result("a/draws/seed-3").glob("M?-chain-?.csv"))) == 8


@pytest.mark.xdist_group("anova")
def test_only_what_a_change_touches_is_refitted(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("src", "workflow", "profiles", "config"):
        shutil.copytree(ROOT / name, checkout / name)
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(ROOT / name, checkout)
    folder = Folder(tmp_path / "study", {"PYTHONPATH": str(checkout / "src")})
    settings = {"data": "recall.csv", "response": "Score", "between": "Rate", "routes": ["bridge"]}
    folder.configure({"a": settings}, block_size=2)
    data = folder.path / "recall.csv"
    shutil.copy(ROOT / "config/recall.csv", data)
    folder.run()
    before = folder.block_times("a")

    def edit(file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    histogram = folder.result("a/histogram.png").read_bytes()
    edit(checkout / "src/crossbf/report/figures/style.py", "#0072B2", "#000080")
    edit(checkout / "src/crossbf/apa.py", "import math", "import math  # a comment")
    edit(checkout / "src/crossbf/bridge/diagnostics.py", "try more draws", "draw more")
    data.touch()
    folder.run()
    assert folder.result("a/histogram.png").read_bytes() != histogram
    assert folder.block_times("a") == before

    # A slip in the exact route must show as a disagreement, and leaves the fits alone.
    edit(checkout / "src/crossbf/engines/cells/anova_table.py", "self.df * np.log", "3 * np.log")
    for _ in range(2):
        assert "'a', the bridge route disagrees" in folder.run(succeeds=False)
    assert folder.block_times("a") == before
    assert folder.verdicts("a")["bridge"] == "disagrees"
    assert "An audit disagrees" in folder.result("report.html").read_text()

    edit(checkout / "src/crossbf/study/planner.py", 'METHODS["bridge_sample"]', "None")
    folder.run("--until", "plan_fits")
    assert "rule bridge_sample" in folder.run("--dry-run")


@pytest.mark.r
def test_a_short_classic_recipe_matches_the_published_one(tmp_path):
    classic = read_config(ROOT / "config/classic.yaml")["analyses"]["simulated"]
    classic["sampler"] |= {"warmup": 1000, "draws": 8000}
    folder = Folder(tmp_path).configure({"a": classic})
    folder.run()
    assert folder.verdicts("a") == {
        "exact": "reference",
        "bridge": "agrees",
        "bayesfactor": "agrees",
    }
    summary = folder.table("summary.csv").set_index("route")
    assert summary.loc[["exact", "bayesfactor"], "bf10"].tolist() == pytest.approx(
        [15.445524, 15.57637]
    )
    seed = folder.table("a/estimates.csv").iloc[0]
    assert seed["log_ml1"] == pytest.approx(-220.97451292, abs=4 * seed["mcse"])

    table = folder.table("a/posterior.csv").set_index(["model", "parameter"])
    published = {
        ("M1", "mu"): (95.08, 24.04),
        ("M1", "sigma"): (21.51, 2.285),
        ("M1", "d[1]"): (0.450, 1.123),
        ("M1", "d[2]"): (-0.444, 1.123),
        ("M0", "mu"): (95.155, 3.4545),
        ("M0", "sigma"): (23.730, 2.515),
    }
    for parameter, (mean, sd) in published.items():
        row = table.loc[parameter]
        assert row["mean"] == pytest.approx(mean, abs=5 * row["mcse"])
        assert row["sd"] == pytest.approx(sd, rel=0.1)
    assert table.at[("M1", "g"), "median"] == pytest.approx(1.010, rel=0.05)


@pytest.mark.r
def test_t_tests_run_every_route_and_rs_wrong_direction_is_not_run(tmp_path):
    wrong = read_config(ROOT / "config/examples/ttests.yaml")["analyses"]["wrong_direction"]
    ordered = {"test": "ttest", "simulate": SIMULATE, "order": [2, 1], "alternative": "less"}
    (tmp_path / "my temp").mkdir()
    folder = Folder(tmp_path, {"TMPDIR": str(tmp_path / "my temp")})
    folder.configure({"wrong": wrong, "ordered": ordered})
    printed = folder.run()
    sampled = {"exact": "reference", "savage_dickey": "agrees", "bridge": "agrees"}
    assert folder.verdicts("wrong") == sampled | {"bayesfactor": "not run"}
    assert folder.verdicts("ordered") == sampled | {"bayesfactor": "agrees"}
    assert "the data point the other way" in printed
    assert "group 2 minus group 1 is below 0" in printed
    assert folder.table("ordered/summary.csv")["bf10"][0] == pytest.approx(2 * 17.5748, rel=0.01)


def test_users_programs_give_a_verdict_or_stans_message(tmp_path):
    programs = ROOT / "src/crossbf/backends/programs"
    rng = np.random.default_rng(0)
    data = {"n": 20, "y": rng.normal(size=20).tolist(), "n_groups": 2, "group": [1, 2] * 10}
    (tmp_path / "m0.json").write_text(json.dumps(data))
    (tmp_path / "m1.json").write_text(json.dumps(data | {"prior_scale": 1}))
    (tmp_path / "broken.stan").write_text("model { target += nothing; }")
    good = {
        "test": "stan",
        "m0": str(programs / "classic_m0.stan"),
        "m1": str(programs / "classic_m1.stan"),
        "data": {"m0": "m0.json", "m1": "m1.json"},
        "sampler": {"draws": 5000},
    }
    analyses = {
        "good": good,
        "short": good | {"sampler": {"draws": 40}, "time_limit": 0},
        "broken": good | {"m1": "broken.stan"},
        "misfit": good | {"data": "m0.json"},
    }
    folder = Folder(tmp_path).configure(analyses)
    printed = folder.run(succeeds=False)
    assert folder.verdicts("good") == {"bridge": "reference"}
    assert folder.verdicts("short") == {"bridge": "unreliable"}
    assert "try more draws" in printed
    assert "Analysis 'broken' failed. Stan cannot compile broken.stan" in printed
    assert "classic_m1.stan needs prior_scale in m0.json" in printed
    assert folder.result("good/trace.png").exists()
    assert folder.result("report.html").read_text().count("estimated by bridge sampling") == 1


@pytest.mark.stan
def test_three_programs_are_each_fitted_once_and_to_the_precision(tmp_path):
    programs, y = ROOT / "src/crossbf/backends/programs", np.random.default_rng(0).normal(size=20)
    y[::2] += 1.5
    data = {"n": 20, "y": y.tolist(), "n_groups": 2, "group": [1, 2] * 10}
    for name, scale in {"narrow": 0.25, "wide": 1}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(data | {"prior_scale": scale}))
    m0, m1 = (str(programs / f"classic_{name}.stan") for name in ("m0", "m1"))
    three = {
        "test": "stan",
        "models": {"null": m0, "narrow": m1, "wide": m1},
        "data": {"null": "wide.json", "narrow": "narrow.json", "wide": "wide.json"},
        "sampler": {"draws": 1000, "adapt_delta": 0.95},
        "precision": 0.004,
    }
    folder = Folder(tmp_path).configure({"three": three}, keep_draws=True)
    assert "more are drawn" in folder.run()
    models = pd.read_csv(folder.result("three/models.csv"), keep_default_na=False)
    assert list(models["model"]) == ["wide", "narrow", "null"]
    expected = models["bf10"] / models["bf10"].sum()
    assert list(models["probability"]) == pytest.approx(list(expected))
    assert pd.read_csv(folder.result("three/estimates.csv"))["mcse"].max() < 0.005
    assert len(list(folder.result("three/draws/seed-1").glob("*chain-1.csv"))) == 3
    page = folder.result("report.html").read_text()
    for part in ("for wide over null", "No-U-Turn", "4 chains of 1,000 draws", "Statistica Sinica"):
        assert part in page
