"""Each built-in model's data, drawn from its priors as docs/methods.md states them.

A case takes a generator and whether M1 is true, and returns the exact route's log BF10.
"""

from contextlib import suppress
from functools import partial, reduce
from itertools import combinations, product

import numpy as np
import pandas as pd
from audits import analysis_of
from scipy import stats
from scipy.linalg import helmert

import crossbf

MEDIUM = 2**-0.5
ttest = partial(crossbf.ttest, errors="classical")


def cauchy(rng, scale, size=None):
    """One g for all of `size`."""
    return scale * rng.normal(size=size) / abs(rng.normal())


def until(draw, wanted):
    return next(value for value in iter(draw, None) if wanted(value))


def one_sample(rng, m1):
    return ttest(m1 * cauchy(rng, MEDIUM) + rng.normal(size=10)).log_bf10


def _two_groups(rng, effect, sds=(1, 1), **options):
    x, y = effect + sds[0] * rng.normal(size=8), sds[1] * rng.normal(size=14)
    return ttest(x, y, **options).log_bf10


def one_sided(rng, m1):
    x = m1 * abs(cauchy(rng, MEDIUM)) + rng.normal(size=10)
    return ttest(x, alternative="greater").log_bf10


def interval_null(rng, m1):
    effect = until(lambda: cauchy(rng, MEDIUM), lambda d: (abs(d) > 0.3) == m1)
    return ttest(effect + rng.normal(size=10), null_interval=(-0.3, 0.3)).log_bf10


def informed(rng, m1):
    x = m1 * (0.35 + 0.2 * rng.standard_t(3)) + rng.normal(size=20)
    return ttest(x, prior_location=0.35, scale=0.2, prior_df=3).log_bf10


def _unequal_sds(rng, sizes):
    variances = 1 / rng.dirichlet([1.5] * len(sizes))
    return np.sqrt(variances / np.average(variances, weights=np.array(sizes) - 1))


def unequal_ttest(rng, m1):
    return _two_groups(
        rng, m1 * cauchy(rng, MEDIUM), _unequal_sds(rng, (8, 14)), variances="unequal"
    )


def half_normal(rng, m1):
    x, sigma = np.repeat([0.5, -0.5], 8), abs(2 * rng.normal())
    y = rng.uniform(-3, 3) + sigma * (m1 * cauchy(rng, 1) * x + rng.normal(size=16))
    frame = pd.DataFrame({"y": y, "g": np.repeat(["a", "b"], 8)})
    keys = {"prior": "half_normal", "sigma_scale": 2, "beta_0_range": [-3, 3]}
    return analysis_of(frame, test="ttest", group="g", **keys).result.log_bf10


def _one_way(rng, effects, sds=(1, 1, 1), **options):
    group = np.repeat([0, 1, 2], [5, 7, 9])
    y = effects[group] + np.array(sds)[group] * rng.normal(size=group.size)
    frame = pd.DataFrame({"y": y, "g": np.array(list("abc"))[group]})
    return analysis_of(frame, between="g", errors="classical", **options)


def one_way(rng, m1):
    return _one_way(rng, m1 * cauchy(rng, 0.5, 3)).bare_result.log_bf10


def unequal_one_way(rng, m1):
    sds = _unequal_sds(rng, (5, 7, 9))
    return _one_way(rng, m1 * cauchy(rng, 0.5, 3), sds, variances="unequal").bare_result.log_bf10


def order(rng, m1):
    return (
        _one_way(rng, m1 * np.sort(cauchy(rng, 0.5, 3))).result.hypothesis("a < b < c").log_bf_null
    )


def _cells(**sizes):
    return pd.DataFrame(product(*map(range, sizes.values())), columns=list(sizes))


