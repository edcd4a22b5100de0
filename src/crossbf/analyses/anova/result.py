"""The result of an ANOVA."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crossbf.analyses.anova.covariates import covariate_table, for_report
from crossbf.analyses.anova.estimates import Estimates
from crossbf.analyses.anova.observations import Observations
from crossbf.analyses.anova.passage import ETA_SQUARED, anova_words
from crossbf.engines.model_comparison import ModelEvidence
from crossbf.errors import InputError
from crossbf.model.effects import Effect, Effects, model_name, term_name
from crossbf.report import tables, wording
from crossbf.report.report import Report, Table
from crossbf.report.sizes import Size, UpToOne
from crossbf.report.tables import TextTable
from crossbf.results.linear import LinearResult, Words, how_to_read
from crossbf.results.variances import OfGroups

if TYPE_CHECKING:
    from crossbf.questions.follow_ups import Answers


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(OfGroups, LinearResult):
    """The evidence for each effect, in `tests` and `findings`, with follow-ups and JASP's tables.

    `terms` are the effects that were tested. `estimates` is None for a published F.
    """

    terms: Effects
    scales: Mapping[Effect, float]
    estimates: Estimates | None = field(default=None, compare=False)
    nuisance_priors: tuple[str, ...] = ()

    @property
    def observations(self) -> Observations | None:
        return self.estimates.seen if self.estimates else None

    @property
    def is_factorial(self) -> bool:
        return len(self.terms) > 1

    @property
    def all_models(self) -> ModelEvidence:
        """Every model that respects marginality. Several factors' are computed on first use."""
        seen = self.observations
        if seen and self.is_factorial:
            return seen.all_models
        return ModelEvidence(
            [(), self.terms], np.array([0, self.log_bf10]), np.array([0, self.error])
        )

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a model, the best first, as in JASP. Several factors' have classical errors."""
        return self.all_models.model_table()

    @property
    def effects(self) -> pd.DataFrame:
        """JASP's inclusion factors. Beside an interaction they can mislead: report `tests`."""
        return self.all_models.effect_table

    @property
    def claims(self) -> list[str]:
        of_one = "a main effect" if self.is_factorial else "an effect"
        return [
            wording.interaction(term) if len(term) > 1 else f"{of_one} of {term[0]}"
            for term in self.terms
        ]

    def words(self, answers: "Answers | None") -> Words:
        scales = {term: self.scales[term] for term in self.terms}
        paired_later = answers.questions.posthoc if answers else ()
        return anova_words(
            scales, self.estimates, self.n_used, self.nuisance_priors, self.variances, paired_later
        )

    @property
    def sizes(self) -> list[Size]:
        """Each effect's one difference or, where it has none, its share of the variance."""
        if (estimates := self.estimates) is None or not estimates.seen.has_estimates:
            return super().sizes
        each = ((term, estimates.stated.get(term, [])) for term in self.terms)
        return [
            of_term[0] if len(of_term) == 1 else UpToOne(ETA_SQUARED, *estimates.eta_squared[term])
            for term, of_term in each
        ]

    def excluding_null(self) -> list[str]:
        if self.estimates is None:
            return []
        null = float(self.estimates.seen.data.transform == "log")  # they are then ratios
        stated = self.estimates.stated
        return [
            test.effect
            for term, test in zip(self.terms, self.tested, strict=True)
            if any(not size.lower < null < size.upper for size in stated.get(term, ()))
        ]

    @property
    def report(self) -> Report:
        """It shows no intervals, which can be slow, and so needs no note on them."""
        return self.report_with(self.remarks)

    @property
    def tables(self) -> list[Table]:
        listed, seen = list(super().tables), self.observations
        if seen and seen.shows_covariates:
            listed.append(for_report(self.covariates))
        if seen and seen.slopes:
            listed.append(seen.slopes.for_report)

        def shown(table: Callable[[], TextTable]) -> Callable[[], list[TextTable]]:
            return lambda: [self.as_jasps(table())] if self.is_factorial else []

        if seen is None or seen.shows_inclusion:
            listed += [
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
        return listed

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


def make_result(
    terms: Effects,
    scales: Mapping[Effect, float],
    random_terms: Effects,
    n_levels: Mapping[str, int],
    remarks: Iterable[str],
    further_priors: Iterable[str] = (),
    **fields: Any,
) -> AnovaResult:
    """Make a result, with its prior in words and the remarks on how to read it."""
    log_bfs = {term: test.log_bf10 for term, test in zip(terms, fields["term_tests"], strict=True)}
    return AnovaResult(
        prior="; ".join([_describe_prior(scales, terms, random_terms), *further_priors]),
        remarks=(*remarks, *how_to_read(log_bfs, n_levels)),
        terms=terms,
        scales=scales,
        **fields,
    )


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
