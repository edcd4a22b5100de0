"""The engine for crossed factors, which works from the means of their cells."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from crossbf.engines.cells.evidence import TOLERANCE, compare_all_models, has_strata, log_evidence
from crossbf.engines.cells.mixed_model import CellLikelihood, MixedModel, model_rng
from crossbf.engines.conjugate import ConjugateFit
from crossbf.engines.fit import Evidence, Tick, compared, models_in
from crossbf.engines.hypotheses import ConditionalPosterior
from crossbf.engines.model_comparison import ModelEvidence
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import check_cells
from crossbf.model.contrasts import cell_weights
from crossbf.model.effects import marginal_models, tested_models
from crossbf.model.priors import SPREAD_CONFIDENCE, scale_for_estimates
from crossbf.model.specification import Comparison
from crossbf.numerics.arrays import Floats
from crossbf.numerics.cubature import ROUGH, posterior_nodes

_NUMBERS_AT_ONCE = 1_000_000


class CellFit(ConjugateFit):
    """The fit of a `CellDesign`. Any covariates are held at their means."""

    design: CellDesign

    def __init__(self, design: CellDesign) -> None:
        self.design = design
        self._of_strata: ModelEvidence | None = None

    # Evidence

    def _with_strata(self, tick: Tick) -> ModelEvidence:
        """The tests' models and JASP's at once: all are products of the same integrals."""
        if self._of_strata is None:
            terms = self.design.terms
            models = list(dict.fromkeys([*tested_models(terms), *marginal_models(terms)]))
            self._of_strata = ModelEvidence(models, *log_evidence(self.design, models, tick=tick))
        return self._of_strata

    def log_bfs(
        self, precise: Sequence[Comparison], rough: Sequence[Comparison] = (), tick: Tick = bool
    ) -> Evidence:
        design, comparisons = self.design, [*precise, *rough]
        models = models_in(comparisons)
        effects = list(map(design.effects_of, models))
        if precise and has_strata(design) and set(effects) <= set(tested_models(design.terms)):
            among = self._with_strata(tick).among(effects)
            values, errors = among.log_evidence, among.error
        else:
            values, errors = log_evidence(design, effects, TOLERANCE if precise else ROUGH, tick)
        return compared(
            comparisons, dict(zip(models, zip(values, errors, strict=True), strict=True))
        )

    def all_models(self, tick: Tick) -> ModelEvidence:
        """The evidence for every model that respects marginality."""
        if has_strata(self.design):
            return self._with_strata(tick).among(marginal_models(self.design.terms))
        return compare_all_models(self.design, tick)

    def n_steps(self, n_models: int) -> int | None:
        return None if has_strata(self.design) else n_models

    # The full model's posterior

    @cached_property
    def mixed(self) -> MixedModel:
        check_cells(self.design.factors)
        return MixedModel(self.design, keep_effects=True)

    @cached_property
    def likelihood(self) -> CellLikelihood:
        return CellLikelihood(self.mixed, self.design.terms)

    @property
    def dimensions(self) -> int:
        return self.likelihood.dimensions

    def log_density(self, points: Floats) -> Floats:
        return self.likelihood.log_posterior(points)

    def own_columns(self, weights: Floats) -> Floats:
        return self.mixed.in_columns(cell_weights(self.design, weights))

    @property
    def prior(self) -> tuple[Floats, Floats]:
        loading, scales = self.mixed.loading, self.design.scales
        return np.array(list(loading.values())), np.array([scales[term] for term in loading])

    def given(self, points: Floats, rows: Floats) -> Iterator[ConditionalPosterior]:
        likelihood = self.likelihood
        n_batches = math.ceil(len(points) * likelihood.cost / _NUMBERS_AT_ONCE)
        for batch in np.array_split(points, min(n_batches, len(points))):
            factorised = likelihood.factorise(batch)
            log_density = factorised.log_likelihood(self.df) + likelihood.log_prior(batch)
            yield ConditionalPosterior(log_density, *factorised.functions(rows), factorised.ss)

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        rng, cost = model_rng(self.likelihood.terms), self.likelihood.cost
        return posterior_nodes(self.log_density, self.dimensions, rng, cost=cost)

    @cached_property
    def for_estimates(self) -> "CellFit":
        """Itself, or the same with wider priors where people differ far more than their noise."""
        design, (points, mass) = self.design, self.nodes
        mean = mass @ points
        least_log_g = mean - ndtri(SPREAD_CONFIDENCE) * np.sqrt(mass @ np.square(points - mean))
        spreads = dict(zip(self.likelihood.terms, np.exp(least_log_g / 2), strict=False))
        scales = dict(design.scales)
        for term in design.terms:
            spread = max((spreads[error] for error in design.error_terms(term)), default=0)
            scales[term] = scale_for_estimates(scales[term], design.model.unit, spread)
        return self if scales == design.scales else CellFit(design.with_scales(scales))

    @property
    def wider_scales(self) -> dict[tuple[str, ...], float]:
        scales = self.for_estimates.design.scales if self.design.random_terms else {}
        return {term: scale for term, scale in scales.items() if scale != self.design.scales[term]}

    def predictors(self, weights: Floats) -> Floats:
        return self.for_estimates.quantiles(weights)
