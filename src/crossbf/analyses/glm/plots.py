"""The figures of a model by formula."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from crossbf.analyses.glm.estimates import coefficients
from crossbf.analyses.glm.words import within
from crossbf.engines.fit import Fit
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model.cells import contrasts
from crossbf.model.contrasts import SDS_FROM_MEAN, at_values, places_to_look
from crossbf.model.effects import Effect, contains
from crossbf.model.factors import Factor, along_the_axis
from crossbf.model.families import GAUSSIAN
from crossbf.model.terms import by_grouping, fixed_terms
from crossbf.model.variables import Number, Power, Variable
from crossbf.numerics.arrays import Floats, Ints
from crossbf.questions.curves import Curves
from crossbf.report import figures
from crossbf.report.figures.fitted import FitPanel
from crossbf.report.plots import DATA, posterior_plot, residual_plot
from crossbf.report.report import Plot

_MOST_PANELS, _MOST_LINES, _MOST_BINS, _POINTS_A_LINE = 6, 12, 10, 40
_FIT_CAPTION = (
    "The fit is for a typical level of each grouping, with other predictors at their means. The "
    "observed means are not adjusted so, and may lie a little apart from it."
)


def plots(
    fitted: SampledFit,
    reported: Callable[[], Fit],
    curves: Curves,
    response: str,
    transform: str | None,
) -> list[Plot]:
    """List the data with the fit, the evidence's curves, and the `reported` estimates."""

    def estimates() -> Any:
        table, size = coefficients(reported(), per_sd=True), fitted.design.family.link.effect
        # A contrast of an interaction or of a number names its variables well enough.
        of_factor = table["effect"].isin([factor.name for factor in fitted.design.factors])
        names = list(table["contrast"].mask(of_factor, table["effect"] + ": " + table["contrast"]))
        values = table[["median", "lower", "upper"]].to_numpy()
        is_ratio = fitted.design.family is not GAUSSIAN
        return figures.effects(names, values, size.capitalize() if is_ratio else response, is_ratio)

    shown = [Plot("fit", DATA, _FIT_CAPTION, lambda: _fit(reported(), response, transform))]
    if fitted.design.family is GAUSSIAN:
        shown.append(residual_plot(fitted.residuals))
    return [*shown, *curves.plots(), posterior_plot(estimates)]


def _fit(fit: Fit, response: str, transform: str | None) -> Any:
    """Draw a panel for each term that is in no higher one."""
    effects = [term.columns for term in fixed_terms(fit.design.model)]
    # A power bends the line of its base, and has no panel of its own.
    powers = {name for name, each in fit.design.variables.items() if isinstance(each, Power)}
    effects = [effect for effect in effects if powers.isdisjoint(effect)]
    highest = [
        effect for effect in effects if not any(contains(other, effect) for other in effects)
    ]
    panels = [_panel(fit, effect) for effect in highest[:_MOST_PANELS]]
    title = "The fit with 95% credible intervals; crosses are observed means"
    groupings = list(by_grouping(fit.design.model).values())
    if groupings and any(len(panel.dots) for panel in panels):
        title += f"\nDots are the means of each {groupings[0][0].grouping}"
    if len(highest) > len(panels):
        title += f"\nThe first {len(panels)} of {len(highest)} terms"
    return figures.fit(panels, response, transform, title)


def _panel(fit: Fit, effect: Effect) -> FitPanel:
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
        curve = pd.DataFrame(means, columns=["median", "lower", "upper"])
        curves.append(curve.assign(x=x, line=line))

    line_of_rows = np.zeros(design.n, dtype=np.int64)
    for other in others:
        line_of_rows = line_of_rows * len(places_to_look(other)) + _nearest_place(other)
    trials = design.response.trials
    rows = pd.DataFrame({"x": x_of_rows, "line": line_of_rows, "trials": trials})
    rows["total"] = design.response.observed * trials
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
    label = along.name + within([along.name], design)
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
    return np.abs(variable.values[:, None] - np.array(SDS_FROM_MEAN)).argmin(axis=1)


def _means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    sums = rows.groupby(by, as_index=False)[["total", "trials"]].sum()
    return sums.assign(y=sums["total"] / sums["trials"])
