"""Proportions and contingency tables, from Python and from files."""

import math
import shlex

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import stats

import crossbf
from crossbf import InputError, contingency, proportion

CELLS = pd.DataFrame(
    {"arm": ["drug"] * 2 + ["placebo"] * 2, "outcome": ["well", "ill"] * 2, "n": [30, 10, 15, 25]}
)
CASES = CELLS.loc[CELLS.index.repeat(CELLS["n"]), ["arm", "outcome"]].reset_index(drop=True)
LOG_BF_OF_CELLS = 4.404566  # from R's contingencyTableBF, as are the values below


def trials(rng, spread):
    """Thirty subjects in two groups, who differ in their log odds by that SD."""
    subject = np.repeat(np.arange(30), 20)
    hit = rng.logistic(rng.normal(0, spread, 30)[subject]) > 0
    return pd.DataFrame({"id": subject, "group": subject % 2, "hit": hit.astype(int)})


def test_the_proportions_of_r():
    found = [proportion(19, 20), proportion(19, 20, alternative="greater"), proportion(9, 10)]
    expected = [6.494805, 7.187874, 1.702069]
    assert [own.log_bf10 for own in found] == pytest.approx(expected, abs=1e-6)
    assert proportion([[19], [9]], [[20], [10]]).log_bf10[:, 0] == pytest.approx(expected[::2])


@pytest.mark.parametrize(
    ("yes", "no", "success"),
    [(1, 0, None), (True, False, None), ("Yes", "no", None), ("left", "up", "left"), (2, 1, 2)],
)
def test_a_column_gives_what_its_counts_give(cli, yes, no, success):
    column = pd.Series([no, *[yes] * 19], name="hit")
    assert proportion([*column, None], success=success).log_bf10 == pytest.approx(6.494805)
    column.to_csv("hits.csv", index=False)
    flag = f"--success {success}" if success else ""
    found = cli(f"proportion hits.csv --response hit {flag} --json")
    assert (found["successes"], found["n"]) == (19, 20)


@pytest.mark.parametrize(("column", "successes"), [([0] * 9, 0), (["yes"] * 9, 9)])
def test_a_constant_column_is_all_or_nothing(column, successes):
    assert proportion(column, p=0.3).log_bf10 == proportion(successes, 9, p=0.3).log_bf10


def test_the_estimate_of_a_chance_is_the_betas_under_a_uniform_prior():
    result = proportion(0, 10**9, scale=1)
    expected = stats.beta.ppf([0.5, 0.025, 0.975], 1, 10**9 + 1)
    assert list(result.effect_size) == pytest.approx(expected, rel=1e-3)


def test_a_chance_on_the_untested_side_is_no_evidence_for_the_null():
    assert "the data point the other way" in proportion(19, 20, alternative="less").findings[0]


def test_every_form_of_a_table_gives_one_result(cli):
    CELLS.to_csv("cells.csv", index=False)
    CASES.sample(frac=1, random_state=0).to_csv("cases.csv", index=False)
    names = {"rows": "arm", "columns": "outcome"}
    in_python = [
        contingency([[30, 10], [15, 25]]),
        contingency({"drug": {"well": 30, "ill": 10}, "placebo": {"ill": 25, "well": 15}}),
        contingency(pd.crosstab(CASES["arm"], CASES["outcome"])),
        contingency(CASES, **names),
        contingency(CELLS, counts="n", **names),
    ]
    commands = [
        "--table 30,10 15,25",
        "cases.csv --rows arm --columns outcome",
        "cells.csv --rows arm --columns outcome --counts n",
    ]
    found = [own.log_bf10 for own in in_python]
    found += [cli(f"contingency {words} --json")["log_bf10"] for words in commands]
    found += list(contingency(np.array([[[30, 10], [15, 25]]] * 2)).log_bf10)
    assert found == pytest.approx([LOG_BF_OF_CELLS] * 10, abs=1e-6)


def test_a_direction_is_about_the_first_row_and_column_and_says_so():
    options = {"rows": "arm", "columns": "outcome", "alternative": "greater"}
    result = contingency(CASES, levels={"outcome": ["well", "ill"]}, **options)
    assert "outcome = well is higher for arm = drug than for arm = placebo" in result.findings[0]
    assert result.log_bf10 == pytest.approx(LOG_BF_OF_CELLS + math.log(2), abs=0.001)
    assert result.odds_ratio.lower > 1
    assert result.shares["median"][0] == pytest.approx(stats.beta.median(31, 11))
    assert "the data point the other way" in contingency(CASES, **options).findings[0]
    as_numbers = CASES.assign(outcome=(CASES["outcome"] == "well").astype(int))
    assert contingency(as_numbers, **options).log_bf10 == result.log_bf10


