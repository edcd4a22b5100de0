"""The figures of a model by formula."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from crossbf.analyses.glm.words import within
from crossbf.engines.effect_size import INTERVAL
from crossbf.engines.fit import Fit
from crossbf.engines.sampled.fit import SampledFit
from crossbf.model.families import GAUSSIAN
from crossbf.questions.curves import Curves
from crossbf.questions.fitted import fit_plot
from crossbf.questions.slopes import coefficients
from crossbf.report import figures
from crossbf.report.plots import posterior_plot, residual_plot
from crossbf.report.report import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plots(
    fitted: SampledFit,
    reported: Callable[[], Fit],
    curves: Curves,
    response: str,
    transform: str | None,
) -> list[Plot]:
    """List the data with the fit, the evidence's curves, and the `reported` estimates."""

    def estimates() -> "Figure":
        table, size = coefficients(reported(), per_sd=True), fitted.design.family.link.effect
        # A contrast of an interaction or of a number names its variables well enough.
        of_factor = table["effect"].isin([factor.name for factor in fitted.design.factors])
        names = list(table["contrast"].mask(of_factor, table["effect"] + ": " + table["contrast"]))
        values = table[INTERVAL].to_numpy()
        is_ratio = fitted.design.family is not GAUSSIAN
        return figures.effects(names, values, size.capitalize() if is_ratio else response, is_ratio)

    shown = [fit_plot(reported, response, transform, lambda name: within([name], fitted.design))]
    if fitted.design.family is GAUSSIAN:
        shown.append(residual_plot(fitted.residuals))
    return [*shown, *curves.plots(), posterior_plot(estimates)]
