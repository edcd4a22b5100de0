"""The scatter plot of a correlation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from crossbf.numerics.arrays import Floats, standardise
from crossbf.report.figures.style import BLUE, INK, new_figure, short, styled

_MAX_POINTS = 3000


@styled()
def pairs(x: Floats, y: Floats, r: float, names: Sequence[str]) -> Figure:
    """Draw the pairs, or a random sample of many, with their least-squares line."""
    (_, x_mean, x_sd), (_, y_mean, y_sd) = standardise(x), standardise(y)
    shown = np.random.default_rng(0).choice(x.size, min(x.size, _MAX_POINTS), replace=False)
    title = f"r = {r:.3f}, with the least-squares line"
    if x.size > _MAX_POINTS:
        title += f" ({_MAX_POINTS:,} pairs at random)"
    figure = new_figure(4.4)
    axes = figure.subplots()
    axes.scatter(x[shown], y[shown], 22 if x.size < 500 else 6, BLUE, alpha=0.6, lw=0)
    axes.axline((x_mean, y_mean), slope=r * y_sd / x_sd, color=INK, lw=1)
    axes.set(xlabel=short(names[0], 70), ylabel=short(names[1], 45), title=title)
    return figure
