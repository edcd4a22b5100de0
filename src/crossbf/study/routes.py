"""Which routes run for an analysis, and why the others do not."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossbf.backends import tools
from crossbf.backends.stan_source import PROGRAMS
from crossbf.study.config import applicable_routes
from crossbf.study.roles import Settings

SAMPLED = ("savage_dickey", "bridge")
_TOOLS = {"savage_dickey": "stan", "bridge": "stan", "bayesfactor": "r"}

# An audit that the config does not name is left out past these costs.
_MAX_SECONDS_A_SEED = 15
_TYPICAL_ITERATIONS = 5000
MAX_R_SECONDS = 240


def wanted_routes(settings: Settings) -> list[str]:
    """The exact route always runs where it exists, since the audits are judged by it."""
    named = settings.get("routes")
    return [r for r in applicable_routes(settings) if named is None or r in named or r == "exact"]


def is_required(settings: Settings) -> bool:
    """A route that the config names must run. So must the only route of a user's programs."""
    return "routes" in settings or settings["test"] == "stan"


def missing_tools(settings: Settings) -> dict[str, str]:
    """The audits that are left out because their tool is not installed, with the remedy."""
    if is_required(settings):
        return {}
    needs = {route: _TOOLS[route] for route in wanted_routes(settings) if route in _TOOLS}
    return {r: tools.missing_message(t) for r, t in needs.items() if not tools.is_installed(t)}


def audits(settings: Settings) -> list[str]:
    missing = missing_tools(settings)
    return [route for route in wanted_routes(settings) if route in _TOOLS and route not in missing]


def too_slow(seconds: float, what: str) -> str:
    cost = "over a day" if seconds > 86_400 else f"about {seconds:,.0f} s"
    return f"This design would take {cost} {what}. To run it anyway, name it under routes."


def sweep_too_slow(settings: Settings, plan: Mapping[str, Any]) -> str:
    """Why the sweep is left out, or nothing. Only the design counts, not the sampler's settings."""
    seconds = _TYPICAL_ITERATIONS * plan["seconds_per_iteration"]
    if is_required(settings) or settings.get("recipe") != "default":
        return ""
    return too_slow(seconds, "a seed in Stan") if seconds > _MAX_SECONDS_A_SEED else ""


def left_out(settings: Settings, plan: Mapping[str, Any]) -> dict[str, str]:
    """The sampled routes that are too slow for this case or do not reach it, with the reason."""
    slow = sweep_too_slow(settings, plan)
    beyond = {} if is_required(settings) else plan["out_of_reach"]
    return dict.fromkeys(SAMPLED if slow else (), slow) | beyond


def stan_programs(settings: Settings) -> list[Path]:
    if settings["test"] == "stan":
        return [Path(settings[model]).expanduser() for model in ("m1", "m0")]
    if settings.get("recipe") == "classic":
        return [PROGRAMS / "classic_m1.stan", PROGRAMS / "classic_m0.stan"]
    if "null_interval" in settings:
        return [PROGRAMS / "interval.stan"]
    return [PROGRAMS / f"{settings['test']}.stan"]
