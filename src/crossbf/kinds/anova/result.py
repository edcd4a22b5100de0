"""The result of an ANOVA."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from crossbf import apa
from crossbf.core.follow_ups.result import WithFollowUps
from crossbf.core.result import Tested
from crossbf.core.variances import OfGroups
from crossbf.errors import InputError
from crossbf.kinds.anova.covariates import covariate_table, for_report
from crossbf.kinds.anova.differences import differences_of
from crossbf.kinds.anova.estimates import Estimates
from crossbf.kinds.anova.observations import Observations
from crossbf.kinds.anova.passage import ETA_SQUARED, Paragraphs
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.terms import NULL_NAME, Effect, Effects, model_name, term_name
from crossbf.present import tables, wording
from crossbf.present.report import Table
from crossbf.present.sizes import Size
from crossbf.present.tables import TextTable
from crossbf.records import inconclusive

if TYPE_CHECKING:
    from crossbf.core.follow_ups.asking import Answers


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(OfGroups, WithFollowUps):
    """The evidence for each effect, in `tests` and `findings`, with follow-ups and JASP's tables.

    `log_bf10` is the full model's against the null: with several factors, it says only whether
    anything matters. `evidence` has the models behind the tests. `estimates` is None for a
    published F.
    """

    evidence: ModelEvidence
    scales: Mapping[Effect, float]
    estimates: Estimates | None = field(default=None, compare=False)
    further_methods: tuple[str, ...] = ()

    @property
    def observations(self) -> Observations | None:
        return self.estimates.seen if self.estimates else None

    @property
    def terms(self) -> Effects:
        return self.evidence.models[-1]

    @property
    def is_factorial(self) -> bool:
        return len(self.terms) > 1

    @property
    def all_models(self) -> ModelEvidence:
        """Every model that respects marginality. Several factors' are computed on first use."""
        seen = self.observations
        return seen.all_models if seen and self.is_factorial else self.evidence

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a model, the best first, as in JASP. Several factors' have classical errors."""
        return self.all_models.model_table()

    @property
    def effects(self) -> pd.DataFrame:
        """JASP's inclusion factors. Beside an interaction they can mislead: report `tests`."""
        return self.all_models.effect_table

    @property
    def findings(self) -> list[str]:
        if self.is_factorial:
            tests = self.evidence.term_tests()
            clauses = [_for_effect(term, log_bf) for term, (log_bf, _) in tests.items()]
        else:
            clauses = [wording.evidence_about(self.log_bf10, f"an effect of {self.model}")]
        return self.with_asides(wording.sentence(clause) + self.condition for clause in clauses)

    @property
    def tested(self) -> list[Tested]:
        return tested(self.evidence)

    @property
    def sizes(self) -> list[Size]:
        """Each effect's one difference or, where it has none, its share of the variance."""
        if (found := self.estimates) is None or not found.seen.has_estimates:
            return super().sizes
        terms = list(self.evidence.term_tests())
        differences = differences_of(terms, found)
        each = ((term, differences.get(term, [])) for term in terms)
        return [
            own[0] if len(own) == 1 else Size(ETA_SQUARED, *found.eta_squared[term])
            for term, own in each
        ]

    @property
    def basis(self) -> str | None:
        return wording.EACH_EFFECT if self.is_factorial else None

    def show_tests(self) -> list[TextTable]:
        return [tables.effect_table(self.tests)] if self.is_factorial else []

    @property
    def tables(self) -> list[Table]:
        own, seen = list(super().tables), self.observations
        if seen and seen.shows_covariates:
            own.append(for_report(self.covariates))
        if seen and seen.slopes:
            own.append(seen.slopes.for_report)

        def shown(table: Callable[[], TextTable]) -> Callable[[], list[TextTable]]:
            return lambda: [self.as_jasps(table())] if self.is_factorial else []

        if seen is None or seen.shows_inclusion:
            own += [
                Table(
                    "effects",
                    "JASP's inclusion factors.",
                    lambda: self.effects,
                    shown(lambda: tables.inclusion_table(self.effects)),
                ),
                Table(
                    "models",
                    "Each model against the null and the best.",
                    lambda: self.models,
                    shown(lambda: tables.model_table(self.models)),
                ),
            ]
        return own

    @property
    def covariates(self) -> pd.DataFrame:
        """Each covariate's own Bayes factor: the full model against itself without that one."""
        if self.estimates is None or self.estimates.seen.design.covariates is None:
            raise InputError("This analysis has no covariates.")
        return covariate_table(self.estimates.covariate_tests)

    @property
    def slopes(self) -> pd.DataFrame:
        """Each covariate's least-squares slope in each group, to judge if they are parallel."""
        if self.observations is None or self.observations.slopes is None:
            raise InputError("Slopes need covariates.")
        return self.observations.slopes.table

    def main_passage(self, answers: "Answers | None") -> apa.Passage:
        paragraphs = Paragraphs(self.evidence, self.scales, self.estimates, self.n_used)
        method, cited = paragraphs.method(self.further_methods)
        on_variances = self.variances if self.has_unequal_variances else None
        paired_later = answers.questions.posthoc if answers else ()
        results = paragraphs.results(on_variances, paired_later, self.aside)
        error = self.tests["error"].max()
        return apa.Passage(method, [results], self.remarks, error, cited, paragraphs.sample())

    def to_frame(self) -> pd.DataFrame:
        """Return `tests`, which has a row an effect."""
        return self.tests


