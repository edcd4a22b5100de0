"""A pilot's design at another size. Each new subject or item is laid out as one of the pilot's.

So a predictor stays between or within subjects, counterbalancing stays as it was, and whatever was
nested is nested still.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossbf.data.source import MAX_SIMULATED_ROWS
from crossbf.errors import InputError
from crossbf.model.design import Design
from crossbf.model.factors import Factor, combinations_of, is_nested
from crossbf.model.terms import by_grouping
from crossbf.model.variables import own_columns
from crossbf.numerics.arrays import Ints
from crossbf.replicates.generating import StudyRows
from crossbf.replicates.keys import ROWS, TRIALS, Counts


def counted_groupings(design: Design) -> dict[str, Ints]:
    """Return each row's level of the columns whose levels can be counted, the coarsest first.

    A column that is written as school/class has a level for each class of each school.
    """
    levels = {}
    for name in design.labels:
        if name not in design.variables:
            holding = (by for by in by_grouping(design.model) if name in by)
            levels[name] = design.codes(min(holding, key=len))
    return dict(sorted(levels.items(), key=lambda pair: pair[1].max()))


def outer_groupings(design: Design) -> dict[str, list[str]]:
    """For each of the `counted_groupings`, list those in which it is nested, the coarsest first."""
    levels = counted_groupings(design)
    names = list(levels)
    return {
        name: [outer for outer in names[:place] if is_nested(levels[name], levels[outer])]
        for place, name in enumerate(names)
    }


def conditions(design: Design) -> dict[str, Ints]:
    """Return each row's level of each factor, and of each number that has just two values."""
    codes = {
        name: each.codes if isinstance(each, Factor) else pd.factorize(each.values, sort=True)[0]
        for name, each in design.variables.items()
    }
    return {
        name: each
        for name, each in codes.items()
        if isinstance(design.variables[name], Factor) or each.max() == 1
    }


def refuse_if_large(rows: float) -> None:
    if rows > MAX_SIMULATED_ROWS:
        raise InputError(
            f"simulate: {rows:,.0f} rows are above the limit of {MAX_SIMULATED_ROWS:,}."
        )


class PilotLayout:
    """The rows of a pilot's `frame` that its `design` used, to be copied.

    Groups keep their shares, unless they are to be `equal`.
    """

    def __init__(self, frame: pd.DataFrame, design: Design, equal: bool) -> None:
        self.frame, self.out_of, self.equal = frame[design.used], design.response.out_of, equal
        self.columns = {name: own_columns(each) for name, each in design.variables.items()}
        self.levels, self.outer = counted_groupings(design), outer_groupings(design)
        self.conditions = list(conditions(design).values())

    def draw(self, size: Counts, rng: np.random.Generator) -> StudyRows:
        """Lay out a study of this size."""
        rows, levels = np.arange(len(self.frame)), dict(self.levels)
        if ROWS in size:
            rows = self._resized(rows, rows, [], [], size[ROWS], rng)[0]
        for name in filter(size.__contains__, self.levels):
            outer = [levels[other] for other in self.outer[name]]
            inner = [other for other in levels if name in self.outer[other]]
            crossed = [self.levels[other][rows] for other in levels if other not in (name, *inner)]
            kept, new = self._resized(rows, levels[name], outer, crossed, size[name], rng)
            rows, levels = rows[kept], {other: codes[kept] for other, codes in levels.items()}
            levels |= {other: combinations_of([new, levels[other]], new.size) for other in inner}
            levels[name] = new
        if TRIALS in size and not self.out_of:
            cells = [*levels.values(), *(codes[rows] for codes in self.conditions)]
            kept = self._resized(rows, np.arange(rows.size), cells, [], size[TRIALS], rng)[0]
            rows, levels = rows[kept], {name: codes[kept] for name, codes in levels.items()}
        frame = self.frame.iloc[rows].reset_index(drop=True).assign(**levels)
        if TRIALS in size and self.out_of:
            frame[self.out_of] = size[TRIALS]
        return StudyRows(frame, {name: columns[rows] for name, columns in self.columns.items()})

    def _resized(
        self,
        rows: Ints,
        units: Ints,
        outer: Sequence[Ints],
        crossed: Sequence[Ints],
        count: int,
        rng: np.random.Generator,
    ) -> tuple[Ints, Ints]:
        """Copy `count` units into each combination of the `outer` levels, by systematic sampling.

        `rows` are the pilot's, and the other arrays have an entry for each. The result has the
        places of the rows that were copied, and the number of each one's new unit.
        """
        _, first, units = np.unique(units, return_index=True, return_inverse=True)
        of_rows = [codes[rows] for codes in self.conditions]
        nest = combinations_of([codes[first] for codes in outer], first.size)
        between = [codes[first] for codes in of_rows if is_nested(units, codes)]
        group = combinations_of([nest, *between], first.size)
        # Units that met the same items in the same conditions get the same random sum.
        met = combinations_of([*crossed, *of_rows], rows.size)
        pattern = np.bincount(units, rng.integers(2**24, size=met.max() + 1)[met])
        order = np.lexsort((rng.random(first.size), pattern, group, nest))

        weights = 1 / np.bincount(group)[group] if self.equal else np.ones(first.size)
        ends = np.cumsum((weights / np.bincount(nest, weights)[nest])[order])
        n_units, lengths = (nest.max() + 1) * count, np.bincount(units)
        refuse_if_large(n_units * lengths.mean())
        # A point in the very middle could fall on the end of a unit, where rounding would decide.
        chosen = order[np.searchsorted(ends, (np.arange(n_units) + 0.499) / count)]

        new = np.repeat(np.arange(n_units), lengths[chosen])
        start, new_start = (
            np.cumsum(lengths) - lengths,
            np.cumsum(lengths[chosen]) - lengths[chosen],
        )
        places = (start[chosen] - new_start)[new] + np.arange(new.size)
        return np.argsort(units, kind="stable")[places], new
