"""What the workflow asks of any analysis."""

from typing import Protocol

from crossbf.backends.stan_model import StanModel
from crossbf.study.roles import Settings

EXACT_NOTE = "Integrated numerically: the same on every run."
# The prior scales between which R's quadrature was found to be right.
R_SCALES = (0.1, 3.0)


class Case(Protocol):
    """The Stan and R backends are imported on use, so that an exact result starts quickly."""

    settings: Settings

    @property
    def hypotheses(self) -> tuple[str, str]:
        """The names of M1 and M0."""

    def stan_model(self, has_effect: bool) -> StanModel: ...

    def stan_cost(self) -> tuple[float, int]:
        """Roughly, the seconds for one iteration of both models, and M1's number of parameters."""
