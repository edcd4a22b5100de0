"""The data beside a model's fit, and the effects that it estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from crossbf.numerics.arrays import Floats
from crossbf.report.figures.evidence import intervals
from crossbf.report.figures.style import (
    GREY,
    distinct,
    dodge,
    line_style,
    name_levels,
    new_figure,
    new_panels,
    short,
    styled,
)
from crossbf.report.figures.units import in_data_units

_MAX_DOTS, _MAX_EFFECTS = 1500, 40
_WIDEST_LABELS = 30  # characters in all, before they are slanted


@dataclass(frozen=True)
class FitPanel:
    """One predictor along the axis, with a line for each name in `lines`. A lone one needs none.

    Each table has the columns `x` and `line`, which is a place in `lines`. For a factor, `x` is a
    place in its `levels`. `fitted` also has `median`, `lower` and `upper`, and the others `y`.
    """

    predictor: str
    levels: Sequence[str] | None
    lines: Sequence[str]
    fitted: pd.DataFrame
    means: pd.DataFrame
    dots: pd.DataFrame


@styled()
def fit(panels: Sequence[FitPanel], response: str, transform: str | None, title: str) -> Figure:
    """Draw the fit with its 95% interval, observed means as crosses, and the dots behind them."""
    n_columns = min(len(panels), 2)
    figure = new_figure(1.2 + 2.7 * math.ceil(len(panels) / n_columns))
    grid = new_panels(figure, len(panels), n_columns, sharey=True)
    for axes, panel in zip(grid, panels, strict=True):
        _draw(axes, panel)
    figure.suptitle(title)
    figure.supylabel(in_data_units(grid[0].yaxis, response, transform), fontsize=10)
    return figure


def _draw(axes: Axes, panel: FitPanel) -> None:
    rng = np.random.default_rng(0)  # only to jitter and to thin the dots
    dots = panel.dots.sample(min(len(panel.dots), _MAX_DOTS), random_state=rng)
    handles = []
    for line in range(len(panel.lines)):
        fitted, means, of_line = (
            table[table["line"] == line] for table in (panel.fitted, panel.means, dots)
        )
        style = line_style(line)
        colour, aside, jitter = style["color"], 0.0, np.zeros(len(of_line))
        if panel.levels:
            if len(panel.lines) == 1:  # a line between categories would only suggest an order
                style["linestyle"] = ""
            aside = dodge(line, len(panel.lines), 0.4)
            jitter = rng.uniform(-0.1, 0.1, len(of_line)) / len(panel.lines)
            axes.vlines(
                fitted["x"] + aside, fitted["lower"], fitted["upper"], color=colour, linewidth=2
            )
        else:
            style["marker"] = None
            axes.fill_between(
                fitted["x"], fitted["lower"], fitted["upper"], color=colour, alpha=0.15, linewidth=0
            )
        axes.scatter(
            of_line["x"] + aside + jitter,
            of_line["y"],
            9,
            colour,
            alpha=0.25,
            linewidth=0,
            zorder=0,
        )
        handles += axes.plot(fitted["x"] + aside, fitted["median"], **style)
        axes.plot(means["x"] + aside, means["y"], "x", color=colour, markersize=6)
    if panel.levels:
        name_levels(axes, panel.levels, _WIDEST_LABELS)
        axes.set_xlim(-0.5, len(panel.levels) - 0.5)
    if len(panel.lines) > 1:
        axes.legend(handles, distinct(panel.lines, 32))
    axes.set_xlabel(short(panel.predictor))


@styled()
def effects(names: list[str], estimates: Floats, label: str, is_ratio: bool) -> Figure:
    """Draw each effect's median and 95% interval, from `estimates` (effect, 3)."""
    figure = new_figure(1.5 + 0.28 * min(len(names), _MAX_EFFECTS))
    axes = figure.subplots()
    axes.axvline(1 if is_ratio else 0, color=GREY, linewidth=0.8, zorder=0)
    intervals(axes, names[:_MAX_EFFECTS], estimates[:_MAX_EFFECTS])
    if is_ratio:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        if high < 100 * low:
            steps = (1, 2, 5) if high > 5 * low else (1, 1.25, 1.5, 2, 3, 4, 6, 8)
            axes.xaxis.set_major_locator(LogLocator(subs=steps))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    axes.set_xlabel(short(label, 50))
    some = f" (the first {_MAX_EFFECTS} of {len(names)})" if len(names) > _MAX_EFFECTS else ""
    figure.suptitle(f"Posterior medians with 95% intervals{some}")
    return figure
