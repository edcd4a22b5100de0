"""A regression's rows, and what every model of them shares."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from crossbf.analyses.regression.options import RegressionOptions
from crossbf.analyses.shared.columns import OfColumns
from crossbf.analyses.shared.guarded import BEYOND_LIMITS
from crossbf.analyses.shared.linear import LinearAnalysis, TermTests
from crossbf.backends.stan.linear import WeightedRows, linear_program
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.terms import MAX_NUMBERS, IndependentRows, independent_rows
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.engines import choice
from crossbf.engines.dense import DenseFit
from crossbf.engines.fit import Evidence
from crossbf.engines.subsets import exact_predictors
from crossbf.errors import InputError
from crossbf.model.covariates import Covariates, checked_numbers
from crossbf.model.design import Design
from crossbf.model.effects import term_name
from crossbf.model.priors import SLOPE_SCALES, resolve_scale
from crossbf.model.response import Response
from crossbf.model.specification import Model
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.checks import is_rounding_noise, numeric_sample
from crossbf.questions.curves import CURVE_SECONDS, Curves, most_evident, title_of_terms
from crossbf.questions.fitted import fit_plot
from crossbf.questions.keys import Questions
from crossbf.report import figures
from crossbf.report.plots import posterior_plot, residual_plot
from crossbf.report.report import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOSTLY_SHARED = 0.8
_AT_THE_MEANS = "A predictor's own slope is that at the means of those that it interacts with."


class Observed(OfColumns, LinearAnalysis):
    """The predictors, called `names`, and the response, which is the last column of `rows`."""

    def __init__(self, options: RegressionOptions, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.errors = options, roles, Errors(options.errors)
        self.names, self.response = roles.covariates, data.label(roles.response)
        self.scale = resolve_scale(options.scale, SLOPE_SCALES)
        columns = {
            name: numeric_sample(data.frame[name], f"The column {name!r}")
            for name in (*self.names, roles.response)
        }
        super().__init__(columns, data.frame[roles.subject] if roles.subject else None, data)
        self.labels = [*self.names, self.response]
        self.terms = (*((name,) for name in self.names), *options.products)
        self.fit = self.fit_first(self.n)
        self.design, self._fitted = self.fit.design, self.tests_of(self.fit)
        self.questions = Questions.checked(options.questions.as_dict())

    @abstractmethod
    def full_model(self, scale: float) -> Model:
        """Return the model with every term, whose priors have this scale."""

    @abstractmethod
    def tests_of(self, fit: DenseFit) -> TermTests:
        """List the tests of such a model."""

    @property
    def fitted(self) -> TermTests:
        return self._fitted

    def fit_first(self, n: int) -> DenseFit:
        """Fit the first n rows. Refuse collinear terms, and a response that they fit exactly."""
        no_cells = np.zeros(n, int)
        columns = np.column_stack(list(map(self.data.scored_predictor, self.rows[:n, :-1].T)))
        numbers = checked_numbers(self.names, columns, no_cells, "predictor")
        response = Response.of_measurements(self.response, self._response_in(n))
        variables = {number.name: number for number in numbers}
        design = Design(response, variables, {}, np.ones(n, bool), self.full_model(self.scale))
        names = list(map(term_name, self.terms)) if self.options.products else self.names
        if self.options.products:
            checked_numbers(names, design.columns(self.terms), no_cells, "term")
        fit = cast(DenseFit, choice.fit(design))
        if needed := exact_predictors(fit.correlations, names):
            raise InputError(
                f"The response {self.response!r} follows exactly from "
                f"{' and '.join(map(repr, needed))}."
            )
        return fit

    @property
    def predictors(self) -> Covariates:
        return Covariates.of(self.design.numbers)

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of the predictors, under any model of the errors."""
        remarks = [*self.data.methods, *self.data.remarks, *self.remarks_on_ranks]
        if len(self.terms) > len(self.names):
            return [*remarks, _AT_THE_MEANS]
        shared = 1 - 1 / np.diag(np.linalg.inv(self.fit.correlations[:-1, :-1]))
        if alike := np.array(self.names)[shared > _MOSTLY_SHARED].tolist():
            remarks.append(
                f"Other predictors explain over {_MOSTLY_SHARED:.0%} of {' and of '.join(alike)}. "
                "Such predictors can stand in for each other, so each may look needless although "
                "one is needed."
            )
        return remarks

    def result_fields(self, evidence: Evidence) -> dict[str, Any]:
        return super().result_fields(evidence) | {
            "n_used": self.cases.n_used,
            "n_dropped": self.cases.n_dropped,
            "remarks": (*self.remarks, *self.how_to_read(evidence)),
            "design": self.design,
            "estimate": self.slopes,
            "reported_fit": lambda: self.estimates,
        }

    @cached_property
    def robust(self) -> IndependentRows | None:
        if self.n * len(self.terms) > MAX_NUMBERS:
            return None
        return independent_rows(self.design, forced=self.errors is Errors.ROBUST)

    def remarks_without_robust_errors(self) -> list[str]:
        return [BEYOND_LIMITS] if self.errors is Errors.AUTO else []

    def without(self, rows: Ints) -> Self:
        columns = [*self.names, self.roles.response]
        frame = pd.DataFrame(np.delete(self.rows, rows, axis=0), columns=columns)
        return type(self)(
            self.options, replace(self.roles, subject=None), replace(self.data, frame=frame)
        )

    def slopes(self) -> Floats:
        """Estimate each term's slope in the data's units, in the shape (terms, 3)."""
        fit = self.estimates
        return fit.effects(np.eye(len(self.terms) + 1)[1:]) / self._units_in(fit.design)[:, None]

    def _units_in(self, design: Design) -> Floats:
        """Return the unit of each term's column."""
        sds = {number.name: number.unit for number in design.numbers}
        return np.array([math.prod(sds[name] for name in term) for term in self.terms])

    @abstractmethod
    def seconds_a_point(self) -> float:
        """Estimate how long all tests take."""

    def arrivals(self) -> Ints:
        return np.arange(self.n)

    def classical_curves(self) -> Curves:
        shown = most_evident(self.bare_result.tested)

        def evidence(fit: DenseFit) -> dict[str, float]:
            tests = [test for test in self.tests_of(fit).tests if test.name in shown]
            return {test.name: value.log_bf10 for test, value in fit.log_bfs(tests).items()}

        def at_multiple(multiple: float) -> dict[str, float]:
            return evidence(self.fit.under(self.full_model(self.scale * multiple)))

        affordable = CURVE_SECONDS / self.seconds_a_point()
        return Curves(
            title=title_of_terms(len(self.fitted.tests)),
            at_multiple=at_multiple,
            scale=self.scale,
            on_first=lambda n: evidence(self.fit_first(n)),
            first=len(self.terms) + 2,
            last=self.n,
            counted=self.counted,
            n_scales=next((count for count in (17, 5) if count <= affordable), 3),
            n_sizes=int(np.clip(affordable, 4, 400)),
        )

    def plots(self) -> list[Plot]:
        def draw_slopes() -> "Figure":
            standard = (
                self.slopes() * self._units_in(self.design)[:, None] / self.design.response.unit
            )
            return figures.slopes(list(map(term_name, self.terms)), standard, self.response)

        fit = [fit_plot(lambda: self.estimates, self.response, self.data.transform)]
        return [
            *(fit if self.options.products else ()),
            *self.data_plots(),
            *self.curves().plots(),
            posterior_plot(draw_slopes),
        ]

    def _response_in(self, n: int) -> Floats:
        y = self.rows[:n, -1]
        if is_rounding_noise(np.ptp(y), y):
            raise InputError(f"The response {self.response!r} is constant.")
        return self.data.scored(y)

    @property
    def design_in_words(self) -> str:
        count = len(self.names)
        predictors = "1 predictor" if count == 1 else f"{count} predictors"
        return f"{self.response} on {predictors}; {super().design_in_words}"

    def data_plots(self) -> list[Plot]:
        """Show the response against each predictor, and the residuals."""
        scatter = Plot(
            "data",
            f"The observed values of {self.response} against each predictor",
            "Each line is for one predictor alone, so its slope can differ from that in the model.",
            lambda: figures.scatter(
                self.predictors, self._response_in(self.n), self.response, self.data.transform
            ),
        )
        return [
            scatter,
            residual_plot(self.fit.residuals),
        ]

    def program(
        self, model: Model, columns: Floats, names: list[str], to_data: Floats
    ) -> StanModel:
        """State a model of the response in Stan.

        `columns` are centred, with the shape (n, slopes). Either each is a term of the model, or
        they are orthogonal and form its one term. `to_data`, of the shape (slopes, slopes), turns
        their slopes into those of `names`, in the predictors' units.
        """
        count, share_a_g, response = len(names), len(model.terms) == 1, self.design.response

        def in_data_units(draws: Variables) -> Variables:
            shown = {"mu": response.centre + response.unit * draws["beta[1]"]}
            shown["sigma"] = response.unit * draws["sigma"]
            if not names:
                return shown
            for i, term in enumerate(model.terms, start=1):
                shown["g" if share_a_g else f"g[{term.name}]"] = np.exp(draws[f"log_g[{i}]"])
            slopes = np.stack([draws[f"beta[{j + 2}]"] for j in range(count)], -1) @ to_data.T
            return shown | {
                f"slope[{x}]": response.unit * slopes[..., j] for j, x in enumerate(names)
            }

        rows = WeightedRows.of_observations(
            np.column_stack([np.ones(self.n), columns]), response.values
        )
        term_of_column = [1 if share_a_g else place + 1 for place in range(count)]
        n_orthogonal = count if share_a_g else min(count, 1)
        return linear_program(
            rows, model.terms, term_of_column, n_orthogonal, response.unit, in_data_units
        )
