"""What every route does: it estimates a comparison, or declines with a reason."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crossbf.errors import InputError
from crossbf.model.specification import Comparison

# A right audit misses by more than this many standard errors once in 16,000 runs.
STANDARD_ERRORS = 4.0

_SECONDS_A_DAY = 86_400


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


class Route(ABC):
    """One way to compute the Bayes factors of some `comparisons`, for one set of data.

    `name` is its name in a config and in the tables, and `title` that on the page. A `sampled`
    route works from Stan's draws, so the workflow repeats it over seeds.
    """

    name: str
    title: str
    sampled = False
    comparisons: Sequence[Comparison]

    @abstractmethod
    def declines(self, comparison: Comparison, required: bool) -> str | None:
        """Say why the route leaves this comparison out, or return None if it takes it.

        A route that the user has `required` goes on where it would only be slow or inaccurate.
        """

    def triage(self, required: bool) -> tuple[list[Comparison], list[Estimate]]:
        """Return the comparisons that the route takes, and a row of explanation for the others."""
        reasons = {
            comparison: self.declines(comparison, required) for comparison in self.comparisons
        }
        taken = [comparison for comparison, reason in reasons.items() if reason is None]
        declined = [
            Estimate(*comparison.names, note=reason)
            for comparison, reason in reasons.items()
            if reason
        ]
        if not taken and len(set(reasons.values())) == 1:
            return [], declined[:1]  # one reason for all is said once
        return taken, declined


class DirectRoute(Route):
    """A route that gives its values in one go, without seeds."""

    @abstractmethod
    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        """Estimate these comparisons. They come together, as they often share their work."""


class Unavailable(Route):
    """Stands in for a route that an analysis cannot take at all."""

    def __init__(self, route: type[Route], comparison: Comparison, reason: str) -> None:
        self.name, self.comparisons, self.reason = route.name, [comparison], reason

    def declines(self, comparison: Comparison, required: bool) -> str:
        if required:
            raise InputError(self.reason)
        return self.reason


def run_routes(routes: Iterable[DirectRoute], required: bool = False) -> list[Estimate]:
    """Return a row for each comparison of these routes: its value, or why there is none."""
    rows = []
    for route in routes:
        taken, declined = route.triage(required)
        rows += declined
        if taken:
            rows += route.estimate(taken)
    return rows


def too_slow(seconds: float, what: str) -> str:
    """Word the reason for a route that declines because of its cost."""
    cost = "over a day" if seconds > _SECONDS_A_DAY else f"about {seconds:,.0f} s"
    return f"This design would take {cost} {what}. To run it anyway, name it under routes."
