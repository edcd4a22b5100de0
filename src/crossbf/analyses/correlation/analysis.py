"""The correlation of two columns, on each route and in the figures."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from crossbf.analyses.correlation.result import CorrelationResult, make_result
from crossbf.analyses.keys.correlation_prior import accuracy_in_r, ask_r, limit_in_r
from crossbf.analyses.shared.columns import OfColumns
from crossbf.analyses.shared.guarded import Guarded
from crossbf.audits.bayesfactor import OneCallInR
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.checks.guard import JACKKNIFE, Guard, Method
from crossbf.checks.robust.correlation import RobustPair
from crossbf.checks.robust.rules import Errors
from crossbf.data.dataset import Dataset
from crossbf.data.transforms import RANK
from crossbf.engines.correlation import Correlation, pearson
from crossbf.engines.correlation_matrix import residuals_of
from crossbf.errors import InputError
from crossbf.model.specification import Comparison, Model, Prior, Term
from crossbf.numerics.arrays import Floats, Ints, Value, standardise
from crossbf.questions.curves import Curves, affordable_sizes, running_from_z, title_of
from crossbf.report import figures
from crossbf.report.report import Plot

_OF_SCORES = (
    "We correlated the normal scores of the ranks, whose r is close to Spearman's coefficient but "
    "not the same."
)


def for_method(data: Dataset, method: str) -> Dataset:
    """Mark the columns of Spearman's correlation as ranked."""
    if method != "spearman" or data.is_ranked:
        return data
    return replace(data, methods=(*data.methods, _OF_SCORES), transform=RANK)


def errors_of(data: Dataset, errors: Errors) -> Errors:
    """Return the errors that a correlation gets. Ranks assume no shape, and so need no guard."""
    if data.is_ranked and errors is Errors.ROBUST:
        raise InputError("errors: robust needs method: pearson.")
    return Errors.CLASSICAL if data.is_ranked else errors


