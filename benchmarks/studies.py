"""Simulated studies with a known truth, in which an assumption of the classical model may fail.

A study is a function of a random generator. It gives the analysis to run, as a function of
`errors`. Noise is normal with SD 1 unless a study says otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import integrate, stats

import crossbf


@dataclass(frozen=True)
class Row:
    """A kind of study, and what is counted in it.

    `goal` is "no effect", "skew", "effect", "interval" or "clean". `effect` names the test that is
    read. For an effect, `sound` is how often a sound method finds it: a share, or a function that
    gives that method's log Bayes factor for one study.
    For an interval, `interval` reads it from the result, and `truth`
    is what it should cover. `allowed` has the shares of BF10 > 10 and of BF01 > 3 that a prototype
    of the robust rule reached, where those set the target.
    """

    name: str
    goal: str
    study: Callable
    effect: str | None = None
    sound: float | Callable | None = None
    interval: Callable | None = None
    truth: float = 0.0
    allowed: tuple[float, float] | None = None

    def log_bf_in(self, result):
        tests = result.tests.set_index("effect")["log_bf10"]
        return tests[self.effect] if self.effect else tests.item()


def _between(rng, sizes, means=0, sds=1):
    """A 2 x 2 design. Its cells are in the order a1 b1, a1 b2, a2 b1, a2 b2."""
    cell = np.repeat(np.arange(4), sizes)
    y = rng.normal(np.resize(means, 4)[cell], np.resize(sds, 4)[cell])
    frame = pd.DataFrame(
        {"A": np.array(["a1", "a2"])[cell // 2], "B": np.array(["b1", "b2"])[cell % 2], "y": y}
    )
    return partial(crossbf.anova, frame, "y", between=["A", "B"])


def repeated(cells, within, groups=None, x=None):
    """The ANOVA of `cells`, (subject, cell). `within` has each factor's number of levels."""
    n, width = cells.shape
    frame = pd.DataFrame({"id": np.repeat(np.arange(n), width), "y": cells.ravel()})
    for name, codes in zip(
        within, np.unravel_index(np.arange(width), list(within.values())), strict=True
    ):
        frame[name] = np.tile([f"{name.lower()}{code + 1}" for code in codes], n)
    roles = {"within": list(within), "subject": "id"}
    if groups is not None:
        frame["G"], roles["between"] = np.repeat([f"g{g + 1}" for g in groups], width), "G"
    if x is not None:
        frame["x"], roles["covariates"] = np.broadcast_to(x, cells.shape).ravel(), "x"
    return partial(crossbf.anova, frame, "y", **roles)


