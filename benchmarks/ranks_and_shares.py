"""Tests of ranks, of slopes and of shares: how often they mislead, and how they compare.

The arguments choose among `null`, `power`, `cover` and `latent`. Without any, all four run.
"""

import sys

import numpy as np
import pandas as pd
from measure import show
from scipy.special import ndtr, ndtri

# isort: split
from datasets import long

import crossbf

N_STUDIES = 500


def moderation(rng: np.random.Generator, n: int = 100) -> pd.DataFrame:
    """The slope of x is 0 where z is -1, and the noise grows with x."""
    x, z, noise = rng.normal(size=(3, n))
    return pd.DataFrame({"x": x, "z": z, "y": 0.4 * x * (z + 1) + np.exp(0.3 * x) * noise})


def regression(frame: pd.DataFrame, **keys: object):
    return crossbf.regression(frame, "y", ["x", "z"], independent=True, **keys)


def slope_on_null(rng: np.random.Generator, **keys: object):
    x, z, noise = rng.normal(size=(3, 60))
    return regression(pd.DataFrame({"x": x, "z": z, "y": z + noise}), **keys)


def two_groups_at_a_value(rng: np.random.Generator) -> float:
    frame = moderation(rng).assign(g=np.resize(["a", "b"], 100))
    frame["y"] = (frame["g"] == "a") * 0.5 * (frame["z"] - 1) + rng.normal(size=100)
    result = crossbf.glm(frame[["y", "g", "z"]], "y ~ g * z")
    return result.simple_effects("g", "z", at=1)["log_bf10"][0]


def cells(rng: np.random.Generator) -> float:
    """The first two cells are equal, beside a third that is not. This is their post hoc test."""
    y = rng.normal([[0], [0], [0.8], [0]], 1, (4, 20)).ravel()
    frame = pd.DataFrame(
        {"y": y, "a": np.repeat(list("ppqq"), 20), "b": np.repeat(list("uvuv"), 20)}
    )
    return -crossbf.anova(frame, "y", between=["a", "b"]).hypothesis("p:u = p:v").log_bf_full


def trial(rng: np.random.Generator, chances: list[float], margins: tuple[float, float]) -> float:
    events = rng.binomial(200, chances)
    return -crossbf.contingency(np.c_[events, 200 - events], equivalence=margins).log_bf10


def ranks(x: np.ndarray, y: np.ndarray | None = None, **keys: object) -> float:
    return crossbf.ttest(x, y, transform="rank", **keys).log_bf10


def rates_of_events(rng: np.random.Generator) -> float:
    """One ward's patients stay three times as long, and patients differ in their rates."""
    days = np.append(rng.integers(2, 15, 40), rng.integers(6, 45, 40))
    falls = rng.poisson(days * rng.gamma(4, 0.3 / 4, 80))
    frame = pd.DataFrame({"falls": falls, "ward": np.repeat(["a", "b"], 40), "days": days})
    return crossbf.glm(frame, "falls ~ ward + offset(log(days))", family="poisson").log_bf10


def moderator(rng: np.random.Generator) -> float:
    errors = rng.uniform(0.1, 0.35, 15)
    effects = rng.normal(0.3, np.hypot(errors, 0.2))
    frame = pd.DataFrame({"d": effects, "se": errors, "age": rng.normal(40, 10, 15)})
    result = crossbf.meta_analysis(frame, effects="d", errors="se", moderators="age")
    return result.tests["log_bf10"].iloc[-1]


