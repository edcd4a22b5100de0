"""Tables that compare a set of models, and the effects in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from crossbf.model.effects import (
    NULL_NAME,
    Effects,
    contains,
    model_name,
    term_name,
)
from crossbf.numerics.arrays import Bools, Floats, Ints, saturating_exp
from crossbf.records import probability_error

# The models in a Bayes factor's numerator and in its denominator, marked in a list of models.
Sides = tuple[Bools, Bools]


@dataclass(frozen=True)
class ModelEvidence:
    """Models, null first and full last, with their log evidence and its independent errors."""

    models: list[Effects]
    log_evidence: Floats
    error: Floats

    def among(self, models: list[Effects]) -> "ModelEvidence":
        """The evidence for some of the models, in this order."""
        places = {model: place for place, model in enumerate(self.models)}
        chosen = [places[model] for model in models]
        return ModelEvidence(models, self.log_evidence[chosen], self.error[chosen])

    def model_table(self) -> pd.DataFrame:
        """A table of the models, the best first. All are equally likely beforehand."""
        table = model_table(list(map(model_name, self.models)), self.log_evidence, self.error)
        return table.sort_values("log_bf10", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def effect_table(self) -> pd.DataFrame:
        """A table of each effect's inclusion Bayes factors, across all and matched models."""
        rows, full = [], self.models[-1]
        for term, (every, matched) in zip(full, inclusion_sides(self.models), strict=True):
            row: dict[str, str | float] = {"effect": term_name(term)}
            row["log_bf_inclusion"], row["error_inclusion"] = self._log_bf_between(every)
            row["log_bf_matched"], row["error_matched"] = self._log_bf_between(matched)
            rows.append(row)
        return pd.DataFrame(rows)

    def _log_bf_between(self, sides: Sides) -> tuple[float, float]:
        """The log ratio of the mean evidence of two sets of models, and its error."""
        numerator, denominator = (
            logsumexp(self.log_evidence[side]) - np.log(side.sum()) for side in sides
        )
        variance = sum(
            np.square(softmax(self.log_evidence[side]) * self.error[side]).sum() for side in sides
        )
        return float(numerator - denominator), float(np.sqrt(variance))


def inclusion_sides(models: list[Effects]) -> Iterator[tuple[Sides, Sides]]:
    """For each term, the models that hold it and those that lack it: all, and the matched ones."""
    terms, sets = models[-1], list(map(set, models))
    has = {term: np.array([term in model for model in sets]) for term in terms}
    for term in terms:
        # Matched models hold all that the term needs, and nothing that needs the term.
        matched = np.ones(len(models), dtype=bool)
        for other in terms:
            if contains(term, other):
                matched &= has[other]
            elif contains(other, term):
                matched &= ~has[other]
        yield (has[term], ~has[term]), (has[term] & matched, ~has[term] & matched)


def sides_against_last(models: list[Effects]) -> list[Sides]:
    """The comparisons of the last model with each of the others."""
    *others, last = np.eye(len(models), dtype=bool)
    return [(last, other) for other in others]


def sides_of_tables(models: list[Effects]) -> list[Sides]:
    """The comparisons in the tables: the full model with the null, and all inclusion factors."""
    index = np.arange(len(models))
    full_against_null = index == len(models) - 1, index == 0
    return [full_against_null, *(sides for both in inclusion_sides(models) for sides in both)]


def model_table(
    names: list[str], log_evidence: Floats, error: Floats, rows: Ints | slice = slice(None)
) -> pd.DataFrame:
    """A table of models, each against the null and against the best, with its probability.

    `log_evidence` and `error` cover all models, the null first. The table has those that `rows`
    selects, which must include the best, and `names` has their names.
    """
    probability = softmax(log_evidence)
    log_bf10, error10 = _against(log_evidence, error, 0)
    log_bf_best, error_best = _against(log_evidence, error, int(log_evidence.argmax()))
    return pd.DataFrame(
        {
            "model": names,
            "against": NULL_NAME,
            "log_bf10": log_bf10[rows],
            "bf10": saturating_exp(log_bf10[rows]),
            "error": error10[rows],
            "best": names[log_evidence[rows].argmax()],
            "log_bf_best": log_bf_best[rows],
            "error_best": error_best[rows],
            "probability": probability[rows],
            "error_probability": probability_error(probability, error)[rows],
        }
    )


def _against(log_evidence: Floats, error: Floats, index: int) -> tuple[Floats, Floats]:
    combined = np.hypot(error, error[index])
    combined[index] = 0
    return log_evidence - log_evidence[index], combined
