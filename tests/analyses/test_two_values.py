"""The stops at a response that has two values, or that holds frequencies."""

import shlex

import numpy as np
import pandas as pd
import pytest
from datasets import from_r

import crossbf
from crossbf import InputError

EVENTS = pd.DataFrame({"arm": ["drug"] * 10 + ["placebo"] * 100, "event": [1] * 2 + [0] * 108})
CELLS = pd.DataFrame(
    {"arm": ["drug"] * 2 + ["placebo"] * 2, "outcome": ["well", "ill"] * 2, "n": [30, 10, 15, 25]}
)
WIDE = pd.DataFrame({"drug": EVENTS["event"][:10], "placebo": pd.Series([0] * 100)})


def advised(message):
    return " ".join(message.split()).split("The analysis that fits is: ")[1]


@pytest.mark.parametrize(
    ("frame", "command", "log_bf10"),
    [  # The values are those of R's proportionBF and contingencyTableBF.
        (pd.DataFrame({"hit": [0] + [1] * 19}), "ttest --response hit --mu 0.5", 6.494805),
        (pd.DataFrame({"hit": [1] + [3] * 19}), "ttest --response hit --mu 2", 6.494805),
        (EVENTS, "ttest --response event --group arm", 2.588533),
        (EVENTS, "anova --response event --between arm", 2.588533),
        (WIDE, "ttest --wide", 2.588533),
        (CELLS, "ttest --response n --group arm", 4.404566),
    ],
)
def test_the_advised_command_runs_as_it_stands(cli, frame, command, log_bf10):
    frame.to_csv("my data.csv", index=False)
    test, *flags = command.split()
    _, *words = shlex.split(advised(cli([test, "my data.csv", *flags], 2)))
    assert cli([*words, "--json"])["log_bf10"] == pytest.approx(log_bf10, abs=1e-6)
    cli([test, "my data.csv", *flags, "--errors", "classical"])


@pytest.mark.parametrize(
    ("command", "formula"),
    [
        ("regression --predictors x z --interactions x:z", "hit ~ x + z + x:z"),
        (
            "anova --between group --within load --subject id",
            "hit ~ factor(group) * factor(load) + (factor(load) | id)",
        ),
        ("ttest --group group --subject id", "hit ~ factor(group) + (1 | id)"),
    ],
)
def test_a_larger_design_is_given_its_formula(cli, command, formula):
    rng, row = np.random.default_rng(0), np.arange(240)
    frame = pd.DataFrame({"id": row // 12, "group": row // 120, "load": row % 2})
    frame[["x", "z"]] = rng.normal(size=(240, 2))
    frame.assign(hit=rng.integers(0, 2, 240)).to_csv("trials.csv", index=False)
    test, *flags = command.split()
    message = cli([test, "trials.csv", "--response", "hit", *flags], 2)
    assert shlex.split(advised(message)) == ["crossbf", "glm", "trials.csv", formula]


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        ([[0] + [1] * 19], {"mu": 0.5}, "crossbf.proportion(19, 20, p=0.5)"),
        ([[1, 1, 0, 0], [1, 0, 0, 0, 0]], {}, "crossbf.contingency([[2, 2], [1, 4]])"),
        ([[1, 1, 1, 0, 0], [1, 0, 0, 0, 1]], {"paired": True}, "crossbf.proportion(2, 3), a test"),
    ],
)
def test_samples_in_python_are_given_their_call(samples, options, expected):
    with pytest.raises(InputError) as stop:
        crossbf.ttest(*samples, **options)
    assert expected in str(stop.value)


def test_counts_that_are_measurements_do_not_stop():
    assert crossbf.anova(from_r("InsectSprays"), "count", between="spray").log_bf10 > 10