def test_an_outcome_that_nobody_had_counts_and_is_named():
    assert contingency([[10, 0], [10, 0]]).bf10 == pytest.approx(1)  # no odds ratio is ruled out
    result = contingency([[10, 0], [10, 0]], errors="classical")
    assert result.bf10 == pytest.approx(21 / 11**2)  # with uniform priors
    assert "No case had column 2" in result.summary()


@pytest.mark.parametrize("keep", [slice(None), slice(1, None)])
def test_a_table_of_frequencies_is_not_taken_for_cases(keep):
    frame, names = from_r("Titanic")[keep], {"rows": "Sex", "columns": "Survived"}
    with pytest.raises(InputError, match="--counts Freq"):
        contingency(frame, **names)
    assert contingency(frame, counts="Freq", **names).n_used == 2201
    with pytest.raises(InputError, match="cells of a table"):
        contingency(
            from_r("UCBAdmissions").rename(columns={"Freq": "x"}), rows="Admit", columns="Dept"
        )


RATINGS = pd.DataFrame(
    {
        "arm": np.repeat(["drug", "placebo"], 5),
        "dose": np.repeat([1, 0], 5),
        "rating": [1, 2, 3, 4, 5] * 2,
        "Freq": [3, 7, 15, 12, 0, 9, 14, 10, 6, 2],
    }
).assign(good=lambda cells: cells["rating"] > 3)


@pytest.mark.parametrize(
    "command",
    [
        "ttest --response rating --group arm",
        "ttest --response rating --mu 3",
        "anova --response rating --between arm",
        "regression --response rating --predictors dose",
        "correlation --columns rating dose",
        "correlations --columns rating dose --method kendall",
        "glm rating~arm",
        "contingency --rows arm --columns rating",
        "proportion --response rating --success 3",
    ],
)
def test_every_analysis_stops_at_frequencies_and_counts_them_as_cases(cli, command):
    test, *flags = command.split()
    cells = RATINGS.drop(columns="good")
    cells.to_csv("cells.csv", index=False)
    cells.loc[cells.index.repeat(cells["Freq"])].iloc[:, :3].to_csv("cases.csv", index=False)
    assert "--counts Freq " in cli([test, "cells.csv", *flags], 2)
    found = cli([test, "cells.csv", *flags, "--counts", "Freq", "--json"])
    expected = cli([test, "cases.csv", *flags, "--json"])
    assert (found["log_bf10"], found["n_used"]) == (pytest.approx(expected["log_bf10"]), 78)


@pytest.mark.parametrize(
    "call",
    [
        lambda d, **n: crossbf.ttest(d, "rating", group="arm", **n),
        lambda d, **n: crossbf.anova(d, "rating", between="arm", **n),
        lambda d, **n: crossbf.regression(d, "rating", "dose", **n),
        lambda d, **n: crossbf.correlations(d, ["rating", "dose"], **n),
        lambda d, **n: crossbf.glm(d, "good ~ arm", independent=True, **n),
        lambda d, **n: crossbf.correlation(d["rating"], d["dose"], counts=d.get("Freq")),
        lambda d, **n: proportion(d["good"], counts=d.get("Freq")),
    ],
)
def test_counts_in_python(call):
    cases = RATINGS.loc[RATINGS.index.repeat(RATINGS["Freq"])].drop(columns="Freq")
    expected = call(cases.reset_index(drop=True).assign(good=lambda d: d["rating"] > 3))
    assert call(RATINGS, counts="Freq").log_bf10 == pytest.approx(expected.log_bf10)


def test_frequencies_under_any_name_and_of_pairs(cli):
    RATINGS[["arm", "rating"]].assign(people=RATINGS["Freq"]).to_csv("d.csv", index=False)
    assert "--counts people " in cli("glm d.csv rating~arm --family ordinal", 2)
    pairs = pd.DataFrame({"pre": [1, 1, 2, 2, 3], "post": [1, 2, 2, 4, 3], "n": [4, 9, 3, 2, 5]})
    pairs.to_csv("d.csv", index=False)
    assert "--columns pre post " in cli("anova d.csv --wide --within time", 2)
    assert "--counts n " in cli("ttest d.csv --wide --paired --columns pre post", 2)
    found = cli("ttest d.csv --wide --paired --counts n --json")
    samples = (pairs[time].repeat(pairs["n"]).to_numpy() for time in ("pre", "post"))
    assert found["bf10"] == pytest.approx(crossbf.ttest(*samples, paired=True).bf10)


