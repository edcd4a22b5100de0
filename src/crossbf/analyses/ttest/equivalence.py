"""A t-test of equivalence: M0 puts the difference between margins in the data's units."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from crossbf.analyses.ttest.analysis import TTest
from crossbf.analyses.ttest.observations import SampleRows
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.analyses.ttest.result import TTestResult
from crossbf.audits.bayesfactor import OneCallInR
from crossbf.audits.sampled import Programs, SampledRoute, ShareOfDraws
from crossbf.checks.guard import Guard
from crossbf.data.transforms import refuse_margins, refuse_untransformed
from crossbf.engines.effect_size import EffectSize
from crossbf.engines.equivalence import Difference, outside
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.samples import Samples, TStatistic
from crossbf.model.constraints import logs_of_ratios
from crossbf.model.priors import Region
from crossbf.model.specification import Comparison, Model
from crossbf.numerics.arrays import Ints, Value
from crossbf.records import Tested, is_against
from crossbf.report import figures, wording
from crossbf.report.report import Plot
from crossbf.report.sizes import Size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With this share of the draws on the rarer side, a seed has an error of a few percent.
_LEAST_SHARE = 0.02
_MAX_SIZES = 40
_METHOD = (
    "Both hypotheses were stated {units}, and for each value of the SD that prior was "
    "cut to the hypothesis's own side of the margins."
)


def _log_bf10(difference: Difference, margins: Region) -> tuple[float, float]:
    log_bf01, error = difference.against_complement(margins)
    return -log_bf01, error


@dataclass(frozen=True, repr=False, kw_only=True)
class EquivalenceResult(TTestResult):
    """A t-test's result in which BF01 is the evidence for equivalence.

    Like `difference`, the `margins` are on the scale that was analysed. If that is the log scale,
    both are shown as ratios.
    """

    margins: Region
    of_ratio: bool

    @cached_property
    def difference(self) -> EffectSize:
        estimate = self.estimate_difference()
        assert estimate is not None
        return estimate

    @property
    def is_restricted(self) -> bool:
        return True

    @property
    def null_value(self) -> None:
        return None

    def advised(self) -> Self:
        margins, result = self.margins, super().advised()
        if not is_against(self.log_bf10):
            return result
        if margins.lower < self.difference.lower and self.difference.upper < margins.upper:
            return result
        return replace(result, remarks=(*result.remarks, wording.NOT_RULED_OUT))

    @property
    def _as_stated(self) -> EffectSize:
        """The estimate, in the units in which the margins were stated."""
        return EffectSize(*map(math.exp, self.difference)) if self.of_ratio else self.difference

    @property
    def sizes(self) -> list[Size]:
        return [Size("ratio" if self.of_ratio else "difference", *self._as_stated)]

    @property
    def tested(self) -> list[Tested]:
        claim = f"a {'ratio' if self.of_ratio else 'difference'} that is {self.claims[0]}"
        return [Tested(self.effect, claim, self.log_bf10, self.error)]

    @property
    def _units(self) -> str:
        return "as a ratio of geometric means" if self.of_ratio else "in the data's units"

    @property
    def facts(self) -> dict[str, str]:
        return super().facts | {"Raw": f"{self._as_stated}, {self._units}"}

    def _size_of(self, difference: EffectSize) -> Size:
        if self.of_ratio:
            return Size(self.effect.removeprefix("the "), *self._as_stated)
        return super()._size_of(difference)

    def values(self) -> dict[str, Any]:
        return super().values() | {"difference": self.difference.as_json()}

    def _method(self) -> list[str]:
        _, *others = super()._method()
        return [self._opening("", " of equivalence"), _METHOD.format(units=self._units), *others]

    def posterior_figure(self) -> "Figure":
        margins, label = self.margins, wording.sentence(self.effect)
        if self.of_ratio:
            margins = Region(math.exp(margins.lower), math.exp(margins.upper))
        return figures.against_margins(self._as_stated, margins, label, int(self.of_ratio))


class Equivalence(TTest):
    """One or two samples, with the `margins` within which their difference counts as none."""

    is_of_equivalence = True

    @property
    def of_ratio(self) -> bool:
        """Whether the margins were stated for the ratio that a difference of logs stands for."""
        return self.data.transform == "log"

    @property
    def _stated(self) -> Region:
        return Region(*self.options.equivalence or ())

    @property
    def margins(self) -> Region:
        """The margins on the scale that is analysed."""
        return logs_of_ratios(self._stated) if self.of_ratio else self._stated

    @property
    def _bounded(self) -> str:
        """What the margins are of, in words."""
        terms, mean = self.observations.terms, f"{self.mean} of {self.effect}"
        if not self.of_ratio:
            return mean
        is_plain = len(terms) == 2 and not self.mu
        return f"the ratio of {' to '.join(terms)}" if is_plain else f"the value of exp({mean})"

    @property
    def _claims(self) -> tuple[str, str]:
        lower = self._stated.lower if math.isfinite(self.margins.lower) else -math.inf
        return wording.claims_of_margins(lower, self._stated.upper)

    def log_bf10(self, statistic: TStatistic, prior: Hypotheses) -> Value:
        return _log_bf10(Difference.of_t(*statistic, prior.scale, self.samples.unit), self.margins)

    def wild_rows(self) -> Ints:
        """A few large values may be the very difference that equivalence denies."""
        return np.zeros(0, np.int64)

    def rank_tests(self) -> list[Value]:
        """Ranks have no margins in the data's units."""
        return []

    def test(
        self, samples: Samples, prior: Hypotheses, /, robust: TStatistic | None = None, **given: Any
    ) -> EquivalenceResult:
        difference = self.difference(samples, prior.scale)
        if robust:
            difference = Difference.of_t(*robust, prior.scale, samples.unit)
        log_bf10, error = _log_bf10(difference, self.margins)
        usual, claims = super().test(samples, prior, robust, **given), self._claims
        changed: dict[str, Any] = {
            field.name: getattr(usual, field.name) for field in fields(usual)
        }
        changed |= {
            "log_bf10": log_bf10,
            "error": error,
            "effect": self._bounded,
            "model": f"{self._bounded} is {claims[0]}",
            "against": f"{self._bounded} is {claims[1]}",
            "of_ratio": self.of_ratio,
            "claims": claims,
            "margins": self.margins,
            "estimate_difference": difference.estimate,
            "remarks": given.get("remarks", ()),
        }
        return EquivalenceResult(**changed).advised()

    def guarded_result(self, classical: TTestResult, guard: Guard[Self]) -> TTestResult:
        result = super().guarded_result(classical, guard)
        # The advice reads the interval, which may have changed.
        return replace(result, remarks=(*self.methods, *self.data.remarks)).advised()

    @property
    def _unrestricted(self) -> Model:
        return replace(super().headline.model, name="any difference")

    @cached_property
    def headline(self) -> Comparison:
        beyond, within = (
            replace(self._unrestricted, name=f"{self._bounded} is {claim}", constraints=claim)
            for claim in self._claims
        )
        return Comparison(self.effect, beyond, within)

    def plots(self) -> list[Plot]:
        return [*self.data_plots(), *replace(self.curves(), n_sizes=_MAX_SIZES).plots()]

    def in_stan(self) -> list[SampledRoute]:
        from crossbf.audits.from_draws import as_ends, margins_from_draws

        samples, scale = self.samples, self.prior.scale
        in_sds = Region(self.margins.lower / samples.unit, self.margins.upper / samples.unit)

        def limit(required: bool) -> str | None:
            if _LEAST_SHARE < self.bare_result.posterior.mass(in_sds) < 1 - _LEAST_SHARE:
                return None
            return "Too few draws would fall on one side of the margins for a count to check it."

        def arguments() -> dict[str, Any]:
            return {
                "weights": {"cohen_d": 1.0},
                "in_sigmas": True,
                "scale": scale,
                "regions": as_ends(outside(in_sds)),
                "against": as_ends([in_sds]),
            }

        programs, model = Programs(self.program), self._unrestricted
        return [ShareOfDraws(programs, self.headline, model, margins_from_draws, limit, arguments)]

    def in_r(self) -> list[OneCallInR]:
        return []


def open_test(options: TTestOptions, observations: SampleRows) -> TTest:
    """Return the t-test that these options ask for."""
    if options.equivalence:
        refuse_margins(observations.data.transform)
    if len(observations.terms) == 1:
        refuse_untransformed(options.mu, observations.values, observations.data.transform)
    return (Equivalence if options.equivalence else TTest)(options, observations)
