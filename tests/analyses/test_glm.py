"""Models by formula: their Bayes factors, estimates and follow-ups."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from datasets import crossed, factorial, from_r
from scipy import stats
from scipy.special import expit, log_expit, logsumexp

import crossbf


def classical(frame, formula, **options):
    return crossbf.glm(frame, formula, errors="classical", **options)


def assert_matches(found, value, error=0.0):
    """Within four standard errors. `found` has a `log_bf10` and its `error`."""
    assert found.error < 0.03
    assert found.log_bf10 == pytest.approx(value, abs=4 * math.hypot(found.error, error) + 1e-4)


def row(result, effect):
    return result.tests.set_index("effect").loc[effect]


@cache
def sleep_study():
    return classical(from_r("sleepstudy", "lme4"), "Reaction ~ Days + (Days | Subject)")


@cache
def herds():
    frame = from_r("cbpp", "lme4")
    return classical(frame, "incidence ~ factor(period) + (1 | herd)", out_of="size")


# These values are from importance sampling in code that is independent of crossbf.
@pytest.mark.parametrize(
    ("data", "formula", "family", "effect", "value"),
    [
        ("nlme MathAchieve", "MathAch ~ SES + Sex + (SES | School)", None, "Sex", 22.239),
        ("lme4 VerbAgg", "r2 ~ Gender + (1 | id) + (1 | item)", None, "Gender", -0.480),
        ("MASS epil", "y ~ trt + lbase + (1 | subject)", "poisson", "trt", 0.360),
    ],
)
def test_published_data(data, formula, family, effect, value):
    package, name = data.split()
    assert_matches(
        row(classical(from_r(name, package), formula, family=family), effect), value, 0.002
    )


def test_a_growth_curve_and_counts_out_of_n():
    assert_matches(sleep_study(), 8.382, 0.003)
    assert_matches(herds(), 7.884, 0.002)


def test_a_formula_of_factors_is_the_anova():
    teeth = from_r("ToothGrowth")
    found = classical(teeth, "len ~ supp * factor(dose)").tests
    assert found["log_bf10"].tolist() == pytest.approx([4.57995, 35.05035, 1.00296], abs=1e-4)

    frame, roles = factorial(np.random.default_rng(0), between=[2], within=[3], n=8, trials=2)
    same = crossbf.anova(frame, "y", **roles, trials="keep", errors="classical").tests
    frame = frame.astype({"B0": str, "W0": str})
    found = classical(frame, "y ~ B0 * W0 + (W0 || s)").tests
    pd.testing.assert_frame_equal(found, same, atol=1e-8)


def test_numbers_without_groups_are_the_regression():
    cars = from_r("mtcars")
    same = crossbf.regression(
        cars, "mpg", ["wt", "hp"], interactions="wt:hp", errors="classical"
    ).tests
    found = classical(cars, "mpg ~ wt * hp").tests
    assert found["log_bf10"].tolist() == pytest.approx(same["log_bf10"].tolist(), abs=1e-3)


def test_crossed_items_match_the_anovas_exact_integral():
    frame = crossed(np.random.default_rng(1), 10, 10)
    same = crossbf.anova(frame, "y", within="c", subject="s", item="i", errors="classical")
    found = classical(frame, "y ~ factor(c) + (factor(c) || s) + (factor(c) || i)")
    assert_matches(found, same.log_bf10, same.error)


def test_sampling_agrees_with_the_exact_code_on_hypotheses_and_means():
    plants = from_r("PlantGrowth")
    exact, found = (
        crossbf.anova(plants, "weight", between="group", errors="classical"),
        classical(plants, "weight ~ group"),
    )
    for text in ("trt1 < ctrl < trt2", "trt2 < ctrl < trt1", "ctrl = trt1 < trt2"):
        ours = found.hypothesis(text)
        assert ours.error < 0.03
        assert ours.log_bf_full == pytest.approx(
            exact.hypothesis(text).log_bf_full, abs=4 * ours.error + 1e-3
        )
    pd.testing.assert_frame_equal(found.means("group"), exact.means("group"), atol=0.03)
    pair = found.posthoc("group").iloc[0]
    assert_matches(pair, -exact.hypothesis("ctrl = trt1").log_bf_full)
    difference = exact.hypothesis("ctrl = trt1").estimate
    assert pair[["median", "lower", "upper"]].tolist() == pytest.approx(list(difference), abs=0.04)


def test_a_simple_effect_is_the_equality_of_its_cells():
    teeth = from_r("ToothGrowth")
    exact = crossbf.anova(teeth, "len", between=["supp", "dose"], errors="classical")
    found = classical(teeth, "len ~ supp * factor(dose)").simple_effects("supp", "dose")
    equal = exact.hypothesis("supp[OJ]:dose[2] = supp[VC]:dose[2]")
    assert_matches(found.set_index("dose").loc["2.0"], -equal.log_bf_full, equal.error)


def logistic_by_quadrature(x, y, slopes, log_masses):
    """The log Bayes factor of a logistic regression, whose slope has these masses."""
    intercepts = np.linspace(-12, 12, 161)[:, None]

    def log_evidence(slopes, log_masses):
        rows = (
            log_expit((2 * b - 1) * (intercepts + slopes * a)) for a, b in zip(x, y, strict=True)
        )
        return logsumexp(sum(rows) - intercepts**2 / 18 + log_masses)

    return log_evidence(slopes, log_masses) - log_evidence(np.zeros(1), 0)


def cauchy_masses(scale):
    t = np.linspace(-10, 10, 601)
    return scale * np.sinh(t), np.log((t[1] - t[0]) / np.pi / np.cosh(t))


def doses():
    rng = np.random.default_rng(2)
    dose = rng.uniform(0, 50, 60)
    return pd.DataFrame({"dose": dose, "y": rng.random(60) < expit(0.06 * (dose - 25))})


def test_the_curve_over_prior_scales_is_that_of_other_priors():
    frame = doses()
    curve = classical(frame, "y ~ dose").analysis.curves().by_prior_scale()["dose"]
    for multiple in (0.25, 4):
        masses = cauchy_masses(multiple * math.sqrt(2) / 4)
        value = logistic_by_quadrature(stats.zscore(frame["dose"]), frame["y"], *masses)
        assert curve.loc[multiple] == pytest.approx(value, abs=0.04)


@pytest.mark.parametrize(("side", "lower", "upper"), [("", -1, 1), ("> 0", 0, 1), ("< 0", -1, 0)])
def test_a_normal_prior_is_in_the_datas_units(side, lower, upper):
    frame = doses()
    edges = np.linspace(0.2 * lower, 0.2 * upper, 801)
    masses = np.diff(stats.norm.cdf(edges, 0.02, 0.03))
    slopes, x = (edges[1:] + edges[:-1]) / 2, frame["dose"] - frame["dose"].mean()
    value = logistic_by_quadrature(x, frame["y"], slopes, np.log(masses / masses.sum()))
    found = classical(frame, "y ~ dose", priors={"dose": f"normal(0.02, 0.03) {side}"})
    assert_matches(found, value)


def test_a_directed_prior_names_its_level_and_is_in_the_responses_units():
    plants = from_r("PlantGrowth").query("group != 'ctrl'")
    y, x = plants["weight"].to_numpy(), (plants["group"] == "trt2").to_numpy() - 0.5

    def log_likelihood(difference):  # with the mean and sigma integrated out
        return -(y.size - 1) / 2 * np.log((y - np.multiply.outer(difference, x)).var(axis=-1))

    differences = stats.truncnorm.ppf((np.arange(4000) + 0.5) / 4000, -1, np.inf, 0.5, 0.5)
    value = logsumexp(log_likelihood(differences)) - math.log(4000) - log_likelihood(0.0)
    for priors in ({"group[trt2]": "normal(0.5, 0.5) > 0"}, {"group[trt1]": "normal(-.5, .5) < 0"}):
        assert_matches(classical(plants, "weight ~ group", priors=priors), value)
    with pytest.raises(crossbf.InputError, match=r"group\[trt2\] is trt2 minus trt1"):
        classical(plants, "weight ~ group", priors={"group": "normal(0.5, 0.5)"})


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.repeat([0, 1], 20), np.append(np.arange(20) % 2, np.ones(20, int))),
        (np.repeat([0, 1], 20), np.repeat([0, 1], 20)),
        (np.repeat([0, 1], 4), np.repeat([0, 1], 4)),
        (np.repeat([0, 1], 3), np.repeat([0, 1], 3)),
        (np.arange(30), np.repeat([0, 1], [12, 18])),
    ],
    ids=["one cell", "both cells", "eight rows", "six rows", "by a number"],
)
def test_separation_gives_an_honest_error_and_a_remark(x, y):
    is_factor = x.max() == 1
    found = classical(pd.DataFrame({"x": x, "y": y}), "y ~ factor(x)" if is_factor else "y ~ x")
    column, scale = ((x - 0.5) * math.sqrt(2), 0.5) if is_factor else (stats.zscore(x), 8**-0.5)
    assert_matches(found, logistic_by_quadrature(column, y, *cauchy_masses(scale)))
    assert "no limit to the size" in found.remarks[0]
    assert not any("no limit" in remark for remark in herds().remarks)


def test_few_binary_rows_with_a_large_sd_match_quadrature():
    rng = np.random.default_rng(3)
    subject, a = np.indices((80, 4)).reshape(2, -1)
    x = (a % 2 - 0.5) * math.sqrt(2)
    y = rng.random(320) < expit(rng.normal(0, 3, 80)[subject] + 0.5 * x)
    frame = pd.DataFrame({"s": subject, "a": a % 2, "y": y})

    # A subject's likelihood depends on its successes at each level alone.
    patterns = frame.groupby(["s", "a"])["y"].sum().unstack().value_counts()
    z, log_sd = np.linspace(-6, 6, 61), np.linspace(-0.5, 2.5, 25)
    intercept, slope = np.linspace(-3, 3, 31), np.linspace(-1.5, 2.5, 41)

    def log_evidence(slopes, log_masses):
        mu, beta, sd = np.meshgrid(intercept, slopes, np.exp(log_sd), indexing="ij")
        total = stats.invgamma.logpdf(sd**2, 0.5, scale=0.25) + 2 * np.log(sd) - mu**2 / 18
        low, high = (
            expit((mu + side * beta / math.sqrt(2))[..., None] + sd[..., None] * z)
            for side in (-1, 1)
        )
        for (first, second), count in patterns.items():
            chance = (
                low**first * (1 - low) ** (2 - first) * high**second * (1 - high) ** (2 - second)
            )
            total += count * np.log(chance @ stats.norm.pdf(z))
        return logsumexp(total + np.reshape(log_masses, (-1, 1)))

    value = log_evidence(slope, stats.cauchy.logpdf(slope, 0, 0.5) + math.log(0.1))
    assert_matches(classical(frame, "y ~ factor(a) + (1 | s)"), value - log_evidence([0.0], 0))


def test_units_origins_and_orders_change_nothing():
    frame = from_r("sleepstudy", "lme4").sample(frac=1, random_state=0)
    frame = frame.eval("Reaction = 5 - Reaction / 1000\nDays = 24 * Days + 2000")
    moved = classical(frame.astype({"Subject": str}), "Reaction ~ (1 + Days | Subject) + Days")
    assert_matches(moved, sleep_study().log_bf10, sleep_study().error)
    slope = sleep_study().coefficients.iloc[0]
    assert -24_000 * moved.coefficients.iloc[0]["median"] == pytest.approx(
        slope["median"], abs=0.15
    )

    frame = from_r("cbpp", "lme4").eval("well = size - incidence")
    levels = {"period": ["3", "1", "4", "2"]}
    other = classical(frame, "well ~ period + (1 | herd)", out_of="size", levels=levels)
    assert_matches(other, herds().log_bf10, herds().error)


def test_counts_out_of_n_are_their_trials_and_every_run_is_the_same():
    frame = from_r("cbpp", "lme4")
    trials = frame.loc[frame.index.repeat(frame["size"])]
    trials["ill"] = np.where(trials.groupby(level=0).cumcount() < trials["incidence"], "yes", "no")
    one, other = (classical(trials, "ill ~ factor(period) + (1 | herd)") for _ in range(2))
    assert one.log_bf10 == other.log_bf10
    assert_matches(one, herds().log_bf10, herds().error)
    assert "odds that ill is yes rather than no" in one.summary()


def test_estimates_are_near_those_of_maximum_likelihood():
    """The values are lme4's, which the priors shrink a little."""
    slope = sleep_study().coefficients.iloc[0]
    assert 9.5 < slope["median"] < 10.47 < slope["upper"]
    sds = sleep_study().group_sds.set_index("term")["median"]
    assert sds["(Days | Subject)"] == pytest.approx(5.9, abs=0.5)

    ratios = herds().coefficients
    assert ratios["contrast"].tolist() == ["2 vs 1", "3 vs 1", "4 vs 1"]
    assert np.log(ratios["median"]).tolist() == pytest.approx([-0.99, -1.13, -1.58], abs=0.3)
    means = herds().means("period")["median"]
    assert means.tolist() == pytest.approx([0.198, 0.084, 0.074, 0.048], abs=0.015)


