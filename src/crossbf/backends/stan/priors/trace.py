"""Run a program on its data, with the parameters unknown, and collect the terms of its target."""

import math
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crossbf.backends.stan.priors import values
from crossbf.backends.stan.priors.distributions import FAMILIES
from crossbf.backends.stan.priors.syntax import Name, Node, place_of, text_of, walk
from crossbf.backends.stan.priors.values import UNBOUNDED, Density, Value, call, constant, made_from
from crossbf.errors import InputError
from crossbf.numerics.arrays import Ints
from crossbf.numerics.sobol import MAX_DIMENSIONS, too_many_dimensions

_DISTRIBUTION = re.compile(r"(\w+)_(lu?p[dm]f|l?cc?df)")
_METHODS = {"lpdf": "logpdf", "cdf": "cdf", "lcdf": "logcdf", "lccdf": "logsf"}
# A loop with no prior in it is followed step by step only this far.
_MAX_STEPS = 200
_MAX_CALL_DEPTH = 6
_MAX_ELEMENTS = 5_000_000


@dataclass(frozen=True)
class Parameter:
    """`elements` numbers its scalars. If it is not `sized`, 2 stands in for a size not known."""

    name: str
    place: str
    constraint: str
    elements: Ints
    own_axes: int  # those of the vector or matrix, after any of an array
    bounds: tuple[Value, Value]
    bound_texts: list[str]
    sized: bool

    @property
    def dimensions(self) -> int:
        own = self.elements.shape[self.elements.ndim - self.own_axes :]
        rows, columns = (1, 1, *own)[-2:]
        each = {
            "Simplex": columns - 1,
            "StochasticRow": rows * (columns - 1),
            "StochasticColumn": (rows - 1) * columns,
            "SumToZero": math.prod(size - 1 for size in own),
            "Correlation": math.comb(rows, 2),
            "CholeskyCorr": math.comb(rows, 2),
            "Covariance": math.comb(rows + 1, 2),
            "CholeskyCov": rows * columns - math.comb(columns, 2),
        }.get(self.constraint, rows * columns)
        return self.elements.size // max(rows * columns, 1) * each


@dataclass(frozen=True)
class Term:
    value: Value
    place: str


