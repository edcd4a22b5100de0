"""The variables that a program declares: its data, its parameters and its local variables."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.numerics.sobol import too_many_dimensions
from crossbf.programs.priors.containers import tuple_of
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.syntax import Identifier, Node, text_of
from crossbf.programs.priors.tape import (
    MAX_ELEMENTS,
    MISFITS,
    OBSERVATION,
    OBSERVED,
    SETTING,
    UNFOLLOWED,
    Tape,
    Value,
    constant,
    marks_of,
)

# A larger local variable is not followed element by element.
_MAX_LOCAL_SIZE = 10_000_000


class Declarations:
    """Gives each declared variable its first value, and keeps a list of the parameters.

    `shapes` has the shape of each variable that a block declares, with None for a size that is
    not known. `missing` names the data variables that are needed and not given.
    """

    def __init__(
        self,
        tape: Tape,
        data: Mapping[str, Any],
        evaluate: Callable[[Node], Value],
        summarised: set[int],
    ) -> None:
        """`evaluate` computes sizes and bounds. `summarised` is the trace's own set of loops."""
        self.tape, self.data = tape, data
        self._evaluate, self._summarised = evaluate, summarised
        self.parameters: list[Parameter] = []
        self.shapes: dict[str, tuple[int | None, ...]] = {}
        self.missing: list[str] = []

    def declare(self, name: Identifier, kind: Node, constraint: Node, block: str | None) -> Value:
        """Give the first value of a variable with this type and constraint.

        `block` names the block that declares it, and is None for a local variable.
        """
        sizes: list[Node] = []
        while kind[0] == "SArray":
            kind, sizes = kind[1], [*sizes, kind[2]]
        inner_sizes = [] if kind[0] == "STuple" or isinstance(kind, str) else kind[1:]
        inner_sizes = [size for size in inner_sizes if not isinstance(size, str)]
        evaluated = [self._evaluate(size) for size in sizes + inner_sizes]
        shape: tuple[Any, ...] = tuple(
            max(int(size.known), 0) if size.is_number else None for size in evaluated
        )
        number_type = int if kind == "SInt" else float
        if block is not None:
            self.shapes[name] = shape
        if block == "data":
            return self._given(name, shape, number_type)
        if block != "parameters":
            if kind[0] == "STuple" or None in shape or math.prod(shape) > _MAX_LOCAL_SIZE:
                return self.tape.opaque("unset", (), None, marks_of(evaluated) & self._summarised)
            return constant(np.broadcast_to(number_type(0), shape))

        members = []
        if kind[0] == "STuple":
            for i, (member, its) in enumerate(zip(kind[1], constraint[1], strict=True), start=1):
                for size in reversed(sizes):
                    member = ["SArray", member, size]
                members.append(self.declare(name.renamed(f"{name}.{i}"), member, its, block))
        elif "Complex" in (kind if isinstance(kind, str) else kind[0]):
            for part in ("real", "imag"):
                label = name.renamed(f"get_{part}({name})")
                members.append(
                    self._parameter(label, shape, evaluated, len(inner_sizes), constraint)
                )
        else:
            return self._parameter(name, shape, evaluated, len(inner_sizes), constraint)
        return tuple_of(self.tape, members)

    def _given(self, name: str, shape: tuple[int | None, ...], number_type: type) -> Value:
        """Give a data variable's numbers. An array holds observations, and a scalar a setting."""
        marks = frozenset([name, OBSERVED, OBSERVATION] if shape else [name, SETTING])
        if name not in self.data and 0 not in shape:
            self.missing.append(name)
        try:
            return constant(np.asarray(self.data.get(name, []), dtype=number_type), marks)
        except MISFITS:  # such as a tuple
            return self.tape.opaque(name, (), None, marks | {UNFOLLOWED})

    def _parameter(
        self,
        name: Identifier,
        shape: tuple[Any, ...],
        sizes: list[Value],
        own_axes: int,
        constraint: Node,
    ) -> Value:
        """Put a parameter on the tape. The last `own_axes` are its vector's or matrix's."""
        sized, shape = None not in shape, tuple(2 if size is None else size for size in shape)
        if (count := self.tape.n_elements + math.prod(shape)) > MAX_ELEMENTS:
            raise too_many_dimensions(f"{name.place}: with {name}, the program has {count:,}")
        kind = constraint if isinstance(constraint, str) else constraint[0]
        if kind == "PositiveOrdered":
            constraint = ["Lower", ["IntNumeral", "0"]]
        bounds = self.bounds(constraint)
        texts = [text_of(end) if end else "" for end in _ends(constraint)]
        value = self.tape.parameter(name, shape)
        self.parameters.append(
            Parameter(
                name, name.place, kind, value.ids, own_axes, bounds, texts, sized, marks_of(sizes)
            )
        )
        return value if sized else replace(value, shape=None)

    def bounds(self, node: Node) -> tuple[Value, Value]:
        """Evaluate both ends of a constraint or a truncation. One that it lacks is infinite."""
        lower, upper = _ends(node)
        return (
            self._evaluate(lower) if lower else constant(-math.inf),
            self._evaluate(upper) if upper else constant(math.inf),
        )


def _ends(node: Node) -> tuple[Node, Node]:
    """Give the two expressions of a constraint or a truncation, with None for any that it lacks."""
    match node:
        case ["Lower" | "TruncateUpFrom", lower]:
            return lower, None
        case ["Upper" | "TruncateDownFrom", upper]:
            return None, upper
        case ["LowerUpper" | "TruncateBetween", lower, upper]:
            return lower, upper
    return None, None
