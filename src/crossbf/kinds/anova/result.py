"""The result of an ANOVA."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.errors import InputError
from crossbf.kinds.anova import passage as for_paper
from crossbf.kinds.anova.settings import Questions
from crossbf.kinds.variances import OfGroups, Outweighed
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.terms import NULL_NAME, Model, Term, model_name, term_name
from crossbf.numerics.arrays import saturating_exp
from crossbf.present import tables, wording
from crossbf.records import error_in_words, inconclusive

if TYPE_CHECKING:
    from crossbf.kinds.anova.analysis import Anova
    from crossbf.kinds.anova.follow_ups import FollowUps, Hypothesis

_MATCHED = (
    "Each inclusion BF compares the models that have the effect with the same models without it "
    "(matched models)."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(OfGroups):
    """Tables of all `effects` and `models`. `log_bf10` is the full model's against the null.

    With several factors that says only whether anything matters: `findings` has a line an effect.
    """

    comparison: Comparison
    scales: Mapping[Term, float]

    @cached_property
    def models(self) -> pd.DataFrame:
        return self.comparison.model_table()

    @property
    def effects(self) -> pd.DataFrame:
        return self.comparison.effect_table

    @property
    def is_factorial(self) -> bool:
        return len(self.comparison.models) > 2

    @property
    def evidence(self) -> list[str]:
        """A clause an effect."""
        if not self.is_factorial:
            names = (f"the model with {self.model}", "the null model")
            return [wording.evidence_for(self.log_bf10, *names)]
        matched = zip(self.comparison.models[-1], self.effects["log_bf_matched"], strict=True)
        return [_for_effect(term, log_bf) for term, log_bf in matched]

    @property
    def findings(self) -> list[str]:
        return [wording.sentence(clause) + self.condition for clause in self.evidence]

    @property
    def tested(self) -> list[tuple[str, float, float]]:
        return tested(self.comparison)

    @property
    def basis(self) -> str | None:
        return _MATCHED if self.is_factorial else None

    @property
    def facts(self) -> dict[str, str]:
        error = error_in_words(self.effects["error_matched"].max())
        return {"Prior": self.prior, "Error": error} if self.is_factorial else super().facts

    @property
    def text_tables(self) -> list[tables.TextTable]:
        both = [tables.effect_table(self.effects), tables.model_table(self.models)]
        adjusted = self._anova and self._anova.design.covariates
        slopes = [for_paper.slope_table(self.slopes)] if adjusted else []
        return both * self.is_factorial + self.requested_tables + slopes

    @property
    def slopes(self) -> pd.DataFrame:
        """Each covariate's least-squares slope in each group, to judge if they are parallel."""
        if (slopes := self._follow_ups.anova.slopes) is None:
            raise InputError("Slopes need covariates.")
        return slopes.table

    @property
    def _anova(self) -> "Anova | None":
        return cast("Anova | None", self.analysis)

    @property
    def _follow_ups(self) -> "FollowUps":
        if self._anova is None:
            raise InputError("Follow-ups need the data themselves, not only an F.")
        return self._anova.follow_ups

    def means(self, *factors: str | Sequence[str]) -> pd.DataFrame:
        """A row a level, or a cell of several factors: the mean's median and 95% interval."""
        return self._follow_ups.means(
            [name for given in factors for name in np.ravel(given).tolist()]
        )

    def hypothesis(self, text: str) -> "Hypothesis":
        """The evidence for an order, an equality, a contrast, or several joined by commas."""
        return self._follow_ups.hypothesis(text)

    def hypotheses(self, texts: Sequence[str]) -> pd.DataFrame:
        """A row a hypothesis, with its posterior probability among them."""
        asked = Questions.checked({"hypotheses": texts}).hypotheses
        return self._follow_ups.hypotheses(asked or [""])

    def posthoc(self, factor: str) -> pd.DataFrame:
        """A row a pair of levels: its test, Westfall's prior odds, and `a` minus `b`."""
        return self._follow_ups.posthoc(factor)

    def simple_effects(self, factor: str, by: str) -> pd.DataFrame:
        """A row a level of `by`: the evidence for `factor` there."""
        return self._follow_ups.simple_effects(factor, by)

    @cached_property
    def answers(self) -> for_paper.Answers:
        """The follow-ups that the settings ask for."""
        anova = self._anova
        return anova.follow_ups.tables(anova.options) if anova and anova.options.asked else {}

    def answer(self, name: str) -> pd.DataFrame:
        return pd.concat(self.answers[name], ignore_index=True).pipe(_labels_first)

    @property
    def requested_tables(self) -> list[tables.TextTable]:
        return list(
            for_paper.follow_up_tables(
                self.answers, bool(self._anova and self._anova.design.covariates)
            )
        )

    def passage(self) -> apa.Passage:
        return for_paper.passage(self, self._anova, self.answers)

    def summary(self, **follow_ups: Any) -> str:
        """The method and the results in words, with any `means`, `hypotheses`, `posthoc` and
        `simple_effects` that are given here as they would be in a config."""
        if not follow_ups:
            return super().summary()
        answers = self._follow_ups.tables(Questions.checked(follow_ups, "summary"))
        return str(for_paper.passage(self, self._anova, answers))

    def to_frame(self) -> pd.DataFrame:
        """A row an effect, with its inclusion factors across matched and across all models."""
        logs = self.effects
        factors = {
            f"bf_{over}": saturating_exp(logs[f"log_bf_{over}"])
            for over in ("matched", "inclusion")
        }
        return pd.DataFrame({"effect": logs["effect"], **factors}).join(logs.drop(columns="effect"))

    def as_json(self) -> dict[str, Any]:
        every = {"models": self.models, "effects": self.effects}
        every |= {name: self.answer(name) for name in self.answers}
        if self._anova and self._anova.design.covariates:
            every["slopes"] = self.slopes
        return super().as_json() | {name: table.to_dict("records") for name, table in every.items()}

    def _lines(self) -> list[str]:
        return [
            *([*self.findings, _MATCHED] if self.is_factorial else super()._lines()),
            self.prior,
        ]


