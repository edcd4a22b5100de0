"""The parser of formulas.

The library formulae gives the syntax tree. A function such as log(rt) is an expression, which has a
parser of its own. Nothing in a formula is ever run as code.
"""

import ast
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

from formulae import expr
from formulae.parser import ParseError, Parser
from formulae.scanner import ScanError, Scanner

from crossbf.errors import InputError
from crossbf.model.effects import Effect, Effects, term_name
from crossbf.model.expressions import parse_expression
from crossbf.model.formula import INTERCEPT, Formula, Group, written

_MAX_LENGTH, _MAX_TERMS, _MAX_PRODUCTS = 2000, 100, 200
_PRODUCTS = ("COLON", "STAR", "SLASH", "STAR_STAR")
_MAX_DEGREE = 5
_CALL = re.compile(r"(?!(?:as\.)?factor\b)([^\W\d][\w.]*) *\(")
_QUOTED_OR_SIGN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[][(),]""")
_POWER = re.compile(r"I\((.+?) *(?:\^|\*\*) *([2-5])\)")


def parse_formula(text: object) -> Formula:
    """Read a formula, or raise an error that points at the mistake.

    >>> parse_formula("rt ~ load * age + (load | id)").text
    'rt ~ load + age + load:age + (1 + load | id)'
    """
    return _Parser(text, "formula").formula()


def parse_terms(text: object) -> tuple[Effects, tuple[Group, ...]]:
    """Read some of a formula's terms, such as `a + b` or `(a | id)`, with nothing implied."""
    return _Parser(text, "terms").terms()


class _Scanner(Scanner):
    """It also knows R's ^ and lme4's ||, and gives each token the place where it `starts`.

    A function with its arguments is one token, as a name between backticks is.
    """

    def scan_token(self) -> None:
        if _CALL.match(self.code, self.current):
            self.current += _places_in_call(self.code[self.current :])[-1] + 1
            self.add_token("BQNAME")
        elif self.code.startswith("||", self.current):
            self.current += 2
            self.add_token("PIPE")
        elif self.match("^"):
            self.add_token("STAR_STAR")
        else:
            super().scan_token()

    def add_token(self, kind: str, literal: Any = None) -> None:
        super().add_token(kind, literal)
        self.tokens[-1].starts = self.start


def _places_in_call(text: str) -> list[int]:
    """Find the brackets of the call with which a text starts, and the commas between them."""
    depth, places = 0, []
    for match in _QUOTED_OR_SIGN.finditer(text):
        depth += (match[0] in "([") - (match[0] in ")]")
        if (depth, match[0]) in ((1, "("), (1, ","), (0, ")")):
            places.append(match.start())
        if places and not depth:
            return places
    return [*places, len(text) - 1]


def _union(*lists: Effects) -> Effects:
    """Without repeats, where a:b and b:a are the same effect."""
    by_factors: dict[frozenset[str], Effect] = {}
    for effects in lists:
        for effect in effects:
            by_factors.setdefault(frozenset(effect), effect)
    return tuple(by_factors.values())


