"""A linear model with robust errors and its priors, which tests its coefficients."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from crossbf.checks.robust import assumptions, rules
from crossbf.checks.robust.evidence import Statistic
from crossbf.checks.robust.sandwich import ClusteredRows, Sandwich
from crossbf.data.transforms import normal_scores, signed_scores
from crossbf.model.design import Design
from crossbf.model.factors import combinations_of
from crossbf.model.terms import NormalTerm, fixed_terms
from crossbf.numerics.arrays import Floats, Ints

# Robust errors take up to so many coefficients, and so many numbers in the model's columns.
MAX_COEFFICIENTS, MAX_NUMBERS = 1000, 50_000_000


class TermSandwich(Sandwich):
    """The sandwich of some clusters, in which each term has a Cauchy prior.

    `terms` has the places of each term's columns, and `scales` the scales of their priors, in SDs
    between subjects. Below, a term is named by its place in that list.
    """

    def __init__(
        self, clusters: ClusteredRows, terms: Sequence[Ints], scales: Sequence[float], forced: bool
    ) -> None:
        super().__init__(clusters, forced)
        self.terms, self.scales, self.each = terms, scales, np.eye(self.estimate.size)

    @cached_property
    def prior(self) -> Floats:
        """The scale matrix of all coefficients. It is zero for those with flat priors."""
        scales = np.zeros_like(self.unit)
        for places, scale in zip(self.terms, self.scales, strict=True):
            scales[places[:, None], places] = scale**2
        return scales * self.unit

    def of_term(self, term: int) -> Statistic:
        """The test of one term, with all the others in the model."""
        return self.statistic(self.each[self.terms[term]], self.prior)

    def of_terms(self, terms: Sequence[int], multiple: float) -> list[Statistic]:
        """The test of several terms against none of them, with their priors' scales multiplied.

        Terms that differ in their within part have errors of their own, and their evidence adds.
        """
        by_part: dict[int, list[int]] = {}
        for places in (self.terms[term] for term in terms):
            by_part.setdefault(int(self.clusters.within[places].min()), []).extend(places)
        return [
            self.statistic(self.each[places], multiple**2 * self.prior)
            for places in by_part.values()
        ]

    def own_columns(self, weights: Floats) -> Floats:
        """Turn weights of a design's coefficients into weights of these."""
        return weights

    def sphericity_scores(self) -> list[assumptions.Score]:
        """Those of the terms that have several columns, all of them wholly within subjects."""
        effects = (
            self.of_term(term)
            for term, places in enumerate(self.terms)
            if places.size > 1 and (self.clusters.within[places] == places).all()
        )
        return [assumptions.of_sphericity(effect) for effect in effects if effect.varies]


class IndependentRows(TermSandwich):
    """The robust fit of rows that are different subjects.

    `columns` starts with the intercept. It has a row for each value of `y` or, if that suffices,
    for each of the `groups`: the cells of any factors. `numbers` are the places of numeric
    predictors.
    """

    def __init__(
        self,
        columns: Floats,
        y: Floats,
        terms: Sequence[Ints],
        scales: Sequence[float],
        forced: bool,
        groups: Ints,
        numbers: Sequence[int] = (),
    ) -> None:
        layouts = groups if len(columns) < y.size else None
        super().__init__(ClusteredRows.of_rows(columns, y, layouts), terms, scales, forced)
        self.columns, self.y, self.groups, self.numbers = columns, y, groups, list(numbers)

    def of_shared_prior(self, places: Sequence[int], scale: float) -> Statistic:
        """The test of some centred slopes, where all share Zellner and Siow's prior of this scale.

        Given the other slopes, that is a t distribution, which is wider if they are large.
        """
        inverse, tested = self.root @ self.root.T, self.estimate[places]
        explained = self.estimate[1:] @ self.gram[1:, 1:] @ self.estimate[1:]
        by_others = explained - tested @ np.linalg.solve(inverse[np.ix_(places, places)], tested)
        df = self.estimate.size - len(places)
        spread = (scale**2 * self.y.size * self.unit[0, 0] + max(by_others, 0)) / df
        return self.statistic(self.each[places], spread * inverse, df)

    def wild_rows(self) -> Ints:
        return rules.wild_rows(self.standardised)

    def of_ranks(self) -> "IndependentRows":
        """The same fit of the normal scores of the response and of the numeric predictors."""
        columns = self.columns.copy()
        for place in self.numbers:
            scores = normal_scores(columns[:, place])
            columns[:, place] = (scores - scores.mean()) / scores.std()
        y = (signed_scores if columns.shape[1] == 1 else normal_scores)(self.y)
        return type(self)(columns, y, self.terms, self.scales, self.forced, self.groups)

    def assumptions(self) -> dict[str, float]:
        """The log Bayes factor against each assumption that applies."""
        numbers = (
            self.columns[:, 1:] if self.clusters.layouts is None else np.empty((self.y.size, 0))
        )
        scores = assumptions.of_residuals([self.standardised], self.groups, numbers)
        return assumptions.log_bfs_against(scores)


def independent_rows(design: Design, forced: bool) -> IndependentRows:
    """Each row is a subject of its own."""
    effects, scales = design.fixed_effects, default_scales(design)
    crossed = {name for effect in effects if len(effect) > 1 for name in effect}
    alone = {(number.name,) for number in design.numbers if number.name not in crossed}
    starts = np.cumsum([1, *map(design.width, effects)]).tolist()
    numbers = [start for effect, start in zip(effects, starts, strict=False) if effect in alone]
    cells = combinations_of([factor.codes for factor in design.factors], design.n)
    columns, terms = design.fixed_columns(), list(design.places.values())
    return IndependentRows(columns, design.response.values, terms, scales, forced, cells, numbers)


def default_scales(design: Design) -> list[float]:
    """Each term's default scale, which the classical model gives in the noise of a mean."""
    terms = fixed_terms(design.model)
    priors = (term.default if isinstance(term, NormalTerm) else term.prior for term in terms)
    return [prior.scale / design.model.unit for prior in priors]
