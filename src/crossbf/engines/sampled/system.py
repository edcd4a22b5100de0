"""A model as numbers: its columns, their priors and the likelihood. It holds no names.

The unknowns fall in two parts. The coefficients, fixed and by group, are normal given the rest. The
rest is a `point`: each covariance's coordinates and, for a Gaussian response, log sigma last.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crossbf.engines.kernel.groupings import EliminationPlan, Grouping
from crossbf.engines.sampled.covariances import Covariance
from crossbf.errors import InputError
from crossbf.model.design import EXACT_FIT
from crossbf.model.likelihoods import Likelihood
from crossbf.numerics.arrays import Floats, Ints

_LEAST_SIGMA = 1e-6
_MOST_CORRELATIONS = 6


@dataclass(frozen=True)
class Coefficients(Grouping):
    """A grouping's coefficients, with their prior. The fixed ones are such a set, of one level."""

    covariances: tuple[Covariance, ...]


class Priors(NamedTuple):
    """The priors at each of some points. `log_density` is the points' own.

    Each grouping has a precision (point, column, column), and `log_det` is that of all their
    coefficients' covariance. `of_fixed` (point, column) is the fixed coefficients' precision.
    """

    log_density: Floats
    precisions: list[Floats]
    log_det: Floats
    of_fixed: Floats


@dataclass(frozen=True)
class System:
    """The linear predictor is the sum over `groupings`, of which the largest is first, and `fixed`.

    A fixed column under no covariance has a normal prior with `location` and `precision`, in the
    predictor's own units. A precision of zero makes it flat. `response` is a standardised Gaussian
    response, or another family's likelihood.
    """

    groupings: tuple[Coefficients, ...]
    fixed: Coefficients
    location: Floats
    precision: Floats
    response: Floats | Likelihood

    @property
    def likelihood(self) -> Likelihood | None:
        return self.response if isinstance(self.response, Likelihood) else None

    @property
    def n_rows(self) -> int:
        return self.fixed.codes.size

    @property
    def sets(self) -> tuple[Coefficients, ...]:
        return (*self.groupings, self.fixed)

    @cached_property
    def covariances(self) -> list[list[tuple[Covariance, slice]]]:
        """For each set, its covariances with their places in a point."""
        start = 0
        by_set: list[list[tuple[Covariance, slice]]] = []
        for coefficients in self.sets:
            by_set.append([])
            for covariance in coefficients.covariances:
                by_set[-1].append((covariance, slice(start, start + covariance.dimensions)))
                start += covariance.dimensions
        return by_set

    def each_covariance(self) -> Iterator[tuple[Covariance, slice]]:
        for of_set in self.covariances:
            yield from of_set

    @property
    def dimensions(self) -> int:
        of_sigma = 0 if self.likelihood else 1
        return sum(covariance.dimensions for covariance, _ in self.each_covariance()) + of_sigma

    def sigma(self, points: Floats) -> Floats:
        """The unit of the covariances, at each point."""
        return np.ones(len(points)) if self.likelihood else np.exp(points[:, -1])

    @property
    def needs_chains(self) -> bool:
        """Whether it has so many correlations that their mode says too little."""
        return sum(len(each.above) for each, _ in self.each_covariance()) > _MOST_CORRELATIONS

    def seconds_per_point(self) -> float:
        """The rough cost of a point, which is known before anything is computed."""
        plan = self.groupings and EliminationPlan.at_worst(self.groupings, self.fixed.width)
        return (
            2e-5
            + (plan.seconds_per_point if plan else 0)
            + (3e-8 * self.n_rows if self.likelihood else 0)
        )

    def require_noise(self, point: Floats) -> None:
        if self.sigma(point[None])[0] < _LEAST_SIGMA:
            raise InputError(EXACT_FIT)

    @property
    def n_coefficients(self) -> int:
        return sum(each.size for each in self.sets)

    @property
    def n_scaled(self) -> int:
        """The number of coefficients whose prior is in units of sigma."""
        return sum(
            grouping.levels * c.columns.size for grouping in self.sets for c in grouping.covariances
        )

    @cached_property
    def _bartlett(self) -> tuple[Floats, float]:
        """The degrees of freedom of all covariances' coordinates, and their priors' constant."""
        each = [covariance for covariance, _ in self.each_covariance()]
        df = np.concatenate([np.zeros(0), *(covariance.df for covariance in each)])
        return df, sum(covariance.log_constant for covariance in each)

    @cached_property
    def _elements(self) -> list[tuple[Ints, Ints, Ints, Floats]]:
        """For each set, its precision's root by element: row, column, coordinate and scale."""
        by_set = []
        for covariances in self.covariances:
            each = [covariance.elements(place.start) for covariance, place in covariances]
            *places, scales = np.hstack([np.zeros((4, 0)), *each])
            rows, columns, coordinates = np.array(places, int)
            by_set.append((rows, columns, coordinates, scales))
        return by_set

    def priors(self, points: Floats) -> Priors:
        df, log_constant = self._bartlett
        values = points[:, : df.size].copy()
        log_density = values @ df + log_constant
        values[:, df > 0] = np.exp(values[:, df > 0])
        log_density -= np.square(values).sum(axis=1) / 2

        precisions, log_det = [], np.zeros(len(points))
        for grouping, (rows, columns, coordinates, scales) in zip(
            self.groupings, self._elements, strict=False
        ):
            root = np.zeros((len(points), grouping.width, grouping.width))
            root[:, rows, columns] = elements = values[:, coordinates] / scales
            precisions.append(root @ root.mT)
            log_det -= 2 * grouping.levels * np.log(elements[:, rows == columns]).sum(axis=1)
        columns, _, coordinates, scales = self._elements[-1]
        of_fixed = np.square(self.sigma(points))[:, None] * self.precision
        of_fixed[:, columns] = np.square(values[:, coordinates] / scales)
        return Priors(log_density, precisions, log_det, of_fixed)

    def split(self, dense: Floats) -> list[Floats]:
        """Views of dense coefficients as (draw, level, column), for each set that they have."""
        sets = (*self.groupings[1:], self.fixed)
        parts = np.hsplit(dense, np.cumsum([each.size for each in sets[:-1]], dtype=int))
        return [
            part.reshape(len(dense), each.levels, each.width)
            for part, each in zip(parts, sets, strict=True)
        ]

    def linear_predictors(self, by_level: Floats, dense: Floats) -> Floats:
        """(row, draw), from the largest grouping's coefficients and the dense ones."""
        *others, fixed = self.split(dense)
        eta = self.fixed.columns @ fixed[:, 0].T
        for grouping, values in zip(self.groupings, [by_level, *others], strict=False):
            eta += grouping.matrix @ values.reshape(len(dense), -1).T
        return eta
