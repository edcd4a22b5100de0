"""Computed columns, exclusions and a formula's functions, beside the same steps in pandas."""

import random
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf

import crossbf
from crossbf import InputError


@pytest.fixture
def trials(cli):
    """12 people with 40 trials. The last one guesses, and the first has one very slow trial."""
    rng, person = np.random.default_rng(0), np.arange(12).repeat(40)
    frame = pd.DataFrame({"id": person, "load": np.tile(["low", "high"], 240)})
    frame["rt"] = rng.lognormal(-0.5 + 0.1 * (frame["load"] == "high") + person / 30, 0.2).round(3)
    frame["correct"] = (rng.random(480) < np.where(person == 11, 0.5, 0.95)).astype(int)
    frame.loc[[3, 50], "rt"] = 2.4, 0.1
    frame.to_csv("d.csv", index=False)
    return frame


def test_the_usual_exclusions_are_those_of_pandas_and_reach_the_paragraph(cli, trials):
    where = ["0.25 < rt < 2.5", "mean(correct, by=id) > 0.8", "abs(z(rt, by=[id, load])) < 2.5"]
    kept = trials.query("0.25 < rt < 2.5")
    kept = kept[kept.groupby("id")["correct"].transform("mean") > 0.8]
    by_cell = kept.groupby(["id", "load"])["rt"]
    kept = kept[((kept["rt"] - by_cell.transform("mean")) / by_cell.transform("std")).abs() < 2.5]
    expected = crossbf.ttest(kept, "rt", group="load", subject="id")
    command = ["ttest", "d.csv", *shlex.split("--response rt --group load --subject id")]
    found = cli([*command, "--where", *where, "--json"])
    assert (found["n_used"], found["log_bf10"]) == (len(kept), pytest.approx(expected.log_bf10))
    paragraph = " ".join(cli([*command, "--where", *where, "--paragraph"]).split())
    assert "0.25 < rt < 2.5 removed 1 of 480 rows" in paragraph
    assert "removed 40 of 479 rows" in paragraph
    assert "and with them 1 of 12 subjects" in paragraph


@pytest.mark.parametrize("where", [["week > 0"], ["baseline > 1", "week > 0"]])
def test_a_computed_summary_is_of_the_whole_file_whatever_is_then_left_out(cli, where):
    frame = pd.DataFrame({"id": np.arange(6).repeat(3), "week": [0, 4, 8] * 6})
    frame["y"] = np.random.default_rng(0).normal(1, 1, 18).round(2)
    frame.to_csv("d.csv", index=False)
    compute = {"baseline": "mean(ifelse(week == 0, y), by=id)"}
    found = crossbf.read("d.csv", response="y", compute=compute, where=where)
    expected = frame.assign(baseline=frame.groupby("id")["y"].transform("first"))
    expected = expected.query(" and ".join(where))
    assert found["baseline"].tolist() == expected["baseline"].tolist()


def test_an_exclusion_is_counted_by_predictors_and_not_by_the_outcome(cli, trials):
    trials.assign(correct=trials["correct"].map({0: "no", 1: "yes"})).to_csv("d.csv", index=False)
    printed = cli(["glm", "d.csv", "correct ~ load + (1 | id)", "--where", "rt > 0.25"])
    assert "(1 of 240 in group low, 0 of 240 in group high)" in " ".join(printed.split())


def test_a_renamed_column_keeps_its_labels_and_their_order(cli):
    frame = pd.DataFrame(
        {"TOD": [2.0, 1.0] * 6, "BDI_II": np.random.default_rng(0).normal(size=12)}
    )
    pyreadstat.write_sav(frame, "d.sav", variable_value_labels={"TOD": {1: "morning", 2: "late"}})
    command = ["ttest", "d.sav", "--response", "low mood", "--group", "time", "--paragraph"]
    paragraph = " ".join(cli([*command, "--compute", "low mood=BDI_II", "time=TOD"]).split())
    assert "For low mood" in paragraph
    assert "morning minus late" in paragraph
    assert "BDI_II" not in paragraph


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("load == high & rt > 0.6", "load == 'high' and rt > 0.6"),
        ("load == 'high' or not correct", "load == 'high' or correct == 0"),
        ("!(id %in% c(1, 2)) && correct == TRUE", "id not in [1, 2] and correct == 1"),
        ("(id == correct)", "id == correct"),
        ("rt^2 > 1 / 2", "rt ** 2 > 0.5"),
        ("rt > median(rt)", "rt > rt.median()"),
        ("-rt < -0.5 * 2", "rt > 1"),
        (
            "ifelse(load == low, rt, 2 * rt) > 1",
            "(load == 'low' and rt > 1) or (load == 'high' and rt > 0.5)",
        ),
    ],
)
def test_a_condition_keeps_the_rows_that_pandas_does(trials, condition, query):
    assert (
        crossbf.read("d.csv", where=condition)["rt"].tolist() == trials.query(query)["rt"].tolist()
    )


