"""A formula in lme4's notation, as its response, fixed terms and group terms."""

from collections.abc import Collection
from dataclasses import dataclass, field

from crossbf.model.effects import Effect, Effects

INTERCEPT: Effect = ()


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
    """`factors` are the columns that were written as factor(name)."""

    response: str
    fixed: Effects
    groups: tuple[Group, ...] = ()
    factors: frozenset[str] = field(default_factory=frozenset)

    @property
    def predictors(self) -> list[str]:
        effects = [*self.fixed, *(effect for group in self.groups for effect in group.effects)]
        return list(dict.fromkeys(name for effect in effects for name in effect))

    @property
    def grouping_columns(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.groups for name in group.by))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.response, *self.predictors, *self.grouping_columns]))

    @property
    def text(self) -> str:
        terms = [written(effect, self.factors) for effect in self.fixed]
        terms += [group.text(self.factors) for group in self.groups]
        return f"{written((self.response,))} ~ {' + '.join(terms) or '1'}"


def written(effect: Effect, factors: Collection[str] = ()) -> str:
    """An effect as a formula has it: with backticks where needed, and factor() around `factors`."""
    names = []
    for name in effect:
        is_plain = name[:1].isalpha() and name.replace(".", "_").isidentifier()
        shown = name if is_plain and name not in ("True", "False", "None") else f"`{name}`"
        names.append(f"factor({shown})" if name in factors else shown)
    return ":".join(names) or "1"