def tested(evidence: ModelEvidence) -> list[Tested]:
    """List each effect's test."""
    return [
        Tested(term_name(term), f"an effect of {term_name(term)}", log_bf10, error)
        for term, (log_bf10, error) in evidence.term_tests().items()
    ]


def make_result(
    evidence: ModelEvidence,
    scales: Mapping[Effect, float],
    random_terms: Effects,
    n_levels: Mapping[str, int],
    remarks: Iterable[str],
    further_priors: Iterable[str] = (),
    **fields: Any,
) -> AnovaResult:
    """Make a result, with its prior in words and the remarks on how to read it."""
    log_bf10, error = evidence.against(0)
    return AnovaResult(
        log_bf10=float(log_bf10[-1]),
        error=float(error[-1]),
        model=model_name(evidence.models[-1]),
        against=NULL_NAME,
        prior="; ".join(
            [_describe_prior(scales, evidence.models[-1], random_terms), *further_priors]
        ),
        remarks=(*remarks, *_how_to_read(evidence, n_levels)),
        evidence=evidence,
        scales=scales,
        **fields,
    )


def _for_effect(term: Effect, log_bf: float) -> str:
    effect = f"a main effect of {term[0]}" if len(term) == 1 else wording.interaction(term)
    return f"{wording.evidence_about(log_bf, effect)}: BF10 = {wording.either_way(log_bf)}"


def _how_to_read(evidence: ModelEvidence, sizes: Mapping[str, int]) -> list[str]:
    """Word remarks against the claims that an ANOVA is most often stretched to."""
    log_bfs = {term: log_bf for term, (log_bf, _) in evidence.term_tests().items()}
    supported = [term for term, log_bf in log_bfs.items() if log_bf >= math.log(3)]
    remarks = inconclusive(*log_bfs.values())
    if many := [t[0] for t in supported if len(t) == 1 and sizes[t[0]] > 2]:
        remarks.append(
            apa.Remark(
                fact="",
                advice=f"Evidence for an effect of {' or of '.join(many)} says only that its "
                "levels are not all equal: not which of them differ, or in which direction. For "
                "that, see posthoc and hypotheses.",
            )
        )
    if crossed := dict.fromkeys(name for term in supported if len(term) > 1 for name in term):
        remarks.append(
            apa.Remark(
                f"Since {apa.joined(crossed)} interact, their main effects are only averages.",
                "One need not hold at each level of the other factor, and evidence against one "
                "does not mean that its factor does not matter.",
            )
        )
    return remarks


def _describe_prior(scales: Mapping[Effect, float], tested: Effects, random: Effects) -> str:
    def words(terms: Effects) -> str:
        return _scales_in_words({term: scales[term] for term in terms})

    text = f"Cauchy priors on standardised effects, {words(tested)}"
    if random:
        text += f"; random effects of {model_name(random)} in every model, {words(random)}"
    return text


def _scales_in_words(scales: Mapping[Effect, float]) -> str:
    if len(values := set(scales.values())) == 1:
        return f"scale {values.pop():.3g}"
    return "scales " + ", ".join(f"{s:.3g} for {term_name(term)}" for term, s in scales.items())
