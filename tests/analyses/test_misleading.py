"""Results that were right as numbers, and led to a wrong conclusion. Each is put to every entry."""

import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from scipy import stats
from scipy.special import expit

import crossbf
from crossbf import InputError

STRONG, AGAINST = np.log(10), -np.log(3)


def noise(n, seed=0):
    return np.random.default_rng(seed).permutation(stats.norm.ppf((np.arange(n) + 0.5) / n))


def diaries(within, between, seed=0):
    """100 people by 4 days, who differ in x as well as vary in it."""
    rng, person = np.random.default_rng(seed), np.arange(100).repeat(4)
    x = pd.Series(rng.normal(size=100)[person] + 0.7 * rng.normal(size=400))
    usual = x.groupby(person).transform("mean")
    eta = between * usual + within * (x - usual) + 0.4 * rng.normal(size=100)[person]
    frame = pd.DataFrame({"id": person, "x": x, "usual": usual, "change": x - usual})
    frame["y"], frame["count"] = rng.normal(eta), rng.poisson(np.exp(eta))
    frame["yes"], frame["high"] = rng.random(400) < expit(2 * eta), np.where(x > 0, "yes", "no")
    return frame.assign(group=person % 2 == 0, site=person // 5, day=np.tile(range(4), 100))


@pytest.mark.parametrize(
    ("formula", "keys"),
    [
        ("y ~ x + (1 | id)", {}),
        ("y ~ x + (x | id)", {}),
        ("y ~ x * group + (1 | id)", {}),
        ("y ~ x + (1 | site / id)", {}),
        ("y ~ x + (1 | id) + (1 | day)", {}),
        ("y ~ x + (1 | id)", {"priors": {"x": "normal(0, 1)"}}),
        ("y ~ high + (1 | id)", {}),
        ("count ~ x + (1 | id)", {"family": "poisson"}),
        ("yes ~ x + (1 | id)", {}),
    ],
)
def test_an_effect_between_people_is_not_found_within_them(formula, keys):
    result = crossbf.glm(diaries(0, 0.8), formula, **keys)
    within, between = result.tests["log_bf10"][:2]
    assert result.classical.tests["log_bf10"][0] > STRONG
    assert within < 0.5
    assert between > STRONG
    assert "within each" in result.findings[0]
    assert "Mundlak, Y." in result.summary()


def test_a_weak_effect_between_people_does_not_pass_for_one_within_them():
    results = [crossbf.glm(diaries(0, 0.25, seed), "y ~ x + (1 | id)") for seed in (8, 22, 23)]
    assert all(result.tests["log_bf10"][0] < STRONG for result in results)
    assert all("rested on the differences between" in result.summary() for result in results)


def test_slopes_of_opposite_signs_are_those_of_the_two_parts_as_columns():
    frame = diaries(-0.6, 0.9)
    result = crossbf.glm(frame, "y ~ x + (1 | id)")
    by_hand = crossbf.glm(frame, "y ~ change + usual + (1 | id)")
    assert result.tests["effect"].tolist() == ["x", "mean x per id"]
    assert result.tests["log_bf10"].tolist() == pytest.approx(by_hand.tests["log_bf10"], abs=0.05)
    least_squares = np.linalg.lstsq(frame[["change", "usual"]].assign(one=1), frame["y"])[0][:2]
    assert result.coefficients["median"].tolist() == pytest.approx(least_squares, abs=0.03)
    assert "x between the levels of id" in result.findings[1]


def test_a_stated_prior_keeps_its_meaning_for_the_slope_within_people():
    frame = diaries(-0.3, 0.9)
    result = crossbf.glm(frame, "y ~ x + (1 | id)", priors={"x": "normal(-0.5, 0.1)"})
    priors = {"change": "normal(-0.5, 0.1)"}
    by_hand = crossbf.glm(frame, "y ~ change + usual + (1 | id)", priors=priors)
    assert result.tests["log_bf10"][0] == pytest.approx(by_hand.tests["log_bf10"][0], abs=0.05)


def test_one_slope_stays_one_and_a_slip_changes_no_term():
    result = crossbf.glm(diaries(0.5, 0.5), "y ~ x + (1 | id)")
    assert result.classical is None
    assert "separate effects of x within and between" in result.summary()
    frame = diaries(-0.6, 0.9)
    frame.loc[5, "y"] = 60
    result = crossbf.glm(frame, "y ~ x + (1 | id)")
    assert result.coefficients["median"].round(0).tolist() == [-1, 1]


def test_time_is_not_split_where_those_who_do_badly_drop_out():
    rng, time = np.random.default_rng(1), np.arange(6)
    y = rng.normal(rng.normal(size=(300, 1)), 1, (300, 6))
    has_left = np.cumsum(np.roll(y > 1, 1, axis=1) * (time > 0), axis=1) > 0
    person, visit = np.nonzero(~has_left)
    frame = pd.DataFrame({"id": person, "time": visit, "y": y[~has_left]})
    result = crossbf.glm(frame, "y ~ time + (1 | id)")
    assert result.tests["effect"].tolist() == ["time"]
    assert result.log_bf10 < AGAINST


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ day + (id | day)", r"seem to be swapped.*\(1 \+ day \| id\)"),
        ("y ~ group * day + (1 + id || day)", "seem to be swapped"),
        ("y ~ high + (1 | high)", "both a fixed factor and a grouping"),
        ("y ~ x + x:x", "x cannot interact with itself"),
        ("y ~ x * x", "x cannot interact with itself"),
        ("y ~ x * day + x:day:x", "x cannot interact with itself"),
    ],
)
def test_a_formula_that_cannot_be_meant_stops(formula, message):
    with pytest.raises(InputError, match=message):
        crossbf.glm(diaries(0, 0), formula)


