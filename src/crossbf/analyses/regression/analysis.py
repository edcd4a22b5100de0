"""A regression's models, without interactions and with them, and the routes that audit them."""

from collections.abc import Sequence

import numpy as np

from crossbf import apa
from crossbf.analyses.regression.observations import Observed
from crossbf.analyses.regression.result import RegressionResult
from crossbf.analyses.regression.subsets_result import OVERALL, SubsetsResult
from crossbf.analyses.shared.linear import TermTests
from crossbf.analyses.shared.lm_bf import fit_in_r
from crossbf.audits.bayesfactor import OneCallInR, scale_limit
from crossbf.audits.sampled import Bridge, Programs
from crossbf.backends import r
from crossbf.backends.stan.model import StanModel
from crossbf.engines.dense import DenseFit
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.fit import Evidence
from crossbf.model.covariates import Covariates
from crossbf.model.effects import NULL_NAME, model_name, quoted, term_name
from crossbf.model.families import GAUSSIAN
from crossbf.model.specification import Comparison, Model, Prior, Term, term_comparison
from crossbf.model.terms import SharedSlopes
from crossbf.numerics.arrays import MEDIAN_AND_INTERVAL
from crossbf.report import wording

# Where R is right: benchmarks/r_region.py maps it.
_MAX_ROWS_IN_R = 100_000
_ACCURACY_IN_R = 0.01
# The ends of an interval are then good to about 1% of its width.
_DRAWS = 10_000


class Regression(Observed):
    """Predictors whose slopes share one g. JASP's tables have every subset of them."""

    def _model_of(self, names: Sequence[str], scale: float) -> Model:
        slopes = (SharedSlopes("slopes", tuple(names), Prior(scale)),) if names else ()
        return Model(model_name(tuple((name,) for name in names)), self.response, slopes, GAUSSIAN)

    def full_model(self, scale: float) -> Model:
        return self._model_of(self.names, scale)

    def tests_of(self, fit: DenseFit) -> TermTests:
        full, free = (
            fit.design.model,
            [name for name in self.names if name not in self.options.held],
        )

        def without(dropped: Sequence[str], name: str) -> Comparison:
            kept = [other for other in self.names if other not in dropped]
            return Comparison(name, full, self._model_of(kept, full.terms[0].prior.scale))

        together = [without(free, OVERALL)] if len(free) > 1 else []
        each = [without([name], quoted(name)) for name in free]
        return TermTests(fit, without(free, full.name), [*together, *each])

    def claim(self, test: Comparison) -> str:
        beyond = f" beyond {apa.joined(self.held)}" if self.held else ""
        if test.name == OVERALL:
            return f"the predictors together{beyond}"
        name = next(name for name in self.names if quoted(name) == test.name)
        return (
            f"{name} as a predictor{' beyond the others' if len(self.fitted.tests) > 1 else beyond}"
        )

    @property
    def held(self) -> list[str]:
        return [name for name in self.names if name in self.options.held]

    def r_squared_change(self) -> EffectSize:
        """Estimate what the other predictors add to the R² of those that are held.

        The predictors' covariance is drawn as well, since they too are a sample.
        """
        from scipy.stats import wishart  # slow to load

        fit, rng, size = self.fit, np.random.default_rng(0), len(self.names)
        points, mass = fit.nodes
        rows, draws = fit.own_columns(np.eye(size + 1)[1:]), []
        held, shape = list(self.options.prior_over_models.held), fit.gram[:-1, :-1] / fit.df
        for given in fit.given(points[rng.choice(len(mass), _DRAWS, p=mass)], rows):
            count, _, width = given.spread.shape
            noise = given.ss / rng.chisquare(fit.df, count)
            normal = np.sqrt(noise)[:, None, None] * rng.standard_normal((count, width, 1))
            slopes = given.mean[..., None] + given.spread @ normal
            spread = wishart.rvs(fit.df, shape, count, rng).reshape(count, size, size)
            shared = spread @ slopes
            of_held = shared[:, held].mT @ np.linalg.solve(
                spread[:, held][..., held], shared[:, held]
            )
            of_all = (slopes.mT @ shared).ravel()
            draws.append((of_all - of_held.ravel()) / (of_all + fit.df * noise))
        return EffectSize(*np.quantile(np.concatenate(draws), MEDIAN_AND_INTERVAL).tolist())

    def result_of(self, evidence: Evidence) -> SubsetsResult:
        return SubsetsResult(
            prior=f"Zellner-Siow Cauchy prior on standardised slopes, scale {self.scale:.3g}",
            correlations=self.fit.correlations,
            model_prior=self.options.prior_over_models,
            estimate_change=lambda: self.reported.r_squared_change(),
            **self.result_fields(evidence),
        )

    @property
    def comparisons(self) -> list[Comparison]:
        """The full model against the null and without each predictor, and the best larger model."""
        result = self.bare_result
        larger = result.subsets.possible[1:]
        names = result.predictors_of(int(larger[result.subsets.log_posterior[larger].argmax()]))
        best = self._model_of(names, self.scale)
        return list(
            dict.fromkeys(
                [*super().comparisons, Comparison(best.name, best, self.headline.against)]
            )
        )

    def seconds_a_point(self) -> float:
        return 0.001 * len(self.names) + 1e-7 * self.rows.size  # as measured

    def _places(self, model: Model) -> list[int]:
        """Return the places of a model's predictors among all."""
        return [self.names.index(name) for term in model.terms for name in term.columns]

    def in_stan(self) -> list[Bridge]:
        def program(model: Model) -> StanModel:
            if not model.terms:
                return self.program(model, np.empty((self.n, 0)), [], np.empty((0, 0)))
            kept = Covariates.of([self.design.numbers[place] for place in self._places(model)])
            white, to_data = kept.whitened()
            return self.program(model, white, kept.names, to_data)

        size = len(self.names)  # it costs what a one-way ANOVA with so many effects does
        return [Bridge(Programs(program, 1e-4 + 6e-6 * size, size + 3), [self.headline])]

    def in_r(self) -> list[OneCallInR]:
        limit = scale_limit([self.scale])
        if self.n > _MAX_ROWS_IN_R:
            limit = f"R's integral is accurate only for rows up to {_MAX_ROWS_IN_R:,}."
        return [OneCallInR(self.comparisons, "lmBF", self._ask_r, _ACCURACY_IN_R, limit)]

    def _ask_r(self, comparison: Comparison) -> float:
        return self._in_r(comparison.model) - self._in_r(comparison.against)

    def _in_r(self, model: Model) -> float:
        """Return R's log Bayes factor of a model, against that with no predictor."""
        if not model.terms:
            return 0.0
        session = r.session()
        columns = {
            f"x{place}": session.FloatVector(self.design.numbers[place].values)
            for place in self._places(model)
        }
        frame = session.DataFrame(columns | {"y": session.FloatVector(self.design.response.values)})
        fitted = fit_in_r("lmBF", frame, dict.fromkeys(columns, self.scale), slopes=columns)
        ((log_bf, _),) = r.table(fitted).values()
        return log_bf


