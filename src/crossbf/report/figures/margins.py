"""The figure of a test of equivalence."""

import numpy as np
from matplotlib.figure import Figure

from crossbf.engines.effect_size import EffectSize
from crossbf.model.priors import Region
from crossbf.report.figures.style import BLUE, GREY, new_figure, styled, wrapped


@styled()
def against_margins(estimate: EffectSize, margins: Region, label: str) -> Figure:
    """Draw a difference's median and 95% interval over the band between its margins."""
    shown = [*estimate, *margins.finite_ends, 0]
    limits = np.array([min(shown), max(shown)]) + 0.15 * np.ptp(shown) * np.array([-1, 1])
    figure = new_figure(2.0)
    axes = figure.subplots()
    band = np.clip([margins.lower, margins.upper], *limits)
    axes.axvspan(*band, color=GREY, alpha=0.2, linewidth=0, label="Within the margins")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(0, estimate.lower, estimate.upper, color=BLUE, label="95% credible interval")
    axes.plot(estimate.median, 0, "o", color=BLUE, label="Posterior median")
    axes.set(xlim=limits, yticks=[], xlabel=wrapped(label))
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3)
    return figure
