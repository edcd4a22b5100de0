"""The Bayes factor of an estimate whose covariance is itself estimated.

An effect has the estimate b, with the covariance V on `df` degrees of freedom, and the prior
N(0, g P) with g ~ InvGamma(1/2, 1/2). With Q(g) = b' (V + g P)^-1 b, its Bayes factor is

    E_g [ det(I + g P V^-1)^(-1/2) ((df + Q(g)) / (df + Q(0)))^(-(df + 1) / 2) ].

For one coefficient and its pooled variance, that is the classical t-test.

References
----------
Johnson (2005). Journal of the Royal Statistical Society B 67, 689-701.
Box (1954). Annals of Mathematical Statistics 25, 484-498.
Huynh and Feldt (1976). Journal of Educational Statistics 1, 69-82.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from crossbf.model.priors import log_g_range
from crossbf.model.specification import Prior
from crossbf.numerics.arrays import (
    LOG_2PI,
    Floats,
    Ints,
    Value,
    log_average,
    log_normal_mass,
)
from crossbf.numerics.quadrature import INNER_TOLERANCE, log_integrate, log_integrate_pieces

# So many degrees of freedom stand for a covariance that is known.
KNOWN = 1e9
# A variance below this share of another is rounding.
NEGLIGIBLE = 1e-10


class Form(NamedTuple):
    """An estimate along axes on which it is independent. The first three have an entry an axis.

    `squares` has the squared estimates, and `gains` the prior's variances at g = 1, both over the
    estimates' variances. An axis stands for `sizes` dimensions. `df` belongs to the variances, and
    `total_df` to those and the estimate together.
    """

    squares: Floats
    gains: Floats
    sizes: Floats
    df: ArrayLike
    total_df: ArrayLike
    prior_df: ArrayLike = 1.0


@dataclass(frozen=True)
class Statistic:
    """An effect's estimate, with its covariance and its prior.

    Attributes
    ----------
    estimate, covariance
        Of the shapes (q,) and (q, q), in coordinates where independent rows of one spread would
        give a spherical covariance.
    df, trace_df
        The degrees of freedom of the covariance, and of its trace.
    prior, prior_df
        The scale matrix and the degrees of freedom of a t distribution. One gives a Cauchy.
    needs_sphericity
        Whether the effect has several contrasts within each subject.
    """

    estimate: Floats
    covariance: Floats
    df: float
    trace_df: float
    prior: Floats
    prior_df: float = 1.0
    needs_sphericity: bool = False

    @property
    def t(self) -> float:
        """The t statistic of a single coefficient."""
        return self.estimate.item() / math.sqrt(self.covariance.item())

    def rescaled(self, multiple: float) -> "Statistic":
        """The same with the prior's scale multiplied."""
        return replace(self, prior=self.prior * multiple**2)

    @property
    def varies(self) -> bool:
        """Whether the subjects show how the effect varies, without which it has no robust test."""
        least = min(self.covariance.trace(), self.prior.trace())
        return self.df < KNOWN and bool(least > NEGLIGIBLE**2.5)

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        return np.linalg.eigh(self.covariance)

    @property
    def is_invertible(self) -> bool:
        """Whether the data determine the covariance well enough for its inverse to be used."""
        variances, _ = self._axes
        size = variances.size
        return size == 1 or (self.df > size and variances[0] > NEGLIGIBLE * variances[-1])

    @property
    def spherical(self) -> "Statistic":
        """The same with the mean variance in every direction."""
        each = np.eye(self.estimate.size) / self.estimate.size
        covariance, prior = (each * matrix.trace() for matrix in (self.covariance, self.prior))
        return replace(self, covariance=covariance, prior=prior)

    @property
    def dimensions(self) -> float:
        """Box's number of dimensions: q if the covariance is spherical, and otherwise fewer."""
        return float(self.covariance.trace() ** 2 / np.square(self.covariance).sum())

    @property
    def wald(self) -> Form:
        """The form that inverts the covariance, and so finds an effect in a quiet direction."""
        variances, axes = self._axes
        white = axes / np.sqrt(variances)
        gains, turn = np.linalg.eigh(white.T @ self.prior @ white)
        squares, sizes = np.square(self.estimate @ white @ turn), np.ones(gains.size)
        return Form(squares, gains.clip(0), sizes, self.df, self.df + 1, self.prior_df)

    @property
    def box(self) -> Form:
        """The form that needs no inverse, and so keeps its power with few subjects."""
        size, total, df = self.estimate.size, self.covariance.trace(), self.trace_df
        dimensions = self.dimensions
        if self.needs_sphericity:  # Huynh and Feldt's correction of its bias
            unbiased = ((self.df + 1) * dimensions - 2) / max(self.df - dimensions, NEGLIGIBLE)
            dimensions = min(max(unbiased, 1), size)
            df *= dimensions / size
        squares, gains = dimensions * (self.estimate @ self.estimate), self.prior.trace()
        axis = np.array([[squares / total], [gains / total], [dimensions]])
        return Form(axis[0], axis[1], axis[2], df, df + dimensions, self.prior_df)

    @property
    def forms(self) -> list[Form]:
        """Those whose mean is the Bayes factor. For one coefficient they are the same."""
        if self.estimate.size > 1 and self.is_invertible:
            return [self.box, self.wald]
        return [self.box]


