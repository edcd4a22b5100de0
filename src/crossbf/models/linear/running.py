"""Roughly how each effect's evidence rises and falls as subjects come in, at no cost."""

import numpy as np
import pandas as pd

from crossbf.models.linear.cells import cell_basis, cell_codes, n_cells
from crossbf.models.linear.design import Design
from crossbf.numerics.arrays import Floats

_MAX_NUMBERS = 10_000_000


@np.errstate(divide="ignore", invalid="ignore")
def running_evidence(design: Design) -> Floats | None:
    """A row a size and a column a term: an F test of unweighted means, with BIC's penalty."""
    rows, group = design.y[:, None], cell_codes(design.between, design.n)
    if design.covariates and design.subject is None:
        rows = (design.y - design.covariates.explained(design.y, group))[:, None]
    if design.subject is not None:
        arrival = pd.unique(design.subject.codes)
        seen = np.where(design.counts > 0, design.means, np.nan)[arrival]
        rows, group = (
            np.where(np.isnan(seen), np.nanmean(seen, axis=0), seen),
            design.group[arrival],
        )
    if len(rows) * n_cells(design.factors) > _MAX_NUMBERS or n_cells(design.factors) > 1000:
        return None
    (outer, between), (inner, within) = cell_basis(design.between), cell_basis(design.within)
    scores, member = rows @ inner, np.eye(len(outer))[group]
    counts, sums = member.cumsum(axis=0), (member[:, :, None] * scores[:, None]).cumsum(axis=0)
    means, n = sums / counts[..., None], np.arange(1, len(rows) + 1)
    error = (np.square(scores).cumsum(axis=0) - (sums * means).sum(axis=1)) / n[:, None]
    squares = np.square(outer.T @ means) / (1 / counts).mean(axis=1)[:, None, None]
    columns = []
    for term in design.terms:
        own = np.array([[b | w == set(term) for w in within] for b in between])
        variance = error[:, own.any(axis=0)].mean(axis=1)
        columns.append(squares[:, own].sum(axis=1) / variance - own.sum() * np.log(n))
    return np.column_stack(columns)
