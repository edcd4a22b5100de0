import math
import shutil

import numpy as np
import pytest
import yaml
from datasets import ROOT, from_r
from runs import Folder

import crossbf
from crossbf import InputError
from crossbf.analyses import analysis_settings
from crossbf.audits.calibration import judge
from crossbf.replicates.chances import Chances

MEANS = {"drug": {"pre": 0, "post": 1}, "placebo": {"pre": 0.5, "post": 0.5}}
SIMULATE = {"n": [12, 6], "correlation": 0.5, "means": MEANS}
MIXED = {"between": "group", "within": "time", "replicates": 12, "simulate": SIMULATE}


def test_a_design_resumes_to_the_same_table_whatever_the_blocks(tmp_path, blank_figures):
    whole = Folder(tmp_path / "whole").configure({"d": MIXED}).run_here()
    parts = Folder(tmp_path / "parts").configure({"d": MIXED | {"replicates": 10}}, block_size=5)
    parts.run_here(jobs=2)
    done = parts.block_times("d")
    parts.configure({"d": MIXED | {"threshold": 3}}, block_size=5).run_here()
    assert done.items() < parts.block_times("d").items()
    assert parts.published()["d/replicates.csv"] == whole.published()["d/replicates.csv"]

    chances, replicates = parts.table("d/chances.csv"), parts.table("d/replicates.csv")
    assert chances["n"].tolist() == [6, 12] * 3
    assert chances["exists"].tolist() == [False, False, True, True, True, True]
    group = replicates.query("effect == 'an effect of group' and n == 12")["log_bf10"]
    assert chances["compelling"][1] == pytest.approx((group <= -math.log(3)).mean())
    assert chances["misleading"][1] == pytest.approx((group >= math.log(3)).mean())


def test_a_pilots_replicates_are_those_of_python_and_follow_its_file(tmp_path, blank_figures):
    pilot, formula = from_r("ToothGrowth"), "len ~ supp + dose"
    simulate = {"n": [30, 90], "effects": {"supp": 0.5, "dose": 0}}
    keys = {"test": "glm", "data": "pilot.csv", "formula": formula, "continuous": "dose"}
    folder = Folder(tmp_path)
    for rows in (pilot, pilot[5:]):
        rows.to_csv(tmp_path / "pilot.csv", index=False)
        folder.configure({"p": keys | {"replicates": 6, "simulate": simulate}}, block_size=4)
        folder.run_here()
        plan = crossbf.glm(rows, formula, continuous="dose").plan(**simulate, replicates=6)
        found = folder.table("p/replicates.csv")["log_bf10"].tolist()
        assert found == pytest.approx(plan.replicates["log_bf10"].tolist())
    assert "of a pilot with 55 observations" in folder.result("report.html").read_text()


def test_a_replicate_is_the_analysis_of_its_data_and_ignores_other_sizes():
    both, one = (
        analysis_settings(MIXED | {"simulate": SIMULATE | {"n": n}}, "").planned_studies()
        for n in ([12, 6], 12)
    )
    seventh = one.replicates([7])
    assert both.replicates([7])[3:].reset_index(drop=True).equals(seventh)
    assert (one.replicates([8])["log_bf10"] != seventh["log_bf10"]).all()
    frame = one.population.replicate(12, np.random.default_rng([1, 7]))
    exact = crossbf.anova(frame, "response", between="group", within="time", subject="subject")
    for row, truth in zip(seventh.itertuples(), exact.tests["log_bf10"], strict=True):
        assert abs(row.log_bf10 - truth) < row.error < 0.01


def test_replicates_of_a_paired_test_give_the_planned_chances(tmp_path):
    simulate = {"n": 30, "means": {"post": 4, "pre": 0}, "sd": 10, "correlation": 0.68}
    keys = {"test": "ttest", "paired": True, "alternative": "greater", "simulate": simulate}
    folder = Folder(tmp_path).configure({"t": keys | {"replicates": 500}})
    printed = folder.run()
    (row,) = folder.table("t/chances.csv").itertuples()
    planned = crossbf.plan([0.5], n=30, alternative="greater").effect.for_m1
    assert row.compelling == pytest.approx(planned, abs=3 * row.error_compelling)
    assert (
        "if there is an effect that is above 0, the chance of compelling evidence for it is "
        f"{row.compelling:.1%}" in printed
    )
    assert (
        "will have 30 subjects. We simulated 500 such studies"
        in folder.result("report.html").read_text()
    )
    assert folder.table("summary.csv").empty


