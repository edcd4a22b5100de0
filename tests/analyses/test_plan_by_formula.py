"""Plans of a formula: its simulator against independent references, and its chances."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from datasets import ROOT, from_r
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import crossbf
from crossbf import InputError
from crossbf.analyses import analysis_settings
from crossbf.replicates.chances import Chances

ACCURACY = ROOT / "config/examples/accuracy.csv"
CROSSED = "correct ~ load * age + (load | subject) + (1 | word)"


def studies_of(formula, simulate, **keys):
    keys |= {"test": "glm", "formula": formula, "replicates": 1, "simulate": simulate}
    return analysis_settings(keys, "a").planned_studies()


def of_pilot(frame, folder, formula, simulate, **keys):
    frame.to_csv(folder / "pilot.csv", index=False)
    return studies_of(formula, simulate, data=str(folder / "pilot.csv"), **keys)


def table_of(studies, number=1):
    return studies.simulate(studies.sizes[-1], studies.stream(number)).data.frame


def chances_of(studies, count, threshold=10):
    return Chances(studies, studies.first_replicates(count), [threshold])


def assert_recovered(fit, truth):
    """Each estimate is within four standard errors, and those are small enough to tell."""
    for name, value in truth.items():
        assert abs(fit.params[name] - value) < 4 * fit.bse[name] < 0.25, name


def own_lines(frame, response, time):
    """Each id's own intercept at the mean time and slope, with the residual variance."""
    wide = frame.pivot_table(response, time, "id")
    times = wide.index.to_numpy(float)
    (slopes, middles), squares, *_ = np.polyfit(times - times.mean(), wide, 1, full=True)
    return np.array([middles, slopes]), squares.mean() / (times.size - 2)


# Stated values


def test_a_growth_curve_has_the_stated_slopes_and_sds():
    simulate = {
        "n": {"id": 4000},
        "between": {"id": ["arm", "age"]},
        "within": ["week"],
        "values": {"week": [0, 1, 2, 5]},
        "means": {"a": 10, "b": 10.5},
        "slopes": {"week": {"a": 0.2, "b": 0.6}, "age": -0.7},
        "sds": {"(1 | id)": 0.8, "(week | id)": 0.4},
        "sd": 0.5,
    }
    frame = table_of(studies_of("y ~ week * arm + age + (week | id)", simulate))
    assert (frame.groupby("id")[["arm", "age"]].nunique() == 1).all(axis=None)
    people = frame.groupby("id").first()
    (people["middle"], people["slope"]), variance = own_lines(frame, "y", "week")
    middles, slopes = (smf.ols(f"{y} ~ arm + age", people).fit() for y in ("middle", "slope"))
    assert_recovered(middles, {"Intercept": 10.4, "arm[T.b]": 1.3, "age": -0.7})
    assert_recovered(slopes, {"Intercept": 0.2, "arm[T.b]": 0.4, "age": 0})
    sds = np.sqrt([middles.scale - variance / 4, slopes.scale - variance / 14, variance])
    # The intercepts' SD is stated at week 0, and the middle is two weeks on.
    assert sds == pytest.approx([math.hypot(0.8, 2 * 0.4), 0.4, 0.5], rel=0.04)


def test_the_means_of_a_logged_response_are_in_its_own_units():
    simulate = {"n": 8000, "means": {"a": 580, "b": 700}, "sd": 0.2}
    studies = studies_of("log(rt) ~ arm", simulate)
    logs = table_of(studies).groupby("arm", observed=True)["log(rt)"].mean()
    assert np.exp(logs).tolist() == pytest.approx([580, 700], rel=0.02)
    assert "The true geometric means were 580 for a; 700 for b." in studies.account.assumed
    assert "The response was analysed in natural logarithms." in studies.account.assumed
    with pytest.raises(InputError, match="too large for logs"):
        studies_of("log(rt) ~ arm", simulate | {"sd": 100})
    with pytest.raises(InputError, match="its log or sqrt"):
        studies_of("log10(rt) ~ arm", simulate)


