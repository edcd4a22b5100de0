"""A linear model with robust errors and its priors, which tests its coefficients."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from crossbf.models.equivalence import Difference
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.hypotheses import HypothesisEvidence
from crossbf.models.linear.terms import Effects, tested_models
from crossbf.models.robust import assumptions, rules
from crossbf.models.robust.evidence import Statistic, log_bayes_factors
from crossbf.models.robust.hypotheses import weigh_hypothesis
from crossbf.models.robust.sandwich import Clusters, Sandwich
from crossbf.numerics.arrays import Floats, Ints, Value

# Robust errors take up to so many coefficients, and so many numbers in the model's columns.
MAX_COEFFICIENTS, MAX_NUMBERS = 1000, 50_000_000


class RobustFit(Sandwich):
    """The sandwich of some clusters, in which each term has a Cauchy prior.

    `terms` has the places of each term's columns, and `scales` the scales of their priors, in SDs
    between subjects. Below, a term is named by its place in that list.
    """

    def __init__(
        self, clusters: Clusters, terms: Sequence[Ints], scales: Sequence[float], forced: bool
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

    def tests(self, multiple: float = 1.0) -> list[Value]:
        """Each term's log Bayes factor and error, with its prior's scale multiplied."""
        terms = range(len(self.terms))
        return log_bayes_factors([self.of_term(term).rescaled(multiple) for term in terms])

    def test_together(self, terms: Sequence[int], multiple: float = 1.0) -> Value:
        """The log Bayes factor for several terms against none of them.

        Terms that differ in their within part have errors of their own, and their evidence adds.
        """
        by_part: dict[int, list[int]] = {}
        for places in (self.terms[term] for term in terms):
            by_part.setdefault(int(self.clusters.within[places].min()), []).extend(places)
        each = [
            self.statistic(self.each[own], multiple**2 * self.prior) for own in by_part.values()
        ]
        value, error = np.sum(log_bayes_factors(each), axis=0)
        return float(value), float(error)

    def evidence(self, terms: Effects, tests: Sequence[Value], otherwise: Value) -> ModelEvidence:
        """The models behind the terms' `tests`: the null, the full one without each term, and that.

        The full model's value against the null is `otherwise` if it has no robust one.
        """
        values, errors = np.transpose(tests)
        if len(terms) == 1:
            return ModelEvidence(tested_models(terms), np.append(0, values), np.append(0, errors))
        together = self.test_together(range(len(terms)))
        full, error = otherwise if math.isnan(together[0]) else together
        log_evidence, errors = np.hstack([0, full - values, full]), np.hstack([error, errors, 0])
        return ModelEvidence(tested_models(terms), log_evidence, errors)

    def weigh(self, hypothesis: Constraints, cells: Floats) -> HypothesisEvidence:
        """Weigh a hypothesis about the means that `cells` (mean, column) make of coefficients."""
        _, heights, axes = np.linalg.svd(np.vstack([hypothesis.equal, hypothesis.greater]) @ cells)
        span = self.whitened(axes[: np.count_nonzero(heights > 1e-9 * heights[0])])
        statistic = self.statistic(span, self.prior)
        to_span = cells @ np.linalg.pinv(span)
        moved = replace(
            hypothesis,
            equal=hypothesis.equal @ to_span,
            cones=[cone @ to_span for cone in hypothesis.cones],
            greater=hypothesis.greater @ to_span,
        )
        return weigh_hypothesis(statistic, moved)

    def difference(self, weights: Floats, unit: float) -> Difference:
        """One linear function, to be tested against margins. `unit` is the response's."""
        found = self.statistic(weights[None], self.prior)
        sd = math.sqrt(found.prior.item())
        return Difference.of_t(found.t, sd**2 / found.covariance.item(), found.df, 1.0, sd * unit)


class IndependentRows(RobustFit):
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
        groups: Ints | None = None,
        numbers: Sequence[int] = (),
    ) -> None:
        layouts = groups if len(columns) < y.size else None
        super().__init__(Clusters.of_rows(columns, y, layouts), terms, scales, forced)
        self.columns, self.y, self.numbers = columns, y, list(numbers)
        self.groups = np.zeros(y.size, np.int64) if groups is None else groups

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
            scores = rules.normal_scores(columns[:, place])
            columns[:, place] = (scores - scores.mean()) / scores.std()
        y = (rules.signed_scores if columns.shape[1] == 1 else rules.normal_scores)(self.y)
        return type(self)(columns, y, self.terms, self.scales, self.forced, self.groups)

    def assumptions(self) -> dict[str, float]:
        """The log Bayes factor against each assumption that applies."""
        numbers = (
            self.columns[:, 1:] if self.clusters.layouts is None else np.empty((self.y.size, 0))
        )
        scores = assumptions.of_residuals([self.standardised], self.groups, numbers)
        return assumptions.log_bfs_against(scores)
