"""The families: how a response is distributed around the sum of a model's terms."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.special import expit

from crossbf.model.likelihoods import Likelihood, NegativeBinomial, Poisson
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class Link:
    """The scale on which the terms add up, which is that of the linear predictor.

    `inverse` turns a linear predictor into a mean. An `effect` is what a difference on this `scale`
    is reported as. `intercept_sd` is that of the intercept's normal prior, or of each threshold's.
    """

    inverse: Callable[[Floats], Floats]
    effect: str
    scale: str
    intercept_sd: float


IDENTITY = Link(np.asarray, "estimate", "in residual SDs", math.inf)
LOGIT = Link(expit, "odds ratio", "in logits", 3.0)
LOG = Link(np.exp, "rate ratio", "on the log scale", 10.0)


class Outcome(Enum):
    """What kind of values a response has."""

    MEASUREMENTS = auto()
    SUCCESSES = auto()
    RATINGS = auto()
    COUNTS = auto()


@dataclass(frozen=True)
class Family:
    """A distribution of the response. Users call it by its `name`, and a paper by its `title`.

    `likelihood` is made from counts and their exposures. Measurements need none, as their model is
    conjugate, and successes and ratings are pooled into binomial counts. `overdispersed` is the
    family to try if the data vary more than this one allows.
    """

    name: str
    title: str
    outcome: Outcome
    link: Link
    likelihood: Callable[[Floats, Floats], Likelihood] | None = None
    overdispersed: "Family | None" = None

    @property
    def is_bounded(self) -> bool:
        """Whether the response lies in a few categories, so that its mean fixes its variance."""
        return self.outcome in (Outcome.SUCCESSES, Outcome.RATINGS)


GAUSSIAN = Family("gaussian", "linear", Outcome.MEASUREMENTS, IDENTITY)
BINOMIAL = Family("binomial", "logistic", Outcome.SUCCESSES, LOGIT)
ORDINAL = Family("ordinal", "cumulative logit", Outcome.RATINGS, LOGIT)
NEGATIVE_BINOMIAL = Family(
    "negative_binomial", "negative binomial", Outcome.COUNTS, LOG, NegativeBinomial
)
POISSON = Family("poisson", "Poisson", Outcome.COUNTS, LOG, Poisson, NEGATIVE_BINOMIAL)
# `glm.stan` numbers them in this order.
FAMILIES = {
    family.name: family for family in (GAUSSIAN, BINOMIAL, ORDINAL, POISSON, NEGATIVE_BINOMIAL)
}
