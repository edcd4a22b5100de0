"""The figures that kinds share."""

from collections.abc import Callable
from typing import Any

from crossbf.data.descriptives import Groups
from crossbf.numerics.arrays import Floats
from crossbf.report import figures
from crossbf.report.report import Plot
from crossbf.report.wording import of_response

CURVES = ("prior_scale", "sequential")
_IF_IT_EXISTS = (
    "This shows how large an effect is if it exists. Whether it does is the Bayes factor's "
    "question."
)


def observations_plot(groups: Callable[[], Groups], response: str) -> Plot:
    """Show each group's observations, with their mean and SD."""
    caption = "Diamonds are means, and bars span one SD on each side."
    title = f"The observed {of_response('values', response)}"
    return Plot("data", title, caption, lambda: figures.observations(groups(), response))


def residual_plot(residuals: Callable[[], Floats]) -> Plot:
    """Show the residuals against the quantiles of a normal distribution."""
    caption = "The classical model assumes normal residuals, which would lie near the line."
    return Plot("residuals", "The residuals", caption, lambda: figures.residuals(residuals()))


def posterior_plot(
    draw: Callable[[], Any], caption: str = _IF_IT_EXISTS, title: str = "The posterior"
) -> Plot:
    """Give a kind's own figure of its estimates its name."""
    return Plot("posterior", title, caption, draw)
