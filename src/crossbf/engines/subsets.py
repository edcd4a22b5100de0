"""Every subset of a regression's predictors. A model's Bayes factor needs only its R², N and size.

A model is numbered by its bits: predictor j is in those that have bit j set.

References
----------
Liang, Paulo, Molina, Clyde and Berger (2008). Journal of the American Statistical Association 103,
410-423.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import ArrayLike
from scipy.special import betaln, expit, logsumexp, softmax, stdtr

from crossbf.model.covariates import NEGLIGIBLE
from crossbf.model.priors import log_bf_given_g, log_g_range, log_prior
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL, Bools, Floats, Ints
from crossbf.numerics.mixtures import t_mixture_quantile, thinned
from crossbf.numerics.quadrature import log_integrate

# Up to this many models of one size are integrated one by one. More are interpolated.
_FEW_MODELS = 100
# A slope's posterior is a mixture over models and g, which is thinned to this many components.
_MAX_COMPONENTS = 4096
# The step of that mixture's grid over log g.
_LOG_G_STEP = 0.4
PriorOverModels = Literal["uniform", "beta-binomial"]


@dataclass(frozen=True)
class ModelPrior:
    """The prior over subsets. Every model has the `held` predictors, which are given by position.

    Under "uniform" all subsets of the others are equally likely. Under "beta-binomial" all sizes
    are, and within a size all subsets (Scott and Berger 2010).
    """

    family: PriorOverModels = "uniform"
    held: tuple[int, ...] = ()

    @property
    def null(self) -> int:
        """The number of the smallest model, which has only the held predictors."""
        return sum(1 << j for j in self.held)

    def log_probabilities(self, p: int) -> Floats:
        """The log prior probability of each subset of p predictors."""
        models, free = np.arange(2**p), p - len(self.held)
        if self.family == "uniform":
            by_size = np.full(free + 1, -free * np.log(2))
        else:
            by_size = betaln(1 + np.arange(free + 1), 1 + free - np.arange(free + 1))
        sizes = np.bitwise_count(models & ~self.null)
        return np.where(models & self.null == self.null, by_size[sizes], -np.inf)


def _log_joint(
    log_g: Floats, unexplained: Floats, n: Floats | int, size: Floats | Ints, scale: float
) -> Floats:
    inflation, ratio = n * np.exp(log_g), (1 - unexplained) / unexplained
    return log_prior(log_g, scale) + log_bf_given_g(inflation, ratio, n - 1, size)


def log_bf_of_fit(
    unexplained: Floats, n: ArrayLike, size: ArrayLike, scale: float
) -> tuple[Floats, Floats]:
    """Log Bayes factors and errors, for models of `size` predictors whose 1 - R² are given."""
    ns, sizes = (np.broadcast_to(count, unexplained.shape) for count in (n, size))
    return log_integrate(
        lambda log_g, row: _log_joint(log_g, unexplained[row], ns[row], sizes[row], scale),
        *log_g_range(scale, n, 1 / unexplained),
    )


class Subsets:
    """All models of some predictors. `correlations` are theirs and, last, the response's."""

    def __init__(self, correlations: Floats, n: int, scale: float, prior: ModelPrior) -> None:
        self.correlations, self.n, self.scale = correlations, n, scale
        self.prior, self.p = prior, len(correlations) - 1
        self.unexplained = _unexplained(correlations)
        self.sizes = np.bitwise_count(np.arange(self.unexplained.size)).astype(int)

    def _integrated(self, unexplained: Floats, size: int) -> tuple[Floats, Floats]:
        return log_bf_of_fit(unexplained, self.n, size, self.scale)

    def _interpolated(self, unexplained: Floats, size: int) -> tuple[Floats, float]:
        """Less its leading term, log BF is a very smooth function of this measure of the fit."""
        fit, slope = -np.log(unexplained), (self.n - 1 - size) / 2
        place = np.log1p(self.n * fit)

        def rest(at: Floats) -> Floats:
            fit_there = np.expm1(at) / self.n
            return self._integrated(np.exp(-fit_there), size)[0] - slope * fit_there

        rounding = 1e-13 * (100 + slope * fit.max())
        for degree in (24, 48, 96, 192):
            series = Chebyshev.interpolate(rest, degree, [place.min(), place.max() + 1e-3])
            if (error := 4 * np.abs(series.coef[-4:]).max()) < 1e-9 + rounding:
                break
        return series(place) + slope * fit, error + rounding

    @cached_property
    def evidence(self) -> tuple[Floats, Floats]:
        """Each model's log Bayes factor against the null, and its error."""
        value, error = np.zeros((2, self.sizes.size))
        for size in range(1, self.p + 1):
            is_of_size = self.sizes == size
            method = self._integrated if is_of_size.sum() <= _FEW_MODELS else self._interpolated
            value[is_of_size], error[is_of_size] = method(self.unexplained[is_of_size], size)
        return value, error

    @cached_property
    def _log_prior(self) -> Floats:
        return self.prior.log_probabilities(self.p)

    @cached_property
    def possible(self) -> Ints:
        """The models that have all the held predictors. The first has no others."""
        return np.flatnonzero(np.isfinite(self._log_prior))

    @cached_property
    def log_posterior(self) -> Floats:
        """Each model's log posterior probability."""
        log_joint = self.evidence[0] + self._log_prior
        return log_joint - logsumexp(log_joint)

    @cached_property
    def log_inclusion(self) -> Floats:
        """Each predictor's log inclusion Bayes factor. It is infinite for a held one.

        Both priors give every other predictor even odds, so these are its posterior odds too.
        """
        halves = (self.log_posterior.reshape(-1, 2, 2**j) for j in range(self.p))
        return np.array([logsumexp(half[:, 1]) - logsumexp(half[:, 0]) for half in halves])

    @property
    def log_bf_any(self) -> float:
        """The log Bayes factor for all larger models together, against the smallest."""
        null = self.prior.null
        posterior_odds, prior_odds = (
            logsumexp(np.delete(log_p, null)) - log_p[null]
            for log_p in (self.log_posterior, self._log_prior)
        )
        return float(posterior_odds - prior_odds)

    def holds(self, models: Ints) -> np.ndarray:
        """Whether each model has each predictor, with a row a model."""
        return (models[:, None] >> np.arange(self.p)) % 2 == 1

    def _slope_mixture(self, log_weights: Floats) -> tuple[Bools, Floats, Floats, Floats]:
        """The slopes' posterior as a mixture of t's, over models with these weights and over g.

        Return which predictors each component holds, their centres and their spreads, all of the
        shape (components, predictors), and each component's mass.
        """
        models, mass = thinned(softmax(log_weights), _MAX_COMPONENTS)
        holds, unexplained, df = self.holds(models), self.unexplained[models], self.n - 1
        # A predictor that is left out is made uncorrelated with everything.
        both = holds[:, :, None] & holds[:, None, :]
        inverse = np.linalg.inv(np.where(both, self.correlations[:-1, :-1], np.eye(self.p)))
        fitted = (inverse @ (holds * self.correlations[-1, :-1])[..., None])[..., 0]

        low, high = map(float, log_g_range(self.scale, self.n, 1 / unexplained.min()))
        log_g = np.arange(low, high, _LOG_G_STEP)
        joint = _log_joint(
            log_g, unexplained[:, None], self.n, self.sizes[models, None], self.scale
        )
        kept, mass = thinned((mass[:, None] * softmax(joint, axis=1)).ravel(), _MAX_COMPONENTS)
        model, node = np.divmod(kept, log_g.size)
        shrinkage = 1 / (1 + np.exp(-log_g[node]) / self.n)
        variance = shrinkage * (1 - shrinkage * (1 - unexplained[model])) / df
        centres = shrinkage[:, None] * fitted[model]
        spreads = np.sqrt(variance[:, None] * np.diagonal(inverse, axis1=1, axis2=2)[model])
        return holds[model], centres, spreads, mass

    def slopes(self) -> Floats:
        """Standardised slopes averaged over models. A row has a mean, median and 95% interval."""
        holds, centres, spreads, mass = self._slope_mixture(self.log_posterior)
        rows, df = [], self.n - 1
        for j, (is_held, exact) in enumerate(zip(holds.T, expit(self.log_inclusion), strict=True)):
            weight = mass[is_held] * exact / (mass[is_held].sum() or 1)
            quantiles = _with_mass_at_zero(centres[is_held, j], spreads[is_held, j], weight, df)
            rows.append([weight @ centres[is_held, j], *quantiles])
        return np.array(rows)


