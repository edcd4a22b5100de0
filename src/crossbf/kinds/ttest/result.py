"""Exact Bayesian t-tests."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.models.effect_size import EffectPosterior, EffectSize, tabulate_posterior
from crossbf.models.priors import TTEST_SCALES, Region, resolve_scale
from crossbf.models.ttest import jzs
from crossbf.models.ttest.samples import Samples, make_samples
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import interval
from crossbf.records import BayesFactor, evidence_strength, format_bf, inconclusive

_MAX_T = 1e15
_MAX_N = 1e10


@dataclass(frozen=True)
class Hypotheses:
    """The effect sizes that M1 and M0 allow. `null` is None for the point zero."""

    scale: float
    alternative: tuple[Region, ...]
    null: Region | None = None

    @classmethod
    def of(cls, alternative: str, scale: object, null_interval: Any = None) -> "Hypotheses":
        allowed = Region.of(alternative)
        number = resolve_scale(scale, TTEST_SCALES)
        if null_interval is None:
            return cls(number, (allowed,))
        null = Region(*interval(null_interval, "null_interval"))
        sides = {-1: Region(upper=null.lower), 1: Region(lower=null.upper)}
        outside = tuple(
            region
            for side, region in sides.items()
            if allowed.side != -side and region.lower < region.upper
        )
        if not outside:
            raise InputError(
                f"null_interval leaves no effect size for alternative={alternative!r}."
            )
        return cls(number, outside, null)

    @property
    def claims(self) -> tuple[str, str]:
        """What M1 and M0 say that the effect is."""
        if self.null is None:
            return {0: "nonzero", 1: "above 0", -1: "below 0"}[self.alternative[0].side], "0"
        sides = " or ".join(
            f"above {region.lower:g}" if math.isinf(region.upper) else f"below {region.upper:g}"
            for region in self.alternative
        )
        inside = f"between {self.null.lower:g} and {self.null.upper:g}"
        return f"{sides} in effect-size units (SDs)", f"{inside} in effect-size units (SDs)"

    def describe(self, effect: str) -> tuple[str, str]:
        """M1 and M0 in words, where `effect` says what is subtracted from what."""
        return f"{effect} is {self.claims[0]}", f"{effect} is {self.claims[1]}"

    def log_bf10(self, t: Floats, n: Floats, df: Floats) -> tuple[Floats, Floats]:
        value, error = jzs.log_evidence(t, n, df, self.scale, self.alternative)
        if self.null is None:
            return value, error
        null, null_error = jzs.log_evidence(t, n, df, self.scale, (self.null,))
        return value - null, error + null_error

    @property
    def untested(self) -> Region | None:
        """The side that a one-sided test leaves to neither hypothesis."""
        null = self.null or Region(0.0, 0.0)
        for side in (Region(upper=null.lower), Region(lower=null.upper)):
            if side.lower < side.upper and not {side, Region()} & {*self.alternative}:
                return side
        return None


@dataclass(frozen=True, repr=False, kw_only=True)
class TTestResult(BayesFactor):
    """A t-test's Bayes factor. `n` has a size a sample (pairs, if paired), `means` a mean each."""

    hypotheses: Hypotheses
    effect: str
    t: Any
    df: Any
    n_effective: Any
    n: tuple[Any, ...]
    means: tuple[float, ...] = ()
    n_dropped: int = 0

    @property
    def scale(self) -> float:
        return self.hypotheses.scale

    @property
    def n_used(self) -> Any:
        """Observations, or pairs in a paired test."""
        return sum(self.n)

    @property
    def prior(self) -> str:
        return f"Cauchy prior on the effect size, scale {self.scale:.3g}"

    @cached_property
    def posterior(self) -> EffectPosterior:
        """The effect size's unrestricted posterior. It is worked out on first use."""
        if np.ndim(self.t):
            raise InputError("An effect size's posterior needs a single t, not an array.")
        return tabulate_posterior(
            self.log_likelihood, self.t, self.n_effective, self.df, self.scale
        )

    def log_likelihood(self, effect: Floats) -> Floats:
        """Of each effect size, up to a constant."""
        return jzs.log_likelihood(effect, self.t, self.n_effective, self.df)

    @property
    def effect_size(self) -> EffectSize:
        return self.posterior.summary

    @property
    def mass_inside(self) -> float | None:
        """The unrestricted posterior's probability of the null interval, if there is one."""
        null = self.hypotheses.null
        return None if null is None else self.posterior.mass(null)

    @cached_property
    def log_bf_other_side(self) -> float:
        """When a one-sided test favours M0: the side that it left out, against M0."""
        side = self.hypotheses.untested
        if side is None or self.log_bf10 >= 0:
            return -math.inf
        t, n, df = np.array([[self.t], [self.n_effective], [self.df]])
        return float(replace(self.hypotheses, alternative=(side,)).log_bf10(t, n, df)[0][0])

    @property
    def finding(self) -> str:
        evidence = f"{evidence_strength(self.log_bf10).capitalize()} evidence"
        if self.log_bf_other_side > 0:
            return f"{evidence} against the claim that {self.model}: the data point the other way"
        winner, loser = self.hypotheses.claims[:: 1 if self.log_bf10 >= 0 else -1]
        return f"{evidence} that {self.effect} is {winner} rather than {loser}"

    @property
    def estimate(self) -> str:
        """The effect size in words."""
        paired = len(self.means) > len(self.n)
        text = f"{self.effect_size}, in SDs{' of the differences' * paired}"
        if self.mass_inside is not None:
            percent = 100 * self.mass_inside
            share = "under 0.1" if percent < 0.1 else "over 99.9" if percent > 99.9 else None
            text += f", with {share or f'{percent:.1f}'}% of the posterior inside the null interval"
        return text

    def _lines(self) -> list[str]:
        lines = [*super()._lines(), self.prior]
        if np.ndim(self.t):
            return lines
        sample = f"t({self.df:g}) = {self.t:.4g}, n = {' and '.join(map(str, self.n))}"
        if self.means:
            sample += f", mean {' and '.join(f'{mean:.6g}' for mean in self.means)}"
            sample += f", {self.n_dropped} dropped"
        return [*lines, f"Effect size {self.estimate}", sample]


