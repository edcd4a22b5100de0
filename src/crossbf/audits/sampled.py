"""The routes that work from Stan's draws.

They only say what is to be fitted and estimated. `fits.py` gathers that, so that a model which
several routes need is fitted once, and `sweep.py` carries it out for a seed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crossbf.audits.route import Route, too_slow
from crossbf.backends.stan.model import StanModel
from crossbf.model.specification import Comparison, Model
from crossbf.records import FromDraws

# A sweep is left out if a seed of about the default length would take longer than this.
_MAX_SECONDS_A_SEED = 30
_ITERATIONS_A_SEED = 5000


@dataclass(frozen=True)
class Programs:
    """How an analysis's models are stated in Stan, and roughly what they cost to fit.

    `of` gives a model's program with its data. `seconds` is the time for one iteration of all the
    models, and `n_parameters` the size of the largest. The defaults are those of a program that
    sees only a few sums: see benchmarks/costs.py. A recipe that exists for its sweep
    `runs_if_slow`.
    """

    of: Callable[[Model], StanModel]
    seconds: float = 1e-4
    n_parameters: int = 4
    runs_if_slow: bool = False


class SampledRoute(Route):
    """A route that needs its models fitted in Stan, once for each seed."""

    sampled = True
    programs: Programs

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        seconds = _ITERATIONS_A_SEED * self.programs.seconds
        if required or self.programs.runs_if_slow or seconds <= _MAX_SECONDS_A_SEED:
            return None
        return too_slow(seconds, "a seed in Stan")


@dataclass
class Bridge(SampledRoute):
    """Fits both models of a comparison, and estimates each one's marginal likelihood.

    `histogram_notes` has other labels for the routes that the histogram marks, by their names, and
    may explain a `gap` between them.
    """

    name = "bridge"
    title = "Bridge sampling (Stan)"

    programs: Programs
    comparisons: Sequence[Comparison]
    histogram_notes: Mapping[str, str] = field(default_factory=dict)


@dataclass
class FromOneFit(SampledRoute):
    """Estimates a comparison from the draws of one `model`, of which the other is a special case.

    The call is `estimate(draws, diagnostics, stan_data, **arguments())`. It must be a module's own
    function, so that a job can import it. `limit(required)` says why the draws do not reach far
    enough.
    """

    programs: Programs
    comparison: Comparison
    model: Model
    estimate: Callable[..., FromDraws]
    limit: Callable[[bool], str | None]
    arguments: Callable[[], dict[str, Any]] = dict

    def __post_init__(self) -> None:
        self.comparisons = [self.comparison]

    def declines(self, comparison: Comparison, required: bool) -> str | None:
        return super().declines(comparison, required) or self.limit(required)


class SavageDickey(FromOneFit):
    """The ratio of the prior's density to the posterior's, at the value that the null fixes."""

    name = "savage_dickey"
    title = "Savage-Dickey ratio (Stan)"


class ShareOfDraws(FromOneFit):
    """The share of the posterior's draws that obey an order, over the prior's share."""

    name = "draws"
    title = "Share of draws (Stan)"


@dataclass
class Calibration(SampledRoute):
    """Draws data sets from both models of a comparison, and bridges both models to each.

    It gives no Bayes factor, but a verdict on the bridge's. `simulators` has, for each model, a
    program that draws data from it.
    """

    name = "calibration"
    title = "Calibration on simulated data (Stan)"

    programs: Programs
    comparison: Comparison
    simulators: Mapping[Model, StanModel]
    replicates: int
    seed: int

    def __post_init__(self) -> None:
        self.comparisons = [self.comparison]
