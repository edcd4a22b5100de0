import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from crossbf import ttest_from_t
from crossbf.engines.meta_analysis import MetaAnalysis, Studies, StudiesOfT
from crossbf.engines.ttest.noncentral import NoncentralT

SCALE = math.sqrt(0.5)


@given(st.sampled_from([1, 2, 7, 58, 5000]), st.floats(-4, 4), st.floats(-3, 3))
def test_the_noncentral_t_is_scipys(df, t, noncentrality):
    found = NoncentralT(np.array([[df]], float)).log_density(t, noncentrality, (0, 0))
    assert found == pytest.approx(stats.nct.logpdf(t, df, noncentrality), abs=1e-6)


@given(st.floats(-60, 60), st.integers(2, 10**6), st.sampled_from(["less", "greater"]))
def test_one_study_with_a_fixed_effect_is_its_t_test(t, n, alternative):
    studies = StudiesOfT(np.array([[t]]), np.array([[[n]]], float))
    side = 1 if alternative == "greater" else -1
    found, _ = MetaAnalysis(studies, SCALE, side=side).log_bf10("fixed")
    assert found == pytest.approx(ttest_from_t(t, n, alternative=alternative).log_bf10, abs=1e-7)


def test_random_effects_are_each_studys_own_effect_integrated_out():
    def joint(effect):
        return stats.nct.pdf(2.5, 8, 3 * effect) * stats.norm.pdf(effect, 0.3, 0.4)

    studies = StudiesOfT(np.array([[2.5]]), np.array([[[9.0]]]))
    expected = math.log(integrate.quad(joint, -3, 4)[0])
    assert studies.log_likelihood(np.array([0.3]), 0.4, 0) == pytest.approx(expected)


def test_the_four_models_and_the_estimates_are_those_of_a_plain_grid():
    effects, errors = np.array([0.54, 0.48, 0.05, 0.9]), np.array([0.26, 0.29, 0.15, 0.3])
    mean, log_sd = np.linspace(-6, 6, 2401), np.linspace(-6, 3, 181)
    sds = np.append(0, np.exp(log_sd))
    spreads = np.hypot(errors, sds[:, None, None])
    likelihood = stats.norm.pdf(effects, mean[:, None], spreads).prod(axis=2)
    of_sd = stats.invgamma.pdf(sds[1:], 1, scale=0.15) * sds[1:] * 0.05
    of_mean = stats.cauchy.pdf(mean, 0, SCALE) * 0.005
    fixed, random = likelihood[0], of_sd @ likelihood[1:]

    found = MetaAnalysis(Studies(effects[None], errors[None]), SCALE)
    for pooling, given_mean in {
        "fixed": fixed,
        "random": random,
        "averaged": fixed + random,
    }.items():
        expected = math.log(given_mean @ of_mean / given_mean[1200])
        assert found.log_bf10(pooling)[0] == pytest.approx(expected, abs=1e-5)
        mass = given_mean * of_mean / (given_mean @ of_mean)
        quantiles = np.interp([0.5, 0.025, 0.975], mass.cumsum() - mass / 2, mean)
        assert list(found.mean_posterior(pooling).summary) == pytest.approx(quantiles, abs=2e-4)
    mass = of_sd * (likelihood[1:] @ of_mean)
    quantiles = np.interp([0.5, 0.025, 0.975], (mass.cumsum() - mass / 2) / mass.sum(), log_sd)
    assert list(found.heterogeneity_posterior().summary) == pytest.approx(quantiles, abs=3e-3)
