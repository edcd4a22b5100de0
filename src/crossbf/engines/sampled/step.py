"""One step of the chains from each of some points, and those points' importance weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossbf.engines.sampled.restrictions import Restricted, Restriction
from crossbf.engines.sampled.weights import Correction
from crossbf.engines.sampled.working_model import Conditional, WorkingModel, split_dense
from crossbf.numerics.arrays import Floats

# Now and then the fixed coefficients are drawn wider than the working model, whose tails are too
# light.
_WIDTHS, _WIDTH_SHARES = np.array([1.0, 2.0, 5.0]), np.array([0.88, 0.09, 0.03])


@dataclass(frozen=True)
class ImportanceWeights:
    """For each point and restriction, an unbiased estimate of prior times likelihood, as a log.

    Under the first restriction, `fixed` is the draw of the fixed coefficients that has this weight,
    and `deviations` is its whitened distance from the working model's mean. Both are (point,
    column).
    """

    log_target: Floats
    fixed: Floats
    deviations: Floats


class Step:
    """Draws the coefficients given each point, and then a point given those, which is `moved`.

    `log_density` is that of the working model under the equalities of `anchor`, which the step
    keeps.
    """

    def __init__(
        self,
        working_model: WorkingModel,
        anchor: Restriction,
        points: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.working_model, self.system, self.points, self.rng = (
            working_model,
            working_model.system,
            points,
            rng,
        )
        self.place = self.system.dense_places[-1]
        with np.errstate(invalid="ignore"):
            self.conditional = conditional = Conditional(working_model, points)
        self.anchored = conditional.restricted(anchor)
        self.log_density = conditional.log_density + self.anchored.log_density

        self.z = rng.standard_normal(conditional.centre.shape)
        whitened, _ = self._whitened(self.anchored, self.z)
        self.dense = conditional.dense(whitened[:, None])[:, 0]
        z_levels = rng.standard_normal(conditional.level_shape)
        self.by_level = conditional.level_means(self.dense) + conditional.level_deviations(z_levels)

        self.moved = np.empty_like(points)
        if not self.system.likelihood:
            squares = np.square(whitened - conditional.centre).sum(axis=1)
            squares += np.square(z_levels).sum(axis=(1, 2))
            self.moved[:, -1] = self._draw_log_sigma(squares, anchor)
        self._draw_covariances()

    @property
    def fixed(self) -> Floats:
        return self.dense[:, self.place]

    def _whitened(self, restricted: Restricted, z: Floats) -> tuple[Floats, Floats]:
        whitened = self.conditional.centre + z
        whitened[:, self.place], log_mass = restricted.draw(z[:, self.place], self.rng)
        return whitened, log_mass

    def _draw_log_sigma(self, squares: Floats, anchor: Restriction) -> Floats:
        """Given the coefficients, whose whitened distance from their mean has these `squares`."""
        system, variance = self.system, np.square(self.conditional.sigma)
        of_normal_priors = np.square(self.fixed - system.location) @ system.precision
        total = self.conditional.ss + variance * (squares - of_normal_priors)
        df = system.n_rows + system.n_scaled - len(anchor.equal) + anchor.in_own_units
        return np.log(np.maximum(total, 1e-300) / self.rng.chisquare(df, len(total))) / 2

    def _draw_covariances(self) -> None:
        system, sigma = self.system, self.system.sigma(self.moved)[:, None, None]
        by_level, dense = self.by_level.copy(), self.dense.copy()
        for index, effects in enumerate([by_level, *split_dense(system, dense)]):
            standardised = effects / sigma
            is_grouping = index < len(system.groupings)
            if is_grouping:
                score = self.working_model.score(index, by_level, dense) / sigma
            for covariance, place in system.covariances[index]:
                root = covariance.draw_root(standardised, self.rng)
                if is_grouping:
                    gram = self.working_model.level_grams[index]
                    covariance.interweave(root, standardised, score, gram, self.rng)
                self.moved[:, place] = covariance.coordinates(root)
            effects[:] = standardised * sigma

    def means(self) -> tuple[Floats, Floats]:
        """Those of `by_level` and `dense`, given each point."""
        whitened, _ = self._whitened(self.anchored, np.zeros_like(self.z))
        dense = self.conditional.dense(whitened[:, None])[:, 0]
        return self.conditional.level_means(dense), dense

    def weigh(
        self,
        restrictions: Sequence[Restriction],
        correction: Correction | None,
        shifts: Floats | float,
        rng: np.random.Generator,
    ) -> ImportanceWeights:
        """A Gaussian response needs no `correction`, and its coefficients no `shifts`."""
        conditional, z = self.conditional, self.z.copy()
        if correction:
            drawn = z[:, self.place] * rng.choice(_WIDTHS, (len(z), 1), p=_WIDTH_SHARES)
            z[:, self.place] = drawn + shifts
        log_targets, draws = [], []
        for restriction in restrictions:
            restricted = conditional.restricted(restriction)
            whitened, log_mass = self._whitened(restricted, z)
            log_target = conditional.log_density + restricted.log_density + log_mass
            if correction:
                n_free = self.system.fixed.width - len(restriction.rows)
                log_target -= np.square(restricted.free(z[:, self.place])).sum(axis=1) / 2
                log_target -= _log_mixture_of_widths(restricted.free(drawn), n_free)
            log_targets.append(log_target)
            draws.append(whitened)
        dense = conditional.dense(np.stack(draws, axis=1))
        if correction:
            for index, log_target in enumerate(log_targets):
                log_target += correction.log_weight(dense[:, index])
        return ImportanceWeights(
            np.column_stack(log_targets), dense[:, 0, self.place], z[:, self.place]
        )


def _log_mixture_of_widths(z: Floats, dimensions: int) -> Floats:
    """Its log density at z (point, column), without the powers of 2 pi."""
    squares = np.square(z).sum(axis=1, keepdims=True)
    log_heights = np.log(_WIDTH_SHARES) - dimensions * np.log(_WIDTHS)
    return np.logaddexp.reduce(log_heights - squares / 2 / _WIDTHS**2, axis=1)
