"""The result of a regression without interactions, which also has JASP's tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from crossbf import apa
from crossbf.analyses.regression.result import RegressionResult
from crossbf.engines.effect_size import INTERVAL, EffectSize
from crossbf.engines.model_comparison import model_table
from crossbf.engines.subsets import ModelPrior, Subsets
from crossbf.model.covariates import Covariates
from crossbf.model.effects import NULL_NAME, model_name, quoted
from crossbf.numerics.arrays import Floats, Ints
from crossbf.records import format_bf, probability_error
from crossbf.report import tables
from crossbf.report.report import Table
from crossbf.report.sizes import Size, UpToOne, observed
from crossbf.report.tables import TextTable
from crossbf.results.linear import Words

_MODELS_WRITTEN = 1024


# A predictor with a colon in its name is in backticks, so none can be called this.
OVERALL = "overall: all predictors"


_EACH_PREDICTOR = "Each predictor's BF10 asks what it adds to all the others."


@dataclass(frozen=True, repr=False, kw_only=True)
class SubsetsResult(RegressionResult):
    """A regression without interactions. Its null has only the `held` predictors.

    `effects`, `models` and `coefficients` are JASP's tables over all subsets, and have classical
    errors.
    """

    correlations: Floats
    model_prior: ModelPrior
    estimate_change: Callable[[], EffectSize]

    @cached_property
    def r_squared_change(self) -> EffectSize:
        """The share of the response's variance that the predictors add to those that are held."""
        return self.estimate_change()

    @cached_property
    def subsets(self) -> Subsets:
        """Every model of the predictors."""
        scale = self.design.model.terms[0].prior.scale
        return Subsets(self.correlations, self.design.n, scale, self.model_prior)

    @property
    def _labels(self) -> list[str]:
        return [number.name for number in self.design.numbers]

    def predictors_of(self, subset: int) -> list[str]:
        """List the predictors in a subset, whose number has a bit for each."""
        return [name for place, name in enumerate(self._labels) if subset >> place & 1]

    def _name_of(self, subset: int) -> str:
        return model_name(tuple((name,) for name in self.predictors_of(subset)))

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row a subset of the predictors, the best first."""
        names = [""]
        for name in map(quoted, self._labels):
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

    def _table(self, names: list[str], rows: Ints | slice) -> pd.DataFrame:
        """Tabulate these `rows` of the possible models, the most probable first."""
        subsets, possible = self.subsets, self.subsets.possible
        value, error = (values[possible] for values in subsets.evidence)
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
        return self.predictors_of(self.model_prior.null)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """JASP's inclusion factor of each predictor that is not held. All models are matched."""
        value, error = self.subsets.log_inclusion, 2 * self.subsets.evidence[1].max()
        table = pd.DataFrame({"effect": self._labels})
        for over in ("inclusion", "matched"):
            table[f"log_bf_{over}"], table[f"error_{over}"] = value, error
        return table.assign(probability=expit(value))[np.isfinite(value)].reset_index(drop=True)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Each slope in the data's units, averaged over models: it is 0 in those that lack it."""
        values = (
            self.subsets.slopes()
            * self.design.response.unit
            / Covariates.of(self.design.numbers).units[:, None]
        )
        table = pd.DataFrame(values, columns=["mean", *INTERVAL])
        table.insert(0, "effect", self._labels)
        return table

    @property
    def log_bf_any(self) -> float:
        """The log Bayes factor of all other models together, against the null."""
        return self.subsets.log_bf_any

    @property
    def basis(self) -> str | None:
        return _EACH_PREDICTOR if len(self._labels) > 1 else None

    @property
    def _size_of_all(self) -> Size:
        if self.held:
            return UpToOne("ΔR²", *self.r_squared_change)
        return observed("R²", 1 - self.subsets.unexplained[-1])

    @property
    def facts(self) -> dict[str, str]:
        facts = {name: text for name, text in super().facts.items() if name not in ("M1", "M0")}
        if self.held:
            facts["Step"] = f"R² rises by {self.r_squared_change}"
        return facts | (
            {"Models": self._prior_over_models} if self.subsets.prior != ModelPrior() else {}
        )

    @property
    def tables(self) -> list[Table]:
        def best_models() -> list[TextTable]:
            table = tables.model_table(self.best_models, self.subsets.possible.size)
            return [self.as_jasps(table | {"note": self._prior_over_models or table["note"]})]

        return [
            Table(
                "slopes",
                "Each slope, under the full model.",
                lambda: self.slopes,
                self._show_slopes,
            ),
            Table(
                "coefficients",
                "JASP's slopes, averaged over all models.",
                lambda: self.coefficients,
            ),
            Table(
                "effects", "JASP's inclusion factors.", lambda: self.effects, self._show_inclusion
            ),
            Table("models", "JASP's best models.", lambda: self.best_models, best_models),
            *self.tables_asked_for,
        ]

    def _show_inclusion(self) -> list[TextTable]:
        columns = {
            "Predictor": self.effects["effect"],
            "Inclusion BF": self.effects["log_bf_inclusion"].map(format_bf),
            "Probability": self.effects["probability"].map(tables.probability),
        }
        advice = "These compare all models that have a predictor with all that lack it."
        table = tables.text_table("JASP's inclusion Bayes factors", columns, advice=advice)
        table["note"] = self._prior_over_models
        return [self.as_jasps(table)] if len(self.effects) > 1 else []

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

    def words(self, answers: object) -> Words:
        how = [f"Every model held {apa.joined(self.held)}."] if self.held else []
        has_others = len(self._labels) > 1
        fit = apa.number(1 - self.subsets.unexplained[-1], bounded=True)
        rows = " in all the data" if self.classical and self.guard and self.guard.wild.size else ""
        closing = f"{'With all predictors, ' if has_others else ''}R² was {fit}{rows}."
        if self.held:
            before, after = self.subsets.unexplained[[self.model_prior.null, -1]]
            gain, estimate = before - after, apa.interval(self.r_squared_change, bounded=True)
            closing += (
                f" The step beyond {apa.joined(self.held)} added ΔR² = "
                f"{apa.number(gain, bounded=True)}{rows}, which in the population was "
                f"estimated as {estimate}."
            )
        return replace(
            self._words(f"a {self.prior}", "Rouder & Morey, 2012", *how), closing=[closing]
        )

    def values(self) -> dict[str, Any]:
        step = {"r_squared_change": self.r_squared_change.as_json()} if self.held else {}
        return super().values() | {"log_bf_any": self.log_bf_any} | step
