"""The parser of hypotheses, such as `(low + high) / 2 > control`, in a design's own level names.

It descends through this grammar. A level stands for its marginal mean, and a number's name for
its slope, at any levels that are joined to it.

    hypothesis = chain, then more after "," or "&" or ";"
    chain      = sum, then one or more after "<" or ">" or "="
    sum        = product, then more after "+" or "-"
    product    = atom, then more after "*" or "/"
    atom       = "-" atom | "(" sum ")" | number | (level | slope), then more after ":"
    level      = name | factor "[" name "]"
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from crossbf.errors import InputError, suggestion
from crossbf.model.cells import marginal_weights, n_cells
from crossbf.model.effects import Effect
from crossbf.model.factors import Factor, find_level
from crossbf.numerics.arrays import Floats

_MAX_DEPTH = 30
_CHARACTERS_QUOTED = 24
# Smaller weights, and smaller sums of weights, are the rounding of a zero.
ZERO = 1e-9
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SIGN = re.compile(r"<=?|>=?|==?")
# A level with such a name may be written without its factor.
_PLAIN_NAME = re.compile(r"[^\W\d][\w. ]*")
_WORD = re.compile(r"[^\W\d][\w.]*|\S")


class Relation(NamedTuple):
    """One comparison: where it starts in the text, its sign, and its left side minus its right.

    The sign is "<", ">" or "=", and `weights` has one for each cell's mean, and then for each slope
    in each cell.
    """

    position: int
    sign: str
    weights: Floats


class Prediction(NamedTuple):
    """One chain, such as `a < b < c`: its text and sides as typed, and a relation a sign."""

    text: str
    sides: list[str]
    relations: list[Relation]


@dataclass(frozen=True)
class _Combination:
    """A weighted sum of the cell means, plus a constant."""

    weights: Floats
    constant: float = 0.0

    @property
    def is_number(self) -> bool:
        return not self.weights.any()

    def __add__(self, other: "_Combination") -> "_Combination":
        return _Combination(self.weights + other.weights, self.constant + other.constant)

    def __sub__(self, other: "_Combination") -> "_Combination":
        return self + other * -1

    def __mul__(self, number: float) -> "_Combination":
        return _Combination(self.weights * number, self.constant * number)

    def __truediv__(self, number: float) -> "_Combination":
        return _Combination(self.weights / number, self.constant / number)


class HypothesisParser:
    """Reads one hypothesis from left to right. Every error quotes the place where it arose."""

    def __init__(self, text: str, factors: Sequence[Factor], slopes: Sequence[Effect]) -> None:
        self.text = text.replace("\N{MINUS SIGN}", "-")
        self.factors, self.slopes, self.position = factors, slopes, 0

    def chains(self) -> list[Prediction]:
        """Read the whole text."""
        chains: list[Prediction] = []
        while True:
            chains.append(chain := self._chain())
            if chain.relations and self._skip_spaces() == len(self.text):
                return chains
            if not (chain.relations and self._take("[,&;]")):
                self.fail("expected <, > or =, or a comma between two constraints.")

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        """Refuse the hypothesis for a problem at some position, by default the current one."""
        position = self.position if position is None else position
        quoted = self.text[position : position + _CHARACTERS_QUOTED]
        place = f"at {quoted!r} (character {position + 1})" if quoted else "at its end"
        raise InputError(f"In the hypothesis {self.text!r}, {place}: {problem}")

    def _skip_spaces(self) -> int:
        """Move past any spaces, and return the new position."""
        self.position = len(self.text) - len(self.text[self.position :].lstrip())
        return self.position

    def _take(self, pattern: str | re.Pattern[str]) -> str | None:
        """Move past the pattern and return its text, if it comes next."""
        match = re.compile(pattern).match(self.text, self._skip_spaces())
        if match is None:
            return None
        self.position = match.end()
        return match.group()

    def _chain(self) -> Prediction:
        first = start = self._skip_spaces()
        left = self._sum(depth=0)
        sides, relations = [self.text[start : self.position].strip()], []
        while sign := self._take(_SIGN):
            next_start, right = self._skip_spaces(), self._sum(depth=0)
            sides.append(self.text[next_start : self.position].strip())
            # For continuous means, <= is the same as <.
            relations.append(Relation(start, sign[0], self._contrast(left - right, start)))
            start, left = next_start, right
        return Prediction(self.text[first : self.position].strip(), sides, relations)

    def _contrast(self, difference: _Combination, start: int) -> Floats:
        """The weights of a difference between two sides, which must be a contrast."""
        weights = difference.weights
        size, total = np.abs(weights).sum(), weights[: n_cells(self.factors)].sum()
        if not np.isfinite([*weights, difference.constant]).all() or size < ZERO:
            self.fail("both sides hold the same means.", start)
        if abs(total) > ZERO * size:
            problem = f"the weights sum to {total:.4g}. Those of a contrast must sum to zero."
            self.fail(problem, start)
        if difference.constant:
            problem = (
                "only a lone difference can be compared with numbers other than 0, as in "
                "-3 < a - b < 3."
            )
            self.fail(problem, start)
        return weights

    def _sum(self, depth: int) -> _Combination:
        total = self._product(depth)
        while sign := self._take("[-+]"):
            other = self._product(depth)
            total = total + other if sign == "+" else total - other
        return total

    def _product(self, depth: int) -> _Combination:
        value = self._atom(depth)
        while sign := self._take("[*/]"):
            start, other = self._skip_spaces(), self._atom(depth)
            if sign == "/" and other.is_number and other.constant:
                value = value / other.constant
            elif sign == "*" and other.is_number:
                value = value * other.constant
            elif sign == "*" and value.is_number:
                value = other * value.constant
            else:
                problem = "a mean can only be multiplied or divided by a number other than 0."
                self.fail(problem, start)
        return value

    def _atom(self, depth: int) -> _Combination:
        if depth > _MAX_DEPTH:
            self.fail("it is nested too deeply.")
        if self._take("-"):
            return self._atom(depth + 1) * -1
        if self._take(r"\("):
            inner = self._sum(depth + 1)
            if not self._take(r"\)"):
                self.fail("expected a closing bracket.")
            return inner
        chosen: dict[str, int] = {}
        numbers: list[str] = []
        first, names = self.position, _any_of([name for slope in self.slopes for name in slope])
        while not (chosen or numbers) or self._take(":"):
            start = self._skip_spaces()
            if names and (number := self._take(rf"({names})(?![\w.\[])")):
                numbers.append(number)
                continue
            named = self._level_with_factor() or self._plain_level()
            if named is None:
                return (
                    self._fail_for_unknown_level(start)
                    if chosen or numbers
                    else self._number(start)
                )
            factor, level = named
            if factor.name in chosen:
                self.fail(f"a cell has one level of {factor.name}.", start)
            chosen[factor.name] = factor.levels.index(level)
        is_meant = [sorted(effect) == sorted(numbers) for effect in ((), *self.slopes)]
        if not any(is_meant):
            self.fail("the model has no such term.", first)
        return _Combination(np.outer(is_meant, self._mean_at(chosen)).ravel())

    def _mean_at(self, chosen: dict[str, int]) -> Floats:
        """The mean of the cells that have the chosen level of each named factor."""
        factors = [factor for factor in self.factors if factor.name in chosen]
        cell = np.ravel_multi_index(
            [0, *(chosen[f.name] for f in factors)], [1, *map(len, factors)]
        )
        return marginal_weights(self.factors, list(chosen))[cell]

    def _number(self, start: int) -> _Combination:
        number = self._take(_NUMBER)
        if number is None or re.match(r"\w", self.text[self.position :]):
            self._fail_for_unknown_level(start)
        before, after = self.text[:start].rstrip(), self.text[self.position :].lstrip()
        is_multiplier = before.endswith(("*", "/")) or after.startswith(("*", "/"))
        if float(number) and not is_multiplier:  # then it was meant as a level, if it is one
            for factor in self.factors:
                if number in factor.levels:
                    self.fail(f"write a level that is a number as {factor.name}[{number}].", start)
        return _Combination(np.zeros(n_cells(self.factors) * (1 + len(self.slopes))), float(number))

    def _level_with_factor(self) -> tuple[Factor, str] | None:
        """Read `factor[level]`, if that comes next. A level's own name may hold a bracket."""
        for factor in sorted(self.factors, key=lambda factor: -len(factor.name)):
            if self._take(rf"{re.escape(factor.name)}\s*\["):
                start = self._skip_spaces()
                typed = self._take(rf"({_any_of(factor.levels)}|[^\]]*)\s*\]")
                if typed is None:
                    self.fail("expected a closing ].", start)
                try:
                    return factor, find_level(typed.removesuffix("]").strip(), factor.levels, "it")
                except InputError as error:
                    self.fail(str(error), start)
        return None

    def _plain_level(self) -> tuple[Factor, str] | None:
        """Read a level that is written without its factor, if one comes next."""
        start = self.position
        plain = [level for f in self.factors for level in f.levels if _PLAIN_NAME.fullmatch(level)]
        if not plain or (level := self._take(rf"({_any_of(plain)})(?![\w.])")) is None:
            return None
        owner, *others = (factor for factor in self.factors if level in factor.levels)
        if others:
            self.fail(f"several factors have this level. Write {owner.name}[{level}].", start)
        return owner, level

    def _fail_for_unknown_level(self, start: int) -> NoReturn:
        word = _WORD.match(self.text, start)
        known = [
            level if _PLAIN_NAME.fullmatch(level) else f"{factor.name}[{level}]"
            for factor in self.factors
            for level in factor.levels
        ]
        known += map(":".join, self.slopes)
        wanted = "a level or a predictor" if self.slopes else "a level"
        self.fail(f"expected {wanted}. {suggestion(word.group() if word else '', known)}", start)


def _any_of(names: Sequence[str]) -> str:
    """A pattern that matches the longest of the names that fits."""
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
