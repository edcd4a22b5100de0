"""A regression's keys."""

from typing import Literal

from crossbf.data.dataset import Dataset
from crossbf.data.source import Roles
from crossbf.kinds.anova.settings import AnovaSampler
from crossbf.kinds.base import ExactAnalysis, Kind, TableSettings
from crossbf.models.covariates import MAX_COLUMNS
from crossbf.settings import Distinct, Flag, Name, Scale, Settings, key

_EXAMPLES = """\
examples:
  crossbf regression data.csv --response Mood --predictors Sleep Age Income
"""


class RegressionOptions(Settings):
    response: Name = key(..., "the column of measurements", Flag("Y"))
    predictors: Distinct[Name] = key(
        ..., "columns of numbers", Flag("X", "+"), min_length=1, max_length=MAX_COLUMNS
    )
    scale: Scale = key("medium", "of the prior: medium, wide, ultrawide or a number", Flag("R"))

    @property
    def roles(self) -> Roles:
        return Roles([self.response], covariates=self.predictors)


class RegressionSettings(RegressionOptions, TableSettings):
    test: Literal["regression"] = "regression"
    data: Name = key(..., "a CSV, TSV, xlsx or SPSS file")
    sampler: AnovaSampler = key(AnovaSampler.model_construct(), "Stan's settings")

    def open(self, data: Dataset) -> ExactAnalysis:
        from crossbf.kinds.regression.analysis import Regression

        return Regression(self, data)


KIND = Kind(RegressionSettings, "exact Bayes factors for a regression", _EXAMPLES)