# Each gives the log Bayes factor for a claim that is false.
NULL = {
    "Mann-Whitney, t(3) in groups of 30": lambda rng: ranks(*rng.standard_t(3, (2, 30))),
    "Mann-Whitney, groups of 12 and 48 with SDs 3 and 1": lambda rng: ranks(
        rng.normal(0, 3, 12), rng.normal(0, 1, 48)
    ),
    "Wilcoxon, 30 pairs of ratings": lambda rng: ranks(*rng.integers(1, 6, (2, 30)), paired=True),
    "Kruskal-Wallis, three lognormal groups of 20": lambda rng: (
        crossbf.anova(
            long(rng.lognormal(0, 1, (3, 20))), "y", between="g", transform="rank"
        ).log_bf10
    ),
    "Spearman, 40 Cauchy pairs": lambda rng: (
        crossbf.correlation(*rng.standard_cauchy((2, 40)), method="spearman").log_bf10
    ),
    "A regression of ranks": lambda rng: slope_on_null(rng, transform="rank").tests["log_bf10"][1],
    "The hypothesis x > 0": lambda rng: slope_on_null(rng).hypothesis("x > 0").log_bf_rival,
    "-0.3 < x < 0.3, when the slope is 0.3": lambda rng: (
        regression(
            pd.DataFrame(rng.normal(size=(100, 3)), columns=list("xzy")).eval("y = y + 0.3 * x")
        )
        .hypothesis("-0.3 < x < 0.3")
        .log_bf_rival
    ),
    "A simple slope, with unequal spreads": lambda rng: regression(
        moderation(rng), interactions="x:z"
    ).simple_effects("x", "z", at=-1)["log_bf10"][0],
    "Two groups where their lines cross": two_groups_at_a_value,
    "A pair of cells": cells,
    "Overdispersed rates, with an offset": rates_of_events,
    "A moderator of 15 studies that differ": moderator,
    "McNemar, 90 pairs": lambda rng: (
        crossbf.contingency(
            rng.multinomial(90, [0.4, 0.1, 0.1, 0.4]).reshape(2, 2), paired=True
        ).log_bf10
    ),
    "Goodness of fit, 60 cases in 3 categories": lambda rng: (
        crossbf.proportion(rng.multinomial(60, [1 / 3] * 3), p=[1] * 3).log_bf10
    ),
    "Goodness of fit, 30 cases in 20 categories": lambda rng: (
        crossbf.proportion(rng.multinomial(30, [0.05] * 20), p=[1] * 20).log_bf10
    ),
    "Non-inferiority, when the risk difference is at the margin": lambda rng: trial(
        rng, [0.7, 0.8], (-0.1, np.inf)
    ),
    "Equivalence, when it is at a margin": lambda rng: trial(rng, [0.7, 0.8], (-0.1, 0.1)),
    "Equivalence, when it is twice the margin": lambda rng: trial(rng, [0.6, 0.8], (-0.1, 0.1)),
}
POWER = {
    f"{name}, {test}": lambda rng, noise=noise, transform=transform: (
        crossbf.ttest(0.8 + noise(rng), noise(rng), transform=transform).log_bf10
    )
    for name, noise in {
        "t(3) in groups of 60": lambda rng: rng.standard_t(3, 60),
        "normal in groups of 30": lambda rng: rng.normal(size=30),
    }.items()
    for test, transform in (("means", None), ("ranks", "rank"))
}


def rates(name: str, study) -> dict:
    rng = np.random.default_rng(1)
    factors = np.exp([study(rng) for _ in range(N_STUDIES)])
    shares = {"BF > 3": factors > 3, "BF > 10": factors > 10, "BF < 1/3": factors < 1 / 3}
    return {"": name} | {label: 100 * each.mean() for label, each in shares.items()}


def step(rng: np.random.Generator, slope: float, fan: float = 0) -> bool:
    x, z, noise = rng.normal(size=(3, 100))
    y = z + slope * x + np.exp(fan * x - fan**2) * noise
    _, lower, upper = regression(pd.DataFrame({"x": x, "z": z, "y": y}), held="z").r_squared_change
    return lower < slope**2 / (2 + slope**2) < upper


def icc(rng: np.random.Generator, share: float) -> bool:
    y = rng.normal(0, share**0.5, (30, 1)) + rng.normal(0, (1 - share) ** 0.5, (30, 6))
    frame = pd.DataFrame(
        {"y": y.ravel(), "x": np.resize([0, 1], 180), "id": np.arange(30).repeat(6)}
    )
    (row,) = crossbf.glm(frame, "y ~ x + (1 | id)", errors="classical").icc.itertuples()
    return row.lower < share < row.upper


COVER = {
    "The change in R², of .04": (500, lambda rng: step(rng, 0.3)),
    "The change in R², of .33": (500, lambda rng: step(rng, 1)),
    "The same, when the noise grows with x": (500, lambda rng: step(rng, 1, 0.5)),
    "An intraclass correlation of .03": (100, lambda rng: icc(rng, 0.03)),
    "An intraclass correlation of .5": (100, lambda rng: icc(rng, 0.5)),
}


