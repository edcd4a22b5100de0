"""The result of a t-test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.analyses.ttest.observations import SampleRows
from crossbf.engines.effect_size import EffectPosterior, EffectSize
from crossbf.engines.ttest import jzs
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.samples import TStatistic
from crossbf.errors import InputError
from crossbf.model.priors import Region
from crossbf.numerics.arrays import Floats
from crossbf.records import Tested
from crossbf.report import figures, sizes, wording
from crossbf.report.report import Report
from crossbf.report.sizes import Size
from crossbf.results.one_effect import OneEffect
from crossbf.results.result import Result, report_of_arrays
from crossbf.results.variances import CITED, OfGroups

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, kw_only=True)
class TTestResult(OfGroups, OneEffect):
    """The evidence for a difference. From arrays of published statistics, its numbers are arrays.

    `n` has a size a sample, and `means` a mean each. When paired, all counts are of pairs. `t` and
    `df` are those behind the Bayes factor. `robust_t` gives any robust ones behind the estimates.
    """

    hypotheses: Hypotheses
    t: Any
    df: Any
    n_effective: Any
    n: tuple[Any, ...]
    means: tuple[float, ...] = ()
    mu: float = 0
    has_usual_nuisance_priors: bool = True
    log_likelihood: Callable[[Floats], Floats] | None = None
    observations: SampleRows | None = field(default=None, compare=False)
    estimate_difference: Callable[[], EffectSize | None] = field(
        default=lambda: None, compare=False
    )
    robust_t: Callable[[], TStatistic | None] = field(default=lambda: None, compare=False)
    statistics = ("t", "df")

    @cached_property
    def difference(self) -> EffectSize | None:
        """The effect in the data's units, unrestricted. It needs data, and the usual prior."""
        return self.estimate_difference()

    @property
    def is_restricted(self) -> bool:
        """Whether M1 allows only some effects."""
        return self.hypotheses.alternative != (Region(),)

    @property
    def sizes(self) -> list[Size]:
        seen = self.observations
        of_groups = f" ({' minus '.join(seen.terms)})" if seen and len(seen.terms) > 1 else ""
        if seen and seen.data.transform == "inverse":  # it swaps the sign
            of_groups = f" of the reciprocals{of_groups}"
        return [Size(f"effect size δ{of_groups}", *self.effect_size)]

    @property
    def scale(self) -> float:
        return self.hypotheses.scale

    @cached_property
    def posterior(self) -> EffectPosterior:
        """The effect size's unrestricted posterior. It is worked out on first use."""
        if np.ndim(self.t):
            raise InputError("An effect size's posterior needs a single t, not an array.")
        t, n, df = self.robust_t() or (self.t, self.n_effective, self.df)
        likelihood = self.log_likelihood or partial(jzs.log_likelihood, t=t, n=n, df=df)
        seen, prior = jzs.observed_effect(t, n, df), self.hypotheses
        return jzs.tabulate_posterior(likelihood, seen, prior.log_density, prior.peaks)

    @property
    def null_value(self) -> float | None:
        return None if self.hypotheses.null else 0.0

    @property
    def mass_inside(self) -> float | None:
        """The unrestricted posterior's probability of the null interval, if there is one."""
        null = self.hypotheses.null
        return None if null is None else self.posterior.mass(null)

    @cached_property
    def log_bf_other_side(self) -> float:
        rival = self.hypotheses.rival
        if rival is None or self.log_bf10 >= 0:
            return -math.inf
        t, n, df = np.array([[self.t], [self.n_effective], [self.df]])
        return float(rival.log_bf10(t, n, df)[0][0])

    @property
    def _plain_difference(self) -> str | None:
        """The words for M1, where it says just that two groups differ."""
        seen = self.observations
        if seen is None or len(seen.terms) < 2 or self.mu or self.claims[0] != "nonzero":
            return None
        what = "a difference in ranks" if self._is_of_ranks else "a difference"
        return f"{what} between {' and '.join(seen.terms)}"

    @property
    def evidence(self) -> str:
        if self._plain_difference and not self.log_bf_other_side > 0:
            return wording.evidence_about(self.log_bf10, self._plain_difference)
        where = "elsewhere" if self.hypotheses.informed else "the other way"
        rival = self.log_bf_other_side
        return wording.evidence_that(self.log_bf10, self.effect, self.claims, rival, where)

    @property
    def tested(self) -> list[Tested]:
        claim = self._plain_difference or f"an effect that is {self.claims[0]}"
        return [Tested(self.effect, claim, self.log_bf10, self.error)]

    @property
    def estimate(self) -> str:
        """The effect size in words."""
        text = f"{self.effect_size}, in {self._unit}"
        if self.hypotheses.informed:
            text += ", under this prior"
        if self.mass_inside is not None:
            share = wording.percent(self.mass_inside)
            text += f", with {share} of the posterior inside the null interval"
        return text

    @property
    def facts(self) -> dict[str, str]:
        return super().facts | {"Effect": f"{self.estimate}; {self._t_name} = {self.t:.4g}"}

    @property
    def _t_name(self) -> str:
        if self.classical:
            return f"robust t({self.df:,.1f})"
        return f"Welch's t({self.df:.1f})" if self.has_unequal_variances else f"t({self.df:,.0f})"

    def advised(self) -> Self:
        """Add the remark that keeps weak evidence, or that against a narrow M1, from misleading."""
        prior, result = self.hypotheses, self
        if not prior.informed:
            return self.with_advice()
        predicted = prior.original.t if prior.original else prior.location
        # A prior's tail can beat the null although the effect has the other sign.
        if predicted * self.t < 0 < self.log_bf10 and prior.null is None:
            result = replace(self, claims=("opposite in sign to the prediction", "0"))
        return result.with_advice("from the default prior")

    @property
    def _unit(self) -> str:
        if self._is_of_ranks:
            return "SDs of the normal scores"
        is_paired = len(self.means) > len(self.n)
        return "SDs of the differences" if is_paired else "SDs"

    @property
    def _cited(self) -> list[str]:
        works = {
            "Rouder et al., 2009": True,
            "Morey & Rouder, 2011": self.hypotheses.null,
            "Gronau et al., 2020": self.hypotheses.informed,
            "Ly et al., 2019": self.hypotheses.original,
            CITED: self.has_unequal_variances,
        }
        return sorted(work for work, applies in works.items() if applies)

    def _opening(self, sides: str, purpose: str = "") -> str:
        seen = self.observations
        design, size = "two-sample" if len(self.n) > 1 else "one-sample or paired", ""
        if seen:
            design = seen.design
        else:
            size = f" on a reported t (N = {self.n_used:,})"
        test = f"{design} t test"
        if self._is_of_ranks:
            name = "Mann-Whitney" if len(self.n) > 1 else "Wilcoxon signed-rank"
            test = f"{name} test, as a {test} of normal scores"
        return (
            f"We ran a {sides}Bayesian {test}{purpose}{size}, with a "
            f"{self.prior.replace('; ', ', and ')} ({'; '.join(self._cited)})."
        )

    def _method(self) -> list[str]:
        sides = "two-sided " if self.hypotheses.untested is None else "one-sided "
        return [self._opening(sides)]

    def _size_of(self, difference: EffectSize) -> Size:
        seen = self.observations
        if seen and len(seen.terms) == 2 and not self.mu:
            return sizes.difference(seen.terms[0], seen.terms[1], difference, seen.data.transform)
        return Size(self.effect.removeprefix("the "), *difference)

    def _estimates(self) -> str:
        """State the effect in the data's units, where that is known, and in SDs."""
        seen, in_sds = self.observations, apa.estimate("δ", self.effect_size)
        if self.mass_inside is not None:
            share = wording.percent(self.mass_inside)
            in_sds += f", with {share} of its posterior inside the null interval"
        clause = f"the effect size in {self._unit} was {in_sds}"
        if self.hypotheses.informed:
            clause = f"the effect size in {self._unit}, under that prior, was {in_sds}"
        if seen and (values := self.difference):
            size = self._size_of(values)
            clause = f"the estimated {size.name} was {apa.interval(size.values)}, and {clause}"
        return wording.unrestricted(clause, self.is_restricted)

    def passage(self) -> apa.Passage:
        seen, start, sample = self.observations, "There was", []
        if seen:
            sample = [*seen.data.methods, *wording.describe_sample(seen.sample), *seen.on_trials]
            if len(seen.terms) > 1:
                start = wording.there_was(seen.response)
        results = [
            f"{start} {self.evidence}, {apa.factor(self.log_bf10)}, "
            f"{self._t_name} = {apa.number(self.t)}{self.aside(0)}.",
            self._estimates(),
        ]
        if self.variances and self.has_unequal_variances:
            results.append(self.variances.for_paper)
        passage = apa.Passage(
            self._method(),
            [" ".join(results)],
            self.notes,
            self.error,
            self._cited,
            sample,
            general=[wording.NORMAL_PRIORS] if self.has_usual_nuisance_priors else [],
            observed=wording.describe_groups(self.measured) if self.measured else [],
        )
        return self.with_guard(passage)

    def to_frame(self) -> pd.DataFrame:
        """Return a row a test."""
        if np.ndim(self.t) == 0:
            return super().to_frame()
        return Result.to_frame(self).assign(t=np.ravel(self.t), df=np.ravel(self.df))

    def posterior_figure(self) -> "Figure":
        # The densities at zero give the Bayes factor only if both come from the same t.
        gives_ratio = not self.is_restricted and (self.classical or not self.robust_t())
        return figures.prior_and_posterior(
            self.posterior,
            self.hypotheses.log_density,
            f"Effect size, in SDs: {self.effect}",
            self.log_bf10 if gives_ratio else None,
            self.hypotheses.null,
        )

    def values(self) -> dict[str, Any]:
        values = super().values()
        if self.mass_inside is not None:
            values["effect_size"]["mass_inside"] = self.mass_inside
        return values

    @property
    def report(self) -> Report:
        return report_of_arrays(self) if np.ndim(self.t) else super().report


