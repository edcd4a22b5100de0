"""What a reviewer looks for in the paragraph: observed values, real units, people and sizes."""

import re

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from scipy import stats

import crossbf
from crossbf import InputError, apa
from crossbf.analyses import analysis_settings

BREAKS = from_r("warpbreaks")
SLEEP = from_r("sleep")


def number_after(words, text):
    return float(re.search(rf"{re.escape(words)} ?(\S+?),", text)[1].replace("\N{MINUS SIGN}", "-"))


def test_estimates_are_not_labelled_as_observed_means():
    result = crossbf.anova(BREAKS, "breaks", between=["wool", "tension"], errors="classical")
    observed = BREAKS.groupby("tension", observed=True)["breaks"].mean()
    means = result.means("tension").set_index("tension")
    assert means["observed"].to_dict() == pytest.approx(observed.to_dict())
    on_means = result.summary(means="tension").split("\n\n")[2]
    assert "M =" not in on_means
    assert f"for L (observed: {observed['L']:.2f})" in on_means


@pytest.mark.parametrize(
    ("transform", "mean"),
    [("log", stats.gmean), ("inverse", stats.hmean), ("sqrt", lambda y: stats.pmean(y, 0.5))],
)
def test_means_of_a_transformed_response_are_in_the_datas_units(cli, transform, mean):
    BREAKS.to_csv("d.csv", index=False)
    command = f"anova d.csv --response breaks --between tension --transform {transform}"
    rows = cli(f"{command} --means tension --json")["means"]
    for row in rows:
        expected = mean(BREAKS.loc[BREAKS["tension"] == row["tension"], "breaks"])
        assert row["back_observed"] == pytest.approx(expected)
        assert row["back_lower"] < expected < row["back_upper"]


def test_a_difference_of_logarithms_is_a_ratio(tmp_path):
    rng = np.random.default_rng(0)
    times = rng.lognormal(6, 0.2, 2000) * np.repeat([1.5, 1], 1000)
    pd.DataFrame({"g": np.repeat(["a", "b"], 1000), "rt": times}).to_csv(tmp_path / "d.csv")
    frame = crossbf.read(tmp_path / "d.csv", response="rt", transform="log")
    t_test = crossbf.ttest(frame, "rt", group="g").summary()
    assert number_after("ratio of a to b was", t_test) == pytest.approx(1.5, abs=0.04)
    anova = crossbf.anova(frame, "rt", between="g").summary()
    assert number_after("ratio of b to a was", anova) == pytest.approx(1 / 1.5, abs=0.02)


def test_an_ancova_states_the_adjusted_difference():
    rng = np.random.default_rng(1)
    treated = np.repeat([0, 1], 1000)
    before = rng.normal(2 * treated)
    after = before + 0.5 * treated + rng.normal(0, 0.5, 2000)
    frame = pd.DataFrame({"arm": np.where(treated, "drug", "placebo"), "x": before, "y": after})
    text = crossbf.anova(frame, "y", between="arm", covariates="x").summary()
    stated = number_after("adjusted difference of drug minus placebo was", text)
    assert stated == pytest.approx(0.5, abs=0.08)


def test_a_two_by_two_interaction_is_a_difference_of_differences():
    frame = pd.DataFrame(np.random.default_rng(2).normal(size=2000), columns=["y"])
    frame["arm"], frame["time"] = np.repeat(["sham", "drug"], 1000), ["pre", "post"] * 1000
    frame.loc[(frame["arm"] == "drug") & (frame["time"] == "post"), "y"] += 3
    text = crossbf.anova(frame, "y", between=["arm", "time"]).summary()
    stated = number_after("post minus pre for drug, less that for sham, was", text)
    assert stated == pytest.approx(3, abs=0.25)


