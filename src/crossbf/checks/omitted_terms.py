"""The usual mistakes in a formula, each of which makes the data seem surer than they are.

It may blend a predictor's effects within and between subjects, or omit a slope. Its counts may vary
more than it allows, or a small group's subjects may differ more than the others do.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import fdtrc

from crossbf.checks.robust import rules
from crossbf.engines.sampled.fit import ROUGH, SampledFit, refine
from crossbf.errors import InputError
from crossbf.model.covariates import centred_in
from crossbf.model.design import MAX_GROUP_COLUMNS, Design
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor
from crossbf.model.formula import INTERCEPT, written
from crossbf.model.terms import (
    EACH_ROW,
    GroupTerm,
    SpreadTerm,
    by_grouping,
    fixed_terms,
    group_term,
    group_terms,
)
from crossbf.model.variables import MAX_COLUMNS, Number
from crossbf.model.within_between import Split

NO_OVERDISPERSION = "no overdispersion"
_SMALL = 0.75  # of the largest group


@dataclass(frozen=True)
class Addition:
    """One way to relax a model: a further group term or, without one, the negative binomial.

    A `SpreadTerm` comes with the column that is its group's `mark`.
    """

    term: GroupTerm | None
    mark: Number | None = None

    @property
    def assumption(self) -> str:
        """What the narrower model takes for granted."""
        if self.term is None or self.term.by == EACH_ROW:
            return NO_OVERDISPERSION
        if isinstance(self.term, SpreadTerm):
            return f"one SD of {self.term.spread} for {self.term.columns[-1]} and the rest"
        return f"the same effect of {written(self.term.columns)} for every {self.term.grouping}"

    def applied_to(self, design: Design) -> Design:
        model = design.model
        if self.term is None:
            return design.with_model(replace(model, family=design.family.overdispersed))
        if self.mark:
            design = replace(design, variables={**design.variables, self.mark.name: self.mark})
        return design.with_terms([*model.terms, self.term])


@dataclass(frozen=True)
class AdditionEvidence:
    """The evidence for an addition, and so against its assumption, and whether it is needed."""

    addition: Addition | Split
    log_bf: float
    is_needed: bool


def splits_of(design: Design) -> list[Split]:
    """Each predictor that varies both within and between the levels of a grouping, the finest."""
    groupings = sorted(by_grouping(design.model), key=lambda by: (-design.n_levels(by), sorted(by)))
    splits = []
    for name in sorted({name for effect in design.fixed_effects for name in effect}):
        for by in groupings:
            if design.varies_within(by, (name,)) and _levels_differ_in(design, name, by):
                parted = Split(name, by).applied_to(design)
                if _can_be_told_apart(parted, by):
                    splits.append(Split(name, by))
                    design = parted
                    break
    return splits


def _levels_differ_in(design: Design, name: str, by: Effect) -> bool:
    """Whether the levels' means of a predictor differ beyond chance.

    Those of a planned condition do not, nor those of time where some people drop out. Time must not
    be split: the slope within people alone is biased if those who do badly leave.
    """
    columns, n_levels = design.columns([(name,)]), design.n_levels(by)
    within = np.square(centred_in(columns, design.codes(by))).sum()
    between = np.square(columns - columns.mean(axis=0)).sum() - within
    df = columns.shape[1] * np.array([n_levels - 1, design.n - n_levels])
    return bool(fdtrc(*df, between / df[0] / (within / df[1])) < rules.CHANCE_OF_LEVEL_MEANS)


def _can_be_told_apart(design: Design, by: Effect) -> bool:
    """Whether the fixed terms are not collinear, and leave something of the levels' differences."""
    columns = design.fixed_columns()
    width = columns.shape[1]
    if width > MAX_COLUMNS or np.linalg.matrix_rank(columns) < width:
        return False
    within = np.linalg.matrix_rank(centred_in(columns, design.codes(by)), tol=1e-6)
    return bool(width - within < design.n_levels(by))


