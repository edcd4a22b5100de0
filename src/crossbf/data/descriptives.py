"""What the data look like before any model: groups, their spreads, and residuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossbf.kinds import AnovaCase, TTestCase
from crossbf.models.linear.design import cell_codes, n_cells
from crossbf.numerics.arrays import Floats, Ints

_MAX_NAMED = 200


@dataclass(frozen=True)
class Groups:
    """The observations, after any averaging, each with its group's index. Counts are of rows."""

    values: Floats
    codes: Ints
    names: list[str]
    total: int
    table: pd.DataFrame
    residuals: Floats
    n_used: int
    n_dropped: int

    @property
    def account(self) -> str:
        return f"{self.n_used:,} used, {self.n_dropped:,} left out as missing or unpaired"


def describe(case: AnovaCase | TTestCase) -> Groups:
    """`names` covers the first groups only, as a design can have thousands."""
    if isinstance(case, TTestCase):
        parts = case.observations(case.frame)
        values = np.concatenate(parts)
        codes = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        names, total, unit = case.groups, len(parts), case.samples.unit
        residuals = np.concatenate([group - group.mean() for group in case.samples.groups])
        dropped = case.samples.n_dropped
    else:
        design = case.design
        values = design.values
        codes, total = cell_codes(design.factors, design.n), n_cells(design.factors)
        cells = np.unravel_index(range(min(total, _MAX_NAMED)), list(map(len, design.factors)))
        levels = [[f.levels[i] for i in at] for f, at in zip(design.factors, cells, strict=True)]
        names, unit = [", ".join(cell) for cell in zip(*levels, strict=True)], design.unit
        residuals, dropped = _less_means(design.y, codes), design.n_dropped
        if design.subject is not None:
            residuals = _less_means(residuals, design.subject.codes)

    table = pd.Series(values / unit).groupby(codes).agg(n="size", mean="mean", sd="std")
    table[["mean", "sd"]] *= unit
    table.insert(0, "group", pd.Series(names))
    return Groups(values, codes, names, total, table, residuals, len(case.frame) - dropped, dropped)


def _less_means(values: Floats, codes: Ints) -> Floats:
    return values - (np.bincount(codes, values) / np.bincount(codes))[codes]
