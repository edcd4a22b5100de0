"""Figures of counts: each category's share, with its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crossbf.numerics.arrays import Floats
from crossbf.report.figures.style import (
    COLOURS,
    distinct,
    dodge,
    line_style,
    name_rows,
    new_figure,
    styled,
    wrapped,
)

_MAX_GROUPS = 20


@styled()
def shares(
    counts: Floats,
    estimates: Floats,
    groups: Sequence[str],
    outcomes: Sequence[str],
) -> Figure:
    """Draw each outcome's share of each group.

    `counts` has the shape (groups, outcomes), and `estimates` adds an axis for the median and the
    interval's ends.
    """
    n_groups = min(len(groups), _MAX_GROUPS)
    # The second of two outcomes only mirrors the first.
    n_outcomes = 1 if len(outcomes) == 2 else min(len(outcomes), len(COLOURS))
    figure = new_figure(1.7 + n_groups * (0.2 + 0.14 * n_outcomes))
    axes, drawn = figure.subplots(), []
    for j in range(n_outcomes):
        median, lower, upper = estimates[:n_groups, j].T
        place = np.arange(n_groups) + dodge(j, n_outcomes, 0.7)
        style: dict[str, Any] = {**line_style(j), "linestyle": "", "markersize": 5}
        axes.hlines(place, lower, upper, color=style["color"], linewidth=1.5, clip_on=False)
        drawn += axes.plot(median, place, **style, clip_on=False)
    names = distinct(groups[:n_groups], 40)
    labels = [f"{name} (n = {n:,.0f})" for name, n in zip(names, counts.sum(axis=1), strict=False)]
    name_rows(axes, labels)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", linewidth=0.4)
    if n_outcomes == 1:
        axes.set_xlabel(wrapped(f"Share of {outcomes[0]}", 60))
    else:
        axes.set_xlabel("Share")
        shown = distinct(outcomes[:n_outcomes], 24)
        figure.legend(drawn, shown, loc="outside right center")
    title = "Posterior medians with 95% intervals"
    if n_groups < len(groups) or 2 < n_outcomes < len(outcomes):
        title += ", for the first categories"
    figure.suptitle(title)
    return figure
