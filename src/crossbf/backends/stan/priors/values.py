"""What is known of a Stan expression before sampling: its number, or its tie to the parameters."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from crossbf.numerics.arrays import Floats

# How much of the data went into a value: none, single numbers, or arrays.
LITERAL, SETTING, OBSERVED = range(3)


@dataclass(frozen=True, eq=False)
class Density:
    """A distribution's call. Its `function` is lpdf, lpmf, a kind of cdf, or the author's own."""

    name: str
    function: str
    variate: "Value"
    arguments: list["Value"]
    variate_text: str
    arguments_text: str
    place: str
    truncation: tuple["Value", "Value"]


@dataclass(frozen=True, eq=False)
class Value:
    """A value is `known`, or made element by element from parameters, or only depends on things.

    `elements` numbers the parameters' scalars, with -1 for anything else. They stand as they are,
    or went through `formula`. A `shifted` value has the unit Jacobian of `x - anything`.
    """

    known: Any = None
    elements: Any = None
    formula: Callable[[Floats], Floats] | None = None
    shifted: bool = False
    shape: tuple[int, ...] | None = None
    parameters: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    source: int = LITERAL
    densities: tuple[Density, ...] = ()  # called anywhere in it
    is_density: bool = False
    summands: tuple["Value", ...] = ()
    members: tuple["Value", ...] = ()  # of a tuple or a complex number

    @property
    def is_plain(self) -> bool:
        return self.elements is not None and self.formula is None and not self.shifted

    @property
    def is_residual(self) -> bool:
        """An observation less anything, or a container of such."""
        return self.shifted and self.elements is None

    @property
    def is_number(self) -> bool:
        return self.known is not None and self.shape == ()

    @property
    def is_zero(self) -> bool:
        return self.is_number and self.known == 0

    @property
    def function(self) -> Callable[[Floats], Floats] | None:
        return np.positive if self.is_plain else self.formula

    @property
    def terms(self) -> tuple["Value", ...]:
        return self.summands or (self,)

    def equals(self, other: "Value") -> bool:
        if self.known is not None and other.known is not None:
            return bool(np.array_equal(self.known, other.known))
        plain = self.is_plain and other.is_plain
        return self is other or (plain and np.array_equal(self.elements, other.elements))


def made_from(*parts: Value, **more: Any) -> Value:
    """A value that depends on all that its parts do."""
    array = more.get("known", more.get("elements"))
    inherited: dict[str, Any] = {
        "parameters": frozenset().union(*(part.parameters for part in parts)),
        "inputs": frozenset().union(*(part.inputs for part in parts)),
        "source": max((part.source for part in parts), default=LITERAL),
        "densities": sum((part.densities for part in parts), ()),
        "shape": None if array is None else np.shape(array),
    }
    return Value(**(inherited | more))


def constant(number: Any) -> Value:
    return made_from(known=np.asarray(number))


UNBOUNDED = (constant(-math.inf), constant(math.inf))

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log1p", "log10", "sqrt", "square")},
    **{name: getattr(np, name) for name in ("abs", "tanh", "floor", "ceil", "fmin", "fmax", "log")},
    "log2": lambda x=None: math.log(2) if x is None else np.log2(x),
    "pi": lambda: math.pi,
    "e": lambda: math.e,
    "sqrt2": lambda: math.sqrt(2),
    "positive_infinity": lambda: math.inf,
    "negative_infinity": lambda: -math.inf,
    "is_inf": np.isinf,
    "to_int": lambda x: np.asarray(x).astype(int),
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / np.sqrt(x),
    "inv_square": lambda x: 1 / np.square(x),
    "log1m": lambda x: np.log1p(-x),
    "log1p_exp": lambda x: np.logaddexp(0, x),
    "log1m_exp": lambda x: np.log(-np.expm1(x)),
    "log_diff_exp": lambda x, y: x + np.log(-np.expm1(y - x)),
    "atanh": np.arctanh,
    "logit": special.logit,
    "inv_logit": special.expit,
    "log_inv_logit": special.log_expit,
    "lgamma": special.gammaln,
    "tgamma": special.gamma,
    "lbeta": special.betaln,
    "Phi": special.ndtr,
    **dict.fromkeys(("pow", "Pow", "EltPow"), np.float_power),
    **dict.fromkeys(("Times", "EltTimes"), operator.mul),
    **dict.fromkeys(("Divide", "EltDivide"), operator.truediv),
    "Plus": operator.add,
    "Minus": operator.sub,
    "PMinus": operator.neg,
    "PPlus": operator.pos,
    "PNot": operator.not_,
    "IntDivide": lambda x, y: np.trunc(x / y).astype(int),
    "Modulo": np.fmod,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Equals": operator.eq,
    "NEquals": operator.ne,
    "Less": operator.lt,
    "Leq": operator.le,
    "Greater": operator.gt,
    "Geq": operator.ge,
}
_OF_ALL_ELEMENTS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "prod": np.prod,
    "mean": np.mean,
    "sd": partial(np.std, ddof=1),
    "variance": partial(np.var, ddof=1),
    "min": lambda *x: np.min(x),
    "max": lambda *x: np.max(x),
    **dict.fromkeys(
        ("rep_vector", "rep_row_vector", "rep_array"),
        lambda x, n: np.broadcast_to(x, (int(n), *x.shape)),
    ),
}
_OF_THE_SHAPE: dict[str, Callable[..., Any]] = {
    "size": lambda shape: int(*shape),  # of two axes, it differs between matrices and arrays
    "rows": lambda shape: shape[0],
    "cols": lambda shape: shape[1],
    "num_elements": math.prod,
    "dims": np.array,
}
_REARRANGING: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("to_vector", "to_row_vector"), partial(np.ravel, order="F")),
    "to_array_1d": np.ravel,
    "Transpose": np.transpose,
    "head": lambda x, n: x[:n],
    "tail": lambda x, n: x[len(x) - n :],
    "segment": lambda x, first, n: x[first - 1 : first - 1 + n],
    "row": lambda x, i: x[i - 1],
    "col": lambda x, j: x[:, j - 1],
}
# Data that do not fit the program raise these here. Stan reports them, in its own words.
MISFITS = (ValueError, IndexError, TypeError, ArithmeticError)


def call(name: str, *given: Value) -> Value:
    """One of Stan's functions or operators."""
    known = [value.known for value in given]
    all_known = all(number is not None for number in known)
    try:
        if name in ("get_real", "get_imag") and given[0].members:
            return given[0].members[name == "get_imag"]
        if name in _OF_THE_SHAPE and given[0].shape is not None:
            size = np.asarray(_OF_THE_SHAPE[name](given[0].shape))
            return made_from(known=size, source=min(given[0].source, SETTING))
        if name in _REARRANGING:
            return rearranged(given[0], lambda x: _REARRANGING[name](x, *known[1:]))
        if name in ("append_row", "append_col", "append_array"):
            if all(value.shape is not None and len(value.shape) < 2 for value in given):
                return joined(given, np.hstack)
        elif name in _OF_ALL_ELEMENTS and all_known:
            return made_from(*given, known=np.asarray(_OF_ALL_ELEMENTS[name](*known)))
        elif name == "sum":
            return made_from(*given, shape=(), summands=given[0].terms)
        elif name in _ELEMENTWISE and not (
            name in ("Times", "Divide") and _is_matrix_algebra(given)
        ):
            if name == "Divide" and all_known and all(x.dtype.kind in "ib" for x in known):
                # Whole numbers may stand for reals, so only an exact quotient is certain.
                return (
                    made_from(*given) if np.any(known[0] % known[1]) else call("IntDivide", *given)
                )
            if all_known:
                return made_from(*given, known=np.asarray(_ELEMENTWISE[name](*known)) * 1)
            return _with_summands(name, given, _elementwise(name, given))
    except MISFITS:
        pass
    return made_from(*given)


