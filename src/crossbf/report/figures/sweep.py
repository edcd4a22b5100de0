"""Figures of the sampled routes: the estimates over seeds, the chains, and a calibration."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import MaxNLocator

from crossbf.audits import ROUTES
from crossbf.numerics.arrays import Floats
from crossbf.records import format_bf
from crossbf.report.figures.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    distinct,
    new_figure,
    new_panels,
    notice,
    short,
    styled,
    wrapped,
)

# In inches, for one variable's density and trace.
ROW_HEIGHT = 1.15
_SHOWN_VARIABLES, _SHOWN_DRAWS = 8, 2000
# A reference value is drawn if it lies within this many of the seeds' ranges from their mean.
_RANGES_IN_VIEW = 8


@styled()
def histogram(seeds: pd.DataFrame, rows: pd.DataFrame, notes: Mapping[str, str]) -> Figure:
    """Draw one comparison's estimates over the seeds, with a panel for each sampled route.

    `seeds` has the columns route, log_bf10 and reliable, and `rows` the comparison's rows of the
    summary. `notes` may rename a reference route in the legend, and under "gap" explain why it lies
    apart.
    """
    headline, gap = rows.set_index("route"), notes.get("gap")
    routes = list(seeds["route"].unique())
    figure = new_figure(4.8 if gap else 4.4)
    grid = figure.subplots(1, len(routes), squeeze=False)[0]
    for axes, route in zip(grid, routes, strict=True):
        _histogram(axes, seeds[seeds["route"] == route], headline, notes)
        axes.set_title(f"{ROUTES[route].title}\n{axes.get_title()}", fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(6 // len(routes)))
    model, against = next(zip(rows["model"], rows["against"], strict=True))
    figure.suptitle(wrapped(f"M1: {model}; M0: {against}"))
    handles, labels = grid[0].get_legend_handles_labels()
    reason = gap and wrapped(gap, 90)
    figure.legend(
        handles, labels, loc="outside lower center", ncols=2, title=reason, title_fontsize=9
    )
    return figure


def _histogram(
    axes: Axes, seeds: pd.DataFrame, headline: pd.DataFrame, notes: Mapping[str, str]
) -> None:
    """Draw one route's seeds, and mark the reference values that `headline` has by route."""
    reliable = seeds[seeds["reliable"]]
    values = (seeds if reliable.empty else reliable)["log_bf10"].dropna().to_numpy()
    # Bayes factors are easier to read than their logs, unless they are extreme or far apart.
    plain = values.size > 0 and np.abs(values).max() < math.log(1e4) and np.ptp(values) < 2

    def placed(log_bf: Floats) -> Floats:
        return np.exp(log_bf) if plain else log_bf

    if values.size > 1 and np.ptp(values) > 0:
        bins = min(round(1.5 * math.sqrt(values.size)), 60)
        sns.histplot(
            x=placed(values), bins=bins, color=BLUE, alpha=0.35, edgecolor="white", ax=axes
        )
        width = np.ptp(placed(values)) / bins
        sns.kdeplot(x=placed(values), color=BLUE, cut=2, ax=axes, label="Density")
        density = axes.lines[-1]
        density.set_ydata(np.asarray(density.get_ydata()) * values.size * width)
        axes.relim()
        axes.set_ylim(0, 1.05 * axes.dataLim.ymax)
    else:
        axes.vlines(placed(values), 0, values.size, color=BLUE, linewidth=6, label="Estimate")
    marks = {
        "exact": ("Exact", INK, "-"),
        "bayesfactor": ("R's BayesFactor", ORANGE, "--"),
    }
    for route, (name, colour, dashes) in marks.items():
        if route not in headline.index or math.isnan(value := headline.at[route, "log_bf10"]):
            continue
        label = f"{notes.get(route, name)}: BF10 = {format_bf(value, 6)}"
        # A value far away would squeeze the seeds into one bar.
        if "gap" in notes or (
            values.size and abs(value - values.mean()) <= _RANGES_IN_VIEW * np.ptp(values) + 1e-3
        ):
            axes.axvline(float(placed(value)), color=colour, linestyle=dashes, label=label)
        else:
            axes.plot([], [], " ", label=f"{label} (off the scale)")
    failed = len(seeds) - len(reliable)
    left_out = f", {failed:,} unreliable left out" if failed else ""
    title = "all seeds unreliable" if reliable.empty else f"{len(reliable):,} seeds{left_out}"
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="BF10" if plain else "log BF10", ylabel="Seeds", title=title)