def test_slopes_by_group_and_an_ordinal_response():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"arm": ["a", "b"] * 300, "age": rng.uniform(20, 60, 600)})
    eta = np.where(frame["arm"] == "a", 0.1, -0.05) * (frame["age"] - 40) + rng.logistic(size=600)
    words = np.array(["never", "seldom", "often", "always"])
    frame["y"] = words[np.searchsorted([-1, 0, 2], eta)]
    with pytest.raises(crossbf.InputError, match="from low to high"):
        crossbf.glm(frame, "y ~ arm * age", family="ordinal")
    found = crossbf.glm(frame, "y ~ arm * age", family="ordinal", levels={"y": list(words)})
    assert found.slopes["at"].tolist() == ["arm = a", "arm = b"]
    assert np.log(found.slopes["median"]).tolist() == pytest.approx([0.1, -0.05], abs=0.02)
    at_mean_age = 1 + expit([1, 0, -2]).sum()
    assert found.means("arm")["median"].tolist() == pytest.approx([at_mean_age] * 2, abs=0.15)


def test_terms_together_and_a_groups_slope():
    cars = from_r("mtcars")
    step = classical(cars, "mpg ~ wt + hp + qsec", drop="qsec + hp")
    smaller = classical(cars, "mpg ~ wt")
    assert_matches(row(step, "hp + qsec"), step.log_bf10 - smaller.log_bf10, step.error)

    frame = from_r("sleepstudy", "lme4")
    weighed = crossbf.glm(frame, "Reaction ~ Days + (1 | Subject)").assumptions["log_bf"][0]
    wider = classical(frame, "Reaction ~ Days + (Days || Subject)")
    (slope,) = wider.drop("(Days | Subject)").itertuples()
    assert slope.against == "Reaction ~ Days + (1 | Subject)"
    assert_matches(slope, weighed, 0.03)
    assert slope.bf10 > 1e5


