"""Which routes run for an analysis, and why the others do not."""

from crossbf.data.roles import Settings
from crossbf.kinds.base import Case, too_slow
from crossbf.study.config import applicable_routes

SAMPLED = ("savage_dickey", "bridge")

# An audit that the config does not name is left out past these costs.
_MAX_SECONDS_A_SEED = 15
_TYPICAL_ITERATIONS = 5000


def wanted_routes(settings: Settings) -> list[str]:
    """The exact route always runs where it exists, since the audits are judged by it."""
    named = settings.get("routes")
    return [r for r in applicable_routes(settings) if named is None or r in named or r == "exact"]


def is_required(settings: Settings) -> bool:
    """A route that the config names must run. So must the only route of a user's programs."""
    return "routes" in settings or settings["test"] == "stan"


def left_out(case: Case) -> dict[str, str]:
    """The sampled routes that are too slow for this case or do not reach it, with the reason.

    Only the design counts, not the sampler's settings.
    """
    if is_required(case.settings) or case.settings.get("recipe") == "classic":
        return {}
    if (seconds := _TYPICAL_ITERATIONS * case.stan_cost()[0]) > _MAX_SECONDS_A_SEED:
        return dict.fromkeys(SAMPLED, too_slow(seconds, "a seed in Stan"))
    return case.out_of_reach()
