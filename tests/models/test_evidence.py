"""The general method, against the model's dense formula and against the balanced method."""

import numpy as np
import pandas as pd
import pytest
from datasets import factorial
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import khatri_rao, null_space

from crossbf.models.linear import evidence
from crossbf.models.linear.design import make_design
from crossbf.models.linear.mixed_model import Likelihood, MixedModel
from crossbf.models.linear.posterior import draw_posterior
from crossbf.models.linear.terms import marginal_models
from crossbf.numerics.importance import log_integrate_qmc

SHAPES = [((2, 3), ()), ((2, 2, 2), ()), ((), (3,)), ((2,), (3,)), ((), (2, 2)), ((2,), (2, 2))]


def dense_log_bf(frame, terms, g, random):
    """Rouder et al.'s factor against the intercept, from the whole design matrix."""
    blocks = []
    for term in terms:
        columns = np.ones((1, len(frame)))
        for name in term:
            own = pd.get_dummies(frame[name]).to_numpy(float)
            own = own if name in random else own @ null_space(np.ones((1, own.shape[1])))
            columns = khatri_rao(columns, own.T)
        blocks.append(columns.T - columns.mean(axis=1))
    x, y = np.hstack(blocks), (frame["y"] - frame["y"].mean()).to_numpy()
    variance = np.repeat(g, [block.shape[1] for block in blocks])
    gram, score = x.T @ x, x.T @ y
    explained = score @ np.linalg.solve(gram + np.diag(1 / variance), score) / (y @ y)
    log_det = np.linalg.slogdet(np.eye(len(gram)) + variance[:, None] * gram)[1]
    return -0.5 * log_det - (len(y) - 1) / 2 * np.log1p(-explained)


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([((4,), ()), *SHAPES]),
    st.sampled_from([1, 3]),
    st.sampled_from(["fixed", "random"]),
)
def test_the_likelihood_matches_the_dense_formula(seed, shape, trials, effects):
    rng = np.random.default_rng(seed)
    frame, roles = factorial(rng, *shape, trials=trials, keep=0.7)
    design = make_design(frame, "y", **roles, effects=effects)
    models = marginal_models(design.terms)
    likelihood = Likelihood(MixedModel(design), models[rng.integers(1, len(models))])
    log_g = rng.normal(0, 2, (2, len(likelihood.terms)))
    random = set(frame) if effects == "random" else {"s"}
    dense = [dense_log_bf(frame, likelihood.terms, np.exp(row), random) for row in log_g]
    assert np.diff(likelihood(log_g)) == pytest.approx(np.diff(dense), abs=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("subject_sd", [0, 1e5])
def test_the_two_methods_agree_on_balanced_data(shape, subject_sd):
    rng = np.random.default_rng(5)
    frame, roles = factorial(rng, *shape, trials=2)
    frame["y"] += subject_sd * rng.normal(size=99)[frame["s" if shape[1] else "B0"]]
    design = make_design(frame, "y", **roles)
    models = marginal_models(design.terms)[:5]
    exact, _ = evidence.log_evidence(design, models)
    general, error = evidence.log_evidence_over_g(design, models)
    gap = (general - general[0]) - (exact - exact[0])
    assert (np.abs(gap) <= 4 * np.hypot(error, error[0]) + 1e-7).all()


def test_the_stated_error_covers_the_truth_over_random_unbalanced_designs():
    misses = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        frame, roles = factorial(rng, *SHAPES[seed % 5], n=int(rng.integers(4, 12)), keep=0.8)
        design = make_design(frame, "y", **roles)
        (value,), (error,) = evidence.log_evidence_over_g(design, [design.terms])
        full = Likelihood(MixedModel(design), design.terms)
        start = np.zeros(len(full.terms))
        closer, _ = log_integrate_qmc(evidence.log_posterior(full), start, error / 5, rng)
        assert error <= evidence.TOLERANCE
        misses.append(abs(value - closer) / error)
    assert np.mean(np.array(misses) < 2) >= 0.9


def test_the_posterior_approaches_the_sample_values_with_many_rows():
    frame, roles = factorial(np.random.default_rng(4), between=(2, 3), n=2000)
    posterior = draw_posterior(make_design(frame, "y", **roles), np.random.default_rng(0))
    cells = frame.groupby(["B0", "B1"])["y"]
    residual = cells.var().mean()
    np.testing.assert_allclose(posterior.cell_means.mean(axis=0), cells.mean(), atol=0.005)
    np.testing.assert_allclose(
        posterior.cell_means.std(axis=0), (residual / 2000) ** 0.5, rtol=0.03
    )
    explained = frame.groupby("B1")["y"].mean().var(ddof=0)
    expected = explained / (explained + residual)
    assert np.median(posterior.eta_squared["B1",]) == pytest.approx(expected, abs=0.002)
