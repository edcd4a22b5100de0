"""The choice of an engine. The first that accepts a design computes it.

- `ZellnerSiowFit` takes slopes that share one g. It needs only R², and a quadrature.
- `CellFit` takes crossed factors, with subjects and items. It works from the cells' means.
- `DenseFit` takes any other Gaussian model without groups. It works from the cross-products.
- `SampledFit` takes everything that a formula can state, by Markov chains and importance weights.
"""

from crossbf.engines.cells.evidence import expected_seconds
from crossbf.engines.cells.fit import CellFit
from crossbf.engines.dense import DenseFit, ZellnerSiowFit
from crossbf.engines.fit import Fit
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.design import Design
from crossbf.model.effects import MAX_FACTORS, all_terms
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.terms import NormalTerm, by_grouping, fixed_terms, has_correlations

# Past these, sampling is the quicker way.
_MOST_SECONDS, _MOST_TERMS = 2.0, 8


def fit(design: Design, sampled: Fit | None = None) -> Fit:
    """Fit a design. Where its `sampled` fit is given, a slow integral is not worth waiting for."""
    model = design.model
    if isinstance(design, CellDesign):
        return CellFit(design)
    if design.covariates:
        return ZellnerSiowFit(design)
    if sampled is None:
        return DenseFit(design)
    if design.family is not GAUSSIAN or any(isinstance(term, NormalTerm) for term in model.terms):
        return sampled
    if (cells := _as_cells(design)) and expected_seconds(
        cells, len(cells.terms) + 2
    ) <= _MOST_SECONDS:
        return CellFit(cells)
    return sampled if by_grouping(model) or len(model.terms) > _MOST_TERMS else DenseFit(design)


def _as_cells(design: Design) -> CellDesign | None:
    """Reduce a design of fully crossed factors, with at most one uncorrelated grouping."""
    model, factors, groupings = design.model, design.factors, by_grouping(design.model)
    if not len(design.variables) == len(factors) <= MAX_FACTORS or len(groupings) > 1:
        return None
    if has_correlations(model, design.width) or not set(design.labels).isdisjoint(design.variables):
        return None
    if len(fixed_terms(model)) < len(all_terms([factor.name for factor in factors])):
        return None
    subject, within = None, []
    for by, (intercept, *_) in groupings.items():
        if intercept.columns:
            return None
        levels = tuple(map(str, range(design.n_levels(by))))
        subject = Factor(str(intercept.grouping), levels, design.codes(by))
        within = [factor for factor in factors if design.varies_within(by, (factor.name,))]
    try:
        return CellDesign.of(design, tuple(within), subject)
    except InputError:  # such as a single subject in each group, which a formula may have
        return None
