"""A table and a formula, checked and made into a design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crossbf.errors import InputError
from crossbf.model.covariates import NEGLIGIBLE
from crossbf.model.design import EXACT_FIT, MAX_GROUP_COLUMNS, Design
from crossbf.model.effects import Effect
from crossbf.model.evaluation import FrameColumns, evaluate
from crossbf.model.expressions import parse_expression
from crossbf.model.factors import Factor, make_factor
from crossbf.model.families import GAUSSIAN, Family
from crossbf.model.formula import INTERCEPT, Formula, Group, written
from crossbf.model.priors import TermScales
from crossbf.model.response import make_response, usual_family, with_offset
from crossbf.model.specification import Model, Term
from crossbf.model.stated_terms import default_terms, with_normal_priors
from crossbf.model.terms import by_grouping, fixed_terms, group_terms
from crossbf.model.variables import MAX_COLUMNS, Power, Variable, make_variable
from crossbf.numerics.arrays import Bools

# A trial's noise is too large a unit for an effect. Past this, no null result could reach 3 to 1.
_MOST_SHRINKAGE = 4


def with_derived(frame: pd.DataFrame, formula: Formula) -> pd.DataFrame:
    """Add to a table what the formula derives from its columns, such as log(rt)."""
    table = FrameColumns(frame)
    derived = {name: evaluate(parse_expression(name), table).array for name in formula.derived}
    return frame.assign(**derived) if derived else frame


def design_of_formula(
    frame: pd.DataFrame,
    formula: Formula,
    *,
    family: Family | None = None,
    out_of: str | None = None,
    scale: TermScales = None,
    priors: Mapping[str, str] | None = None,
) -> Design:
    """Check a long table against a formula, `with_derived`. The rest is as in `crossbf.glm`."""
    out_of = out_of or formula.out_of
    used = _complete_rows(frame, formula, out_of)
    rows = frame[used]
    family = family or usual_family(rows[formula.response], bool(out_of))
    response = make_response(rows[formula.response], family, rows[out_of] if out_of else None)
    if formula.offset:
        response = with_offset(response, family, rows[formula.offset])
    variables: dict[str, Variable] = {}
    for name in sorted(formula.predictors, key=formula.powers.__contains__):
        if name in formula.powers:
            base, degree = formula.powers[name]
            variables[name] = Power.of_number(name, variables[base], degree)
        else:
            variables[name] = make_variable(rows[name], name in formula.factors)
    labels = {name: make_factor(name, rows[name].array) for name in formula.grouping_columns}
    fixed = default_terms(formula.fixed, variables, scale, 1.0)
    model = Model("", formula.response, tuple(fixed), family)
    design = Design(response, variables, labels, used, model, formula.factors)
    _check_fixed(design)

    by_group = [
        design.group_term(effect, group.by, block if group.correlated else None)
        for block, group in enumerate(_as_lme4_reads(formula.groups, variables))
        for effect in group.effects
    ]
    design = design.with_terms([*fixed, *by_group])
    _check_groups(design)
    unit = _noise_of_a_mean(design)
    fixed = default_terms(formula.fixed, variables, scale, unit)
    model = replace(model, terms=(*fixed, *by_group), unit=unit)
    return design.with_model(with_normal_priors(model, priors or {}, variables, response.unit))


def _noise_of_a_mean(design: Design) -> float:
    """The unit of the default priors: the noise of a level's mean, in residual SDs."""
    scales = [term.prior.scale for term in group_terms(design.model)]
    if not scales or design.family is not GAUSSIAN:
        return 1.0
    return max(1 / _MOST_SHRINKAGE, *scales)


def _complete_rows(frame: pd.DataFrame, formula: Formula, out_of: str | None) -> Bools:
    """Marks the rows that have the response and every predictor."""
    measured = [formula.response, *formula.predictors, *filter(None, [out_of, formula.offset])]
    used = (
        frame[[name for name in measured if name not in formula.powers]]
        .notna()
        .all(axis=1)
        .to_numpy()
    )
    if out_of:
        used = used & ~((frame[out_of] == 0) & (frame[formula.response] == 0)).to_numpy(
            bool, na_value=False
        )
    if not used.any():
        raise InputError("No row has both a response and every predictor.")
    for name in formula.grouping_columns:
        if (missing := frame[name].isna().to_numpy() & used).any():
            row = frame.index[missing.argmax()]
            raise InputError(f"{name!r} has no value in row {row}, which has a response.")
    return used


