"""Orders and equalities under robust errors. The estimates that they concern are multivariate t."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from crossbf.checks.robust.evidence import NEGLIGIBLE, Statistic
from crossbf.engines.hypotheses import (
    ConditionalPosterior,
    HypothesisTests,
    log_prior_mass,
)
from crossbf.model.priors import log_g_range, log_prior
from crossbf.numerics.arrays import Floats, Value

_LOG_G_STEP = 0.1


class Shrinkage(HypothesisTests):
    """The posterior of an effect under its Cauchy prior, along axes that shrink independently."""

    dimensions = 1

    def __init__(self, statistic: Statistic) -> None:
        statistic = statistic if statistic.is_invertible else statistic.spherical
        self.ss = statistic.df
        root = np.linalg.cholesky(statistic.covariance)
        gains, turn = np.linalg.eigh(
            np.linalg.solve(root, np.linalg.solve(root, statistic.prior).T)
        )
        self.gains, self.axes = np.maximum(gains, NEGLIGIBLE * gains[-1]), root @ turn
        self.estimate = np.linalg.solve(self.axes, statistic.estimate)

    @property
    def df(self) -> float:
        return self.ss + 1

    def _given(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each log g's log posterior, its share that is kept along each axis, and what is left."""
        inflation = np.exp(points) * self.gains
        ss = self.ss + (np.square(self.estimate) / (1 + inflation)).sum(axis=1)
        log_likelihood = -(np.log1p(inflation).sum(axis=1) + self.df * np.log(ss / self.ss)) / 2
        return log_likelihood + log_prior(points[:, 0], 1.0), inflation / (1 + inflation), ss

    def log_density(self, points: Floats) -> Floats:
        return self._given(points)[0]

    def given(self, points: Floats, rows: Floats) -> Iterator[ConditionalPosterior]:
        (log_density, kept, ss), rows = self._given(points), rows @ self.axes
        mean, spread = (kept * self.estimate) @ rows.T, rows * np.sqrt(kept)[:, None]
        yield ConditionalPosterior(log_density, mean, spread, ss)

    def prior_mass(self, equal: Floats, greater: Floats) -> Value:
        return log_prior_mass(equal @ self.axes, greater @ self.axes, self.gains[None], np.ones(1))

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the effect, of the shape (count, coordinates)."""
        largest = (np.square(self.estimate) / self.gains).max()
        low, high = map(float, log_g_range(1.0, self.gains[-1], largest))
        grid = np.arange(low, high, _LOG_G_STEP)[:, None]
        log_density, kept, ss = self._given(grid)
        at = rng.choice(len(grid), count, p=softmax(log_density))
        sigma = np.sqrt(ss[at] / rng.chisquare(self.df, count))[:, None]
        noise = sigma * np.sqrt(kept[at]) * rng.standard_normal((count, self.gains.size))
        return (kept[at] * self.estimate + noise) @ self.axes.T
