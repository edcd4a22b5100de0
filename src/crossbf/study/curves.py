"""The Bayes factor as the prior's scale changes, and as the observations come in."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.kinds import AnovaCase, TTestCase
from crossbf.kinds.anova.result import anova_design
from crossbf.models.linear.design import Design
from crossbf.models.linear.evidence import expected_seconds
from crossbf.models.linear.terms import marginal_models

# Finer than a plot can show.
_TOLERANCE = 0.02
_SLOW_SECONDS = 30
_STEPS = 30


def _is_slow(case: AnovaCase | TTestCase) -> bool:
    if isinstance(case, TTestCase):
        return False
    design = case.design
    seconds = expected_seconds(design, len(marginal_models(design.terms)))
    return seconds > _SLOW_SECONDS or len(design.subject_terms) > 8


def by_prior_scale(case: AnovaCase | TTestCase) -> pd.DataFrame:
    """A row for each multiple of the prior scale, and a column of log Bayes factors an effect."""
    simple = isinstance(case, TTestCase) or len(case.design.scales) == 1
    multiples = np.geomspace(0.25, 4, 17 if simple else 3 if _is_slow(case) else 9)
    if isinstance(case, TTestCase):
        priors = [replace(case.prior, scale=case.prior.scale * m) for m in multiples]
        values = [case.test(case.samples, prior).log_bf10 for prior in priors]
        return pd.DataFrame({case.effect: values}, index=multiples)
    return pd.DataFrame([_effects(case.design.rescaled(m)) for m in multiples], index=multiples)


def by_sample_size(case: AnovaCase | TTestCase) -> pd.DataFrame:
    """The same columns for the first rows of the file, or its first subjects if it has subjects.

    It starts where every group has been seen and the model is defined.
    """
    frame, subject = case.frame.dropna(), case.roles.subject
    arrival = np.arange(len(frame)) if subject is None else pd.factorize(frame[subject])[0]
    start = 0
    if case.roles.factors:
        start = (
            pd.Series(arrival)
            .groupby([frame[f].to_numpy() for f in case.roles.factors])
            .min()
            .max()
        )
    steps = 6 if _is_slow(case) else _STEPS
    curve = {}
    for size in np.unique(np.linspace(arrival.max() + 1, start + 1, steps).round().astype(int)):
        first = frame[arrival < size]
        with suppress(InputError):
            if isinstance(case, TTestCase):
                curve[size] = {case.effect: case.test(case.samples_of(first), case.prior).log_bf10}
            else:
                curve[size] = _effects(case.design_of(first))
    return pd.DataFrame.from_dict(curve, orient="index")


def _effects(design: Design) -> dict[str, float]:
    """Each effect's matched inclusion factor."""
    table = anova_design(design, _TOLERANCE).effects
    return dict(zip(table["effect"], table["log_bf_matched"], strict=True))
