"""A meta-analysis's moderators: their tests, estimates and sentences."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.meta_analysis.measures import Measure
from crossbf.engines.effect_size import estimate_table
from crossbf.engines.meta_analysis import MetaAnalysis, Pooling
from crossbf.engines.meta_regression import MetaRegression
from crossbf.errors import InputError
from crossbf.model.cells import contrasts
from crossbf.model.factors import Factor
from crossbf.model.variables import Variable, make_variable, own_columns, width
from crossbf.records import Tested
from crossbf.report import tables, wording
from crossbf.report.sizes import NO_SIZE, Size

_MAX_COLUMNS = 30


class Moderators:
    """The `table` has a row a study and a column a moderator. Each is tested beside the others."""

    def __init__(
        self,
        table: pd.DataFrame,
        categorical: Collection[str],
        meta: MetaAnalysis,
        pooling: Pooling,
        measure: Measure,
    ) -> None:
        self.variables = [
            make_variable(column, name in categorical) for name, column in table.items()
        ]
        columns = np.hstack([np.ones((len(table), 1)), *map(own_columns, self.variables)])
        if (count := columns.shape[1]) > min(len(table) - 2, _MAX_COLUMNS):
            raise InputError(
                f"The mean and the moderators have {count} coefficients, which is too many for "
                f"{len(table)} studies. There can be up to {_MAX_COLUMNS}."
            )
        if np.linalg.matrix_rank(columns) < count:
            raise InputError("One of the moderators follows from the others. Leave it out.")
        self.regression, self.measure = MetaRegression(meta, columns, pooling), measure
        ends = np.cumsum([1, *map(width, self.variables)])
        self.places = list(map(np.arange, ends[:-1], ends[1:]))

    @cached_property
    def tested(self) -> list[Tested]:
        """The difference of two levels has the mean's prior, as does that over two SDs."""
        tests = []
        for variable, place in zip(self.variables, self.places, strict=True):
            is_factor = isinstance(variable, Factor)
            scale = self.regression.meta.scale / (math.sqrt(2) if is_factor else 2)
            claim = f"{'' if is_factor else 'linear '}moderation by {variable.name}"
            tests.append(Tested(variable.name, claim, *self.regression.log_bf(place, scale)))
        return tests

    def _estimates_of(self, variable: Variable, place: np.ndarray) -> pd.DataFrame:
        if isinstance(variable, Factor):
            weights = (contrasts(variable) - contrasts(variable)[0])[1:]
            names = [f"{level} minus {variable.levels[0]}" for level in variable.levels[1:]]
        else:
            weights, names = np.array([[1 / variable.unit]]), ["slope"]
        functions = np.zeros((len(names), self.regression.columns.shape[1]))
        functions[:, place] = weights
        estimates = self.regression.quantiles(functions)
        return estimate_table(estimates, moderator=[variable.name] * len(names), term=names)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each slope, and each level's difference from the first, as they are pooled."""
        return pd.concat(map(self._estimates_of, self.variables, self.places), ignore_index=True)

    def show(self) -> list[tables.TextTable]:
        names = {"Moderator": self.estimates["moderator"], "Term": self.estimates["term"]}
        columns = names | tables.intervals_by_row(self.estimates).to_dict("list")
        title = f"The moderators{self.measure.pooled_units}"
        return [tables.text_table(title, columns, n_text=2)]

    @property
    def method(self) -> str:
        scale = self.regression.meta.scale
        others = ", with the others in the model" if len(self.variables) > 1 else ""
        return (
            f"Each moderator was tested in a meta-regression{others}. The difference between two "
            f"of its levels, or across two of its SDs, had a Cauchy prior with the scale "
            f"{scale:.3g}."
        )

    @property
    def sizes(self) -> list[Size]:
        """Each moderator's estimate, where it has just one."""
        return [
            Size(self.measure.as_pooled(rows["term"].item()), *rows.iloc[0, 2:])
            if len(rows) == 1
            else NO_SIZE
            for _, rows in self.estimates.groupby("moderator", sort=False)
        ]

    def sentences(self) -> list[str]:
        """Word each test, with its estimate where it has just one."""
        sentences = []
        for test in self.tested:
            evidence = wording.evidence_about(test.log_bf10, test.claim)
            text = f"There was {evidence}, {apa.factor(test.log_bf10)}"
            rows = self.estimates[self.estimates["moderator"] == test.effect]
            if len(rows) == 1:
                _, term, *ends = rows.iloc[0]
                what = "its slope" if term == "slope" else term
                text += f"; {what} was {apa.interval(ends)}{self.measure.pooled_units}"
            sentences.append(f"{text}.")
        return sentences