class _Parser:
    """Expands a syntax tree into effects. Group terms are collected in `groups` on the way."""

    def __init__(self, text: object, what: str) -> None:
        if not isinstance(text, str) or not 0 < len(text) <= _MAX_LENGTH:
            raise InputError(
                f"The {what} must be text of up to {_MAX_LENGTH:,} characters, such as "
                "'rt ~ load + (load | id)'."
            )
        self.text, self.what = text, what
        self.groups: list[Group] = []
        self.factors: set[str] = set()
        self.derived: set[str] = set()
        self.offset: str | None = None
        self.at = 0

    def error(self, problem: str, token: Any = None) -> InputError:
        """The error that points at a token, or at the last operator that was read."""
        at = self.at if token is None else getattr(token, "starts", len(self.text))
        rest = self.text[at:]
        place = f"at {rest[:24]!r} (character {at + 1})" if rest else "at its end"
        return InputError(f"In the {self.what} {self.text!r}, {place}: {problem}")

    def _tree(self) -> Any:
        scanner = _Scanner(self.text)
        try:
            parser = Parser(scanner.scan(add_intercept=False))
        except (ScanError, IndexError, ValueError):
            tildes = [token for token in scanner.tokens if token.kind == "TILDE"]
            if len(tildes) > 1:
                raise self.error("a formula has only one ~.", tildes[1]) from None
            self.at = scanner.start
            raise self.error(
                "this cannot be read. Put an unusual name between two backticks."
            ) from None
        operators = [token for token in scanner.tokens if token.kind in _PRODUCTS]
        if len(operators) > _MAX_PRODUCTS:  # each is a level of recursion
            raise self.error(f"it has over {_MAX_PRODUCTS} products.", operators[_MAX_PRODUCTS])
        try:
            tree = parser.parse()
        except ParseError as error:
            lacking = "a closing bracket" if str(error).startswith("Expect") else "a column's name"
            raise self.error(f"{lacking} is missing.", parser.peek()) from None
        except RecursionError:
            raise self.error("it has too many brackets inside each other.") from None
        if parser.peek().kind == "PIPE":
            raise self.error("a group term needs brackets, as in (1 | id).", parser.peek())
        if not parser.at_end():
            raise self.error(
                "expected +, * or : here. A name with spaces goes between backticks.", parser.peek()
            )
        return tree

    def formula(self) -> Formula:
        tree = self._tree()
        if not (isinstance(tree, expr.Binary) and tree.operator.kind == "TILDE"):
            raise self.error("it needs a response and a ~, as in rt ~ load.")
        responses, out_of = self._response(tree.left)
        if len(responses) != 1 or len(responses[0]) != 1 or self.groups:
            raise self.error("one column, the response, comes before the ~.", tree.operator)
        effects = self._sum(tree.right, (INTERCEPT,), takes_offset=True)
        if INTERCEPT not in effects:
            raise self.error(
                "every model has an intercept, so it cannot be removed.", tree.operator
            )
        fixed = tuple(sorted((effect for effect in effects if effect), key=len))
        declared = frozenset(self.factors), frozenset(self.derived)
        formula = Formula(responses[0][0], fixed, tuple(self.groups), *declared, out_of=out_of)
        formula = _with_powers(replace(formula, offset=self.offset))
        _check(formula)
        return formula

    def _response(self, node: Any) -> tuple[Effects, str | None]:
        """The response, and its trials if it is cbind(successes, failures)."""
        if not _is_call(node, "cbind"):
            return self._effects(node), None
        _, *counts = _parts_of_call(node.expression.lexeme)
        if len(counts) != 2:
            raise self.error("cbind takes the successes and the failures.", node.expression)
        successes = self._variable(counts[0])
        return ((successes,),), self._variable(f"{written((successes,))} + {counts[1]}")

    def _variable(self, text: str) -> str:
        """Name the column or the expression that a text is."""
        expression = parse_expression(text)
        if isinstance(expression.tree, ast.Name):
            return expression.tree.id
        name = text if isinstance(expression.tree, ast.Call) and _CALL.match(text) else f"I({text})"
        self.derived.add(name)
        return name

    def _function(self, token: Any) -> Effects:
        function, *arguments = _parts_of_call(token.lexeme)
        if function == "cbind":
            raise self.error("cbind() belongs before the ~.", token)
        if function == "offset":
            raise self.error("a formula takes one offset, added as a term of its own.", token)
        if function != "poly":
            if not parse_expression(token.lexeme).names:
                raise self.error("this uses no column.", token)
            return ((self._variable(token.lexeme.replace(f"{function} (", f"{function}(", 1)),),)
        degree = re.sub(r"degree *= *", "", arguments[1]) if len(arguments) > 1 else ""
        if degree not in map(str, range(1, _MAX_DEGREE + 1)):
            raise self.error(f"poly takes a number and a degree of up to {_MAX_DEGREE}.", token)
        number = self._variable(arguments[0])
        powers = (f"I({written((number,))}^{power})" for power in range(2, int(degree) + 1))
        return tuple((name,) for name in (number, *map(self._variable, powers)))

    def terms(self) -> tuple[Effects, tuple[Group, ...]]:
        effects = self._sum(self._tree(), ())
        return effects, tuple(self.groups)

    def _sum(self, node: Any, implied: Effects, takes_offset: bool = False) -> Effects:
        """The effects of a chain of + and -, after those that are `implied`."""
        steps = []
        while isinstance(node, expr.Binary) and node.operator.kind in ("PLUS", "MINUS"):
            steps.append((node.operator, node.right))
            node = node.left
        steps.append((node.operator, node.right) if isinstance(node, expr.Unary) else (None, node))
        effects = implied
        for operator, part in reversed(steps):
            self.at = operator.starts if operator else self.at
            removes = operator is not None and operator.kind == "MINUS"
            if isinstance(part, expr.Literal) and part.value == 0:
                part, removes = expr.Literal(1), not removes
            if isinstance(part, expr.Grouping) and _is_group(part.expression) and not removes:
                self._add_groups(part.expression)
            elif _is_call(part, "offset") and takes_offset and not (removes or self.offset):
                self.offset = self._variable(", ".join(_parts_of_call(part.expression.lexeme)[1:]))
            elif removes:
                dropped = set(map(frozenset, self._effects(part)))
                effects = tuple(effect for effect in effects if frozenset(effect) not in dropped)
            else:
                effects = _union(effects, self._effects(part))
        return effects

    def _add_groups(self, node: Any) -> None:
        before = len(self.groups)
        effects = tuple(sorted(self._sum(node.left, (INTERCEPT,)), key=len))
        groupings = self._effects(node.right)
        if len(self.groups) > before or not effects or INTERCEPT in groupings:
            raise self.error("a group term reads (1 | id) or (slopes | id).", node.operator)
        self.groups += [Group(by, effects, node.operator.lexeme == "|") for by in groupings]

    def _effects(self, node: Any) -> Effects:
        match node:
            case expr.Variable(level=None):
                return ((node.name.lexeme,),)
            case expr.QuotedName() if node.expression.lexeme.startswith("`"):
                return ((node.expression.lexeme[1:-1],),)
            case expr.QuotedName():
                return self._function(node.expression)
            case expr.Literal(value=1):
                return (INTERCEPT,)
            case expr.Call(callee=expr.Variable(), args=[argument]):  # only factor() is left
                effects = self._effects(argument)
                self.factors.update(name for effect in effects for name in effect)
                return effects
            case expr.Grouping() if not _is_group(node.expression):
                before, effects = len(self.groups), self._sum(node.expression, ())
                if len(self.groups) == before:
                    return effects
            case expr.Binary() if node.operator.kind in _PRODUCTS:
                return self._product(node)
        raise self.error("expected columns joined by +, *, : or /, or a group term: (1 | id).")

    def _product(self, node: Any) -> Effects:
        self.at, kind, left = node.operator.starts, node.operator.kind, self._effects(node.left)
        if kind == "STAR_STAR":
            order = getattr(node.right, "value", None)
            if not isinstance(order, int) or order < 1 or len(left) < 2:
                raise self.error(
                    "^ gives interactions up to an order, as in (a + b + c)^2. For a square, "
                    "write I(x^2).",
                    node.operator,
                )
            effects = left
            for _ in range(min(order, len(left)) - 1):
                effects = _union(effects, self._crossed(effects, left))
            return effects
        right = self._effects(node.right)
        if len(left) == len(right) == 1 and (twice := set(left[0]) & set(right[0])):
            raise self.error(
                f"{written((min(twice),))} cannot interact with itself. For its square, write "
                f"I({written((min(twice),))}^2).",
                node.operator,
            )
        if kind == "COLON":
            return self._crossed(left, right)
        if kind == "STAR":
            return _union(left, right, self._crossed(left, right))
        outer = tuple(dict.fromkeys(name for effect in left for name in effect))
        return _union(left, self._crossed((outer,), right))

    def _crossed(self, left: Effects, right: Effects) -> Effects:
        effects = _union(tuple(tuple(dict.fromkeys(a + b)) for a in left for b in right))
        if len(effects) > _MAX_TERMS:
            raise self.error(f"this gives more than {_MAX_TERMS} terms.")
        return effects


