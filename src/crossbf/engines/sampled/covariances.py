"""The prior of a set of coefficients: normal, with an unknown covariance that is inverse Wishart.

A fixed term's g is the case of one dimension. A point holds a covariance as the lower triangular
root A of its precision, A A' / scale^2: the logs of A's diagonal, and then the elements below it.
Under the prior those elements are independent, which is Bartlett's decomposition.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from crossbf.numerics.arrays import LOG_2PI, Floats, Ints

# A variance is rescaled by a choice among this many multiples, whose logs are evenly spaced.
_MULTIPLES = 16
_LOG_SPACINGS = (math.log(0.02), math.log(0.3))


@dataclass(frozen=True)
class Covariance:
    """InvWishart(size, scale^2 I), for the coefficients of some of a set's columns.

    `columns` is (size, copies), and each copy is an independent draw. So correlated slopes have one
    copy, and the columns of a term with one variance have a size of one.
    """

    columns: Ints
    scale: float

    @property
    def size(self) -> int:
        return len(self.columns)

    @property
    def dimensions(self) -> int:
        return self.size * (self.size + 1) // 2

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        diagonal = np.arange(self.size)
        rows, columns = np.tril_indices(self.size, -1)
        return np.append(diagonal, rows), np.append(diagonal, columns)

    def root(self, coordinates: Floats) -> Floats:
        """A (point, size, size), from (point, dimensions)."""
        root = np.zeros((len(coordinates), self.size, self.size))
        root[:, *self._places] = np.hstack(
            [np.exp(coordinates[:, : self.size]), coordinates[:, self.size :]]
        )
        return root

    def coordinates(self, root: Floats) -> Floats:
        """The inverse of `root`."""
        coordinates = root[:, *self._places]
        coordinates[:, : self.size] = np.log(coordinates[:, : self.size])
        return coordinates

    @property
    def df(self) -> Floats:
        """Those of each diagonal element's chi distribution, and zeros for the normal elements."""
        return np.pad(self.size - np.arange(float(self.size)), (0, self.dimensions - self.size))

    @property
    def log_constant(self) -> float:
        """Of the coordinates' prior density."""
        half = self.df[: self.size] / 2
        of_normals = (self.dimensions - self.size) * LOG_2PI / 2
        return -float(((half - 1) * math.log(2) + gammaln(half)).sum()) - of_normals

    def elements(self, start: int) -> Floats:
        """Four rows: where each element of each copy lies in its set, its coordinate and scale."""
        rows, columns = (self.columns[place] for place in self._places)
        coordinates = start + np.arange(self.dimensions)[:, None]
        return np.reshape(np.broadcast_arrays(rows, columns, coordinates, self.scale), (4, -1))

    @property
    def above(self) -> Ints:
        """For each element below the diagonal, the coordinate of its column's diagonal element."""
        return self._places[1][self.size :]

    def draw_root(self, effects: Floats, rng: np.random.Generator) -> Floats:
        """From the conjugate posterior, given coefficients (point, level, column)."""
        values = np.moveaxis(effects[:, :, self.columns], 2, 1).reshape(len(effects), self.size, -1)
        scatter = np.eye(self.size) + values @ values.mT / self.scale**2
        df = self.size + values.shape[2] - np.arange(self.size)
        bartlett = np.tril(rng.standard_normal(scatter.shape), -1)
        diagonal = range(self.size)
        bartlett[:, diagonal, diagonal] = np.sqrt(rng.chisquare(df, (len(effects), self.size)))
        return np.linalg.cholesky(np.linalg.inv(scatter)) @ bartlett

    def interweave(
        self, root: Floats, effects: Floats, score: Floats, gram: Floats, rng: np.random.Generator
    ) -> None:
        """Move the root and the coefficients together, in place (Yu and Meng 2011).

        `draw_root` hardly moves a covariance when each level's data say little. Then the likelihood
        lets all levels' coefficients be stretched or sheared at once. Its log has the gradient
        `score` (point, level, column) and the curvature `gram` (level, column, column).
        """
        for source in range(self.size):
            for moved in range(source + 1):
                along, into = effects[:, :, self.columns[source]], self.columns[moved]
                pushed = (along.swapaxes(0, 1) @ gram[:, into]).swapaxes(0, 1)
                slope = np.einsum("pjc,pjc->p", along, score[:, :, into])
                bend = np.einsum("pjc,pjc->p", along, pushed[:, :, into])
                length = np.square(root[:, moved]).sum(axis=1)
                if moved == source:
                    step = self._draw_stretch(slope, bend, length, rng)
                    root[:, moved] /= 1 + step[:, None]
                else:
                    precision = bend + length
                    pull = slope + (root[:, moved] * root[:, source]).sum(axis=1)
                    step = (pull + np.sqrt(precision) * rng.standard_normal(len(root))) / precision
                    root[:, source] -= step[:, None] * root[:, moved]
                effects[:, :, into] += step[:, None, None] * along
                score -= step[:, None, None] * pushed

    def _draw_stretch(
        self, slope: Floats, bend: Floats, length: Floats, rng: np.random.Generator
    ) -> Floats:
        """A multiple less one, from a lattice that holds the present value at a random place."""
        count = len(slope)
        places = np.arange(_MULTIPLES)[:, None] - rng.integers(_MULTIPLES, size=count)
        log_multiple = places * np.exp(rng.uniform(*_LOG_SPACINGS, count))
        step = np.expm1(log_multiple)
        log_prior = -self.size * log_multiple - length / 2 / np.square(1 + step)
        log_density = log_prior + step * (slope - step * bend / 2)
        chosen = (log_density + rng.gumbel(size=step.shape)).argmax(axis=0)
        return step[chosen, np.arange(count)]


@dataclass(frozen=True)
class Shear:
    """Coordinates for sampling, in which a posterior that lies around some root is straight.

    The data tell a root's columns better in direction than in length, so the elements `below` the
    diagonal follow the exponential of the coordinate `above` them. The shear takes that part out of
    them, with the `slopes` of the typical root. It keeps volumes.
    """

    below: Ints
    above: Ints
    slopes: Floats

    @classmethod
    def around(cls, covariances: Sequence[tuple[Covariance, slice]], point: Floats) -> "Shear":
        below = [
            i for each, place in covariances for i in range(place.start + each.size, place.stop)
        ]
        above = [place.start + i for each, place in covariances for i in each.above]
        return cls(np.array(below, int), np.array(above, int), point[below] / np.exp(point[above]))

    def points(self, coordinates: Floats) -> Floats:
        return self._moved(coordinates, self.slopes)

    def coordinates(self, points: Floats) -> Floats:
        return self._moved(points, -self.slopes)

    def _moved(self, values: Floats, slopes: Floats) -> Floats:
        moved = values.copy()
        moved[..., self.below] += slopes * np.exp(values[..., self.above])
        return moved
