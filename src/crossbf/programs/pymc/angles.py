"""One turn of each angle. PyMC repeats an angle's density along the whole line, without end."""

from dataclasses import dataclass

import numpy as np

from crossbf.numerics.arrays import Floats, Ints, LogDensity


@dataclass(frozen=True)
class OneTurn:
    """The turn around the `centres`, for the coordinates at these `places`.

    Every turn has the same integral. This one is cut where the draws are fewest.
    """

    places: Ints
    centres: Floats

    @classmethod
    def around(cls, points: Floats, places: Ints) -> "OneTurn":
        """Centre the turn on the mean direction of (chain, draw, dimension) points."""
        return cls(places, np.angle(np.exp(1j * points[..., places]).mean(axis=(0, 1))))

    def wrapped(self, points: Floats) -> Floats:
        """Move points by whole turns into this one."""
        if not self.places.size:
            return points
        moved = points.copy()
        turns = np.round((points[..., self.places] - self.centres) / (2 * np.pi))
        moved[..., self.places] -= 2 * np.pi * turns
        return moved

    def confined(self, log_density: LogDensity) -> LogDensity:
        """Make a density zero outside this turn."""

        def within(points: Floats) -> Floats:
            is_inside = (np.abs(points[:, self.places] - self.centres) <= np.pi).all(axis=1)
            return np.where(is_inside, log_density(points), -np.inf)

        return within
