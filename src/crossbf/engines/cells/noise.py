"""The covariance of a design's rows that is left once the fixed effects are given.

It comes from subjects, from items, or from groups that each have a variance. Each of those has a
class of its own that follows the `Noise` protocol, and exploits its structure.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crossbf.model.effects import Effect, Effects
from crossbf.numerics.arrays import Floats


@dataclass(frozen=True)
class CrossProducts:
    """What generalised least squares needs of one model's k columns C, whose covariance is V.

    `at` takes points of shape (points, dimensions). It returns log det V, of shape (points,), and
    C' V^-1 C, of shape (points, k, k). If V is the same at all points, both may have length 1.
    `cost` is about how many numbers it computes for one point.
    """

    at: Callable[[Floats], tuple[Floats, Floats]]
    cost: int


class Noise(Protocol):
    """The rows' covariance, in units of sigma squared, as a function of a point.

    A point has each term's log g, and then `n_shares` coordinates for the groups' shares of the
    precision. `loading` has the variance that each random term adds, at g = 1, to each of a
    subject's or an item's own columns.
    """

    loading: dict[Effect, Floats]
    n_shares: int = 0

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        """Prepare for a model whose points have the g's of these `terms`, in this order.

        The design's columns are the cells' basis, the covariates, and the response less its cell's
        mean. `combine`, of shape (design's columns, model's columns), makes the model's from them.
        It always keeps the covariates, just before the response.
        """

    def log_prior(self, shares: Floats) -> Floats:
        """The log prior density of (points, n_shares) coordinates."""
        return np.zeros(len(shares))


def loading_matrix(terms: Effects, loading: dict[Effect, Floats], width: int) -> Floats:
    """The terms' loadings, of shape (terms, width), with zeros for terms that `loading` lacks."""
    return np.reshape([loading.get(term, np.zeros(width)) for term in terms], (len(terms), width))
