"""A kind of analysis, and the keys that every analysis has: its routes, Stan's and the bridge's."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from crossbf.analyses.shared.analysis import Analysis
from crossbf.audits import ROUTES, Bridge, Exact, InR, Route
from crossbf.backends.stan.model import Sampler
from crossbf.results.result import Result
from crossbf.settings import Distinct, Probability, Settings, Whole, key

Iterations = Annotated[Whole, Field(ge=20, le=1_000_000)]
Proposal = Literal["fitted", "normal", "warp3"]
RouteName: TypeAlias = Literal[tuple(ROUTES)]  # type: ignore[valid-type]


class SamplerSettings(Settings):
    """The keys under `sampler`."""

    chains: Whole = key(4, "the number of chains", ge=1, le=64)
    warmup: Iterations = key(300, "warm-up iterations a chain")
    draws: Iterations = key(1000, "draws a chain")
    adapt_delta: Probability = key(0.8, "the acceptance rate that Stan aims for")
    max_treedepth: Whole = key(10, "the depth of Stan's trees", ge=1, le=20)

    @property
    def sampler(self) -> Sampler:
        return Sampler(**self.as_dict())


class LinearSampler(SamplerSettings):
    """The linear model's programs have standardised coordinates, which leaves little to adapt."""

    warmup: Iterations = key(200, "warm-up iterations a chain")


class AnalysisSettings(Settings):
    """One analysis in a config. `test` names its kind."""

    test: str
    routes: Distinct[RouteName] | None = key(None, "routes that must run", min_length=1)
    sampler: SamplerSettings = key(SamplerSettings.model_construct(), "Stan's settings")
    proposal: Proposal = key("fitted", "the bridge's proposal")

    @property
    def applicable(self) -> list[type[Route]]:
        """The routes that these settings can take, whatever the data."""
        return [Exact, Bridge, InR]

    @property
    def wanted(self) -> list[type[Route]]:
        """The routes to run. The first always runs, as it gives the value that the others check."""
        first, *others = self.applicable
        return [first, *(route for route in others if route.name in (self.routes or ROUTES))]

    @property
    def required(self) -> bool:
        """Whether the wanted routes must run: the config names them, or there is no exact one."""
        return self.routes is not None or Exact not in self.applicable

    @abstractmethod
    def input_files(self) -> list[Path]:
        """List the user's files that the analysis reads."""

    @abstractmethod
    def open(self, data: Any) -> Analysis:
        """Return the analysis of a table, or of None for a kind that reads no table."""

    def conflicts(self) -> Iterator[str]:
        usable = [route.name for route in self.applicable]
        for route in self.routes or ():
            if route not in usable:
                yield f"the route {route} does not apply. Those that do: {', '.join(usable)}."


class Published(Settings):
    """A published statistic in place of data, with the keys of the prior."""

    @classmethod
    def required_keys(cls) -> list[str]:
        """Name the keys that make up the statistic."""
        return [name for name, field in cls.flat_keys().items() if field.is_required()]

    @abstractmethod
    def result(self) -> Result:
        """Compute its Bayes factor."""


@dataclass(frozen=True)
class Kind:
    """A kind's keys, and the forms of `published` statistic that it takes in place of a file.

    A kind with a `summary` is also a command, whose help ends in `examples`.
    """

    settings: type[AnalysisSettings]
    summary: str | None = None
    examples: str = ""
    published: tuple[type[Published], ...] = ()
