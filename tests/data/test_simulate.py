"""Simulated designs have the stated population, and the numbers that R gives for their seed."""

import subprocess

import numpy as np
import pytest
from datasets import SIMULATE

from crossbf import InputError
from crossbf.analyses import analysis_settings
from crossbf.data.simulate import effect_for_power, r_normals


def simulated(**recipe):
    return analysis_settings({"simulate": recipe}, "the test").load().frame


def test_the_published_first_value():
    # From set.seed(277); rnorm(1, 100, 20) in R.
    assert simulated(**SIMULATE)["response"][0] == pytest.approx(134.6849155227, abs=1e-9)


@pytest.mark.r
@pytest.mark.parametrize("seed", [0, -5, 2147483647])
def test_a_seed_gives_rs_numbers(seed):
    code = f"set.seed({seed}); cat(sprintf('%.17g', rnorm(1000)))"
    printed = subprocess.run(["Rscript", "-e", code], capture_output=True, check=True).stdout
    np.testing.assert_allclose(r_normals(seed, 1000), np.array(printed.split(), float), atol=1e-11)


def test_power_gives_the_effect():
    # From power.t.test(24, power = 0.8, strict = TRUE, tol = 1e-12) in R.
    assert effect_for_power(0.8, 0.05, 24, 24) == pytest.approx(0.826128382, abs=1e-8)
    by_power = simulated(power=0.8, mean=100, sd=20, n=24, seed=277)
    np.testing.assert_allclose(by_power["response"], simulated(**SIMULATE)["response"], atol=1e-4)


@pytest.mark.parametrize("recipe", [{"effect": 1}, {"effect": [0, -0.5, -1]}, {"means": [5, 4, 3]}])
def test_unequal_groups_and_standardised_effects(recipe):
    frame = simulated(**recipe, mean=5, sd=2, n=[2, 3, 4])
    assert frame["group"].tolist() == list("112223333")
    np.testing.assert_allclose(
        frame["response"] - 2 * r_normals(1, 9), np.repeat([5, 4, 3], [2, 3, 4])
    )


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"means": [1, 2], "n": [3, 3, 3]}, "number of groups"),
        ({"power": 0.8, "n": 9, "groups": 3}, "two groups"),
        ({"power": 0.8, "effect": 1, "n": 9}, "exactly one of"),
        ({"effect": 1, "n": 9_000_000}, "above the limit"),
    ],
)
def test_bad_recipes(recipe, message):
    with pytest.raises(InputError, match=message):
        simulated(**recipe)


def test_a_mixed_design_has_its_means_sd_and_correlation():
    means = {"b": {"x": 1, "y": 2, "z": 3}, "a": {"z": 6, "y": 5, "x": 4}}
    recipe = {"n": [20_000, 30_000], "means": means, "sd": 2, "correlation": -0.3}
    keys = {"between": "g", "within": "w", "simulate": recipe}
    frame = analysis_settings(keys, "the test").load().frame
    wide = frame.pivot(index=["g", "subject"], columns="w", values="response")
    for group, size in zip(means, recipe["n"], strict=True):
        assert len(wide.loc[group]) == size
        assert wide.loc[group].mean().to_dict() == pytest.approx(means[group], abs=0.05)
        np.testing.assert_allclose(wide.loc[group].cov(), 5.2 * np.eye(3) - 1.2, atol=0.12)
