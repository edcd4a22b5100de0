import numpy as np
import pandas as pd
import pytest

from crossbf.audits.bayesfactor import pool_runs
from crossbf.audits.route import Estimate
from crossbf.audits.verdicts import judge, mark_missed_modes, pool_seeds
from crossbf.model.specification import Comparison, Model
from crossbf.records import ANOTHER_MODE
from crossbf.report.tables import diagnostic_table, verdict_table
from crossbf.study.summary import summarise

COMPARED = Comparison("an effect", Model("M1"), Model("M0"))
EXACT = Estimate("M1", "M0", 2.0, 1e-10)


def seeds(rng, count=50, bias=0.0, spread=0.01, failed=0):
    table = pd.DataFrame({"log_bf10": rng.normal(2 + bias, spread, count), "mcse": 0.01})
    table["reliable"] = np.arange(count) >= failed
    table["note"] = np.where(table["reliable"], "", "M1: try more draws.")
    table.loc[~table["reliable"], "log_bf10"] = 99.0
    return pool_seeds(table, "M1", "M0")


@pytest.mark.parametrize("count", [1, 2, 5, 50])
def test_a_right_audit_agrees_and_a_biased_one_does_not(count):
    rng = np.random.default_rng(count)
    assert {judge(seeds(rng, count), EXACT)[0] for _ in range(100)} == {"agrees"}
    biased = {judge(seeds(rng, count, 0.15 / count**0.5), EXACT)[0] for _ in range(100)}
    assert biased == {"disagrees"}


def test_failed_seeds_are_counted_and_left_out():
    pooled = seeds(np.random.default_rng(0), failed=3)
    verdict, note = judge(pooled, EXACT)
    assert verdict == "agrees"
    assert "47 of 50 seeds pooled; 3 failed" in note
    assert pooled.error == pytest.approx(0.01 / 47**0.5, rel=0.2)


@pytest.mark.parametrize("failed", [20, 50])
def test_many_failed_seeds_make_the_sweep_unreliable(failed):
    verdict, note = judge(seeds(np.random.default_rng(0), failed=failed), EXACT)
    assert verdict == "unreliable"
    assert "try more draws" in note


def test_without_an_exact_value_the_spread_is_judged():
    rng = np.random.default_rng(0)
    assert judge(seeds(rng), None)[0] == "reference"
    scattered = seeds(rng, spread=0.05)
    verdict, note = judge(scattered, None)
    assert verdict == "unreliable"
    assert "well above their stated MCSE" in note
    assert scattered.error == pytest.approx(0.05 / 50**0.5, rel=0.3)


def test_one_wild_run_of_r_changes_nothing_but_a_shift_of_all_does():
    runs, stated = np.append(2 + np.linspace(-0.02, 0.02, 9), 4.0), np.full(10, 0.01)
    assert judge(pool_runs(runs, stated, COMPARED, None), EXACT)[0] == "agrees"
    assert judge(pool_runs(runs + 0.2, stated, COMPARED, None), EXACT)[0] == "disagrees"
    assert judge(pool_runs(runs * np.nan, stated, COMPARED, None), EXACT)[0] == "unreliable"


@pytest.mark.parametrize("spread", [0.01, 0.03, 0.06, 0.1, 0.29])
@pytest.mark.parametrize("factor", [0.7, 1.3, 2.7])
def test_a_wrong_value_never_agrees_however_noisy_the_audit(spread, factor):
    rng = np.random.default_rng(0)
    for runs in rng.normal(2 + np.log(factor), spread, (200, 10)):
        assert judge(pool_runs(runs, np.full(10, spread), COMPARED, None), EXACT)[0] != "agrees"


def test_an_audit_that_cannot_see_a_quarter_has_not_agreed():
    verdict, note = judge(Estimate("M1", "M0", 2.0, 0.07, allowance=0.28), EXACT)
    assert verdict == "unreliable"
    assert "too noisy" in note


def test_seeds_that_agree_to_the_last_digits_do_not_disagree_by_rounding():
    table = pd.DataFrame({"log_bf10": [2 + 1e-9] * 3, "mcse": 1e-11, "reliable": True, "note": ""})
    assert judge(pool_seeds(table, "M1", "M0"), EXACT)[0] == "agrees"


def test_one_model_is_judged_against_each_of_its_denominators():
    exact = [Estimate("a", "null", 2.0, 0.0), Estimate("a", "full", -1.0, 0.0)]
    audits = [Estimate("a", "full", -1.0, 0.01, 0.04), Estimate("a", "null", -1.0, 0.01, 0.04)]
    table = summarise("x", {"exact": exact, "bridge": audits})
    assert table["against"].tolist() == ["null", "null", "full", "full"]
    assert table["verdict"].tolist() == ["reference", "disagrees", "reference", "agrees"]


def test_no_seed_passes_that_missed_a_mode_which_another_found():
    table = pd.DataFrame({"log_bf10": 2.0, "mcse": [0.01] * 50, "reliable": True, "note": np.nan})
    assert mark_missed_modes(table)["reliable"].all()
    table["note"] = [f"M1: {ANOTHER_MODE}", "M0: try more draws.", *[""] * 48]
    table["reliable"] = table["note"] == ""
    marked = mark_missed_modes(table)
    assert not marked["reliable"].any()
    assert marked["note"].tolist()[:2] == table["note"].tolist()[:2]
    assert marked["note"].iloc[-1].startswith("Another seed found what this one missed. M1: The")
    verdict, note = judge(pool_seeds(marked, "M1", "M0"), None)
    assert verdict == "unreliable"
    assert ANOTHER_MODE in note


def test_the_terminal_shows_a_route_that_audits_only_another_comparison():
    other = Estimate("fixed", "M0", 2.0, 1e-6)
    found = {
        "exact": [EXACT, other, Estimate("random", "M0", 1.0, 1e-6)],
        "bayesfactor": [Estimate("fixed", "M0", 2.0, 0.001, 0.004)],
    }
    shown = [row[:3] for row in verdict_table(summarise("a", found))["rows"]]
    assert shown == [
        ["M1", "exact", "reference"],
        ["fixed", "exact", "reference"],
        ["fixed", "bayesfactor", "agrees"],
    ]


def test_diagnostics_list_only_the_models_that_a_route_has():
    """Stored labels come back as categories, which pandas 2 would cross with every route."""
    estimates = pd.DataFrame(
        {"route": ["draws", "bridge"], "model": pd.Categorical(["a < b", "g"])}
    )
    estimates[["log_bf10", "mcse", "rhat", "ess", "divergences", "pareto_k"]] = 1
    rows = diagnostic_table(estimates.assign(reliable=True))["rows"]
    assert [row[:2] for row in rows] == [
        ["Share of draws (Stan): a < b", "1/1"],
        ["Bridge sampling (Stan): g", "1/1"],
    ]
