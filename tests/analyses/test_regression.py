import numpy as np
import pandas as pd
import pytest
from datasets import from_r
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import softmax

from crossbf import InputError, regression


def table(seed, n, p, strength=0.4):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    frame = pd.DataFrame(x * rng.uniform(0.1, 9, p)).add_prefix("x")
    return frame.assign(y=rng.normal(strength * x[:, :2].sum(axis=1))), list(frame)


def least_squares(frame, names):
    x, y = (frame[names] - frame[names].mean()).to_numpy(), frame["y"] - frame["y"].mean()
    slopes = np.linalg.lstsq(x, y)[0]
    return x, slopes, np.square(y - x @ slopes).sum() / np.square(y).sum()


def test_references():
    frame = from_r("attitude")
    result = regression(frame, "rating", list(frame)[1:])
    found = result.models.set_index("model")["log_bf10"][["complaints", "complaints + learning"]]
    assert [*found, result.log_bf10] == pytest.approx([12.9430899, 12.2417867, 7.7016127], abs=1e-6)
    inclusion = result.effects.set_index("effect")["log_bf_inclusion"][["complaints", "learning"]]
    assert list(inclusion) == pytest.approx([6.9516837, -0.3831723], abs=1e-6)
    pd.testing.assert_frame_equal(result.best_models, result.models)


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.sampled_from([14, 60, 5000]), st.sampled_from([0, 0.4, 30]))
def test_any_of_many_models_matches_its_own_integral(seed, n, strength):
    frame, names = table(seed, n, 11, strength)
    models = regression(frame, "y", names).models.query("model != 'null'")
    for row in models.sample(3, random_state=seed).itertuples():
        held = row.model.split(" + ")
        left = least_squares(frame, held)[2]

        def ratio(log_g, held=held, left=left, expected=row.log_bf10):
            g = np.exp(log_g)
            value = (n - 1 - len(held)) * np.log1p(n * g) - (n - 1) * np.log1p(n * g * left)
            return np.exp(
                value / 2 + stats.invgamma.logpdf(g, 0.5, scale=1 / 16) + log_g - expected
            )

        grid = np.linspace(-12, 45, 2000)
        assert integrate.trapezoid(ratio(grid), grid) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("p", [3, 13])
def test_averaged_slopes_match_draws_from_the_models(p):
    (frame, names), rng, n = table(1, 60, p), np.random.default_rng(0), 60
    result, grid, draws = regression(frame, "y", names), np.exp(np.arange(-8, 15, 0.2)), []
    counts = rng.multinomial(60_000, result.models["probability"])
    for model, count in zip(result.models["model"][counts > 0], counts[counts > 0], strict=True):
        held, own = (
            [name for name in names if name in model.split(" + ")],
            np.zeros((count, p)),
        )
        x, slopes, left = least_squares(frame, held)
        weight = (n - 1 - len(held)) * np.log1p(n * grid) - (n - 1) * np.log1p(n * grid * left)
        g = rng.choice(grid, (len(own), 1), p=softmax((weight - np.log(grid) - 1 / 8 / grid) / 2))
        s = n * g / (1 + n * g)
        variance = (n - 1) * frame["y"].var() * (1 - s * (1 - left)) / rng.chisquare(n - 1, g.shape)
        noise = rng.normal(size=(len(own), len(held))) @ np.linalg.inv(np.linalg.cholesky(x.T @ x))
        own[:, np.isin(names, held)] = s * slopes + np.sqrt(s * variance) * noise
        draws.append(own)
    draws, found = np.vstack(draws), result.coefficients.iloc[:, 1:].to_numpy()
    expected = np.vstack([draws.mean(axis=0), np.quantile(draws, [0.5, 0.025, 0.975], axis=0)]).T
    assert (np.abs(found - expected) < 0.03 * np.ptp(expected, axis=1, keepdims=True)).all()


def test_predictors_that_stand_in_for_each_other_do_not_hide_the_link():
    frame, _ = table(0, 80, 1, strength=1)
    frame["twin"] = frame["x0"] + np.random.default_rng(1).normal(0, 0.02 * frame["x0"].std(), 80)
    result = regression(frame, "y", ["x0", "twin"])
    assert result.findings[0].startswith("Extreme evidence for the predictors together")
    assert all("as a predictor beyond the others" in finding for finding in result.findings[1:])
    assert "stand in for each other" in result.remarks[0]


def test_from_a_file_with_gaps(cli):
    frame, names = table(2, 30, 3)
    frame.iloc[[3, 4], [0, 3]] = [[np.nan, 1], [1, np.nan]]
    frame.to_csv("d.csv", sep=";", decimal=",", index=False)
    found = cli("regression d.csv --response y --predictors x0 x1 x2 --json")
    assert found["log_bf10"] == pytest.approx(regression(frame.dropna(), "y", names).log_bf10)
    assert (found["n_used"], found["n_dropped"], len(found["coefficients"])) == (28, 2, 3)


@pytest.mark.parametrize(
    ("rows", "predictors", "message"),
    [
        (30, ["x0", "x1", "x2", "total"], "'total' is collinear with 'x0' and 'x2'"),
        (4, ["x0", "x1", "x2"], "x0, x1, x2 need at least 5 complete rows, and there are 4"),
        (30, ["x1", "rest", "x0"], "'y' follows exactly from 'rest' and 'x0'"),
        (30, [f"x{j}" for j in range(21)], "at most 20"),
    ],
)
def test_predictors_that_cannot_serve_are_named(rows, predictors, message):
    frame = table(0, 30, 21)[0].eval("total = x0 + x2\nrest = y - x0")
    with pytest.raises(InputError, match=message):
        regression(frame[:rows], "y", predictors)
