"""No order is confirmed by the lack of an effect, and no follow-up drops those who dropped out."""

import audits
import numpy as np
import pandas as pd
import pytest
from datasets import dropouts, from_r, long
from scipy import optimize, stats

import crossbf

ENTRY_POINTS = {
    "anova": lambda frame, **keys: crossbf.anova(frame, "y", between="g", **keys),
    "formula": lambda frame, **keys: crossbf.glm(frame, "y ~ g", **keys),
}


def groups_with(means, n=100):
    """Groups whose means are exactly these, with an SD of 1."""
    return long(np.add.outer(means, stats.zscore(stats.norm.ppf((np.arange(n) + 0.5) / n), ddof=1)))


@pytest.mark.parametrize("errors", ["classical", "robust"])
@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("shift", "rival"), [(0.15, "the equality g0 = g1"), (-0.6, "its complement")]
)
def test_an_order_of_two_is_judged_by_the_weaker_of_two_t_tests(entry, errors, shift, rival):
    frame = groups_with([shift, 0])
    greater, less = (
        crossbf.ttest(frame, "y", group="g", alternative=side, errors=errors).log_bf10
        for side in ("greater", "less")
    )
    order = ENTRY_POINTS[entry](frame, errors=errors).hypothesis("g0 > g1")
    assert order.log_bf_equality == pytest.approx(greater, abs=1e-4)
    assert order.log_bf_rival == pytest.approx(min(greater, greater - less), abs=1e-4)
    assert order.verdict.endswith(f"compared with {rival}")


def test_a_chance_difference_confirms_no_order_at_any_entry_point(cli):
    frame = groups_with([0.15, 0])
    frame.to_csv("d.csv", index=False)
    asked = "--hypotheses g0>g1 --json"
    for command in (
        "anova d.csv --response y --between g",
        "glm d.csv y~g",
        "anova --group-means 0.15 0 --sds 1 1 --ns 100 100 --names g0 g1",
    ):
        (row,) = cli(f"{command} {asked}")["hypotheses"]
        assert row["bf_complement"] > 3 > 1 > np.exp(row["log_bf_verdict"])
        assert row["verdict"].endswith("compared with the equality g0 = g1")


def test_a_sampled_model_weighs_the_equality_too():
    frame = pd.DataFrame({"g": ["a", "b"], "hits": [108, 96], "n": 200})
    result = crossbf.glm(frame, "hits ~ g", out_of="n", errors="classical")
    order = result.hypothesis("a > b")
    assert order.log_bf_complement > np.log(3)
    assert order.log_bf_rival == pytest.approx(result.log_bf10 + order.log_bf_full, abs=0.03)
    assert order.log_bf_rival < 0


@pytest.mark.parametrize(
    ("text", "equality"),
    [
        ("g0 > g2, g1 > g2", "g1 = g2"),
        ("g0 > g1, g1 > g2", "g1 = g2"),
        ("g1 - g2 > 0.01", "g1 - g2 = 0"),
    ],
)
def test_a_true_prediction_does_not_confirm_the_one_beside_it(text, equality):
    hypothesis = ENTRY_POINTS["anova"](groups_with([1, 0.15, 0])).hypothesis(text)
    assert hypothesis.log_bf_complement > np.log(3) > 0 > hypothesis.log_bf_rival
    assert hypothesis.rival == f"the equality {equality}"


def test_an_order_with_an_equality_must_beat_all_means_equal():
    result = ENTRY_POINTS["anova"](groups_with([0.1, 0, 0]))
    hypothesis = result.hypothesis("g0 > g1 = g2")
    assert hypothesis.log_bf_full > np.log(3)
    assert hypothesis.log_bf_rival == pytest.approx(hypothesis.log_bf_null, abs=1e-6)
    assert hypothesis.log_bf_rival < 0


def test_margins_around_zero_have_no_equality_to_beat():
    result = ENTRY_POINTS["anova"](groups_with([0, 0]))
    for text in ("-0.4 < g0 - g1 < 0.4", "g0 - g1 > -0.4"):
        assert result.hypothesis(text).verdict.endswith("compared with its complement")


def test_the_paragraph_explains_an_order_that_the_overall_test_misses():
    result = ENTRY_POINTS["anova"](groups_with([0.2, 0, 0, 0, 0, 0, 0, -0.2]))
    paragraph = result.summary(hypotheses="g0 > g7")
    assert "evidence against an effect of g" in paragraph
    assert "evidence for the hypothesis g0 > g7" in paragraph
    assert "The overall test of g expects differences of every kind" in paragraph


def test_the_exact_route_lists_what_the_verdict_rests_on():
    analysis = audits.analysis_of(groups_with([0.15, 0]), between="g", hypotheses=["g0 > g1"])
    rows = {row.names: row.log_bf10 for row in audits.exact(analysis)}
    assert rows["g0 > g1", "its equality"] == analysis.result.hypothesis("g0 > g1").log_bf_rival
    assert rows["g0 = g1", "g"] == pytest.approx(-analysis.result.log_bf10, abs=1e-6)


# Dropout


