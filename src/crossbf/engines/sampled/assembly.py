"""From a design's named terms to the arrays of a `System`."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from crossbf.engines.sampled.covariances import Covariance
from crossbf.engines.sampled.system import Coefficients, System
from crossbf.errors import InputError
from crossbf.model.design import Design
from crossbf.model.effects import Effect
from crossbf.model.factors import combinations_of
from crossbf.model.families import BINOMIAL
from crossbf.model.likelihoods import (
    Binomial,
    Likelihood,
    log_binomial_coefficients,
)
from crossbf.model.terms import GroupTerm, NormalTerm, by_grouping
from crossbf.numerics.arrays import Floats, Ints

# The cost of a point past which a model is refused. Chains need more points.
_MOST_SECONDS, _MOST_IN_CHAINS = 0.3, 0.05


def group_places(design: Design) -> dict[Effect, dict[GroupTerm, Ints]]:
    """For each grouping, the largest first, where its terms lie among a level's coefficients.

    Terms that are correlated lie side by side.
    """
    places = {
        by: design.places_of(
            sorted(terms, key=lambda term: -1 if term.block is None else term.block), 0
        )
        for by, terms in by_grouping(design.model).items()
    }

    def size(by: Effect) -> int:
        return design.n_levels(by) * sum(place.size for place in places[by].values())

    return {by: places[by] for by in sorted(places, key=size, reverse=True)}


def groupings(design: Design) -> list[Coefficients]:
    """Each grouping's coefficients over the design's rows, in the order of `group_places`."""
    coefficients = []
    for by, places in group_places(design).items():
        covariances = []
        for block, of_block in groupby(places, key=lambda term: term.block):
            terms = list(of_block)
            if block is None:
                covariances += [Covariance(places[t][None, :], t.prior.scale) for t in terms]
            else:
                # With the intercept last, a point holds its variance and the slopes' regressions
                # on it. The posterior of those is far closer to normal than in the other order.
                columns = np.concatenate([places[term] for term in terms])
                covariances.append(Covariance(columns[::-1, None], terms[0].prior.scale))
        columns = design.columns([term.columns for term in places])
        coefficients.append(Coefficients(columns, design.codes(by), tuple(covariances)))
    return coefficients


def assemble(design: Design) -> System:
    """The system of the design's model. It refuses one that would take too long."""
    places, first = design.places, design.n_intercepts
    columns = design.columns([term.columns for term in places])
    location, precision = np.zeros((2, first + columns.shape[1]))
    precision[:first] = design.family.link.intercept_sd**-2
    covariances = []
    for term, place in places.items():
        if isinstance(term, NormalTerm):
            location[place], precision[place] = term.prior.location, term.prior.scale**-2
        else:
            covariances.append(Covariance(place[None, :], term.prior.scale))

    by_group = groupings(design)
    response: Floats | Likelihood
    if design.family.is_bounded:
        keys = [
            *columns.T,
            *(key for grouping in by_group for key in (grouping.codes, *grouping.columns.T)),
        ]
        response, rows, intercepts = _pooled(design, combinations_of(keys, design.n))
        gaps = ((0, len(intercepts) - rows.size), (0, 0))
        columns = np.pad(columns[rows], gaps)
        by_group = [
            replace(
                grouping,
                columns=np.pad(grouping.columns[rows], gaps),
                codes=np.pad(grouping.codes[rows], gaps[0]),
            )
            for grouping in by_group
        ]
    else:
        likelihood, values = design.family.likelihood, design.response.values
        response = likelihood(values, design.response.relative_exposure) if likelihood else values
        intercepts = np.ones((design.n, 1))
    fixed = Coefficients(
        np.hstack([intercepts, columns]), np.zeros(len(columns), np.int64), tuple(covariances)
    )
    system = System(tuple(by_group), fixed, location, precision, response)
    if system.seconds_per_point() > (_MOST_IN_CHAINS if system.needs_chains else _MOST_SECONDS):
        sizes = " and ".join(f"{coefficients.size:,}" for coefficients in system.sets)
        has_slopes = any(grouping.width > 1 for grouping in by_group)
        advice = "Leave out some slopes" if has_slopes else "Leave out the levels with few rows"
        raise InputError(
            f"The model is too large: it has {design.n:,} rows, and sets of {sizes} coefficients. "
            f"{advice}, or average over the rows of a cell."
        )
    return system


def _pooled(design: Design, patterns: Ints) -> tuple[Binomial, Ints, Floats]:
    """Binomial counts for each pattern of the columns and, if ordinal, each threshold.

    It also returns a row of the design that has each count's pattern, and the intercept's or the
    thresholds' columns. The last rows of those are the gaps between thresholds.
    """
    values, trials, n_thresholds = (
        design.response.values,
        design.response.trials,
        design.n_intercepts,
    )
    rows, threshold = np.arange(design.n), np.zeros(design.n, np.int64)
    if design.family is BINOMIAL:
        successes, between, sign = values, np.zeros(0), 1
        constant = log_binomial_coefficients(successes, trials)
    else:
        category = values.astype(np.int64)
        above, below = rows[category > 0], rows[category < n_thresholds]
        rows, threshold = np.append(above, below), np.append(category[above] - 1, category[below])
        successes, trials = np.repeat([1.0, 0.0], [above.size, below.size]), np.ones(rows.size)
        between, sign = np.bincount(category)[1:-1].astype(float), -1
        constant = math.lgamma(n_thresholds + 1)  # the prior is cut to one of so many orders
    _, first, pool = np.unique(
        patterns[rows] * n_thresholds + threshold, return_index=True, return_inverse=True
    )
    each = np.eye(n_thresholds)
    return (
        Binomial(np.bincount(pool, successes), np.bincount(pool, trials), between, constant),
        rows[first],
        np.vstack([sign * each[threshold[first]], np.diff(each, axis=0)]),
    )
