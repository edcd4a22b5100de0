"""The Savage-Dickey ratio for a t-test: the effect size's prior over its posterior density at 0.

Nothing is smoothed. The prior density is the Cauchy's formula, and the posterior's is the mean
over draws of the density at 0 given g and beta_0 (Gelfand and Smith 1990).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from crossbf.inference import diagnostics
from crossbf.inference.arrays import LOG_2PI, Floats, Ints
from crossbf.inference.bounded import log_sigma_range
from crossbf.inference.priors import log_cauchy, log_sigma_prior
from crossbf.inference.quadrature import log_integrate
from crossbf.inference.records import Diagnostics
from crossbf.inference.samples import Samples

MAX_MCSE = 0.1


@dataclass(frozen=True)
class DensityRatio:
    log_bf10: float
    mcse: float
    diagnostics: Diagnostics


def density_ratio(
    samples: Samples,
    g: Floats,
    beta_0: Floats,
    sampling: Diagnostics,
    *,
    scale: float,
    side: int,
    sigma_scale: float,
) -> DensityRatio:
    """Estimate from (chain, draw) values of g and beta_0, in the units of `samples`."""
    log_terms = _log_density_at_zero(samples, g.ravel(), beta_0.ravel(), side, sigma_scale)
    terms = np.exp(log_terms - log_terms.max()).reshape(g.shape)
    log_posterior = log_terms.max() + np.log(terms.mean())
    log_prior = log_cauchy(0.0, scale) + abs(side) * np.log(2)
    mcse = float(np.sqrt(np.log1p(diagnostics.relative_variance(terms))))
    pareto_k = diagnostics.pareto_k(terms)

    problems = sampling.problems
    if mcse > MAX_MCSE or pareto_k > diagnostics.MAX_PARETO_K:
        problems += ("Zero lies so far in the posterior's tail that a few draws carry the ratio.",)
    judged = replace(sampling, pareto_k=pareto_k, problems=problems)
    return DensityRatio(float(log_prior - log_posterior), mcse, judged)


def _log_density_at_zero(
    samples: Samples, g: Floats, beta_0: Floats, side: int, sigma_scale: float
) -> Floats:
    n = samples.sizes.sum()
    deviation = samples.means - beta_0[:, None]
    precision = samples.sizes @ np.square(samples.x) + 1 / g
    # Given sigma too, the effect size is normal with this precision and mean `shift / sigma` SDs.
    shift = deviation @ (samples.sizes * samples.x) / np.sqrt(precision)
    ss_null = samples.df + np.square(deviation) @ samples.sizes
    ss_effect = np.maximum(ss_null - np.square(shift), samples.df)

    def over_sigma(ss: Floats, sign: int) -> Floats:
        def integrand(log_sigma: Floats, row: Ints) -> Floats:
            inverse = np.exp(-log_sigma)
            value = log_sigma_prior(log_sigma, sigma_scale) - n * log_sigma
            value -= 0.5 * ss[row] * np.square(inverse)
            return value + log_ndtr(sign * shift[row] * inverse) if sign else value

        return log_integrate(integrand, *log_sigma_range(n, ss, ss_null, sigma_scale), 1e-2)[0]

    return (
        0.5 * (np.log(precision) - LOG_2PI) + over_sigma(ss_null, 0) - over_sigma(ss_effect, side)
    )
