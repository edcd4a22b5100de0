"""Shrink many noisy estimates toward zero, where most of them belong."""

import numpy as np

from crossbf.numerics.arrays import Floats

# The squared z scores below which an estimate may be set to zero.
_THRESHOLDS = (0.5, 1, 2, 4, 7, 11, 16, 25)
_TINY = 1e-100


def shrunk(estimates: Floats, variances: Floats) -> Floats:
    """Apply Breiman's garrote to each row of estimates, whose sampling `variances` are known.

    A row takes the threshold with the least risk, by Stein's unbiased estimate of that.
    """
    z2 = np.maximum(np.square(estimates) / np.maximum(variances, _TINY), _TINY)
    risks = [
        np.where(
            z2 > threshold, 1 + threshold * (threshold + 2) / np.maximum(z2, threshold), z2 - 1
        ).sum(axis=-1)
        for threshold in _THRESHOLDS
    ]
    threshold = np.array(_THRESHOLDS)[np.argmin(risks, axis=0)][..., None]
    return estimates * (1 - threshold / np.maximum(z2, threshold))
