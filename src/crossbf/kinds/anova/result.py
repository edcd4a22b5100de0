"""Bayesian ANOVA with default priors.

References
----------
Rouder, Morey, Speckman and Province (2012). Journal of Mathematical Psychology 56, 356-374.
van den Bergh, Wagenmakers and Aust (2023). Advances in Methods and Practices in Psychological
Science 6(2).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from crossbf.errors import InputError
from crossbf.models.linear import balanced
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.design import Design, cell_codes, make_design
from crossbf.models.linear.evidence import TOLERANCE, log_evidence
from crossbf.models.linear.terms import (
    NULL_NAME,
    Model,
    Term,
    marginal_models,
    model_name,
    term_name,
)
from crossbf.models.priors import ANOVA_SCALES, resolve_scale
from crossbf.models.remarks import ignored_subjects, unequal_spreads
from crossbf.numerics.checks import finite_number, whole_number
from crossbf.records import BayesFactor, evidence_strength, format_bf, inconclusive

MATCHED = (
    "Each inclusion BF compares the models that have the effect with the same models without it "
    "(matched models)."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(BayesFactor):
    """Tables of all `effects` and `models`. `log_bf10` is the full model's against the null.

    With several factors that says only whether anything matters: `findings` has a line an effect.
    """

    comparison: Comparison
    scales: Mapping[Term, float]
    subject_terms: Model = ()
    n_used: int
    n_dropped: int = 0

    @cached_property
    def models(self) -> pd.DataFrame:
        return self.comparison.model_table()

    @cached_property
    def effects(self) -> pd.DataFrame:
        return self.comparison.effect_table()

    @property
    def prior(self) -> str:
        return describe_prior(self.scales, self.subject_terms)

    @property
    def is_factorial(self) -> bool:
        return len(self.comparison.models) > 2

    @property
    def findings(self) -> list[str]:
        matched = zip(self.comparison.models[-1], self.effects["log_bf_matched"], strict=True)
        return [effect_finding(term, log_bf) for term, log_bf in matched]

    def _lines(self) -> list[str]:
        about = [self.prior, f"n = {self.n_used} rows, {self.n_dropped} dropped"]
        if not self.is_factorial:
            return [*super()._lines(), *about]
        return [*self.findings, MATCHED, *about, "The tables are in .effects and .models."]


def effect_finding(term: Term, log_bf: float) -> str:
    side = "for" if log_bf >= 0 else "against"
    effect = "a main effect of" if len(term) == 1 else "the interaction"
    inverse = "" if log_bf >= 0 else f" (1/{format_bf(-log_bf)})"
    return (
        f"{evidence_strength(log_bf).capitalize()} evidence {side} {effect} {term_name(term)}: "
        f"inclusion BF = {format_bf(log_bf)}{inverse}"
    )


def _how_to_read(comparison: Comparison, sizes: Mapping[str, int]) -> list[str]:
    """Remarks against the claims that an ANOVA is most often stretched to."""
    matched = comparison.effect_table()["log_bf_matched"]
    supported = [t for t, v in zip(comparison.models[-1], matched, strict=True) if v >= math.log(3)]
    remarks = inconclusive(*matched)
    if many := [t[0] for t in supported if len(t) == 1 and sizes[t[0]] > 2]:
        remarks.append(
            f"Evidence for an effect of {' or of '.join(many)} says only that its levels are not "
            "all equal: not which of them differ, or in which direction."
        )
    if crossed := dict.fromkeys(name for term in supported if len(term) > 1 for name in term):
        remarks.append(
            f"With an interaction, the main effects of {' and '.join(crossed)} are only averages. "
            "One need not hold at each level of the other factor, and evidence against one does "
            "not mean that its factor does not matter."
        )
    return remarks


def describe_prior(scales: Mapping[Term, float], subject_terms: Model) -> str:
    tested = {term: scale for term, scale in scales.items() if term not in subject_terms}
    text = f"Cauchy priors on standardised effects, {_scales_in_words(tested)}"
    if subject_terms:
        shared = {term: scales[term] for term in subject_terms}
        text += f"; every model holds {model_name(subject_terms)}, {_scales_in_words(shared)}"
    return text


def _scales_in_words(scales: Mapping[Term, float]) -> str:
    if len(values := set(scales.values())) == 1:
        return f"scale {values.pop():.3g}"
    return "scales " + ", ".join(f"{s:.3g} for {term_name(term)}" for term, s in scales.items())


def anova(
    frame: pd.DataFrame,
    response: str,
    *,
    between: str | Sequence[str] = (),
    within: str | Sequence[str] = (),
    subject: str | None = None,
    effects: str = "fixed",
    scale: float | str | Mapping[str, float | str] | None = None,
    slopes: bool = True,
    trials: str = "average",
    levels: Mapping[str, Sequence[Any]] | None = None,
) -> AnovaResult:
    """Bayes factors for every model of up to five factors.

    Parameters
    ----------
    frame
        A long table. Rows without a response are dropped and counted.
    between, within, subject
        Column names. Within factors need `subject`.
    effects
        "fixed" (default scale 0.5) or "random" (default scale 1).
    scale
        A number, "medium", "wide" or "ultrawide", or a mapping from terms such as "A:B" to those.
    slopes
        Whether subjects may differ in their within effects. False gives the model of R's anovaBF.
    trials
        With several rows in a subject's cell, "average" analyses their means. "keep" analyses the
        rows, with default and named scales that refer to a cell's mean. `slopes=False` keeps both
        the rows and R's scales.
    levels
        The order of a factor's levels, such as {"time": ["pre", "post"]}.
    """
    design = make_design(
        frame,
        response,
        between=between,
        within=within,
        subject=subject,
        effects=effects,
        scale=scale,
        slopes=slopes,
        trials=trials,
        levels=levels,
    )
    result = anova_design(design)
    if subject is not None:
        return result
    used = frame[frame[response].notna()]
    factors = [between] if isinstance(between, str | int) else list(between)
    ignored = ignored_subjects(used.drop(columns=[response, *factors]), used[factors])
    return replace(result, remarks=(*ignored, *result.remarks))


def anova_design(design: Design, tolerance: float = TOLERANCE) -> AnovaResult:
    models = marginal_models(design.terms)
    comparison = Comparison(models, *log_evidence(design, models, tolerance))
    sizes = {factor.name: len(factor) for factor in design.factors}
    return _result(
        comparison,
        remarks=(*_about_the_data(design), *_how_to_read(comparison, sizes)),
        scales=design.scales,
        subject_terms=design.subject_terms,
        n_used=design.n_used,
        n_dropped=design.n_dropped,
    )


def _about_the_data(design: Design) -> list[str]:
    remarks = [design.on_trials] if design.on_trials else []
    if len(design.subject_terms) == 1 and design.within and design.counts.max() > 1:
        remarks.append(
            "Without slopes, all subjects are taken to have the very same effect. "
            "If they do not, trials make the evidence look far stronger than it is."
        )
    spreads = pd.Series(design.y).groupby(cell_codes(design.factors, design.n)).std()
    return remarks + unequal_spreads(design.unit * spreads)


def anova_from_f(
    f: float, n_per_group: int, groups: int, *, scale: float | str = "medium"
) -> AnovaResult:
    """The Bayes factor for a published F from a one-way design with equal groups."""
    if not 0 <= finite_number(f, "f") <= 1e30:
        raise InputError(f"f must be a number from 0 to 1e30; got {f!r}.")
    size = whole_number(n_per_group, "n_per_group", 2, 10**8)
    levels = whole_number(groups, "groups", 2, 10**6)
    term, number = ("group",), resolve_scale(scale, ANOVA_SCALES)
    source = balanced.Source(f * (levels - 1), levels - 1, size, number)
    table = balanced.AnovaTable(size * levels, levels * (size - 1), {term: source}, {None: (term,)})
    models = marginal_models((term,))
    comparison = Comparison(models, *balanced.log_evidence(table, models))
    remarks = tuple(_how_to_read(comparison, {"group": levels}))
    return _result(comparison, scales={term: number}, n_used=table.n, remarks=remarks)


def _result(comparison: Comparison, **fields: Any) -> AnovaResult:
    log_bf10, error = comparison.against(0)
    return AnovaResult(
        log_bf10=float(log_bf10[-1]),
        error=float(error[-1]),
        model=model_name(comparison.models[-1]),
        against=NULL_NAME,
        comparison=comparison,
        **fields,
    )
