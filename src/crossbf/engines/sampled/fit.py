"""Bayes factors of a design's model: for dropped terms, and against another model.

Without a fixed term, a model is a slice of the full one. So its Bayes factor is the posterior's
density at that slice over the prior's, and one sample serves every term that is not far from
zero. Another gets a sample of its own.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from scipy.special import gammaln, log_ndtr

from crossbf.engines.fit import Evidence, Fit, Tick, response_means
from crossbf.engines.hypotheses import HypothesisEvidence, hypothesis_evidence, log_prior_mass
from crossbf.engines.sampled.assembly import assemble
from crossbf.engines.sampled.posterior import Posterior
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.sample import ModelSample
from crossbf.engines.sampled.sites import Approximation
from crossbf.engines.sampled.start import Start
from crossbf.engines.sampled.units import for_estimates
from crossbf.engines.sampled.working_model import Conditional
from crossbf.model.constraints import Constraints
from crossbf.model.design import Design
from crossbf.model.specification import Comparison, Term
from crossbf.model.terms import NormalTerm
from crossbf.numerics.arrays import LOG_2PI, Floats, Value
from crossbf.numerics.importance import LogIntegral
from crossbf.records import Integral

# Once so many seconds' worth of points have been spent, this error is good enough, and so is this
# share of a log Bayes factor. Where that is the larger, no conclusion hangs on the error.
Tolerances = Sequence[tuple[float, float, float]]
PRECISE: Tolerances = (
    (0, 0.005, 0),
    (0.03, 0.01, 0),
    (0.1, 0.015, 0),
    (1, 0.02, 0.0005),
    (5, 0.03, 0.003),
    (10, 0.05, 0.003),
    (20, math.inf, 0),
)
ROUGH: Tolerances = ((0, 0.1, 0.02), (2, 0.3, 0.02), (10, math.inf, 0))
# A restriction that overlaps less with the full model has heavy-tailed weights in its sample.
_LEAST_OVERLAP = 0.5
_SAMPLED = "Integrated by importance sampling, with a fixed seed: the same on every run."
# The data deny an inequality whose posterior probability is below this.
_DENIED = 0.1


@dataclass(frozen=True)
class Estimator:
    """A constant plus some samples' log integrals. Each part is a sign, a sample and an index."""

    parts: tuple[tuple[int, ModelSample, int], ...]
    constant: float = 0.0

    @classmethod
    def of(cls, sample: ModelSample, index: int = 0) -> "Estimator":
        return cls(((1, sample, index),))

    def __sub__(self, other: "Estimator") -> "Estimator":
        negated = ((-sign, sample, index) for sign, sample, index in other.parts)
        return Estimator((*self.parts, *negated), self.constant - other.constant)

    def less(self, constant: float) -> "Estimator":
        return replace(self, constant=self.constant - constant)

    def read(self) -> tuple[LogIntegral, list[ModelSample]]:
        """Its present value, and the samples that cause most of its error."""
        value, deviations = self.constant, dict[ModelSample, Floats]()
        for sign, sample, index in self.parts:
            integral = sample.log_integral(index)
            value += sign * integral.value
            deviations[sample] = deviations.get(sample, 0) + sign * integral.deviations
        largest = max(each.std() for each in deviations.values())
        causes = [sample for sample, each in deviations.items() if each.std() >= largest / 2]
        return LogIntegral(value, np.sum([*deviations.values()], axis=0)), causes


def refine(estimators: Sequence[Estimator], tolerances: Tolerances) -> list[LogIntegral]:
    """Grow the samples until every estimate is good enough for the work that it took."""
    every = {sample for each in estimators for _, sample, _ in each.parts}
    while True:
        spent = math.fsum(sample.target.seconds for sample in every)
        _, error, share = max(row for row in tolerances if row[0] <= spent)
        readings = [each.read() for each in estimators]
        wanting = {
            sample
            for integral, causes in readings
            if integral.error > max(error, share * abs(integral.value))
            for sample in causes
        }
        if not wanting:
            return [integral for integral, _ in readings]
        # Samples of equal length share most of their random numbers.
        shortest = min(sample.count for sample in wanting)
        for sample in wanting:
            if sample.count < 1.5 * shortest:
                sample.grow()