def _groups(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def _one_way(y, groups, x=None):
    frame = pd.DataFrame({"G": [f"g{g + 1}" for g in groups], "y": y, "x": x})
    return partial(crossbf.anova, frame, "y", between="G", covariates=[] if x is None else "x")


def line(x, y, test):
    if test == "correlation":
        return partial(crossbf.correlation, x, y)
    return partial(crossbf.regression, pd.DataFrame({"x": x, "y": y}), "y", "x")


def changes(rng, sizes, sds):
    groups = _groups(sizes)
    pre = rng.normal(0, 10, groups.size)
    return repeated(np.column_stack([pre, rng.normal(pre, np.take(sds, groups))]), {"T": 2}, groups)


def ancova(rng, sizes, sds, test="anova"):
    groups = _groups(sizes)
    x = rng.normal(size=groups.size)
    y = rng.normal(5 * x, np.take(sds, groups))
    if test == "anova":
        return _one_way(y, groups, x)
    return partial(crossbf.regression, pd.DataFrame({"G": groups, "x": x, "y": y}), "y", ["G", "x"])


def fan(rng, n, log_sd, test):
    x = rng.lognormal(0, log_sd, n)
    return line(x, rng.normal(0, x), test)


def remote_point(rng, n, point, test):
    x, y = rng.normal(size=(2, n))
    x[0], y[0] = point
    return line(x, y, test)


def linear(rng, n, slope, test):
    x = rng.normal(size=n)
    return line(x, rng.normal(slope * x), test)


def random_walk(rng, n, visits):
    return repeated(rng.normal(size=(n, visits)).cumsum(axis=1), {"T": visits})


def own_errors(rng, n, sds, effects=(0, 0, 0), noise=0):
    """A 2 x 2 within design, whose subjects differ in A, B and A:B by these SDs."""
    signs = np.array([[-1, -1, 1, 1], [-1, 1, -1, 1], [1, -1, -1, 1]])
    cells = rng.normal(size=(n, 1)) + rng.normal(effects, sds, (n, 3)) @ signs
    return repeated(rng.normal(cells, noise), {"A": 2, "B": 2})


def levels(rng, n, sds, means=0, sizes=None):
    cells = rng.normal(size=(n, 1)) + rng.normal(means, sds, (n, len(sds)))
    return repeated(cells, {"T": len(sds)}, sizes and _groups(sizes))


def change_follows_x(rng, n, gap):
    groups = _groups([n, n])
    x, pre = rng.normal(gap * groups), rng.normal(size=2 * n)
    return repeated(np.column_stack([pre, rng.normal(pre + x)]), {"T": 2}, groups, x[:, None])


def x_rises(rng, n, rise):
    level = rng.normal(size=(n, 1))
    x = level + rng.normal([0, rise], 0.3, (n, 2))
    return repeated(level + rng.normal(0, 0.3, (n, 2)), {"T": 2}, x=x)


def dropout(rng, n, sds, share):
    """Those who score lowest at the first visit miss the last."""
    cells = rng.normal(size=(n, 1)) + rng.normal(0, sds, (n, len(sds)))
    cells[cells[:, 0] < np.quantile(cells[:, 0], share), -1] = np.nan
    return repeated(cells, {"T": len(sds)})


def lognormal_groups(rng, sizes, log_sd):
    return partial(crossbf.ttest, *(rng.lognormal(0, log_sd, n) for n in sizes))


def ceiling(rng, sizes, trials, shape):
    return partial(
        crossbf.ttest, *(rng.binomial(trials, rng.beta(*shape, n)) / trials for n in sizes)
    )


def lognormal_sample(rng, n, log_sd):
    return partial(crossbf.ttest, rng.lognormal(0, log_sd, n), mu=np.exp(log_sd**2 / 2))


def one_sample(rng, n, mean, wild=None):
    values = rng.normal(mean, 1, n)
    return partial(crossbf.ttest, values if wild is None else np.append(values[1:], wild))


def two_samples(rng, n, gap, wild=None):
    upper, lower = rng.normal(gap, 1, n), rng.normal(0, 1, n)
    return partial(crossbf.ttest, upper, lower if wild is None else np.append(lower[1:], wild))


def small_group(rng, sizes, sds, mean):
    groups = _groups(sizes)
    return _one_way(rng.normal(mean * (groups == 0), np.take(sds, groups)), groups)


def heavy_tails(rng, sizes, df, gap=0):
    return partial(crossbf.ttest, gap + rng.standard_t(df, sizes[0]), rng.standard_t(df, sizes[1]))


def own_slopes(rng, sizes, slopes):
    """Groups with the same mean at the covariate's mean, whose slopes differ."""
    groups = _groups(sizes)
    x = rng.normal(0.8 * groups)
    return _one_way(rng.normal(np.take(slopes, groups) * (x - x.mean())), groups, x)


def _cells_of(study):
    frame = study.args[0]
    return frame["y"].to_numpy().reshape(frame["id"].nunique(), -1)


def _paired_test_of_a(study):
    return crossbf.ttest(_cells_of(study) @ [-1, -1, 1, 1], errors="classical").log_bf10


def _hotelling(study):
    """The Bayes factor of Hotelling's test, with an ANOVA's prior."""
    differences = np.diff(_cells_of(study), axis=1)
    (n, size), mean = differences.shape, differences.mean(axis=0)
    ratio = n * mean @ np.linalg.solve(np.cov(differences.T) * (n - 1), mean)

    def given(g):
        gain = ((1 + ratio) / (1 + ratio / (1 + n * g))) ** (n / 2) / (1 + n * g) ** (size / 2)
        return gain * stats.invgamma.pdf(g, 0.5, scale=0.125)

    return np.log(integrate.quad(given, 0, np.inf, epsrel=1e-3)[0])


def _with_unequal_variances(study):
    groups = (rows.to_numpy() for _, rows in study.args[0].groupby("A")["y"])
    return crossbf.ttest(*groups, variances="unequal").log_bf10


def _without_the_wild_value(study):
    *others, last = study.args
    return crossbf.ttest(*others, last[:-1], errors="classical").log_bf10


def _contrast(text):
    return lambda result: list(result.hypothesis(text).estimate)[1:]


def _first_mean(result):
    return result.means("G").loc[0, ["lower", "upper"]].tolist()


def _rows(goal, *rows):
    return [Row(name, goal, partial(study, **keys), **rest) for name, study, keys, rest in rows]


def _for_both(name, study, keys):
    return [
        (f"{name}: {test}", study, keys | {"test": test}, {})
        for test in ("regression", "correlation")
    ]


A, AB, GT, G, T = ({"effect": name} for name in ("A", "A:B", "G:T", "G", "T"))
UNEVEN, SMALL = [0.3, 0.3, 0.3, 2], {"sizes": (12, 48), "sds": (3, 1)}

FIRST = [
    *_rows(
        "no effect",
        (
            "Unequal cells with an interaction",
            _between,
            {"sizes": (60, 20, 60, 20), "means": (0.6, -0.6, -0.6, 0.6)},
            A,
        ),
        (
            "Small cells with a large SD",
            _between,
            {"sizes": (10, 10, 40, 40), "sds": (3, 3, 1, 1)},
            A,
        ),
        ("Changes with unequal SDs", changes, {"sizes": (12, 48), "sds": (6, 2)}, GT),
        ("Unequal SDs: ANCOVA", ancova, SMALL, G),
        ("Unequal SDs: regression", ancova, SMALL | {"test": "regression"}, G),
        *_for_both("The SD grows with x", fan, {"n": 100, "log_sd": 0.7}),
        *_for_both("One remote point", remote_point, {"n": 50, "point": (7, 7)}),
        ("A random walk", random_walk, {"n": 30, "visits": 6}, T),
        ("An interaction's own error", own_errors, {"n": 30, "sds": (0.3, 0.3, 1)}, AB),
        ("The change follows a covariate", change_follows_x, {"n": 20, "gap": 1.5}, GT),
        ("A covariate rises over time", x_rises, {"n": 40, "rise": 1}, T),
        ("Lognormal groups", lognormal_groups, {"sizes": (20, 200), "log_sd": 1.5}, {}),
        (
            "Accuracy at a ceiling",
            ceiling,
            {"sizes": (15, 100), "trials": 20, "shape": (9, 0.5)},
            {},
        ),
    ),
    *_rows("skew", ("One lognormal sample", lognormal_sample, {"n": 25, "log_sd": 1}, {})),
    *_rows(
        "effect",
        (
            "Beside an interaction",
            own_errors,
            {"n": 24, "sds": 0, "effects": (0.4, 0, 1), "noise": 1},
            A | {"sound": 0.77},
        ),
        (
            "A main effect's own error",
            own_errors,
            {"n": 30, "sds": (0.3, 0.3, 1), "effects": (0.25, 0, 0)},
            A | {"sound": 0.88},
        ),
        (
            "One noisy level",
            levels,
            {"n": 30, "sds": UNEVEN, "means": (0, 0.35, 0, 0)},
            T | {"sound": 0.89},
        ),
        (
            "Small cells with a small SD",
            _between,
            {"sizes": (10, 10, 40, 40), "means": (1, 1, 0, 0), "sds": (1, 1, 3, 3)},
            A | {"sound": 0.32},
        ),
        ("One wild difference", one_sample, {"n": 40, "mean": 0.7, "wild": -15}, {"sound": 0.86}),
        (
            "One wild value in a group",
            two_samples,
            {"n": 40, "gap": 0.8, "wild": 15},
            {"sound": 0.63},
        ),
    ),
    *_rows(
        "interval",
        (
            "The noisy level against the rest",
            levels,
            {"n": 30, "sds": UNEVEN},
            {"interval": _contrast("3*t4 > t1 + t2 + t3")},
        ),
        (
            "A random walk's last visit against its first",
            random_walk,
            {"n": 30, "visits": 6},
            {"interval": _contrast("t6 > t1")},
        ),
        (
            "A small group's mean",
            small_group,
            SMALL | {"mean": 6},
            {"interval": _first_mean, "truth": 6},
        ),
        (
            "Its difference from a large one",
            small_group,
            SMALL | {"mean": 6},
            {"interval": _contrast("g1 > g2"), "truth": 6},
        ),
    ),
    *_rows(
        "clean",
        ("One sample", one_sample, {"n": 25, "mean": 0.6}, {}),
        ("Two samples", two_samples, {"n": 40, "gap": 0.7}, {}),
        ("2 x 2 between", _between, {"sizes": (20, 20, 20, 20), "means": (0.7, 0.7, 0, 0)}, A),
        ("2 x 2 within", own_errors, {"n": 30, "sds": 0, "effects": (0.35, 0, 0), "noise": 1}, A),
        (
            "2 x 3 mixed",
            levels,
            {"n": 40, "sds": (1, 1, 1), "means": (0, 0.4, 0.8), "sizes": (20, 20)},
            T,
        ),
        *_for_both("A line", linear, {"n": 60, "slope": 0.4}),
    ),
]

# Other sizes and strengths, chosen after the method was fixed.
UNEVEN_3, SMALLER = [0.5, 0.5, 1.8], {"sizes": (15, 75), "sds": (2.5, 1)}
SECOND = [
    *_rows(
        "no effect",
        (
            "Unequal cells with an interaction",
            _between,
            {"sizes": (15, 45, 15, 45), "means": (0.8, -0.8, -0.8, 0.8)},
            A,
        ),
        (
            "Small cells with a large SD",
            _between,
            {"sizes": (8, 8, 25, 25), "sds": (4, 4, 1, 1)},
            A,
        ),
        ("Changes with unequal SDs", changes, {"sizes": (20, 60), "sds": (5, 2)}, GT),
        ("Unequal SDs: ANCOVA", ancova, SMALLER, G),
        ("Unequal SDs: regression", ancova, SMALLER | {"test": "regression"}, G),
        *_for_both("The SD grows with x", fan, {"n": 60, "log_sd": 0.9}),
        *_for_both("One remote point", remote_point, {"n": 30, "point": (6, -8)}),
        ("A random walk", random_walk, {"n": 20, "visits": 8}, T),
        ("An interaction's own error", own_errors, {"n": 18, "sds": (0.4, 0.2, 1.2)}, AB),
        ("The change follows a covariate", change_follows_x, {"n": 35, "gap": 1}, GT),
        ("A covariate rises over time", x_rises, {"n": 25, "rise": 0.6}, T),
        ("Lognormal groups", lognormal_groups, {"sizes": (12, 90), "log_sd": 1.2}, {}),
        (
            "Accuracy at a ceiling",
            ceiling,
            {"sizes": (20, 150), "trials": 12, "shape": (8, 0.6)},
            {},
        ),
        ("Heavy tails", heavy_tails, {"sizes": (10, 80), "df": 2}, {}),
        ("Groups with their own slopes", own_slopes, {"sizes": (20, 50), "slopes": (2, 0)}, G),
        ("Low scorers drop out", dropout, {"n": 60, "sds": (1, 0.4, 1.5), "share": 0.3}, T),
    ),
    *_rows("skew", ("One lognormal sample", lognormal_sample, {"n": 40, "log_sd": 0.8}, {})),
    *_rows(
        "effect",
        (
            "A main effect's own error",
            own_errors,
            {"n": 20, "sds": (0.4, 0.2, 1.2), "effects": (0.35, 0, 0)},
            A | {"sound": _paired_test_of_a},
        ),
        (
            "One noisy level",
            levels,
            {"n": 45, "sds": UNEVEN_3, "means": (0, 0.45, 0)},
            T | {"sound": _hotelling},
        ),
        (
            "Small cells with a small SD",
            _between,
            {"sizes": (12, 12, 30, 30), "means": (1.3, 1.3, 0, 0), "sds": (1, 1, 2.5, 2.5)},
            A | {"sound": _with_unequal_variances},
        ),
        (
            "One wild difference",
            one_sample,
            {"n": 28, "mean": 0.8, "wild": -20},
            {"sound": _without_the_wild_value},
        ),
        (
            "One wild value in a group",
            two_samples,
            {"n": 60, "gap": 0.7, "wild": 25},
            {"sound": _without_the_wild_value},
        ),
    ),
    *_rows(
        "interval",
        (
            "The noisy level against the rest",
            levels,
            {"n": 18, "sds": UNEVEN_3},
            {"interval": _contrast("2*t3 > t1 + t2")},
        ),
        (
            "A random walk's last visit against its first",
            random_walk,
            {"n": 45, "visits": 4},
            {"interval": _contrast("t4 > t1")},
        ),
        (
            "A small group's mean",
            small_group,
            SMALLER | {"mean": 3},
            {"interval": _first_mean, "truth": 3},
        ),
        (
            "Its difference from a large one",
            small_group,
            SMALLER | {"mean": 3},
            {"interval": _contrast("g1 > g2"), "truth": 3},
        ),
    ),
    *_rows(
        "clean",
        ("One sample", one_sample, {"n": 12, "mean": 1}, {}),
        ("Two samples", two_samples, {"n": 150, "gap": 0.35}, {}),
        ("2 x 2 between", _between, {"sizes": (8, 8, 8, 8), "means": (1.2, 1.2, 0, 0)}, A),
        ("Five levels within", levels, {"n": 15, "sds": (1,) * 5, "means": (0, 0, 0, 0.6, 1.2)}, T),
        ("ANCOVA", ancova, {"sizes": (25, 25), "sds": (1, 1)}, G),
        *_for_both("A line", linear, {"n": 25, "slope": 0.7}),
    ),
]
