import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.meta_analysis import effectsize_2proportions

from crossbf import InputError, meta_analysis, ttest_from_t

SIZES = {"n1": [30, 25, 40], "n2": [30, 25, 40]}
STUDIES = {"effects": [0.54, 0.48, 0.05, 0.9], "errors": [0.26, 0.29, 0.15, 0.3]}


def test_a_fixed_effect_of_t_values_is_that_of_r():
    """From meta.ttestBF."""
    assert meta_analysis(t=[2.1, 1.7, 2.4], **SIZES).log_bf_fixed == pytest.approx(4.118876)
    twice = {name: [sizes] * 2 for name, sizes in SIZES.items()}
    many = meta_analysis(t=[[2.1, 1.7, 2.4], [-2.1, -1.7, -2.4]], pooling="fixed", **twice)
    assert many.log_bf10 == pytest.approx([4.118876] * 2)


def test_effects_typed_or_in_a_file_give_the_values_of_a_grid(cli):
    frame = pd.DataFrame(STUDIES | {"author": list("abcd")})
    frame.assign(vi=frame["errors"] ** 2).reindex(range(5)).fillna({"author": "e"}).to_csv("s.csv")
    for found in (
        meta_analysis(**STUDIES).as_json(),
        cli("meta-analysis --effects .54 .48 .05 .9 --errors .26 .29 .15 .3 --json"),
        cli("meta-analysis s.csv --effects effects --variances vi --study author --json"),
    ):
        values = [found[name] for name in ("log_bf10", "log_bf_fixed", "log_bf_heterogeneity")]
        assert values == pytest.approx([1.0282, 1.8114, 0.8363], abs=1e-3)
    assert found["n_dropped"] == 1
    assert "named like their squares" in cli("meta-analysis s.csv --effects effects --errors vi", 2)


def test_a_single_study_has_no_finding_on_heterogeneity():
    result = meta_analysis(t=2.5, n1=20)
    assert result.log_bf_fixed == pytest.approx(ttest_from_t(2.5, 20).log_bf10)
    assert result.log_bf10 < result.log_bf_fixed
    assert len(result.findings) == 1
    assert "of one study" in result.summary()


def test_averaging_gives_little_false_evidence_where_a_fixed_effect_gives_much():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.08, 0.2, (200, 6))
    studies = {"effects": rng.normal(0, np.hypot(errors, 0.3)), "errors": errors}
    shares = [np.mean(meta_analysis(**studies, pooling=p).bf10 > 10) for p in ("averaged", "fixed")]
    assert shares[0] < 0.03 < 0.12 < shares[1]


def test_effects_in_other_units_need_only_priors_in_those_units():
    in_ms = {name: 100 * np.array(values) for name, values in STUDIES.items()}
    with pytest.raises(InputError, match="too large to be standardised"):
        meta_analysis(**in_ms)
    found = meta_analysis(**in_ms, scale=100 * 0.5**0.5, heterogeneity_scale=15)
    assert found.log_bf10 == pytest.approx(meta_analysis(**STUDIES).log_bf10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"effects": [0.1, 0.2]}, "with their errors"),
        ({"effects": [0.1, 0.2], "errors": [0.1]}, "a value for every study"),
        ({"effects": [0.1, 0.2], "errors": [0.1, 0]}, "above 0"),
        ({"effects": [], "errors": []}, "empty"),
        ({"t": [1, 2], "n1": [1, 9]}, "at least 2"),
        ({"t": [1, 2], "n1": 9, "study": ["a", "a"]}, "have the same 'study'"),
        ({"t": np.zeros(1001), "n1": 9}, "up to 1,000 studies"),
    ],
)
def test_bad_input_says_why(given, message):
    with pytest.raises(InputError, match=message):
        meta_analysis(**given)


def test_each_figure_is_drawn():
    plots = meta_analysis(**STUDIES, study=list("abcd"), alternative="less").plots()
    forest, *others = (plot.draw() for plot in plots)
    assert [label.get_text() for label in forest.axes[0].get_yticklabels()][3:5] == [
        "d",
        "Fixed effect",
    ]
    assert all(figure.axes for figure in others)


TRIALS = pd.DataFrame(
    {"a": [14, 6, 0, 62, 33], "c": [21, 29, 25, 248, 47], "dose": [4, 5, 4, 5, 1]}
)
TRIALS = TRIALS.assign(n1=[120, 300, 60, 9000, 5000], n2=[140, 300, 55, 8800, 5800])


