"""An axis of transformed values, labelled in the data's own units."""

import re

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator

from crossbf.data.transforms import RANK, TRANSFORMS
from crossbf.report.figures.style import short

# Past this ratio of the axis's ends, even steps would crowd at one of them.
_WIDE_RANGE = 5
# The ticks in each decade, for up to this ratio.
_STEPS = {15: (1, 1.5, 2, 3, 5, 7), 300: (1, 2, 5), np.inf: (1,)}


def in_data_units(axis: Axis, response: str, transform: str | None, width: int = 40) -> str:
    """Set the ticks of an axis that is drawn, and return its label, for a name such as log(rt).

    The spacing stays that of the model, so that parallel lines still mean no interaction.
    """
    if transform is None:
        return short(response, width)
    if transform == RANK:
        return f"{short(response, width)} (normal scores of the ranks)"
    chosen, ends = TRANSFORMS[transform], np.array(axis.get_view_interval())
    inside = np.array(axis.get_data_interval())
    low, high = np.sort(chosen.inverse(np.where(ends > 0, ends, inside)))
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    if low > 0 and high > _WIDE_RANGE * low:
        high = min(high, 1e6 * low)  # a reciprocal near zero has no bound
        steps = next(step for most, step in _STEPS.items() if high <= most * low)
        ticks = np.asarray(LogLocator(subs=steps).tick_values(low, high))
    ticks = ticks[(low <= ticks) & (ticks <= high) & chosen.allows(ticks)]
    axis.set_ticks(chosen.function(ticks), [f"{tick:,.10g}" for tick in ticks])
    axis.set_inverted(transform == "inverse")
    name = re.sub(rf"^{transform}\((.*)\)", r"\1", response)
    return f"{short(name, width)} ({transform} scale)"
