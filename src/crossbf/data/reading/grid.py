"""Which column of a wide file holds which response, at which levels."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from crossbf.data.reading.stack import Stack
from crossbf.data.reading.wide import check_header, level_columns, possible_levels
from crossbf.data.source import Roles, how_to_map
from crossbf.errors import InputError

# Where a response's name ends within a column's: bdi_pre, bdi1 or bdiPre, and pre_bdi or preBdi.
_JOINT = r"(?:[\W_]+|(?<=\D)(?=\d)|(?<=\d)(?=\D)|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]))"
Cell = tuple[str, ...]


class _Holding(NamedTuple):
    """What one column holds: a response, in a cell of the design."""

    response: str
    cell: Cell
    column: int


@dataclass(frozen=True)
class WideLayout:
    """The layout of a wide file: the design's cells, and the column that holds each.

    Each of `cells` has a level of each factor. `columns` has a list for each response, with its
    column for each cell.
    """

    cells: list[Cell]
    columns: list[list[int]]


def find_grid(stack: Stack, taken: list[int], roles: Roles) -> WideLayout:
    """Work out a wide file's layout, from `roles.columns` or else from the columns' names.

    `taken` are the columns that have another role.
    """
    if isinstance(roles.columns, dict):
        given = [(stack.find(name), tuple(cell)) for name, cell in roles.columns.items()]
        if len(roles.measures) == 1:
            return WideLayout([cell for _, cell in given], [[column for column, _ in given]])
        holdings = [_Holding(response, tuple(cell), j) for j, (response, *cell) in given]
        return _crossed(holdings, stack, roles.measures)
    grid = _by_names(stack, taken, roles)
    if len(roles.across_columns) == 1:
        return grid
    return WideLayout(_cells_of_factors([name for (name,) in grid.cells], roles), grid.columns)


def _cells_of_factors(names: list[str], roles: Roles) -> list[Cell]:
    """Split names such as pre.1 into a level of each factor, if that gives every combination."""
    for joint in (r"[\W_]+", _JOINT):
        split = [re.split(joint, name) for name in names]
        parts = [part for part in zip(*split, strict=False) if len(set(part)) > 1]
        cells = list(zip(*parts, strict=True))
        fits = len(set(map(len, split))) == 1 and len(parts) == len(roles.across_columns)
        if fits and math.prod(len(set(part)) for part in parts) == len(set(cells)) == len(names):
            return cells
    raise InputError(
        f"The columns {', '.join(names)} are not named by each factor's level in turn, as pre_1 "
        f"and post_2 would be. List only those that are, or give each {how_to_map(roles)}"
    )


def _by_names(stack: Stack, taken: list[int], roles: Roles) -> WideLayout:
    """Lay out the columns as one factor's levels, which are their names without any response's."""
    several = len(roles.measures) > 1
    if roles.columns:
        listed = list(map(stack.find, roles.columns))
        if several:
            return _crossed(
                [_split(stack, j, roles.measures) for j in listed], stack, roles.measures
            )
        return _one_response(stack, listed)

    check_header(stack, roles)
    free = possible_levels(stack, taken, has_subjects=roles.subject is not None)
    holdings = [_split(stack, j, roles.measures) for j in free]
    named = [holding for holding in holdings if holding.response in roles.measures]
    if several or _has_siblings(stack, free, named):
        grid = _crossed(named, stack, roles.measures)
        for columns in grid.columns:
            level_columns(stack, columns)
        return grid
    return _one_response(stack, level_columns(stack, free))


def _one_response(stack: Stack, columns: list[int]) -> WideLayout:
    return WideLayout([(stack.names[j],) for j in columns], [columns])


def _split(stack: Stack, column: int, responses: list[str]) -> _Holding:
    """Split a column's name into the response that it starts or ends with, and the level."""
    name = stack.names[column]
    for response in sorted(responses, key=len, reverse=True):
        stem = f"(?i:{re.escape(response)})"
        if match := re.fullmatch(f"{stem}{_JOINT}(.+)|(.+?){_JOINT}{stem}", name):
            return _Holding(response, (match[1] or match[2],), column)
    return _Holding(name, (), column)


def _has_siblings(stack: Stack, free: list[int], named: list[_Holding]) -> bool:
    """Whether other columns hold another response at the same levels, as gad beside bdi."""
    levels = [level for _, cell, _ in named for level in cell]
    taken = {column for _, _, column in named}
    others = [_split(stack, j, levels) for j in free if j not in taken]
    pairs = {(stem, level) for level, stem, _ in others if stem}
    return len(levels) > 1 and any(
        all((stem, level) in pairs for level in levels) for stem, _ in pairs
    )


def _crossed(entries: list[_Holding], stack: Stack, responses: list[str]) -> WideLayout:
    """Build the grid of several responses, each of which needs one column for each cell."""
    advice = (
        "Name the columns like bdi_pre and bdi_post, or say what each one holds, as in --columns "
        f"COLUMN={responses[0]},LEVEL (in a config, columns: {{COLUMN: [{responses[0]}, LEVEL]}})."
    )
    columns: dict[tuple[str, Cell], int] = {}
    for response, cell, column in entries:
        name = stack.names[column]
        if response not in responses or not cell:
            raise InputError(f"The column {name!r} is no level of any response. {advice}")
        if (first := columns.setdefault((response, cell), column)) != column:
            raise InputError(
                f"The columns {stack.names[first]!r} and {name!r} both hold {response} at "
                f"{', '.join(cell)}. {advice}"
            )
    cells = list(dict.fromkeys(cell for _, cell in columns))
    for response in responses:
        lacking = [cell for cell in cells if (response, cell) not in columns]
        if len(cells) - len(lacking) < 2:
            raise InputError(f"The response {response!r} needs at least two columns. {advice}")
        if lacking:
            raise InputError(
                f"The response {response!r} has no column for {', '.join(lacking[0])}, which "
                "another response has. List the columns that you want with --columns NAMES (in a "
                "config, columns)."
            )
    return WideLayout(
        cells, [[columns[response, cell] for cell in cells] for response in responses]
    )
