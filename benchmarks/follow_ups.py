"""Follow-ups: a complete order of eight groups, and all those of a mixed design."""

import numpy as np
from measure import show, timed

# isort: split
from datasets import factorial, long

import crossbf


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


if __name__ == "__main__":
    show("The median of three runs", [order(" < "), order(" > "), mixed()])