def make_result(
    hypotheses: Hypotheses,
    effect: str,
    statistic: Sequence[Floats],
    sizes: list[Floats],
    /,
    **given: Any,
) -> TTestResult:
    """Test a t statistic, or an array of them. `statistic` has the fields of a `TStatistic`.

    `sizes` has an array of that shape for each sample. A size of 0 stands for no second sample.
    `given` adds fields to the result, or replaces them.
    """

    def shaped(values: Any) -> Any:
        return np.reshape(values, t.shape) if t.ndim else np.asarray(values).item()

    t, n_effective, df = statistic
    value, error = hypotheses.log_bf10(t.ravel(), np.ravel(n_effective), np.ravel(df))
    model, against = hypotheses.describe(effect)
    n = tuple(shaped(size.astype(int)) for size in sizes)
    fields = {"log_bf10": value, "error": error, "t": t, "df": df, "n_effective": n_effective}
    arguments: dict[str, Any] = {name: shaped(values) for name, values in fields.items()}
    arguments |= {"prior": str(hypotheses), **given}
    result = TTestResult(
        **arguments,
        model=model,
        against=against,
        hypotheses=hypotheses,
        effect=effect,
        claims=hypotheses.claims,
        n=n,
        n_used=sum(n),
    )
    return result if t.ndim else result.advised()
