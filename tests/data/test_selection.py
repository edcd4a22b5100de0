"""Conditions on rows, transformations, and several responses."""

import numpy as np
import pandas as pd
import pytest
from datasets import RECALL, SIMULATED, factorial, long
from runs import Folder

import crossbf

# The log Bayes factor of the two SIMULATED groups, from ttestBF in R's BayesFactor.
EXPECTED = pytest.approx(2.8664662480, abs=1e-8)
TTEST = "ttest d.csv --response y --group g"


@pytest.fixture
def trials(cli):
    """The 48 simulated values, among 9 rows that are to be left out."""
    good = long(SIMULATED).assign(phase="test", site=["Oslo", "New York"] * 24, rt=0.3)
    other = [
        good.head(4).assign(phase="practice", y="n.r."),
        good.head(3).assign(rt=[0.1, 0.2, np.nan]),
        good.head(2).assign(site="Bern"),
    ]
    pd.concat([*other, good]).to_csv("d.csv", index=False)


def where(*conditions):
    return [*TTEST.split(), "--json", "--where", *conditions]


@pytest.mark.parametrize(
    "conditions",
    [
        ["phase == test", "rt >= 0.25", "site in [Oslo, New York]"],
        ["Phase!='practice'", "rt>0,2", 'site not in ("Bern")'],
        ["`phase` = test", "rt == 0.30", "site != Bern"],
    ],
)
def test_each_condition_says_what_it_removed(cli, trials, conditions):
    found = cli(where(*conditions))
    assert (found["log_bf10"], found["n_used"], found["n_dropped"]) == (EXPECTED, 48, 0)
    for remark, count in zip(found["remarks"], ("4 of 57", "3 of 53", "2 of 50"), strict=True):
        assert f"removed {count} rows" in remark


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("phaze == test", "Did you mean 'phase'"),
        ("phase != practise", "no row has 'practise'. Did you mean 'practice'"),
        ("rt > 5", "No row is left"),
        ("rt > slow", "needs a number after >"),
        ("phase > 1", "Row 2 of 'phase' holds 'practice'"),
        ("__import__('os').mkdir('x')", "no function '__import__'"),
    ],
)
def test_a_condition_that_cannot_be_met(cli, trials, condition, message):
    assert message in cli(where(condition), status=2)


def test_a_condition_does_not_pass_over_a_similar_label(cli):
    long(SIMULATED).assign(phase=["test", "Test"] * 24).to_csv("d.csv", index=False)
    assert "Row 3 of 'phase' holds 'Test'" in cli(where("phase == test"), status=2)
    assert cli([*where("phase == test"), "--similar-labels", "merge"])["log_bf10"] == EXPECTED


@pytest.mark.parametrize(
    ("transform", "undo"), [("log", np.exp), ("sqrt", np.square), ("inverse", np.reciprocal)]
)
def test_a_transform_comes_before_averaging(cli, transform, undo):
    frame = long(SIMULATED / 100).assign(s=range(48))
    twice = pd.concat([frame.assign(y=undo(frame["y"] + shift)) for shift in (-0.1, 0.1)])
    twice.to_csv("d.csv", index=False)
    command = f"{TTEST} --subject s --transform {transform}"
    assert cli(f"{command} --json")["log_bf10"] == EXPECTED
    twice = twice.reset_index(drop=True)
    twice.loc[5, "y"] = -0.01
    twice.to_csv("d.csv", index=False)
    assert "Row 7 of 'y' holds -0.01" in cli(command, status=2)


def test_order_picks_two_groups(cli):
    long([SIMULATED[1], RECALL[0], SIMULATED[0]]).to_csv("d.csv", index=False)
    found = cli(f"{TTEST} --order g2 g0 --json")
    assert (found["log_bf10"], found["n_dropped"], found["t"] > 0) == (EXPECTED, 0, True)
    assert "left out 10 rows" in found["remarks"][0]


