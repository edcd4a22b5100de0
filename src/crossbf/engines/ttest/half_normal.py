"""The exact value of the two-sample test with a half-normal sigma and a bounded intercept."""

import math
from collections.abc import Sequence

import numpy as np

from crossbf.engines.bounded import (
    BoundedEvidence,
    ConditionalFit,
    Nuisance,
    bounded_evidence,
    log_sigma_range,
)
from crossbf.engines.ttest.samples import Samples
from crossbf.errors import InputError
from crossbf.model.priors import log_sigma_prior
from crossbf.numerics.arrays import Floats, Ints, log_normal_mass
from crossbf.numerics.checks import interval, positive_number
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate

# The default scale of sigma's prior, in SDs of all observations together.
_DEFAULT_SIGMA_SDS = 10.0


def half_normal_nuisance(
    samples: Samples, beta_0_range: Sequence[float] | None, sigma_scale: float | None
) -> Nuisance:
    """The half-normal t-test's priors, shift from the data's units to those of `samples`."""
    pooled = np.concatenate(samples.groups)
    lower, upper = pooled.min(), pooled.max()
    if beta_0_range is not None:
        ends = np.array(interval(beta_0_range, "beta_0_range"))
        if not np.isfinite(ends).all():
            raise InputError(f"beta_0_range must be finite; got {beta_0_range!r}.")
        lower, upper = (ends - samples.centre) / samples.unit
    if sigma_scale is None:
        return Nuisance(lower, upper, _DEFAULT_SIGMA_SDS * pooled.std(ddof=1))
    return Nuisance(lower, upper, positive_number(sigma_scale, "sigma_scale") / samples.unit)


def half_normal_evidence(samples: Samples, nuisance: Nuisance, scale: float) -> BoundedEvidence:
    """The evidence in the model whose means are beta_0 +- d sigma / 2, with a half-normal sigma."""
    n, n_effective = samples.sizes.sum(), samples.n_effective
    difference = samples.t / math.sqrt(n_effective)
    grand_mean = samples.sizes @ samples.means / n
    imbalance = samples.sizes @ samples.x / n

    def given(g: Floats) -> ConditionalFit:
        inflation = 1 + n_effective * g
        effect = difference * n_effective * g / inflation
        return ConditionalFit(
            log_det=np.log1p(n * g / 4),
            residual=samples.df + samples.t**2 / inflation,
            centre=grand_mean - imbalance * effect,
            precision=n * inflation / (1 + n * g / 4),
        )

    # A tight prior on sigma or on the mean inflates the standardised effect.
    largest_difference = 1 + abs(difference) + abs(nuisance.lower) + abs(nuisance.upper)
    largest_effect = n * largest_difference / min(nuisance.sigma_scale, 1)
    return bounded_evidence(given, n, nuisance, scale, squared_effect=largest_effect**2)


def half_normal_log_likelihood(effect: Floats, samples: Samples, priors: Nuisance) -> Floats:
    """The log likelihood of each effect size, up to a constant, over all beta_0 and sigma."""
    n = samples.sizes.sum()
    grand_mean, imbalance = samples.sizes @ samples.means / n, samples.sizes @ samples.x / n
    below, above = (np.array([priors.lower, priors.upper]) - grand_mean) * math.sqrt(n)

    def integrand(log_sigma: Floats, row: Ints) -> Floats:
        inverse, shift = np.exp(-log_sigma), math.sqrt(n) * imbalance * effect[row]
        residual = samples.t * inverse - math.sqrt(samples.n_effective) * effect[row]
        return (
            log_sigma_prior(log_sigma, priors.sigma_scale)
            - (n - 1) * log_sigma
            - 0.5 * (samples.df * np.square(inverse) + np.square(residual))
            + log_normal_mass(below * inverse + shift, above * inverse + shift)
        )

    # The best sigma moves away from the sample's SD by up to the size of the effect, either way.
    largest = (samples.df + samples.t**2 + np.clip(0, below, above) ** 2) * (1 + np.square(effect))
    bounds = log_sigma_range(n, samples.df / (1 + np.square(effect)), largest, priors.sigma_scale)
    return log_integrate(integrand, *bounds, INNER_TOLERANCE)[0]
