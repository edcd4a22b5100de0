"""What M1 and M0 of a t-test say about the effect size."""

import math
from dataclasses import dataclass
from typing import Any

from crossbf.errors import InputError
from crossbf.models.priors import TTEST_SCALES, Region, resolve_scale
from crossbf.models.ttest import jzs
from crossbf.numerics.arrays import Floats
from crossbf.numerics.checks import interval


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

    def __str__(self) -> str:
        return f"Cauchy prior on the effect size, scale {self.scale:.3g}"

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
