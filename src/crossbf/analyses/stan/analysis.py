"""The comparison of Stan programs. It has no exact route, so the bridge gives its value."""

from dataclasses import dataclass, replace
from functools import cached_property

from crossbf.analyses.shared.analysis import Analysis
from crossbf.audits.sampled import Bridge, Calibration, Programs, SampledRoute
from crossbf.backends.stan.model import StanModel
from crossbf.model.specification import Comparison, Model

_MAX_VARIABLES = 200


@dataclass(frozen=True)
class Simulators:
    """The programs that draw data from M0 and from M1, for so many `replicates`."""

    simulators: list[StanModel]
    replicates: int
    seed: int


@dataclass
class OwnPrograms(Analysis):
    """Each model's program by its name, M0 first. `priors` and `vouch` say which to check."""

    given: dict[str, StanModel]
    priors: str
    vouch: list[str]
    simulation: Simulators | None

    @property
    def _models(self) -> list[Model]:
        return list(map(Model, self.given))

    @property
    def comparisons(self) -> list[Comparison]:
        """Each other model against M0, from which every further comparison follows."""
        null, *others = self._models
        return [Comparison(model.name, model, null) for model in others]

    @property
    def headline(self) -> Comparison:
        return self.comparisons[0]

    @cached_property
    def _checked(self) -> dict[Model, StanModel]:
        """Each model's program, with its priors checked and completed."""
        from crossbf.programs.check import checked

        programs = [replace(model, max_variables=_MAX_VARIABLES) for model in self.given.values()]
        return dict(zip(self._models, checked(programs, self.priors, self.vouch), strict=True))

    def in_stan(self) -> list[SampledRoute]:
        from crossbf.programs.simulators import check_simulators

        # The costs are a guess, as nothing is known of the programs.
        seconds = 1e-3 * len(self.given)
        programs = Programs(lambda model: self._checked[model], seconds, n_parameters=500)
        headline, simulation = self.headline, self.simulation
        bridge = Bridge(programs, self.comparisons)
        if simulation is None:
            return [bridge]
        check_simulators(simulation.simulators, list(self._checked.values()))
        of_model = dict(zip(self._models, simulation.simulators, strict=True))
        calibration = Calibration(
            programs, headline, of_model, simulation.replicates, simulation.seed
        )
        return [bridge, calibration]
