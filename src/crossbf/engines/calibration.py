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
from scipy.optimize import brentq
from scipy.special import betaincinv, expit

from crossbf.numerics.arrays import Bools, Floats

# The standard errors that bias and confidence are allowed. Right Bayes factors then fail once in
# about 1,000 runs.
_BIAS_ERRORS, _CONFIDENCE_ERRORS = 3.3, 4.0
# The normal's quantile at a power of 80%.
_FOUR_IN_FIVE = 0.84
# Clear cases carry much of the error, and a short run may have drawn too few by this many.
_CLEAR_CASES = 4
# This far beyond all log odds, every probability is 0 or 1, and so the bias lies within.
_BRACKET_MARGIN = 40
_BIN_EDGES = (0.1, 0.25, 0.4, 0.6, 0.75, 0.9)


@dataclass(frozen=True)
class CalibrationScores:
    """How well Bayes factors predict which model each data set came from.

    `bias` is how far log BF10 is too high, and `error` is its standard error. `confidence` is a z
    score, which is negative if the Bayes factors are too extreme in both directions.
    """

    bias: float
    error: float
    confidence: float

    @classmethod
    def of(cls, log_bf10: Floats, from_m1: Bools) -> "CalibrationScores":
        """Judge the data sets' log Bayes factors, by a logistic regression of their true model."""
        share = from_m1.mean()
        log_odds = log_bf10 + math.log(share / (1 - share))
        # The shift at which the mean of (came from M1) - (posterior probability) is zero.
        ends = log_odds.min() - _BRACKET_MARGIN, log_odds.max() + _BRACKET_MARGIN
        bias = brentq(lambda shift: expit(log_odds - shift).mean() - share, *ends, maxiter=2000)
        probability = expit(log_odds - bias)
        weight = probability * (1 - probability) + 1e-300  # never all zero
        # The intercept's variance, less the part from each model's share, which here is fixed.
        variance = 1 / weight.sum() - 1 / ((from_m1.size + _CLEAR_CASES) * share * (1 - share))
        # A score test for whether the surprises lie where the probabilities are extreme.
        centred = 2 * (probability - np.average(probability, weights=weight))
        # The 1 keeps a single surprise among clear cases from counting as many errors.
        score_sd = math.sqrt(weight @ np.square(centred) + 1)
        confidence = (from_m1 - probability) @ centred / score_sd
        return cls(bias, math.sqrt(variance), float(confidence))

    @property
    def allowed(self) -> float:
        """The largest bias that is put down to chance."""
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
        """Whether the Bayes factors are too extreme, or too cautious, beyond chance."""
        return abs(self.confidence) > _CONFIDENCE_ERRORS


def reliability(log_bf10: Floats, from_m1: Bools) -> pd.DataFrame:
    """The table behind a reliability diagram, with a row for each bin of M1's probability.

    It has the mean `probability`, the `count` of data sets, and their `share` from M1 with
    Jeffreys's 95% interval, from `lower` to `upper`.
    """
    probability = expit(log_bf10 + math.log(from_m1.sum() / (~from_m1).sum()))
    table = pd.DataFrame({"probability": probability, "share": from_m1.astype(float)})
    bins = table.groupby(np.digitize(probability, _BIN_EDGES))
    binned = bins.mean().assign(count=bins.size())
    hits = binned["share"] * binned["count"]
    lower, upper = (betaincinv(hits + 0.5, binned["count"] - hits + 0.5, q) for q in (0.025, 0.975))
    return binned.assign(
        lower=np.fmin(lower, binned["share"]), upper=np.fmax(upper, binned["share"])
    )
