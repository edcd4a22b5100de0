"""The routes to a Bayes factor, and what one of them finds."""

import math
from dataclasses import dataclass

# A right audit misses by more than this many standard errors once in 16,000 runs.
STANDARD_ERRORS = 4.0
# What a model is compared with: (model, against).
Compared = tuple[str, str]


@dataclass(frozen=True)
class Route:
    name: str
    title: str
    sampled: bool = False


EXACT = Route("exact", "Exact integral")
SAVAGE_DICKEY = Route("savage_dickey", "Savage-Dickey ratio (Stan)", sampled=True)
DRAWS = Route("draws", "Share of draws (Stan)", sampled=True)
BRIDGE = Route("bridge", "Bridge sampling (Stan)", sampled=True)
BAYESFACTOR = Route("bayesfactor", "BayesFactor (R)")
CALIBRATION = Route("calibration", "Calibration on simulated data (Stan)")
ROUTES = {
    route.name: route for route in (EXACT, SAVAGE_DICKEY, DRAWS, BRIDGE, BAYESFACTOR, CALIBRATION)
}


@dataclass(frozen=True)
class Estimate:
    """One route's value for one comparison. Without a value, `note` says why it was not run.

    `allowance` is how far chance can take it from the truth. An estimate with a `doubt` is not
    judged. `target` replaces the exact value for a route that computes a different model. A route
    that gives no value of its own states its `verdict`.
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

    @property
    def compared(self) -> Compared:
        return self.model, self.against


def too_slow(seconds: float, what: str) -> str:
    cost = "over a day" if seconds > 86_400 else f"about {seconds:,.0f} s"
    return f"This design would take {cost} {what}. To run it anyway, name it under routes."
