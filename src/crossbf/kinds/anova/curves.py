"""An ANOVA's evidence as the prior or the sample changes, at as many points as it can afford."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crossbf.kinds.curves import Curves
from crossbf.models.linear.comparison import Comparison
from crossbf.models.linear.design import Design
from crossbf.models.linear.evidence import (
    TOLERANCE,
    expected_seconds,
    has_strata,
    log_evidence,
    seconds_if_unbalanced,
)
from crossbf.models.linear.running import running_evidence

if TYPE_CHECKING:
    from crossbf.kinds.anova.analysis import Anova

# Finer than a plot can show.
_CURVE_TOLERANCE = 0.02
_CURVE_SECONDS = 30


def anova_curves(anova: "Anova") -> Curves:
    def matched(design: Design) -> dict[str, float]:
        is_quick = has_strata(design) and expected_seconds(design, len(anova.models)) < 0.5
        found = log_evidence(design, anova.models, TOLERANCE if is_quick else _CURVE_TOLERANCE)
        table = Comparison(anova.models, *found).effect_table
        return dict(zip(table["effect"], table["log_bf_matched"], strict=True))

    design, frame, subject = anova.design, anova.data.frame[anova.design.used], anova.roles.subject
    arrival = np.arange(len(frame)) if subject is None else pd.factorize(frame[subject])[0]
    cells = [frame[factor].to_numpy() for factor in anova.roles.factors]
    start = pd.Series(arrival).groupby(cells, sort=False).min().max()
    scales, several = {design.scales[term] for term in design.terms}, len(design.terms) > 1
    # A part of a balanced design is unbalanced. The constants are seconds, as measured.
    seconds = 0.003 + 3e-7 * len(frame)
    if len(design.scales) > 1 or not design.is_plain:
        seconds += seconds_if_unbalanced(design, len(anova.models), _CURVE_TOLERANCE)
    seconds += 0.02 * len(design.counts) * design.unequal_variances
    n_sizes = int(np.clip(_CURVE_SECONDS / seconds, 6, 400))
    slow = 9 * expected_seconds(design, len(anova.models), _CURVE_TOLERANCE) > _CURVE_SECONDS
    return Curves(
        "Each effect, across matched models"
        if several
        else "M1: {}; M0: {}".format(*anova.compared),
        lambda multiple: matched(design.rescaled(multiple)),
        scales.pop() if len(scales) == 1 else None,
        lambda size: matched(
            anova.design_of(frame[arrival < size], anova.roles, anova.options.scale)
        ),
        (start + 1, arrival.max() + 1),
        "observations" if subject is None else "subjects",
        (3 if slow else 17 if len(design.scales) == 1 else 9, n_sizes),
        lambda: running_evidence(design),
    )
