"""The tests of a formula's terms."""

from collections.abc import Sequence

from crossbf.analyses.shared.linear import TermTests
from crossbf.engines import choice
from crossbf.engines.fit import Fit
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model.specification import Comparison, Term
from crossbf.model.stated_terms import named_terms
from crossbf.model.terms import fixed_terms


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
        smaller = self.design.without(terms).model
        return Comparison(" + ".join(term.name for term in terms), self.design.model, smaller)

    def comparison_named(self, text: str) -> Comparison:
        """Return the model against itself without the terms that a user named."""
        return self._without(named_terms(text, self.design.model))

    def fit_for(self, comparisons: Sequence[Comparison]) -> Fit:
        """Only sampling can test a group term."""
        tested = (term for comparison in comparisons for term in comparison.tested_terms)
        return self.sampled if any(term.grouping for term in tested) else self.fit
