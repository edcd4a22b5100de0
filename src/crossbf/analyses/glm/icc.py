"""Intraclass correlations: how alike two rows of one subject, or of one item, are."""

import math
from dataclasses import replace

import numpy as np

from crossbf.engines.sampled.fit import SampledFit
from crossbf.engines.sampled.posterior import Posterior
from crossbf.model.families import GAUSSIAN
from crossbf.model.terms import EACH_ROW, group_terms
from crossbf.numerics.arrays import Floats

_LOGISTIC_VARIANCE = math.pi**2 / 3
_NEAR_THE_PRIOR, _NARROWER = 2, 5


def intraclass_correlations(fit: SampledFit) -> dict[str, Floats]:
    """Estimate each grouping's intercepts' share of the variance that the fixed terms leave.

    A slope adds its mean variance over the rows to the whole. The noise of counts depends on their
    mean, so they have no one such share.
    """
    design = fit.design
    intercepts = [t for t in group_terms(design.model) if not t.columns and t.by != EACH_ROW]
    if not intercepts or not (design.family is GAUSSIAN or design.family.is_bounded):
        return {}
    posterior = fit.posterior
    parts = _variances(posterior)
    # The tests' prior keeps a variance away from 0. Where that shows, the model is fitted with a
    # narrow one, and reweighted to a half-Cauchy prior on the SD.
    lowest = {t: posterior.quantiles(parts[t.name][:, None])[0, 1] for t in intercepts}
    if small := [t for t in intercepts if lowest[t] < _NEAR_THE_PRIOR * t.prior.scale**2]:
        narrow = design.with_prior_scales({term: term.prior.scale / _NARROWER for term in small})
        posterior = SampledFit(narrow).posterior
        parts = _variances(posterior)
        weights = math.prod(parts[term.name] / (1 + parts[term.name]) for term in small)
        posterior = replace(posterior, mass=posterior.mass * weights)
    whole = sum(parts.values()) + (1 if design.family is GAUSSIAN else _LOGISTIC_VARIANCE)
    shares = np.column_stack([parts[term.name] / whole for term in intercepts])
    return dict(
        zip((str(t.grouping) for t in intercepts), posterior.quantiles(shares), strict=True)
    )


def _variances(posterior: Posterior) -> dict[str, Floats]:
    """Draws of what each group term adds to a row's variance."""
    return {
        term.name: variances @ np.square(posterior.design.columns([term.columns])).mean(axis=0)
        for term, variances in posterior.variances().items()
    }
