"""The calls that give R's BayesFactor an ANOVA's design, and what they cost."""

import math
from itertools import product
from typing import Any

import numpy as np

from crossbf.analyses.shared.lm_bf import (
    DRAWS_A_RUN,
    factor_in_r,
    fit_in_r,
    seconds_a_draw,
    sorted_label,
)
from crossbf.backends import r
from crossbf.model.cell_design import CellDesign
from crossbf.model.effects import Effect, Effects, count_marginal_models
from crossbf.numerics.arrays import Floats, log_quotient

GIBBS_DRAWS = 40_000


def anova_function(design: CellDesign, models: list[Effects], against: Effects) -> str:
    """Choose R's function: `anovaBF` for fixed factors without slopes, and otherwise `lmBF`."""
    all_models = not against and len(models) == count_marginal_models(len(design.factors)) - 1
    is_simple = (
        design.is_plain and len(design.subject_terms) < 2 and not design.has_overlapping_terms
    )
    return "anovaBF" if all_models and is_simple else "lmBF"


class _DesignInR:
    """A design's columns under R's fixed names: y, s, i, f1, f2, ..., x0, x1, ..."""

    def __init__(self, design: CellDesign) -> None:
        self.design, self.session = design, (session := r.session())
        self.factors = {f"f{i}": factor for i, factor in enumerate(design.factors, start=1)}
        # A lone factor gives the same model whether it is fixed or random.
        self.random = list(self.factors) if design.has_overlapping_terms else []
        units = {k: unit for k, unit in (("s", design.subject), ("i", design.item)) if unit}
        named = self.factors | units
        self.random += list(units)
        self.alias = {factor.name: name for name, factor in named.items()}
        columns = {name: factor_in_r(factor.codes) for name, factor in named.items()}
        measured = design.covariates.standard.T if design.covariates else np.empty((0, 0))
        self.covariates = [f"x{j}" for j in range(len(measured))]
        columns |= dict(zip(self.covariates, map(session.FloatVector, measured), strict=True))
        self.frame = session.DataFrame({"y": session.FloatVector(design.y), **columns})

    def label(self, term: Effect) -> str:
        return ":".join(sorted(self.alias[name] for name in term))

    def fit(self, function: str, model: Effects, **options: Any) -> Any:
        design, terms = self.design, model + self.design.random_terms
        scales = {self.label(term): design.scales[term] for term in terms}
        if design.covariates:
            scales |= dict.fromkeys(self.covariates, design.scales[design.covariates.term])
        random = self.random if terms else []
        return fit_in_r(function, self.frame, scales, self.covariates, random, **options)


def posterior_cell_means(design: CellDesign) -> Floats:
    """Run R's Gibbs sampler for the full model. The result has the shape (draws, cells)."""
    in_r = _DesignInR(design)
    in_r.session.r["set.seed"](1)
    chain = r.call(
        "posterior", in_r.fit("lmBF", design.terms), iterations=GIBBS_DRAWS, progress=False
    )
    names = list(in_r.session.r["colnames"](chain))
    draws = np.array(in_r.session.r["as.numeric"](chain)).reshape(len(names), -1)
    # An effect's column is named as f1:f2-0.&.3, for the levels 0 and 3.
    column = {
        frozenset(zip(factors.split(":"), levels.split(".&."), strict=False)): values
        for (factors, _, levels), values in zip(
            (n.partition("-") for n in names), draws, strict=True
        )
    }
    means = []
    for cell in product(*(map(str, range(len(factor))) for factor in design.factors)):
        at = dict(zip(in_r.factors, cell, strict=True))
        aliases = ([in_r.alias[name] for name in term] for term in design.terms)
        means.append(sum(column[frozenset((f, at[f]) for f in term)] for term in aliases))
    return np.column_stack(means)


def anova_bf(
    design: CellDesign, models: list[Effects], seeds: range, against: Effects = (), **options: Any
) -> tuple[Floats, Floats]:
    """Return log Bayes factors against one model and R's errors, each as (seeds, models)."""
    in_r, function = _DesignInR(design), anova_function(design, models, against)

    def run(model: Effects) -> dict[str, tuple[float, float]]:
        return r.table(in_r.fit(function, model, **options))

    def one_run() -> list[tuple[float, float]]:
        if function == "anovaBF":
            by_terms = {
                frozenset(map(sorted_label, name.split(" + "))) - {"s"}: value
                for name, value in run(design.terms).items()
            }
            return [by_terms[frozenset(map(in_r.label, model))] for model in models]
        (rival,) = run(against).values() if against or design.shared_terms else [(0.0, 0.0)]
        return [log_quotient(value, rival) for model in models for value in run(model).values()]

    runs = []
    for seed in seeds:
        in_r.session.r["set.seed"](seed)
        runs.append(one_run())
    value, error = np.moveaxis(np.array(runs), 2, 0)
    return value, error


def anova_seconds(design: CellDesign, n_models: int) -> float:
    """Estimate the cost of one run: R factorises the dense design at each of its evaluations.

    The constants are seconds for those operations. benchmarks/costs.py checks them.
    """
    columns = math.prod(len(factor) + design.model.random_factors for factor in design.factors)
    levels = {
        factor.name: len(factor) - 1 + design.model.random_factors for factor in design.factors
    }
    levels |= {unit.name: len(unit) for unit in design.groupings}
    columns += sum(math.prod(levels[name] for name in term) for term in design.random_terms)
    evaluations = DRAWS_A_RUN if len(design.scales) > 1 else 500
    per_model = 0.05 + evaluations * seconds_a_draw(columns)
    return (n_models + 1) * (per_model + design.n * (2e-6 + 1e-7 * columns + 1e-9 * columns**2))
