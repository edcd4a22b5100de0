"""One model of a table, with its Bayes factors and its estimates. Each is computed on first use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf.core.curves import multiples_of_scale
from crossbf.models.glm import contrasts
from crossbf.models.glm.design import Design
from crossbf.models.glm.evidence import PRECISE, ROUGH, Fit, Tolerances, refine
from crossbf.models.glm.exact import exact_log_bayes_factors
from crossbf.models.glm.hypotheses import hypothesis_evidence_of
from crossbf.models.glm.posterior import Estimates, Posterior
from crossbf.models.glm.terms import NormalTerm, fixed_terms, named_terms
from crossbf.models.glm.units import for_estimates
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.hypotheses import HypothesisEvidence
from crossbf.models.specification import Comparison, Term
from crossbf.numerics.arrays import Floats
from crossbf.routes.exact import Integral

_SAMPLED = "Integrated by importance sampling, with a fixed seed: the same on every run."
_INTERVAL = ["median", "lower", "upper"]


class Fitted:
    """`drop` has the user's further tests, each as the text that names its terms."""

    def __init__(self, fit: Fit, drop: Sequence[str]) -> None:
        self.fit, self.design, self.model = fit, fit.design, fit.design.model
        self.terms = fixed_terms(self.model)
        self.headline = self._without(self.terms)
        each = [self._without([term]) for term in self.terms]
        self.tests = list(dict.fromkeys([*each, *map(self.comparison_named, drop)]))

    def _without(self, terms: Sequence[Term]) -> Comparison:
        smaller = self.design.without(terms).model
        return Comparison(" + ".join(term.name for term in terms), self.model, smaller)

    def comparison_named(self, text: str) -> Comparison:
        """Return the model against itself without the terms that a user named."""
        return self._without(named_terms(text, self.model))

    def log_bfs(
        self,
        comparisons: Sequence[Comparison],
        tolerances: Tolerances = PRECISE,
        roughly: Sequence[Comparison] = (),
    ) -> dict[Comparison, Integral]:
        """Integrate some comparisons and, from the same points, some that need less precision."""
        every = list(dict.fromkeys([*comparisons, *roughly]))
        dropped = [own.tested_terms for own in every]
        if (exact := exact_log_bayes_factors(self.design, dropped)) is not None:
            return {own: Integral(*value) for own, value in zip(every, exact, strict=True)}
        estimators = self.fit.log_bayes_factors(dropped)
        refine(estimators[: len(comparisons)], tolerances)
        found = zip(every, refine(estimators, ROUGH), strict=True)
        return {own: Integral(value.value, value.error, _SAMPLED) for own, value in found}

    @cached_property
    def evidence(self) -> dict[Comparison, Integral]:
        """Of each test, and of the headline."""
        return self.log_bfs(self.tests, roughly=[self.headline])

    @cached_property
    def rough_evidence(self) -> dict[Comparison, Integral]:
        """Of each test, to about 5%."""
        return self.log_bfs(self.tests, ROUGH)

    @cached_property
    def has_stated_priors(self) -> bool:
        return any(isinstance(term, NormalTerm) for term in self.terms)

    @cached_property
    def with_default_priors(self) -> "Fitted":
        """The model behind estimates and follow-ups, which a stated prior does not pull along."""
        if not self.has_stated_priors:
            return self
        terms = [
            Term(term.name, term.columns, term.default) if isinstance(term, NormalTerm) else term
            for term in self.model.terms
        ]
        return Fitted(Fit(self.design.with_terms(terms)), ())

    @cached_property
    def _for_estimates(self) -> Design:
        return for_estimates(self.with_default_priors.design)

    @property
    def has_wider_estimates(self) -> bool:
        """Whether the estimates have wider priors than the tests' defaults."""
        return self._for_estimates.model != self.with_default_priors.model

    @cached_property
    def posterior_of_tests(self) -> Posterior:
        """Under the tests' default priors."""
        return Posterior.of(self.with_default_priors.fit)

    @cached_property
    def posterior(self) -> Posterior:
        """The one behind the estimates."""
        if self.has_wider_estimates:
            return Posterior.of(Fit(self._for_estimates))
        return self.posterior_of_tests

    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        """Integrate a hypothesis about the cells, under the default priors."""
        return hypothesis_evidence_of(self.with_default_priors.fit, hypothesis)

    def spreads(self) -> pd.DataFrame:
        """Return a row for each group term, with its SD between levels."""
        found = self.posterior.spreads()
        table = pd.DataFrame(np.reshape(list(found.values()), (-1, 3)), columns=_INTERVAL)
        table.insert(0, "term", [term.name for term in found])
        return table

    @property
    def n_scales(self) -> int:
        """The points of a curve over prior scales: fewer where each needs a new fit."""
        return 5 if self.has_stated_priors else 17

    def rescaled(self, term: Term, multiple: float) -> list[Term]:
        """Return the model's terms, with the prior scale of one multiplied."""
        changed = replace(term, prior=replace(term.prior, scale=multiple * term.prior.scale))
        return [changed if own == term else own for own in self.model.terms]

    def by_prior_scale(self) -> pd.DataFrame:
        """Return each term's log Bayes factor, with a row for each multiple of its own scale."""
        multiples = multiples_of_scale(self.n_scales)
        tests = zip(self.terms, self.tests, strict=False)
        columns = {term.name: self.at_multiples(term, test, multiples) for term, test in tests}
        return pd.DataFrame(columns, index=multiples)

    def at_multiples(self, term: Term, test: Comparison, multiples: Floats) -> list[float]:
        """Return the log Bayes factor of a term's `test`, at each multiple of its prior scale."""
        if not self.has_stated_priors:
            log_bf = self.evidence[test].log_bf10
            change = self.posterior_of_tests.log_bf_change
            return [log_bf + change(term, each) for each in multiples]
        found = []
        for multiple in multiples:
            terms = self.rescaled(term, multiple)
            fit, changed = Fit(self.design.with_terms(terms)), terms[self.model.terms.index(term)]
            found.append(refine(fit.log_bayes_factors([[changed]]), ROUGH)[0].value)
        return found


def coefficients(estimates: Estimates, per_sd: bool = False) -> pd.DataFrame:
    """Return a row for each difference and slope. A slope is per unit, or else `per_sd`."""
    return _table(estimates, contrasts.of_terms(estimates.design, per_sd), "contrast")


def slopes(estimates: Estimates) -> pd.DataFrame:
    """Return a row for each slope at each value of what it interacts with."""
    return _table(estimates, contrasts.slopes_by_group(estimates.design), "at")


def _table(estimates: Estimates, found: Iterable[contrasts.Contrast], label: str) -> pd.DataFrame:
    listed, width = list(found), contrasts.at_values(estimates.design, {}).size
    weights = np.reshape([own.weights for own in listed], (-1, width))
    table = pd.DataFrame(estimates.effects(weights), columns=_INTERVAL)
    table.insert(0, "effect", [own.effect for own in listed])
    table.insert(1, label, [own.label for own in listed])
    return table