def _with_mass_at_zero(centre: Floats, spread: Floats, mass: Floats, df: int) -> list[float]:
    """The median and the 95% interval, when what `mass` lacks of 1 lies at zero."""
    total, negative = mass.sum(), mass @ stdtr(df, -centre / spread)
    return [
        0.0
        if negative <= p <= negative + 1 - total
        else t_mixture_quantile(
            centre, spread, mass / total, df, (p - (p > negative) * (1 - total)) / total
        )
        for p in MEDIAN_AND_INTERVAL
    ]


def exact_predictors(correlations: Floats, names: Sequence[str]) -> list[str]:
    """Name the first subset that leaves nothing of the response, if there is one."""
    with_response = correlations[:-1, -1]
    if 1 - with_response @ np.linalg.solve(correlations[:-1, :-1], with_response) >= NEGLIGIBLE:
        return []
    subset = int((_unexplained(correlations) < NEGLIGIBLE).argmax())
    return [name for place, name in enumerate(names) if subset >> place & 1]


def _unexplained(correlations: Floats) -> Floats:
    """1 - R² of every subset."""
    # Each predictor in turn is left out of every model so far, and swept out of a copy of it.
    left = correlations[None]
    for _ in range(len(correlations) - 1):
        without = left[:, 1:, 1:]
        left = np.concatenate(
            [without, without - left[:, 1:, :1] * left[:, :1, 1:] / left[:, :1, :1]]
        )
    return np.minimum(left.ravel(), 1)
