"""A Stan program with its data, before anything is compiled or run."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats
from crossbf.records import Doubt, MarginalLikelihood, ObservedValues

StanData = Mapping[str, Any] | str | Path | None
Variables = dict[str, Floats]
AS_WRITTEN = "The priors were taken as written: nothing checked that they integrate to one."


@dataclass(frozen=True)
class Sampler:
    """The settings of Stan's sampler. `warmup` and `draws` count iterations a chain.

    Chains that get further draws end at `max_draws`, if that is given, and else by the clock.
    """

    chains: int
    warmup: int
    draws: int
    adapt_delta: float
    max_treedepth: int
    max_draws: int | None = None

    @property
    def iterations(self) -> int:
        return self.chains * (self.warmup + self.draws)


@dataclass(frozen=True)
class StanModel:
    """A program and its data.

    `log_constant` is what the program's log marginal likelihood lacks: for a built-in one, the
    Jacobian of the standardised response, which `in_data_units` undoes in the draws. For a user's
    it completes the priors, as `remarks` say. `digest` is the source's hash, if a plan fixed it.
    """

    source: Path
    data: StanData
    log_constant: float = 0.0
    in_data_units: Callable[[Variables], Variables] = dict
    max_variables: int | None = None
    digest: str | None = None
    label: str | None = None
    remarks: tuple[str, ...] = ()
    doubts: Mapping[str, Doubt] | None = None
    observations: ObservedValues | None = None

    def completed(self, estimate: MarginalLikelihood) -> MarginalLikelihood:
        """Add the constant that the program lacks, and what is known of its priors and data."""
        return replace(
            estimate,
            log_ml=estimate.log_ml + self.log_constant,
            remarks=(*self.remarks, *estimate.remarks),
            doubts=self.doubts,
            observations=self.observations,
        )

    @property
    def data_name(self) -> str:
        """What messages call the data."""
        return self.label or (str(self.data) if isinstance(self.data, str | Path) else "its data")


def data_as_json(model: StanModel) -> bytes:
    """Return a model's data as CmdStan reads them."""
    from stanio import dump_stan_json

    data = _read_json(Path(model.data)) if isinstance(model.data, str | Path) else model.data
    try:
        return dump_stan_json(data or {}).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"{model.source} cannot take {model.data_name}: {error}") from None


def _read_json(file: Path) -> dict[str, Any]:
    try:
        data = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{file} must hold one JSON object, with a key for each data variable.")
    return data
