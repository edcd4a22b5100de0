"""The default priors: a Cauchy on standardised effects, written as a mixture of normals over g."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from crossbf.errors import InputError
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints

# The named scales, and each kind of effect's default, are those of R's BayesFactor.
TTEST_SCALES = {"medium": math.sqrt(2) / 2, "wide": 1.0, "ultrawide": math.sqrt(2)}
ANOVA_SCALES = {"medium": 0.5, "wide": math.sqrt(2) / 2, "ultrawide": 1.0}
SLOPE_SCALES = {"medium": math.sqrt(2) / 4, "wide": 0.5, "ultrawide": math.sqrt(2) / 2}
EFFECT_SCALES = {"fixed": 0.5, "random": 1.0}
Alternative = Literal["two-sided", "greater", "less"]
# What a user gives as `scale`: a number or a name, one of those for each term, or nothing.
TermScales = float | str | Mapping[str, float | str] | None
# The default priors suit estimates where people differ by up to this many times their noise.
_USUAL_SPREAD = 1.5
_ESTIMATES_SCALE = 2.0
# People's SD counts only by as much as the data show with this probability.
SPREAD_CONFIDENCE = 0.9
_SCALE_LIMITS = (1e-6, 1e6)
# The margins of log g's range. At either of them, the log posterior has fallen by over 30.
_MARGIN_BELOW, _MARGIN_ABOVE = 7, 36


def resolve_scale(scale: object, named: dict[str, float], argument: str = "scale") -> float:
    """Turn a named or numeric prior scale into a number."""
    if isinstance(scale, str) and scale in named:
        return named[scale]
    low, high = _SCALE_LIMITS
    if isinstance(scale, Real) and not isinstance(scale, bool) and low <= float(scale) <= high:
        return float(scale)
    names = f", or one of {', '.join(named)}" if named else ""
    raise InputError(
        f"{argument} must be a positive number from {low:g} to {high:g}{names}; got {scale!r}."
    )


def log_prior(log_g: Floats, scale: ArrayLike) -> Floats:
    """The log prior density of log g, where g ~ InvGamma(1/2, scale^2 / 2)."""
    log_ratio = 2 * np.log(scale) - log_g
    return 0.5 * (log_ratio - np.exp(log_ratio) - LOG_2PI)


def log_bf_given_g(
    inflation: Floats, ratio: Floats | float, df: Floats | float, size: Floats | Ints | int
) -> Floats:
    """The log Bayes factor, given their g, of `size` effects that share it against none.

    `inflation` is g times their sample size. `ratio` is their sum of squares over the residual's,
    and `df` is the degrees of freedom of both together. All arguments broadcast.
    """
    gain = np.log1p(ratio * inflation / (1 + inflation + ratio))
    return 0.5 * (df * gain - size * np.log1p(inflation))


def log_g_range(scale: float, n: ArrayLike, squared_effect: ArrayLike) -> tuple[Floats, Floats]:
    """Bounds that hold all of log g's posterior, given n rows and a standardised effect's square.

    To the left the prior falls as exp(-1/g). Right of both the prior's scale and the observed
    effect, prior times likelihood falls at least as 1/g.
    """
    lower = np.minimum(2 * np.log(scale), -np.log(n)) - _MARGIN_BELOW
    return lower, np.log(scale**2 + 1 + np.asarray(squared_effect)) + _MARGIN_ABOVE


# What M1 says that an effect is, for each side.
CLAIMS = {0: "nonzero", 1: "positive", -1: "negative"}


@dataclass(frozen=True)
class Region:
    """An interval of standardised effect sizes."""

    lower: float = -math.inf
    upper: float = math.inf

    @classmethod
    def of(cls, alternative: str) -> "Region":
        """The effect sizes that an alternative allows."""
        return cls.on_side({"greater": 1, "less": -1}.get(alternative, 0))

    @classmethod
    def on_side(cls, side: int) -> "Region":
        """The positive effects for +1, the negative ones for -1, and all of them for 0."""
        return cls(0.0 if side > 0 else -math.inf, 0.0 if side < 0 else math.inf)

    @property
    def side(self) -> int:
        """+1 for all positive effects, -1 for all negative ones, and otherwise 0."""
        return {(0.0, math.inf): 1, (-math.inf, 0.0): -1}.get((self.lower, self.upper), 0)

    @property
    def finite_ends(self) -> list[float]:
        """Those of its two ends that are finite."""
        return [end for end in (self.lower, self.upper) if math.isfinite(end)]


def log_cauchy_mass(regions: Sequence[Region], scale: Floats | float) -> Floats:
    """The log mass of some regions, under a Cauchy around zero of each scale."""
    angles = []
    for region in regions:
        if math.isinf(region.lower) or math.isinf(region.upper):
            angles.append(np.arctan2(scale, max(region.lower, -region.upper)))
        else:  # as one angle, so that a narrow region of a wide prior keeps its digits
            width = scale * (region.upper - region.lower)
            angles.append(np.arctan2(width, np.square(scale) + region.lower * region.upper))
    return np.log(np.sum(angles, axis=0) / math.pi)


def log_cauchy(effect: ArrayLike, scale: float) -> Floats:
    """The log density of a Cauchy distribution that is centred on zero."""
    return -np.log(np.pi * scale) - np.log1p(np.square(np.divide(effect, scale)))


def log_sigma_prior(log_sigma: Floats, half_normal_scale: float) -> Floats:
    """The log prior density of log sigma: half-normal in sigma, or flat for an infinite scale."""
    if math.isinf(half_normal_scale):
        return np.zeros_like(log_sigma)
    log_ratio = log_sigma - math.log(half_normal_scale)
    return log_ratio - 0.5 * np.exp(2 * log_ratio) + 0.5 * math.log(2 / math.pi)


def scale_for_estimates(scale: float, unit: float, spread: float) -> float:
    """Widen a test's scale until the prior hardly pulls on an effect of the people's own size.

    `unit` is the noise of one person's mean, and `spread` the SD by which people differ in the
    effect.
    """
    excess = math.sqrt(max(0, spread**2 - (_USUAL_SPREAD * unit) ** 2))
    return math.hypot(scale, _ESTIMATES_SCALE * excess)
