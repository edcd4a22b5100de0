"""Results as sentences."""

import math
import re

from crossbf.inference.effect_size import EffectSize
from crossbf.inference.records import evidence_strength, format_bf
from crossbf.inference.terms import NULL_NAME

ROUTE_NAMES = {
    "exact": "Exact integral",
    "bridge": "Bridge sampling (Stan)",
    "savage_dickey": "Savage-Dickey ratio (Stan)",
    "bayesfactor": "BayesFactor (R)",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a label cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def error_in_words(error: float) -> str:
    """An error on the log scale is a relative error of the Bayes factor."""
    return "below 0.0001%" if error < 1e-6 else f"{float(f'{100 * error:.2g}'):g}%"


def both_factors(log_bf10: float) -> str:
    return f"BF10 = {format_bf(log_bf10)}, BF01 = {format_bf(-log_bf10)}"


def hypothesis(name: str, test: str) -> str:
    if test == "anova":
        return "the null model" if name == NULL_NAME else f"the model with {name}"
    return name


def evidence(log_bf10: float, model: str, against: str, test: str) -> str:
    if math.isnan(log_bf10):
        return "No reliable estimate"
    winner, loser = (model, against) if log_bf10 >= 0 else (against, model)
    strength = evidence_strength(log_bf10).capitalize()
    if test == "ttest":
        return f"{strength} evidence that {winner} rather than {loser.rpartition(' is ')[2]}"
    return f"{strength} evidence for {hypothesis(winner, test)} over {hypothesis(loser, test)}"


def paper_sentence(
    log_bf10: float, error: float, model: str, against: str, test: str, method: str, extra: str = ""
) -> str:
    """`method` names the analysis and its prior, and `extra` adds the effect size."""
    finding = evidence(log_bf10, model, against, test)
    return (
        f"{method} gave {finding[0].lower()}{finding[1:]}, {both_factors(log_bf10)} "
        f"(numerical error {error_in_words(error)}){extra}."
    )


def effect_size_clause(name: str, size: EffectSize | None) -> str:
    return "" if size is None else f"; the posterior median of {name} was {size}"


def effect_sentence(
    effect: str, log_inclusion: float, error: float, log_matched: float, size: EffectSize | None
) -> str:
    side = "for" if log_inclusion >= 0 else "against"
    return (
        f"There was {evidence_strength(log_inclusion)} evidence {side} including {effect}: "
        f"inclusion BF = {format_bf(log_inclusion)} for all models with it against all without "
        f"(numerical error {error_in_words(error)}), and {format_bf(log_matched)} across matched "
        f"models{effect_size_clause('its generalised eta squared', size)}."
    )
