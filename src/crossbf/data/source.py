"""The settings that say where a table comes from, and which column plays which part."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter

from crossbf.data.paths import is_pattern, matching_files
from crossbf.errors import InputError
from crossbf.settings import (
    BY_SHAPE,
    EVERYWHERE,
    Distinct,
    Finite,
    Flag,
    Keyed,
    Listed,
    Many,
    Name,
    One,
    Positive,
    Probability,
    Scoped,
    Settings,
    Whole,
    by_name,
    key,
)

MAX_SIMULATED_ROWS = 10_000_000
MAX_REPLICATES = 100_000
MAX_FILES = 10_000
MAX_LOOKS = 200
_DATA_HELP = "a data file; or several, as a list or a pattern such as 'raw/*.csv'"
_MAX_COMPUTED = 200
_MAX_CONDITIONS = 100
MAX_SIZES = 50
RowNumber = Annotated[Whole, Field(ge=1)]
Size = Annotated[Whole, Field(ge=1, le=MAX_SIMULATED_ROWS)]
Threshold = Annotated[Finite, Field(gt=1)]
Names = Annotated[Distinct[Name], Field(min_length=1)]
Files = Annotated[One[Name] | Many[Names], BY_SHAPE]
Numbers = Annotated[list[Finite], Field(min_length=1)]
Sizes = Annotated[One[Size] | Many[list[Size]], BY_SHAPE]
# Means that are nested by the levels of each factor in turn: {a1: {b1: 0, b2: 0.5}, a2: ...}.
CellMeans = Annotated[dict[Name, Any], AfterValidator(lambda cells: _nested_numbers(cells))]
# A wide file's columns: a list of names, or each name with its level of each factor.
WideColumns = Annotated[
    Many[Annotated[list[Name], Field(min_length=2)]]
    | Keyed[Annotated[dict[Name, Listed[Name]], Field(min_length=2)]],
    BY_SHAPE,
]


def _nested_numbers(given: object) -> object:
    """Check that nested mappings end in finite numbers, and make their keys text."""
    if isinstance(given, dict):
        return {str(level): _nested_numbers(inner) for level, inner in given.items()}
    return TypeAdapter(Finite).validate_python(given)


def _ambiguity_flag(metavar: str, count: str | None = None, of: str | None = None) -> Flag:
    """Make the flag of an option that settles how a file is read.

    `of` is what the option can be confined to: a COLUMN or a FILE.
    """
    metavar = f"[{of}=]{metavar}" if of else metavar
    return Flag(metavar, count, group="when a file is ambiguous", scoped=of is not None)


@dataclass(frozen=True)
class Roles:
    """The part that each column of the long table plays, by the column's name.

    `measures` are the responses. They and the `covariates` hold numbers, and all others hold
    labels.

    `columns_with_labels` are those factors, subjects and items that are columns of the file itself.
    In a wide file, the other factors are `across_columns`: their levels are the file's columns, or
    those of them that `columns` lists.

    `counts` says how many cases each row stands for. Measures that are `ranked` count by their
    order alone, so they may be ordered categories. Rows `of_studies` are results, and no cases.
    An `outcome` is a response of labels, which is read as the factors are.
    """

    measures: list[str]
    between: list[str] = field(default_factory=list)
    within: list[str] = field(default_factory=list)
    subject: str | None = None
    columns_with_labels: list[str] = field(default_factory=list)
    across_columns: list[str] = field(default_factory=list)
    columns: list[str] | dict[str, list[str]] | None = None
    covariates: list[str] = field(default_factory=list)
    item: str | None = None
    counts: str | None = None
    ranked: bool = False
    of_studies: bool = False
    outcome: str | None = None

    @classmethod
    def of_cases(cls, factors: list[str], counts: str | None) -> "Roles":
        """Give the roles of columns of categories, and of any column of their frequencies."""
        return cls([], between=factors, columns_with_labels=factors, counts=counts)

    @classmethod
    def of_numbers(cls, measures: list[str], covariates: list[str], subject: str | None) -> "Roles":
        """Give the roles of columns of numbers, and of any column of subjects."""
        labels = [subject] if subject else []
        return cls(measures, subject=subject, columns_with_labels=labels, covariates=covariates)

    @property
    def response(self) -> str:
        """The first, and usually the only, response."""
        return self.measures[0]

    @property
    def factors(self) -> list[str]:
        """The between factors, and then the within ones."""
        return self.between + self.within

    @property
    def labels(self) -> list[str]:
        """The names of all columns of labels: the factors, the subjects and the items."""
        return [*self.factors, *(name for name in (self.subject, self.item) if name is not None)]

    @property
    def names(self) -> list[str]:
        """The names of all columns that have a role."""
        return (
            self.measures + self.covariates + self.labels + ([self.counts] if self.counts else [])
        )


class File(Settings):
    """The settings that name a data file, or several, and say how to read it."""

    data: Files | None = key(None, _DATA_HELP)
    where: Listed[Name] = key(
        [],
        "keep only rows that meet each: 'rt >= 0.25'",
        Flag("RULE", "+"),
        max_length=_MAX_CONDITIONS,
    )
    compute: dict[Name, Name] = key(
        {},
        "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'",
        Flag("NAME=EXPRESSION", "+", pairs=str),
        max_length=_MAX_COMPUTED,
    )
    counts: Name | None = key(None, "the column that says how many cases a row is", Flag("N"))
    transform: Literal["log", "sqrt", "inverse", "rank"] | None = key(
        None,
        "a transformation of the response; predictors stay as they are",
        Flag("log|sqrt|inverse|rank"),
    )
    order_by: Name | None = key(
        None, "a column of numbers or dates that says when each row came in", Flag("COLUMN")
    )
    sheet: Name | None = key(
        None,
        "a workbook's sheet or an R file's data frame, by name or number",
        _ambiguity_flag("NAME"),
    )
    decimal: Scoped[Literal[".", ","]] | None = key(
        None, "the decimal mark: . or ,", _ambiguity_flag("MARK", of="COLUMN")
    )
    encoding: Name | None = key(
        None, "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", _ambiguity_flag("NAME")
    )
    header_row: RowNumber | None = key(
        None, "the row of column names, counted from 1", _ambiguity_flag("ROW")
    )
    last_row: Scoped[RowNumber] | None = key(
        None, "the last row of data", _ambiguity_flag("ROW", of="FILE")
    )
    skip_rows: Scoped[Listed[RowNumber]] = key(
        [], "rows to leave out", _ambiguity_flag("ROW", "+", "FILE")
    )
    skip_files: Listed[Name] = key(
        [], "files to leave out, of several", _ambiguity_flag("PATH", "+")
    )
    missing: Scoped[Distinct[Name]] = key(
        [], "more codes for missing, such as age=-99", _ambiguity_flag("CODE", "+", "COLUMN")
    )
    missing_labels: Scoped[Literal["stop", "drop", "keep", "fill"]] = key(
        "stop",
        "what to do with a label that is empty or NA",
        _ambiguity_flag("drop|keep|fill", of="COLUMN"),
    )
    real: Scoped[Distinct[Name]] = key(
        [], "values that are real, though doubted", _ambiguity_flag("VALUE", "+", "COLUMN")
    )
    weights: Literal["stop", "expand", "ignore"] = key(
        "stop", "what to do with SPSS's case weights", _ambiguity_flag("expand|ignore")
    )
    similar_labels: Scoped[Literal["stop", "merge", "keep"]] = key(
        "stop",
        "what to do with labels such as Control and control",
        _ambiguity_flag("merge|keep", of="COLUMN"),
    )

    @property
    def is_several(self) -> bool:
        """Whether `data` is a list or a pattern, however many files it gives."""
        return isinstance(self.data, list) or is_pattern(self.data or "")

    @property
    def name(self) -> str:
        """The value of `data`, as messages name it."""
        if isinstance(self.data, list):
            first, *more = self.data
            return f"{first} and {len(more):,} more" if more else first
        return str(self.data)

    def real_in(self, column: str) -> list[str]:
        """List the values of a column that the user vouches for."""
        given = {name.casefold(): values for name, values in by_name(self.real).items()}
        return [*given.get(column.casefold(), []), *given.get(EVERYWHERE, [])]

    def paths(self) -> list[Path]:
        """List the files to read, each once: in the order of a list, and a pattern's by name."""
        if self.data is None:
            return []
        entries = self.data if isinstance(self.data, list) else [self.data]
        by_full_path = {
            os.path.abspath(path): path for entry in entries for path in matching_files(entry)
        }
        skipped = {
            os.path.abspath(path): path
            for entry in self.skip_files
            for path in matching_files(entry)
        }
        for unknown in skipped.keys() - by_full_path.keys():
            raise InputError(
                f"skip_files names {skipped[unknown]}, which is not among the files. Give its path "
                "as data does."
            )
        paths = [path for absolute, path in by_full_path.items() if absolute not in skipped]
        if not 1 <= len(paths) <= MAX_FILES:
            raise InputError(f"data must give 1 to {MAX_FILES:,} files; got {len(paths):,}.")
        return paths


