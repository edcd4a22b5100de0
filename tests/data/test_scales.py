"""Ordered categories, as files and data frames declare them."""

import subprocess

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import stats

import crossbf
from crossbf import InputError

SCALE = ["low", "medium", "high"]
RNG = np.random.default_rng(0)
CODES = pd.DataFrame({"a": RNG.integers(0, 3, 60)})
CODES["b"] = (CODES["a"] + RNG.integers(-1, 2, 60)).clip(0, 2)
KENDALL = "correlations {} --columns a b --method kendall"
ORDINAL = "glm {} b~a --family ordinal"


def as_scale(codes, levels=SCALE, ordered=True):
    return pd.Categorical.from_codes(codes, levels, ordered)


def kendall(frame):
    return crossbf.correlations(frame, ["a", "b"], method="kendall").tests.iloc[0]


@pytest.mark.parametrize("levels", [SCALE, [3, 2, 1]])
def test_kendalls_tau_follows_the_declared_order(levels):
    codes = CODES["b"].mask(CODES.index == 0, -1)
    found = kendall(CODES.assign(b=as_scale(codes, levels)))
    assert found["r"] == pytest.approx(stats.kendalltau(CODES["a"][1:], codes[1:]).statistic)


@pytest.mark.parametrize("command", [KENDALL, ORDINAL])
@pytest.mark.parametrize("name", ["d.parquet", pytest.param("d.rds", marks=pytest.mark.r)])
def test_a_files_order_gives_what_its_codes_give(cli, command, name):
    codes = CODES["b"].mask(CODES.index == 0, -1)
    CODES.assign(b=(codes + 1).mask(codes < 0)).to_csv("d.csv", index=False)
    CODES.assign(b=as_scale(codes)).to_parquet("d.parquet")
    if name == "d.rds":
        script = """d <- read.csv("d.csv")
        d$b <- ordered(d$b, 1:3, c("low", "medium", "high"))
        saveRDS(d, "d.rds")"""
        subprocess.run(["Rscript", "-e", script], check=True)
    found, expected = (cli(f"{command.format(data)} --json") for data in (name, "d.csv"))
    assert found["log_bf10"] == pytest.approx(expected["log_bf10"])
    assert "low < medium < high" in " ".join(cli(command.format(name)).split())


def test_a_factor_without_an_order_is_no_scale(cli):
    CODES.assign(b=as_scale(CODES["b"], sorted(SCALE), ordered=False)).to_parquet("d.parquet")
    assert "order of 'b' is not known" in cli(ORDINAL.format("d.parquet"), 2)
    assert "holds labels" in cli(KENDALL.format("d.parquet"), 2)
    with pytest.raises(InputError, match="order of 'b' is not known"):
        kendall(crossbf.read("d.parquet"))


def test_not_sure_stops_at_the_end_of_a_scale_and_not_in_its_middle(cli):
    unsure = CODES.assign(b=CODES["b"].mask(CODES.index < 9, 3))
    frame = unsure.assign(b=as_scale(unsure["b"], [*SCALE, "Not sure"]))
    with pytest.raises(InputError, match="'Not sure' may be no point"):
        kendall(frame)
    frame.to_parquet("d.parquet")
    labels = {"b": dict(enumerate([*SCALE, "Not sure"]))}
    pyreadstat.write_dta(unsure, "d.dta", variable_value_labels=labels)
    for name, code in [("d.parquet", "Not sure"), ("d.dta", "3")]:
        command = KENDALL.format(name).split()
        assert f"b={code}" in cli(command, 2)
        assert "Not sure" in cli(ORDINAL.format(name), 2)
        found = cli([*command, "--missing", f"b={code}", "--json"])
        assert found["log_bf10"] == pytest.approx(kendall(CODES[9:])["log_bf10"])
        assert "Not sure" in " ".join(cli([*command, "--real", f"b={code}"]).split())
    pyreadstat.write_dta(CODES, "d.dta", variable_value_labels={"b": {0: "No", 1: "Not sure"}})
    assert "0 = No; 1 = Not sure" in " ".join(cli(KENDALL.format("d.dta")).split())
