"""The figure of a linear model's fit, beside its data."""

from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crossbf.data.transforms import RANK, has_ranks
from crossbf.engines.effect_size import estimate_table
from crossbf.engines.fit import Fit
from crossbf.model.cells import contrasts
from crossbf.model.contrasts import at_values, columns_at, places_to_look, usual_values
from crossbf.model.effects import Effect, contains
from crossbf.model.factors import Factor, along_the_axis
from crossbf.model.terms import by_grouping
from crossbf.model.variables import Number, Power, Variable
from crossbf.numerics.arrays import Floats, Ints
from crossbf.report import figures
from crossbf.report.figures.fitted import FitPanel
from crossbf.report.report import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS, _MOST_LINES, _MOST_BINS, _POINTS_A_LINE = 6, 12, 10, 40
_FIT_CAPTION = (
    "The fit holds any other predictors at their means, and any grouping at a typical level. The "
    "observed means are not adjusted so, and may lie a little apart from it."
)


def fit_plot(
    fit: Callable[[], Fit],
    response: str,
    transform: str | None,
    within: Callable[[str], str] = lambda name: "",
) -> Plot:
    """Show the fit beside the data. An interaction's lines are its simple slopes.

    `within` gives what follows a predictor's name on its axis.
    """
    title = f"The fitted and the observed values of {response}"
    return Plot("fit", title, _FIT_CAPTION, lambda: _fit(fit(), response, transform, within))


def _fit(fit: Fit, response: str, transform: str | None, within: Callable[[str], str]) -> "Figure":
    """Draw a panel for each term that is in no higher one."""
    # A power bends the line of its base, and has no panel of its own.
    powers = {name for name, each in fit.design.variables.items() if isinstance(each, Power)}
    effects = [effect for effect in fit.design.fixed_effects if powers.isdisjoint(effect)]
    distinct = list(dict.fromkeys(tuple(dict.fromkeys(effect)) for effect in effects))
    highest = [
        effect for effect in distinct if not any(contains(other, effect) for other in distinct)
    ]
    panels = [_panel(fit, effect, within, transform) for effect in highest[:_MOST_PANELS]]
    title = "The fit with 95% credible intervals; crosses are observed means"
    groupings = list(by_grouping(fit.design.model).values())
    if groupings and any(len(panel.dots) for panel in panels):
        title += f"\nDots are the means of each {groupings[0][0].grouping}"
    if len(highest) > len(panels):
        title += f"\nThe first {len(panels)} of {len(highest)} terms"
    return figures.fit(panels, response, transform, title)


def _panel(
    fit: Fit, effect: Effect, within: Callable[[str], str], transform: str | None
) -> FitPanel:
    """A number runs along the axis, or else time or the longest factor. The rest make lines."""
    design = fit.design
    variables = [design.variables[name] for name in effect]
    numbers = [variable for variable in variables if isinstance(variable, Number)]
    factors = [variable for variable in variables if isinstance(variable, Factor)]
    along: Variable = numbers[0] if numbers else along_the_axis(factors)
    others = [variable for variable in variables if variable is not along]
    x, columns, x_of_rows = _axis(along)
    lines = list(product(*map(places_to_look, others)))[:_MOST_LINES]
    curves = []
    for line, places in enumerate(lines):
        values = {v.name: at.repeat(len(x), 0) for v, (_, at) in zip(others, places, strict=True)}
        means = fit.means(at_values(design, {along.name: columns, **values}))
        curves.append(estimate_table(means).assign(x=x, line=line))

    line_of_rows = np.zeros(design.n, dtype=np.int64)
    for other in others:
        line_of_rows = line_of_rows * len(places_to_look(other)) + _nearest_place(other)
    out_of = design.response.denominators
    rows = pd.DataFrame({"x": x_of_rows, "line": line_of_rows, "out_of": out_of})
    rows["total"] = design.response.observed * out_of
    groupings = list(by_grouping(design.model))
    if groupings:
        dots = _means(rows.assign(level=design.codes(groupings[0])), ["x", "line", "level"])
    else:
        dots = rows.assign(y=design.response.observed)
        if isinstance(along, Number):
            dots["x"] = along.centre + along.unit * along.values
    if dots["y"].nunique() <= 2:
        dots = dots.head(0)  # two stripes would show nothing
    names = [", ".join(label for label, _ in places) for places in lines]
    levels = along.levels if isinstance(along, Factor) else None
    is_scored = transform == RANK and isinstance(along, Number) and has_ranks(along.values)
    label = along.name + within(along.name) + " (normal scores)" * is_scored
    return FitPanel(label, levels, names, pd.concat(curves), _means(rows, ["x", "line"]), dots)


def _axis(variable: Variable) -> tuple[Floats, Floats, Floats]:
    """The places on the axis, the variable's columns there, and each row's place or bin."""
    if isinstance(variable, Factor):
        return (
            np.arange(len(variable), dtype=float),
            contrasts(variable),
            variable.codes.astype(float),
        )
    values = pd.Series(variable.values)
    if values.nunique() > _MOST_BINS:
        bins = pd.qcut(values, _MOST_BINS, labels=False, duplicates="drop")
        values = values.groupby(bins).transform("mean")
    grid = np.linspace(variable.values.min(), variable.values.max(), _POINTS_A_LINE)
    centre, unit = variable.centre, variable.unit
    return centre + unit * grid, grid[:, None], centre + unit * values.to_numpy()


def _nearest_place(variable: Variable) -> Ints:
    if isinstance(variable, Factor):
        return variable.codes
    places = columns_at(variable, usual_values(variable))
    return np.abs(variable.values - places).argmin(axis=0)


def _means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    sums = rows.groupby(by, as_index=False)[["total", "out_of"]].sum()
    return sums.assign(y=sums["total"] / sums["out_of"])
