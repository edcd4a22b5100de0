"""Follow-ups: how often they mislead, and how long they take.

The arguments choose among `orders`, `dropout` and `times`. Without any, all three run.
"""

import sys

import numpy as np
import pandas as pd
from measure import show, timed

# isort: split
from datasets import dropouts, factorial, from_r, long

import crossbf

# Each prediction, with the true means of its groups of 30. Equal means are shuffled labels.
PREDICTIONS = [
    ("g0 > g1", [0, 0]),
    ("g0 > g1 > g2", [0, 0, 0]),
    ("g0 > g2, g1 > g2", [0.8, 0, 0]),
    ("g0 > g1", [0.5, 0]),
    ("g0 > g1", [0.8, 0]),
    ("g0 > g1 > g2", [0.8, 0.4, 0]),
]


def confirmed(text: str, means: list[float], n_studies: int = 500) -> dict:
    rng, log_bfs = np.random.default_rng(1), []
    for _ in range(n_studies):
        frame = long(rng.normal(np.array(means)[:, None], 1, (len(means), 30)))
        hypothesis = crossbf.anova(frame, "y", between="g").hypothesis(text)
        log_bfs.append((hypothesis.log_bf_rival, hypothesis.log_bf_complement))
    rates = {
        f"{rival} > {threshold}": 100 * np.mean(values > np.log(threshold))
        for rival, values in zip(("verdict", "complement alone"), np.array(log_bfs).T, strict=True)
        for threshold in (3, 10)
    }
    return {"": text, "means": str(means)} | rates


def after_dropout(effect: float, n_studies: int = 100) -> list[dict]:
    """The arms' difference at the last visit, beside the t-test of those who were still there."""
    rng, rows = np.random.default_rng(1), []
    for _ in range(n_studies):
        frame = dropouts(rng, effect)
        result = crossbf.anova(frame, "y", between="arm", within="visit", subject="s")
        last = result.simple_effects("arm", by="visit").iloc[-1]
        rows.append(("simple effect", last["bf10"], *last[["median", "lower", "upper"]]))
        stayers = crossbf.ttest(frame[frame["visit"] == 3], "y", group="arm")
        rows.append(("those who stayed", stayers.bf10, *stayers.difference))
    table = pd.DataFrame(rows, columns=["test", "bf10", "median", "lower", "upper"])
    return [
        {
            "": test,
            "true difference": effect,
            "mean estimate": studies["median"].mean(),
            "covers": 100 * ((studies["lower"] < effect) & (effect < studies["upper"])).mean(),
            "BF10 > 3": 100 * (studies["bf10"] > 3).mean(),
            "BF10 > 10": 100 * (studies["bf10"] > 10).mean(),
        }
        for test, studies in table.groupby("test")
    ]


def order(sign: str) -> dict:
    groups = np.random.default_rng(1).normal(0.5 * np.arange(8)[:, None], 1, (8, 20))
    text = sign.join(f"g{i}" for i in range(8))
    seconds, found = timed(
        lambda: crossbf.anova(long(groups), "y", between="g").hypothesis(text), 3
    )
    error = max(found.error, found.error_complement)
    return {"": text, "CPU s": seconds, "log BF against full": found.log_bf_full, "error": error}


def mixed() -> dict:
    frame, roles = factorial(np.random.default_rng(1), between=(2,), within=(3,), n=30)
    change = "B0[{0}]:W0[2] - B0[{0}]:W0[0]".format
    asked = {
        "means": ["B0", "W0", "B0:W0"],
        "hypotheses": [
            "W0[0] < W0[1] < W0[2]",
            "W0[0] = W0[1] < W0[2]",
            f"{change(0)} > {change(1)}",
        ],
        "posthoc": ["B0", "W0"],
        "simple_effects": {"B0": "W0", "W0": "B0"},
    }
    seconds, _ = timed(lambda: crossbf.anova(frame, "y", **roles).summary(**asked), 3)
    return {"": "2 x 3 mixed, 60 subjects: every follow-up, and the paragraph", "CPU s": seconds}


def unequal_groups() -> dict:
    wide = from_r("OBrienKaiser", "carData").rename_axis("person").reset_index()
    frame = wide.melt(["person", "treatment", "gender"], wide.filter(like=".").columns)
    frame[["phase", "hour"]] = frame["variable"].str.split(".", expand=True)
    roles = {"between": ["treatment", "gender"], "within": ["phase", "hour"], "subject": "person"}
    asked = {"means": "treatment:phase", "posthoc": ["treatment", "phase", "hour"]}
    asked["simple_effects"] = {"treatment": "phase"}

    def analyse() -> float:
        result = crossbf.anova(frame, "value", **roles)
        result.summary(**asked)
        return result.tests["error"].max()

    seconds, error = timed(analyse, 3)
    return {
        "": "OBrienKaiser, with follow-ups and paragraph",
        "CPU s": seconds,
        "error": error,
    }


if __name__ == "__main__":
    parts = sys.argv[1:] or ["orders", "dropout", "times"]
    if "orders" in parts:
        show("Percent of 500 studies", [confirmed(*prediction) for prediction in PREDICTIONS])
    if "dropout" in parts:
        show("Percent of 100 trials", [*after_dropout(0.0), *after_dropout(0.6)])
    if "times" in parts:
        show("The median of three runs", [order(" < "), order(" > "), mixed(), unequal_groups()])
