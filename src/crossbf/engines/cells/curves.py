"""Shortcuts for the curves of an ANOVA's evidence, over its prior's scale and over its subjects."""

import math

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from crossbf.engines.cells.fit import CellFit
from crossbf.engines.cells.mixed_model import seconds_per_point
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_basis, cell_codes, n_cells
from crossbf.model.effects import Effect
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.proposals import resampled

# The points of the other g's, and the time that they may take beyond the fewest.
_FEWEST_POINTS, _MOST_POINTS, _SECONDS = 32, 1024, 0.04
# How far the grid of log g reaches below the narrowest prior's centre, and above the posterior's.
_BELOW, _ABOVE = 3.5, 9.0
_LONGEST_STEP = 0.9

# Beyond these, the running sums would take too much memory.
_MAX_NUMBERS, _MAX_CELLS = 10_000_000, 1000


def log_bf_changes(cells: CellFit, term: Effect, multiples: Floats) -> Floats:
    """The change of the term's log Bayes factor at each multiple of its scale, to a few percent.

    Given all other g's, the evidence is an integral over the term's own g, and each scale only
    weighs the same likelihoods differently. Its change is averaged over the others' posterior.
    """
    (nodes, mass), scale = cells.nodes, cells.design.scales[term]
    axis = cells.likelihood.terms.index(term)
    lowest, highest = 2 * np.log(scale * multiples[[0, -1]])
    # The posterior of log g has an SD of at least the root of 2 over the number of coefficients.
    step = min(_LONGEST_STEP, math.sqrt(2 / np.count_nonzero(cells.mixed.loading[term])))
    log_g = np.arange(lowest - _BELOW, max(highest, float(mass @ nodes[:, axis])) + _ABOVE, step)

    affordable = _SECONDS / seconds_per_point(cells.design) / log_g.size
    count = int(np.clip(affordable, _FEWEST_POINTS, _MOST_POINTS))
    order = np.argsort(nodes[:, axis])
    others = nodes[order[resampled(mass[order], count)]]
    points = others.repeat(log_g.size, axis=0)
    points[:, axis] = np.tile(log_g, len(others))
    log_likelihood = cells.likelihood(points).reshape(len(others), log_g.size)

    def log_evidence(multiple: float) -> Floats:
        return logsumexp(log_likelihood + log_prior(log_g, multiple * scale), axis=1)

    changes = np.array(list(map(log_evidence, multiples))) - log_evidence(1)
    return logsumexp(changes, axis=1) - math.log(len(others))


@np.errstate(divide="ignore", invalid="ignore")
def running_evidence(design: CellDesign) -> Floats | None:
    """Each term's chi-square for unweighted means less BIC's penalty, after each subject.

    Its peaks and troughs say at which sizes the real evidence is worth computing for a figure. The
    result has shape (subjects, terms), and is not finite until every group has a subject. It is
    None for a design that is too large.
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
