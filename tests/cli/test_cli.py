import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from datasets import RECALL, ROOT, SIMULATED, factorial, long

import crossbf
from crossbf import analyses as kinds
from crossbf.cli import main
from crossbf.study.config import load_config

COMMANDS = [test for test in kinds.MODULES if kinds.kind_named(test).summary]


def test_anova_as_json_and_in_words(cli):
    long(RECALL).reindex(range(31)).fillna({"g": "g0"}).to_csv("r.csv", index=False)
    result = cli("anova r.csv --response Y --between G --effects random --json")
    assert result["log_bf10"] == pytest.approx(-1.9060746299, abs=1e-8)
    assert (result["n_used"], result["n_dropped"]) == (30, 1)
    assert {row["model"] for row in result["models"]} == {"G", "null"}
    assert result["effects"][0]["log_bf_matched"] == pytest.approx(result["log_bf10"])

    words = " ".join(cli("anova r.csv --response y --between g --scale 1").split())
    for part in (
        "BF10 = 0.1487, BF01 = 6.727",
        "Moderate evidence against an effect of g",
        "scale 1",
        "1 left out",
    ):
        assert part in words
    assert "g0 10 11.00 5.79" in words


def test_a_mixed_design_long_and_wide(cli):
    frame, roles = factorial(np.random.default_rng(0), between=(2,), within=(2, 2))
    frame.to_csv("long.csv", index=False)
    frame["cell"] = "c" + frame["W0"].astype(str) + frame["W1"].astype(str)
    frame.pivot(index=["s", "B0"], columns="cell", values="y").to_csv("wide.csv")
    expected = crossbf.anova(frame, "y", **roles, slopes=False, scale={"W0:B0": 1}).log_bf10
    flags = "--between B0 --within W0 W1 --subject s --no-slopes --scale B0:W0=1 --json"
    cells = "--wide --columns c00=0,0 c01=0,1 c10=1,0 c11=1,1"
    for source in ("long.csv --response y", f"wide.csv {cells}"):
        assert cli(f"anova {source} {flags}")["log_bf10"] == pytest.approx(expected, abs=1e-9)


def test_groups_are_sorted_and_pairs_matched_by_subject(cli):
    x, y = SIMULATED
    rows = pd.DataFrame({"y": [*y, *x], "dose": [10] * 24 + [9] * 24, "s": [*range(24)] * 2})
    rows.iloc[1:].sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    flags = "--response y --group dose --alternative greater --json"
    result = cli(f"ttest t.csv {flags}")
    assert result["model"] == "the mean of dose 9 minus dose 10 is above 0"
    assert result["log_bf10"] == pytest.approx(
        crossbf.ttest(x, y[1:], alternative="greater").log_bf10
    )
    paired = cli(f"ttest t.csv {flags} --subject s --mu 2")
    expected = crossbf.ttest(x[1:], y[1:], paired=True, mu=2, alternative="greater")
    assert paired["log_bf10"] == pytest.approx(expected.log_bf10)
    assert (paired["n_used"], paired["n_dropped"]) == (46, 1)

    pd.DataFrame({"a": x, "b": y}).to_csv("w.csv", index=False)
    expected = crossbf.ttest(x, y, paired=True).log_bf10
    assert cli("ttest w.csv --wide --paired --json")["log_bf10"] == pytest.approx(expected)
    expected = crossbf.ttest(x, mu=100).log_bf10
    assert cli("ttest w.csv --response a --mu 100 --json")["log_bf10"] == pytest.approx(expected)


def test_published_statistics(cli):
    huge = cli("ttest --t 60 --n1 2000 --json")
    assert (huge["log_bf10"], huge["bf10"]) == (pytest.approx(1024.7359140603, abs=1e-8), None)
    found = cli("anova --f 3 --n-per-group 10 --groups 3 --json")["log_bf10"]
    assert found == pytest.approx(0.3022664596, abs=1e-8)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ttest --t 2", "all of --t, --n1"),
        ("ttest --t 2 --n1 9 --mu 3", "--mu applies only to a FILE"),
        ("ttest r.csv --t 2 --n1 9", "either a FILE"),
        ("ttest r.csv --response y --group g", "has 3 with data"),
        ("anova r.csv --response yy --between g", "Did you mean 'y'"),
        ("anova r.csv --between g", "response must name"),
        ("anova r.csv --response y --between g --scale 0", "scale must be a positive"),
        ("anova nothing.csv --wide", "nothing.csv: There is no such file"),
        ("run r.csv", "crossbf init r.csv"),
        ("run nothing.yaml", "Cannot read the config"),
    ],
)
def test_an_error_is_one_line(cli, command, message):
    long(RECALL).to_csv("r.csv", index=False)
    (line,) = cli(command, status=2).splitlines()
    assert message in line


def test_labels_cannot_steer_the_terminal(cli):
    frame = long(SIMULATED).replace({"g0": "[bold]a:smile:", "g1": "b\x1b[2Jb"})
    frame.to_csv("t.csv", index=False)
    printed = cli("ttest t.csv --response y --group g")
    assert "[bold]a:smile:" in printed
    assert "\x1b" not in printed


def test_init_finds_the_design_and_overwrites_nothing(cli, tmp_path):
    frame, roles = factorial(np.random.default_rng(0), between=(2,), within=(3,))
    frame.rename(columns={"s": "Subject"}).to_csv("my.data.csv", index=False)
    cli("init my.data.csv")
    settings = load_config(["my_data.yaml"]).analyses["my_data"]
    found = settings.open(settings.load()).result.log_bf10
    assert found == pytest.approx(crossbf.anova(frame, "y", **roles).log_bf10, abs=1e-9)
    assert "exists already" in cli("init my.data.csv", status=2)


@pytest.mark.parametrize("command", ["", *COMMANDS, "init", "run"])
def test_help_has_examples(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert f"examples:\n  crossbf {command}" in capsys.readouterr().out


def test_the_exact_route_loads_no_stan_r_or_plotting():
    code = """
import sys, crossbf.cli
crossbf.ttest([1, 2, 4])
crossbf.cli.main("anova config/recall.csv --response Score --between Rate".split())
heavy = {"cmdstanpy", "rpy2", "matplotlib", "snakemake", "scipy.stats"}
sys.exit(sorted(heavy & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