def test_a_wide_file_counts_people(cli):
    from_r("BtheB", "HSAUR").to_csv("d.csv", index=False)
    columns = "--columns bdi.2m bdi.4m bdi.6m bdi.8m --within time --between treatment"
    printed = cli(f"anova d.csv --wide {columns} --paragraph")
    assert "Of 100 subjects, we left out 3 for missing values, so that N = 97." in printed
    assert "Of their measurements, 108 were missing." in printed
    assert "response" not in printed.split("For a paper")[1]


def test_twenty_outcomes_share_one_method_and_a_table_of_sizes():
    people = from_r("bfi", "psych").head(300)
    items = list(people.filter(regex=r"^[ACEN]\d$"))
    result = crossbf.ttest(people, items, group="gender", errors="classical")
    text = result.summary().split("References")[0]
    assert (len(items), text.count("Cauchy prior")) == (20, 1)
    assert len(text.split()) < 300
    row = result.to_frame().iloc[0]
    alone = crossbf.ttest(people, "A1", group="gender", errors="classical")
    assert tuple(row[["median", "lower", "upper"]]) == tuple(alone.effect_size)
    assert "gender 1 minus gender 2" in row["size"]


def test_weak_evidence_is_called_inconclusive_and_takes_no_side():
    for t in (1.2, 2.2):  # BF10 is 0.5, and 2
        assert crossbf.ttest_from_t(t, 20, 24).findings == [
            "Inconclusive evidence on whether the effect differs from 0"
        ]


def test_a_doubtful_predictors_slope_is_that_of_the_models_that_hold_it():
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(500, 3)), columns=["x", "z", "y"])
    frame["y"] += frame["x"]
    result = crossbf.regression(frame, "y", ["x", "z"], errors="classical")
    assert result.coefficients["median"][1] == 0
    fit = stats.linregress(frame["z"], frame["y"] - frame["x"])
    expected = fit.slope + np.array([0, -1.96, 1.96]) * fit.stderr
    slopes = result.slopes[["median", "lower", "upper"]]
    assert slopes.iloc[1].to_numpy() == pytest.approx(expected, abs=0.005)


def test_one_predictor_or_one_pair_needs_no_words_on_many():
    assert "subsets" not in crossbf.regression(from_r("cars"), "dist", "speed").summary()
    assert "odds" not in crossbf.anova(BREAKS, "breaks", between="wool").summary(posthoc="wool")


def test_a_contrast_is_named_in_the_hypothesiss_own_words():
    result = crossbf.anova(BREAKS, "breaks", between="tension", errors="classical")
    assert result.hypothesis("L > (M + H) / 2").estimated == "L minus (M + H) / 2"
    assert result.hypothesis("2 * L > M + H").estimated == "2 * L minus (M + H)"


def test_a_t_test_takes_a_frame_and_uses_the_names_of_series():
    of_frame = crossbf.ttest(SLEEP, "extra", group="group", subject="ID", order=[2, 1])
    wide = SLEEP.pivot(index="ID", columns="group", values="extra").set_axis(["old", "new"], axis=1)
    of_series = crossbf.ttest(wide["new"], wide["old"], paired=True)
    assert of_frame.t == pytest.approx(stats.ttest_rel(wide["new"], wide["old"]).statistic)
    assert of_series.log_bf10 == pytest.approx(of_frame.log_bf10)
    assert of_series.findings == ["Strong evidence for a difference between new and old"]
    with pytest.raises(InputError, match="name its column"):
        crossbf.ttest(SLEEP)


@pytest.mark.parametrize(("x_axis", "shown"), [(None, "visit"), ("arm", "arm")])
def test_time_runs_along_the_x_axis_unless_another_factor_is_chosen(x_axis, shown):
    frame = pd.DataFrame({"arm": list("abc") * 20, "visit": np.repeat(["first", "last"], 30)})
    frame["y"] = np.random.default_rng(4).normal(size=60)
    result = crossbf.anova(frame, "y", between=["arm", "visit"], x_axis=x_axis)
    assert result.plot("interaction").axes[0].get_xlabel() == shown


