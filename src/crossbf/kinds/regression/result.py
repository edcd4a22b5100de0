"""The result of a regression."""

from collections.abc import Callable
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
from crossbf.numerics.arrays import Floats, Value
from crossbf.present import sizes, tables, wording
from crossbf.present.report import Table
from crossbf.present.tables import TextTable
from crossbf.records import format_bf, probability_error

_MODELS_WRITTEN = 1024
# A predictor with a colon in its name is in backticks, so none can be called this.
OVERALL = "overall: all predictors"
_EACH_PREDICTOR = "Each predictor's BF10 asks what it adds to all the others."


@dataclass(frozen=True, repr=False, kw_only=True)
class RegressionResult(Result):
    """The evidence for each predictor in `tests`, with its slope in `slopes`.

    `log_bf10` is the full model's against the null, which has only the `held` predictors.
    `effects`, `models` and `coefficients` are JASP's tables over all subsets, and have classical
    errors.
    """

    evidence: dict[str, Value]
    estimate: Callable[[], Floats]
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
        """JASP's inclusion factor of each predictor that is not held. All models are matched."""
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
        """Each slope in the data's units, with all the other predictors in the model."""
        table = pd.DataFrame(self.estimate(), columns=["median", "lower", "upper"])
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
        beyond = " beyond the others" if len(self.evidence) > 1 else self._beyond
        claims = {quoted(name): f"{name} as a predictor{beyond}" for name in self.predictors.names}
        claims[OVERALL] = f"the predictors together{self._beyond}"
        return [Tested(name, claims[name], *own) for name, own in self.evidence.items()]

    @property
    def findings(self) -> list[str]:
        return self.with_asides(
            f"{wording.sentence(wording.evidence_about(test.log_bf10, test.claim))}: "
            f"BF10 = {wording.either_way(test.log_bf10)}"
            for test in self.tested
        )

    @property
    def basis(self) -> str | None:
        return _EACH_PREDICTOR if self.subsets.p > 1 else None

    @property
    def facts(self) -> dict[str, str]:
        facts = {name: text for name, text in super().facts.items() if name not in ("M1", "M0")}
        return facts | (
            {"Models": self._prior_over_models} if self.subsets.prior != ModelPrior() else {}
        )

    @property
    def tables(self) -> list[Table]:
        def best_models() -> list[TextTable]:
            return [self.as_jasps(tables.model_table(self.best_models, self.subsets.possible.size))]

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
        ]

    def _show_slopes(self) -> list[TextTable]:
        tests = (self.evidence.get(quoted(name)) for name in self.predictors.names)
        columns = {
            "Predictor": self.predictors.names,
            "BF10": [format_bf(own[0]) if own else "held" for own in tests],
            **tables.intervals_by_row(self.slopes, "b"),
        }
        return [tables.text_table("Evidence for each predictor, and its slope", columns)]

    def _show_inclusion(self) -> list[TextTable]:
        columns = {
            "Predictor": self.effects["effect"],
            "Inclusion BF": self.effects["log_bf_inclusion"].map(format_bf),
            "Probability": self.effects["probability"].map(tables.probability),
        }
        advice = "These compare all models that have a predictor with all that lack it."
        table = tables.text_table("JASP's inclusion Bayes factors", columns, advice=advice)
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

    def passage(self) -> apa.Passage:
        cited = "Rouder & Morey, 2012"
        method = [
            f"We ran a Bayesian linear regression (N = {self.subsets.n:,}) of {self.response} on "
            f"{apa.joined(self.predictors.names)}, with a {self.prior} ({cited}).",
            *self.methods,
            *wording.left_out(self.n_dropped),
        ]
        if self.held:
            method.append(f"Every model held {apa.joined(self.held)}.")
        if has_others := self.subsets.p > 1:
            method.append(
                "Each predictor was tested by comparing the full model with the same model without "
                "it, and its slope b is the full model's."
            )
        transform = self.analysis.data.transform if self.analysis else None
        slopes = {
            quoted(row.effect): ", "
            + sizes.with_ratio("b", (row.median, row.lower, row.upper), transform)
            for row in self.slopes.itertuples()
        }
        results = [
            f"There was {wording.evidence_about(test.log_bf10, test.claim)}, "
            f"{apa.factor(test.log_bf10)}{slopes.get(test.effect, '')}{self.aside(place)}."
            for place, test in enumerate(self.tested)
        ]
        fit = apa.number(1 - self.subsets.unexplained[-1], bounded=True)
        rows = " in all the data" if self.classical and self.guard and self.guard.wild.size else ""
        results.append(f"{'With all predictors, ' if has_others else ''}R² was {fit}{rows}.")
        error = self.tests["error"].max()
        return self.with_guard(
            apa.Passage(method, [" ".join(results)], self.remarks, error, [cited])
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row a predictor, with its test and its slope."""
        slopes = self.slopes.assign(effect=self.slopes["effect"].map(quoted))
        return self.tests.merge(slopes, how="right")

    def values(self) -> dict[str, Any]:
        return super().values() | {"log_bf_any": self.log_bf_any}