def test_crossed_subjects_and_items_have_the_stated_logits():
    """With many trials in each cell, its observed logit is nearly its linear predictor."""
    simulate = {
        "n": {"s": 200, "w": 200},
        "trials": 10**6,
        "within": ["c"],
        "means": {"low": 0.7, "high": 0.5},
        "sds": {"(1 | s)": 0.6, "(c | s)": 0.3, "(1 | w)": 0.2},
    }
    frame = table_of(studies_of("k ~ c + (c | s) + (1 | w)", simulate, out_of="of"))
    frame["logit"] = np.log(frame["k"] / (frame["of"] - frame["k"]))
    by_subject = frame.pivot_table("logit", "s", "c", observed=True)
    slopes = by_subject["high"] - by_subject["low"]
    sds = by_subject.mean(axis=1).std(), slopes.std(), frame.groupby("w")["logit"].mean().std()
    assert sds == pytest.approx([0.6, 0.3, 0.2], rel=0.15)
    assert slopes.mean() == pytest.approx(math.log(3 / 7), abs=0.07)


@pytest.mark.parametrize(
    ("family", "more", "peer", "truth"),
    [
        ("binomial", {}, smf.logit, {"g[T.b]": math.log(1.5 / 0.25)}),
        ("poisson", {}, smf.poisson, {"Intercept": math.log(0.2), "g[T.b]": math.log(3)}),
        ("negative_binomial", {"dispersion": 0.7}, smf.negativebinomial, {"alpha": 0.49}),
    ],
)
def test_each_family_has_its_stated_values(family, more, peer, truth):
    simulate = {"n": 40_000, "means": {"a": 0.2, "b": 0.6}, "slopes": {"x": 0.5}} | more
    frame = table_of(studies_of("y ~ g + x", simulate, family=family))
    assert_recovered(peer("y ~ g + x", frame).fit(disp=0), truth | {"x": 0.5})


def test_ratings_have_the_stated_shares_and_means():
    shares = [0.1, 0.2, 0.4, 0.3]
    simulate = {"n": 40_000, "means": {"a": 2.9, "b": 2.2}, "categories": shares}
    frame = table_of(studies_of("y ~ g", simulate, family="ordinal"))
    ratings = frame["y"].groupby(frame["g"], observed=True)
    assert (1 + ratings.mean()).tolist() == pytest.approx([2.9, 2.2], abs=0.03)
    assert np.bincount(ratings.get_group("a")) / 20_000 == pytest.approx(shares, abs=0.015)


def test_counterbalancing_is_not_confounded_with_groups():
    simulate = {
        "n": {"s": 8, "w": 12},
        "between": {"s": ["age"], "w": ["length"]},
        "counterbalanced": ["c"],
        "means": {a: {b: {"x": 0, "y": 1} for b in ("short", "long")} for a in ("young", "old")},
        "sds": {"(1 | s)": 1, "(1 | w)": 1},
        "sd": 1,
    }
    frame = table_of(studies_of("y ~ age + length + c + (1 | s) + (1 | w)", simulate))
    assert set(frame.value_counts(["s", "length", "c"])) == {3}
    assert set(frame.value_counts(["w", "age", "c"])) == {2}


# Pilots


def test_studies_from_a_pilot_have_its_estimates_and_their_correlation(tmp_path):
    rng = np.random.default_rng(1)
    subject, day = np.divmod(np.arange(300 * 6), 6)
    own = rng.multivariate_normal([0, 0], [[400, 70], [70, 25]], 300)[subject]
    rt = 250 + own[:, 0] + (10 + own[:, 1]) * day + rng.normal(0, 8, day.size)
    pilot = pd.DataFrame({"rt": rt, "day": day, "id": subject})
    simulate = {"n": {"id": 1500}, "effects": {"day": 0.5}, "uncertain": False}
    frame = table_of(of_pilot(pilot, tmp_path, "rt ~ day + (day | id)", simulate))
    (before, noise), (after, new_noise) = (own_lines(each, "rt", "day") for each in (pilot, frame))
    assert after[1].mean() == pytest.approx(before[1].mean() / 2, abs=0.4)
    assert np.cov(after) == pytest.approx(np.cov(before), rel=0.12)
    assert new_noise == pytest.approx(noise, rel=0.06)
    assert frame["rt"].mean() == pytest.approx(rt.mean(), abs=3)


