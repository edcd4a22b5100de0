"""The few parameters of a hierarchical model on which the others depend, such as its group SDs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from crossbf.bridge.precision import precision_root
from crossbf.numerics.arrays import Floats, Ints

MOST_HUBS = 32
# A hub is at least this dependent on the rest, and so many times as dependent as is typical.
_LEAST_DEPENDENCE, _TIMES_TYPICAL = 0.25, 3
# So many of the first hubs also act through their products.
_INTERACTING = 5
_SCORES = np.linspace(-3, 3, 25)


def find_hubs(draws: Floats, gradients: Floats | None, efficiency: float) -> Ints:
    """List the hubs among standardised (draws, parameters), the most connected first.

    A parameter's Fisher information times its variance is 1 if it is normal and independent of the
    rest. Whatever it has beyond that measures its dependence, linear or not.
    """
    if gradients is None:
        # Linear dependence shows in the precision, and that of a spread in the others' squares.
        linear = np.square(precision_root(draws, None, efficiency)).sum(axis=1) - 1
        squares = np.square(draws)
        correlations = draws.T @ (squares - 1) / (len(draws) * squares.std(axis=0))
        dependence = linear + np.square(correlations).sum(axis=1)
    else:
        dependence = gradients.var(axis=0) - 1
    least = max(_LEAST_DEPENDENCE, _TIMES_TYPICAL * np.median(dependence))
    order = np.argsort(-dependence)[:MOST_HUBS]
    return order[dependence[order] > least]


@dataclass(frozen=True)
class HubBasis:
    """Smooth functions of the hubs, orthonormal over the draws, with the constant first.

    They are polynomials in each hub's normal score, which is held within three SDs.
    """

    quantiles: Floats
    to_orthonormal: Floats

    @classmethod
    def fit(cls, hubs: Floats) -> "HubBasis":
        """Fit the basis to (draws, hubs)."""
        ranks = ndtri((np.arange(len(hubs)) + 0.5) / len(hubs))
        quantiles = np.sort(hubs, axis=0)[np.searchsorted(ranks, _SCORES).clip(0, len(hubs) - 1)]
        root = np.linalg.qr(_polynomials(hubs, quantiles) / np.sqrt(len(hubs)), mode="r")
        return cls(quantiles, np.linalg.pinv(root * np.sign(root[0, 0])))

    def __call__(self, hubs: Floats) -> Floats:
        """Evaluate the functions at (points, hubs), as (points, functions)."""
        return _polynomials(hubs, self.quantiles) @ self.to_orthonormal


def _polynomials(hubs: Floats, quantiles: Floats) -> Floats:
    scores = [np.interp(x, column, _SCORES) for x, column in zip(hubs.T, quantiles.T, strict=True)]
    powers = [z**power for power in (1, 2, 3) for z in scores]
    products = [a * b for a, b in combinations(scores[:_INTERACTING], 2)]
    return np.column_stack([np.ones(len(hubs)), *powers, *products])
