"""What is integrated: a model's prior times its likelihood, under each of some restrictions.

For a Gaussian response, the coordinates are a system's point, and the rest is in closed form.
Another family adds scores, which stand for the fixed coefficients and any dispersion, and are
standard normal under the working model. Its value is then an unbiased estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, ndtri

from crossbf.engines.sampled.covariances import Shear
from crossbf.engines.sampled.restrictions import Restriction
from crossbf.engines.sampled.separation import ladder
from crossbf.engines.sampled.sites import Approximation
from crossbf.engines.sampled.weights import Correction, Levels
from crossbf.engines.sampled.working_model import Conditional, WorkingModel
from crossbf.numerics.arrays import LOG_2PI, Floats
from crossbf.numerics.proposals import StretchedNormal

_MOST_NODES = 64
# The variance that a level's nodes may leave in a log weight. More nodes cost more, and earn less.
_NOISE_A_NODE, _NOISE_OF_LATTICE = 0.025, 0.02
_NOISE_POINTS = 24
# If some row's fixed predictor has a larger SD than this, the outcomes may be nearly separated.
# The scores then get far heavier tails.
_LOOSE_SD = 1.0
_NO_SCORES = StretchedNormal(0)


@dataclass
class ModelTarget:
    """The importance sampler's target. It counts the `seconds` that it has roughly taken.

    `rungs` are the working models, of which there are several only under separation.
    """

    approximation: Approximation
    rungs: Sequence[WorkingModel]
    restrictions: Sequence[Restriction]
    shear: Shear
    seed: int
    scores: StretchedNormal = _NO_SCORES
    levels: Levels | None = None
    n_nodes: int = 0
    seconds: float = 0.0

    @classmethod
    def around(
        cls, approximation: Approximation, anchor: Restriction, point: Floats, seed: int
    ) -> "ModelTarget":
        """The target under `anchor`, for a posterior that lies around `point`."""
        system, model = approximation.system, approximation.model
        rungs, shear = (
            ladder(model, anchor, point),
            Shear.around([*system.each_covariance()], point),
        )
        target = cls(approximation, rungs, [anchor], shear, seed)
        if not system.likelihood:
            return target
        points = np.tile(point, (_NOISE_POINTS, 1))
        conditional = Conditional(model, points[target.pieces(len(points))[0]])
        sds = np.linalg.norm(np.linalg.solve(conditional.root[0], system.fixed.columns.T), axis=0)
        size = system.fixed.width + bool(approximation.dispersion)
        target.scores = StretchedNormal(size, 1 if sds.max() > _LOOSE_SD else 2)
        if system.groupings:
            target.levels = Levels(system)
            target.n_nodes = target._fewest_nodes(conditional)
        return target

    def _fewest_nodes(self, conditional: Conditional) -> int:
        """Those of a level, at which the weights' own noise is small."""
        system, rng = self.approximation.system, np.random.default_rng(self.seed)
        z = rng.standard_normal((len(conditional.sigma), system.n_coefficients))
        _, dense = conditional.coefficients(self.restrictions[0], z)
        is_lattice, n_nodes = system.groupings[0].width == 1, 2
        while n_nodes < _MOST_NODES:
            repeats = [
                Correction(conditional, self.levels, n_nodes, rng).log_ratio(
                    dense, self.approximation.log_dispersion
                )
                for _ in range(2)
            ]
            noise = np.var(repeats, axis=0, ddof=1).mean()
            if noise < (_NOISE_OF_LATTICE if is_lattice else _NOISE_A_NODE * n_nodes):
                break
            n_nodes = max(2 * n_nodes, 8 if is_lattice else 0)
        return n_nodes

    def under(self, restrictions: Sequence[Restriction]) -> "ModelTarget":
        return replace(self, restrictions=restrictions)

    @property
    def n_uniforms(self) -> int:
        """A Gaussian model draws its fixed coefficients from further uniforms."""
        return 0 if self.scores.size else self.approximation.system.fixed.width

    @property
    def seconds_per_point(self) -> float:
        system, model = self.approximation.system, self.rungs[0]
        each = 300 + 20 * system.fixed.width**2
        if system.likelihood:
            each += (12 + 2 * self.n_nodes) * (system.n_rows + 2 * model.rows.largest.size)
        return len(self.rungs) * (model.seconds_per_point + 1e-9 * each * len(self.restrictions))

    def points(self, coordinates: Floats) -> Floats:
        """The system's points at some coordinates."""
        return self.shear.points(coordinates[:, : self.approximation.system.dimensions])

    def pieces(self, count: int) -> list[slice]:
        system = self.approximation.system
        return self.rungs[0].pieces(count, min(system.n_rows, 25_000) if system.likelihood else 0)

    def __call__(self, coordinates: Floats, uniform: Floats) -> tuple[Floats, Floats]:
        each = [self.weigh(coordinates[at], uniform[at]) for at in self.pieces(len(coordinates))]
        log_values, fixed = map(np.vstack, zip(*each, strict=True))
        return log_values, fixed

    @np.errstate(all="ignore")
    def weigh(
        self, coordinates: Floats, uniform: Floats, first: Conditional | None = None
    ) -> tuple[Floats, Floats]:
        """The same for one piece, for which the `first` rung may have been solved already.

        With several rungs, each one's draw counts by its share of all their densities there (Veach
        and Guibas 1995), and one of the draws is kept by its weight.
        """
        rng = np.random.default_rng([self.seed, round(1e9 * self.seconds)])
        self.seconds += len(coordinates) * self.seconds_per_point
        points = self.points(coordinates)
        conditionals = [first or Conditional(self.rungs[0], points)]
        conditionals += (Conditional(rung, points) for rung in self.rungs[1:])
        z = coordinates[:, points.shape[1] :] if self.scores.size else ndtri(uniform)
        each = [self._given(conditional, z, rng) for conditional in conditionals]
        log_values, fixed = map(np.array, zip(*each, strict=True))
        if len(conditionals) == 1:
            return log_values[0].T, fixed[0, 0]
        for rung, restriction in np.ndindex(log_values.shape[:2]):
            densities = [other.log_joint(fixed[rung, restriction]) for other in conditionals]
            log_shares = log_softmax(densities, axis=0)
            log_values[rung, restriction] += log_shares[rung]
        log_values = np.fmax(log_values, -np.inf)
        kept = (log_values[:, 0] + rng.gumbel(size=log_values[:, 0].shape)).argmax(axis=0)
        return np.logaddexp.reduce(log_values).T, fixed[kept, 0, np.arange(len(points))]

    def _given(
        self, conditional: Conditional, z: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """One working model's values and draws, for each restriction."""
        width, log_values, draws = conditional.centre.shape[1], [], []
        for restriction in self.restrictions:
            restricted = conditional.restricted(restriction)
            whitened, log_mass = restricted.draw(z[:, :width])
            log_values.append(conditional.log_density + restricted.log_density + log_mass)
            draws.append(conditional.fixed(whitened))
        if self.scores.size:
            log_dispersion, log_scores = None, -(np.square(z[:, :width]) + LOG_2PI).sum(axis=1) / 2
            if dispersion := self.approximation.dispersion:
                log_dispersion, log_slope = dispersion.at(z[:, -1])
                log_scores += log_slope
            correction = Correction(conditional, self.levels, self.n_nodes, rng)
            noise = rng.standard_normal((len(z), conditional.model.rows.n_others))
            for log_value, fixed in zip(log_values, draws, strict=True):
                dense = conditional.groups.dense(fixed, noise)
                log_value += log_scores + correction.log_ratio(dense, log_dispersion)
        return np.fmax(log_values, -np.inf), np.array(draws)
