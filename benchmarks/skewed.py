"""Simulated studies that tell a test of means from a test of typical values, and clean ones.

The rows are as in `studies.py`. LN(s) is lognormal with mean 1.
"""

from functools import partial

import numpy as np
import pandas as pd
import studies
from scipy import stats
from studies import Row

import crossbf


def ln(rng, log_sd, n):
    return rng.lognormal(-(log_sd**2) / 2, log_sd, n)


def groups(*draws, **options):
    return lambda rng: partial(crossbf.ttest, *(draw(rng) for draw in draws), **options)


def lognormal(log_sd, n):
    return partial(ln, log_sd=log_sd, n=n)


def normal(mean, sd, n):
    return lambda rng: rng.normal(mean, sd, n)


def ex_gaussian(mu, tau, n):
    return lambda rng: rng.normal(mu, 50, n) + rng.exponential(tau, n)


def negative_binomial(mean, size, n):
    return lambda rng: rng.negative_binomial(size, size / (size + mean), n)


def some_respond(mean, share, by, n):
    return lambda rng: rng.normal(mean, 1, n) + by * (rng.random(n) < share)


def costs(share):
    return lambda rng: ln(rng, 0.4, 300) + 9 * ln(rng, 0.4, 300) * (rng.random(300) < share)


def ratings(*chances):
    return lambda rng: rng.choice(5, 150, p=chances) + 1


def line(draw_x, draw_y, test="regression"):
    def study(rng):
        x = draw_x(rng)
        return studies.line(x, draw_y(rng, x), test)

    return study


def table(chances, n):
    chances = np.divide(chances, np.sum(chances))
    return lambda rng: partial(
        crossbf.contingency,
        _without_empty(rng.multinomial(n, chances.ravel()).reshape(chances.shape)),
    )


def _without_empty(counts):
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def rare_events(rng):
    events = rng.binomial(15_000, [0.002, 0.0008])
    return partial(crossbf.contingency, np.column_stack([events, 15_000 - events]))


def _latent(rng, r, n):
    return rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n).T


def rating_table(rng):
    x, y = np.digitize(_latent(rng, 0.3, 400), stats.norm.ppf(np.arange(1, 7) / 7))
    return partial(crossbf.contingency, pd.crosstab(x, y).to_numpy())


def unequal_dispersion(rng):
    y = np.append(negative_binomial(5, 0.7, 30)(rng), rng.poisson(5, 200))
    frame = pd.DataFrame({"y": y, "g": np.repeat(["a", "b"], [30, 200])})
    return partial(crossbf.glm, frame, "y ~ g", family="negative_binomial")


def rising_walk(rng):
    return studies.repeated(rng.normal(0.5, 1, (12, 7)).cumsum(axis=1), {"T": 7})


def slip_in_trials(rng, how):
    """30 people by 4 rows, an effect of 0.7, and one slip of +25 in the lower condition."""
    person, item = np.indices((30, 4)).reshape(2, -1)
    item = item + 4 * (person % 3)
    is_high = (item + person // 3) % 2
    y = rng.normal(0.7 * is_high + rng.normal(size=30)[person] + rng.normal(0, 0.3, 12)[item])
    y[rng.choice(np.flatnonzero(is_high == 0))] += 25
    frame = pd.DataFrame({"y": y, "a": np.array(["low", "high"])[is_high], "id": person, "i": item})
    if how == "anova":
        return partial(crossbf.anova, frame, "y", within="a", subject="id", item="i")
    return partial(crossbf.glm, frame.drop(columns=[] if "| i)" in how else "i"), how)


def two_slopes(rng, within, between, formula="y ~ x + (1 | id)"):
    """100 people by 4 rows, who differ in x as well as vary in it."""
    person = np.arange(100).repeat(4)
    level, change = rng.normal(size=100)[person], 0.7 * rng.normal(size=400)
    y = rng.normal(between * level + within * change + 0.4 * rng.normal(size=100)[person])
    frame = pd.DataFrame({"y": y, "x": level + change, "id": person})
    frame["high"] = np.where(frame["x"] > 0, "yes", "no")
    return partial(crossbf.glm, frame, formula, independent=True)


def fanning_correlation(rng):
    """The noise has the SD |x|, and is scaled so that the correlation is 0.5."""
    x = rng.normal(size=100)
    return partial(crossbf.correlation, x, 0.5 * x + np.sqrt(0.75) * x * rng.normal(size=100))


_CUTS = stats.norm.ppf([0.6, 0.8, 0.9, 0.96])


def skewed_items(rng):
    return partial(crossbf.correlation, *np.digitize(_latent(rng, 0.6, 300), _CUTS))


def _correlation_of_items():
    above = stats.norm.sf(_CUTS)
    latent = stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], seed=0)
    both = sum(latent.cdf([-one, -other]) for one in _CUTS for other in _CUTS)
    return (both - above.sum() ** 2) / (np.minimum.outer(above, above).sum() - above.sum() ** 2)


