"""The figures of a plan, and of a design's replicates."""

from itertools import product
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crossbf.report.figures.style import (
    GREY,
    distinct,
    line_style,
    new_figure,
    short,
    styled,
    wrapped,
)


@styled()
def chances(
    curves: pd.DataFrame, truths: list[str], marked: int | None, has_groups: bool
) -> Figure:
    """Draw the chances of evidence against n, with the effect and without it.

    `curves` has a row an n, and the columns effect_for_m1, effect_for_m0, null_for_m1 and
    null_for_m0. `truths` word the two panels' assumptions, and a fixed design's n is `marked`.
    """
    figure = new_figure(4.0)
    grid = figure.subplots(1, 2, sharey=True)
    for axes, name, truth in zip(grid, ("effect", "null"), truths, strict=True):
        drawn = [
            axes.plot(curves[f"{name}_{side}"], **line_style(j), markevery=0.1, clip_on=False)[0]
            for j, side in enumerate(("for_m1", "for_m0"))
        ]
        if marked:
            axes.axvline(marked, color=GREY, linestyle=":", linewidth=1)
        axes.set_title(wrapped(f"If {truth}", 38), fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(axis="y", linewidth=0.4)
    label = "Chance of evidence" if marked else "Studies that have stopped"
    grid[0].set(ylim=(0, 1), ylabel=label)
    grid[0].yaxis.set_major_formatter(PercentFormatter(1))
    planned = f" (the dotted line is the planned {marked:,})" if marked else ""
    figure.supxlabel(f"{'n in each group' if has_groups else 'n'}{planned}", fontsize=10)
    figure.legend(
        drawn, ["For an effect (M1)", "Against one (M0)"], loc="outside upper center", ncols=2
    )
    return figure


@styled()
def design_chances(curves: pd.DataFrame, counted: str) -> Figure:
    """Draw the chances of compelling and of misleading evidence against n, which is `counted`.

    `curves` has the columns effect, series, n, compelling and misleading, and the last two's
    standard errors in error_compelling and error_misleading. Each effect has a colour, and a line
    for each series.
    """
    effects, series = (list(curves[name].unique()) for name in ("effect", "series"))
    lines = dict(iter(curves.sort_values("n", kind="stable").groupby(["effect", "series"])))
    figure = new_figure(3.8 + 0.2 * ((len(effects) + len(series) - 1) // 2))
    grid = figure.subplots(1, 2)

    def style(effect: int, of_series: int) -> dict[str, Any]:
        colour = {"color": line_style(effect)["color"]}
        return line_style(of_series if len(series) > 1 else effect) | colour

    for axes, name in zip(grid, ("compelling", "misleading"), strict=True):
        for (i, effect), (j, each) in product(enumerate(effects), enumerate(series)):
            rows = lines[effect, each]
            axes.errorbar(rows["n"], rows[name], 2 * rows[f"error_{name}"], **style(i, j))
        top = 1.02 if name == "compelling" else max(1.3 * curves[name].max(), 0.05)
        axes.set(ylim=(-0.02 * top, top), title=f"{name.capitalize()} evidence")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if curves["n"].nunique() <= 6:
            axes.set_xticks(curves["n"].unique())
        axes.grid(axis="y", linewidth=0.4)
    grid[0].set_ylabel("Chance")
    figure.supxlabel(short(counted, 70), fontsize=10)
    keys, labels = [style(i, 0) for i in range(len(effects))], distinct(effects, 44)
    if len(series) > 1:
        keys = [{"color": key["color"], "linewidth": 6} for key in keys]
        keys += [line_style(j) | {"color": GREY} for j in range(len(series))]
        labels += distinct(series, 44)
    handles = [Line2D([], [], **key) for key in keys]
    figure.legend(handles, labels, loc="outside upper center", ncols=2)
    return figure
