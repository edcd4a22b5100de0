"""A design of crossed factors, reduced to the means of its cells."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from crossbf.errors import InputError
from crossbf.model.cells import cell_codes, n_cells
from crossbf.model.design import Design
from crossbf.model.effects import Effect, Effects, model_name
from crossbf.model.factors import Factor
from crossbf.model.specification import Model, Term, Variances
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.checks import is_rounding_noise

_MAX_CELLS = 20_000_000
NO_VARIANCE = (
    "The response has no variance within groups: the factors explain it exactly, "
    "so no effect size is defined."
)


@dataclass(frozen=True, kw_only=True)
class CellDesign(Design):
    """A Gaussian design that has every interaction of its factors, as an ANOVA's does.

    A cluster is a subject or, without subjects, a cell of the between factors.

    Attributes
    ----------
    between, within, subject, item
        The factors and the groupings, by their roles.
    group
        Each cluster's cell of the between factors, of shape (clusters,).
    counts, means
        The number of rows and the mean of `y`, of shape (clusters, cells of the within factors).
    ss_within
        The sum of squares of `y` around those means.
    """

    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    subject: Factor | None
    item: Factor | None
    group: Ints
    counts: Floats
    means: Floats
    ss_within: float

    @classmethod
    def of(
        cls,
        design: Design,
        within: tuple[Factor, ...],
        subject: Factor | None,
        item: Factor | None = None,
    ) -> "CellDesign":
        """Reduce a design. Those of its factors that are not `within` subjects are between them."""
        names = {factor.name for factor in within}
        between = tuple(factor for factor in design.factors if factor.name not in names)
        response, group_of_row = design.response, cell_codes(between, design.n)
        clusters = group_of_row if subject is None else subject.codes
        group = np.zeros(clusters.max() + 1, dtype=np.int64)
        group[clusters] = group_of_row
        counts, means, ss_within = _cell_means(response.values, clusters, within)
        _require_residual_df(subject, group, counts)
        if is_rounding_noise(response.unit * math.sqrt(ss_within / design.n), response.observed):
            if subject is None:
                raise InputError(NO_VARIANCE)
            ss_within = 0.0
        return cls(
            **{field.name: getattr(design, field.name) for field in fields(Design)},
            between=between,
            within=within,
            subject=subject,
            item=item,
            group=group,
            counts=counts,
            means=means,
            ss_within=ss_within,
        )

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.between + self.within

    @property
    def groupings(self) -> tuple[Factor, ...]:
        """The subject and the item, where there are any."""
        return tuple(grouping for grouping in (self.subject, self.item) if grouping)

    @property
    def y(self) -> Floats:
        """The standardised response."""
        return self.response.values

    def effect_of(self, term: Term) -> Effect:
        """The key by which the algebra refers to a term: any grouping, and its factors in order."""
        columns = tuple(factor.name for factor in self.factors if factor.name in term.columns)
        return (term.grouping, *columns) if term.grouping else columns or term.columns

    @cached_property
    def scales(self) -> Mapping[Effect, float]:
        """The scale of each term's prior."""
        return {self.effect_of(term): term.prior.scale for term in self.model.terms}

    @cached_property
    def terms(self) -> Effects:
        """The terms under test: the factors' main effects and interactions."""
        return self.effects_of(self.model)

    @cached_property
    def subject_terms(self) -> Effects:
        """A subject's random intercept and slopes."""
        return self._grouped_by(self.subject)

    @cached_property
    def item_terms(self) -> Effects:
        """An item's random intercept and slopes."""
        return self._grouped_by(self.item)

    @property
    def random_terms(self) -> Effects:
        return self.subject_terms + self.item_terms

    @cached_property
    def shared_terms(self) -> Effects:
        """The terms that every model holds, the null too: the covariates' and the random ones."""
        if self.covariates is None:
            return self.random_terms
        return (self.covariates.term, *self.random_terms)

    @property
    def unequal_variances(self) -> bool:
        return self.model.variances is Variances.UNEQUAL

    @property
    def is_plain(self) -> bool:
        """Whether the cell means and one sum of squares are sufficient statistics."""
        return not (self.unequal_variances or self.item or self.covariates)

    @property
    def has_overlapping_terms(self) -> bool:
        """Whether an interaction also varies along its main effects, as random factors' does."""
        return self.model.random_factors and len(self.factors) > 1

    @property
    def cells(self) -> Ints:
        """Each row's cell of all factors, of shape (n,)."""
        return cell_codes(self.factors, self.n)

    @property
    def n_subjects(self) -> int:
        return len(self.subject) if self.subject else self.n

    @cached_property
    def balanced(self) -> bool:
        """Whether all cells have equally many rows, and all groups equally many clusters."""
        return bool(np.ptp(self.counts) == 0 and np.ptp(np.bincount(self.group)) == 0)

    def cell_residuals(self) -> Floats:
        """What the cells' means and any covariates leave of `y`."""
        if self.covariates:
            return self.covariates.residuals(self.y, self.cells)
        return self.y - means_by(self.y, self.cells)[self.cells]

    def error_terms(self, effect: Effect) -> Effects:
        """The random terms that hold an effect's error: of its factors that vary in a grouping."""
        errors = []
        for terms in (self.subject_terms, self.item_terms):
            varying = {name for term in terms for name in term[1:]}
            if terms is self.subject_terms:
                varying |= {factor.name for factor in self.within}
            errors += [term for term in terms if set(term[1:]) == varying.intersection(effect)]
        return tuple(errors)

    def model_with(self, effects: Effects, name: str | None = None) -> Model:
        """The model that has these tested effects and all shared terms."""
        dropped = set(self.terms) - set(effects)
        return self.model.without(
            *(term for term in self.model.terms if self.effect_of(term) in dropped),
            name=model_name(effects) if name is None else name,
        )

    def effects_of(self, model: Model) -> Effects:
        """The tested effects that a model of this design has."""
        effects = map(self.effect_of, model.terms)
        return tuple(effect for effect in effects if effect not in self.shared_terms)

    def with_variances(self, variances: Variances) -> Self:
        """The same design with equal or with unequal variances."""
        return replace(self, model=replace(self.model, variances=variances))

    def with_scales(self, scales: Mapping[Effect, float]) -> Self:
        """The same design with new prior scales, for those of its terms that `scales` names."""
        merged = {**self.scales, **scales}
        return self.with_prior_scales(
            {term: merged[self.effect_of(term)] for term in self.model.terms}
        )

    def rescaled(self, multiple: float) -> Self:
        """The same design with the prior scale of each term under test multiplied."""
        return self.with_scales({term: self.scales[term] * multiple for term in self.terms})

    def _grouped_by(self, grouping: Factor | None) -> Effects:
        if grouping is None:
            return ()
        return tuple(
            self.effect_of(term) for term in self.model.terms if term.grouping == grouping.name
        )


def _cell_means(
    y: Floats, clusters: Ints, within: tuple[Factor, ...]
) -> tuple[Floats, Floats, float]:
    """The `counts`, `means` and `ss_within` of a design."""
    width = n_cells(within)
    size = (int(clusters.max()) + 1) * width
    if size > _MAX_CELLS:
        raise InputError(
            f"The design has {size:,} cells of subjects by within levels, "
            f"above the limit of {_MAX_CELLS:,}."
        )
    cell = clusters * width + cell_codes(within, y.size)
    counts = np.bincount(cell, minlength=size).astype(float)
    means = means_by(y, cell, size)
    ss_within = float(np.square(y - means[cell]).sum())
    return counts.reshape(-1, width), means.reshape(-1, width), ss_within


def _require_residual_df(subject: Factor | None, group: Ints, counts: Floats) -> None:
    if subject is None:
        case, one_a_group = "row", counts.max() == 1
    else:
        case, one_a_group = "subject", group.size == group.max() + 1
    if one_a_group:
        raise InputError(
            f"No residual degrees of freedom: each group has a single {case}, so its mean cannot "
            "be told from noise."
        )
