"""A model as numbers: its columns, their priors and the likelihood. It holds no names.

The unknowns fall in two parts. The coefficients, fixed and by group, are normal given the rest. The
rest is a `point`: each covariance's coordinates and, for a Gaussian response, log sigma last.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from crossbf.engines.sampled.covariances import Covariance
from crossbf.model.likelihoods import Likelihood
from crossbf.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Coefficients:
    """A coefficient for each of `columns` (row, column) at each level that `codes` give the rows.

    The fixed effects are such a set, with one level.
    """

    columns: Floats
    codes: Ints
    covariances: tuple[Covariance, ...]

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def size(self) -> int:
        return self.levels * self.width

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(row, coefficient), with the coefficients of a level side by side."""
        places = self.codes[:, None] * self.width + np.arange(self.width)
        starts = np.arange(self.codes.size + 1) * self.width
        parts = (self.columns.ravel(), places.ravel(), starts)
        return sparse.csr_array(parts, shape=(self.codes.size, self.size))

    @cached_property
    def members(self) -> sparse.csr_array:
        """(level, row), with a one where the row has the level."""
        ones = np.ones(self.codes.size, np.float32)
        return sparse.csr_array((ones, (self.codes, np.arange(self.codes.size))))

    def gram(self, weights: Floats) -> Floats:
        """Each level's weighted cross-products: (level, column, column)."""
        products = self.matrix.T @ (weights[:, None] * self.columns)
        return products.reshape(self.levels, self.width, self.width)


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

    @cached_property
    def sets(self) -> tuple[Coefficients, ...]:
        """The set that is eliminated level by level, which may be empty; then the dense ones."""
        no_grouping = Coefficients(np.zeros((self.n_rows, 0)), self.fixed.codes, ())
        return (*(self.groupings or [no_grouping]), self.fixed)

    @cached_property
    def dense_matrix(self) -> sparse.csr_array:
        return sparse.hstack([coefficients.matrix for coefficients in self.sets[1:]], "csr")

    @cached_property
    def dense_places(self) -> list[slice]:
        """Where each set but the first lies among the dense coefficients."""
        ends = accumulate((coefficients.size for coefficients in self.sets[1:]), initial=0)
        return [slice(start, end) for start, end in pairwise(ends)]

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
    def n_scaled(self) -> int:
        """The number of coefficients whose prior is in units of sigma."""
        return sum(
            grouping.levels * c.columns.size for grouping in self.sets for c in grouping.covariances
        )

    def seconds_per_point(self, n_evaluations: int = 4) -> float:
        """The rough cost of a point, which paces the work without a clock.

        A family that is not Gaussian has its likelihood evaluated `n_evaluations` times a point.
        The constants are nanoseconds for the operations of `working_model` and `weights`.
        """
        largest, dense = self.sets[0], sum(coefficients.size for coefficients in self.sets[1:])
        algebra = largest.size * (60 * largest.width + dense * (1 + 0.025 * dense))
        algebra += dense**2 * (3 + 0.012 * dense)
        return 1e-9 * (2e4 + algebra + (8 * n_evaluations * self.n_rows if self.likelihood else 0))