@pytest.mark.parametrize(
    ("keys", "means", "holds"),
    [
        ({}, [0, 0], False),
        ({"alternative": "greater"}, [0, 1], False),
        ({"alternative": "greater", "order": [2, 1]}, [0, 1], True),
        ({"mu": 0.2}, [0.3, 0.1], False),
        ({"null_interval": [-0.2, 0.2]}, [0.1, 0], False),
    ],
)
def test_which_side_is_misleading(keys, means, holds):
    keys |= {"test": "ttest", "replicates": 1, "simulate": {"n": 9, "means": means}}
    studies = analysis_settings(keys, "").planned_studies()
    assert Chances(studies, studies.replicates([1]), [10]).to_frame()["exists"].tolist() == [holds]


@pytest.mark.parametrize(
    ("keys", "simulate", "message"),
    [
        ({"within": []}, {}, "takes a correlation"),
        ({}, {"correlation": 1}, "between -1 and 1"),
        ({}, {"means": [0, 1]}, "levels of group, then time"),
        ({}, {"means": MEANS | {"placebo": {"pre": 0, "later": 0}}}, "every cell a number"),
        ({}, {"means": MEANS | {"placebo": {"pre": 0, "post": "big"}}}, "must be a number"),
        ({}, {"n": [20, 20]}, r"write \[\[20, 30\]\]"),
        ({}, {"n": [[5, 6, 7]]}, "3 sizes for 2 groups"),
        ({}, {"n": [9, 1]}, "No residual degrees"),
        ({}, {"n": 9_000_000}, "above the limit"),
        ({"replicates": 100_000}, {"n": list(range(200_000, 200_050))}, "CPU hours"),
        ({"replicates": 100_001}, {}, "at most 100,000"),
        ({"posthoc": "time"}, {}, "not for posthoc"),
        ({"routes": ["bridge"]}, {}, "only the exact route"),
    ],
)
def test_a_bad_design_is_refused_before_any_fit(tmp_path, keys, simulate, message):
    folder = Folder(tmp_path).configure({"d": MIXED | keys | {"simulate": SIMULATE | simulate}})
    with pytest.raises(InputError, match=message):
        folder.run_here()


@pytest.fixture
def example(tmp_path):
    shutil.copytree(ROOT / "config/examples/calibration", tmp_path, dirs_exist_ok=True)
    text = (ROOT / "config/examples/calibration.yaml").read_text()
    return Folder(tmp_path), yaml.safe_load(text.replace("config/examples/calibration/", ""))[
        "analyses"
    ]["sleep"]


@pytest.mark.stan
def test_calibration_catches_a_factor_of_two_and_passes_the_right_values(example):
    """As written, M1's second half-normal prior makes BF10 too low by 2."""
    folder, keys = example
    folder.configure({"s": keys | {"priors": "as_written"}}, block_size=100)
    printed = folder.run(succeeds=False)
    assert folder.verdicts("s") == {"bridge": "reference", "calibration": "disagrees"}
    assert "too low by a factor of" in printed
    page = folder.result("report.html").read_text()
    assert all(
        text in page for text in ("taken as written", "An audit disagrees", "calibration.png")
    )
    table = folder.table("s/replicates.csv")
    assert table["truth"].value_counts().tolist() == [100, 100]
    assert judge(table.assign(log_bf10=table["log_bf10"] + math.log(2)))[0] == "agrees"

    wrong = folder.table("summary.csv")["log_bf10"][0]
    folder.configure({"s": keys | {"routes": ["bridge"]}}).run_here()
    row = folder.table("summary.csv").iloc[0]
    assert row["log_bf10"] == pytest.approx(wrong + math.log(2))
    assert "delta (effect.stan, line 11) had its prior normalised" in row["note"]


@pytest.mark.stan
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("simulate_null", "real y =", "real y_sim =", "under the same name: y. Its generated"),
        (
            "simulate_effect",
            "array[N] real y = normal_rng(rep_vector(delta * sigma, N)",
            "array[3] real y = normal_rng(rep_vector(delta, 3)",
            r"as real\[3\], and null.stan reads it as real\[10\]",
        ),
        ("simulate_null", "generated", "parameters { real x; } generated", "has parameters"),
        ("simulate_null", "int N;", "int N, K;", "needs K in"),
        (
            "effect",
            "  delta ~ normal(0, 0.5);",
            "",
            "effect.stan, line 7: the prior of delta is missing",
        ),
    ],
)
def test_programs_that_do_not_belong_together_are_refused_before_any_fit(
    example, file, old, new, message
):
    folder, keys = example
    program = folder.path / f"{file}.stan"
    program.write_text(program.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        folder.configure({"s": keys}).run_here()