def test_the_covariates_figure_has_every_group():
    frame = pd.DataFrame(np.random.default_rng(5).normal(size=(120, 2)), columns=["x", "y"])
    frame["g"] = list("abcdefghijkl") * 10
    figure = crossbf.anova(frame, "y", between="g", covariates="x").plot("covariates")
    assert len(figure.legends[0].get_texts()) == 12


@pytest.mark.parametrize("as_dates", [False, True])
def test_each_look_is_the_test_of_those_who_had_come_by_then(cli, as_dates):
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({"g": ["a", "b"] * 25, "y": rng.normal(size=50).round(2)})
    frame["came"] = pd.date_range("2026-01-20", periods=50) if as_dates else range(1, 51)
    frame.sample(frac=1, random_state=rng).to_csv("d.csv", index=False)
    looks = cli("ttest d.csv --response y --group g --looks 20 --order-by came --json")["looks"]
    assert [look["n"] for look in looks] == [20, 40, 50]
    for look in looks:
        so_far = crossbf.ttest(frame.head(look["n"]), "y", group="g")
        assert look["log_bf10"] == pytest.approx(so_far.log_bf10)


@pytest.mark.parametrize("last", ["", "03/04/2026", "soon"])
def test_a_row_without_a_place_in_the_order_stops(cli, last):
    came = [f"2026-03-0{day}" for day in range(1, 8)]
    frame = pd.DataFrame({"y": [1, 4, 2, 6, 3, 5, 8, 2], "came": [*came, last]})
    frame.to_csv("d.csv", index=False)
    with pytest.raises(InputError, match=r"order_by needs a number.*ow 9"):
        crossbf.read("d.csv", response="y", order_by="came")


@pytest.mark.parametrize(
    ("transform", "function"), [("log", np.log), ("inverse", np.reciprocal), ("sqrt", np.sqrt)]
)
def test_figures_and_observed_values_keep_the_datas_units(
    transform, function, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    keys = {"data": "d.csv", "response": "breaks", "between": ["wool", "tension"]}
    BREAKS.to_csv("d.csv", index=False)
    settings = analysis_settings(keys | {"transform": transform}, "a test")
    result = settings.open(settings.load()).result
    figure = result.plot("interaction")
    axes = figure.axes[0]
    shown = np.array([float(label.get_text()) for label in axes.get_yticklabels()])
    assert len(shown) > 2
    assert axes.get_yticks() == pytest.approx(function(shown))
    assert np.all(np.diff(axes.transData.transform([(0, y) for y in function(shown)])[:, 1]) > 0)
    assert figure.get_supylabel() == f"breaks ({transform} scale)"
    first = BREAKS.query("wool == 'A' and tension == 'L'")["breaks"]
    assert f"A, L (M = {first.mean():.2f}, SD = {first.std():.2f}," in result.summary()


def test_an_interval_shows_on_which_side_of_zero_it_ends():
    assert apa.interval((0.052, -0.003, 0.105)) == "0.052, 95% CrI [\N{MINUS SIGN}0.003, 0.105]"
    assert apa.interval((0.04, 0.001, 0.15), bounded=True) == ".04, 95% CrI [.00, .15]"


def test_counts_lead_with_their_shares_and_state_them():
    hair = from_r("HairEyeColor").query("Hair in ['Black', 'Blond']")
    people = hair.loc[hair.index.repeat(hair["Freq"])]
    result = crossbf.contingency(people, rows="Sex", columns="Hair")
    assert result.plots()[0].name == "posterior"
    assert "54.9% (56 of 102) for Sex = Male" in result.summary()


def test_a_formula_that_gained_a_term_is_described_in_words():
    herds = from_r("cbpp", "lme4")
    text = crossbf.glm(herds, "incidence ~ factor(period) + (1 | herd)", out_of="size").summary()
    assert "| row" not in text
    assert "added a random intercept for each observation" in text
    first = herds.query("period == 1")[["incidence", "size"]].sum()
    assert f"{first['incidence'] / first['size']:.2f} for period 1"[1:] in text
