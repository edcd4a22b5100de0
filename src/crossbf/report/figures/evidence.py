"""Figures of the exact route: how the evidence moves, and the posterior."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crossbf.data.descriptives import Groups
from crossbf.engines.effect_size import EffectPosterior, EffectSize
from crossbf.model.effects import Effect, term_name
from crossbf.model.priors import Region
from crossbf.numerics.arrays import Floats
from crossbf.records import format_bf
from crossbf.report.figures.data import MAX_GROUPS
from crossbf.report.figures.style import (
    BLUE,
    GREY,
    ORANGE,
    bayes_factor_axis,
    distinct,
    dodge,
    line_style,
    name_rows,
    new_figure,
    new_panels,
    notice,
    plain_number,
    short,
    styled,
    wrapped,
)
from crossbf.report.figures.units import in_data_units

# Curves share a panel while they are this few, and span no more than this in natural logs.
_MAX_SHARED_CURVES = 7
_MAX_SHARED_RANGE = 12.0


def _plot_curves(
    curves: pd.DataFrame, title: str, xlabel: str, finish: Callable[[Axes], None]
) -> Figure:
    """Draw each column of log Bayes factors as a curve. `finish` sets up each x axis."""
    several = curves.shape[1] > 1
    # A huge effect would flatten the others' curves, so then each gets its own panel.
    apart = several and (
        curves.shape[1] > _MAX_SHARED_CURVES or np.ptp(curves.to_numpy()) > _MAX_SHARED_RANGE
    )
    n_panels, n_columns = (curves.shape[1], 3) if apart else (1, 1)
    figure = new_figure(1.2 + 1.9 * math.ceil(n_panels / n_columns) if apart else 3.8)
    grid = new_panels(figure, n_panels, n_columns)
    drawn = []
    for i, (_, values) in enumerate(curves.items()):
        axes = grid[i] if apart else grid[0]
        drawn += axes.plot(
            curves.index, values.to_numpy(), **line_style(0 if apart else i), markevery=0.08
        )
        axes.set_title(distinct(curves.columns, 24)[i] if apart else "", fontsize=9)
    for i, axes in enumerate(grid):
        finish(axes)
        bayes_factor_axis(axes, "" if i % n_columns else "BF10")
    figure.supxlabel(xlabel, fontsize=10)
    figure.suptitle(wrapped(title))
    if several and not apart:
        figure.legend(drawn, distinct(curves.columns, 24), loc="outside right center")
    return figure


@styled()
def prior_scale(curves: pd.DataFrame, scale: float | None, title: str) -> Figure:
    """Draw the Bayes factors against the prior's scale.

    `curves` has a column of log Bayes factors for each effect, and multiples of the scale in use as
    its index. `scale` is that scale, or None when terms have different ones.
    """

    def finish(axes: Axes) -> None:
        marks = np.geomspace(0.25, 4, 3 if len(axes.figure.axes) > 1 else 5)
        axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
        axes.set_xticks(np.log(marks), [f"{mark * (scale or 1):.3g}" for mark in marks])

    what = "Prior scale" if scale else "Multiple of each term's prior scale"
    xlabel = f"{what} (the dotted line is the one used)"
    return _plot_curves(curves.rename(index=math.log), title, xlabel, finish)


@styled()
def sequential(curves: pd.DataFrame, counted: str, title: str) -> Figure:
    """Draw the Bayes factors as the data come in.

    `curves` has a column of log Bayes factors for each effect, and sample sizes as its index.
    `counted` names what they count, such as "subjects".
    """

    def finish(axes: Axes) -> None:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))

    sparse = len(curves) < min(60, np.ptp(curves.index) / 2)
    some = f" (only {len(curves)} sizes were computed)" if sparse else ""
    return _plot_curves(curves, title, f"Number of {counted}{some}", finish)


@styled()
def prior_and_posterior(
    posterior: EffectPosterior,
    log_prior: Callable[[Any], Floats],
    label: str,
    log_bf10: float | None,
    null: Region | None = None,
    point: float = 0.0,
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> Figure:
    """Draw the prior and the posterior of an effect size, both without restriction.

    `log_prior` gives the prior's log density, and `label` names the effect. `log_bf10` is given
    when it is the ratio of the densities at the null's `point`, and `null` when the null is an
    interval. The effect cannot lie beyond `limits`.
    """
    size = posterior.summary
    low, high = posterior.quantile(0.002), posterior.quantile(0.998)
    margin = 0.25 * (max(high, point) - min(low, point))
    low, high = np.clip([min(low, point) - margin, max(high, point) + margin], *limits)
    inside = (low < posterior.effect) & (posterior.effect < high)
    grid = np.union1d(np.linspace(low, high, 400), posterior.effect[inside])

    figure = new_figure(4.2)
    axes = figure.subplots()
    density = np.interp(grid, posterior.effect, posterior.density)
    axes.plot(grid, np.exp(log_prior(grid)), "--", color=ORANGE, label="Prior")
    axes.plot(grid, density, color=BLUE, label="Posterior")
    band = (size.lower <= grid) & (grid <= size.upper)
    interval = f"95% credible interval [{size.lower:#.3g}, {size.upper:#.3g}]"
    axes.fill_between(
        grid, density, where=band, color=BLUE, alpha=0.15, linewidth=0, label=interval
    )
    title = "The effect size, with no restriction on its sign or size"
    if null is not None:
        ends = np.clip([null.lower, null.upper], low, high)
        axes.axvspan(*ends, color=GREY, alpha=0.2, linewidth=0, label="Null interval")
    elif log_bf10 is not None:
        at_point = float(log_prior(point))
        marks = (
            ("Prior", at_point, ORANGE, "s"),
            ("Posterior", at_point - log_bf10, BLUE, "o"),
        )
        for name, value, colour, marker in marks:
            text = f"{name} density at {point:g}: {format_bf(value, 3)}"
            axes.plot(point, math.exp(value), marker, color=colour, label=text, clip_on=False)
        title = f"The ratio of the densities at {point:g} is BF10 = {format_bf(log_bf10)}"
    axes.set(xlabel=wrapped(label), ylabel="Density", title=title)
    axes.set(xlim=(low, high), ylim=(0, None))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled()
def cell_posteriors(
    means: Floats | None, groups: Groups, eta_squared: Mapping[Effect, Floats], response: str
) -> Figure:
    """Draw the posteriors of the cells' means, and of each effect's share of the variance.

    `means` has the shape (cells, 3), and each value of `eta_squared` the shape (3,): a median and
    the ends of its interval. `groups` names the cells.
    """
    if means is None:
        return notice("This design has too many cells for their posteriors to be drawn.")
    shown = groups.names[:MAX_GROUPS]
    heights = [1.0 + 0.25 * len(shown), 1.0 + 0.25 * len(eta_squared)]
    figure = new_figure(sum(heights) + 0.6)
    top, bottom = figure.subplots(2, height_ratios=heights)
    intervals(top, shown, means[: len(shown)])
    some = f" (the first {len(shown)} groups)" if shown != groups.names else ""
    measured = in_data_units(top.xaxis, response, groups.transform)
    top.set(xlabel=f"Mean of {measured}{some}", ylabel=short(groups.noun, 24))
    intervals(bottom, list(map(term_name, eta_squared)), np.array(list(eta_squared.values())))
    bottom.set(xlabel="Generalised eta squared", xlim=(0, None))
    figure.suptitle("Posterior medians with 95% intervals, under the full model")
    return figure


def intervals(axes: Axes, names: list[str], estimates: Floats) -> None:
    """Draw a row for each name. `estimates`, of shape (names, 3), has medians and intervals."""
    (median, low, high), rows = estimates.T, np.arange(len(names))
    axes.hlines(rows, low, high, color=BLUE, linewidth=1.5)
    axes.plot(median, rows, "o", color=BLUE, markersize=5)
    name_rows(axes, distinct(names))


@styled()
def overview(responses: pd.DataFrame) -> Figure:
    """Draw the Bayes factors of several responses: a row a response, and a mark an effect.

    `responses` has the columns response, effect and log_bf10.
    """
    names = list(responses["response"].unique())
    figure = new_figure(1.6 + 0.25 * len(names))
    axes = figure.subplots()
    axes.axvspan(-math.log(3), math.log(3), color=GREY, alpha=0.2, linewidth=0)
    # Beyond a thousand, more evidence changes no conclusion, and would squeeze the rest.
    marks = np.log([1 / 1000, 1 / 100, 1 / 10, 1, 10, 100, 1000])
    effects, drawn = responses.groupby("effect", sort=False), []
    for i, (_, rows) in enumerate(effects):
        place = np.arange(len(rows)) + dodge(i, effects.ngroups, 0.5)
        style: dict[str, Any] = {**line_style(i), "linestyle": "", "markersize": 5}
        drawn += axes.plot(rows["log_bf10"].clip(marks[0], marks[-1]), place, **style)
    lowest, *between, highest = map(plain_number, marks)
    axes.set_xticks(marks, [f"≤ {lowest}", *between, f"≥ {highest}"])
    name_rows(axes, distinct(names))
    axes.set_xlabel("Bayes factor for the effect")
    axes.set_xlim(marks[0] - 0.4, marks[-1] + 0.4)
    axes.grid(axis="y", linewidth=0.4)
    claims = [wrapped(str(claim), 90) for claim in effects.groups]
    if len(claims) == 1:
        figure.suptitle(f"The evidence for {claims[0]}")
    else:
        n_columns = int(np.clip(90 // max(map(len, claims)), 1, 3))
        figure.legend(drawn, claims, loc="outside upper center", ncols=n_columns)
        figure.set_figheight(figure.get_figheight() + 0.2 * len(claims) / n_columns)
    return figure


@styled()
def against_margins(estimate: EffectSize, margins: Region, label: str, none: float) -> Figure:
    """Draw a median and 95% interval over the band between the margins. `none` is no effect."""
    shown = [*estimate, *margins.finite_ends, none]
    limits = np.array([min(shown), max(shown)]) + 0.15 * np.ptp(shown) * np.array([-1, 1])
    figure = new_figure(2.0)
    axes = figure.subplots()
    band = np.clip([margins.lower, margins.upper], *limits)
    axes.axvspan(*band, color=GREY, alpha=0.2, linewidth=0, label="Within the margins")
    axes.axvline(none, color=GREY, linewidth=0.8)
    axes.hlines(0, estimate.lower, estimate.upper, color=BLUE, label="95% credible interval")
    axes.plot(estimate.median, 0, "o", color=BLUE, label="Posterior median")
    axes.set(xlim=limits, yticks=[], xlabel=wrapped(label))
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3)
    return figure
