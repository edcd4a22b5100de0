"""Questions about slopes, values and cells, against least squares and against other routes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import crossbf

N = 600
RNG = np.random.default_rng(5)
DATA = pd.DataFrame({"x": RNG.normal(10, 2, N), "z": RNG.normal(40, 9, N)})
DATA["g"], DATA["h"] = RNG.choice(["a", "b"], N), RNG.choice(["p", "q"], N)
A = (DATA["g"] == "a").to_numpy(float)
DATA["y"] = (DATA["x"] - 10) * (0.05 * (DATA["z"] - 30) + A) + 0.1 * DATA["z"] + 2 * A
DATA["y"] += RNG.normal(0, 1, N)


def least_squares(columns, weights):
    """Return an estimate with its 95% interval."""
    x = np.column_stack([np.ones(N), *columns])
    b, (ss,), *_ = np.linalg.lstsq(x, DATA["y"])
    error = np.sqrt(ss / (N - len(b)) * np.dot(weights, np.linalg.solve(x.T @ x, weights)))
    return np.dot(weights, b) + np.array([0, -1.96, 1.96]) * error


def agrees(row, expected):
    """The prior moves an estimate of 600 rows by a small part of its interval."""
    found = [row["median"], row["lower"], row["upper"]]
    return found == pytest.approx(expected, abs=0.1 * np.ptp(expected))


@pytest.fixture(scope="module")
def moderated():
    return crossbf.regression(
        DATA, "y", ["x", "z"], interactions="x:z", errors="classical", independent=True
    )


def test_simple_slopes_and_predictions_are_those_of_least_squares(moderated):
    columns = DATA["x"], DATA["z"], DATA["x"] * DATA["z"]
    low = DATA["z"].mean() - DATA["z"].std()
    assert agrees(moderated.simple_slopes.iloc[0], least_squares(columns, [0, 1, 0, low]))
    table = moderated.simple_effects("x", by="z", at=[20, 50, 200])
    for _, row in table[:2].iterrows():
        assert agrees(row, least_squares(columns, [0, 1, 0, row["z"]]))
    assert table["extrapolated"].tolist() == [False, False, True]
    assert table["log_bf10"][0] < -1 < 10 < table["log_bf10"][1]
    predicted = moderated.predict(pd.DataFrame({"x": [12, np.nan], "z": [45, 1]}, ["u", "v"]))
    assert agrees(predicted.loc["u"], least_squares(columns, [1, 12, 45, 12 * 45]))
    assert predicted.loc["v"].isna().all()


def test_the_simple_slope_at_the_mean_has_the_terms_own_test(moderated):
    (row,) = moderated.simple_effects("z", by="x", at=DATA["x"].mean()).itertuples()
    assert row.log_bf10 == pytest.approx(moderated.tests["log_bf10"][1], abs=0.02)


def test_groups_are_compared_at_a_value_and_slopes_in_groups():
    result = crossbf.glm(DATA, "y ~ g * x", errors="classical", independent=True)
    columns = A, DATA["x"], A * DATA["x"]
    assert agrees(
        result.simple_effects("g", "x", at=12).iloc[0], least_squares(columns, [0, 1, 0, 12])
    )
    assert agrees(
        result.simple_effects("x", "g").set_index("g").loc["a"],
        least_squares(columns, [0, 0, 1, 1]),
    )
    steeper = result.hypothesis("x:a > x:b")
    assert agrees(steeper.to_frame().iloc[0], least_squares(columns, [0, 0, 0, 1]))
    interaction = result.tests["log_bf10"][2]
    assert steeper.log_bf_equality == pytest.approx(interaction + np.log(2), abs=0.02)
    at_once = result.predict(pd.DataFrame({"g": ["a"], "x": [12]})).iloc[0]
    assert agrees(at_once, least_squares(columns, [1, 1, 12, 12]))
    assert "At x = 12" in result.summary(simple_effects={"g": "x"}, at={"x": 12})


def test_a_curve_has_a_slope_at_each_value_of_its_own_number():
    expected = least_squares([DATA["x"], DATA["x"] ** 2], [0, 1, 2 * 11])
    keys = {"errors": "classical", "independent": True}
    for result in (
        crossbf.regression(DATA, "y", "x", interactions="x:x", **keys),
        crossbf.glm(DATA, "y ~ poly(x, 2)", **keys),
    ):
        assert agrees(result.simple_effects("x", "x", at=11).iloc[0], expected)


def test_hypotheses_on_the_slope_of_two_codes_are_the_t_tests():
    frame = pd.DataFrame({"x": np.repeat([1, 0], 20), "y": DATA["z"][:40] + np.repeat([4, 0], 20)})
    groups, keys = np.split(frame["y"].to_numpy(), 2), {"errors": "classical"}
    result = crossbf.regression(frame, "y", "x", **keys)
    one_sided = crossbf.ttest(*groups, alternative="greater", **keys)
    assert result.hypothesis("x > 0").log_bf_equality == pytest.approx(one_sided.log_bf10, abs=1e-3)
    margins = crossbf.ttest(*groups, equivalence=(-5, 5), **keys)
    assert result.hypothesis("-5 < x < 5").log_bf_rival == pytest.approx(
        -margins.log_bf10, abs=1e-3
    )


def test_questions_that_the_model_cannot_answer_stop():
    plain = crossbf.regression(DATA, "y", ["x", "z"], independent=True)
    ancova = crossbf.anova(DATA, "y", between="g", covariates="x", independent=True)
    for ask, message in [
        (lambda: plain.simple_effects("x", "z"), "no interaction"),
        (lambda: plain.hypothesis("x:z > 0"), "no such term"),
        (lambda: plain.means(), "needs a factor"),
        (lambda: plain.predict(DATA[["x"]]), "no column 'z'"),
        (lambda: plain.summary(at={"z": 3}), "at names"),
        (lambda: ancova.predict(DATA), "formula"),
        (lambda: ancova.simple_effects("g", "x"), "formula"),
    ]:
        with pytest.raises(crossbf.InputError, match=message):
            ask()


def test_pairs_of_cells_are_tested_and_corrected_for_their_number():
    result = crossbf.anova(DATA, "y", between=["g", "h"], errors="classical", independent=True)
    table = result.posthoc("g:h")
    assert len(table) == 6
    assert table["prior_odds"][0] == pytest.approx(2**0.5 - 1)
    cells = DATA["g"] + ":" + DATA["h"]
    for _, row in table.iterrows():
        others = [cell for cell in cells.unique() if cell != row["b"]]
        weights = [0, *(float(cell == row["a"]) for cell in others)]
        assert agrees(row, least_squares([cells == cell for cell in others], weights))
        equal = result.hypothesis(f"{row['a']} = {row['b']}")
        assert row["log_bf10"] == pytest.approx(-equal.log_bf_full, abs=1e-3)
        assert row["n"] == cells.isin([row["a"], row["b"]]).sum()
    assert "within the full model" in result.summary(posthoc="g:h")


def test_the_change_in_r_squared_has_the_interval_of_a_large_sample():
    rng = np.random.default_rng(1)
    held, step, noise = rng.normal(size=(3, 2000))
    frame = pd.DataFrame({"held": held, "x": step + held, "y": held + 0.7 * step + noise})

    def change(rows):
        r = np.corrcoef(frame.to_numpy()[rows].T)
        return r[2, :2] @ np.linalg.solve(r[:2, :2], r[2, :2]) - r[2, 0] ** 2

    expected = np.quantile(
        [change(rng.choice(2000, 2000)) for _ in range(1000)], [0.5, 0.025, 0.975]
    )
    result = crossbf.regression(frame, "y", "x", held="held")
    assert list(result.r_squared_change) == pytest.approx(expected, abs=0.1 * np.ptp(expected))
    assert "ΔR²" in result.summary()


@pytest.mark.parametrize("sd", [0.25, 1.5])
def test_an_intraclass_correlation_is_that_of_a_grid_under_a_half_cauchy_prior(sd):
    rng, (n, k) = np.random.default_rng(2), (100, 6)
    y, x = rng.normal(0, sd, (n, 1)) + rng.normal(size=(n, k)), np.tile([0, 1], k // 2)
    frame = pd.DataFrame({"y": y.ravel(), "x": np.tile(x, n), "id": np.arange(n).repeat(k)})
    sds = np.linspace(0, 3, 3001)
    between, inflation = y.mean(axis=1).var() * y.size, 1 + k * sds**2
    ss = y.var(axis=1).sum() * k + between / inflation
    log_posterior = -((n - 1) * np.log(inflation) + (y.size - 1) * np.log(ss)) / 2
    mass = np.exp(log_posterior - log_posterior.max()) * stats.halfcauchy.pdf(sds)
    expected = np.interp([0.5, 0.025, 0.975], mass.cumsum() / mass.sum(), sds**2 / (1 + sds**2))
    result = crossbf.glm(frame, "y ~ x + (1 | id)", errors="classical")
    assert agrees(result.icc.iloc[0], expected)
    assert "intraclass correlation" in result.summary()


def test_each_figure_can_be_drawn_in_a_callers_axes(moderated):
    results = [moderated, crossbf.anova(DATA[:60], "y", between=["g", "h"], independent=True)]
    results += [
        crossbf.proportion([20, 35, 65], p=[1, 1, 1]),
        crossbf.contingency([[8, 2], [3, 9]]),
    ]
    for result in results:
        for name in {plot.name for plot in result.plots()} - {"sequential", "prior_scale"}:
            figure = Figure()
            other, axes = figure.subplots(2)
            assert result.plot(name, ax=axes) is figure
            assert axes.has_data() or any(panel.has_data() for panel in axes.child_axes)
            assert not other.has_data()
