"""The figure of a calibration."""

import math
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from crossbf.report.figures.style import BLUE, GREY, new_figure, notice, styled


@styled()
def reliability(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw how often M1 was true, against its posterior probability.

    `panels` has a table for each title, with a row a bin and the columns probability, share, lower
    and upper.
    """
    if not panels:
        return notice("Too few replicates gave a Bayes factor for a figure.")
    columns = min(len(panels), 4)
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(4.2 if len(panels) == 1 else 0.4 + 1.9 * rows)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (title, bins) in zip(grid, panels.items(), strict=False):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        reach = [bins["share"] - bins["lower"], bins["upper"] - bins["share"]]
        axes.errorbar(bins["probability"], bins["share"], reach, fmt="o", color=BLUE, markersize=4)
        axes.set(aspect="equal", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set_title(title, fontsize=9)
    for axes in grid[len(panels) :]:
        axes.remove()
    xlabel, ylabel = "Posterior probability of M1", "Share that came from M1"
    if len(panels) == 1:
        grid[0].set(xlabel=xlabel, ylabel=ylabel)
    else:
        figure.supxlabel(xlabel, fontsize=10)
        figure.supylabel(ylabel, fontsize=10)
    return figure
