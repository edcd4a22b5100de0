"""What the workflow asks of any analysis."""

from collections.abc import Iterable
from typing import Protocol

from crossbf.backends.stan_model import StanModel
from crossbf.study.roles import Settings

EXACT_NOTE = "Integrated numerically: the same on every run."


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

    def stan_model(self, has_effect: bool) -> StanModel: ...

    def stan_cost(self) -> tuple[float, int]:
        """Roughly, the seconds for one iteration of both models, and M1's number of parameters."""

    def out_of_reach(self) -> dict[str, str]:
        """The sampled routes that are known not to reach this case, each with the reason."""
