"""Trials that are counted as people, and a subject for regression and correlation."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crossbf
from crossbf import InputError

seeds = st.integers(0, 2**32 - 1)


def diary(seed=0, people=12, each=20, name="pno"):
    """People differ in x and in y, and their group has no effect."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), each)
    x, y = rng.normal(size=(2, people))[:, who] + rng.normal(size=(2, who.size))
    trial = np.tile(np.arange(each), people)
    return pd.DataFrame({"trial": trial, "group": who % 2, "x": x, "y": y, name: 100 + who})


@pytest.mark.parametrize("name", ["SubID", "workerId", "school"])
@pytest.mark.parametrize(
    "command",
    [
        "ttest d.csv --response y --group group",
        "ttest d.csv --response y",
        "anova d.csv --response y x --between group",
        "regression d.csv --response y --predictors x",
        "correlation d.csv --columns x y",
    ],
)
def test_the_stop_names_the_column_and_both_ways_out_work(cli, command, name):
    diary(name=name).to_csv("d.csv", index=False)
    message = cli(command, status=2)
    assert f"Use --subject {name} " in message
    assert "12 subjects" in cli(f"{command} --subject {name}")
    assert name not in cli(f"{command} --independent")


def test_text_ids_in_shuffled_rows_of_uneven_counts():
    frame = diary(people=20).sample(frac=0.5, random_state=0)
    frame["pno"] = frame["pno"].map("w{}".format)
    with pytest.raises(InputError, match="from only 20 subjects"):
        crossbf.anova(frame, "y", between="group")
    assert crossbf.anova(frame, "y", between="group", independent=True).n_used == 200


def test_the_advice_moves_a_factor_within_subjects_and_gives_the_value_it_promised(cli):
    frame = diary(each=40).assign(load=lambda rows: rows["trial"] % 2)
    frame["y"] += frame["load"]
    frame.to_csv("d.csv", index=False)
    message = cli("anova d.csv --response y --between load group", status=2)
    (flags,) = re.findall(r"Use (.*?) in place of", message)
    assert flags == "--subject pno --within load --between group"
    (promised,) = re.findall(r"and (\S+) if each 'pno' is", message)
    found = [test["bf10"] for test in cli(f"anova d.csv --response y {flags} --json")["tests"]]
    assert pytest.approx(float(promised), rel=0.01) in found


def test_subjects_who_differ_only_in_their_effects():
    rng = np.random.default_rng(0)
    frame = diary(each=60).assign(load=lambda rows: rows["trial"] % 2)
    frame["y"] = rng.normal(rng.normal(0.3, 1, 200)[frame["pno"]] * (frame["load"] - 0.5))
    with pytest.raises(InputError, match="--subject pno"):
        crossbf.anova(frame, "y", between="load")


def test_clusters_that_change_nothing_get_a_remark_in_the_paragraph_too():
    frame = diary(people=40, each=2)
    frame["y"] += 3 * np.sin(frame["pno"] ** 2)
    frame["y"] -= frame.groupby("trial")["y"].transform("mean")
    result = crossbf.anova(frame, "y", between="trial")
    assert "With pno as the subject (40 in all), the conclusions were the same" in result.summary()


def test_a_layout_of_pairs_is_pointed_out_even_if_they_are_not_alike():
    frame = pd.DataFrame({"who": [*range(10)] * 2, "g": np.repeat([0, 1], 10)})
    frame["y"] = np.random.default_rng(0).normal(size=20)
    assert "this is the wrong test" in crossbf.anova(frame, "y", between="g").summary()
    assert "wrong test" not in crossbf.anova(frame, "y", between="g", independent=True).summary()


@settings(max_examples=30)
@given(seeds, st.sampled_from([40, 300, 3000]))
def test_other_measurements_and_kinds_of_people_are_no_clusters(seed, n):
    rng = np.random.default_rng(seed)
    age, kind = rng.integers(18, 70, n), rng.choice(6, n, p=[0.05, 0.3, 0.3, 0.2, 0.1, 0.05])
    x = rng.normal(size=n)
    y = 0.05 * age + 0.3 * kind + x + rng.normal(size=n)
    others = {"age": age, "kind": np.array(list("abcdef"))[kind], "rounded": (3 * y).round()}
    frame = pd.DataFrame({"x": x, "y": y, "lists": [[1]] * n, **others})
    assert crossbf.regression(frame, "y", "x").n_used == n


def test_a_subject_makes_it_the_analysis_of_their_means():
    frame = diary().sample(frac=0.9, random_state=0)
    frame.loc[frame.index[:3], "x"] = np.nan
    means = frame.dropna().groupby("pno")[["x", "y"]].mean()
    for found, expected in [
        (crossbf.regression(frame, "y", "x", subject="pno"), crossbf.regression(means, "y", "x")),
        (
            crossbf.correlation(frame["x"], frame["y"], subject=frame["pno"].sort_index()),
            crossbf.correlation(means["x"], means["y"]),
        ),
    ]:
        assert found.log_bf10 == pytest.approx(expected.log_bf10, abs=1e-9)
        assert found.n_dropped == 3
        assert re.search(r"\(N = 12\).*213 rows were averaged", found.summary())


def test_what_varies_only_within_subjects_cannot_be_averaged():
    for subject in ("pno", None):
        with pytest.raises(InputError, match=r"same mean of 'trial'.*--within"):
            crossbf.regression(diary(), "y", "trial", subject=subject)
    with pytest.raises(InputError, match=r"same mean of 'trial'.*--within"):
        crossbf.anova(diary(), "y", between="group", covariates="trial", subject="pno")
