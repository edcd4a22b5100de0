"""One between factor whose groups each have a variance."""

import math

import numpy as np

from crossbf.engines.cells.noise import CrossProducts, Noise
from crossbf.engines.variances import Spreads
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effects
from crossbf.numerics.arrays import Floats

# Between precisions so far apart the likelihood is negligible, and the algebra loses digits.
_MAX_LOG_RATIO = 24.0


class Unequal(Noise):
    def __init__(self, design: CellDesign, basis: Floats) -> None:
        self.spreads, self.loading = Spreads.of(design.y, design.cells), {}
        self.n_shares, self.columns = len(basis) - 1, np.pad(basis, ((0, 0), (0, 1)))

    def cross_products(self, terms: Effects, combine: Floats) -> CrossProducts:
        columns, spreads = self.columns @ combine, self.spreads
        products = spreads.n[:, None, None] * columns[:, :, None] * columns[:, None, :]
        products[:, -1, -1] += spreads.ss

        def at(points: Floats) -> tuple[Floats, Floats]:
            log_weights = spreads.log_weights(points[:, len(terms) :])
            log_weights = log_weights.clip(max=log_weights.min(1, keepdims=True) + _MAX_LOG_RATIO)
            return -log_weights @ spreads.n, np.tensordot(np.exp(log_weights), products, 1)

        return CrossProducts(at, products[0].size)

    def log_prior(self, shares: Floats) -> Floats:
        return self.spreads.log_prior(shares)

    def log_null(self) -> tuple[float, float]:
        """The null model's evidence, with the constant that `CellLikelihood` leaves out."""
        (ratio, error), n = self.spreads.log_bf_under_the_null(), self.spreads.n
        return ratio - 0.5 * math.log(n.mean()) - (n.sum() - 1) / 2 * math.log(n.sum() - 1), error
