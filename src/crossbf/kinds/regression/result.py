"""The result of a regression."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from crossbf import apa
from crossbf.core.result import Result, Tested
from crossbf.models.covariates import Covariates
from crossbf.models.linear.comparison import model_table
from crossbf.models.linear.terms import NULL_NAME, model_name, quoted
from crossbf.models.regression import ModelPrior, Subsets
from crossbf.numerics.arrays import saturating_exp
from crossbf.present import sizes, tables, wording
from crossbf.present.report import Table
from crossbf.present.tables import TextTable
from crossbf.records import error_in_words, format_bf, probability_error

_MODELS_WRITTEN = 1024
# A predictor with a colon in its name is in backticks, so none can be called this.
_ANY = "overall: any predictor"
_INCLUSION = (
    "Each inclusion BF compares all models that have the predictor with all that lack it, so it "
    "asks what the predictor adds to the others."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class RegressionResult(Result):
    """The evidence for each predictor, with tables of `effects`, `coefficients` and `models`.

    `log_bf10` is the full model's against the null, which has only the `held` predictors.
    """

    subsets: Subsets
    predictors: Covariates
    response: str
    unit: float
    methods: list[str]

    def predictors_of(self, subset: int) -> list[str]:
        """List the predictors in a subset, whose number has a bit for each."""
        return [name for place, name in enumerate(self.predictors.names) if subset >> place & 1]

    def _name_of(self, subset: int) -> str:
        return model_name(tuple((name,) for name in self.predictors_of(subset)))

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a subset of the predictors, the best first."""
        names = [""]
        for name in map(quoted, self.predictors.names):
            names += [f"{others} + {name}" if others else name for others in names]
        names[0] = NULL_NAME
        return self._table([names[model] for model in self.subsets.possible], slice(None))

    @cached_property
    def best_models(self) -> pd.DataFrame:
        """The first rows of `models`, without naming the rest, which can be a million."""
        possible = self.subsets.possible
        best = np.argsort(-self.subsets.log_posterior[possible], kind="stable")[:_MODELS_WRITTEN]
        # Under some priors, the model with most evidence is not among the most probable.
        best = pd.unique(np.append(best, self.subsets.evidence[0][possible].argmax()))
        return self._table(list(map(self._name_of, possible[best])), best)

    def _table(self, names: list[str], rows: Any) -> pd.DataFrame:
        """Tabulate these `rows` of the possible models, the most probable first."""
        subsets, possible = self.subsets, self.subsets.possible
        value, error = (own[possible] for own in subsets.evidence)
        log_posterior = subsets.log_posterior[possible]
        probability = np.exp(log_posterior)
        table = model_table(names, value, error, rows).assign(
            against=self.against,
            probability=probability[rows],
            error_probability=probability_error(probability, error)[rows],
            r_squared=1 - subsets.unexplained[possible][rows],
        )
        return table.iloc[np.argsort(-log_posterior[rows], kind="stable")].reset_index(drop=True)

    @property
    def held(self) -> list[str]:
        """The predictors that every model holds."""
        return self.predictors_of(self.subsets.prior.null)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each predictor that is not held. All models here are matched models."""
        value, error = self.subsets.log_inclusion, 2 * self.subsets.evidence[1].max()
        table = pd.DataFrame({"effect": self.predictors.names})
        for over in ("inclusion", "matched"):
            table[f"log_bf_{over}"], table[f"error_{over}"] = value, error
        return table.assign(probability=expit(value))[np.isfinite(value)].reset_index(drop=True)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each slope in the data's units, averaged over models: it is 0 in those that lack it."""
        values = self.subsets.slopes() * self.unit / self.predictors.units[:, None]
        table = pd.DataFrame(values, columns=["mean", "median", "lower", "upper"])
        table.insert(0, "effect", self.predictors.names)
        return table

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Each slope in the data's units, averaged over the models that hold its predictor."""
        values = self.subsets.slopes_if_included() * self.unit / self.predictors.units[:, None]
        table = pd.DataFrame(values, columns=["median", "lower", "upper"])
        table.insert(0, "effect", self.predictors.names)
        return table

    @property
    def log_bf_any(self) -> float:
        """The log Bayes factor of all other models together, against the null."""
        return self.subsets.log_bf_any

    @property
    def _beyond(self) -> str:
        return f" beyond {apa.joined(self.held)}" if self.held else ""

    @property
    def tested(self) -> list[Tested]:
        each = [
            Tested(
                quoted(row.effect),
                f"{row.effect} as a predictor{self._beyond}",
                row.log_bf_inclusion,
                row.error_inclusion,
            )
            for row in self.effects.itertuples()
        ]
        if len(each) == 1:
            return each
        claim, error = (
            f"a link with at least one predictor{self._beyond}",
            self.effects["error_inclusion"].max(),
        )
        return [Tested(_ANY, claim, self.log_bf_any, error), *each]

    @property
    def findings(self) -> list[str]:
        return [
            f"{wording.sentence(wording.evidence_about(test.log_bf10, test.claim))}: "
            f"{'inclusion BF' if place else 'BF'} = {wording.either_way(test.log_bf10)}"
            for place, test in enumerate(self.tested)
        ]

    @property
    def basis(self) -> str | None:
        return _INCLUSION if self.subsets.p > 1 else None

    @property
    def facts(self) -> dict[str, str]:
        facts = {"Prior": self.prior}
        if self.subsets.prior != ModelPrior():
            facts["Models"] = self._prior_over_models
        return facts | {"Error": error_in_words(self.effects["error_matched"].max())}

    @property
    def tables(self) -> list[Table]:
        return [
            Table("slopes", "Each slope, if it is not 0.", lambda: self.slopes, self._show_slopes),
            Table("coefficients", "Slopes, averaged over all models.", lambda: self.coefficients),
            Table("effects", "Each predictor's inclusion factor.", lambda: self.effects),
            Table(
                "models",
                "The best models.",
                lambda: self.best_models,
                lambda: [tables.model_table(self.best_models, self.subsets.possible.size)],
            ),
        ]

    def _show_slopes(self) -> list[TextTable]:
        inclusion = self.subsets.log_inclusion
        columns = {
            "Predictor": self.predictors.names,
            "Inclusion BF": [format_bf(own) if own < math.inf else "held" for own in inclusion],
            "Probability": [
                tables.probability(expit(own)) if own < math.inf else "1" for own in inclusion
            ],
            **tables.intervals_by_row(self.slopes, "b"),
        }
        title = "Evidence for each predictor, and its slope in the models that hold it"
        return [tables.text_table(title, columns)]

    @property
    def _prior_over_models(self) -> str:
        """Word which models there were, and how likely each was beforehand."""
        held, varied = "", "the predictors"
        if self.held:
            held, varied = f"Every model held {apa.joined(self.held)}. ", "the other predictors"
        if self.subsets.possible.size == 2:
            return held.strip()
        subsets = f"{self.subsets.possible.size:,} subsets of {varied}"
        if self.subsets.prior.family == "uniform":
            return f"{held}All {subsets} were equally likely beforehand."
        return f"{held}The {subsets} had a beta-binomial(1, 1) prior."

    def passage(self) -> apa.Passage:
        cited = "Rouder & Morey, 2012"
        best = next(self.best_models.itertuples())
        method = [
            f"We ran a Bayesian linear regression (N = {self.subsets.n:,}) of {self.response} on "
            f"{apa.joined(self.predictors.names)}, with a {self.prior} ({cited}).",
            *self.methods,
            *wording.left_out(self.n_dropped),
        ]
        if has_subsets := self.subsets.p > 1:
            method += [
                self._prior_over_models,
                "Each predictor's Bayes factor compares all models that have it with all that lack "
                "it, and its slope b is averaged over the models that have it.",
            ]
        transform = self.analysis.data.transform if self.analysis else None
        slopes = {
            quoted(row.effect): ", "
            + sizes.with_ratio("b", (row.median, row.lower, row.upper), transform)
            for row in self.slopes.itertuples()
        }
        results = [
            f"There was {wording.evidence_about(test.log_bf10, test.claim)}, "
            f"{apa.factor(test.log_bf10)}{slopes.get(test.effect, '')}."
            for test in self.tested
        ]
        fit = apa.number(1 - self.subsets.unexplained[-1], bounded=True)
        results.append(f"{'With all predictors, ' if has_subsets else ''}R² was {fit}.")
        if has_subsets:
            held = best.model.split(" + ")
            what = "no predictor" if best.model == NULL_NAME else apa.joined(held)
            alone = " alone" if len(held) == 1 and best.model != NULL_NAME else ""
            results.append(
                f"The most probable model had {what}{alone}, with a posterior probability of "
                f"{apa.number(best.probability, best.probability, bounded=True)}."
            )
        return apa.Passage(
            method, [" ".join(results)], self.remarks, self.effects["error_matched"].max(), [cited]
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row a predictor, with its inclusion factor and its slope."""
        table = self.effects.drop(columns=["log_bf_matched", "error_matched"])
        table.insert(1, "bf_inclusion", saturating_exp(table["log_bf_inclusion"]))
        return table.merge(self.coefficients, how="right")

    def values(self) -> dict[str, Any]:
        return super().values() | {"log_bf_any": self.log_bf_any}
