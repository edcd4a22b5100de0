"""Categories as slopes, products as predictors, and the analyses that fit those."""

import re
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from audits import analysis_of, sampled_verdicts
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

import crossbf
from crossbf import InputError

seeds = st.integers(0, 2**32 - 1)


def regions(means, seed=0):
    rng = np.random.default_rng(seed)
    region = np.repeat(np.arange(len(means)), 30)
    age = rng.integers(20, 60, region.size)
    y = rng.normal(np.array(means)[region] + 0.03 * age)
    return pd.DataFrame({"region": region + 1, "age": age, "y": y, "arm": np.arange(y.size) % 2})


def additive(seed=0, n=100):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(4, 1, (2, n))
    return pd.DataFrame({"x": x, "z": z, "y": rng.normal(0.4 * x + 0.4 * z)})


@pytest.mark.parametrize(
    "command",
    [
        "regression d.csv --response y --predictors region age",
        "anova d.csv --response y --between arm --covariates region age",
        "correlation d.csv --columns y region",
    ],
)
def test_codes_far_from_a_line_stop_and_the_advice_finds_their_effect(cli, command):
    regions([0, 1.5, 0]).to_csv("d.csv", index=False)
    message = cli(command, status=2)
    (advised,) = re.findall(r"crossbf (anova with .*?|glm FILE '.*?') \(the", message)
    tests = cli([*shlex.split(re.sub("with|FILE", "d.csv", advised, count=1)), "--json"])["tests"]
    assert {test["effect"]: test["bf10"] for test in tests}["region"] > 1e4
    cli(f"{command} --continuous region")


@pytest.mark.parametrize(
    "analyse",
    [
        lambda frame: crossbf.regression(frame, "y", "region"),
        lambda frame: crossbf.glm(frame, "y ~ region"),
        lambda frame: crossbf.anova(frame, "y", between="arm", covariates="region"),
    ],
)
def test_a_slope_does_not_deny_a_difference_that_a_factor_would_show(analyse):
    noise = np.tile(stats.norm.ppf((np.arange(30) + 0.5) / 30), 3)
    frame = regions([0, 0, 0]).assign(y=noise)
    analyse(frame)
    with pytest.raises(InputError, match="do not lie on a line"):
        analyse(frame.assign(y=noise + 0.65 * (frame["region"] == 2)))


def test_a_control_of_codes_or_labels_is_a_factor(cli):
    frame = regions([0, 2, 0])
    frame["x"] = np.random.default_rng(1).normal(2 * (frame["region"] == 2))
    frame["name"] = np.array(["North", "South", "East"])[frame["region"] - 1]
    left = frame[["x", "y"]] - frame.groupby("region")[["x", "y"]].transform("mean")
    expected = crossbf.correlation_from_r(left.corr().iloc[0, 1], 88).log_bf10
    frame.to_csv("d.csv", index=False)
    for control in ("region", "name"):
        result = crossbf.correlations(frame, ["x", "y"], controls=control, errors="classical")
        assert result.log_bf10 == pytest.approx(expected)
        assert f"controlling for {control} (a factor of 3 levels)" in result.summary()
        found = cli(f"correlations d.csv --columns x y --controls {control} --json")
        assert found["log_bf10"] == pytest.approx(expected)
    line = crossbf.correlations(frame, ["x", "y"], controls="region", continuous="region")
    assert line.log_bf10 > 5 > 0 > expected
    on_a_line = regions([0, 1, 2])
    for categorical, is_factor in (((), False), ("region", True)):
        result = crossbf.correlations(
            on_a_line, ["age", "y"], controls="region", categorical=categorical
        )
        assert ("a factor" in result.summary()) == is_factor


def test_a_declared_category_stops_whatever_its_means(cli):
    frame = regions([0, 1, 2])
    nominal = {"region": "nominal", "arm": "nominal"}
    pyreadstat.write_sav(frame, "d.sav", variable_measure=nominal)
    assert "'region' is declared" in cli("regression d.sav --response y --predictors region", 2)
    cli("regression d.sav --response y --predictors arm age")  # two codes lie on a line

    categories = frame.astype({"region": "category"})
    with pytest.raises(InputError, match=r"glm FILE 'y ~ factor\(region\) \+ age'"):
        crossbf.regression(categories, "y", ["region", "age"])
    with pytest.raises(InputError, match="unordered categories"):
        crossbf.correlation(categories["region"], frame["y"])
    found = crossbf.regression(categories, "y", "region", continuous="region")
    assert found.log_bf10 == crossbf.regression(frame, "y", "region").log_bf10
    with pytest.raises(InputError, match=r"labels such as 'North'.*y ~ factor"):
        crossbf.regression(frame.assign(region=["North", "South", "East"] * 30), "y", "region")


