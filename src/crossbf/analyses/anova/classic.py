"""The classic one-way recipe: an ANOVA with mu bounded. R computes the model with a flat mu."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from crossbf.analyses.anova.analysis import Anova
from crossbf.analyses.anova.in_r import AnovaInR
from crossbf.analyses.anova.result import AnovaResult
from crossbf.audits.route import DirectRoute, Estimate
from crossbf.audits.sampled import Bridge, Programs, SampledRoute
from crossbf.backends.stan.model import StanModel, Variables
from crossbf.backends.stan.source import PROGRAMS
from crossbf.engines.bounded import classic_evidence
from crossbf.model.cell_design import CellDesign
from crossbf.model.specification import Comparison, Model
from crossbf.questions.curves import Curves
from crossbf.records import Integral, format_bf

_HISTOGRAM_NOTES = {
    "exact": "Exact, mu bounded",
    "bayesfactor": "R's anovaBF, mu flat",
    "gap": "The gap is bias, not noise: this recipe bounds mu at 6 SDs, which cuts its "
    "tails under M1, while anovaBF leaves mu flat. No number of seeds closes it.",
}


class Classic(Anova):
    """A one-way ANOVA whose mean has a uniform prior within 6 SDs of the sample's."""

    def classical_result(self) -> AnovaResult:
        design = self.design
        scale = design.scales[design.terms[0]]
        evidence = classic_evidence(
            design.counts[:, 0], design.means[:, 0], design.ss_within, scale
        )
        log_ml = np.array([evidence.log_ml0, evidence.log_ml1]) - design.n * math.log(
            design.response.unit
        )
        note = (
            "The classic recipe, with mu bounded at 6 SDs. "
            f"Log marginal likelihoods: {log_ml[1]:.6f} (M1) and {log_ml[0]:.6f} (M0)."
        )
        result = self.result_of({self.headline: Integral(evidence.log_bf10, evidence.error, note)})
        return replace(
            result,
            prior=f"{result.prior}; mean uniform within 6 SDs",
            nuisance_priors=(
                "The mean had a uniform prior within 6 SDs of the sample's, and the residual SD "
                "\u03c3 the prior 1/\u03c3.",
            ),
            note=note,
        )

    def classical_curves(self) -> Curves:
        curves = super().classical_curves()
        return replace(curves, title=f"{curves.title} (with a flat mu)")

    def in_stan(self) -> list[SampledRoute]:
        # Its programs see every row: see benchmarks/costs.py.
        seconds, size = 1e-4 + 1e-6 * self.design.n, 3 + len(self.design.counts)
        programs = Programs(partial(_program, self.design), seconds, size, runs_if_slow=True)
        return [Bridge(programs, [self.headline], _HISTOGRAM_NOTES)]

    def in_r(self) -> list[DirectRoute]:
        return [
            _WithFlatMean(self.design, self.headline, self.fitted.evidence[self.headline].log_bf10)
        ]


class _WithFlatMean(AnovaInR):
    """R's value, which is to be judged against the exact one of R's own model."""

    def __init__(self, design: CellDesign, headline: Comparison, exact: float) -> None:
        super().__init__(design, headline, [], [])
        self.exact = exact

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        (row,) = super().estimate(comparisons)
        if math.isnan(row.log_bf10):
            return [row]
        value = format_bf(self.exact, 6)
        note = f"{row.note} Judged against the exact BF10 with a flat mu, {value}: R's model."
        return [replace(row, target=self.exact, note=note)]


def _program(design: CellDesign, model: Model) -> StanModel:
    (factor,), has_effect = design.factors, bool(model.terms)
    data = {
        "n": design.n,
        "y": design.y,
        "n_groups": len(factor),
        "group": factor.codes + 1,
        "prior_scale": design.scales[design.terms[0]],
    }

    def in_data_units(draws: Variables) -> Variables:
        shown = {"mu": design.response.centre + design.response.unit * draws["mu"]}
        shown["sigma"] = design.response.unit * draws["sigma"]
        if has_effect:
            shown["g"] = draws["g"]
            for i, level in enumerate(factor.levels, start=1):
                shown[f"effect[{level}]"] = shown["sigma"] * draws[f"d[{i}]"]
            shown |= {f"d[{level}]": draws[f"d[{i}]"] for i, level in enumerate(factor.levels, 1)}
        return shown

    source = PROGRAMS / ("classic_m1.stan" if has_effect else "classic_m0.stan")
    return StanModel(source, data, -design.n * math.log(design.response.unit), in_data_units)
