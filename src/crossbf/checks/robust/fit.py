"""A design's fit with robust errors, which answers the questions that its classical fit does."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from crossbf.checks.robust.evidence import Statistic, log_bayes_factors, log_bf_of_normal_prior
from crossbf.checks.robust.hypotheses import Shrinkage
from crossbf.checks.robust.terms import IndependentRows, TermSandwich
from crossbf.engines.equivalence import Difference
from crossbf.engines.fit import Evidence, Fit, Tick, response_means
from crossbf.engines.hypotheses import HypothesisEvidence
from crossbf.model.constraints import Constraints
from crossbf.model.design import Design
from crossbf.model.specification import Comparison
from crossbf.model.terms import NormalTerm, SharedSlopes
from crossbf.numerics.arrays import Floats, Value
from crossbf.records import Integral

_STEP = 1e-5


class RobustFit(Fit):
    """Least-squares estimates with t intervals, and their Bayes factors, from a `sandwich`."""

    def __init__(self, design: Design, sandwich: TermSandwich) -> None:
        self.design, self.sandwich = design, sandwich
        # A design without its wild rows may have other scales, so terms are matched by name.
        self._terms = {term.name: (place, term) for place, term in enumerate(design.places)}

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        comparisons = [*precise, *rough]
        return {
            test: Integral(*value)
            for test, value in zip(comparisons, self.tests(comparisons), strict=True)
        }

    def tests(self, comparisons: Sequence[Comparison], multiple: float = 1.0) -> list[Value]:
        """Each log Bayes factor and its error, with the priors' scales multiplied.

        It is NaN for a group term, and wherever else the classical value stands.
        """
        statistics = [self._statistics(comparison, multiple) for comparison in comparisons]
        values = iter(log_bayes_factors([part for parts in statistics for part in parts]))
        tests = []
        for comparison, parts in zip(comparisons, statistics, strict=True):
            if parts:
                log_bfs, errors = zip(*islice(values, len(parts)), strict=True)
                tests.append((sum(log_bfs), sum(errors)))
            else:
                tests.append(self._under_normal_prior(comparison, multiple))
        return tests

    def _statistics(self, comparison: Comparison, multiple: float) -> list[Statistic]:
        """Those of terms with Cauchy priors, whose evidence adds up to the comparison's."""
        first, *others = tested = comparison.tested_terms
        if isinstance(first, SharedSlopes):
            assert isinstance(self.sandwich, IndependentRows)
            kept = [name for term in comparison.against.terms for name in term.columns]
            places = [place for place, name in enumerate(first.columns, 1) if name not in kept]
            return [self.sandwich.of_shared_prior(places, multiple * first.prior.scale)]
        if any(term.grouping for term in tested) or (isinstance(first, NormalTerm) and not others):
            return []
        return self.sandwich.of_terms([self._terms[term.name][0] for term in tested], multiple)

    def _under_normal_prior(self, comparison: Comparison, multiple: float) -> Value:
        if any(term.grouping for term in comparison.tested_terms):
            return math.nan, math.nan
        place, term = self._terms[comparison.tested_terms[0].name]
        prior = term.with_scale(multiple * term.prior.scale).prior
        return log_bf_of_normal_prior(self.sandwich.of_term(place), prior)

    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        """Only the estimates that the constraints span matter, and those are multivariate t."""
        sandwich, hypothesis = self.sandwich, hypothesis.on(self.sandwich.own_columns)
        _, heights, axes = np.linalg.svd(np.vstack([hypothesis.equal, hypothesis.greater]))
        span = sandwich.whitened(axes[: np.count_nonzero(heights > 1e-9 * heights[0])])
        statistic = sandwich.statistic(span, sandwich.prior)
        if len(hypothesis.greater) and statistic.varies:
            to_span = np.linalg.pinv(span)
            return Shrinkage(statistic).evidence(hypothesis.on(lambda rows: rows @ to_span))
        ((log_bf10, error),) = log_bayes_factors([statistic])
        return HypothesisEvidence((-log_bf10, error), None, math.nan)

    def difference(self, contrast: Floats) -> Difference:
        sandwich = self.sandwich
        statistic = sandwich.statistic(sandwich.own_columns(contrast[None]), sandwich.prior)
        sd = math.sqrt(statistic.prior.item())
        n_effective, unit = sd**2 / statistic.covariance.item(), self.design.response.unit
        return Difference.of_t(statistic.t, n_effective, statistic.df, 1.0, sd * unit)

    def predictors(self, weights: Floats) -> Floats:
        return self.sandwich.intervals(self.sandwich.own_columns(weights))

    def means(self, weights: Floats) -> Floats:
        return response_means(self.design, self.predictors(weights), self.sandwich.estimate[None])

    def difference_of_means(self, both: Floats) -> Floats:
        """By the delta method, which is exact for a Gaussian response."""
        estimate = self.sandwich.estimate
        eta = self.sandwich.own_columns(both) @ estimate + np.array([[0], [-_STEP], [_STEP]])
        means, below, above = response_means(self.design, eta, estimate[None])
        (linear,) = self.predictors(
            (np.array([1, -1]) * (above - below) / (2 * _STEP) @ both)[None]
        )
        return linear - linear[0] + means[0] - means[1]