def test_a_blank_count_is_not_taken_for_zero(cli):
    gap = CELLS.assign(n=[30, 10, None, 25])
    with pytest.raises(InputError, match="arm = placebo and outcome = well has no count"):
        contingency(gap, rows="arm", columns="outcome", counts="n")
    gap.to_csv("d.csv", index=False)
    command = "contingency d.csv --rows arm --columns outcome --counts n"
    assert "--real n=0" in cli(command, 2)
    assert "--real n=0" in cli("glm d.csv outcome~arm --counts n", 2)
    assert cli(f"{command} --real n=0 --json")["n_used"] == 65


def test_subjects_with_many_trials_stop_with_a_command_that_runs(cli):
    trials(np.random.default_rng(0), 1.5).to_csv("my trials.csv", index=False)
    message = cli(["proportion", "my trials.csv", "--response", "hit", "--where", "id > 1"], 2)
    advised = " ".join(message.split()).split("Use: crossbf ")[1].split(" (")[0]
    assert cli([*shlex.split(advised), "--json"])["df"] == 27
    message = cli(["contingency", "my trials.csv", "--rows", "group", "--columns", "hit"], 2)
    assert "'hit ~ factor(group) + (1 | id)'" in message


def test_the_stops_are_rare_on_independent_cases():
    rng, stops = np.random.default_rng(0), 0
    for _ in range(100):
        frame = trials(rng, 0).sample(rng.integers(20, 200), random_state=rng)
        try:
            contingency(frame.assign(n=rng.integers(1, 4, len(frame))), rows="group", columns="hit")
        except InputError:
            stops += 1
    assert stops <= 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: proportion(21, 20), "more than n"),
        (lambda: proportion(0, 0), "at least 1"),
        (lambda: proportion(0.95, 20), "whole number"),
        (lambda: proportion([3, 4], [5, 3]), "at least its successes"),
        (lambda: proportion(19), "successes and n"),
        (lambda: proportion([1, 2, 2]), "--success 1"),
        (lambda: proportion(["left", "up"], success="Lft"), "Did you mean 'left'"),
        (lambda: proportion([None, None]), "nothing to count"),
        (lambda: contingency([[0, 0], [0, 0]]), "nothing to count"),
        (lambda: contingency([[0, 0], [3, 4], [5, 1]]), "rows is empty"),
        (lambda: contingency([[1, 2]]), "two rows and two columns"),
        (lambda: contingency([[1, 2], [3]]), "a count for every column"),
        (lambda: contingency([[0.3, 0.7], [0.5, 0.5]]), "Percentages"),
        (lambda: contingency([[-1, 2], [3, 4]]), "not negative"),
        (lambda: contingency([[1, 2, 3], [4, 5, 9], [5, 7, 12]]), "ends in its totals"),
        (lambda: contingency([[1, 2, 3], [3, 4, 5]], alternative="less"), "2 x 2"),
        (lambda: contingency([[10**7] * 2] * 2, fixed="both", concentration=2), "fixed: rows"),
        (lambda: contingency(CASES.assign(x=1), rows="arm", columns="x"), "'x' is constant"),
        (lambda: contingency(CASES.reset_index(), rows="arm", columns="index"), "or an ID"),
        (lambda: contingency(CASES), "must hold"),
    ],
)
def test_bad_input_says_why(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("proportion --successes 3", "successes and n"),
        ("proportion --successes 3 --n 5 --where x>1", "only to a file"),
        ("contingency --table 1,000,20 30,2,000", "without any in its numbers"),
        ("contingency --table 1,x 3,4", "must be a number"),
        ("contingency --table 1,2 3", "a count for every column"),
    ],
)
def test_a_bad_command_says_why(cli, command, message):
    assert message in " ".join(cli(command, 2).split())


def test_each_figure_is_drawn():
    for result in (proportion([1, 1, 0, 1]), contingency(CASES, rows="arm", columns="outcome")):
        assert all(plot.draw().axes for plot in result.plots())


@given(
    hnp.arrays(
        int, hnp.array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(1, 500)
    )
)
def test_margins_change_no_table(counts):
    table = pd.DataFrame(counts).rename(index="g{}".format, columns="c{}".format)
    margins = table.assign(Sum=table.sum(axis=1))
    margins.loc["Sum"] = margins.sum()
    cells = margins.stack().rename_axis(["a", "b"]).reset_index(name="n")
    found = contingency(cells, rows="a", columns="b", counts="n", independent=True)
    np.testing.assert_array_equal(found.table, counts)


def test_a_few_cases_are_not_rounded_to_none():
    assert "0.04% (8 of 18,198)" in contingency([[8, 18190], [162, 18163]]).summary()
