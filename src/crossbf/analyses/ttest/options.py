"""The keys of a t-test that hold wherever its samples come from."""

import math
from collections.abc import Iterator

from crossbf.analyses.keys.common import ErrorsKey, VariancesKey, variance_conflicts
from crossbf.analyses.keys.effect_prior import EffectPriorKeys
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.settings import Finite, Flag, KeysOf, Number, Pair, Settings, key


class TTestOptions(Settings):
    """The prior, the variances, the pairing and the null value."""

    effect_prior: KeysOf[EffectPriorKeys]
    errors: ErrorsKey
    variances: VariancesKey
    paired: bool = key(False, "in a wide file, each row is a pair", Flag())
    mu: Finite = key(0, "the mean, or the difference, under the null", Flag())
    equivalence: Pair[Number] | None = key(
        None,
        "an interval null, in the data's units; after log, as ratios",
        Flag(("LOW", "HIGH"), 2),
    )

    @property
    def hypotheses(self) -> Hypotheses:
        return self.effect_prior.hypotheses

    def conflicts(self) -> Iterator[str]:
        prior = self.effect_prior
        if self.equivalence:
            lower, upper = self.equivalence
            if not lower < upper or (math.isinf(lower) and math.isinf(upper)):
                yield "equivalence must be a lower margin and then a higher one. One may be inf."
            if lower < self.mu < upper and not lower <= 0 <= upper and math.isfinite(upper - lower):
                yield "equivalence is measured from mu. Take mu from each margin, or leave mu out."
            if prior.null_interval or prior.alternative != "two-sided" or self.hypotheses.informed:
                yield "equivalence takes no null_interval, alternative or informed prior."
        yield from variance_conflicts(self.errors, self.variances)