def _is_matrix_algebra(given: Sequence[Value]) -> bool:
    return all(value.shape != () for value in given)


def _elementwise(name: str, given: Sequence[Value]) -> Value:
    shapes: list[Any] = [value.shape for value in given]
    shape = None if None in shapes else np.broadcast_shapes(*shapes)
    varying = [value for value in given if not value.is_number]
    found: dict[str, Any] = {"shape": shape}
    if all(v.function and np.array_equal(v.elements, varying[0].elements) for v in varying):
        parts = [value.function or (lambda _, x=value.known: x) for value in given]
        found["elements"] = varying[0].elements
        found["formula"] = lambda x: _ELEMENTWISE[name](*(part(x) for part in parts))
    if name in ("Plus", "Minus") and not ("formula" in found and len(varying) == 2):
        if any(v.source == OBSERVED and v.shape == () and not v.parameters for v in given):
            return made_from(*given, shape=shape, shifted=True)
        for value in given:
            as_they_are = value.is_plain or value.shifted
            if as_they_are and value.elements is not None and shape in (None, value.shape):
                return made_from(*given, **{"elements": value.elements, **found}, shifted=True)
        found["shifted"] = any(
            v.source == OBSERVED and (v.shifted or not v.parameters) for v in given
        )
    return made_from(*given, **found)


