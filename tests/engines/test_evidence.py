"""The general method, against the model's dense formula and against the balanced method."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import factorial
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import khatri_rao, null_space
from scipy.special import logsumexp
from scipy.stats import invgamma

import crossbf
from crossbf.engines.cells import evidence
from crossbf.engines.cells.clusters import Clusters
from crossbf.engines.cells.eta_squared import eta_squared
from crossbf.engines.cells.mixed_model import CellLikelihood, MixedModel
from crossbf.engines.cells.one_by_one import log_evidence_over_g
from crossbf.engines.cells.shared import SharedProposal
from crossbf.engines.model_comparison import ModelEvidence, sides_of_tables
from crossbf.model.effects import marginal_models

SHAPES = [((2, 3), ()), ((2, 2, 2), ()), ((), (3,)), ((2,), (3,)), ((), (2, 2)), ((2,), (2, 2))]


def no_progress():
    """Stands in for a progress bar."""


def dense_log_bf(frame, terms, g, random):
    """The factor of Rouder et al. (2012) against the intercept, from the whole design matrix."""
    blocks = []
    for term in terms:
        columns = np.ones((1, len(frame)))
        for name in term:
            own = pd.get_dummies(frame[name]).to_numpy(float)
            own = own if name in random else own @ null_space(np.ones((1, own.shape[1])))
            columns = khatri_rao(columns, own.T)
        blocks.append(columns.T - columns.mean(axis=1))
    x, y = np.hstack(blocks), (frame["y"] - frame["y"].mean()).to_numpy()
    variance = np.repeat(g, [block.shape[1] for block in blocks], axis=-1)
    precision, score = x.T @ x + np.eye(x.shape[1]) / variance[..., None], x.T @ y
    explained = np.linalg.solve(precision, score) @ score / (y @ y)
    log_det = np.linalg.slogdet(precision)[1] + np.log(variance).sum(axis=-1)
    return -0.5 * log_det - (len(y) - 1) / 2 * np.log1p(-explained)


def on_a_grid(frame, terms):
    """That factor, integrated over up to three g's by a plain product rule."""
    axis, step = np.linspace(-7, 16, 40, retstep=True)
    g = np.exp(np.stack(np.meshgrid(*[axis] * len(terms)), axis=-1).reshape(-1, len(terms)))
    # The default scales of random and of fixed terms.
    scales = np.array([1 if "s" in term else 0.5 for term in terms])
    prior = invgamma.logpdf(g, 0.5, scale=scales**2 / 2) + np.log(g * step)
    return logsumexp(dense_log_bf(frame, terms, g, {"s"}) + prior.sum(axis=1))


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([((4,), ()), *SHAPES]),
    st.sampled_from([1, 3]),
    st.sampled_from(["fixed", "random"]),
)
def test_the_likelihood_matches_the_dense_formula(seed, shape, trials, effects):
    rng = np.random.default_rng(seed)
    frame, roles = factorial(rng, *shape, trials=trials, keep=0.7)
    design = analysis_of(frame, **roles, effects=effects, trials="keep").design
    models = marginal_models(design.terms)
    likelihood = CellLikelihood(MixedModel(design), models[rng.integers(1, len(models))])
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
    design = analysis_of(frame, **roles, trials="keep").design
    models = marginal_models(design.terms)[:5]
    exact, _ = evidence.log_evidence(design, models)
    general, error = log_evidence_over_g(design, models, evidence.TOLERANCE, no_progress)
    gap = (general - general[0]) - (exact - exact[0])
    assert (np.abs(gap) <= 4 * np.hypot(error, error[0]) + 1e-7).all()


@pytest.mark.parametrize("balanced", [False, True])
def test_the_stated_error_covers_an_independent_value_over_random_designs(balanced):
    misses = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = SHAPES[1 + seed % 4] if balanced else [((2, 2), ()), ((), (3,))][seed % 2]
        frame, roles = factorial(
            rng, *shape, n=int(rng.integers(4, 10)), keep=1 if balanced else 0.8
        )
        design = analysis_of(frame, **roles).design
        models, shared = [(), design.terms], design.subject_terms
        values, errors = log_evidence_over_g(design, models, evidence.TOLERANCE, no_progress)
        if balanced:
            truth = evidence.log_evidence(design, models)[0]
        else:
            truth = [on_a_grid(frame, shared + model) if shared + model else 0 for model in models]
        assert errors.max() <= evidence.TOLERANCE
        misses.append(abs(np.diff(values - truth)[0]) / np.hypot(*errors))
    assert np.mean(np.array(misses) < 2) >= 0.9


