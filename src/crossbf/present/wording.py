"""Results as sentences."""

import re

from crossbf.kinds.anova.result import effect_finding
from crossbf.models.effect_size import EffectSize
from crossbf.models.linear.terms import NULL_NAME, Term
from crossbf.records import evidence_strength, format_bf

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


def model_in_words(name: str) -> str:
    return "the null model" if name == NULL_NAME else f"the model with {name}"


def evidence(log_bf10: float, model: str, against: str) -> str:
    winner, loser = (model, against) if log_bf10 >= 0 else (against, model)
    return f"{evidence_strength(log_bf10).capitalize()} evidence for {winner} over {loser}"


def one_way_finding(log_bf10: float, model: str) -> str:
    return evidence(log_bf10, model_in_words(model), model_in_words(NULL_NAME))


def paper_sentence(
    log_bf10: float, error: float, finding: str, method: str, extra: str = ""
) -> str:
    """`method` names the analysis and its prior, and `extra` adds the effect size."""
    return (
        f"{method} gave {finding[0].lower()}{finding[1:]}, {both_factors(log_bf10)} "
        f"(numerical error {error_in_words(error)}){extra}."
    )


def effect_size_clause(name: str, size: object) -> str:
    return "" if size is None else f"; the posterior median of {name} was {size}"


def effect_sentence(term: Term, log_matched: float, error: float, size: EffectSize | None) -> str:
    finding = effect_finding(term, log_matched)
    return (
        f"There was {finding[0].lower()}{finding[1:]}, numerical error {error_in_words(error)}"
        f"{effect_size_clause('its generalised eta squared', size)}."
    )
