"""Run a program on its data, with the parameters unknown, and collect what its target gains."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from crossbf.errors import InputError
from crossbf.programs.priors.containers import indexed, member_of, numpy_index, tuple_of
from crossbf.programs.priors.declarations import Declarations
from crossbf.programs.priors.distributions import DISCRETE
from crossbf.programs.priors.increments import (
    DensityCall,
    Increment,
    as_likelihood,
    density_value,
    increments_of,
    is_observed,
)
from crossbf.programs.priors.syntax import Identifier, Node, first_name, walk
from crossbf.programs.priors.tape import (
    MAX_STEPS,
    MISFITS,
    OBSERVATION,
    OBSERVED,
    UNFOLLOWED,
    Marks,
    Shape,
    Tape,
    Value,
    constant,
    marks_of,
)

_DISTRIBUTION_FUNCTION = re.compile(r"(\w+)_(lu?p[dm]f|l?cc?df)")
# The statements that add nothing to the target, and change no variable.
_IGNORED = {"FunDef", "Print", "Reject", "FatalError", "Skip", "Break", "Continue"}
# A longer loop is followed turn by turn only if the check asks for it.
_FEW_TURNS = 20
# Looking through this many nodes of syntax counts as one step of work.
_NODES_A_STEP = 20


class Trace:
    """One run of a program, by an interpreter that records on a `tape` what it cannot compute.

    `increments` collects what the statements add to the target, and `declarations` the variables.

    A long loop is summarised unless it is among those `to_follow`: its body runs with the counter
    unknown, and what it computes has the loop among its marks. `summarised` has all such loops.
    """

    def __init__(
        self,
        blocks: Mapping[str, list[Node]],
        data: Mapping[str, Any],
        to_follow: Marks = frozenset(),
        steps: int = 0,
    ) -> None:
        self.blocks, self.to_follow, self.tape = blocks, to_follow, Tape(steps)
        self.increments: list[Increment] = []
        self.summarised: set[int] = set()
        self.declarations = Declarations(self.tape, data, self._value, self.summarised)
        self.scope: ChainMap[str, Value] = ChainMap()
        self._functions: dict[str, list[tuple[list[str], Node]]] = {}
        self._first_names: dict[int, Identifier | None] = {}
        self._block, self._turns = "", 1
        self._statement = Identifier()  # its first name stands for it
        self._calls: tuple[int, ...] = ()
        self._returned: list[Value] = []
        self._has_returned = False
        # What decides whether a statement runs: observations that are known, or anything unknown.
        self._chosen_by: Marks = frozenset()
        self._unknowns: tuple[Value, ...] = ()
        self._outer_scopes = 0  # how many of the scopes are older than the last of the unknowns

    def run(self, *blocks: str) -> "Trace":
        """Execute the statements of these blocks, in turn."""
        with np.errstate(all="ignore"):
            for self._block in blocks:
                for statement in self.blocks[self._block]:
                    self._execute(statement)
        return self

    @contextmanager
    def _within(self, **state: Any) -> Iterator[None]:
        """Open a scope of its own, with some of the trace's attributes changed."""
        state = {"scope": self.scope.new_child()} | state
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def _depending_on(self, unknown: Value) -> AbstractContextManager[None]:
        """Open a scope whose statements may run any number of times, as `unknown` decides."""
        unknowns = (*self._unknowns, unknown)
        return self._within(_unknowns=unknowns, _outer_scopes=len(self.scope.maps))

    def _any_of(self, *parts: Value, shape: Shape = None) -> Value:
        """Make a value with elements of these, in places that are not known."""
        filled = [part for part in parts if part.marks & {OBSERVED, *self.tape.parameters}]
        marks = {UNFOLLOWED}
        if filled and all(OBSERVATION in part.marks for part in filled):
            marks.add(OBSERVATION)
        return self.tape.opaque("any", [*parts, *self._unknowns], shape, frozenset(marks))

    def _execute(self, node: Node) -> None:
        """Execute one statement. Of a branch that the data do not decide, both sides run."""
        if self._has_returned:
            return
        self.tape.spend(1)
        if id(node) not in self._first_names:
            self._first_names[id(node)] = first_name(node)
        self._statement = self._first_names[id(node)] or self._statement
        match node:
            case ["Assignment", [_, target], [_, operator], [_, right]]:
                self._assign(target, operator, self._value(right).marked(self._chosen_by))
            case ["TargetPE" | "JacobianPE", _, expression]:
                self._add(self._value(expression), node)
            case ["Tilde", [_, variate], [_, name], _, [_, arguments], [_, truncation]]:
                cut = () if truncation == "NoTruncate" else self.declarations.bounds(truncation)
                kind = "lpmf" if name.startswith(DISCRETE) else "lpdf"
                self._add(self._density(name, name, kind, [variate, *arguments], cut), node)
            case ["Block", statements] | ["Profile", _, statements]:
                with self._within():
                    for statement in statements:
                        self._execute(statement)
            case ["VarDecl", [_, kind], [_, constraint], [_, is_global], [_, variables]]:
                block = self._block if is_global == "true" else None
                for (_, name), (_, initial) in variables:
                    self.scope[name] = self.declarations.declare(name, kind, constraint, block)
                    if initial:
                        self._assign(["LVariable", name], "Assign", self._value(initial[0]))
            case ["IfThenElse", condition, then, otherwise]:
                if (decided := self._value(condition)).is_number:
                    with self._within(_chosen_by=self._chosen_by | (decided.marks & {OBSERVED})):
                        for statement in [then] if decided.known else otherwise:
                            self._execute(statement)
                else:
                    with self._depending_on(decided):
                        for statement in (then, *otherwise):
                            self._execute(statement)
            case ["For", [_, name], [_, first], [_, last], [_, body]]:
                ends = self._value(first), self._value(last)
                are_known = all(end.is_number for end in ends)
                if are_known and ends[1].known - ends[0].known < MAX_STEPS:
                    counter = constant(np.arange(ends[0].known, ends[1].known + 1))
                else:
                    counter = self.tape.opaque("range", (), None, marks_of(ends) & self.summarised)
                self._loop(name, counter, body)
            case ["ForEach", name, container, body]:
                self._loop(name, self._value(container), body)
            case ["While", condition, body]:
                self._summarise(body, lambda: self._value(condition))
            case ["NRFunApp", *_]:
                self._value(["FunApp", *node[1:]])
            case ["Return", _] | ["ReturnVoid"]:
                returned = self._value(node[1]) if node[1:] else constant(0)
                self._has_returned = self._outer_scopes == 0
                self._returned.append(returned if self._has_returned else self._any_of(returned))
            case ["FunDef", _, [_, name], [_, arguments], [_, body]] if body != ["Skip"]:
                self._functions.setdefault(name, []).append(([a[-1] for a in arguments], body))
            case [str(kind), *_] if kind not in _IGNORED:
                raise InputError(
                    f"{self._statement.place}: crossbf cannot follow a statement that this "
                    f"CmdStan calls {kind}, so it cannot check the priors."
                )

    def _loop(self, name: Identifier, items: Value, body: Node) -> None:
        """Run a loop over some items: turn by turn if it is short or wanted, else summarised."""
        count = items.shape[0] if items.shape else math.inf
        is_wanted = count * self._turns <= _FEW_TURNS or id(body) in self.to_follow
        if items.shape and is_wanted and not self._jumps(body):
            with self._within(_turns=count * self._turns):
                for turn in range(items.shape[0]):
                    self.scope[name] = indexed(self.tape, items, [turn])
                    self._execute(body)
            return
        self.summarised.add(id(body))
        any_turn = self.tape.opaque("turn", (), (), (items.marks & self.summarised) | {id(body)})
        with self._within():
            self.scope[name] = indexed(self.tape, items, [any_turn])
            self._summarise(body, lambda: any_turn)

    def _jumps(self, body: Node) -> bool:
        """Whether a loop's body has a break or a continue."""
        parts = list(walk(body))
        self.tape.spend(len(parts) // _NODES_A_STEP)
        return ["Break"] in parts or ["Continue"] in parts

    def _summarise(self, body: Node, condition: Callable[[], Value]) -> None:
        """Run a loop's body until another turn would tie no variable to anything new."""

        def ties() -> list[Marks]:
            return [value.marks for scope in self.scope.maps for value in scope.values()]

        n_increments, before = len(self.increments), None
        while before != ties():
            before = ties()
            del self.increments[n_increments:]
            with self._depending_on(condition()):
                self._execute(body)

    def _add(self, value: Value, node: Node) -> None:
        """Add a value to the target."""
        self.tape.site = self._statement, id(node)
        # After a return that may have been taken, the rest of a function is as uncertain.
        unknowns = (*self._unknowns, *self._returned)
        self.increments += increments_of(self.tape, value, self._chosen_by, unknowns)

    def _assign(self, target: Node, operator: Node, new: Value) -> None:
        """Assign a value to a variable or to a part of one, with = or an operator such as +=."""
        match target:
            case ["LValue", inner]:
                self._assign(inner, operator, new)
            case ["LTuplePack", [_, parts], *_]:
                for i, part in enumerate(parts):
                    self._assign(part, operator, member_of(self.tape, new, i))
            case ["LVariable", "jacobian"] if "jacobian" not in self.scope:  # as in Stan 2.36
                self._add(new, target)
            case _ if operator != "Assign":
                self._assign(
                    target, "Assign", self._call(target, operator[1], self._value(target), new)
                )
            case ["LVariable", name]:
                old = self.scope[name]
                if not self._is_certain(name):
                    new = self._any_of(old, new, shape=old.shape)
                elif new.shape is None and old.shape is not None and not new.members:
                    new = self.tape.shaped(new, old.shape)
                elif (
                    new.known is not None and old.known is not None and old.known.dtype.kind == "f"
                ):
                    new = replace(new, known=new.known.astype(float, copy=False))
                next(scope for scope in self.scope.maps if name in scope)[name] = new
            case ["LIndexed", inner, indices]:
                self._assign(inner, "Assign", self._with_part(inner, indices, new))
            case ["LTupleProjection", inner, _]:
                self._assign(inner, "Assign", self._any_of(self._value(inner), new))

    def _with_part(self, container: Node, indices: list[Node], new: Value) -> Value:
        """Give a container's value after an assignment to some of its elements."""
        old, (at, _) = self._container(container), self._indices(indices)
        unknown = [index for index in at if isinstance(index, Value)]
        is_certain = container[0] != "LVariable" or self._is_certain(container[1])
        if is_certain and old.shape and not unknown:
            with suppress(*MISFITS):
                return self.tape.assigned(old, numpy_index(at, old.shape), new)
        return self._any_of(old, new, shape=old.shape).marked(marks_of(unknown))

    def _is_certain(self, name: str) -> bool:
        """Whether an assignment to this variable surely happens, once it has been declared."""
        inner = self.scope.maps[: len(self.scope.maps) - self._outer_scopes]
        return any(name in scope for scope in inner)

    def _indices(self, nodes: list[Node]) -> tuple[list[Any], Marks]:
        """Evaluate indices for NumPy, and give the mark of any observations in them.

        An index that is unknown stays a Value.
        """
        indices: list[Any] = []
        marks: Marks = frozenset()
        for node in nodes:
            given = [] if node == "All" else [self._value(part) for part in node[1:]]
            marks |= marks_of(given) & {OBSERVED}
            if any(value.known is None for value in given):
                indices.append(
                    given[0] if node[0] == "Single" else self.tape.opaque("range", given)
                )
            elif node[0] == "Single":
                indices.append(given[0].known - 1)
            else:
                first = given[0].known - 1 if node[0] in ("Upfrom", "Between") else None
                last = given[-1].known if node[0] in ("Downfrom", "Between") else None
                indices.append(slice(first, last))
        return indices, marks

    def _container(self, node: Node) -> Value:
        """Evaluate what is about to be indexed. A variable stays private, as none shares it."""
        return self.scope[node[1]] if node[0] in ("Variable", "LVariable") else self._value(node)

    def _call(self, node: Node, name: str, *given: Value) -> Value:
        """Apply one of Stan's functions or operators, and note where the program does."""
        self.tape.site = self._statement, id(node)
        return self.tape.call(name, *given)

    def _value(self, node: Node) -> Value:
        """Evaluate an expression."""
        self.tape.spend(1)
        match node:
            case ["Variable" | "LVariable", name]:
                value = self.scope.get(name) or self.tape.opaque(name, ())  # a function's name
                if value.private and value.mixed:
                    value.marks = self.tape.value_of(value.ids).marks
                value.private = False
                return value
            case ["Indexed" | "LIndexed", inner, indices]:
                at, marks = self._indices(indices)
                return indexed(self.tape, self._container(inner), at).marked(marks)
            case ["IntNumeral" | "RealNumeral" as kind, text]:
                return constant((int if kind == "IntNumeral" else float)(text.replace("_", "")))
            case ["BinOp", left, operator, right]:
                return self._call(node, operator, self._value(left), self._value(right))
            case ["Paren", inner]:
                return self._value(inner)
            case ["PrefixOp", operator, inner] | ["PostfixOp", inner, operator]:
                return self._call(node, operator, self._value(inner))
            case ["FunApp" | "CondDistApp", _, name, arguments]:
                return self._function(node, name, arguments)
            case ["TernaryIf", condition, then, otherwise]:
                if (decided := self._value(condition)).is_number:
                    chosen = self._value(then if decided.known else otherwise)
                    return chosen.marked(decided.marks & {OBSERVED})
                with self._depending_on(decided):
                    branches = self._value(then), self._value(otherwise)
                return self._call(node, "TernaryIf", decided, *branches)
            case ["ArrayExpr" | "RowVectorExpr", items] if items:
                parts = list(map(self._value, items))
                if len({part.shape for part in parts}) > 1 or parts[0].members:
                    return self._any_of(*parts)
                return self.tape.joined(parts, np.array)
            case ["TupleExpr", items]:
                return tuple_of(self.tape, list(map(self._value, items)))
            case ["TupleProjection" | "LTupleProjection", inner, position]:
                return member_of(self.tape, self._value(inner), int(position) - 1)
        return self._any_of()

    def _function(self, node: Node, name: Identifier, arguments: list[Node]) -> Value:
        """Evaluate a call of a distribution's function, the author's own, or another of Stan's."""
        if match := _DISTRIBUTION_FUNCTION.fullmatch(name):
            return self._density(name, match[1], match[2].replace("u", ""), arguments, ())
        given = list(map(self._value, arguments))
        if name in self._functions:
            return self._inlined(name, given)
        if name in ("reduce_sum", "reduce_sum_static"):  # as one slice that has everything
            _, sliced, _, *shared = given
            last = constant(sliced.shape[0]) if sliced.shape else self.tape.call("size", sliced)
            partial_sum = re.sub(r"_lup([dm]f)$", r"_lp\1", arguments[0][1])
            return self._inlined(partial_sum, [sliced, constant(1), last, *shared])
        if name == "map_rect":
            _, shared_by_jobs, *by_job = given
            job = self._any_of(shape=())
            one_job = [shared_by_jobs, *(indexed(self.tape, value, [job]) for value in by_job)]
            return self._any_of(self._inlined(arguments[0][1], one_job))
        if name.endswith("_jacobian"):
            self._add(self.tape.opaque(name, given), node)
        return self._call(node, name, *given)

    def _density(
        self, token: Identifier, name: str, kind: str, nodes: list[Node], cut: tuple[Value, ...]
    ) -> Value:
        """Evaluate a density or a cdf, of Stan's or the author's. `cut` is any truncation."""
        given = list(map(self._value, nodes))
        kinds = ("lpdf", "lpmf") if token == name else (kind,)
        defined = next((f"{name}_{k}" for k in kinds if f"{name}_{k}" in self._functions), None)
        if defined is None:
            self.tape.site = self._statement, id(token)
            return density_value(self.tape, DensityCall(name, kind, token, nodes, given, cut))
        returned = self._inlined(defined, given)
        if cut:
            returned = self.tape.opaque("truncated", [returned, *cut], ())
        if "cdf" not in kind and is_observed(self.tape, given[0], defined.endswith("lpmf")):
            return as_likelihood(self.tape, returned)
        return returned

    def _inlined(self, name: str, given: list[Value]) -> Value:
        """Run the author's own function. Of several that fit, any may be meant."""
        fitting = [
            (arguments, body)
            for arguments, body in self._functions.get(name, [])
            if len(arguments) == len(given) and id(body) not in self._calls
        ]
        if not fitting:  # it calls itself
            returned = self._any_of(*given)
            if name.endswith(("_lp", "_jacobian")):
                self._add(returned, name)
            return returned
        unknowns = (*self._unknowns, *self._returned)
        unknowns += (self._any_of(),) if len(fitting) > 1 else ()
        results: list[Value] = []
        for arguments, body in fitting:
            with self._within(
                scope=ChainMap(dict(zip(arguments, given, strict=True))),
                _calls=(*self._calls, id(body)),
                _statement=self._statement,
                _returned=[],
                _has_returned=False,
                _unknowns=unknowns,
                _outer_scopes=0,
            ):
                self._execute(body)
                results += self._returned
        return results[0] if len(results) == 1 else self._any_of(*results)
