import numpy as np
import pandas as pd
import pytest
from datasets import from_r

from crossbf import InputError, correlation, correlation_from_r, correlations

AIR = from_r("airquality")[["Ozone", "Solar.R", "Wind", "Temp"]]
RATINGS = from_r("attitude")


def test_each_row_is_that_pairs_own_test(cli):
    AIR.to_csv("air.csv", index=False)
    found = cli("correlations air.csv --columns Ozone Solar.R Wind Temp --alternative less --json")
    assert len(found["tests"]) == 6
    for row in found["tests"]:
        alone = correlation(AIR[row["x"]], AIR[row["y"]], alternative="less")
        expected = alone.n, alone.r, alone.log_bf10
        assert (row["n"], row["r"], row["log_bf10"]) == pytest.approx(expected)
        estimate = [row[name] for name in ("median", "lower", "upper")]
        assert estimate == pytest.approx(list(alone.effect_size), abs=2e-4)
    assert "In 3 of the pairs the data point the other way" in " ".join(found["remarks"])


@pytest.mark.parametrize("count", [3, 12])
def test_a_mistyped_value_hides_no_correlation(count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, count))).add_prefix("x")
    frame["x1"] += frame["x0"]
    frame.loc[7, "x0"] = 1987
    result = correlations(frame, list(frame))
    assert result.classical.bf10[0] < 1 < 100 < result.bf10[0]
    alone = correlation(frame["x0"].to_numpy(), frame["x1"])
    assert result.log_bf10[0] == pytest.approx(alone.log_bf10, abs=1e-9)
    assert result.tests["lower"][0] > 0.3


def test_a_partial_correlation_is_that_of_residuals_with_fewer_rows():
    import pingouin

    controls = ["complaints", "advance"]
    r = pingouin.partial_corr(RATINGS, "rating", "learning", controls)["r"].item()
    result = correlations(RATINGS, ["rating", "learning"], controls=controls)
    assert result.log_bf10 == pytest.approx(correlation_from_r(r, 28).log_bf10)
    assert "(N = 30), controlling for complaints and advance" in result.summary()


def test_kendalls_test_sees_only_ranks():
    plain, bent = (
        correlations(frame, list(AIR), method="kendall").tests for frame in (AIR, np.exp(AIR / 3))
    )
    pd.testing.assert_frame_equal(plain, bent)
    assert correlations(AIR.assign(x=AIR["Wind"] ** 3), ["Wind", "x"], method="kendall").bf10 > 1e9


def test_a_subjects_rows_are_averaged_and_without_subject_they_stop():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(20, 3)), columns=list("abc")).assign(id=range(20))
    frame = people.loc[people.index.repeat(10)]
    expected = correlations(people, list("abc")).log_bf10
    assert correlations(frame, list("abc"), subject="id").log_bf10 == pytest.approx(expected)
    with pytest.raises(InputError, match="--subject id"):
        correlations(frame, list("abc"))


def test_many_pairs_are_counted_and_drawn():
    result = correlations(RATINGS, list(RATINGS))
    clear = (result.bf10 >= 3).sum()
    assert result.findings[0].startswith(f"Of 21 pairs, {clear} had at least moderate evidence")
    assert "no correction for the number of pairs" in result.summary()
    assert len(result.plot().axes[0].texts) == 42


@pytest.mark.parametrize("method", ["pearson", "kendall"])
@pytest.mark.parametrize(
    ("x", "message"),
    [
        (3.0, "'x' is constant"),
        (np.where(np.arange(153) < 2, np.arange(153), np.nan), "fewer than 3 rows"),
        (AIR["Ozone"].isna(), "constant in the rows that have both"),
        (pd.Categorical(np.arange(153) % 3), "declared nominal"),
    ],
)
def test_a_column_without_a_correlation_is_named(x, message, method):
    with pytest.raises(InputError, match=message):
        correlations(AIR.assign(x=x), ["Ozone", "Wind", "x"], method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controls": "Wind"}, "exactly on a line, once the controls"),
        ({"controls": ["Wind", "Temp"], "columns": ["x", "Ozone"]}, "one is constant"),
        ({"controls": "Wind", "method": "kendall"}, "no partial test"),
    ],
)
def test_controls_that_leave_nothing_say_so(options, message):
    with pytest.raises(InputError, match=message):
        correlations(
            AIR.assign(x=AIR["Wind"] + AIR["Temp"]), **{"columns": ["x", "Temp"]} | options
        )


def test_one_point_makes_no_partial_correlation():
    frame = pd.DataFrame(np.random.default_rng(2).normal(size=(50, 3)), columns=["x", "y", "age"])
    frame[["x", "y"]] += frame[["age"]].to_numpy()
    frame.loc[0, ["x", "y"]] = 9
    result = correlations(frame, ["x", "y"], controls="age")
    assert result.bf10 < 3 < 100 < result.classical.bf10
    assert "so we report the robust results" in result.remarks[0]


def test_without_outliers_the_robust_partial_correlation_is_near_the_classical_one():
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(400, 3)), columns=["x", "y", "age"])
    frame["x"] += 2 * frame["age"]
    frame["y"] += 0.4 * frame["x"] - 3 * frame["age"]
    result = correlations(frame, ["x", "y"], controls="age", errors="robust")
    robust, classical = result.tests.iloc[0], result.classical.tests.iloc[0]
    assert robust["errors"] == "robust"
    assert robust["median"] == pytest.approx(classical["median"], abs=0.07)


def test_many_skewed_columns_that_are_unrelated_seldom_seem_related():
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 1.2, (100, 30))).add_prefix("x")
    result = correlations(frame, list(frame))
    assert (result.bf10 > 10).mean() < min(0.02, (result.classical.bf10 > 10).mean())
