import numpy as np
import pandas as pd
import pytest
from audits import analysis_of, r_verdicts, sampled_verdicts
from datasets import from_r
from hypothesis import given
from hypothesis import strategies as st
from runs import Folder
from scipy import integrate, stats

from crossbf import InputError, correlation, correlation_from_r

COLUMNS = {"test": "correlation", "columns": ["x", "y"]}


def pairs(r, n):
    noise = np.random.default_rng(0).normal(size=(n, 2))
    x, z = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    return pd.DataFrame({"x": 5 + x, "y": 100 * (r * x + (1 - r**2) ** 0.5 * z)})


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        ("raises", {}, 4.0480710),
        ("raises", {"scale": "ultrawide"}, 4.1334232),
        ("critical", {"alternative": "greater"}, -0.1895766),
    ],
)
def test_references_on_attitude(column, options, expected):
    attitude = from_r("attitude")
    found = correlation(attitude["rating"], attitude[column].sort_values(), **options)
    assert found.log_bf10 == pytest.approx(expected, abs=1e-6)


def test_references_from_r(cli):
    found = correlation_from_r(0.8, 200, alternative="less")
    assert found.log_bf10 == pytest.approx(-4.4420804, abs=1e-6)
    assert "the data point the other way" in found.findings[0]
    found = cli("correlation --r 0.05 --n 10000 --json")
    assert found["log_bf10"] == pytest.approx(8.7546496, abs=1e-6)


@pytest.mark.parametrize(("r", "n"), [(0.5, 3), (-0.9, 8), (0.4, 31), (0.97, 60)])
def test_the_factor_and_the_estimate_match_fishers_integral(r, n):
    rho = np.linspace(-1, 1, 20001)[1:-1]
    inner = integrate.quad_vec(lambda w: ((np.cosh(w) - rho * r) / (1 - rho * r)) ** (1 - n), 0, 40)
    likelihood = (1 - rho**2) ** ((n - 1) / 2) * (1 - rho * r) ** (1 - n) * inner[0]
    density = likelihood / likelihood[9999] * stats.beta.pdf(rho, 3, 3, -1, 2)
    mass = integrate.cumulative_trapezoid(density, rho, initial=0)
    result = correlation_from_r(r, n)
    assert result.log_bf10 == pytest.approx(np.log(mass[-1]), abs=1e-6)
    expected = np.interp([0.5, 0.025, 0.975], mass / mass[-1], rho)
    size = correlation_from_r(r, n, alternative="less").effect_size
    assert [size.median, size.lower, size.upper] == pytest.approx(expected, abs=2e-4)


@given(st.floats(-0.999999, 0.999999), st.integers(3, 10**7), st.floats(0.01, 10))
def test_the_sides_mirror_each_other_and_average_to_the_whole(r, n, scale):
    greater, less, both = (
        correlation_from_r(sign * r, n, alternative=side, scale=scale)
        for sign, side in ((1, "greater"), (-1, "greater"), (1, "two-sided"))
    )
    mean = np.logaddexp(greater.log_bf10, less.log_bf10) - np.log(2)
    assert mean == pytest.approx(both.log_bf10, abs=1e-7, rel=1e-12)
    assert -1 < both.effect_size.lower < both.effect_size.upper < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: correlation([1, 2, 3], [0.1] * 3), "y is constant"),
        (lambda: correlation([1, 2, np.nan], [3, 1, 2]), "three complete pairs; got 2"),
        (lambda: correlation([0.1, 0.2, 0.7], [-0.3, -0.6, -2.1]), r"on a line \(r = -1\)"),
        (lambda: correlation([1, 2, 3], [1, 2]), "same length"),
        (lambda: correlation_from_r(1, 20), "r must be less than 1"),
        (lambda: correlation_from_r(0.5, 2), "n must be at least 3"),
    ],
)
def test_a_clear_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.stan
@pytest.mark.xdist_group("correlation")
@pytest.mark.parametrize(
    ("r", "n", "alternative"),
    [(0.5, 8, "two-sided"), (0.8, 200, "less"), (0.995, 50, "greater"), (0.01, 10**5, "two-sided")],
)
def test_stan_agrees(r, n, alternative):
    analysis = analysis_of(pairs(r, n), **COLUMNS, alternative=alternative)
    assert sampled_verdicts(analysis) == {"agrees"}


@pytest.mark.r
def test_r_agrees_wherever_it_is_run():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(200):
        n = round(np.exp(rng.uniform(np.log(4), np.log(8000))))
        r = np.tanh(rng.normal(0, rng.choice([2 / n**0.5, 0.7])))
        keys = {"alternative": str(rng.choice(["two-sided", "less"])), "scale": rng.uniform(0.1, 2)}
        verdicts.append(r_verdicts(analysis_of(pairs(r, n), **COLUMNS, **keys))[0][0])
    assert set(verdicts) == {"agrees", "not run"}
    assert verdicts.count("agrees") > 100


@pytest.mark.stan
@pytest.mark.r
@pytest.mark.xdist_group("correlation")
def test_from_a_file_to_the_report(cli, tmp_path):
    attitude = from_r("attitude").reindex(range(31)).fillna({"rating": 50})
    attitude.to_csv("a.csv", sep=";", decimal=",", index=False)
    printed = cli("correlation a.csv --columns rating raises")
    assert (
        "Very strong evidence that the correlation of rating with raises differs from 0" in printed
    )
    assert "30 used, 1 left out" in printed
    folder = Folder(tmp_path)
    folder.configure({"a": COLUMNS | {"data": "a.csv", "columns": ["rating", "raises"]}}).run()
    assert folder.exact("a") == pytest.approx(4.0480710, abs=1e-6)
    assert folder.verdicts("a") == {
        "exact": "reference",
        "bridge": "agrees",
        "bayesfactor": "agrees",
    }
    assert folder.result("report.html").read_text().count("<img") == 6
