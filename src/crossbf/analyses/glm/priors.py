"""A formula's priors in words, with the values that a reader needs to fit it again."""

from collections.abc import Iterator, Sequence

from crossbf import apa
from crossbf.analyses.glm.words import random_effect
from crossbf.checks.assumptions import Assumption, odds
from crossbf.checks.omitted_terms import Addition
from crossbf.data.dataset import Dataset
from crossbf.errors import InputError
from crossbf.model.design import Design
from crossbf.model.families import GAUSSIAN, NEGATIVE_BINOMIAL, ORDINAL, Family
from crossbf.model.formula import written
from crossbf.model.terms import GroupTerm, NormalTerm, fixed_terms, group_terms, normal_terms
from crossbf.model.within_between import Split, splits_in
from crossbf.report import wording

# A prior that expects effects of so many SDs of the response is in other units.
_MOST_SDS = 30
_DISPERSION = "an exponential(1) prior on κ, where the variance is μ + (κμ)²"


def refuse_other_units(design: Design, data: Dataset) -> None:
    """Stop at a stated prior that cannot be in the units of a response that was transformed."""
    response = data.label(design.response.name)
    for term in normal_terms(design.model) if data.transform else ():
        if data.is_ranked:
            raise InputError("priors are in the data's units, which a test of ranks has not.")
        if abs(term.prior.location) + term.prior.scale > _MOST_SDS:
            raise InputError(
                f"The prior {term.stated} is far too wide for {response}, in whose units it must "
                "be. After a log, a rise of 10% is about 0.1. For the data's own units, leave the "
                "transform out."
            )


def of_fixed_effects(design: Design, data: Dataset | None = None) -> str:
    """Describe the fixed terms' priors, with their units if the `data` were transformed."""
    terms, stated = fixed_terms(design.model), []
    for term in normal_terms(design.model):
        text = term.stated
        if data and data.transform:
            text += f", in units of {data.label(design.response.name)}"
        if len(terms) > 1:
            text += f" (in other terms' tests, a Cauchy of scale {term.default.scale:.3g})"
        stated.append(text)
    scales = {term.columns: term.prior.scale for term in terms if not isinstance(term, NormalTerm)}
    cauchy = f"Cauchy priors {design.family.link.scale}, {wording.scales(scales)}"
    if stated and len(set(scales.values())) == 1:
        cauchy += f" for {apa.joined(map(apa.crossed, scales))}"
    return "; ".join([cauchy, *stated] if scales else stated)


def of_random_effects(design: Design) -> Iterator[str]:
    """Write a sentence for each variance or covariance matrix of the group terms."""
    together: dict[object, list[GroupTerm]] = {}
    for term in group_terms(design.model):
        together.setdefault(term if term.block is None else (term.by, term.block), []).append(term)
    unit = "in residual variances" if design.family is GAUSSIAN else design.family.link.scale
    for first, *others in together.values():
        effects = [term.columns for term in (first, *others)]
        names = [f"slopes of {apa.crossed(each)}" if each else "intercepts" for each in effects]
        what = f"the random {apa.joined(names)} by {first.grouping}"
        if first.block is None or (size := sum(map(design.width, effects))) == 1:
            yield f"The variance of {what} had {_inverse_gamma(first)}, {unit}."
        else:
            yield (
                f"The covariance of {what} had an inverse Wishart prior with {size} degrees of "
                f"freedom and the scale matrix {first.prior.scale**2:.3g} \u00d7 I, {unit}."
            )


def _inverse_gamma(term: GroupTerm) -> str:
    return f"an inverse gamma(0.5, {term.prior.scale**2 / 2:.3g}) prior"


def of_family(family: Family) -> list[str]:
    """Return the sentence on the intercept and any dispersion. A normal model has the usual one."""
    if family is GAUSSIAN:
        return []
    what = "Each of the ordered thresholds" if family is ORDINAL else "The intercept"
    dispersion = f", and the dispersion had {_DISPERSION}" if family is NEGATIVE_BINOMIAL else ""
    return [
        f"{what} had a normal prior with mean 0 and SD {family.link.intercept_sd:g}{dispersion}."
    ]


def of_additions(
    fitted: Design, additions: Sequence[Addition | Split], weighed: Sequence[Assumption]
) -> list[str]:
    """Return the sentence on what was weighed but is not in the `fitted` model, if anything."""
    each = [
        f"{_addition(addition)} ({odds(abs(log_bf))} to 1 {'for' if log_bf > 0 else 'against'})"
        for addition, (_, log_bf, *_) in zip(additions, weighed, strict=True)
        if not _is_in(fitted, addition)
    ]
    return [f"We also weighed, and did not add, {'; and '.join(each)}."] if each else []


def _is_in(design: Design, addition: Addition | Split) -> bool:
    if isinstance(addition, Split):
        return addition in splits_in(design)
    if addition.term is None:
        return design.family is NEGATIVE_BINOMIAL
    return addition.term in design.model.terms


def _addition(addition: Addition | Split) -> str:
    if isinstance(addition, Split):
        return (
            f"separate effects of {addition.name} within and between the levels of "
            f"{written(addition.by)}, each with the prior stated for it"
        )
    if addition.term is None:
        return f"negative binomial overdispersion, with {_DISPERSION}"
    return f"{random_effect(addition.term)}, with {_inverse_gamma(addition.term)} on its variance"
