"""The value of any expression at a few points of the parameter space.

An opaque operation gets an arbitrary value, which changes with its operands and from probe to
probe. So what holds at all probes holds whatever that operation computes.
"""

import heapq
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from crossbf.numerics.arrays import Bools, Floats, Ints
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.tape import MAX_ELEMENTS, UNFOLLOWED, Entry, Tape, Value

# How far each probe lies from the origin of the unconstrained scale.
_SPREADS = np.array([0.5, 1, 1.5, 2, 2.5, 1, 2, 2.5])
N_PROBES = len(_SPREADS)
# A scale may have no bound, so most probes keep such parameters positive.
_N_POSITIVE = 5
# What this work counts towards the tape's limit of steps.
_STEPS_AN_ENTRY = 4
_STEPS_A_DENSITY = 15
_NUMBERS_A_STEP = 200


def constrained(u: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Map the real line onto the range between two bounds, which may be infinite.

    The results are the points and the log slopes of the map. All arrays broadcast.
    """
    has_lower, has_upper = np.isfinite(lower), np.isfinite(upper)
    cases = [has_lower & has_upper, has_lower, has_upper]
    points = [lower + (upper - lower) * expit(u), lower + np.exp(u), upper - np.exp(-u)]
    slopes = [np.log(upper - lower) + log_expit(u) + log_expit(-u), u, -u]
    return np.select(cases, points, np.sinh(u)), np.select(cases, slopes, np.log(np.cosh(u)))


def varies(numbers: Floats) -> Bools:
    """Mark the rows of an array of shape (..., probes) that change from probe to probe."""
    return (numbers != numbers[..., :1]).any(axis=-1)


class Probes:
    """A few fixed points of the parameter space, within the parameters' bounds.

    `points`, and the bounds `lower` and `upper` there, have the shape (elements, probes). A
    parameter's values depend on its declaration alone, so two models can be compared by them.
    """

    def __init__(self, tape: Tape, parameters: Sequence[Parameter]) -> None:
        self.tape = tape
        self.points, self.lower, self.upper = np.zeros((3, tape.n_elements, N_PROBES))
        for parameter in parameters:
            elements = parameter.elements.ravel()
            for ends, bound in zip((self.lower, self.upper), parameter.bounds, strict=True):
                fits = bound.size in (1, elements.size)
                ends[elements] = self.at(bound if fits else tape.shaped(bound, ()))
            rng = np.random.default_rng(zlib.crc32(parameter.name.encode()))
            u = _SPREADS * rng.uniform(-1, 1, (*parameter.elements.shape, N_PROBES))
            if not any(parameter.bound_texts):
                u[..., :_N_POSITIVE] = np.abs(u[..., :_N_POSITIVE])
            if "Ordered" in parameter.constraint:
                u.sort(axis=-2)
            u = u.reshape(-1, N_PROBES)
            self.points[elements], _ = constrained(u, self.lower[elements], self.upper[elements])

    def at(self, value: Value) -> Floats:
        """Evaluate a value at the probes, as an array of shape (its elements, probes)."""
        if value.known is not None:
            return np.broadcast_to(value.known.reshape(-1, 1), (value.size, N_PROBES))
        return Slice(self.tape, value.ids).at(self.points)


class Slice:
    """The part of a tape that computes some ids, and the `elements` of parameters that it reads."""

    def __init__(self, tape: Tape, wanted: Ints) -> None:
        self.tape = tape
        ordered = list(self._walk_back(wanted))[::-1]
        self.ids = np.concatenate([np.empty(0, int), *(ids for _, ids, _ in ordered)])
        self.elements = self.ids[self.ids < MAX_ELEMENTS]
        self._wanted = self._rows(wanted.ravel())
        # Each operand is the rows that hold it, or a column of its known numbers.
        self._steps = [
            (entry, self._rows(ids), [x if x.ndim == 2 else self._rows(x) for x in operands])
            for entry, ids, operands in ordered
            if entry.start >= MAX_ELEMENTS
        ]

    def _rows(self, ids: Ints) -> Ints:
        return np.searchsorted(self.ids, ids)

    def _walk_back(self, wanted: Ints) -> Iterator[tuple[Entry, Ints, list[Any]]]:
        """Go through the entries that the wanted ids need, from the latest to the first.

        Each comes with its ids that are needed, and with the matching parts of its operands.
        """
        pending: dict[int, list[Ints]] = {}
        latest_first: list[int] = []

        def need(ids: Ints) -> Ints:
            for entry, members in self.tape.by_entry(ids):
                if entry.start not in pending:
                    heapq.heappush(latest_first, -entry.start)
                pending.setdefault(entry.start, []).append(members)
            return ids

        need(wanted)
        while latest_first:
            start = -heapq.heappop(latest_first)
            entry, ids = self.tape.entry_of(start), np.unique(np.concatenate(pending.pop(start)))
            self.tape.spend(_STEPS_AN_ENTRY)
            operands = []
            for operand in entry.operands if entry.known is None else ():
                whole = operand.ids if operand.known is None else operand.known
                part = whole.flat[ids - start] if entry.shape and whole.ndim else whole.ravel()
                operands.append(need(part) if operand.known is None else part.reshape(-1, 1))
            yield entry, ids, operands

    def at(self, points: Floats) -> Floats:
        """Compute the wanted values, of shape (wanted, probes), from all elements' `points`."""
        return self._numbers(points)[self._wanted]

    def _numbers(self, points: Floats) -> Floats:
        """Compute every id of the slice, as an array of shape (ids, probes)."""
        numbers = self._start(points[self.elements])
        for entry, rows, operands in self._steps:
            given = [x if x.ndim == 2 else numbers[x] for x in operands]
            if entry.function or entry.known is not None:
                numbers[rows] = self._computed(entry, rows, given)
            else:
                numbers[rows] = _arbitrary(entry, self.ids[rows] - entry.start, given)
        return numbers

    def _start(self, at_elements: Floats) -> Floats:
        n_numbers = len(self.ids) * at_elements.shape[1]
        self.tape.spend(len(self._steps) + n_numbers // _NUMBERS_A_STEP)
        numbers = np.empty((len(self.ids), at_elements.shape[1]))
        numbers[: len(self.elements)] = at_elements
        return numbers

    def _computed(self, entry: Entry, rows: Ints, given: list[Any]) -> Any:
        if entry.known is not None:
            return entry.known.flat[self.ids[rows] - entry.start].reshape(-1, 1)
        self.tape.spend(_STEPS_A_DENSITY if entry.density else 0)
        try:
            return entry.function(*given) if entry.function else np.nan
        except ValueError:  # sizes that do not match, which Stan reports
            return np.nan

    def edges(self) -> Iterator[tuple[Ints, Ints]]:
        """Go through pairs of ids: a result, and an operand that it is computed from."""
        for _, rows, operands in self._steps:
            for operand in (x for x in operands if x.ndim == 1):
                results, inputs = np.broadcast_arrays(rows, operand)
                yield self.ids[results], self.ids[inputs]


class Sections(Slice):
    """Some values, each as a function of one element while all others stay at a probe.

    `moving` has that element for each wanted value: the last of the `free` elements that go into
    it, or -1 if none does.
    """

    def __init__(self, probes: Probes, wanted: Ints, free: Bools) -> None:
        super().__init__(probes.tape, wanted)
        self._at_probes = self._numbers(probes.points)
        self._moving = np.full(len(self.ids), -1)
        self._moving[: len(self.elements)] = np.where(free[self.elements], self.elements, -1)
        for results, inputs in self.edges():
            np.maximum.at(self._moving, self._rows(results), self._moving[self._rows(inputs)])
        self.moving = self._moving[self._wanted]

    def along(self, probe: int, moved: Floats) -> Floats:
        """Compute the values, of shape (wanted, positions), as their elements move.

        `moved` has the shape (elements of the slice, positions).
        """
        numbers, still = self._start(moved), self._at_probes[:, [probe]]
        for entry, rows, operands in self._steps:
            owners = self._moving[rows, None]
            given = [
                x
                if x.ndim == 2
                else np.where(self._moving[x, None] == owners, numbers[x], still[x])
                for x in operands
            ]
            numbers[rows] = np.where(owners < 0, still[rows], self._computed(entry, rows, given))
        return numbers[self._wanted]

    def conditions(self) -> Iterator[tuple[Ints, Ints]]:
        """Go through pairs of a moving element, and an id that stays still meanwhile."""
        for results, inputs in self.edges():
            owners, others = self._moving[self._rows(results)], self._moving[self._rows(inputs)]
            stays = (owners >= 0) & (owners != others)
            yield owners[stays], inputs[stays]

    @property
    def is_the_same_at_all_probes(self) -> bool:
        """Whether no function depends on where the other elements stay."""
        return not any(
            varies(self._at_probes[self._rows(ids)]).any() for _, ids in self.conditions()
        )


def _arbitrary(entry: Entry, offsets: Ints, given: list[Any]) -> Floats:
    """Make up an opaque operation's results, of shape (offsets, probes).

    They lie between 0.1 and 0.9, and are equal only for one function of equal operands. The
    constants only scramble.
    """
    # What was not followed may differ even where its operands do not.
    label = f"{entry.name} {entry.start if UNFOLLOWED in entry.marks else ''}"
    angle = zlib.crc32(label.encode()) / 1e6 + np.sqrt(2) * offsets[:, None] + np.arange(N_PROBES)
    for position, numbers in enumerate(given, start=1):
        weights = np.cos(position + np.arange(len(numbers)))
        angle = angle + weights @ np.arcsinh(np.nan_to_num(numbers))
    return 0.5 + 0.4 * np.sin(angle)
