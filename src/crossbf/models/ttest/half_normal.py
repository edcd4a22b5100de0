"""The exact value of the two-sample test with a half-normal sigma and a bounded intercept."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.kinds.ttest.result import Hypotheses, TTestResult
from crossbf.models.bounded import (
    BoundedEvidence,
    GivenG,
    Nuisance,
    bounded_evidence,
    log_sigma_range,
)
from crossbf.models.priors import log_sigma_prior
from crossbf.models.ttest.samples import Samples
from crossbf.numerics.arrays import Floats, Ints, log_normal_mass
from crossbf.numerics.checks import interval, positive_number
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate
from crossbf.records import inconclusive

_DEFAULT_SIGMA_SDS = 10.0


def half_normal_nuisance(samples: Samples, beta_0_range: Any, sigma_scale: Any) -> Nuisance:
    """The half-normal t-test's priors, moved from the data's units to those of `samples`."""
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
    """The two-sample model whose means are beta_0 +- d sigma / 2, with a half-normal sigma."""
    n, n_effective = samples.sizes.sum(), samples.n_effective
    difference = samples.t / math.sqrt(n_effective)
    grand_mean = samples.sizes @ samples.means / n
    imbalance = samples.sizes @ samples.x / n

    def given(g: Floats) -> GivenG:
        inflation = 1 + n_effective * g
        effect = difference * n_effective * g / inflation
        return GivenG(
            log_det=np.log1p(n * g / 4),
            residual=samples.df + samples.t**2 / inflation,
            centre=grand_mean - imbalance * effect,
            precision=n * inflation / (1 + n * g / 4),
        )

    # A tight prior on sigma or on the mean inflates the standardised effect.
    reach = 1 + abs(difference) + abs(nuisance.lower) + abs(nuisance.upper)
    return bounded_evidence(
        given, n, nuisance, scale, (n * reach / min(nuisance.sigma_scale, 1)) ** 2
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class HalfNormalResult(TTestResult):
    samples: Samples
    nuisance: Nuisance

    @property
    def prior(self) -> str:
        centre, unit, priors = self.samples.centre, self.samples.unit, self.nuisance
        return (
            f"{super().prior}; half-normal prior on sigma, scale {unit * priors.sigma_scale:.4g}; "
            f"intercept uniform from {centre + unit * priors.lower:.4g} "
            f"to {centre + unit * priors.upper:.4g}"
        )

    def log_likelihood(self, effect: Floats) -> Floats:
        samples, priors, n = self.samples, self.nuisance, self.n_used
        grand_mean, imbalance = samples.sizes @ samples.means / n, samples.sizes @ samples.x / n
        below, above = (np.array([priors.lower, priors.upper]) - grand_mean) * math.sqrt(n)

        def integrand(log_sigma: Floats, row: Ints) -> Floats:
            inverse, moved = np.exp(-log_sigma), math.sqrt(n) * imbalance * effect[row]
            miss = self.t * inverse - math.sqrt(self.n_effective) * effect[row]
            return (
                log_sigma_prior(log_sigma, priors.sigma_scale)
                - (n - 1) * log_sigma
                - 0.5 * (self.df * np.square(inverse) + np.square(miss))
                + log_normal_mass(below * inverse + moved, above * inverse + moved)
            )

        largest = (self.df + self.t**2 + np.clip(0, below, above) ** 2) * (1 + np.square(effect))
        bounds = log_sigma_range(n, self.df / (1 + np.square(effect)), largest, priors.sigma_scale)
        return log_integrate(integrand, *bounds, INNER_TOLERANCE)[0]


def half_normal_ttest(
    samples: Samples, nuisance: Nuisance, hypotheses: Hypotheses, effect: str
) -> HalfNormalResult:
    evidence = half_normal_evidence(samples, nuisance, hypotheses.scale)
    model, against = hypotheses.describe(f"the mean of {effect}")
    return HalfNormalResult(
        log_bf10=evidence.log_bf10,
        error=evidence.error,
        model=model,
        against=against,
        hypotheses=hypotheses,
        effect=f"the mean of {effect}",
        t=samples.t,
        df=samples.df,
        n_effective=samples.n_effective,
        n=tuple(group.size for group in samples.groups),
        means=samples.observed_means,
        n_dropped=samples.n_dropped,
        remarks=(*samples.remarks, *inconclusive(evidence.log_bf10)),
        samples=samples,
        nuisance=nuisance,
    )
