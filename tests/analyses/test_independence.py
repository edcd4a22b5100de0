"""Trials that are counted as people, and a subject for regression and correlation."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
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


def advised(message, command):
    """Follow a stop's advice to the letter."""
    (advice,) = re.findall(r"Use (.*?)(?: \(the same| in place| as the formula)", message)
    words = shlex.split(advice)
    if words[0] == "crossbf":
        return words[1:]
    return [*shlex.split(command), *words] if words[0][0] == "-" else ["glm", "d.csv", *words]


@pytest.mark.parametrize("name", ["SubID", "school"])
@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("ttest d.csv --response y --group group", "12 subjects"),
        ("ttest d.csv --response y", "12 subjects"),
        ("anova d.csv --response y x --between group", "12 subjects"),
        ("correlations d.csv --columns x y", "12 subjects"),
        ("regression d.csv --response y --predictors group", "12 subjects"),
        # A mean of x for each person would lose its slope within them.
        ("regression d.csv --response y --predictors x", "+ (1"),
        ("correlation d.csv --columns x y", "+ (1"),
        ("anova d.csv --response y --between group --covariates x", "+ (1"),
        ("glm d.csv 'y ~ x'", "+ (1"),
    ],
)
def test_the_stop_names_the_column_and_both_ways_out_work(cli, command, shown, name):
    diary(name=name).to_csv("d.csv", index=False)
    message = cli(shlex.split(command), status=2)
    assert f"the same {name!r} are alike" in message
    assert shown in cli(advised(message, command))
    assert name not in cli([*shlex.split(command), "--independent"])


