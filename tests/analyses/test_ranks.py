"""Tests of ranks, against the same tests of scores that scipy's ranks give."""

import numpy as np
import pandas as pd
import pytest
from datasets import long
from scipy import stats

import crossbf

RNG = np.random.default_rng(3)
X, Y, Z = np.round(RNG.standard_t(2, (3, 30)) + np.array([[0.8], [0], [0.3]]), 1)


def scores(values):
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


def signed(values):
    return np.sign(values) * stats.halfnorm.ppf((stats.rankdata(abs(values)) - 0.5) / len(values))


def same(first, second):
    return first.log_bf10 == pytest.approx(second.log_bf10, abs=1e-6)


def test_two_groups_are_ranked_together_after_the_shift():
    expected = crossbf.ttest(*np.split(scores(np.r_[X - 0.25, Y]), 2), errors="classical")
    result = crossbf.ttest(X, Y, mu=0.25, transform="rank")
    assert same(result, expected)
    assert "Mann-Whitney" in result.summary()
    assert f"Mdn = {np.median(X):.2f}" in result.summary()
    assert result.difference is None


@pytest.mark.parametrize("mu", [0, 0.3])
def test_pairs_take_signed_ranks_of_their_differences_with_ties_as_on_paper(mu):
    expected = crossbf.ttest(signed(np.round(X - Y - mu, 1)), errors="classical")
    paired = crossbf.ttest(X, Y, paired=True, mu=mu, transform="rank")
    assert same(paired, expected)
    assert same(crossbf.ttest(np.round(X - Y, 1), mu=mu, transform="rank"), expected)
    assert "Wilcoxon signed-rank" in paired.summary()
    assert "signed rank" in paired.model


def test_only_the_rows_that_are_analysed_are_ranked(tmp_path):
    frame = long([X, Y, Z])
    two = crossbf.ttest(frame, "y", group="g", order=["g0", "g1"], transform="rank")
    assert same(two, crossbf.ttest(X, Y, transform="rank"))
    frame.to_csv(tmp_path / "d.csv", index=False)
    read = crossbf.read(tmp_path / "d.csv", response="y", between="g", transform="rank")
    assert same(crossbf.ttest(read, "y", group="g", order=["g0", "g1"]), two)

    rows = pd.DataFrame({"y": X, "x": np.where(X > 2, np.nan, Y)})
    kept = rows.dropna().apply(scores)
    expected = crossbf.regression(kept, "y", "x", errors="classical")
    assert same(crossbf.regression(rows, "y", "x", transform="rank", errors="classical"), expected)


def test_trials_are_averaged_before_they_are_ranked():
    trials = pd.concat([long([X, Y, Z]), long([Z, X, X])]).reset_index(names="id")
    means = trials.groupby(["id", "g"], as_index=False)["y"].mean()
    expected = crossbf.anova(means.assign(y=scores(means["y"].round(6))), "y", between="g")
    assert same(crossbf.anova(trials, "y", between="g", subject="id", transform="rank"), expected)


def test_an_anova_of_ranks_speaks_of_ranks_and_carries_nothing_back():
    result = crossbf.anova(long([X, Y, Z]), "y", between="g", transform="rank")
    text = result.summary(means="g", posthoc="g")
    assert all(words in text for words in ("Kruskal-Wallis", "mean normal scores", "in the ranks"))
    assert "(M =" not in text
    assert list(result.means("g")) == ["g", "median", "lower", "upper", "observed"]
    assert result.groups["median"].tolist() == pytest.approx(np.median([X, Y, Z], axis=1))
    pair = crossbf.ttest(X, Y, transform="rank")
    assert result.posthoc("g")["log_bf10"][0] == pytest.approx(pair.log_bf10, abs=1e-4)
    with pytest.raises(crossbf.InputError, match="no units for margins"):
        result.hypothesis("-1 < g0 - g1 < 1")
    with pytest.raises(crossbf.InputError, match="margins"):
        crossbf.ttest(X, Y, transform="rank", equivalence=(-1, 1))


