"""The test of two levels of a factor, with their difference from the same rows and model."""

import math
from collections.abc import Sequence

import numpy as np

from crossbf.engines.cells.evidence import log_evidence
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Fit
from crossbf.engines.ttest import jzs
from crossbf.errors import InputError
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import marginal_weights
from crossbf.model.contrasts import at_cells
from crossbf.model.covariates import NEGLIGIBLE, centred_in
from crossbf.model.effects import Effect, without
from crossbf.model.factors import Factor
from crossbf.model.priors import Region
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats, Value
from crossbf.numerics.checks import is_rounding_noise


def term_test(design: CellDesign, term: Effect) -> Value:
    """The log Bayes factor of the full model against itself without one term, and its error."""
    (reduced, full), errors = log_evidence(design, [without(design.terms, term), design.terms])
    return float(full - reduced), math.hypot(*errors)


def _contrast(factors: Sequence[Factor], factor: Factor, levels: tuple[str, str]) -> Floats:
    """The weights of the factors' cells in one level's marginal mean minus the other's."""
    means = marginal_weights(factors, [factor.name])
    first, second = map(factor.levels.index, levels)
    return means[first] - means[second]


def difference(fit: Fit, name: str, levels: tuple[str, str]) -> EffectSize:
    """Estimate one level's marginal mean minus the other's, with its 95% interval."""
    (factor,) = (factor for factor in fit.design.factors if factor.name == name)
    weights = _contrast(fit.design.factors, factor, levels) @ at_cells(fit.design)
    return EffectSize(*fit.effects(weights[None])[0])


def takes_paired_test(design: CellDesign, factor: Factor) -> bool:
    """Whether the subjects' differences between two levels of the factor are all that matters.

    Items, and covariates that change within a subject, do not cancel in those differences.
    """
    if design.subject is None or design.item or all(other is not factor for other in design.within):
        return False
    if design.covariates is None:
        return True
    within_subjects = centred_in(design.covariates.standard, design.subject.codes)
    return bool(within_subjects.var() < NEGLIGIBLE)


def paired_scale(design: CellDesign, factor: str) -> float:
    """An ANOVA's scale h is a t-test's h√2. The differences are of cell means, not of trials."""
    return math.sqrt(2) * design.scales[(factor,)] / design.model.unit


def paired_test(
    design: CellDesign, factor: Factor, levels: tuple[str, str]
) -> tuple[Value, EffectSize]:
    """The paired t-test and the difference in complete data, averaged over other within factors.

    Each group of subjects has a mean difference of its own, and the test is of their plain
    average, as a main effect's is. So groups that change in opposite ways do not pose as one.
    """
    differences, groups = design.means @ _contrast(design.within, factor, levels), design.group
    sizes = np.bincount(groups)
    df = differences.size - sizes.size
    group_means = means_by(differences, groups)
    sd = math.sqrt(np.square(differences - group_means[groups]).sum() / df)
    if is_rounding_noise(design.response.unit * sd, design.response.observed):
        raise InputError("The subjects' differences are constant, so no effect size is defined.")

    n_effective = sizes.size**2 / (1 / sizes).sum()
    t = group_means.mean() / sd * math.sqrt(n_effective)
    scale = paired_scale(design, factor.name)
    statistics = np.array([t]), np.array([n_effective]), np.array([df])
    (log_bf10,), (error,) = jzs.log_evidence(*statistics, scale, (Region(),))
    in_sds = jzs.mean_quantiles(t, n_effective, df, scale)
    return (log_bf10, error), EffectSize(*design.response.unit * sd * in_sds)
