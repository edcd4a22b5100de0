"""A regression with interactions, on each route and in the report."""

from functools import cached_property
from typing import Self

import numpy as np

from crossbf.backends.stan.model import StanModel
from crossbf.core.curves import CURVE_SECONDS, Curves
from crossbf.core.guard import Guard
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.kinds.regression.moderation_result import ModerationResult
from crossbf.kinds.regression.observations import Observed
from crossbf.kinds.regression.options import RegressionKeys
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.terms import NULL_NAME, effect_of, model_name, term_name
from crossbf.models.moderation import Moderation
from crossbf.models.robust.fit import IndependentRows
from crossbf.models.specification import Comparison, Model, Prior, Term, term_comparison
from crossbf.numerics.arrays import Floats, Value
from crossbf.records import inconclusive
from crossbf.routes.exact import Integral
from crossbf.routes.sampled import Bridge, Programs


class Moderated(Observed):
    """The predictors and their products, each with a g of its own."""

    def __init__(self, options: RegressionKeys, roles: Roles, data: Dataset) -> None:
        super().__init__(options, roles, data)
        self.moderation = self._of_first(self.n, self.scale)

    def _of_first(self, n: int, scale: float) -> Moderation:
        columns = self.columns_in(n)
        self.subsets_of(columns, n)  # refuses an exact fit
        centred, y = columns.values - columns.values.mean(axis=0), self.y[:n]
        return Moderation(self.terms, centred, y - y.mean(), scale)

    @property
    def classical_slopes(self) -> Floats:
        return self.moderation.slopes()

    def _result_of(self, evidence: ModelEvidence) -> ModerationResult:
        log_bf10, error = evidence.against(0)
        log_bfs = (log_bf for log_bf, _ in evidence.term_tests().values())
        return ModerationResult(
            log_bf10=float(log_bf10[-1]),
            error=float(error[-1]),
            model=self.headline.model.name,
            against=NULL_NAME,
            prior=f"Cauchy priors on standardised slopes, scale {self.scale:.3g}",
            n_used=self.groups.n_used,
            n_dropped=self.groups.n_dropped,
            remarks=(*self.remarks, *inconclusive(*log_bfs)),
            evidence=evidence,
            estimate=lambda: self.slopes,
            response=self.response,
            n=self.n,
            analysis=self,
        )

    def classical_result(self) -> ModerationResult:
        return self._result_of(self.moderation.comparison)

    def guarded_result(self, classical: ModerationResult, guard: Guard[Self]) -> ModerationResult:
        if not (guard.is_robust and (fit := guard.trimmed.robust)):
            return self._result_of(classical.evidence)
        overall = classical.log_bf10, classical.error
        return self._result_of(fit.evidence(self.terms, guard.robust, overall))

    def test_robustly(self, fit: IndependentRows, multiple: float) -> list[Value]:
        return fit.tests(multiple)

    @cached_property
    def headline(self) -> Comparison:
        terms = tuple(Term(term_name(own), own, Prior(self.scale)) for own in self.terms)
        full = Model(model_name(self.terms), self.response, terms)
        return Comparison(full.name, full, full.without(*terms, name=NULL_NAME))

    @property
    def comparisons(self) -> list[Comparison]:
        full = self.headline.model
        return [self.headline, *(term_comparison(full, term) for term in full.terms)]

    def integrate(self, comparison: Comparison) -> Integral:
        if comparison == self.headline:
            return super().integrate(comparison)
        (term,) = comparison.tested_terms
        return Integral(*self.moderation.comparison.term_tests()[effect_of(term)])

    def curves(self) -> Curves:
        """Return each term's evidence as the prior widens, and as the rows come in."""

        def evidence(n: int, multiple: float) -> dict[str, float]:
            tests = self._of_first(n, self.scale * multiple).comparison.term_tests()
            return {term_name(term): log_bf for term, (log_bf, _) in tests.items()}

        seconds_a_point = 0.2 + 0.06 * len(self.terms)  # within a factor of 5, from 3 to 20 terms
        n_sizes = max(int(CURVE_SECONDS / seconds_a_point), 4)
        n_scales = 5 if n_sizes > 4 else 3
        curves = Curves(
            title="Each term: the full model against the full model without it",
            at_multiple=lambda multiple: evidence(self.n, multiple),
            scale=self.scale,
            on_first=lambda n: evidence(n, 1),
            first=len(self.terms) + 2,
            last=self.n,
            counted=self.counted,
            n_scales=n_scales,
            n_sizes=n_sizes,
        )
        return self.guarded_curves(curves, lambda: np.arange(self.n))

    def in_stan(self) -> list[Bridge]:
        def program(model: Model) -> StanModel:
            places = [self.terms.index(effect_of(term)) for term in model.terms]
            columns, names = self.columns.values[:, places], [term.name for term in model.terms]
            to_data = np.diag(1 / self.units[places])
            return self.program(model, columns - columns.mean(axis=0), names, to_data)

        size = len(self.terms)
        seconds = (size + 1) * (1e-4 + 4e-6 * size**2)  # each model factorises its columns
        return [Bridge(Programs(program, seconds, 2 * size + 2), self.comparisons)]
