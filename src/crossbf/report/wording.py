"""Results as sentences."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crossbf import apa
from crossbf.data.descriptives import Groups, Sample, named_level
from crossbf.data.transforms import TRANSFORMS
from crossbf.records import evidence_strength, format_bf, inconclusive, is_conclusive

NORMAL_PRIORS = (
    "Models with normal errors had a flat prior on any intercept, and the prior 1/\u03c3 on the "
    "residual SD \u03c3."
)
EACH_TERM = "Each term was tested by comparing the full model with the same model without it."
USUAL_VALUES = "Simple slopes were taken at a continuous moderator's mean, and one SD to each side."
CONTRASTS = "Factors had orthonormal sum-to-zero contrasts."
STANDARDISED = "Numeric predictors were centred and standardised."
EACH_EFFECT = "Each BF10 compares the full model with the same model without that one effect."
NOT_RULED_OUT = (
    "The 95% interval reaches beyond the margins. So the data speak against the large differences "
    "that the prior expects there, and do not rule out one that is just beyond a margin."
)
UNEQUAL = ", with unequal variances"
MAX_GROUPS_IN_A_SENTENCE, _MOST_CLAIMS_NAMED = 9, 6
# What a response is called when no column names it.
_UNNAMED = ("response", "value")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a label cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def both_factors(log_bf10: float) -> str:
    """State BF10 and BF01."""
    return f"BF10 = {format_bf(log_bf10)}, BF01 = {format_bf(-log_bf10)}"


def either_way(log_bf: float) -> str:
    """State a Bayes factor, with its inverse if it is below 1."""
    return format_bf(log_bf) + (f" (1/{format_bf(-log_bf)})" if log_bf < 0 else "")


def percent(chance: float) -> str:
    """Word a probability as a percentage, without claiming that it is 0 or 1."""
    if chance < 0.001:
        return "under 0.1%"
    return "over 99.9%" if chance > 0.999 else f"{chance:.1%}"


def observed_share(share: float) -> str:
    """Word a share that was counted, without rounding a few cases to none or to all."""
    nearest = min(share, 1 - share) or 1
    return f"{share:.{max(math.ceil(-math.log10(200 * nearest)), 1)}%}"


def sentence(clause: str) -> str:
    """Give a clause its capital letter."""
    return f"{clause[0].upper()}{clause[1:]}"


def conclusion(log_bf10: float) -> tuple[str, bool]:
    """The word for the evidence, and its side. Inconclusive evidence has none, however it leans."""
    return evidence_strength(log_bf10), is_conclusive(log_bf10) and log_bf10 > 0


def for_or_against(log_bf10: float) -> str:
    """Word the evidence for a table's cell, such as "strong, against"."""
    if not is_conclusive(log_bf10):
        return evidence_strength(log_bf10)
    return f"{evidence_strength(log_bf10)}, {'for' if log_bf10 > 0 else 'against'}"


def evidence_for(log_bf10: float, model: str, against: str) -> str:
    """Word the evidence for the better of two models."""
    if not is_conclusive(log_bf10):
        return f"inconclusive evidence between {model} and {against}"
    winner, loser = (model, against) if log_bf10 >= 0 else (against, model)
    return f"{evidence_strength(log_bf10)} evidence for {winner} over {loser}"


def evidence_about(log_bf: float, effect: str) -> str:
    """Word the evidence for or against an effect."""
    if not is_conclusive(log_bf):
        return f"inconclusive evidence about {effect}"
    return f"{evidence_strength(log_bf)} evidence {'for' if log_bf >= 0 else 'against'} {effect}"


def interaction(names: Sequence[str]) -> str:
    """Name the interaction of these factors or numbers."""
    return f"the {apa.crossed(names)} interaction"


def scales(of_terms: Mapping[tuple[str, ...], float]) -> str:
    """State the terms' prior scales. If they all have one, it needs no names."""
    by_scale: dict[str, list[str]] = {}
    for term, scale in of_terms.items():
        by_scale.setdefault(f"{scale:.3g}", []).append(apa.crossed(term))
    if len(by_scale) == 1:
        return f"scale {next(iter(by_scale))}"
    each = (f"{scale} for {apa.joined(names)}" for scale, names in by_scale.items())
    return f"scale {'; '.join(each)}"


def wider_estimates(of_terms: Mapping[tuple[str, ...], float]) -> list[str]:
    """Return the sentence on the terms whose estimates had these wider scales, if any had."""
    each = [f"{scale:.3g} for {apa.crossed(term)}" for term, scale in of_terms.items()]
    why = "Because individual differences were large, estimates came from wider priors than the"
    return [f"{why} tests had, with scale {apa.joined(each)}."] if each else []


def there_was(response: str) -> str:
    """Open a finding, with the response that it is about if that has a name of its own."""
    return "There was" if response in _UNNAMED else f"For {response}, there was"


def of_response(noun: str, response: str) -> str:
    """Say what a noun such as "means" is of, if the response has a name of its own."""
    return noun if response in _UNNAMED else f"{noun} of {response}"


