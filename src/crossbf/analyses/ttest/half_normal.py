"""The two-sample test with a half-normal sigma and a bounded intercept."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crossbf.analyses.ttest.analysis import TTest
from crossbf.analyses.ttest.observations import SampleRows
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.analyses.ttest.result import TTestResult
from crossbf.engines.bounded import Nuisance
from crossbf.engines.ttest import half_normal
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.samples import Samples, TStatistic


class HalfNormal(TTest):
    """A t-test whose sigma and intercept have proper priors, as savage_dickey_t_test has them."""

    def __init__(
        self,
        options: TTestOptions,
        observations: SampleRows,
        beta_0_range: Sequence[float] | None,
        sigma_scale: float | None,
    ) -> None:
        self.beta_0_range, self.sigma_scale = beta_0_range, sigma_scale
        super().__init__(options, observations)

    def nuisance_of(self, samples: Samples) -> Nuisance:
        return half_normal.half_normal_nuisance(samples, self.beta_0_range, self.sigma_scale)

    def test(
        self, samples: Samples, prior: Hypotheses, /, robust: TStatistic | None = None, **given: Any
    ) -> TTestResult:
        priors, centre, unit = self.nuisance_of(samples), samples.centre, samples.unit
        evidence = half_normal.half_normal_evidence(samples, priors, prior.scale)
        likelihood = partial(half_normal.half_normal_log_likelihood, samples=samples, priors=priors)
        text = (
            f"{prior}; half-normal prior on sigma, scale {unit * priors.sigma_scale:.4g}; "
            f"intercept uniform from {centre + unit * priors.lower:.4g} "
            f"to {centre + unit * priors.upper:.4g}"
        )
        changed: dict[str, Any] = {
            "log_bf10": evidence.log_bf10,
            "error": evidence.error,
            "prior": text,
            "has_usual_nuisance_priors": False,
        }
        return super().test(samples, prior, **given | changed, log_likelihood=likelihood)
