"""What every engine gives: a design's model, fitted, to which any question can be put."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from crossbf.engines.equivalence import Difference
from crossbf.engines.hypotheses import HypothesisEvidence
from crossbf.errors import InputError
from crossbf.model.constraints import Constraints
from crossbf.model.design import Design
from crossbf.model.families import GAUSSIAN, ORDINAL
from crossbf.model.response import scores_of
from crossbf.model.specification import Comparison, Model
from crossbf.numerics.arrays import Floats, Value, log_quotient
from crossbf.records import Integral

Evidence = dict[Comparison, Integral]
Tick = Callable[[], object]


class Fit(ABC):
    """A fitted design. Everything is computed on first use, and is the same on every run.

    `weights` are on the design's fixed coefficients, with the shape (quantity, coefficient). An
    estimate has a row for each quantity, with its median and the ends of its 95% interval.
    """

    design: Design

    # What an engine provides

    @abstractmethod
    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        """Integrate comparisons among the model and those that it contains.

        For the `rough` ones, an error of a few percent will do. `tick` is called after each step.
        """

    @abstractmethod
    def predictors(self, weights: Floats) -> Floats:
        """Estimate linear functions of the coefficients, on the linear predictor's scale."""

    @abstractmethod
    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis whose constraints are weights."""

    def difference(self, contrast: Floats) -> Difference:
        """Return one linear function, to be tested against margins in the data's units."""
        raise InputError(
            "This model cannot test margins in the data's units. That takes a t-test, an ANOVA, or "
            "a Gaussian formula that is integrated exactly."
        )

    def n_steps(self, n_models: int) -> int | None:
        """Say how often `log_bfs` calls its `tick`, if that is known."""
        return None

    @property
    def wider_scales(self) -> dict[tuple[str, ...], float]:
        """The prior scale behind each term's estimates, where that is wider than its test's."""
        return {}

    # What follows from that

    def effects(self, weights: Floats) -> Floats:
        """Estimate contrasts: differences if Gaussian, and else ratios of odds or of rates."""
        if self.design.family is GAUSSIAN:
            return self.design.response.unit * self.predictors(weights)
        with np.errstate(over="ignore"):
            return np.exp(self.predictors(weights))

    def means(self, weights: Floats) -> Floats:
        """Estimate the response's mean, for a typical subject and item, at some predictors."""
        return response_means(self.design, self.predictors(weights), np.zeros((1, 0)))

    def difference_of_means(self, both: Floats) -> Floats:
        """Estimate the first of two such means minus the second. The result is one row."""
        return self.effects(both[:1] - both[1:])[0]


def response_means(design: Design, eta: Floats, coefficients: Floats) -> Floats:
    """The response's means at linear predictors (draw, point).

    Ratings also need their thresholds, which are among the `coefficients` (draw, coefficient).
    """
    response, inverse = design.response, design.family.link.inverse
    if design.family is ORDINAL:
        thresholds, scores = coefficients[:, : design.n_intercepts], scores_of(response.categories)
        from_mean = (thresholds - thresholds.mean(axis=1, keepdims=True)).T
        steps = zip(np.diff(scores), from_mean, strict=True)
        return scores[0] + sum(step * inverse(eta - at[:, None]) for step, at in steps)
    with np.errstate(over="ignore"):
        return response.centre + response.unit * inverse(eta) / response.typical_exposure


def models_in(comparisons: Sequence[Comparison]) -> list[Model]:
    """The different models that some comparisons have, the smallest first."""
    models = (
        model for comparison in comparisons for model in (comparison.against, comparison.model)
    )
    by_terms = {model.terms: model for model in models}
    return sorted(by_terms.values(), key=lambda model: len(model.terms))


def compared(comparisons: Sequence[Comparison], log_evidence: Mapping[Model, Value]) -> Evidence:
    """Each comparison's value, from that of the `models_in` them, whose errors are independent."""
    by_terms = {model.terms: value for model, value in log_evidence.items()}
    return {
        test: Integral(*log_quotient(by_terms[test.model.terms], by_terms[test.against.terms]))
        for test in comparisons
    }
