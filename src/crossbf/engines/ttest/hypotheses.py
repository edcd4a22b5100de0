"""What M1 and M0 of a t-test say about the effect size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossbf.engines.ttest import jzs
from crossbf.engines.ttest.informed import Informed, Study
from crossbf.errors import InputError
from crossbf.model.priors import TTEST_SCALES, Region, log_cauchy, resolve_scale
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import interval


@dataclass(frozen=True)
class Hypotheses:
    """The prior on a t-test's effect size, and the regions to which M1 and M0 cut it.

    `location`, `scale` and `df` describe a t distribution, which an `original` study may update.
    M1 allows the regions in `alternative`, and M0 allows `null` or, if that is None, only zero.
    """

    scale: float
    alternative: tuple[Region, ...]
    null: Region | None = None
    location: float = 0
    df: float = 1
    original: Study | None = None

    @classmethod
    def of(
        cls, alternative: str, scale: object, null_interval: Sequence[float] | None = None
    ) -> "Hypotheses":
        """The hypotheses that these arguments of `crossbf.ttest` state, under a Cauchy prior."""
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

    def __str__(self) -> str:
        return str(self.informed or f"Cauchy prior on the effect size, scale {self.scale:.3g}")

    @property
    def informed(self) -> Informed | None:
        """The prior as an informed one, or None if it is the default Cauchy around zero."""
        usual = (self.location, self.df, self.original) == (0, 1, None)
        return None if usual else Informed(self.location, self.scale, self.df, self.original)

    @property
    def nulls(self) -> tuple[Region, ...]:
        """M0's regions, of which a point null has none."""
        return (self.null,) if self.null else ()

    @property
    def peaks(self) -> list[tuple[float, float]]:
        """The place and the width of each peak of the prior."""
        return self.informed.peaks if self.informed else [(0, self.scale)]

    def log_density(self, effect: Floats) -> Floats:
        """The log density of the prior, before it is cut to any region."""
        if self.informed:
            return self.informed.log_density(effect)
        return log_cauchy(effect, self.scale)

    @property
    def claims(self) -> tuple[str, str]:
        """What M1 and M0 say that the effect is, as words for the middle of a sentence."""
        return self._claims(after_aside=",")

    @property
    def closing_claims(self) -> tuple[str, str]:
        """What M1 and M0 say that the effect is, as words that end a sentence or a clause."""
        return self._claims(after_aside="")

    def _claims(self, after_aside: str) -> tuple[str, str]:
        if self.null is not None:
            sides = " or ".join(
                f"above {region.lower:g}" if math.isinf(region.upper) else f"below {region.upper:g}"
                for region in self.alternative
            )
            inside = f"between {self.null.lower:g} and {self.null.upper:g}"
            return f"{sides} in effect-size units (SDs)", f"{inside} in effect-size units (SDs)"
        side = self.alternative[0].side
        sign = {0: "nonzero", 1: "above 0", -1: "below 0"}[side]
        if not self.informed:
            return sign, "0"
        source = "the original study" if self.original else "the informed prior"
        if side:
            return f"{sign}, as {source} predicts{after_aside}", "0"
        return f"as {source} predicts", "0"

    def describe(self, effect: str) -> tuple[str, str]:
        """M1 and M0 in words, where `effect` says what is subtracted from what."""
        m1, m0 = self.closing_claims
        return f"{effect} is {m1}", f"{effect} is {m0}"

    def log_evidence(
        self, t: Floats, n: Floats, df: Floats, regions: tuple[Region, ...]
    ) -> tuple[Floats, Floats]:
        """The log Bayes factor of an effect within `regions` against no effect, and its error.

        No regions stand for no effect. The arrays are as in `jzs.log_evidence`.
        """
        if not regions:
            return np.zeros_like(t), np.zeros_like(t)
        if self.informed:
            return self.informed.log_evidence(t, n, df, regions)
        return jzs.log_evidence(t, n, df, self.scale, regions)

    def log_bf10(self, t: Floats, n: Floats, df: Floats) -> tuple[Floats, Floats]:
        """The log Bayes factor of M1 against M0 for each test, and its error."""
        m1, m1_error = self.log_evidence(t, n, df, self.alternative)
        m0, m0_error = self.log_evidence(t, n, df, self.nulls)
        return m1 - m0, m1_error + m0_error

    @property
    def rival(self) -> "Hypotheses | None":
        """A test of the effects that M1 leaves out, which may be why the data favour M0."""
        if self.informed:
            null_interval = (self.null.lower, self.null.upper) if self.null else None
            return Hypotheses.of("two-sided", "medium", null_interval)
        return replace(self, alternative=(self.untested,)) if self.untested else None

    @property
    def untested(self) -> Region | None:
        """The side that a one-sided test leaves to neither hypothesis."""
        null = self.null or Region(0.0, 0.0)
        for side in (Region(upper=null.lower), Region(lower=null.upper)):
            is_tested = side in self.alternative or Region() in self.alternative
            if side.lower < side.upper and not is_tested:
                return side
        return None
