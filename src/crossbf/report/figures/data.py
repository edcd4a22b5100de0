"""Figures of the data themselves."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.special import ndtri

from crossbf.data.descriptives import Groups
from crossbf.model.factors import Factor
from crossbf.numerics.arrays import Floats
from crossbf.report.figures.style import (
    BLUE,
    GREY,
    INK,
    distinct,
    dodge,
    line_style,
    name_levels,
    name_rows,
    new_figure,
    new_panels,
    notice,
    short,
    styled,
)
from crossbf.report.figures.units import in_data_units

# A figure shows at most so many groups, points, panels and lines. With more, none could be read.
MAX_GROUPS = 32
_ESTIMATED = "Estimated means with 95% credible intervals; crosses are observed means"
_MAX_POINTS = 3000
_MAX_PANELS = 9
_MAX_LINES = 12
# A subject's points are joined only while the figure has no more points than this.
_MAX_JOINED = 1000
# Labels are slanted when those of a row of panels have more characters than this.
_CHARACTERS_ACROSS = 45


@styled()
def observations(groups: Groups, response: str) -> Figure:
    """Draw each group's observations beside its mean and SD. `response` labels the axis."""
    rng = np.random.default_rng(0)  # only to jitter and to thin the points
    names = groups.names[:MAX_GROUPS]
    shown = np.flatnonzero(groups.codes < len(names))
    what = "Subjects' cell means" if groups.values.size < groups.n_used else "Observations"
    title = f"{what}, with each group's mean and SD"
    if shown.size > _MAX_POINTS:
        shown = rng.choice(shown, _MAX_POINTS, replace=False)
        title += f" ({_MAX_POINTS:,} points at random)"
    if (total := len(groups.table)) > len(names):
        title += f"\nThe first {len(names)} of {total:,} groups"
    table = groups.table.head(len(names))
    figure = new_figure(1.4 + max(0.3, 1.3 / len(names)) * len(names))
    axes = figure.subplots()
    position = groups.codes[shown] + rng.uniform(-0.28, 0.05, shown.size)
    if groups.subjects is not None and shown.size <= _MAX_JOINED:
        title += "\nA line joins one subject's points"
        position = (
            groups.codes[shown]
            + rng.uniform(-0.2, 0.05, groups.subjects.max() + 1)[groups.subjects[shown]]
        )
        points = pd.DataFrame({"x": groups.values[shown], "y": position}).sort_values("y")
        lines = [rows.to_numpy() for _, rows in points.groupby(pd.Series(groups.subjects[shown]))]
        axes.add_collection(LineCollection(lines, color=GREY, linewidth=0.5, alpha=0.4, zorder=0))
    size = 22 if shown.size < 500 else 6
    axes.scatter(groups.values[shown], position, color=BLUE, alpha=0.6, s=size, linewidth=0)
    axes.errorbar(
        table["mean"],
        table.index + 0.22,
        xerr=table["sd"].fillna(0),
        fmt="D",
        color=INK,
        markersize=4,
    )
    name_rows(axes, distinct(names))
    axes.set_xlabel(in_data_units(axes.xaxis, response, groups.transform, 70))
    axes.set_ylabel(short(groups.noun, 30))
    figure.suptitle(title)
    return figure


@styled()
def residuals(values: Floats) -> Figure:
    """Draw a normal Q-Q plot of residuals, of shape (observations,)."""
    residuals = np.sort(values) / values.std()
    # Evenly spaced on the normal scale, so that thinning keeps both tails whole.
    expected = ndtri((np.arange(residuals.size) + 0.5) / residuals.size)
    shown = np.arange(residuals.size)
    if residuals.size > _MAX_POINTS:
        shown = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], 1000)))
    figure = new_figure()
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, zorder=0)
    axes.scatter(expected[shown], residuals[shown], color=BLUE, s=18, linewidth=0)
    axes.set(xlabel="Normal quantile", ylabel="Residual, in SDs", title="Q-Q plot of the residuals")
    return figure


@styled()
def interaction(
    factors: Sequence[Factor], x_axis: str, groups: Groups, estimates: Floats | None, response: str
) -> Figure:
    """Draw the means of the cells that two or more factors make.

    `x_axis` names a factor. Of the others, that with most levels has lines, and the rest panels.
    `groups` has the observed cells. `estimates`, of shape (cells, 3), has each cell's median and
    the ends of its interval; without it, only observed means are drawn.
    """
    order = sorted(range(len(factors)), key=lambda i: (factors[i].name != x_axis, -len(factors[i])))
    across, lines, *rest = (factors[i] for i in order)
    if len(lines) > _MAX_LINES:
        return notice(f"An interaction plot is drawn for up to {_MAX_LINES} lines.")
    observed = groups.table["mean"].to_numpy()
    columns = [observed, *([observed] * 3 if estimates is None else estimates.T)]
    means, medians, lower, upper = (
        c.reshape(list(map(len, factors))).transpose(order) for c in columns
    )
    panels = list(np.ndindex(means.shape[2:]))
    shown = panels[:_MAX_PANELS]
    n_columns = min(len(shown), 2 if len(shown) in (2, 4, 8) else 3)

    figure = new_figure(1.6 + 2.2 * math.ceil(len(shown) / n_columns))
    grid = new_panels(figure, len(shown), n_columns, sharey=True)
    for axes, panel in zip(grid, shown, strict=True):
        drawn = []
        for i in range(len(lines)):
            # The lines are shifted a little, so that their intervals do not hide each other.
            x = np.arange(len(across)) + dodge(i, len(lines), 0.2)
            at = (slice(None), i, *panel)
            drawn += axes.plot(x, medians[at], **line_style(i))
            axes.vlines(x, lower[at], upper[at], color=drawn[-1].get_color(), linewidth=1)
            axes.plot(x, means[at], "x", color=drawn[-1].get_color(), markersize=5)
        name_levels(axes, across.levels, _CHARACTERS_ACROSS / n_columns)
        where = [
            f"{short(f.name, 14)} = {distinct(f.levels, 14)[i]}"
            for f, i in zip(rest, panel, strict=True)
        ]
        axes.set_title("\n".join(where), fontsize=9)
        axes.set_xlabel(short(across.name))
        axes.margins(x=0.15)
    some = f" (the first {len(shown)} of {len(panels)} panels)" if panels != shown else ""
    figure.suptitle(f"{'Observed means' if estimates is None else _ESTIMATED}{some}")
    figure.supylabel(in_data_units(grid[0].yaxis, response, groups.transform), fontsize=10)
    names = distinct(lines.levels, 24)
    figure.legend(drawn, names, title=short(lines.name, 20), loc="outside right center")
    return figure