def test_the_pilots_uncertainty_spreads_the_studies_effects(tmp_path):
    pilot = pd.DataFrame({"g": ["a", "b"], "k": [60, 110], "of": 200})
    log_ratios = {}
    for uncertain in (True, False):
        simulate = {"trials": 10**6, "uncertain": uncertain}
        studies = of_pilot(pilot, tmp_path, "k ~ g", simulate, out_of="of", errors="classical")
        counts = np.array([table_of(studies, number)["k"] for number in range(150)])
        log_ratios[uncertain] = np.diff(np.log(counts / (10**6 - counts)))
    woolf = math.sqrt(1 / 60 + 1 / 140 + 1 / 110 + 1 / 90)
    assert log_ratios[True].std() == pytest.approx(woolf, rel=0.2)
    assert log_ratios[False].std() < 0.01


def test_the_overdispersion_and_the_exposures_of_a_pilot_are_simulated(tmp_path):
    rng = np.random.default_rng(2)
    pilot = pd.DataFrame({"x": rng.normal(size=400), "time": rng.uniform(1, 20, 400)})
    pilot["y"] = rng.negative_binomial(2, 2 / (2 + pilot["time"] * np.exp(0.4 * pilot["x"])))
    simulate = {"n": 8000, "uncertain": False}
    studies = of_pilot(pilot, tmp_path, "y ~ x + offset(log(time))", simulate, family="poisson")
    before, after = (
        smf.negativebinomial("y ~ x", each, exposure=each["time"]).fit(disp=0)
        for each in (pilot, table_of(studies))
    )
    assert_recovered(after, before.params.to_dict())
    assert "negative binomial" in " ".join(studies.account.assumed)


def test_the_thresholds_of_a_pilots_ratings_are_simulated(tmp_path):
    rng = np.random.default_rng(3)
    pilot = pd.DataFrame({"x": rng.normal(5, 2, 1000)})
    pilot["y"] = np.digitize(rng.logistic(0.5 * pilot["x"]), [1, 2, 4]) + 1
    studies = of_pilot(
        pilot, tmp_path, "y ~ x", {"n": 10_000, "uncertain": False}, family="ordinal"
    )
    before, after = (
        OrderedModel(each["y"], each[["x"]] - 5, distr="logit").fit(method="bfgs", disp=0)
        for each in (pilot, table_of(studies))
    )
    assert after.params.to_numpy() == pytest.approx(before.params.to_numpy(), abs=0.08)


@pytest.fixture(scope="module")
def accuracy():
    sizes = {"subject": [8, 20, 32, 52], "word": [6, 32, 50]}
    return studies_of(CROSSED, {"n": sizes}, data=str(ACCURACY), errors="classical")


@settings(max_examples=15, deadline=None)
@given(place=st.integers(0, 11), number=st.integers(1, 1000))
def test_a_grown_design_keeps_its_groups_and_its_counterbalancing(accuracy, place, number):
    size = accuracy.sizes[place]
    frame = accuracy.simulate(size, accuracy.stream(number)).data.frame
    subjects, words = frame["subject"].nunique(), frame["word"].nunique()
    assert size.label == f"subject {subjects}, word {words}"
    assert len(frame) == len(frame.drop_duplicates(["subject", "word"])) == subjects * words
    assert frame.groupby("age")["subject"].nunique().tolist() == [subjects / 2] * 2
    assert set(frame.value_counts(["subject", "load"])) == {words / 2}
    assert set(frame.value_counts(["word", "age", "load"])) == {subjects / 4}


