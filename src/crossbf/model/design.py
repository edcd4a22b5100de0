"""A model together with its rows, and what those rows can tell about its terms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Self, TypeVar

import numpy as np

from crossbf.model.covariates import NEGLIGIBLE, Covariates
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor, combinations_of, is_nested
from crossbf.model.families import ORDINAL, POISSON, Family
from crossbf.model.formula import INTERCEPT
from crossbf.model.response import Response
from crossbf.model.specification import Model, Term
from crossbf.model.terms import (
    EACH_ROW,
    GroupTerm,
    NormalTerm,
    SharedSlopes,
    by_grouping,
    fixed_terms,
    formula_text,
    group_term,
)
from crossbf.model.variables import Number, Variable, effect_columns, own_columns, width
from crossbf.numerics.arrays import Bools, Floats, Ints

MAX_GROUP_COLUMNS = 16
EXACT_FIT = "The formula explains the response exactly, which leaves no residual variance."
# Fewer levels of a grouping say too little about how they differ for a sandwich.
FEWEST_CLUSTERS = 5
AnyTerm = TypeVar("AnyTerm", bound=Term)


@dataclass(frozen=True)
class Design:
    """The rows that are `used`, as a response, predictors and the columns that group them.

    The fixed coefficients are the intercept or the thresholds, and then each fixed term's in turn.
    `declared_factors` are the columns that a formula writes as factor(name). `methods` are
    sentences that say what was done to the rows.
    """

    response: Response
    variables: Mapping[str, Variable]
    labels: Mapping[str, Factor]
    used: Bools
    model: Model
    declared_factors: frozenset[str] = frozenset()
    methods: tuple[str, ...] = ()

    @property
    def n(self) -> int:
        return self.response.values.size

    @property
    def n_used(self) -> int:
        return int(self.used.sum())

    @property
    def n_dropped(self) -> int:
        return self.used.size - self.n_used

    @property
    def family(self) -> Family:
        assert self.model.family is not None
        return self.model.family

    @property
    def n_intercepts(self) -> int:
        """The fixed coefficients before the terms': the intercept, or the thresholds."""
        return len(self.response.categories) - 1 if self.family is ORDINAL else 1

    @cached_property
    def fixed_effects(self) -> list[Effect]:
        """Those whose columns the fixed terms have, in the order of their coefficients."""
        effects: list[Effect] = []
        for term in fixed_terms(self.model):
            is_shared = isinstance(term, SharedSlopes)
            effects += [(name,) for name in term.columns] if is_shared else [term.columns]
        return effects

    @cached_property
    def places(self) -> dict[Term, Ints]:
        """Where each fixed term's coefficients lie among all the fixed ones."""
        return self.places_of(fixed_terms(self.model), self.n_intercepts)

    @cached_property
    def places_in_levels(self) -> dict[GroupTerm, Ints]:
        """Where each group term's coefficients lie among those of a level of its grouping."""
        each = (self.places_of(terms, 0) for terms in by_grouping(self.model).values())
        return {term: place for places in each for term, place in places.items()}

    @property
    def prior_loadings(self) -> tuple[Floats, Floats]:
        """For each fixed term, a mark on each of its coefficients, and the scale of its prior."""
        each = np.eye(self.n_intercepts + sum(place.size for place in self.places.values()))
        loadings = [each[place].sum(axis=0) for place in self.places.values()]
        return np.array(loadings), np.array([term.prior.scale for term in self.places])

    def places_of(self, terms: Sequence[AnyTerm], start: int) -> dict[AnyTerm, Ints]:
        """Where the coefficients of some terms lie, if they follow each other from `start` on."""
        places = {}
        for term in terms:
            width = (
                len(term.columns) if isinstance(term, SharedSlopes) else self.width(term.columns)
            )
            places[term] = start + np.arange(width)
            start += width
        return places

    @cached_property
    def covariates(self) -> Covariates | None:
        """The numbers whose slopes share one prior, if there are any."""
        shared = (term.columns for term in self.model.terms if isinstance(term, SharedSlopes))
        names = next(shared, ())
        return (
            Covariates.of([number for number in self.numbers if number.name in names])
            if names
            else None
        )

    def _of_fixed_terms(self) -> list[Variable]:
        names = {name for term in fixed_terms(self.model) for name in term.columns}
        return [variable for name, variable in self.variables.items() if name in names]

    @property
    def factors(self) -> tuple[Factor, ...]:
        """Those of the fixed terms."""
        return tuple(each for each in self._of_fixed_terms() if isinstance(each, Factor))

    @property
    def numbers(self) -> tuple[Number, ...]:
        """Those of the fixed terms."""
        return tuple(each for each in self._of_fixed_terms() if isinstance(each, Number))

    @cached_property
    def _own_columns(self) -> dict[str, Floats]:
        return {name: own_columns(variable) for name, variable in self.variables.items()}

    def columns(self, effects: Sequence[Effect]) -> Floats:
        """(row, column), for each of the effects in turn."""
        parts = [effect_columns(effect, self._own_columns, self.n) for effect in effects]
        return np.hstack([np.zeros((self.n, 0)), *parts])

    def fixed_columns(self) -> Floats:
        """(row, column), for the intercept and then the fixed effects."""
        return self.columns([INTERCEPT, *self.fixed_effects])

    def fixed_residuals(self) -> Floats:
        """What least squares on those columns leave of the response."""
        columns, y = self.fixed_columns(), self.response.values
        return y - columns @ np.linalg.lstsq(columns, y)[0]

    def width(self, effect: Effect) -> int:
        return math.prod(width(self.variables[name]) for name in effect)

    def codes(self, by: Effect) -> Ints:
        """Each row's level of a grouping."""
        if by == EACH_ROW:
            return np.arange(self.n)
        return combinations_of([self.labels[name].codes for name in by], self.n)

    def n_levels(self, by: Effect) -> int:
        return int(self.codes(by).max()) + 1

    @cached_property
    def nested_groupings(self) -> list[Effect]:
        """The groupings from the innermost to the outermost, or none if any two are crossed."""
        groupings = sorted(by_grouping(self.model), key=self.n_levels, reverse=True)
        pairs = pairwise(map(self.codes, groupings))
        return groupings if all(is_nested(inner, outer) for inner, outer in pairs) else []

    @cached_property
    def has_clusters(self) -> bool:
        """Whether one grouping holds all others, and has enough levels for robust errors."""
        groupings = self.nested_groupings
        return bool(groupings) and self.n_levels(groupings[-1]) >= FEWEST_CLUSTERS

    def trials_per_cell(self, by: Effect) -> float:
        """The mean number of trials that a level has in a cell of the fixed factors."""
        codes = [self.codes(by), *(factor.codes for factor in self.factors)]
        return float(self.response.trials.sum() / (combinations_of(codes, self.n).max() + 1))

    def group_term(self, effect: Effect, by: Effect, block: int | None = None) -> GroupTerm:
        """The term with its default prior, whose scale is the noise of a cell's mean."""
        return group_term(effect, by, 1 / math.sqrt(self.trials_per_cell(by)), block)

    def grams(self, by: Effect, columns: Floats) -> Floats:
        """The cross-products of some columns in each level: (level, column, column)."""
        codes = self.codes(by)
        grams = np.empty((codes.max() + 1, columns.shape[1], columns.shape[1]))
        for i, j in zip(*np.tril_indices(columns.shape[1]), strict=True):
            grams[:, i, j] = grams[:, j, i] = np.bincount(codes, columns[:, i] * columns[:, j])
        return grams

    def rank_within(self, by: Effect, effects: Sequence[Effect]) -> int:
        """How many of these effects' coefficients a grouping's levels determine, all told."""
        heights = np.linalg.eigvalsh(self.grams(by, self.columns(effects)))
        return int((heights > NEGLIGIBLE * heights[:, -1:]).sum())

    def varies_within(self, by: Effect, effect: Effect) -> bool:
        """Whether some level of a grouping shows this effect, apart from all of its lower terms."""
        lower = [part for size in range(len(effect)) for part in combinations(effect, size)]
        return self.rank_within(by, [*lower, effect]) > self.rank_within(by, lower)

    def leaves_noise(self, by: Effect, effects: Sequence[Effect]) -> bool:
        """Whether a grouping's effects can be told from the noise of single rows."""
        if self.family is POISSON:
            return True
        return self.rank_within(by, effects) < int(self.response.trials.sum())

    def omitted_slopes(self) -> Iterator[GroupTerm]:
        """The slopes that the rows allow and the model lacks, whatever the formula's order."""
        present = {by: [t.columns for t in terms] for by, terms in by_grouping(self.model).items()}
        fixed = [term.columns for term in fixed_terms(self.model)]
        for by in sorted(present, key=sorted):
            for effect in sorted(fixed, key=lambda effect: (len(effect), sorted(effect))):
                together = [*present[by], effect]
                if (
                    set(effect) not in map(set, present[by])
                    and sum(map(self.width, together)) <= MAX_GROUP_COLUMNS
                    and self.varies_within(by, effect)
                    and self.leaves_noise(by, together)
                ):
                    present[by] = together
                    yield self.group_term(effect, by)

    def with_prior_scales(self, scales: Mapping[Term, float]) -> Self:
        """The same rows and terms, with new scales for the priors of some."""
        terms = (term.with_scale(scales.get(term, term.prior.scale)) for term in self.model.terms)
        return replace(self, model=replace(self.model, terms=tuple(terms)))

    def with_default_priors(self, but: Sequence[Term] = ()) -> Self:
        """The design in which no stated prior pulls the others along, `but` those of some terms."""
        terms = (
            Term(term.name, term.columns, term.default)
            if isinstance(term, NormalTerm) and term not in but
            else term
            for term in self.model.terms
        )
        return replace(self, model=replace(self.model, terms=tuple(terms)))

    def with_model(self, model: Model) -> "Design":
        """The same rows with another model, which is named by its formula."""
        name = formula_text(model, self.declared_factors, self.response.offset)
        return replace(self, model=replace(model, name=name))

    def with_terms(self, terms: Sequence[Term]) -> "Design":
        return self.with_model(replace(self.model, terms=tuple(terms)))

    def without(self, dropped: Sequence[Term]) -> "Design":
        return self.with_terms([term for term in self.model.terms if term not in dropped])