def test_without_groups_a_formula_has_the_anovas_robust_errors():
    rng = np.random.default_rng(5)
    cell = np.repeat(np.arange(4), [10, 12, 40, 36])
    frame = pd.DataFrame(
        {"A": np.array(["p", "q"])[cell // 2], "B": np.array(["u", "v"])[cell % 2]}
    )
    frame["y"] = rng.normal(cell % 2, np.where(cell < 2, 3, 1))
    same = crossbf.anova(frame, "y", between=["A", "B"], errors="robust")
    found = crossbf.glm(frame, "y ~ B * A", errors="robust")
    pd.testing.assert_frame_equal(found.assumptions, same.assumptions, atol=1e-6)
    for ours, theirs in (("A", "A"), ("B", "B"), ("B:A", "A:B")):
        assert_matches(row(found, ours), *row(same, theirs)[["log_bf10", "error"]])
    pd.testing.assert_frame_equal(found.means("A"), same.means("A"))
    ours, theirs = (own.hypothesis("A[p]:B[u] = A[p]:B[v]") for own in (found, same))
    assert ours.log_bf_full == pytest.approx(theirs.log_bf_full)


def test_one_outlier_hides_no_slope_beside_a_factor():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({"g": ["p", "q"] * 30, "x": rng.normal(size=60)})
    frame["y"] = frame["x"] + rng.normal(size=60)
    frame.loc[frame["x"].argmin(), "y"] = 40
    found = crossbf.glm(frame, "y ~ g * x")
    assert row(found, "x")["bf10"] > 100 > row(found.classical, "x")["bf10"]
    assert "the value 40 at g = " in found.remarks[1]
    assert found.slopes["median"].tolist() == pytest.approx([1, 1], abs=0.5)
    assert found.analysis.curves().by_prior_scale().loc[1.0, "x"] == pytest.approx(
        row(found, "x")["log_bf10"]
    )


def test_a_formula_of_990_names_is_refused():
    with pytest.raises(crossbf.InputError, match="over 200 products"):
        crossbf.glm(pd.DataFrame(), "y~" + ":".join("ab" * 495))
