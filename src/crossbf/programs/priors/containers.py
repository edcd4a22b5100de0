"""The parts of Stan's containers and tuples, whether or not their indices are known."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.programs.priors.tape import MISFITS, UNFOLLOWED, Tape, Value


def tuple_of(tape: Tape, members: Sequence[Value]) -> Value:
    """Make a tuple, or a complex number, of these members."""
    return replace(tape.opaque("tuple", members), members=tuple(members))


def member_of(tape: Tape, whole: Value, position: int) -> Value:
    """Take a tuple's member, by its position from 0."""
    if position < len(whole.members):
        return whole.members[position]
    return tape.opaque(f"member {position}", [whole], None, whole.marks)


def indexed(tape: Tape, value: Value, at: list[Any]) -> Value:
    """Take the elements of a value at NumPy's indices. An index that is unknown is a Value."""
    unknown = [index for index in at if isinstance(index, Value)]
    if not unknown:
        with suppress(*MISFITS):
            return tape.rearranged(value, lambda x: x[numpy_index(at, x.shape)])
    if value.members:
        return tuple_of(tape, [indexed(tape, member, at) for member in value.members])
    are_single = value.shape is not None and all(
        not isinstance(index, slice) and getattr(index, "shape", ()) == () for index in at
    )
    shape = value.shape[len(at) :] if are_single and value.shape else None
    return tape.opaque("part", [value, *unknown], shape, value.marks | {UNFOLLOWED})


def numpy_index(at: list[Any], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """Make an index that crosses its arrays as Stan does, where NumPy would pair them."""
    if not any(np.ndim(index) for index in at if not isinstance(index, slice)):
        return tuple(at)
    each = [np.arange(size)[index] for index, size in zip(at, shape, strict=False)]
    crossed = iter(np.ix_(*(index for index in each if index.ndim)))
    return tuple(next(crossed) if index.ndim else index for index in each)
