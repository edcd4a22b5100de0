"""A regression with every subset of its predictors, on each route and in the report."""

from dataclasses import replace
from typing import Self

import numpy as np

from crossbf.backends import r
from crossbf.backends.stan.model import StanModel
from crossbf.core.curves import CURVE_SECONDS, Curves
from crossbf.core.guard import Guard
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.kinds.regression.observations import Observed
from crossbf.kinds.regression.options import RegressionKeys
from crossbf.kinds.regression.result import OVERALL, RegressionResult
from crossbf.models.linear.terms import model_name, quoted
from crossbf.models.regression import Subsets
from crossbf.models.robust.evidence import log_bayes_factors
from crossbf.models.robust.fit import IndependentRows
from crossbf.models.specification import Comparison, Model, Prior, Term
from crossbf.numerics.arrays import Floats, Value
from crossbf.records import inconclusive
from crossbf.routes.bayesfactor import OneCallInR, scale_limit
from crossbf.routes.exact import Integral
from crossbf.routes.sampled import Bridge, Programs

_MAX_CURVES = 6
# Where R is right: benchmarks/r_region.py maps it.
_MAX_ROWS_IN_R = 100_000
_ACCURACY_IN_R = 0.01


class Regression(Observed):
    """Every subset of the predictors, each with one g for all of its slopes."""

    def __init__(self, options: RegressionKeys, roles: Roles, data: Dataset) -> None:
        super().__init__(options, roles, data)
        self.subsets = self.subsets_of(self.predictors, self.n)
        free = [place for place, name in enumerate(self.names) if name not in self.held]
        # The places of the predictors that each test is about: all together, and then each alone.
        self.tested = {OVERALL: free} if len(free) > 1 else {}
        self.tested |= {quoted(self.names[place]): [place] for place in free}

    def _tests_of(self, subsets: Subsets) -> list[Value]:
        full = 2**subsets.p - 1
        return subsets.full_against(
            [full - sum(1 << j for j in own) for own in self.tested.values()]
        )

    def _result_of(self, tests: list[Value]) -> RegressionResult:
        return RegressionResult(
            log_bf10=tests[0][0],
            error=tests[0][1],
            model=self.headline.model.name,
            against=self.null_name,
            prior=f"Zellner-Siow Cauchy prior on standardised slopes, scale {self.scale:.3g}",
            n_used=self.cases.n_used,
            n_dropped=self.cases.n_dropped,
            remarks=(*self.remarks, *inconclusive(*(log_bf10 for log_bf10, _ in tests))),
            evidence=dict(zip(self.tested, tests, strict=True)),
            estimate=lambda: self.slopes,
            subsets=self.subsets,
            predictors=self.predictors,
            response=self.response,
            unit=self.unit,
            methods=list(self.data.methods),
            analysis=self,
        )

    def classical_result(self) -> RegressionResult:
        return self._result_of(self._tests_of(self.subsets))

    def guarded_result(self, classical: RegressionResult, guard: Guard[Self]) -> RegressionResult:
        if guard.is_robust:
            return self._result_of(guard.robust)
        return replace(classical, estimate=lambda: self.slopes)

    def test_robustly(self, fit: IndependentRows, multiple: float) -> list[Value]:
        each = ([place + 1 for place in own] for own in self.tested.values())
        return log_bayes_factors([fit.of_shared_prior(own, multiple * self.scale) for own in each])

    @property
    def classical_slopes(self) -> Floats:
        return self.subsets.slopes_in_full() * (self.units / self.predictors.units)[:, None]

    def _model_of(self, names: list[str]) -> Model:
        slopes = (Term("slopes", tuple(names), Prior(self.scale)),) if names else ()
        return Model(model_name(tuple((name,) for name in names)), self.response, slopes)

    def _against_null(self, names: list[str]) -> Comparison:
        model, held = self._model_of(names), [name for name in self.names if name in self.held]
        return Comparison(model.name, model, self._model_of(held))

    @property
    def headline(self) -> Comparison:
        return self._against_null(self.names)

    @property
    def comparisons(self) -> list[Comparison]:
        """The full model against the null and without each predictor, and the best larger model."""
        subsets = self.subsets
        larger = subsets.possible[1:]
        best = self.bare_result.predictors_of(int(larger[subsets.log_posterior[larger].argmax()]))
        full, free = self.headline.model, [name for name in self.names if name not in self.held]
        each = [
            Comparison(
                quoted(name), full, self._model_of([own for own in self.names if own != name])
            )
            for name in (free if len(free) > 1 else ())
        ]
        return list(dict.fromkeys([self.headline, *each, self._against_null(best)]))

    def _places(self, model: Model) -> list[int]:
        """Return the places of a model's predictors among all."""
        return [self.names.index(name) for term in model.terms for name in term.columns]

    def integrate(self, comparison: Comparison) -> Integral:
        both = comparison.model, comparison.against
        model, null = (sum(1 << place for place in self._places(own)) for own in both)
        value, error = self.subsets.evidence
        return Integral(float(value[model] - value[null]), float(error[model] + error[null]))

    def curves(self) -> Curves:
        """Return each test's evidence as the prior widens, and as the rows come in."""
        subsets, final = self.subsets, self.bare_result.evidence
        best = sorted(final, key=final.__getitem__, reverse=True)[:_MAX_CURVES]

        def evidence(own: Subsets) -> dict[str, float]:
            tests = zip(self.tested, self._tests_of(own), strict=True)
            return {name: log_bf10 for name, (log_bf10, _) in tests if name in best}

        def at_multiple(multiple: float) -> dict[str, float]:
            return evidence(Subsets(subsets.correlations, subsets.n, self.scale * multiple))

        some = f" (the {_MAX_CURVES} with most evidence)" if len(final) > _MAX_CURVES else ""
        # What a point costs, as measured: for each predictor, each subset and each value.
        seconds = 0.001 * subsets.p + 1e-7 * subsets.sizes.size + 1e-7 * self.rows.size
        curves = Curves(
            title=f"Each predictor, with all the others in the model{some}",
            at_multiple=at_multiple,
            scale=self.scale,
            on_first=lambda n: evidence(self.subsets_of(self.predictors_in(n), n)),
            first=subsets.p + 2,
            last=subsets.n,
            counted=self.counted,
            n_scales=17 if seconds < 0.2 else 5,
            n_sizes=int(np.clip(CURVE_SECONDS / seconds, 4, 400)),
        )
        return self.guarded_curves(curves, lambda: np.arange(self.n))

    def in_stan(self) -> list[Bridge]:
        def program(model: Model) -> StanModel:
            if not model.terms:
                return self.program(model, np.empty((self.n, 0)), [], np.empty((0, 0)))
            own = self.predictors.only(model.terms[0].columns)
            white, to_data = own.whitened()
            return self.program(model, white, own.names, to_data)

        size = self.subsets.p  # it costs what a one-way ANOVA with so many effects does
        return [Bridge(Programs(program, 1e-4 + 6e-6 * size, size + 3), [self.headline])]

    def in_r(self) -> list[OneCallInR]:
        limit = scale_limit([self.scale])
        if self.n > _MAX_ROWS_IN_R:
            limit = f"R's integral is accurate only for rows up to {_MAX_ROWS_IN_R:,}."
        return [OneCallInR(self.comparisons, "lmBF", self._ask_r, _ACCURACY_IN_R, limit)]

    def _ask_r(self, comparison: Comparison) -> float:
        return self._in_r(comparison.model) - self._in_r(comparison.against)

    def _in_r(self, model: Model) -> float:
        """Return R's log Bayes factor of a model, against that with no predictor."""
        if not model.terms:
            return 0.0
        session = r.session()
        columns = {
            f"x{place}": session.FloatVector(self.predictors.standard[:, place])
            for place in self._places(model)
        }
        formula = session.r["reformulate"](session.StrVector(list(columns)), "y")
        frame = session.DataFrame(columns | {"y": session.FloatVector(self.y)})
        return r.first_value("lmBF", formula, frame, rscaleCont=self.scale, progress=False)