class Simulation(Settings):
    """The settings of a simulated design: its sizes, its true means and its spread."""

    n: Annotated[One[Size] | Many[Annotated[list[Sizes], Field(min_length=1)]], BY_SHAPE] = key(
        ..., "each group's size; with replicates, a list has sizes to compare"
    )
    means: Annotated[Many[Numbers] | Keyed[CellMeans], BY_SHAPE] | None = key(
        None, "a mean a group, or by each factor's levels"
    )
    correlation: Finite | None = key(None, "between any two cells of a subject")
    effect: Annotated[One[Finite] | Many[Numbers], BY_SHAPE] | None = key(None, "Cohen's d")
    power: Probability | None = key(None, "the power of a two-sided t-test at alpha")
    alpha: Probability = key(0.05, "the level that goes with power")
    groups: Whole | None = key(None, "the number of groups", ge=1, le=1_000_000)
    mean: Finite = key(0, "the first group's mean")
    sd: Positive = key(1, "the common SD")
    seed: Whole = key(1, "the seed, as in R's set.seed", ge=1 - 2**31, le=2**31 - 1)


class RequiredFile(File):
    """The file of a kind that has no other source of its table."""

    data: Files = key(..., _DATA_HELP)


WideKey = Annotated[bool, key(False, "the file has a column for each level", Flag())]
WideColumnsKey = Annotated[
    WideColumns | None, key(None, "a wide file's columns to use", Flag("NAME", "+", pairs=list))
]


