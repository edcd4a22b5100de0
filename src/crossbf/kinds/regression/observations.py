"""A regression's rows, and what every model of them shares."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from crossbf.backends.stan.linear import Rows, linear_program
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.core.columns import OfColumns
from crossbf.core.curves import Curves
from crossbf.core.guarded import BEYOND_LIMITS, Guarded
from crossbf.core.plots import DATA, posterior_plot, residual_plot
from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.errors import InputError
from crossbf.kinds.regression.options import RegressionKeys
from crossbf.models.covariates import NEGLIGIBLE, Covariates
from crossbf.models.linear.terms import model_name, term_name
from crossbf.models.priors import SLOPE_SCALES, resolve_scale
from crossbf.models.regression import Subsets
from crossbf.models.robust.fit import MAX_NUMBERS, IndependentRows
from crossbf.models.specification import Model
from crossbf.numerics.arrays import Floats, Ints, standardise
from crossbf.numerics.checks import is_rounding_noise, numeric_sample
from crossbf.present import figures
from crossbf.present.report import Plot

_MOSTLY_SHARED = 0.8
_AT_THE_MEANS = "A predictor's own slope is that at the means of those that it interacts with."


class Observed(OfColumns, Guarded):
    """The predictors, called `names`, and the response, which is the last column of `rows`."""

    def __init__(self, options: RegressionKeys, roles: Roles, data: Dataset) -> None:
        self.options, self.roles, self.errors = options, roles, options.errors
        self.names, self.response = roles.covariates, data.label(roles.response)
        self.held, self.model_prior = options.held, options.prior_over_models
        self.scale = resolve_scale(options.scale, SLOPE_SCALES)
        columns = {
            name: numeric_sample(data.frame[name], f"The column {name!r}")
            for name in (*self.names, roles.response)
        }
        super().__init__(columns, data.frame[roles.subject] if roles.subject else None, data)
        self.labels = [*self.names, self.response]
        self.predictors = self.predictors_in(self.n)
        self.y, self.centre, self.unit = standardise(self._response_in(self.n))
        self.terms = (*((name,) for name in self.names), *options.products)

    def predictors_in(self, n: int) -> Covariates:
        """Return the predictors of the first n rows."""
        return Covariates.of(self.names, self.rows[:n, :-1], np.zeros(n, int), "predictor")

    def columns_in(self, n: int) -> Covariates:
        """Return each term's column, in the first n rows."""
        predictors = self.predictors_in(n).standard
        standard = dict(zip(self.names, (predictors / predictors.std(axis=0)).T, strict=True))
        products = [math.prod(standard[name] for name in term) for term in self.terms]
        names = list(map(term_name, self.terms))
        return Covariates.of(names, np.column_stack(products), np.zeros(n, int), "term")

    @cached_property
    def columns(self) -> Covariates:
        """Each term's column."""
        return self.columns_in(self.n)

    @cached_property
    def units(self) -> np.ndarray:
        """The unit of each term's column, in the data's own units."""
        sds = dict(zip(self.names, self.predictors.values.std(axis=0), strict=True))
        return np.array([math.prod(sds[name] for name in term) for term in self.terms])

    @property
    def null_name(self) -> str:
        """The name of the smallest model, which has only the held predictors."""
        return model_name(tuple((name,) for name in self.names if name in self.held))

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of the predictors, under any model of the errors."""
        remarks = [*self.data.methods, *self.data.remarks]
        if len(self.terms) > len(self.names):
            return [*remarks, _AT_THE_MEANS]
        standard = self.predictors.standard
        shared = 1 - 1 / np.diag(np.linalg.inv(standard.T @ standard / (self.n - 1)))
        if alike := np.array(self.names)[shared > _MOSTLY_SHARED].tolist():
            remarks.append(
                f"Other predictors explain over {_MOSTLY_SHARED:.0%} of {' and of '.join(alike)}. "
                "Such predictors can stand in for each other, so each may look needless although "
                "one is needed."
            )
        return remarks

    @cached_property
    def robust(self) -> IndependentRows | None:
        count = len(self.terms)
        if self.n * count > MAX_NUMBERS:
            return None
        values = self.predictors.standard if count == len(self.names) else self.columns.values
        columns = np.column_stack([np.ones(self.n), values - values.mean(axis=0)])
        if count == len(self.names):
            columns[:, 1:] /= columns[:, 1:].std(axis=0)
        crossed = {name for term in self.options.products for name in term}
        numbers = [place for place, name in enumerate(self.names, 1) if name not in crossed]
        terms, forced = list(np.arange(1, count + 1)[:, None]), self.errors == "robust"
        return IndependentRows(
            columns, self.y, terms, [self.scale] * count, forced, numbers=numbers
        )

    def remarks_without_robust_errors(self) -> list[str]:
        return [BEYOND_LIMITS] if self.errors == "auto" else []

    def without(self, rows: Ints) -> Self:
        columns = [*self.names, self.roles.response]
        frame = pd.DataFrame(np.delete(self.rows, rows, axis=0), columns=columns)
        return type(self)(
            self.options, replace(self.roles, subject=None), replace(self.data, frame=frame)
        )

    @property
    @abstractmethod
    def classical_slopes(self) -> Floats:
        """Each term's standardised slope in the full model, with its interval: (term, 3)."""

    @cached_property
    def slopes(self) -> Floats:
        """The slopes that are reported, in the data's units."""
        source = self.guard and self.guard.for_estimates
        if source and source.robust:
            return (
                source.robust.intervals(source.robust.each[1:])
                * source.unit
                / source.units[:, None]
            )
        return self.classical_slopes * self.unit / self.units[:, None]

    @abstractmethod
    def curves(self) -> Curves:
        """Return each test's evidence as the prior widens, and as the rows come in."""

    def plots(self) -> list[Plot]:
        def slopes() -> Any:
            standard = self.slopes * self.units[:, None] / self.unit
            return figures.slopes(list(map(term_name, self.terms)), standard, self.response)

        return [*self.data_plots(), *self.curves().plots(), posterior_plot(slopes)]

    def _response_in(self, n: int) -> Floats:
        y = self.rows[:n, -1]
        if is_rounding_noise(np.ptp(y), y):
            raise InputError(f"The response {self.response!r} is constant.")
        return y

    def subsets_of(self, predictors: Covariates, n: int) -> Subsets:
        """Return all models of the first n rows. Refuse a response that one fits exactly."""
        columns = np.column_stack([predictors.standard, standardise(self._response_in(n))[0]])
        subsets = Subsets(columns.T @ columns / (n - 1), n, self.scale, self.model_prior)
        if subsets.unexplained[-1] < NEGLIGIBLE:
            needed = subsets.holds(np.flatnonzero(subsets.unexplained < NEGLIGIBLE)[:1])[0]
            raise InputError(
                f"The response {self.response!r} follows exactly from "
                f"{' and '.join(map(repr, np.array(predictors.names)[needed].tolist()))}."
            )
        return subsets

    @property
    def design_in_words(self) -> str:
        count = len(self.names)
        predictors = "1 predictor" if count == 1 else f"{count} predictors"
        return f"{self.response} on {predictors}; {super().design_in_words}"

    def data_plots(self) -> list[Plot]:
        """Show the response against each predictor, and the residuals."""
        scatter = Plot(
            "data",
            DATA,
            "Each line is for one predictor alone. Look for bends and outliers.",
            lambda: figures.scatter(
                self.predictors, self._response_in(self.n), self.response, self.data.transform
            ),
        )
        return [
            scatter,
            residual_plot(lambda: self.columns.residuals(self.y, np.zeros(self.n, int))),
        ]

    def program(
        self, model: Model, columns: Floats, names: list[str], to_data: Floats
    ) -> StanModel:
        """State a model of the response in Stan.

        `columns` are centred, with the shape (n, slopes). Either each is a term of the model, or
        they are orthogonal and form its one term. `to_data`, of the shape (slopes, slopes), turns
        their slopes into those of `names`, in the predictors' units.
        """
        count, share_a_g = len(names), len(model.terms) == 1

        def in_data_units(draws: Variables) -> Variables:
            shown = {"mu": self.centre + self.unit * draws["beta[1]"]}
            shown["sigma"] = self.unit * draws["sigma"]
            if not names:
                return shown
            for i, term in enumerate(model.terms, start=1):
                shown["g" if share_a_g else f"g[{term.name}]"] = np.exp(draws[f"log_g[{i}]"])
            slopes = np.stack([draws[f"beta[{j + 2}]"] for j in range(count)], -1) @ to_data.T
            return shown | {f"slope[{x}]": self.unit * slopes[..., j] for j, x in enumerate(names)}

        rows = Rows.of_observations(np.column_stack([np.ones(self.n), columns]), self.y)
        term_of_column = [1 if share_a_g else place + 1 for place in range(count)]
        n_orthogonal = count if share_a_g else min(count, 1)
        return linear_program(
            rows, model.terms, term_of_column, n_orthogonal, self.unit, in_data_units
        )
