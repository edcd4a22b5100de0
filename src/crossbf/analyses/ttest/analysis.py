"""A t-test on each route, and in the report."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from crossbf.analyses.shared.analysis import Replicable
from crossbf.analyses.shared.guarded import Guarded
from crossbf.analyses.ttest import in_r, in_stan
from crossbf.analyses.ttest.observations import SampleRows
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.analyses.ttest.result import TTestResult, make_result
from crossbf.audits.bayesfactor import OneCallInR
from crossbf.audits.sampled import Bridge, Programs, SampledRoute, SavageDickey
from crossbf.backends.stan.model import StanModel
from crossbf.checks.guard import Guard
from crossbf.checks.remarks import unequal_spreads
from crossbf.checks.robust.rules import Errors
from crossbf.checks.robust.samples import robust_fit, t_statistic
from crossbf.checks.robust.terms import IndependentRows
from crossbf.data.descriptives import Groups
from crossbf.data.transforms import TRANSFORMS
from crossbf.engines.bounded import Nuisance
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.equivalence import Difference
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.samples import Samples, TStatistic, make_samples, running_t
from crossbf.engines.ttest.unequal import TwoVariances
from crossbf.errors import InputError
from crossbf.model.priors import Region
from crossbf.model.specification import Comparison, Model, Prior, Term, Variances
from crossbf.numerics.arrays import Floats, Ints, Value
from crossbf.questions.curves import Curves, affordable_sizes, running_from_z, title_of
from crossbf.report import wording
from crossbf.report.plots import observations_plot, residual_plot
from crossbf.report.report import Plot
from crossbf.results import variances

if TYPE_CHECKING:
    from crossbf.data.simulate import Population


class TTest(Guarded, Replicable):
    """One or two samples, with what M1 and M0 say about their effect."""

    def __init__(self, options: TTestOptions, observations: SampleRows) -> None:
        self.options, self.observations, self.data = options, observations, observations.data
        self.mu, self.prior, self.errors = options.mu, options.hypotheses, Errors(options.errors)
        self.effect = " minus ".join(observations.terms)
        if self.mu:
            self.effect += f" minus {self.mu:g}"
        self.mean = "the mean"
        if self.data.is_ranked:
            self.mean += " rank" if observations.design == "two-sample" else " signed rank"
        elif self.data.transform and len(observations.terms) > 1:  # one sample's name has it
            self.mean += f" {TRANSFORMS[self.data.transform].name}"
        self.methods = [*observations.data.methods, *observations.on_trials]
        self.samples = self.samples_of(math.inf)
        self.nuisance = self.nuisance_of(self.samples)

    def samples_of(self, first: float) -> Samples:
        """Return the samples of the first so many subjects."""
        seen, name = self.observations, " and ".join(self.observations.terms)
        if self.data.is_ranked:
            return make_samples(seen.scores(self.mu, first), False, 0, name)
        return make_samples(seen.by_group(first), seen.paired, self.mu, name)

    def truths_in(self, population: "Population") -> list[tuple[str, bool]]:
        means = dict(zip(population.levels[0], population.means, strict=True))
        first, second = (means[name] for name in self.observations.names)
        paired = self.observations.paired
        spread = population.sd * (math.sqrt(2 - 2 * population.correlation) if paired else 1)
        effect = round((first - second - self.mu) / spread, 9)
        inside = any(region.lower < effect < region.upper for region in self.prior.alternative)
        claim = self.prior.claims[0].rstrip(",")
        name = "effect" if claim == "nonzero" else f"effect that is {claim}"
        return [(name, inside and (effect != 0 or self.prior.null is not None))]

    def nuisance_of(self, samples: Samples) -> Nuisance:
        """Return the priors of sigma and of the intercept."""
        return Nuisance()

    def test(
        self, samples: Samples, prior: Hypotheses, /, robust: TStatistic | None = None, **given: Any
    ) -> TTestResult:
        """Test some samples under a prior, by their own t or by a `robust` one.

        `given` adds fields to the result, or replaces them.
        """
        t, n, df = map(np.array, robust or samples.statistic)
        if self.unequal:
            model = self._two_variances(samples)
            log_bf10, error = model.log_bf10(prior)
            given |= model.welch | {
                "log_bf10": log_bf10,
                "error": error,
                "prior": f"{prior}; {variances.PRIOR}",
                "log_likelihood": model.log_likelihood,
                "condition": wording.UNEQUAL,
            }
        sizes = list(map(np.array, samples.sizes))
        return make_result(prior, f"{self.mean} of {self.effect}", (t, n, df), sizes, **given)

    @property
    def unequal(self) -> bool:
        return self.options.variances == "unequal"

    @cached_property
    def robust(self) -> IndependentRows | None:
        if self.unequal or self.nuisance != Nuisance():
            return None  # another model was asked for by name
        return robust_fit(self.samples, forced=self.errors is Errors.ROBUST)

    def test_robustly(self, fit: IndependentRows, multiple: float) -> list[Value]:
        if (statistic := t_statistic(fit)) is None:
            return [(math.nan, math.nan)]
        return [self.log_bf10(statistic, replace(self.prior, scale=self.prior.scale * multiple))]

    def log_bf10(self, statistic: TStatistic, prior: Hypotheses) -> Value:
        """Return the log Bayes factor of a t statistic of these samples, and its error."""
        value, error = prior.log_bf10(*np.array(statistic)[:, None])
        return value.item(), error.item()

    def without(self, rows: Ints) -> Self:
        return type(self)(self.options, self.observations.without(rows))

    def name_rows(self, rows: Ints) -> list[str]:
        return list(map(self.observations.describe, rows))

    def _two_variances(self, samples: Samples) -> TwoVariances:
        if len(samples.groups) < 2:
            raise InputError("Unequal variances need two independent groups.")
        samples.spreads.check()
        return TwoVariances(samples.spreads)

    def difference(self, samples: Samples, scale: float) -> Difference:
        """Return the effect in the data's units, under a Cauchy prior of this scale."""
        if self.unequal:
            return self._two_variances(samples).in_data_units(scale, samples.unit)
        return Difference.of_t(*samples.statistic, scale, samples.unit)

    def _estimate_difference(self) -> EffectSize | None:
        if self.prior.informed or self.nuisance != Nuisance() or self.data.is_ranked:
            return None
        return self.difference(self.samples, self.prior.scale).estimate()

    def _variance_evidence(self) -> variances.VarianceEvidence:
        samples, free = self.samples, replace(self.prior, alternative=(Region(),), null=None)
        value, error = self._two_variances(samples).log_evidence(free, free.alternative)
        (free_equal,), _ = free.log_bf10(*np.array(samples.statistic)[:, None])
        equal, _ = self.log_bf10(samples.statistic, self.prior)
        return variances.VarianceEvidence(value - float(free_equal), error, equal)

    def _result_of(self, tested: "TTest", robust: TStatistic | None = None) -> TTestResult:
        """Describe all of the data, beside a test that may be of fewer."""
        seen, samples = self.observations, self.samples
        result = tested.test(
            tested.samples,
            self.prior,
            robust,
            means=() if self.data.is_ranked else samples.observed_means,
            mu=self.mu,
            n_dropped=self.groups.n_dropped // (1 + seen.paired),
            remarks=(*self.methods, *self.data.remarks),
            analysis=self,
            observations=seen,
            estimate_difference=self._estimate_difference,
        )
        sizes = tuple(map(len, samples.groups))
        return result if tested is self else replace(result, n=sizes, n_used=sum(sizes))

    def remarks_without_robust_errors(self) -> list[str]:
        has_one_variance = len(self.samples.groups) == 2 and not self.unequal
        return unequal_spreads(self.groups.table["sd"]) if has_one_variance else []

    def classical_result(self) -> TTestResult:
        result = self._result_of(self)
        return replace(result, variances=self._variance_evidence()) if self.unequal else result

    def guarded_result(self, classical: TTestResult, guard: Guard[Self]) -> TTestResult:
        def robust_t() -> TStatistic | None:
            source = guard.for_estimates
            return t_statistic(source.robust) if source and source.robust else None

        def difference() -> EffectSize | None:
            if (
                (source := guard.for_estimates) is None
                or source.robust is None
                or self.data.is_ranked
            ):
                return classical.difference
            (in_sds,) = source.robust.intervals(source.robust.each[-1:])
            return EffectSize(*(source.samples.unit * in_sds).tolist())

        result = self._result_of(guard.trimmed, robust_t()) if guard.is_robust else classical
        return replace(result, estimate_difference=difference, robust_t=robust_t)

    def _effect_prior(self, regions: tuple[Region, ...]) -> Prior:
        return Prior(self.prior.scale, regions, self.prior.location, self.prior.df)

    @cached_property
    def headline(self) -> Comparison:
        def model(name: str, regions: tuple[Region, ...]) -> Model:
            effect = Term(self.effect, (self.observations.factor,), self._effect_prior(regions))
            spread = Variances.UNEQUAL if self.unequal else Variances.EQUAL
            terms = (effect,) if regions else ()
            return Model(name, self.observations.response, terms, variances=spread)

        m1, m0 = self.prior.describe(f"{self.mean} of {self.effect}")
        return Comparison(
            self.effect, model(m1, self.prior.alternative), model(m0, self.prior.nulls)
        )

    @cached_property
    def groups(self) -> Groups:
        seen, parts = self.observations, self.observations.by_group()
        codes, used = np.repeat(range(len(parts)), list(map(len, parts))), int(seen.used.sum())
        count = len(parts[0]) if seen.paired else len(codes)
        design = f"{seen.design}, {' and '.join(seen.terms)}; {count:,} {seen.counted}"
        whose = np.concatenate(seen.arrivals) if seen.paired else None
        counts = used, seen.n_rows - used
        return Groups(
            np.concatenate(parts),
            codes,
            seen.names,
            *counts,
            design,
            seen.factor,
            whose,
            None if self.data.is_ranked else self.data.transform,
            seen.sample,
            np.concatenate(parts) if self.data.is_ranked else None,
        )

    def arrivals(self) -> Ints:
        return self.observations.subjects_in_order

    def classical_curves(self) -> Curves:
        def evidence(samples: Samples, multiple: float) -> dict[str, float]:
            prior = replace(self.prior, scale=self.prior.scale * multiple)
            return {self.effect: self.test(samples, prior).log_bf10}

        seen = self.observations
        last = int(seen.subjects.max()) + 1
        # With unequal variances, these priors need an integral within an integral.
        is_slow = self.unequal and (self.prior.null or self.prior.informed)
        start = max(seen.subjects[seen.groups == i].min() for i in range(len(seen.names)))
        return Curves(
            title=title_of(self.headline),
            at_multiple=lambda multiple: evidence(self.samples, multiple),
            scale=self.prior.scale,
            on_first=lambda size: evidence(self.samples_of(size), 1),
            first=start + 1,
            last=last,
            counted=seen.counted,
            n_scales=5 if is_slow else 17,
            n_sizes=12 if is_slow else affordable_sizes(seen.n_rows),
            running=lambda: running_from_z(running_t(self.samples, seen.arrivals, last)),
        )

    def _residuals(self) -> Floats:
        centred = [group - group.mean() for group in self.samples.groups]
        return np.concatenate(
            [group / group.std() for group in centred] if self.unequal else centred
        )

    def data_plots(self) -> list[Plot]:
        """List the figures of the data themselves."""
        observations = observations_plot(lambda: self.groups, self.observations.response)
        return [observations, residual_plot(self._residuals)]

    def plots(self) -> list[Plot]:
        return [*self.data_plots(), *self.curves().plots()]

    @property
    def _is_default(self) -> bool:
        """Whether the Savage-Dickey ratio and its Stan program apply."""
        return not (self.prior.null or self.prior.informed or self.unequal)

    def program(self, model: Model) -> StanModel:
        """State one of the headline's models in Stan."""
        prior = self._effect_prior(self.prior.alternative)
        if self._is_default:
            return in_stan.ttest_model(self.samples, self.nuisance, model, prior)
        return in_stan.effect_model(self.samples, model, prior, self.prior.original)

    def in_stan(self) -> list[SampledRoute]:
        from crossbf.engines.ttest.density_ratio import from_draws, ratio_of

        programs, m1 = Programs(self.program), self.headline.model

        def limit(required: bool) -> str | None:
            if required or ratio_of(self.program(m1).data).reaches(self.bare_result.log_bf10):
                return None
            return "The effect is too clear for this route, which needs posterior draws near zero."

        bridge = Bridge(programs, [self.headline])
        if not self._is_default:
            return [bridge]
        return [SavageDickey(programs, self.headline, m1, from_draws, limit), bridge]

    def in_r(self) -> list[OneCallInR]:
        def ask(comparison: Comparison) -> float:
            seen = self.observations
            if self.data.is_ranked:
                scores = seen.scores(self.mu)
                groups = np.repeat(range(len(scores)), list(map(len, scores)))
                values = np.concatenate(scores)
                return in_r.ttest_bf(values, np.arange(values.size), groups, 0, self.prior)
            return in_r.ttest_bf(seen.values, seen.subjects, seen.groups, self.mu, self.prior)

        accuracy, limit = in_r.accuracy(self.samples), in_r.limit(self.samples, self.prior)
        return [OneCallInR([self.headline], "ttestBF", ask, accuracy, limit)]
