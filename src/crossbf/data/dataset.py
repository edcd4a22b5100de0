"""An analysis's long table, with what its source says about it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from crossbf.data.source import Roles
from crossbf.errors import InputError, suggestion
from crossbf.model.factors import is_ordered, with_levels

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

    def label(self, measure: str) -> str:
        """Name a response as it was analysed, such as log(rt)."""
        return f"{self.transform}({measure})" if self.transform else measure

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each factor whose order was given."""
        ordered = (name for name, column in self.frame.items() if is_ordered(column))
        return {str(name): list(self.frame[name].cat.categories) for name in ordered}


def from_frame(frame: pd.DataFrame, roles: Roles, levels: Mapping[str, list[str]]) -> Dataset:
    """Make a dataset of a caller's own table.

    `roles` name the columns to keep, and `levels` gives the order of any factor's levels.
    """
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
    table = with_levels(frame[names], levels, roles.factors)
    transforms = {frame.attrs.get("transforms", {}).get(name) for name in roles.measures}
    transform = transforms.pop() if len(transforms) == 1 else None
    return Dataset(table, methods, remarks, ", ".join(names), transform)


@dataclass(frozen=True)
class UncheckedTable:
    """Data as they were read, with what the checks need to know of the file's other columns.

    `nominal` are the columns that are declared to be categories, and `unused` gives the rest.
    """

    roles: Roles
    data: Dataset
    nominal: Collection[str]
    unused: Callable[[], pd.DataFrame]
