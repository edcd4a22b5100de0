"""A correlation under the wider model: the regression of one column on the other."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossbf import apa
from crossbf.core.wider import WiderAnalysis
from crossbf.kinds.correlation.analysis import Pairs
from crossbf.kinds.correlation.result import CorrelationResult
from crossbf.models.effect_size import EffectPosterior
from crossbf.models.priors import Region
from crossbf.models.specification import Model, Prior
from crossbf.models.wider.evidence import Priors
from crossbf.present.report import Plot


@dataclass(frozen=True, repr=False, kw_only=True)
class WiderCorrelationResult(CorrelationResult):
    """A correlation's result under the wider model. `r` remains Pearson's, of all the pairs."""

    analysis: "WiderPairs"

    @cached_property
    def posterior(self) -> EffectPosterior:
        from crossbf.models.wider.posterior import tabulated

        slope = self.analysis.posterior.effect_size(self.analysis.term)
        return tabulated(slope / np.hypot(1, slope))

    @cached_property
    def log_bf_other_side(self) -> float:
        if self.side == 0 or self.log_bf10 >= 0:
            return -math.inf
        other = Region.of("less" if self.side > 0 else "greater")
        priors = {self.analysis.term: _on_slope(Prior(self.scale, (other,)))}
        return self.analysis.model.log_bf(priors, {})[0]

    @property
    def facts(self) -> dict[str, str]:
        return super().facts | {"Rho": f"{self.effect_size}; n = {self.n:,}"}

    @property
    def _statistic_for_paper(self) -> str:
        return ""

    def passage(self) -> apa.Passage:
        return self.analysis.with_method(super().passage())


def _on_slope(prior: Prior) -> Prior:
    """Restate rho's stretched beta prior for the standardised slope, rho / sqrt(1 - rho^2)."""
    df = 2 / prior.scale
    return Prior(1 / math.sqrt(df), prior.regions, df=df)


class WiderPairs(WiderAnalysis):
    """Two columns, of which one is regressed on the other. `term` names the predictor."""

    classical: Pairs

    @property
    def term(self) -> tuple[str, ...]:
        term = self.model.scores.strata[0].columns[-1].term
        assert term is not None
        return term

    def priors_of(self, model: Model) -> Priors:
        return {self.term: _on_slope(model.terms[0].prior)} if model.terms else {}

    @property
    def method(self) -> str:
        (response,) = (label for label in self.classical.labels if (label,) != self.term)
        regression = f"a regression of {response} on {self.term[0]}"
        return f"{super().method} The correlation was that of {regression}."

    @cached_property
    def result(self) -> WiderCorrelationResult:
        fields = self.restated([*self.data.methods, *self.data.remarks])
        return WiderCorrelationResult(**fields).with_advice()

    @property
    def counted(self) -> str:
        return self.classical.counted

    def plots(self) -> list[Plot]:
        return [self.classical.scatter_plot(), *self.curves().plots()]
