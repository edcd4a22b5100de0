"""What a t statistic says about the effect size: its likelihood, posterior and Bayes factor.

The Bayes factor is that of Jeffreys, Zellner and Siow (JZS), with a Cauchy prior on the effect.
Throughout, `n` is the effective sample size and `df` the degrees of freedom of t.

References
----------
Rouder, Speckman, Sun, Morey and Iverson (2009). Psychonomic Bulletin & Review 16, 225-237.
Morey and Rouder (2011). Psychological Methods 16, 406-419.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax, stdtr

from crossbf.engines.effect_size import EffectPosterior
from crossbf.engines.equivalence import given_g
from crossbf.engines.ttest.noncentral import log_beyond_peak
from crossbf.model.priors import Region, log_bf_given_g, log_cauchy_mass, log_g_range, log_prior
from crossbf.numerics.arrays import LOG_2PI, Floats, Ints, log_normal_mass
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate

# A posterior's grid has this many points for each of its centres, and reaches so many standard
# errors past them.
_POINTS_A_CENTRE, _GRID_MARGIN = 601, 12
# The multiples of the observed effect among which the likelihood's peak is sought. It becomes a
# centre if it lies over so many standard errors away.
_SCANNED_MULTIPLES, _DISTANT_PEAK = np.geomspace(1e-3, 1e4, 800), 3
# Fine enough for the trapezoid rule on a smooth posterior whose SD is at least about 1.
_LOG_G_STEP = 0.2
# A t tail below this is too near underflow to keep its digits.
_SMALLEST_TAIL = 1e-280
# From this shape, two terms of Stirling's series are exact to a double's precision.
_STIRLING_SHAPE = 200
# Above this t, a difference between t and its expectation has too few digits left.
_HUGE_T = 1e6


def log_evidence(
    t: Floats, n: Floats, df: Floats, scale: float, regions: tuple[Region, ...]
) -> tuple[Floats, Floats]:
    """The log Bayes factor of an effect within `regions` against no effect, and its error.

    The three arrays, and both results, have shape (tests,).
    """
    ratio = np.square(t) / df

    def integrand(log_g: Floats, row: Ints) -> Floats:
        inflation = n[row] * np.exp(log_g)
        value = log_prior(log_g, scale) + log_bf_given_g(inflation, ratio[row], df[row] + 1, 1)
        if regions == (Region(),):
            return value
        masses = [_log_mass(region, t[row], n[row], df[row], inflation) for region in regions]
        return value + np.logaddexp.reduce(masses)

    farthest = max((abs(end) for region in regions for end in region.finite_ends), default=0.0)
    value, error = log_integrate(integrand, *log_g_range(scale, n, np.square(t) / n + farthest**2))
    return value - log_cauchy_mass(regions, scale), error


def mean_quantiles(t: float, n: float, df: int, scale: float) -> Floats:
    """The posterior median and 95% interval of the mean itself, in the sample's SDs.

    Given g the mean is Student t, so its posterior is a mixture of those.
    """
    lowest, highest = map(float, log_g_range(scale, n, t**2 / n))
    given = given_g(np.arange(lowest, highest, _LOG_G_STEP), t / np.sqrt(n), n, df, df, scale)
    return given.quantiles(softmax(given.log_density), df + 1)


def _log_mass(region: Region, t: Floats, n: Floats, df: Floats, inflation: Floats) -> Floats:
    """The log posterior probability of a region given g. A small one is never a difference."""
    shrinkage = inflation / (1 + inflation)
    shift = t * np.sqrt(shrinkage * (df + 1) / (df + np.square(t) / (1 + inflation)))
    mass = stdtr(df + 1, region.side * shift) if region.side else np.zeros_like(t)
    log_mass = np.log(np.maximum(mass, _SMALLEST_TAIL))
    # A sign's probability is a t tail. Where that underflows, and for other regions, integrate.
    if (rest := mass < _SMALLEST_TAIL).any():
        per_effect = np.sqrt(n / shrinkage)[rest]
        log_mass[rest] = _log_mass_over_sigma(region, shift[rest], per_effect, (df[rest] + 1) / 2)
    return log_mass


def _log_mass_over_sigma(
    region: Region, shift: Floats, per_effect: Floats, shape: Floats
) -> Floats:
    """Average the region's normal mass over the precision, which is Gamma(shape) with mean one.

    At a precision of one, the effect times `per_effect` is normal with mean `shift` and SD 1.
    """

    def integrand(log_precision: Floats, row: Ints) -> Floats:
        centre = shift[row] * np.exp(log_precision / 2)
        return shape[row] * (log_precision - np.expm1(log_precision)) + log_normal_mass(
            region.lower * per_effect[row] - centre, region.upper * per_effect[row] - centre
        )

    # A region far from the estimate moves the precision's peak down or up. The margins beyond that
    # let the gamma density fall by about 40 on the log scale.
    farthest = max(map(abs, region.finite_ends)) * per_effect
    lower = -np.log1p(np.square(shift) / shape) - 40 / shape - 2
    upper = np.log(2 + (40 + np.square(farthest)) / shape) + 1
    value, _ = log_integrate(integrand, lower, upper, INNER_TOLERANCE)
    return value + _log_gamma_height(shape)


def _log_gamma_height(shape: Floats) -> Floats:
    """shape log(shape) - shape - log Gamma(shape), by Stirling's series where the terms cancel."""
    series = 0.5 * (np.log(shape) - LOG_2PI) - 1 / (12 * shape) + 1 / (360 * shape**3)
    return np.where(shape > _STIRLING_SHAPE, series, shape * (np.log(shape) - 1) - gammaln(shape))


