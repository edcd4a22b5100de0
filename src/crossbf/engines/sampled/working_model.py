"""A weighted linear mixed model, whose coefficients integrate in closed form at any point.

For a Gaussian response it is the model itself. For another family it stands in for the model, and
`weights` corrects it.
"""

import math
from functools import cached_property

import numpy as np

from crossbf.engines.kernel.fixed import factorise
from crossbf.engines.kernel.groupings import Eliminated, GroupedRows
from crossbf.engines.sampled.restrictions import Restricted, Restriction
from crossbf.engines.sampled.system import System
from crossbf.model.likelihoods import Sites
from crossbf.numerics.arrays import LOG_2PI, Floats, diagonals

_NUMBERS_AT_ONCE = 400_000
# The log density where the algebra has run out of digits. It is finite for the sake of a search.
_NOTHING = -1e30


class WorkingModel:
    """A system whose likelihood is replaced by some `sites`."""

    def __init__(self, system: System, sites: Sites) -> None:
        self.system, self.sites = system, sites
        response = sites.shift / sites.precision
        columns = np.column_stack([system.fixed.columns, response])
        self.rows = GroupedRows(system.groupings, columns, sites.precision)
        # Sites lack this constant of a normal likelihood.
        self.log_height = sites.shift @ response / 2

    @property
    def seconds_per_point(self) -> float:
        """The rough cost of a `Conditional`."""
        return self.rows.plan.seconds_per_point + 1e-9 * (1500 + 30 * self.system.fixed.width**2)

    def pieces(self, count: int, least: int = 0) -> list[slice]:
        """Batches of so many points that suit the cache, if each holds at `least` these numbers."""
        at_once = math.ceil(_NUMBERS_AT_ONCE / max(self.rows.numbers_per_point, least))
        return [slice(start, start + at_once) for start in range(0, count, at_once)]

    def log_density(self, points: Floats, anchor: Restriction) -> Floats:
        """Each point's prior times its marginal likelihood, under the equalities of `anchor`."""
        each = (Conditional(self, points[piece]) for piece in self.pieces(len(points)))
        return np.concatenate([conditional.log_density_under(anchor) for conditional in each])


class Conditional:
    """The normal posterior of the coefficients at each of some points.

    `log_density` is each point's prior times its marginal likelihood. Draws are one for each point,
    or any number for a single point.
    """

    @np.errstate(all="ignore")
    def __init__(self, model: WorkingModel, points: Floats) -> None:
        self.model, system = model, model.system
        self.sigma, priors = system.sigma(points), system.priors(points)
        self.groups = Eliminated(model.rows, priors.precisions, priors.log_det)
        gram, location = self.groups.gram, system.location
        if location.any():  # measure the coefficients from their priors' centres
            moved = np.eye(location.size + 1)
            moved[:-1, -1] = -location
            gram = moved.T @ gram @ moved
        solved = factorise(self.groups.log_det, gram, priors.of_fixed)

        self.ss = solved.ss
        value = priors.log_density - solved.log_det / 2 - self.ss / 2 / self.sigma**2
        if system.likelihood:
            value += model.log_height
        else:  # the flat intercept takes up one row
            value -= (system.n_rows - 1) * (np.log(self.sigma) + LOG_2PI / 2)
        self.log_density = np.fmax(value, _NOTHING)
        solved.root[~(value > _NOTHING)] = np.eye(location.size + 1)
        self.root = solved.root[:, :-1, :-1]
        self.centre = (solved.root[:, -1, :-1] + location @ self.root) / self.sigma[:, None]

    @cached_property
    def _spread(self) -> Floats:
        return np.linalg.inv(self.root)

    def restricted(self, restriction: Restriction) -> Restricted:
        return Restricted(restriction, self._spread, self.centre, self.sigma)

    def log_density_under(self, anchor: Restriction) -> Floats:
        return self.log_density + (self.restricted(anchor).log_density if len(anchor.equal) else 0)

    def fixed(self, whitened: Floats) -> Floats:
        """The fixed coefficients, from draws of `centre + z`."""
        return self.sigma[:, None] * np.vecmat(whitened, self._spread)

    def scores(self, fixed: Floats) -> Floats:
        """The z that gives these fixed coefficients."""
        return np.vecmat(fixed / self.sigma[:, None], self.root) - self.centre

    def log_joint(self, fixed: Floats) -> Floats:
        """`log_density` with that of some fixed coefficients, but for its powers of 2 pi sigma."""
        log_heights = np.log(diagonals(self.root)) - np.square(self.scores(fixed)) / 2
        return self.log_density + log_heights.sum(axis=1)

    def coefficients(self, anchor: Restriction, z: Floats) -> tuple[Floats, Floats]:
        """Those of the largest grouping (draw, level, column), and the dense ones.

        `z` (draw, coefficient) is standard normal, or zero for their means. It has the largest
        grouping's, the other groupings' and the fixed coefficients' in turn.
        """
        rows = self.model.rows
        of_levels, of_others, of_fixed = np.hsplit(z, np.cumsum([rows.largest.size, rows.n_others]))
        fixed = self.fixed(self.restricted(anchor).draw(of_fixed)[0])
        dense = self.groups.dense(fixed, self.sigma[:, None] * of_others)
        means = self.groups.level_means(dense)
        noise = (self.sigma[:, None] * of_levels).reshape(means.shape)
        return means + self.groups.level_deviations(noise), dense
