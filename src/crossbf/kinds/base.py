"""What the workflow asks of any analysis."""

from collections.abc import Iterable
from typing import Protocol

from crossbf.backends.stan.model import StanModel
from crossbf.data.roles import Settings

EXACT_NOTE = "Integrated numerically: the same on every run."
MAX_R_SECONDS = 240
FIGURES = ["data", "residuals", "prior_scale", "sequential", "posterior"]


def too_slow(seconds: float, what: str) -> str:
    cost = "over a day" if seconds > 86_400 else f"about {seconds:,.0f} s"
    return f"This design would take {cost} {what}. To run it anyway, name it under routes."


def figure_files(figures: list[str]) -> list[str]:
    return [f"{figure}.{kind}" for figure in figures for kind in ("png", "pdf")]


def r_scale_limit(scales: Iterable[float]) -> str:
    """Why R cannot audit these prior scales, or nothing. Its quadrature can miss their peak."""
    within = all(0.1 <= scale <= 3 for scale in scales)
    return "" if within else "R is accurate only for prior scales from 0.1 to 3."


class Case(Protocol):
    """The Stan and R backends are imported on use, so that an exact result starts quickly."""

    settings: Settings

    @property
    def hypotheses(self) -> tuple[str, str]:
        """The names of M1 and M0."""

    @property
    def files(self) -> list[str]:
        """What it publishes besides the cross-check."""

    def stan_model(self, has_effect: bool) -> StanModel: ...

    def stan_cost(self) -> tuple[float, int]:
        """Roughly, the seconds for one iteration of both models, and M1's number of parameters."""

    def out_of_reach(self) -> dict[str, str]:
        """The sampled routes that are known not to reach this case, each with the reason."""
