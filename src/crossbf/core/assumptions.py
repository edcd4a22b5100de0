"""What every kind says about its assumptions: the key `errors`, and why a wider model was used."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from crossbf import apa
from crossbf.settings import Flag, Settings, key

MOST_ROWS_NAMED = 3
_MOST_TESTS_NAMED = 7


class Errors(Settings):
    """The key that chooses between the classical model and the wider one."""

    errors: Literal["auto", "classical", "robust"] = key(
        "auto",
        "auto keeps the classical model unless the data speak against it",
        Flag("auto|classical|robust"),
    )


class Assumption(NamedTuple):
    """An assumption that was weighed, with the log Bayes factor against it.

    `name` labels its row in a table. In a sentence it follows "the assumption of", unless `words`
    say the same in the terms of these data.
    """

    name: str
    log_bf: float
    kept: bool
    words: str = ""


def why_wider(
    assumptions: Sequence[Assumption],
    classical: Sequence[tuple[str, float]],
    discounted: Sequence[str] = (),
    n_unnamed: int = 0,
) -> apa.Remark:
    """Say which assumptions failed, how strongly, and what the classical test gives.

    Parameters
    ----------
    assumptions
        All that were weighed. If all were kept, the wider model was asked for.
    classical
        Each effect's name and log Bayes factor under the classical model.
    discounted
        The rows to which the wider model gives little weight, in words.
    n_unnamed
        The number of further such rows.
    """
    strongest: dict[str, Assumption] = {}  # of those that share their words
    for own in sorted(assumptions, key=lambda own: (own.kept, -own.log_bf)):
        strongest.setdefault(own.words or own.name, own)
    failed = [own for own in strongest.values() if not own.kept]
    reasons = []
    if refuted := [own for own in failed if own.log_bf > math.log(3)]:
        each = (f"{own.words or own.name} (by {_odds(own.log_bf)} to 1)" for own in refuted)
        reasons.append(f"spoke against the assumption of {' and that of '.join(each)}")
    if doubted := [own.words or own.name for own in failed if own not in refuted]:
        reasons.append(f"could not confirm the assumption of {apa.joined(doubted)}")
    sentences = ["These results come from a wider model than the classical one, as was asked."]
    if reasons:
        sentences = [f"The data {' and '.join(reasons)}, so these results come from a wider model."]
    if discounted:
        sentences.append(f"The wider model gave little weight to {_cases(discounted, n_unnamed)}.")
    sentences.append(f"The classical test gave {_factors(classical)}.")
    check = "Check those values for mistakes. " if discounted else ""
    return apa.Remark(sentences, f"{check}For the classical model, set errors to classical.")


def _cases(names: Sequence[str], n_unnamed: int) -> str:
    *first, last = names
    has_lists = any(" and " in name for name in names)
    named = f"{'; '.join(first)}; and {last}" if first and has_lists else apa.joined(names)
    return f"{len(names) + n_unnamed:,} cases, above all {named}" if n_unnamed else named


def _odds(log_bf: float) -> str:
    """Round as befits a weighing, which is only accurate to a few percent."""
    if log_bf > math.log(1000):
        return "over 1,000"
    return f"{float(f'{math.exp(log_bf):.2g}'):,g}"


def _factors(tests: Sequence[tuple[str, float]]) -> str:
    if len(tests) == 1:
        ((_, log_bf10),) = tests
        return apa.factor(log_bf10)
    named = [
        f"{apa.factor(log_bf10)} for {_in_a_paper(name)}"
        for name, log_bf10 in tests[:_MOST_TESTS_NAMED]
    ]
    if others := len(tests) - len(named):
        named.append(f"{others:,} more Bayes factors")
    return apa.joined(named)


def _in_a_paper(effect: str) -> str:
    """Write an interaction with its sign. A name that has a colon of its own is in backticks."""
    return effect if "`" in effect or ": " in effect else apa.crossed(effect.split(":"))
