"""An ANOVA's method and main results, for a paper."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from crossbf import apa
from crossbf.core import variances
from crossbf.data.descriptives import listed
from crossbf.kinds.anova import covariates
from crossbf.kinds.anova.differences import differences_of
from crossbf.kinds.anova.estimates import Estimates
from crossbf.kinds.anova.observations import Observations
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.design import Design
from crossbf.models.linear.terms import Effect, term_name
from crossbf.present import sizes, wording

ETA_SQUARED = "generalised η²"
_CITED = "Rouder et al., 2012"
_EACH_EFFECT = (
    "Each effect was tested by comparing the full model with the same model without that "
    "one term, so a main effect concerns the equally weighted marginal means."
)


@dataclass(frozen=True)
class Paragraphs:
    """Writes up the models' `evidence`. A published F of `n_used` subjects has no `estimates`."""

    evidence: ModelEvidence
    scales: Mapping[Effect, float]
    estimates: Estimates | None
    n_used: int

    @property
    def seen(self) -> Observations | None:
        return self.estimates.seen if self.estimates else None

    def method(self, further: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the sentences on the method, and the works that they cite."""
        seen, terms, cited = self.seen, self.evidence.term_tests(), [_CITED]
        published = f"We reanalysed a one-way ANOVA (N = {self.n_used:,})."
        method = [_design(seen)] if seen else [published]
        scales = _scales({term: self.scales[term] for term in terms})
        method += [f"Standardised effects had Cauchy priors with {scales} ({_CITED}).", *further]
        for sentence, work in _shared(seen.design) if seen else ():
            method.append(f"{sentence} ({work})." if work else f"{sentence}.")
            if work:
                cited.append(work)
        if len(terms) > 1:
            method.append(_EACH_EFFECT)
        if self.estimates and self.estimates.has_wider_priors:
            method.append(wording.WIDER_ESTIMATES)
        return method, cited

    def sample(self) -> list[str]:
        """Return the sentences on the subjects, and on what was done with their rows."""
        if (seen := self.seen) is None or seen.groups.sample is None:
            return []
        counted = wording.describe_sample(seen.groups.sample)
        return [*seen.data.methods, *counted, *seen.design.methods]

    def results(
        self,
        on_variances: variances.VarianceEvidence | None,
        paired_later: Collection[str],
        aside: Callable[[int], str],
    ) -> str:
        """Return the paragraph with each effect's evidence and size.

        The factors in `paired_later` get their differences from the post hoc tests instead.
        `aside` gives what each effect's sentence must add.
        """
        seen, found, tests = self.seen, self.estimates, self.evidence.term_tests()
        sentences: list[str] = []
        shares = found.eta_squared if found else {}
        unpaired = [term for term in tests if term_name(term) not in paired_later]
        differences = differences_of(unpaired, found) if found else {}
        adjusted = seen is not None and seen.design.covariates is not None
        for place, (term, (log_bf, _)) in enumerate(tests.items()):
            if len(term) > 1:
                effect = wording.interaction(term)
            else:
                effect = f"{'a main' if len(tests) > 1 else 'an'} effect of {term[0]}"
            parts = [wording.evidence_about(log_bf, effect), apa.factor(log_bf)]
            if shares:
                parts.append(apa.estimate(ETA_SQUARED, shares[term], bounded=True))
            start = wording.there_was(seen.response) if seen and not sentences else "There was"
            sentences.append(f"{start} {', '.join(parts)}{aside(place)}.")
            sentences += (sizes.in_a_sentence(own, adjusted) for own in differences.get(term, ()))
        if found and found.seen.shows_covariates:
            sentences += covariates.sentences(found.covariate_tests)
        if on_variances:
            sentences.append(on_variances.for_paper)
        if seen:
            sentences += wording.describe_groups(seen.groups)
        return " ".join(sentences)


def _scales(scales: dict[Effect, float]) -> str:
    if len(values := set(scales.values())) == 1:
        return f"scale {values.pop():.3g}"
    return "scales " + apa.joined(
        f"{value:.3g} for {apa.crossed(term)}" for term, value in scales.items()
    )


def _design(seen: Observations) -> str:
    design = seen.design
    kind = "repeated-measures"
    if design.between:
        kind = "mixed" if design.within else "between-subjects"
    size = "one-way"
    if len(design.factors) > 1:
        size = " \u00d7 ".join(str(len(factor)) for factor in design.factors)
    roles = [
        f"{apa.joined(f'{f.name} ({listed(f.levels)})' for f in factors)} {role} subjects"
        for role, factors in (("between", design.between), ("within", design.within))
        if factors
    ]
    if len(roles) == 1:  # the kind has said where they vary
        named = apa.joined(f"{f.name} ({listed(f.levels)})" for f in design.factors)
        roles = [f"the factor{'s' if len(design.factors) > 1 else ''} {named}"]
    name = "ANCOVA" if design.covariates else "ANOVA"
    items = f", and {len(design.item):,} items" if design.item else ""
    return f"We ran a Bayesian {size} {kind} {name}, with {' and '.join(roles)}{items}."


def _shared(design: Design) -> Iterator[tuple[str, str | None]]:
    """Say what every model holds, each with the work to cite."""
    for noun, terms in (("subjects", design.subject_terms), ("items", design.item_terms)):
        if terms:
            slopes = [apa.crossed(term[1:]) for term in terms[1:]]
            more = f" and random slopes for {apa.joined(slopes)}" if slopes else ""
            scales = _scales({term: design.scales[term] for term in terms})
            work = "van den Bergh et al., 2023" if slopes and noun == "subjects" else None
            yield f"Every model had a random intercept for {noun}{more}, with {scales}", work
    if adjusted := design.covariates:
        yield (
            f"Every model was adjusted for {apa.joined(adjusted.names)}, with the same slope in "
            f"all cells and a Cauchy prior with scale {design.scales[adjusted.term]:.3g}",
            "Rouder & Morey, 2012",
        )
    if design.unequal_variances:
        yield f"The groups had {variances.PRIOR}", variances.CITED
