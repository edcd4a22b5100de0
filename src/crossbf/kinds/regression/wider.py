"""A regression under the wider model. Each term is tested against the full model without it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from crossbf import apa
from crossbf.core.plots import posterior_plot
from crossbf.core.result import Tested
from crossbf.core.wider import WiderAnalysis, robust
from crossbf.errors import InputError
from crossbf.kinds.regression.moderation_result import ModerationResult
from crossbf.kinds.regression.observations import Observed
from crossbf.models.linear.comparison import ModelEvidence
from crossbf.models.linear.terms import tested_models
from crossbf.models.regression import ModelPrior
from crossbf.models.specification import Comparison, term_comparison
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Floats
from crossbf.present import figures, wording
from crossbf.present.report import Plot
from crossbf.records import inconclusive

_MAX_PREDICTORS_IN_SUBSETS = 10
_NO_SUBSETS = (
    "The wider model tests each predictor with all the others held, so no prior over subsets of "
    "them plays a part."
)
_OVERALL = "overall: all predictors"


@dataclass(frozen=True, repr=False, kw_only=True)
class WiderRegressionResult(ModerationResult):
    """The evidence for each term under the wider model, with its slope in `coefficients`.

    Without interactions, `models`, `effects` and `log_bf_any` are computed on first use.
    """

    analysis: "WiderRegression"

    @property
    def _overall(self) -> list[Tested]:
        """The test of several predictors together, since each can stand in for the others."""
        seen = self.analysis.classical
        beyond = f", beyond {apa.joined(seen.held)}" if seen.held else ""
        overall = Tested(_OVERALL, f"the predictors together{beyond}", self.log_bf10, self.error)
        return [overall] if len(seen.terms) == len(seen.names) > 1 else []

    @property
    def tested(self) -> list[Tested]:
        return [*self._overall, *self.by_term]

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each slope under the full model, in the data's units."""
        table = super().coefficients
        table.insert(1, "mean", self.analysis.in_data_units(self.analysis.draws.mean(axis=1)))
        return table

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a subset of the predictors, the best first."""
        return self.analysis.subsets.model_table()

    @property
    def best_models(self) -> pd.DataFrame:
        """All of `models`, which are never too many to list."""
        return self.models

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each predictor's inclusion factor, over all subsets."""
        table = self.analysis.subsets.effect_table
        return table.assign(probability=expit(table["log_bf_inclusion"]))

    @property
    def log_bf_any(self) -> float:
        """The log Bayes factor of all other subsets, equally likely, against the null."""
        null, *others = self.analysis.subsets.log_evidence
        return float(logsumexp(others) - math.log(len(others)) - null)

    def passage(self) -> apa.Passage:
        own = self.analysis.with_method(super().passage())
        overall = [
            f"There was {wording.evidence_about(test.log_bf10, test.claim)}, "
            f"{apa.factor(test.log_bf10)}."
            for test in self._overall
        ]
        return replace(own, results=[" ".join([*overall, *own.results])])


class WiderRegression(WiderAnalysis):
    """The predictors and their products, with errors that may have heavy tails or follow them."""

    classical: Observed

    @cached_property
    def headline(self) -> Comparison:
        return robust(self.classical.term_by_term)

    @property
    def tests(self) -> list[Comparison]:
        full = self.headline.model
        if len(full.terms) == 1:
            return [self.headline]
        return [term_comparison(full, term) for term in full.terms]

    @cached_property
    def subsets(self) -> ModelEvidence:
        """The evidence for every subset of the predictors."""
        terms = self.classical.terms
        if self.classical.model_prior != ModelPrior():
            raise InputError(f"{_NO_SUBSETS} Each term's own test is in tests.")
        if len(terms) > min(len(self.classical.names), _MAX_PREDICTORS_IN_SUBSETS):
            raise InputError(
                f"The wider model compares subsets of up to {_MAX_PREDICTORS_IN_SUBSETS} "
                "predictors, without interactions. Each term's own test is in tests."
            )
        models = [own for size in range(len(terms) + 1) for own in combinations(terms, size)]
        return self.model.comparison(models, self.priors_of(self.headline.model))

    @cached_property
    def draws(self) -> Floats:
        """The standardised slopes under the full model: (term, draw)."""
        return np.array([self.posterior.slope(term) for term in self.classical.terms])

    def in_data_units(self, slopes: Floats) -> Floats:
        """Rescale standardised slopes, which have a row a term."""
        return (slopes.T * self.classical.unit / self.classical.units).T

    def _standard_slopes(self) -> Floats:
        return np.quantile(self.draws, MEDIAN_AND_INTERVAL, axis=1).T

    @cached_property
    def result(self) -> WiderRegressionResult:
        seen, priors = self.classical, self.priors_of(self.headline.model)
        evidence = self.model.comparison(tested_models(seen.terms), priors)
        log_bf10, error = self.log_bf(self.headline)
        log_bfs = (log_bf for log_bf, _ in evidence.term_tests().values())
        on_subsets = [] if seen.model_prior == ModelPrior() else [_NO_SUBSETS]
        return WiderRegressionResult(
            log_bf10=log_bf10,
            error=error,
            model=self.headline.model.name,
            against=seen.null_name,
            prior=f"Cauchy priors on standardised slopes, scale {seen.scale:.3g}",
            n_used=seen.cases.n_used,
            n_dropped=seen.cases.n_dropped,
            evidence=evidence,
            estimate=lambda: self.in_data_units(self._standard_slopes()),
            response=seen.response,
            n=seen.n,
            **self.shared_fields([*seen.remarks, *on_subsets, *inconclusive(*log_bfs)]),
        )

    @property
    def counted(self) -> str:
        return self.classical.counted

    def plots(self) -> list[Plot]:
        seen = self.classical

        def slopes() -> Any:
            names, title = seen.columns.names, "under the full model"
            return figures.slopes(names, self._standard_slopes(), seen.response, title)

        return [*seen.data_plots(), *self.curves().plots(), posterior_plot(slopes)]
