"""Interim looks and the sequential curve, at every entry point."""

import audits
import numpy as np
import pandas as pd
import pytest
from datasets import from_r

import crossbf
from crossbf import InputError, apa


def trial(n=60):
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"g": ["a", "b"] * (n // 2), "x": rng.normal(size=n), "came": range(n)})
    frame["y"] = rng.normal(0.7 * (frame["g"] == "a") + 0.3 * frame["x"])
    frame["z"], frame["cured"] = rng.normal(size=n), np.where(frame["y"] > 0.3, "yes", "no")
    return frame.assign(se=rng.uniform(0.8, 1.2, n))


IN_PYTHON = {
    "ttest": lambda frame, **keys: crossbf.ttest(frame, "y", group="g", **keys),
    "equivalence": lambda frame, **keys: crossbf.ttest(
        frame, "y", group="g", equivalence=(-1, 1), **keys
    ),
    "anova": lambda frame, **keys: crossbf.anova(frame, "y", between="g", **keys),
    "several": lambda frame, **keys: crossbf.anova(frame, ["y", "z"], between="g", **keys),
    "regression": lambda frame, **keys: crossbf.regression(frame, "y", ["x", "z"], **keys),
    "formula": lambda frame, **keys: crossbf.glm(frame, "y ~ g + x", **keys),
    "correlations": lambda frame, **keys: crossbf.correlations(frame, ["x", "y", "z"], **keys),
    "contingency": lambda frame, **keys: crossbf.contingency(
        frame, rows="g", columns="cured", **keys
    ),
    "proportion": lambda frame, **keys: crossbf.proportion(frame["cured"], **keys),
}
COMMANDS = [
    "ttest d.csv --response y --group g",
    "anova d.csv --response y --between g",
    "anova d.csv --response y z --between g",
    "regression d.csv --response y --predictors x z",
    "glm d.csv y~g+x",
    "correlation d.csv --columns x y",
    "correlations d.csv --columns x y z",
    "contingency d.csv --rows g --columns cured",
    "proportion d.csv --response cured",
    "meta-analysis d.csv --effects y --errors se --independent",
]


@pytest.mark.parametrize("entry", IN_PYTHON)
def test_a_look_in_python_is_the_analysis_of_the_first_rows(entry):
    frame, analyse = trial(), IN_PYTHON[entry]
    result = analyse(frame, looks=20)
    paragraph = result.summary()
    assert "followed 2 interim looks, after 20 and 40 of the 60 rows." in paragraph
    for n in (20, 40, 60):
        expected = analyse(frame.head(n)).tests["log_bf10"].tolist()
        assert result.looks.query("n == @n")["log_bf10"].tolist() == pytest.approx(expected)
        assert n == 60 or all(f"{apa.ratio(value)} at {n}" in paragraph for value in expected)
    assert "The evidence at each look" in repr(result)
    assert "interim" not in analyse(frame).summary()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_commands_paragraph_tells_of_the_looks(cli, command):
    trial().sample(frac=1, random_state=0).to_csv("d.csv", index=False)
    printed = " ".join(cli(f"{command} --looks 30 45 --order-by came --paragraph").split())
    assert "after 30 and 45 of the 60 rows, in the order of came." in printed
    assert " at 30 and " in printed


def test_the_page_of_a_config_tells_of_the_looks():
    analysis = audits.analysis_of(trial(), between="g", looks=[30], posthoc="g")
    page = analysis.settings.report(analysis, analysis.data).for_page()
    assert any("followed one interim look, after 30 of" in text for text in page["results"])


def test_many_looks_are_summed_up_by_their_extremes():
    result = IN_PYTHON["ttest"](trial(), looks=2, errors="classical")
    earlier = result.looks.query("n < 60").set_index("n")["log_bf10"]
    low, high = (f"{apa.ratio(earlier[n])} at {n}" for n in (earlier.idxmin(), earlier.idxmax()))
    assert (
        "followed 29 interim looks, after 2 to 58 of the 60 rows. No test was possible at 2. "
        f"BF₁₀ ranged from {low} to {high}."
    ) in result.summary()
    assert "too few data for a test" in repr(result)


def test_looks_that_allowed_no_test_are_still_reported():
    result = IN_PYTHON["anova"](trial().sort_values("g"), looks=[10, 20])
    assert "No test was possible at 10 and 20." in result.summary()


def test_looks_are_asked_for_and_need_an_order():
    with pytest.raises(InputError, match="no looks"):
        _ = IN_PYTHON["anova"](trial()).looks
    with pytest.raises(InputError, match="looks need a DataFrame"):
        crossbf.ttest([1, 2, 4], [2, 3, 7], looks=2)
    with pytest.raises(InputError, match="a row a case"):
        crossbf.contingency([[8, 2], [3, 7]], looks=5)
    with pytest.raises(InputError, match="a column of outcomes"):
        crossbf.proportion(9, 10, looks=5)


def test_a_formulas_sequential_curve_passes_through_its_looks():
    result = crossbf.glm(
        from_r("sleepstudy", "lme4"), "Reaction ~ Days + (Days | Subject)", looks=[7, 12]
    )
    curve = result.analysis.curves().by_sample_size()["Days"]
    looks = result.looks.set_index("n")["log_bf10"]
    assert curve[looks.index].tolist() == pytest.approx(looks.tolist(), abs=0.15)
    assert "after 7 and 12 of the 18 subjects" in result.summary()
    assert "levels of Subject" in result.plot("sequential").get_supxlabel()