@pytest.mark.parametrize(
    ("measure", "statistic"), [("log_odds_ratio", "or"), ("log_risk_ratio", "rr")]
)
def test_counts_ratios_and_logs_give_one_result_in_the_ratios_units(cli, measure, statistic):
    half = 0.5 * (TRIALS["a"] == 0)
    counts = TRIALS.a + half, TRIALS.n1 + 2 * half, TRIALS.c + half, TRIALS.n2 + 2 * half
    logs, variances = effectsize_2proportions(*counts, statistic=statistic)
    reach = stats.norm.ppf(0.975) * np.sqrt(variances)
    frame = TRIALS.assign(OR=np.exp(logs), low=np.exp(logs - reach), high=np.exp(logs + reach))
    frame.eval("b = n1 - a\nd = n2 - c").to_csv("s.csv", index=False)
    priors = {"scale": 1.8 * 0.5**0.5, "heterogeneity_scale": 0.27}
    expected = meta_analysis(effects=logs, variances=variances, **priors)
    for flags in (
        "--events a c --n1 n1 --n2 n2",
        "--events a c --non-events b d",
        "--ratios OR --intervals low high",
    ):
        found = cli(f"meta-analysis s.csv --measure {measure} {flags} --json")
        assert found["log_bf10"] == pytest.approx(expected.log_bf10)
        assert list(found["effect_size"].values()) == pytest.approx(np.exp([*expected.effect_size]))
    result = meta_analysis(events=(frame.a, frame.c), n1=frame.n1, n2=frame.n2, measure=measure)
    assert result.findings[0].endswith("ratio differs from 1")
    assert result.studies["upper"].tolist() == pytest.approx(frame["high"].tolist())
    assert result.plot("forest").axes[0].get_xscale() == "log"


def test_means_give_the_result_of_their_t_values():
    means, sds, n1, n2 = ([5, 7, 6], [4, 5.5, 6]), ([2, 3, 1], [2.5, 2, 1]), [20, 30, 9], 25
    t = stats.ttest_ind_from_stats(*map(np.array, (means[0], sds[0], n1, means[1], sds[1], n2)))[0]
    found = meta_analysis(means=means, sds=sds, n1=n1, n2=n2)
    assert found.log_bf10 == pytest.approx(meta_analysis(t=t, n1=n1, n2=n2).log_bf10)


def test_correlations_are_pooled_as_fishers_z_with_half_the_scales():
    r, n = np.array([0.31, 0.12, 0.42, 0.05, 0.22]), np.array([40, 80, 35, 120, 60])
    doubled = meta_analysis(effects=2 * np.arctanh(r), errors=2 / np.sqrt(n - 3))
    found = meta_analysis(r=r, n=n)
    assert found.log_bf10 == pytest.approx(doubled.log_bf10)
    assert found.effect_size.upper == pytest.approx(np.tanh(doubled.effect_size.upper / 2), 1e-4)
    assert "mean correlation was r = .1" in found.summary()


@pytest.mark.parametrize(
    ("name", "effects", "errors", "message"),
    [
        ("OR", [0.5, 0.4, 0.7], 0.2, "named like ratios"),
        ("hazard ratio", [2, 3, 2.5], 0.2, "named like ratios"),
        ("es", [1.1, 0.85, 0.95], 0.2, "lie around 1"),
        ("r", [0.1, 0.3, 0.2], 0.1, "named like correlations"),
        ("logOR", [0.1, 0.3, 0.2], 0.2, "Say what they are"),
        ("es", [-0.04, -0.02, -0.05], 0.02, "Say what they are"),
    ],
)
def test_effects_that_cannot_be_standardised_differences_stop(cli, name, effects, errors, message):
    frame = pd.DataFrame({name: effects, "se": errors})
    frame.to_csv("s.csv", index=False)
    assert message in cli(["meta-analysis", "s.csv", "--effects", name, "--errors", "se"], 2)
    with pytest.raises(InputError, match=message):
        meta_analysis(effects=frame[name], errors=frame["se"])
    if "named" not in message:
        assert meta_analysis(frame, effects=name, errors="se", measure="smd").n_used == 3


def rare_events(sizes, risks, count=40, repeats=200):
    rng = np.random.default_rng(0)
    baseline = rng.lognormal(0, 0.4, (repeats, count))
    events = [rng.binomial(n, risk * baseline) for n, risk in zip(sizes, risks, strict=True)]
    return {"events": events, "n1": sizes[0], "n2": sizes[1], "pooling": "fixed"}


@pytest.mark.parametrize(
    "keys",
    [
        {"measure": "log_odds_ratio"},
        {"measure": "log_risk_ratio"},
        {"measure": "difference", "scale": 0.002},
    ],
)
def test_rare_events_show_an_effect_only_where_there_is_one(keys):
    """With a half in each cell, the odds ratio is found in about 45% and 15% of these."""
    assert np.mean(meta_analysis(**rare_events((100, 300), (0.001, 0.001)), **keys).bf10 > 3) < 0.04
    assert np.mean(meta_analysis(**rare_events((150, 150), (0.004, 0.001)), **keys).bf10 > 3) > 0.75
    none = meta_analysis(events=np.zeros((2, 30)), n1=100, n2=300, **keys)
    assert none.bf10 < 1.1


