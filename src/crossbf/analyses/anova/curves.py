"""An ANOVA's evidence as the prior or the sample changes, at as many points as it can afford."""

import math
from functools import cache

import numpy as np
import pandas as pd

from crossbf.analyses.anova.observations import Observations
from crossbf.engines.cells.curves import log_bf_changes, running_evidence
from crossbf.engines.cells.evidence import (
    PATIENCE_SECONDS,
    TOLERANCE,
    expected_seconds,
    has_strata,
    log_evidence,
    seconds_if_unbalanced,
)
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import term_name, without
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Floats
from crossbf.questions.curves import Curves, LogBfs, multiples_of_scale, title_of, title_of_terms

# Finer than a plot can show.
_CURVE_TOLERANCE = 0.02
# A curve may take this long, or this share of the result's own time, so that a report is not much
# slower than its answer. It has the result's own accuracy if that fits into the first.
_CURVE_SECONDS, _SHARE_OF_ANSWER = 1, 0.5
_LEAST_SIZES = 6
# A curve over scales that would take longer than this reweights one integral instead.
_REWEIGHTED_FROM_SECONDS = 0.3


def anova_curves(seen: Observations, headline: Comparison, final: LogBfs) -> Curves:
    """Return both curves, with a line for each effect whose `final` evidence is given."""
    design, frame, subject = seen.design, seen.data.frame[seen.design.used], seen.roles.subject
    arrival = np.arange(len(frame)) if subject is None else pd.factorize(frame[subject])[0]
    cells = [frame[factor].to_numpy() for factor in seen.roles.factors]
    first, last = pd.Series(arrival).groupby(cells, sort=False).min().max() + 1, arrival.max() + 1
    scales = {design.scales[term] for term in design.terms}
    tests = [term for term in design.terms if term_name(term) in final]
    models = [*(without(design.terms, term) for term in tests), design.terms]
    n_models = len(models)

    def evidence(design: CellDesign, n_points: int) -> LogBfs:
        is_quick = (
            has_strata(design) and n_points * expected_seconds(design, n_models) < _CURVE_SECONDS
        )
        values, _ = log_evidence(design, models, TOLERANCE if is_quick else _CURVE_TOLERANCE)
        return dict(zip(final, values[-1] - values[:-1], strict=True))

    @cache
    def reweighted() -> pd.DataFrame:
        multiples = multiples_of_scale(n_scales)
        changes = [log_bf_changes(seen.fit, term, multiples) for term in tests]
        return pd.DataFrame(dict(zip(final, changes, strict=True)), multiples) + pd.Series(final)

    def at_multiple(multiple: float) -> LogBfs:
        if math.isclose(multiple, 1):
            return final
        if is_reweighted:
            return reweighted().loc[multiple].to_dict()
        return evidence(design.rescaled(multiple), n_scales)

    def on_first(size: int) -> LogBfs:
        if size == last:
            return final
        part = seen.design_of(frame[arrival < size], seen.roles, seen.options.scale)
        return evidence(part, n_sizes)

    a_scale, a_size = (
        expected_seconds(design, n_models, _CURVE_TOLERANCE),
        _seconds_a_part(seen, n_models),
    )
    answer = expected_seconds(design, seen.n_tested_models)
    budget = max(_CURVE_SECONDS, _SHARE_OF_ANSWER * min(answer, PATIENCE_SECONDS))
    n_scales = 17 if len(design.scales) == 1 else 9
    is_reweighted = seen.has_estimates and (n_scales - 1) * a_scale > _REWEIGHTED_FROM_SECONDS
    if not is_reweighted:
        n_scales = next((n for n in (n_scales, 5) if (n - 1) * a_scale <= budget), 3)
    n_sizes = min(int(np.clip(budget / a_size, _LEAST_SIZES, 400)), last - first + 1)

    def running() -> Floats | None:
        every = running_evidence(design)
        return None if every is None else every[:, [term in tests for term in design.terms]]

    return Curves(
        title=title_of_terms(len(design.terms)) if len(design.terms) > 1 else title_of(headline),
        at_multiple=at_multiple,
        scale=scales.pop() if len(scales) == 1 else None,
        on_first=on_first,
        first=first,
        last=int(last),
        counted="observations" if subject is None else "subjects",
        n_scales=n_scales,
        one_at_a_time=is_reweighted and len(design.terms) > 1,
        n_sizes=n_sizes,
        running=running,
    )


def _seconds_a_part(seen: Observations, n_models: int) -> float:
    """Estimate the cost of testing the first so many subjects. The constants are as measured."""
    design = seen.design
    seconds = 0.003 + 3e-7 * len(seen.data.frame)
    if len(design.scales) > 1 or not design.is_plain:
        # With groups, a part of a balanced design is unbalanced.
        expected = seconds_if_unbalanced if design.between else expected_seconds
        seconds += expected(design, n_models, _CURVE_TOLERANCE)
    if design.unequal_variances:
        seconds += 0.02 * len(design.counts)
    return seconds
