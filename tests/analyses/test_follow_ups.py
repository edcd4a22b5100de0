import itertools

import audits
import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, judged, sampled_verdicts
from datasets import factorial, from_r, long
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from crossbf import InputError, anova, anova_from_f, apa, ttest
from crossbf.model.constraints import parse
from crossbf.model.factors import make_factor
from crossbf.numerics.orthants import log_orthant, simple_cones

seeds = st.integers(0, 2**32 - 1)
DATA = {
    "PlantGrowth": ("weight", ["group"]),
    "mtcars": ("mpg", ["cyl"]),
    "ToothGrowth": ("len", ["supp", "dose"]),
}


def fitted(name):
    return anova(from_r(name), DATA[name][0], between=DATA[name][1], errors="classical")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("PlantGrowth", "trt1 < ctrl < trt2", 1.5622233),
        ("PlantGrowth", "trt2 < ctrl < trt1", -4.6958770),
        ("PlantGrowth", "ctrl = trt1", 0.2310068),
        ("PlantGrowth", "ctrl = trt1 < trt2", 0.9027738),
        ("PlantGrowth", "(trt1 + trt2) / 2 = ctrl", 0.8235258),
        ("PlantGrowth", "trt2 > (ctrl + trt1) / 2", 0.6783582),
        ("PlantGrowth", "-ctrl + 2*trt2 - group[trt1] > 0", 0.6783582),
        ("PlantGrowth", "ctrl > trt1, trt2 > trt1, trt2 > ctrl", 1.5622233),
        ("mtcars", "cyl[4] > cyl[6] > cyl[8]", 1.7891228),
        ("mtcars", "cyl[4] < cyl[6] < cyl[8]", -18.9536910),
        ("mtcars", "cyl[6] = cyl[8]", -3.3148072),
        ("ToothGrowth", "supp[OJ]:dose[2] = supp[VC]:dose[2]", 1.2068586),
        ("ToothGrowth", "OJ:dose[2] > VC:dose[2]", 0.2539773),
    ],
)
def test_hypotheses_match_their_references(name, text, expected):
    assert fitted(name).hypothesis(text).log_bf_full == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("PlantGrowth", "trt2 = trt1", [0.649786, 0.104260, 1.232118]),
        ("ToothGrowth", "OJ = VC", [3.37151, 1.46842, 5.28588]),
        ("ToothGrowth", "OJ:dose[0.5] > VC:dose[0.5]", [4.49923, 1.51254, 7.59044]),
    ],
)
def test_estimates_match_their_references(name, text, expected):
    assert list(fitted(name).hypothesis(text).estimate) == pytest.approx(expected, abs=1e-4)


def test_post_hoc_tests_and_simple_effects_match_their_references():
    plants, teeth = fitted("PlantGrowth").posthoc("group"), fitted("ToothGrowth")
    assert plants["log_bf10"].tolist() == pytest.approx(
        [-0.4307199, 0.5736249, 1.8547973], abs=1e-6
    )
    last = plants.iloc[2]
    assert (last["a"], last["b"]) == ("trt1", "trt2")
    found = last[["prior_odds", "posterior_odds"]].tolist()
    assert found == pytest.approx([0.587401, 0.587401 * np.exp(1.8547973)], abs=1e-5)
    found = teeth.simple_effects("supp", by="dose").set_index("dose")["log_bf10"].to_dict()
    assert found == pytest.approx({"0.5": 2.1136890, "1.0": 3.5986031, "2.0": -0.9221479}, abs=1e-6)


def test_a_pairs_test_and_difference_come_from_its_own_rows():
    frame, roles = factorial(np.random.default_rng(0), between=(3, 2), keep=0.8)
    frame.loc[frame["B0"] == 2, "y"] *= 20
    row = anova(frame, "y", **roles, errors="classical").posthoc("B0").iloc[0]
    alone = anova(frame[frame["B0"] < 2], "y", **roles, errors="classical")
    assert row["log_bf10"] == pytest.approx(alone.tests["log_bf10"][0], abs=1e-3)
    expected = list(alone.hypothesis("B0[0] = B0[1]").estimate)
    assert row[["median", "lower", "upper"]].tolist() == pytest.approx(expected)