def test_the_posterior_approaches_the_sample_values_with_many_rows():
    frame, roles = factorial(np.random.default_rng(4), between=(2, 3), n=2000)
    analysis = analysis_of(frame, **roles)
    cells, means = frame.groupby(["B0", "B1"])["y"], analysis.result.means()
    residual = cells.var().mean()
    np.testing.assert_allclose(means["median"], cells.mean(), atol=0.005)
    # The classical 95% interval of a mean of 2,000 rows.
    width = 2 * 1.96 * (residual / 2000) ** 0.5
    np.testing.assert_allclose(means["upper"] - means["lower"], width, rtol=0.003)
    explained = frame.groupby("B1")["y"].mean().var(ddof=0)
    expected = explained / (explained + residual)
    median, _, _ = eta_squared(analysis.fitted.fit)["B1",]
    assert median == pytest.approx(expected, abs=0.002)


@given(st.integers(0, 2**32 - 1), st.sampled_from(SHAPES[2:]), st.sampled_from([0, 300, 1e5]))
def test_the_correction_for_missing_cells_is_the_general_elimination(seed, shape, subject_sd):
    rng = np.random.default_rng(seed)
    frame, roles = factorial(rng, *shape, n=9, keep=0.85)
    frame["y"] += subject_sd * rng.normal(size=99)[frame["s"]]
    design = analysis_of(frame, **roles).design
    mixed, models = MixedModel(design), marginal_models(design.terms)
    model = models[rng.integers(len(models))]
    fast = CellLikelihood(mixed, model)
    mixed.noise.cross_products = partial(Clusters.cross_products, mixed.noise)
    log_g = rng.normal(0, 5, (20, len(fast.terms)))
    log_g[:, fast.terms.index(("s",))] += 2 * np.log1p(subject_sd)
    np.testing.assert_allclose(fast(log_g), CellLikelihood(mixed, model)(log_g), rtol=0, atol=1e-5)


@pytest.mark.slow
def test_the_shared_proposal_states_honest_errors():
    """Against the balanced method, and against each model's own proposal."""
    misses = []
    for seed, shape in enumerate(
        [((2, 2, 3), ()), ((), (2, 2, 2)), ((2,), (2, 3)), ((2, 2), (2,))] * 2
    ):
        frame, roles = factorial(
            np.random.default_rng(seed), *shape, n=8, keep=1 if seed < 4 else 0.8
        )
        design = analysis_of(frame, **roles).design
        models = marginal_models(design.terms)
        value, error = SharedProposal(MixedModel(design)).log_evidence(
            models, sides_of_tables(models), evidence.TOLERANCE, no_progress
        )
        effects = ModelEvidence(models, value, error).effect_table
        assert effects[["error_inclusion", "error_matched"]].max(axis=None) <= 1e-3
        if seed < 4:
            truth, its_error = evidence.log_evidence(design, models)
        else:
            truth, its_error = log_evidence_over_g(design, models, 1e-3, no_progress)
        both = np.hypot(error, its_error)
        misses += list(abs(value - truth - np.average(value - truth, weights=both**-2)) / both)
    assert np.mean(np.array(misses) < 2) >= 0.9
    assert max(misses) < 4.5


@pytest.mark.slow
def test_four_within_factors_with_missing_cells_have_small_errors_and_ignore_the_order_of_rows():
    frame, roles = factorial(np.random.default_rng(1), within=(2, 2, 2, 2), n=30, keep=0.97)
    first, second = (
        crossbf.anova(rows, "y", **roles).effects
        for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert first["error_matched"].max() <= 1e-3
    np.testing.assert_allclose(first["log_bf_matched"], second["log_bf_matched"], atol=1e-6)