@pytest.mark.parametrize("formula", ["y ~ day + (1 | day) + (1 | id)", "y ~ (x + day)^2"])
def test_formulas_that_look_like_those_run(formula):
    assert "day" in crossbf.glm(diaries(0, 0), formula).tests["effect"].tolist()


def crossover():
    """Opposite effects of `a` at the two levels of `b`, which cancel."""
    a, b = np.indices((2, 2, 50)).reshape(3, -1)[:2]
    frame = pd.DataFrame({"x": a, "z": b, "y": np.tile(noise(50), 4) + 3 * (a == b)})
    return frame.assign(a=np.array(["u", "v"])[a], b=np.array(["p", "q"])[b])


@pytest.mark.parametrize(
    "analyse",
    [
        lambda frame: crossbf.anova(frame, "y", between=["a", "b"]),
        lambda frame: crossbf.glm(frame, "y ~ a * b"),
        lambda frame: crossbf.glm(frame, "y ~ x * b"),
        lambda frame: crossbf.regression(frame, "y", ["x", "z"], interactions="x:z"),
    ],
)
def test_evidence_against_a_main_effect_beside_an_interaction_is_explained(analyse):
    result = analyse(crossover())
    assert result.tests["log_bf10"][0] < AGAINST
    assert "does not mean that its predictor does not matter" in result.summary()


def large_study(t):
    """20,000 rows in two groups, whose difference has about this t."""
    x = np.resize([0, 1], 20_000)
    frame = pd.DataFrame({"x": x, "y": noise(10_000).repeat(2) + x * t / np.sqrt(5000)})
    frame["z"], frame["g"] = noise(10_000, 1).repeat(2), np.array(["a", "b"])[x]
    return frame.assign(positive=np.exp(frame["y"]), yes=frame["y"] > 0)


def shifted(t):
    return round(5000 + t * 50)


@pytest.mark.parametrize(
    "analyse",
    [
        lambda t: crossbf.ttest(large_study(t), "y", group="g"),
        lambda t: crossbf.ttest_from_t(t, 10_000, 10_000),
        lambda t: crossbf.anova(large_study(t), "y", between="g"),
        lambda t: crossbf.anova(large_study(t), "y", between="g", covariates="z"),
        lambda t: crossbf.anova(large_study(t), ["y", "z"], between="g"),
        lambda t: crossbf.regression(large_study(t), "y", ["x", "z"]),
        lambda t: crossbf.glm(large_study(t), "y ~ g + z"),
        lambda t: crossbf.glm(
            pd.DataFrame({"k": [5000, shifted(1.45 * t)], "n": 10_000, "g": ["a", "b"]}),
            "k ~ g",
            out_of="n",
            errors="classical",
        ),
        lambda t: crossbf.correlation(large_study(t)["x"], large_study(t)["y"]),
        lambda t: crossbf.correlations(large_study(t), ["x", "y", "z"]),
        lambda t: crossbf.proportion(shifted(t), 10_000),
        lambda t: crossbf.contingency([[5000, 5000], [shifted(1.45 * t), shifted(-1.45 * t)]]),
    ],
)
def test_evidence_against_beside_an_interval_that_shows_an_effect_is_explained(analyse):
    small, absent = analyse(2.1), analyse(0.5)
    assert small.tests["log_bf10"].min() < AGAINST
    assert "smaller than the prior expects" in small.summary()
    assert "smaller than the prior expects" not in absent.summary()


@pytest.mark.parametrize(
    "prior", [{"original": (2.9, 20, 20)}, {"prior_location": 0.35, "scale": 0.102, "prior_df": 3}]
)
def test_a_reversed_effect_is_not_called_a_replication(prior):
    reversal, success = (crossbf.ttest_from_t(t, 100, 100, **prior) for t in (-6, 6))
    assert reversal.bf10 > 10
    assert "opposite in sign to the prediction" in reversal.findings[0]
    assert "predicts" not in reversal.summary()
    assert "predicts" in success.findings[0]


def test_a_reciprocal_is_named_wherever_a_direction_is():
    frame = pd.DataFrame(
        {"rt": np.r_[480:560:4, 380:460:4], "arm": np.repeat(["slow", "fast"], 20)}
    )
    keys = {"group": "arm", "order": ["slow", "fast"], "alternative": "less"}
    (finding,) = crossbf.ttest(frame, "rt", transform="inverse", **keys).findings
    assert "mean reciprocal of slow minus fast is below 0" in finding
    means = crossbf.anova(frame, "rt", between="arm", transform="inverse")
    assert "slow < fast about the reciprocals" in means.hypothesis("slow < fast").verdict


def test_a_prior_in_milliseconds_stops_beside_a_log():
    frame = pd.DataFrame(
        {"rt": np.r_[480:560:4, 380:460:4], "arm": np.repeat(["slow", "fast"], 20)}
    )
    with pytest.raises(crossbf.InputError, match=r"too wide for log\(rt\)"):
        crossbf.glm(frame, "log(rt) ~ arm", priors={"arm[slow]": "normal(20, 10)"})
    result = crossbf.glm(frame, "log(rt) ~ arm", priors={"arm[slow]": "normal(0.2, 0.1)"})
    assert "normal(0.2, 0.1), in units of log(rt)" in result.summary()


def test_the_scatter_plot_has_the_correlation_that_is_reported():
    frame = from_r("Davis", "carData")
    (axes,) = crossbf.correlation(frame["weight"], frame["height"]).plot("data").axes
    without = frame[frame["height"] > 100]
    assert axes.get_title().startswith(f"r = {without['weight'].corr(without['height']):.3f}")
    assert axes.collections[1].get_offsets().tolist() == [[166, 57]]
