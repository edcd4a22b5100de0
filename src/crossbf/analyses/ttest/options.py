"""The keys of a t-test that hold wherever its samples come from."""

import math
from collections.abc import Iterator

from crossbf.analyses.keys.effect_prior import EffectPriorKeys
from crossbf.analyses.keys.errors import VarianceKeys
from crossbf.settings import Finite, Flag, Number, Pair, key


class TTestOptions(VarianceKeys, EffectPriorKeys):
    """The prior, the variances, the pairing and the null value."""

    paired: bool = key(False, "in a wide file, each row is a pair", Flag())
    mu: Finite = key(0, "the mean, or the difference, under the null", Flag())
    equivalence: Pair[Number] | None = key(
        None, "an interval null, in the data's units", Flag(("LOW", "HIGH"), 2)
    )

    def conflicts(self) -> Iterator[str]:
        if self.equivalence:
            lower, upper = self.equivalence
            if not lower < upper or (math.isinf(lower) and math.isinf(upper)):
                yield "equivalence must be a lower margin and then a higher one. One may be inf."
            if self.null_interval or self.alternative != "two-sided" or self.hypotheses.informed:
                yield "equivalence takes no null_interval, alternative or informed prior."
