"""What a reader would conclude from the default output."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from datasets import SIMULATED, factorial, long
from runs import ONE_WAY, Folder

import crossbf
from crossbf import InputError

BEFORE = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
AFTER = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
# Their published values: paired; paired, with before below after; as independent groups.
PAIRED, BELOW, INDEPENDENT = 2.8483268091, 3.5385487680, 0.2358031985
SLEEP = pd.DataFrame(
    {"ID": [*range(10)] * 2, "time": ["pre"] * 10 + ["post"] * 10, "y": BEFORE + AFTER}
)


def test_parallel_lines_lead_with_evidence_against_an_interaction(cli):
    a, b, row = np.indices((2, 2, 40)).reshape(3, -1)
    frame = pd.DataFrame({"a": a, "b": b, "y": a + b + np.sin(row)})
    frame.to_csv("p.csv", index=False)
    result = crossbf.anova(frame, "y", between=["a", "b"])
    assert result.log_bf10 > 20
    for printed in (repr(result), cli("anova p.csv --response y --between a b")):
        first, second, third = printed.splitlines()[:3]
        assert first.startswith("Extreme evidence for a main effect of a")
        assert second.startswith("Extreme evidence for a main effect of b")
        assert third.startswith("Moderate evidence against the a \u00d7 b interaction")
        assert "the model with" not in printed


def test_a_main_effect_does_not_borrow_its_word_from_an_interaction():
    a, b, row = np.indices((2, 2, 40)).reshape(3, -1)
    frame = pd.DataFrame({"a": a, "b": b, "y": (a == b) + np.sin(row)})
    result = crossbf.anova(frame, "y", between=["a", "b"])
    assert result.effects["log_bf_inclusion"][0] > 10
    assert result.findings[0].startswith("Moderate evidence against a main effect of a")
    assert "only averages" in repr(result)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_estimate_ignores_the_direction_tested(cli, alternative):
    found = cli(f"ttest --t -3 --n1 30 --n2 30 --alternative {alternative} --json")
    assert list(found["effect_size"].values()) == pytest.approx([-0.682, -1.210, -0.177], abs=6e-4)
    assert ("other direction" in str(found["remarks"])) == (alternative == "greater")


def test_an_effect_of_the_other_sign_is_not_called_zero(cli):
    headline = cli("ttest --t -3 --n1 30 --n2 30 --alternative greater").splitlines()[1]
    assert headline.endswith("that the effect is above 0: the data point the other way.")
    assert "is 0 rather than above 0" in cli("ttest --t -0.5 --n1 30 --alternative greater")


def test_the_estimate_beside_an_interval_null(cli):
    command = "ttest --t 0.3 --n1 100 --n2 100 --null-interval -0.2 0.2"
    found = cli(f"{command} --json")["effect_size"]
    assert list(found.values()) == pytest.approx([0.040, -0.228, 0.308, 0.840], abs=6e-4)
    assert "84.0% of the posterior inside" in cli(command)


def test_the_order_that_the_user_gave_sets_the_direction(cli):
    pd.DataFrame({"before": BEFORE, "after": AFTER}).to_csv("w.csv", index=False)
    SLEEP.to_csv("l.csv", index=False)
    coded = SLEEP.assign(time=[2] * 10 + [10] * 10)[::-1]
    pyreadstat.write_sav(coded, "l.sav", variable_value_labels={"time": {10: "post", 2: "pre"}})
    roles = "--response y --group time --subject ID"
    for source, side in {
        "w.csv --wide --paired --columns before after": "less",
        "w.csv --wide --paired --columns before after --order after before": "greater",
        "w.csv --wide --paired": "greater",
        f"l.csv {roles} --levels time=pre,post": "less",
        f"l.csv {roles}": "greater",
        f"l.sav {roles}": "less",
    }.items():
        found = cli(f"ttest {source} --alternative {side} --json")
        assert found["log_bf10"] == pytest.approx(BELOW, abs=1e-8), source


@pytest.mark.parametrize(
    ("labels", "flags", "expected"),
    [
        ("pre post fup", "", "pre post fup"),
        ("10 none 9", "", "9 10 none"),
        ("pre post fup", "--levels g=fup,pre,post", "fup pre post"),
    ],
)
def test_the_order_of_levels_in_tables(cli, labels, flags, expected):
    pd.DataFrame({"g": labels.split() * 3, "y": range(9)}).to_csv("o.csv", index=False)
    groups = cli(f"anova o.csv --response y --between g {flags} --json")["groups"]
    means = {label: 3 + i for i, label in enumerate(labels.split())}
    assert [(g["group"], round(g["mean"], 9)) for g in groups] == [
        (label, means[label]) for label in expected.split()
    ]


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"time": ["pre", "psot"]}, "Did you mean 'post'"),
        ({"time": ["pre"]}, "has 'post' nowhere"),
        ({"time": ["pre", "post", "pre"]}, "has 'pre' twice"),
        ({"tim": ["pre", "post"]}, "not a factor"),
        (["pre", "post"], "levels must be a set of keys"),
    ],
)
def test_levels_must_match_the_data(levels, message):
    with pytest.raises(InputError, match=message):
        crossbf.anova(SLEEP, "y", between="time", levels=levels)


def test_paired_series_are_matched_by_index():
    x, y = pd.Series(BEFORE), pd.Series(AFTER)
    for other in (y.sort_values(), y.set_axis(range(10, 20))):
        assert crossbf.ttest(x, other, paired=True).log_bf10 == pytest.approx(PAIRED, abs=1e-8)
    with pytest.raises(InputError, match="only one has the label 0"):
        crossbf.ttest(x, y.set_axis(range(1, 11)), paired=True)
    assert crossbf.ttest(x, y, paired="false").log_bf10 == pytest.approx(INDEPENDENT, abs=1e-8)


def test_a_p_value_is_no_threshold():
    with pytest.raises(InputError, match="not a p-value"):
        crossbf.ttest_from_t(0, 25).is_significant(0.05)


def test_a_t_test_with_subjects_averages_their_trials(cli):
    trials = pd.concat([SLEEP.assign(y=SLEEP["y"] + shift) for shift in (-3, 1, 2)])
    command = "ttest t.csv --response y --group time --subject ID --json"
    for frame, expected in ((trials, PAIRED), (trials.assign(ID=trials.index), INDEPENDENT)):
        frame.to_csv("t.csv", index=False)
        found = cli(command)
        assert found["log_bf10"] == pytest.approx(expected, abs=1e-8)
        assert "The 60 trials of" in found["remarks"][0]
    trials.assign(y=np.subtract(BEFORE, AFTER)[trials["ID"]]).to_csv("t.csv", index=False)
    found = cli("ttest t.csv --response y --subject ID --json")
    assert found["log_bf10"] == pytest.approx(PAIRED, abs=1e-8)
    SLEEP.assign(ID=[*range(10), *range(8, 18)]).to_csv("t.csv", index=False)
    assert "Only 2 of 18 subjects are in both" in cli(command, status=2)


@pytest.mark.parametrize("name", ["ID", "who"])
def test_an_unpaired_test_of_paired_data_stops(cli, name):
    frame = SLEEP.rename(columns={"ID": name})
    frame.to_csv("l.csv", index=False)
    assert f"Use --subject {name} " in cli("ttest l.csv --response y --group time", status=2)
    with pytest.raises(InputError, match=f"Use --subject {name} --within time "):
        crossbf.anova(frame, "y", between="time")
    frame.assign(**{name: range(20)}).to_csv("l.csv", index=False)
    assert "subject" not in cli("ttest l.csv --response y --group time")


def test_python_gets_the_terminals_remarks(cli):
    groups = [SIMULATED[0], np.append(SIMULATED[1], 900)]
    long(groups).to_csv("v.csv", index=False)
    remark, _ = cli("ttest v.csv --response y --group g --json")["remarks"]
    assert "against the assumption of normal errors" in remark
    assert remark in repr(crossbf.ttest(*groups))
    assert remark in repr(crossbf.anova(long(groups), "y", between="g"))


@pytest.mark.slow
def test_the_report_keeps_the_order_and_the_remarks(tmp_path):
    SLEEP.assign(ID=[*range(10), 3, 9, 0, 6, 2, 7, 1, 8, 4, 5]).to_csv(
        tmp_path / "l.csv", index=False
    )
    frame, roles = factorial(np.random.default_rng(0), within=(2,), trials=3)
    frame.to_csv(tmp_path / "t.csv", index=False)
    analyses = {
        "made": ONE_WAY,
        "trials": {"data": "t.csv", "response": "y", **roles},
        "ordered": {"test": "ttest", "data": "l.csv", "response": "y", "group": "time"}
        | {"levels": {"time": ["pre", "post"]}},
    }
    folder = Folder(tmp_path).configure({k: v | {"routes": ["exact"]} for k, v in analyses.items()})
    printed = folder.run()
    remarks = ("The data are simulated", "36 trials of 6 subjects", "pre and post", "wrong test")
    for remark in remarks:
        assert all(remark in text for text in (printed, folder.page(), folder.paper()))
    assert "pre minus post was \N{MINUS SIGN}1.14" in folder.paper()