def words(item_sd, seed=0):
    """24 people in 8 schools read 16 words of two types, which have no effect."""
    rng = np.random.default_rng(seed)
    person, word = np.indices((24, 16)).reshape(2, -1)
    by_word = item_sd * (rng.normal(size=16) + np.arange(16) % 2 / 2)
    y = rng.normal(rng.normal(size=24)[person] + by_word[word])
    trial = np.concatenate([rng.permutation(16) for _ in range(24)])
    frame = pd.DataFrame({"id": person, "word": word, "trial": trial, "y": y, "yes": y > 0})
    frame["type"], frame["age"] = np.where(word % 2, "a", "b"), rng.integers(18, 30, 24)[person]
    return frame.assign(school=person // 3, arm=np.where(person < 12, "new", "old"))


@pytest.mark.parametrize(
    "command",
    [
        "ttest d.csv --response y --group type --subject id",
        "anova d.csv --response y --within type --between arm --subject id",
        "glm d.csv 'y ~ type + (type | id)'",
        "glm d.csv 'yes ~ type + (1 | id)'",
    ],
)
def test_items_are_found_beside_a_subject(cli, command):
    words(1).to_csv("d.csv", index=False)
    message = cli(shlex.split(command), status=2)
    assert "from only 16 items" in message
    tests = cli([*advised(message, command), "--json", "--errors", "classical"])["tests"]
    assert max(test["bf10"] for test in tests) < 10
    words(0).to_csv("d.csv", index=False)
    assert "word" not in cli([*shlex.split(command), "--errors", "classical"])


@pytest.mark.parametrize(
    "analyse",
    [
        lambda frame: crossbf.ttest(frame, "y", group="arm", subject="id"),
        lambda frame: crossbf.anova(frame, "y", between="arm", within="type", subject="id"),
        lambda frame: crossbf.anova(frame, "y", between="arm", subject="id", item="word"),
        lambda frame: crossbf.regression(frame, "y", "new", subject="id"),
        lambda frame: crossbf.correlations(frame, ["y", "age"], subject="id"),
        lambda frame: crossbf.glm(frame, "y ~ arm + (1 | id) + (1 | word)"),
    ],
)
def test_larger_clusters_are_found_beside_a_subject(analyse):
    frame = words(0).assign(new=lambda rows: (rows["arm"] == "new") * 1)
    frame["y"] += 4 * np.sin(frame["school"] ** 2)
    with pytest.raises(InputError, match=r"'school' are alike.* only 8 larger clusters"):
        analyse(frame)


def test_larger_clusters_are_found_in_a_wide_file(cli):
    frame = words(0).assign(y=lambda rows: rows["y"] + 4 * np.sin(rows["school"] ** 2))
    frame.pivot_table("y", ["id", "school", "arm"], "type").to_csv("d.csv")
    command = "anova d.csv --wide --columns a b --within type --between arm --subject id"
    message = cli(command, status=2)
    assert "only 8 larger clusters" in message
    assert "8 levels of school" in " ".join(cli(advised(message, command)).split())


def test_items_that_every_condition_shares_need_no_stop():
    frame = words(1)
    frame["type"] = np.where((frame["id"] + frame["word"]) % 2, "a", "b")
    assert crossbf.anova(frame, "y", within="type", subject="id").n_used == 384


@pytest.mark.parametrize("group", ["sex", "island", "species"])
def test_a_measurement_in_whole_numbers_is_no_id(group):
    penguins = from_r("penguins", "palmerpenguins").dropna()
    for response in ("body_mass_g", "bill_length_mm", "bill_depth_mm"):
        assert "flipper" not in crossbf.anova(penguins, response, between=group).summary()


def centres(count, is_one_person=False):
    rng = np.random.default_rng(0)
    centre, number, visit = np.indices((count, 12, 4)).reshape(3, -1)
    row = centre * 12 + number
    y = rng.normal(rng.normal(size=12 * count)[row] + is_one_person * rng.normal(size=12)[number])
    frame = pd.DataFrame({"centre": centre, "id": number, "visit": visit, "y": y})
    return frame.assign(sex=rng.choice(["f", "m"], 12 * count)[row])


@pytest.mark.parametrize(
    ("count", "analyse"),
    [
        (3, lambda frame: crossbf.glm(frame, "y ~ sex + visit + (1 | id)")),
        (3, lambda frame: crossbf.glm(frame, "y ~ sex + (1 | id) + (1 | centre)")),
        (6, lambda frame: crossbf.glm(frame, "y ~ visit + (1 | id)")),
        (6, lambda frame: crossbf.anova(frame, "y", within="visit", subject="id")),
    ],
)
def test_ids_that_start_again_in_each_centre_stop(count, analyse):
    with pytest.raises(InputError, match="write centre:id"):
        analyse(centres(count))


def test_the_same_people_in_several_sessions_do_not_stop():
    assert crossbf.anova(centres(6, True), "y", within="visit", subject="id").n_used == 288
    assert crossbf.glm(centres(3), "y ~ sex + (1 | centre:id)", errors="classical").n_used == 144


def test_text_ids_in_shuffled_rows_of_uneven_counts():
    frame = diary(people=20).sample(frac=0.5, random_state=0)
    frame["pno"] = frame["pno"].map("w{}".format)
    with pytest.raises(InputError, match="from only 20 subjects"):
        crossbf.anova(frame, "y", between="group")
    assert crossbf.anova(frame, "y", between="group", independent=True).n_used == 200


def test_the_advice_moves_a_factor_within_subjects(cli):
    frame = diary(each=40).assign(load=lambda rows: rows["trial"] % 2)
    frame["y"] += frame["load"]
    frame.to_csv("d.csv", index=False)
    message = cli("anova d.csv --response y --between load group", status=2)
    (flags,) = re.findall(r"Use (.*?) in place of", message)
    assert flags == "--subject pno --within load --between group"
    assert "12 subjects" in cli(f"anova d.csv --response y {flags}")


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
    assert "these 40 clusters would have changed no conclusion" in result.summary()


def test_a_layout_of_pairs_is_pointed_out_even_if_they_are_not_alike():
    frame = pd.DataFrame({"who": [*range(10)] * 2, "g": np.repeat([0, 1], 10)})
    frame["y"] = np.random.default_rng(0).normal(size=20)
    result = crossbf.anova(frame, "y", between="g")
    assert "this is the wrong test. Use --subject who --within g" in " ".join(result.remarks)
    assert "who occurs once in every group" in result.summary()
    assert "who" not in crossbf.anova(frame, "y", between="g", independent=True).summary()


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
    with pytest.raises(InputError, match=r"same mean of 'trial'.*--within"):
        crossbf.regression(diary(), "y", "trial", subject="pno")
    with pytest.raises(InputError, match=r"same mean of 'trial'.*--within"):
        crossbf.anova(diary(), "y", between="group", covariates="trial", subject="pno")


@pytest.mark.parametrize(
    ("as_groups", "as_people"),
    [("ttest", "ttest --paired"), ("anova --between time", "anova --within time")],
)
def test_columns_that_go_together_are_not_taken_as_separate_groups(cli, as_groups, as_people):
    rng = np.random.default_rng(6)
    before = rng.normal(50, 10, 40)
    frame = pd.DataFrame({"before": before, "after": before + rng.normal(1.5, 2, 40)})
    frame.to_csv("d.csv", index=False)
    file = "--columns before after --wide d.csv --json"
    assert "alike within a row" in cli(f"{as_groups} {file}", 2)
    assert cli(f"{as_people} {file}")["bf10"] > 100
    assert cli(f"{as_groups} {file} --independent")["bf10"] < 1 / 3
    frame.assign(after=rng.permutation(frame["after"])).to_csv("d.csv", index=False)
    assert cli(f"{as_groups} {file}")["bf10"] < 1 / 3


def test_columns_that_go_together_only_within_each_arm_stop_too(cli):
    rng = np.random.default_rng(0)
    values = 3 * rng.normal(size=(30, 2)).repeat(2, axis=1) + rng.normal(size=(30, 4))
    columns = ["drug.pre", "drug.post", "placebo.pre", "placebo.post"]
    pd.DataFrame(values, columns=columns).to_csv("d.csv", index=False)
    assert "alike within a row" in cli("anova d.csv --wide --between arm time", 2)