def log_bayes_factors(statistics: Sequence[Statistic]) -> list[Value]:
    """Each effect's log Bayes factor against none, with its error. It is NaN if there is none."""
    each = [statistic.forms if statistic.varies else [] for statistic in statistics]
    if not (forms := [form for pairs in each for form in pairs]):
        return [(math.nan, math.nan)] * len(each)
    axes = np.zeros((3, len(forms), max(form.squares.size for form in forms)))
    for row, form in enumerate(forms):
        axes[:, row, : form.squares.size] = form[:3]
    values, errors = log_bf_of_forms(Form(*axes, *np.transpose([form[3:] for form in forms])))
    of_forms = zip(values, errors, strict=True)
    means = (
        log_average(*islice(of_forms, count)) if count else (math.nan, math.nan)
        for count in map(len, each)
    )
    return [(float(value), float(error)) for value, error in means]


def log_bf_of_forms(forms: Form) -> tuple[Floats, Floats]:
    """The log Bayes factors and errors of a stack of forms, whose arrays are (forms, axes)."""
    squares, gains, sizes, *others = forms
    df, total_df, prior_df = (np.broadcast_to(value, len(squares)) for value in others)
    shape = prior_df / 2
    constant = shape * np.log(shape) - gammaln(shape)

    def integrand(log_g: Floats, row: Ints) -> Floats:
        inflation = np.exp(log_g)[:, None] * gains[row]
        left = squares[row] / (1 + inflation)
        explained, unexplained = (left * inflation).sum(axis=1), left.sum(axis=1)
        value = total_df[row] * np.log1p(explained / (df[row] + unexplained))
        value -= (sizes[row] * np.log1p(inflation)).sum(axis=1)
        return value / 2 + constant[row] - shape[row] * (log_g + np.exp(-log_g))

    largest = np.maximum(gains.max(axis=1), NEGLIGIBLE)
    effects = ((1 + squares) / np.maximum(gains, NEGLIGIBLE * largest[:, None])).max(axis=1)
    return log_integrate(integrand, *log_g_range(1.0, largest, effects), INNER_TOLERANCE)


def log_bf_of_normal_prior(statistic: Statistic, prior: Prior) -> Value:
    """The log Bayes factor of one coefficient whose prior is normal, in its own units."""
    if not statistic.varies:
        return math.nan, math.nan
    (region,), df = prior.regions, statistic.df
    estimate, variance = statistic.estimate.item(), statistic.covariance.item()

    def integrand(effect: Floats, _: Ints) -> Floats:
        at_zero, there = (
            np.log1p((estimate - centre) ** 2 / variance / df) for centre in (0, effect)
        )
        return (df + 1) / 2 * (at_zero - there) - ((effect - prior.location) / prior.scale) ** 2 / 2

    low, high = np.clip(sorted([estimate, prior.location]), region.lower, region.upper)
    edges = np.clip(
        [low - 40 * prior.scale, low, high, high + 40 * prior.scale], region.lower, region.upper
    )
    (value,), (error,) = log_integrate_pieces(integrand, edges[None])
    mass = log_normal_mass(*(np.array([region.lower, region.upper]) - prior.location) / prior.scale)
    return float(value - mass - math.log(prior.scale) - LOG_2PI / 2), float(error)
