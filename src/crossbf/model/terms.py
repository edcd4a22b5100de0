"""The kinds of term that a model can have, and how to find each kind in one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from crossbf.model.effects import Effect
from crossbf.model.formula import Formula, Group, written
from crossbf.model.specification import Model, Prior, Term

# The grouping that gives each row an effect of its own. No column can have this name.
EACH_ROW: Effect = ("",)


@dataclass(frozen=True)
class GroupTerm(Term):
    """An effect that varies between the combinations of the columns `by`.

    Terms that have the same `by` and `block` are correlated. Without a block, a term's columns
    are independent and share one variance.
    """

    by: Effect = ()
    block: int | None = None


@dataclass(frozen=True)
class SpreadTerm(GroupTerm):
    """A further variance of an effect, for one group of levels alone, such as the patients.

    The last of its `columns` marks that group's rows, and is named as `group = patients`.
    """

    @property
    def spread(self) -> str:
        """What has the further variance."""
        *effect, _ = self.columns
        what = f"slopes of {written(tuple(effect))}" if effect else "intercepts"
        return f"the random {what} by {self.grouping}"


@dataclass(frozen=True, kw_only=True)
class NormalTerm(Term):
    """A slope or a difference whose prior is normal, and was `stated` in the data's units.

    `prior` is that of the standardised coefficient, and takes the place of `default`.
    """

    stated: str
    default: Prior


@dataclass(frozen=True)
class SharedSlopes(Term):
    """A slope for each of `columns`, with one g on their orthonormal basis (Zellner and Siow)."""


def group_term(effect: Effect, by: Effect, scale: float, block: int | None = None) -> GroupTerm:
    grouping = "row" if by == EACH_ROW else written(by)
    return GroupTerm(f"({written(effect)} | {grouping})", effect, Prior(scale), grouping, by, block)


def fixed_terms(model: Model) -> list[Term]:
    return [term for term in model.terms if term.grouping is None]


def normal_terms(model: Model) -> list[NormalTerm]:
    return [term for term in model.terms if isinstance(term, NormalTerm)]


def group_terms(model: Model) -> list[GroupTerm]:
    return [term for term in model.terms if isinstance(term, GroupTerm)]


def by_grouping(model: Model) -> dict[Effect, list[GroupTerm]]:
    grouped: dict[Effect, list[GroupTerm]] = {}
    for term in group_terms(model):
        grouped.setdefault(term.by, []).append(term)
    return grouped


def has_correlations(model: Model, width: Callable[[Effect], int]) -> bool:
    """Whether two coefficients of a level are correlated. `width` counts an effect's columns."""
    widths: Counter[int] = Counter()
    for term in group_terms(model):
        if term.block is not None:
            widths[term.block] += width(term.columns)
    return max(widths.values(), default=0) > 1


def formula_text(model: Model, factors: frozenset[str], offset: str | None) -> str:
    """The model in lme4's notation, with `factors` written as factor(name)."""
    together: dict[tuple[Effect, int | None], list[Effect]] = {}
    for term in group_terms(model):
        by = ("row",) if term.by == EACH_ROW else term.by
        together.setdefault((by, term.block), []).append(term.columns)
    groups = (
        Group(by, tuple(effects), block is not None) for (by, block), effects in together.items()
    )
    fixed = tuple(term.columns for term in fixed_terms(model))
    return Formula(model.response, fixed, tuple(groups), factors, offset=offset).text
