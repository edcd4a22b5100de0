"""What a meta-analysis's effects measure, and the signs that they measure something else."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crossbf.data.reading.options import option
from crossbf.errors import InputError
from crossbf.model.priors import CLAIMS
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class Measure:
    """An effect measure, which is pooled on the scale that `pooled_as` names.

    `in_own_units` turns that into what a paper reports, which is the `effect`. `multiple` scales
    the default priors, which are for a standardised difference. Raw differences have none.
    """

    effect: str
    symbol: str
    pooled_as: str
    multiple: float | None
    in_own_units: Callable[[ArrayLike], Floats] = np.positive

    @property
    def is_ratio(self) -> bool:
        return self.in_own_units is np.exp

    @property
    def pooled_units(self) -> str:
        """A clause on the scale of slopes and SDs, where that is not the effect's own."""
        return "" if self.pooled_as == self.effect else f", in units of {self.pooled_as}"

    def as_pooled(self, name: str) -> str:
        """Follow the name of a slope or an SD with that scale."""
        return f"{name} ({self.pooled_as})" if self.pooled_units else name

    def claims(self, side: int) -> tuple[str, str]:
        """Return what M1 and M0 say that the effect is."""
        if self.is_ratio:
            return {0: "different from 1", 1: "above 1", -1: "below 1"}[side], "1"
        return CLAIMS[side], "0"


def _ratio(name: str, symbol: str) -> Measure:
    # The logistic distribution has an SD of 1.8.
    return Measure(f"{name} ratio", symbol, f"log {name} ratio", 1.8, np.exp)


MEASURES = {
    "smd": Measure("effect", "μ", "effect", 1.0),
    "fisher_z": Measure("correlation", "r", "Fisher's z", 0.5, np.tanh),
    "log_odds_ratio": _ratio("odds", "OR"),
    "log_risk_ratio": _ratio("risk", "RR"),
    "log_hazard_ratio": _ratio("hazard", "HR"),
    "difference": Measure("difference", "μ", "difference", None),
}
_RATIO = r"(or|rr|hr|irr|(odds|risk|hazard|rate)?[ _.]?ratios?|relative[ _.]?risks?)"
_NAMED_AS_RATIO = re.compile(rf"a?{_RATIO}", re.IGNORECASE)
_NAMED_AS_CORRELATION = re.compile(r"ri?|rho|corr?|correlations?", re.IGNORECASE)
_NAMED_AS_ANOTHER = re.compile(
    rf"(log|ln)[ _.(]?{_RATIO}\)?|lor|rd|risk[ _.]?diff\w*|fisher\w*|zr", re.IGNORECASE
)
# Standardised effects are seldom this large, and hardly ever most of those of one question.
_LARGEST_STANDARDISED = 4.0
# A standardised difference has this error with 800 people in each group.
_LEAST_STANDARDISED_ERROR = 0.05
# Effects that are all positive, and lie around 1 with a median in this range, look like ratios.
_NEAR_ONE = (0.7, 1.4)
_AS_RATIOS = (
    "Give them as ratios in place of effects, with their intervals or the errors of their logs, "
    f"and say which they are, as in {option('measure', 'log_odds_ratio')}."
)
_WHICH = (
    f"Say what they are: {option('measure', 'NAME')}, with one of {', '.join(MEASURES)}. A risk "
    "difference is a difference."
)


def refuse_misnamed(column: str) -> None:
    """Stop at a column of effects whose name shows that its null value is not 0, or its bound 1."""
    if _NAMED_AS_RATIO.fullmatch(column):
        raise InputError(
            f"{column!r} is named like ratios, for which 1 means no effect, and not 0. "
            f"{_AS_RATIOS} If it holds their logs, rename it."
        )
    if _NAMED_AS_CORRELATION.fullmatch(column):
        raise InputError(
            f"{column!r} is named like correlations, which are pooled as Fisher's z. Give them as "
            "r, with their sample sizes as n. If it holds something else, rename it."
        )


def refuse_unless_standardised(column: str, effects: Floats, errors: Floats, sure: bool) -> None:
    """Stop at effects that do not suit the default priors; if the user is `sure`, at huge ones."""
    if np.median(np.hypot(effects, errors)) > _LARGEST_STANDARDISED:
        raise InputError(
            "These effects are too large to be standardised ones, such as Cohen's d, for which the "
            "default priors are meant. Standardise them, or give scale and heterogeneity_scale as "
            "numbers in the effects' own units."
        )
    if sure:
        return
    if _NAMED_AS_ANOTHER.fullmatch(column):
        raise InputError(f"{column!r} is not named like standardised differences. {_WHICH}")
    if np.median(errors) < _LEAST_STANDARDISED_ERROR:
        raise InputError(
            "These errors are so small that standardised differences would need thousands of "
            f"people in each study. {_WHICH}"
        )
    low, high = _NEAR_ONE
    if 0 < effects.min() < 1 < effects.max() and low < np.median(effects) < high:
        raise InputError(
            "These effects are all positive and lie around 1, as ratios without an effect would. "
            f"{_AS_RATIOS} If they are standardised differences, use {option('measure', 'smd')}."
        )