@pytest.mark.parametrize("seed", range(3))
def test_no_rising_function_changes_a_test_of_ranks(seed):
    x, y = np.random.default_rng(seed).normal([[0.5], [0]], 1, (2, 20))
    for test in (
        lambda x, y: crossbf.ttest(x, y, transform="rank"),
        lambda x, y: crossbf.correlation(x, y, method="spearman"),
    ):
        assert same(test(x, y), test(np.exp(5 * x), np.exp(5 * y)))


def test_spearman_ranks_each_pair_among_its_own_rows():
    frame = pd.DataFrame({"x": X, "y": X + Y, "z": np.where(X > 1, np.nan, X + Z)})
    result = crossbf.correlations(frame, ["x", "y", "z"], method="spearman")
    for row in result.tests.itertuples():
        x, y = (scores(column.round(6)) for _, column in frame[[row.x, row.y]].dropna().items())
        assert row.r == pytest.approx(stats.pearsonr(x, y).statistic)
        assert row.log_bf10 == pytest.approx(crossbf.correlation_from_r(row.r, row.n).log_bf10)
    assert "Spearman's rank correlation" in result.summary()


def test_a_partial_rank_correlation_ranks_its_controls_too():
    frame = pd.DataFrame({"x": X, "y": Y, "z": Z})
    keys = {"controls": "z", "errors": "classical"}
    expected = crossbf.correlations(frame.apply(scores), ["x", "y"], **keys)
    assert same(crossbf.correlations(frame, ["x", "y"], method="spearman", **keys), expected)


def test_python_takes_the_other_transforms_too():
    frame = long(np.exp([X / 5, Y / 5]))
    expected = crossbf.ttest(X, Y)
    assert same(crossbf.ttest(*np.exp([X / 5, Y / 5]), transform="log"), expected)
    assert "ratio of g0 to g1" in crossbf.ttest(frame, "y", group="g", transform="log").summary()
    with pytest.raises(crossbf.InputError, match="above 0"):
        crossbf.anova(long([X, Y]), "y", between="g", transform="log")


def read_ranked(frame):
    frame.to_csv("d.csv", index=False)
    return crossbf.read("d.csv", response="y", covariates=["x", "z"], transform="rank")


@pytest.mark.parametrize(
    "analyse",
    [
        lambda frame: crossbf.regression(frame, "y", ["z", "x"], transform="rank"),
        lambda frame: crossbf.anova(frame, "y", between="z", covariates="x", transform="rank"),
        lambda frame: crossbf.glm(read_ranked(frame), "y ~ factor(z) + x"),
    ],
)
def test_ranks_still_adjust_for_a_skewed_predictor(analyse, tmp_path, monkeypatch):
    """z goes with x, and has no effect of its own."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.2, 300)
    frame = pd.DataFrame({"x": x, "z": 1 * (rng.normal(size=300) < np.log(x))})
    frame["y"] = x * rng.lognormal(0, 0.3, 300)
    result = analyse(frame)
    assert result.tests.set_index("effect")["bf10"]["z"] < 1
    assert result.log_bf10 == pytest.approx(analyse(frame.assign(x=x**3)).log_bf10)
    assert "was replaced by its normal scores too" in result.summary()


def test_ranked_predictors_take_no_values_in_their_own_units():
    frame = pd.DataFrame(np.random.default_rng(0).normal(50, 10, (40, 3)), columns=["x", "z", "y"])
    result = crossbf.regression(frame, "y", ["x", "z"], interactions="x:z", transform="rank")
    assert len(result.simple_effects("x", "z")) == 3
    for ask in (lambda: result.predict(frame), lambda: result.simple_effects("x", "z", at=[60])):
        with pytest.raises(crossbf.InputError, match="takes no values"):
            ask()


def test_a_predictor_with_two_values_keeps_them():
    frame = pd.DataFrame({"y": X, "male": np.arange(30) % 2})
    ranked = crossbf.regression(frame, "y", "male", transform="rank", errors="classical")
    scored = crossbf.regression(frame.assign(y=scores(X)), "y", "male", errors="classical")
    assert ranked.slopes["median"][0] == pytest.approx(scored.slopes["median"][0])


def test_ranks_take_no_prior_in_the_datas_units(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = read_ranked(pd.DataFrame({"x": X, "y": Y, "z": Z}))
    with pytest.raises(crossbf.InputError, match="test of ranks has not"):
        crossbf.glm(frame, "y ~ x", priors={"x": "normal(0, 1)"})
