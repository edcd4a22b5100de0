"""Bayes factors of a design's model: for dropped terms, and against another model.

Without a fixed term, a model is a slice of the full one. So its Bayes factor is the posterior's
density at that slice over the prior's, and one set of chains serves every term that is not far
from zero. Another gets chains of its own.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import gammaln, log_ndtr

from crossbf.engines.fit import Evidence, Fit, Tick, response_means
from crossbf.engines.hypotheses import HypothesisEvidence, hypothesis_evidence, log_prior_mass
from crossbf.engines.sampled.assembly import assemble
from crossbf.engines.sampled.chains import Chains
from crossbf.engines.sampled.posterior import Posterior
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.sample import ImportanceSample, LogIntegral
from crossbf.engines.sampled.units import for_estimates
from crossbf.engines.sampled.weights import linear_predictors
from crossbf.model.constraints import Constraints
from crossbf.model.design import Design
from crossbf.model.specification import Comparison, Term
from crossbf.model.terms import NormalTerm
from crossbf.numerics.arrays import LOG_2PI, Floats, Value
from crossbf.records import Integral

# The error that is good enough once so many seconds' worth of points have been spent.
Tolerances = Sequence[tuple[float, float]]
PRECISE: Tolerances = ((0, 0.005), (0.1, 0.01), (0.3, 0.015), (1, 0.02), (5, 0.05), (20, math.inf))
ROUGH: Tolerances = ((0, 0.05), (0.2, 0.1), (2, 0.3), (10, math.inf))
# Of a log Bayes factor. At 40, where this passes the tolerances, no conclusion hangs on the error.
_RELATIVE_TOLERANCE = 0.0005
# A restriction whose effective sample is a smaller share than this of the full model's is far.
_LEAST_OVERLAP = 0.2
_SAMPLED = "Integrated by importance sampling, with a fixed seed: the same on every run."
# The data deny an inequality whose posterior probability is below this.
_DENIED = 0.1


@dataclass(frozen=True)
class Estimator:
    """A log value that is read off some samples, and so improves as they grow."""

    read: Callable[[], LogIntegral]
    samples: tuple[ImportanceSample, ...] = ()

    def __sub__(self, other: "Estimator") -> "Estimator":
        return Estimator(lambda: self.read() - other.read(), self.samples + other.samples)

    def less(self, constant: float) -> "Estimator":
        return self - Estimator(lambda: LogIntegral.exact(constant))


def refine(estimators: Sequence[Estimator], tolerances: Tolerances) -> list[LogIntegral]:
    """Grow the samples until every estimate is good enough for the work that it took."""
    every = dict.fromkeys(sample for each in estimators for sample in each.samples)
    while True:
        spent = sum(sample.seconds for sample in every)
        tolerance = max(error for seconds, error in tolerances if seconds <= spent)
        integrals = [each.read() for each in estimators]
        wanting = dict.fromkeys(
            sample
            for each, integral in zip(estimators, integrals, strict=True)
            if integral.error > max(tolerance, _RELATIVE_TOLERANCE * abs(integral.value))
            for sample in each.samples
        )
        if not wanting:
            return integrals
        # Samples of equal length share most of their random numbers.
        shortest = min(sample.n_steps for sample in wanting)
        for sample in wanting:
            if sample.n_steps < 1.5 * shortest:
                sample.grow()


class SampledFit(Fit):
    """The fit of any design, by importance sampling from chains that have this `seed`."""

    def __init__(self, design: Design, seed: int = 0) -> None:
        self.design, self.seed = design, seed
        self.system, self.places = assemble(design), design.places
        self.unrestricted = Restriction.none(self.system.fixed.width)

    @cached_property
    def chains(self) -> Chains:
        return Chains(self.system, self.unrestricted, self.seed)

    def residuals(self) -> Floats:
        """What the fixed and the group effects leave of a standardised Gaussian response."""
        fitted = linear_predictors(self.system, *self.chains.typical_coefficients())
        return self.design.response.values - fitted[:, 0]

    def integrals(self, restrictions: Sequence[Restriction]) -> list[Estimator]:
        """The log integral of prior times likelihood: without a restriction, and under each."""
        shared = ImportanceSample(self.chains.copy(), [self.unrestricted, *restrictions])
        least = _LEAST_OVERLAP * shared.effective_share(0)
        is_near = [shared.effective_share(i) >= least for i in range(len(shared.restrictions))]
        samples = [
            shared if near else self._own_sample(restriction, shared)
            for restriction, near in zip(shared.restrictions, is_near, strict=True)
        ]
        shared.keep(is_near)
        return [
            _estimator(sample, sum(is_near[:i]) if sample is shared else 0)
            for i, sample in enumerate(samples)
        ]

    def _own_sample(self, restriction: Restriction, shared: ImportanceSample) -> ImportanceSample:
        """From chains at its equalities, and at the edge of any inequality that the data deny."""
        is_denied = shared.mass @ (shared.flat("fixed") @ restriction.greater.T > 0) < _DENIED
        equal = np.vstack([restriction.equal, restriction.greater[is_denied]])
        anchor = replace(restriction, equal=equal, greater=restriction.greater[:0])
        return ImportanceSample(Chains(self.system, anchor, self.seed), [restriction])

    def _restriction(self, dropped: Sequence[Term]) -> tuple[Restriction, float]:
        """That of the model without these terms, and the log of the prior's mass under it."""
        each, equal, greater, log_prior = np.eye(self.system.fixed.width), [], [], 0.0
        for term, place in self.places.items():
            if term in dropped:
                equal += list(place)
                log_prior += _log_prior_at_zero(term, place.size)
            elif side := term.prior.regions[0].side:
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
                estimators.append(
                    full - SampledFit(self.design.without(terms), self.seed).log_evidence()[0]
                )
        return estimators

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        comparisons = list(dict.fromkeys([*precise, *rough]))
        estimators = self.log_bayes_factors([comparison.tested_terms for comparison in comparisons])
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
        return Posterior.of(self.design, ImportanceSample(self.chains.copy(), [self.unrestricted]))

    @cached_property
    def _for_estimates(self) -> Design:
        return for_estimates(self.design)

    @property
    def has_wider_priors(self) -> bool:
        return self._for_estimates.model != self.design.model

    @cached_property
    def posterior(self) -> Posterior:
        """The one behind the estimates."""
        fit = SampledFit(self._for_estimates) if self.has_wider_priors else self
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


def _estimator(sample: ImportanceSample, index: int) -> Estimator:
    return Estimator(lambda: sample.log_integral(index), (sample,))


def _log_prior_at_zero(term: Term, size: int) -> float:
    """Of a normal prior before it is cut to one side, or of a Cauchy in `size` dimensions."""
    prior = term.prior
    if isinstance(term, NormalTerm):
        return -((prior.location / prior.scale) ** 2 + LOG_2PI) / 2 - math.log(prior.scale)
    half = (size + 1) / 2
    return float(gammaln(half)) - half * math.log(math.pi) - size * math.log(prior.scale)
