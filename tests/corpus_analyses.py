"""The corpus: analyses through the public names, across every kind, option and engine.

Each entry makes a result, a table or a figure. `corpus/test_corpus.py` holds them to their record.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
from datasets import ROOT, crossed, factorial, from_r, sleep

import crossbf


@cache
def example(name):
    return crossbf.read(ROOT / f"config/examples/{name}.csv")


def simulated(between=(), within=(), **shape):
    return factorial(np.random.default_rng(1), between, within, **shape)


def with_slip(frame, column, row=3):
    values = frame[column].astype(float)
    return frame.assign(**{column: values.mask(frame.index == row, values.max() * 10)})


def later(function, data, *arguments, **keys):
    """Put off both the loading of the data and the analysis."""
    return lambda: function(data(), *arguments, **keys)


def then(analyse, method, *arguments, **keys):
    return lambda: getattr(analyse(), method)(*arguments, **keys)


def table(analyse, name):
    return lambda: getattr(analyse(), name)


def of_design(between=(), within=(), n=6, rows_a_cell=1, keep=1.0, **keys):
    def analyse():
        frame, roles = simulated(between, within, n=n, trials=rows_a_cell, keep=keep)
        return crossbf.anova(frame, "y", **roles, **keys)

    return cache(analyse)


def anova(data, response, **keys):
    return cache(later(crossbf.anova, data, response, **keys))


def regression(data, response, predictors, **keys):
    return cache(later(crossbf.regression, data, response, predictors, **keys))


def glm(data, formula, **keys):
    return cache(later(crossbf.glm, data, formula, **keys))


def r_data(name, package="datasets"):
    return partial(from_r, name, package)


teeth, cars, plants = r_data("ToothGrowth"), r_data("mtcars"), r_data("PlantGrowth")
attitude, breaks, sprays = r_data("attitude"), r_data("warpbreaks"), r_data("InsectSprays")
chicks, reactions = r_data("ChickWeight"), r_data("sleepstudy", "lme4")
machines, trial = r_data("Machines", "nlme"), partial(example, "trial")


def with_items():
    return crossed(np.random.default_rng(2), 12, 10)


def ages():
    frame, _ = simulated((2,), (3,), n=12)
    return frame.assign(age=np.sin(pd.factorize(frame["s"])[0]), mood=np.cos(frame.index))


def of_sleep(**keys):
    return lambda: crossbf.ttest(*sleep(), **keys)


TTESTS = {
    "two samples": of_sleep(),
    "paired": of_sleep(paired=True),
    "one sample": lambda: crossbf.ttest(sleep()[1], mu=1),
    "less": of_sleep(alternative="less"),
    "the wrong way": of_sleep(alternative="greater", paired=True),
    "wide": of_sleep(scale="wide"),
    "interval null": of_sleep(null_interval=(-0.2, 0.2)),
    "equivalence": of_sleep(equivalence=(-3, 3)),
    "non-inferiority": of_sleep(equivalence=(-2.5, np.inf), paired=True),
    "unequal": of_sleep(variances="unequal"),
    "informed": of_sleep(prior_location=-0.5, scale=0.3, prior_df=3),
    "replication": of_sleep(original=(-2.2, 20, 20)),
    "robust": of_sleep(errors="robust"),
    "classical": of_sleep(errors="classical"),
    "a frame": later(crossbf.ttest, teeth, "len", group="supp"),
    "a frame of pairs": later(crossbf.ttest, r_data("sleep"), "extra", group="group", subject="ID"),
    "a slip": later(crossbf.ttest, lambda: with_slip(teeth(), "len"), "len", group="supp"),
    "several": later(crossbf.ttest, trial, ["before", "after"], group="arm"),
    "published": lambda: crossbf.ttest_from_t(2.5, 20, 24),
    "published, one-sided": lambda: crossbf.ttest_from_t(2.5, 20, alternative="less"),
    "unequal and one-sided": of_sleep(variances="unequal", alternative="less"),
    "a slip in pairs": lambda: crossbf.ttest(
        np.append(sleep()[0][:-1], 90), sleep()[1], paired=True
    ),
    "published arrays": lambda: crossbf.ttest_from_t([2.5, 3], [20, 40], [24, None]).to_frame(),
    "summaries": lambda: crossbf.ttest_from_summary([5.1, 4.2], [1.2, 1.3], [20, 24]),
    "unequal summaries": lambda: crossbf.ttest_from_summary([7, 4.2], [4, 1], [10, 60]),
    "by scale": then(of_sleep(), "plot", "prior_scale"),
    "by size": then(of_sleep(paired=True), "plot", "sequential"),
}

one_way, two_way = (
    anova(plants, "weight", between="group"),
    anova(teeth, "len", between=["supp", "dose"]),
)
slipped = anova(lambda: with_slip(teeth(), "len"), "len", between=["supp", "dose"])
unbalanced, mixed = anova(cars, "mpg", between=["cyl", "am"]), of_design((2,), (3,), n=10)
ancova = anova(trial, "after", between="arm", covariates=["before", "age"])
items = anova(with_items, "y", within="c", subject="s", item="i")
unequal = anova(sprays, "count", between="spray", variances="unequal")
ANOVAS = {
    "one way": one_way,
    "two way": two_way,
    "a slip": slipped,
    "unbalanced": unbalanced,
    "mixed": mixed,
    "ancova": ancova,
    "items": items,
    "unequal": unequal,
    "classical": anova(sprays, "count", between="spray", errors="classical"),
    "robust": anova(breaks, "breaks", between=["wool", "tension"], errors="robust"),
    "random": anova(plants, "weight", between="group", effects="random"),
    "random factors": anova(breaks, "breaks", between=["wool", "tension"], effects="random"),
    "scales": anova(
        teeth, "len", between=["supp", "dose"], scale={"supp": "wide", "supp:dose": 0.2}
    ),
    "levels": anova(teeth, "len", between="supp", levels={"supp": ["OJ", "VC"]}),
    "unequal groups": anova(r_data("chickwts"), "weight", between="feed"),
    "three factors": anova(r_data("npk"), "yield", between=["N", "P", "K"], independent=True),
    "shared proposal": of_design((2, 2, 2), n=6, keep=0.85),
    "within": of_design(within=(4,), n=12),
    "two within": of_design(within=(2, 2), n=12),
    "no slopes": of_design(within=(2, 2), n=8, slopes=False),
    "missing cells": of_design(within=(3,), n=16, keep=0.85),
    "missing cells, classical": of_design((2,), (3,), n=10, keep=0.9, errors="classical"),
    "complete subjects": of_design(within=(3,), n=16, keep=0.85, incomplete="drop"),
    "averaged trials": of_design(within=(2,), n=10, rows_a_cell=4),
    "kept trials": of_design(within=(2,), n=10, rows_a_cell=4, trials="keep"),
    "machines": anova(machines, "score", within="Machine", subject="Worker"),
    "covariates within": anova(
        ages, "y", between="B0", within="W0", subject="s", covariates=["age", "mood"]
    ),
    "several": anova(trial, ["before", "after", "sleep", "age"], between="arm"),
    "published": lambda: crossbf.anova_from_f(3, 10, 3),
    "inclusion": of_design((2, 2), (2,), n=5, keep=0.9, inclusion=True),
    "classical margins within": then(
        of_design(within=(3,), n=12, errors="classical"), "hypothesis", "-2 < W0[0] - W0[1] < 2"
    ),
    "post hoc of an ancova": then(ancova, "posthoc", "arm"),
    "by size, robust": then(slipped, "plot", "sequential"),
    "models": table(unbalanced, "models"),
    "covariates' tests": table(ancova, "covariates"),
    "means": then(two_way, "means", "supp", "dose"),
    "marginal means": then(unbalanced, "means", "am"),
    "adjusted means": then(ancova, "means", "arm"),
    "means with items": then(items, "means", "c"),
    "robust means": then(slipped, "means", "dose"),
    "an order": then(one_way, "hypothesis", "trt1 < ctrl < trt2"),
    "hypotheses": then(one_way, "hypotheses", ["trt1 = ctrl < trt2", "trt2 > (ctrl + trt1) / 2"]),
    "robust hypotheses": then(slipped, "hypotheses", ["OJ > VC", "OJ = VC"]),
    "unequal hypothesis": then(unequal, "hypothesis", "A > C"),
    "margins": then(one_way, "hypothesis", "-1 < ctrl - trt1 < 1"),
    "post hoc": then(two_way, "posthoc", "dose"),
    "robust post hoc": then(slipped, "posthoc", "dose"),
    "paired post hoc": then(mixed, "posthoc", "W0"),
    "post hoc with items": then(items, "posthoc", "c"),
    "simple effects": then(two_way, "simple_effects", "supp", by="dose"),
    "simple effects within": then(mixed, "simple_effects", "W0", by="B0"),
    "every follow-up": then(
        two_way,
        "summary",
        means="dose",
        hypotheses="OJ > VC",
        posthoc="dose",
        simple_effects={"supp": "dose"},
    ),
    "by scale": then(two_way, "plot", "prior_scale"),
    "by size": then(one_way, "plot", "sequential"),
    "robust by scale": then(slipped, "plot", "prior_scale"),
}

three = regression(attitude, "rating", ["complaints", "learning", "raises"])
moderation = regression(cars, "mpg", ["wt", "hp"], interactions="wt:hp", errors="classical")
REGRESSIONS = {
    "one predictor": regression(trial, "before", "sleep"),
    "three": three,
    "many": regression(cars, "mpg", ["disp", "hp", "drat", "wt", "qsec", "vs", "am"]),
    "held": regression(trial, "after", ["sleep", "age"], held="before"),
    "one beyond the held": regression(trial, "before", "sleep", held="age"),
    "beta-binomial": regression(trial, "before", ["sleep", "age"], model_prior="beta-binomial"),
    "wide": regression(trial, "before", ["sleep", "age"], scale="wide"),
    "robust": regression(trial, "before", ["sleep", "age"], errors="robust"),
    "a slip": regression(lambda: with_slip(trial(), "before"), "before", ["sleep", "age"]),
    "missing values": regression(r_data("airquality"), "Ozone", ["Wind", "Temp"], independent=True),
    "subjects' means": regression(chicks, "weight", "Time", subject="Chick", continuous="Time"),
    "moderation": moderation,
    "robust moderation": regression(
        cars, "mpg", ["wt", "hp"], interactions="wt:hp", errors="robust"
    ),
    "a curve": regression(r_data("cars"), "dist", "speed", interactions="speed:speed"),
    "published": lambda: crossbf.regression_from_r2(0.2, 80, 3),
    "published arrays": lambda: crossbf.regression_from_r2([0.1, 0.2], 80, 3).tests,
    "frame": then(three, "to_frame"),
    "frame of a moderation": then(moderation, "to_frame"),
    "by scale": then(three, "plot", "prior_scale"),
    "by size": then(three, "plot", "sequential"),
    "moderation by scale": then(moderation, "plot", "prior_scale"),
}

factors = glm(teeth, "len ~ supp * factor(dose)")
growth = glm(reactions, "Reaction ~ Days + (Days | Subject)")
counts = glm(breaks, "breaks ~ wool + tension", family="poisson")
herds = glm(
    r_data("cbpp", "lme4"),
    "incidence ~ factor(period) + (1 | herd)",
    out_of="size",
    errors="classical",
)
FORMULAS = {
    "factors": factors,
    "growth": growth,
    "counts": counts,
    "herds": herds,
    "a slope and a factor": glm(trial, "after ~ arm * before"),
    "a slip": glm(lambda: with_slip(teeth(), "len"), "len ~ supp + factor(dose)"),
    "omitted slope": glm(reactions, "Reaction ~ Days + (1 | Subject)"),
    "uncorrelated": glm(machines, "score ~ Machine + (Machine || Worker)", errors="classical"),
    "as an anova": glm(
        lambda: simulated((2,), (3,), n=10)[0], "y ~ factor(B0) * factor(W0) + (1 | s)"
    ),
    "crossed": glm(with_items, "y ~ factor(c) + (1 | s) + (1 | i)"),
    "nested": glm(
        r_data("Oats", "nlme"), "yield ~ nitro + (1 | Block / Variety)", errors="classical"
    ),
    "a normal prior": glm(trial, "after ~ arm + before", priors={"arm[drug]": "normal(3, 2) > 0"}),
    "scales": glm(trial, "after ~ arm + before", scale={"arm": "wide"}, drop="arm + before"),
    "logistic": glm(cars, "am ~ wt"),
    "negative binomial": glm(
        sprays, "count ~ spray", family="negative_binomial", errors="classical"
    ),
    "ordinal": glm(cars, "gear ~ mpg", family="ordinal"),
    "robust": glm(trial, "after ~ arm + before", errors="robust"),
    "two slopes": glm(trial, "before ~ sleep * age"),
    "robust means": then(glm(teeth, "len ~ supp * factor(dose)", errors="robust"), "means", "dose"),
    "an order in a mixed model": then(
        glm(machines, "score ~ Machine + (1 | Worker)", errors="classical"),
        "hypothesis",
        "A < B < C",
    ),
    "drop": then(growth, "drop", "(Days | Subject)"),
    "means": then(factors, "means", "supp"),
    "means of counts": then(counts, "means", "tension"),
    "hypotheses": then(factors, "hypotheses", ["OJ > VC", "OJ = VC"]),
    "post hoc": then(counts, "posthoc", "tension"),
    "simple effects": then(factors, "simple_effects", "supp", by="dose"),
    "by scale": then(factors, "plot", "prior_scale"),
}

well, studies = [[30, 10], [15, 25]], {"t": [2.1, 0.4, 1.7], "n1": [20, 30, 40], "n2": [20, 30, 40]}
measures = ["sleep", "age", "before"]
OTHERS = {
    "correlation": lambda: crossbf.correlation(trial()["sleep"], trial()["before"]),
    "negative correlation": lambda: crossbf.correlation(
        cars()["wt"], cars()["qsec"], alternative="less"
    ),
    "robust correlation": lambda: crossbf.correlation(
        cars()["hp"], cars()["carb"], errors="robust"
    ),
    "published correlation": lambda: crossbf.correlation_from_r(0.3, 50),
    "correlations": later(crossbf.correlations, trial, measures),
    "partial correlation": later(crossbf.correlations, trial, measures[1:], controls="sleep"),
    "kendall": later(crossbf.correlations, trial, measures, method="kendall"),
    "proportion": lambda: crossbf.proportion(19, 20),
    "one-sided proportion": lambda: crossbf.proportion(30, 80, p=0.25, alternative="greater"),
    "proportions": lambda: crossbf.proportion([5, 19], 20).tests,
    **{
        f"table, {fixed} fixed": partial(crossbf.contingency, well, fixed=fixed)
        for fixed in ("rows", "total", "none", "both")
    },
    "one-sided table": lambda: crossbf.contingency(well, alternative="greater"),
    "rare events": lambda: crossbf.contingency([[34, 14966], [11, 14989]]),
    "table of cases": later(crossbf.contingency, cars, rows="cyl", columns="am", independent=True),
    "meta-analysis": lambda: crossbf.meta_analysis(
        effects=[0.3, 0.1, 0.5], errors=[0.1, 0.2, 0.15]
    ),
    "meta-analysis of t": lambda: crossbf.meta_analysis(**studies),
    "fixed effect": lambda: crossbf.meta_analysis(**studies, pooling="fixed"),
    "plan": lambda: crossbf.plan([0.5, 0], n=50).to_frame(),
    "plan of a correlation": lambda: crossbf.plan(correlation=0.3, power=0.8).to_frame(),
}

CORPUS = {
    "ttest": TTESTS,
    "anova": ANOVAS,
    "regression": REGRESSIONS,
    "formula": FORMULAS,
    "others": OTHERS,
}
