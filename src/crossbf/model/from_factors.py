"""An ANOVA's rows and arguments, made into a design: its terms, and their priors' scales."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossbf.errors import InputError, suggestion
from crossbf.model.anova_rows import AnovaRows
from crossbf.model.cell_design import CellDesign
from crossbf.model.cells import cell_codes
from crossbf.model.covariates import NEGLIGIBLE, Covariates, checked_numbers
from crossbf.model.crossing import varies
from crossbf.model.design import Design
from crossbf.model.effects import Effect, Effects, all_terms, model_name, term_name
from crossbf.model.factors import Factor
from crossbf.model.families import GAUSSIAN
from crossbf.model.priors import (
    ANOVA_SCALES,
    EFFECT_SCALES,
    SLOPE_SCALES,
    TermScales,
    resolve_scale,
)
from crossbf.model.response import Response
from crossbf.model.specification import Model, Prior, Term
from crossbf.model.terms import GroupTerm, SharedSlopes
from crossbf.model.trials import Trials
from crossbf.model.variables import Number, Variable
from crossbf.numerics.arrays import Floats

COVARIATES_NAME = "covariates"


@dataclass(frozen=True)
class _TermSet:
    """Terms that have one default scale, such as the tested effects or a subject's terms.

    `shrink` multiplies the `default` and the `named` scales, but never a number that the user gave.
    With a `grouping` column, each effect starts with that column's name.
    """

    effects: Effects
    default: float
    named: dict[str, float]
    shrink: float
    grouping: str | None = None
    name: str | None = None

    def name_of(self, effect: Effect) -> str:
        """What the user calls the term, in `scale`."""
        return self.name or term_name(effect)

    def scale(self, given: float | str | None = None, argument: str = "scale") -> float:
        """The number for a scale that was given by name, as a number or not at all."""
        if given is None:
            return self.default * self.shrink
        number = resolve_scale(given, self.named, argument)
        return number * self.shrink if isinstance(given, str) else number

    def term(self, effect: Effect, scale: float) -> Term:
        name, prior = self.name_of(effect), Prior(scale)
        if self.grouping:
            return GroupTerm(name, effect[1:], prior, self.grouping, (self.grouping,))
        return (SharedSlopes if self.name == COVARIATES_NAME else Term)(name, effect, prior)


def design_of_factors(
    rows: AnovaRows, *, effects: str, scale: TermScales, slopes: bool
) -> CellDesign:
    """Make the design of an ANOVA's rows. The other arguments are those of `crossbf.anova`."""
    if rows.subject is not None and len(rows.subject) == rows.values.size:
        rows = replace(rows, subject=None)  # with one row a subject, its term is the residual
    model, adapted_scales = _full_model(rows, effects, scale, slopes)
    response = Response.of_measurements(rows.response, rows.values)
    variables: dict[str, Variable] = {factor.name: factor for factor in rows.factors}
    variables |= {number.name: number for number in _checked_covariates(rows, response.values)}
    labels = {grouping.name: grouping for grouping in (rows.subject, rows.item) if grouping}
    design = Design(
        response, variables, labels, rows.used, model, methods=(*rows.methods, *adapted_scales)
    )
    return CellDesign.of(design, rows.within, rows.subject, rows.item)


def _checked_covariates(rows: AnovaRows, y: Floats) -> list[Number]:
    """The covariates, which must leave some of the response `y` unexplained."""
    if not rows.covariates:
        return []
    cells = cell_codes(rows.factors, y.size)
    columns = np.column_stack(list(rows.covariates.values()))
    numbers = checked_numbers(list(rows.covariates), columns, cells, "covariate")
    if Covariates.of(numbers).residuals(y, cells).var() < NEGLIGIBLE:
        raise InputError(f"The covariates and factors explain {rows.response!r} exactly.")
    return numbers


def _full_model(
    rows: AnovaRows, effects: str, scale: TermScales, slopes: bool
) -> tuple[Model, list[str]]:
    """The model with every term, and sentences on any scales that were adapted to the items.

    Its terms are the tested effects, the subject's, the item's, and one for all covariates.
    """
    names = [factor.name for factor in rows.factors]
    tested = _TermSet(all_terms(names), EFFECT_SCALES[effects], ANOVA_SCALES, rows.shrink)
    shared, methods = [], []
    if rows.subject is not None:
        varying = rows.within if slopes else ()
        shared.append(_random_terms(rows.subject, varying, rows.has_trials, rows.shrink))
    if rows.item is not None:
        of_items = _item_terms(rows.item, rows.factors, slopes)
        shared.append(of_items)
        if of_items.shrink != 1:
            methods.append(
                f"For the items' terms, scales were divided by {1 / of_items.shrink:.3g}."
            )
    if rows.covariates:
        effect, default = tuple(rows.covariates), SLOPE_SCALES["medium"]
        shared.append(_TermSet((effect,), default, SLOPE_SCALES, rows.shrink, name=COVARIATES_NAME))

    sets = [tested, *shared]
    scales = {effect: grouping.scale() for grouping in sets for effect in grouping.effects}
    if isinstance(scale, Mapping):
        scales |= _scales_by_name(scale, sets)
    else:
        scales |= dict.fromkeys(tested.effects, tested.scale(scale))
    terms = tuple(
        grouping.term(effect, scales[effect]) for grouping in sets for effect in grouping.effects
    )
    return Model(
        model_name(tested.effects),
        rows.response,
        terms,
        GAUSSIAN,
        random_factors=effects == "random",
        unit=rows.shrink,
    ), methods


def _random_terms(
    grouping: Factor, varying: Sequence[Factor], replicated: bool, shrink: float
) -> _TermSet:
    """A subject's or an item's intercept, and its slopes for the `varying` factors."""
    slopes = all_terms([factor.name for factor in varying])
    if not replicated:
        slopes = slopes[:-1]  # with one row a cell, the highest slope is the residual itself
    effects = tuple((grouping.name, *slope) for slope in ((), *slopes))
    return _TermSet(effects, EFFECT_SCALES["random"], ANOVA_SCALES, shrink, grouping.name)


def _item_terms(item: Factor, factors: Sequence[Factor], slopes: bool) -> _TermSet:
    """An item's terms. With slopes, their scales refer to the mean of an item's cell."""
    if not slopes:
        return _random_terms(item, (), replicated=False, shrink=1)
    varying = [factor for factor in factors if varies(factor, item).any()]
    trials = Trials.of(item.codes, cell_codes(varying, item.codes.size))
    return _random_terms(item, varying, trials.repeat, 1 / math.sqrt(trials.counts.mean()))


def _scales_by_name(
    given: Mapping[str, float | str], sets: Sequence[_TermSet]
) -> dict[Effect, float]:
    """The scales of the terms that a user's mapping names."""
    by_name = {
        grouping.name_of(effect): (effect, grouping)
        for grouping in sets
        for effect in grouping.effects
    }
    by_key = {_name_key(name): term for name, term in by_name.items()}
    scales: dict[Effect, float] = {}
    for name, value in given.items():
        named = by_name.get(str(name)) or by_key.get(_name_key(str(name)))
        if named is None:
            hint = suggestion(name, by_name)
            raise InputError(f"scale names {name!r}, which is not a term of the design. {hint}")
        effect, term_set = named
        if effect in scales:
            raise InputError(f"scale names the term {term_name(effect)!r} twice.")
        scales[effect] = term_set.scale(value, f"scale of {name!r}")
    return scales


def _name_key(name: str) -> tuple[str, ...]:
    """A key that is the same for A:B and B:A, and for a name with and without its backticks."""
    return tuple(sorted(part.strip(" `") for part in name.split(":")))