def log_likelihood(
    effect: Floats, t: Floats | float, n: Floats | float, df: Floats | float
) -> Floats:
    """The log likelihood of each effect size, with sigma integrated out, up to a constant.

    `t`, `n` and `df` are numbers, or arrays of the same shape as `effect`.
    """
    df = np.broadcast_to(df, effect.shape)
    expected, power = np.sqrt(n) * effect, df + 1
    # The integrand peaks where the sample's SD over sigma is `ratio`, the root of a quadratic.
    # There the standardised mean is `observed`, and lies `residual` above its expectation.
    ratio = np.sqrt(power / (df + t**2)) * np.exp(
        np.arcsinh(expected * t / (2 * np.sqrt(power * (df + t**2))))
    )
    observed = t * ratio
    residual = observed - expected
    # For a huge t that difference cancels, and the condition for the maximum gives it instead.
    huge = np.abs(observed) > _HUGE_T
    residual[huge] = (power - df * np.square(ratio))[huge] / observed[huge]

    within = df * np.square(ratio)
    at_peak = power * np.log(ratio) - 0.5 * (within + np.square(residual))
    return at_peak + log_beyond_peak(within + np.square(observed), df)


def observed_effect(t: Any, n: Any, df: Any) -> tuple[Any, Any]:
    """Cohen's d for a t statistic, and its approximate standard error."""
    return t / np.sqrt(n), np.sqrt((1 + np.square(t) / (2 * df)) / n)


def tabulate_posterior(
    log_likelihood: Callable[[Floats], Floats],
    seen: tuple[float, float],
    log_prior: Callable[[Floats], Floats],
    peaks: Sequence[tuple[float, float]],
) -> EffectPosterior:
    """Tabulate an effect size's posterior, on a grid that is fine wherever it may have mass.

    `seen` is the observed effect with its standard error, and `peaks` has the place and the width
    of each peak of the prior.
    """
    observed, standard_error = seen
    centres = [seen, *((place, min(width, standard_error)) for place, width in peaks)]
    places, widths = np.transpose([seen, *peaks])
    if any(place != 0 for place, _ in peaks):
        # An informed prior and the likelihood may meet between their peaks.
        centres.append((np.average(places, weights=widths**-2), widths.min()))
    half_range = np.ptp(places) + _GRID_MARGIN * standard_error
    # A tight prior on sigma can carry the likelihood's peak far from the observed effect.
    scanned = observed * _SCANNED_MULTIPLES
    most_likely = scanned[log_likelihood(scanned).argmax()]
    if abs(most_likely - observed) > _DISTANT_PEAK * standard_error:
        centres.append((most_likely, standard_error))
        half_range += abs(most_likely)
    even = np.linspace(-1, 1, _POINTS_A_CENTRE)
    grid = np.unique(
        [place + width * np.sinh(even * np.arcsinh(half_range / width)) for place, width in centres]
    )
    return EffectPosterior.on_grid(grid, lambda at: log_likelihood(at) + log_prior(at))
