"""Whether a stratum's errors have unequal spreads or heavy tails, and whether those are safe.

Heavy tails have two traps. They estimate the centre of the bulk, which under skew is not the mean.
And they shrink onto a value that most subjects share, as at a ceiling.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from crossbf.models.covariates import NEGLIGIBLE
from crossbf.models.wider.ratios import LOG_THRESHOLD, log_mean
from crossbf.models.wider.residuals import Residuals
from crossbf.models.wider.reweighting import (
    Fit,
    fit_from_each,
    log_kernel,
    spread_information,
    spread_step,
)
from crossbf.numerics.arrays import LOG_2PI, Bools, Floats, Ints

_STRAY_VARIANCES = np.square([[4.0], [16.0], [64.0]])  # of a stray row's shift, in the errors'
_SHRUNK_VARIANCES = np.array([[1.0], [0.6]])  # at which the screen tries heavy tails
_REMOTE_LEVERAGE = 0.2
_SKEW_MARGIN = 1.0  # by which outliers must beat skew, on the log scale
_WILD_SDS = 4
_ROUNDING = 1e-13  # of a standardised response
# Shares of the subjects who repeat the commonest value. Past half, that value is the typical one.
_MOSTLY_TIED, _MOSTLY_TIED_IN_A_GROUP = 0.5, 0.6


class Against(NamedTuple):
    """The log Bayes factors against equal spreads and normal tails, where those can be dropped."""

    spreads: float | None
    tails: float | None


class Shape:
    """The shape of one stratum's errors."""

    def __init__(self, residuals: Residuals) -> None:
        self.residuals, self.scores, self.width = residuals, residuals.scores, residuals.width
        self.z = self.scores.spread_columns

    @cached_property
    def against(self) -> Against:
        """From a screen, or from new fits where the screen leans against either assumption."""
        spreads, tails = self._screen_spreads() if self.z.size else None, self._screen_tails()
        return self._fitted() if max(spreads or 0, tails) > 0 else Against(spreads, tails)

    # The screen leaves the means and slopes where least squares put them.

    def _screen_tails(self) -> float:
        distances, width = self.residuals.distances, self.width
        heavy = log_kernel(distances / _SHRUNK_VARIANCES, width, heavy_tails=True)
        heavy -= width / 2 * np.log(_SHRUNK_VARIANCES)
        gain = (heavy - log_kernel(distances, width, heavy_tails=False)) @ self.residuals.freedom
        return log_mean([gain.max(), self._log_bf_stray_row])

    def _screen_spreads(self) -> float:
        distances, freedom = self.residuals.distances, self.residuals.freedom
        z, width = self.z, self.width
        information = spread_information(z, freedom, width, heavy_tails=False)
        step_matrix, slopes, scaled = np.linalg.inv(information), np.zeros(z.shape[1]), distances
        for _ in range(3):
            step = spread_step(scaled, slopes, z, freedom, width, step_matrix)
            slopes += step
            scaled = distances * np.exp(z @ (-2 * slopes))
            if step @ information @ step < 2:  # a further step would add next to nothing
                break
        shrinkage = math.log((scaled @ freedom) / (distances @ freedom))
        gain = -width * (freedom.sum() / 2 * shrinkage + freedom @ z @ slopes)
        return float(gain - (slopes @ slopes + np.linalg.slogdet(information)[1]) / 2)

    @cached_property
    def _by_stray_row(self) -> Floats:
        """For each row, the log of its prior chance to be the one stray, times its Bayes factor.

        The chance grows with leverage, since a wrong predictor makes a row both remote and stray.
        """
        own = self.residuals
        inflation = 1 + _STRAY_VARIANCES * own.freedom
        df = own.df if own.free_covariance else own.df * self.width
        explained = np.minimum(own.distances / df, 1) * (1 - 1 / inflation)
        by_size = -0.5 * (df * np.log1p(-explained) + self.width * np.log(inflation))
        chance = np.square(own.leverage) / (own.leverage @ own.leverage * len(by_size))
        top = by_size.max(axis=0)
        return top + np.log(np.exp(by_size - top).sum(axis=0) * chance)

    @cached_property
    def _log_bf_stray_row(self) -> float:
        top = self._by_stray_row.max()
        return float(top + math.log(np.exp(self._by_stray_row - top).sum()))

    @cached_property
    def remote_strays(self) -> Ints:
        """The stray rows whose predictors or covariates also lie far from all others.

        Such a row can bend a line toward itself, or pose as a trend in the spread.
        """
        is_remote = self.residuals.leverage > _REMOTE_LEVERAGE
        (rows,) = np.nonzero(is_remote & (self._by_stray_row > LOG_THRESHOLD))
        return rows if self.scores.measured.size and self.residuals.df > rows.size + 2 else rows[:0]

    # The fits

    def _fit(self, heavy_tails: bool, spreads: bool) -> tuple[Fit, float]:
        """The fit, and Laplace's approximation of its log evidence."""
        own, z = self.residuals, self.z if spreads else self.z[:, :0]
        start = np.ones((1, self.scores.n))
        (fit,) = fit_from_each(
            start, own.values, own.basis, z, heavy_tails, own.free_covariance, own.freedom
        )
        information = spread_information(z, own.freedom, self.width, heavy_tails)
        return fit, fit.log_likelihood - 0.5 * np.linalg.slogdet(information)[1]

    @cached_property
    def _log_normal(self) -> float:
        return self._fit(heavy_tails=False, spreads=False)[1]

    @cached_property
    def _heavy(self) -> tuple[Fit, float]:
        return self._fit(heavy_tails=True, spreads=False)

    @cached_property
    def _widest(self) -> tuple[Fit, float]:
        return self._fit(heavy_tails=True, spreads=True) if self.takes_spreads else self._heavy

    def _fitted(self) -> Against:
        """The likelier failure is weighed against the classical model, and the other given it."""
        normal = self._log_normal
        spread = self._fit(heavy_tails=False, spreads=True)[1] if self.takes_spreads else -math.inf
        spreads = spread - normal if self.takes_spreads else None
        if self.is_mostly_tied:
            return Against(spreads, None)
        heavy = log_mean([self._heavy[1], normal + self._log_bf_stray_row])
        tails, both = heavy - normal, self._widest[1]
        if spread > heavy:
            tails = np.logaddexp(heavy, both) - spread
        elif self.takes_spreads:
            spreads = np.logaddexp(spread, both) - max(heavy, normal)
        if self.remote_strays.size:
            tails = self._by_stray_row[self.remote_strays].max(initial=tails)
            spreads = self._spreads_without(self.remote_strays)
        return Against(spreads, min(tails, self._log_bf_outliers_over_skew))

    def _spreads_without(self, rows: Ints) -> float | None:
        kept = np.isin(np.arange(self.scores.n), rows, invert=True)
        rest = Residuals(self.scores.of_subjects(kept), self.residuals.stratum.of_subjects(kept))
        return Shape(rest).against.spreads if rest.can_be_fitted else None

    @property
    def far_subjects(self) -> list[int]:
        """The remote strays, and those beyond where normal errors put anyone in 1 study of 20."""
        distances = self._widest[0].distances
        n_far = (distances > chdtri(self.width, 0.05 / distances.size)).sum()
        return [*self.remote_strays, *np.argsort(-distances, kind="stable")[:n_far]]

    # Ties

    @cached_property
    def _ties(self) -> tuple[Floats, Floats]:
        """For each group: how many subjects repeat its commonest scores, and how many could."""
        groups = self.scores.groups
        # A generic combination of the scores is equal only where all of them are.
        keys = self.residuals.stratum.scores @ np.sqrt(np.arange(self.width) + math.pi)
        order = np.lexsort([keys, groups])
        is_new = np.diff(keys[order]) > NEGLIGIBLE * math.sqrt(self.residuals.variance)
        runs = np.append(0, (is_new | (np.diff(groups[order]) > 0)).cumsum())
        commonest = np.zeros(groups.max() + 1)
        np.maximum.at(commonest, groups[order], np.bincount(runs)[runs])
        return commonest - 1, np.bincount(groups).astype(float) - 1

    @property
    def _tied_groups(self) -> Bools:
        repeats, possible = self._ties
        return repeats > _MOSTLY_TIED_IN_A_GROUP * possible

    @cached_property
    def takes_spreads(self) -> bool:
        """Whether the spreads may differ: only the larger groups may be mostly tied, none wholly.

        A small group at a ceiling may have little spread by chance, and would then seem certain.
        """
        repeats, possible = self._ties
        is_safe = (possible > possible.mean()) & (repeats < possible)
        return bool(self.z.size and is_safe[self._tied_groups].all())

    @property
    def _has_tied_score(self) -> bool:
        """Whether most subjects share their value in one cell, or their difference between two."""
        if self.width == 1 or not self.residuals.free_covariance:
            return False
        stratum = self.residuals.stratum
        cells = stratum.scores @ stratum.contrasts.T
        first, second = np.triu_indices(cells.shape[1], 1)
        ordered = np.sort(np.hstack([cells, cells[:, first] - cells[:, second]]), axis=0)
        ordered = ordered[:, np.ptp(ordered, axis=0) > NEGLIGIBLE]
        run = math.ceil(_MOSTLY_TIED * (len(ordered) - 1))
        return bool((ordered[run:] - ordered[:-run] < _ROUNDING).any())

    @cached_property
    def is_mostly_tied(self) -> bool:
        """Whether heavy tails would shrink onto tied values, in all groups or in one by itself."""
        repeats, possible = self._ties
        if repeats.sum() > _MOSTLY_TIED * possible.sum() or self._has_tied_score:
            return True
        has_own_spread = self._tied_groups.any() and self.takes_spreads
        return bool(has_own_spread or not self._heavy[0].settled)

    # Skew

    @property
    def takes_heavy_tails(self) -> bool:
        """Whether they fall into neither trap."""
        if self.is_mostly_tied:
            return False
        # Where the errors are normal, skew can win only as a stand-in for that.
        handicap = max(self._log_normal - self._heavy[1], 0)
        return self._log_bf_outliers_over_skew + _SKEW_MARGIN + handicap > 0

    @cached_property
    def _log_bf_outliers_over_skew(self) -> float:
        """For a symmetric bulk with outliers, against a shifted lognormal distribution.

        Skew matters only where the mean itself is tested. The scores are judged in the direction in
        which the mean differs from the bulk's centre.
        """
        if not self.residuals.stratum.tests_a_mean:
            return math.inf
        fit = self._widest[0]
        log_sds = self.z[:, : fit.spread_slopes.size] @ fit.spread_slopes
        errors = fit.residuals * np.exp(-log_sds)[:, None]
        direction = np.linalg.solve(fit.covariance, errors.mean(axis=0) + NEGLIGIBLE**2)
        values = errors @ direction / math.sqrt(direction @ fit.covariance @ direction)
        return _log_evidence_of_outliers(values) - _log_evidence_of_skew(values) - _SKEW_MARGIN


def _log_evidence_of_outliers(values: Floats) -> float:
    """Roughly, of standardised values: normal ones with a few wild ones, or else t ones."""
    is_wild = np.abs(values) > _WILD_SDS
    bulk, wild = values[~is_wild], np.abs(values[is_wild])
    # A wild value has either sign, and a log size that is spread evenly over a length of 3.
    of_wild = -(np.log(6 * wild * values.size / max(wild.size, 1)) + 1).sum()
    of_bulk = -bulk.size / 2 * (math.log(bulk.var() + NEGLIGIBLE) + LOG_2PI + 1)
    return max(of_bulk + of_wild, float(log_kernel(np.square(values), 1, heavy_tails=True).sum()))


def _log_evidence_of_skew(values: Floats) -> float:
    """Roughly, of standardised values under a lognormal distribution with either tail long."""
    gaps = np.geomspace(0.05, 3, 8)[:, None]  # from the distribution's edge to the nearest value
    logs = np.log(np.vstack([values - values.min() + gaps, values.max() - values + gaps]))
    return log_mean(-values.size / 2 * (np.log(logs.var(axis=1)) + LOG_2PI + 1) - logs.sum(axis=1))
