import itertools

import numpy as np
import pytest
from datasets import SIMULATED, sleep
from scipy import stats
from scipy.special import logsumexp, voigt_profile

import crossbf
from crossbf import InputError, savage_dickey_t_test


@pytest.mark.stan
@pytest.mark.parametrize(
    ("groups", "exact"),
    [(lambda: SIMULATED, 2.7570549), (sleep, 0.0679772)],
)
def test_fifty_seeds_centre_on_the_exact_value_with_an_honest_error(groups, exact):
    results = [savage_dickey_t_test(*groups(), random_seed=seed) for seed in range(1, 51)]
    values = np.array([result.log_bf10 for result in results])
    spread = values.std(ddof=1)
    assert {result.method for result in results} == {"savage_dickey"}
    assert spread <= 0.04
    assert abs(values.mean() - exact) < 4 * spread / 50**0.5
    assert 0.7 < np.median([result.error for result in results]) / spread < 1.5


@pytest.mark.stan
def test_the_result_its_trace_and_its_plot():
    options = {
        "sigma_scale": 10,
        "n_posterior_samples": 600,
        "n_prior_samples": 900,
        "random_seed": 4,
    }
    result = savage_dickey_t_test(*SIMULATED, **options, return_trace=True)
    plain = savage_dickey_t_test(list(SIMULATED[0]), [np.nan, *SIMULATED[1]], **options)
    assert isinstance(result, crossbf.BayesFactor)
    assert (plain.log_bf10, plain.n_dropped, plain.inference_data) == (result.log_bf10, 1, None)
    assert result.log_bf10 == pytest.approx(3.2114001, abs=4 * result.error)
    assert result.bf_10 * result.bf_01 == pytest.approx(1)
    assert result.is_significant()
    assert not result.is_significant(significance_level=30)

    posterior, prior = result.inference_data.posterior, result.inference_data.prior
    for name in ("beta_0", "beta_1", "cohen_d", "sigma"):
        assert (posterior[name].shape, prior[name].shape) == ((4, 600), (1, 900))
    assert float(posterior["beta_0"].mean()) == pytest.approx(SIMULATED.mean(), abs=0.5)
    assert float(prior["sigma"].mean()) == pytest.approx(10 * (2 / np.pi) ** 0.5, rel=0.1)

    figure = result.plot_trace()
    figure.canvas.draw()
    boxes = [axes.get_tightbbox() for axes in figure.axes]
    assert len(boxes) == 8
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    with pytest.raises(InputError, match="return_trace=True"):
        plain.plot_trace()


def with_t(t, n=30):
    noise = np.random.default_rng(0).normal(size=(2, n))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, ddof=1, keepdims=True)
    return noise[0] + t * (2 / n) ** 0.5, noise[1]


def by_voigt_profile(x, y):
    """A normal likelihood under a Cauchy prior is a Voigt profile, which leaves only sigma."""
    both, spread = np.append(x, y), (2 / len(x)) ** 0.5
    sigma = np.geomspace(0.3, 3 * both.std(), 200_001)
    inside = np.diff(
        stats.norm.cdf([[both.min()], [both.max()]], both.mean(), sigma / 60**0.5), axis=0
    )
    shared = stats.halfnorm.logpdf(sigma, scale=10 * both.std(ddof=1)) + np.log(inside[0])
    shared -= 58 * np.log(sigma) + 29 / sigma**2
    d = (x.mean() - y.mean()) / sigma
    m1, m0 = np.log(voigt_profile(d, spread, 1)), stats.norm.logpdf(d, 0, spread)
    return logsumexp(shared + m1) - logsumexp(shared + m0)


@pytest.mark.stan
@pytest.mark.parametrize("t", [8, 30, 1000])
def test_far_in_the_tail_the_answer_is_still_right(t):
    result = savage_dickey_t_test(*with_t(t), random_seed=1)
    assert result.log_bf10 == pytest.approx(by_voigt_profile(*with_t(t)), abs=1e-6)
    assert (result.method, result.reliable) == ("exact", False)
    assert "This is the model's exact value" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"group_1": [1, "x"]}, "group_1"),
        ({"group_2": []}, "group_2"),
        ({"group_2": None}, "group_2"),
        ({"group_1": [1, 1], "group_2": [1, 1]}, "group_1 and group_2 are constant"),
        ({"beta_0_range": (5, 1)}, "beta_0_range"),
        ({"cohen_d_scale": 0}, "cohen_d_scale"),
        ({"sigma_scale": -1}, "sigma_scale"),
        ({"n_posterior_samples": 100.5}, "n_posterior_samples"),
        ({"n_prior_samples": 0}, "n_prior_samples"),
        ({"random_seed": 1.5}, "random_seed"),
    ],
)
def test_bad_input_names_its_argument(arguments, named):
    with pytest.raises(InputError, match=named):
        savage_dickey_t_test(**{"group_1": [1, 2, 4], "group_2": [2, 5, 6]} | arguments)