class Trace:
    """`missing` names the data variables that are needed and not given."""

    def __init__(self, blocks: Mapping[str, list[Node]], data: Mapping[str, Any]) -> None:
        self.blocks, self.data = blocks, data
        self.parameters: list[Parameter] = []
        self.terms: list[Term] = []
        self.missing: list[str] = []
        self.declared: dict[str, tuple[int | None, ...]] = {}
        self.scope: ChainMap[str, Value] = ChainMap()
        self.n_elements = 0
        self._functions: dict[str, list[tuple[list[str], Node]]] = {}
        self._returned: list[Value] = []
        self._block, self._certain, self._left, self._steps, self._depth = "", True, False, 1, 0

    def run(self, *blocks: str) -> "Trace":
        with np.errstate(all="ignore"):
            for self._block in blocks:
                for statement in self.blocks[self._block]:
                    self._execute(statement)
        return self

    @contextmanager
    def _within(self, **state: Any) -> Iterator[None]:
        """A scope of its own, with some of the state changed."""
        state = {"scope": self.scope.new_child()} | state
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def _execute(self, node: Node) -> None:
        match node:
            case _ if self._left:
                pass
            case ["FunDef", _, [_, name], [_, arguments], [_, body]] if body != ["Skip"]:
                self._functions.setdefault(name, []).append(([a[-1] for a in arguments], body))
            case ["VarDecl", [_, kind], [_, constraint], [_, is_global], [_, variables]]:
                for (_, name), (_, initial) in variables:
                    value = self._declare(name, kind, constraint, is_global == "true")
                    self.scope[name] = self._value(initial[0]) if initial else value
            case ["Assignment", [_, target], [_, operator], [_, right]]:
                self._assign(target, operator, self._value(right))
            case ["TargetPE" | "JacobianPE", expression]:
                self._add(self._value(expression), expression)
            case ["Tilde", [_, variate], [_, name], _, [_, arguments], [_, truncation]]:
                bounds = self._bounds(truncation)
                self._add(self._density(name, name, "lpdf", [variate, *arguments], bounds), node)
            case ["NRFunApp", *_]:
                self._value(["FunApp", *node[1:]])
            case ["Block", statements] | ["Profile", _, statements]:
                with self._within():
                    for statement in statements:
                        self._execute(statement)
            case ["IfThenElse", condition, then, otherwise]:
                if (decided := self._value(condition)).is_number:
                    self._execute(then if decided.known else ["Block", otherwise])
                else:
                    self._perhaps(["Block", [then, *otherwise]], decided)
            case ["For", [_, name], [_, first], [_, last], [_, body]]:
                ends = self._value(first), self._value(last)
                known = all(end.is_number for end in ends)
                steps = np.arange(ends[0].known, ends[1].known + 1) if known else None
                self._loop(name, made_from(known=steps), body)
            case ["ForEach", name, container, body]:
                self._loop(name, self._value(container), body)
            case ["While", condition, body]:
                self._perhaps(body, self._value(condition))
            case ["Return", _] | ["ReturnVoid"]:
                self._returned += map(self._value, node[1:])
                self._left = self._certain
            case [str(kind), *_] if kind not in _IGNORED:
                raise InputError(
                    f"{place_of(node)}: crossbf cannot follow a statement that this CmdStan calls "
                    f"{kind}, so it cannot check the priors."
                )

    def _perhaps(self, body: Node, given: Value, **variables: Value) -> None:
        """Statements that may run any number of times."""
        with self._within(_certain=False):
            self.scope.update(variables)
            self._execute(body)

    def _loop(self, name: Name, items: Value, body: Node) -> None:
        count = items.shape[0] if items.shape and len(items.shape) == 1 else None
        parts = [part for part in walk(body) if isinstance(part, list) and part]
        followed = count is not None and not any(p[0] in ("Break", "Continue") for p in parts)
        limit = 10 * MAX_DIMENSIONS if any(map(self._may_be_prior, parts)) else _MAX_STEPS
        if count is None or not followed or count * self._steps > limit:
            return self._perhaps(body, items, **{name: values.indexed(items, [Value()])})
        for step in range(count):
            with self._within(_steps=count * self._steps):
                self.scope[name] = values.indexed(items, [step])
                self._execute(body)
        return None

    def _may_be_prior(self, node: Node) -> bool:
        match node:
            case ["Tilde", [_, variate], *_] | ["CondDistApp", _, _, [variate, *_]]:
                names = (part for part in walk(variate) if isinstance(part, Name))
                used = [self.scope[name] for name in names if name in self.scope]
                observed = any(v.source == values.OBSERVED and not v.parameters for v in used)
                return not observed and any(value.parameters for value in used)
        return False

    def _add(self, value: Value, node: Node) -> None:
        place = place_of(node)
        self.terms += [Term(t if self._certain else made_from(t), place) for t in value.terms]

    def _declare(self, name: Name, kind: Node, constraint: Node, is_global: bool) -> Value:
        sizes: list[Node] = []
        while kind[0] == "SArray":
            kind, sizes = kind[1], [*sizes, kind[2]]
        own = [] if kind[0] == "STuple" or isinstance(kind, str) else kind[1:]
        own = [size for size in own if not isinstance(size, str)]
        found = [self._value(size) for size in sizes + own]
        shape: tuple[Any, ...] = tuple(
            max(int(size.known), 0) if size.is_number else None for size in found
        )
        if is_global:
            self.declared[name] = shape
        if is_global and self._block == "data":
            return self._given(name, shape, int if kind == "SInt" else float)
        if not (is_global and self._block == "parameters"):
            is_small = None not in shape and math.prod(shape) <= _MAX_ELEMENTS
            return constant(np.zeros(shape, int)) if is_small else Value()

        members = []
        if kind[0] == "STuple":
            for i, (member, its) in enumerate(zip(kind[1], constraint[1], strict=True), start=1):
                for size in reversed(sizes):
                    member = ["SArray", member, size]
                members.append(self._declare(_renamed(name, f"{name}.{i}"), member, its, True))
        elif "Complex" in (kind if isinstance(kind, str) else kind[0]):
            for part in ("real", "imag"):
                label = _renamed(name, f"get_{part}({name})")
                members.append(self._parameter(label, shape, len(own), constraint))
        else:
            return self._parameter(name, shape, len(own), constraint)
        return made_from(*members, members=tuple(members))

    def _given(self, name: str, shape: tuple[int | None, ...], kind: type) -> Value:
        source = values.OBSERVED if shape else values.SETTING
        about = Value(source=source, inputs=frozenset([name]))
        if name not in self.data and 0 not in shape:
            self.missing.append(name)
        try:
            return made_from(about, known=np.asarray(self.data.get(name, []), dtype=kind))
        except values.MISFITS:  # such as a tuple
            return about

    def _parameter(self, name: Name, shape: tuple[Any, ...], own: int, constraint: Node) -> Value:
        sized, shape = None not in shape, tuple(2 if size is None else size for size in shape)
        if (count := math.prod(shape)) > 10 * MAX_DIMENSIONS:
            raise too_many_dimensions(f"{name.place}: {name} alone has {count:,}")
        elements = self.n_elements + np.arange(count).reshape(shape)
        self.n_elements += count
        kind = constraint if isinstance(constraint, str) else constraint[0]
        bounds = (
            (constant(0), UNBOUNDED[1]) if kind == "PositiveOrdered" else self._bounds(constraint)
        )
        written = iter([] if isinstance(constraint, str) else map(text_of, constraint[1:]))
        texts = [
            next(written, "0") if a is not b else "" for a, b in zip(bounds, UNBOUNDED, strict=True)
        ]
        self.parameters.append(
            Parameter(name, name.place, kind, elements, own, bounds, texts, sized)
        )
        return Value(
            elements=elements, shape=shape if sized else None, parameters=frozenset([name])
        )

    def _bounds(self, node: Node) -> tuple[Value, Value]:
        match node:
            case ["Lower" | "TruncateUpFrom", lower]:
                return self._value(lower), UNBOUNDED[1]
            case ["Upper" | "TruncateDownFrom", upper]:
                return UNBOUNDED[0], self._value(upper)
            case ["LowerUpper" | "TruncateBetween", lower, upper]:
                return self._value(lower), self._value(upper)
        return UNBOUNDED

    def _assign(self, target: Node, operator: Node, new: Value) -> None:
        match target:
            case ["LValue", inner]:
                self._assign(inner, operator, new)
            case ["LTuplePack", [_, parts], *_]:
                for i, part in enumerate(parts):
                    self._assign(part, operator, new.members[i] if new.members else made_from(new))
            case ["LVariable", "jacobian"] if "jacobian" not in self.scope:  # as in Stan 2.36
                self._add(new, target)
            case ["LVariable", name]:
                holder = next(scope for scope in self.scope.maps if name in scope)
                old = holder[name]
                if self._certain:
                    holder[name] = new if operator == "Assign" else call(operator[1], old, new)
                elif operator[1] in ("Plus", "Minus") and old.densities:
                    holder[name] = call(operator[1], old, made_from(new))
                else:
                    holder[name] = replace(values.mixed(old, new), shape=old.shape)
            case ["LIndexed", inner, indices]:
                old, at = self._value(inner), self._indices(indices)
                if operator != "Assign":
                    new = call(operator[1], values.indexed(old, at), new)
                self._assign(inner, "Assign", values.assigned(old, at, new))
            case ["LTupleProjection", inner, _]:
                self._assign(inner, "Assign", made_from(self._value(inner), new))

    def _indices(self, nodes: list[Node]) -> list[Any]:
        indices: list[Any] = []
        for node in nodes:
            given = [] if node == "All" else [self._value(part) for part in node[1:]]
            if any(value.known is None for value in given):
                indices.append(made_from(*given))
            elif node[0] == "Single":
                indices.append(given[0].known - 1)
            else:
                first = given[0].known - 1 if node[0] in ("Upfrom", "Between") else None
                last = given[-1].known if node[0] in ("Downfrom", "Between") else None
                indices.append(slice(first, last))
        return indices

    def _value(self, node: Node) -> Value:
        match node:
            case ["Variable" | "LVariable", name]:
                return self.scope.get(name) or Value()  # a function's name is no variable
            case ["IntNumeral" | "RealNumeral" as kind, text]:
                return constant((int if kind == "IntNumeral" else float)(text.replace("_", "")))
            case ["Paren", inner]:
                return self._value(inner)
            case ["BinOp", left, operator, right]:
                return call(operator, self._value(left), self._value(right))
            case ["PrefixOp", operator, inner] | ["PostfixOp", inner, operator]:
                return call(operator, self._value(inner))
            case ["TernaryIf", condition, then, otherwise]:
                if (decided := self._value(condition)).is_number:
                    return self._value(then if decided.known else otherwise)
                return made_from(decided, self._value(then), self._value(otherwise))
            case ["Indexed" | "LIndexed", inner, indices]:
                return values.indexed(self._value(inner), self._indices(indices))
            case ["ArrayExpr" | "RowVectorExpr", items] if items:
                return values.joined(list(map(self._value, items)), np.array)
            case ["TupleExpr", items]:
                members = tuple(map(self._value, items))
                return made_from(*members, members=members)
            case ["TupleProjection" | "LTupleProjection", inner, position]:
                whole = self._value(inner)
                return whole.members[int(position) - 1] if whole.members else made_from(whole)
            case ["FunApp" | "CondDistApp", _, name, arguments]:
                if found := _DISTRIBUTION.fullmatch(name):
                    function = found[2].replace("u", "")
                    return self._density(name, found[1], function, arguments, UNBOUNDED)
                given = list(map(self._value, arguments))
                if name in self._functions:
                    return self._inlined(name, given)
                if name.endswith("_jacobian"):
                    self._add(made_from(*given), node)
                return call(name, *given)
        return Value()

    def _density(
        self, token: Name, name: str, function: str, nodes: list[Node], cut: tuple[Value, Value]
    ) -> Value:
        given = list(map(self._value, nodes))
        is_own = f"{name}_{function}" in self._functions
        texts = text_of(nodes[0]), ", ".join(map(text_of, nodes[1:]))
        kind = "own" if is_own and function == "lpdf" else function
        density = Density(name, kind, given[0], given[1:], *texts, token.place, cut)
        found = made_from(*given, shape=(), is_density=True)
        found = replace(found, densities=(density, *found.densities))
        if kind == "own" and given[0].parameters and cut is UNBOUNDED:
            inside = self._inlined(f"{name}_lpdf", given)
            return made_from(found, inside, shape=(), summands=(found, *inside.terms))
        if kind in _METHODS and name in FAMILIES and all(v.is_number for v in given):
            frozen = FAMILIES[name].frozen(*(value.known for value in given[1:]))
            return replace(found, known=getattr(frozen, _METHODS[kind])(given[0].known))
        return found

    def _inlined(self, name: str, given: list[Value]) -> Value:
        fitting = [f for f in self._functions[name] if len(f[0]) == len(given)]
        if len(fitting) != 1 or self._depth >= _MAX_CALL_DEPTH or self._steps > 10 * _MAX_STEPS:
            return made_from(*given)
        ((arguments, body),) = fitting
        returned: list[Value] = []
        scope = ChainMap(dict(zip(arguments, given, strict=True)))
        with self._within(scope=scope, _returned=returned, _left=False, _depth=self._depth + 1):
            self._execute(body)
            surely = self._left and len(returned) == 1
        return returned[0] if surely else made_from(*given, *returned)


_IGNORED = {"FunDef", "Print", "Reject", "FatalError", "Skip", "Break", "Continue"}


def _renamed(name: Name, text: str) -> Name:
    new = Name(text)
    new.place = name.place
    return new
