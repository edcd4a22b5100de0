"""The likelihood of each family, as a product over rows that each see one linear predictor.

Linear predictors are arrays (row, draw). They may be in single precision, which is much faster.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import betaln, gammaln

from crossbf.numerics.arrays import Bools, Floats

# exp of this is finite in single precision, and far beyond any probability or count.
_LARGEST_PREDICTOR = 60.0
_SMALLEST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class Sites:
    """A normal working model for each row's likelihood: exp(shift eta - precision eta^2 / 2)."""

    precision: Floats
    shift: Floats

    def log_value(self, eta: Floats) -> Floats:
        value = _column(-self.precision / 2, eta) * eta
        value += _column(self.shift, eta)
        value *= eta
        return value


def _column(values: Floats, like: Floats) -> Floats:
    return values.astype(like.dtype)[:, None]


class Likelihood(ABC):
    """A family's likelihood for one response. `log_dispersion` is None, or has one a draw."""

    has_dispersion: ClassVar[bool] = False

    counts: Floats

    @property
    @abstractmethod
    def sizes(self) -> Floats:
        """The rough size of each row's cumulant, which sets the precision that it needs."""

    @property
    @abstractmethod
    def open_ends(self) -> tuple[Bools, Bools]:
        """The rows whose likelihood never falls as their predictor rises, and as it falls."""

    @abstractmethod
    def first_sites(self) -> Sites:
        """A rough working model from each row alone, as iterated least squares starts with."""

    @abstractmethod
    def cumulants(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        """What `log_rows` takes from each row's count times its predictor."""

    def log_rows(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        """The part of each row's log likelihood that depends on its linear predictor."""
        return _column(self.counts, eta) * eta - self.cumulants(eta, log_dispersion)

    @abstractmethod
    def log_rest(self, log_dispersion: Floats | None) -> Floats | float:
        """The rest of the log likelihood, with the dispersion's log prior."""


@dataclass(frozen=True)
class Binomial(Likelihood):
    """Successes and failures, with the logit link. It also serves an ordinal response.

    A category's chance is logistic(eta - lower) logistic(upper - eta) (1 - exp(lower - upper)).
    That is a success at its lower threshold, a failure at its upper one, and a factor in the gap
    between the two. The last rows are those gaps, and `between` counts the responses in each.
    """

    successes: Floats
    trials: Floats
    between: Floats
    log_constant: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", np.pad(self.successes, (0, self.between.size)))

    @property
    def sizes(self) -> Floats:
        return np.append(self.trials, self.between)

    @property
    def open_ends(self) -> tuple[Bools, Bools]:
        gaps = np.ones(self.between.size, bool)
        return np.append(self.successes == self.trials, gaps), np.append(self.successes == 0, ~gaps)

    def first_sites(self) -> Sites:
        share = (self.successes + 0.5) / (self.trials + 1)
        precision = self.trials * share * (1 - share)
        shift = precision * np.log(share / (1 - share))
        # A category that holds a small share of the responses has a gap of about four times that.
        gap = 4 * self.between / self.trials.sum()
        return Sites(
            np.append(precision, self.between / gap**2), np.append(shift, 2 * self.between / gap)
        )

    def cumulants(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        # Most of a fit's time goes here, so the work is done in place.
        is_huge = not eta.max() < _LARGEST_PREDICTOR
        values = np.exp(np.minimum(eta, _LARGEST_PREDICTOR) if is_huge else eta)
        values += 1
        np.log(values, out=values)
        if is_huge:
            np.maximum(values, eta, out=values)
        gaps = slice(self.trials.size, None)
        values[gaps] = -np.log(-np.expm1(-np.maximum(eta[gaps], _SMALLEST_PROBABILITY)))
        if self._weights is not None:
            values *= _column(self._weights, eta)
        return values

    @cached_property
    def _weights(self) -> Floats | None:
        return None if (self.sizes == 1).all() else self.sizes

    def log_rest(self, log_dispersion: Floats | None) -> float:
        return self.log_constant


@dataclass(frozen=True)
class Poisson(Likelihood):
    """Counts, with the log link. A row's mean is its `exposure` times its rate."""

    counts: Floats
    exposure: Floats

    @property
    def sizes(self) -> Floats:
        return self.counts + 1

    @property
    def open_ends(self) -> tuple[Bools, Bools]:
        return np.zeros(self.counts.size, bool), self.counts == 0

    def first_sites(self) -> Sites:
        mean = self.counts + 0.5
        return Sites(mean, mean * np.log(mean / self.exposure))

    def cumulants(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        return _column(self.exposure, eta) * np.exp(np.minimum(eta, _LARGEST_PREDICTOR))

    def log_rest(self, log_dispersion: Floats | None) -> Floats | float:
        return self._log_constant

    @cached_property
    def _log_constant(self) -> float:
        return float(self.counts @ np.log(self.exposure) - gammaln(self.counts + 1).sum())


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Counts whose variance is mean + (dispersion mean)^2. The dispersion is Exponential(1)."""

    has_dispersion: ClassVar[bool] = True

    def first_sites(self) -> Sites:
        mean = (self.counts + self.exposure * self.counts.sum() / self.exposure.sum()) / 2
        precision = mean / (1 + mean)
        return Sites(precision, precision * np.log(mean / self.exposure))

    def cumulants(self, eta: Floats, log_dispersion: Floats | None) -> Floats:
        assert log_dispersion is not None
        shape, counts = np.exp(-2 * log_dispersion).astype(eta.dtype), _column(self.counts, eta)
        mean = super().cumulants(eta, None)
        return (counts + shape) * np.log1p(mean / shape)

    def log_rest(self, log_dispersion: Floats | None) -> Floats:
        assert log_dispersion is not None
        values, frequencies = self._positive_counts
        log_shape = -2 * log_dispersion[:, None]
        rising = gammaln(values) - betaln(values, np.exp(log_shape)) - values * log_shape
        log_prior = log_dispersion - np.exp(log_dispersion)
        return rising @ frequencies + self._log_constant + log_prior

    @cached_property
    def _positive_counts(self) -> tuple[Floats, Floats]:
        values, frequencies = np.unique(self.counts[self.counts > 0], return_counts=True)
        return values, frequencies.astype(float)


def log_binomial_coefficients(successes: Floats, trials: Floats) -> float:
    return -math.fsum(np.log1p(trials) + betaln(successes + 1, trials - successes + 1))