def beat_the_blues():
    """Depression under two treatments, at five visits. Of 100 patients, 52 came to the last."""
    wide = from_r("BtheB", "HSAUR").filter(regex="treatment|bdi").reset_index(names="s")
    frame = wide.melt(["s", "treatment"], var_name="visit", value_name="y")
    return frame.assign(visit=frame["visit"].str.removeprefix("bdi.")).dropna()


def by_maximum_likelihood(frame, arm, covariance_of, start):
    """The arms' difference at each visit, and its standard error, for normal scores."""
    wide = frame.pivot_table("y", [arm, "s"], "visit", sort=False)
    arms = [part.to_numpy() for _, part in wide.groupby(arm, sort=False)]

    def fit(parameters):
        covariance, deviance, estimates = covariance_of(parameters), 0, []
        for y in arms:
            seen = ~np.isnan(y)
            both = seen[:, :, None] & seen[:, None]
            padded = np.where(both, covariance, np.eye(len(covariance)))
            weights, y = np.linalg.inv(padded) * both, np.nan_to_num(y)
            variance = np.linalg.inv(weights.sum(axis=0))
            means = variance @ np.einsum("sij,sj->i", weights, y)
            deviance += np.einsum("si,sij,sj", y - means, weights, y - means)
            deviance += np.linalg.slogdet(padded)[1].sum()
            estimates.append((means, np.diag(variance)))
        return deviance, estimates

    best = optimize.minimize(lambda parameters: fit(parameters)[0], start).x
    (first, first_variance), (second, second_variance) = fit(best)[1]
    return first - second, np.sqrt(first_variance + second_variance)


def random_intercept(log_variances):
    return np.exp(log_variances[0]) + np.exp(log_variances[1]) * np.eye(5)


def unstructured(entries):
    root = np.zeros((5, 5))
    root[np.tril_indices(5)] = entries
    return root @ root.T


def test_the_simple_effects_of_beat_the_blues_are_those_of_a_mixed_model():
    frame, roles = beat_the_blues(), {"between": "treatment", "within": "visit", "subject": "s"}
    result = crossbf.anova(frame, "y", **roles)
    table = result.simple_effects("treatment", by="visit")
    start = 8 * np.eye(5)[np.tril_indices(5)]
    differences, errors = by_maximum_likelihood(frame, "treatment", unstructured, start)
    assert table["median"].to_numpy() == pytest.approx(differences, abs=0.2)
    assert (table["upper"] - table["lower"]).to_numpy() == pytest.approx(3.92 * errors, rel=0.1)
    # Those who came at six months would, alone, show an effect.
    stayers = crossbf.ttest(frame[frame["visit"] == "6m"], "y", group="treatment")
    assert stayers.bf10 > 3 > table["bf10"].max()
    paragraph = result.summary(simple_effects={"treatment": "visit"})
    assert "within the full model of all the data" in paragraph
    assert "the difference of TAU minus BtheB was 3.67, 95% CrI" in paragraph


def test_with_a_flat_prior_the_classical_simple_effects_are_a_random_intercept_models():
    frame, keys = beat_the_blues(), {"scale": 50, "errors": "classical"}
    differences, errors = by_maximum_likelihood(frame, "treatment", random_intercept, [4, 3])
    for result in (
        crossbf.anova(frame, "y", between="treatment", within="visit", subject="s", **keys),
        crossbf.glm(frame, "y ~ treatment * visit + (1 | s)", **keys),
    ):
        table = result.simple_effects("treatment", by="visit")
        assert table["median"].to_numpy() == pytest.approx(differences, abs=0.1)
        assert (table["upper"] - table["lower"]).to_numpy() == pytest.approx(
            3.92 * errors, rel=0.05
        )


def test_dropout_that_depends_on_earlier_scores_makes_no_effect():
    frame = dropouts(np.random.default_rng(0), effect=0, n=1000)
    result = crossbf.anova(frame, "y", between="arm", within="visit", subject="s")
    assert crossbf.ttest(frame[frame["visit"] == 3], "y", group="arm").bf10 > 100
    last = result.simple_effects("arm", by="visit").iloc[-1]
    assert last["bf10"] < 1
    assert last["lower"] < 0 < last["upper"]

    in_arm = frame[frame["arm"] == "a"]
    pairs = crossbf.anova(in_arm, "y", within="visit", subject="s").posthoc("visit")
    stayers = in_arm.pivot_table("y", "s", "visit")
    assert crossbf.ttest(stayers[0], stayers[3], paired=True).bf10 > 100
    assert (pairs["bf10"] < 1).all()
    assert not pairs["paired"].any()
    assert pairs["n"][2] == 1000  # everyone came to the first visit


def test_the_command_gives_a_simple_effects_difference(cli):
    beat_the_blues().to_csv("d.csv", index=False)
    for command in (
        "anova d.csv --response y --between treatment --within visit --subject s",
        "glm d.csv y~treatment*visit+(1|s)",
    ):
        rows = cli(f"{command} --simple-effects treatment=visit --json")["simple_effects"]
        (row,) = (row for row in rows if row["visit"] == "6m")
        assert row["bf10"] < 3
        assert row["lower"] < 0 < row["upper"]
