"""Whether the studies' true effects follow a moderator.

The mean and the other moderators' coefficients have flat priors, which all models share. Given the
heterogeneity and the tested term's g, the coefficients are integrated in closed form.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossbf.engines.meta_analysis import (
    MetaAnalysis,
    ModelAverage,
    Pooling,
    log_heterogeneity_prior,
)
from crossbf.model.priors import log_g_range, log_prior
from crossbf.numerics.arrays import Floats, Ints, log_average
from crossbf.numerics.mixtures import t_mixture_quantiles
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate

_GRID_POINTS, _NORMAL_DF = 2000, 10**9


@dataclass(frozen=True)
class MetaRegression:
    """The first meta-analysis of `meta`, with `columns` (study, column) whose first is all ones."""

    meta: MetaAnalysis
    columns: Floats
    pooling: Pooling

    def _whitened(self, sd: Floats, order: Ints) -> tuple[Floats, Floats]:
        """For each SD, sum the log weights, and reduce columns and effects to a triangle."""
        studies = self.meta.studies
        spreads = np.hypot(studies.errors[0], sd[:, None])
        both = np.column_stack([self.columns[:, order], studies.effects[0]])
        return -np.log(spreads).sum(axis=1), np.linalg.qr(both / spreads[..., None], mode="r")

    def _log_evidence(self, sd: Floats, tested: Ints, scale: float) -> Floats:
        """Return each SD's log likelihood, without the tested columns and with them."""
        held = np.setdiff1d(np.arange(self.columns.shape[1]), tested)
        log_weights, root = self._whitened(sd, np.append(held, tested))
        left = root[:, held.size :, held.size :]
        log_flat = np.log(np.abs(np.diagonal(root, 0, 1, 2)[:, : held.size])).sum(axis=1)
        without = log_weights - log_flat - np.square(left[..., -1]).sum(axis=1) / 2
        directions, heights, _ = np.linalg.svd(left[:, :-1, :-1])
        precision, squares = heights**2, np.einsum("pij,pi->pj", directions, left[:, :-1, -1]) ** 2

        def integrand(log_g: Floats, i: Ints) -> Floats:
            gain = np.exp(log_g)[:, None] * precision[i]
            each = squares[i] * gain / (1 + gain) - np.log1p(gain)
            return each.sum(axis=1) / 2 + log_prior(log_g, scale)

        ends = log_g_range(scale, precision.max(axis=1), (squares / precision).sum(axis=1))
        log_bf, _ = log_integrate(integrand, *ends, INNER_TOLERANCE)
        return np.column_stack([without, without + log_bf])

    def log_bf(self, tested: Ints, scale: float) -> tuple[float, float]:
        """Test some columns, whose coefficients share a Cauchy prior of this scale."""

        def integrand(log_sd: Floats, _: Ints) -> Floats:
            prior = log_heterogeneity_prior(log_sd, self.meta.heterogeneity_scale)
            return self._log_evidence(np.exp(log_sd), tested, scale) + prior[:, None]

        fixed: ModelAverage = self._log_evidence(np.zeros(1), tested, scale), np.zeros((1, 2))
        random = log_integrate(integrand, *self._log_sd_range, INNER_TOLERANCE)
        each = {"fixed": fixed, "random": random, "averaged": log_average(fixed, random)}
        ((without, with_them),), errors = each[self.pooling]
        return float(with_them - without), float(errors.sum())

    @cached_property
    def _log_sd_range(self) -> tuple[float, float]:
        lower, upper = self.meta.log_sd_range(np.zeros(1, dtype=int))
        return lower, upper[0] + 25 / (len(self.columns) - self.columns.shape[1] + 1)

    def quantiles(self, functions: Floats) -> Floats:
        """Estimate linear `functions` of the coefficients, under flat priors on all of them."""
        log_sd, step = np.linspace(*self._log_sd_range, _GRID_POINTS, retstep=True)
        log_mass = log_heterogeneity_prior(log_sd, self.meta.heterogeneity_scale) + np.log(step)
        sd, log_mass = np.append(0, np.exp(log_sd)), np.append(0, log_mass)
        kept = {"fixed": slice(1), "random": slice(1, None), "averaged": slice(None)}[self.pooling]
        log_weights, root = self._whitened(sd[kept], np.arange(self.columns.shape[1]))
        diagonal = np.abs(np.diagonal(root, 0, 1, 2))
        log_mass = log_mass[kept] + log_weights - np.log(diagonal[:, :-1]).sum(axis=1)
        log_mass -= np.square(diagonal[:, -1]) / 2
        mass = np.exp(log_mass - log_mass.max())
        loadings = functions @ np.linalg.inv(root[:, :-1, :-1])
        centres = np.einsum("pfj,pj->pf", loadings, root[:, :-1, -1])
        scales = np.linalg.norm(loadings, axis=2)
        return t_mixture_quantiles(centres, scales, mass / mass.sum(), _NORMAL_DF)
