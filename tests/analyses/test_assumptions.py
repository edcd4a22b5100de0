"""What a guarded result says of its assumptions, and the cases that have an answer of their own."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, exact, in_r, judged, sampled_verdicts
from datasets import from_r
from scipy import stats

import crossbf
from crossbf.analyses import analysis_settings
from crossbf.study.summary import summarise

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import skewed
import studies


def rng(seed=0):
    return np.random.default_rng(seed)


def failed(result):
    return result.assumptions.query("not kept")["assumption"].tolist()


def with_outlier():
    return np.append(rng().normal(0.7, 1, 39), -15)


def spread_groups():
    group = np.repeat([0, 1, 2], [10, 30, 30])
    y = rng(1).normal(np.array([2, 0, 0.3])[group], np.array([4, 1, 1])[group])
    return pd.DataFrame({"g": np.array(list("abc"))[group], "y": y})


ROWS = [row for row in studies.FIRST + skewed.SKEWED if "own error" not in row.name]
QUICK = [row for row in ROWS[1:] if row.goal != "interval" and "slip" not in row.name]


@pytest.mark.parametrize("row", QUICK, ids=lambda row: row.name)
def test_a_sample_of_each_kind_of_study_behaves(row):
    """benchmarks/assumptions.py holds these to their targets. Six studies show a gross fault."""
    count = 2 if "2 x" in row.name or "Beside" in row.name else 6
    results = [row.study(rng(seed))() for seed in range(count)]
    log_bfs = np.array([row.log_bf_in(result) for result in results])
    assert max(result.tests["error"].max() for result in results) < 0.05
    if row.goal in ("no effect", "skew"):
        assert (log_bfs > np.log(10)).sum() <= (row.goal == "skew" or row.allowed is not None)
    elif row.goal == "effect":
        assert np.median(log_bfs) > 0
    else:
        assert sum(result.classical is not None for result in results) <= 1


@pytest.mark.parametrize(
    ("study", "assumption"),
    [
        (partial(studies.changes, sizes=(12, 48), sds=(6, 2)), "equal spreads"),
        (partial(studies.two_samples, n=40, gap=0.8, wild=15), "normal tails"),
        (partial(studies.random_walk, n=30, visits=5), "sphericity"),
        (partial(studies.own_errors, n=30, sds=(0.3, 0.3, 1)), "shared error"),
        (partial(studies.own_slopes, sizes=(20, 50), slopes=(2, 0)), "same slopes in all groups"),
        (partial(studies.change_follows_x, n=20, gap=1.5), "same slopes at all within levels"),
        (partial(studies.x_rises, n=40, rise=1), "same slopes within and between subjects"),
    ],
)
def test_the_assumption_that_fails_is_the_one_that_is_named(study, assumption):
    assert failed(study(rng(1))()) == [assumption]


def test_groups_whose_slopes_differ_are_compared_at_the_covariates_mean():
    study = studies.own_slopes(rng(), sizes=(60, 150), slopes=(2, 0))
    result = study()
    assert result.bf10 < 1 < 10 < result.classical.bf10
    assert "no interaction of G with x" in result.remarks[0]
    assert "hold at its mean" in result.summary()


def test_a_covariate_that_rises_alike_in_everyone_leaves_the_effect_open():
    level = rng().normal(size=(40, 1))
    cells = level + rng(1).normal(0, 0.3, (40, 2))
    result = studies.repeated(cells, {"T": 2}, x=level + np.array([0, 1]))()
    assert result.classical.log_bf10 > 10
    assert abs(result.log_bf10) < 0.1


def test_clean_data_keep_the_classical_number():
    x, y = rng().normal(size=(2, 30))
    result, classical = crossbf.ttest(x, y), crossbf.ttest(x, y, errors="classical")
    assert (result.log_bf10, result.classical) == (classical.log_bf10, None)
    assert (result.effect_size, result.difference) == (classical.effect_size, classical.difference)
    assert result.assumptions["assumption"].tolist() == ["equal spreads", "normal tails"]
    assert result.assumptions["kept"].all()
    assert classical.assumptions.empty
    assert "was asked for" in crossbf.ttest(x, y, errors="robust").remarks[0]


def test_a_result_has_one_face_and_says_why_once():
    result = crossbf.ttest(with_outlier())
    classical, trimmed = (
        crossbf.ttest(own, errors="classical") for own in (with_outlier(), with_outlier()[:-1])
    )
    assert result.classical.log_bf10 == classical.log_bf10 < -1
    assert result.log_bf10 == pytest.approx(trimmed.log_bf10)
    assert list(result.effect_size) == pytest.approx(list(trimmed.effect_size))
    interval = stats.ttest_1samp(with_outlier()[:-1], 0).confidence_interval()
    assert list(result.difference)[1:] == pytest.approx(interval)
    assert result.n_used == 40
    for text in (repr(result), result.summary()):
        assert text.count("spoke against the assumption of normal errors") == 1
        assert "without the value -15 of x" in text
    content = json.loads(json.dumps(result.as_json()))
    assert content["classical"]["log_bf10"] == classical.log_bf10
    assert [row["kept"] for row in content["assumptions"]] == [False]


def test_a_wild_row_that_decides_nothing_is_kept_and_named():
    result = crossbf.ttest(np.append(rng().normal(9, 1, 39), 24))
    assert result.classical is None
    assert "We kept the value 24 of x" in result.remarks[0]
    assert "and without those data" in result.summary()


def test_rows_that_are_all_the_variation_are_not_left_out():
    result = crossbf.ttest(np.append(np.zeros(29), 4), np.ones(20), errors="robust")
    assert np.isfinite(result.log_bf10)
    assert "left out" not in " ".join(result.remarks)


def test_one_sided_tests_split_the_two_sided_one():
    both, above, below = (
        crossbf.ttest(with_outlier(), alternative=side, errors="robust")
        for side in ("two-sided", "greater", "less")
    )
    assert np.logaddexp(above.log_bf10, below.log_bf10) == pytest.approx(both.log_bf10 + np.log(2))
    assert below.log_bf_other_side == above.log_bf10


def test_intervals_are_robust_where_the_spreads_differ_though_the_test_stands():
    small, large = 20 + 4 * rng().normal(size=10), rng(1).normal(size=60)
    result = crossbf.ttest(small, large)
    assert result.classical is None
    welch = stats.ttest_ind(small, large, equal_var=False).confidence_interval()
    assert list(result.difference)[1:] == pytest.approx(welch, abs=0.05 * np.ptp(welch))
    assert "with robust intervals" in result.summary()


def test_robust_hypotheses_agree_with_the_test_and_with_each_other():
    result = crossbf.anova(spread_groups(), "y", between="g")
    assert result.classical
    assert result.hypothesis("a = b = c").log_bf_full == pytest.approx(-result.log_bf10)
    orders = [" < ".join(own) for own in ("abc", "acb", "bac", "bca", "cab", "cba")]
    table = result.hypotheses(orders)
    assert table["bf_full"].mean() == pytest.approx(1, abs=4 * table["error"].max() + 1e-6)
    assert table["hypothesis"][table["bf_full"].idxmax()] == "b < c < a"


def test_a_paired_post_hoc_test_needs_no_sphericity_but_leaves_out_a_wild_subject():
    cells = rng().normal([0, 0.5, 0], [0.3, 0.3, 2], (25, 3))
    for first in (cells[0, 0], 30):
        cells[0, 0] = first
        pairs = studies.repeated(cells, {"T": 3})().posthoc("T")
        paired = crossbf.ttest(cells[:, 0], cells[:, 1], paired=True)
        assert bool(paired.classical) == (first == 30)
        assert pairs["log_bf10"][0] == pytest.approx(paired.log_bf10, abs=1e-6)


def test_subjects_with_gaps_count_so_that_selective_dropout_gives_no_effect():
    cells = rng().normal(size=(240, 1)) + rng(1).normal(size=(240, 2))
    cells[cells[:, 0] < 0, 1] = np.nan
    run = partial(studies.repeated(cells, {"T": 2}), errors="robust")
    assert run(incomplete="drop").bf10 > 10
    assert run().bf10 < 1


def test_a_correlation_is_the_same_either_way_round_and_names_a_mistyped_row():
    age = rng().normal(40, 10, 60)
    y = rng(1).normal(0.1 * age)
    right = crossbf.correlation(age[1:], y[1:])
    age[0] = 1987
    result = crossbf.correlation(age, y)
    assert result.classical.bf10 < 1
    assert crossbf.correlation(y, age).log_bf10 == pytest.approx(result.log_bf10)
    assert result.log_bf10 == pytest.approx(right.tests["log_bf10_robust"][0])
    assert "x = 1987" in result.findings[0]


def test_each_pair_of_a_matrix_gets_what_it_would_alone():
    frame = pd.DataFrame(
        rng().standard_t(3, (50, 4)) + rng(1).normal(size=(50, 1)), columns=list("abcd")
    )
    frame.loc[:4, "a"], frame.loc[7, "b"], frame.loc[9, "c"] = np.nan, np.nan, 300
    table = crossbf.correlations(frame, list("abcd")).tests
    assert set(table["errors"]) == {"classical", "robust"}
    for row in table.itertuples():
        alone = crossbf.correlation(frame[row.x], frame[row.y])
        assert (row.log_bf10, row.log_bf10_robust) == pytest.approx(
            (alone.log_bf10, alone.tests["log_bf10_robust"][0])
        )
        assert (row.median, row.lower, row.upper) == pytest.approx(
            list(alone.effect_size), abs=0.005
        )


def test_a_robust_regression_keeps_jasps_tables_and_labels_them():
    frame = pd.DataFrame(rng().normal(size=(80, 12))).add_prefix("x")
    frame["y"] = rng(1).normal(3 * frame["x0"], 2)
    frame.loc[0, "y"] = 500
    result = crossbf.regression(frame, "y", list(frame)[:-1])
    assert result.slopes["median"][:2].tolist() == pytest.approx([3, 0], abs=0.6)
    assert result.findings[0].startswith("Extreme evidence for the predictors together")
    pd.testing.assert_frame_equal(result.models, result.classical.models)
    assert "JASP's inclusion Bayes factors, with classical errors" in repr(result)
    assert "classical errors" not in repr(result.classical)


def test_the_robust_test_of_one_of_several_slopes_is_near_the_classical_one_on_clean_data():
    x = rng().normal(size=(400, 5))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=rng(1).normal(x @ [3, 0.15, 0, 0, 0]))
    tests = crossbf.regression(frame, "y", list(frame)[:-1]).tests[2:]
    assert tests["log_bf10_robust"].tolist() == pytest.approx(
        tests["log_bf10_classical"].tolist(), abs=0.4
    )


def test_several_responses_are_guarded_one_by_one():
    frame = spread_groups().assign(z=rng(2).normal(size=70))
    result = crossbf.anova(frame, ["y", "z"], between="g")
    assert result.table["errors"].tolist() == ["robust", "classical"]
    assert result.log_bf10[0] == result.results["y"].log_bf10 != result.classical.log_bf10[0]
    assert result.assumptions.query("not kept")["response"].tolist() == ["y"]


def test_a_design_beyond_robust_errors_says_so_or_is_refused_if_they_are_asked_for():
    frame = pd.DataFrame({"g": np.arange(1001).repeat(2).astype(str), "y": rng().normal(size=2002)})
    run = partial(crossbf.anova, frame, "y", between="g", categorical="g")
    assert "not checked with robust errors" in run().summary()
    with pytest.raises(crossbf.InputError, match="cannot be computed"):
        run(errors="robust")
    with pytest.raises(crossbf.InputError, match="Leave out variances"):
        crossbf.ttest([1, 2, 4], [2, 5, 9], errors="robust", variances="unequal")


def test_replicates_follow_the_rule_that_the_analysis_will():
    simulate = {"means": [0, 1], "sd": 1, "n": [[10, 30]], "seed": 1}
    found = []
    for errors in ("robust", "classical"):
        keys = {"simulate": simulate, "replicates": 10, "errors": errors}
        studies = analysis_settings(keys, "the test").planned_studies()
        found.append(studies.example(studies.sizes[0]).result.log_bf10)
        assert studies.replicates([1])["log_bf10"][0] == pytest.approx(found[-1], abs=0.01)
    assert found[0] != pytest.approx(found[1], abs=0.05)


@pytest.mark.stan
def test_stan_audits_the_classical_value():
    analysis = analysis_of(spread_groups(), between="g")
    assert analysis.result.classical
    assert sampled_verdicts(analysis, seeds=(1,)) == {"agrees"}


@pytest.mark.r
def test_the_summary_has_the_robust_value_and_then_the_audited_classical_one():
    analysis = analysis_of(spread_groups(), between="g", hypotheses=["a = b"])
    assert judged(analysis, in_r(analysis)[:1])[0][0] == "agrees"
    rows = summarise("a", {"exact": exact(analysis), "bayesfactor": in_r(analysis)[:1]})
    values = rows.set_index(["model", "against", "route"])["log_bf10"]
    result = analysis.result
    assert values.iloc[0] == values["g", "null", "exact"] == result.log_bf10
    assert values["g (classical)", "null", "exact"] == result.classical.log_bf10
    assert values["g (classical)", "null", "bayesfactor"] == pytest.approx(
        result.classical.log_bf10, abs=0.01
    )
    assert values["a = b", "g", "exact"] == result.hypothesis("a = b").log_bf_full
    assert "The audits check the classical one" in rows["note"][0]


def test_scores_at_a_floor_hide_no_predictor_and_keep_their_least_squares_slope():
    for seed in range(8):
        x = rng(seed).normal(size=60)
        y = np.maximum(rng(seed + 9).normal(x, 0.7), 0)
        result = crossbf.regression(pd.DataFrame({"x": x, "y": y}), "y", "x")
        assert min(result.bf10, crossbf.correlation(x, y).bf10) > 10
        assert result.slopes["median"].item() == pytest.approx(np.polyfit(x, y, 1)[0], rel=0.06)


def test_a_curved_relation_keeps_the_effect_of_wind_on_ozone():
    result = crossbf.regression(from_r("airquality"), "Ozone", ["Solar.R", "Wind", "Temp"])
    assert result.tests.set_index("effect").loc["Wind", "bf10"] > 100