def _term(rng, frame, names, scale):
    """Subjects and items keep their indicators, and a factor has contrasts."""
    sizes = [frame[name].max() + 1 for name in names]
    bases = [
        np.eye(k) if n in ("s", "i") else helmert(k).T for n, k in zip(names, sizes, strict=True)
    ]
    basis = reduce(np.kron, bases)
    return (basis @ cauchy(rng, scale, basis.shape[1]))[
        np.ravel_multi_index(frame[list(names)].T.values, sizes)
    ]


def _anova(rng, m1, frame, random=(), extra=0, **options):
    factors = [name for name in "AB" if name in frame]
    terms = [term for k in (1, 2) for term in combinations(factors, k)] * m1
    y = extra + rng.normal(size=len(frame)) + sum(_term(rng, frame, t, 0.5) for t in terms)
    y += sum(_term(rng, frame, term, 1) for term in random)
    return crossbf.anova(frame.assign(y=y), "y", errors="classical", **options).log_bf10


def unbalanced_factorial(rng, m1):
    return _anova(rng, m1, _cells(r=4, A=2, B=2).iloc[:-3], between=["A", "B"])


def mixed(rng, m1):
    frame = _cells(s=8, B=2).assign(A=lambda rows: rows["s"] % 2)
    return _anova(rng, m1, frame, ["s"], between="A", within="B", subject="s")


def missing_cells(rng, m1):
    frame = _cells(s=6, A=2, B=2).drop([1, 10])
    return _anova(rng, m1, frame, ["s", "sA", "sB"], within=["A", "B"], subject="s")


def items(rng, m1):
    frame = _cells(s=4, i=4).assign(A=lambda rows: (rows["s"] + rows["i"]) % 2)
    return _anova(rng, m1, frame, ["s", "i"], within="A", subject="s", item="i", slopes=False)


def _slopes(rng, n, p):
    x = rng.normal(size=(n, p))
    return x, np.linalg.qr(x - x.mean(axis=0))[0] @ (n**0.5 * cauchy(rng, 2**0.5 / 4, p))


def covariates(rng, m1):
    x, explained = _slopes(rng, 16, 1)
    frame = _cells(r=8, A=2).assign(x=x[:, 0])
    return _anova(rng, m1, frame, extra=explained, between="A", covariates=["x"])


def regression(rng, m1):
    x, explained = _slopes(rng, 15, 2)
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": m1 * explained + rng.normal(size=15)})
    return crossbf.regression(frame, "y", ["a", "b"], errors="classical").log_bf10


def correlation(rng, m1):
    rho, (x, noise) = (
        m1 * (2 * stats.beta.rvs(3, 3, random_state=rng) - 1),
        rng.normal(size=(2, 15)),
    )
    return crossbf.correlation(
        x, rho * x + np.sqrt(1 - rho**2) * noise, errors="classical"
    ).log_bf10


CASES = {
    "t-test": one_sample,
    "one-sided": one_sided,
    "interval null": interval_null,
    "informed prior": informed,
    "t, unequal variances": unequal_ttest,
    "half-normal prior": half_normal,
    "one-way": one_way,
    "one-way, unequal": unequal_one_way,
    "an order": order,
    "unbalanced 2 x 2": unbalanced_factorial,
    "mixed": mixed,
    "within, missing cells": missing_cells,
    "items": items,
    "covariate": covariates,
    "regression": regression,
    "correlation": correlation,
}
SLOW = ("one-way, unequal", "an order", "mixed", "within, missing cells")


def replicated(name, count):
    """Each data set's log BF10, and whether it came from M1."""
    from_m1, seed = np.arange(count) % 2 == 1, list(CASES).index(name)
    found = np.full(count, np.nan)
    for i, m1 in enumerate(from_m1):
        # A Cauchy's tail can leave next to no residual, and crossbf refuses such data.
        with suppress(crossbf.InputError):
            found[i] = CASES[name](np.random.default_rng([seed, i]), bool(m1))
    assert np.isnan(found).mean() < 0.04
    return found[~np.isnan(found)], from_m1[~np.isnan(found)]
