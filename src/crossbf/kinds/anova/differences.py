"""The differences between levels that give an ANOVA's effects a direction and a size."""

from collections.abc import Sequence

import numpy as np

from crossbf.kinds.anova.estimates import Estimates
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import marginal_weights
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats
from crossbf.present import sizes
from crossbf.present.sizes import Size
from crossbf.present.wording import named_levels

# Observed means cannot show an ANCOVA's differences, so it states them for up to so many levels.
_MOST_LEVELS_ADJUSTED = 4


def differences_of(terms: Sequence[Effect], found: Estimates) -> dict[Effect, list[Size]]:
    """Estimate a main effect as each level against the first, or a 2 x 2 interaction as one change.

    Other terms have no short summary, and get none.
    """
    seen, design = found.seen, found.seen.design
    short = [term for term in terms if _is_short(term, design)]
    if not (short and seen.has_estimates):
        return {}
    # All are estimated at once, since each call solves the model anew.
    estimates = iter(found.differences(np.vstack([_weights(term, design) for term in short])))
    of_terms = {}
    for term in short:
        (first, *later), *inner = (named_levels(f.name, f.levels) for f in _factors(term, design))
        if inner:
            ((before, after),) = inner
            pairs = (after, before), (later[0], first)
            of_terms[term] = [sizes.interaction(*pairs, next(estimates), seen.data.transform)]
        else:
            of_terms[term] = [
                sizes.difference(level, first, next(estimates), seen.data.transform)
                for level in later
            ]
    return of_terms


def _factors(term: Effect, design: CellDesign) -> list[Factor]:
    return [factor for factor in design.factors if factor.name in term]


def _is_short(term: Effect, design: CellDesign) -> bool:
    most = _MOST_LEVELS_ADJUSTED if design.covariates and len(term) == 1 else 2
    return len(term) <= 2 and max(map(len, _factors(term, design))) <= most


def _weights(term: Effect, design: CellDesign) -> Floats:
    means = marginal_weights(design.factors, term)
    return means[1:] - means[0] if len(term) == 1 else np.array([[1, -1, -1, 1]]) @ means