def _is_group(node: Any) -> bool:
    return isinstance(node, expr.Binary) and node.operator.kind == "PIPE"


def _is_call(node: Any, function: str) -> bool:
    call = isinstance(node, expr.QuotedName) and _CALL.match(node.expression.lexeme)
    return bool(call and call[1] == function)


def _parts_of_call(text: str) -> list[str]:
    """Split a call into its function's name and its arguments."""
    if not text.endswith(")") or text.count("(") > text.count(")") + text.count("`"):
        raise InputError(f"In the formula, {text!r} lacks a closing bracket.")
    return [text[start + 1 : end].strip() for start, end in pairwise([-1, *_places_in_call(text)])]


def _with_powers(formula: Formula) -> Formula:
    """Mark each power whose lower ones are terms too."""
    bases = {written(effect): effect[0] for effect in formula.fixed if len(effect) == 1}
    matches = filter(None, map(_POWER.fullmatch, sorted(formula.derived & set(bases.values()))))
    written_powers = {m[0]: (bases[m[1]], int(m[2])) for m in matches if m[1] in bases}
    powers = {
        name: (base, degree)
        for name, (base, degree) in written_powers.items()
        if all((base, lower) in written_powers.values() for lower in range(2, degree))
    }
    return replace(formula, derived=formula.derived - set(powers), powers=powers)


def _check(formula: Formula) -> None:
    """Refuse what can be read, but would not mean here what it means in R."""
    if formula.response in (*formula.predictors, *formula.grouping_columns, formula.offset):
        raise InputError(f"The response {formula.response!r} is on both sides of the formula.")
    present = set(map(frozenset, (INTERCEPT, *formula.fixed)))
    for effect in formula.fixed:
        for name in effect:
            if frozenset(effect) - {name} not in present:
                lower = term_name(tuple(other for other in effect if other != name))
                whole = " * ".join(written((column,)) for column in effect)
                raise InputError(
                    f"The formula has the interaction {term_name(effect)} without {lower}. "
                    f"Write {whole}: each of its terms then gets a test of its own."
                )
    seen = set()
    for group in formula.groups:
        _refuse_swapped_sides(group, present)
        for effect in group.effects:
            if (key := (frozenset(group.by), frozenset(effect))) in seen:
                raise InputError(
                    f"The formula lets {written(effect) if effect else 'the intercept'} vary by "
                    f"{written(group.by)} twice. Join the two group terms, or start one with 0 +."
                )
            seen.add(key)


def _refuse_swapped_sides(group: Group, fixed: Collection[frozenset[str]]) -> None:
    """Refuse a bar with a tested term on its right, and on its left a column that is none."""
    untested = [name for effect in group.effects for name in effect if {name} not in fixed]
    if untested and frozenset(group.by) in fixed:
        meant = Group((untested[0],), (INTERCEPT, group.by), group.correlated)
        raise InputError(
            f"The sides of the bar in {group.text(())} seem to be swapped. What varies goes on its "
            f"left, and the subjects or items go on its right: {meant.text(())}. If "
            f"{written((untested[0],))} is a predictor, give it a fixed term too."
        )
