"""Sort a target's increments into the likelihood, the stated priors, and hand-written terms."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crossbf.numerics.arrays import Floats, Ints
from crossbf.programs.priors.distributions import DISTRIBUTIONS
from crossbf.programs.priors.increments import DensityCall, Increment
from crossbf.programs.priors.probes import Probes, Slice
from crossbf.programs.priors.tape import (
    CDF,
    DATA,
    LIKELIHOOD,
    MAX_ELEMENTS,
    OBSERVATION,
    OBSERVED,
    PRIOR,
    SETTING,
    Marks,
    Tape,
    Value,
    constant,
)
from crossbf.programs.priors.trace import Trace


class Summand:
    """All that one expression adds to the target, over the turns of its loops.

    `statement` is where it stands, and `parameters` names those that go into it.
    """

    def __init__(self, increments: list[Increment], probes: Probes) -> None:
        self.increments, self.probes, self.tape = increments, probes, probes.tape
        self.statement = increments[0].site[0]
        self.marks: Marks = frozenset().union(*{increment.marks for increment in increments})
        self.parameters = self.marks & self.tape.parameters

    @property
    def place(self) -> str:
        return str(self.statement.place)

    @cached_property
    def ids(self) -> Ints:
        """The ids of the scalars that it adds."""
        return np.concatenate(
            [self.tape.ids_of(increment.value).ravel() for increment in self.increments]
        )

    @cached_property
    def weights(self) -> Floats:
        """The factor with which each of `ids` is added."""
        return np.repeat(
            [t.weight for t in self.increments], [t.value.size for t in self.increments]
        )

    @cached_property
    def total(self) -> Floats:
        """Its sum at each probe, of shape (probes,)."""
        return self.weights @ Slice(self.tape, self.ids).at(self.probes.points)


class StatedDensity(Summand):
    """One of Stan's densities, added as it stands. `calls` has it for each turn of a loop.

    `distribution` is None for one that crossbf cannot compute. `condition_marks` are those of its
    arguments and any truncation.
    """

    def __init__(self, increments: list[Increment], probes: Probes) -> None:
        super().__init__(increments, probes)
        self.calls: list[DensityCall] = [
            increment.density for increment in increments if increment.density
        ]
        self.density, self.distribution = self.calls[0], DISTRIBUTIONS.get(self.calls[0].name)
        self.variate_marks: Marks = frozenset().union(*{c.given[0].marks for c in self.calls})
        self.condition_marks: Marks = frozenset().union(
            *{value.marks for call in self.calls for value in (*call.given[1:], *call.truncation)}
        )

    @property
    def place(self) -> str:
        return self.density.token.place

    @property
    def text(self) -> str:
        """The density as a statement with ~."""
        variate, *arguments = self.density.texts
        return f"{variate} ~ {self.density.name}({', '.join(arguments)})"

    @cached_property
    def columns(self) -> list[Value]:
        """The variate, the arguments and any truncation, with an element for each density."""
        columns = defaultdict(list)
        for call in self.calls:
            variate, *others = (*call.given, *call.truncation)
            size = variate.size
            if self.distribution and variate.shape == ():
                size = max(value.size for value in call.given)
            columns[0].append((variate, size))
            for position, value in enumerate(others, start=1):
                fits = self.distribution and value.shape is not None and value.size in (1, size)
                columns[position].append(
                    (value if fits else self.tape.shaped(value, (size,)), size)
                )
        return [_stacked(self.tape, column) for column in columns.values()]

    @cached_property
    def variate(self) -> Ints:
        """The id of each element of the variate."""
        return self.tape.ids_of(self.columns[0])

    @cached_property
    def roles(self) -> dict[str, Ints]:
        """The positions in the variate of each kind of element that it has.

        An element is "plain" if it is a parameter's, "transformed" if it is a function of
        parameters, "observed" if it holds an observation, and otherwise "fixed".
        """
        ids = defaultdict(list)
        for entry, members in self.tape.by_entry(self.variate):
            if entry.start < MAX_ELEMENTS:
                ids["plain"].append(members)
            elif entry.marks.isdisjoint(self.tape.parameters):
                ids["observed" if OBSERVED in entry.marks else "fixed"].append(members)
            else:
                ids["observed" if OBSERVATION in entry.marks else "transformed"].append(members)
        return {
            role: np.flatnonzero(np.isin(self.variate, np.concatenate(parts)))
            for role, parts in ids.items()
        }

    @property
    def is_likelihood(self) -> bool:
        """Whether it is a density of observations, and so no prior."""
        if PRIOR not in self.marks and LIKELIHOOD in self.marks:
            return True
        if PRIOR not in self.marks:
            # Numbers typed into the program are observations, if they are several.
            typed = self.columns[0].known
            return bool(self.distribution and typed is not None and len(np.unique(typed)) > 1)
        repeats = len(np.unique(self.variate)) < len(self.variate)
        return repeats and self.density.has_observed_centre


def _stacked(tape: Tape, parts: Sequence[tuple[Value, int]]) -> Value:
    """Join values end to end, with each scalar repeated to the size that comes with it."""
    tape.spend(len(parts) // 4)
    is_known = all(value.known is not None for value, _ in parts)
    arrays = [(value.known if is_known else tape.ids_of(value)).ravel() for value, _ in parts]
    whole = np.concatenate(
        [
            x if len(x) == size else x.repeat(size)
            for x, (_, size) in zip(arrays, parts, strict=True)
        ]
    )
    marks = frozenset().union(*{value.marks for value, _ in parts})
    return constant(whole, marks) if is_known else Value(marks, None, whole, whole.shape)


class SortedTarget:
    """A program's target, sorted by purpose.

    `likelihoods` and `priors` are stated densities, and all other terms are `written` by hand.
    `of_observations` has whichever of these are densities of observations. `parameters` are those
    that have any elements, and `probes` the points at which the terms are evaluated.
    """

    def __init__(self, trace: Trace) -> None:
        self.tape = trace.tape
        self.parameters = [p for p in trace.declarations.parameters if p.elements.size]
        self.probes = probes = Probes(self.tape, self.parameters)
        groups: dict[Any, list[Increment]] = defaultdict(list)
        for increment in trace.increments:
            # A function's terms serve another purpose with each thing that it is called on.
            density, (_, *expression) = increment.density, increment.site
            key = id(density.token) if density else (*expression, increment.marks)
            groups[key].append(increment)
        stated = [StatedDensity(group, probes) for group in groups.values() if group[0].density]
        self.written = [Summand(group, probes) for group in groups.values() if not group[0].density]
        self.likelihoods = [one for one in stated if one.is_likelihood]
        self.priors = [one for one in stated if one not in self.likelihoods]
        self.of_observations = [
            *self.likelihoods,
            *(one for one in self.priors if "observed" in one.roles),
            *(one for one in self.written if LIKELIHOOD in one.marks),
        ]
        # The statements that write a likelihood by hand, some of whose terms have no data.
        self._statements = {
            id(one.statement)
            for one in self.written
            if LIKELIHOOD not in one.marks and one.parameters and self._has_observations(one)
        }

    def _has_observations(self, written: Summand) -> bool:
        # Single numbers are hyperparameters beside a stated likelihood, and otherwise statistics.
        data = {OBSERVED} if self.of_observations else DATA
        return PRIOR not in written.marks and not written.marks.isdisjoint({LIKELIHOOD, *data})

    def is_likelihood(self, written: Summand) -> bool:
        """Whether a term written by hand, which corrects no prior, is part of the likelihood."""
        if PRIOR in written.marks:
            return False
        if CDF in written.marks and LIKELIHOOD not in written.marks:
            # It truncates or censors observations, or else it was meant for a prior.
            censors = SETTING in written.marks and written.increments[0].weight > 0
            others = [one.parameters for one in self.of_observations]
            if written.parameters and (
                self._has_observations(written)
                or (censors and any(written.parameters < other for other in others))
            ):
                return True
            return written.parameters in others
        return self._has_observations(written) or id(written.statement) in self._statements
