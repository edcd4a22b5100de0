"""The tests of a formula's terms."""

from collections.abc import Sequence
from dataclasses import replace

from crossbf.analyses.shared.linear import TermTests
from crossbf.engines import choice
from crossbf.engines.fit import Evidence, Fit, Tick
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model.specification import Comparison, Model, Term
from crossbf.model.stated_terms import named_terms
from crossbf.model.terms import fixed_terms

_BY_DEFAULT = ", with default priors on the untested terms"


class FormulaTests(TermTests):
    """The tests of a formula's terms. `sampled` is its fit by the engine that takes any formula."""

    def __init__(self, sampled: SampledFit, drop: Sequence[str] = ()) -> None:
        self.sampled, self.design = sampled, sampled.design
        terms = fixed_terms(self.design.model)
        each = [*(self._without([term]) for term in terms), *map(self.comparison_named, drop)]
        super().__init__(
            choice.fit(self.design, sampled), self._without(terms), list(dict.fromkeys(each))
        )

    def _without(self, terms: Sequence[Term]) -> Comparison:
        """A stated prior holds only in its own term's test.

        Otherwise a term that is held to a wrong prediction leaves its effect to the others.
        """
        design = self.design.with_default_priors(but=terms)
        models = [design.model, design.without(terms).model]
        if design.model != self.design.model:
            models = [replace(each, name=f"{each.name}{_BY_DEFAULT}") for each in models]
        return Comparison(" + ".join(term.name for term in terms), *models)

    def comparison_named(self, text: str) -> Comparison:
        """Return the model against itself without the terms that a user named."""
        return self._without(named_terms(text, self.design.model))

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        evidence: Evidence = {}
        for model in dict.fromkeys(test.model for test in (*precise, *rough)):
            its_precise = [test for test in precise if test.model == model]
            its_rough = [test for test in rough if test.model == model]
            fit = self._fit_for(model, [*its_precise, *its_rough])
            evidence |= fit.log_bfs(its_precise, its_rough, tick)
        return evidence

    def _fit_for(self, model: Model, tests: Sequence[Comparison]) -> Fit:
        sampled, fit = self.sampled, self.fit
        if model != self.design.model:
            sampled = SampledFit(replace(self.design, model=model))
            fit = choice.fit(sampled.design, sampled)
        is_of_groups = any(term.grouping for test in tests for term in test.tested_terms)
        return sampled if is_of_groups else fit  # only sampling can test a group term
