"""What a user says about a formula's terms: their scales, normal priors, and which to drop."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crossbf.errors import InputError, suggestion
from crossbf.model.effects import Effect, term_name
from crossbf.model.factors import Factor, find_level
from crossbf.model.formula import written
from crossbf.model.formula_parser import parse_terms
from crossbf.model.priors import ANOVA_SCALES, SLOPE_SCALES, Region, TermScales, resolve_scale
from crossbf.model.specification import Model, Prior, Term
from crossbf.model.terms import NormalTerm, fixed_terms, group_terms
from crossbf.model.variables import Variable

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"


_NORMAL = re.compile(rf"\s*normal\({_NUMBER},{_NUMBER}\)\s*(?:([<>])\s*0\s*)?", re.IGNORECASE)


def find_term(effect: Sequence[str], terms: Sequence[Term], argument: str, name: str = "") -> Term:
    """The term with these columns, in any order. A message calls it `name`."""
    for term in terms:
        if sorted(term.columns) == sorted(effect):
            return term
    name = name or written(tuple(effect))
    hint = suggestion(name, [term.name for term in terms]) if terms else ""
    raise InputError(f"{argument} names {name!r}, which is not a term of the formula. {hint}")


def named_terms(text: str, model: Model, argument: str = "drop") -> list[Term]:
    """The terms that a text such as `a + b` or `(a | id)` names, in the model's order.

    A group term with slopes names the slopes alone.
    """
    effects, groups = parse_terms(text)
    named = [find_term(effect, fixed_terms(model), argument) for effect in effects]
    for group in groups:
        of_grouping = [term for term in group_terms(model) if set(term.by) == set(group.by)]
        for effect in [effect for effect in group.effects if effect] or group.effects:
            wanted = f"({written(effect)} | {written(group.by)})"
            named.append(find_term(effect, of_grouping, argument, wanted))
    if not named:
        raise InputError(f"{argument} names no term in {text!r}.")
    return [term for term in model.terms if term in named]


def _parts(name: object) -> list[str]:
    """The parts of a term's name between its colons, without backticks."""
    parts = re.findall(r"(?:`[^`]*`|\[[^\]]*\]|[^:])+", str(name))
    return [part.replace("`", "").strip() for part in parts]


def default_terms(
    effects: Sequence[Effect],
    variables: Mapping[str, Variable],
    scale: TermScales,
    unit: float,
) -> list[Term]:
    """Fixed terms with Cauchy priors. `unit` multiplies named scales, but never a number."""

    def with_scale(effect: Effect, given: float | str | None, argument: str) -> Term:
        of_factors = all(isinstance(variables[name], Factor) for name in effect)
        given = "medium" if given is None else given
        number = resolve_scale(given, ANOVA_SCALES if of_factors else SLOPE_SCALES, argument)
        prior = Prior(number * unit if isinstance(given, str) else number)
        return Term(term_name(effect), effect, prior)

    by_name, common = (scale, None) if isinstance(scale, Mapping) else ({}, scale)
    terms = [with_scale(effect, common, "scale") for effect in effects]
    for name, given in by_name.items():
        term = find_term(_parts(name), terms, "scale")
        terms[terms.index(term)] = with_scale(term.columns, given, f"scale of {name!r}")
    return terms


def with_normal_priors(
    model: Model, priors: Mapping[str, str], variables: Mapping[str, Variable], unit: float
) -> Model:
    """The model with the priors that a user stated, such as {"load[high]": "normal(20, 10) > 0"}.

    `unit` is the linear predictor's, in the data's units.
    """
    terms = list(model.terms)
    for name, text in priors.items():
        levels = dict(map(_column_and_level, _parts(name)))
        term = find_term(list(levels), [term for term in terms if term.grouping is None], "priors")
        if isinstance(term, NormalTerm):
            raise InputError(f"priors names the term {term.name!r} twice.")
        mean, sd, side = _normal(name, text)
        per_coefficient = unit
        for column, level in levels.items():
            per_coefficient *= _step(variables[column], level, is_directed=bool(mean or side))
        prior = Prior(
            sd / abs(per_coefficient),
            (Region.on_side(side if per_coefficient > 0 else -side),),
            mean / per_coefficient,
            math.inf,
        )
        stated = f"{name} ~ {text.strip()}"
        terms[terms.index(term)] = NormalTerm(
            term.name, term.columns, prior, stated=stated, default=term.prior
        )
    return replace(model, terms=tuple(terms))


def _column_and_level(part: str) -> tuple[str, str | None]:
    column, bracket, level = part.partition("[")
    return column.strip(), level.removesuffix("]").strip() if bracket else None


def _normal(name: str, text: object) -> tuple[float, float, int]:
    """A stated prior's mean and SD, and the sign that it allows, or zero for both."""
    match = _NORMAL.fullmatch(text) if isinstance(text, str) and len(text) < 200 else None
    if not match or not (0 < float(match[2]) < math.inf and math.isfinite(float(match[1]))):
        raise InputError(
            f"The prior of {name!r} must read like 'normal(20, 10)' or 'normal(0, 10) > 0', with a "
            f"mean and a positive SD in the data's units; got {text!r}."
        )
    return float(match[1]), float(match[2]), {">": 1, "<": -1, None: 0}[match[3]]


def _step(variable: Variable, level: str | None, is_directed: bool) -> float:
    """How far a variable's column moves for one unit of it, or toward `level` from the other."""
    if not isinstance(variable, Factor):
        if level is not None:
            raise InputError(f"priors gives {variable.name!r} a level, but it is a number.")
        return 1 / variable.unit
    if len(variable) > 2:
        raise InputError(
            f"A normal prior is for one slope or difference, but {variable.name!r} has "
            f"{len(variable)} levels. Give it a scale, or test a hypothesis about its levels."
        )
    if level is None and is_directed:
        first, second = variable.levels
        raise InputError(
            f"This prior has a direction, so name a level: {variable.name}[{second}] is {second} "
            f"minus {first}, and {variable.name}[{first}] is the reverse."
        )
    is_first = (
        level is not None and find_level(level, variable.levels, "priors") == variable.levels[0]
    )
    return -math.sqrt(2) if is_first else math.sqrt(2)
