"""The wider priors of a formula's estimates, where levels differ far more than their noise."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import fdtri

from crossbf.model.covariates import NEGLIGIBLE
from crossbf.model.design import Design
from crossbf.model.effects import Effect
from crossbf.model.families import GAUSSIAN
from crossbf.model.priors import SPREAD_CONFIDENCE, scale_for_estimates
from crossbf.model.terms import SpreadTerm, by_grouping, fixed_terms, group_terms
from crossbf.numerics.arrays import Bools, Floats


def for_estimates(design: Design) -> Design:
    """A design of default priors, with wider ones where levels differ far more than their noise."""
    spreads = _spreads_of_terms(design)
    scales = {
        term: scale_for_estimates(term.prior.scale, design.model.unit, spreads.get(term.columns, 0))
        for term in fixed_terms(design.model)
    }
    return design.with_prior_scales(scales)


def _spreads_of_terms(design: Design) -> dict[Effect, float]:
    """For each fixed term, the largest SD by which a grouping's levels differ in it.

    The spread of time x diet is that of the slope of time, since a chick has only one diet.
    """
    if design.family is not GAUSSIAN or not group_terms(design.model):
        return {}
    residuals = design.fixed_residuals()
    widest = design.with_terms([*design.model.terms, *design.omitted_slopes()])
    by_effect: dict[Effect, float] = {}
    for by, terms in by_grouping(widest.model).items():
        of_all = [term.columns for term in terms if not isinstance(term, SpreadTerm)]
        spreads = _spreads(design, by, of_all, residuals)
        varying = {name for name in design.variables if design.varies_within(by, (name,))}
        for effect in design.fixed_effects:
            spread = spreads.get(frozenset(varying.intersection(effect)), 0)
            by_effect[effect] = max(spread, by_effect.get(effect, 0))
    return by_effect


def _spreads(
    design: Design, by: Effect, effects: Sequence[Effect], residuals: Floats
) -> dict[frozenset[str], float]:
    """Each effect's SD between a grouping's levels, by the moments of their own regressions.

    Least squares give the same value in any order of the rows, which a sample would not.
    """
    grams = design.grams(by, np.column_stack([design.columns(effects), residuals]))
    owners = np.repeat(range(len(effects)), list(map(design.width, effects)))
    left, rank = _partial_out(grams, owners >= 0)
    ss_noise, df_noise = left[-1], design.n - rank
    if ss_noise <= NEGLIGIBLE * design.n:
        return {}
    spreads = {}
    for place, effect in enumerate(effects):
        left, smaller_rank = _partial_out(grams, owners != place)
        if df := rank - smaller_rank:
            ratio = (left[-1] - ss_noise) / (ss_noise / df_noise)
            beyond_noise = max(0, ratio - df * fdtri(df, df_noise, SPREAD_CONFIDENCE))
            spreads[frozenset(effect)] = math.sqrt(beyond_noise / left[:-1][owners == place].sum())
    return spreads


def _partial_out(grams: Floats, held: Bools) -> tuple[Floats, int]:
    """Each column's sum of squares after every level's regression on some, and the df spent."""
    places = np.flatnonzero(held)
    crossed = grams[:, places]
    solved = np.linalg.pinv(crossed[:, :, places], NEGLIGIBLE, hermitian=True) @ crossed
    left = np.einsum("lcc->c", grams) - np.einsum("lhc,lhc->c", crossed, solved)
    return left, round(np.einsum("lhh->", solved[:, :, places]))