def test_rare_events_give_the_estimate_of_mantel_and_haenszel():
    keys = rare_events((100, 300), (0.012, 0.004), repeats=1)
    first, second = keys["events"] = np.squeeze(keys["events"])
    tables = StratifiedTable(np.array([[first, 100 - first], [second, 300 - second]], float))
    result = meta_analysis(**keys, measure="log_odds_ratio", scale=100)
    expected = tables.oddsratio_pooled, *tables.oddsratio_pooled_confint()
    assert [*result.effect_size] == pytest.approx(expected, rel=0.02)
    logs, _ = effectsize_2proportions(first, 100, second, 300, "or", zero_correction=0.5)
    has_empty_cell = (first == 0) | (second == 0)
    shown = result.studies["effect"][has_empty_cell]
    assert shown.tolist() == pytest.approx(np.exp(logs[has_empty_cell]))
    assert "Tables with few events" in result.summary()


def test_unlike_baseline_risks_are_no_heterogeneity_of_the_risk_difference():
    sizes, events = [5000] * 3 + [20] * 3, [[1, 2, 1, 2, 0, 3], [1, 1, 2, 0, 2, 1]]
    result = meta_analysis(events=events, n1=sizes, n2=sizes, measure="difference", scale=0.05)
    assert result.log_bf_heterogeneity < 0


def test_sparse_tables_with_very_unequal_groups_agree_with_a_logistic_regression():
    """The references are from a binomial GLM with an intercept for each study."""
    keys = {"events": ("a", "c"), "n1": "n1", "n2": "n2", "measure": "log_odds_ratio"}
    frame = pd.DataFrame({"a": [8, 10, 6, 9, 1, 0, 1, 0], "c": [40, 50, 30, 45, 80, 60, 70, 50]})
    frame = frame.assign(n1=200, n2=20000, kind=list("aaaabbbb"))
    (row,) = meta_analysis(frame, **keys, moderators="kind").moderators.itertuples()
    assert row.median == pytest.approx(-3.30, rel=0.1)
    alike = pd.DataFrame({"a": [4, 5, 3], "c": [20, 30, 10], "n1": 100, "n2": 100_000})
    assert meta_analysis(alike, **keys).effect_size.median == pytest.approx(209, rel=0.1)


def test_a_moderators_interval_covers_the_truth_in_sparse_tables():
    rng, is_b, n_covered = np.random.default_rng(1), np.repeat([False, True], 4), 0
    keys = {"events": ("a", "c"), "n1": "n1", "n2": "n2", "measure": "log_odds_ratio"}
    for _ in range(30):
        frame = pd.DataFrame({"n1": 200, "n2": 20000, "kind": np.where(is_b, "b", "a")})
        frame["a"] = rng.binomial(200, np.where(is_b, 0.003, 0.04))
        frame["c"] = rng.binomial(20000, np.where(is_b, 0.003, 0.002))
        (row,) = meta_analysis(frame, **keys, moderators="kind").moderators.itertuples()
        n_covered += row.lower < np.log(0.002 / 0.998 * 0.96 / 0.04) < row.upper
    assert n_covered >= 26


@pytest.mark.parametrize("alternative", ["less", "greater"])
def test_a_prediction_of_the_mean_does_not_change_the_evidence_for_heterogeneity(alternative):
    identical = {"effects": [0.5] * 8, "errors": [0.15] * 8}
    log_bf = meta_analysis(**identical, alternative=alternative).log_bf_heterogeneity
    assert log_bf == meta_analysis(**identical).log_bf_heterogeneity < -1


def test_a_risk_difference_needs_a_scale_and_then_matches_its_formula():
    keys = {"events": ("a", "c"), "n1": "n1", "n2": "n2", "measure": "difference"}
    with pytest.raises(InputError, match="no default prior"):
        meta_analysis(TRIALS[3:], **keys)
    rows = TRIALS[3:]
    effects, variances = effectsize_2proportions(rows.a, rows.n1, rows.c, rows.n2, "diff")
    expected = meta_analysis(effects=effects / 0.05, variances=variances / 0.05**2, measure="smd")
    found = meta_analysis(rows, **keys, scale=0.05 * 0.5**0.5)
    assert found.log_bf10 == pytest.approx(expected.log_bf10)


