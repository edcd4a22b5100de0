"""What each seed must fit and estimate, for all of an analysis's sampled routes together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Self

from crossbf.audits.route import Estimate, Route
from crossbf.audits.sampled import Bridge, FromOneFit, Programs
from crossbf.backends.stan.model import StanModel
from crossbf.model.specification import Comparison, Model


@dataclass
class Fits:
    """The comparisons that the sampled routes take, and those that they decline, by route."""

    audits: list[FromOneFit] = field(default_factory=list)
    bridged: list[Comparison] = field(default_factory=list)
    declined: list[tuple[str, Estimate]] = field(default_factory=list)
    programs_of: dict[Model, Programs] = field(default_factory=dict)

    @classmethod
    def of(cls, routes: Iterable[Route], wanted: Collection[str], required: bool) -> Self:
        """Ask each route that is `wanted` what it takes."""
        fits = cls()
        for route in routes:
            if route.name not in wanted:
                continue
            taken, declined = route.triage(required)
            fits.declined += [(route.name, row) for row in declined]
            if isinstance(route, FromOneFit) and taken:
                fits.audits.append(route)
                fits.programs_of[route.model] = route.programs
            if isinstance(route, Bridge):
                fits.bridged += taken
                for comparison in taken:
                    fits.programs_of[comparison.model] = route.programs
                    fits.programs_of[comparison.against] = route.programs
        assert all(fits.labels[audit.model] == "M1" for audit in fits.audits)
        return fits

    @property
    def labels(self) -> dict[Model, str]:
        """Each model's label in the files: M1 and M0 for the first comparison's, then M2 and on."""
        numbers = [1, 0, *range(2, len(self.programs_of))]
        return {model: f"M{i}" for model, i in zip(self.programs_of, numbers, strict=False)}

    @property
    def programs(self) -> Programs:
        """Those of M1, whose cost covers all of a seed's models."""
        return next(iter(self.programs_of.values()))

    def stan_models(self) -> dict[str, StanModel]:
        """Build each model's program and data, by its label."""
        return {label: self.programs_of[model].of(model) for model, label in self.labels.items()}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The labels of the two models of each bridged comparison."""
        labels = self.labels
        return [(labels[pair.model], labels[pair.against]) for pair in self.bridged]

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """The route and the two models of each row that a seed gives: audits, then bridges."""
        of_audits = [(audit.name, *audit.comparison.names) for audit in self.audits]
        return of_audits + [(Bridge.name, *comparison.names) for comparison in self.bridged]
