"""The result of a test of a correlation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from crossbf import apa
from crossbf.analyses.keys.correlation_prior import prior_in_words
from crossbf.engines.correlation import Correlation, log_stretched_beta
from crossbf.engines.effect_size import EffectPosterior
from crossbf.model.priors import CLAIMS
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import Floats
from crossbf.report import figures, wording
from crossbf.report.sizes import Size, UpToOne
from crossbf.results.one_effect import OneEffect

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CITED = "Ly et al., 2016"
_RHO = "\u03c1"


@dataclass(frozen=True, repr=False, kw_only=True)
class CorrelationResult(OneEffect):
    """The evidence for a correlation. `effect_size` estimates rho, and the counts are of pairs.

    `r` and `n` describe all the pairs. The Bayes factor is that of `sample`, and the estimate that
    of `estimated`. With robust errors, those have an effective size.
    """

    r: float
    n: int
    scale: float
    side: int
    sample: Correlation
    estimated: Correlation
    statistics = ("r", "n")

    @cached_property
    def posterior(self) -> EffectPosterior:
        return self.estimated.posterior(self.scale)

    @cached_property
    def log_bf_other_side(self) -> float:
        if self.side == 0 or self.log_bf10 >= 0:
            return -math.inf
        return self.sample.log_bf10(self.scale, -self.side)[0]

    @property
    def sizes(self) -> list[Size]:
        return [UpToOne(_RHO, *self.effect_size)]

    @property
    def facts(self) -> dict[str, str]:
        return super().facts | {"Rho": f"{self.effect_size}; r = {self.r:.4g}, n = {self.n:,}"}

    def passage(self) -> apa.Passage:
        name = "Spearman" if self._is_of_ranks else "Pearson"
        method = [
            f"We ran a {'one-sided ' * abs(self.side)}Bayesian test of {name}'s correlation "
            f"(N = {self.n:,}), with a {self.prior} ({_CITED}).",
            *self._on_the_rows,
        ]
        estimate = apa.estimate(_RHO, self.effect_size, bounded=True)
        results = [
            f"There was {self.evidence}, {apa.factor(self.log_bf10)}, "
            f"r = {apa.number(self.sample.r, bounded=True)}{self.aside(0)}.",
            wording.unrestricted(f"the estimated correlation was {estimate}", self.side),
        ]
        observed = wording.describe_groups(self.measured) if self.measured else []
        passage = apa.Passage(
            method, [" ".join(results)], self.notes, self.error, [_CITED], observed=observed
        )
        return self.with_guard(passage)

    def posterior_figure(self) -> "Figure":
        def log_density(rho: Floats) -> Floats:
            inside = log_stretched_beta(np.arctanh(np.clip(rho, -0.999, 0.999)), self.scale)
            return np.where(np.abs(rho) < 1, inside, -np.inf)

        ratio = None if self.side or self.estimated.n != self.sample.n else self.log_bf10
        label = wording.sentence(self.effect)
        figure = figures.prior_and_posterior(self.posterior, log_density, label, ratio)
        figure.axes[0].set_xlim(*np.clip(figure.axes[0].get_xlim(), -1, 1))
        return figure


def make_result(
    sample: Correlation, prior: Prior, effect: str, r: float, n: int, **of_data: Any
) -> CorrelationResult:
    """Test a sample's correlation. `of_data` has the result's fields that only data can fill."""
    log_bf10, error = sample.log_bf10(prior.scale, prior.side)
    return CorrelationResult(
        log_bf10=log_bf10,
        error=error,
        model=f"{effect} is {CLAIMS[prior.side]}",
        against=f"{effect} is 0",
        effect=effect,
        claims=(CLAIMS[prior.side], "0"),
        prior=prior_in_words(prior.scale),
        n_used=n,
        r=r,
        n=n,
        sample=sample,
        estimated=sample,
        scale=prior.scale,
        side=prior.side,
        **of_data,
    ).with_advice()