class SampledFit(Fit):
    """The fit of any design, by importance sampling with this `seed`."""

    _is_rough = False

    def __init__(self, design: Design, seed: int = 0) -> None:
        self.design, self.seed = design, seed
        self.system, self.places = assemble(design), design.places
        self.unrestricted = Restriction.none(self.system.fixed.width)

    @cached_property
    def _start(self) -> Start:
        return Start.guessed(self.system).found(self.unrestricted, self.seed)

    @cached_property
    def _first_sample(self) -> ModelSample:
        """It stays as it is, so that no answer depends on what was asked before."""
        return self._start.sample(self.unrestricted, self.seed, self._is_rough)

    @cached_property
    def rough(self) -> Self:
        """The same fit with quicker samples, for values that need only `ROUGH` tolerances."""
        twin = copy.copy(self)
        twin._start, twin._is_rough = self._start, True
        vars(twin).pop("_first_sample", None)
        return twin

    @property
    def approximation(self) -> Approximation:
        return self._start.approximation

    @cached_property
    def typical_point(self) -> Floats:
        """The rough posterior mean of the covariances' coordinates."""
        sample = self._first_sample
        return sample.mass @ sample.target.points(sample.points)

    def typical_coefficients(self) -> tuple[Floats, Floats]:
        """Rough posterior means of the largest grouping's coefficients, and of the dense ones."""
        zeros = np.zeros((1, self.system.n_coefficients))
        conditional = Conditional(self.approximation.model, self.typical_point[None])
        return conditional.coefficients(self.unrestricted, zeros)

    def residuals(self) -> Floats:
        """What the fixed and the group effects leave of a standardised Gaussian response."""
        fitted = self.system.linear_predictors(*self.typical_coefficients())
        return self.design.response.values - fitted[:, 0]

    def integrals(self, restrictions: Sequence[Restriction]) -> list[Estimator]:
        """The log integral of prior times likelihood: without a restriction, and under each."""
        if not restrictions:
            return [Estimator.of(self._first_sample.copy())]
        every = [self.unrestricted, *restrictions]
        shared = self._first_sample.under(every)
        is_near = [shared.overlap(i) >= _LEAST_OVERLAP for i in range(len(every))]
        samples = [
            shared if near else self._own_sample(restriction, shared)
            for restriction, near in zip(every, is_near, strict=True)
        ]
        shared.keep(is_near)
        return [
            Estimator.of(sample, sum(is_near[:i]) if sample is shared else 0)
            for i, sample in enumerate(samples)
        ]

    def _own_sample(self, restriction: Restriction, shared: ModelSample) -> ModelSample:
        """It starts at its equalities, and at the edge of any inequality that the data deny."""
        is_denied = shared.mass @ (shared.draws @ restriction.greater.T > 0) < _DENIED
        equal = np.vstack([restriction.equal, restriction.greater[is_denied]])
        anchor = replace(restriction, equal=equal, greater=restriction.greater[:0])
        return self._start.found(anchor, self.seed).sample(restriction, self.seed, self._is_rough)

    def _restriction(self, dropped: Sequence[Term]) -> tuple[Restriction, float]:
        """That of the model without these terms, and the log of the prior's mass under it."""
        each, equal, greater, log_prior = np.eye(self.system.fixed.width), [], [], 0.0
        for term, place in self.places.items():
            if term in dropped:
                equal += list(place)
                log_prior += _log_prior_at_zero(term, place.size)
            elif side := term.prior.side:
                greater.append(side * each[place[0]])
                log_prior += float(log_ndtr(side * term.prior.location / term.prior.scale))
        in_own_units = sum(isinstance(term, NormalTerm) for term in dropped)
        return Restriction(
            each[equal], np.reshape(greater, (-1, len(each))), in_own_units
        ), log_prior

    def log_evidence(self, dropped: Sequence[Sequence[Term]] = ()) -> list[Estimator]:
        """Of the model, and then of the model without each set of fixed terms."""
        restrictions, log_priors = zip(*map(self._restriction, [(), *dropped]), strict=True)
        is_two_sided = not len(restrictions[0].rows)
        integrals = (
            self.integrals(restrictions[1:]) if is_two_sided else self.integrals(restrictions)[1:]
        )
        return [each.less(log_prior) for each, log_prior in zip(integrals, log_priors, strict=True)]

    def log_bayes_factors(self, dropped: Sequence[Sequence[Term]]) -> list[Estimator]:
        """Of the model against itself without each set of terms, which may hold group terms."""
        is_slice = [all(term in self.places for term in terms) for terms in dropped]
        full, *slices = self.log_evidence(list(compress(dropped, is_slice)))
        estimators = []
        for terms, sliced in zip(dropped, is_slice, strict=True):
            if sliced:
                estimators.append(full - slices.pop(0))
            else:
                smaller = SampledFit(self.design.without(terms), self.seed)
                (evidence,) = (smaller.rough if self._is_rough else smaller).log_evidence()
                estimators.append(full - evidence)
        return estimators

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        comparisons = list(dict.fromkeys([*precise, *rough]))
        fit = self if precise else self.rough
        estimators = fit.log_bayes_factors([comparison.tested_terms for comparison in comparisons])
        refine(estimators[: len(precise)], PRECISE)
        integrals = (
            Integral(each.value, each.error, _SAMPLED) for each in refine(estimators, ROUGH)
        )
        return dict(zip(comparisons, integrals, strict=True))

    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        def log_prior(equal: Floats, greater: Floats) -> Value:
            return log_prior_mass(equal, greater, *self.design.prior_loadings)

        def log_posterior(equal: Floats, greater: Floats) -> Value:
            whole, part = self.integrals([Restriction(equal, greater)])
            (share,) = refine([part - whole], PRECISE)
            return share.value, share.error

        return hypothesis_evidence(hypothesis, log_prior, log_posterior, (0.0, 0.0))

    @cached_property
    def posterior_of_tests(self) -> Posterior:
        """Under the tests' own priors."""
        return Posterior.of(self.design, self._first_sample.copy())

    @cached_property
    def _for_estimates(self) -> Design:
        return for_estimates(self.design)

    @property
    def wider_scales(self) -> dict[tuple[str, ...], float]:
        terms = self._for_estimates.model.terms
        return {t.columns: t.prior.scale for t in terms if t not in self.design.model.terms}

    @cached_property
    def posterior(self) -> Posterior:
        """The one behind the estimates."""
        fit = SampledFit(self._for_estimates) if self.wider_scales else self
        return fit.posterior_of_tests

    def predictors(self, weights: Floats) -> Floats:
        return self.posterior.quantiles(self.posterior.draws @ weights.T)

    def _draws_of_means(self, weights: Floats) -> Floats:
        draws = self.posterior.draws
        return response_means(self.design, draws @ weights.T, draws)

    def means(self, weights: Floats) -> Floats:
        return self.posterior.quantiles(self._draws_of_means(weights))

    def difference_of_means(self, both: Floats) -> Floats:
        return self.posterior.quantiles(self._draws_of_means(both) @ np.array([[1.0], [-1.0]]))[0]


def _log_prior_at_zero(term: Term, size: int) -> float:
    """Of a normal prior before it is cut to one side, or of a Cauchy in `size` dimensions."""
    prior = term.prior
    if isinstance(term, NormalTerm):
        return -((prior.location / prior.scale) ** 2 + LOG_2PI) / 2 - math.log(prior.scale)
    half = (size + 1) / 2
    return float(gammaln(half)) - half * math.log(math.pi) - size * math.log(prior.scale)
