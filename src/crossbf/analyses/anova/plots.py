"""An ANOVA's figures."""

from functools import cache

from crossbf import apa
from crossbf.analyses.anova.estimates import Estimates
from crossbf.model.factors import along_the_axis
from crossbf.questions.curves import Curves
from crossbf.report import figures
from crossbf.report.plots import observations_plot, posterior_plot, residual_plot
from crossbf.report.report import Plot
from crossbf.report.wording import of_response

_ON_INTERACTION = (
    "Bars are the intervals of single means, so whether they overlap is no test of a difference."
)


def anova_plots(estimates: Estimates, curves: Curves) -> list[Plot]:
    """List the figures of the data, of the evidence and of the estimates."""
    seen = estimates.seen
    factors, response = seen.design.factors, seen.response
    estimated = f"{response}, adjusted" if seen.design.covariates else response

    means = cache(estimates.means)

    def interaction() -> object:
        across = seen.options.x_axis or along_the_axis(factors, seen.design.within).name
        return figures.interaction(factors, across, seen.groups, means(), estimated)

    def posterior() -> object:
        return figures.cell_posteriors(means(), seen.groups, estimates.eta_squared, estimated)

    plots = [observations_plot(lambda: seen.groups, response), residual_plot(seen.residuals)]
    if seen.slopes:
        plots.append(seen.slopes.plot)
    if len(factors) > 1:
        title = f"The {of_response('means', response)}, by {apa.joined(f.name for f in factors)}"
        plots.insert(0, Plot("interaction", title, _ON_INTERACTION, interaction))
    return [*plots, *curves.plots(), posterior_plot(posterior)]
