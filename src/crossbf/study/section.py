"""An analysis's part of the report that needs only the exact route: sentences and figures."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from crossbf.data.dataset import SIMULATED
from crossbf.data.descriptives import Groups, describe
from crossbf.kinds import AnovaCase, ClassicCase, TTestCase
from crossbf.kinds.anova.result import MATCHED, describe_prior, effect_finding
from crossbf.models.effect_size import EffectSize
from crossbf.models.linear.posterior import draw_posterior
from crossbf.models.priors import Region
from crossbf.present import data_figures, evidence_figures, tables, wording
from crossbf.study import curves
from crossbf.study.jobs import Job
from crossbf.study.steps import open_table, showing_progress
from crossbf.study.store.files import read_table
from crossbf.study.summary import from_records
from crossbf.study.verdicts import Estimate


def describe_analysis(job: Job, folder: Path) -> dict[str, Any]:
    """Save the figures in `folder`, and return the text that goes with them."""
    case, (found,) = open_table(job), job.results("exact")
    with showing_progress(job):
        return _section(job, case, from_records(found["estimates"])[0], found["remarks"], folder)


def _section(
    job: Job, case: AnovaCase | TTestCase, exact: Estimate, remarks: list[str], folder: Path
) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    groups, response = describe(case), case.roles.response
    data_figures.plot_data(groups, response, rng, folder / "data.png")
    data_figures.plot_residuals(groups, folder / "residuals.png")

    compared = f"M1: {exact.model}; M0: {exact.against}"
    if isinstance(case, ClassicCase):
        compared += " (with a flat mu)"
    scales = (
        {case.prior.scale}
        if isinstance(case, TTestCase)
        else {case.design.scales[t] for t in case.design.terms}
    )
    curve = curves.by_prior_scale(case)
    title = "Each effect, across matched models" if curve.shape[1] > 1 else compared
    common = scales.pop() if len(scales) == 1 else None
    evidence_figures.plot_prior_scale(curve, common, title, folder / "prior_scale.png")
    unit = "observations" if case.roles.subject is None else "subjects"
    curve = curves.by_sample_size(case)
    evidence_figures.plot_sequential(curve, unit, title, folder / "sequential.png")

    section = (
        _ttest(case, exact, folder)
        if isinstance(case, TTestCase)
        else _anova(job, case, exact, groups, rng, folder)
    )
    methods = [SIMULATED] * ("simulate" in case.settings) + [case.on_trials] * bool(case.on_trials)
    return section | {
        "sentences": methods + section["sentences"],
        "remarks": remarks,
        "groups": tables.group_table(groups),
        "rows": groups.account,
    }


def _single(exact: Estimate, finding: str, method: str, extra: str) -> dict[str, Any]:
    sentence = wording.paper_sentence(exact.log_bf10, exact.error, finding, method, extra)
    return {"finding": finding, "sentences": [sentence], "tables": []}


def _ttest(case: TTestCase, exact: Estimate, folder: Path) -> dict[str, Any]:
    result = case.result
    evidence_figures.plot_prior_and_posterior(result, case.effect, folder / "posterior.png")
    of = f" of {case.roles.response}" if case.roles.factors else ""
    method = f"A Bayesian {case.kind} t-test{of} ({result.prior})"
    free = "" if result.hypotheses.alternative == (Region(),) else "unrestricted "
    name = f"the {free}effect size ({case.effect})"
    size = wording.effect_size_clause(name, result.estimate)
    return _single(exact, result.finding, method, size)


def _anova(
    job: Job,
    case: AnovaCase,
    exact: Estimate,
    groups: Groups,
    rng: np.random.Generator,
    folder: Path,
) -> dict[str, Any]:
    design, response = case.design, case.roles.response
    posterior = draw_posterior(design, rng)
    evidence_figures.plot_anova_posterior(
        posterior, groups.names, response, folder / "posterior.png"
    )
    sizes = [
        None if posterior is None else EffectSize.of_draws(posterior.eta_squared[term])
        for term in design.terms
    ]
    prior = describe_prior(design.scales, design.subject_terms)
    if isinstance(case, ClassicCase):
        prior += "; mean uniform within 6 SDs"
    method = f"A Bayesian ANOVA of {response} ({prior})"
    if len(design.terms) == 1:
        size = wording.effect_size_clause("generalised eta squared", sizes[0])
        return _single(exact, wording.one_way_finding(exact.log_bf10, exact.model), method, size)

    data_figures.plot_interaction(design, groups, response, folder / "interaction.png")
    models = read_table(io.BytesIO(job.read("exact", "models.csv")), ["model"])
    effects = read_table(io.BytesIO(job.read("exact", "effects.csv")), ["effect"])
    matched = list(zip(design.terms, effects["log_bf_matched"], strict=True))
    sentences = [
        wording.effect_sentence(*effect, error, size)
        for effect, error, size in zip(matched, effects["error_matched"], sizes, strict=True)
    ]
    return {
        "findings": [effect_finding(*effect) for effect in matched],
        "basis": MATCHED,
        "sentences": [f"{method} was run. {MATCHED}", *sentences],
        "tables": [tables.effect_table(effects), tables.model_table(models)],
    }
