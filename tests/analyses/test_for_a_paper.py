"""Paragraphs, tables and figures that go into a paper as they are, also from Python."""

import doctest
import re

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import RECALL, SIMULATED, factorial, long

import crossbf
from crossbf import apa
from crossbf.backends.stan.source import PROGRAMS
from crossbf.report.figures.style import distinct

MIXED, ROLES = factorial(np.random.default_rng(0), between=(2,), within=(3,))
RESULTS = {
    "anova": lambda: crossbf.anova(MIXED, "y", **ROLES),
    "several": lambda: crossbf.anova(MIXED.assign(z=np.sin(MIXED["y"])), ["y", "z"], **ROLES),
    "ttest": lambda: crossbf.ttest(*SIMULATED, paired=True),
    "published t": lambda: crossbf.ttest_from_t(3.9, 40),
    "correlation": lambda: crossbf.correlation(*SIMULATED),
    "published r": lambda: crossbf.correlation_from_r(0.4, 50),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_a_paragraph_a_table_and_figures(name):
    result = RESULTS[name]()
    assert re.search(r"N = \d+.*crossbf \d.*BF[₀₁]+ = .*References", result.summary(), re.DOTALL)
    assert any(column.startswith("bf") for column in result.to_frame())
    shown = result._repr_html_().split("<details>")[0]
    assert re.search(r"evidence.*BF<sub>.*\[.*\].*<img src=.data:image/png", shown, re.DOTALL)
    assert shown.count("<table") == (1 if name.startswith("published") else 2)
    assert not re.search("log.?bf", repr(result), re.IGNORECASE)
    for plot in result.plots():
        assert result.plot(plot.name).axes
    with pytest.raises(crossbf.InputError, match="no figure 'pie'"):
        result.plot("pie")


def test_the_paragraph_holds_the_design_the_numbers_and_the_follow_ups():
    frame = long(RECALL).assign(s=[*range(10)] * 3).reindex(range(31)).fillna({"g": "g0", "s": 0})
    text = crossbf.anova(frame, "y", between="g", independent=True).summary(
        posthoc="g", hypotheses="g0 < g1 < g2"
    )
    for part in (
        "one-way between-subjects ANOVA, with the factor g (g0, g1, g2)",
        "Of 31 cases, we left out 1 for missing values, so that N = 30",
        "inconclusive evidence about an effect of g, BF₀₁ = 2.93, generalised η² = .0",
        "g0 (M = 11.00, SD = 5.79, n = 10)",
        "prior odds of 0.59",
        "The difference of g0 minus g1 was \u2212",
        "evidence about the hypothesis g0 < g1 < g2, compared with the equality g0 = g1 = g2",
        "Biometrika",
    ):
        assert part in text


def test_every_remark_reaches_the_paragraph_once_and_without_its_advice():
    frame = long([RECALL[0], 20 * RECALL[1], [3]]).assign(z=lambda rows: np.sin(rows["y"]))
    trials, roles = factorial(np.random.default_rng(0), within=(2,), trials=3)
    alike = pd.DataFrame(
        {"x": SIMULATED[0], "z": SIMULATED[0] + RECALL[0, 0] * np.sin(range(24)) / 9}
    )
    for result, facts in [
        (crossbf.anova(frame, "y", between="g"), ["has a single row", "spoke against"]),
        (crossbf.anova(frame, ["z", "y"], between="g"), ["has a single row", "The data spoke"]),
        (crossbf.anova(trials, "y", **roles, slopes=False), ["very same effect", "36 trials"]),
        (crossbf.ttest(*SIMULATED, alternative="less"), ["not evidence that there is no effect"]),
        (crossbf.regression(alike.assign(y=SIMULATED[1]), "y", ["x", "z"]), ["stand in for each"]),
    ]:
        text = result.summary()
        assert [text.count(fact) for fact in facts] == [1] * len(facts)
        assert text.count("We call values below 3 inconclusive") == 1
        assert "correct it" not in text


def test_apa_numbers():
    assert apa.factor(np.log(1.3304e14)) == "BF₁₀ = 1.33 \u00d7 10¹⁴"
    assert (apa.factor(-np.log(1234.5)), apa.ratio(np.log(0.0091))) == ("BF₀₁ = 1,235", "0.0091")
    assert apa.estimate(
        "r", [-0.31, -0.5, -0.001], True
    ) == "r = -.310, 95% CrI [-.500, -.001]".replace("-", "\u2212")
    assert apa.estimate("M", [0.4512, 0.4498, 0.4531]) == "M = 0.4512, 95% CrI [0.4498, 0.4531]"


def test_a_table_of_t_values_mixes_one_and_two_samples():
    table = pd.DataFrame({"t": [3, 60], "n1": [1, 2000], "n2": [20, None]})
    found = crossbf.ttest_from_t(table["t"], table["n1"], table["n2"]).to_frame()
    assert found["log_bf10"].tolist() == pytest.approx([1.5144569894, 1024.7359140603], abs=1e-8)
    assert found["df"].tolist() == [19, 1999]


@pytest.mark.parametrize("keys", [{"test": "ttest", "group": "g"}, {"between": "g"}])
def test_the_sequential_curve_misses_no_crossing(keys):
    y = np.random.default_rng(3).normal(size=3000)
    y[1000:1100:2] += 4
    y[1100:1200:2] -= 4
    frame = pd.DataFrame({"y": y, "g": ["a", "b"] * 1500})
    curve = analysis_of(frame, **keys, errors="classical").curves().by_sample_size().iloc[:, 0]
    a, b = (
        frame["y"].where(frame["g"] == g).expanding().agg(["count", "mean", "var"])[5:]
        for g in "ab"
    )
    pooled = ((a["count"] - 1) * a["var"] + (b["count"] - 1) * b["var"]) / (a.index - 1)
    t = (a["mean"] - b["mean"]) / np.sqrt(pooled * (1 / a["count"] + 1 / b["count"]))
    every = crossbf.ttest_from_t(t, a["count"], b["count"]).log_bf10
    assert len(curve) < 500
    assert every.max() > np.log(10)
    assert (curve.max(), curve.min()) == pytest.approx((every.max(), every.min()), abs=0.01)


@pytest.mark.parametrize(
    "labels",
    [
        ["对照组", "实验组", "治疗组"],
        [
            f"Participants who were told that the dose was {dose} before the test began"
            for dose in "123"
        ],
        [f"{'a' * 40}{i}{'b' * 40}{j}{'c' * 40}" for i in "12" for j in "12"],
    ],
)
def test_labels_that_differ_look_different(labels):
    assert len(set(distinct(labels, 16))) == len(labels)
    frame = pd.DataFrame({"g": labels * 4, "y": np.sin(np.arange(4 * len(labels)))})
    figure = crossbf.anova(frame, "y", between="g").plot("data")
    figure.draw_without_rendering()  # a missing glyph would warn
    assert len({label.get_text() for label in figure.axes[0].get_yticklabels()}) == len(labels)


IN_STAN = {"marginal_likelihood", "marginal_likelihood_from_fit", "savage_dickey_t_test"}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.stan] * (name in IN_STAN))
        for name in crossbf.__all__
        if name.islower()
    ],
)
def test_each_public_functions_example(name):
    names = {"crossbf": crossbf, "np": np, "pd": pd, "PROGRAMS": PROGRAMS}
    if name == "marginal_likelihood_from_fit":
        from cmdstanpy import CmdStanModel

        from crossbf.backends.stan.compile import compile_program

        names["model"] = CmdStanModel(
            exe_file=compile_program(PROGRAMS / "classic_m0.stan").executable
        )
    test = doctest.DocTestParser().get_doctest(getattr(crossbf, name).__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert (failed, tried > 0) == (0, True)