def test_nested_levels_are_new_ones_and_are_counted_in_each_outer_level(tmp_path):
    rng = np.random.default_rng(4)
    school, room, _ = np.indices([6, 3, 4]).reshape(3, -1)
    pilot = pd.DataFrame({"school": school, "room": 3 * school + room, "y": rng.normal(size=72)})
    pilot["arm"] = np.where(school < 2, "new", "old")
    formula = "y ~ arm + (1 | school) + (1 | room)"
    for equal, groups in ((False, [4, 8]), (True, [6, 6])):
        simulate = {"n": {"school": 12, "room": 5}, "trials": 7, "equal_groups": equal}
        studies = of_pilot(pilot, tmp_path, formula, simulate)
        frame = table_of(studies)
        assert frame.groupby("arm")["school"].nunique().tolist() == groups
        assert frame.value_counts("room").tolist() == [7] * 60
        assert frame.groupby("room")["school"].nunique().max() == 1
    assert studies.sizes[0].label == "school 12, room per school 5, trials 7"


def test_an_effect_at_zero_does_not_exist_and_nor_does_one_on_the_wrong_side():
    pilot = crossbf.glm(
        from_r("mtcars"),
        "mpg ~ wt + hp + qsec",
        priors={"hp": "normal(0, 0.05) > 0"},
        independent=True,
    )
    plan = pilot.plan(200, effects={"wt": 0}, replicates=10, threshold=3).to_frame()
    assert plan["exists"].tolist() == [False, False, True]
    assert "left the direction of qsec open" in pilot.plan(replicates=1).summary()
    assert plan["compelling"][1] > 0.8 > 0.2 > plan["misleading"][0]


# Chances


def test_two_proportions_have_the_chances_that_enumeration_gives():
    n, chances = 15, (0.2, 0.7)
    expected = 0.0
    for a, b in np.ndindex(n + 1, n + 1):
        if (weight := stats.binom.pmf([a, b], n, chances).prod()) > 2e-4:
            expected += weight * (log_bf_of_counts(a, b, n) > math.log(10))
    simulate = {"n": 2 * n, "means": dict(zip("ab", chances, strict=True))}
    (row,) = (
        chances_of(studies_of("y ~ g", simulate, family="binomial"), 200).to_frame().itertuples()
    )
    assert row.compelling == pytest.approx(expected, abs=3 * row.error_compelling)


def log_bf_of_counts(a, b, n):
    """By a grid, under a normal prior of the mean logit and a Cauchy one of the contrast."""
    mean, contrast = np.ogrid[-9:9:121j, -10:10:201j]
    logits = (mean - contrast / math.sqrt(2), mean + contrast / math.sqrt(2))
    likelihood = np.exp(
        sum(k * x - n * np.logaddexp(0, x) for k, x in zip((a, b), logits, strict=True))
    )
    by_contrast = (likelihood * stats.norm.pdf(mean, 0, 3)).sum(axis=0)
    return math.log(by_contrast @ stats.cauchy.pdf(contrast[0], 0, 0.5) * 0.1 / by_contrast[100])


def test_two_groups_have_the_exact_chances():
    simulate = {"n": 80, "means": {"a": 100, "b": 109}, "sd": 15}
    (row,) = chances_of(studies_of("y ~ g", simulate), 400).to_frame().itertuples()
    exact = crossbf.plan([0.6, 0], n=40).effect.for_m1
    assert row.compelling == pytest.approx(exact, abs=3 * row.error_compelling)


