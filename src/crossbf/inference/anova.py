"""Bayesian ANOVA with default priors.

References
----------
Rouder, Morey, Speckman and Province (2012). Journal of Mathematical Psychology 56, 356-374.
van den Bergh, Wagenmakers and Aust (2023). Advances in Methods and Practices in Psychological
Science 6(2).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from crossbf.errors import InputError
from crossbf.inference import balanced
from crossbf.inference.checks import finite_number, whole_number
from crossbf.inference.comparison import Comparison
from crossbf.inference.design import Design, make_design
from crossbf.inference.evidence import TOLERANCE, log_evidence
from crossbf.inference.priors import ANOVA_SCALES, resolve_scale
from crossbf.inference.records import BayesFactor
from crossbf.inference.terms import NULL_NAME, Model, Term, marginal_models, model_name, term_name


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(BayesFactor):
    """The full model against the null, with tables of all `models` and `effects`."""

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

    def _lines(self) -> list[str]:
        lines = [*super()._lines(), self.prior, f"n = {self.n_used}, {self.n_dropped} dropped"]
        if len(self.comparison.models) > 2:
            best = self.models[["model", "against", "log_bf10", "error", "probability"]].head(10)
            for table in (best, self.effects):
                lines += ["", table.to_string(index=False, float_format="{:.4g}".format)]
        return lines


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
    )
    return anova_design(design)


def anova_design(design: Design, tolerance: float = TOLERANCE) -> AnovaResult:
    models = marginal_models(design.terms)
    return _result(
        Comparison(models, *log_evidence(design, models, tolerance)),
        scales=design.scales,
        subject_terms=design.subject_terms,
        n_used=design.n,
        n_dropped=design.n_dropped,
    )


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
    return _result(comparison, scales={term: number}, n_used=table.n)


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