class ReplicatedFile(File):
    """The source of a kind whose design can be replicated, to plan a study."""

    replicates: Whole | None = key(None, "simulate it this often", ge=1, le=MAX_REPLICATES)
    threshold: Listed[Threshold] = key(
        [10.0],
        "of compelling evidence in a replicate; or two, for and against",
        min_length=1,
        max_length=2,
    )


class Responses(ReplicatedFile):
    """The source of a response in groups or conditions: a long file, a wide one or a simulation."""

    subject: Name | None = key(None, "the column that says whose row it is", Flag("S"))
    levels: dict[Name, Listed[Name]] = key(
        {}, "the order of a factor's levels: Time=pre,post", Flag("A=a,b", "+", pairs=list)
    )
    simulate: Simulation | None = key(None, "a design to simulate, in place of a file")
    response: Annotated[One[Name] | Many[Names], BY_SHAPE] | None = key(
        None, "the column of measurements, or several", Flag("Y", "+")
    )
    wide: WideKey
    columns: WideColumnsKey

    def roles_of(self, between: list[str], within: list[str], paired: bool = False) -> Roles:
        """Give each column its role, with default names for those that no file names.

        `between` and `within` are the factors that the user named. `paired` says that a subject
        has several cells, though neither those nor `subject` show it.
        """
        response, subject = self.response or "response", self.subject
        measures = [response] if isinstance(response, str) else response
        repeated = paired or bool(subject or within)
        identity = [] if subject is None else [subject]
        if self.simulate and repeated and (within or not between):
            return Roles(measures, between, within or ["condition"], subject or "subject")
        if self.simulate:
            return Roles(measures, between or ["group"])
        if not self.wide:
            return Roles(measures, between, within, subject, between + within + identity)
        if repeated:
            within, labels = within or ["condition"], between + identity
            return Roles(
                measures, between, within, subject or "subject", labels, within, self.columns
            )
        between = between or ["group"]
        return Roles(measures, between, [], None, [], between, self.columns)

    def layout_conflicts(self, roles: Roles) -> Iterator[str]:
        """Say what is wrong with the source of the data, or with its layout."""
        if (self.data is None) == (self.simulate is None):
            yield "give either data or simulate."
        elif self.simulate:
            yield from self._simulation_conflicts(self.simulate, roles)
        elif not self.wide and self.response is None:
            yield "response must name the column of measurements (or set wide)."
        if self.replicates and not self.simulate:
            yield "replicates need simulate, in place of data."
        if len(roles.measures) > 1 and self.simulate:
            yield "simulate makes one response."

        if self.columns is not None and not self.wide:
            yield "columns needs wide."
        if self.wide:
            yield from self._column_conflicts(roles)
        if roles.within and roles.subject is None:
            yield "subject must name the column that says whose row it is."

    def _simulation_conflicts(self, recipe: Simulation, roles: Roles) -> Iterator[str]:
        """Say which keys do not go with this recipe for a simulation."""
        if [recipe.means, recipe.effect, recipe.power].count(None) != 2:
            yield "simulate needs exactly one of means, effect and power."
        if self.wide:
            yield "simulate makes the long layout. Leave out wide."
        if bool(roles.within) == (recipe.correlation is None):
            yield "simulate takes a correlation if, and only if, subjects have several cells."
        if recipe.power and (roles.within or (isinstance(recipe.n, list) and self.replicates)):
            yield "simulate takes power only for independent groups, and one size of study."
        sizes = recipe.n if isinstance(recipe.n, list) else [recipe.n]
        if not self.replicates and any(isinstance(size, list) for size in sizes):
            yield "simulate takes several sizes of study only with replicates."
        if self.replicates and not len(set(map(str, sizes))) == len(sizes) <= MAX_SIZES:
            yield (
                f"with replicates, n lists up to {MAX_SIZES} different sizes to compare. "
                "For one study with groups of 20 and 30, write [[20, 30]]."
            )
        if self.where or self.compute or self.transform or self.order_by or self.counts:
            yield "where, compute, transform, order_by and counts apply to a file, not to simulate."

    def _column_conflicts(self, roles: Roles) -> Iterator[str]:
        """Say so if `columns` does not place each column in one cell of the design."""
        several, width = len(roles.measures) > 1, len(roles.across_columns)
        cells = list(self.columns.values()) if isinstance(self.columns, dict) else []
        n_labels = width + 1 if several else width
        if any(len(cell) != n_labels for cell in cells):
            yield f"columns must give each column {how_to_map(roles)}"


def how_to_map(roles: Roles) -> str:
    """Say what each column of a wide file needs under `columns`, with the syntax."""
    several = len(roles.measures) > 1
    parts = [*roles.measures[:several], *(f"{name.upper()}_LEVEL" for name in roles.across_columns)]
    return (
        f"{'its response, and then ' if several else ''}one level of each of these factors: "
        f"{', '.join(roles.across_columns)}. Write --columns COLUMN={','.join(parts)} ... (in a "
        f"config, columns: {{COLUMN: [{', '.join(parts)}], ...}})."
    )
