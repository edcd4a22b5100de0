"""An ANOVA's method and main results, for a paper."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from crossbf import apa
from crossbf.analyses.anova import covariates
from crossbf.analyses.anova.estimates import Estimates
from crossbf.analyses.anova.observations import Observations
from crossbf.data.descriptives import listed
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effect, term_name
from crossbf.report import sizes, wording
from crossbf.results import variances
from crossbf.results.linear import Words

ETA_SQUARED = "generalised η²"
_CITED = "Rouder et al., 2012"
_MAIN_EFFECTS = "A main effect concerns the equally weighted marginal means."


def anova_words(
    scales: Mapping[Effect, float],
    estimates: Estimates | None,
    n_used: int,
    nuisance_priors: Sequence[str],
    on_variances: variances.VarianceEvidence | None,
    paired_later: Collection[str],
) -> Words:
    """Word an ANOVA whose tested effects have these `scales`. A published F has no `estimates`.

    The factors in `paired_later` get their differences from the post hoc tests instead.
    `nuisance_priors` has the sentences on any unusual priors of the mean and the SD.
    """
    priors = [f"Standardised effects had Cauchy priors with {wording.scales(scales)} ({_CITED})."]
    general = [wording.CONTRASTS, *([] if nuisance_priors else [wording.NORMAL_PRIORS])]
    if estimates is None:
        design = f"We reanalysed a one-way ANOVA (N = {n_used:,})."
        return Words([design, *priors], [_CITED], general=general)
    seen = estimates.seen
    method, cited = [_design(seen), *priors, *nuisance_priors], [_CITED]
    for sentence, work in _shared(seen.design):
        method.append(f"{sentence} ({work})." if work else f"{sentence}.")
        cited += filter(None, [work])
    if len(scales) > 1:
        general += [wording.EACH_TERM, _MAIN_EFFECTS]
    method += wording.wider_estimates(estimates.wider_scales)
    closing = covariates.sentences(estimates.covariate_tests) if seen.shows_covariates else []
    closing += [on_variances.for_paper] if on_variances else []
    adjusted = seen.design.covariates is not None
    return Words(
        method,
        cited,
        _sample(seen),
        opening=wording.there_was(seen.response),
        sizes={
            term_name(term): apa.estimate(ETA_SQUARED, share, bounded=True)
            for term, share in estimates.eta_squared.items()
        },
        estimates={
            term_name(term): [sizes.in_a_sentence(size, adjusted) for size in differences]
            for term, differences in estimates.stated.items()
            if term_name(term) not in paired_later
        },
        closing=closing,
        general=general,
        observed=wording.describe_groups(seen.groups),
    )


def _sample(seen: Observations) -> list[str]:
    """Word who the subjects were, and what was done with their rows."""
    if seen.groups.sample is None:
        return []
    return [*seen.data.methods, *wording.describe_sample(seen.groups.sample), *seen.design.methods]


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
    if seen.data.is_ranked:
        is_plain = len(design.factors) == 1 and not (design.subject or design.covariates)
        name += " of ranks (a Kruskal-Wallis test)" if is_plain else " of ranks"
    items = f", and {len(design.item):,} items" if design.item else ""
    return f"We ran a Bayesian {size} {kind} {name}, with {' and '.join(roles)}{items}."


def _shared(design: CellDesign) -> Iterator[tuple[str, str | None]]:
    """Say what every model holds, each with the work to cite."""
    for noun, terms in (("subjects", design.subject_terms), ("items", design.item_terms)):
        if terms:
            slopes = [apa.crossed(term[1:]) for term in terms[1:]]
            more = f" and random slopes for {apa.joined(slopes)}" if slopes else ""
            scales = wording.scales({term: design.scales[term] for term in terms})
            work = "van den Bergh et al., 2023" if slopes and noun == "subjects" else None
            held = f"Every model had a random intercept for {noun}{more}"
            yield f"{held}, under Cauchy priors with {scales}", work
    if adjusted := design.covariates:
        yield (
            f"Every model was adjusted for {apa.joined(adjusted.names)}, with the same slope in "
            f"all cells and a Cauchy prior with scale {design.scales[adjusted.term]:.3g}",
            "Rouder & Morey, 2012",
        )
    if design.unequal_variances:
        yield f"The groups had {variances.PRIOR}", variances.CITED
