"""Tables that compare a set of models, and the effects in them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from crossbf.models.linear.terms import NULL_NAME, Model, contains, model_name, term_name
from crossbf.numerics.arrays import Floats, saturating_exp
from crossbf.records import probability_error


@dataclass(frozen=True)
class Comparison:
    """Models, null first and full last, with their log evidence and its independent errors."""

    models: list[Model]
    log_evidence: Floats
    error: Floats

    def against(self, index: int) -> tuple[Floats, Floats]:
        """Every model's log Bayes factor against one of them, with its error."""
        error = np.hypot(self.error, self.error[index])
        error[index] = 0
        return self.log_evidence - self.log_evidence[index], error

    def model_table(self) -> pd.DataFrame:
        """A row a model, the best first. All models are equally likely beforehand."""
        names = [model_name(model) for model in self.models]
        best = int(self.log_evidence.argmax())
        log_bf10, error = self.against(0)
        log_bf_best, error_best = self.against(best)
        probability = softmax(self.log_evidence)
        table = pd.DataFrame(
            {
                "model": names,
                "against": NULL_NAME,
                "log_bf10": log_bf10,
                "bf10": saturating_exp(log_bf10),
                "error": error,
                "best": names[best],
                "log_bf_best": log_bf_best,
                "error_best": error_best,
                "probability": probability,
                "error_probability": probability_error(probability, self.error),
            }
        )
        return table.sort_values("log_bf10", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def effect_table(self) -> pd.DataFrame:
        """A row an effect, with its inclusion Bayes factor across all and across matched models."""
        terms = self.models[-1]
        has = {term: np.array([term in model for model in self.models]) for term in terms}
        rows = []
        for term in terms:
            # Matched models hold all that the term needs, and nothing that needs the term.
            matched = np.ones(len(self.models), dtype=bool)
            for other in terms:
                if contains(term, other):
                    matched &= has[other]
                elif contains(other, term):
                    matched &= ~has[other]
            rows.append(
                (
                    term_name(term),
                    *self._log_odds_ratio(has[term], ~has[term]),
                    *self._log_odds_ratio(has[term] & matched, ~has[term] & matched),
                )
            )
        names = ["effect", "log_bf_inclusion", "error_inclusion", "log_bf_matched", "error_matched"]
        return pd.DataFrame(rows, columns=names)

    def _log_odds_ratio(
        self, holding: NDArray[np.bool_], lacking: NDArray[np.bool_]
    ) -> tuple[float, float]:
        means, variance = [], 0.0
        for chosen in (holding, lacking):
            means.append(logsumexp(self.log_evidence[chosen]) - np.log(chosen.sum()))
            variance += np.square(softmax(self.log_evidence[chosen]) * self.error[chosen]).sum()
        return float(means[0] - means[1]), float(np.sqrt(variance))