def _as_lme4_reads(groups: Sequence[Group], variables: Mapping[str, Variable]) -> list[Group]:
    """In (0 + factor | id), each level has an effect of its own, and so there is an intercept."""
    with_intercept = {frozenset(group.by) for group in groups if INTERCEPT in group.effects}
    return [
        replace(group, effects=(INTERCEPT, *group.effects))
        if frozenset(group.by) not in with_intercept
        and any(all(isinstance(variables[name], Factor) for name in e) for e in group.effects)
        else group
        for group in groups
    ]


def _check_fixed(design: Design) -> None:
    terms = fixed_terms(design.model)
    widths = [design.width(term.columns) for term in terms]
    if (count := 1 + sum(widths)) > MAX_COLUMNS:
        raise InputError(
            f"The fixed terms have {count:,} columns, and the limit is {MAX_COLUMNS}. Leave out "
            "the highest interactions, or write a factor of many levels as a group: (1 | name)."
        )
    if design.response.trials.sum() <= count or design.n < count:
        raise InputError(
            f"The fixed terms have {count} coefficients, the intercept included, which is too "
            f"many for {design.n} rows."
        )
    root = np.linalg.qr(np.column_stack([design.fixed_columns(), design.response.values]), mode="r")
    is_explained = np.square(np.diagonal(root)) <= NEGLIGIBLE * design.n
    if is_explained[:count].any():
        at, owners = int(is_explained.argmax()), np.repeat(range(-1, len(terms)), [1, *widths])
        needed = np.abs(np.linalg.solve(root[:at, :at], root[:at, at])) > 1e-6
        others = [
            terms[i].name for i in np.unique(owners[:at][needed]) if i not in (-1, owners[at])
        ]
        raise InputError(_collinear(terms[owners[at]], others))
    if design.family is GAUSSIAN and is_explained[count]:
        raise InputError(EXACT_FIT)


def _collinear(term: Term, others: Sequence[str]) -> str:
    advice = "Leave one of them out."
    if len(term.columns) > 1:
        advice = "A combination of levels has too few rows, or none. Leave out the interaction."
    return (
        f"The term {term.name} cannot be told from {' and '.join(others) or 'the intercept'}, "
        f"since their columns are collinear. {advice}"
    )


def _check_groups(design: Design) -> None:
    partitions: dict[bytes, Effect] = {}
    factors = {factor.name for factor in design.factors}
    tested = [set(term.columns) for term in fixed_terms(design.model)]
    for by, terms in by_grouping(design.model).items():
        effects = [term.columns for term in terms]
        name = written(by)
        if design.n_levels(by) < 2:
            raise InputError(f"{name} has only one level, so nothing can vary by it. Leave it out.")
        if set(by) <= factors and set(by) in tested:
            raise InputError(
                f"{name} is both a fixed factor and a grouping, so the two would share its "
                f"differences. To test {name}, take it out from the right of the bar, where the "
                "subjects or items belong. To allow for it, take out its fixed term."
            )
        if (same := partitions.setdefault(design.codes(by).tobytes(), by)) != by:
            raise InputError(f"{written(same)} and {name} group the rows alike. Keep one of them.")
        if (count := sum(map(design.width, effects))) > MAX_GROUP_COLUMNS:
            raise InputError(
                f"{count} coefficients vary by {name}, and the limit is {MAX_GROUP_COLUMNS}. "
                "Leave out the slopes of the highest interactions."
            )
        for effect in filter(None, effects):
            if not design.varies_within(by, effect):
                raise InputError(
                    f"{written(effect)} does not vary within any level of {name}, so it can have "
                    f"no slope there. Take it out of the group term for {name}."
                )
        if not design.leaves_noise(by, effects):
            advice = (
                f"Take {written(max(effects, key=len))} out of its group term."
                if any(effects)
                else "Leave its group term out."
            )
            raise InputError(
                f"Each level of {name} has no more rows than coefficients, so these cannot be "
                f"told from noise. {advice}"
            )
