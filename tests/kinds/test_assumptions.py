"""The weighing of assumptions, and results that follow the wider model."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, exact, in_r, judged, sampled_verdicts
from datasets import factorial, from_r
from scipy import stats

import crossbf
from crossbf.core.replicates import DesignSweep
from crossbf.kinds import analysis_settings
from crossbf.models.wider.conjugate import is_worth_collapsing

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import studies


def rng(seed=0):
    return np.random.default_rng(seed)


def failed(result):
    return result.assumptions.query("not kept")["assumption"].tolist()


def log_bf(result, effect):
    return result.tests.set_index("effect")["log_bf10"][effect]


def with_outlier():
    return np.append(rng().normal(0.7, 1, 39), -15)


def spread_groups():
    group = np.repeat([0, 1, 2], [10, 30, 30])
    y = rng(1).normal(np.array([3, 0, 0.8])[group], np.array([4, 1, 1])[group])
    return pd.DataFrame({"g": np.array(list("abc"))[group], "y": y})


QUICK = [row for row in studies.FIRST if "own error" not in row.name and row.goal != "interval"]


@pytest.mark.parametrize("row", QUICK[1:], ids=lambda row: row.name)
def test_a_sample_of_each_kind_of_study_behaves(row):
    """benchmarks/assumptions.py holds these to their targets. Six studies show a gross fault."""
    count = 2 if "2 x" in row.name or "Beside" in row.name else 6
    results = [row.study(rng(seed))() for seed in range(count)]
    log_bfs = np.array([row.log_bf_in(result) for result in results])
    assert max(result.tests["error"].max() for result in results) < 0.02
    if row.goal == "no effect":
        assert (log_bfs < np.log(10)).all()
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
        (partial(studies.change_follows_x, n=20, gap=1.5), "same slopes at all within levels"),
        (partial(studies.x_rises, n=40, rise=1), "same slopes within and between subjects"),
    ],
)
def test_the_assumption_that_fails_is_the_one_that_is_named(study, assumption):
    assert failed(study(rng(1))()) == [assumption]


def test_groups_get_their_own_slopes_where_those_differ():
    x, group = rng().normal(size=60), np.repeat([-1, 1], 30)
    frame = pd.DataFrame({"x": x, "g": group.astype(str), "y": rng(1).normal(2 * group * x)})
    result = crossbf.anova(frame, "y", between="g", covariates="x")
    assert "same slopes in all groups" in failed(result)
    assert "no interaction of g with x" in result.remarks[0]
    assert "gave each group its own slopes" in result.summary()


def test_a_covariate_that_rises_alike_in_everyone_leaves_the_effect_open():
    level = rng().normal(size=(40, 1))
    cells = level + rng(1).normal(0, 0.3, (40, 2))
    result = studies.repeated(cells, {"T": 2}, x=level + np.array([0, 1]))()
    assert result.classical.log_bf10 > 10
    assert abs(result.log_bf10) < 0.1
    assert "could not confirm" in result.remarks[0]


def test_clean_data_keep_the_classical_number():
    x, y = rng().normal(size=(2, 30))
    result, classical = crossbf.ttest(x, y), crossbf.ttest(x, y, errors="classical")
    assert (result.log_bf10, result.classical) == (classical.log_bf10, None)
    assert result.assumptions["assumption"].tolist() == ["equal spreads", "normal tails"]
    assert result.assumptions["kept"].all()
    assert classical.assumptions.empty
    forced = crossbf.ttest(x, y, errors="robust")
    assert "as was asked" in forced.remarks[0]
    assert forced.log_bf10 == pytest.approx(result.log_bf10, abs=0.7)


def test_a_result_has_one_face_and_says_why_once():
    result = crossbf.ttest(with_outlier())
    classical = crossbf.ttest(with_outlier(), errors="classical")
    assert result.classical.log_bf10 == classical.log_bf10 < -1
    assert result.bf10 > 30
    assert result.tests["log_bf10"].item() == result.log_bf10
    assert "differs from 0" in result.findings[0]
    assert result.effect_size.lower > 0 > classical.effect_size.lower
    assert crossbf.ttest(with_outlier()).log_bf10 == result.log_bf10
    for text in (repr(result), result.summary()):
        assert text.count("spoke against the assumption of normal errors") == 1
        assert "the value -15 of x" in text
        assert "t(39)" not in text
    assert "Student t errors" in result.summary()
    content = json.loads(json.dumps(result.as_json()))
    assert content["classical"]["log_bf10"] == classical.log_bf10
    assert [row["kept"] for row in content["assumptions"]] == [False]
    curves = result.analysis.curves()
    assert curves.at_multiple(1) == curves.on_first(40) == {"x": result.log_bf10}


def test_one_sided_tests_split_the_two_sided_one():
    both, above, below = (
        crossbf.ttest(with_outlier(), alternative=side) for side in ("two-sided", "greater", "less")
    )
    assert np.logaddexp(above.log_bf10, below.log_bf10) == pytest.approx(
        both.log_bf10 + np.log(2), abs=0.03
    )
    assert below.log_bf_other_side == above.log_bf10


def test_a_skewed_sample_is_still_tested_for_its_mean():
    values = rng(3).lognormal(size=200)
    for errors in ("auto", "robust"):
        result = crossbf.ttest(values, mu=values.mean(), errors=errors)
        assert result.bf10 < 0.1


def test_mostly_tied_values_keep_normal_tails():
    x, y = np.append(np.ones(45), [0.9, 0.8, 0.2]), np.append(np.ones(40), [0.95, 0.7, 0.6, 0.5])
    result = crossbf.ttest(x, y, errors="robust")
    assert "had normal errors" in result.summary()
    assert result.log_bf10 == pytest.approx(result.classical.log_bf10, abs=0.02)


def test_estimates_and_follow_ups_are_the_wider_models():
    frame = spread_groups()
    result = crossbf.anova(frame, "y", between="g")
    small = frame["y"][frame["g"] == "a"]
    own_width = 2 * stats.t.ppf(0.975, 9) * stats.sem(small)
    wide, narrow = (own.means("g").eval("upper - lower")[0] for own in (result, result.classical))
    assert narrow < 0.7 * wide
    assert wide == pytest.approx(own_width, rel=0.3)
    assert (result.posthoc("g")["errors"] == "robust").all()
    equal = result.hypothesis("a = b = c")
    assert equal.log_bf_full == pytest.approx(-result.log_bf10, abs=4 * equal.error_null)
    text = result.summary(posthoc=["g"], hypotheses=["a > b"], means=["g"])
    assert "let the errors' SD vary with the groups" in text


def test_a_paired_post_hoc_test_needs_no_sphericity_but_discounts_an_outlier():
    cells = rng().normal([0, 0.5, 0], [0.3, 0.3, 2], (25, 3))
    pairs = studies.repeated(cells, {"T": 3})().posthoc("T")
    paired = crossbf.ttest(cells[:, 0], cells[:, 1], paired=True)
    assert pairs["log_bf10"][0] == pytest.approx(paired.log_bf10, abs=1e-6)
    cells[0, 0] = 30
    pairs = studies.repeated(cells, {"T": 3})().posthoc("T")
    paired = crossbf.ttest(cells[:, 0], cells[:, 1], paired=True)
    assert paired.classical
    assert pairs["log_bf10"][0] == pytest.approx(paired.log_bf10, abs=0.04)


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
    assert crossbf.correlation(y, age).log_bf10 == result.log_bf10
    assert result.log_bf10 == pytest.approx(right.log_bf10, rel=0.25)
    assert result.effect_size.median == pytest.approx(right.effect_size.median, abs=0.06)
    assert "x = 1987" in result.remarks[0]


def test_a_point_that_alone_decides_a_slope_is_named():
    x = np.append(np.linspace(-1, 1, 19), 5)
    y = np.append(np.resize([1, -1, 0.3, -0.3], 19), 3)
    result = crossbf.correlation(x, y, errors="auto")
    assert any("x = 5 and y = 3" in remark for remark in result.remarks)
    regression = crossbf.regression(pd.DataFrame({"x": x, "y": y}), "y", "x")
    assert regression.classical is None
    assert "slope of x would change without the row with x = 5" in regression.remarks[0]


def test_a_wider_regression_has_its_slopes_and_its_subsets():
    frame = pd.DataFrame(rng().normal(size=(80, 2)), columns=["a", "b"])
    frame["y"] = rng(1).normal(3 * frame["a"], 2)
    frame.loc[0, "y"] = 500
    result = crossbf.regression(frame, "y", ["a", "b"])
    assert result.coefficients["median"].tolist() == pytest.approx([3, 0], abs=0.5)
    assert result.models["model"][0] == "a"
    assert result.effects["log_bf_inclusion"][0] == pytest.approx(log_bf(result, "a"), abs=1)
    assert result.findings[0].startswith("Extreme evidence for the predictors together")
    assert "for the predictors together" in result.summary()
    assert result.log_bf_any > 10 > result.classical.log_bf_any


def test_units_and_the_order_of_rows_and_levels_change_nothing():
    frame = spread_groups()
    other = frame.assign(y=1e6 - 1e-3 * frame["y"]).sample(frac=1, random_state=0)
    ours, theirs = (crossbf.anova(own, "y", between="g") for own in (frame, other))
    assert ours.log_bf10 == pytest.approx(theirs.log_bf10, abs=4 * ours.error)
    assert ours.assumptions["log_bf"].to_numpy() == pytest.approx(
        theirs.assumptions["log_bf"], abs=1e-3
    )


def test_several_responses_are_weighed_one_by_one():
    frame = spread_groups().assign(z=rng(2).normal(size=70))
    result = crossbf.anova(frame, ["y", "z"], between="g")
    assert result.table["errors"].tolist() == ["robust", "classical"]
    assert result.log_bf10[0] == result.results["y"].log_bf10 != result.classical.log_bf10[0]
    assert result.assumptions.query("not kept")["response"].tolist() == ["y"]


def test_what_the_wider_model_cannot_take_is_refused_only_if_it_is_asked_for():
    assert crossbf.ttest([1, 2]).assumptions.empty
    with pytest.raises(crossbf.InputError, match="cannot be fitted"):
        crossbf.ttest([1, 2], errors="robust")
    with pytest.raises(crossbf.InputError, match="Leave out variances"):
        crossbf.ttest([1, 2, 4], [2, 5, 9], errors="robust", variances="unequal")


def test_replicates_follow_the_rule_that_the_analysis_will():
    simulate = {"means": [0, 1], "sd": 1, "n": 20, "seed": 1}
    for errors, is_wider in (("robust", True), ("classical", False)):
        keys = {"simulate": simulate, "replicates": 10, "errors": errors}
        sweep = DesignSweep(analysis_settings(keys, "the test"))
        result = sweep.analysis(1, 20).result
        assert (result.classical is not None) == is_wider
        assert sweep.rows(1)[0][3] == pytest.approx(result.log_bf10, abs=0.01)
        assert sweep.seconds_a_replicate() > 0


def _audited():
    wild = pd.DataFrame({"y": with_outlier()})
    yield analysis_of(wild, test="ttest", null_interval=[-0.2, 0.2])
    yield analysis_of(spread_groups(), between="g")
    x, y = studies.remote_point(rng(), 30, (7, 7), "correlation").args
    yield analysis_of(pd.DataFrame({"x": x, "y": y}), test="correlation", columns=["x", "y"])
    cells = rng().normal([0, 0.5, 1], [0.3, 1, 2], (20, 3))
    cells[0, 1:] = cells[1, 0] = np.nan
    frame = studies.repeated(cells, {"T": 3}, [0, 1] * 10, rng(1).normal(size=(20, 3))).args[0]
    roles = {"between": "G", "within": "T", "subject": "id", "covariates": "x"}
    yield analysis_of(frame, **roles, errors="robust")


@pytest.mark.stan
@pytest.mark.parametrize("case", range(4))
def test_stan_agrees_with_the_wider_model(case):
    analysis = list(_audited())[case]
    assert analysis.result.classical
    assert sampled_verdicts(analysis, seeds=(1,)) == {"agrees"}


@pytest.mark.stan
def test_stan_agrees_with_the_closed_form_of_few_subjects():
    frame, roles = factorial(rng(), within=(4,), n=7)
    analysis = analysis_of(frame, **roles, errors="robust")
    blocks = analysis.model.blocks(analysis.priors_of(analysis.headline.model))
    assert any(map(is_worth_collapsing, blocks))
    assert sampled_verdicts(analysis, seeds=(1, 2)) == {"agrees"}


@pytest.mark.r
def test_r_goes_on_auditing_the_classical_value():
    analysis = analysis_of(spread_groups(), between="g")
    (row,) = in_r(analysis)
    assert row.model == "g (classical)"
    assert [verdict for verdict, _ in judged(analysis, [row])] == ["agrees"]
    assert exact(analysis)[0].log_bf10 == analysis.result.log_bf10


def test_scores_at_a_floor_do_not_hide_a_predictor():
    rng, found = np.random.default_rng(0), []
    for _ in range(30):
        frame = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
        latent = rng.normal(0.8 * frame["a"] + 0.4 * frame["b"], 0.6)
        frame["y"] = rng.normal(np.maximum(latent, 0), 0.1)
        found.append(crossbf.glm(frame, "y ~ a + b").tests.set_index("effect").loc["b", "bf10"])
    assert np.mean(np.greater(found, 10)) >= 0.75
    assert min(found) > 1 / 3


def test_a_curved_relation_keeps_the_effect_of_wind_on_ozone():
    result = crossbf.regression(from_r("airquality"), "Ozone", ["Solar.R", "Wind", "Temp"])
    assert result.classical is not None
    assert result.tests.set_index("effect").loc["Wind", "bf10"] > 100


@pytest.mark.parametrize("blur", [0, 0.05])
@pytest.mark.parametrize("sign", [1, -1])
def test_scores_at_a_floor_or_a_ceiling_do_not_deny_a_plain_relation(blur, sign):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=60)
        y = sign * rng.normal(np.maximum(rng.normal(x, 0.7), 0), blur)
        result = crossbf.regression(pd.DataFrame({"x": x, "y": y}), "y", "x")
        assert min(result.bf10, crossbf.correlation(x, y).bf10) > 100
        # Student errors discount the long tail, so the slope of typical values is the flatter.
        assert 0.5 < result.slopes["median"].item() / np.polyfit(x, y, 1)[0] < 1.1


def test_a_majority_at_a_floor_does_not_hide_a_difference_in_the_rest():
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, y = np.maximum(rng.normal([[-0.1], [-1]], 1, (2, 60)), 0)
        found.append([crossbf.ttest(x, y, errors=own).bf10 > 10 for own in ("auto", "classical")])
    by_default, classical = np.mean(found, axis=0)
    assert by_default >= 0.9 * classical > 0.5
