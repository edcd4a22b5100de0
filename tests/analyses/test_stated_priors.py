"""A reader who takes the priors from the paragraph alone gets the same numbers."""

import re

import numpy as np
import pandas as pd
import pytest
from datasets import factorial, from_r
from scipy import integrate, special, stats

import crossbf

DRAWS = 40_000


def stated(pattern, text):
    """Read the numbers that stand where the pattern has a #."""
    found = re.search(re.escape(pattern).replace(r"\#", r"(\d+(?:\.\d+)?)"), text)
    assert found, text
    return [float(number) for number in found.groups()]


def growth():
    rng, (s, x) = np.random.default_rng(1), np.indices((5, 4)).reshape(2, -1)
    y = rng.normal(rng.normal(size=5)[s] + x * rng.normal(0.5, 0.6, 5)[s])
    return pd.DataFrame({"y": y, "x": (x - x.mean()) / x.std(), "s": s})


def log_evidence(y, covariances):
    """Average over draws of y's covariance, with a flat intercept and the prior 1/sigma."""
    contrasts = np.linalg.svd(np.ones((1, len(y))))[2][1:]
    spread, z = contrasts @ covariances @ contrasts.T, contrasts @ y
    form = np.linalg.solve(spread, z[:, None])[..., 0] @ z
    return special.logsumexp(-np.linalg.slogdet(spread)[1] / 2 - len(z) / 2 * np.log(form))


@pytest.mark.parametrize("bar", ["|", "||"])
def test_a_mixed_models_priors(bar):
    frame, rng = growth(), np.random.default_rng(0)
    result = crossbf.glm(frame, f"y ~ x + (x {bar} s)", errors="classical")
    text = result.summary()
    assert "a flat prior on any intercept, and the prior 1/\u03c3" in text
    if bar == "|":
        df, size = stated("# degrees of freedom and the scale matrix # \u00d7 I", text)
        by_subject = stats.invwishart(df, size * np.eye(2)).rvs(DRAWS, rng)
    else:
        by_subject = np.zeros((DRAWS, 2, 2))
        for i, name in enumerate(["intercepts", "slopes of x"]):
            shape, size = stated(f"random {name} by s had an inverse gamma(#, #)", text)
            by_subject[:, i, i] = stats.invgamma(shape, scale=size).rvs(DRAWS, rng)
    (scale,) = stated("Cauchy priors in residual SDs, scale #", text)
    g = stats.invgamma(0.5, scale=scale**2 / 2).rvs((DRAWS, 1, 1), rng)
    y, x, s = frame.to_numpy().T
    columns = np.column_stack([np.ones_like(x), x])
    null = np.eye(len(y)) + (s == s[:, None]) * (columns @ by_subject @ columns.T)
    expected = log_evidence(y, null + g * np.outer(x, x)) - log_evidence(y, null)
    assert result.log_bf10 == pytest.approx(expected, abs=0.05)


def test_what_was_weighed_is_named_with_its_prior_and_its_evidence():
    rng, (s, x) = np.random.default_rng(0), np.indices((12, 8)).reshape(2, -1)
    frame = pd.DataFrame({"y": rng.normal(rng.normal(size=12)[s] + x), "x": x, "s": s})
    prior, odds = stated(
        "did not add, an uncorrelated random slope of x by s, with an inverse gamma(0.5, #) prior "
        "on its variance (# to 1 against)",
        crossbf.glm(frame, "y ~ x + (1 | s)").summary(),
    )
    larger = crossbf.glm(frame, "y ~ x + (x || s)", errors="classical")
    assert stated("slopes of x by s had an inverse gamma(0.5, #)", larger.summary()) == [prior]
    assert odds == pytest.approx(1 / larger.drop("(x | s)")["bf10"][0], rel=0.15)


def test_a_correlations_prior():
    result = crossbf.correlation_from_r(0.3, 400, scale="wide")
    a, b = stated("stretched beta(#, #)", result.summary())

    def likelihood(rho):
        series = special.hyp2f1(0.5, 0.5, 399.5, (1 + 0.3 * rho) / 2)
        return (1 - rho**2) ** 199.5 * (1 - 0.3 * rho) ** -398.5 * series

    expected = stats.beta(a, b, -1, 2).expect(likelihood, points=[0.3]) / likelihood(0)
    assert result.bf10 == pytest.approx(expected, rel=0.01)


def test_the_prior_of_a_tables_robust_test():
    counts = np.array([[530, 470], [470, 530]])
    result = crossbf.contingency(counts, concentration=2)
    (scale,) = stated("Cauchy prior with scale # on each log odds ratio", result.summary())
    seen = stats.norm(2 * np.log(530 / 470), np.sqrt((1 / counts).sum()))
    mean, _ = integrate.quad(lambda b: seen.pdf(b) * stats.cauchy.pdf(b, 0, scale), -1, 1)
    assert result.tests["log_bf10_robust"][0] == pytest.approx(np.log(mean / seen.pdf(0)), abs=0.02)


def test_the_prior_of_paired_post_hoc_tests():
    frame, roles = factorial(np.random.default_rng(0), within=(3,))
    result = crossbf.anova(frame, "y", **roles, scale=0.3, errors="classical")
    (scale,) = stated("t test, under a Cauchy prior with scale #", result.summary(posthoc="W0"))
    x, y = (frame["y"][frame["W0"] == level].to_numpy() for level in (0, 1))
    expected = crossbf.ttest(x, y, paired=True, scale=scale, errors="classical").log_bf10
    assert result.posthoc("W0")["log_bf10"][0] == pytest.approx(expected, abs=0.005)


def test_the_wider_prior_behind_estimates_has_its_scale():
    frame = from_r("Machines", "nlme")
    roles = {"within": "Machine", "subject": "Worker", "trials": "keep", "errors": "classical"}
    text = crossbf.anova(frame, "score", **roles).summary()
    (test,) = stated("effects had Cauchy priors with scale #", text)
    (estimate,) = stated("than the tests had, with scale # for Machine", text)
    assert estimate > 2 * test
