"""Whether Bayes factors are right, from data sets drawn from the two models' own priors.

If they are, a data set's log odds of having come from M1 are its log Bayes factor, plus the log
of the ratio in which the two were drawn.

References
----------
Schad, Nicenboim, Bürkner, Betancourt and Vasishth (2023). Psychological Methods 28, 1404-1426.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import betaincinv, expit

from crossbf.numerics.arrays import Floats

# Right Bayes factors fail once in about 1,000 runs.
_BIAS_ERRORS, _CONFIDENCE_ERRORS = 3.3, 4.0
_FOUR_IN_FIVE = 0.84
# Clear cases carry much of the error, and a short run may have drawn too few by this many.
_CLEAR_CASES = 4
_EDGES = np.array([0, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 1])


@dataclass(frozen=True)
class Calibration:
    """`bias` is how far log BF10 is too high. `confidence` is a z score, negative for too much."""

    bias: float
    error: float
    confidence: float

    @classmethod
    def of(cls, log_bf10: Floats, from_m1: NDArray[np.bool_]) -> "Calibration":
        share = from_m1.mean()
        log_odds = log_bf10 + math.log(share / (1 - share))
        # The shift at which the mean of (came from M1) - (posterior probability) is zero.
        ends = log_odds.min() - 40, log_odds.max() + 40
        bias = brentq(lambda shift: expit(log_odds - shift).mean() - share, *ends, maxiter=2000)
        probability = expit(log_odds - bias)
        weight = probability * (1 - probability) + 1e-300
        # Less what it would add if each model's number of data sets were left to chance.
        variance = 1 / weight.sum() - 1 / ((from_m1.size + _CLEAR_CASES) * share * (1 - share))
        lean = 2 * (probability - np.average(probability, weights=weight))
        # The 1 keeps a single surprise among clear cases from counting as many errors.
        confidence = (from_m1 - probability) @ lean / math.sqrt(weight @ np.square(lean) + 1)
        return cls(bias, math.sqrt(variance), float(confidence))

    @property
    def allowed(self) -> float:
        return _BIAS_ERRORS * self.error

    @property
    def visible(self) -> float:
        """The smallest bias that such a run sees four times in five."""
        return (_BIAS_ERRORS + _FOUR_IN_FIVE) * self.error

    @property
    def is_biased(self) -> bool:
        return abs(self.bias) > self.allowed

    @property
    def is_misjudged(self) -> bool:
        return abs(self.confidence) > _CONFIDENCE_ERRORS


def reliability(log_bf10: Floats, from_m1: NDArray[np.bool_]) -> pd.DataFrame:
    """For bins of M1's probability: its mean, and the share from M1 with a 95% interval."""
    probability = expit(log_bf10 + math.log(from_m1.sum() / (~from_m1).sum()))
    table = pd.DataFrame({"probability": probability, "share": from_m1.astype(float)})
    bins = table.groupby(np.digitize(probability, _EDGES[1:-1]))
    found = bins.mean().assign(count=bins.size())
    hits = found["share"] * found["count"]
    lower, upper = (betaincinv(hits + 0.5, found["count"] - hits + 0.5, q) for q in (0.025, 0.975))
    return found.assign(lower=np.fmin(lower, found["share"]), upper=np.fmax(upper, found["share"]))
