"""The evidence that a chance of success differs from a given value.

Under M1 the log odds are shifted from the null's by an amount with a logistic prior. At a scale of
1 and a null of one half, that is the uniform prior on the chance.

References
----------
Morey and Rouder's R package BayesFactor, whose manual states this model for `proportionBF`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from crossbf.engines.effect_size import EffectPosterior
from crossbf.engines.peak import tabulate_peak
from crossbf.numerics.arrays import Floats, Ints
from crossbf.numerics.signed import log_integrate_side, log_prior_share

SCALES = {"medium": 0.5, "wide": math.sqrt(2) / 2, "ultrawide": 1.0}
# Both the prior, in units of its scale, and the likelihood are negligible this far out.
_TAIL = 40.0


def log_prior(shift: ArrayLike, scale: float) -> Floats:
    """The logistic density of the shift in log odds."""
    distance = np.abs(shift) / scale
    return -distance - 2 * np.log1p(np.exp(-distance)) - math.log(scale)


def prior_in_words(scale: float) -> str:
    """The prior under M1, as a result names it."""
    return f"logistic prior on the log odds, centred on the null value, scale {scale:.3g}"


def claims_about(null: float, side: int) -> tuple[str, str]:
    """What M1 and M0 say that the chance is."""
    relation = {0: "different from", 1: "above", -1: "below"}[side]
    return f"{relation} {null:g}", f"equal to {null:g}"


def _log_gain(shift: Floats, chance: float) -> Floats:
    """log(p / chance), where p's log odds are `shift` above those of `chance`."""
    # log1p keeps the digits of a tiny shift, which a billion trials multiply.
    near = np.log1p((1 - chance) * np.expm1(-np.clip(shift, -1, 1)))
    far = np.logaddexp(math.log(chance), math.log1p(-chance) - shift)
    return -np.where(np.abs(shift) < 1, near, far)


@dataclass(frozen=True)
class Proportions:
    """The successes in `n` trials, each of shape (data sets,), and their chance under the null."""

    successes: Floats
    n: Floats
    null: float

    def log_likelihood(self, shift: Floats, row: Ints | int) -> Floats:
        """The log likelihood of each shift in log odds, less that of the null."""
        successes, failures = self.successes[row], (self.n - self.successes)[row]
        return successes * _log_gain(shift, self.null) + failures * _log_gain(-shift, 1 - self.null)

    def log_bf10(self, scale: float, side: int) -> tuple[Floats, Floats]:
        """Log Bayes factors and errors, for a shift of that sign, or of either if `side` is 0."""
        value, error = log_integrate_side(
            lambda shift, row: self.log_likelihood(shift, row) + log_prior(shift, scale),
            side,
            width=np.minimum(scale, 1 / np.sqrt(self.n)),
            reach=self._reach(scale),
        )
        return value - log_prior_share(side), error

    def _reach(self, scale: float) -> Floats:
        return abs(logit(self.null)) + np.log(self.n) + _TAIL * max(scale, 1)

    def chance(self, shift: ArrayLike) -> Floats:
        """The chance of success at that shift in log odds."""
        return expit(logit(self.null) + np.asarray(shift))

    def posterior(self, scale: float) -> EffectPosterior:
        """The posterior of the first data set's shift in log odds, under the two-sided prior."""
        return tabulate_peak(
            lambda shift: self.log_likelihood(shift, 0) + log_prior(shift, scale),
            self._reach(scale)[0],
        )
