"""Figures of continuous predictors."""

import math

import numpy as np
from matplotlib.figure import Figure

from crossbf.data.descriptives import Groups
from crossbf.data.transforms import RANK, has_ranks
from crossbf.model.covariates import Covariates
from crossbf.numerics.arrays import Floats
from crossbf.report.figures.data import MAX_GROUPS
from crossbf.report.figures.evidence import intervals
from crossbf.report.figures.style import (
    GREY,
    distinct,
    line_style,
    new_figure,
    new_panels,
    short,
    styled,
)
from crossbf.report.figures.units import in_data_units

_MAX_POINTS = 1500


@styled()
def scatter(
    xs: Covariates, y: Floats, response: str, transform: str | None, groups: Groups | None = None
) -> Figure:
    """Draw the response against each predictor, with a least-squares line for each group.

    `xs` has the predictors, and `y` the shape (observations,). Each of the `groups` has its own mix
    of colour, dashes and marker.
    """
    codes = groups.codes if groups else np.zeros(y.size, int)
    members = [np.flatnonzero(codes == i) for i in range(min(codes.max() + 1, MAX_GROUPS))]
    n_columns = min(len(xs.names), 2 if len(xs.names) == 4 else 3)
    n_rows = math.ceil(len(xs.names) / n_columns)
    height = max(4.2, 0.8 + 2 * n_rows, 1 + 0.2 * len(members))  # the last is the legend's
    figure, rng = new_figure(height), np.random.default_rng(0)
    grid = new_panels(figure, len(xs.names), n_columns, sharey=True)
    shown = [rng.permutation(rows)[: _MAX_POINTS // len(members)] for rows in members]
    for axes, name, x in zip(grid, distinct(xs.names, 72 // n_columns), xs.values.T, strict=True):
        drawn = []
        for i, (rows, some) in enumerate(zip(members, shown, strict=True)):
            style, ends = line_style(i), np.array([x[rows].min(), x[rows].max()])
            look = {"color": style["color"], "marker": style["marker"]}
            axes.scatter(x[some], y[some], 14, alpha=0.5, lw=0, **look)
            line = (
                np.polynomial.Polynomial.fit(x[rows], y[rows], 1)(ends)
                if np.ptp(ends)
                else ends * np.nan
            )
            style["markersize"] = 5 if groups else 0
            drawn += axes.plot(ends, line, **style)
        axes.set_xlabel(name + "\n(normal scores)" * (transform == RANK and has_ranks(x)))
    title = "Least-squares lines"
    if len(xs.names) > 1:
        title = "Each predictor alone: least-squares lines"
    if codes.max() >= len(members):
        title += f" of the first {len(members)} of {codes.max() + 1:,} groups"
    if (count := sum(map(len, shown))) < y.size:
        title += f" ({count:,} of {y.size:,} points)"
    figure.suptitle(title)
    figure.supylabel(in_data_units(grid[0].yaxis, response, transform), fontsize=10)
    if groups:
        names = distinct(groups.names[: len(members)], 24)
        figure.legend(drawn, names, title=short(groups.noun, 20), loc="outside right center")
    return figure


@styled()
def slopes(names: list[str], estimates: Floats, response: str) -> Figure:
    """Draw the standardised slopes of the predictors with these names.

    `estimates`, of shape (names, 3), has medians and the ends of their intervals.
    """
    figure = new_figure(1.5 + 0.28 * len(names))
    axes = figure.subplots()
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    intervals(axes, names, estimates)
    axes.set_xlabel(f"SDs of {short(response, 30)} for one SD of the predictor")
    figure.suptitle("Estimates with 95% intervals, under the full model")
    return figure
