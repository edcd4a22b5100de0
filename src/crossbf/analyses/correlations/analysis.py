"""Every pair of some columns, on each route."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbf.analyses.correlation.analysis import Pairs, errors_of
from crossbf.analyses.correlations.controls import columns_of_control
from crossbf.analyses.correlations.guard import PairsGuard
from crossbf.analyses.correlations.result import CorrelationsResult
from crossbf.analyses.keys.correlation_prior import accuracy_in_r, ask_r, limit_in_r
from crossbf.analyses.shared.analysis import ExactAnalysis
from crossbf.audits.bayesfactor import OneCallInR
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends import r
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.checks.robust.correlation import screen_pairs
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset
from crossbf.data.descriptives import Groups
from crossbf.data.source import Roles
from crossbf.engines.correlation import Correlation, ObservedCorrelations
from crossbf.engines.correlation_matrix import Method, pairs_of, pairwise
from crossbf.engines.kendall import Kendall
from crossbf.model.covariates import checked_numbers
from crossbf.model.priors import CLAIMS
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.model.trials import averaged_to_subjects, refuse_if_averaged_away, subject_codes
from crossbf.numerics.arrays import Bools, Floats, standard_columns
from crossbf.numerics.checks import numeric_sample
from crossbf.records import Integral
from crossbf.report.report import Plot

# One formula gives every pair's Bayes factor, so the audits take only the first pairs.
_PAIRS_IN_R, _PAIRS_IN_STAN = 10, 1
# R has no partial correlation. This turns a column into as many fewer independent values as there
# are controls, with the same sums of squares and products as its residuals.
_WITHOUT_CONTROLS_IN_R = """function(x, design) {
  residuals <- qr.qty(qr(design), x)[-seq_len(ncol(design))]
  qr.qy(qr(rep(1, length(residuals) + 1)), c(0, residuals))
}"""


class AllPairs(ExactAnalysis):
    """Columns with their controls. A pair uses the rows that have both columns and all controls."""

    def __init__(
        self,
        prior: Prior,
        method: Method,
        errors: Errors,
        roles: Roles,
        data: Dataset,
        as_factor: Mapping[str, bool],
    ) -> None:
        """`as_factor` has the controls of which the user said whether they are factors."""
        self.errors = Errors.CLASSICAL if method == "kendall" else errors_of(data, errors)
        self.prior, self.method, frame = prior, method, data.frame
        self.names = list(map(data.label, roles.measures))
        numbers = pd.DataFrame(
            {name: numeric_sample(frame[name], f"The column {name!r}") for name in roles.measures}
        )
        used = (frame[roles.covariates].notna().all(axis=1)).to_numpy() & (
            numbers.count(axis=1) > 1
        )
        self.n_used, self.n_dropped, rows = int(used.sum()), int((~used).sum()), numbers[used]
        controls = {
            name: columns_of_control(frame[name][used.to_numpy()], rows, as_factor.get(name))
            for name in roles.covariates
        }
        self.controls = [control.name for control in controls.values()]
        held = [control.columns.set_axis(rows.index) for control in controls.values()]
        rows = pd.concat([rows, *held], axis=1)
        if roles.subject:
            rows = _of_subjects(rows, frame[roles.subject][used.to_numpy()])
        if len(rows) < self.n_used:
            averaged = averaged_to_subjects(self.n_used, len(rows))
            data = replace(data, methods=(*data.methods, averaged))
        self.data, count = data, len(roles.measures)
        self.columns, self.held = np.hsplit(rows.to_numpy(float), [count])
        if controls:
            checked_numbers(list(rows)[count:], self.held, np.zeros(len(rows), int), "control")
        scored = np.apply_along_axis(data.scored, 0, np.hstack([self.columns, self.held]))
        columns, held_scores = np.hsplit(scored, [count])
        self.coefficients, self.n = pairwise(columns, self.names, held_scores, self.method)
        if data.is_ranked and method != "kendall":  # a pair is ranked among its own rows
            for place in np.flatnonzero(self.n < len(rows)).tolist():
                self.coefficients.r[place] = self.pair(place).sample.r

    @cached_property
    def result(self) -> CorrelationsResult:
        if self.errors is Errors.CLASSICAL:
            return self._classical
        guard = PairsGuard(
            self._classical.sample, self.prior, self.errors, self._screened(), self.pair
        )
        classical = self._classical if guard.is_robust.any() else None
        return self._result_of(guard.reported, of_pairs=guard, classical=classical)

    def _screened(self) -> tuple[Floats, Bools]:
        return screen_pairs(self.columns, self.held, forced=self.errors is Errors.ROBUST)

    def pair(self, place: int) -> Pairs:
        """Return the analysis of one pair by itself."""
        both = [side[place] for side in pairs_of(len(self.names))]
        rows = ~np.isnan(self.columns[:, both]).any(axis=1)
        columns = {self.names[column]: self.columns[rows, column] for column in both}
        return Pairs(self.prior, self.errors, columns, None, self.data, self.held[rows])

    @cached_property
    def _classical(self) -> CorrelationsResult:
        return self._result_of(self.coefficients)

    def _result_of(self, sample: ObservedCorrelations, **more: Any) -> CorrelationsResult:
        return CorrelationsResult.of(
            sample,
            self.prior,
            r=self.coefficients.r,
            names=self.names,
            controls=self.controls,
            n=self.n,
            n_used=self.n_used,
            n_dropped=self.n_dropped,
            remarks=(*self.data.methods, *self.data.remarks),
            analysis=self,
            **more,
        )

    @property
    def groups(self) -> Groups:
        codes, rows = np.nonzero(~np.isnan(self.columns.T))
        design = f"{len(self.names):,} columns, of {len(self.columns):,} cases"
        counts = self.n_used, self.n_dropped
        groups = Groups(self.columns[rows, codes], codes, self.names, *counts, design, "Column")
        return replace(groups, unranked=groups.values) if self.data.is_ranked else groups

    def plots(self) -> list[Plot]:
        return []

    @property
    def headline(self) -> Comparison:
        return self.comparisons[0]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The first pairs."""
        comparisons = []
        for effect in self._classical.effects_in_words[:_PAIRS_IN_R]:
            name = f"{effect} is {CLAIMS[self.prior.side]}"
            rho = Term("rho", (), self.prior)
            model = Model(name, effect, (rho,))
            comparisons.append(Comparison(effect, model, model.without(rho, name=f"{effect} is 0")))
        return comparisons

    def _pair_of(self, model: Model) -> int:
        return self._classical.effects_in_words.index(model.response)

    def integrate(self, comparison: Comparison) -> Integral:
        test = self._classical.tested[self._pair_of(comparison.model)]
        return Integral(test.log_bf10, test.error)

    def superseded(self) -> dict[Comparison, Integral | None]:
        guard, tested = self.result.of_pairs, self.result.tested
        return {
            comparison: Integral(tested[pair].log_bf10, tested[pair].error)
            for pair, comparison in enumerate(self.comparisons)
            if guard and guard.is_robust[pair]
        }

    def in_stan(self) -> list[Bridge]:
        programs = Programs(self._program, seconds=2e-4, n_parameters=5)
        return [Bridge(programs, self.comparisons[:_PAIRS_IN_STAN])]

    def _program(self, model: Model) -> StanModel:
        pair, observed = self._pair_of(model), self.coefficients
        data: dict[str, Any] = {
            "has_effect": len(model.terms),
            "side": self.prior.side,
            "prior_scale": self.prior.scale,
        }
        if isinstance(observed, Kendall):
            program, shown_as, variable = "single_parameter.stan", "tau", "effect"
            data |= {"statistic": [observed.statistic[pair]], "slope": [observed.slope[pair]]}
            data |= {"is_proportion": 0, "counts": [], "null_chance": []}
        else:
            program, shown_as, variable = "correlation.stan", "rho", "rho"
            data |= {"n": int(observed.n[pair]), "r": observed.r[pair]}

        def shown(draws: Variables) -> Variables:
            return {shown_as: draws[variable]} if model.terms else {}

        return StanModel(PROGRAMS / program, data, in_data_units=shown)

    def in_r(self) -> list[OneCallInR]:
        if self.method == "kendall":
            return []
        routes, observed, accuracy = [], self.coefficients, accuracy_in_r(self.prior)
        for pair, comparison in enumerate(self.comparisons):
            limit = limit_in_r(Correlation(observed.r[pair], int(observed.n[pair])), self.prior)
            routes.append(OneCallInR([comparison], "correlationBF", self._ask_r, accuracy, limit))
        return routes

    def _ask_r(self, comparison: Comparison) -> float:
        pair = self.pair(self._pair_of(comparison.model))
        design = np.column_stack([np.ones(pair.n), standard_columns(pair.controls)])
        session = r.session()
        in_r = session.r["matrix"](session.FloatVector(design.T.ravel()), len(design))

        def without_controls(column: Floats) -> Floats:
            return np.array(session.r(_WITHOUT_CONTROLS_IN_R)(session.FloatVector(column), in_r))

        x, y = map(without_controls, standard_columns(pair.rows).T)
        return ask_r(x, y, self.prior)


def _of_subjects(rows: pd.DataFrame, subjects: pd.Series) -> pd.DataFrame:
    """Average each subject's rows, in each column over those that have a value."""
    means = rows.groupby(subject_codes(subjects)).mean()
    for name in rows.columns[rows.notna().any()]:
        refuse_if_averaged_away(name, *(table[name].dropna().to_numpy() for table in (rows, means)))
    return means
