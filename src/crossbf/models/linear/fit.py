"""An ANOVA's classical posterior: its estimates, hypotheses and covariates' tests."""

from functools import cached_property

import numpy as np

from crossbf.models.equivalence import Difference
from crossbf.models.linear.cell_means import CellMeans
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.covariate_tests import CovariateTests, covariate_tests
from crossbf.models.linear.design import Design
from crossbf.models.linear.hypotheses import CellHypotheses, HypothesisEvidence
from crossbf.models.linear.margins import difference_of
from crossbf.models.linear.posterior import eta_squared
from crossbf.models.linear.terms import Effect
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats


class CellFit:
    """The full model of a design, which answers questions about its cell means."""

    def __init__(self, design: Design) -> None:
        self.design = design

    @cached_property
    def cell_means(self) -> CellMeans:
        """The posterior of the cell means."""
        return CellMeans(self.design)

    @property
    def has_wider_priors(self) -> bool:
        """Whether the estimates have wider priors than the tests."""
        return (
            bool(self.design.random_terms) and self.cell_means.for_estimates is not self.cell_means
        )

    def estimate_means(self, weights: Floats) -> Floats:
        """Weighted sums of the cell means, with their 95% intervals, in the data's units."""
        return self.cell_means.for_estimates.quantiles(weights)

    @cached_property
    def _hypotheses(self) -> CellHypotheses:
        return CellHypotheses(self.cell_means)

    def test_hypothesis(self, constraints: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis about the cell means."""
        return self._hypotheses.evidence(constraints)

    def difference_of(self, contrast: Floats) -> Difference:
        """A contrast of the cell means, to be tested against margins."""
        return difference_of(self.cell_means, contrast)

    @cached_property
    def covariate_tests(self) -> CovariateTests:
        """Each covariate's own Bayes factor."""
        return covariate_tests(self.design)

    @cached_property
    def eta_squared(self) -> dict[Effect, Floats]:
        """The median and the 95% interval of each effect's generalised eta squared."""
        draws = eta_squared(self.cell_means.for_estimates, np.random.default_rng(0))
        return {term: np.quantile(own, MEDIAN_AND_INTERVAL) for term, own in draws.items()}