@dataclass(frozen=True, repr=False, kw_only=True)
class OutweighedAnova(Outweighed, AnovaResult):
    @property
    def _anova(self) -> "Anova | None":
        return self.unequal.analysis


def tested(comparison: Comparison) -> list[tuple[str, float, float]]:
    table = comparison.effect_table[["effect", "log_bf_matched", "error_matched"]]
    return [(f"an effect of {name}", value, error) for name, value, error in table.values]


def _labels_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[sorted(table, key=lambda name: pd.api.types.is_numeric_dtype(table[name]))]


def make_result(
    comparison: Comparison,
    scales: Mapping[Term, float],
    random_terms: Model,
    n_levels: Mapping[str, int],
    remarks: Iterable[str],
    further_priors: Iterable[str] = (),
    **counts: Any,
) -> AnovaResult:
    log_bf10, error = comparison.against(0)
    return AnovaResult(
        log_bf10=float(log_bf10[-1]),
        error=float(error[-1]),
        model=model_name(comparison.models[-1]),
        against=NULL_NAME,
        prior="; ".join(
            [_describe_prior(scales, comparison.models[-1], random_terms), *further_priors]
        ),
        remarks=(*remarks, *_how_to_read(comparison, n_levels)),
        comparison=comparison,
        scales=scales,
        **counts,
    )


def _for_effect(term: Term, log_bf: float) -> str:
    effect = f"{'a main effect of' if len(term) == 1 else 'the interaction'} {term_name(term)}"
    return f"{wording.evidence_about(log_bf, effect)}: inclusion BF = {wording.either_way(log_bf)}"


def _how_to_read(comparison: Comparison, sizes: Mapping[str, int]) -> list[str]:
    """Remarks against the claims that an ANOVA is most often stretched to."""
    matched = comparison.effect_table["log_bf_matched"]
    supported = [t for t, v in zip(comparison.models[-1], matched, strict=True) if v >= math.log(3)]
    remarks = inconclusive(*matched)
    if many := [t[0] for t in supported if len(t) == 1 and sizes[t[0]] > 2]:
        remarks.append(
            f"Evidence for an effect of {' or of '.join(many)} says only that its levels are not "
            "all equal: not which of them differ, or in which direction. For that, see posthoc "
            "and hypotheses."
        )
    if crossed := dict.fromkeys(name for term in supported if len(term) > 1 for name in term):
        remarks.append(
            f"With an interaction, the main effects of {' and '.join(crossed)} are only averages. "
            "One need not hold at each level of the other factor, and evidence against one does "
            "not mean that its factor does not matter."
        )
    return remarks


def _describe_prior(scales: Mapping[Term, float], tested: Model, random: Model) -> str:
    def words(terms: Model) -> str:
        return _scales_in_words({term: scales[term] for term in terms})

    text = f"Cauchy priors on standardised effects, {words(tested)}"
    if random:
        text += f"; random effects of {model_name(random)} in every model, {words(random)}"
    return text


def _scales_in_words(scales: Mapping[Term, float]) -> str:
    if len(values := set(scales.values())) == 1:
        return f"scale {values.pop():.3g}"
    return "scales " + ", ".join(f"{s:.3g} for {term_name(term)}" for term, s in scales.items())
