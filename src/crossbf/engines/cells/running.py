"""Roughly how each effect's evidence rises and falls as subjects come in, at almost no cost.

Its peaks and troughs say at which sample sizes the real evidence is worth computing for a figure.
"""

import numpy as np
import pandas as pd

from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, cell_codes, n_cells
from crossbf.numerics.arrays import Floats, Ints

# Beyond these, the running sums would take too much memory.
_MAX_NUMBERS, _MAX_CELLS = 10_000_000, 1000


@np.errstate(divide="ignore", invalid="ignore")
def running_evidence(design: CellDesign) -> Floats | None:
    """Each term's chi-square for unweighted means less BIC's penalty, after each subject.

    The result has shape (subjects, terms), and is not finite until every group has a subject. It
    is None for a design that is too large.
    """
    responses, group = _in_order_of_arrival(design)
    cells = n_cells(design.factors)
    if len(responses) * cells > _MAX_NUMBERS or cells > _MAX_CELLS:
        return None
    between_basis, between = cell_basis(design.between)
    within_basis, within = cell_basis(design.within)
    scores, membership = responses @ within_basis, np.eye(len(between_basis))[group]

    # The axes are the subjects so far, the groups or their contrasts, and the within contrasts.
    n, counts = np.arange(1, len(responses) + 1), membership.cumsum(axis=0)
    sums = (membership[:, :, None] * scores[:, None]).cumsum(axis=0)
    means = sums / counts[..., None]
    error_variance = (np.square(scores).cumsum(axis=0) - (sums * means).sum(axis=1)) / n[:, None]
    squares = np.square(between_basis.T @ means) / (1 / counts).mean(axis=1)[:, None, None]
    columns = []
    for term in design.terms:
        is_own = np.array([[b | w == set(term) for w in within] for b in between])
        variance = error_variance[:, is_own.any(axis=0)].mean(axis=1)
        columns.append(squares[:, is_own].sum(axis=1) / variance - is_own.sum() * np.log(n))
    return np.column_stack(columns)


def _in_order_of_arrival(design: CellDesign) -> tuple[Floats, Ints]:
    """Each subject's responses, of shape (subjects, within cells), and each one's group."""
    if design.subject is None:
        y, group = design.y, cell_codes(design.between, design.n)
        if design.covariates:
            y = y - design.covariates.explained(y, group)
        return y[:, None], group
    arrival = pd.unique(design.subject.codes)
    means, seen = design.means[arrival], design.counts[arrival] > 0
    return np.where(seen, means, means.mean(axis=0, where=seen)), design.group[arrival]
