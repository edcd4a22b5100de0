"""A Stan program with its data, before anything is compiled or run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crossbf.numerics.arrays import Floats
from crossbf.records import FromDraws, MarginalLikelihood
from crossbf.routes import Compared, Route

StanData = Mapping[str, Any] | str | Path | None
Variables = dict[str, Floats]


@dataclass(frozen=True)
class Sampler:
    """`warmup` and `draws` count iterations a chain."""

    chains: int
    warmup: int
    draws: int
    adapt_delta: float
    max_treedepth: int


@dataclass(frozen=True)
class StanModel:
    """A program and its data.

    Built-in models see a standardised response. `log_jacobian` and `in_data_units` bring the
    marginal likelihood and the draws back to the original one. `digest` is the source's hash,
    when a plan has fixed it.
    """

    source: Path
    data: StanData
    log_jacobian: float = 0.0
    in_data_units: Callable[[Variables], Variables] = dict
    max_variables: int | None = None
    digest: str | None = None
    label: str | None = None

    def completed(self, found: MarginalLikelihood) -> MarginalLikelihood:
        return replace(found, log_ml=found.log_ml + self.log_jacobian)

    @property
    def data_name(self) -> str:
        """What messages call the data."""
        return self.label or (str(self.data) if isinstance(self.data, str | Path) else "its data")


@dataclass(frozen=True)
class DrawAudit:
    """A Bayes factor from M1's draws: `estimate(draws, diagnostics, stan_data, **arguments)`.

    That is a module's own function, so that a job can import it. `limit` says why it cannot reach.
    """

    route: Route
    compared: Compared
    estimate: Callable[..., FromDraws]
    arguments: Mapping[str, Any] = field(default_factory=dict)
    limit: str | None = None