def mean_on_a_grid(differences):
    """The mean's posterior median and interval, from a grid of it and of log sigma."""
    n, sd = len(differences), differences.std()
    mean = differences.mean() + sd * np.linspace(-3, 3, 4001)[:, None]
    sigma = sd * np.geomspace(0.3, 6, 400)
    likelihood = sigma**-n * np.exp(-n * (sd**2 + (mean - differences.mean()) ** 2) / 2 / sigma**2)
    density = (likelihood * stats.cauchy.pdf(mean, scale=sigma * 0.5**0.5)).sum(axis=1)
    cumulative = (density.cumsum() - density / 2) / density.sum()
    return np.interp([0.5, 0.025, 0.975], cumulative, mean[:, 0])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"within": (3,), "keep": 0.85}, {"incomplete": "drop"}),
        ({"within": (3, 2)}, {}),
        ({"within": (3,), "trials": 3}, {"trials": "keep"}),
        ({"within": (3,)}, {"covariates": "age"}),
    ],
)
def test_a_pair_within_subjects_is_the_paired_t_test(shape, options):
    frame, roles = factorial(np.random.default_rng(0), n=14, **shape)
    frame = frame.assign(y=frame["y"] * np.where(frame["W0"] == 2, 9, 1), age=frame["s"] ** 2)
    means = frame.pivot_table("y", "s", "W0").dropna()
    for row in anova(frame, "y", **roles, **options, errors="classical").posthoc("W0").itertuples():
        differences = means[int(row.a)] - means[int(row.b)]
        assert (row.log_bf10, row.n) == pytest.approx(
            (ttest(differences, errors="classical").log_bf10, len(differences))
        )
        expected = mean_on_a_grid(differences.to_numpy())
        assert [row.median, row.lower, row.upper] == pytest.approx(expected, abs=1e-3)


def test_groups_that_change_in_opposite_ways_make_no_paired_difference():
    s, time = np.indices((80, 2)).reshape(2, -1)
    frame = pd.DataFrame({"s": s, "time": time, "g": s < 60})
    frame["y"] = np.random.default_rng(0).normal(time * np.where(frame["g"], 2, -2))
    assert ttest(*frame.pivot_table("y", "time", "s").to_numpy(), paired=True).bf10 > 10
    (row,) = anova(frame, "y", between="g", within="time", subject="s").posthoc("time").itertuples()
    assert row.bf10 < 1
    assert row.lower < 0 < row.upper


def test_a_simple_effect_leaves_out_a_covariate_that_is_constant_there():
    frame, roles = factorial(np.random.default_rng(0), between=(2, 2), n=10)
    frame["base"] = np.where(frame["B1"], 0, np.random.default_rng(1).normal(frame["y"]))
    result = anova(frame, "y", **roles, covariates="base")
    table = result.simple_effects("B0", by="B1")
    expected = [
        anova(frame[frame["B1"] == level], "y", between="B0", covariates=covariates).log_bf10
        for level, covariates in enumerate(["base", []])
    ]
    assert table["log_bf10"].tolist() == pytest.approx(expected, abs=1e-6)
    assert table["left_out"].tolist() == ["", "base"]
    assert "B1 = 1, not adjusted for base" in result.summary(simple_effects={"B0": "B1"})


def test_a_refuted_order_gets_no_credit_from_another_factors_effect():
    frame, roles = factorial(np.random.default_rng(0), between=(2, 3), n=15)
    frame["y"] = np.random.default_rng(1).normal(5 * frame["B0"] - 0.5 * frame["B1"])
    result, text = anova(frame, "y", **roles), "B1[0] < B1[1] < B1[2]"
    found = result.hypothesis(text)
    assert found.log_bf_null > 50 > -5 > found.log_bf_complement
    assert found.summary() == (
        f"There was extreme evidence against the hypothesis {text}, compared with its complement, "
        f"{apa.factor(found.log_bf_complement)}."
    )
    assert found.summary() in result.summary(hypotheses=text)
    assert "null" not in repr(found)
    assert result.hypothesis("B1[0] = B1[1]").verdict.endswith("the unconstrained model")