class Pairs(OfColumns, Guarded):
    """Two columns, with the prior of their correlation.

    With `controls` (row, control), which have no gaps, it is their partial correlation.
    """

    row_noun = "pairs"

    def __init__(
        self,
        prior: Prior,
        errors: Errors,
        columns: dict[str, Floats],
        subjects: pd.Series | None,
        data: Dataset,
        controls: Floats | None = None,
    ) -> None:
        super().__init__(columns, subjects, data)
        self.controls = np.empty((self.n, 0)) if controls is None else controls
        if data.is_ranked:
            both = np.apply_along_axis(data.scored, 0, np.hstack([self.rows, self.controls]))
            self.rows, self.controls = np.hsplit(both, [2])
        self.prior, self.errors, (self.x, self.y) = prior, errors_of(data, errors), self.rows.T
        if self.controls.size:
            self.x, self.y = residuals_of(self.rows, self.controls).T
        self.sample = Correlation(self._first(self.n).r, self.n - self.controls.shape[1])

    def _first(self, n: int) -> Correlation:
        return Correlation(pearson(self.x[:n], self.y[:n], self.labels), n)

    def _result_of(self, tested: Correlation) -> CorrelationResult:
        return make_result(
            tested,
            self.prior,
            "the {}correlation of {} with {}".format("rank " * self.data.is_ranked, *self.labels),
            r=self.sample.r,
            n=self.n,
            n_dropped=self.cases.n_dropped,
            remarks=(*self.data.methods, *self.data.remarks),
            analysis=self,
        )

    def classical_result(self) -> CorrelationResult:
        return self._result_of(self.sample)

    def guarded_result(self, classical: CorrelationResult, guard: Guard[Self]) -> CorrelationResult:
        result = self._result_of(guard.trimmed.robust.sample) if guard.is_robust else classical
        return replace(result, estimated=(guard.trimmed if guard.is_robust else self).robust.sample)

    @cached_property
    def robust(self) -> RobustPair:
        return RobustPair(self.rows, self.controls, forced=self.errors is Errors.ROBUST)

    @property
    def method(self) -> Method:
        return JACKKNIFE

    def test_robustly(self, fit: RobustPair, multiple: float) -> list[Value]:
        return [fit.sample.log_bf10(self.prior.scale * multiple, self.prior.side)]

    def without(self, rows: Ints) -> Self:
        kept, controls = (
            np.delete(columns, rows, axis=0) for columns in (self.rows, self.controls)
        )
        if len(kept) < 3 + controls.shape[1]:
            raise InputError("Too few pairs are left.")
        columns = dict(zip(self.labels, kept.T, strict=True))
        return type(self)(self.prior, self.errors, columns, None, self.data, controls)

    @property
    def headline(self) -> Comparison:
        rho = Term("rho", tuple(self.labels), self.prior)
        model = Model(self.result.model, terms=(rho,))
        return Comparison(self.result.effect, model, model.without(rho, name=self.result.against))

    def arrivals(self) -> Ints:
        return np.arange(self.n)

    def classical_curves(self) -> Curves:
        scale, side = self.prior.scale, self.prior.side
        return Curves(
            title=title_of(self.headline),
            at_multiple=lambda multiple: {"rho": self.sample.log_bf10(scale * multiple, side)[0]},
            scale=scale,
            on_first=lambda n: {"rho": self._first(n).log_bf10(scale, side)[0]},
            first=3,
            last=self.n,
            counted=self.counted,
            n_sizes=affordable_sizes(self.n),
            running=self._running_z,
        )

    def _running_z(self) -> Floats:
        x, y = (pd.Series(standardise(values)[0]) for values in (self.x, self.y))
        return running_from_z(x.expanding().corr(y).to_numpy() * np.sqrt(np.arange(self.n) + 1))

    def scatter_plot(self) -> Plot:
        """Show the pairs, with their least-squares line."""
        labels = [name + " (normal scores)" * self.data.is_ranked for name in self.labels]
        tested, left_out = self, np.zeros((2, 0))
        if self.guard and self.guard.is_robust:
            tested, left_out = self.guard.trimmed, np.array([self.x, self.y])[:, self.guard.wild]
        shown = tested.x, tested.y, tested.sample.r, labels, left_out
        return Plot(
            "data",
            "The observed pairs",
            "The test assumes a straight line.",
            lambda: figures.pairs(*shown),
        )

    def plots(self) -> list[Plot]:
        return [self.scatter_plot(), *self.curves().plots()]

    def in_stan(self) -> list[Bridge]:
        return [Bridge(Programs(self._program, seconds=2e-4, n_parameters=5), [self.headline])]

    def _program(self, model: Model) -> StanModel:
        (x, x_centre, x_unit), (y, y_centre, y_unit) = standardise(self.x), standardise(self.y)
        centres, units = (x_centre, y_centre), (x_unit, y_unit)
        data = {"n": self.n, "r": np.corrcoef(x, y)[0, 1], "has_effect": len(model.terms)}
        data |= {"prior_scale": self.prior.scale, "side": self.prior.side}

        def in_data_units(draws: Variables) -> Variables:
            shown = {term.name: draws[term.name] for term in model.terms}
            for i, name in enumerate(self.labels):
                shown[f"mu[{name}]"] = centres[i] + units[i] * draws[f"mu[{i + 1}]"]
                shown[f"sigma[{name}]"] = units[i] * draws[f"sigma[{i + 1}]"]
            return shown

        log_jacobian = -(self.n - 1) * sum(map(math.log, units))
        return StanModel(PROGRAMS / "correlation.stan", data, log_jacobian, in_data_units)

    def in_r(self) -> list[OneCallInR]:
        def ask(comparison: Comparison) -> float:
            return ask_r(self.x, self.y, self.prior)

        accuracy, limit = accuracy_in_r(self.prior), limit_in_r(self.sample, self.prior)
        return [OneCallInR([self.headline], "correlationBF", ask, accuracy, limit)]