@pytest.mark.parametrize(
    "condition", ["RT (ms) > 2", "a-b > 2", "unit == R&D", "age == 18-25", "unit in [R&D]"]
)
def test_a_plain_condition_takes_names_and_labels_as_they_are(cli, condition):
    columns = {"RT (ms)": [1, 3], "a-b": [1, 3], "a": 9, "b": 1}
    pd.DataFrame(columns | {"unit": ["x + y!", "R&D"], "age": ["26-40", "18-25"]}).to_csv("d.csv")
    assert crossbf.read("d.csv", where=condition)["a-b"].tolist() == [3]


@pytest.fixture
def items(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.integers(1, 6, (40, 4)), columns=["q1", "q2", "q 3", "class"], dtype=float
    )
    frame.loc[2, "q1"] = frame.loc[3, ["q1", "q2"]] = np.nan
    frame["g"] = ["a", "b"] * 20
    frame.to_csv("d.csv", index=False)
    return frame


def test_scale_scores_reverse_their_items_and_say_what_missing_ones_do(cli, items):
    parts = items[["q1", "q2"]].assign(reversed=6 - items["q 3"])
    compute = {
        "mean": "row_mean(q1, q2, 6 - `q 3`)",
        "most": "row_mean(q1, q2, 6 - `q 3`, at_least=2)",
        "total": "row_sum(q1, q2, 6 - `q 3`)",
        "change": "mean - class",
        "high": "ifelse(mean > 3, 'high', 'low')",
    }
    frame = crossbf.read("d.csv", compute=compute)
    means = parts.mean(axis=1)
    assert frame["mean"].tolist() == pytest.approx(means.tolist())
    assert frame.index[frame["most"].isna()].tolist() == [3]
    assert frame["total"].tolist() == pytest.approx(
        parts.sum(axis=1, skipna=False).tolist(), nan_ok=True
    )
    assert (frame["high"] == "high").tolist() == (means > 3).tolist()
    flags = [f"{name}={text}" for name, text in compute.items()]
    command = ["ttest", "d.csv", "--response", "change", "--group", "g", "--compute", *flags]
    expected = crossbf.ttest(items.assign(y=means - items["class"]), "y", group="g")
    assert cli([*command, "--json"])["log_bf10"] == pytest.approx(expected.log_bf10)
    paragraph = " ".join(cli([*command, "--paragraph"]).split())
    assert "from the values that each row had. We computed change as mean - class." in paragraph
    assert "total" not in paragraph


def test_a_code_for_missing_does_not_hide_in_a_score(items):
    items.fillna(-99).to_csv("d.csv", index=False)
    keys = {"response": "score", "compute": {"score": "q1 + q2"}}
    with pytest.raises(InputError, match=r"'q1' holds -99"):
        crossbf.read("d.csv", **keys)
    assert crossbf.read("d.csv", missing=-99, **keys)["score"].isna().sum() == 2


