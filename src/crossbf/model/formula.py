"""A formula in lme4's notation, as its response, fixed terms and group terms."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import chain

from crossbf.model.effects import Effect, Effects
from crossbf.model.expressions import FUNCTIONS, parse_expression

INTERCEPT: Effect = ()
_TRANSFORMED = re.compile(r"(log|sqrt)\(([\w.]+|`[^`]+`)\)")


@dataclass(frozen=True)
class Group:
    """`(effects | by)`: effects that vary between the combinations of the columns `by`."""

    by: Effect
    effects: Effects
    correlated: bool = True

    def text(self, factors: Collection[str]) -> str:
        names = [written(effect, factors) for effect in self.effects]
        if INTERCEPT not in self.effects:
            names.insert(0, "0")
        bar = "|" if self.correlated or self.effects == (INTERCEPT,) else "||"
        return f"({' + '.join(names)} {bar} {written(self.by)})"


@dataclass(frozen=True)
class Formula:
    """The parts of a formula, in which each variable goes by the name that it is written as.

    `factors` were written as factor(name), and `derived` as functions of columns, such as log(rt).
    `powers` has the number and the degree of each such as I(age^2), if it follows its lower powers.
    `out_of` has the trials of a response that was written with cbind, and `offset` is the log of
    the exposure over which its events were counted.
    """

    response: str
    fixed: Effects
    groups: tuple[Group, ...] = ()
    factors: frozenset[str] = frozenset()
    derived: frozenset[str] = frozenset()
    powers: Mapping[str, tuple[str, int]] = field(default_factory=dict, hash=False)
    out_of: str | None = None
    offset: str | None = None

    @property
    def predictors(self) -> list[str]:
        effects = [*self.fixed, *(effect for group in self.groups for effect in group.effects)]
        return list(dict.fromkeys(name for effect in effects for name in effect))

    @property
    def grouping_columns(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.groups for name in group.by))

    @property
    def columns(self) -> list[str]:
        """Those of the table that it uses, directly or in a function. The response's come first."""
        names = [self.response, self.out_of, self.offset, *self.predictors, *self.grouping_columns]
        sources = (
            parse_expression(name).names if name in self.derived else [name]
            for name in names
            if name and name not in self.powers
        )
        return list(dict.fromkeys(chain.from_iterable(sources)))

    @property
    def transform(self) -> str | None:
        """The name of the transformation, if the response is such as log(rt)."""
        match = _TRANSFORMED.fullmatch(self.response)
        return match[1] if match and self.response in self.derived else None

    @property
    def text(self) -> str:
        terms = [written(effect, self.factors) for effect in self.fixed]
        terms += [f"offset({written((self.offset,))})"] if self.offset else []
        terms += [group.text(self.factors) for group in self.groups]
        response = written((self.response,))
        if self.out_of:
            response = f"cbind({response}, {self.out_of.removeprefix(f'I({response} + ')}"
        return f"{response} ~ {' + '.join(terms) or '1'}"


def written(effect: Effect, factors: Collection[str] = ()) -> str:
    """An effect as a formula has it: with backticks where needed, and factor() around `factors`."""
    names = []
    for name in effect:
        is_plain = name[:1].isalpha() and name.replace(".", "_").isidentifier()
        is_plain = is_plain or (name.endswith(")") and name.partition("(")[0] in FUNCTIONS)
        shown = name if is_plain and name not in ("True", "False", "None") else f"`{name}`"
        names.append(f"factor({shown})" if name in factors else shown)
    return ":".join(names) or "1"
