"""An ANOVA design: checked data reduced to cell means, with the full model that they test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.models.covariates import NEGLIGIBLE, Covariates
from crossbf.models.factors import Factor
from crossbf.models.linear.cells import cell_codes, n_cells
from crossbf.models.linear.full_model import full_model
from crossbf.models.linear.rows import Rows, select_rows, treat_trials
from crossbf.models.linear.terms import Effect, Effects, effect_of, model_name
from crossbf.models.specification import Model
from crossbf.models.trials import means_by
from crossbf.numerics.arrays import Bools, Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise

_MAX_CELLS = 20_000_000
NO_VARIANCE = (
    "The response has no variance within groups: the factors explain it exactly, "
    "so no effect size is defined."
)


@dataclass(frozen=True)
class Design:
    """The data of an ANOVA, and its full model.

    A cluster is a subject or, without subjects, a cell of the between factors.

    Attributes
    ----------
    model
        The full model. It alone holds the terms, their priors and the model of the errors.
    between, within, subject, item, covariates
        The columns that the terms name, with an element for each of the n analysed rows.
    values, y, centre, unit
        The response after any averaging, of shape (n,). `values` is `centre + unit * y`.
    group
        Each cluster's cell of the between factors, of shape (clusters,).
    counts, means
        The number of rows and the mean of `y`, of shape (clusters, cells of the within factors).
    ss_within
        The sum of squares of `y` around those means.
    random_effects
        Whether a factor's levels each have an effect of their own, where fixed ones sum to zero.
    used, methods, shrink
        As in `Rows`.
    """

    model: Model
    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    subject: Factor | None
    item: Factor | None
    covariates: Covariates | None
    values: Floats
    y: Floats
    centre: float
    unit: float
    group: Ints
    counts: Floats
    means: Floats
    ss_within: float
    random_effects: bool
    used: Bools
    methods: list[str]
    shrink: float

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.between + self.within

    @cached_property
    def scales(self) -> Mapping[Effect, float]:
        """The scale of each term's prior."""
        return {effect_of(term): term.prior.scale for term in self.model.terms}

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
        return self.model.errors == "unequal"

    @property
    def is_plain(self) -> bool:
        """Whether the cell means and one sum of squares are sufficient statistics."""
        return self.model.errors == "classical" and not (self.item or self.covariates)

    @property
    def has_overlapping_terms(self) -> bool:
        """Whether an interaction also varies along its main effects, as random factors' does."""
        return self.random_effects and len(self.factors) > 1

    @property
    def cells(self) -> Ints:
        """Each row's cell of all factors, of shape (n,)."""
        return cell_codes(self.factors, self.n)

    @property
    def n(self) -> int:
        return self.y.size

    @property
    def n_subjects(self) -> int:
        return len(self.subject) if self.subject else self.n

    @property
    def n_used(self) -> int:
        return int(self.used.sum())

    @property
    def n_dropped(self) -> int:
        return self.used.size - self.n_used

    @cached_property
    def balanced(self) -> bool:
        """Whether all cells have equally many rows, and all groups equally many clusters."""
        return bool(np.ptp(self.counts) == 0 and np.ptp(np.bincount(self.group)) == 0)

    @cached_property
    def log_bf_own_slopes(self) -> float | None:
        """The evidence that the groups differ in their covariates' slopes, if they could."""
        if not (self.covariates and self.between) or (self.item and not self.subject):
            return None
        whose = self.subject.codes if self.subject else np.arange(self.n)
        groups, scale = (
            self.group if self.subject else self.cells,
            self.scales[self.covariates.term],
        )
        return self.covariates.log_bf_own_slopes(self.y, groups, whose, scale)

    def error_terms(self, effect: Effect) -> Effects:
        """The random terms that hold an effect's error: of its factors that vary in a grouping."""
        found = []
        for terms in (self.subject_terms, self.item_terms):
            varying = {name for term in terms for name in term[1:]}
            if terms is self.subject_terms:
                varying |= {factor.name for factor in self.within}
            found += [term for term in terms if set(term[1:]) == varying.intersection(effect)]
        return tuple(found)

    def model_with(self, effects: Effects, name: str | None = None) -> Model:
        """The model that has these tested effects and all shared terms."""
        dropped = set(self.terms) - set(effects)
        return self.model.without(
            *(term for term in self.model.terms if effect_of(term) in dropped),
            name=model_name(effects) if name is None else name,
        )

    def effects_of(self, model: Model) -> Effects:
        """The tested effects that a model of this design has."""
        effects = map(effect_of, model.terms)
        return tuple(effect for effect in effects if effect not in self.shared_terms)

    def with_errors(self, errors: str) -> "Design":
        """The same design with another model of the errors, such as "unequal"."""
        return replace(self, model=replace(self.model, errors=errors))

    def with_scales(self, scales: Mapping[Effect, float]) -> "Design":
        """The same design with new prior scales, for those of its terms that `scales` names."""
        merged = {**self.scales, **scales}
        terms = tuple(
            replace(term, prior=replace(term.prior, scale=merged[effect_of(term)]))
            for term in self.model.terms
        )
        return replace(self, model=replace(self.model, terms=terms))

    def rescaled(self, multiple: float) -> "Design":
        """The same design with the prior scale of each term under test multiplied."""
        return self.with_scales({term: self.scales[term] * multiple for term in self.terms})

    def _grouped_by(self, grouping: Factor | None) -> Effects:
        if grouping is None:
            return ()
        return tuple(effect_of(term) for term in self.model.terms if term.grouping == grouping.name)


