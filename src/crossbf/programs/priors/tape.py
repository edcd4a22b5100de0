"""A record of how each scalar of a Stan program is computed, with the parameters unknown.

Every scalar that is not known has a number, its id, and the parameters' elements have the lowest.
A container is an array of ids, so indexing it loses nothing, and the record grows by one entry for
each operation.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.numerics.arrays import Ints
from crossbf.numerics.sobol import MAX_DIMENSIONS
from crossbf.programs.priors.functions import ELEMENTWISE, OF_THE_SHAPE, REARRANGING, REDUCING

# A value's marks say what went into it: the names of parameters and data, any loops, and these.
Marks = frozenset[Any]
Shape = tuple[int, ...] | None
SETTING = "a single number of the data"
OBSERVED = "an array of the data"
LIKELIHOOD = "a density of observations"
PRIOR = "a density of parameters"
CDF = "a cumulative distribution function"
UNFOLLOWED = "a branch or a loop that was not followed"
# This one is not handed on, except by a sum, and by arithmetic on data alone.
OBSERVATION = "an observation, plus or minus anything"
DATA = frozenset([SETTING, OBSERVED])

# The ids below this are kept for the parameters' elements.
MAX_ELEMENTS = 10 * MAX_DIMENSIONS
# A step takes about ten microseconds, or a kilobyte.
MAX_STEPS = 250_000
_NUMBERS_A_STEP = 100
# A container that is larger holds no prior's variates, so one id can stand for all its elements.
_MAX_TOLD_APART = 50_000
# Data that do not fit the program raise these here. Stan reports them, in its own words.
MISFITS = (ValueError, IndexError, TypeError, ArithmeticError)


class OutOfSteps(InputError):
    """The check has used all the time and memory that it may."""


@dataclass(eq=False, slots=True)
class Value:
    """The value of an expression: its numbers if they are `known`, and otherwise its `ids`.

    `marks` say what went into it. A `shape` of None is not known. A `mixed` value has elements of
    several origins, and a `private` one is held by one variable alone, so that it can be changed in
    place.
    """

    marks: Marks = frozenset()
    known: Any = None
    ids: Any = None
    shape: Shape = ()
    members: tuple["Value", ...] = ()  # of a tuple or a complex number
    mixed: bool = False
    private: bool = False

    @property
    def is_number(self) -> bool:
        """Whether it is a scalar that is known."""
        return self.known is not None and self.shape == ()

    @property
    def size(self) -> int:
        return (self.ids if self.known is None else self.known).size

    def marked(self, marks: Marks) -> "Value":
        """Give the same value with these marks too."""
        return self if marks <= self.marks else replace(self, marks=self.marks | marks)


@dataclass(eq=False, slots=True)
class Entry:
    """One operation, whose results have the ids from `start` on. Without a `function` it is opaque.

    A container is computed element by element. A scalar takes all the elements of its operands.
    `site` is the statement and the expression that it comes from.
    """

    start: int
    name: str
    operands: Sequence[Value]
    shape: tuple[int, ...]
    marks: Marks
    function: Callable[..., Any] | None = None
    known: Any = None
    site: Any = None
    density: Any = None


def constant(number: Any, marks: Marks = frozenset()) -> Value:
    """Make a known value of a number or an array."""
    known = np.asarray(number)
    return Value(marks, known, None, known.shape)


def marks_of(parts: Sequence[Value]) -> Marks:
    """Give the marks that a result has from its operands."""
    return _handed_on(*[part.marks for part in parts])


@lru_cache(maxsize=4096)  # so that equal sets are held once
def _handed_on(*marks: Marks) -> Marks:
    return frozenset().union(*marks) - {OBSERVATION}


class Tape:
    """The record of a run: its `entries`, in the order of their ids.

    `parameters` has the parameters' names, and `n_elements` counts their scalars. `site` is the
    statement and the expression that are being run. `steps` counts the work, from an earlier tape's
    on.
    """

    def __init__(self, steps: int = 0) -> None:
        self.steps = steps
        self.site: Any = None
        self.parameters: set[str] = set()
        self.n_elements = 0
        self.entries: list[Entry] = []
        self._starts = array("q")
        self._next = MAX_ELEMENTS

    def spend(self, steps: int, numbers: int = 0) -> None:
        """Count some steps of work, and work on so many `numbers`. Stop past the limit."""
        self.steps += steps + min(numbers, _MAX_TOLD_APART) // _NUMBERS_A_STEP
        if self.steps > MAX_STEPS:
            raise OutOfSteps("The Stan program is too long for crossbf to follow.")

    def parameter(self, name: str, shape: tuple[int, ...]) -> Value:
        """Give a parameter the next ids among the elements."""
        entry = Entry(self.n_elements, name, (), shape, frozenset([name]))
        self.entries.insert(len(self.parameters), entry)
        self._starts.insert(len(self.parameters), entry.start)
        self.parameters.add(name)
        self.n_elements += math.prod(shape)
        ids = np.arange(entry.start, self.n_elements).reshape(shape)
        return Value(entry.marks, None, ids, shape)

    def record(
        self, name: str, operands: Sequence[Value], shape: Any, marks: Marks, **more: Any
    ) -> Value:
        """Add an entry, and give its result. Any `more` fields are the entry's."""
        size = math.prod(shape)
        if size > _MAX_TOLD_APART:
            one = self.record(name, operands, (), marks)
            return Value(marks, None, np.broadcast_to(one.ids, shape), shape)
        self.spend(1, size)
        self.entries.append(Entry(self._next, name, operands, shape, marks, site=self.site, **more))
        self._starts.append(self._next)
        ids = np.arange(self._next, self._next + size).reshape(shape)
        self._next += max(size, 1)
        return Value(marks, more.get("known"), ids, shape)

    def opaque(
        self, name: str, parts: Sequence[Value], shape: Shape = None, marks: Marks = frozenset()
    ) -> Value:
        """Record a value of which each element may depend on all the elements of its parts."""
        whole = self.record(name, parts, (), marks_of(parts) | marks)
        if shape is None:
            whole.shape = None
        return self.record("element", [whole], shape, whole.marks) if shape else whole

    def entry_of(self, one_id: Any) -> Entry:
        """Find the entry that made an id."""
        return self.entries[bisect_right(self._starts, int(one_id)) - 1]

    def by_entry(self, ids: Ints) -> Iterator[tuple[Entry, Ints]]:
        """Group ids by the entry that made them."""
        ids = ids.ravel()
        if ids.size == 1:
            yield self.entry_of(ids[0]), ids
        elif ids.size:
            ids = np.sort(ids)
            entries = np.searchsorted(np.frombuffer(self._starts, np.int64), ids, side="right")
            parts = np.split(ids, np.flatnonzero(np.diff(entries)) + 1)
            self.spend(len(parts) // 4, ids.size)
            yield from ((self.entry_of(part[0]), part) for part in parts)

    def ids_of(self, value: Value) -> Ints:
        """Give a value's ids. A known value gets them when it first needs them."""
        if value.ids is None:
            value.ids = self.record("known", (), value.shape, value.marks, known=value.known).ids
        return value.ids

    def value_of(self, ids: Ints) -> Value:
        """Make the value with these ids, and with no marks but theirs."""
        entries = [entry for entry, _ in self.by_entry(ids)]
        marks = _handed_on(*{entry.marks for entry in entries})
        if entries and all(OBSERVATION in entry.marks for entry in entries):
            marks |= {OBSERVATION}
        known = None
        if len(entries) == 1 and entries[0].known is not None:
            known = np.asarray(entries[0].known.flat[ids - entries[0].start])
        return Value(marks, known, ids, ids.shape, mixed=len(entries) > 1)

    def call(self, name: str, *given: Value) -> Value:
        """Apply one of Stan's functions or operators. One that crossbf lacks is opaque."""
        try:
            returned = self._call(name, *given)
        except MISFITS:
            returned = None
        return returned or self.opaque(name, given)

    def _call(self, name: str, *given: Value) -> Value | None:
        """Apply a function by its kind. None means that it cannot be followed."""
        if name in ("Times", "Divide") and all(value.shape != () for value in given):
            return None  # matrix algebra
        if name in REDUCING and len(given) == 1:
            if given[0].known is not None:
                return constant(REDUCING[name](given[0].known.ravel()), marks_of(given))
            function = None if given[0].shape is None else REDUCING[name]
            return self.record(name, given, (), marks_of(given), function=function)
        if name in ELEMENTWISE or name in ("min", "max"):
            return self._elementwise(name if name in ELEMENTWISE else f"f{name}", given)
        if name == "dot_self":
            return self.call("sum", self.call("square", *given))
        if name in OF_THE_SHAPE and given[0].shape is not None:
            return constant(OF_THE_SHAPE[name](given[0].shape), frozenset([SETTING]))
        if name in OF_THE_SHAPE:
            unfollowed = given[0].marks - self.parameters - {OBSERVED, OBSERVATION}
            return self.opaque(name, (), None, unfollowed | {SETTING, UNFOLLOWED})
        if name in REARRANGING and all(value.is_number for value in given[1:]):
            sizes = [value.known for value in given[1:]]
            return self.rearranged(given[0], lambda x: REARRANGING[name](x, *sizes))
        if name in ("append_row", "append_col", "append_array"):
            are_vectors = all(len(value.shape or ()) < 2 for value in given)
            return self.joined(given, np.hstack) if are_vectors else None
        if name in ("get_real", "get_imag") and given[0].members:
            real, imaginary = given[0].members
            return real if name == "get_real" else imaginary
        return None

    def _elementwise(self, name: str, given: Sequence[Value]) -> Value | None:
        """Apply a function element by element. None means that it cannot be followed."""
        marks, function, is_sum = marks_of(given), ELEMENTWISE[name], name in ("Plus", "Minus")
        if any(OBSERVATION in value.marks for value in given) and (
            is_sum or name == "PMinus" or marks.isdisjoint(self.parameters)
        ):
            marks |= {OBSERVATION}
        known = [value.known for value in given]
        if all(number is not None for number in known):
            if name == "Divide" and all(number.dtype.kind == "i" for number in known):
                # Whole numbers may stand for reals, so only an exact quotient is certain.
                return None if np.any(known[0] % known[1]) else self.call("IntDivide", *given)
            result = np.asarray(function(*known))
            if result.dtype == bool:  # Stan's comparisons give 0 or 1
                result = result.astype(int)
            self.spend(0, result.size)
            if is_sum and result.shape == () and result.dtype.kind == "f":
                # The terms of a sum stay apart, since each may be a prior's constant.
                return self.record(name, given, (), marks, known=result)
            return constant(result, marks)
        shape = max((value.shape or () for value in given), key=len)
        if any(value.shape is None for value in given):
            if not shape:
                return self.opaque(name, given, None, marks)
            given = [self.shaped(value, shape) if value.shape is None else value for value in given]
        if any(value.shape not in ((), shape) for value in given):
            return None
        return self.record(name, given, shape, marks, function=function)

    def shaped(self, value: Value, shape: Shape) -> Value:
        """Give a value whose shape was not known the one that its use shows."""
        return self.opaque("shaped", [value], shape, value.marks)

    def rearranged(self, value: Value, pick: Callable[[Any], Any]) -> Value:
        """Take some elements of a value, or all in another order, as `pick` does of an array."""
        if value.members:
            return replace(value, members=tuple(self.rearranged(m, pick) for m in value.members))
        if value.shape is None:
            return self.opaque("part", [value], None, value.marks | {UNFOLLOWED})
        picked = np.asarray(pick(value.ids if value.known is None else value.known))
        picked = picked.copy() if value.private else picked
        self.spend(0, picked.size)
        if value.known is not None:
            return constant(picked, value.marks)
        return (
            self.value_of(picked) if value.mixed else Value(value.marks, None, picked, picked.shape)
        )

    def joined(self, parts: Sequence[Value], join: Callable[[list[Any]], Any]) -> Value:
        """Make one container of several values, as `join` does of a list of arrays."""
        if all(part.known is not None for part in parts):
            marks = frozenset().union(*{part.marks for part in parts})
            return constant(join([part.known for part in parts]), marks)
        if any(part.shape is None for part in parts):
            return self.opaque("joined", parts)
        return self.value_of(join([self.ids_of(part) for part in parts]))

    def assigned(self, old: Value, at: tuple[Any, ...], new: Value) -> Value:
        """Give `old` with `new` at NumPy's index. Only a first assignment copies it."""
        if new.shape is None:
            new = self.shaped(new, np.broadcast_to(0, old.shape or ())[at].shape)
        if old.known is not None and new.known is not None:
            kind = np.result_type(old.known, new.known)
            whole = constant(old.known.astype(kind, copy=not old.private), old.marks | new.marks)
            whole.known[at] = new.known
        else:
            in_place = old.private and old.known is None
            ids = self.ids_of(old) if in_place else self.ids_of(old).copy()
            ids[at] = self.ids_of(new)
            whole = Value(marks_of([old, new]), None, ids, old.shape, mixed=True)
        self.spend(0, new.size if old.private else whole.size)
        whole.private = True
        return whole
