"""A Gaussian formula without groups, under the ANOVA's and the regression's wider model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from crossbf import apa
from crossbf.core.weighing import Weighable
from crossbf.core.wider import WiderAnalysis, robust
from crossbf.kinds.glm.analysis import ByFormula
from crossbf.kinds.glm.cell_model import FormulaCells
from crossbf.kinds.glm.fitted import Fitted
from crossbf.kinds.glm.result import GlmResult
from crossbf.models.glm import scores
from crossbf.models.glm.evidence import PRECISE, Tolerances
from crossbf.models.glm.posterior import Posterior
from crossbf.models.linear.constraints import Constraints
from crossbf.models.linear.hypotheses import HypothesisEvidence
from crossbf.models.specification import Comparison, Term
from crossbf.models.wider.assumptions import Weighing, weigh
from crossbf.numerics.arrays import Floats
from crossbf.present.report import Plot
from crossbf.records import inconclusive
from crossbf.routes.exact import Integral

if TYPE_CHECKING:
    from crossbf.core.follow_ups.asking import Answers


class WithoutGroups(ByFormula, Weighable):
    """Its assumptions are those of any linear model: equal spreads, and normal errors."""

    def weigh(self, forced: bool) -> Weighing | None:
        return weigh(scores.of_formula(self.written), forced)

    def name_subject(self, subject: int) -> str:
        design = self.written
        where = [f"{own.name} = {own.levels[own.codes[subject]]}" for own in design.factors]
        where += [f"{x.name} = {x.centre + x.unit * x.values[subject]:.6g}" for x in design.numbers]
        return f"the value {design.response.observed[subject]:.6g} at {', '.join(where)}"

    @cached_property
    def result(self) -> GlmResult:
        plain = self.plain_result
        remarks = (*plain.remarks, *self.remarks_on_decisive_rows)
        return replace(plain, weighed=self.weighed, remarks=remarks)


class WiderFormula(WiderAnalysis):
    """The same terms and priors, with errors that may have heavy tails or unequal spreads."""

    classical: WithoutGroups
    counted = "observations"

    @cached_property
    def fitted(self) -> "_WiderFitted":
        return _WiderFitted(self)

    @property
    def tests(self) -> list[Comparison]:
        return list(map(robust, self.fitted.tests))

    @cached_property
    def result(self) -> "_WiderResult":
        fitted, classical = self.fitted, self.classical.result
        headline = fitted.evidence[fitted.headline]
        remarks = [*self.data.methods, *self.data.remarks]
        remarks += inconclusive(*(fitted.evidence[test].log_bf10 for test in fitted.tests))
        own = {field.name: getattr(classical, field.name) for field in fields(classical)}
        own |= {"log_bf10": headline.log_bf10, "error": headline.error, "fitted": fitted}
        own["cell_model"] = lambda: FormulaCells(fitted, classical.response, self.data.transform)
        return _WiderResult(**own | self.shared_fields(remarks))

    def plots(self) -> list[Plot]:
        from crossbf.kinds.glm.plots import plots

        return plots(self.fitted, self.classical.response, self.data.transform)


@dataclass(frozen=True, repr=False, kw_only=True)
class _WiderResult(GlmResult):
    analysis: WiderFormula

    def main_passage(self, answers: "Answers | None") -> apa.Passage:
        return self.analysis.with_method(super().main_passage(answers))


class _WiderFitted(Fitted):
    """It asks the wider model what `Fitted` asks the formula's own."""

    def __init__(self, wider: WiderFormula) -> None:
        super().__init__(wider.classical.as_written.fit, wider.classical.drop)
        self.wider = wider

    def log_bfs(
        self,
        comparisons: Sequence[Comparison],
        tolerances: Tolerances = PRECISE,
        roughly: Sequence[Comparison] = (),
    ) -> dict[Comparison, Integral]:
        return {own: Integral(*self.wider.log_bf(own)) for own in (*comparisons, *roughly)}

    @cached_property
    def posterior_of_tests(self) -> Posterior:
        draws = scores.fixed_draws(self.wider.posterior, self.design)
        no_points = np.zeros((len(draws), self.fit.system.dimensions))
        return Posterior(self.fit, draws, no_points, np.full(len(draws), 1 / len(draws)))

    def weigh(self, hypothesis: Constraints) -> HypothesisEvidence:
        return self.wider.posterior.hypothesis(scores.on_observed_cells(hypothesis, self.design))

    @property
    def n_scales(self) -> int:
        return 5

    def at_multiples(self, term: Term, test: Comparison, multiples: Floats) -> list[float]:
        found = []
        for multiple in multiples:
            model = replace(self.model, terms=tuple(self.rescaled(term, multiple)))
            found.append(self.wider.log_bf(replace(test, model=model))[0])
        return found
