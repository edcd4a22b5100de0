"""The transformations of a response that `transform` can name.

Ranks have no inverse, and depend on which rows are analysed. So a table keeps its values, and each
analysis takes their `normal_scores` once it has chosen its rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads scipy.special on first use: many jobs never need it

from crossbf import apa
from crossbf.errors import InputError
from crossbf.numerics.arrays import Bools, Floats

RANK = "rank"
# The reciprocal of a much smaller number overflows.
_SMALLEST_INVERTED = 1e-300
# Values whose relative difference is smaller share a rank.
TIED = 1e-12


@dataclass(frozen=True)
class Transform:
    """A function with its `inverse`, and the values that it `allows`.

    The rest are words: for its `domain`, for itself, and for a `mean` that is carried back.
    """

    function: Callable[[Floats], Floats]
    inverse: Callable[[Any], Any]
    allows: Callable[[Floats], Bools]
    domain: str
    name: str
    mean: str


TRANSFORMS = {
    "log": Transform(
        np.log, np.exp, lambda values: values > 0, "above 0", "natural logarithm", "geometric mean"
    ),
    "sqrt": Transform(
        np.sqrt,
        lambda roots: np.square(np.maximum(roots, 0)),
        lambda values: values >= 0,
        "of 0 or more",
        "square root",
        "back-transformed mean",
    ),
    "inverse": Transform(
        np.reciprocal,
        lambda values: 1 / np.maximum(values, _SMALLEST_INVERTED),
        lambda values: values > _SMALLEST_INVERTED,
        "above 0",
        "reciprocal",
        "harmonic mean",
    ),
}


def transformed(values: Floats, transform: str, place: Callable[[int], object]) -> Floats:
    """Transform values of shape (rows,). One outside the domain stops, named by its `place`."""
    if transform == RANK:
        return values
    chosen = TRANSFORMS[transform]
    outside = ~chosen.allows(values) & ~np.isnan(values)
    if outside.any():
        first = int(outside.argmax())
        raise InputError(
            f"{place(first)} holds {values[first]:g}, and transform {transform} needs values "
            f"{chosen.domain}. Leave such rows out with where, or choose another transform."
        )
    return chosen.function(values)


def refuse_second_transform(as_read: str | None, transform: str | None) -> None:
    """Stop at a transform of data that were read with one. Ranks of ranks do no harm."""
    if as_read and transform and not as_read == transform == RANK:
        raise InputError(f"These data were read with transform {as_read}. Use only one.")


def refuse_margins(transform: str | None) -> None:
    """Stop at margins on a scale that has neither the data's units nor ratios of them."""
    if transform not in (None, "log"):
        raise InputError(
            f"After transform {transform}, a difference has no units for margins. Leave it out, or "
            "use transform log with margins that are ratios. A t-test also takes null_interval, "
            "in SDs."
        )


def refuse_untransformed(mu: float, values: Floats, transform: str | None) -> None:
    """Stop at a null value that lies among the data only as they were before the transform."""
    if transform not in TRANSFORMS or not values.size or values.min() <= mu <= values.max():
        return
    chosen = TRANSFORMS[transform]
    before = chosen.inverse(values)
    if before.min() <= mu <= before.max() and chosen.allows(np.array(mu)):
        raise InputError(
            f"mu is on the scale of the {chosen.name}, where {mu:g} lies beyond all the data. For "
            f"{mu:g} in the data's units, set mu to {chosen.function(np.array(mu, float)):.8g}. If "
            "it is as you meant it, transform the values yourself and leave transform out."
        )


def transform_account(transform: str, names: list[str]) -> str:
    """Write the sentence for a paper that says how the columns of these names were transformed."""
    if transform == RANK:
        return (
            f"The analysis of {apa.joined(names)} used the normal scores of ranks, so its "
            "estimates are not in the original units."
        )
    reversal = ", which reverses its direction" if transform == "inverse" else ""
    return f"We analysed the {TRANSFORMS[transform].name} of {apa.joined(names)}{reversal}."


def normal_scores(values: Floats) -> Floats:
    """Replace each value by the normal quantile of its rank. Ties share one, and NaN stays."""
    scores, present = np.full(values.shape, np.nan), ~np.isnan(values)
    scores[present] = scipy.special.ndtri(_shares_below(values[present]))
    return scores


def has_ranks(values: Floats) -> bool:
    """Whether a predictor has over two values, so that its ranks say something else than it."""
    return np.unique(values).size > 2


def signed_scores(values: Floats) -> Floats:
    """The normal scores of one sample, for its test against zero. A zero scores 0."""
    return np.sign(values) * scipy.special.ndtri((1 + _shares_below(np.abs(values))) / 2)


def _shares_below(values: Floats) -> Floats:
    # Means and differences that are equal on paper can differ in their last digits.
    order = np.argsort(values)
    rising = values[order]
    is_new = np.diff(rising, prepend=-np.inf) > TIED * np.abs(rising)
    places, shares = is_new.cumsum() - 1, np.empty(values.size)
    counts = np.bincount(places)
    shares[order] = (counts.cumsum() - counts / 2)[places] / values.size
    return shares
