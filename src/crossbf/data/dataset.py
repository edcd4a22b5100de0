"""An analysis's long table, with what its source says about it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.source import Roles
from crossbf.data.transforms import (
    RANK,
    TRANSFORMS,
    has_ranks,
    normal_scores,
    refuse_second_transform,
    transform_account,
    transformed,
)
from crossbf.errors import InputError, suggestion
from crossbf.model.factors import is_ordered
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import numeric_sample

SIMULATED = "The data are simulated, not observed."
PERCENTAGES = "Percentages were read as they are written: 10% is 10."


@dataclass(frozen=True)
class Dataset:
    """The long table of an analysis, with what its source says about it.

    `frame` has a row an observation. A factor whose order the user gave is an ordered Categorical.
    `methods` say what was done to the rows, for a paper, and `remarks` what else a reader should
    know. `columns` names those that were read, and `transform` what was applied to the responses.
    Unless it `has_rows`, the table only stands in for published summaries.
    """

    frame: pd.DataFrame
    methods: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    columns: str | None = None
    transform: str | None = None
    has_rows: bool = True

    @property
    def is_ranked(self) -> bool:
        """Whether an analysis takes the normal scores of its responses and numeric predictors."""
        return self.transform == RANK

    def scored(self, values: Floats) -> Floats:
        """Return a column's values as they are tested, given all that are analysed."""
        return normal_scores(values) if self.is_ranked else values

    def scored_predictor(self, values: Floats) -> Floats:
        """The same for a numeric predictor. One with two values names two groups, and stays."""
        return self.scored(values) if self.is_ranked and has_ranks(values) else values

    def label(self, measure: str) -> str:
        """Name a response as it was analysed, such as log(rt)."""
        is_bare = self.transform in TRANSFORMS and not measure.startswith(f"{self.transform}(")
        return f"{self.transform}({measure})" if is_bare else measure

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each factor whose order was given."""
        ordered = (name for name, column in self.frame.items() if is_ordered(column))
        return {str(name): list(self.frame[name].cat.categories) for name in ordered}


def from_frame(frame: pd.DataFrame, roles: Roles) -> Dataset:
    """Make a dataset of a caller's own table, with the columns that `roles` name."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"frame must be a pandas DataFrame; got {type(frame).__name__}.")
    frame, names = frame.rename(columns=str), roles.names
    present = list(frame.columns)
    for name in names:
        if name not in present:
            raise InputError(f"There is no column {name!r}. {suggestion(name, present)}")
        if present.count(name) > 1:
            raise InputError(f"The column name {name!r} is doubled. Rename one of them.")
        if names.count(name) > 1:
            raise InputError(f"The column {name!r} is named twice; each can have only one role.")
    # crossbf.read leaves word of what it did to the rows.
    methods, remarks = (tuple(frame.attrs.get(key, ())) for key in ("methods", "remarks"))
    transforms = {transform_as_read(frame, name) for name in roles.measures}
    transform = transforms.pop() if len(transforms) == 1 else None
    return Dataset(frame[names], methods, remarks, ", ".join(names), transform)


def transform_as_read(values: object, name: object) -> str | None:
    """Return the transform that crossbf.read gave a column, of a frame or taken out of one."""
    transforms: dict[object, str] = getattr(values, "attrs", {}).get("transforms", {})
    return transforms.get(name)


def with_transform(data: Dataset, measures: list[str], transform: str | None) -> Dataset:
    """Transform the measures of a caller's own table, as the reader does those of a file."""
    refuse_second_transform(data.transform, transform)
    if transform is None or data.transform:
        return data
    frame = data.frame.copy(deep=False)
    for name in measures:
        values = numeric_sample(frame[name], f"The column {name!r}")
        frame[name] = transformed(values, transform, lambda row: f"Row {frame.index[row]}")
    methods = (*data.methods, transform_account(transform, measures))
    return replace(data, frame=frame, methods=methods, transform=transform)


def with_ranks(data: Dataset, roles: Roles) -> Dataset:
    """Number the ordered categories of any ranked measures from 1, and say in which order."""
    for name in roles.measures if roles.ranked else ():
        if is_ordered(data.frame[name]):
            scale = data.frame[name].cat.remove_unused_categories().cat
            ranks = (scale.codes.astype(float) + 1).where(scale.codes >= 0)
            order = f"The order of {name} was {' < '.join(map(str, scale.categories))}."
            data = replace(
                data, frame=data.frame.assign(**{name: ranks}), methods=(*data.methods, order)
            )
    return data


def beside(column: Any, values: Any, argument: str) -> pd.Series:
    """Check a caller's `values` for each entry of a column. Series are matched by their index."""
    if isinstance(values, pd.Series) and isinstance(column, pd.Series):
        values = values if values.index.equals(column.index) else values.reindex(column.index)
    if np.ndim(values) != 1 or len(values) != len(column):
        raise InputError(f"{argument} must have one value for each of the {len(column):,} rows.")
    return pd.Series(values)


@dataclass(frozen=True)
class UncheckedTable:
    """Data as they were read, with what the checks need to know of the file's other columns.

    `nominal` are the columns that are declared to be categories, and `unused` gives the rest.
    """

    roles: Roles
    data: Dataset
    nominal: Collection[str]
    unused: Callable[[], pd.DataFrame]


def recurring(others: pd.DataFrame) -> pd.DataFrame:
    """Keep the columns in which some value recurs, since only those can group the rows."""
    plain = [pd.api.types.infer_dtype(column) != "mixed" for _, column in others.items()]
    others = others.loc[:, plain]
    return others.loc[:, (others.nunique() < others.count()).to_numpy()]
