"""An analysis of a DataFrame, and its routes, in this process."""

from functools import partial

import pandas as pd

from crossbf.analyses import analysis_settings
from crossbf.audits.fits import Fits
from crossbf.audits.route import run_routes
from crossbf.audits.sweep import Sweep
from crossbf.audits.verdicts import judge, mark_missed_modes, pool_seeds
from crossbf.backends.stan.fit import scratch_folder
from crossbf.data.dataset import Dataset


def analysis_of(frame, **keys):
    keys = (
        {"data": "unused"}
        | ({} if keys.keys() & {"columns", "formula"} else {"response": "y"})
        | keys
    )
    settings = analysis_settings(keys, "the test")
    analysis = settings.open(Dataset(frame))
    analysis.settings = settings
    return analysis


def classical_analysis_of(frame, **keys):
    """For the audits of the classical model, whatever the data say of its assumptions."""
    return analysis_of(frame, errors="classical", **keys)


def exact(analysis):
    return run_routes([analysis.exact()])


def in_r(analysis, required=False):
    return run_routes(analysis.in_r(), required)


def declined(analysis):
    """The sampled routes that would be left out, with their rows."""
    wanted = [route.name for route in analysis.settings.wanted]
    return Fits.of(analysis.in_stan(), wanted, required=False).declined


def fit_seeds(analysis, seeds, routes):
    """A row a seed, route and comparison; and the last seed's draws."""
    fits, settings = Fits.of(analysis.in_stan(), routes, required=True), analysis.settings
    audits = [partial(audit.estimate, **audit.arguments()) for audit in fits.audits]
    sampler = settings.sampler.sampler
    sweep = Sweep(fits.stan_models(), fits.pairs, audits, sampler, settings.proposal)
    rows = []
    for seed in seeds:
        with scratch_folder() as folder:
            fitted, found = sweep.fit(seed, folder)
            draws = {label: fit.variables() for label, fit in fitted.items()}
        for row, (route, model, against) in zip(found, fits.rows, strict=True):
            rows.append(row | {"route": route, "model": model, "against": against})
    return pd.DataFrame(rows), draws


def pooled(analysis, seeds, routes):
    table, _ = fit_seeds(analysis, seeds, routes)
    groups = table.groupby(["route", "model", "against"], sort=False)
    return [(route, pool_seeds(mark_missed_modes(own), *names)) for (route, *names), own in groups]


def judged(analysis, estimates):
    references = {own.names: own for own in exact(analysis) if own.errors != "robust"}
    return [judge(estimate, references[estimate.names]) for estimate in estimates]


def sampled_verdicts(analysis, routes=("bridge",), seeds=(1, 2)):
    estimates = [estimate for _, estimate in pooled(analysis, seeds, routes)]
    assert all(estimate.error < 0.03 for estimate in estimates)
    return {verdict for verdict, _ in judged(analysis, estimates)}


def r_verdicts(analysis):
    return judged(analysis, in_r(analysis))