def named_levels(factor: str, levels: Sequence[str]) -> list[str]:
    """Put the factor's name before levels that are numbers, as "1 minus 2" reads as arithmetic."""
    return [named_level(factor, level) for level in levels]


def unrestricted(clause: str, is_restricted: object) -> str:
    """Make a sentence of an estimate. If the test was one-sided, say that the estimate is not."""
    return f"Without the test's restriction, {clause}." if is_restricted else f"{sentence(clause)}."


def left_out(n_rows: int) -> list[str]:
    """Return the sentence on the rows that were left out, if any were."""
    if n_rows == 0:
        return []
    rows = "1 row" if n_rows == 1 else f"{n_rows:,} rows"
    return [f"We left out {rows} that had a missing value."]


def describe_sample(sample: Sample) -> list[str]:
    """Say how many subjects were analysed, how many were lost, and what the others lacked."""
    size = f"The sample had N = {sample.used:,} {sample.noun}."
    if sample.lost:
        size = (
            f"Of {sample.used + sample.lost:,} {sample.noun}, we left out {sample.lost:,} for "
            f"missing values, so that N = {sample.used:,}."
        )
    if not sample.gaps:
        return [size]
    were = "was" if sample.gaps == 1 else "were"
    return [size, f"Of their measurements, {sample.gaps:,} {were} missing."]


def describe_groups(groups: Groups) -> list[str]:
    """Return a sentence with each group's mean and SD, or one that points to their table."""
    if len(groups.table) > MAX_GROUPS_IN_A_SENTENCE:
        return ["The table of descriptive statistics gives the observed values."]
    parts, back = [], TRANSFORMS.get(groups.transform or "")
    table = replace(groups, values=back.inverse(groups.values)).table if back else groups.described
    for row, analysed in zip(table.itertuples(), groups.table["mean"], strict=True):
        numbers = [f"M = {apa.number(row.mean, row.sd)}"]
        if row.n > 1:
            numbers.append(f"SD = {apa.number(row.sd, row.sd)}")
        if groups.unranked is not None:
            median, q1, q3 = (apa.number(q, row.q3 - row.q1) for q in (row.median, row.q1, row.q3))
            numbers = [f"Mdn = {median}", f"quartiles {q1} and {q3}"]
        if back:
            numbers.append(f"{back.mean} = {apa.number(back.inverse(analysed), row.sd)}")
        parts.append(f"{groups.in_words(row.Index)} ({', '.join(numbers)}, n = {row.n:,})")
    units = ", in the original units," if back else ""
    return [f"The observed values{units} were as follows: {'; '.join(parts)}."]


def evidence_that(
    log_bf10: float,
    effect: str,
    claims: tuple[str, str],
    other_side: float,
    where: str = "the other way",
) -> str:
    """Word the evidence about an effect. `claims` are what M1 and M0 say that it is.

    A one-sided test can favour M0 just because the effect has the other sign. `other_side` is then
    that side's log Bayes factor against M0.
    """
    evidence = f"{evidence_strength(log_bf10)} evidence"
    null = claims[1].removeprefix("equal to ").rstrip(",")
    if claims[0] in ("nonzero", f"different from {null}"):  # each is just the other's opposite
        if not is_conclusive(log_bf10):
            return f"{evidence} on whether {effect} differs from {null}"
        return f"{evidence} that {effect} {'differs from' if log_bf10 > 0 else 'is'} {null}"
    if not is_conclusive(log_bf10):
        return f"{evidence} on whether {effect} is {claims[0]} or {null}"
    if other_side > 0:
        claim = f"{effect} is {claims[0].rstrip(',')}"
        return f"{evidence} against the claim that {claim}: the data point {where}"
    winner, loser = claims if log_bf10 >= 0 else claims[::-1]
    return f"{evidence} that {effect} is {winner} rather than {loser.rstrip(',')}"


def not_as_expected(claims: Sequence[str], how: str) -> str:
    """Explain evidence against effects whose intervals leave out "no effect". One needs no name."""
    named = list(claims[:_MOST_CLAIMS_NAMED])
    if others := len(claims) - len(named):
        named.append(f"{others:,} more")
    which = f"For {apa.joined(named)}, the" if named else "The"
    return (
        f"{which} interval excludes the null value. So the Bayes factor shows that the effect is "
        f"{how} than the prior expects, and not that there is none."
    )


def how_to_read(
    log_bf10: float, other_side: float, rival: str = "in the other direction"
) -> list[str]:
    """Return any remark that keeps a result from being read as evidence for no effect."""
    if other_side > 0:
        return [
            f"This is not evidence that there is no effect: one {rival} predicts "
            f"the data {format_bf(other_side, 3)} times better than the null hypothesis does."
        ]
    return inconclusive(log_bf10)


def claims_of_margins(lower: float, upper: float) -> tuple[str, str]:
    """Word what M1 and M0 say that a difference is, in a test of equivalence."""
    if math.isinf(upper):
        return f"below {lower:g}", f"above {lower:g}"
    if math.isinf(lower):
        return f"above {upper:g}", f"below {upper:g}"
    ends = f"{lower:g} and {upper:g}"
    return f"below {lower:g} or above {upper:g}", f"between {ends}"
