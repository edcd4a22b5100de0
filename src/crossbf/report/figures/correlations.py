"""Figures of correlations: a pair's scatter, and the matrix of many."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from crossbf import apa
from crossbf.numerics.arrays import Floats, standardise
from crossbf.report.figures.style import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    PINK,
    distinct,
    new_figure,
    plain_number,
    short,
    styled,
)

_MAX_POINTS = 3000

_MAX_WITH_NUMBERS, _MAX_NAMES = 10, 50
# Beyond a hundred, more evidence changes no conclusion.
_MARKS = np.log([1 / 100, 1 / 10, 1, 10, 100])


@styled()
def pairs(x: Floats, y: Floats, r: float, names: Sequence[str], left_out: Floats) -> Figure:
    """Draw the pairs, or a random sample of many, with their least-squares line.

    Any pairs that were `left_out`, of the shape (2, pairs), are crosses.
    """
    (_, x_mean, x_sd), (_, y_mean, y_sd) = standardise(x), standardise(y)
    shown = np.random.default_rng(0).choice(x.size, min(x.size, _MAX_POINTS), replace=False)
    title = f"r = {r:.3f}, with the least-squares line"
    if x.size > _MAX_POINTS:
        title += f" ({_MAX_POINTS:,} pairs at random)"
    figure = new_figure(4.4)
    axes = figure.subplots()
    axes.scatter(x[shown], y[shown], 22 if x.size < 500 else 6, BLUE, alpha=0.6, lw=0)
    if left_out.size:
        axes.scatter(
            left_out[0], left_out[1], 40, ORANGE, marker="x", label="Left out of r and the line"
        )
        figure.legend(loc="outside lower right")  # inside, it would pass for a pair
    axes.axline((x_mean, y_mean), slope=r * y_sd / x_sd, color=INK, lw=1)
    axes.set(xlabel=short(names[0], 70), ylabel=short(names[1], 45), title=title)
    return figure


@styled()
def correlation_matrix(names: Sequence[str], r: Floats, log_bf10: Floats, symbol: str) -> Figure:
    """Draw coefficients below the diagonal, and Bayes factors above it.

    Both arrays have an entry for each pair, in the order of the upper triangle's rows.
    """
    count = len(names)
    first, second = np.triu_indices(count, 1)
    sizes, evidence = np.full((2, count, count), np.nan)
    sizes[second, first], evidence[first, second] = r, log_bf10

    figure = new_figure(6.6 if count > 4 else 5.2)
    axes = figure.subplots()
    of_size = LinearSegmentedColormap.from_list("size", [ORANGE, "white", BLUE])
    of_evidence = LinearSegmentedColormap.from_list("evidence", [PINK, "white", GREEN])
    below = axes.imshow(sizes, of_size, vmin=-1, vmax=1, aspect="auto")
    above = axes.imshow(evidence, of_evidence, vmin=_MARKS[0], vmax=_MARKS[-1], aspect="auto")
    figure.colorbar(below, location="bottom", shrink=0.6, label=f"Below the diagonal: {symbol}")
    bar = figure.colorbar(above, shrink=0.6, extend="both", label="Above the diagonal: BF10")
    bar.set_ticks(list(_MARKS), labels=list(map(plain_number, _MARKS)))

    if count <= _MAX_WITH_NUMBERS:
        for i, j, size, value in zip(first.tolist(), second.tolist(), r, log_bf10, strict=True):
            colour = "white" if size > 0.7 else INK
            text = apa.number(size, bounded=True)
            axes.text(i, j, text, color=colour, ha="center", va="center", fontsize=9)
            text = plain_number(value)
            axes.text(j, i, text, ha="center", va="center", fontsize=9 if count < 8 else 7)
    step = math.ceil(count / _MAX_NAMES)
    places, labels = range(0, count, step), distinct(names, 18)[::step]
    size = 10 if count <= 20 else 6
    axes.set_yticks(places, labels, fontsize=size)
    axes.set_xticks(places, labels, fontsize=size, rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
