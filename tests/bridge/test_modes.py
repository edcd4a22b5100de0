"""Separate modes are told from a single one, and from those that have no mass."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crossbf.bridge.modes import Chain, has_another_mode


def found_in(weight, distance, scale, dimensions, seed, chains_there=0):
    """With one mode at zero, and a search that has reached the other."""
    rng, centre = np.random.default_rng(seed), np.eye(dimensions)[0] * distance

    def log_density(x):
        here = np.log1p(-weight) + stats.norm.logpdf(x).sum(axis=1)
        return np.logaddexp(here, np.log(weight) + stats.norm.logpdf(x, centre, scale).sum(axis=1))

    def run(is_there, draws):
        points = rng.normal(size=(draws, dimensions))
        points = centre + scale * points if is_there else points
        return Chain(points, log_density(points))

    chains = [run(chain < chains_there, 1000) for chain in range(4)]
    return has_another_mode(chains, [] if chains_there else [run(True, 50)], log_density)


SEEDS = st.integers(0, 2**32)


@given(st.floats(0.3, 0.999), st.sampled_from([0.2, 1, 4]), st.integers(1, 10), SEEDS)
def test_a_mode_with_mass_is_found_whatever_its_width(weight, scale, dimensions, seed):
    assert found_in(weight, 60, scale, dimensions, seed)


@given(st.floats(1e-9, 1e-3), st.sampled_from([0.2, 1, 4]), st.integers(1, 10), SEEDS)
def test_a_mode_without_mass_is_no_problem_however_high(weight, scale, dimensions, seed):
    assert not found_in(weight, 60, scale, dimensions, seed)


@given(st.floats(0, 2), st.sampled_from([1, 3, 300]), SEEDS)
def test_one_mode_is_never_taken_for_two(distance, dimensions, seed):
    assert not found_in(0.5, distance, 1, dimensions, seed)


@pytest.mark.parametrize(("weight", "matters"), [(0.5, True), (0.9999, True), (0.0001, False)])
def test_one_chain_elsewhere_matters_by_the_mass_that_it_found(weight, matters):
    assert found_in(weight, 20, 1, 2, seed=1, chains_there=1) == matters


def test_the_neck_of_a_funnel_is_no_mode():
    rng = np.random.default_rng(1)

    def log_density(x):
        return stats.norm.logpdf(x[:, 0]) + stats.norm.logpdf(x[:, 1:], 0, np.exp(x[:, :1])).sum(1)

    def run(log_scales):
        others = np.exp(log_scales)[:, None] * rng.normal(size=(len(log_scales), 8))
        points = np.column_stack([log_scales, others])
        return Chain(points, log_density(points))

    chains = [run(np.abs(rng.normal(size=1000))) for _ in range(4)]
    assert not has_another_mode(chains, [run(rng.normal(-1.5, 0.4, 50))], log_density)
