"""A formula's analysis: the model that the data allow, on each route and in the report."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np

from crossbf.backends.stan.model import StanModel
from crossbf.core.analysis import ExactAnalysis
from crossbf.core.assumptions import Assumption, why_wider
from crossbf.core.follow_ups.questions import Questions
from crossbf.core.result import Tested
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.kinds.glm import words
from crossbf.kinds.glm.cell_model import FormulaCells
from crossbf.kinds.glm.fitted import Fitted
from crossbf.kinds.glm.result import GlmResult
from crossbf.models.glm.assumptions import Weighed, weigh
from crossbf.models.glm.design import Design
from crossbf.models.glm.evidence import Fit
from crossbf.models.linear.cell_means import MAX_CELLS
from crossbf.models.linear.cells import cell_codes, n_cells
from crossbf.models.specification import Comparison, Model
from crossbf.present.progress import progress_bar
from crossbf.present.report import Plot
from crossbf.present.wording import conclusion
from crossbf.records import inconclusive
from crossbf.routes.exact import Integral
from crossbf.routes.route import DirectRoute
from crossbf.routes.sampled import Bridge, Programs

# Past this, a wider model is followed even if only an interval would change.
_REFUTED = math.log(3)


class ByFormula(ExactAnalysis):
    """`written` is the formula's own design. `errors` says whether a wider one may replace it."""

    def __init__(
        self, written: Design, data: Dataset, errors: str, drop: Sequence[str], questions: Questions
    ) -> None:
        self.written, self.data, self.errors = written, data, errors
        self.drop, self.questions = drop, questions
        self.as_written = Fitted(Fit(written), drop)

    @cached_property
    def _weighing(self) -> tuple[list[Weighed], Fit]:
        if self.errors == "classical":
            return [], self.as_written.fit
        with progress_bar("Assumptions", None) as tick:
            return weigh(self.as_written.fit, tick)

    @cached_property
    def fitted(self) -> Fitted:
        """The model that the result follows."""
        weighed, favoured = self._weighing
        if self.errors == "robust" and weighed:
            widest = reduce(lambda own, each: each.widening.applied_to(own), weighed, self.written)
            return Fitted(Fit(widest), self.drop)
        if favoured is self.as_written.fit:
            return self.as_written
        wider = Fitted(favoured, self.drop)
        if max(own.log_bf for own in weighed) > _REFUTED:
            return wider
        return self.as_written if _conclusions(wider) == _conclusions(self.as_written) else wider

    @property
    def headline(self) -> Comparison:
        return self.fitted.headline

    @property
    def comparisons(self) -> list[Comparison]:
        return list(dict.fromkeys([self.headline, *self.fitted.tests]))

    def integrate(self, comparison: Comparison) -> Integral:
        return self.fitted.evidence[comparison]

    def roughly_tested(self) -> list[Tested]:
        return words.tested(self.fitted.design, self.fitted.tests, self.fitted.rough_evidence)

    @cached_property
    def classical(self) -> "ByFormula":
        """The same analysis of the formula as it is written."""
        other = ByFormula(self.written, self.data, "classical", self.drop, self.questions)
        other.as_written = self.as_written
        return other

    @property
    def result(self) -> GlmResult:
        return self.plain_result

    @cached_property
    def plain_result(self) -> GlmResult:
        """The result, before any assumptions about Gaussian errors add to it."""
        fitted, is_wider = self.fitted, self.fitted is not self.as_written
        with progress_bar("Bayes factors", None):
            headline = fitted.evidence[fitted.headline]
        weighed = tuple(
            Assumption(
                own.widening.assumption,
                own.log_bf,
                kept=not (is_wider and own.log_bf > 0),
                words="equally variable random effects in all groups" if own.widening.mark else "",
            )
            for own in self._weighing[0]
        )
        remarks = [*self.data.methods, *self.data.remarks, *words.separation(self.written)]
        remarks += inconclusive(*(fitted.evidence[test].log_bf10 for test in fitted.tests))
        if is_wider:
            narrower = [(test.effect, test.log_bf10) for test in self.classical.result.tested]
            remarks.insert(0, why_wider(weighed, narrower))
        return GlmResult(
            log_bf10=headline.log_bf10,
            error=headline.error,
            model=fitted.model.name,
            against=fitted.headline.against.name,
            prior=words.priors(fitted.design),
            n_used=self.groups.n_used,
            n_dropped=self.groups.n_dropped,
            remarks=tuple(remarks),
            analysis=self,
            weighed=weighed,
            classical=self.classical.result if is_wider else None,
            cell_model=self._cells,
            questions=self.questions,
            fitted=fitted,
            response=self.response,
        )

    @property
    def response(self) -> str:
        """What a mean of the response is called."""
        return words.mean_of(self.written.response, self.data.label(self.written.response.name))

    def _cells(self) -> FormulaCells:
        return FormulaCells(self.fitted, self.response, self.data.transform)

    @cached_property
    def groups(self) -> Groups:
        design = self.written
        factors = design.factors if n_cells(design.factors) <= MAX_CELLS else ()
        cells = np.ndindex(*map(len, factors))
        names = [", ".join(f.levels[i] for f, i in zip(factors, at, strict=True)) for at in cells]
        return Groups(
            design.response.observed,
            cell_codes(factors, design.n),
            names if factors else ["all"],
            design.n,
            design.used.size - design.n,
            words.design(design),
            ", ".join(factor.name for factor in factors) or "Rows",
            transform=self.data.transform,
        )

    def plots(self) -> list[Plot]:
        from crossbf.kinds.glm.plots import plots

        return plots(self.fitted, self.response, self.data.transform)

    def in_stan(self) -> list[Bridge]:
        from crossbf.backends.stan.glm import glm_program, seconds_an_iteration

        design, system = self.fitted.design, self.fitted.fit.system

        def program(model: Model) -> StanModel:
            return glm_program(design.with_model(model))

        n_models = len(self.comparisons) + 1
        size = system.dimensions + sum(own.size for own in system.sets)
        programs = Programs(program, n_models * seconds_an_iteration(design), size)
        return [Bridge(programs, self.comparisons)]

    def in_r(self) -> list[DirectRoute]:
        from crossbf.kinds.glm.in_r import FormulaInR

        return [FormulaInR(self.fitted.design, self.comparisons)]


def _conclusions(fitted: Fitted) -> list[tuple[str, bool]]:
    return [conclusion(fitted.evidence[test].log_bf10) for test in fitted.tests]