def test_a_simple_effect_of_groups_at_one_time_is_their_t_test():
    frame, roles = factorial(np.random.default_rng(0), between=(2,), within=(3,))
    table = anova(frame, "y", **roles, errors="classical").simple_effects("B0", by="W0")
    for row, (_, at) in zip(table.itertuples(), frame.groupby("W0"), strict=True):
        alone = ttest(*at.groupby("B0")["y"].agg(list), errors="classical")
        assert row.log_bf10 == pytest.approx(alone.log_bf10, abs=1e-8)
        assert [row.median, row.lower, row.upper] == pytest.approx([*alone.difference], abs=0.005)


def any_design(seed, shape, keep, errors="auto"):
    frame, roles = factorial(np.random.default_rng(seed), *shape, keep=keep)
    return anova(frame, "y", **roles, errors=errors), (roles["between"] + roles["within"])[-1]


ONE_FACTOR = st.sampled_from([((3,), ()), ((), (3,))])
TWO_FACTORS = st.sampled_from([((2, 3), ()), ((2,), (3,)), ((), (2, 3))])
KEEP = st.sampled_from([1, 0.85])


@settings(max_examples=8)
@given(seeds, ONE_FACTOR, KEEP)
def test_all_levels_equal_is_the_null_model(seed, shape, keep):
    result, f = any_design(seed, shape, keep)
    found = result.hypothesis(f"{f}[0] = {f}[1] = {f}[2]")
    assert abs(found.log_bf_null) <= 4 * found.error_null + 1e-6


@settings(max_examples=8)
@given(seeds, TWO_FACTORS, KEEP)
def test_no_interaction_contrast_is_the_additive_model(seed, shape, keep):
    result, _ = any_design(seed, shape, keep, "classical")
    a, b = result.effects["effect"][:2]
    found = result.hypothesis(" = ".join(f"{a}[0]:{b}[{j}] - {a}[1]:{b}[{j}]" for j in range(3)))
    additive = result.models.set_index("model").loc[f"{a} + {b}"]
    assert abs(found.log_bf_null - additive["log_bf10"]) <= 4 * (
        found.error_null + additive["error"]
    )


@settings(max_examples=6)
@given(seeds, ONE_FACTOR | TWO_FACTORS, KEEP)
def test_the_mean_over_all_orders_is_the_full_model(seed, shape, keep):
    result, f = any_design(seed, shape, keep, "classical")
    table = result.hypotheses(
        [" < ".join(f"{f}[{i}]" for i in p) for p in itertools.permutations(range(3))]
    )
    assert abs(logsumexp(table["log_bf_full"]) - np.log(6)) <= 4 * table["error"].max() + 1e-6
    # The complement of an order is the other five.
    others = logsumexp(table["log_bf_full"][1:]) - np.log(5)
    first = table.iloc[0]
    slack = 4 * (first["error_complement"] + table["error"].max()) + 1e-6
    assert abs(first["log_bf_complement"] - (first["log_bf_full"] - others)) <= slack
    assert table["probability"].sum() == pytest.approx(1)


def test_the_far_side_is_computed():
    groups = np.random.default_rng(0).normal([[0], [3]], 1, (2, 2000))
    found = anova(long(groups), "y", between="g").hypothesis("g0 > g1")
    assert found.log_bf_full < -1000
    assert found.log_bf_null == pytest.approx(
        ttest(*groups, alternative="greater").log_bf10, abs=1e-5
    )


def test_a_partial_order_is_the_mean_of_its_complete_ones():
    result = anova(long(np.random.default_rng(1).normal(size=(4, 9))), "y", between="g")
    both = result.hypotheses(["g0 < g1 < g2 < g3", "g0 < g2 < g1 < g3"])["log_bf_full"]
    found = result.hypothesis("g0 < g1 < g3, g0 < g2 < g3")
    assert found.log_bf_full == pytest.approx(logsumexp(both) - np.log(2), abs=0.005)


@given(seeds)
def test_cones_are_disjoint_and_cover_the_region(seed):
    rng = np.random.default_rng(seed)
    rows, points = rng.normal(size=(5, 3)) + rng.uniform(0, 1), rng.normal(size=(3, 500))
    inside = sum((cone @ points > 0).all(axis=0) for cone in simple_cones(rows))
    assert (inside == (rows @ points > 0).all(axis=0)).all()