def _ends(name):
    return lambda result: list(getattr(result, name))[1:]


def _null(name, study, allowed=0.025, **rest):
    return Row(name, "no effect", study, allowed=(allowed, 1), **rest)


def _effect(name, study, found, denied, **rest):
    return Row(name, "effect", study, allowed=(found, denied), **rest)


T = studies.T
SKEWED = [
    _null("LN(0.4) and LN(1), 100 each", groups(lognormal(0.4, 100), lognormal(1, 100))),
    _null("LN(0.4) and LN(1), 500 each", groups(lognormal(0.4, 500), lognormal(1, 500))),
    _null("Ex-Gaussian", groups(ex_gaussian(500, 100, 200), ex_gaussian(400, 200, 200))),
    _null("Counts", groups(negative_binomial(4, 0.7, 150), negative_binomial(4, 4, 150))),
    _null("Skewed differences", groups(lognormal(1, 200), lognormal(0.5, 200), paired=True)),
    _null("5% lie far below, n = 300", groups(some_respond(0.4, 0.05, -8, 300))),
    _null("5% lie far below, n = 60", groups(some_respond(0.4, 0.05, -8, 60)), 0.07),
    _null(
        "Skewed noise that fans out",
        line(
            lambda rng: rng.random(200),
            lambda rng, x: (0.5 + 2 * x) * (rng.exponential(size=200) - 1),
        ),
    ),
    _null("A parabola's slope", line(normal(0, 1, 150), lambda rng, x: rng.normal(x**2))),
    _null("SDs 3 and 1, in 12 and 48", groups(normal(0, 3, 12), normal(0, 1, 48))),
    _null("SDs 4 and 1, in 6 and 60", groups(normal(0, 4, 6), normal(0, 1, 60))),
    _null("The noise has the SD x", partial(studies.fan, n=100, log_sd=0.7, test="regression")),
    _null("One remote row", partial(studies.remote_point, n=50, point=(7, 7), test="regression")),
    _null("A random walk in 30", partial(studies.random_walk, n=30, visits=6), **T),
    _null("A random walk in 8", partial(studies.random_walk, n=8, visits=7), **T),
    _null("LN(1.5) in 20 and 200", groups(lognormal(1.5, 20), lognormal(1.5, 200)), 0.04),
    _null("One sample of 25 from LN(1)", groups(lognormal(1, 25), mu=1), 0.08),
    _null("A 10 x 10 table of 60", table(np.ones((10, 10)), 60)),
    _null("A 6 x 6 table of 72", table(np.ones((6, 6)), 72)),
    _null("Unequal dispersions", unequal_dispersion),
    _null("No slope within people", partial(two_slopes, within=0, between=0.8), effect="x"),
    _null(
        "No slope within, a weak one between",
        partial(two_slopes, within=0, between=0.3),
        effect="x",
    ),
    _null(
        "No effect of a factor within people",
        partial(two_slopes, within=0, between=0.8, formula="y ~ high + (1 | id)"),
        effect="high",
    ),
    _effect("5% respond", groups(some_respond(0, 0.05, 10, 300), normal(0, 1, 300)), 0.62, 0.02),
    _effect("15% respond", groups(some_respond(0, 0.15, 4, 150), normal(0, 1, 150)), 0.77, 0.01),
    _effect("Costs", groups(costs(0.1), costs(0.02)), 0.79, 0.01),
    _effect(
        "Ratings",
        groups(ratings(0.01, 0.02, 0.1, 0.42, 0.45), ratings(0.1, 0.1, 0.07, 0.3, 0.43)),
        0.59,
        0.02,
    ),
    _effect("A rising random walk", rising_walk, 0.75, 0, **T),
    _effect(
        "One noisy level",
        partial(studies.levels, n=30, sds=studies.UNEVEN, means=(0, 0.35, 0, 0)),
        0.83,
        0,
    ),
    _effect("A wild difference", partial(studies.one_sample, n=40, mean=0.7, wild=-15), 0.9, 0.01),
    _effect("A wild value", partial(studies.two_samples, n=40, gap=0.8, wild=15), 0.7, 0.02),
    _effect("t(3) noise", partial(studies.heavy_tails, sizes=(60, 60), df=3, gap=0.8), 0.41, 0.06),
    *(
        _effect(
            f"A lognormal predictor: {test}",
            line(lambda rng: rng.lognormal(size=150), lambda rng, x: rng.normal(0.15 * x), test),
            0.63,
            0.03,
        )
        for test in ("regression", "correlation")
    ),
    _effect("Rare events", rare_events, 0.42, 0.03),
    _effect("A 7 x 7 table of ratings", rating_table, 0.28, 0.22),
    *(
        _effect(f"A slip: {how}", partial(slip_in_trials, how=how), 0, 0.05)
        for how in ("y ~ a + (1 | id)", "y ~ a + (1 | id) + (1 | i)", "anova")
    ),
    _effect(
        "Costs are not equivalent",
        groups(costs(0.1), costs(0.02), equivalence=(-0.25, 0.25)),
        0,
        0.05,
    ),
    Row(
        "LN(1) minus LN(0.5)",
        "interval",
        groups(lognormal(1, 100), lognormal(0.5, 100)),
        interval=_ends("difference"),
    ),
    Row("A fanning spread", "interval", fanning_correlation, None, None, _ends("effect_size"), 0.5),
    Row(
        "Two skewed items",
        "interval",
        skewed_items,
        interval=_ends("effect_size"),
        truth=_correlation_of_items(),
    ),
]