def latent_normal(x: np.ndarray, lowest: float, rng: np.random.Generator) -> np.ndarray:
    """Log Bayes factors of van Doorn, Ly, Marsman and Wagenmakers (2020), by Gibbs sampling.

    Each row of `x` is a study, in the order of its ranks. The latent values keep that order, and
    are normal around delta * x. For two groups x is 1/2 or -1/2. For signed ranks it is the sign,
    and the `lowest` value is 0.
    """
    (count, n), scale, n_steps = x.shape, 2**-0.5, 6000
    shares = (np.arange(n) + 0.5) / n
    inner = np.tile(ndtri(shares if lowest else (1 + shares) / 2), (count, 1))
    padded = np.pad(inner, ((0, 0), (1, 1)), constant_values=(lowest, np.inf))
    z, delta, at_zero = padded[:, 1:-1], np.zeros((count, 1)), []
    for _ in range(n_steps):
        for start in (0, 1):  # given its neighbours, every other value is independent
            mean = (delta * x)[:, start::2]
            low, high = (ndtr(padded[:, start + k : n + k : 2] - mean) for k in (0, 2))
            z[:, start::2] = mean + ndtri(rng.uniform(low, high))
        # Stretching and shifting all values at once makes the chain mix.
        stretch = np.exp(rng.normal(0, n**-0.5, (count, 1)))
        change = (np.square(z - delta * x) - np.square(stretch * z - delta * x)).sum(
            1, keepdims=True
        )
        z *= np.where(np.log(rng.random((count, 1))) < change / 2 + n * np.log(stretch), stretch, 1)
        if lowest:
            z -= rng.normal((z - delta * x).mean(axis=1, keepdims=True), n**-0.5)
        precision = np.square(x).sum(1, keepdims=True) + rng.exponential(2 / (delta**2 + scale**2))
        mean = (x * z).sum(axis=1, keepdims=True) / precision
        delta = rng.normal(mean, precision**-0.5)
        at_zero.append(np.sqrt(precision / (2 * np.pi)) * np.exp(-precision * mean**2 / 2))
    return -np.log(np.pi * scale * np.mean(at_zero[n_steps // 10 :], axis=0)).ravel()


def beside_latent(n: int, groups: int) -> dict:
    """Compare the two where the sampler's density at 0 is well estimated: up to a factor of 30."""
    rng = np.random.default_rng(n)
    studies = rng.standard_t(3, (60, groups, n))
    studies[:, 0] += rng.uniform(0, 3.5 * (groups / n) ** 0.5, (60, 1))
    ours, values = np.array([ranks(*study) for study in studies]), studies.reshape(60, -1)
    if groups == 2:
        theirs = latent_normal(np.where(values.argsort() < n, 0.5, -0.5), -np.inf, rng)
    else:
        theirs = latent_normal(
            np.sign(np.take_along_axis(values, abs(values).argsort(), 1)), 0, rng
        )
    kept = theirs < np.log(30)
    low, median, high = np.exp(np.quantile((ours - theirs)[kept], [0, 0.5, 1]))
    name = f"{'Mann-Whitney, groups' if groups == 2 else 'Wilcoxon, a sample'} of {n}"
    return {"": name, "studies": kept.sum(), "lowest": low, "median": median, "highest": high}


if __name__ == "__main__":
    parts = sys.argv[1:] or ["null", "power", "cover", "latent"]
    if "latent" in parts:
        rows = [beside_latent(n, groups) for groups in (2, 1) for n in (10, 30, 100)]
        show("BF10 of the normal scores, over that of the latent normal model", rows)
    if "power" in parts:
        show("Percent of 500 studies with a shift of 0.8", [rates(*each) for each in POWER.items()])
    if "cover" in parts:
        rng = np.random.default_rng(1)
        rows = [
            {"": name, "studies": n, "covered": 100 * np.mean([covers(rng) for _ in range(n)])}
            for name, (n, covers) in COVER.items()
        ]
        show("Percent of 95% intervals", rows)
    if "null" in parts:
        show("Percent of 500 studies, for a false claim", [rates(*each) for each in NULL.items()])