def make_design(
    frame: pd.DataFrame,
    response: str,
    *,
    between: list[str],
    within: list[str],
    subject: str | None,
    effects: str,
    scale: Any,
    slopes: bool,
    trials: str,
    incomplete: str,
    covariates: Sequence[str] = (),
    item: str | None = None,
) -> Design:
    """Check a long table and reduce it to a design. The arguments are those of `crossbf.anova`."""
    rows = select_rows(
        frame,
        response,
        between=between,
        within=within,
        subject=subject,
        item=item,
        covariates=covariates,
        incomplete=incomplete,
    )
    rows = treat_trials(rows, slopes=slopes, keep=trials == "keep" or item is not None)
    if rows.subject is not None and len(rows.subject) == rows.values.size:
        rows = replace(rows, subject=None)  # with one row a subject, its term is the residual

    y, centre, unit = standardise(rows.values)
    clusters, group = _clusters(rows)
    counts, means, ss_within = _cell_means(y, clusters, rows.within)
    _require_residual_df(rows, group, counts)
    if is_rounding_noise(unit * math.sqrt(ss_within / y.size), rows.values):
        if rows.subject is None:
            raise InputError(NO_VARIANCE)
        ss_within = 0.0
    checked_covariates = _checked_covariates(rows, y)
    model, adapted_scales = full_model(
        rows, effects=effects, scale=scale, slopes=slopes, replicated=bool(counts.max() > 1)
    )
    return Design(
        model=model,
        between=rows.between,
        within=rows.within,
        subject=rows.subject,
        item=rows.item,
        covariates=checked_covariates,
        values=rows.values,
        y=y,
        centre=centre,
        unit=unit,
        group=group,
        counts=counts,
        means=means,
        ss_within=ss_within,
        random_effects=effects == "random",
        used=rows.used,
        methods=rows.methods + adapted_scales,
        shrink=rows.shrink,
    )


def _clusters(rows: Rows) -> tuple[Ints, Ints]:
    """Each row's cluster, and each cluster's cell of the between factors."""
    group_of_row = cell_codes(rows.between, rows.values.size)
    clusters = group_of_row if rows.subject is None else rows.subject.codes
    group = np.zeros(clusters.max() + 1, dtype=np.int64)
    group[clusters] = group_of_row
    return clusters, group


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


def _require_residual_df(rows: Rows, group: Ints, counts: Floats) -> None:
    if rows.subject is None:
        case, one_a_group = "row", counts.max() == 1
    else:
        case, one_a_group = "subject", group.size == group.max() + 1
    if one_a_group:
        raise InputError(
            f"No residual degrees of freedom: each group has a single {case}, so its mean cannot "
            "be told from noise."
        )


def _checked_covariates(rows: Rows, y: Floats) -> Covariates | None:
    """The covariates, which must leave some of the response `y` unexplained."""
    if not rows.covariates:
        return None
    cells = cell_codes(rows.factors, y.size)
    columns = np.column_stack(list(rows.covariates.values()))
    covariates = Covariates.of(list(rows.covariates), columns, cells, "covariate")
    if covariates.residuals(y, cells).var() < NEGLIGIBLE:
        raise InputError(f"The covariates and factors explain {rows.response!r} exactly.")
    return covariates