def test_incomplete_subjects_are_kept_or_dropped():
    frame, roles = factorial(np.random.default_rng(0), between=(2,), within=(3,))
    holed = frame.assign(y=frame["y"].mask(frame.index == 4)).drop(30)
    kept, dropped = (crossbf.anova(holed, "y", **roles, incomplete=how) for how in ("keep", "drop"))
    whole = crossbf.anova(frame.query("s not in (1, 10)"), "y", **roles)
    assert dropped.log_bf10 == pytest.approx(whole.log_bf10, abs=1e-9)
    assert (kept.n_used, dropped.n_used, dropped.n_dropped) == (34, 30, 5)
    assert "We kept the incomplete data of 2 subjects" in repr(kept)
    assert "We analysed only the subjects who had every cell" in repr(dropped)
    assert "Of 12 subjects, we left out 2" in dropped.summary()


def test_a_result_says_what_was_read(cli):
    long(RECALL).assign(s=[*range(10)] * 3).to_csv("d.csv", index=False)
    found = crossbf.anova(pd.read_csv("d.csv"), "y", within="g", subject="s")
    for printed in (cli("anova d.csv --response y --within g --subject s"), repr(found)):
        words = " ".join(printed.split())
        for part in (
            "Read: y, g, s",
            "g (g0, g1, g2) within; 10 subjects",
            "g0 10 11.00 5.79 1.00 22.00",
        ):
            assert part in words


@pytest.fixture
def outcomes(cli):
    frame = long(SIMULATED).assign(z=np.append(np.nan, np.sin(np.arange(47))))
    frame.to_csv("d.csv", index=False)
    return crossbf.ttest(*frame.groupby("g")["z"].agg(list)).log_bf10


def test_each_response_keeps_its_own_rows(cli, outcomes):
    for command in ("ttest d.csv --group g", "anova d.csv --between g"):
        found = cli(f"{command} --response y z --json")["responses"]
        assert [(r["log_bf10"], r["n_used"]) for r in found] == [
            (EXPECTED, 48),
            (pytest.approx(outcomes), 47),
        ]
    assert cli(f"{command} --response y z").startswith("Of 2 responses, 1 give")


@pytest.mark.slow
@pytest.mark.r
def test_several_responses_in_the_workflow(cli, outcomes, tmp_path):
    keys = {"data": "d.csv", "response": ["y", "z"], "between": "g", "where": "y > 0"}
    folder = Folder(tmp_path).configure({"a": keys}).run_here()
    assert folder.table("a/responses.csv")["log_bf10"].tolist() == [
        EXPECTED,
        pytest.approx(outcomes),
    ]
    assert folder.table("summary.csv")["verdict"].tolist().count("agrees") == 2
    assert folder.paper().count("removed 0 of 48 rows") == 1
    assert folder.result("a/overview.pdf").exists()


def test_a_condition_says_what_it_removed_from_each_group(cli):
    frame = long(SIMULATED).assign(rt=[0.1] * 5 + [0.4] * 42 + [0.1])
    frame.to_csv("d.csv", index=False)
    (remark,) = cli(where("rt > 0.2"))["remarks"]
    assert "removed 6 of 48 rows (5 of 24 in group g0, 1 of 24 in group g1)." in remark


@pytest.mark.parametrize(
    ("condition", "saved", "message", "settled"),
    [
        ("n > 1,000", {}, "Write 1000 or 1.", "n > 1000"),
        ("n > 1.000", {"sep": ";", "decimal": ","}, "Write 1000 or 1.", "n > 1000"),
        ("n != 1,000", {}, "no row has '1,000'", "n != 1"),
        ("n in [1500.5, 1,000]", {}, "one number or two", "n in [1500.5]"),
    ],
)
def test_a_thousand_is_never_read_as_one(cli, condition, saved, message, settled):
    good = long(SIMULATED).assign(n=1500.5)
    pd.concat([good.head(3).assign(n=1.0), good]).to_csv("d.csv", index=False, **saved)
    assert message in cli(where(condition), status=2)
    assert cli(where(settled))["log_bf10"] == EXPECTED


@pytest.mark.parametrize("condition", [" " * 3000 + "y", "y" + " " * 3000 + "z", "y in " * 5000])
def test_a_condition_past_its_limit(cli, trials, condition):
    assert "over the limit" in cli(where(condition), status=2)
