"""The reader for Python: files as a pandas DataFrame."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from crossbf.data.reading.columns import Columns
from crossbf.data.reading.computed import compute, computed_account
from crossbf.data.reading.layouts import Reader, observations
from crossbf.data.reading.sheets import EXACT_IN_A_FLOAT
from crossbf.data.reading.stack import naming
from crossbf.data.reading.survey import ColumnKind, Survey, describe
from crossbf.data.source import Responses, Roles
from crossbf.errors import InputError
from crossbf.model.factors import with_levels
from crossbf.numerics.arrays import Floats
from crossbf.settings import Listed, Name, key

PathLike = str | os.PathLike[str]


class ReadOptions(Responses):
    """The options of `crossbf.read`: a file's settings, and the roles of its columns."""

    between: Listed[Name] = key([], "factors on which subjects differ")
    within: Listed[Name] = key([], "factors that vary within a subject")
    covariates: Listed[Name] = key([], "measurements that are not transformed")

    @property
    def roles(self) -> Roles:
        return replace(self.roles_of(self.between, self.within), covariates=self.covariates)

    def conflicts(self) -> Iterator[str]:
        if self.counts:
            yield "counts is an argument of the analysis. read keeps a row for each of the file's."
        if self.wide or self.response is not None:
            yield from self.layout_conflicts(self.roles)
        elif self.transform or self.columns or self.simulate:
            yield "transform needs response, columns needs wide, and read simulates nothing."


def read(path: PathLike | Sequence[PathLike], **options: object) -> pd.DataFrame:
    """Read a data file, or several, as the command line does.

    Parameters
    ----------
    path
        A file, a pattern such as `raw/*.csv`, or a list.
    **options
        A config's keys for a file, such as `compute`, `where`, `missing` and `wide`, and the
        columns' roles: `response`, `between`, `within`, `subject` and `covariates`. Without
        `response`, every column of numbers is checked as one. With it, a column that has no role
        and holds a doubtful number stays text, so that no analysis can take it unchecked.

    Returns
    -------
    pandas.DataFrame
        A long table, with labels as Categoricals. `attrs["methods"]` says what was done to the
        rows, and `attrs["remarks"]` what else a reader should know.

    Examples
    --------
    >>> from crossbf.bundle import ROOT
    >>> len(crossbf.read(ROOT / "config/recall.csv", response="Score", where="Rate != 1 s"))
    20
    """
    several = isinstance(path, Sequence) and not isinstance(path, str)
    data = list(map(str, path)) if several else str(path)  # type: ignore[arg-type]
    settings = ReadOptions.checked({"data": data} | options, "read()")
    with naming(settings.name):
        roles = settings.roles
        if settings.response is None and not settings.wide:
            roles = replace(roles, measures=_columns_of_numbers(settings, roles))
        reader = Reader(settings, roles)
        dataset = reader.read().dataset
        frame, methods = dataset.frame, dataset.methods
        if not settings.wide:
            others = Columns(reader.stack, reader.unused)
            others.kept = reader.columns.kept
            further = [*reader.fill_labels(others), *computed_account(reader.stack, others.cells)]
            methods = tuple(dict.fromkeys([*methods, *further]))
            compute(others, others.cells)
            frame = _with_other_columns(frame, reader, others)
        frame = with_levels(frame, settings.levels, list(frame.select_dtypes("category")))
    frame.attrs = {"methods": methods, "remarks": dataset.remarks}
    # Every factor keeps its levels' order, which alone does not make it a scale.
    stack = reader.stack
    factors = (j for j in range(len(stack.names)) if stack.levels(j) and stack.is_nominal(j))
    if nominal := [name for name in map(stack.reference, factors) if name not in settings.levels]:
        frame.attrs["nominal"] = nominal
    if settings.transform:
        frame.attrs["transforms"] = dict.fromkeys(roles.measures, settings.transform)
    return frame


def _columns_of_numbers(settings: ReadOptions, roles: Roles) -> list[str]:
    """Name the columns of numbers that have no other role."""
    named = [*roles.labels, *roles.covariates]
    survey = Survey(settings, named, None)
    taken = list(map(survey.stack.find, named))
    names = [
        column.name for j, column in survey.columns.items() if column.is_numeric and j not in taken
    ]
    if not names:
        raise InputError("No column holds numbers. Name the one that should as response.")
    return names


def _with_other_columns(frame: pd.DataFrame, reader: Reader, columns: Columns) -> pd.DataFrame:
    """Add the `columns` that have no role to the table, with all in the order of the file."""
    stack = reader.stack
    names = [*reader.measures, *reader.described]
    used = {j: (name, frame[name].array) for j, name in zip(reader.used, names, strict=True)}
    for j in reader.unused:
        used[j] = stack.reference(j), _without_role(columns, j)[reader.rows]
    table = pd.DataFrame(dict(used[j] for j in sorted(used)))
    # As a factor, a column of whole numbers should have the levels 1 and 2, not 1.0 and 2.0.
    numbers = table.select_dtypes(float)
    whole = ((numbers % 1 == 0) & (numbers.abs() < EXACT_IN_A_FLOAT)).all()
    return table.astype(dict.fromkeys(numbers.columns[whole], int))


def _without_role(columns: Columns, column: int) -> Floats | pd.Categorical:
    """Read a column that has no role: as numbers if none is in doubt, and otherwise as labels."""
    surveyed = describe(columns, column)
    if surveyed.is_numeric:
        with suppress(InputError):
            return observations(columns, column, columns.kept)
        return columns.categories(column)
    # Missing labels are for the analysis that uses the column to drop, and free text is no factor.
    rules = columns.rules(column).allowing_missing_labels()
    if rules.similar_labels == "stop" and surveyed.kind != ColumnKind.LEVELS:
        rules = replace(rules, similar_labels="keep")
    return columns.labels(column, columns.kept, are_ids=False, rules=rules)
