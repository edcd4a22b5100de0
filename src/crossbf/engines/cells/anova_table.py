"""The classical ANOVA table: sums of squares, arranged in error strata.

In a balanced design it is a sufficient statistic, from which every model's evidence follows.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from crossbf.errors import InputError
from crossbf.model.cell_design import NO_VARIANCE, CellDesign
from crossbf.model.cells import n_cells, varying_factors
from crossbf.model.effects import Effect, Effects, all_terms
from crossbf.model.priors import log_g_range
from crossbf.model.trials import means_by
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class Source:
    """A row of the ANOVA table, with the `scale` of its term's prior.

    The term adds `rows_per_cell * g` to the variance, in units of sigma squared.
    """

    ss: float
    df: float
    rows_per_cell: float
    scale: float

    def variance_with(self, log_g: Floats, variance: Floats | float = 1.0) -> Floats:
        """The source's variance with its term, where that without it is `variance`."""
        return variance + self.rows_per_cell * np.exp(log_g)

    def log_likelihood(self, precision: Floats, variance: Floats) -> Floats:
        """The log likelihood if its variance is `variance / precision`, less shared factors."""
        return -0.5 * (self.df * np.log(variance) + self.ss * precision / variance)


@dataclass(frozen=True)
class AnovaTable:
    """The `sources` of variance among `n` rows, and the strata in which they are tested.

    `strata` maps each subject term to the tested terms whose error it is. Under the key None are
    those whose error is the residual. The precision is 1 / sigma squared.
    """

    n: int
    residual_ss: float
    sources: dict[Effect, Source]
    strata: dict[Effect | None, Effects]

    def stratum_ss(self, stratum: Effect) -> float:
        """The sum of squares of a subject term together with the terms that it is the error of."""
        tested = sum(self.sources[term].ss for term in self.strata[stratum])
        return self.sources[stratum].ss + tested

    def log_residual_likelihood(self, log_precision: Floats) -> Floats:
        """The residual's log likelihood, with the power of the precision that all sources share."""
        return 0.5 * ((self.n - 1) * log_precision - np.exp(log_precision) * self.residual_ss)

    def log_precision_range(self) -> tuple[float, float]:
        """Bounds that hold all of the log precision's posterior, under any model.

        Its mode lies between n over the total and n over the residual sum of squares. Below, the
        density falls as the precision to the power (n - 1) / 2, and above it falls exponentially.
        The margins let it fall by over 37 on the log scale.
        """
        total_ss = self.residual_ss + sum(source.ss for source in self.sources.values())
        lower = math.log(self.n / total_ss) - 75 / (self.n - 1) - 2
        return lower, math.log((self.n + 100) / self.residual_ss) + 1

    def log_g_range(self, source: Source, variance: Floats) -> tuple[Floats, Floats]:
        """Bounds on a source's log g, where its term has to explain at most this variance."""
        return log_g_range(source.scale, self.n, variance / source.rows_per_cell)


def anova_table(
    design: CellDesign, means: Floats | None = None, lost_df: Floats | None = None
) -> AnovaTable:
    """The design's table. If it is unbalanced, this is that of unweighted means, and only close.

    Where subjects lack cells, `means` and `lost_df` are the results of `filled_in`.
    """
    means = design.means if means is None else means
    rows_per_cell, n_groups = design.counts.max(axis=1), design.group.max() + 1
    cell_means = means
    if design.subject is not None:
        cell_means = np.column_stack([means_by(column, design.group) for column in means.T])

    # Unequal cells are taken to have the harmonic mean of their sizes.
    typical_size = 1 / np.mean(1 / np.bincount(design.group, rows_per_cell))
    by_factor = cell_means.reshape([len(factor) for factor in design.factors])
    names, sources = [factor.name for factor in design.factors], {}
    for term in design.terms:
        axes = [names.index(name) for name in term]
        sources[term] = _source(by_factor, axes, typical_size, design.scales[term])
    if design.subject is None:
        return _checked_table(design, design.ss_within, sources, {None: design.terms})

    within = [factor.name for factor in design.within]
    by_subject = (means - cell_means[design.group]).reshape(-1, *map(len, design.within))
    residual_ss = design.ss_within
    strata: dict[Effect | None, Effects] = {None: ()}
    for varying in ((), *all_terms(within)):
        stratum = (design.subject.name, *varying)
        members = tuple(term for term in design.terms if set(term) & set(within) == set(varying))
        axes = [1 + within.index(name) for name in varying]
        scale = design.scales.get(stratum, math.nan)
        error = _source(by_subject, axes, rows_per_cell[0], scale, first_factor_axis=1)
        df = error.df * (len(by_subject) - n_groups)
        if lost_df is not None:
            of_columns = varying_factors(design.within)
            df -= lost_df[[factors == set(varying) for factors in of_columns]].sum()
        if stratum in design.subject_terms:
            sources[stratum], strata[stratum] = replace(error, df=df), members
        else:
            residual_ss += error.ss
            strata[None] += members
    return _checked_table(design, residual_ss, sources, strata)


def _source(
    means: Floats, axes: list[int], rows_each: float, scale: float, first_factor_axis: int = 0
) -> Source:
    """The source for the interaction of some `axes` of an array that has an axis a factor.

    Each of the means stands for `rows_each` rows. An axis before the factors' lists subjects, whose
    sums of squares are added up; the df are then those of one subject.
    """
    others = tuple(axis for axis in range(first_factor_axis, means.ndim) if axis not in axes)
    effect = means.mean(axis=others, keepdims=True)
    for axis in axes:
        effect = effect - effect.mean(axis=axis, keepdims=True)
    df = math.prod(means.shape[axis] - 1 for axis in axes)
    rows_per_cell = rows_each * means.size / effect.size
    return Source(rows_per_cell * float(np.square(effect).sum()), df, rows_per_cell, scale)


def _checked_table(
    design: CellDesign,
    residual_ss: float,
    sources: dict[Effect, Source],
    strata: dict[Effect | None, Effects],
) -> AnovaTable:
    """The table, unless its residual is no more than the rounding of the means would leave."""
    rounding = (
        4
        * np.finfo(float).eps
        * (abs(design.response.centre) / design.response.unit + n_cells(design.within))
    )
    if not design.ss_within and residual_ss <= design.n * rounding**2:
        raise InputError(NO_VARIANCE)
    return AnovaTable(design.n, residual_ss, sources, strata)