def test_a_mixed_design_has_the_chances_of_the_anovas_plan():
    means = {"drug": {"pre": 0, "post": 0.8}, "placebo": {"pre": 0.4, "post": 0.4}}
    cells = {"n": 20, "correlation": 0.64, "means": means}
    keys = {"between": "group", "within": "time", "replicates": 1, "simulate": cells}
    simulate = {"n": {"id": 40}, "means": means, "sds": {"(1 | id)": 0.8}, "sd": 0.6, "seed": 2}
    simulate |= {"between": {"id": ["group"]}, "within": ["time"]}
    anova, formula = (
        chances_of(studies, 150, threshold=3).to_frame()
        for studies in (
            analysis_settings(keys, "a").planned_studies(),
            studies_of("y ~ group * time + (1 | id)", simulate),
        )
    )
    assert formula["exists"].tolist() == anova["exists"].tolist() == [False, True, True]
    for outcome in ("compelling", "misleading"):
        error = np.hypot(anova[f"error_{outcome}"], formula[f"error_{outcome}"])
        assert ((anova[outcome] - formula[outcome]).abs() < 3 * error).all()


def test_a_replicate_is_judged_as_the_real_analysis_is(tmp_path):
    """The formula omits the slope that the pilot has, so each study must be checked for it."""
    formula, simulate = "Reaction ~ Days + (1 | Subject)", {"effects": {"Days": 0}}
    studies = of_pilot(from_r("sleepstudy", "lme4"), tmp_path, formula, simulate)
    replicates = studies.replicates(range(1, 4))
    for row in replicates.itertuples():
        real = crossbf.glm(table_of(studies, row.replicate), formula)
        assert "Days || Subject" in real.model
        assert row.log_bf10 == pytest.approx(real.log_bf10, abs=0.05 + 3 * row.error)


def test_studies_that_stop_are_counted_and_told():
    simulate = {"n": 20, "means": {"a": 0.02, "b": 0.08}}
    chances = chances_of(studies_of("y ~ g", simulate, family="binomial"), 80)
    (row,) = chances.to_frame().itertuples()
    assert row.stopped == pytest.approx((0.98 * 0.92) ** 10, abs=0.16)
    assert row.compelling + row.misleading + row.inconclusive + row.stopped == pytest.approx(1)
    assert f"{round(80 * row.stopped)} could not be analysed" in chances.summary()
    assert "'y' is constant" in repr(chances)


STATED = {"n": {"s": 10}, "within": ["c"], "trials": 3, "means": {"a": 0, "b": 1}, "sd": 1}
STATED |= {"sds": {"(1 | s)": 1}}


@pytest.mark.parametrize(
    ("simulate", "keys", "message"),
    [
        ({"n": 10}, {}, "must say what it counts"),
        ({"n": {"t": 10}}, {}, "not a grouping"),
        ({"n": {}}, {}, "must give the number of s"),
        ({"n": {"s": [1, 10]}}, {}, "with 1 levels of s.* cannot be analysed"),
        ({"n": {"s": 10**7}}, {}, "above the limit"),
        ({"n": {"s": list(range(2, 60))}}, {}, "over 50 sizes"),
        ({"within": []}, {}, "name c once"),
        ({"within": [], "counterbalanced": ["c"]}, {}, "needs two groupings"),
        ({"sds": {}}, {}, r"group terms: '\(1 \| s\)'"),
        ({"sd": None}, {}, "give sd if"),
        ({"means": 1}, {}, "every cell a number"),
        ({"means": None}, {}, "or else means"),
        ({"slopes": {"x": 1}}, {}, "no numeric predictor"),
        ({"effects": {"d": 0}}, {}, "effects names 'd'"),
        ({"effects": {"c": -1}}, {}, "at least 0"),
        ({"sd": None}, {"family": "binomial"}, "between 0 and 1"),
        ({}, {"data": "pilot.csv"}, "takes no means"),
        ({}, {"where": "y > 0"}, "only to a file"),
        ({}, {"posthoc": "c"}, "not for posthoc"),
    ],
)
def test_a_bad_plan_says_why(simulate, keys, message):
    with pytest.raises(InputError, match=message):
        studies_of("y ~ c + (1 | s)", STATED | simulate, **keys).seconds_a_replicate(1)
