"""Check a program's priors before it is compiled, and complete those that have one reading."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from crossbf.backends.stan.model import AS_WRITTEN, StanModel, data_as_json
from crossbf.errors import InputError
from crossbf.numerics.sobol import MAX_DIMENSIONS, too_many_dimensions
from crossbf.programs.priors.digest import prior_digest
from crossbf.programs.priors.gaps import Gap
from crossbf.programs.priors.observed import Outcomes
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.review import Review
from crossbf.programs.priors.syntax import Node, blocks_of
from crossbf.programs.priors.tape import Marks, OutOfSteps
from crossbf.programs.priors.trace import Trace
from crossbf.records import (
    SAME_DATA,
    Doubt,
    ObservedValues,
    refuse,
    refuse_other_observations,
    refuse_unshared,
)

# Stan's blocks, as its syntax tree names them: those before the density, and those that compute it.
_INPUTS = ("function", "data")
_DECLARATIONS = ("transformeddata", "parameters")
DENSITY = ("transformedparameters", "model")
Reading = TypeVar("Reading", Review, Outcomes)


class ParsedProgram:
    """A model's syntax and data, which are read once and traced as often as needed."""

    def __init__(self, model: StanModel) -> None:
        if not model.source.is_file():
            raise InputError(f"There is no Stan program {str(model.source)!r}.")
        self.model = model
        self._blocks: Mapping[str, list[Node]] = blocks_of(model.source)
        self._data: dict[str, Any] = json.loads(data_as_json(model))

    def traced(self, *blocks: str, to_follow: Marks = frozenset(), steps: int = 0) -> Trace:
        """Run the program through its declarations, and then through these blocks.

        The long loops `to_follow` are run turn by turn. `steps` is the work that earlier runs have
        spent.
        """
        trace = Trace(self._blocks, self._data, to_follow, steps).run(*_INPUTS)
        if missing := trace.declarations.missing:
            raise InputError(
                f"{self.model.source} needs {', '.join(missing)} in {self.model.data_name}."
            )
        trace.run(*_DECLARATIONS)
        dimensions = sum(parameter.dimensions for parameter in trace.declarations.parameters)
        if dimensions > MAX_DIMENSIONS:
            raise too_many_dimensions(f"{self.model.source.name} has {dimensions:,}")
        return trace.run(*blocks)

    def declared(self) -> list[Parameter]:
        """List the program's parameters."""
        return self.traced().declarations.parameters


def checked(
    models: Sequence[StanModel], priors: str = "check", vouch: Sequence[str] = ()
) -> list[StanModel]:
    """Give the models with the constants that complete their priors, and with remarks on that.

    `priors` is "check", or anything else to take them as written. `vouch` names the parameters, or
    "target" or "same_data", that the author has checked.

    Several models must share their observations, and whatever is not shown to be proper. One alone
    stops only at a mistake.
    """
    programs = list(map(ParsedProgram, models))
    findings = [
        _reviewed(p, vouch) if priors == "check" else _Findings(p.declared()) for p in programs
    ]
    names = sorted({parameter.name for one in findings for parameter in one.parameters})
    if strangers := [name for name in vouch if name not in (*names, "target", SAME_DATA)]:
        listed = ", ".join(names) or "none"
        raise InputError(f"vouch names {', '.join(strangers)}, and the parameters are: {listed}.")
    if len(findings) > 1:
        refuse_unshared(*(one.doubts for one in findings))
    elif faults := [(name, d) for name, d in (findings[0].doubts or {}).items() if d.is_fault]:
        refuse(f"The marginal likelihood of {models[0].source} would be wrong.", faults)
    seen = [None if SAME_DATA in vouch else _observed(program) for program in programs]
    refuse_other_observations([(m.source.name, s) for m, s in zip(models, seen, strict=True)])
    return [
        replace(
            model,
            log_constant=one.log_constant,
            remarks=tuple(one.remarks(vouch, is_alone=len(models) == 1)),
            doubts=one.doubts,
            observations=observations,
        )
        for model, one, observations in zip(models, findings, seen, strict=True)
    ]


