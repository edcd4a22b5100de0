"""What the importance sample is drawn from, beside the chains."""

from dataclasses import dataclass

import numpy as np

from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.numerics.triangular import TriangularMap

_MOST_FITTING_POINTS = 6000
# Chains' draws are worth about this share of independent ones.
_EFFICIENCY = 0.7
# A coefficient of the shift is kept if it is this many standard errors from zero.
_LEAST_Z = 2.5


@dataclass(frozen=True)
class Proposal:
    """The bridge's triangular map of standardised points, and a shift of the fixed coefficients.

    `shift` (1 + coordinate, column) moves their whitened deviations from the working model's mean,
    as a linear function of the standardised point. A model without coordinates has no `map`.
    """

    centre: Floats
    spread: Floats
    map: TriangularMap | None
    shift: Floats | None = None

    @classmethod
    def of_draws(cls, draws: Floats, efficiency: float = _EFFICIENCY) -> "Proposal":
        """Fitted to the latest of some draws (draw, coordinate)."""
        draws = draws[-_MOST_FITTING_POINTS:]
        centre, spread = draws.mean(axis=0), draws.std(axis=0)
        fitted = TriangularMap.fit((draws - centre) / spread, efficiency) if draws.size else None
        return cls(centre, spread, fitted)

    @classmethod
    def of_weighted(cls, points: Floats, deviations: Floats, weights: Floats) -> "Proposal":
        """Fitted to the model itself, for when the working model misplaces its posterior."""
        weights = np.minimum(weights, weights.sum() / np.sqrt(weights.size))
        weights = weights / weights.sum()
        n_effective = 1 / np.square(weights).sum()
        count = min(weights.size, _MOST_FITTING_POINTS)
        chosen = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count)
        plain = cls.of_draws(points[chosen], min(_EFFICIENCY * n_effective / count, 1))
        shift = np.linalg.lstsq(plain._predictors(points[chosen]), deviations[chosen])[0]
        shift[np.abs(shift) * np.sqrt(n_effective) < _LEAST_Z] = 0
        return cls(plain.centre, plain.spread, plain.map, shift)

    def _predictors(self, points: Floats) -> Floats:
        return np.column_stack([np.ones(len(points)), (points - self.centre) / self.spread])

    def shifts(self, points: Floats) -> Floats | float:
        return 0.0 if self.shift is None else self._predictors(points) @ self.shift

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        z = rng.standard_normal((count, self.centre.size))
        with np.errstate(all="ignore"):
            return self.centre + self.spread * self.map.from_normal(z)[0] if self.map else z

    def log_density(self, points: Floats) -> Floats:
        if not self.map:
            return np.zeros(len(points))
        z, log_det = self.map.to_normal((points - self.centre) / self.spread)
        return log_det - (np.square(z) + LOG_2PI).sum(axis=1) / 2 - np.log(self.spread).sum()
