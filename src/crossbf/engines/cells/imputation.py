"""Subjects' missing cells, filled in so that a design has a nearest balanced one.

The filled values only shape a proposal for importance sampling. No result treats them as data.
"""

import numpy as np

from crossbf.engines.cells.clusters import Patterns
from crossbf.engines.cells.missing import with_subject_means
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis
from crossbf.model.covariates import centred_in
from crossbf.numerics.arrays import Floats

# The groups' means and the filled values depend on each other, so they are updated in turn.
_ROUNDS = 8


def filled_in(design: CellDesign, precision: Floats) -> tuple[Floats, Floats]:
    """The design's means with each gap's expected value, and the degrees of freedom so lost.

    `precision` and the lost degrees of freedom have an element for each column of the within basis.
    """
    basis, _ = cell_basis(design.within)
    of_cells, patterns = (basis * precision) @ basis.T, Patterns.of(design.group, design.counts)
    lost_df, regressions = np.zeros(len(basis)), []
    for counts, members in zip(patterns.counts, patterns.members, strict=True):
        gaps = np.flatnonzero(counts == 0)
        covariance = np.linalg.inv(of_cells[np.ix_(gaps, gaps)])  # of the gaps, given the rest
        lost_df += members.size * precision * (basis[gaps] * (covariance @ basis[gaps])).sum(axis=0)
        regressions.append((members, gaps, of_cells[:, gaps] @ covariance))

    means = with_subject_means(design.means, design.counts > 0)
    for _ in range(_ROUNDS):
        residuals = centred_in(means, design.group)
        for members, gaps, slopes in regressions:
            means[np.ix_(members, gaps)] -= residuals[members] @ slopes
    return means, lost_df