@dataclass(frozen=True)
class _Findings:
    """What the check found in one model. `doubts` is None if it was turned off."""

    parameters: list[Parameter]
    corrected: Sequence[Gap] = ()
    doubts: dict[str, Doubt] | None = None

    @property
    def log_constant(self) -> float:
        """What the program's log marginal likelihood lacks."""
        added = sum(gap.constant for gap in self.corrected)
        return added - sum(parameter.log_mass_of_the_radius for parameter in self.parameters)

    def remarks(self, vouch: Sequence[str], is_alone: bool) -> Iterator[str]:
        """Say what was corrected, what was vouched for, and what is still in doubt."""
        if self.doubts is None:
            yield AS_WRITTEN
            return
        amounts: dict[str, float] = defaultdict(float)
        for gap in self.corrected:
            amounts[f"{gap.name} ({gap.place}) {gap.done}"] += gap.constant
        for what, amount in amounts.items():
            yield f"{what}, which adds {amount:.4g} to the log marginal likelihood."
        if vouch:
            yield f"The author vouched for these, so they were not checked: {', '.join(vouch)}."
        if self.doubts and is_alone:
            places = ", ".join(f"{name} ({doubt.place})" for name, doubt in self.doubts.items())
            yield (
                f"These priors were not shown to integrate to one: {places}. Any constant that "
                "they lack cancels only against a model that has the same priors."
            )
        elif self.doubts:
            yield (
                "These priors are the same in each model, so any constant that they lack "
                f"cancels: {', '.join(sorted(self.doubts))}."
            )


def _reviewed(program: ParsedProgram, vouch: Sequence[str]) -> _Findings:
    """Review the priors, and follow long loops turn by turn only while that may settle a doubt."""
    outcome = None
    with suppress(OutOfSteps), np.errstate(all="ignore"):
        for review in _closer_readings(program, partial(Review, vouched=vouch)):
            parameters = review.trace.declarations.parameters
            outcome = _Findings(parameters, review.corrected, _doubts(review))
    if outcome:
        return outcome
    parameters = program.declared()
    doubts = {
        p.name: Doubt(
            p.place, (f"{p.place}: the program is too long to check the prior of {p.name}.",)
        )
        for p in parameters
        if p.name not in vouch
    }
    return _Findings(parameters, (), doubts)


def _observed(program: ParsedProgram) -> ObservedValues | None:
    """Record what the likelihood describes, and follow its loops while that tells more."""
    record = None
    # A program that cannot be followed shows nothing, and the review of its priors says why.
    with suppress(InputError), np.errstate(all="ignore"):
        for outcomes in _closer_readings(program, Outcomes):
            record = outcomes.record
    return record


def _closer_readings(program: ParsedProgram, read: Callable[[Trace], Reading]) -> Iterator[Reading]:
    """Read one trace after another, each of which follows the loops that the last one asks for."""
    to_follow: Marks = frozenset()
    steps = 0
    while True:
        trace = program.traced(*DENSITY, to_follow=to_follow, steps=steps)
        reading = read(trace)
        yield reading
        if not (more := reading.loops_worth_following - to_follow):
            return
        to_follow, steps = to_follow | more, trace.tape.steps


def _doubts(review: Review) -> dict[str, Doubt]:
    """Gather the gaps that are left into one doubt for each parameter."""
    by_name = defaultdict(list)
    for gap in review.left:
        by_name[gap.name].append(gap)
    return {
        name: Doubt(
            place=gaps[0].place,
            problems=tuple(f"{gap.place}: {gap.problem}" for gap in gaps),
            is_fault=any(gap.is_fault for gap in gaps),
            form=prior_digest(review, name),
        )
        for name, gaps in by_name.items()
    }
