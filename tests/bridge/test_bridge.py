"""The bridge sampler, on the densities of targets.py, whose constants have closed forms."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from targets import TARGETS, correlated, gaussian

from crossbf import InputError, bayes_factor, bridge_sampler, posterior_probabilities
from crossbf.bridge.diagnostics import diagnose
from crossbf.numerics.triangular import TriangularMap


def estimate(target, seed, n=1000, autocorrelation=0.0, **options):
    rng = np.random.default_rng(seed)
    draws = target.draws(rng, n, autocorrelation)
    return bridge_sampler(draws, target.log_density, rng=rng, **options)


@pytest.mark.parametrize("proposal", ["fitted", "normal", "warp3"])
@pytest.mark.parametrize("name", TARGETS)
def test_known_constants(name, proposal):
    result = estimate(TARGETS[name], 1, proposal=proposal)
    assert result.reliable
    assert abs(result.log_ml - TARGETS[name].log_constant) < 4 * result.mcse < 0.05


@pytest.mark.parametrize("autocorrelation", [0.0, 0.6])
@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_two_mcse_cover_the_truth(name, autocorrelation):
    target = TARGETS[name]
    results = [estimate(target, seed, 600, autocorrelation) for seed in range(100)]
    covered = sum(abs(r.log_ml - target.log_constant) < 2 * r.mcse for r in results)
    # 95 are expected, with a binomial SD of 2.2.
    assert 88 <= covered <= 99


def test_the_fitted_proposal_follows_a_funnel():
    funnel = TARGETS["funnel"]
    assert estimate(funnel, 0).mcse < estimate(funnel, 0, proposal="normal").mcse / 4


def test_the_fitted_map_inverts_and_states_its_jacobian():
    draws = TARGETS["conjugate regression"].draws(np.random.default_rng(0)).reshape(-1, 4)
    fitted = TriangularMap.fit(draws, efficiency=1.0)
    z, log_det = fitted.to_normal(draws[:1])
    back, log_det_back = fitted.from_normal(z)
    slopes = (fitted.to_normal(draws[:1] + 1e-6 * np.eye(4))[0] - z) / 1e-6
    np.testing.assert_allclose(back, draws[:1], atol=1e-9)
    assert log_det == pytest.approx(log_det_back)
    assert log_det[0] == pytest.approx(np.linalg.slogdet(slopes)[1], abs=1e-4)


def test_a_huge_constant_does_not_overflow():
    target, rng = correlated(3), np.random.default_rng(0)
    result = bridge_sampler(target.draws(rng), lambda x: target.log_density(x) - 1e6, rng=rng)
    assert result.log_ml + 1e6 == pytest.approx(target.log_constant, abs=4 * result.mcse)


@pytest.mark.parametrize("outside", [-np.inf, np.nan])
def test_a_function_of_one_point_with_a_boundary(outside):
    rng = np.random.default_rng(0)
    draws = rng.exponential(size=(4, 1000, 1))
    result = bridge_sampler(draws, lambda x: -x[0] if x[0] > 0 else outside, rng=rng)
    # The exponential density is already normalised.
    assert result.log_ml == pytest.approx(0, abs=4 * result.mcse)


def test_chains_in_separate_modes_are_unreliable():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(4, 1000, 1)) + np.array([-9, -9, 9, 9])[:, None, None]
    result = bridge_sampler(draws, lambda x: -0.5 * (np.abs(x[:, 0]) - 9) ** 2, rng=rng)
    assert not result.reliable
    assert "separate modes" in result.note


@pytest.mark.parametrize(("chains", "n"), [(4, 50), (1, 200), (4, 200)])
def test_a_hundred_dimensions_from_200_draws_are_unreliable(chains, n):
    target, rng = gaussian(np.eye(100)), np.random.default_rng(0)
    result = bridge_sampler(target.draws(rng, n, chains=chains), target.log_density, rng=rng)
    assert not result.reliable
    assert "more draws" in repr(result)


def test_a_proposal_that_misses_the_posterior_is_unreliable():
    rng = np.random.default_rng(0)
    draws = rng.choice([-30, 30], size=(4, 1000, 4)) + rng.normal(size=(4, 1000, 4))
    result = bridge_sampler(
        draws, lambda x: -0.5 * np.square(np.abs(x) - 30).sum(axis=1), rng=rng, proposal="normal"
    )
    assert result.rhat < 1.01
    assert "did not converge" in result.note


@pytest.mark.parametrize(
    ("draws", "options", "message"),
    [
        (np.zeros((100, 2)), {}, "chain, draw, parameter"),
        (np.full((2, 100, 2), np.nan), {}, "not finite"),
        (np.ones((2, 100, 2)), {}, "does not vary"),
        (np.ones((2, 100, 2)), {"proposal": "warp"}, "Did you mean 'warp3'"),
    ],
)
def test_bad_input(draws, options, message):
    with pytest.raises(InputError, match=message):
        bridge_sampler(draws, lambda x: -np.square(x).sum(axis=-1), **options)


def test_factors_and_probabilities_from_estimates():
    # The constant of an unnormalised normal is proportional to its SD.
    narrow, wide = (estimate(gaussian(np.array([[sd]])), 0) for sd in (1.0, 3.0))
    factor = bayes_factor(wide, narrow)
    assert factor.log_bf10 == pytest.approx(np.log(3), abs=4 * factor.error)
    assert factor.error == pytest.approx(np.hypot(wide.mcse, narrow.mcse))
    table = posterior_probabilities(wide, narrow)
    assert table["probability"].tolist() == pytest.approx([0.75, 0.25], abs=1e-3)
    # By the delta method, a probability p has p (1 - p) times the error of its log odds.
    assert table["error"].tolist() == pytest.approx([0.75 * 0.25 * factor.error] * 2, rel=1e-2)
    even = posterior_probabilities(wide, narrow, prior=[1, 3])["probability"]
    assert even.tolist() == pytest.approx([0.5, 0.5], abs=1e-3)


@pytest.mark.parametrize("shape", [(4, 500, 3), (3, 201, 2)])
def test_the_diagnostics_are_arvizs_also_with_ties(shape):
    rng = np.random.default_rng(0)
    draws = (rng.gamma(2, size=shape) + 0.05 * rng.normal(size=shape).cumsum(axis=1)).round(1)
    found, axes = diagnose(draws, 0), {"chain_axis": 0, "draw_axis": 1}
    assert found.rhat == pytest.approx(array_stats.rhat(draws, **axes).max(), abs=1e-12)
    assert found.ess == pytest.approx(array_stats.ess(draws, **axes).min(), rel=1e-9)


@pytest.mark.parametrize("proposal", ["fitted", "normal", "warp3"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: 0.8 * x,
        lambda x: 1.25 * x,
        lambda x: 1000 * x,
        lambda x: np.random.default_rng(0).permuted(x, axis=1),
        lambda x: x + 0.5,
    ],
    ids=["too narrow", "too wide", "from a vague prior", "without their correlation", "shifted"],
)
def test_draws_of_another_distribution_are_unreliable(spoil, proposal):
    target, rng = correlated(3), np.random.default_rng(0)
    draws = spoil(target.draws(rng))
    result = bridge_sampler(draws, target.log_density, rng=rng, proposal=proposal)
    assert result.rhat < 1.01
    assert not result.reliable
    assert "do not follow the model's posterior" in result.note


@given(st.floats(0.5, 2), st.floats(-1, 1), st.integers(1, 6), st.integers(0, 2**32))
def test_a_value_that_is_called_reliable_is_right_whatever_the_draws(scale, shift, size, seed):
    target, rng = gaussian(np.eye(size)), np.random.default_rng(seed)
    result = bridge_sampler(shift + scale * target.draws(rng), target.log_density, rng=rng)
    assert not result.reliable or abs(result.log_ml - target.log_constant) < 0.02