def several_predictors(rng, n, slopes):
    x = rng.normal(size=(n, len(slopes))) + 0.5 * rng.normal(size=(n, 1))
    names = [f"x{place}" for place in range(len(slopes))]
    frame = pd.DataFrame(x, columns=names).assign(y=rng.normal(x @ slopes))
    return partial(crossbf.regression, frame, "y", names)


def growth(rng, slope):
    time, person = np.tile(np.arange(5), 30), np.arange(30).repeat(5)
    own = rng.normal([0, slope], [1, 0.3], (30, 2))[person]
    frame = pd.DataFrame({"y": rng.normal(own[:, 0] + own[:, 1] * time), "t": time, "id": person})
    return partial(crossbf.glm, frame, "y ~ t + (t | id)")


def counts(rng, ratio):
    frame = pd.DataFrame({"g": ["a", "b"] * 30, "y": rng.poisson([3, 3 * ratio] * 30)})
    return partial(crossbf.glm, frame, "y ~ g", family="poisson")


def _clean(has_effect):
    size, goal = float(has_effect), "clean" if has_effect else "clean null"
    one_way = partial(studies.small_group, sizes=(20, 20, 20), sds=(1, 1, 1), mean=0.9 * size)
    return [
        Row(f"{name}{'' if has_effect else ', no effect'}", goal, study, effect)
        for name, study, effect in [
            ("Two samples", partial(studies.two_samples, n=30, gap=0.8 * size), None),
            ("12 and 48", groups(normal(size, 1, 12), normal(0, 1, 48)), None),
            ("Three groups", one_way, None),
            (
                "Four levels within 20",
                partial(studies.levels, n=20, sds=(1,) * 4, means=(0, 0, 0, size)),
                None,
            ),
            ("A slope", partial(studies.linear, n=15, slope=size, test="regression"), None),
            (
                "A correlation",
                partial(studies.linear, n=50, slope=size / 2, test="correlation"),
                None,
            ),
            (
                "Four slopes",
                partial(several_predictors, n=80, slopes=[0.35 * size, 0.8, 0, 0]),
                "x0",
            ),
            ("A 2 x 2 table", table([[1 + size, 1], [1, 1 + size]], 100), None),
            ("A growth curve", partial(growth, slope=0.25 * size), None),
            (
                "One slope within and between",
                partial(two_slopes, within=size / 5, between=size / 5),
                "x",
            ),
            ("Poisson counts", partial(counts, ratio=1 + 0.5 * size), None),
        ]
    ]


CLEAN = [*_clean(True), *_clean(False)]