def ttest(
    x: Any,
    y: Any = None,
    *,
    paired: bool = False,
    mu: float = 0,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
) -> TTestResult:
    """The Bayes factor for a one-sample, paired or two-sample t-test.

    Parameters
    ----------
    x, y
        The samples. The effect is `x - y - mu`. NaN is dropped, pairwise when paired. Paired Series
        are matched by their index, and anything else by position.
    alternative
        "two-sided", "greater" or "less".
    scale
        Of the Cauchy prior on the effect size: a number, "medium", "wide" or "ultrawide".
    null_interval
        Makes M0 an interval, in effect-size units. M1 is then what lies outside it.
    """
    hypotheses = Hypotheses.of(alternative, scale, null_interval)
    samples = make_samples(x, y, paired=paired, mu=mu)
    return ttest_samples(samples, hypotheses, effect_name(["x"] if y is None else ["x", "y"], mu))


def effect_name(groups: list[str], mu: float) -> str:
    """The direction of an effect in words."""
    return " minus ".join([*groups, *([f"{mu:g}"] if mu else [])])


def ttest_samples(samples: Samples, hypotheses: Hypotheses, effect: str) -> TTestResult:
    return _result(
        hypotheses,
        f"the mean of {effect}",
        np.array(samples.t),
        [np.array(size) for size in samples.sizes],
        means=samples.observed_means,
        n_dropped=samples.n_dropped,
        remarks=tuple(samples.remarks),
    )


def ttest_from_t(
    t: Any,
    n1: Any,
    n2: Any = None,
    *,
    alternative: str = "two-sided",
    scale: float | str = "medium",
    null_interval: tuple[float, float] | None = None,
) -> TTestResult:
    """The Bayes factor for a published t statistic, or for arrays of them.

    Give `n1` alone for a one-sample or paired test. The other arguments are those of `ttest`.
    """
    hypotheses = Hypotheses.of(alternative, scale, null_interval)
    sizes = [_sizes(n1, "n1"), *([] if n2 is None else [_sizes(n2, "n2")])]
    statistic = _bounded(t, "t", _MAX_T)
    try:
        statistic, *sizes = np.broadcast_arrays(statistic, *sizes)
    except ValueError:
        raise InputError("t, n1 and n2 must have matching shapes.") from None
    if np.any(sum(sizes) <= len(sizes)):
        raise InputError(f"{'n1' if n2 is None else 'n1 + n2'} must be at least {len(sizes) + 1}.")
    return _result(hypotheses, "the effect", statistic, sizes)


def _bounded(values: Any, argument: str, limit: float) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not array.size or not (np.abs(array) <= limit).all():
        raise InputError(f"{argument} must hold finite numbers, up to {limit:g} in size.")
    return array.astype(float)


def _sizes(values: Any, argument: str) -> Floats:
    array = _bounded(values, argument, _MAX_N)
    if (array < 1).any() or (array % 1).any():
        raise InputError(f"{argument} must hold positive whole numbers.")
    return array


def _result(
    hypotheses: Hypotheses, effect: str, t: Floats, sizes: list[Floats], **sample: Any
) -> TTestResult:
    def shaped(values: Any) -> Any:
        return np.reshape(values, t.shape) if t.ndim else np.asarray(values).item()

    n_effective = 1 / np.sum(np.reciprocal(sizes), axis=0)
    df = np.sum(sizes, axis=0) - len(sizes)
    value, error = hypotheses.log_bf10(t.ravel(), np.ravel(n_effective), np.ravel(df))
    model, against = hypotheses.describe(effect)
    result = TTestResult(
        log_bf10=shaped(value),
        error=shaped(error),
        model=model,
        against=against,
        hypotheses=hypotheses,
        effect=effect,
        t=shaped(t),
        df=shaped(df),
        n_effective=shaped(n_effective),
        n=tuple(shaped(size.astype(int)) for size in sizes),
        **sample,
    )
    return result if t.ndim else replace(result, remarks=(*result.remarks, *_how_to_read(result)))


def _how_to_read(result: TTestResult) -> list[str]:
    """A one-sided test can favour M0 just because the effect has the other sign."""
    if result.log_bf_other_side > 0:
        return [
            "This is not evidence that there is no effect: one in the other direction predicts "
            f"the data {format_bf(result.log_bf_other_side, 3)} times better than M0 does."
        ]
    return inconclusive(result.log_bf10)