def test_a_row_without_a_value_is_left_out_as_the_message_says(trials):
    def read(expression, **keys):
        return crossbf.read("d.csv", compute={"y": expression}, response="y", **keys)["y"].tolist()

    with pytest.raises(InputError, match=r"row 52 has no value, as log gets -0.1"):
        read("log(rt - 0.2)")
    kept = trials.query("rt > 0.2")
    logs = np.log(kept["rt"] - 0.2)
    assert read("log(rt - 0.2)", where="rt > 0.2") == pytest.approx(logs.tolist())
    usual = read("mean(log(ifelse(rt > 0.2, rt) - 0.2), by=id)", where="rt > 0.2")
    assert usual == pytest.approx(logs.groupby(kept["id"]).transform("mean").tolist())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rt +", "missing or misplaced"),
        ("meen(rt)", "no function 'meen'. Did you mean 'mean'"),
        ("mean(rt, id)", "mean takes 1 argument, and by="),
        ("rt = 2", "To compare, write =="),
        ("load + 1", "a number is needed where there is the text 'low'"),
        ("load == 'hgih'", "no row has 'hgih'"),
        ("rt & correct", "a condition such as"),
        ("rtt * 2", "no column 'rtt'"),
        ("new + 1", "not computed yet"),
        ("rt.__class__", "no column"),
        ("rt[0]", "misplaced"),
        ("1 / (rt - rt)", "row 2 has no value"),
        ("(" * 900 + "rt" + ")" * 900, "missing or misplaced"),
        ("-" * 1500 + "rt", "steps in a row|misplaced"),
        ("rt + " * 1000 + "1", "up to 2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(trials, text, message):
    with pytest.raises(InputError, match=message):
        crossbf.read("d.csv", compute={"new": text})


def test_no_expression_ends_in_a_traceback(cli):
    frame = pd.DataFrame({"x": [1, 2, np.nan, 0], "y": [3, 1, 2, 5], "g": ["a", "b", "a", None]})
    frame.to_csv("d.csv", index=False)
    leaves = ["x", "y", "g", "a", "2", "0", "1e400", "'a'", "TRUE", "[x, 1]", "`x`", "c(1, a)"]
    signs = ["+", "-", "*", "/", "^", "<", "==", "!=", "&", "|", " in ", " not in ", ",", "=", "!"]
    functions = ["log", "z", "count", "row_sum", "ifelse", "is.na", "I", "sd", "poly", "cbind", ""]
    functions.append("offset")
    rng, n_read = random.Random(0), 0

    def draw(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice(leaves)
        if rng.random() < 0.5:
            return f"{draw(depth - 1)}{rng.choice(signs)}{draw(depth - 1)}"
        parts = [draw(depth - 1) for _ in range(rng.choice([1, 1, 1, 3]))]
        named = rng.choice(["", "", "", ", by=", ", at_least="])
        return f"{rng.choice(functions)}({', '.join(parts)}{named and named + draw(0)})"

    for attempt in range(900):
        text = draw(rng.randint(1, 3))
        text = text[: rng.randrange(len(text)) + 1] if attempt % 10 == 0 else text
        try:
            if attempt % 3 == 0:
                crossbf.glm(frame, rng.choice([f"y ~ {text}", f"{text} ~ y"]), errors="classical")
            else:
                keys = {"where": text} if attempt % 3 == 1 else {"compute": {"new": text}}
                crossbf.read("d.csv", response="y", **keys)
            n_read += 1
        except InputError:
            pass
    assert 50 < n_read < 800


def curve(seed=0):
    rng = np.random.default_rng(seed)
    age = rng.uniform(20, 80, 300)
    return pd.DataFrame({"age": age, "y": rng.normal(0.02 * age - 0.003 * (age - 50) ** 2)})


def test_powers_are_tested_apart_wherever_zero_lies():
    frame = curve()
    result = crossbf.glm(frame, "y ~ age + I(age^2)")
    shifted = crossbf.glm(frame.assign(age=frame["age"] + 1900), "y ~ poly(age, 2)")
    assert result.tests["log_bf10"].tolist() == pytest.approx(shifted.tests["log_bf10"], abs=1e-3)
    assert "quadratic effect of age" in result.findings[1]
    fit = smf.ols("y ~ age + I(age**2)", frame).fit()
    assert result.coefficients["median"][1] == pytest.approx(fit.params.iloc[2], rel=0.02)
    x, y = result.plot("fit").axes[0].lines[0].get_data()
    assert y == pytest.approx(fit.predict(pd.DataFrame({"age": x})).to_numpy(), abs=0.05)


def test_a_formulas_functions_are_columns_of_the_same_values(cli, trials):
    by_hand = trials.assign(
        slow=trials["rt"] > 0.7, z=(trials["rt"] - trials["rt"].mean()) / trials["rt"].std()
    )
    for formula, same in [
        ("correct ~ scale(rt) + I(rt > 0.7)", "correct ~ z + slow"),
        ("I(1 - correct) ~ scale(rt) + factor(round(rt))", "correct ~ z + factor(whole)"),
    ]:
        expected = crossbf.glm(by_hand.assign(whole=trials["rt"].round()), same, independent=True)
        found = cli(["glm", "d.csv", formula, "--independent", "--json"])["tests"]
        assert [test["log_bf10"] for test in found] == pytest.approx(
            expected.tests["log_bf10"], abs=0.06
        )


def test_a_log_response_is_the_transform(cli, trials):
    found = cli(["glm", "d.csv", "log(rt) ~ load + (1 | id)", "--json"])
    expected = cli(["glm", "d.csv", "rt ~ load + (1 | id)", "--transform", "log", "--json"])
    assert found["log_bf10"] == pytest.approx(expected["log_bf10"])
    assert "estimated ratio" in crossbf.glm(trials, "log(rt) ~ load + (1 | id)").summary()


def test_cbind_gives_the_trials():
    frame = pd.DataFrame({"hits": [18, 16, 19, 12, 11, 15], "n": 20, "g": list("aaabbb")})
    expected = crossbf.glm(frame, "hits ~ g", out_of="n").log_bf10
    for response in ("cbind(hits, misses)", "cbind(hits, n - hits)"):
        found = crossbf.glm(frame.eval("misses = n - hits"), f"{response} ~ g")
        assert found.log_bf10 == pytest.approx(expected)


def test_a_formula_takes_a_wide_file(cli):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal([0, 0.5, 1], 1, (30, 3)), columns=["pre", "post", "later"])
    wide.assign(arm=["a", "b"] * 15).to_csv("wide.csv", index=False)
    long = wide.assign(arm=["a", "b"] * 15, id=range(30)).melt(["arm", "id"], var_name="time")
    expected = crossbf.glm(long, "value ~ arm * time + (1 | id)").tests["log_bf10"]
    found = cli(["glm", "wide.csv", "value ~ arm * time + (1 | id)", "--wide", "--json"])["tests"]
    assert [test["log_bf10"] for test in found] == pytest.approx(expected, abs=1e-3)
