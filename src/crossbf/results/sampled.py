"""The result of a comparison that has no exact value, and so rests on Stan's draws."""

import math
from dataclasses import dataclass, replace
from typing import Any

from crossbf import __version__, apa
from crossbf.records import MarginalLikelihood, Tested, error_in_words, log_bayes_factor
from crossbf.report import wording
from crossbf.report.report import Report
from crossbf.results.result import Result

_PRIORS = "the priors that the models state"


@dataclass(frozen=True, repr=False, kw_only=True)
class SampledResult(Result):
    """A Bayes factor with a Monte Carlo error. If it is not `reliable`, `note` says why.

    `sampling` has the sentences on how the draws were made, and `checks` those on any calibration.
    """

    prior: str = _PRIORS
    n_used: int | None = None
    sampling: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()

    @property
    def how_estimated(self) -> str:
        """The sentence on the method."""
        return (
            "Marginal likelihoods were estimated by bridge sampling (Gronau et al., 2017; Meng & "
            f"Wong, 1996), with {self.prior}."
        )

    @property
    def is_reportable(self) -> bool:
        """Whether the value may be quoted."""
        return self.reliable

    @property
    def tested(self) -> list[Tested]:
        return [Tested(self.model, self.model, self.log_bf10, self.error)]

    @property
    def findings(self) -> list[str]:
        if not self.is_reportable:
            return ["Unreliable: do not report this value"]
        return super().findings

    @property
    def clauses(self) -> list[str]:
        return [self._evidence]

    def overview(self) -> list[list[str]]:
        return super().overview() if self.is_reportable and not self.basis else []

    @property
    def _evidence(self) -> str:
        return wording.evidence_for(self.log_bf10, self.model, self.against)

    @property
    def _results(self) -> str:
        return (
            f"There was {self._evidence}, {apa.factor(self.log_bf10)}, with a Monte Carlo error "
            f"of {error_in_words(self.error)}."
        )

    def passage(self) -> apa.Passage:
        software = f"Bayes factors were computed with crossbf {__version__}."
        method = [self.how_estimated, *self.sampling, *self.remarks, *self.checks, software]
        cited = [work for work in apa.REFERENCES if work in " ".join(method)]
        return apa.PlainPassage(method, [self._results], (), self.error, cited)

    def summary(self, **follow_ups: Any) -> str:
        """Return the method and the result in words, for a paper."""
        if not self.is_reportable:
            return f"This estimate is unreliable, and should not be reported. {self.note}"
        return super().summary(**follow_ups)

    @property
    def report(self) -> Report:
        report = super().report
        if self.is_reportable:
            return report
        factors = None if math.isnan(self.log_bf10) else report.factors
        remarks = [self.note] if self.note else self.remarks
        return replace(report, factors=factors, remarks=remarks, passage=None)


def bayes_factor(m1: MarginalLikelihood, m0: MarginalLikelihood) -> SampledResult:
    """Compare two models, from independent estimates of their marginal likelihoods.

    Parameters
    ----------
    m1, m0
        From `marginal_likelihood` or `bridge_sampler`. The evidence is for `m1` against `m0`.

    Returns
    -------
    SampledResult
        The evidence for `m1` in `bf10`, with its Monte Carlo `error`.

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 1000, 1))
    >>> m1 = crossbf.bridge_sampler(2 * draws, lambda x: -0.5 * (x / 2) ** 2, rng=1)
    >>> m0 = crossbf.bridge_sampler(draws, lambda x: -0.5 * x**2, rng=2)
    >>> round(crossbf.bayes_factor(m1, m0).bf10, 1)
    2.0
    """
    log_bf10, error = log_bayes_factor(m1, m0)
    if m1.model == m0.model:
        m1, m0 = replace(m1, model="M1"), replace(m0, model="M0")
    return SampledResult(
        log_bf10=log_bf10,
        error=error,
        model=m1.model,
        against=m0.model,
        reliable=m1.reliable and m0.reliable,
        note=" ".join(f"{name}: {m.note}" for name, m in (("M1", m1), ("M0", m0)) if m.note),
        remarks=tuple(dict.fromkeys([*m1.remarks, *m0.remarks])),
        sampling=tuple(
            f"For {model.model}, they came from {model.chains} chains of {model.draws:,} draws, "
            f"with an R-hat of at most {model.rhat:.3f} and an effective size of at least "
            f"{model.ess:,.0f}."
            for model in (m1, m0)
            if model.chains
        ),
    )