class Moderated(Observed):
    """The predictors and their products, each with a g of its own."""

    def full_model(self, scale: float) -> Model:
        terms = tuple(Term(term_name(effect), effect, Prior(scale)) for effect in self.terms)
        return Model(model_name(self.terms), self.response, terms, GAUSSIAN)

    def tests_of(self, fit: DenseFit) -> TermTests:
        full = fit.design.model
        headline = Comparison(full.name, full, full.without(*full.terms, name=NULL_NAME))
        return TermTests(fit, headline, [term_comparison(full, term) for term in full.terms])

    def claim(self, test: Comparison) -> str:
        first, *others = effect = test.tested_terms[0].columns
        if not others:
            return f"a slope of {first}"
        return f"a curve in {first}" if others == [first] else wording.interaction(effect)

    def result_of(self, evidence: Evidence) -> RegressionResult:
        prior = f"Cauchy priors on standardised slopes, scale {self.scale:.3g}"
        return RegressionResult(prior=prior, **self.result_fields(evidence))

    def seconds_a_point(self) -> float:
        return 0.2 + 0.06 * len(self.terms)  # within a factor of 5, from 3 to 20 terms

    def in_stan(self) -> list[Bridge]:
        def program(model: Model) -> StanModel:
            effects = [term.columns for term in model.terms]
            columns, names = self.design.columns(effects), [term.name for term in model.terms]
            to_data = np.diag(1 / self._units_in(self.design)[list(map(self.terms.index, effects))])
            return self.program(model, columns - columns.mean(axis=0), names, to_data)

        size = len(self.terms)
        seconds = (size + 1) * (1e-4 + 4e-6 * size**2)  # each model factorises its columns
        return [Bridge(Programs(program, seconds, 2 * size + 2), self.comparisons)]
