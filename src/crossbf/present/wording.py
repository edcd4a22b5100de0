"""Results as sentences."""

import re

from crossbf.records import evidence_strength, format_bf, inconclusive

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a label cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def error_in_words(error: float) -> str:
    """An error on the log scale is a relative error of the Bayes factor."""
    return "below 0.0001%" if error < 1e-6 else f"{float(f'{100 * error:.2g}'):g}%"


def both_factors(log_bf10: float) -> str:
    return f"BF10 = {format_bf(log_bf10)}, BF01 = {format_bf(-log_bf10)}"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}"


def evidence_for(log_bf10: float, model: str, against: str) -> str:
    winner, loser = (model, against) if log_bf10 >= 0 else (against, model)
    return f"{evidence_strength(log_bf10)} evidence for {winner} over {loser}"


def paper_sentence(
    method: str, evidence: str, log_bf10: float, error: float, rest: str = ""
) -> str:
    """`method` names the analysis and its prior, and `rest` adds the estimate."""
    return (
        f"{method} gave {evidence}, {both_factors(log_bf10)} "
        f"(numerical error {error_in_words(error)}){rest}."
    )


def median_clause(name: str, estimate: object) -> str:
    return "" if estimate is None else f"; the posterior median of {name} was {estimate}"


def evidence_that(log_bf10: float, effect: str, claims: tuple[str, str], other_side: float) -> str:
    """`claims` are what M1 and M0 say that the effect is.

    A one-sided test can favour M0 just because the effect has the other sign. `other_side` is then
    that side's log Bayes factor against M0.
    """
    evidence = f"{evidence_strength(log_bf10)} evidence"
    if other_side > 0:
        claim = f"{effect} is {claims[0]}"
        return f"{evidence} against the claim that {claim}: the data point the other way"
    winner, loser = claims if log_bf10 >= 0 else claims[::-1]
    return f"{evidence} that {effect} is {winner} rather than {loser}"


def how_to_read(log_bf10: float, other_side: float) -> list[str]:
    if other_side > 0:
        return [
            "This is not evidence that there is no effect: one in the other direction predicts "
            f"the data {format_bf(other_side, 3)} times better than M0 does."
        ]
    return inconclusive(log_bf10)
