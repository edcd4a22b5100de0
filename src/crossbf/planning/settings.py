"""A plan's keys."""

import math
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from crossbf.analyses.keys.effect_prior import EffectPriorKeys
from crossbf.model.priors import Region
from crossbf.settings import Finite, Flag, KeysOf, Listed, Probability, Settings, Whole, key

MAX_N = 1_000_000
_MAX_LOOKS = 2000
_Mean = Annotated[Finite, Field(ge=-100, le=100)]
_Size = Annotated[Whole, Field(ge=2, le=MAX_N)]
_Threshold = Annotated[Finite, Field(gt=1)]
EXAMPLES = """\
One mean is a one-sample or paired design. With two, the effect is the first minus the second.

examples:
  crossbf plan --means 0.5 0 --power 0.8                    the n for an 80% chance of evidence
  crossbf plan --means 0 0.25 0.5 --n 80                    the chances at that n
  crossbf plan --means 0.5 0 --n 20 200 --threshold 6       a sequential design
  crossbf plan --correlation 0.3 --power 0.8
  crossbf plan --proportion 0.65 --p 0.5 --n 100
"""


class PlanSettings(Settings):
    """What is assumed of a study, how it will be sampled, and the prior of its analysis."""

    prior: KeysOf[EffectPriorKeys]
    means: Listed[_Mean] | None = key(
        None, "each group's, in SDs", Flag("M", "+"), min_length=1, max_length=50
    )
    correlation: Finite | None = key(
        None, "in place of means: the true correlation", Flag("RHO"), ge=-0.99, le=0.99
    )
    proportion: Probability | None = key(
        None, "in place of means: the true chance of a success", Flag("P")
    )
    p: Probability | None = key(None, "that chance under the null, if not 0.5", Flag("P"))
    effect_sd: Finite = key(
        0, "how uncertain the effect is, in its own units", Flag("SD"), ge=0, le=10
    )
    n: Listed[_Size] | None = key(
        None,
        "a group's size; or the first and the last, if sequential",
        Flag("N", "+"),
        min_length=1,
        max_length=2,
    )
    power: Probability | None = key(None, "in place of n: the chance to reach", Flag("P"))
    threshold: Listed[_Threshold] = key(
        [10],
        "the BF that counts as evidence; or BF10 and BF01",
        Flag("BF", "+"),
        min_length=1,
        max_length=2,
    )
    step: Whole = key(1, "observations a group between looks", Flag("N"), ge=1)
    studies: Whole = key(100_000, "to simulate, if sequential", Flag("N"), ge=100, le=10_000_000)
    seed: Whole = key(1, "of that simulation", Flag(), ge=0)

    @property
    def null_chance(self) -> float:
        return 0.5 if self.p is None else self.p

    @property
    def side(self) -> int:
        return Region.of(self.prior.alternative).side

    @property
    def fewest(self) -> int:
        """The smallest n that the analysis takes."""
        return 2 if self.correlation is None else 3

    @property
    def is_sequential(self) -> bool:
        return len(self.n or ()) == 2

    @property
    def looks(self) -> list[int]:
        """The sizes at which the data are tested. The last n is always one."""
        first, last = (self.n[0], self.n[-1]) if self.n else (0, 0)
        return [*range(first, last, self.step), last]

    @property
    def log_thresholds(self) -> tuple[float, float]:
        return math.log(self.threshold[0]), math.log(self.threshold[-1])

    def conflicts(self) -> Iterator[str]:
        if [self.means, self.correlation, self.proportion].count(None) != 2:
            yield "give one of means, correlation and proportion."
        if self.p is not None and self.proportion is None:
            yield "p needs proportion."
        if (self.n is None) == (self.power is None):
            yield "give either n or power."
        if self.n and self.n[0] > self.n[-1]:
            yield "n must be the first size and then the last."
        if self.n and self.n[0] < self.fewest:
            yield f"n must be at least {self.fewest}."
        if self.n and len(self.looks) > _MAX_LOOKS:
            yield f"there are over {_MAX_LOOKS:,} looks. Raise step."
        if self.step > 1 and not self.is_sequential:
            yield "step needs a first and a last n."
        yield from self._prior_conflicts()
        for what, effect in self._directed_effect().items():
            if effect * self.side < 0:
                yield (
                    f"the effect is {what}, {effect:g}, which contradicts alternative "
                    f"{self.prior.alternative}."
                )

    def _prior_conflicts(self) -> Iterator[str]:
        is_more_than_a_scale = self.prior.is_informed or self.prior.null_interval
        if self.means is None and is_more_than_a_scale:
            yield "the prior of a correlation or a proportion has only a scale and a side."
        if self.means and len(self.means) > 2:
            if is_more_than_a_scale or self.side:
                yield "over two means make an ANOVA, whose prior has only a scale."
            if self.effect_sd and len(set(self.means)) == 1:
                yield "effect_sd needs means that differ, to show the effect's pattern."
        if self.proportion is not None:
            widest = math.sqrt(self.proportion * (1 - self.proportion))
            if self.effect_sd >= widest:
                yield f"effect_sd must be below {widest:.3g} for a proportion of that size."

    def _directed_effect(self) -> dict[str, float]:
        """Return the effect that a one-sided test is about, by its name. An ANOVA has none."""
        if self.correlation is not None:
            return {"the correlation": self.correlation}
        if self.proportion is not None:
            return {"the proportion minus p": self.proportion - self.null_chance}
        match self.means:
            case [mean]:
                return {"the mean": mean}
            case [first, second]:
                return {"the first mean minus the second": first - second}
        return {}
