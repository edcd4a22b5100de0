"""The assumptions that were weighed, and the words for those that failed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from crossbf import apa
from crossbf.records import is_against

_MOST_TESTS_NAMED = 7


class Assumption(NamedTuple):
    """An assumption that was weighed, with the log Bayes factor against it.

    `name` labels its row in a table. In a sentence it follows "the assumption of", unless `words`
    say the same in the terms of these data.
    """

    name: str
    log_bf: float
    kept: bool
    words: str = ""


def against_assumptions(assumptions: Sequence[Assumption]) -> list[str]:
    """Return the sentences on the assumptions that failed, and how clearly, if any did."""
    strongest: dict[str, Assumption] = {}  # of those that share their words
    for assumption in sorted(assumptions, key=lambda assumption: -assumption.log_bf):
        if not assumption.kept:
            strongest.setdefault(assumption.words or assumption.name, assumption)
    clear = {words: each for words, each in strongest.items() if is_against(-each.log_bf)}
    refuted = [f"{words} (by {odds(each.log_bf)} to 1)" for words, each in clear.items()]
    doubtful = [words for words in strongest if words not in clear]
    return [
        f"The data {verb} the assumption of {' and that of '.join(named)}."
        for verb, named in (("spoke against", refuted), ("did not support", doubtful))
        if named
    ]


def odds(log_bf: float) -> str:
    """Round as befits a weighing, which is only approximate."""
    if log_bf > math.log(1000):
        return "over 1,000"
    return f"{float(f'{math.exp(log_bf):.2g}'):,g}"


def named_factors(effects: Sequence[str], log_bfs: Sequence[float], by_name: bool = False) -> str:
    """List Bayes factors with their effects' names. A single one has its name only if `by_name`."""
    if len(log_bfs) == 1 and not by_name:
        return apa.factor(log_bfs[0])
    pairs = zip(effects[:_MOST_TESTS_NAMED], log_bfs, strict=False)
    named = [f"{apa.factor(log_bf10)} for {_in_a_paper(name)}" for name, log_bf10 in pairs]
    if others := len(log_bfs) - len(named):
        named.append(f"{others:,} more Bayes factors")
    return apa.joined(named)


def _in_a_paper(effect: str) -> str:
    """Write an interaction with its sign. A name that has a colon of its own is in backticks."""
    if effect.startswith("overall: "):
        return effect.removeprefix("overall: ")
    return effect if "`" in effect or ": " in effect else apa.crossed(effect.split(":"))
