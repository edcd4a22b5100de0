"""Published means with SDs, and R squared."""

import numpy as np
import pytest
from datasets import from_r, long
from hypothesis import given
from hypothesis import strategies as st

from crossbf import InputError, anova, regression_from_r2, ttest, ttest_from_summary
from crossbf.analyses import analysis_settings


def summaries(groups):
    return [g.mean() for g in groups], [g.std(ddof=1) for g in groups], list(map(len, groups))


@given(st.lists(st.integers(2, 30), min_size=1, max_size=4), st.integers(0, 99))
def test_summaries_give_the_result_of_their_data(sizes, seed):
    groups = [np.random.default_rng([seed, i]).gamma(2, size=n) for i, n in enumerate(sizes)]
    found = ttest_from_summary(*summaries(groups), errors="classical")
    if len(groups) > 2:
        expected = anova(long(groups), "y", between="g", errors="classical")
    else:
        expected = ttest(*groups, errors="classical")
    assert found.log_bf10 == pytest.approx(expected.log_bf10, abs=1e-7)


def test_sds_that_differ_give_the_robust_test_of_the_data():
    groups = [np.array([-6.0, -2, 0, 4, 8, 14]), np.linspace(-1.5, 1.5, 30)]
    found = ttest_from_summary(*summaries(groups))
    assert found.log_bf10 == pytest.approx(ttest(*groups).log_bf10)
    assert found.classical.log_bf10 == pytest.approx(ttest(*groups, errors="classical").log_bf10)
    assert not found.assumptions["kept"].item()


def test_nothing_is_shown_of_rows_that_were_never_seen(cli):
    found = ttest_from_summary([5.1, 4.2], [1.2, 1.3], [20, 24], equivalence=(-2, 2))
    assert [plot.name for plot in found.plots()] == ["posterior", "prior_scale"]
    assert found.groups[["min", "max"]].isna().all(axis=None)
    assert "only the published means" in found.summary()
    plants = [own.to_numpy() for _, own in from_r("PlantGrowth").groupby("group")["weight"]]
    means, sds, ns = (" ".join(map(str, own)) for own in summaries(plants))
    printed = cli(f"anova --group-means {means} --sds {sds} --ns {ns} --json")
    assert printed["log_bf10"] == pytest.approx(1.3602056309)  # R's anovaBF, on the data


def test_r_squared_gives_the_value_of_r(cli):
    """From linearReg.R2stat."""
    printed = cli("regression --r-squared 0.2 --n 80 --n-predictors 3 --json")
    assert printed["log_bf10"] == pytest.approx(3.726168)
    assert regression_from_r2([0.2, 0], 80, [3, 1]).log_bf10[0] == pytest.approx(3.726168)
    assert "R² = .20" in regression_from_r2(0.2, 80, 3).summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ttest_from_summary([1, 2], [1], [9, 9]), "a value for every group"),
        (lambda: ttest_from_summary([1, 2], [1, 0], [9, 9]), "greater than 0"),
        (lambda: ttest_from_summary([1, 2], [1, 1], [9, 9], paired=True), "of the differences"),
        (lambda: ttest_from_summary(1, 1, 10**9), "give the published t"),
        (lambda: regression_from_r2(20, 80, 3), "not a percentage"),
        (lambda: regression_from_r2(0.2, 4, 3), "at least predictors"),
    ],
)
def test_bad_summaries_say_why(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "keys",
    [
        {"test": "ttest", "t": 2.5, "n1": 20, "n2": 24, "alternative": "greater"},
        {"test": "ttest", "means": [5.1, 4.2], "sds": [1.2, 3.3], "ns": [40, 8]},
        {"test": "anova", "f": 3.2, "n_per_group": 10, "groups": 3},
        {"test": "anova", "group_means": [5, 4, 4], "sds": [1, 1, 1], "ns": [20, 24, 22]},
        {"test": "correlation", "r": 0.31, "n": 80},
        {"test": "regression", "r_squared": 0.2, "n": 80, "n_predictors": 3},
    ],
)
def test_a_configs_keys_give_what_the_flags_do(cli, keys):
    flags = [
        word
        for key, value in list(keys.items())[1:]
        for word in (f"--{key.replace('_', '-')}", *map(str, np.atleast_1d(value)))
    ]
    # A job gets its settings as plain keys.
    settings = analysis_settings(analysis_settings(keys, "a").as_dict(), "a")
    found = settings.open(settings.load()).result.log_bf10
    assert found == pytest.approx(cli([keys["test"], *flags, "--json"])["log_bf10"])
    with pytest.raises(InputError, match="either data or a published"):
        analysis_settings(keys | {"data": "d.csv"}, "a")
