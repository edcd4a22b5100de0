"""What M1 and M0 of a t-test say about the effect size."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.models.priors import TTEST_SCALES, Region, log_cauchy, resolve_scale
from crossbf.models.ttest import jzs
from crossbf.models.ttest.informed import Informed, Study
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import interval


@dataclass(frozen=True)
class Hypotheses:
    """The effect sizes that M1 and M0 allow. `null` is None for the point zero."""

    scale: float
    alternative: tuple[Region, ...]
    null: Region | None = None
    location: float = 0
    df: float = 1
    original: Study | None = None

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

    def __str__(self) -> str:
        return str(self.informed or f"Cauchy prior on the effect size, scale {self.scale:.3g}")

    @property
    def informed(self) -> Informed | None:
        usual = (self.location, self.df, self.original) == (0, 1, None)
        return None if usual else Informed(self.location, self.scale, self.df, self.original)

    @property
    def nulls(self) -> tuple[Region, ...]:
        return (self.null,) if self.null else ()

    @property
    def peaks(self) -> list[tuple[float, float]]:
        return self.informed.peaks if self.informed else [(0, self.scale)]

    def log_density(self, effect: Any) -> Floats:
        """Of the prior, with no restriction."""
        return (
            self.informed.log_density(effect) if self.informed else log_cauchy(effect, self.scale)
        )

    @property
    def claims(self) -> tuple[str, str]:
        """What M1 and M0 say that the effect is."""
        if self.null is None:
            side = self.alternative[0].side
            claim = {0: "nonzero", 1: "above 0", -1: "below 0"}[side]
            if self.informed:
                source = "the original study" if self.original else "the informed prior"
                claim = f"{claim}, as {source} predicts," if side else f"as {source} predicts"
            return claim, "0"
        sides = " or ".join(
            f"above {region.lower:g}" if math.isinf(region.upper) else f"below {region.upper:g}"
            for region in self.alternative
        )
        inside = f"between {self.null.lower:g} and {self.null.upper:g}"
        return f"{sides} in effect-size units (SDs)", f"{inside} in effect-size units (SDs)"

    def describe(self, effect: str) -> tuple[str, str]:
        """M1 and M0 in words, where `effect` says what is subtracted from what."""
        return f"{effect} is {self.claims[0].rstrip(',')}", f"{effect} is {self.claims[1]}"

    def log_evidence(
        self, t: Floats, n: Floats, df: Floats, regions: tuple[Region, ...]
    ) -> tuple[Floats, Floats]:
        """Of an effect within `regions`, or without any of no effect, against no effect."""
        if not regions:
            return np.zeros_like(t), np.zeros_like(t)
        if self.informed:
            return self.informed.log_evidence(t, n, df, regions)
        return jzs.log_evidence(t, n, df, self.scale, regions)

    def log_bf10(self, t: Floats, n: Floats, df: Floats) -> tuple[Floats, Floats]:
        one, zero = (self.log_evidence(t, n, df, own) for own in (self.alternative, self.nulls))
        return one[0] - zero[0], one[1] + zero[1]

    @property
    def rival(self) -> "Hypotheses | None":
        """Effects that M1 leaves out, and that may be why the data favour M0."""
        if self.informed:
            return Hypotheses.of(
                "two-sided", "medium", self.null and (self.null.lower, self.null.upper)
            )
        return replace(self, alternative=(self.untested,)) if self.untested else None

    @property
    def untested(self) -> Region | None:
        """The side that a one-sided test leaves to neither hypothesis."""
        null = self.null or Region(0.0, 0.0)
        for side in (Region(upper=null.lower), Region(lower=null.upper)):
            if side.lower < side.upper and not {side, Region()} & {*self.alternative}:
                return side
        return None
