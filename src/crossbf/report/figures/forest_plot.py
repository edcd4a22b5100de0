"""The forest plot of a meta-analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from crossbf.report.figures.style import BLUE, GREY, INK, ORANGE, distinct, new_figure, styled
from crossbf.report.tables import beside_spread

_MAX_LABELLED = 60


@styled()
def forest(studies: pd.DataFrame, pooled: pd.DataFrame, label: str, of_ratios: bool) -> Figure:
    """Draw each study's effect above the pooled estimates.

    `studies` has the columns `study`, `effect`, `error`, `lower` and `upper`. `pooled` has `model`,
    `median`, `lower` and `upper`. The axis `of_ratios` is logarithmic.
    """
    count, is_labelled = len(studies), len(studies) <= _MAX_LABELLED
    step = min(_MAX_LABELLED / count, 1)
    of_studies = step * np.arange(count)
    of_pooled = of_studies[-1] + 1.5 + np.arange(len(pooled))
    figure = new_figure(1.3 + 0.24 * (of_pooled[-1] + 1))
    axes = figure.subplots()
    axes.axvline(int(of_ratios), color=GREY, linewidth=0.8, zorder=0)
    axes.hlines(of_studies, studies["lower"], studies["upper"], color=BLUE, linewidth=1.2 * step)
    weight = np.square(studies["error"].min() / studies["error"])
    axes.scatter(studies["effect"], of_studies, step * (10 + 60 * weight), BLUE, marker="s", lw=0)
    for place, row in zip(of_pooled, pooled.to_dict("records"), strict=True):
        corners = [row["lower"], row["median"], row["upper"], row["median"]]
        axes.fill(corners, place + np.array([0, 0.3, 0, -0.3]), color=ORANGE)

    if of_ratios:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())

    rows = pooled.rename(columns={"model": "study", "median": "effect"})
    places = of_pooled
    if is_labelled:
        rows, places = pd.concat([studies, rows]), np.append(of_studies, of_pooled)
    axes.set_yticks(places, distinct(rows["study"], 28))
    axes.set(ylim=(of_pooled[-1] + 0.8, -0.8), xlabel=label)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    numbers = axes.secondary_yaxis("right")
    numbers.set_ticks(places, _as_text(rows), color=INK, fontsize=9)
    numbers.spines["right"].set_visible(False)
    numbers.tick_params(length=0)
    figure.suptitle("95% confidence intervals of studies, and credible ones of means")
    return figure


def _as_text(rows: pd.DataFrame) -> Sequence[str]:
    spread = 10 * (rows["upper"] - rows["lower"]).min()
    texts = rows[["effect", "lower", "upper"]].map(lambda value: beside_spread(value, spread))
    return ["{} [{}, {}]".format(*row).replace("-", "\u2212") for row in texts.to_numpy()]