@styled()
def traces(draws: Mapping[str, Mapping[str, Floats]], names: Mapping[str, str]) -> Figure:
    """Draw the densities and the traces of each model's first variables, thinned.

    `draws` has each model's variables, of shape (chains, draws), and `names` describes the models.
    """
    draws = {
        model: {
            name: values[:, :: math.ceil(values.shape[1] / _SHOWN_DRAWS)]
            for name, values in list(variables.items())[:_SHOWN_VARIABLES]
        }
        for model, variables in draws.items()
        if variables
    }
    if not draws:
        return notice("There are no draws to show.")
    heights = [0.4 + ROW_HEIGHT * len(variables) for variables in draws.values()]
    figure = new_figure(sum(heights))
    parts = figure.subfigures(len(draws), height_ratios=heights, squeeze=False).ravel()
    for part, (model, variables) in zip(parts, draws.items(), strict=True):
        part.suptitle(short(f"{model}: {names[model]}", 70), fontsize=12)
        draw_traces(part, variables, combined=False)
    return figure


def draw_traces(figure: FigureBase, variables: Mapping[str, Floats], combined: bool) -> None:
    """Draw a row for each variable of shape (chains, draws): its density, and its trace.

    The density has a curve for each chain, unless they are `combined`.
    """
    grid = figure.subplots(len(variables), 2, squeeze=False, width_ratios=[2, 3])
    for (left, right), name, values in zip(
        grid, distinct(variables, 26), variables.values(), strict=True
    ):
        if not np.isfinite(values).all():
            values = np.where(np.isfinite(values), values, np.nan)
        # A variance such as g can span many orders of magnitude.
        if (values > 0).all() and values.max() > 100 * np.median(values):
            name, values = f"log10 {name}", np.log10(values)
        for i, chain in enumerate([values.ravel()] if combined else values):
            if np.isfinite(chain).all() and np.ptp(chain) > 0:
                window = tuple(np.quantile(chain, [0.002, 0.998]))
                colour = COLOURS[i % len(COLOURS)]
                sns.kdeplot(
                    x=chain[np.clip(chain, *window) == chain],
                    cut=0,
                    gridsize=80,
                    color=colour,
                    linewidth=1,
                    ax=left,
                )
        for i, chain in enumerate(values):
            right.plot(
                chain, color=COLOURS[i % len(COLOURS)], linewidth=0.3, alpha=0.7, rasterized=True
            )
        left.set(yticks=[], ylabel="")
        right.margins(x=0)
        for axes, what in ((left, "density"), (right, "trace")):
            axes.set_title(f"{name}: {what}", fontsize=9, loc="left")
            axes.tick_params(labelsize=8)
            axes.xaxis.set_major_locator(MaxNLocator(4))
    grid[-1, 1].set_xlabel("Draw shown (a colour a chain)", fontsize=9)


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
    grid = new_panels(figure, len(panels), columns, sharex=True, sharey=True)
    for axes, (title, bins) in zip(grid, panels.items(), strict=True):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        reach = [bins["share"] - bins["lower"], bins["upper"] - bins["share"]]
        axes.errorbar(bins["probability"], bins["share"], reach, fmt="o", color=BLUE, markersize=4)
        axes.set(aspect="equal", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set_title(title, fontsize=9)
    xlabel, ylabel = "Posterior probability of M1", "Share that came from M1"
    if len(panels) == 1:
        grid[0].set(xlabel=xlabel, ylabel=ylabel)
    else:
        figure.supxlabel(xlabel, fontsize=10)
        figure.supylabel(ylabel, fontsize=10)
    return figure
