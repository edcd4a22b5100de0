"""What a reader must be told about the data, whatever the test."""

from collections.abc import Sequence

import numpy as np

from crossbf.apa import Remark
from crossbf.model.factors import Factor

_WIDE_SD_RATIO = 2.0


def unequal_spreads(sds: Sequence[float]) -> list[str]:
    """Tell of groups whose SDs differ widely, for a model that cannot let them differ."""
    known = np.array(sds)[~np.isnan(sds)]
    if not known.size or not known.max() > _WIDE_SD_RATIO * known.min():
        return []
    return [
        f"The groups' SDs run from {known.min():.3g} to {known.max():.3g}, while this model has "
        "one variance for all of them."
    ]


def stray_levels(factors: Sequence[Factor]) -> list[str]:
    """A level with a single row, among well-filled ones, is most often a mistyped label."""
    return [
        Remark(
            f"The level {factor.levels[counts.argmin()]!r} of {factor.name} has a single row, and "
            "was analysed as a group of its own.",
            "If it is a mistyped label, correct it.",
        )
        for factor in factors
        for counts in [np.bincount(factor.codes)]
        if counts.min() == 1 and np.median(counts) >= 5
    ]
