"""An analysis's part of the report that needs only the exact route: sentences and figures."""

from pathlib import Path
from typing import Any

import numpy as np

from crossbf.inference.anova import describe_prior
from crossbf.inference.effect_size import EffectSize
from crossbf.inference.posterior import draw_posterior
from crossbf.report import data_figures, evidence_figures, tables, wording
from crossbf.study import curves
from crossbf.study.cases import AnovaCase, ClassicCase, TTestCase
from crossbf.study.descriptives import Groups, describe
from crossbf.study.files import read_table
from crossbf.study.verdicts import Estimate


def write_section(case: AnovaCase | TTestCase, exact: Estimate, folder: Path) -> dict[str, Any]:
    """Save the figures in `folder`, and return the text that goes with them."""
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
    title = "Models with each effect against models without it" if curve.shape[1] > 1 else compared
    common = scales.pop() if len(scales) == 1 else None
    evidence_figures.plot_prior_scale(curve, common, title, folder / "prior_scale.png")
    unit = "observations" if case.roles.subject is None else "subjects"
    evidence_figures.plot_sequential(
        curves.by_sample_size(case), unit, compared, folder / "sequential.png"
    )

    section = (
        _ttest(case, exact, folder)
        if isinstance(case, TTestCase)
        else _anova(case, exact, groups, rng, folder)
    )
    return section | {
        "groups": tables.group_table(groups),
        "rows": groups.account,
        "variance_notice": groups.variance_notice,
    }


def _sentence(exact: Estimate, test: str, method: str, extra: str) -> str:
    compared = (exact.model, exact.against)
    return wording.paper_sentence(exact.log_bf10, exact.error, *compared, test, method, extra)


def _ttest(case: TTestCase, exact: Estimate, folder: Path) -> dict[str, Any]:
    result = case.result
    evidence_figures.plot_prior_and_posterior(result, case.effect, folder / "posterior.png")
    kind = "paired" if case.roles.subject else "two-sample" if case.roles.factors else "one-sample"
    of = f" of {case.roles.response}" if case.roles.factors else ""
    method = f"A Bayesian {kind} t-test{of} ({result.prior})"
    size = wording.effect_size_clause(
        f"the effect size ({case.effect}, in SDs)", result.effect_size
    )
    return {"sentences": [_sentence(exact, "ttest", method, size)], "tables": []}


def _anova(
    case: AnovaCase, exact: Estimate, groups: Groups, rng: np.random.Generator, folder: Path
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
        return {"sentences": [_sentence(exact, "anova", method, size)], "tables": []}

    data_figures.plot_interaction(design, groups, response, folder / "interaction.png")
    models = read_table(folder / "models.csv", ["model"])
    effects = read_table(folder / "effects.csv", ["effect"])
    best = f"; the best model was {wording.hypothesis(models['model'].iloc[0], 'anova')}"
    sentences = [
        wording.effect_sentence(
            e.effect, e.log_bf_inclusion, e.error_inclusion, e.log_bf_matched, size
        )
        for e, size in zip(effects.itertuples(), sizes, strict=True)
    ]
    return {
        "sentences": [_sentence(exact, "anova", method, best), *sentences],
        "tables": [tables.effect_table(effects), tables.model_table(models)],
    }