@pytest.mark.parametrize("n_papers", [3, 12])
def test_rows_from_one_sample_stop_and_are_then_averaged(cli, n_papers):
    rng = np.random.default_rng(0)
    by_paper, errors = rng.normal(0.3, 0.4, n_papers), np.full(n_papers, 0.2)
    frame = pd.DataFrame({"paper": np.arange(n_papers), "d": by_paper, "se": errors})
    frame = frame.loc[frame.index.repeat(4)]
    frame["d"] += np.tile([-0.03, -0.01, 0.01, 0.03], n_papers)
    frame["se"] *= np.tile([1, 1.5, 1.5, 1], n_papers) if n_papers > 3 else 1
    frame.to_csv("s.csv", index=False)
    command = "meta-analysis s.csv --effects d --errors se"
    for named in ("", " --study paper"):
        assert "--cluster paper" in cli(command + named, 2)
    found = cli(f"{command} --cluster paper --json")
    errors = np.average(frame["se"][:4], weights=frame["se"][:4] ** -2) * np.ones(n_papers)
    assert found["log_bf10"] == pytest.approx(
        meta_analysis(effects=by_paper, errors=errors).log_bf10
    )
    assert cli(f"{command} --independent --json")["n_used"] == 4 * n_papers


def test_two_trials_among_many_may_share_an_author():
    effects = np.random.default_rng(0).normal(0.3, 0.3, 12)
    result = meta_analysis(effects=effects, errors=[0.2] * 12, study=list("abcdefghijaa"))
    assert result.n_used == 12
    assert "taken to be different samples" in result.summary()


def by_drawing_the_variances(y, errors, held, tested, scale):
    """Average the rows' normal density over the priors, with a very wide one for what is held."""
    uniform = stats.qmc.Sobol(2, rng=0).random(2**14)
    sd = np.append(stats.invgamma.ppf(uniform[:, 0], 1, scale=0.15), np.zeros(len(uniform)))
    g = np.tile(stats.invgamma.ppf(uniform[:, 1], 0.5, scale=scale**2 / 2), 2)
    covariance = np.eye(len(y)) * (errors**2 + sd[:, None, None] ** 2) + 1e6 * held @ held.T
    covariance += g[:, None, None] * (tested @ tested.T)
    squares = np.linalg.solve(covariance, y) @ y
    return np.log(np.mean(np.exp(-(np.linalg.slogdet(covariance)[1] + squares) / 2)))


def test_moderators_match_an_independent_integral_and_weighted_least_squares():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.uniform(20, 60, 12), "kind": list("abc") * 4})
    frame["se"] = rng.uniform(0.1, 0.3, 12)
    frame["d"] = rng.normal(0.02 * frame["age"] - 0.5, frame["se"])
    keys = {"effects": "d", "errors": "se", "moderators": ["age", "kind"]}
    ones, age = np.ones((12, 1)), stats.zscore(frame[["age"]].to_numpy())
    kind = pd.get_dummies(frame["kind"]).to_numpy(float)
    y, errors = frame["d"].to_numpy(), frame["se"].to_numpy()
    expected = [
        by_drawing_the_variances(y, errors, held, tested, scale)
        - by_drawing_the_variances(y, errors, held, 0 * tested, scale)
        for held, tested, scale in [(kind, age, 2**-1.5), (np.hstack([ones, age]), kind, 0.5)]
    ]
    result = meta_analysis(frame, **keys)
    assert result.tests["log_bf10"][2:].tolist() == pytest.approx(expected, abs=2e-3)
    assert "linear moderation by age" in result.summary()

    x = np.column_stack([frame["age"], kind[:, 1:], ones]) / errors[:, None]
    estimates, sds = np.linalg.lstsq(x, y / errors)[0], np.sqrt(np.diag(np.linalg.inv(x.T @ x)))
    found = meta_analysis(frame, **keys, pooling="fixed").moderators
    assert found["term"].tolist() == ["slope", "b minus a", "c minus a"]
    assert found["upper"].tolist() == pytest.approx((estimates + 1.959964 * sds)[:3], rel=1e-5)


def test_a_small_study_of_nothing_but_events_does_not_take_over_a_risk_ratio():
    """Mantel and Haenszel's ratio is 1.112."""
    sizes, events = [100, 150, 80, 120, 12], [[92, 138, 74, 110, 12], [82, 125, 66, 98, 12]]
    result = meta_analysis(events=events, n1=sizes, n2=sizes, measure="log_risk_ratio")
    assert result.effect_size.median == pytest.approx(1.112, abs=0.02)
    assert result.log_bf_fixed > 3


def test_a_sample_without_events_keeps_its_usual_effect_in_the_table():
    keys = {"n1": 100, "n2": 100, "measure": "log_odds_ratio", "cluster": list("aabbcc")}
    result = meta_analysis(events=[[0, 0, 1, 2, 0, 1], [0, 0, 5, 7, 4, 6]], **keys)
    assert result.studies.loc[0, "effect"] == pytest.approx(1)
    assert result.studies.loc[0, "upper"] < 100