def additions_to(design: Design) -> list[Addition]:
    """All that the design allows, in an order that does not depend on the formula's."""
    slopes = list(design.omitted_slopes())
    additions = [*_for_overdispersion(design), *map(Addition, slopes)]
    if design.has_clusters:  # robust errors then allow for a small group's spread
        return additions
    return [*additions, *_for_small_groups(design.with_terms([*design.model.terms, *slopes]))]


def _for_overdispersion(design: Design) -> Iterator[Addition]:
    if any(design.n_levels(term.by) == design.n for term in group_terms(design.model)):
        return  # each row has an effect of its own already
    if design.family.overdispersed:
        yield Addition(None)
    elif design.response.trials.max() > 1:
        yield Addition(design.group_term(INTERCEPT, EACH_ROW))


def _for_small_groups(design: Design) -> Iterator[Addition]:
    """Give each small group a further variance. Groups of about one size do not need it."""
    fixed = {frozenset(term.columns) for term in fixed_terms(design.model)}
    for by, terms in sorted(by_grouping(design.model).items(), key=lambda pair: sorted(pair[0])):
        room = MAX_GROUP_COLUMNS - sum(design.width(term.columns) for term in terms)
        for factor in sorted(design.factors, key=lambda factor: factor.name):
            compared = [term for term in terms if frozenset([*term.columns, factor.name]) in fixed]
            for mark, term in product(_small_groups(design, by, factor), compared):
                if (room := room - design.width(term.columns)) >= 0:
                    further = group_term((*term.columns, mark.name), by, term.prior.scale)
                    yield Addition(SpreadTerm(**vars(further)), mark)


def _small_groups(design: Design, by: Effect, factor: Factor) -> list[Number]:
    """Mark the rows of each small group, if the factor sorts the grouping's levels into groups."""
    if design.varies_within(by, (factor.name,)):
        return []
    _, first_rows = np.unique(design.codes(by), return_index=True)
    sizes = np.bincount(factor.codes[first_rows])
    return [
        Number(f"{factor.name} = {level}", (factor.codes == code).astype(float), 0, 1)
        for level, code in sorted(zip(factor.levels, range(len(factor)), strict=True))
        if 1 < sizes[code] < _SMALL * sizes.max()
    ]


def weigh(
    fit: SampledFit, additions: Sequence[Addition | Split], tick: Callable[[], object]
) -> tuple[list[AdditionEvidence], SampledFit]:
    """Weigh each addition in turn, and keep it for the next if it is needed.

    The second result is the fit with all that were kept, which is `fit` itself if none was.
    """
    weighed, evidence = [], None
    for addition in additions:
        evidence = evidence or fit.rough.log_evidence()[0]
        try:
            larger = SampledFit(addition.applied_to(fit.design), fit.seed)
            (of_larger,) = larger.rough.log_evidence()
        except InputError as error:
            raise InputError(
                f"The formula assumes {addition.assumption}, and a model without that assumption "
                f"failed: {error} To fit the formula unchecked, set errors to classical."
            ) from None
        (log_bf,) = refine([of_larger - evidence], ROUGH)
        is_needed = log_bf.value > 0 or (
            isinstance(addition, Split) and _rests_on_level_means(addition.name, fit, larger)
        )
        weighed.append(AdditionEvidence(addition, log_bf.value, is_needed))
        tick()
        if is_needed:
            fit, evidence = larger, of_larger
    return weighed, fit


def _rests_on_level_means(name: str, blended: SampledFit, split: SampledFit) -> bool:
    """Whether strong evidence for a predictor has no support at all within the levels.

    Two slopes may differ by too little to be told apart, and still by enough to mislead.
    """

    def log_bf(fit: SampledFit) -> float:
        term = next(term for term in fixed_terms(fit.design.model) if term.columns == (name,))
        return refine(fit.rough.log_bayes_factors([[term]]), ROUGH)[0].value

    return log_bf(split) < 0 and log_bf(blended) > math.log(rules.STRONG)