def _with_summands(name: str, given: Sequence[Value], whole: Value) -> Value:
    """Keep the terms of a sum apart, since each may be a prior or its constant."""
    first, last = given[0], given[-1]
    if name in ("Plus", "Minus") and (
        None in (first.shape, last.shape) or first.shape == last.shape
    ):
        added = last.terms if name == "Plus" else tuple(call("PMinus", t) for t in last.terms)
        return replace(whole, summands=first.terms + added)
    if name == "Times" and first.is_number:
        first, last = last, first
    if name in ("Times", "Divide") and last.is_number:
        if last.known == 1:
            return first
        return replace(whole, summands=tuple(call(name, t, last) for t in first.summands))
    if name == "PMinus":
        return replace(whole, summands=tuple(call(name, term) for term in first.summands))
    return whole


def rearranged(value: Value, pick: Callable[[Any], Any]) -> Value:
    if value.members:
        return made_from(value, members=tuple(rearranged(part, pick) for part in value.members))
    if value.known is not None:
        return made_from(value, known=np.asarray(pick(value.known)))
    if value.elements is None:
        return made_from(value, shifted=value.shifted)
    elements = np.asarray(pick(value.elements))
    return made_from(value, elements=elements, formula=value.formula, shifted=value.shifted)


def mixed(*parts: Value) -> Value:
    """Elements of these, in places that are not known."""
    varying = [part for part in parts if part.parameters]
    return made_from(*parts, shifted=bool(varying) and all(part.is_residual for part in varying))


def joined(parts: Sequence[Value], join: Callable[[list[Any]], Any]) -> Value:
    """One container of several values."""
    if all(part.known is not None for part in parts):
        return made_from(*parts, known=join([part.known for part in parts]))
    elements = []
    for part in parts:
        if not part.parameters and part.shape is not None:
            elements.append(np.full(part.shape, -1))
        elif part.is_plain or (part.shifted and part.elements is not None):
            elements.append(part.elements)
        else:
            return mixed(*parts)
    return made_from(*parts, elements=join(elements), shifted=any(p.shifted for p in parts))


def indexed(value: Value, indices: list[Any]) -> Value:
    """`indices` are NumPy's, an axis each. A Value among them is one that is not known."""
    unknown = [index for index in indices if isinstance(index, Value)]
    try:
        if not unknown:
            return rearranged(value, lambda array: _take(array, indices))
    except MISFITS:
        pass
    if value.is_plain:
        return made_from(value, elements=value.elements, shifted=True, shape=None)
    return made_from(value, *unknown, shifted=value.shifted)


def assigned(old: Value, indices: list[Any], new: Value) -> Value:
    """`old`, with `new` at the indices."""

    def place(arrays: list[Any]) -> Any:
        whole = arrays[0].astype(np.result_type(*arrays))
        whole.flat[_take(np.arange(whole.size).reshape(whole.shape), indices)] = arrays[1]
        return whole

    unknown = [index for index in indices if isinstance(index, Value)]
    try:
        found = mixed(old, new, *unknown) if unknown else joined([old, new], place)
    except MISFITS:
        found = made_from(old, new)
    return replace(found, shape=old.shape)


def _take(array: Any, indices: list[Any]) -> Any:
    # From the last axis back, as a single index drops its own.
    for axis, index in reversed(list(enumerate(indices))):
        array = array[(slice(None),) * axis + (index,)]
    return array