@settings(max_examples=20)
@given(seeds, st.sampled_from([[0, 0, 0], [0, 1, 2, 3], [0, 2, 3, 3.4, 3.5]]))
def test_amounts_that_rise_keep_their_slope(seed, means):
    assert crossbf.regression(regions(means, seed), "y", ["region", "age"]).n_dropped == 0


def test_a_subjects_repeated_rows_are_no_evidence_against_a_line():
    rng = np.random.default_rng(0)
    s, time = np.indices((12, 20)).reshape(2, -1)
    y = rng.normal(rng.normal(0, 3, 12)[s])
    frame = pd.DataFrame({"s": s, "time": time % 2, "grade": s % 4, "y": y})
    assert crossbf.anova(frame, "y", within="time", subject="s", covariates="grade").n_used == 240


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("x * z", "glm FILE 'y ~ x + z + x:z'"),
        ("(x - 4) * (z - 3.9) / 7", "glm FILE 'y ~ x + z + x:z'"),
        ("z * z", "--predictors x z --interactions z:z"),
    ],
)
def test_a_product_stops_and_the_advice_finds_no_moderation(cli, formula, advice):
    additive().eval(f"made = {formula}").round(3).to_csv("d.csv", index=False)
    message = cli("regression d.csv --response y --predictors made x z", status=2)
    assert f"{advice} (the same" in message
    command = advice if advice.startswith("glm") else f"regression FILE --response y {advice}"
    found = cli([*shlex.split(command.replace("FILE", "d.csv")), "--json"])
    assert [test["bf10"] > 3 for test in found["tests"]] == [True, True, False]


def by_drawing_from_the_prior(columns, y):
    """The log marginal likelihood, and the slopes' posterior means, from the rows' covariance."""
    uniform = stats.qmc.Sobol(columns.shape[1], rng=0).random(2**14)
    g = stats.invgamma.ppf(uniform, 0.5, scale=1 / 16)
    x, y = columns - columns.mean(axis=0), y - y.mean()
    covariance = np.eye(len(y)) + (x * g[:, None]) @ x.T
    solved = np.linalg.solve(covariance, y)
    log_density = -(np.linalg.slogdet(covariance)[1] + (len(y) - 1) * np.log(solved @ y)) / 2
    weights = np.exp(log_density - logsumexp(log_density))
    return logsumexp(log_density), weights @ (g * (solved @ x))


def test_interactions_match_an_independent_integral_in_any_units():
    frame = additive(n=16).eval("y = y + (x - 4) * (z - 4)")
    x, z = stats.zscore(frame[["x", "z"]].to_numpy()).T
    columns, y = np.column_stack([x, z, x * z]), frame["y"].to_numpy()
    full, slopes = by_drawing_from_the_prior(columns, y)
    reduced = [by_drawing_from_the_prior(np.delete(columns, j, 1), y)[0] for j in range(3)]

    moved = frame.eval("x = 1000 * x - 5\ny = y / 10")
    result = crossbf.regression(moved, "y", ["x", "z"], interactions="z:x")
    assert result.tests["effect"].tolist() == ["x", "z", "x:z"]
    assert result.tests["log_bf10"].tolist() == pytest.approx(full - np.array(reduced), abs=2e-3)
    sd_x, sd_z = moved[["x", "z"]].std(ddof=0)
    found, expected = result.coefficients, slopes / 10 / [sd_x, sd_z, sd_x * sd_z]
    assert (abs(found["median"] - expected) < 0.02 * (found["upper"] - found["lower"])).all()
    assert "the x \u00d7 z interaction, BF" in result.summary()


@pytest.mark.parametrize("text", ["x", "x:w", "x:z:"])
def test_an_interaction_is_of_predictors(text):
    with pytest.raises(InputError, match="joins two or three of the predictors"):
        crossbf.regression(additive(), "y", ["x", "z"], interactions=text)


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_stan_audits_each_term_beside_an_interaction():
    analysis = analysis_of(additive(), test="regression", predictors=["x", "z"], interactions="x:z")
    assert len(analysis.in_stan()[0].comparisons) == 4
    assert sampled_verdicts(analysis, seeds=[1]) == {"agrees"}
