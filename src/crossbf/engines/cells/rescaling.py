"""How an effect's Bayes factor moves with its own prior scale, from the posterior that is at hand.

Given all other g's, the evidence is an integral over the effect's own g, and each scale only
weighs the same likelihoods differently. Its change is averaged over the others' posterior.
"""

import math

import numpy as np
from scipy.special import logsumexp

from crossbf.engines.cells.fit import CellFit
from crossbf.engines.cells.mixed_model import seconds_per_point
from crossbf.model.effects import Effect
from crossbf.model.priors import log_prior
from crossbf.numerics.arrays import Floats

# The points of the other g's, and the time that they may take beyond the fewest.
_FEWEST_POINTS, _MOST_POINTS, _SECONDS = 32, 1024, 0.04
# How far the grid of log g reaches below the narrowest prior's centre, and above the posterior's.
_BELOW, _ABOVE = 3.5, 9.0
_LONGEST_STEP = 0.9


def log_bf_changes(cells: CellFit, term: Effect, multiples: Floats) -> Floats:
    """The change of the term's log Bayes factor at each multiple of its scale, to a few percent."""
    (nodes, mass), scale = cells.nodes, cells.design.scales[term]
    axis = cells.likelihood.terms.index(term)
    lowest, highest = 2 * np.log(scale * multiples[[0, -1]])
    # The posterior of log g has an SD of at least the root of 2 over the number of coefficients.
    step = min(_LONGEST_STEP, math.sqrt(2 / np.count_nonzero(cells.mixed.loading[term])))
    log_g = np.arange(lowest - _BELOW, max(highest, float(mass @ nodes[:, axis])) + _ABOVE, step)

    affordable = _SECONDS / seconds_per_point(cells.design) / log_g.size
    count = int(np.clip(affordable, _FEWEST_POINTS, _MOST_POINTS))
    order, evenly = np.argsort(nodes[:, axis]), (np.arange(count) + 0.5) / count
    others = nodes[order[np.searchsorted(mass[order].cumsum(), evenly)]]
    points = others.repeat(log_g.size, axis=0)
    points[:, axis] = np.tile(log_g, len(others))
    log_likelihood = cells.likelihood(points).reshape(len(others), log_g.size)

    def log_evidence(multiple: float) -> Floats:
        return logsumexp(log_likelihood + log_prior(log_g, multiple * scale), axis=1)

    changes = np.array(list(map(log_evidence, multiples))) - log_evidence(1)
    return logsumexp(changes, axis=1) - math.log(len(others))