def test_a_tiny_orthant_probability_keeps_its_relative_error():
    # With correlations of one half, the variables are independent given a shared one.
    shared = np.linspace(-15, 15, 6001)
    expected = logsumexp(
        stats.norm.logpdf(shared) + 5 * stats.norm.logcdf(shared - 6 * 2**0.5)
    ) + np.log(0.005)
    root = np.broadcast_to(np.linalg.cholesky((1 + np.eye(5)) / 2), (4096, 5, 5))
    found = log_orthant(np.full((4096, 5), -6.0), root, stats.qmc.Sobol(4, rng=0).random(4096))
    assert expected < np.log(1e-12)
    assert logsumexp(found) - np.log(4096) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g0 < g11", r"at 'g11' \(character 6\).*Did you mean 'g1'"),
        ("g0 + g1 = g2", r"character 1\): the weights sum to 1\."),
        ("g0 < g1, g1 < g2, g2 < g0", r"at 'g2 < g0' \(character 19\): this contradicts"),
        ("g0 = g1, g0 < g1", "contradicts"),
        ("g0 - g1 > 2, g1 > g2", "only a lone difference"),
        ("g0 < g0", "same means"),
        ("g0 * g1 > 0", "multiplied or divided by a number"),
        ("g0 / 0 > g1", "other than 0"),
        ("g[g7] < g1", "'g7', which is not a level"),
        ("g0 < (g1", "at its end: expected a closing"),
        ("g0", "expected <, > or ="),
        ("(" * 99 + "g0", "nested too deeply"),
        ("__import__('os').getpid() > 0", "expected a level"),
    ],
)
def test_an_error_points_at_the_place(text, message):
    with pytest.raises(InputError, match=message):
        anova(long([[1, 2], [2, 4], [3, 7]]), "y", between="g").hypothesis(text)


def test_levels_that_need_their_factors_name():
    frame, roles = factorial(np.random.default_rng(0), between=(2, 2, 2))
    names = {"B0": {0: "no", 1: "yes"}, "B1": {0: "no", 1: "a [b] < c"}}
    result = anova(frame.replace(names), "y", **roles)
    plain = anova(frame, "y", **roles).hypothesis("B1[0] < B1[1]").log_bf_full
    assert result.hypothesis("B1[no] < B1[a [b] < c]").log_bf_full == pytest.approx(
        plain, abs=0.005
    )
    for text, message in {"no < yes": r"Write B0\[no\]", "1 < B2[0]": r"as B2\[1\]"}.items():
        with pytest.raises(InputError, match=message):
            result.hypothesis(text)
    with pytest.raises(InputError, match="need the data"):
        anova_from_f(3, 10, 3).posthoc("group")


@pytest.mark.stan
@pytest.mark.r
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize("shape", [((2, 3), ()), ((2,), (3,))])
def test_stan_and_r_check_the_hypotheses(shape):
    frame, roles = factorial(np.random.default_rng(0), *shape, keep=0.9)
    f = (roles["between"] + roles["within"])[1]
    frame["y"] = np.random.default_rng(1).normal(0.3 * frame[f])
    texts = [
        f"{f}[0] < {f}[1] < {f}[2]",
        f"{f}[0] = {f}[1] < {f}[2]",
        f"B0[0]:{f}[2] = B0[1]:{f}[2]",
    ]
    texts += [f"B0[0]:{f}[0] < B0[1]:{f}[1]", f"{f}[0] > {f}[1] > {f}[2]"]
    analysis = analysis_of(frame, **roles, hypotheses=texts, errors="classical")
    assert [row.model for _, row in audits.declined(analysis)] == texts[4:]
    audited = {each.model.name for route in analysis.in_stan() for each in route.comparisons}
    assert {text.replace("<", "=") for text in texts} <= audited
    assert sampled_verdicts(analysis, ["draws", "savage_dickey"], seeds=[1, 2]) == {"agrees"}
    in_r = [row for row in audits.in_r(analysis) if row.model in texts]
    assert [verdict for verdict, _ in judged(analysis, in_r)] == ["agrees"] * 2


def test_a_hypothesis_on_too_many_cells_is_refused_before_it_is_parsed():
    many = make_factor("g", np.array([f"l{i}" for i in range(20_000)]))
    with pytest.raises(InputError, match="up to 200 cells"):
        parse("l1 < l2", [many])
