"""What one route finds for one comparison."""

import math
from dataclasses import dataclass

# A right audit misses by more than this many standard errors once in 16,000 runs.
STANDARD_ERRORS = 4.0


@dataclass(frozen=True)
class Estimate:
    """One route's value for one comparison. Without a value, `note` says why it was not run.

    `allowance` is how far chance can take it from the truth. An estimate with a `doubt` is not
    judged. `target` replaces the exact value for a route that computes a different model. A route
    that gives no value of its own states its `verdict`. Where the robust test is reported, an
    exact value names its `errors`.
    """

    model: str
    against: str
    log_bf10: float = math.nan
    error: float = math.nan
    allowance: float = math.nan
    note: str = ""
    doubt: str | None = None
    target: float | None = None
    verdict: str | None = None
    errors: str | None = None

    @property
    def names(self) -> tuple[str, str]:
        """The names of the two models, as `Comparison.names` has them."""
        return self.model, self.against
